//! Types, with their sizes and the offsets of their members.

use std::rc::Rc;

use spirv::{Decoration, Op, StorageClass};

use super::layout::{Amount, Matrices};
use super::{Result, Translator};
use crate::flow::Builder;
use crate::front::spirv::instruction::{Id, Instruction};
use crate::front::spirv::module::Subject;
use crate::intrinsics::opencl::{ImageType, MatrixType};
use crate::ir::{Comparison, Element, ElementKind, Sign, Type};

/// The most scalars that one value may have. Memory may hold larger objects.
pub const MAX_SCALARS: u64 = 4096;
/// Bounds the recursion of every walk over a type.
const MAX_DEPTH: usize = 64;

pub struct Ty {
    pub id: Id,
    pub shape: Shape,
    /// None if it ends in a runtime array.
    pub size: Option<Amount>,
    pub alignment: u64,
    /// Of a shader's integer. Those of OpenCL have no sign.
    pub is_unsigned: bool,
    /// How many scalars it has, if that is a constant. An empty part counts as one, so that this bounds any walk.
    pub weight: Option<u64>,
    depth: usize,
}

pub enum Shape {
    Void,
    Scalar(Scalar),
    Sequence(Sequence),
    Struct(Vec<Member>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Integer(u32),
    Float(u32),
    /// In another format than IEEE's, such as bfloat16.
    OtherFloat(u32),
    /// An untyped pointer has no pointee.
    Pointer {
        class: Option<StorageClass>,
        pointee: Id,
    },
    Image(ImageType),
    Event,
    /// A cooperative matrix, whose elements are not followed.
    Tile(MatrixType),
    /// A sampler, a queue, a pipe and the like.
    Handle,
}

pub struct Sequence {
    pub form: Form,
    pub element: Rc<Ty>,
    /// None for a runtime array.
    pub length: Option<Amount>,
    /// None if the elements have no size, as in an array of buffers.
    pub stride: Option<Amount>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Vector,
    Matrix,
    Array,
}

pub struct Member {
    pub ty: Rc<Ty>,
    pub offset: Amount,
    pub matrices: Matrices,
}

impl Scalar {
    pub fn value_type(self) -> Type {
        match self {
            Self::Integer(bits) | Self::Float(bits) | Self::OtherFloat(bits) => Type::Int(bits),
            Self::Pointer { .. } | Self::Image(_) | Self::Event => Type::Pointer,
            Self::Tile(_) | Self::Handle => Type::I64,
        }
    }
}

impl Ty {
    pub fn as_scalar(&self) -> Option<Scalar> {
        if let Shape::Scalar(scalar) = self.shape { Some(scalar) } else { None }
    }

    /// The scalar that a vector, matrix or array is made of.
    pub fn innermost(&self) -> Option<Scalar> {
        if let Shape::Sequence(sequence) = &self.shape { sequence.element.innermost() } else { self.as_scalar() }
    }

    /// What an index into an array of it counts. Translators use bytes where they know no type.
    pub fn as_element(&self, stride: Option<Amount>) -> Option<Element> {
        match &self.shape {
            Shape::Sequence(array @ Sequence { form: Form::Array, .. }) => array.element.as_element(array.stride),
            Shape::Void | Shape::Scalar(Scalar::Integer(..=8) | Scalar::Image(_)) => None,
            _ => {
                let bytes = stride.or(self.size)?.fixed().filter(|&bytes| bytes > 0)?;
                let kind = match self.innermost() {
                    Some(Scalar::Float(_)) => ElementKind::Float,
                    _ if self.as_scalar().is_none() || self.fixed_size() != Some(bytes) => ElementKind::Composite,
                    _ if self.is_unsigned => ElementKind::UNSIGNED,
                    _ => ElementKind::SIGNED,
                };
                Some(Element { bytes, kind })
            }
        }
    }

    /// What an index into a variable of this type counts: in a block, an element of its only or its runtime array.
    pub fn element(&self) -> Option<Element> {
        match &self.shape {
            Shape::Struct(members) if members.len() == 1 || self.size.is_none() => members.last()?.ty.element(),
            Shape::Struct(_) => None,
            _ => self.as_element(None),
        }
    }

    /// How many members or elements it has, if that is a constant.
    pub fn count(&self) -> Option<u64> {
        match &self.shape {
            Shape::Void => Some(0),
            Shape::Scalar(_) => None,
            Shape::Sequence(sequence) => sequence.length?.fixed(),
            Shape::Struct(members) => Some(members.len() as u64),
        }
    }

    pub fn part(&self, index: u64) -> Option<&Rc<Ty>> {
        match &self.shape {
            Shape::Sequence(sequence) => Some(&sequence.element),
            Shape::Struct(members) => members.get(index as usize).map(|member| &member.ty),
            _ => None,
        }
    }

