//! Replaces the accesses to promoted slots by reads and writes of their pieces.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{SlotPlace, SplitPlan};
use crate::flow::{BlockId, Builder, Graph, Spelling, Step, Variable};
use crate::ir::*;

pub fn promote(mut graph: Graph, plan: &SplitPlan) -> Graph {
    let blocks: Vec<_> = graph.blocks.iter_mut().map(|block| std::mem::take(&mut block.steps)).collect();
    let mut builder = Builder::resume(graph);
    let mut pieces = BTreeMap::new();
    for (&place, &ty) in &plan.pieces {
        let slot = builder.interface().buffer(place.slot);
        let is_whole = slot.size == Some(ty.bytes());
        let name = (is_whole && !slot.name.is_empty()).then(|| slot.name.clone());
        let start = place.offset;
        let unit = slot.element_bytes();
        let origin = match slot.name.as_str() {
            "" => None,
            whole if is_whole => Some(whole.to_owned()),
            array if ty.bytes() == unit && start % unit == 0 => Some(format!("{array}[{}]", start / unit)),
            whole => Some(format!("bytes {start}..{} of {whole}", start + ty.bytes())),
        };
        let variable = builder.variable(ty, name.as_deref());
        builder.note_origin(variable, origin.as_deref());
        pieces.insert(place, (variable, ty));
    }
    let mut rewriter = SlotRewriter { builder, plan, pieces };
    for (index, steps) in blocks.into_iter().enumerate() {
        rewriter.builder.switch_to(BlockId::new(index));
        for step in steps {
            match step {
                Step::Do(instruction) => rewriter.instruction(instruction),
                other => rewriter.builder.push(other),
            }
        }
    }
    rewriter.builder.finish()
}

impl SlotPlace {
    /// A number that tells places apart once their slots are gone, and is not null.
    fn tag(self) -> u64 {
        ((self.slot.index() as u64 + 1) << 32).wrapping_add(self.offset)
    }
}

struct SlotRewriter<'a> {
    builder: Builder,
    plan: &'a SplitPlan,
    pieces: BTreeMap<SlotPlace, (Variable, Type)>,
}

impl<'a> SlotRewriter<'a> {
    fn instruction(&mut self, mut instruction: Instruction) {
        self.builder.locate(instruction.location.clone());
        match &mut instruction.action {
            Action::Compute(op @ Op::Buffer(_), _) => {
                self.places(instruction.results[0]).inspect(|places| *op = Op::Constant(places[0].tag()));
            }
            Action::Load(access) if self.places(access.pointer).is_some() => {
                return self.load(access, &instruction.results);
            }
            Action::Store(access, values) if self.places(access.pointer).is_some() => {
                return self.store(access, values);
            }
            Action::Transfer(transfer)
                if transfer.from.iter().chain(&transfer.to).any(|span| self.places(span.access.pointer).is_some()) =>
            {
                // What is left of the copy are the accesses of its other side.
                let writes_slot = transfer.to.as_ref().is_some_and(|to| self.places(to.access.pointer).is_some());
                let outside = instruction
                    .names
                    .as_ref()
                    .and_then(|it| if writes_slot { &it.source } else { &it.pointer }.clone());
                self.builder.spell(Spelling {
                    pointers: Vec::from_iter(outside.map(|name| (name, None))),
                    ..Spelling::default()
                });
                self.transfer(transfer);
                return self.builder.spell(Spelling::default());
            }
            _ => {}
        }
        self.builder.push(Step::Do(instruction));
    }

