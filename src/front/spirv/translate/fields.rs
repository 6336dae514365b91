//! Makes a parameter of each field of what the host passes by value: structs, push constants and uniform blocks.

use std::rc::Rc;

use spirv::StorageClass;

use super::layout::Matrices;
use super::types::{Form, Scalar, Sequence, Shape, Ty};
use super::{Result, Translator};
use crate::flow::Builder;
use crate::front::label::Label;
use crate::front::spirv::reflection::{Role, Slot};
use crate::ir::{Buffer, BufferId, Comparison, Op, ParameterKind, Sign, Space, Type, Value};

/// An array of more scalars is a table in constant memory, and gives no parameters.
const MAX_ARRAY_FIELDS: u64 = 32;
/// Nor does anything that comes after this many fields.
const MAX_FIELDS: usize = 2048;

/// The contents of a read-only object, in the shape of its type.
#[derive(Clone)]
pub enum Known {
    Scalar(Value),
    Parts(Rc<[Known]>),
    /// Only memory tells.
    Unknown,
}

impl Known {
    pub fn part(&self, index: u64) -> Self {
        let Self::Parts(parts) = self else { return Self::Unknown };
        parts.get(index as usize).cloned().unwrap_or(Self::Unknown)
    }

    /// The element at an index that is not a constant.
    pub fn element(&self, b: &mut Builder, index: Value) -> Self {
        let Self::Parts(parts) = self else { return Self::Unknown };
        Self::choose(b, parts, index)
    }

    fn choose(b: &mut Builder, options: &[Self], index: Value) -> Self {
        match options.first() {
            Some(Self::Parts(first)) => {
                let column = |part| options.iter().map(|option| option.part(part)).collect::<Vec<_>>();
                Self::Parts((0..first.len() as u64).map(|part| Self::choose(b, &column(part), index)).collect())
            }
            Some(&Self::Scalar(first)) => {
                let mut chosen = b.compute(Op::Opaque("past_the_end".into()), &[index, first], b.type_of(first));
                for (position, option) in (0..).zip(options) {
                    let &Self::Scalar(value) = option else { return Self::Unknown };
                    let is_here = b.compare_constant(Comparison::Equal, index, position);
                    chosen = b.select(is_here, value, chosen);
                }
                Self::Scalar(chosen)
            }
            _ => Self::Unknown,
        }
    }

    /// One entry for each scalar of a type that fits a value.
    pub fn lanes(&self, ty: &Ty) -> Vec<Option<Value>> {
        match (self, ty.as_scalar()) {
            (&Self::Scalar(value), Some(_)) => vec![Some(value)],
            (_, Some(_)) => vec![None],
            (_, None) => (0..).zip(ty.parts()).flat_map(|(index, part)| self.part(index).lanes(part)).collect(),
        }
    }

    pub fn is_complete(&self) -> bool {
        match self {
            Self::Scalar(_) => true,
            Self::Parts(parts) => parts.iter().all(Self::is_complete),
            Self::Unknown => false,
        }
    }
}

/// Where a field lies, which is all that tells clspv's arguments apart.
#[derive(Clone, Copy)]
pub struct Field {
    /// The set and binding of the block, unless it is the push constants.
    pub buffer: Option<(u32, u32)>,
    pub offset: u64,
    /// The members of a block are named alone, without the block.
    pub is_block: bool,
}

impl Field {
    pub const VALUE: Self = Self { buffer: None, offset: 0, is_block: false };
}

