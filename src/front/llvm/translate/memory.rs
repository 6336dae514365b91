//! Stack slots, loads, stores, atomics and fences. A value of any type is loaded or stored in one access.

use super::bits::{Bits, side_by_side};
use super::{Lanes, Outcome, Stop, Translator, mistyped, split};
use crate::front::llvm::module::Target;
use crate::front::llvm::syntax::{Atomic, Instruction, Metadata, Operand};
use crate::front::llvm::types::{Kind, Lane, MAX_LANES, Shape, limb_widths};
use crate::intrinsics::amdgpu;
use crate::intrinsics::amdgpu::buffers::{Place, or_zero};
use crate::intrinsics::llvm::words;
use crate::ir::*;

fn atomicity(atomic: &Atomic) -> Outcome<Atomicity> {
    let scope =
        words::scope(&atomic.scope).ok_or_else(|| Stop::Unsupported(format!("the scope `{}`", atomic.scope)))?;
    Ok(Atomicity { scope, ordering: atomic.ordering })
}

enum Address {
    Plain(Access),
    /// Through an AMDGPU buffer resource, which has a range check.
    Checked(Place, Option<Atomicity>),
}

/// A run of whole bytes that the model loads or stores as one scalar.
struct Cell {
    lane: Lane,
    is_padding: bool,
}

/// Covers a type's store size with cells, one for each lane where lanes are whole bytes.
fn cells(ty: &Shape, lanes: &[Lane]) -> Outcome<Vec<Cell>> {
    if ty.size > MAX_LANES * 8 {
        return Err(Stop::Unsupported(format!("a load or store of {} bytes", ty.size)));
    }
    let mut cells = Vec::new();
    let fill = |cells: &mut Vec<Cell>, start: u64, end: u64, is_padding| {
        let lanes = side_by_side(limb_widths(end.saturating_sub(start)).map(Type::Int), start);
        cells.extend(lanes.into_iter().map(|lane| Cell { lane, is_padding }));
    };
    if lanes.iter().any(|lane| lane.offset % 8 != 0) {
        fill(&mut cells, 0, ty.size * 8, false);
        return Ok(cells);
    }
    let mut end = 0;
    for lane in lanes {
        fill(&mut cells, end, lane.offset, true);
        // The model's pointers take eight bytes, so a narrower one is kept as an integer.
        let bits = lane.bits.next_multiple_of(8);
        let ty = if lane.ty.bits() == bits { lane.ty } else { Type::Int(bits) };
        cells.push(Cell { lane: Lane { ty, bits, ..*lane }, is_padding: false });
        end = lane.offset + u64::from(bits);
    }
    fill(&mut cells, end, ty.size * 8, true);
    Ok(cells)
}

impl<'m> Translator<'m> {
    pub(super) fn allocate(&mut self, at: &Instruction, ty: &Shape, count: Option<&'m Operand>) -> Outcome<Lanes> {
        let count = match count {
            Some(count) => self.scalar(count).map(|count| self.builder.constant_of(count))?,
            None => Some(1),
        };
        let local = at.result.as_deref().filter(|name| !name.starts_with(|c: char| c.is_ascii_digit() || c == '"'));
        let name = self.source_name(at).or(local.map(|name| name.trim_end_matches(".addr"))).unwrap_or_default();
        let space = at.attributes.get("addrspace").and_then(|space| space.parse().ok()).unwrap_or(0);
        let slot = self.builder.add_buffer(Buffer {
            size: count.and_then(|count| count.checked_mul(ty.stride())),
            address_bits: self.address_bits(space),
            ..Buffer::new(name, Space::Private).holding(Some(ty.as_variable(at.attributes.alignment())))
        });
        Ok(vec![self.builder.buffer(slot)])
    }

