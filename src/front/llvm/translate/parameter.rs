//! The kernel's parameters: a buffer for each pointer, and a scalar for each field of what is passed by value.

use super::bits::side_by_side;
use super::{Lanes, Outcome, Translator, split};
use crate::front::llvm::module::Target;
use crate::front::llvm::syntax::{self, Body, Callee, Expression, Node, Operation};
use crate::front::llvm::types::{Kind, Lane, Pointer, Referent, Shape};
use crate::intrinsics::amdgpu::abi::{self, KernelArgument};
use crate::intrinsics::amdgpu::images::{self, DESCRIPTOR_WORDS};
use crate::intrinsics::signature::{self, Vectors};
use crate::ir::{Buffer, Parameter, ParameterKind, Pointee, Sign, Space, Type, Value};

/// One parameter of the function, with what the module says about it elsewhere.
struct Declared<'m> {
    syntax: &'m syntax::Parameter,
    name: String,
    position: String,
    variable: Option<&'m Node>,
    /// What the source says that it is, where an opaque pointer does not.
    referent: Option<Referent>,
    /// What it points to, by anything but debug information.
    pointee: Option<Pointee>,
    /// Likewise.
    is_unsigned: bool,
}

impl<'m> Translator<'m> {
    pub(super) fn parameters(&mut self, body: &'m Body) -> Outcome<Vec<Lanes>> {
        let variables = self.debug.parameters(self.header, body);
        let mangled = signature::parameter_types(&self.header.name).filter(|types| types.len() == variables.len());
        let mut arguments = Vec::new();
        for (index, (syntax, variable)) in self.header.parameters.iter().zip(variables).enumerate() {
            if syntax.attributes.has("amdgpu-hidden-argument") {
                let hidden = |lane: &Lane| abi::hidden_argument(&mut self.builder, &syntax.name, lane.ty);
                arguments.push(split(&syntax.ty)?.iter().map(hidden).collect());
                continue;
            }
            let position = format!("arg{index}");
            let own = Some(syntax.name.trim_end_matches(".coerce")).filter(|name| name.parse::<u64>().is_err());
            let name = variable.and_then(|it| it.text("name")).or_else(|| self.listed_text("kernel_arg_name", index));
            let name = name.or(own).filter(|name| !name.is_empty()).unwrap_or(&position).to_owned();
            let is_function = variable.is_some_and(|it| self.debug.is_function_pointer(it)) || is_called(body, syntax);
            let referent = match self.listed_text("kernel_arg_base_type", index) {
                _ if is_function => Some(Referent::Handle),
                // A struct that is passed by value may have a name such as `image_info_t`.
                _ if syntax.attributes.pointee.is_some() || syntax.ty.pointer().is_none() => None,
                Some(ty) if ty.ends_with("_t") => Some(Referent::named(&format!("opencl.{ty}"))),
                _ => None,
            };
            let listed = self.listed_text("kernel_arg_base_type", index);
            let pointee = (listed.and_then(|ty| signature::pointee(ty, Vectors::OpenCl)))
                .or_else(|| syntax.pointee.as_ref().map(|ty| ty.as_pointee()).filter(|it| it.element.is_some()))
                .or_else(|| signature::pointee(&mangled.as_ref()?[index], Vectors::Cuda));
            let spelt = listed.or_else(|| Some(&mangled.as_ref()?[index]));
            let is_unsigned = syntax.ty.lanes == 1 && spelt.is_some_and(signature::is_unsigned);
            let declared = Declared { syntax, name, position, variable, referent, pointee, is_unsigned };
            arguments.push(self.at_entry(|this| this.parameter(&declared))?);
        }
        Ok(arguments)
    }

