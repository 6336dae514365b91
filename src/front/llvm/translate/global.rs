//! The address of each global: a buffer, a stack slot for what each thread has its own copy of, or a function.

use super::{Outcome, Stop, Translator, lane_types, split};
use crate::flow::Subject;
use crate::front::demangle;
use crate::front::llvm::module::Target;
use crate::front::llvm::scan::MAX_NESTING;
use crate::front::llvm::syntax::{Expression, Global, Operand};
use crate::front::llvm::types::{Kind, Referent, Shape};
use crate::intrinsics::{nvptx, opencl};
use crate::ir::{Buffer, BufferId, Space, Type, Value};

/// A larger constant is taken to hold anything.
const MAX_CONTENTS: u64 = 1 << 22;
/// A definition with one of these may not be the one that the program ends up with.
const REPLACEABLE: &[&str] = &["externally_initialized", "weak", "linkonce", "common", "extern_weak"];

impl<'m> Translator<'m> {
    pub(super) fn global(&mut self, symbol: &'m str) -> Outcome<Value> {
        if let Some(&address) = self.globals.get(symbol) {
            return Ok(address);
        }
        if self.global_depth > MAX_NESTING / 4 {
            return Err(Stop::Unsupported(format!("the chain of initialisers that leads to `{symbol}`")));
        }
        if let Some(stub) = self.host().and_then(|calls| calls.stub(symbol)).filter(|stub| *stub != symbol) {
            return self.global(stub);
        }
        self.global_depth += 1;
        let address = match (self.module.global(symbol), self.module.function_address(symbol)) {
            (Ok(Some(global)), _) => self.at_entry(|this| this.variable(symbol, global)),
            (Ok(None), Some(address)) => Ok(self.builder.at_entry(|it| it.constant(Type::Pointer, address))),
            (Ok(None), None) => Err(Stop::Invalid(format!("`@{symbol}` is never defined"))),
            (Err(fault), _) => Err(fault.into()),
        };
        self.global_depth -= 1;
        address.inspect(|&address| _ = self.globals.insert(symbol, address))
    }

