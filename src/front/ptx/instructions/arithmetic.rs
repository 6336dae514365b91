//! Sums, products and quotients. Integers wrap: PTX promises nothing about overflow.

use super::apply;
use crate::flow::Builder;
use crate::front::ptx::syntax::{Instruction, Scalar};
use crate::front::ptx::translator::Translator;
use crate::intrinsics::nvptx;
use crate::ir::BinaryOp::{Add, Div, Max, Min, Mul, MulHigh, Or, Rem, Sub};
use crate::ir::*;

pub fn float<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let (destination, sources) = instruction.operands.split_first()?;
    let scalar = instruction.scalar()?;
    let operands = translator.read_all(sources, scalar)?;
    apply(translator, &instruction.opcode, Some(destination), &operands, nvptx::float::arithmetic)
}

/// The type of an instruction on single integers, with its sign.
fn integers(instruction: &Instruction) -> Option<(Scalar, Sign)> {
    instruction.scalar().and_then(|scalar| Some((scalar, scalar.sign()?)))
}

pub fn add<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let Some((scalar, _)) = integers(instruction) else { return float(translator, instruction) };
    let (destination, sources) = instruction.operands.split_first()?;
    let [a, b] = translator.read_each(sources, scalar)?;
    let how = if instruction.stem().starts_with("add") { Add } else { Sub };
    let sum = accumulate(translator, instruction, how, a, b)?;
    translator.write(destination, sum)
}

/// Adds or subtracts, saturating or with the carry as the opcode asks.
fn accumulate(
    translator: &mut Translator<'_, '_>,
    instruction: &Instruction,
    how: BinaryOp,
    a: Value,
    b: Value,
) -> Option<Value> {
    let ty = translator.builder.type_of(a);
    if instruction.has("sat") {
        let limit = Scalar::named("s32").filter(|limit| instruction.scalar() == Some(*limit))?;
        let [a, b] = [a, b].map(|term| translator.builder.convert(term, Sign::Signed, Type::I64));
        let exact = translator.builder.binary(how, a, b);
        return Some(saturate(translator.builder, exact, Sign::Signed, limit));
    }
    let carry =
        instruction.stem().ends_with('c').then(|| translator.registers.get(translator.builder, translator.carry));
    let builder = &mut *translator.builder;
    // The hardware subtracts by adding the complement, so the flag is set where there is no borrow.
    let flip = |builder: &mut Builder, flag| if how == Sub { builder.not(flag) } else { flag };
    let carry = carry.map(|carry| flip(builder, carry)).map(|carry| builder.convert(carry, Sign::Unsigned, ty));
    let mut total = a;
    let mut wrapped = builder.constant(Type::BOOL, 0);
    for term in std::iter::once(b).chain(carry) {
        let next = builder.binary(how, total, term);
        if instruction.has("cc") {
            let wraps = builder.compare(Comparison::Less(Sign::Unsigned), if how == Add { next } else { total }, term);
            wrapped = builder.binary(Or, wrapped, wraps);
        }
        total = next;
    }
    if instruction.has("cc") {
        let flag = flip(builder, wrapped);
        translator.assign(translator.carry, flag, Sign::Unsigned);
    }
    Some(total)
}

/// Converts an integer that is read with `sign` to the nearest value of the type `to`.
pub fn saturate(builder: &mut Builder, value: Value, sign: Sign, to: Scalar) -> Value {
    let mut wide = builder.convert(value, sign, Type::I64);
    let is_signed = to.extension() == Sign::Signed;
    let greatest = mask(to.ty().bits()) >> u32::from(is_signed);
    if sign == Sign::Signed {
        wide = builder.binary_constant(Max(sign), wide, if is_signed { !greatest } else { 0 });
    }
    if sign == Sign::Unsigned || greatest.cast_signed() > 0 {
        wide = builder.binary_constant(Min(sign), wide, greatest);
    }
    builder.convert(wide, sign, to.ty())
}

pub fn multiply<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let Some((scalar, sign)) = integers(instruction) else { return float(translator, instruction) };
    let (destination, sources) = instruction.operands.split_first()?;
    let (factors, addend) = sources.split_at_checked(2)?;
    let result = Scalar { bits: scalar.bits << u32::from(instruction.has("wide")), ..scalar };
    let [a, b] = translator.read_each(factors, scalar)?.map(|it| translator.builder.convert(it, sign, result.ty()));
    let product = translator.builder.binary(if instruction.has("hi") { MulHigh(sign) } else { Mul }, a, b);
    if instruction.stem() == "mul" {
        return translator.write(destination, product);
    }
    let [addend] = translator.read_each(addend, result)?;
    let sum = accumulate(translator, instruction, Add, product, addend)?;
    translator.write(destination, sum)
}

pub fn binary<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let Some((scalar, sign)) = integers(instruction) else { return float(translator, instruction) };
    let how = instruction.choose(&[("div", Div(sign)), ("rem", Rem(sign)), ("min", Min(sign)), ("max", Max(sign))])?;
    let (destination, sources) = instruction.operands.split_first()?;
    let [a, b] = translator.read_each(sources, scalar)?;
    let mut result = translator.builder.binary(how, a, b);
    if instruction.has("relu") {
        result = translator.builder.binary_constant(Max(sign), result, 0);
    }
    translator.write(destination, result)
}

pub fn unary<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let Some((scalar, _)) = integers(instruction) else { return float(translator, instruction) };
    let [destination, source] = instruction.exactly()?;
    let value = translator.read(source, scalar)?;
    let zero = translator.builder.constant(scalar.ty(), 0);
    let mut result = translator.builder.binary(Sub, zero, value);
    if instruction.stem() == "abs" {
        result = translator.builder.binary(Max(Sign::Signed), value, result);
    }
    translator.write(destination, result)
}
