//! Integer arithmetic, bit operations and comparisons, all exact.

use super::floats::float;
use super::request::is_set;
use super::{Operand, Request, Row};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::*;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("IAdd", "sum", |b, r| binary(b, r, Add)),
    row("ISub", "difference", |b, r| binary(b, r, Sub)),
    row("IMul", "product", |b, r| binary(b, r, Mul)),
    row("SDiv UDiv", "quotient", |b, r| binary(b, r, Div(r.sign()?))),
    row("SRem UMod", "remainder", |b, r| binary(b, r, Rem(r.sign()?))),
    row("SMod", "remainder with the divisor's sign", |b, r| r.map(b, |b, [x, y], _| modulo(b, x, y))),
    row("SNegate", "negation", |b, r| {
        r.map(b, |b, [x], ty| {
            let zero = b.constant(ty, 0);
            b.compute(Op::Binary(Sub, r.flags), &[zero, x], ty)
        })
    }),
    row("BitwiseAnd LogicalAnd", "and", |b, r| binary(b, r, And)),
    row("BitwiseOr LogicalOr", "or", |b, r| binary(b, r, Or)),
    row("BitwiseXor", "exclusive or", |b, r| binary(b, r, Xor)),
    row("Not LogicalNot", "complement", |b, r| r.map(b, |b, [x], _| b.not(x))),
    row("ShiftLeftLogical", "left shift", |b, r| shift(b, r, ShiftLeft)),
    row("ShiftRightLogical", "right shift", |b, r| shift(b, r, ShiftRight(Unsigned))),
    row("ShiftRightArithmetic", "signed right shift", |b, r| shift(b, r, ShiftRight(Signed))),
    row("IEqual LogicalEqual PtrEqual", "==", |b, r| compare(b, r, Comparison::Equal)),
    row("INotEqual LogicalNotEqual PtrNotEqual", "!=", |b, r| compare(b, r, Comparison::NotEqual)),
    row("SLessThan ULessThan", "<", |b, r| compare(b, r, Comparison::Less(r.sign()?))),
    row("SLessThanEqual ULessThanEqual", "<=", |b, r| compare(b, r, Comparison::LessEqual(r.sign()?))),
    row("SGreaterThan UGreaterThan", ">", |b, r| compare(b, r, Comparison::Greater(r.sign()?))),
    row("SGreaterThanEqual UGreaterThanEqual", ">=", |b, r| compare(b, r, Comparison::GreaterEqual(r.sign()?))),
    row("min s_min u_min SMin UMin", "minimum", |b, r| extreme(b, r, Min, FloatOp::Min)),
    row("max s_max u_max SMax UMax", "maximum", |b, r| extreme(b, r, Max, FloatOp::Max)),
    row("clamp s_clamp u_clamp fclamp SClamp UClamp FClamp NClamp llvm.spv.sclamp* llvm.spv.uclamp*", "clamp", clamp),
    row("abs s_abs u_abs SAbs", "magnitude", |b, r| {
        r.map_signed(b, |b, [x], sign| {
            let zero = b.constant(b.type_of(x), 0);
            if sign == Signed { distance(b, x, zero, sign) } else { x }
        })
    }),
    row("abs_diff s_abs_diff u_abs_diff AbsISubINTEL AbsUSubINTEL", "distance", |b, r| {
        let sign = if r.name == "AbsISubINTEL" { Signed } else { r.sign()? };
        r.map(b, |b, [x, y], _| distance(b, x, y, sign))
    }),
    row("SSign", "-1, 0 or 1", |b, r| {
        r.map(b, |b, [x], _| {
            let at_most_one = b.binary_constant(Min(Signed), x, 1);
            b.binary_constant(Max(Signed), at_most_one, u64::MAX)
        })
    }),
    row("add_sat s_add_sat u_add_sat IAddSatINTEL UAddSatINTEL", "saturating sum", |b, r| {
        r.map_signed(b, |b, it, s| saturating(b, Add, it, s))
    }),
    row("sub_sat s_sub_sat u_sub_sat ISubSatINTEL USubSatINTEL", "saturating difference", |b, r| {
        r.map_signed(b, |b, operands, sign| saturating(b, Sub, operands, sign))
    }),
    row("hadd s_hadd u_hadd IAverageINTEL UAverageINTEL", "mean, rounded down", |b, r| {
        r.map_signed(b, |b, it, sign| mean(b, it, sign, And, Add))
    }),
    row("rhadd s_rhadd u_rhadd IAverageRoundedINTEL UAverageRoundedINTEL", "mean, rounded up", |b, r| {
        r.map_signed(b, |b, it, sign| mean(b, it, sign, Or, Sub))
    }),
    row("mul_hi s_mul_hi u_mul_hi", "upper half of the product", |b, r| binary(b, r, MulHigh(r.sign()?))),
    row("mad_hi s_mad_hi u_mad_hi", "the same, plus a third operand", |b, r| {
        r.map_signed(b, |b, [x, y, z], sign| {
            let high = b.binary(MulHigh(sign), x, y);
            b.binary(Add, high, z)
        })
    }),
    row("mad_sat s_mad_sat u_mad_sat", "saturating `a * b + c`; unmodelled at 64 bits", mad_sat),
    row("mul24 s_mul24 u_mul24", "product; unmodelled if an operand needs more than 24 bits", |b, r| {
        r.map_signed(b, |b, [x, y], sign| mul24(b, x, y, sign))
    }),
    row("mad24 s_mad24 u_mad24", "the same, plus a third operand", |b, r| {
        r.map_signed(b, |b, [x, y, z], sign| {
            let product = mul24(b, x, y, sign);
            b.binary(Add, product, z)
        })
    }),
    row("IMul32x16INTEL UMul32x16INTEL", "product with the lower half of the second operand", |b, r| {
        r.map_signed(b, |b, [x, y], sign| {
            let half = b.convert(y, sign, Type::I16);
            let y = b.convert(half, sign, b.type_of(x));
            b.binary(Mul, x, y)
        })
    }),
    row("SDot UDot SUDot", "dot product of integers, which may be packed in one word", dot),
    row("IAddCarry", "sum and carry", |b, r| pair(b, r, Add)),
    row("ISubBorrow", "difference and borrow", |b, r| pair(b, r, Sub)),
    row("SMulExtended UMulExtended", "both halves of the product", |b, r| pair(b, r, Mul)),
    row("upsample s_upsample u_upsample", "joins two halves", |b, r| {
        r.map(b, |b, [high, low], ty| {
            let width = b.type_of(low).bits();
            let [high, low] = [high, low].map(|half| b.convert(half, Unsigned, ty));
            let high = b.binary_constant(ShiftLeft, high, width.into());
            b.binary(Add, high, low)
        })
    }),
    row("rotate", "left rotation", |b, r| r.map(b, |b, [x, by], ty| rotate(b, x, by, ty.bits().into()))),
    row("popcount BitCount", "set bits", |b, r| unary(b, r, UnaryOp::CountOnes)),
    row("clz UCountLeadingZerosINTEL", "leading zeros", |b, r| unary(b, r, UnaryOp::LeadingZeros)),
    row("ctz UCountTrailingZerosINTEL", "trailing zeros", |b, r| unary(b, r, UnaryOp::TrailingZeros)),
    row("bit_reverse BitReverse", "bits reversed", |b, r| unary(b, r, UnaryOp::ReverseBits)),
    row("FindILsb llvm.spv.firstbitlow*", "the lowest set bit, or -1", |b, r| {
        r.map(b, |b, [x], ty| {
            let zeros = b.compute(Op::Unary(UnaryOp::TrailingZeros), &[x], b.type_of(x));
            let none = b.constant(ty, !0);
            let found = is_set(b, x);
            let zeros = b.convert(zeros, Unsigned, ty);
            b.select(found, zeros, none)
        })
    }),
    row("FindSMsb FindUMsb", "the highest significant bit, or -1", |b, r| r.map_signed(b, highest_bit)),
    row("bitfield_extract_signed BitFieldSExtract", "a signed bit field", |b, r| extract(b, r, Signed)),
    row("bitfield_extract_unsigned BitFieldUExtract", "a bit field", |b, r| extract(b, r, Unsigned)),
    row("bitfield_insert BitFieldInsert", "replaces a bit field", |b, r| {
        r.map(b, |b, [base, field, offset, count], ty| {
            let offset = b.convert(offset, Unsigned, ty);
            let ones = low_bits(b, count, ty);
            let [place, field] = [ones, field].map(|bits| b.binary(ShiftLeft, bits, offset));
            let inserted = blend(b, base, field, place);
            let is_empty = b.compare_constant(Comparison::Equal, count, 0);
            b.select(is_empty, base, inserted)
        })
    }),
    row("bitselect", "chooses each bit", |b, r| r.map(b, |b, [x, y, choice], _| blend(b, x, y, choice))),
];

