//! Loads, stores and copies. A composite is one access for each run of scalars that lie side by side.

use std::ops::Range;

use spirv::{MemoryAccess, Op};

use super::datum::{Datum, Target};
use super::fields::space_of;
use super::layout::Matrices;
use super::types::{Scalar, Ty};
use super::{Result, Translator};
use crate::flow::Builder;
use crate::front::spirv::instruction::{Id, Instruction};
use crate::ir::{self, Access, Action, Completion, CopySide, Sign, Space, Type, Value};

/// A larger composite of zeros is stored as one fill.
const MAX_ZERO_SCALARS: u64 = 64;

impl Translator<'_> {
    /// The pointer of a load or store whose memory operands start at this position.
    pub(super) fn accessed(&mut self, b: &mut Builder, it: &Instruction, position: usize) -> Result<Datum> {
        let is_aligned = MemoryAccess::from_bits_retain(it.word(position)).contains(MemoryAccess::ALIGNED);
        Ok(Datum { alignment: is_aligned.then(|| it.word(position + 1).into()), ..self.value(b, it.word(0))? })
    }

    pub(super) fn load(&self, b: &mut Builder, pointer: &Datum, ty: &Ty) -> Result<Vec<Value>> {
        let read = |b: &mut Builder| self.read(b, pointer, ty);
        let types = ty.value_types()?;
        match &pointer.target {
            Target::Memory => read(b),
            &Target::Table(is_stored) => {
                let is_stored = b.get(is_stored);
                let lanes = read(b)?;
                let or_undefined = |lane| {
                    let undefined = b.compute(ir::Op::Any, &[], b.type_of(lane));
                    b.select(is_stored, lane, undefined)
                };
                Ok(lanes.into_iter().map(or_undefined).collect())
            }
            Target::Known { contents, is_inside } => {
                let known = contents.lanes(ty);
                match known.iter().copied().collect() {
                    Some(lanes) if *is_inside => Ok(lanes),
                    _ => Ok(read(b)?.into_iter().zip(known).map(|(loaded, known)| known.unwrap_or(loaded)).collect()),
                }
            }
            Target::Registers(registers) => Ok(b.get_all(registers)),
            Target::Element => Ok(b.unknowns("a cooperative matrix", &types)),
            Target::Descriptors(_) => Err("a load of a whole array of resources".into()),
        }
    }

    pub(super) fn store(&mut self, b: &mut Builder, pointer: &Datum, object: Id) -> Result<()> {
        if let Target::Table(is_stored) = pointer.target {
            let yes = b.constant(Type::BOOL, 1);
            b.set(is_stored, yes);
            return Ok(());
        }
        if let (Some(zeros), Target::Memory) = (self.module.globals.get(&object), &pointer.target)
            && zeros.is(Op::ConstantNull)
            && let ty = self.ty(b, zeros.ty)?
            && ty.weight.is_none_or(|weight| weight > MAX_ZERO_SCALARS)
            && (!ty.fits_a_value() || self.runs(&pointer.matrices.leaves(&ty)?).len() == 1)
        {
            let bytes = ty.size.ok_or("a store of a type with no size")?.value(b);
            copy(b, pointer.scalar()?, None, bytes);
            return Ok(());
        }
        let object = self.value(b, object)?;
        self.assign(b, pointer, &object.ty, &object.lanes)
    }

    fn assign(&self, b: &mut Builder, pointer: &Datum, ty: &Ty, lanes: &[Value]) -> Result<()> {
        match &pointer.target {
            Target::Memory => {
                self.rewrite_vector(b, pointer)?;
                self.write(b, pointer.scalar()?, pointer.alignment, ty, pointer.matrices, lanes)
            }
            Target::Registers(registers) if registers.len() == lanes.len() => {
                registers.iter().zip(lanes).for_each(|(&register, &lane)| b.set(register, lane));
                Ok(())
            }
            Target::Element => Ok(()),
            _ => Err("a store to something that cannot be written".into()),
        }
    }

    /// In WGSL, a write to one component may read and write the whole vector.
    fn rewrite_vector(&self, b: &mut Builder, pointer: &Datum) -> Result<()> {
        let Some((address, ty)) = pointer.vector.as_ref().filter(|_| self.module.is_wgsl) else { return Ok(()) };
        if matches!(pointer.ty.as_scalar(), Some(Scalar::Pointer { class, .. }) if space_of(class) == Some(Space::Private))
        {
            return Ok(());
        }
        let types: Vec<_> = ty.scalars()?.into_iter().map(|scalar| self.stored_type(scalar)).collect();
        let access = Access::plain(*address).late();
        let old = b.emit(Action::Load(access.clone()), &types);
        b.effect(Action::Store(access, old));
        Ok(())
    }

    pub(super) fn copy_memory(&mut self, b: &mut Builder, it: &Instruction) -> Result<()> {
        let to = self.value(b, it.word(0))?;
        let from = self.value(b, it.word(1))?;
        let bytes = if it.is(Op::CopyMemorySized) {
            let bytes = self.scalar(b, it.word(2))?;
            b.convert(bytes, Sign::Unsigned, Type::I64)
        } else {
            let ty = self.pointee(b, &to.ty).or_else(|_| self.pointee(b, &from.ty))?;
            if ty.fits_a_value() {
                let lanes = self.load(b, &from, &ty)?;
                return self.assign(b, &to, &ty, &lanes);
            }
            ty.size.ok_or("a copy of a type with no size")?.value(b)
        };
        copy(b, to.scalar()?, Some(from.scalar()?), bytes);
        Ok(())
    }

    fn read(&self, b: &mut Builder, pointer: &Datum, ty: &Ty) -> Result<Vec<Value>> {
        let leaves = pointer.matrices.leaves(ty)?;
        let mut lanes = Vec::new();
        for run in self.runs(&leaves) {
            let run = &leaves[run];
            let types: Vec<_> = run.iter().map(|&(_, scalar)| self.stored_type(scalar)).collect();
            let access = access_at(b, pointer.scalar()?, pointer.alignment, run[0].0);
            for (lane, (_, scalar)) in b.emit(Action::Load(access), &types).into_iter().zip(run) {
                lanes.push(b.convert(lane, Sign::Unsigned, scalar.value_type()));
            }
        }
        Ok(lanes)
    }

    pub(super) fn write(
        &self,
        b: &mut Builder,
        address: Value,
        alignment: Option<u64>,
        ty: &Ty,
        matrices: Matrices,
        lanes: &[Value],
    ) -> Result<()> {
        let leaves = matrices.leaves(ty)?;
        if leaves.len() != lanes.len() {
            return Err("a store of a value that does not have its type".into());
        }
        for run in self.runs(&leaves) {
            let access = access_at(b, address, alignment, leaves[run.start].0);
            let values = run.map(|at| b.convert(lanes[at], Sign::Unsigned, self.stored_type(leaves[at].1))).collect();
            b.effect(Action::Store(access, values));
        }
        Ok(())
    }

    fn runs(&self, leaves: &[(u64, Scalar)]) -> Vec<Range<usize>> {
        let touch = |&(offset, scalar): &(u64, Scalar), &(next, _): &(u64, Scalar)| {
            offset.wrapping_add(self.stored_type(scalar).bytes()) == next
        };
        let place = |start: &mut usize, run: &[_]| Some(std::mem::replace(start, *start + run.len())..*start);
        leaves.chunk_by(touch).scan(0, place).collect()
    }
}

/// An access `offset` bytes on from an address that has this alignment, if one is stated.
fn access_at(b: &mut Builder, address: Value, alignment: Option<u64>, offset: u64) -> Access {
    let access = Access::plain(b.offset_constant(address, offset));
    alignment.into_iter().fold(access, |access, whole| b.aligned(access, num_integer::gcd(whole, offset)))
}

/// With no source, it stores zeros.
pub fn copy(b: &mut Builder, to: Value, from: Option<Value>, length: Value) {
    let span = |pointer| CopySide::plain(pointer, length);
    let fill = from.is_none().then(|| b.constant(Type::I8, 0));
    b.transfer(Some(span(to)), from.map(span), fill, Completion::Now);
}