    fn address(&mut self, at: &Instruction, pointer: &'m Operand, atomic: Option<&Atomic>) -> Outcome<Address> {
        pointer.ty.pointer().filter(|_| pointer.ty.count() == 1).ok_or_else(mistyped)?;
        let atomic = atomic.map(atomicity).transpose()?;
        match &self.operand(pointer)?[..] {
            &[pointer] => {
                let alignment = at.attributes.alignment();
                let access = Access { atomic, ..Access::plain(pointer) };
                Ok(Address::Plain(alignment.into_iter().fold(access, |it, bytes| self.builder.aligned(it, bytes))))
            }
            lanes => Place::of_pointer(&mut self.builder, lanes)
                .map(|place| Address::Checked(place, atomic))
                .ok_or_else(|| Stop::Unsupported("this access through a buffer resource".into())),
        }
    }

    pub(super) fn load(
        &mut self,
        at: &'m Instruction,
        ty: &Shape,
        pointer: &'m Operand,
        atomic: Option<&Atomic>,
    ) -> Outcome<Lanes> {
        let address = self.address(at, pointer, atomic)?;
        let lanes = split(ty)?;
        let cells: Vec<_> = cells(ty, &lanes)?.iter().map(|cell| cell.lane).collect();
        if cells.is_empty() {
            return Ok(Lanes::new());
        }
        let types: Vec<_> = cells.iter().map(|cell| cell.ty).collect();
        let values = match address {
            Address::Plain(access) => self.builder.emit(Action::Load(access), &types).to_vec(),
            Address::Checked(place, atomic) => place.load(&mut self.builder, &types, atomic),
        };
        let mut lanes = Bits::new(&cells, &values).cut(&mut self.builder, &lanes);
        // The ranges on loads of launch sizes only repeat the target's limit, which the user may move.
        let space = pointer.ty.pointer().and_then(|pointer| self.module.target.space(pointer.space));
        if let (Some(range), [value]) = (self.module.node(at.attributes.attachment("range")), &mut lanes[..])
            && !matches!(space, Some(Space::Constant | Space::Private))
        {
            *value = self.within(*value, &range.items().filter_map(Metadata::integer).collect::<Vec<_>>());
        }
        Ok(lanes)
    }

    /// The value, but poison outside the ranges. Each is a start and an end, leaves out its end, and may wrap.
    pub(super) fn within(&mut self, value: Value, bounds: &[u64]) -> Value {
        let condition = self.is_within(value, bounds);
        condition.map_or(value, |it| self.builder.compute(Op::PoisonUnless, &[value, it], self.builder.type_of(value)))
    }

    pub(super) fn is_within(&mut self, value: Value, bounds: &[u64]) -> Option<Value> {
        let builder = &mut self.builder;
        let Type::Int(bits) = builder.type_of(value) else { return None };
        bounds.as_chunks().0.iter().fold(None, |earlier, bounds: &[u64; 2]| {
            let [start, end] = bounds.map(|bound| bound & mask(bits));
            let from_start = builder.compare_constant(Comparison::GreaterEqual(Sign::Unsigned), value, start);
            let before_end = builder.compare_constant(Comparison::Less(Sign::Unsigned), value, end);
            let inside = builder.binary(if start < end { BinaryOp::And } else { BinaryOp::Or }, from_start, before_end);
            Some(earlier.map_or(inside, |earlier| builder.binary(BinaryOp::Or, earlier, inside)))
        })
    }

    pub(super) fn store(
        &mut self,
        at: &Instruction,
        value: &'m Operand,
        pointer: &'m Operand,
        atomic: Option<&Atomic>,
    ) -> Outcome<Lanes> {
        let address = self.address(at, pointer, atomic)?;
        let lanes = split(&value.ty)?;
        let bits = Bits::new(&lanes, &self.operand(value)?);
        let stored = cells(&value.ty, &lanes)?.into_iter().map(|cell| match cell.is_padding {
            true => self.builder.compute(Op::Any, &[], cell.lane.ty),
            false => bits.cut(&mut self.builder, &[cell.lane])[0],
        });
        let stored: Values = stored.collect();
        match address {
            _ if stored.is_empty() => {}
            Address::Plain(access) => self.builder.effect(Action::Store(access, stored)),
            Address::Checked(place, atomic) => place.store(&mut self.builder, &stored, atomic),
        }
        Ok(Lanes::new())
    }

