//! Integer arithmetic beyond the basic operators, spelt out exactly in terms of them.

use super::{Operation, Row, opaque};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{Add, And, Max, Min, Mul, MulHigh, Or, ShiftLeft, ShiftRight, Sub, Xor};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    row("mulhi", "the upper half of a product", |b, it| binary(b, it, MulHigh(sign(it)))),
    row("min", "the lesser", |b, it| binary(b, it, Min(sign(it)))),
    row("max", "the greater", |b, it| binary(b, it, Max(sign(it)))),
    row("abs.i abs.ll", "the absolute value", absolute),
    row("mul24 mad24", "a product of 24-bit operands", |b, it| multiply_24(b, it, sign(it))),
    row("sad", "adds an absolute difference", |b, it| add_difference(b, it, sign(it))),
    row("popc", "counts ones", |b, it| unary(b, it, UnaryOp::CountOnes)),
    row("clz", "counts leading zeros", |b, it| unary(b, it, UnaryOp::LeadingZeros)),
    row("brev brev32 brev64", "reverses bits", |b, it| unary(b, it, UnaryOp::ReverseBits)),
    row("flo bfind", "finds the highest bit that is no sign bit", find_highest),
    row("prmt", "picks bytes, in any mode", permute),
    row("fshl fshr", "a funnel shift", funnel_shift),
    row("bmsk", "a run of ones", bit_mask),
    row("sext zext", "extends the low bits", extend_low_bits),
    row("idp4a idp2a dp4a dp2a", "adds a dot product of packed elements", dot_product),
    row("lohi.i2d", "joins two words", |b, it| Some(vec![b.pack(&it.take::<2>()?, Type::I64)])),
    row("d2i.lo", "the low word", |b, it| Some(vec![*b.unpack(it.take::<1>()?[0], 32).first()?])),
    row("d2i.hi", "the high word", |b, it| Some(vec![*b.unpack(it.take::<1>()?[0], 32).get(1)?])),
    row("fns rotate swap.lo.hi", "a function of its operands", opaque),
];

fn sign_of(word: &str) -> Option<Sign> {
    match word {
        "s" | "i" | "ll" | "s16" | "s32" | "s64" => Some(Signed),
        "u" | "us" | "ui" | "ull" | "u16" | "u32" | "u64" => Some(Unsigned),
        _ => None,
    }
}

fn sign(operation: &Operation<'_>) -> Sign {
    operation.words().find_map(sign_of).unwrap_or(Unsigned)
}

pub(super) fn binary(builder: &mut Builder, operation: &Operation<'_>, op: BinaryOp) -> Lowered {
    let [a, b] = operation.take()?;
    Some(vec![builder.binary(op, a, b)])
}

pub(super) fn unary(builder: &mut Builder, operation: &Operation<'_>, op: UnaryOp) -> Lowered {
    let [a] = operation.take()?;
    let result = builder.compute(Op::Unary(op), &[a], builder.type_of(a));
    Some(vec![builder.convert(result, Unsigned, operation.result()?)])
}

pub(super) fn absolute(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [a] = operation.take()?;
    let zero = builder.constant(builder.type_of(a), 0);
    let negated = builder.binary(Sub, zero, a);
    Some(vec![builder.binary(Max(Signed), a, negated)])
}

/// `a, b[, addend]`. The `hi` form gives bits 16 to 47 of the product.
pub(super) fn multiply_24(builder: &mut Builder, operation: &Operation<'_>, sign: Sign) -> Lowered {
    if operation.has("sat") {
        return opaque(builder, operation);
    }
    let ty = if operation.has("hi") { Type::I64 } else { Type::I32 };
    let [a, b] = operation.take()?.map(|factor| {
        let low = builder.convert(factor, sign, Type::Int(24));
        builder.convert(low, sign, ty)
    });
    let mut product = builder.binary(Mul, a, b);
    if operation.has("hi") {
        let high = builder.binary_constant(ShiftRight(sign), product, 16);
        product = builder.convert(high, sign, Type::I32);
    }
    Some(vec![operation.operands.get(2).map_or(product, |&addend| builder.binary(Add, product, addend))])
}

pub(super) fn add_difference(builder: &mut Builder, operation: &Operation<'_>, sign: Sign) -> Lowered {
    let [a, b, addend] = operation.take()?;
    let greater = builder.binary(Max(sign), a, b);
    let lesser = builder.binary(Min(sign), a, b);
    let difference = builder.binary(Sub, greater, lesser);
    Some(vec![builder.binary(Add, difference, addend)])
}

/// `value[, whether to count from the top]`. All ones if there is no such bit.
fn find_highest(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [mut value] = operation.take()?;
    let flag = operation.operands.get(1).map_or(Some(0), |&flag| builder.constant_of(flag))?;
    let top = u64::from(builder.type_of(value).bits()) - 1;
    if sign(operation) == Signed {
        let signs = builder.binary_constant(ShiftRight(Signed), value, top);
        value = builder.binary(Xor, value, signs);
    }
    let zeros = unary(builder, &Operation { operands: &[value], ..*operation }, UnaryOp::LeadingZeros)?[0];
    if flag == 0 && !operation.has("shiftamt") {
        let top = builder.constant(Type::I32, top);
        return Some(vec![builder.binary(Sub, top, zeros)]);
    }
    let empty = builder.compare_constant(Comparison::Equal, value, 0);
    let none = builder.constant(Type::I32, u64::MAX);
    Some(vec![builder.select(empty, none, zeros)])
}

