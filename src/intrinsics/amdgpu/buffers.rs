//! Buffer resources, and the accesses through them. Out of range, a load gives 0 and anything else is dropped.

use super::memory::{load_by_call, update};
use crate::flow::Builder;
use crate::intrinsics::Call;
use crate::intrinsics::intrinsic::Row;
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::*;
use crate::ir::Sign::Unsigned;
use crate::ir::*;

/// The scalars of a `ptr addrspace(8)`, each with the bits that it takes: base, stride, records and flags.
/// A `ptr addrspace(7)` has an `i32` offset after them.
pub const RESOURCE_LANES: [(Type, u32); 4] = [(Type::Pointer, 48), (Type::I16, 16), (Type::I32, 32), (Type::I32, 32)];

const STRIDE_MASK: u64 = 0x3fff;
const SWIZZLES: u64 = 1 << 15;
const ADDS_LANE: u64 = 1 << 23;
/// Compilers ask for this many bytes when they only want the offsets from 2^31 up to be dropped.
const ENDLESS: u64 = (1 << 31) - 2;

pub(super) const ROWS: &[Row] = &[
    row("make.buffer.rsrc", "a buffer resource", |b, call| {
        let [base, stride, records, flags] = call.scalars()?;
        let offset = (call.results.len() > RESOURCE_LANES.len()).then(|| b.constant(Type::I32, 0));
        let records = match b.computation(records) {
            Some((Op::Cast(Cast::Extend(_), _), &[narrow])) if b.type_of(narrow) == Type::I32 => narrow,
            _ => b.convert(records, Unsigned, Type::I32),
        };
        Some([base, stride, records, flags].into_iter().chain(offset).collect())
    }),
    row(
        "raw.buffer.load raw.ptr.buffer.load struct.buffer.load struct.ptr.buffer.load s.buffer.load",
        "a load, or 0 if out of range",
        |b, call| Some(Place::of(b, call, 0, 1)?.load(b, call.results, None)),
    ),
    row(
        "raw.atomic.buffer.load raw.ptr.atomic.buffer.load struct.atomic.buffer.load struct.ptr.atomic.buffer.load",
        "the same, atomically",
        |b, call| Some(Place::of(b, call, 0, 1)?.load(b, call.results, Some(Atomicity::RELAXED))),
    ),
    row("raw.buffer.store raw.ptr.buffer.store struct.buffer.store struct.ptr.buffer.store", "a store", |b, call| {
        Place::of(b, call, 1, 2)?.store(b, call.lanes(0)?, None);
        Some(Vec::new())
    }),
    row(
        "raw.buffer.atomic.* raw.ptr.buffer.atomic.* struct.buffer.atomic.* struct.ptr.buffer.atomic.*",
        "a relaxed atomic update at device scope",
        |b, call| {
            let operands = if call.has_word("cmpswap") { 2 } else { 1 };
            let place = Place::of(b, call, operands, operands + 1)?;
            let (access, in_range) = place.access(b, 0, Some(Atomicity::RELAXED));
            let old = update(b, call, access, &call.arguments[..operands])?;
            Some(or_zero(b, in_range, &old))
        },
    ),
    row(
        "raw.buffer.load.lds raw.ptr.buffer.load.lds struct.buffer.load.lds struct.ptr.buffer.load.lds \
         raw.buffer.load.async.lds raw.ptr.buffer.load.async.lds struct.buffer.load.async.lds \
         struct.ptr.buffer.load.async.lds",
        "a load to shared memory, which lasts until a wait",
        |b, call| {
            let mut place = Place::of(b, call, 0, 3)?;
            let immediate = call.scalar(call.arguments.len() - 2)?;
            place.offset = b.binary(Add, place.offset, immediate);
            let from = place.access(b, 0, None).0;
            load_by_call(b, call, from, call.scalar(1)?, immediate)
        },
    ),
];

/// Where an access through a resource starts.
pub struct Place {
    /// With the parts of the address that the range check leaves out.
    base: Value,
    offset: Value,
    range: Range,
}

enum Range {
    /// The offsets below this one.
    Bytes(Value),
    /// All offsets, if this holds.
    Whole(Value),
}

impl Place {
    /// The arguments from `address` on are `[index,] offset [, scalar offset]`.
    fn of(b: &mut Builder, call: &Call<'_>, resource: usize, address: usize) -> Option<Self> {
        let is_indexed = call.has_word("struct");
        let index = call.scalar(address).filter(|_| is_indexed);
        let offset = address + usize::from(is_indexed);
        let resource = unpack(b, call.lanes(resource)?)?;
        let mut place = Self::new(b, resource, index, call.scalar(offset)?)?;
        if !call.has_word("s") {
            let scalar_offset = b.convert(call.scalar(offset + 1)?, Unsigned, Type::I64);
            place.base = b.offset(place.base, scalar_offset, 1);
        }
        Some(place)
    }

    /// From the scalars of a `ptr addrspace(7)`.
    pub fn of_pointer(b: &mut Builder, lanes: &[Value]) -> Option<Self> {
        let (&resource, &[offset]) = lanes.split_first_chunk()? else { return None };
        Self::new(b, resource, None, offset)
    }

