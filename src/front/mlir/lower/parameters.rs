//! The parameters of a kernel, and the buffers that it declares.

use super::{Address, Item, Lowering, View};
use crate::flow::Builder;
use crate::front::label::Label;
use crate::front::mlir::syntax::{Attribute, Definition, Operation, Type};
use crate::intrinsics::nvptx::DYNAMIC_SHARED_ALIGNMENT;
use crate::ir::{self, *};

/// A memref fits in memory, which bounds its sizes and strides.
const MAX_BYTES: u64 = 1 << 48;
const NO_SIGNED_WRAP: Flags = Flags { nsw: true, ..Flags::NONE };

impl Lowering<'_> {
    /// The arguments of a function's body: its parameters, and then the memory that a `gpu.func` declares.
    pub(super) fn parameters(&mut self, function: &Operation) -> Option<Vec<Item>> {
        let arguments = &function.entry(0)?.arguments;
        let declared = match function.ty("function_type") {
            Some(Type::Function(signature)) if function.is("gpu.func") => signature.inputs.len(),
            _ => arguments.len(),
        };
        let (parameters, attributions) = arguments.split_at_checked(declared)?;
        let mut items = Vec::new();
        for (position, parameter) in parameters.iter().enumerate() {
            let attributes = function.attribute("arg_attrs").and_then(|all| all.items().get(position));
            items.push(self.argument(parameter, position, attributes.unwrap_or(&Attribute::Unit))?);
        }
        self.describe_tensor_maps(&mut items)?;
        self.declare_bindings(function);
        items.extend(self.attributions(function, attributions)?);
        Some(items)
    }

    fn argument(&mut self, definition: &Definition, position: usize, attributes: &Attribute) -> Option<Item> {
        let label = Label::argument(position, definition.name.of_source());
        let ty = definition.ty.as_ref()?;
        if let Some(pointee) = attributes.field("llvm.byval").or(attributes.field("llvm.byref")) {
            let fields = self.parameter(label.clone(), pointee.ty()?)?;
            let slot = self.b.stack_slot(&label.name, fields.ty.size()?);
            return self.store(&Address::new(&[slot]), &fields).map(|()| Item::new(ty.clone(), slot));
        }
        let first_buffer = self.b.interface().buffers.len();
        let item = self.parameter(label, ty)?;
        let restrict = attributes.field("llvm.noalias").is_some();
        let alignment = ["llvm.align", "tt.divisibility"].iter().find_map(|name| attributes.field(name)?.integer());
        for buffer in &mut self.b.interface().buffers[first_buffer..] {
            buffer.restrict = restrict;
            buffer.align_to(alignment.unwrap_or(1) as u64);
        }
        // Triton compiles a kernel anew for the integers that are multiples of 16.
        if let (Type::Integer(_), Some(Attribute::Integer(factor @ 2..))) = (ty, attributes.field("tt.divisibility")) {
            let rest = self.b.binary_constant(BinaryOp::Rem(Sign::Signed), item.scalar()?, *factor as u64);
            assume(&mut self.b, Comparison::Equal, rest, 0);
        }
        Some(item)
    }

    /// Declares a value that the host chooses.
    pub fn parameter(&mut self, label: Label, ty: &Type) -> Option<Item> {
        let scalars = match ty {
            Type::MemRef(memref) => {
                let (buffer, start) = self.buffer_parameter(label.clone(), ty, Some(&memref.element));
                let dynamic =
                    |b: &mut Builder, field| Some(label.field(None, field).declare(b, ParameterKind::Integer(64)));
                let view = View::described(&mut self.b, Address::new(&[start]), memref, dynamic);
                let Some(view) = view else { return Some(Item::opaque(ty.clone())) };
                self.give_size(buffer, &view);
                return view.item(&self.b, ty).or_else(|| Some(Item::opaque(Type::Opaque("memref".into()))));
            }
            Type::Descriptor(block) => {
                let (_, start) = self.buffer_parameter(label, ty, Some(&block.element));
                return Some(Item::new(ty.clone(), start));
            }
            Type::Pointer(_) if ty.scalar().is_some() => vec![self.buffer_parameter(label, ty, ty.pointee()).1],
            Type::Struct(_) | Type::Array(_) | Type::Vector(_) if ty.scalars().is_some() => {
                let mut scalars = Vec::new();
                for (index, member) in members(ty).iter().enumerate() {
                    scalars.extend(self.parameter(label.field(None, index), member)?.scalars(&mut self.b)?);
                }
                scalars
            }
            _ => match ty.scalar() {
                Some(scalar) if ty.is_float() => vec![label.declare(&mut self.b, ParameterKind::Float(scalar.bits()))],
                Some(scalar) => vec![label.declare(&mut self.b, ParameterKind::Integer(scalar.bits()))],
                None => return Some(Item::unknown(&mut self.b, ty, &label.name)),
            },
        };
        Item::of_scalars(&self.b, ty, &scalars).or_else(|| Some(Item::unknown(&mut self.b, ty, "a parameter")))
    }

    pub fn buffer_parameter(&mut self, label: Label, ty: &Type, contents: Option<&Type>) -> (BufferId, Value) {
        let space = ty.space().filter(|&space| space != Space::Private).unwrap_or(Space::Global);
        let buffer = self.buffer(&label.name, space, contents, None);
        (buffer, label.declare(&mut self.b, ParameterKind::Buffer(buffer)))
    }

    pub fn buffer(&mut self, name: &str, space: Space, contents: Option<&Type>, size: Option<u64>) -> BufferId {
        let has_short_addresses =
            |module: &&Operation| module.word("llvm.data_layout").is_some_and(|it| it.contains("p3:32"));
        let address_bits =
            if space == Space::Shared && self.site.path.iter().any(has_short_addresses) { 32 } else { 64 };
        let element = contents.and_then(Type::buffer_element);
        let pointee = Pointee { element, alignment: contents.and_then(Type::alignment).unwrap_or(1) };
        self.b.add_buffer(Buffer { size, address_bits, ..Buffer::new(name, space).holding(Some(pointee)) })
    }

    /// The start of the buffer that a module declares by this name. Only a true constant has `contents`.
    pub fn global(
        &mut self,
        name: &str,
        space: Option<Space>,
        ty: &Type,
        size: Option<u64>,
        contents: impl FnOnce() -> Option<Vec<u8>>,
    ) -> Value {
        if let Some(&known) = self.globals.get(name) {
            return known;
        }
        let contents = contents();
        let space = if contents.is_some() { Space::Constant } else { space.unwrap_or(Space::Global) };
        let buffer = self.buffer(name, space, Some(ty), size);
        let alignment = self.symbol(name).and_then(|global| global.integer("alignment"));
        let declared = &mut self.b.interface().buffers[buffer.index()];
        declared.contents = contents;
        declared.align_to(alignment.unwrap_or(1) as u64);
        let start = self.start_of(buffer);
        self.globals.insert(name.to_owned(), start);
        start
    }

    /// The start of a buffer, as a value that can be used anywhere.
    pub fn start_of(&mut self, buffer: BufferId) -> Value {
        self.b.at_entry(|b| b.buffer(buffer))
    }

    /// The one buffer behind all shared memory whose size the launch chooses.
    pub fn dynamic_shared(&mut self, name: &str) -> BufferId {
        const NAME: &str = "dynamic_shared";
        let buffers = &mut self.b.interface().buffers;
        let known = buffers.iter().position(|it| it.space == Space::Shared && it.aliases.iter().any(|it| it == NAME));
        let buffer = known.map_or_else(|| self.buffer(name, Space::Shared, None, None), BufferId::new);
        self.b.interface().buffers[buffer.index()].align_to(DYNAMIC_SHARED_ALIGNMENT);
        let Buffer { name: first, aliases, .. } = &mut self.b.interface().buffers[buffer.index()];
        for alias in [NAME, name] {
            if (alias == NAME || alias != first) && !aliases.iter().any(|it| it == alias) {
                aliases.push(alias.to_owned());
            }
        }
        buffer
    }

    /// Makes the buffer just large enough for the view.
    pub fn give_size(&mut self, buffer: BufferId, view: &View) {
        let b = &mut self.b;
        let bytes = extent(b, view);
        match b.constant_of(bytes) {
            Some(bytes) => b.interface().buffers[buffer.index()].size = Some(bytes),
            None => {
                view.sizes.iter().for_each(|&size| assume(b, Comparison::LessEqual(Sign::Unsigned), size, MAX_BYTES));
                assume(b, Comparison::LessEqual(Sign::Unsigned), bytes, MAX_BYTES);
                b.effect(Action::Size(buffer, bytes));
            }
        }
    }

    /// The memory that a `gpu.func` or `gpu.launch` declares: that of the block, and then that of each thread.
    pub fn attributions(&mut self, owner: &Operation, definitions: &[Definition]) -> Option<Vec<Item>> {
        let shared = owner.integer("workgroup_attributions").unwrap_or(0);
        let declare = |(definition, index): (&Definition, i64)| {
            let space = if index < shared { Space::Shared } else { Space::Private };
            let name = definition.name.of_source().map_or_else(|| format!("{}{index}", space.name()), str::to_owned);
            self.allocate(&name, space, definition.ty.as_ref()?, &[])
        };
        definitions.iter().zip(0..).map(declare).collect()
    }

    /// A new memref. `dynamic` holds what its type leaves open.
    pub fn allocate(&mut self, name: &str, space: Space, ty: &Type, dynamic: &[Value]) -> Option<Item> {
        let memref = ty.memref()?;
        let mut dynamic = dynamic.iter().copied();
        let buffer = self.buffer(name, space, Some(&memref.element), None);
        let start = Address::new(&[self.start_of(buffer)]);
        let view = View::described(&mut self.b, start, memref, |_, _| dynamic.next())?;
        // Only a size that the host has chosen is the same for the whole launch.
        let bytes = extent(&mut self.b, &view);
        if self.b.constant_of(bytes).is_some() || self.is_on_host {
            self.give_size(buffer, &view);
        }
        view.item(&self.b, ty)
    }
}

