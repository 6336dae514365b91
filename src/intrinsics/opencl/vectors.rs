//! Operations that choose among lanes or combine them.

use super::request::is_set;
use super::{Request, Row};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("Select", "`condition ? a : b`", |b, r| {
        r.zip(b, |b, [condition, if_true, if_false], _| {
            let condition = is_set(b, condition);
            Some(b.select(condition, if_true, if_false))
        })
    }),
    row("select", "`c ? b : a`; in a vector, the top bit of `c` decides", |b, r| {
        r.map(b, |b, [if_false, if_true, choice], _| {
            let chosen = if r.results.len() > 1 { top_bit(b, choice) } else { is_set(b, choice) };
            b.select(chosen, if_true, if_false)
        })
    }),
    row("all All llvm.spv.all*", "true in every lane", |b, r| across(b, r, BinaryOp::And)),
    row("any Any llvm.spv.any*", "true in some lane", |b, r| across(b, r, BinaryOp::Or)),
    row("shuffle shuffle2", "the lanes that a mask picks", |b, r| {
        let (picks, sources) = r.operands.split_last().filter(|_| r.is_pure(b))?;
        let lanes: Vec<_> = sources.iter().flat_map(|source| source.lanes.iter().copied()).collect();
        let last = lanes.len().checked_sub(1)? as u64;
        let picked = |&index| {
            let index = b.binary_constant(BinaryOp::And, index, last);
            pick(b, lanes[..lanes.len() - 1].iter().copied(), index, lanes[lanes.len() - 1])
        };
        Some(picks.lanes.iter().map(picked).collect())
    }),
    row("VectorExtractDynamic", "one lane", |b, r| {
        let outside = b.unknown("a lane outside the vector", *r.results.first()?);
        Some(vec![pick(b, r.operands.first()?.lanes.iter().copied(), r.scalar(1)?, outside)])
    }),
    row("VectorInsertDynamic", "replaces one lane", |b, r| {
        let new = r.scalar(1)?;
        let index = r.scalar(2)?;
        let replace = |(position, &old)| {
            let is_here = b.compare_constant(Comparison::Equal, index, position);
            b.select(is_here, new, old)
        };
        Some((0..).zip(&r.operands[0].lanes).map(replace).collect())
    }),
    row("CompositeConstruct", "joins lanes; a cooperative matrix is an unknown value", |b, r| {
        let lanes = r.lanes();
        if b.have_types(&lanes, r.results) { Some(lanes) } else { r.unknown(b) }
    }),
    row(
        "CopyObject CopyLogical ExpectKHR ArithmeticFenceEXT FPGAReg* clspv.wrap_constant_load*",
        "the operand",
        |_, r| Some(r.operands.first()?.lanes.clone()),
    ),
];

fn top_bit(b: &mut Builder, value: Value) -> Value {
    if b.type_of(value) == Type::BOOL { value } else { b.compare_constant(Comparison::Less(Sign::Signed), value, 0) }
}

/// OpenCL C looks at the top bit of each lane.
fn across(b: &mut Builder, r: &Request<'_>, op: BinaryOp) -> Lowered {
    let ([operand], true) = (&r.operands[..], r.is_pure(b)) else { return None };
    let test = if r.name.len() == 3 && !r.is_instruction() { top_bit } else { is_set };
    let truths: Vec<_> = operand.lanes.iter().map(|&lane| test(b, lane)).collect();
    let outcome = truths.into_iter().reduce(|x, y| b.binary(op, x, y))?;
    r.fit(b, &[outcome])
}

fn pick(b: &mut Builder, lanes: impl Iterator<Item = Value>, index: Value, otherwise: Value) -> Value {
    (0..).zip(lanes).fold(otherwise, |rest, (position, lane)| {
        let is_here = b.compare_constant(Comparison::Equal, index, position);
        b.select(is_here, lane, rest)
    })
}