/// `low, high, selector`. Each nibble of the selector picks a byte, or with its top bit that byte's sign.
pub(super) fn permute(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let (low, high, mut selector) = match *operation.operands {
        [low, high, selector] => (low, high, selector),
        // The modes that read only the low word are intrinsics of two operands.
        [low, selector] => (low, low, selector),
        _ => return None,
    };
    if let Some(selectors) = operation.choose(PERMUTE_MODES) {
        let choice = builder.binary_constant(And, selector, 3);
        selector = builder.constant(Type::I32, selectors[0]);
        for (index, &nibbles) in (1..).zip(&selectors[1..]) {
            let is_chosen = builder.compare_constant(Comparison::Equal, choice, index);
            let nibbles = builder.constant(Type::I32, nibbles);
            selector = builder.select(is_chosen, nibbles, selector);
        }
    } else if operation.words().skip(1).any(|mode| !["b32", "default"].contains(&mode)) {
        return opaque(builder, operation);
    }
    let pool = builder.pack(&[low, high], Type::I64);
    let nibbles = builder.unpack(selector, 4).into_iter().take(4);
    let bytes = nibbles.map(|nibble| {
        let index = builder.binary_constant(And, nibble, 7);
        let index = builder.convert(index, Unsigned, Type::I64);
        let position = builder.binary_constant(Mul, index, 8);
        let lowered = builder.binary(ShiftRight(Unsigned), pool, position);
        let byte = builder.convert(lowered, Unsigned, Type::I8);
        let spreads = builder.compare_constant(Comparison::Less(Signed), nibble, 0);
        let signs = builder.binary_constant(ShiftRight(Signed), byte, 7);
        builder.select(spreads, signs, byte)
    });
    let bytes: Vec<_> = bytes.collect();
    Some(vec![builder.pack(&bytes, Type::I32)])
}

/// For each mode, the selectors of the default mode that the two lowest bits of its own selector choose from.
const PERMUTE_MODES: &[(&str, [u64; 4])] = &[
    ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
    ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
    ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
    ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
    ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
    ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
];

/// A count of bits: at most 32 in a `clamp` form, and modulo 32 in the others.
fn limited(builder: &mut Builder, operation: &Operation<'_>, count: Value) -> Value {
    let (how, limit) = if operation.has("clamp") { (Min(Unsigned), 32) } else { (And, 31) };
    builder.binary_constant(how, count, limit)
}

/// `high, low, amount`.
fn funnel_shift(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [high, low, amount] = operation.take().filter(|_| operation.results == [Type::I32])?;
    let amount = limited(builder, operation, amount);
    let width = builder.constant(Type::I32, 32);
    let rest = builder.binary(Sub, width, amount);
    let (up, down) = if operation.has("fshl") { (amount, rest) } else { (rest, amount) };
    let high = builder.shift_out(ShiftLeft, high, up);
    let low = builder.shift_out(ShiftRight(Unsigned), low, down);
    let joined = builder.binary(Or, high, low);
    Some(vec![builder.rearranged(joined)])
}

/// `position, length`.
fn bit_mask(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [position, length] = operation.take()?.map(|count| limited(builder, operation, count));
    let ones = builder.low_ones(length, Type::I32);
    Some(vec![builder.shift_out(ShiftLeft, ones, position)])
}

fn extend_low_bits(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [value, count] = operation.take()?;
    let count = limited(builder, operation, count);
    Some(vec![builder.extend_low_bits(value, count, if operation.has("sext") { Signed } else { Unsigned })])
}

/// `a, b, [whether to use b's upper half,] addend`. The name holds the signs of `a` and `b`.
fn dot_product(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [a, b] = operation.take()?;
    let &addend = operation.operands.last()?;
    let mut signs = operation.words().filter_map(sign_of);
    let sign_a = signs.next()?;
    let sign_b = signs.next()?;
    let upper =
        operation.has("hi") || matches!(*operation.operands, [_, _, flag, _] if builder.constant_of(flag)? != 0);
    let bits = if operation.has("idp2a") || operation.has("dp2a") { 16 } else { 8 };
    let a = builder.unpack(a, bits);
    let b = builder.unpack(b, 8);
    let sum = a.into_iter().zip(b.into_iter().skip(if upper { 2 } else { 0 })).fold(addend, |sum, (a, b)| {
        let a = builder.convert(a, sign_a, Type::I32);
        let b = builder.convert(b, sign_b, Type::I32);
        let product = builder.binary(Mul, a, b);
        builder.binary(Add, sum, product)
    });
    Some(vec![sum])
}