fn binary(b: &mut Builder, r: &Request<'_>, op: BinaryOp) -> Lowered {
    r.map(b, |b, operands: [Value; 2], ty| b.compute(Op::Binary(op, r.flags), &operands, ty))
}

fn unary(b: &mut Builder, r: &Request<'_>, op: UnaryOp) -> Lowered {
    r.map(b, |b, [x], ty| {
        let result = b.compute(Op::Unary(op), &[x], b.type_of(x));
        b.convert(result, Unsigned, ty)
    })
}

fn compare(b: &mut Builder, r: &Request<'_>, how: Comparison) -> Lowered {
    r.zip(b, |b, [x, y], _| Some(b.compare(how, x, y)))
}

/// The amount may have another width than the value.
fn shift(b: &mut Builder, r: &Request<'_>, op: BinaryOp) -> Lowered {
    r.map(b, |b, [x, mut by], ty| {
        if b.type_of(by).bits() > ty.bits() {
            by = b.binary_constant(Min(Unsigned), by, ty.bits().into());
        }
        let by = b.convert(by, Unsigned, ty);
        b.compute(Op::Binary(op, r.flags), &[x, by], ty)
    })
}

fn modulo(b: &mut Builder, x: Value, y: Value) -> Value {
    let remainder = b.binary(Rem(Signed), x, y);
    let signs = [Comparison::Less(Signed), Comparison::Greater(Signed)];
    let [below, above] = signs.map(|how| b.compare_constant(how, remainder, 0));
    let is_negative = b.compare_constant(Comparison::Less(Signed), y, 0);
    let wrong_sign = b.select(is_negative, above, below);
    let moved = b.binary(Add, remainder, y);
    b.select(wrong_sign, moved, remainder)
}

