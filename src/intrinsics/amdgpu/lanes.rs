//! Values that the lanes of a wave exchange. None orders memory.

use crate::flow::Builder;
use crate::intrinsics::intrinsic::{Row, unknown};
use crate::intrinsics::llvm::operation;
use crate::intrinsics::table::row;
use crate::intrinsics::{Call, Lowered};
use crate::ir::BinaryOp::*;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("mbcnt.lo mbcnt.hi", "adds the bits of a mask that are below the lane", count_below),
    row("readfirstlane", "the first active lane's value", |b, call| {
        call.map(|[it]| collect(b, CollectiveKind::First, it))
    }),
    row("readlane wave.shuffle", "another lane's value", |b, call| shuffle(b, call.lanes(0)?, call.scalar(1)?)),
    row("writelane", "replaces one lane's value", |b, call| {
        let lane = b.builtin(Builtin::Lane);
        let chosen = within_wave(b, call.scalar(1)?);
        let is_chosen = b.compare(Comparison::Equal, lane, chosen);
        Some(call.lanes(0)?.iter().zip(call.lanes(2)?).map(|(&new, &old)| b.select(is_chosen, new, old)).collect())
    }),
    row(
        "ds.bpermute ds.bpermute.fi.b32",
        "the value of the lane at a byte address; on gfx10 and gfx11, within 32",
        |b, call| {
            let mut source = b.binary_constant(ShiftRight(Unsigned), call.scalar(0)?, 2);
            if matches!(super::generation(b), 10 | 11) {
                source = in_group(b, source, 32);
            }
            shuffle(b, call.lanes(1)?, source)
        },
    ),
    row("ds.swizzle", "another lane's value, by a fixed pattern", swizzle),
    row("update.dpp mov.dpp", "a neighbour's value", data_parallel),
    row("mov.dpp8", "the value of a lane in the same group of 8", |b, call| {
        let source = picked(b, call.scalar(1)?, 8, 3);
        shuffle(b, call.lanes(0)?, source)
    }),
    row("permlane16 permlanex16", "the value of a lane in the same or the other row", |b, call| {
        let halves = [call.scalar(2)?, call.scalar(3)?];
        let selectors = b.pack(&halves, Type::I64);
        let source = picked(b, selectors, 16, 4);
        let source = b.binary_constant(Xor, source, if call.name == "permlanex16" { 16 } else { 0 });
        shuffle(b, call.lanes(1)?, source)
    }),
    row("permlane64", "the value in the other half of the wave", |b, call| {
        let source = on_lane(b, Xor, 32);
        shuffle(b, call.lanes(0)?, source)
    }),
    row("permlane16.swap permlane32.swap", "swaps the odd rows of one value with the even rows of another", swap),
    row("ballot", "each lane's truth value, as a bit", |b, call| {
        Some(vec![ballot(b, call.scalar(0)?, call.result()?)])
    }),
    row("icmp fcmp", "each lane's comparison, as a bit", |b, call| {
        let op = predicate(call.immediate(b, 2)?)?;
        let holds = b.compute(op, &call.scalars::<2>()?, Type::BOOL);
        Some(vec![ballot(b, holds, call.result()?)])
    }),
    row("inverse.ballot", "the lane's bit of a mask", |b, call| {
        let mask = call.scalar(0)?;
        let lane = b.builtin(Builtin::Lane);
        let lane = b.convert(lane, Unsigned, b.type_of(mask));
        let shifted = b.binary(ShiftRight(Unsigned), mask, lane);
        Some(vec![b.convert(shifted, Unsigned, Type::BOOL)])
    }),
    row("wave.reduce.*", "a reduction over the active lanes", |b, call| {
        match call.name.split('.').nth(2).and_then(operation) {
            Some(op) => call.map(|[it]| collect(b, CollectiveKind::Reduce(Combine::Integer(op)), it)),
            None => unknown(b, call),
        }
    }),
    row(
        "ds.permute permlane* set.inactive* wqm.vote mfma.* smfmac.* wmma.* swmmac.*",
        "unknown: it depends on other lanes",
        unknown,
    ),
];

pub fn collect(b: &mut Builder, kind: CollectiveKind, operand: Value) -> Value {
    b.collective(kind, Scope::Warp, operand, b.type_of(operand))
}