    /// The members or elements of a type that has a weight.
    pub fn parts(&self) -> impl Iterator<Item = &Rc<Ty>> {
        (0..self.count().unwrap_or(0)).filter_map(|index| self.part(index))
    }

    pub fn fits_a_value(&self) -> bool {
        self.weight.is_some_and(|weight| weight <= MAX_SCALARS)
    }

    pub fn scalars(&self) -> Result<Vec<Scalar>> {
        fn collect(ty: &Ty, scalars: &mut Vec<Scalar>) {
            scalars.extend(ty.as_scalar());
            ty.parts().for_each(|part| collect(part, scalars));
        }
        if !self.fits_a_value() {
            return Err("a value that is very large, or whose size is not a constant".into());
        }
        let mut scalars = Vec::new();
        collect(self, &mut scalars);
        Ok(scalars)
    }

    /// For a type that fits a value.
    pub fn lane_count(&self) -> usize {
        self.scalars().map_or(0, |scalars| scalars.len())
    }

    pub fn value_types(&self) -> Result<Vec<Type>> {
        Ok(self.scalars()?.into_iter().map(Scalar::value_type).collect())
    }

    pub fn fixed_size(&self) -> Option<u64> {
        self.size?.fixed()
    }
}

impl Translator<'_> {
    pub(super) fn declare_type(&mut self, b: &mut Builder, it: &Instruction) -> Result<Rc<Ty>> {
        let mut ty = match it.op {
            Ok(Op::TypeVoid) => Ty {
                id: 0,
                shape: Shape::Void,
                size: None,
                is_unsigned: false,
                alignment: 1,
                weight: Some(1),
                depth: 0,
            },
            Ok(Op::TypeVector) => self.sequence(b, it, Form::Vector, Some(Amount::Fixed(it.word(1).into())))?,
            Ok(Op::TypeMatrix) => self.sequence(b, it, Form::Matrix, Some(Amount::Fixed(it.word(1).into())))?,
            Ok(op @ (Op::TypeArray | Op::TypeVectorIdEXT)) => {
                let length = self.length(b, it.word(1))?;
                self.sequence(b, it, if op == Op::TypeArray { Form::Array } else { Form::Vector }, Some(length))?
            }
            Ok(Op::TypeRuntimeArray) => self.sequence(b, it, Form::Array, None)?,
            Ok(Op::TypeStruct) => self.structure(b, it)?,
            _ => {
                let scalar = self.scalar_type(b, it)?;
                let bytes = self.stored_type(scalar).bytes().next_power_of_two();
                let shape = Shape::Scalar(scalar);
                let size = Some(Amount::Fixed(bytes));
                let is_unsigned = it.is(Op::TypeInt) && it.word(1) == 0 && self.module.has_signs;
                Ty { id: 0, shape, size, is_unsigned, alignment: bytes, weight: Some(1), depth: 0 }
            }
        };
        ty.id = it.result;
        if ty.depth > MAX_DEPTH { Err("a type that is nested too deeply".into()) } else { Ok(Rc::new(ty)) }
    }

    /// The type that a scalar has in memory.
    pub(super) fn stored_type(&self, scalar: Scalar) -> Type {
        let is_narrow = self.module.has_32_bit_pointers && matches!(scalar, Scalar::Pointer { .. });
        if is_narrow { Type::I32 } else { scalar.value_type() }
    }

    pub(super) fn pointee(&mut self, b: &mut Builder, pointer: &Ty) -> Result<Rc<Ty>> {
        match pointer.as_scalar() {
            Some(Scalar::Pointer { pointee, .. }) => self.ty(b, pointee),
            _ => Err("a value that is no pointer where one belongs".into()),
        }
    }