    /// Fills a stack slot before anything else runs. The values must be usable there.
    pub(super) fn initialise(&mut self, slot: Value, layout: &[Lane], values: &[Value]) {
        self.builder.at_entry(|builder| {
            let whole = Bits::new(layout, values);
            for lane in layout.iter().filter(|lane| lane.offset % 8 == 0) {
                let bits = lane.bits.next_multiple_of(8);
                let ty = if lane.ty.bits() == bits { lane.ty } else { Type::Int(bits) };
                let value = whole.cut(builder, &[Lane { ty, bits, ..*lane }])[0];
                let address = builder.offset_constant(slot, lane.offset / 8);
                builder.store(address, value);
            }
        });
    }

    pub(super) fn update(
        &mut self,
        at: &Instruction,
        update: Update,
        operands: &'m [Operand],
        atomic: &Atomic,
    ) -> Outcome<Lanes> {
        let access = match self.address(at, &operands[0], Some(atomic))? {
            Address::Plain(access) => access,
            Address::Checked(place, atomic) => place.access(&mut self.builder, 0, atomic).0,
        };
        let ty = &*operands[1].ty;
        let in_range = access.mask;
        let lanes = split(ty)?;
        if lanes.is_empty() || ty.bits() > 64 {
            return Err(Stop::Unsupported(format!("an atomic operation on {} bits", ty.bits())));
        }
        let cell =
            side_by_side([if ty.bits() == 64 && ty.lanes == 1 { lanes[0].ty } else { Type::Int(ty.bits() as u32) }], 0);
        let values = self.operands(&operands[1..])?;
        let values: Values = values.iter().map(|it| Bits::new(&lanes, it).cut(&mut self.builder, &cell)[0]).collect();
        let is_modelled = matches!(update, Update::Exchange | Update::CompareExchange)
            || matches!(ty.kind, Kind::Integer(_) | Kind::Float { is_ieee: true, .. });
        let action = Action::Update(access, if is_modelled { update } else { Update::Other }, values.clone());
        let old = self.builder.emit(action, &[cell[0].ty]);
        let old = in_range.map_or_else(|| old.to_vec(), |in_range| or_zero(&mut self.builder, in_range, &old));
        let mut results = Bits::new(&cell, &old).cut(&mut self.builder, &lanes);
        if at.attributes.has("weak") {
            self.builder.interface().take_for_granted(Update::WEAK_IS_STRONG);
        }
        if update == Update::CompareExchange {
            results.push(self.builder.compare(Comparison::Equal, old[0], values[0]));
        }
        Ok(results)
    }

    pub(super) fn fence(&mut self, at: &'m Instruction, atomic: &Atomic) -> Outcome<Lanes> {
        let fence = atomicity(atomic)?;
        let spaces = self.fenced_spaces(at)?;
        if self.module.target == Target::Amdgpu {
            amdgpu::before_fence(&mut self.builder, fence, spaces);
        }
        self.builder.effect(Action::Fence(fence, spaces));
        Ok(Lanes::new())
    }

    /// On AMDGPU, tags on a fence narrow it to the spaces that they name.
    fn fenced_spaces(&self, fence: &'m Instruction) -> Outcome<Spaces> {
        let tags =
            fence.attributes.attachment("mmra").map(|tags| self.module.checked_node(tags)).transpose()?.flatten();
        let tags =
            tags.into_iter().flat_map(|node| node.items().filter_map(|it| self.module.node(Some(it))).chain([node]));
        let named: Vec<_> = tags
            .filter_map(|tag| tag.item(0)?.text().zip(tag.item(1)?.text()))
            .filter_map(|(key, space)| matches!(key, "amdgpu-synchronize-as" | "amdgpu-as").then_some(space))
            .collect();
        let shared = named.contains(&"local");
        let global = named.contains(&"global");
        Ok(if shared || global { Spaces { shared, global, image: global } } else { Spaces::ALL })
    }

    /// A fresh stack slot with the contents at `from`.
    pub(super) fn private_copy(&mut self, name: &str, from: Value, bytes: u64) -> Value {
        let slot = self.builder.stack_slot(name, bytes);
        let length = self.builder.constant(Type::I64, bytes);
        let span = |pointer| Some(CopySide::plain(pointer, length));
        self.builder.transfer(span(slot), span(from), None, Completion::Now);
        slot
    }
}
