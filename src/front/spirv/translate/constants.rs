//! Constants and specialization constants, as values and as the bytes of a table.

use std::ops::RangeInclusive;

use spirv::{Decoration, Op};

use super::datum::Datum;
use super::launch::assume_equal;
use super::layout::Matrices;
use super::types::{Scalar, Ty};
use super::{Result, Translator};
use crate::flow::Builder;
use crate::front::label::Label;
use crate::front::spirv::instruction::{Id, Instruction, literal};
use crate::ir::{self, Sign, Type, Value};

/// Access chains, composites, and everything from conversions to bit operations: none has an effect.
const PURE_OPCODES: [RangeInclusive<u32>; 5] = [
    Op::AccessChain as u32..=Op::InBoundsPtrAccessChain as u32,
    Op::VectorExtractDynamic as u32..=Op::Transpose as u32,
    Op::ConvertFToU as u32..=Op::BitCount as u32,
    Op::UntypedAccessChainKHR as u32..=Op::UntypedInBoundsPtrAccessChainKHR as u32,
    Op::CooperativeMatrixLengthKHR as u32..=Op::CooperativeMatrixLengthKHR as u32,
];
/// How much of the contents of a kernel's constants is kept.
const MAX_TABLE_BYTES: u64 = 1 << 24;

impl Translator<'_> {
    pub(super) fn global(&mut self, b: &mut Builder, it: &Instruction) -> Result<Datum> {
        let op = it.op.clone()?;
        let ty = self.ty(b, it.ty)?;
        let lanes = match op {
            Op::Variable | Op::UntypedVariableKHR => return self.global_variable(b, it),
            Op::SpecConstantOp => {
                let is_pure = |opcode: &u32| PURE_OPCODES.iter().any(|range| range.contains(opcode));
                let op = Some(it.word(0)).filter(is_pure).and_then(Op::from_u32).ok_or("this OpSpecConstantOp")?;
                return self.evaluate(b, &Instruction::new(op, it.ty, it.result, it.rest(1)));
            }
            Op::Undef | Op::ConstantSampler => return self.evaluate(b, it),
            Op::ConstantComposite | Op::SpecConstantComposite => self.construct(b, &ty, &it.operands)?,
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                self.replicate(b, &ty, it.word(0))?
            }
            Op::ConstantNull => ty.value_types()?.into_iter().map(|ty| b.constant(ty, 0)).collect(),
            Op::ConstantPipeStorage => vec![b.constant(Type::I64, it.result.into())],
            _ => {
                let (bits, scalar) = default_bits(it).zip(ty.as_scalar()).ok_or_else(|| it.name())?;
                vec![match self.module.number(it.result, Decoration::SpecId) {
                    Some(number) => self.specialization(b, it.result, number, scalar),
                    None => constant(b, scalar, bits),
                }]
            }
        };
        Ok(Datum::new(ty, lanes))
    }

    /// The host may replace the default, so this is a parameter like any other.
    fn specialization(&mut self, b: &mut Builder, id: Id, number: u32, scalar: Scalar) -> Value {
        let name = self.module.name(id);
        let position = format!("spec{number}");
        let label = Label { name: name.unwrap_or(&position).to_owned(), position: Some(position) };
        let Some(&known) = self.specializations.get(&number) else {
            let value = self.parameter(b, label, scalar);
            self.specializations.insert(number, value);
            return value;
        };
        // A block size can be given by its name too.
        if name.is_some() && matches!(b.computation(known), Some((ir::Op::Builtin(_), _))) {
            let parameter = self.parameter(b, label, scalar);
            assume_equal(b, parameter, known);
        }
        b.convert(known, Sign::Unsigned, scalar.value_type())
    }

    /// The bytes of a constant, if they do not depend on the launch.
    pub(super) fn contents(&mut self, b: &mut Builder, id: Id, ty: &Ty) -> Option<Vec<u8>> {
        let room = MAX_TABLE_BYTES - self.table_bytes;
        let fits = |amount: &u64| *amount <= room;
        let mut bytes = vec![0; ty.weight.filter(fits).and(ty.fixed_size()).filter(fits)? as usize];
        self.table_bytes += bytes.len() as u64;
        self.write_constant(b, id, ty, &mut bytes)?;
        Some(bytes)
    }

    fn write_constant(&mut self, b: &mut Builder, id: Id, ty: &Ty, bytes: &mut [u8]) -> Option<()> {
        let it = self.module.globals.get(&id)?;
        let bits = match it.op {
            Ok(Op::ConstantNull | Op::Undef) => return Some(()),
            Ok(Op::ConstantComposite | Op::SpecConstantComposite) if ty.count() == Some(it.operands.len() as u64) => {
                return (0..).zip(&it.operands).try_for_each(|(index, &part)| {
                    let (offset, _) = Matrices::Natural.place_in(ty, index)?;
                    self.write_constant(b, part, ty.part(index)?, bytes.get_mut(offset as usize..)?)
                });
            }
            Ok(Op::Constant) if matches!(ty.as_scalar(), Some(Scalar::Integer(_) | Scalar::Float(_))) => {
                literal(&it.operands)
            }
            _ => self.scalar(b, id).ok().and_then(|value| b.constant_of(value))?,
        };
        let width = self.stored_type(ty.as_scalar()?).bytes() as usize;
        bytes.get_mut(..width)?.copy_from_slice(&bits.to_le_bytes()[..width]);
        Some(())
    }
}

fn default_bits(it: &Instruction) -> Option<u64> {
    match it.op {
        Ok(Op::Constant | Op::SpecConstant) if !it.operands.is_empty() => Some(literal(&it.operands)),
        Ok(Op::ConstantTrue | Op::SpecConstantTrue) => Some(1),
        Ok(Op::ConstantFalse | Op::SpecConstantFalse) => Some(0),
        _ => None,
    }
}

fn constant(b: &mut Builder, scalar: Scalar, bits: u64) -> Value {
    if let Scalar::OtherFloat(width) = scalar {
        let code = b.constant(Type::I64, bits);
        return b.compute(ir::Op::Opaque("narrow_float".into()), &[code], Type::Int(width));
    }
    b.constant(scalar.value_type(), bits)
}