fn extreme(b: &mut Builder, r: &Request<'_>, integer: fn(Sign) -> BinaryOp, op: FloatOp) -> Lowered {
    if r.returns_float { r.map(b, |b, [x, y], _| float(b, op, &[x, y])) } else { binary(b, r, integer(r.sign()?)) }
}

fn clamp(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let [raise, lower] = if r.returns_float {
        [FloatOp::Max, FloatOp::Min].map(Op::Float)
    } else {
        let sign = r.name.strip_prefix("llvm.spv.").map(|rest| if rest.starts_with('s') { Signed } else { Unsigned });
        let sign = sign.or(r.sign())?;
        [Max(sign), Min(sign)].map(|op| Op::Binary(op, Flags::NONE))
    };
    r.map(b, |b, [x, least, most], ty| {
        let raised = b.compute(raise.clone(), &[x, least], ty);
        b.compute(lower.clone(), &[raised, most], ty)
    })
}

fn distance(b: &mut Builder, x: Value, y: Value, sign: Sign) -> Value {
    let is_less = b.compare(Comparison::Less(sign), x, y);
    let down = b.binary(Sub, x, y);
    let up = b.binary(Sub, y, x);
    b.select(is_less, up, down)
}

/// The least and the greatest number of a width.
pub fn limits(sign: Sign, bits: u32) -> (i128, i128) {
    let least = if sign == Signed { -(1 << (bits - 1)) } else { 0 };
    (least, least + i128::from(mask(bits)))
}

