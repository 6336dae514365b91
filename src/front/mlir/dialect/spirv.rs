//! The `spirv` dialect: its variables and memory. Any other operation is the SPIR-V instruction of its name.

use super::{Row, constant, llvm, look_up};
use crate::front::label::Label;
use crate::front::mlir::lower::{Address, Item, Lowered, Lowering, Use, nothing, one};
use crate::front::mlir::syntax::{Attribute, Operation, Type};
use crate::intrinsics::opencl::Geometry;
use crate::intrinsics::table::row;
use crate::ir::{Op, Space, Value};

pub const ROWS: &[Row] = &[
    row("spirv.mlir.addressof", "a variable that the module declares", |cx, call| {
        let variable = cx.symbol(call.word("variable")?)?;
        one(Item::new(variable.ty("type")?.clone(), cx.spirv_variable(variable)?))
    }),
    row("spirv.mlir.referenceof", "a specialisation constant: a parameter if it has an id", specialised),
    row("spirv.Variable", "a stack slot", |cx, call| {
        let ty = call.result_type()?;
        let slot = cx.b.stack_slot(call.result_name(), ty.pointee()?.size()?);
        call.operands.iter().try_for_each(|initial| cx.store(&Address::new(&[slot]), initial))?;
        one(Item::new(ty.clone(), slot))
    }),
    row("spirv.Load", "a load", |cx, call| {
        one(cx.load(&Address::new(&[call.scalar(0)?]), call.operands[0].ty.pointee()?)?)
    }),
    row("spirv.Store", "a store", |cx, call| {
        cx.store(&Address::new(&[call.scalar(0)?]), call.operands.get(1)?).and_then(|()| nothing())
    }),
    row(
        "spirv.AccessChain spirv.InBoundsAccessChain spirv.PtrAccessChain spirv.InBoundsPtrAccessChain",
        "the address of a member",
        |cx, call| {
            let (pointer, indices) = call.operands.split_first()?;
            let Type::Pointer(from) = &pointer.ty else { return None };
            let stay = (!call.name.contains("Ptr")).then(|| cx.integer(64, 0));
            let indices: Vec<_> = stay.into_iter().chain(indices.iter().cloned()).collect();
            let (address, pointee) = llvm::member(cx, pointer, from.pointee.as_ref()?, &indices)?;
            one(Item { ty: Type::pointer(Some(pointee), from.space.clone()), data: address.data })
        },
    ),
    row("spirv.*", "the instruction of that name", instruction),
];

/// As SPIR-V numbers them.
const SCOPES: &[&str] = &["CrossDevice", "Device", "Workgroup", "Subgroup", "Invocation", "QueueFamily"];
const GROUP_OPERATIONS: &[&str] = &["Reduce", "InclusiveScan", "ExclusiveScan", "ClusteredReduce"];
const SEMANTICS: &[(&str, i64)] = &[
    ("Acquire", 0x2),
    ("Release", 0x4),
    ("AcquireRelease", 0x8),
    ("SequentiallyConsistent", 0x10),
    ("UniformMemory", 0x40),
    ("SubgroupMemory", 0x80),
    ("WorkgroupMemory", 0x100),
    ("CrossWorkgroupMemory", 0x200),
    ("ImageMemory", 0x800),
];

/// Attributes that are operands of the instruction, in their order there.
const ENUMERATIONS: &[&str] = &[
    "execution_scope",
    "group_operation",
    "memory_scope",
    "memory_semantics",
    "semantics",
    "equal_semantics",
    "unequal_semantics",
];