    /// [`crate::flow::Builder::at_entry`] for code that needs the whole translator.
    pub(super) fn at_entry<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let resume = self.builder.switch_to_entry();
        let result = emit(self);
        self.builder.switch_to(resume);
        result
    }

    fn variable(&mut self, symbol: &'m str, global: &'m Global) -> Outcome<Value> {
        let has = |word: &&str| global.attributes.has(word);
        if let Some(aliased) = global.initial.as_ref().filter(|_| has(&"alias")) {
            return self.scalar(aliased);
        }
        if opencl::is_variable(symbol) || symbol.starts_with("__spirv_BuiltIn") {
            return self.builtin_variable(symbol, &global.ty);
        }
        let space = match self.module.target.space(global.space) {
            _ if ["texture", "surface"].iter().any(|key| self.kernel.annotations.get(symbol, key).is_some()) => {
                Space::Image
            }
            Some(Space::Shared) => Space::Shared,
            _ if has(&"constant") => Space::Constant,
            Some(space) if global.space != 0 => space,
            _ if global.space == 0 && self.header.attributes.has("hlsl.shader") => Space::Private,
            _ => Space::Global,
        };
        let is_fixed =
            (has(&"constant") && space == Space::Constant || space == Space::Private) && !REPLACEABLE.iter().any(has);
        let is_given = |it: &&Operand| !matches!(it.value, Expression::Undefined | Expression::Unknown);
        let initial = global.initial.as_ref().filter(is_given).filter(|_| is_fixed);
        let name = self.debug.global_name(global).map_or_else(|| plain_name(symbol), str::to_owned);
        let contents = initial.filter(|_| space == Space::Constant).and_then(contents);
        // A table of addresses has no constant bytes. Each thread gets a copy, which nothing writes.
        if let (Some(initial), None, Some(layout)) = (initial, &contents, global.ty.split()) {
            let slot = self.builder.stack_slot(&name, global.ty.stride());
            self.globals.insert(symbol, slot);
            let values = self.operand(initial)?;
            self.initialise(slot, &layout, &values);
            return Ok(slot);
        }
        let is_open_ended = global.initial.is_none()
            && matches!(&global.ty.kind, Kind::Struct(fields)
                if fields.last().is_some_and(|(_, last)| matches!(last.kind, Kind::Array(0, _))));
        let is_sized = global.ty.size > 0 && !is_open_ended && space != Space::Image;
        let mut declared = global.ty.as_variable(global.attributes.alignment());
        declared.element = self.debug.global_element(global).and_then(|it| it.element).or(declared.element);
        let buffer = Buffer {
            size: is_sized.then(|| global.ty.stride()),
            rows: global.ty.lengths().skip(1).collect(),
            contents,
            address_bits: self.address_bits(global.space),
            ..Buffer::new(name, space).holding(Some(declared))
        };
        let is_external = global.initial.is_none() && self.module.target == Target::Nvptx;
        let id = match space {
            Space::Shared if !is_sized || is_external => self.dynamic_shared(buffer),
            _ => self.builder.add_buffer(buffer),
        };
        if symbol.starts_with("llvm.amdgcn.") && symbol.ends_with(".lds") {
            self.builder
                .caveat(Subject::Buffer(id), "shared arrays that the compiler merged are one buffer for bounds");
        }
        Ok(self.builder.buffer(id))
    }

    pub(super) fn address_bits(&self, space: u32) -> u32 {
        if self.module.layout.pointer(space, Referent::Memory).index_bits <= 32 { 32 } else { 64 }
    }

    /// All the arrays whose size the launch gives start at one address.
    fn dynamic_shared(&mut self, mut buffer: Buffer) -> BufferId {
        if self.module.target == Target::Nvptx {
            buffer.align_to(nvptx::DYNAMIC_SHARED_ALIGNMENT);
        }
        let Some(id) = self.dynamic_shared else {
            return *self.dynamic_shared.insert(self.builder.add_buffer(Buffer { size: None, ..buffer }));
        };
        let first = &mut self.builder.interface().buffers[id.index()];
        first.align_to(buffer.alignment);
        if first.name != buffer.name && !first.aliases.contains(&buffer.name) {
            first.aliases.push(buffer.name);
        }
        id
    }

    /// SPIR-V's ids and sizes can be globals.
    fn builtin_variable(&mut self, symbol: &str, ty: &Shape) -> Outcome<Value> {
        let layout = split(ty)?;
        let types = lane_types(ty)?;
        let first = self.builder.value_count();
        let values =
            opencl::variable(&mut self.builder, symbol, &types).filter(|it| self.builder.have_types(it, &types));
        let values = values.unwrap_or_else(|| self.builder.unknowns(symbol, &types));
        self.mark_origins(first, || format!("@{symbol}"));
        let slot = self.builder.stack_slot(symbol, ty.stride());
        self.initialise(slot, &layout, &values);
        Ok(slot)
    }
}

/// Without the function that a static variable is local to.
fn plain_name(symbol: &str) -> String {
    let name = demangle(symbol);
    let is_word = |part: &&str| part.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let local = match symbol.split_once('.') {
        _ if symbol.starts_with("_ZZ") => name.rsplit("::").next(),
        Some((function, variable)) if !["", "llvm"].contains(&function) => Some(variable).filter(is_word),
        _ => None,
    };
    local.unwrap_or(&name).to_owned()
}

/// The bytes of a constant, if it is made of numbers alone.
fn contents(constant: &Operand) -> Option<Vec<u8>> {
    let mut bytes = vec![0; Some(constant.ty.stride()).filter(|&size| size <= MAX_CONTENTS)? as usize];
    write_constant(constant, &mut bytes)?;
    Some(bytes)
}

fn write_constant(constant: &Operand, bytes: &mut [u8]) -> Option<()> {
    let ty = &constant.ty;
    let mut write_member = |index: u64, member: &Operand| {
        let (_, offset, _) = ty.member(index).filter(|_| ty.count() == 1 || member.ty.bits().is_multiple_of(8))?;
        write_constant(member, bytes.get_mut(offset as usize..)?)
    };
    match &constant.value {
        Expression::Zero | Expression::Undefined => {}
        Expression::Aggregate(members) => (0..).zip(members).try_for_each(|(index, it)| write_member(index, it))?,
        Expression::Splat(member) => (0..ty.count()).try_for_each(|index| write_member(index, member))?,
        Expression::Bytes(text) => bytes.get_mut(..text.len())?.copy_from_slice(text),
        Expression::Bits(bits) => {
            let size = ty.size as usize;
            bytes.get_mut(..size)?.copy_from_slice(bits.to_le_bytes().get(..size)?);
        }
        _ => return None,
    }
    Some(())
}