/// Converts an integer, clamping it to the range of `to`.
pub fn saturate(b: &mut Builder, mut value: Value, from: Sign, (sign, to): (Sign, Type)) -> Value {
    let has = limits(from, b.type_of(value).bits());
    let fits = limits(sign, to.bits());
    if has.0 < fits.0 {
        value = b.binary_constant(Max(from), value, fits.0 as u64);
    }
    if has.1 > fits.1 {
        value = b.binary_constant(Min(from), value, fits.1 as u64);
    }
    b.convert(value, from, to)
}

fn saturating(b: &mut Builder, op: BinaryOp, [x, y]: [Value; 2], sign: Sign) -> Value {
    let ty = b.type_of(x);
    let result = b.binary(op, x, y);
    let (least, most) = limits(sign, ty.bits());
    let [least, most] = [least, most].map(|limit| b.constant(ty, limit as u64));
    let is_negative = b.compare_constant(Comparison::Less(sign), y, 0);
    let should_fall = if op == Add { is_negative } else { b.not(is_negative) };
    let fell = b.compare(Comparison::Less(sign), result, x);
    let rose = b.compare(Comparison::Greater(sign), result, x);
    let wrapped = b.select(should_fall, rose, fell);
    let limit = b.select(should_fall, least, most);
    b.select(wrapped, limit, result)
}

/// `(x & y) + (x ^ y) / 2` rounds down, and `(x | y) - (x ^ y) / 2` up. Narrow operands are simply widened.
fn mean(b: &mut Builder, [x, y]: [Value; 2], sign: Sign, common: BinaryOp, join: BinaryOp) -> Value {
    let ty = b.type_of(x);
    if ty.bits() < 64 {
        let [x, y] = [x, y].map(|it| b.convert(it, sign, Type::I64));
        let sum = b.binary(Add, x, y);
        let rounded = b.binary_constant(Add, sum, (join == Sub).into());
        let half = b.binary_constant(ShiftRight(sign), rounded, 1);
        return b.convert(half, sign, ty);
    }
    let shared = b.binary(common, x, y);
    let differing = b.binary(Xor, x, y);
    let half = b.binary_constant(ShiftRight(sign), differing, 1);
    b.binary(join, shared, half)
}

fn mad_sat(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let ty = *r.results.first()?;
    if ty.bits() > 32 {
        return r.opaque(b);
    }
    r.map_signed(b, |b, operands: [Value; 3], sign| {
        let [x, y, z] = operands.map(|it| b.convert(it, sign, Type::I64));
        let product = b.binary(Mul, x, y);
        let sum = b.binary(Add, product, z);
        saturate(b, sum, sign, (sign, ty))
    })
}

/// Some devices multiply all 32 bits, and some the lower 24.
fn mul24(b: &mut Builder, x: Value, y: Value, sign: Sign) -> Value {
    let (least, most) = limits(sign, 24);
    let [x_fits, y_fits] = [x, y].map(|operand| {
        let above = b.compare_constant(Comparison::GreaterEqual(sign), operand, least as u64);
        let below = b.compare_constant(Comparison::LessEqual(sign), operand, most as u64);
        b.binary(And, above, below)
    });
    let fit = b.binary(And, x_fits, y_fits);
    let product = b.binary(Mul, x, y);
    let otherwise =
        b.compute(Op::Opaque(if sign == Sign::Signed { "s_mul24" } else { "u_mul24" }.into()), &[x, y], b.type_of(x));
    b.select(fit, product, otherwise)
}

/// A struct of the wrapped result and the overflow. A call stores it through its first operand.
fn pair(b: &mut Builder, r: &Request<'_>, op: BinaryOp) -> Lowered {
    let [returned @ .., xs, ys] = &r.operands[..] else { return None };
    let mut low = Vec::new();
    let mut high = Vec::new();
    for (&x, &y) in xs.lanes.iter().zip(&ys.lanes) {
        let result = b.binary(op, x, y);
        let overflow = match op {
            Add => b.compare(Comparison::Less(Unsigned), result, x),
            Sub => b.compare(Comparison::Less(Unsigned), x, y),
            _ => b.binary(MulHigh(r.sign()?), x, y),
        };
        low.push(result);
        high.push(b.convert(overflow, Unsigned, b.type_of(x)));
    }
    let Some(place) = returned.first().and_then(Operand::scalar) else { return Some([low, high].concat()) };
    let half_bytes = b.type_of(*low.first()?).bytes() * low.len().next_power_of_two() as u64;
    for (offset, half) in [(0, low), (half_bytes, high)] {
        let access = Access::plain(b.offset_constant(place, offset));
        b.effect(Action::Store(access, half.into()));
    }
    Some(Vec::new())
}

