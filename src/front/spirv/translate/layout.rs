//! Where the parts of an object lie in memory.

use spirv::Decoration;

use super::Result;
use super::types::{Form, Scalar, Sequence, Shape, Ty};
use crate::flow::Builder;
use crate::front::spirv::module::{Module, Subject};
use crate::ir::{BinaryOp, Sign, Type, Value};

/// A length or a number of bytes, which may depend on specialization constants.
#[derive(Clone, Copy)]
pub enum Amount {
    Fixed(u64),
    /// An `i64`.
    Open(Value),
}

impl Amount {
    pub fn of(b: &mut Builder, value: Value) -> Self {
        b.constant_of(value).map_or_else(|| Self::Open(b.convert(value, Sign::Unsigned, Type::I64)), Self::Fixed)
    }

    pub fn fixed(self) -> Option<u64> {
        if let Self::Fixed(number) = self { Some(number) } else { None }
    }

    pub fn value(self, b: &mut Builder) -> Value {
        match self {
            Self::Fixed(number) => b.constant(Type::I64, number),
            Self::Open(value) => value,
        }
    }

    pub fn plus(self, b: &mut Builder, other: Self) -> Self {
        self.combine(b, other, BinaryOp::Add, u64::saturating_add)
    }

    pub fn times(self, b: &mut Builder, other: Self) -> Self {
        self.combine(b, other, BinaryOp::Mul, u64::saturating_mul)
    }

    pub fn max(self, b: &mut Builder, other: Self) -> Self {
        self.combine(b, other, BinaryOp::Max(Sign::Unsigned), u64::max)
    }

    pub fn rounded_up(self, b: &mut Builder, alignment: u64) -> Self {
        let padded = self.plus(b, Self::Fixed(alignment - 1));
        let alignment = Self::Fixed(alignment);
        padded.combine(b, alignment, BinaryOp::Div(Sign::Unsigned), u64::saturating_div).times(b, alignment)
    }

    fn combine(self, b: &mut Builder, other: Self, op: BinaryOp, fold: fn(u64, u64) -> u64) -> Self {
        if let (Self::Fixed(x), Self::Fixed(y)) = (self, other) {
            return Self::Fixed(fold(x, y));
        }
        let x = self.value(b);
        let y = other.value(b);
        Self::Open(b.binary(op, x, y))
    }
}

/// How a struct lays out the matrices in one of its members. The matrix's own type does not say.
#[derive(Clone, Copy, Default)]
pub enum Matrices {
    #[default]
    Natural,
    Columns {
        stride: u64,
    },
    Rows {
        stride: u64,
    },
}

impl Matrices {
    pub fn of_member(module: &Module, member: Subject) -> Self {
        let by_rows = module.decorations(member, Decoration::RowMajor).next().is_some();
        match module.number_of(member, Decoration::MatrixStride).map(u64::from) {
            Some(stride) if by_rows => Self::Rows { stride },
            Some(stride) => Self::Columns { stride },
            None => Self::Natural,
        }
    }

    pub fn size_of(self, ty: &Ty) -> Option<Amount> {
        let Shape::Sequence(matrix @ Sequence { form: Form::Matrix, .. }) = &ty.shape else {
            return ty.size;
        };
        match self {
            Self::Natural => ty.size,
            Self::Columns { stride } => Some(Amount::Fixed(stride.saturating_mul(ty.count()?))),
            Self::Rows { stride } => Some(Amount::Fixed(stride.saturating_mul(matrix.element.count()?))),
        }
    }

    /// The distance between the elements of a vector, matrix or array.
    pub fn stride_in(self, ty: &Ty) -> Option<Amount> {
        let Shape::Sequence(sequence) = &ty.shape else { return None };
        match (sequence.form, self) {
            (Form::Matrix, Self::Columns { stride }) | (Form::Vector, Self::Rows { stride }) => {
                Some(Amount::Fixed(stride))
            }
            (Form::Matrix, Self::Rows { .. }) => sequence.element.part(0)?.size,
            _ => sequence.stride,
        }
    }

    /// The offset of a member or element, if that is a constant, and the layout within it.
    pub fn place_in(self, ty: &Ty, index: u64) -> Option<(u64, Self)> {
        match &ty.shape {
            Shape::Struct(members) => {
                members.get(index as usize).and_then(|it| Some((it.offset.fixed()?, it.matrices)))
            }
            _ => Some((self.stride_in(ty)?.fixed()?.wrapping_mul(index), self)),
        }
    }

    /// Each scalar of a value, with its offset.
    pub fn leaves(self, ty: &Ty) -> Result<Vec<(u64, Scalar)>> {
        let mut offsets = Vec::new();
        let scalars = ty.scalars()?;
        self.collect_offsets(ty, 0, &mut offsets).ok_or("a value whose layout is not a constant")?;
        Ok(offsets.into_iter().zip(scalars).collect())
    }

    fn collect_offsets(self, ty: &Ty, start: u64, offsets: &mut Vec<u64>) -> Option<()> {
        offsets.extend(ty.as_scalar().map(|_| start));
        (0..).zip(ty.parts()).try_for_each(|(index, part)| {
            let (offset, matrices) = self.place_in(ty, index)?;
            matrices.collect_offsets(part, start.wrapping_add(offset), offsets)
        })
    }
}
