//! Integer intrinsics, all exact.

use crate::flow::Builder;
use crate::intrinsics::intrinsic::{Row, like, pure};
use crate::intrinsics::table::row;
use crate::intrinsics::{Call, Lowered};
use crate::ir::BinaryOp::*;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("smin umin", "minimum", |b, call| call.map(|[x, y]| b.binary(Min(sign(call)), x, y))),
    row("smax umax", "maximum", |b, call| call.map(|[x, y]| b.binary(Max(sign(call)), x, y))),
    row("abs", "magnitude", |b, call| like(b, call, "s_abs", 1)),
    row("ctpop", "set bits", |b, call| unary(b, call, UnaryOp::CountOnes)),
    row("ctlz", "leading zeros", |b, call| unary(b, call, UnaryOp::LeadingZeros)),
    row("cttz", "trailing zeros", |b, call| unary(b, call, UnaryOp::TrailingZeros)),
    row("bitreverse", "bits reversed", |b, call| unary(b, call, UnaryOp::ReverseBits)),
    row("bswap", "bytes reversed", |b, call| call.map(|[x]| swap_bytes(b, x))),
    row("fshl fshr", "shifts two joined operands", |b, call| call.map(|it| funnel(b, it, call.name == "fshl"))),
    row("sadd.sat uadd.sat ssub.sat usub.sat", "saturating sum or difference", |b, call| {
        like(b, call, &format!("{}_{}_sat", &call.name[..1], &call.name[1..4]), 2)
    }),
    row("sadd.with.overflow uadd.with.overflow", "sum, and whether it wrapped", |b, call| checked(b, call, Add)),
    row("ssub.with.overflow usub.with.overflow", "difference, and whether it wrapped", |b, call| checked(b, call, Sub)),
    row("smul.with.overflow umul.with.overflow", "product, and whether it wrapped", |b, call| checked(b, call, Mul)),
    row("scmp ucmp", "-1, 0 or 1", |b, call| {
        let ty = *call.results.first()?;
        call.map(|[x, y]| {
            let [above, below] = [Comparison::Greater, Comparison::Less].map(|how| {
                let holds = b.compare(how(sign(call)), x, y);
                b.convert(holds, Unsigned, ty)
            });
            b.binary(Sub, above, below)
        })
    }),
    row(
        "vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or vector.reduce.xor vector.reduce.smin \
         vector.reduce.smax vector.reduce.umin vector.reduce.umax",
        "combines the elements",
        |b, call| {
            let op = operation(call.name.rsplit('.').next()?)?;
            Some(vec![call.all_lanes().into_iter().reduce(|sum, lane| b.binary(op, sum, lane))?])
        },
    ),
    row("sshl.sat ushl.sat smul.fix* umul.fix* sdiv.fix* udiv.fix* clmul", "a function of the operands", pure),
];

/// The associative operation that a word of a name stands for.
pub fn operation(word: &str) -> Option<BinaryOp> {
    Some(match word {
        "add" => Add,
        "mul" => Mul,
        "and" => And,
        "or" => Or,
        "xor" => Xor,
        "smin" | "min" => Min(Signed),
        "smax" | "max" => Max(Signed),
        "umin" => Min(Unsigned),
        "umax" => Max(Unsigned),
        _ => return None,
    })
}

fn sign(call: &Call<'_>) -> Sign {
    if call.name.starts_with('s') { Signed } else { Unsigned }
}

fn unary(b: &mut Builder, call: &Call<'_>, op: UnaryOp) -> Lowered {
    call.map(|[x]| b.compute(Op::Unary(op), &[x], b.type_of(x)))
}

fn swap_bytes(b: &mut Builder, value: Value) -> Value {
    let ty = b.type_of(value);
    let swapped = (0..ty.bytes()).fold(b.constant(ty, 0), |swapped, index| {
        let byte = b.binary_constant(ShiftRight(Unsigned), value, 8 * index);
        let byte = b.binary_constant(And, byte, 0xff);
        let byte = b.binary_constant(ShiftLeft, byte, 8 * (ty.bytes() - 1 - index));
        b.binary(Or, swapped, byte)
    });
    b.rearranged(swapped)
}

pub fn funnel(b: &mut Builder, [high, low, amount]: [Value; 3], is_left: bool) -> Value {
    let ty = b.type_of(high);
    let width = b.constant(ty, ty.bits().into());
    let amount = b.binary(Rem(Unsigned), amount, width);
    let rest = b.binary(Sub, width, amount);
    let (up, down, unmoved) = if is_left { (amount, rest, high) } else { (rest, amount, low) };
    let high = b.binary(ShiftLeft, high, up);
    let low = b.binary(ShiftRight(Unsigned), low, down);
    let joined = b.binary(Or, high, low);
    let is_zero = b.compare_constant(Comparison::Equal, amount, 0);
    let shifted = b.select(is_zero, unmoved, joined);
    b.rearranged(shifted)
}

fn checked(b: &mut Builder, call: &Call<'_>, op: BinaryOp) -> Lowered {
    let sign = sign(call);
    let pairs = call.map(|[x, y]| {
        let result = b.binary(op, x, y);
        let wrapped = match (op, sign) {
            (Add, Unsigned) => b.compare(Comparison::Less(sign), result, x),
            (Sub, Unsigned) => b.compare(Comparison::Less(sign), x, y),
            (Add | Sub, Signed) => {
                let should_fall = if op == Add { Comparison::Less(sign) } else { Comparison::Greater(sign) };
                let should_fall = b.compare_constant(should_fall, y, 0);
                let fell = b.compare(Comparison::Less(sign), result, x);
                b.binary(Xor, should_fall, fell)
            }
            _ => {
                let high = b.binary(MulHigh(sign), x, y);
                let ty = b.type_of(x);
                let extension = match sign {
                    Signed => b.binary_constant(ShiftRight(sign), result, u64::from(ty.bits() - 1)),
                    Unsigned => b.constant(ty, 0),
                };
                b.compare(Comparison::NotEqual, high, extension)
            }
        };
        (result, wrapped)
    })?;
    Some(pairs.iter().map(|pair| pair.0).chain(pairs.iter().map(|pair| pair.1)).collect())
}