impl Lowering<'_> {
    /// Declares the variables that stand for the arguments of a kernel that has been lowered for Vulkan.
    pub fn declare_bindings(&mut self, function: &Operation) {
        let neighbours = function.is("spirv.func").then(|| self.site.neighbours()).into_iter().flatten();
        let mut arguments: Vec<_> = neighbours.filter_map(|it| Some((self.argument_position(it)?, it))).collect();
        arguments.sort_by_key(|&(position, _)| position);
        for (_, variable) in arguments {
            self.spirv_variable(variable);
        }
    }

    fn argument_position(&self, variable: &Operation) -> Option<usize> {
        variable.symbol()?.strip_prefix(self.site.kernel().symbol()?)?.strip_prefix("_arg_")?.parse().ok()
    }

    fn spirv_variable(&mut self, variable: &Operation) -> Option<Value> {
        let name = variable.symbol()?;
        let ty = variable.ty("type")?;
        let contents = ty.pointee()?;
        if let Some(&known) = self.globals.get(name) {
            return Some(known);
        }
        let position = self.argument_position(variable).map(|position| format!("arg{position}"));
        let label = Label { name: name.to_owned(), position };
        let size = contents.fixed_size();
        let start = match (variable.word("built_in"), contents) {
            (Some(builtin), _) => {
                let geometry = Geometry::declared(&mut self.b);
                let types = contents.scalars()?;
                let values = self.b.at_entry(|b| geometry.variable(b, builtin, &types))?;
                self.slot_of(name, contents, &values)?
            }
            (None, Type::Struct(it))
                if let (Some(_), [(only, _)]) = (&label.position, &it.fields[..])
                    && only.scalar().is_some() =>
            {
                let value = self.parameter(label, only)?.scalar()?;
                self.slot_of(name, only, &[value])?
            }
            _ if variable.has("descriptor_set") || variable.attribute("binding").is_some() => {
                self.bound_buffer(variable, label, ty)?
            }
            _ => self.global(name, ty.space().or(Some(Space::Constant)), contents, size, || None),
        };
        self.globals.insert(name.to_owned(), start);
        Some(start)
    }

    /// The start of the buffer on a variable's binding, which other variables may name too.
    fn bound_buffer(&mut self, variable: &Operation, label: Label, ty: &Type) -> Option<Value> {
        let size = ty.pointee()?.fixed_size();
        let set = variable.integer("descriptor_set").unwrap_or(0);
        let key = variable.integer("binding").map(|binding| format!("binding {set} {binding} {:?}", ty.space()));
        if let Some(&start) = key.as_ref().and_then(|key| self.globals.get(key)) {
            let (&Op::Buffer(buffer), _) = self.b.computation(start)? else { return None };
            let shared = &mut self.b.interface().buffers[buffer.index()];
            shared.aliases.push(label.name);
            shared.size = shared.size.zip(size).map(|(others, own)| others.max(own));
            return Some(start);
        }
        let (buffer, start) = self.buffer_parameter(label, ty, ty.pointee());
        self.b.interface().buffers[buffer.index()].size = size;
        self.globals.extend(key.map(|key| (key, start)));
        Some(start)
    }

    /// A stack slot that holds these values from the start. Later passes turn it back into them.
    fn slot_of(&mut self, name: &str, ty: &Type, values: &[Value]) -> Option<Value> {
        let slot = self.b.stack_slot(name, ty.size()?);
        self.b.at_entry(|b| Address::new(&[slot]).store(b, values));
        Some(slot)
    }
}

fn specialised(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let name = call.word("spec_const")?;
    let ty = call.result_type()?;
    let declaration = cx.symbol(name)?;
    if declaration.attribute("spec_id").is_none() {
        return one(constant::item(cx, declaration.attribute("default_value")?, ty, name)?);
    }
    let value = match cx.globals.get(name) {
        Some(&known) => known,
        None => cx.parameter(Label { name: name.to_owned(), position: None }, ty)?.scalar()?,
    };
    cx.globals.insert(name.to_owned(), value);
    one(Item::new(ty.clone(), value))
}

fn instruction(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let name = match call.mnemonic().split_once('.') {
        Some(("GL" | "CL", name)) => name.to_owned(),
        Some((vendor, name)) => format!("{name}{vendor}"),
        None => call.mnemonic().to_owned(),
    };
    let mut operands = call.operands.clone();
    let codes = ENUMERATIONS.iter().filter_map(|&key| Some(code(key, call.attribute(key)?)));
    let codes = codes.map(|code| Some(cx.integer(32, code?))).collect::<Option<Vec<_>>>()?;
    let after_pointer = usize::from(name.starts_with("Atomic")).min(operands.len());
    operands.splice(after_pointer..after_pointer, codes);
    let results: Vec<_> = call.results.iter().map(|_| result_type(&name, call)).collect::<Option<_>>()?;
    let is_exotic = |ty: &Type| ty.is_float() && !ty.is_ieee();
    (!results.iter().chain(operands.iter().map(|it| &it.ty)).any(is_exotic)).then_some(())?;
    cx.instruction(&name, &operands, &results)
}

fn code(key: &str, value: &Attribute) -> Option<i64> {
    if key.ends_with("semantics") {
        let named = SEMANTICS.iter().filter(|(name, _)| value.mentions(name)).map(|(_, bit)| bit).sum();
        return value.integer().or(Some(named));
    }
    let cases = if key.ends_with("scope") { SCOPES } else { GROUP_OPERATIONS };
    value.integer().or_else(|| cases.iter().position(|&case| value.word() == Some(case)).map(|it| it as i64))
}

/// Custom forms often name the type of an operand only.
fn result_type(name: &str, call: &Use<'_>) -> Option<Type> {
    let first = call.operands.first().map(|operand| &operand.ty);
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let fixed = [("GroupNonUniformElect", 1), ("GroupNonUniformAllEqual", 1), ("GroupNonUniformBallot", 32)];
    Some(match look_up(&fixed, name) {
        Some(1) => Type::BOOL,
        Some(bits) => Type::vector(&[4], Type::Integer(bits)),
        None if has(&["Equal", "Than", "IsNan", "IsInf", "IsFinite", "Ordered", "Unordered"]) => {
            first?.with_element(Type::BOOL)
        }
        None if has(&["Shift", "BitField", "VectorInsert"]) => first?.clone(),
        None if has(&["VectorExtract"]) => first?.element().clone(),
        None if has(&["Atomic"]) => first?.pointee()?.clone(),
        None if has(&["Carry", "Borrow", "Extended"]) => Type::structure([first?.clone(), first?.clone()]),
        None => call.result_type().or(first)?.clone(),
    })
}
