//! Copies and conversions between registers.

use super::arithmetic::saturate;
use crate::front::ptx::survey::ADDRESS_MARK;
use crate::front::ptx::syntax::{Instruction, Kind, Scalar};
use crate::front::ptx::translator::Translator;
use crate::intrinsics::nvptx::{Operation, float};
use crate::ir::*;

/// The modifiers that make a conversion to or from a float something other than rounding.
const UNUSUAL: &[&str] = &["relu", "satfinite", "rna", "rs"];

/// With braces on one side, it packs or unpacks.
pub fn copy<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let [destination, source] = instruction.exactly()?;
    let whole = instruction.scalar()?;
    let (scalar, count) = instruction.elements()?;
    let targets = translator.targets(destination)?.len();
    let parts = source.items().len();
    let is_vector = count > 1 && whole.bits <= 64;
    let literal = if is_vector || parts == 1 { scalar } else { Scalar::unsigned((whole.bits / parts as u32).max(1)) };
    let mut lanes = translator.read_lanes(source, literal)?.into_vec();
    if lanes.len() != targets {
        lanes = translator.regroup(&lanes, whole, targets).filter(|_| !is_vector)?;
    }
    translator.write_lanes(destination, &lanes, scalar.extension())
}

pub fn convert<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let [destination, source] = instruction.exactly()?;
    let [to, from] = instruction.types().collect::<Vec<_>>().try_into().ok()?;
    if [to.kind, from.kind].contains(&Kind::Packed) || UNUSUAL.iter().any(|word| instruction.has(word)) {
        return None;
    }
    let value = translator.read(source, from)?;
    let builder = &mut *translator.builder;
    let result = match (from.sign(), to.sign()) {
        (Some(sign), Some(_)) if instruction.has("sat") => saturate(builder, value, sign, to),
        (Some(sign), Some(_)) => builder.convert(value, sign, to.ty()),
        (from_sign, to_sign) => {
            let operation = Operation { name: &instruction.opcode, operands: &[value], results: &[to.ty()] };
            let rounded = float::convert(builder, &operation, from_sign, to_sign)?;
            if to_sign.is_none() && instruction.has("sat") { float::saturate(builder, rounded)? } else { rounded }
        }
    };
    translator.write_lanes(destination, &[result], to.extension())
}

/// A generic address and the one in its own space are the same pointer.
pub fn convert_address<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let [destination, source] = instruction.exactly()?;
    let scalar = instruction.scalar()?;
    let mut address = translator.read(source, scalar)?;
    if translator.marks_addresses && instruction.has("global") {
        address = translator.builder.compute(Op::Opaque(ADDRESS_MARK.into()), &[address], scalar.ty());
    }
    translator.write(destination, address)
}
