//! Floating-point intrinsics. Those that replay can compute share the meaning of OpenCL's builtins.

use crate::flow::Builder;
use crate::intrinsics::intrinsic::{Row, like, pure, unknown};
use crate::intrinsics::table::row;
use crate::intrinsics::{Call, Lowered};
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row(
        "fabs sqrt floor ceil trunc round rint exp exp2 log log2 sin cos tanh pow fma copysign",
        "as in OpenCL",
        |b, call| like(b, call, call.name, call.arguments.len()),
    ),
    row("fmuladd", "`a * b + c`", |b, call| like(b, call, "fma", 3)),
    row("minnum minimumnum", "minimum", |b, call| like(b, call, "fmin", 2)),
    row("maxnum maximumnum", "maximum", |b, call| like(b, call, "fmax", 2)),
    row("minimum", "minimum, or NaN if either is", |b, call| strict_extreme(b, call, FloatOp::Min)),
    row("maximum", "maximum, or NaN if either is", |b, call| strict_extreme(b, call, FloatOp::Max)),
    row("roundeven nearbyint", "rounds halves to even", |b, call| like(b, call, "rint", 1)),
    row("canonicalize", "its operand", super::identity),
    row("is.fpclass", "tests the class of a float", is_class),
    row("vector.reduce.fadd", "sum of the elements", |b, call| reduce(b, call, FloatOp::Add)),
    row("vector.reduce.fmul", "product of the elements", |b, call| reduce(b, call, FloatOp::Mul)),
    row("vector.reduce.fmin", "least element", |b, call| reduce(b, call, FloatOp::Min)),
    row("vector.reduce.fmax", "greatest element", |b, call| reduce(b, call, FloatOp::Max)),
    row(
        "powi exp10 log10 tan asin acos atan atan2 sinh cosh sincos sincospi modf ldexp frexp lround llround lrint \
         llrint fptosi.sat fptoui.sat convert.to.fp16 convert.from.fp16 vector.reduce.fminimum \
         vector.reduce.fmaximum",
        "a function of the operands",
        pure,
    ),
    row("fptrunc.round experimental.constrained.*", "unknown: it depends on operands that are metadata", unknown),
];

fn strict_extreme(b: &mut Builder, call: &Call<'_>, op: FloatOp) -> Lowered {
    let unordered = FloatOp::Compare(FloatCompare { unordered: true, ..FloatCompare::default() });
    call.map(|operands: [Value; 2]| {
        let ty = b.type_of(operands[0]);
        let has_nan = b.compute(Op::Float(unordered), &operands, Type::BOOL);
        let [nan, extreme] = [FloatOp::Add, op].map(|op| b.compute(Op::Float(op), &operands, ty));
        b.select(has_nan, nan, extreme)
    })
}

fn reduce(b: &mut Builder, call: &Call<'_>, op: FloatOp) -> Lowered {
    let ty = call.result()?;
    Some(vec![call.all_lanes().into_iter().reduce(|sum, lane| b.compute(Op::Float(op), &[sum, lane], ty))?])
}

/// The bits of the second operand stand for both kinds of NaN, and then for each class from -inf up to +inf.
pub fn is_class(b: &mut Builder, call: &Call<'_>) -> Lowered {
    let Some(classes) = call.immediate(b, 1) else { return pure(b, call) };
    let bits = b.type_of(*call.lanes(0)?.first()?).bits();
    let infinity = FloatOp::encode(f64::INFINITY, bits)?;
    let least_normal = 1 << infinity.trailing_zeros();
    let sign = 1 << (bits - 1);
    let quiet = infinity | least_normal >> 1;
    let magnitudes = [(0, 0), (1, least_normal - 1), (least_normal, infinity - 1), (infinity, infinity)];
    let negative = |(low, high): (u64, u64)| (low | sign, high | sign);
    let nans = (0..).zip([(infinity + 1, quiet - 1), (quiet, sign - 1)]);
    let numbers = (2..).zip(magnitudes.into_iter().rev().map(negative).chain(magnitudes));
    let ranges = nans.flat_map(|(bit, range)| [(bit, range), (bit, negative(range))]).chain(numbers);
    let ranges: Vec<_> = ranges.filter(|(bit, _): &(u32, _)| classes >> bit & 1 == 1).map(|(_, range)| range).collect();
    call.map(|[value]| {
        ranges.iter().fold(b.constant(Type::BOOL, 0), |earlier, &(low, high)| {
            let above = b.binary_constant(BinaryOp::Sub, value, low);
            let inside = b.compare_constant(Comparison::LessEqual(Sign::Unsigned), above, high - low);
            b.binary(BinaryOp::Or, earlier, inside)
        })
    })
}