impl Translator<'_> {
    pub(super) fn fields(&mut self, b: &mut Builder, mut label: Label, ty: &Ty, at: Field) -> Result<Known> {
        match self.role(Slot::Bytes { buffer: at.buffer, offset: at.offset }) {
            Some(Role::Builtin(name)) if matches!(ty.shape, Shape::Sequence(Sequence { form: Form::Vector, .. })) => {
                let lanes = self.geometry.variable(b, name, &ty.value_types()?).ok_or(*name)?;
                return Ok(Known::Parts(lanes.into_iter().map(Known::Scalar).collect()));
            }
            Some(Role::Argument { index, name, bytes }) if ty.fixed_size() == Some(*bytes) => {
                label = Label::argument(*index, Some(name));
            }
            _ => {}
        }
        self.fields_seen += 1;
        let is_table = match &ty.shape {
            Shape::Scalar(scalar) => {
                let value = self.parameter(b, label, *scalar);
                self.declare_pointee(b, value, ty);
                return Ok(Known::Scalar(value));
            }
            Shape::Sequence(_) => ty.weight.is_none_or(|weight| weight > MAX_ARRAY_FIELDS),
            _ => false,
        };
        if is_table || self.fields_seen > MAX_FIELDS {
            return Ok(Known::Unknown);
        }
        let mut parts = Vec::new();
        for (index, part) in (0..).zip(ty.parts()) {
            let (label, is_block) = self.label_part(b, &label, ty, index, at.is_block);
            let offset = Matrices::Natural.place_in(ty, index).map_or(u64::MAX, |(it, _)| at.offset.wrapping_add(it));
            parts.push(self.fields(b, label, part, Field { offset, is_block, ..at })?);
        }
        Ok(Known::Parts(parts.into()))
    }

    /// Gives the buffer of a pointer parameter the element and alignment of the type that it points to.
    fn declare_pointee(&mut self, b: &mut Builder, address: Value, pointer: &Ty) {
        let Some((&Op::Buffer(buffer), _)) = b.computation(address) else { return };
        let Ok(pointee) = self.pointee(b, pointer) else { return };
        let declared = &mut b.interface().buffers[buffer.index()];
        if self.kernel.is_shader {
            declared.element = pointee.element();
            // A shader's layout may pack vectors, but never scalars.
            declared.align_to(pointee.alignment.min(4));
        } else {
            declared.element = pointee.as_element(None);
            declared.align_to(pointee.alignment);
        }
    }

    /// Also whether the part is itself the block.
    fn label_part(&self, b: &mut Builder, whole: &Label, ty: &Ty, index: u64, is_block: bool) -> (Label, bool) {
        let name = self.module.name_of((ty.id, Some(index as u32)));
        let mut is_free = |name| b.interface().parameters.iter().all(|parameter| parameter.name != name);
        let label = match (&ty.shape, name) {
            _ if !self.kernel.is_shader => whole.field(name, index),
            // Compilers wrap a block, or a lone value, in a struct whose one member has no name.
            (Shape::Struct(members), None) if members.len() == 1 => return (whole.clone(), is_block),
            (_, Some(name)) if is_block && is_free(name) => Label { name: name.to_owned(), ..whole.field(None, index) },
            (Shape::Sequence(Sequence { form: Form::Vector, .. }), _) => {
                whole.field(["x", "y", "z", "w"].get(index as usize).copied(), index)
            }
            _ => whole.field(name, index),
        };
        (label, false)
    }

    pub(super) fn parameter(&self, b: &mut Builder, label: Label, scalar: Scalar) -> Value {
        let kind = match scalar {
            Scalar::Pointer { class, .. } => {
                let buffer = self.buffer_parameter(
                    b,
                    label,
                    space_of(class).filter(|&it| it != Space::Private).unwrap_or(Space::Global),
                );
                return b.buffer(buffer);
            }
            Scalar::Image(_) => {
                let image = self.buffer_parameter(b, label, Space::Image);
                return b.buffer(image);
            }
            Scalar::Integer(64) if self.addresses.contains(&label.name) => {
                let pointer = self.parameter(b, label, Scalar::Pointer { class: None, pointee: 0 });
                return b.convert(pointer, Sign::Unsigned, Type::I64);
            }
            Scalar::Float(bits) => ParameterKind::Float(bits),
            _ => ParameterKind::Integer(scalar.value_type().bits()),
        };
        let value = label.unique(b).declare(b, kind);
        b.convert(value, Sign::Unsigned, scalar.value_type())
    }

    pub(super) fn buffer_parameter(&self, b: &mut Builder, label: Label, space: Space) -> BufferId {
        let label = label.unique(b);
        let buffer = self.add_buffer(b, &label.name, space);
        label.declare(b, ParameterKind::Buffer(buffer));
        buffer
    }

    pub(super) fn add_buffer(&self, b: &mut Builder, name: &str, space: Space) -> BufferId {
        let address = if self.module.has_32_bit_pointers { Type::I32 } else { Type::I64 };
        b.add_buffer(Buffer { address_bits: address.bits(), ..Buffer::new(name, space) })
    }

    pub(super) fn role(&self, slot: Slot) -> Option<&Role> {
        let reflection = &self.module.reflection;
        reflection.get(&(self.kernel.function, slot)).or_else(|| reflection.get(&(0, slot)))
    }
}

/// None for a generic pointer.
pub fn space_of(class: Option<StorageClass>) -> Option<Space> {
    use StorageClass::*;
    match class? {
        Workgroup => Some(Space::Shared),
        UniformConstant | PushConstant => Some(Space::Constant),
        Function | Private | Input => Some(Space::Private),
        Generic => None,
        _ => Some(Space::Global),
    }
}
