//! Address arithmetic: access chains, differences of pointers, and the lengths of runtime arrays.

use std::rc::Rc;

use spirv::{Decoration, Op};

use super::datum::{Datum, Target};
use super::layout::Amount;
use super::resources::MAX_CHOICES;
use super::types::{Form, Scalar, Sequence, Shape, Ty};
use super::{Result, Translator};
use crate::flow::Builder;
use crate::front::spirv::instruction::Instruction;
use crate::ir::{self, BinaryOp, Sign, Type, Value};

/// How many offsets may be added to a parameter that still counts as an address.
const MAX_OFFSETS: usize = 8;

impl Translator<'_> {
    pub(super) fn access_chain(&mut self, b: &mut Builder, it: &Instruction, op: Op) -> Result<Datum> {
        use Op::*;
        let steps_first = matches!(
            op,
            PtrAccessChain | InBoundsPtrAccessChain | UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR
        );
        let (mut pointer, mut ty, mut indices) = self.base(b, it)?;
        if steps_first {
            let element = self.scalar(b, *indices.split_off_first().ok_or("an access chain with no element")?)?;
            if b.constant_of(element) != Some(0) {
                if !matches!(pointer.target, Target::Memory) {
                    return Err("a step from one resource or parameter to the next".into());
                }
                let stride = self.pointer_stride(&pointer.ty, &ty)?;
                pointer.lanes = [advance(b, pointer.scalar()?, element, stride)].into();
            }
        }
        for &index in indices {
            let index = self.scalar(b, index)?;
            (pointer, ty) = self.descend(b, pointer, &ty, index)?;
        }
        Ok(Datum { ty: self.ty(b, it.ty)?, ..pointer })
    }

    /// The pointer that an instruction starts from, the type that it takes that to point to, and the other operands.
    fn base<'i>(&mut self, b: &mut Builder, it: &'i Instruction) -> Result<(Datum, Rc<Ty>, &'i [u32])> {
        if (Op::UntypedAccessChainKHR as u32..=Op::UntypedArrayLengthKHR as u32).contains(&(it.op.clone()? as u32)) {
            return Ok((self.value(b, it.word(1))?, self.ty(b, it.word(0))?, it.rest(2)));
        }
        let pointer = self.value(b, it.word(0))?;
        let ty = self.pointee(b, &pointer.ty)?;
        Ok((pointer, ty, it.rest(1)))
    }

    fn pointer_stride(&self, pointer: &Ty, pointee: &Ty) -> Result<Amount> {
        let declared = self.module.number(pointer.id, Decoration::ArrayStride);
        Ok(declared
            .map(|bytes| Amount::Fixed(bytes.into()))
            .or(pointee.size)
            .ok_or("a step over a type with no size")?)
    }

    fn descend(&mut self, b: &mut Builder, mut pointer: Datum, ty: &Rc<Ty>, index: Value) -> Result<(Datum, Rc<Ty>)> {
        if let Some(Scalar::Tile(_)) = ty.as_scalar() {
            // The element may be written, so the matrix is no longer what it was.
            let changed = b.unknown("a cooperative matrix", Type::I64);
            b.store(pointer.scalar()?, changed);
            return Ok((Datum { target: Target::Element, ..pointer }, Rc::clone(ty)));
        }
        let fixed = b.constant_of(index);
        let part = Rc::clone(ty.part(fixed.unwrap_or(0)).ok_or("an index into something that has no such part")?);
        if let Target::Descriptors(array) = pointer.target {
            return Ok((self.descriptor(b, array, index)?, part));
        }
        if let Shape::Sequence(Sequence { form: Form::Vector, .. }) = ty.shape {
            pointer.vector = Some((pointer.scalar()?, Rc::clone(ty)));
        }
        let address = match (&ty.shape, fixed) {
            (Shape::Struct(members), Some(member)) => {
                let member = &members[member as usize];
                pointer.matrices = member.matrices;
                let offset = member.offset.value(b);
                b.offset(pointer.scalar()?, offset, 1)
            }
            _ => advance(b, pointer.scalar()?, index, pointer.matrices.stride_in(ty).ok_or("an index with no stride")?),
        };
        if let Target::Known { contents, is_inside } = &mut pointer.target {
            *contents = fixed.map_or_else(|| contents.element(b, index), |index| contents.part(index));
            *is_inside &= fixed.is_some();
        }
        Ok((Datum { lanes: [address].into(), ..pointer }, part))
    }

    /// `base, stride, index, offset`. Robust forms would drop accesses, and are not modelled.
    pub(super) fn raw_access_chain(&mut self, b: &mut Builder, it: &Instruction) -> Result<Value> {
        if it.operands.len() != 4 {
            return Err("a robust OpRawAccessChainNV".into());
        }
        let mut wide = |position| self.scalar(b, it.word(position)).map(|it| b.convert(it, Sign::Unsigned, Type::I64));
        let stride = wide(1)?;
        let index = wide(2)?;
        let offset = wide(3)?;
        let base = self.scalar(b, it.word(0))?;
        let start = b.binary(BinaryOp::Mul, stride, index);
        let bytes = b.binary(BinaryOp::Add, start, offset);
        Ok(b.offset(base, bytes, 1))
    }

    /// Notes the parameter that the address is, or is the start of.
    pub(super) fn device_address(&mut self, b: &mut Builder, it: &Instruction) -> Result<Value> {
        let address = self.scalar(b, it.word(0))?;
        let is_offset = |value| {
            use ir::Op::{Binary, Cast, Constant};
            matches!(
                b.computation(value),
                Some((Constant(_) | Cast(..) | Binary(BinaryOp::Mul | BinaryOp::ShiftLeft, _), _))
            )
        };
        let bases = std::iter::successors(Some(address), |&sum| match b.computation(sum)? {
            (ir::Op::Binary(BinaryOp::Add, _), &[base, offset] | &[offset, base]) if is_offset(offset) => Some(base),
            _ => None,
        });
        if let Some((&ir::Op::Parameter(id), _)) = bases.take(MAX_OFFSETS).last().and_then(|base| b.computation(base)) {
            self.addresses.insert(b.interface().parameter(id).name.clone());
        }
        Ok(b.convert(address, Sign::Unsigned, Type::Pointer))
    }

    /// An `i64`.
    pub(super) fn pointer_difference(&mut self, b: &mut Builder, it: &Instruction) -> Result<Value> {
        let (first, pointee, _) = self.base(b, it)?;
        let stride = self.pointer_stride(&first.ty, &pointee)?.value(b);
        let [x, y] = [first.scalar()?, self.scalar(b, it.word(1))?].map(|it| b.convert(it, Sign::Unsigned, Type::I64));
        let bytes = b.binary(BinaryOp::Sub, x, y);
        Ok(b.binary(BinaryOp::Div(Sign::Signed), bytes, stride))
    }

    /// How many whole elements the buffer holds after its header, as an `i64`.
    pub(super) fn array_length(&mut self, b: &mut Builder, it: &Instruction) -> Result<Value> {
        let (pointer, ty, member) = self.base(b, it)?;
        let (Shape::Struct(members), &[member]) = (&ty.shape, member) else { return Err(it.name().into()) };
        let array = members.get(member as usize).ok_or_else(|| it.name())?;
        let stride = array.matrices.stride_in(&array.ty).ok_or_else(|| it.name())?.value(b);
        let mut bytes = size_of(b, pointer.scalar()?, 0);
        let header = array.offset.value(b);
        if array.offset.fixed() != Some(0) {
            let whole = b.binary(BinaryOp::Max(Sign::Unsigned), bytes, header);
            bytes = b.binary(BinaryOp::Sub, whole, header);
        }
        Ok(b.binary(BinaryOp::Div(Sign::Unsigned), bytes, stride))
    }
}

/// The index is signed, whatever its type says.
fn advance(b: &mut Builder, address: Value, index: Value, stride: Amount) -> Value {
    match stride {
        Amount::Fixed(bytes) => b.offset(address, index, bytes),
        Amount::Open(stride) => {
            let index = b.convert(index, Sign::Signed, Type::I64);
            let bytes = b.binary(BinaryOp::Mul, index, stride);
            b.offset(address, bytes, 1)
        }
    }
}

/// The size of the buffer that starts at `address`, which may be one of an array.
fn size_of(b: &mut Builder, address: Value, depth: u64) -> Value {
    match b.computation(address) {
        Some((&ir::Op::Buffer(buffer), _)) => b.compute(ir::Op::SizeOf(buffer), &[], Type::I64),
        Some((ir::Op::Select, &[condition, first, rest])) if depth < MAX_CHOICES => {
            let first = size_of(b, first, u64::MAX);
            let rest = size_of(b, rest, depth + 1);
            b.select(condition, first, rest)
        }
        _ => b.compute(ir::Op::Opaque("size_of".into()), &[address], Type::I64),
    }
}