    fn places(&self, address: Value) -> Option<&'a [SlotPlace]> {
        self.plan.addresses.get(&address).map(|places| &places[..])
    }

    fn points_at(&mut self, pointer: Value, place: SlotPlace) -> Value {
        self.builder.compare_constant(Comparison::Equal, pointer, place.tag())
    }

    fn load(&mut self, access: &Access, results: &[Value]) {
        let places = self.places(access.pointer).unwrap_or_default();
        let mut offset = 0;
        for &result in results {
            let ty = self.builder.type_of(result);
            let mut value = self.read(places[0].after(offset), ty);
            for &other in &places[1..] {
                let chosen = self.points_at(access.pointer, other);
                let there = self.read(other.after(offset), ty);
                value = self.builder.select(chosen, there, value);
            }
            if let Some(mask) = access.mask {
                let unknown = self.builder.unknown("a masked load", ty);
                value = self.builder.select(mask, value, unknown);
            }
            // Reading a variable is the one step that can define a value which already has a number.
            let carrier = self.builder.variable(ty, None);
            self.builder.set(carrier, value);
            self.builder.push(Step::Get(result, carrier));
            offset += ty.bytes();
        }
    }

    fn store(&mut self, access: &Access, values: &[Value]) {
        let places = self.places(access.pointer).unwrap_or_default();
        for &start in places {
            let chosen = (places.len() > 1).then(|| self.points_at(access.pointer, start));
            let mut place = start;
            for &value in values {
                let ty = self.builder.type_of(value);
                let kept = access.mask.into_iter().chain(chosen).fold(value, |value, condition| {
                    let old = self.read(place, ty);
                    self.builder.select(condition, value, old)
                });
                self.write(place, kept);
                place = place.after(ty.bytes());
            }
        }
    }

    /// The side that stays in memory remains one access.
    fn transfer(&mut self, transfer: &Transfer) {
        let spans = transfer.from.iter().chain(&transfer.to);
        let promoted = spans.filter_map(|span| Some((self.places(span.access.pointer)?[0], span.length))).next();
        let pieces = promoted.map(|(start, length)| self.pieces_in(start, self.plan.constants[&length]));
        let types = pieces.into_iter().flatten().map(|(.., ty)| ty).collect_vec();
        if types.is_empty() {
            return;
        }
        let values = match (&transfer.from, transfer.fill) {
            (Some(from), _) => match self.places(from.access.pointer) {
                Some(places) => {
                    let pieces = self.pieces_in(places[0], self.plan.constants[&from.length]);
                    pieces.into_iter().map(|(_, variable, _)| self.builder.get(variable)).collect()
                }
                None => {
                    let access = self.with_own_alignment(from);
                    self.builder.emit(Action::Load(access), &types)
                }
            },
            (None, Some(byte)) => types.iter().map(|&ty| self.repeat(byte, ty)).collect(),
            (None, None) => types.iter().map(|&ty| self.builder.unknown("unspecified bytes", ty)).collect(),
        };
        match &transfer.to {
            Some(to) if self.places(to.access.pointer).is_some() => self.store(&to.access, &values),
            Some(to) => {
                let access = self.with_own_alignment(to);
                self.builder.effect(Action::Store(access, values));
            }
            None => {}
        }
    }

    /// A load or store that takes the place of a copy needs no more alignment than that did.
    fn with_own_alignment(&mut self, CopySide { access, .. }: &CopySide) -> Access {
        if access.alignment.is_some() { access.clone() } else { self.builder.aligned(access.clone(), 1) }
    }

    fn repeat(&mut self, byte: Value, ty: Type) -> Value {
        let wide = self.builder.convert(byte, Sign::Unsigned, Type::Int(ty.bits()));
        let repeated = self.builder.binary_constant(BinaryOp::Mul, wide, u64::MAX / 0xff);
        self.builder.convert(repeated, Sign::Unsigned, ty)
    }

    /// Each with the number of bits that lie before it.
    fn pieces_in(&self, start: SlotPlace, bytes: u64) -> Vec<(u64, Variable, Type)> {
        let pieces = self.pieces.range(start..start.after(bytes));
        pieces.map(|(place, &(variable, ty))| ((place.offset - start.offset) * 8, variable, ty)).collect()
    }

    fn read(&mut self, start: SlotPlace, ty: Type) -> Value {
        let pieces = self.pieces_in(start, ty.bytes());
        let b = &mut self.builder;
        let mut whole = b.get(pieces[0].1);
        for &(shift, variable, _) in &pieces[1..] {
            let wide = Type::Int(ty.bytes() as u32 * 8);
            let piece = b.get(variable);
            let low = b.convert(whole, Sign::Unsigned, wide);
            let piece = b.convert(piece, Sign::Unsigned, wide);
            let high = b.binary_constant(BinaryOp::ShiftLeft, piece, shift);
            whole = b.binary(BinaryOp::Or, low, high);
        }
        b.convert(whole, Sign::Unsigned, ty)
    }

    fn write(&mut self, start: SlotPlace, value: Value) {
        let bytes = self.builder.type_of(value).bytes();
        for (shift, variable, ty) in self.pieces_in(start, bytes) {
            let b = &mut self.builder;
            let mut piece = value;
            if shift > 0 {
                let wide = b.convert(value, Sign::Unsigned, Type::Int(bytes as u32 * 8));
                piece = b.binary_constant(BinaryOp::ShiftRight(Sign::Unsigned), wide, shift);
            }
            let piece = b.convert(piece, Sign::Unsigned, ty);
            b.set(variable, piece);
        }
    }
}
