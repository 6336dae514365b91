//! The functions of NVIDIA's device library (`__nv_*`), and those that the driver provides.

use super::integer::{absolute, add_difference, binary, multiply_24, permute, unary};
use super::memory::pointer;
use super::{Operation, Row, float, opaque, unknown};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{Add, And, Max, Min, MulHigh, ShiftRight};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

const REINTERPRETATIONS: &str =
    "float_as_int float_as_uint int_as_float uint_as_float double_as_longlong longlong_as_double";

pub(super) const DEVICE: &[Row] = &[
    row("min llmin", "the lesser", |b, it| binary(b, it, Min(Signed))),
    row("umin ullmin", "the lesser", |b, it| binary(b, it, Min(Unsigned))),
    row("max llmax", "the greater", |b, it| binary(b, it, Max(Signed))),
    row("umax ullmax", "the greater", |b, it| binary(b, it, Max(Unsigned))),
    row("abs llabs", "the absolute value", absolute),
    row("mulhi mul64hi", "the upper half of a product", |b, it| binary(b, it, MulHigh(Signed))),
    row("umulhi umul64hi", "the upper half of a product", |b, it| binary(b, it, MulHigh(Unsigned))),
    row("mul24", "a product of 24-bit operands", |b, it| multiply_24(b, it, Signed)),
    row("umul24", "a product of 24-bit operands", |b, it| multiply_24(b, it, Unsigned)),
    row("sad", "adds an absolute difference", |b, it| add_difference(b, it, Signed)),
    row("usad", "adds an absolute difference", |b, it| add_difference(b, it, Unsigned)),
    row("hadd rhadd uhadd urhadd", "the mean of two integers", mean),
    row("popc popcll", "counts ones", |b, it| unary(b, it, UnaryOp::CountOnes)),
    row("clz clzll", "counts leading zeros", |b, it| unary(b, it, UnaryOp::LeadingZeros)),
    row("brev brevll", "reverses bits", |b, it| unary(b, it, UnaryOp::ReverseBits)),
    row("ffs ffsll", "finds the lowest bit", find_lowest),
    row("byte_perm", "picks bytes", pick_bytes),
    row(REINTERPRETATIONS, "its operand", |_, it| Some(it.operands.to_vec())),
    row("hiloint2double", "joins two words", |b, it| it.take().map(|[hi, lo]| vec![b.pack(&[lo, hi], Type::I64)])),
    row("double2loint", "the low word", |b, it| Some(vec![*b.unpack(it.take::<1>()?[0], 32).first()?])),
    row("double2hiint", "the high word", |b, it| Some(vec![*b.unpack(it.take::<1>()?[0], 32).get(1)?])),
    row("round roundf", "rounds halves away from 0", round),
    row("sincos sincosf fast_sincosf sincospi sincospif", "stores two results", |b, it| store_floats(b, it, 2)),
    row("modf modff", "stores its second result", |b, it| store_floats(b, it, 1)),
    row("frexp frexpf remquo remquof", "stores its second result", |b, it| store_results(b, it, &[Type::I32])),
];

pub(super) const RUNTIME: &[Row] = &[
    row("vprintf", "reads the string of each `%s`", print),
    row("__assertfail", "a failed assertion", fail),
    row("__nvvm_reflect", "unknown", unknown),
];

/// In PTX their pointers look like numbers.
const READS_MEMORY: &[&str] = &["norm", "normf", "rnorm", "rnormf"];

/// Any other function of the library. One that takes and gives numbers alone can touch no memory.
pub(super) fn mathematics(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let mut types = operation.operands.iter().map(|&it| builder.type_of(it)).chain(operation.results.iter().copied());
    let has_pointer = types.any(|ty| ty == Type::Pointer) || READS_MEMORY.contains(&operation.name);
    if operation.operands.is_empty() || operation.results.is_empty() || has_pointer {
        return None;
    }
    if operation.name.starts_with("fast_") {
        builder.interface().take_for_granted(FloatOp::APPROXIMATIONS_ARE_EXACT);
    }
    let operation = Operation { name: operation.name.strip_prefix("fast_").unwrap_or(operation.name), ..*operation };
    float::conversion(builder, &operation).or_else(|| float::arithmetic(builder, &operation))
}

fn mean(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let sign = if operation.name.starts_with('u') { Unsigned } else { Signed };
    let [a, b] = operation.take()?.map(|term| builder.convert(term, sign, Type::I64));
    let sum = builder.binary(Add, a, b);
    let sum = builder.binary_constant(Add, sum, operation.name.contains('r').into());
    let half = builder.binary_constant(ShiftRight(Signed), sum, 1);
    Some(vec![builder.convert(half, sign, Type::I32)])
}

/// Counts from 1, and gives 0 for 0.
fn find_lowest(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let zeros = unary(builder, operation, UnaryOp::TrailingZeros)?[0];
    let position = builder.binary_constant(Add, zeros, 1);
    let empty = builder.compare_constant(Comparison::Equal, operation.operands[0], 0);
    let none = builder.constant(Type::I32, 0);
    Some(vec![builder.select(empty, none, position)])
}

/// Unlike the instruction, it never spreads a byte's sign.
fn pick_bytes(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [low, high, selector] = operation.take()?;
    let operands = &[low, high, builder.binary_constant(And, selector, 0x7777)];
    permute(builder, &Operation { name: "prmt", operands, ..*operation })
}

fn round(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    Some(vec![builder.compute(Op::Float(FloatOp::Round), &operation.take::<1>()?, operation.result()?)])
}

fn store_floats(builder: &mut Builder, operation: &Operation<'_>, count: usize) -> Lowered {
    store_results(builder, operation, &vec![builder.type_of(*operation.operands.first()?); count])
}

/// The last operands are addresses. Stores a function of the others at each.
fn store_results(builder: &mut Builder, operation: &Operation<'_>, stored: &[Type]) -> Lowered {
    let (numbers, addresses) = operation.operands.split_at(operation.operands.len().checked_sub(stored.len())?);
    let results = [operation.results, stored].concat();
    let mut values = opaque(builder, &Operation { operands: numbers, results: &results, ..*operation })?;
    for (&address, value) in addresses.iter().zip(values.split_off(operation.results.len())) {
        let pointer = pointer(builder, address);
        builder.store(pointer, value);
    }
    Some(values)
}

fn print(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [format, packed] = operation.take()?.map(|address| builder.convert(address, Unsigned, Type::Pointer));
    builder.print(format, packed);
    unknown(builder, operation)
}

fn fail(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    builder.trap();
    unknown(builder, operation)
}
