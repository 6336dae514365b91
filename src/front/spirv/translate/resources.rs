//! What the host binds to a shader: storage buffers, images, uniform blocks and push constants, alone or in arrays.

use std::rc::Rc;

use spirv::{Decoration, StorageClass};

use super::datum::{Datum, Target};
use super::fields::{Field, Known};
use super::layout::Amount;
use super::types::{Form, Scalar, Sequence, Shape, Ty};
use super::variables::Declaration;
use super::{Result, Translator};
use crate::flow::Builder;
use crate::front::label::Label;
use crate::front::spirv::instruction::Id;
use crate::front::spirv::reflection::{Role, Slot};
use crate::ir::{BufferId, Comparison, Op, Space, Type, Value};

/// In a longer array of buffers or images, an index that is not a constant may give any memory at all.
pub const MAX_CHOICES: u64 = 16;

/// Memory that several variables may name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Storage {
    /// `binding` is the variable's own id where it declares none.
    Descriptor {
        set: Option<u32>,
        binding: u32,
        element: u64,
        space: Space,
        /// HLSL's `t` registers and OpenGL's texture units are numbered apart from what can be written.
        is_input: bool,
    },
    /// Shared variables with an explicit layout all start at one address.
    SharedBlocks,
    ExternShared,
}

impl Translator<'_> {
    pub(super) fn resource(&mut self, b: &mut Builder, variable: &Declaration) -> Result<Datum> {
        let Shape::Sequence(Sequence { form: Form::Array, element, .. }) = &variable.ty.shape else {
            return self.bind(b, variable, &variable.ty, None);
        };
        if !matches!(element.shape, Shape::Struct(_) | Shape::Scalar(Scalar::Image(_) | Scalar::Handle)) {
            return Err("an array of arrays of resources, or of numbers outside a block".into());
        }
        let nowhere = b.unknown("an array of resources", Type::Pointer);
        Ok(Datum::pointer(Rc::clone(&variable.pointer), nowhere, Target::Descriptors(variable.id)))
    }

    /// A pointer to one element of an array of resources.
    pub(super) fn descriptor(&mut self, b: &mut Builder, array: Id, index: Value) -> Result<Datum> {
        let variable = self.declaration(b, &self.module.globals[&array])?;
        let element = variable.ty.part(0).ok_or("an array of resources")?;
        if let Some(index) = b.constant_of(index) {
            return b.at_entry(|b| self.bind(b, &variable, element, Some(index)));
        }
        let mut chosen = b.compute(Op::Opaque(self.label(&variable, element).name.into()), &[index], Type::Pointer);
        let is_image = matches!(element.as_scalar(), Some(Scalar::Image(_)));
        if element.as_scalar().is_some() && !is_image {
            return self.bind(b, &variable, element, None);
        }
        for position in 0..variable.ty.count().filter(|&count| count <= MAX_CHOICES).unwrap_or(0) {
            let buffer = b.at_entry(|b| self.descriptor_buffer(b, &variable, element, Some(position)));
            let is_here = b.compare_constant(Comparison::Equal, index, position);
            let address = b.buffer(buffer);
            chosen = b.select(is_here, address, chosen);
        }
        let target = if is_image { Target::known(Known::Scalar(chosen)) } else { Target::Memory };
        Ok(Datum::pointer(variable.pointer, chosen, target))
    }

    fn bind(&mut self, b: &mut Builder, variable: &Declaration, ty: &Ty, element: Option<u64>) -> Result<Datum> {
        let pointer = Rc::clone(&variable.pointer);
        if ty.as_scalar() == Some(Scalar::Handle) {
            // What a sampler does is not followed, so one stands for all.
            let handle = b.compute(Op::Opaque("handle".into()), &[], Type::I64);
            return Ok(Datum::pointer(pointer, b.constant(Type::Pointer, 0), Target::known(Known::Scalar(handle))));
        }
        let buffer = self.descriptor_buffer(b, variable, ty, element);
        let address = b.buffer(buffer);
        let target = match self.space(variable, ty) {
            Space::Image => Target::known(Known::Scalar(address)),
            Space::Constant if element.is_none() => {
                let at = Field { buffer: self.module.binding(variable.id), offset: 0, is_block: true };
                let contents = match self.blocks.get(&buffer) {
                    Some((first, contents)) if *first == ty.id => contents.clone(),
                    // Another view of the same bytes would have to agree with the parameters of the first.
                    Some(_) => return Err("two uniform blocks of different types on one binding".into()),
                    None => self.fields(b, self.label(variable, ty), ty, at)?,
                };
                self.blocks.insert(buffer, (ty.id, contents.clone()));
                Target::known(contents)
            }
            _ => Target::Memory,
        };
        Ok(Datum::pointer(pointer, address, target))
    }

    fn descriptor_buffer(&mut self, b: &mut Builder, variable: &Declaration, ty: &Ty, index: Option<u64>) -> BufferId {
        let space = self.space(variable, ty);
        let mut label = self.label(variable, ty);
        if let Some(index) = index {
            label = label.field(None, index);
        }
        let (set, binding) =
            self.module.binding(variable.id).map_or((None, variable.id), |(set, binding)| (Some(set), binding));
        let is_input = self.is_input(variable, ty);
        let storage = Storage::Descriptor { set, binding, element: index.unwrap_or(0), space, is_input };
        if self.module.is_hlsl && space == Space::Global && is_padded(ty) {
            b.interface()
                .take_for_granted("structured buffers are padded as for Vulkan, and not packed as in Direct3D");
        }
        let is_new = !self.storage.contains_key(&storage);
        let is_restrict = self.is_restrict(variable, ty);
        let buffer = self.named_storage(b, storage, &label.name.clone(), |this, b| match space {
            Space::Constant if ty.size.is_some() => this.allocate(b, &label.name, space, ty),
            _ => this.buffer_parameter(b, label, space),
        });
        let declared = &mut b.interface().buffers[buffer.index()];
        declared.element = declared.element.or(ty.element());
        declared.restrict = is_restrict && (is_new || declared.restrict);
        declared.size.take_if(|&mut bytes| ty.fixed_size() != Some(bytes));
        buffer
    }

    /// The buffer for `storage`, which `declare` makes if this is its first name.
    pub(super) fn named_storage(
        &mut self,
        b: &mut Builder,
        storage: Storage,
        name: &str,
        declare: impl FnOnce(&Self, &mut Builder) -> BufferId,
    ) -> BufferId {
        let Some(&buffer) = self.storage.get(&storage) else {
            let buffer = declare(self, b);
            self.storage.insert(storage, buffer);
            return buffer;
        };
        let declared = &mut b.interface().buffers[buffer.index()];
        if declared.name != name && !declared.aliases.iter().any(|alias| alias == name) {
            declared.aliases.push(name.to_owned());
        }
        buffer
    }

    fn space(&self, variable: &Declaration, ty: &Ty) -> Space {
        match variable.class {
            _ if matches!(ty.as_scalar(), Some(Scalar::Image(_))) => Space::Image,
            StorageClass::StorageBuffer => Space::Global,
            StorageClass::Uniform if self.module.has(ty.id, Decoration::BufferBlock) => Space::Global,
            _ => Space::Constant,
        }
    }

    fn is_input(&self, variable: &Declaration, ty: &Ty) -> bool {
        const SAMPLED: u32 = 1;
        let definition = &self.module.globals[&ty.id];
        let is_read_only = self.module.has(variable.id, Decoration::NonWritable)
            || self.module.decorations((ty.id, Some(0)), Decoration::NonWritable).next().is_some();
        match definition.op {
            Ok(spirv::Op::TypeSampledImage) => true,
            Ok(spirv::Op::TypeImage) => definition.word(5) == SAMPLED,
            _ => self.module.is_hlsl && is_read_only,
        }
    }

    fn is_restrict(&self, variable: &Declaration, ty: &Ty) -> bool {
        let mut of_members = self.module.decorations((ty.id, Some(0)), Decoration::Restrict);
        self.module.has(variable.id, Decoration::Restrict) || of_members.next().is_some()
    }

    /// The members of a GLSL block with no name are global, so its last one is what the source calls it.
    fn label(&self, variable: &Declaration, ty: &Ty) -> Label {
        let binding = self.module.binding(variable.id);
        if let Some(Role::Argument { index, name, .. }) = binding.and_then(|it| self.role(Slot::Descriptor(it.0, it.1)))
        {
            return Label::argument(*index, Some(name));
        }
        let last = ty.count().filter(|_| self.space(variable, ty) == Space::Global).and_then(|it| it.checked_sub(1));
        let name = (self.module.name(variable.id))
            .or_else(|| self.module.name_of((ty.id, Some(last? as u32))))
            .or_else(|| self.module.name(ty.id).filter(|name| !name.starts_with('_')));
        match binding {
            Some((0, binding)) => Label::argument(binding, name),
            Some((set, binding)) => {
                let position = format!("binding{set}_{binding}");
                Label { name: name.unwrap_or(&position).to_owned(), position: Some(position) }
            }
            None => Label { name: name.unwrap_or("push").to_owned(), position: Some("push".to_owned()) },
        }
    }
}

/// Whether the elements of a block's array take more bytes than their scalars do.
fn is_padded(block: &Ty) -> bool {
    let packed = |element: &Ty| Some(element.value_types().ok()?.iter().map(|ty| ty.bytes()).sum::<u64>());
    block.parts().any(|member| match &member.shape {
        Shape::Sequence(array @ Sequence { form: Form::Array, .. }) => {
            packed(&array.element) != array.stride.and_then(Amount::fixed)
        }
        _ => false,
    })
}
