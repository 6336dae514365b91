//! Logic, shifts and bit fields.

use crate::front::ptx::syntax::{Instruction, Operand, Scalar};
use crate::front::ptx::translator::Translator;
use crate::ir::BinaryOp::{And, Or, ShiftLeft, ShiftRight, Xor};
use crate::ir::*;

pub const CONNECTIVES: &[(&str, BinaryOp)] = &[("and", And), ("or", Or), ("xor", Xor)];

pub fn logic<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let (destination, sources) = instruction.operands.split_first()?;
    let scalar = instruction.scalar()?;
    let result = if let Some(how) = instruction.choose(CONNECTIVES) {
        let [a, b] = translator.read_each(sources, scalar)?;
        translator.builder.binary(how, a, b)
    } else {
        let [a] = translator.read_each(sources, scalar)?;
        match instruction.stem() {
            "not" => translator.builder.not(a),
            _ => translator.builder.compare_constant(Comparison::Equal, a, 0),
        }
    };
    translator.write(destination, result)
}

pub fn shift<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let [destination, value, amount] = instruction.exactly()?;
    let scalar = instruction.scalar()?;
    let value = translator.read(value, scalar)?;
    let amount = translator.read(amount, Scalar::U32)?;
    let how = if instruction.stem() == "shl" { ShiftLeft } else { ShiftRight(scalar.sign()?) };
    let shifted = translator.builder.shift_out(how, value, amount);
    translator.write(destination, shifted)
}

/// The position and length of a bit field, of which only the low bytes count.
fn field<'a>(translator: &mut Translator<'a, '_>, operands: &'a [Operand]) -> Option<[Value; 2]> {
    Some(translator.read_each(operands, Scalar::U32)?.map(|it| translator.builder.binary_constant(And, it, 0xff)))
}

pub fn extract<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let [destination, value, place @ ..] = instruction.exactly::<4>()?;
    let scalar = instruction.scalar()?;
    let value = translator.read(value, scalar)?;
    let [position, length] = field(translator, place)?;
    let lowered = translator.builder.shift_out(ShiftRight(scalar.sign()?), value, position);
    let extracted = translator.builder.extend_low_bits(lowered, length, scalar.sign()?);
    translator.write(destination, extracted)
}

pub fn insert<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let [destination, operands @ ..] = instruction.exactly::<5>()?;
    let scalar = instruction.scalar()?;
    let [part, whole] = translator.read_each(&operands[..2], scalar)?;
    let [position, length] = field(translator, &operands[2..])?;
    let builder = &mut *translator.builder;
    let ones = builder.low_ones(length, scalar.ty());
    let part = builder.binary(And, part, ones);
    let [part, hole] = [part, ones].map(|bits| builder.shift_out(ShiftLeft, bits, position));
    let kept = builder.not(hole);
    let rest = builder.binary(And, whole, kept);
    let joined = builder.binary(Or, rest, part);
    let joined = builder.rearranged(joined);
    translator.write(destination, joined)
}

/// Any function of three bits, as an exclusive or of products. Bit `4a + 2b + c` of the table is its value.
pub fn truth_table<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let [destination, sources @ .., table] = instruction.exactly::<5>()?;
    let inputs = translator.read_each::<3>(sources, Scalar::U32)?;
    let table = translator.read(table, Scalar::U32)?;
    let builder = &mut *translator.builder;
    let table = builder.constant_of(table)?;
    let mut result = builder.constant(Type::I32, 0);
    for factors in 0..8_u32 {
        let rows_within = (0..8).filter(|row| row & !factors == 0 && table >> row & 1 == 1);
        if rows_within.count() % 2 == 1 {
            let chosen = [4, 2, 1].into_iter().zip(inputs).filter(|(bit, _)| factors & bit != 0);
            let ones = builder.constant(Type::I32, u64::MAX);
            let product = chosen.fold(ones, |product, (_, input)| builder.binary(And, product, input));
            result = builder.binary(Xor, result, product);
        }
    }
    translator.write(destination, result)
}