fn dot(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let ([xs, ys, ..], &[ty]) = (&r.operands[..], r.results) else { return None };
    let signs = [r.name.starts_with('S'), r.name == "SDot"].map(|is_signed| if is_signed { Signed } else { Unsigned });
    let [xs, ys] = [(xs, signs[0]), (ys, signs[1])].map(|(operand, sign)| {
        let mut lanes = operand.lanes.clone();
        if let Some(word) = operand.scalar() {
            let shifted = [0, 8, 16, 24].map(|by| b.binary_constant(ShiftRight(Unsigned), word, by));
            lanes = shifted.map(|it| b.convert(it, Unsigned, Type::I8)).into();
        }
        lanes.into_iter().map(|lane| b.convert(lane, sign, ty)).collect::<Vec<_>>()
    });
    let products: Vec<_> = xs.into_iter().zip(ys).map(|(x, y)| b.binary(Mul, x, y)).collect();
    Some(vec![products.into_iter().reduce(|sum, product| b.binary(Add, sum, product))?])
}

fn rotate(b: &mut Builder, x: Value, by: Value, width: u64) -> Value {
    let zero = b.constant(b.type_of(by), 0);
    let amounts = [by, b.binary(Sub, zero, by)];
    let [left, right] = amounts.map(|amount| b.binary_constant(And, amount, width - 1));
    let high = b.binary(ShiftLeft, x, left);
    let low = b.binary(ShiftRight(Unsigned), x, right);
    b.binary(Or, high, low)
}

fn highest_bit(b: &mut Builder, [mut x]: [Value; 1], sign: Sign) -> Value {
    let ty = b.type_of(x);
    let top = b.constant(ty, (ty.bits() - 1).into());
    if sign == Signed {
        let signs = b.binary(ShiftRight(Signed), x, top);
        x = b.binary(Xor, x, signs);
    }
    let zeros = b.compute(Op::Unary(UnaryOp::LeadingZeros), &[x], ty);
    b.binary(Sub, top, zeros)
}

fn spare_bits(b: &mut Builder, count: Value, ty: Type) -> Value {
    let width = b.constant(ty, ty.bits().into());
    let count = b.convert(count, Unsigned, ty);
    b.binary(Sub, width, count)
}

/// For a count of at least 1.
fn low_bits(b: &mut Builder, count: Value, ty: Type) -> Value {
    let ones = b.constant(ty, u64::MAX);
    let spare = spare_bits(b, count, ty);
    b.binary(ShiftRight(Unsigned), ones, spare)
}

fn extract(b: &mut Builder, r: &Request<'_>, sign: Sign) -> Lowered {
    r.map(b, |b, [base, offset, count], ty| {
        let offset = b.convert(offset, Unsigned, ty);
        let lowered = b.binary(ShiftRight(Unsigned), base, offset);
        let field = if sign == Signed {
            let spare = spare_bits(b, count, ty);
            let raised = b.binary(ShiftLeft, lowered, spare);
            b.binary(ShiftRight(Signed), raised, spare)
        } else {
            let ones = low_bits(b, count, ty);
            b.binary(And, lowered, ones)
        };
        let has_bits = is_set(b, count);
        let zero = b.constant(ty, 0);
        b.select(has_bits, field, zero)
    })
}

/// The bits of `y` where `choice` is set, and those of `x` elsewhere.
fn blend(b: &mut Builder, x: Value, y: Value, choice: Value) -> Value {
    let rest = b.not(choice);
    let kept = b.binary(And, x, rest);
    let taken = b.binary(And, y, choice);
    b.binary(Or, kept, taken)
}