fn members(ty: &Type) -> Vec<Type> {
    match ty {
        Type::Struct(it) => it.fields.iter().map(|(field, _)| field.clone()).collect(),
        Type::Array(it) => vec![it.element.clone(); it.length as usize],
        _ => vec![ty.element().clone(); super::count(ty.shape()) as usize],
    }
}

fn assume(b: &mut Builder, how: Comparison, value: Value, limit: u64) {
    let holds = b.compare_constant(how, value, limit);
    if b.constant_of(holds).is_none() {
        b.assume(holds);
    }
}

/// The bytes from the base of a view to the end of its last element.
fn extent(b: &mut Builder, view: &View) -> Value {
    let exactly = |b: &mut Builder, op, x, y| b.compute(Op::Binary(op, NO_SIGNED_WRAP), &[x, y], ir::Type::I64);
    let [zero, one, element] = [0, 1, view.element_bytes].map(|it| b.constant(ir::Type::I64, it));
    let elements = if view.is_dense {
        view.sizes.iter().fold(one, |count, &size| exactly(b, BinaryOp::Mul, count, size))
    } else {
        let mut lowest = view.offset;
        let mut highest = view.offset;
        let mut is_empty = b.constant(ir::Type::BOOL, 0);
        for (&size, &stride) in view.sizes.iter().zip(&view.strides) {
            let steps = b.binary(BinaryOp::Sub, size, one);
            let reach = exactly(b, BinaryOp::Mul, steps, stride);
            let (down, up) = match b.constant_of(stride) {
                Some(stride) if stride as i64 >= 0 => (zero, reach),
                _ => [BinaryOp::Min, BinaryOp::Max].map(|op| b.binary(op(Sign::Signed), reach, zero)).into(),
            };
            (lowest, highest) = (exactly(b, BinaryOp::Add, lowest, down), exactly(b, BinaryOp::Add, highest, up));
            let has_none = b.compare(Comparison::Equal, size, zero);
            is_empty = b.binary(BinaryOp::Or, is_empty, has_none);
        }
        assume(b, Comparison::LessEqual(Sign::Unsigned), lowest, MAX_BYTES);
        let elements = exactly(b, BinaryOp::Add, highest, one);
        b.select(is_empty, zero, elements)
    };
    exactly(b, BinaryOp::Mul, elements, element)
}
