//! Values that the lanes of a warp exchange: shuffles, votes, matches and reductions. None orders memory.

use super::{Operation, Row};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{Add, And, Max, Min, Or, ShiftRight, Sub, Xor};
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    row("shfl", "another lane's value", shuffle),
    row("vote", "a ballot, or whether all or any lanes agree", vote),
    row("activemask", "the lanes that execute it together", active),
    row("match.all", "whether all lanes hold one value", match_all),
    row("match.any", "the lanes that hold this lane's value", match_any),
    row("redux.sync", "a reduction over the lanes in a mask", reduce),
    row("elect.sync", "the lowest lane of a mask", elect),
];

/// The lanes that take part: those in the mask, or all that execute the instruction.
#[derive(Clone, Copy)]
pub(super) struct Lanes(pub Option<Value>);

impl Lanes {
    /// Takes the mask off the front of the operands of a `sync` form.
    fn split<'a>(builder: &mut Builder, operation: &Operation<'a>) -> Option<(Self, &'a [Value])> {
        if !operation.has("sync") {
            builder.conventions().meets_by_mask = false;
            return Some((Self(None), operation.operands));
        }
        operation.operands.split_first().map(|(&mask, rest)| (Self(Some(mask)), rest))
    }

    pub fn collect(self, builder: &mut Builder, kind: CollectiveKind, operand: Value) -> Value {
        let ty = if kind == CollectiveKind::Ballot { Type::I32 } else { builder.type_of(operand) };
        builder.emit(Action::Collective(Collective { kind, scope: Scope::Warp, operand, lanes: self.0 }), &[ty])[0]
    }

    fn reduce(self, builder: &mut Builder, how: BinaryOp, operand: Value) -> Value {
        self.collect(builder, CollectiveKind::Reduce(Combine::Integer(how)), operand)
    }

    fn agree(self, builder: &mut Builder, operand: Value) -> Value {
        let in_all = self.reduce(builder, And, operand);
        let in_any = self.reduce(builder, Or, operand);
        builder.compare(Comparison::Equal, in_all, in_any)
    }

    fn present(self, builder: &mut Builder) -> Value {
        let yes = builder.constant(Type::BOOL, 1);
        self.collect(builder, CollectiveKind::Ballot, yes)
    }
}

/// `[mask,] value, lane or distance, segment mask << 8 | clamp`. A second result says whether the source was in range.
fn shuffle(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let (lanes, &[value, distance, packed]) = Lanes::split(builder, operation)? else { return None };
    let step = operation.choose(&[("up", Sub), ("down", Add), ("bfly", Xor), ("idx", Or)])?;
    let lane = builder.builtin(Builtin::Lane);
    let distance = builder.binary_constant(And, distance, 31);
    let segments = builder.binary_constant(ShiftRight(Sign::Unsigned), packed, 8);
    let segments = builder.binary_constant(And, segments, 31);
    let within = builder.binary_constant(Xor, segments, 31);
    let first = match builder.constant_of(segments) {
        Some(0) => segments,
        _ => builder.binary(And, lane, segments),
    };
    let clamp = builder.binary(And, packed, within);
    let limit = builder.binary(Add, first, clamp);
    let wanted = if step == Or {
        let index = builder.binary(And, distance, within);
        builder.binary(Add, first, index)
    } else {
        builder.binary(step, lane, distance)
    };
    let order = if step == Sub { Comparison::GreaterEqual(Sign::Signed) } else { Comparison::LessEqual(Sign::Signed) };
    // Over the whole warp, neither `lane ^ distance` nor an index can pass the last lane.
    let (in_range, source) = if matches!(step, Xor | Or) && builder.constant_of(clamp) == Some(31) {
        (builder.constant(Type::BOOL, 1), wanted)
    } else {
        let in_range = builder.compare(order, wanted, limit);
        (in_range, builder.select(in_range, wanted, lane))
    };
    let received = lanes.collect(builder, CollectiveKind::Shuffle(source), value);
    Some([received, in_range].get(..operation.results.len())?.to_vec())
}

fn vote(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let (lanes, &[predicate]) = Lanes::split(builder, operation)? else { return None };
    let result = match operation.words().skip(1).find(|&word| word != "sync")? {
        "ballot" => lanes.collect(builder, CollectiveKind::Ballot, predicate),
        "all" => lanes.reduce(builder, And, predicate),
        "any" => lanes.reduce(builder, Or, predicate),
        "uni" => lanes.agree(builder, predicate),
        _ => return None,
    };
    Some(vec![result])
}

fn active(builder: &mut Builder, _: &Operation<'_>) -> Lowered {
    Some(vec![Lanes(None).present(builder)])
}

fn match_all(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let (lanes, &[value]) = Lanes::split(builder, operation)? else { return None };
    let agree = lanes.agree(builder, value);
    let present = lanes.present(builder);
    let none = builder.constant(Type::I32, 0);
    Some([builder.select(agree, present, none), agree].get(..operation.results.len())?.to_vec())
}

/// A lane is a peer if it votes as this one does on every bit of the value.
fn match_any(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let (lanes, &[value]) = Lanes::split(builder, operation)? else { return None };
    let mut peers = lanes.present(builder);
    for position in 0..builder.type_of(value).bits() {
        let bit = builder.binary_constant(And, value, 1 << position);
        let set = builder.compare_constant(Comparison::NotEqual, bit, 0);
        let with = lanes.collect(builder, CollectiveKind::Ballot, set);
        let without = builder.not(with);
        let alike = builder.select(set, with, without);
        peers = builder.binary(And, peers, alike);
    }
    Some(vec![builder.convert(peers, Sign::Unsigned, operation.result()?)])
}

/// `value, mask`.
fn reduce(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [mut value, mask] = operation.take()?;
    let sign = if operation.has("u32") { Sign::Unsigned } else { Sign::Signed };
    let floats = [("fmin", FloatOp::Min), ("fmax", FloatOp::Max), ("min", FloatOp::Min), ("max", FloatOp::Max)];
    let combine = if ["fmin", "fmax", "f32"].iter().any(|word| operation.has(word)) {
        if operation.has("abs") {
            value = builder.compute(Op::Float(FloatOp::Abs), &[value], Type::I32);
        }
        Combine::Float(operation.choose(&floats)?)
    } else {
        let extremes =
            [("min", Min(sign)), ("max", Max(sign)), ("umin", Min(Sign::Unsigned)), ("umax", Max(Sign::Unsigned))];
        let others = [("add", Add), ("and", And), ("or", Or), ("xor", Xor)];
        Combine::Integer(operation.choose(&extremes).or(operation.choose(&others))?)
    };
    Some(vec![Lanes(Some(mask)).collect(builder, CollectiveKind::Reduce(combine), value)])
}

/// Gives the leader's lane, and whether this is it.
fn elect(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [mask] = operation.take()?;
    builder.interface().take_for_granted("`elect.sync` picks the lowest lane of its mask");
    // Only so that `lanes` sees the mask.
    Lanes(Some(mask)).present(builder);
    let leader = builder.compute(Op::Unary(UnaryOp::TrailingZeros), &[mask], Type::I32);
    let lane = builder.builtin(Builtin::Lane);
    Some(vec![leader, builder.compare(Comparison::Equal, lane, leader)])
}
