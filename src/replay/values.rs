//! The pure operations, on cells: bits, the buffer that they came from, and how far they can be trusted.

use smallvec::SmallVec;

use super::machine::Machine;
use super::memory::{Cell, Doubt, Origin};
use crate::ir::{BinaryOp, Op, Value, evaluate};

impl Machine<'_> {
    pub fn compute(&mut self, op: &Op, operands: &[Value], result: Value) -> Cell {
        let operand = |index: usize| self.get(operands[index]);
        match op {
            Op::Constant(bits) => Cell::of(*bits),
            Op::Parameter(id) => Cell::of(self.input.arguments[id.index()]),
            Op::Builtin(builtin) => Cell::of(self.input.shape.builtin(*builtin, self.ids()).into()),
            Op::Buffer(buffer) => Cell { origin: Origin::of(*buffer), ..Cell::of(self.input.bases[buffer.index()]) },
            Op::SizeOf(buffer) => {
                Cell::of(self.sizes[buffer.index()].map_or(self.input.extents[buffer.index()], |size| size as u64))
            }
            Op::Any => Cell::of(self.chosen(result).unwrap_or(0)),
            Op::Token => Cell::of(self.thread().streams.new_token()),
            Op::Freeze if operand(0).doubt == Doubt::Poison => {
                Cell { bits: self.chosen(result).unwrap_or(operand(0).bits), doubt: Doubt::None, ..operand(0) }
            }
            Op::Select => {
                let chosen = operand(if operand(0).bits != 0 { 1 } else { 2 });
                if operand(0).doubt == Doubt::None { chosen } else { Cell { doubt: operand(0).doubt, ..chosen } }
            }
            Op::InBlock => {
                let (mut pointer, rank) = (operand(0), operand(1));
                pointer.origin.rank = Some(rank.bits.min(255) as u8);
                Cell { doubt: pointer.doubt.max(rank.doubt), ..pointer }
            }
            _ => self.arithmetic(op, operands, result),
        }
    }

    fn chosen(&self, result: Value) -> Option<u64> {
        self.input.choices.iter().find(|(ids, value, _)| *value == result && *ids == self.ids()).map(|choice| choice.2)
    }

    fn arithmetic(&mut self, op: &Op, operands: &[Value], result: Value) -> Cell {
        let (mut doubt, mut inputs, mut origins) = (Doubt::None, SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        for operand in operands {
            let cell = self.get(*operand);
            doubt = doubt.max(cell.doubt);
            inputs.push((cell.bits, self.bits(*operand)));
            origins.push(cell.origin);
        }
        let Some(value) = evaluate(op, &inputs, self.bits(result)) else {
            return Cell { doubt: doubt.max(Doubt::Unknown), ..Cell::UNKNOWN };
        };
        let none = Origin::default();
        let origin = match (op, &origins[..]) {
            (Op::Binary(BinaryOp::Add | BinaryOp::And | BinaryOp::Or, _) | Op::Offset, &[a, b]) if a == none => b,
            (Op::Binary(BinaryOp::Add | BinaryOp::And | BinaryOp::Or | BinaryOp::Sub, _) | Op::Offset, &[a, b])
                if b == none =>
            {
                a
            }
            (Op::Cast(..) | Op::ToInteger | Op::ToPointer | Op::Freeze | Op::PoisonUnless, &[a, ..]) => a,
            _ => none,
        };
        Cell {
            bits: value.bits,
            origin,
            doubt: if value.poison && doubt == Doubt::None { Doubt::Poison } else { doubt },
        }
    }
}
