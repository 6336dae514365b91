//! Variables, by storage class. Those that the host binds are in [`super::resources`].

use std::rc::Rc;

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::datum::{Datum, Target};
use super::layout::{Amount, Matrices};
use super::resources::Storage;
use super::types::{Sequence, Shape, Ty};
use super::{Result, Translator};
use crate::flow::Builder;
use crate::front::demangle;
use crate::front::label::Label;
use crate::front::spirv::instruction::{Id, Instruction};
use crate::front::spirv::reflection::{Role, Slot};
use crate::ir::{self, Action, BufferId, Space, Type, Value};

/// An `OpVariable`, typed or not.
pub struct Declaration {
    pub id: Id,
    pub pointer: Rc<Ty>,
    pub ty: Rc<Ty>,
    pub class: StorageClass,
    initializer: Option<Id>,
}

impl Translator<'_> {
    pub(super) fn declaration(&mut self, b: &mut Builder, it: &Instruction) -> Result<Declaration> {
        let pointer = self.ty(b, it.ty)?;
        let is_typed = it.is(Op::Variable);
        let ty = if is_typed { self.pointee(b, &pointer)? } else { self.ty(b, it.word(1))? };
        let class = StorageClass::from_u32(it.word(0)).ok_or("a variable of an unknown storage class")?;
        let initializer = it.operands.get(if is_typed { 1 } else { 2 }).copied();
        Ok(Declaration { id: it.result, pointer, ty, class, initializer })
    }

    pub(super) fn global_variable(&mut self, b: &mut Builder, it: &Instruction) -> Result<Datum> {
        use StorageClass::*;
        let variable = self.declaration(b, it)?;
        let is_bound = self.kernel.is_shader && variable.initializer.is_none();
        let address = match variable.class {
            StorageBuffer | Uniform | PushConstant => return self.resource(b, &variable),
            // LLVM's back end leaves a builtin in the storage class of the global that stood for it.
            _ if self.module.number(variable.id, Decoration::BuiltIn).is_some() => {
                self.builtin_variable(b, &variable)?
            }
            UniformConstant if is_bound => return self.resource(b, &variable),
            UniformConstant | CrossWorkgroup | DeviceOnlyALTERA | HostOnlyALTERA => {
                self.program_variable(b, &variable)?
            }
            Workgroup => self.shared_variable(b, &variable)?,
            Private | Function => match self.table(b, &variable) {
                Some(table) => return Ok(table),
                None => self.private_variable(b, &variable)?,
            },
            Input => self.builtin_variable(b, &variable)?,
            class => return Err(format!("a variable of storage class {class:?}").into()),
        };
        self.align(b, address, variable.id);
        Ok(Datum::pointer(variable.pointer, address, Target::Memory))
    }

    /// A variable whose address goes nowhere needs no memory.
    pub(super) fn local_variable(&mut self, b: &mut Builder, it: &Instruction) -> Result<Datum> {
        let variable = self.declaration(b, it)?;
        if variable.class != StorageClass::Function {
            return Err("a variable inside a function that is not the function's own".into());
        }
        if let Some(table) = self.table(b, &variable) {
            return Ok(table);
        }
        if self.module.usage.escaping.contains(&variable.id) || !variable.ty.fits_a_value() {
            let address = self.private_variable(b, &variable)?;
            self.align(b, address, variable.id);
            return Ok(Datum::pointer(variable.pointer, address, Target::Memory));
        }
        let name = self.module.name(variable.id).map(|name| name.trim_end_matches(".addr"));
        let types = variable.ty.value_types()?;
        let registers: Rc<[_]> = types.iter().map(|&ty| b.variable(ty, name)).collect();
        for (&register, &ty) in registers.iter().zip(&types) {
            let undefined = b.compute(ir::Op::Unset, &[], ty);
            b.set(register, undefined);
        }
        let datum = Datum::pointer(variable.pointer, b.constant(Type::Pointer, 0), Target::Registers(registers));
        variable.initializer.map_or(Ok(()), |initializer| self.store(b, &datum, initializer))?;
        Ok(datum)
    }

    /// A buffer that holds one object of this type.
    pub(super) fn allocate(&self, b: &mut Builder, name: &str, space: Space, ty: &Ty) -> BufferId {
        let buffer = self.add_buffer(b, name, space);
        let declared = &mut b.interface().buffers[buffer.index()];
        declared.element = ty.element();
        declared.align_to(ty.alignment);
        match ty.size {
            Some(Amount::Fixed(bytes)) => b.interface().buffers[buffer.index()].size = Some(bytes),
            Some(Amount::Open(bytes)) => b.at_entry(|b| b.effect(Action::Size(buffer, bytes))),
            None => {}
        }
        buffer
    }

    /// Gives the buffer that starts at `address` the alignment that `id` is decorated with.
    pub(super) fn align(&self, b: &mut Builder, address: Value, id: Id) {
        if let Some((&ir::Op::Buffer(buffer), _)) = b.computation(address)
            && let Some(bytes) = self.module.number(id, Decoration::Alignment)
        {
            // It overrides the type's, which a translator may have inferred from the accesses.
            let declared = &mut b.interface().buffers[buffer.index()];
            declared.alignment = 1;
            declared.align_to(bytes.into());
        }
    }

    /// OpenCL's local arrays are called `kernel.tile`, or by a mangled name.
    fn source_name(&self, variable: &Declaration, otherwise: &str) -> String {
        let is_block = self.module.has(variable.ty.id, Decoration::Block);
        let member = || self.module.name_of((variable.ty.id, Some(0))).filter(|_| is_block);
        let symbol = self
            .module
            .name(variable.id)
            .or_else(member)
            .map(str::to_owned)
            .or_else(|| Some(self.module.linkage(variable.id)?.0));
        let Some(name) = symbol.as_deref().map(demangle) else { return format!("{otherwise}{}", variable.id) };
        let is_word = |part: &&str| part.starts_with(|c: char| c.is_alphabetic() || c == '_') && *part != "addr";
        name.rsplit(['.', ':']).find(is_word).unwrap_or(&name).to_owned()
    }

    /// One constant buffer stands for every thread's copy, in every call.
    fn table(&mut self, b: &mut Builder, variable: &Declaration) -> Option<Datum> {
        let address = match self.tables.get(&variable.id) {
            Some(&address) => address,
            None => {
                let contents = self.contents(b, *self.module.usage.tables.get(&variable.id)?, &variable.ty)?;
                let buffer = self.allocate(b, &self.source_name(variable, "table"), Space::Constant, &variable.ty);
                b.interface().buffers[buffer.index()].contents = Some(contents);
                b.at_entry(|b| b.buffer(buffer))
            }
        };
        self.tables.insert(variable.id, address);
        let is_stored = b.variable(Type::BOOL, None);
        let at_first = b.constant(Type::BOOL, variable.initializer.is_some().into());
        b.set(is_stored, at_first);
        Some(Datum::pointer(Rc::clone(&variable.pointer), address, Target::Table(is_stored)))
    }

    fn private_variable(&mut self, b: &mut Builder, variable: &Declaration) -> Result<Value> {
        let buffer = self.allocate(b, &self.source_name(variable, "local"), Space::Private, &variable.ty);
        let address = b.buffer(buffer);
        if let Some(initializer) = variable.initializer {
            self.store(b, &Datum::pointer(Rc::clone(&variable.pointer), address, Target::Memory), initializer)?;
        }
        Ok(address)
    }

    /// Only a constant keeps its initial contents: an earlier launch may have changed any other.
    fn program_variable(&mut self, b: &mut Builder, variable: &Declaration) -> Result<Value> {
        let is_constant =
            variable.class == StorageClass::UniformConstant || self.module.has(variable.id, Decoration::Constant);
        let initializer = variable.initializer.filter(|_| is_constant);
        let contents = initializer.map(|initializer| self.contents(b, initializer, &variable.ty));
        if contents == Some(None) {
            // It holds addresses or specialization constants, and no thread can tell a copy from the original.
            return self.private_variable(b, variable);
        }
        let space = if is_constant { Space::Constant } else { Space::Global };
        let buffer = self.allocate(b, &self.source_name(variable, "global"), space, &variable.ty);
        let declared = &mut b.interface().buffers[buffer.index()];
        declared.contents = contents.flatten();
        declared.size.take_if(|&mut bytes| bytes == 0);
        Ok(b.buffer(buffer))
    }

    fn shared_variable(&mut self, b: &mut Builder, variable: &Declaration) -> Result<Value> {
        let name = self.source_name(variable, "shared");
        let ty = &variable.ty;
        let is_extern =
            ty.fixed_size() == Some(0) || self.module.linkage(variable.id).is_some_and(|(_, imported)| imported);
        let buffer = if let Some(label) = self.shared_argument(ty) {
            self.buffer_parameter(b, label, Space::Shared)
        } else if is_extern {
            self.named_storage(b, Storage::ExternShared, &name, |this, b| this.add_buffer(b, &name, Space::Shared))
        } else if self.module.has(ty.id, Decoration::Block) {
            let buffer = self.named_storage(b, Storage::SharedBlocks, &name, |this, b| {
                let buffer = this.add_buffer(b, &name, Space::Shared);
                b.interface().buffers[buffer.index()].size = Some(0);
                buffer
            });
            let size = &mut b.interface().buffers[buffer.index()].size;
            *size = size.zip(ty.fixed_size()).map(|(others, own)| others.max(own));
            buffer
        } else {
            self.allocate(b, &name, Space::Shared, ty)
        };
        // OpenCL has no initial values here, though a translator may write one.
        let initializer = variable.initializer.and_then(|id| self.module.globals.get(&id));
        if self.kernel.is_shader && initializer.is_some_and(|it| it.is(Op::ConstantNull)) {
            b.interface().buffers[buffer.index()].zeroed = true;
        }
        Ok(b.buffer(buffer))
    }

    /// clspv turns a `local` pointer parameter into an array whose length is a specialization constant.
    fn shared_argument(&self, ty: &Ty) -> Option<Label> {
        let Shape::Sequence(Sequence { length: Some(Amount::Open(_)), .. }) = ty.shape else { return None };
        let number = self.module.number(self.module.globals[&ty.id].word(1), Decoration::SpecId)?;
        let Role::Argument { index, name, .. } = self.role(Slot::Length(number))? else { return None };
        Some(Label::argument(*index, Some(name)))
    }

    /// A stack slot, so that the components which are never used disappear, and do not count as read.
    fn builtin_variable(&mut self, b: &mut Builder, variable: &Declaration) -> Result<Value> {
        let builtin = self.module.number(variable.id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let name = builtin.map_or_else(|| self.source_name(variable, "input"), |builtin| format!("{builtin:?}"));
        let types = variable.ty.value_types()?;
        let first = b.value_count();
        let lanes = (self.geometry.variable(b, name.trim_start_matches("__spirv_"), &types))
            .unwrap_or_else(|| b.unknowns(&name, &types));
        for value in (first..b.value_count()).map(Value::new) {
            if matches!(b.computation(value), Some((ir::Op::Builtin(_), _))) {
                b.info(value).origin = Some(format!("BuiltIn {name}").into());
            }
        }
        let slot = self.allocate(b, &name, Space::Private, &variable.ty);
        let address = b.buffer(slot);
        self.write(b, address, None, &variable.ty, Matrices::Natural, &lanes)?;
        Ok(address)
    }
}