fn ballot(b: &mut Builder, operand: Value, ty: Type) -> Value {
    b.collective(CollectiveKind::Ballot, Scope::Warp, operand, ty)
}

pub fn active_lanes(b: &mut Builder) -> Value {
    let yes = b.constant(Type::BOOL, 1);
    ballot(b, yes, Type::I64)
}

fn on_lane(b: &mut Builder, op: BinaryOp, operand: u64) -> Value {
    let lane = b.builtin(Builtin::Lane);
    b.binary_constant(op, lane, operand)
}

fn within_wave(b: &mut Builder, lane: Value) -> Value {
    let size = b.builtin(Builtin::WarpSize);
    b.binary(Rem(Unsigned), lane, size)
}

fn shuffle(b: &mut Builder, values: &[Value], source: Value) -> Lowered {
    let source = within_wave(b, source);
    Some(values.iter().map(|&value| collect(b, CollectiveKind::Shuffle(source), value)).collect())
}

/// The lane at `place`, modulo `size`, of this lane's group of `size`.
fn in_group(b: &mut Builder, place: Value, size: u64) -> Value {
    let first = on_lane(b, And, !(size - 1));
    let place = b.binary_constant(And, place, size - 1);
    b.binary(Add, first, place)
}

/// The lane of this one's group that its field of `selectors` names.
fn picked(b: &mut Builder, selectors: Value, size: u64, field_bits: u64) -> Value {
    let place = on_lane(b, And, size - 1);
    let shift = b.binary_constant(Mul, place, field_bits);
    let shift = b.convert(shift, Unsigned, b.type_of(selectors));
    let field = b.binary(ShiftRight(Unsigned), selectors, shift);
    let field = b.convert(field, Unsigned, Type::I32);
    in_group(b, field, size)
}

fn count_below(b: &mut Builder, call: &Call<'_>) -> Lowered {
    let [mask, base] = call.scalars()?;
    let lane = b.builtin(Builtin::Lane);
    let is_full = b.constant_of(mask) == Some(u32::MAX.into());
    let below = if call.name == "mbcnt.lo" {
        b.binary_constant(Min(Unsigned), lane, 32)
    } else if let Some(start) = lower_half_added_to(b, base).filter(|_| is_full) {
        return Some(vec![b.binary(Add, lane, start)]);
    } else {
        let at_least = b.binary_constant(Max(Unsigned), lane, 32);
        b.binary_constant(Sub, at_least, 32)
    };
    let count = if is_full {
        below
    } else {
        let lower = b.low_ones(below, Type::I32);
        let counted = b.binary(And, mask, lower);
        b.compute(Op::Unary(UnaryOp::CountOnes), &[counted], Type::I32)
    };
    Some(vec![b.binary(Add, count, base)])
}

/// The `start` of `mbcnt.lo(-1, start)`, which with the upper half is the usual way to ask for the lane.
fn lower_half_added_to(b: &Builder, sum: Value) -> Option<Value> {
    let (Op::Binary(Add, _), &[count, start]) = b.computation(sum)? else { return None };
    let (Op::Binary(Min(Unsigned), _), &[lane, limit]) = b.computation(count)? else { return None };
    (*b.computation(lane)?.0 == Op::Builtin(Builtin::Lane) && b.constant_of(limit) == Some(32)).then_some(start)
}

fn swizzle(b: &mut Builder, call: &Call<'_>) -> Lowered {
    let pattern = call.immediate(b, 1)? & 0xffff;
    let source = match pattern {
        0..0x8000 => {
            let kept = on_lane(b, And, pattern | !31);
            let set = b.binary_constant(Or, kept, pattern >> 5 & 31);
            b.binary_constant(Xor, set, pattern >> 10)
        }
        0x8000..0xc000 => picked(b, call.scalar(1)?, 4, 2),
        _ => return unknown(b, call),
    };
    shuffle(b, call.lanes(0)?, source)
}

