//! The pure operations, on cells: bits, the buffer that they came from, and how far they can be trusted.

use itertools::Itertools;
use smallvec::SmallVec;

use super::machine::Machine;
use super::memory::{Cell, CellProvenance, Definedness};
use crate::ir::{Op, ProvenanceFlow, Value, evaluate};

impl Machine<'_> {
    pub fn compute(&mut self, op: &Op, operands: &[Value], result: Value) -> Cell {
        let operand = |index: usize| self.get(operands[index]);
        match op {
            Op::Constant(bits) => Cell::of(*bits),
            Op::Parameter(id) => Cell::of(self.input.arguments[id.index()]),
            Op::Builtin(builtin) => Cell::of(self.input.geometry.builtin(*builtin, &self.ids()).into()),
            Op::Buffer(buffer) => {
                Cell { provenance: CellProvenance::of(*buffer), ..Cell::of(self.input.bases[buffer.index()]) }
            }
            Op::SizeOf(buffer) => {
                Cell::of(self.sizes[buffer.index()].map_or(self.input.extents[buffer.index()], |size| size as u64))
            }
            Op::Any | Op::Unset => Cell::of(self.chosen(result).unwrap_or(0)),
            Op::Token => Cell::of(self.thread().streams.new_token()),
            Op::Freeze if operand(0).definedness == Definedness::Poison => Cell {
                bits: self.chosen(result).unwrap_or(operand(0).bits),
                definedness: Definedness::Known,
                ..operand(0)
            },
            Op::Select => {
                let chosen = operand(if operand(0).bits != 0 { 1 } else { 2 });
                if operand(0).definedness == Definedness::Known {
                    chosen
                } else {
                    Cell { definedness: operand(0).definedness, ..chosen }
                }
            }
            Op::InBlock => {
                let mut pointer = operand(0);
                let rank = operand(1);
                pointer.provenance.rank = Some(rank.bits.min(255) as u8);
                Cell { definedness: pointer.definedness.max(rank.definedness), ..pointer }
            }
            _ => self.arithmetic(op, operands, result),
        }
    }

    fn chosen(&self, result: Value) -> Option<u64> {
        self.input.choices.iter().find(|(ids, value, _)| *value == result && *ids == self.ids()).map(|choice| choice.2)
    }

    fn arithmetic(&mut self, op: &Op, operands: &[Value], result: Value) -> Cell {
        let mut definedness = Definedness::Known;
        let mut inputs = SmallVec::<[_; 4]>::new();
        let mut provenances = SmallVec::<[CellProvenance; 4]>::new();
        for operand in operands {
            let cell = self.get(*operand);
            definedness = definedness.max(cell.definedness);
            inputs.push((cell.bits, self.bits(*operand)));
            provenances.push(cell.provenance);
        }
        let Some(value) = evaluate(op, &inputs, self.bits(result)) else {
            return Cell { definedness: definedness.max(Definedness::Unknown), ..Cell::UNKNOWN };
        };
        let none = CellProvenance::default();
        let is_distance =
            !matches!(op, Op::Compare(_)) && provenances.iter().filter_map(|it| it.buffer()).dedup().count() > 1;
        let is_displaced = is_distance || provenances.iter().any(|it| it.is_displaced);
        provenances.iter_mut().for_each(|provenance| provenance.is_displaced = false);
        let mut provenance = match (op.provenance_flow(), &provenances[..]) {
            (ProvenanceFlow::FromEither, &[a, b]) if a == none => b,
            // The difference of two pointers is a number, and their sum belongs to neither.
            (ProvenanceFlow::FromEither | ProvenanceFlow::FromFirst, &[first, ref rest @ ..])
                if rest.iter().all(|other| *other == none) || *op == Op::PoisonUnless =>
            {
                first
            }
            _ => none,
        };
        provenance.is_displaced = is_displaced;
        Cell {
            bits: value.bits,
            provenance,
            definedness: if value.poison && definedness == Definedness::Known {
                Definedness::Poison
            } else {
                definedness
            },
            ..Cell::default()
        }
    }
}