    /// `None` for a resource that is known to interleave the data of lanes.
    fn new(b: &mut Builder, resource: [Value; 4], index: Option<Value>, offset: Value) -> Option<Self> {
        let [mut base, stride, records, flags] = resource;
        if b.constant_of(flags).is_none() {
            b.interface().take_for_granted("buffer resources check their range and are not swizzled");
        }
        let [stride_bits, flags] = [stride, flags].map(|it| b.constant_of(it).unwrap_or(0));
        if stride_bits & SWIZZLES != 0 || flags & ADDS_LANE != 0 {
            return None;
        }
        // From gfx10 on, two bits of the flags can turn the check off for any resource that is not empty.
        let range = match (index, flags >> 28 & 3) {
            (_, 2) | (None, 1) => Range::Whole(b.compare_constant(Comparison::NotEqual, records, 0)),
            (Some(index), _) => Range::Whole(b.compare(Comparison::Less(Unsigned), index, records)),
            (None, _) => Range::Bytes(records),
        };
        if let Some(index) = index {
            let stride = b.binary_constant(And, stride, STRIDE_MASK);
            let [index, stride] = [index, stride].map(|it| b.convert(it, Unsigned, Type::I64));
            let skipped = b.binary(Mul, index, stride);
            base = b.offset(base, skipped, 1);
        }
        Some(Self { base, offset, range })
    }

    /// The access `bytes` further on, and whether it is in range.
    pub fn access(&self, b: &mut Builder, bytes: u64, atomic: Option<Atomicity>) -> (Access, Value) {
        let offset = b.convert(self.offset, Unsigned, Type::I64);
        let offset = b.binary_constant(Add, offset, bytes);
        let in_range = match self.range {
            Range::Whole(holds) => holds,
            Range::Bytes(records) => {
                let records = b.convert(records, Unsigned, Type::I64);
                b.compare(Comparison::Less(Unsigned), offset, records)
            }
        };
        (Access { mask: Some(in_range), atomic, ..Access::plain(b.offset(self.base, offset, 1)) }, in_range)
    }

    /// Each word of a vector has its own range check. Gives each run of scalars that shares one, with its offset.
    fn pieces(&self, b: &Builder, types: &[Type]) -> Vec<(u64, std::ops::Range<usize>)> {
        let can_split = matches!(self.range, Range::Bytes(end) if b.constant_of(end).is_none_or(|end| end < ENDLESS));
        let mut pieces = Vec::<(u64, std::ops::Range<usize>)>::new();
        let mut bytes = 0_u64;
        for (index, ty) in types.iter().enumerate() {
            match pieces.last_mut() {
                Some((_, run)) if !can_split || !bytes.is_multiple_of(4) => run.end += 1,
                _ => pieces.push((bytes, index..index + 1)),
            }
            bytes += ty.bytes();
        }
        pieces
    }

    pub fn load(&self, b: &mut Builder, types: &[Type], atomic: Option<Atomicity>) -> Vec<Value> {
        let mut values = Vec::new();
        for (bytes, run) in self.pieces(b, types) {
            let (access, in_range) = self.access(b, bytes, atomic);
            let loaded = b.emit(Action::Load(access), &types[run]);
            values.extend(or_zero(b, in_range, &loaded));
        }
        values
    }

    pub fn store(&self, b: &mut Builder, values: &[Value], atomic: Option<Atomicity>) {
        for (bytes, run) in self.pieces(b, &values.iter().map(|&value| b.type_of(value)).collect::<Vec<_>>()) {
            let (access, _) = self.access(b, bytes, atomic);
            b.effect(Action::Store(access, values[run].into()));
        }
    }
}

pub fn or_zero(b: &mut Builder, in_range: Value, values: &[Value]) -> Vec<Value> {
    let result = |&value: &Value| {
        let zero = b.constant(b.type_of(value), 0);
        b.select(in_range, value, zero)
    };
    values.iter().map(result).collect()
}

/// Brings a resource that is given as four words into the form of [`RESOURCE_LANES`].
fn unpack(b: &mut Builder, lanes: &[Value]) -> Option<[Value; 4]> {
    let [low, high, records, flags] = lanes.try_into().ok()?;
    if b.type_of(low) == Type::Pointer {
        return Some([low, high, records, flags]);
    }
    let (address, stride) = match split_address(b, low, high) {
        Some((address, stride)) => (address, b.constant(Type::I16, stride)),
        None => {
            let both = b.pack(&[low, high], Type::I64);
            let stride = b.binary_constant(ShiftRight(Unsigned), high, 16);
            (b.binary_constant(And, both, mask(48)), b.convert(stride, Unsigned, Type::I16))
        }
    };
    Some([b.convert(address, Unsigned, Type::Pointer), stride, records, flags])
}

/// The address whose two halves these are, and the constant that was put in its top 16 bits.
fn split_address(b: &Builder, low: Value, high: Value) -> Option<(Value, u64)> {
    let (Op::Cast(Cast::Truncate, _), &[address]) = b.computation(low)? else { return None };
    // The place of the upper half in `value`.
    let mut value = high;
    let mut start = 0;
    let mut top = 0;
    while value != address {
        let (op, operands) = b.computation(value)?;
        match (op, operands.get(1).and_then(|&it| b.constant_of(it))) {
            (Op::Cast(Cast::Truncate, _), _) => {}
            (Op::Binary(ShiftRight(_), _), Some(32)) if start == 0 => start = 32,
            (Op::Binary(Or, _), Some(bits)) if bits >> start & 0xffff == 0 => top |= bits >> (start + 16),
            (Op::Binary(And, _), Some(bits)) if bits >> start & 0xffff == 0xffff => {}
            _ => return None,
        }
        value = operands[0];
    }
    (start == 32 && *b.computation(address)?.0 == Op::ToInteger).then_some((address, top))
}