/// `[old,] value, control, row mask, bank mask, bound control`.
fn data_parallel(b: &mut Builder, call: &Call<'_>) -> Lowered {
    let first = usize::from(call.name == "update.dpp");
    let old = if first == 1 { call.lanes(0)?.to_vec() } else { unknown(b, call)? };
    let Some((source, exists)) = neighbour(b, call.immediate(b, first + 1)?) else { return unknown(b, call) };
    let mut is_enabled = b.constant(Type::BOOL, 1);
    for (mask, shift) in [(call.scalar(first + 2)?, 4), (call.scalar(first + 3)?, 2)] {
        if b.constant_of(mask) != Some(0xf) {
            let group = on_lane(b, ShiftRight(Unsigned), shift);
            let group = b.binary_constant(And, group, 3);
            let bit = b.binary(ShiftRight(Unsigned), mask, group);
            let bit = b.convert(bit, Unsigned, Type::BOOL);
            is_enabled = b.binary(And, is_enabled, bit);
        }
    }
    let fills_with_zero = call.immediate(b, first + 4)? != 0;
    let moved = shuffle(b, call.lanes(first)?, source)?;
    let result = |(moved, old): (Value, Value)| {
        let outside = if fills_with_zero { b.constant(b.type_of(old), 0) } else { old };
        let new = b.select(exists, moved, outside);
        b.select(is_enabled, new, old)
    };
    Some(moved.into_iter().zip(old).map(result).collect())
}

/// The source lane under a DPP control word, and whether there is one. A row has 16 lanes.
fn neighbour(b: &mut Builder, control: u64) -> Option<(Value, Value)> {
    let step = control & 0xf;
    let always = b.constant(Type::BOOL, 1);
    let shifted = |b: &mut Builder, op, step, size: u64| {
        let place = on_lane(b, And, size - 1);
        let moved = b.binary_constant(op, place, step);
        (on_lane(b, op, step), b.compare_constant(Comparison::Less(Unsigned), moved, size))
    };
    let source = match control {
        0..=0xff => {
            let selectors = b.constant(Type::I32, control);
            picked(b, selectors, 4, 2)
        }
        0x101..=0x10f => return Some(shifted(b, Add, step, 16)),
        0x111..=0x11f => return Some(shifted(b, Sub, step, 16)),
        0x121..=0x12f => {
            let place = on_lane(b, Sub, step);
            in_group(b, place, 16)
        }
        0x130 => return Some(shifted(b, Add, 1, 64)),
        0x134 => on_lane(b, Add, 1),
        0x138 => return Some(shifted(b, Sub, 1, 64)),
        0x13c => on_lane(b, Sub, 1),
        0x140 => on_lane(b, Xor, 15),
        0x141 => on_lane(b, Xor, 7),
        0x142 | 0x143 => {
            let start = on_lane(b, And, if control == 0x142 { !15 } else { !31 });
            return Some((b.binary_constant(Sub, start, 1), b.compare_constant(Comparison::NotEqual, start, 0)));
        }
        0x150..=0x15f => {
            let place = b.constant(Type::I32, step);
            in_group(b, place, 16)
        }
        0x160..=0x16f => on_lane(b, Xor, step),
        _ => return None,
    };
    Some((source, always))
}

fn swap(b: &mut Builder, call: &Call<'_>) -> Lowered {
    let [first, second] = call.scalars()?;
    let row = if call.has_word("permlane16") { 16 } else { 32 };
    let partner = on_lane(b, Xor, row);
    let odd = on_lane(b, And, row);
    let theirs = shuffle(b, &[first, second], partner)?;
    let is_odd = b.compare_constant(Comparison::NotEqual, odd, 0);
    Some(vec![b.select(is_odd, theirs[1], first), b.select(is_odd, second, theirs[0])])
}

/// By LLVM's number for it.
fn predicate(number: u64) -> Option<Op> {
    use Comparison::*;
    let orders = |sign| [Greater(sign), GreaterEqual(sign), Less(sign), LessEqual(sign)];
    let has = |bit| number & bit != 0;
    Some(match number {
        0..16 => Op::Float(FloatOp::Compare(FloatCompare {
            equal: has(1),
            greater: has(2),
            less: has(4),
            unordered: has(8),
        })),
        32 => Op::Compare(Equal),
        33 => Op::Compare(NotEqual),
        34..38 => Op::Compare(orders(Unsigned)[number as usize - 34]),
        38..42 => Op::Compare(orders(Signed)[number as usize - 38]),
        _ => return None,
    })
}