    /// A parameter's entry in one of the lists that OpenCL attaches to a kernel.
    fn listed_text(&self, list: &str, index: usize) -> Option<&'m str> {
        self.module.node(self.header.attributes.attachment(list))?.item(index)?.text()
    }

    fn parameter(&mut self, declared: &Declared<'m>) -> Outcome<Lanes> {
        if let Some(descriptor) = self.image_descriptor(declared) {
            return Ok(descriptor);
        }
        let attributes = &declared.syntax.attributes;
        let ty = attributes.pointee.as_ref().unwrap_or(&declared.syntax.ty);
        if ty.split().is_none() && attributes.pointee.is_some() {
            let bytes = Buffer { size: Some(ty.stride()), ..Buffer::new(&declared.name, Space::Constant) };
            let bytes = self.builder.add_buffer(bytes);
            self.record_argument(ty, ty.alignment, &[], &[]);
            let bytes = self.builder.buffer(bytes);
            return Ok(vec![self.private_copy(&declared.name, bytes, ty.stride())]);
        }
        let layout = split(ty)?;
        let mut values = self.fields(declared, ty, &layout);
        let alignment = attributes.pointee.as_ref().and(attributes.alignment()).unwrap_or(ty.alignment);
        self.record_argument(ty, alignment, &layout, &values);
        if attributes.pointee.is_some() {
            let slot = self.builder.stack_slot(&declared.name, ty.stride());
            self.initialise(slot, &layout, &values);
            return Ok(vec![slot]);
        }
        if let (Some(range), [value]) = (attributes.get("range"), &mut values[..]) {
            let bounds = range.split([' ', ',']).filter_map(|word| word.parse::<i128>().ok());
            let bounds: Vec<_> = bounds.map(|bound| bound as u64).collect();
            if !attributes.has("noundef") {
                *value = self.within(*value, &bounds);
            } else if let Some(holds) = self.is_within(*value, &bounds) {
                self.builder.assume(holds);
            }
        }
        Ok(values)
    }

    /// AMDGPU passes an image as its descriptor, or in OpenCL as the address of that.
    fn image_descriptor(&mut self, declared: &Declared<'m>) -> Option<Lanes> {
        let ty = Some(&declared.syntax.ty).filter(|_| self.module.target == Target::Amdgpu)?;
        let is_address = ty.pointer().is_some_and(|it| declared.referent.unwrap_or(it.referent) == Referent::Image);
        let uses_images = || self.module.outline.functions.keys().any(|name| name.starts_with("llvm.amdgcn.image."));
        let is_words = ty.count() == DESCRIPTOR_WORDS as u64 && ty.scalar().kind == Kind::Integer(32);
        if !(is_address || is_words && uses_images()) {
            return None;
        }
        // OpenCL's runtime puts the image's sizes and format after the descriptor.
        let count = if is_address { 2 * DESCRIPTOR_WORDS } else { DESCRIPTOR_WORDS };
        let mut lanes = images::declare(&mut self.builder, &declared.name, &declared.position, count);
        if is_address {
            let slot = self.builder.stack_slot(&format!("{}.descriptor", declared.name), 4 * count as u64);
            self.initialise(slot, &side_by_side(vec![Type::I32; count], 0), &lanes);
            lanes = vec![slot];
        }
        self.record_argument(ty, ty.alignment, &ty.split()?, &lanes);
        Some(lanes)
    }

    fn record_argument(&mut self, ty: &Shape, alignment: u64, layout: &[Lane], values: &[Value]) {
        let scalars = layout.iter().zip(values).map(|(lane, &value)| (lane.offset / 8, lane.bits, value)).collect();
        self.arguments.push(KernelArgument { size: ty.stride(), alignment, scalars });
    }

    /// Declares each scalar of the parameter.
    fn fields(&mut self, declared: &Declared<'m>, ty: &Shape, layout: &[Lane]) -> Lanes {
        let mut pointers = Vec::new();
        ty.visit_scalars(0, &mut |scalar, _| pointers.extend(scalar.pointer()));
        let mut pointers = pointers.into_iter();
        let mut names = rustc_hash::FxHashSet::default();
        let field = |(index, lane): (usize, &Lane)| {
            let is_whole = ty.lanes == 1 && !matches!(ty.kind, Kind::Struct(_) | Kind::Array(..));
            let number = if is_whole { String::new() } else { format!(".{index}") };
            let path = declared.variable.and_then(|variable| self.debug.field_path(variable, lane.offset));
            let path = path.filter(|path| (is_whole || !path.is_empty()) && names.insert(path.clone()));
            let name = format!("{}{}", declared.name, path.as_ref().unwrap_or(&number));
            let position = Some(format!("{}{number}", declared.position));
            let kind = match (lane.ty == Type::Pointer).then(|| pointers.next()).flatten() {
                Some(pointer) => {
                    let pointee = self.pointee(declared, lane.offset);
                    self.pointer_kind(declared, &name, pointer, pointee)
                }
                None if lane.is_float => ParameterKind::Float(lane.bits),
                None => ParameterKind::Integer(lane.bits),
            };
            let is_unsigned = matches!(kind, ParameterKind::Integer(2..))
                && (declared.is_unsigned
                    || declared.variable.is_some_and(|it| self.debug.is_unsigned(it, lane.offset)));
            let value: Value = self.builder.add_parameter(Parameter { name, position, kind, is_unsigned });
            self.builder.convert(value, Sign::Unsigned, lane.ty)
        };
        layout.iter().enumerate().map(field).collect()
    }

    /// What the pointer at `offset` bits of the parameter is declared to point to.
    fn pointee(&self, declared: &Declared<'m>, offset: u64) -> Option<Pointee> {
        let described = declared.variable.and_then(|variable| self.debug.pointee(variable, offset));
        let attributes = &declared.syntax.attributes;
        if attributes.pointee.is_some() || declared.syntax.ty.pointer().is_none() {
            return described;
        }
        let typed = described.or(declared.pointee);
        let alignment = attributes.alignment().or(typed.map(|it| it.alignment))?;
        Some(Pointee { element: typed.and_then(|it| it.element), alignment })
    }

    fn pointer_kind(
        &mut self,
        declared: &Declared<'m>,
        name: &str,
        pointer: Pointer,
        pointee: Option<Pointee>,
    ) -> ParameterKind {
        let referent = declared.referent.filter(|&it| it != Referent::Memory).unwrap_or(pointer.referent);
        // AMDGPU passes a sampler as a pointer to its descriptor.
        let is_described = self.module.target == Target::Amdgpu;
        let space = match (referent, self.module.target.space(pointer.space)) {
            (Referent::Image, _) => Space::Image,
            (Referent::Handle, space) if !is_described || space != Some(Space::Constant) => {
                return ParameterKind::Integer(64);
            }
            (_, Some(space @ (Space::Shared | Space::Constant))) => space,
            _ => Space::Global,
        };
        ParameterKind::Buffer(self.builder.add_buffer(Buffer {
            restrict: declared.syntax.attributes.has("noalias") && declared.syntax.attributes.pointee.is_none(),
            address_bits: self.address_bits(pointer.space),
            ..Buffer::new(name, space).holding(pointee.filter(|_| space != Space::Image))
        }))
    }
}

fn is_called(body: &Body, parameter: &syntax::Parameter) -> bool {
    let mut instructions = body.blocks.iter().flat_map(|block| &block.instructions);
    parameter.ty.pointer().is_some()
        && instructions.any(|instruction| match &instruction.operation {
            Operation::Call(syntax::Call { callee: Callee::Pointer(callee), .. }) => {
                matches!(&callee.value, Expression::Local(name) if *name == parameter.name)
            }
            _ => false,
        })
}