    fn scalar_type(&mut self, b: &mut Builder, it: &Instruction) -> Result<Scalar> {
        let width = || Some(it.word(0)).filter(|bits| (1..=64).contains(bits)).ok_or("a number of over 64 bits");
        Ok(match it.op {
            Ok(Op::TypeBool) => Scalar::Integer(1),
            Ok(Op::TypeInt) => Scalar::Integer(width()?),
            Ok(Op::TypeFloat) if matches!(*it.operands, [16 | 32 | 64]) => Scalar::Float(width()?),
            Ok(Op::TypeFloat) => Scalar::OtherFloat(width()?),
            Ok(Op::TypePointer | Op::TypeUntypedPointerKHR) => {
                Scalar::Pointer { class: StorageClass::from_u32(it.word(0)), pointee: it.word(1) }
            }
            Ok(Op::TypeImage) => {
                Scalar::Image(ImageType { dim: it.word(1), arrayed: it.word(3) != 0, multisampled: it.word(4) != 0 })
            }
            Ok(Op::TypeSampledImage | Op::TypeVmeImageINTEL) => {
                self.ty(b, it.word(0))?.as_scalar().ok_or("a sampled image that is no image")?
            }
            Ok(Op::TypeEvent | Op::TypeDeviceEvent) => Scalar::Event,
            Ok(Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV) => {
                let element = self.ty(b, it.word(0))?;
                let scope = self.scalar(b, it.word(1))?;
                let (element_bytes, scope) =
                    element.fixed_size().zip(b.constant_of(scope)).ok_or("a cooperative matrix of open scope")?;
                let rows = self.scalar(b, it.word(2))?;
                let columns = self.scalar(b, it.word(3))?;
                Scalar::Tile(MatrixType { element_bytes, scope, rows, columns })
            }
            Ok(_) if it.name().starts_with("OpType") => Scalar::Handle,
            _ => return Err(format!("{} as a type", it.name()).into()),
        })
    }

    fn length(&mut self, b: &mut Builder, id: Id) -> Result<Amount> {
        let length = self.scalar(b, id)?;
        if b.constant_of(length).is_none() {
            // No pipeline can be made with another length.
            let is_positive = b.compare_constant(Comparison::Greater(Sign::Signed), length, 0);
            b.assume(is_positive);
        }
        Ok(Amount::of(b, length))
    }

    /// A stride or an offset, which one decoration gives as a literal and the other as a constant.
    fn declared(&mut self, b: &mut Builder, subject: Subject, kinds: [Decoration; 2]) -> Result<Option<Amount>> {
        match kinds.map(|kind| self.module.number_of(subject, kind)) {
            [_, Some(id)] => self.scalar(b, id).map(|bytes| Some(Amount::of(b, bytes))),
            [bytes, None] => Ok(bytes.map(|bytes| Amount::Fixed(bytes.into()))),
        }
    }

    fn sequence(&mut self, b: &mut Builder, it: &Instruction, form: Form, length: Option<Amount>) -> Result<Ty> {
        let element = self.ty(b, it.word(0))?;
        let stride = self.declared(b, (it.result, None), [Decoration::ArrayStride, Decoration::ArrayStrideIdEXT])?;
        let stride = stride.or(element.size);
        let count = length.and_then(Amount::fixed);
        // A vector of three takes the room of four.
        let slots = if form == Form::Vector {
            count.and_then(u64::checked_next_power_of_two).map(Amount::Fixed)
        } else {
            length
        };
        let size = slots.zip(stride).map(|(slots, stride)| slots.times(b, stride));
        let vector_size = size.and_then(Amount::fixed).filter(|_| form == Form::Vector);
        Ok(Ty {
            id: 0,
            size,
            is_unsigned: false,
            alignment: vector_size.unwrap_or(element.alignment).max(1),
            weight: count.zip(element.weight).map(|(count, each)| count.saturating_mul(each).max(1)),
            depth: element.depth + 1,
            shape: Shape::Sequence(Sequence { form, element, length, stride }),
        })
    }

    /// Members lie at their declared offsets, or else as in C.
    fn structure(&mut self, b: &mut Builder, it: &Instruction) -> Result<Ty> {
        let is_packed = self.module.has(it.result, Decoration::CPacked);
        let mut members = Vec::new();
        let mut size = Some(Amount::Fixed(0));
        let mut alignment = 1;
        for (index, &ty) in (0..).zip(&it.operands) {
            let ty = self.ty(b, ty)?;
            let subject = (it.result, Some(index));
            let own_alignment = if is_packed { 1 } else { ty.alignment };
            let offset = match self.declared(b, subject, [Decoration::Offset, Decoration::OffsetIdEXT])? {
                Some(offset) => offset,
                None => size.ok_or("a member after one that has no size")?.rounded_up(b, own_alignment),
            };
            let matrices = Matrices::of_member(self.module, subject);
            let end = matrices.size_of(&ty).map(|bytes| offset.plus(b, bytes));
            size = size.zip(end).map(|(size, end)| size.max(b, end));
            alignment = alignment.max(own_alignment);
            members.push(Member { ty, offset, matrices });
        }
        let weight = members.iter().try_fold(0u64, |sum, member| Some(sum.saturating_add(member.ty.weight?)));
        Ok(Ty {
            id: 0,
            size: size.map(|size| size.rounded_up(b, alignment)),
            is_unsigned: false,
            alignment,
            weight: weight.map(|weight| weight.max(1)),
            depth: members.iter().map(|member| member.ty.depth + 1).max().unwrap_or(0),
            shape: Shape::Struct(members),
        })
    }
}
