//! The parameters of an OpenCL kernel.

use spirv::{Decoration, FunctionParameterAttribute as Attribute, Op};

use super::datum::{Datum, Target};
use super::fields::{Field, Known};
use super::layout::Matrices;
use super::memory::copy;
use super::types::Ty;
use super::{Result, Translator};
use crate::flow::Builder;
use crate::front::label::Label;
use crate::front::spirv::instruction::Id;
use crate::front::spirv::module::{Function, Module};
use crate::ir::{self, Space, Value};

impl Function {
    /// The LLVM translator's entry points only call the real kernel, which has the names.
    pub(super) fn unwrapped<'m>(&'m self, module: &'m Module) -> &'m Self {
        let own = self.parameters.iter().map(|parameter| &parameter.result);
        match self.entry.map(|entry| &self.blocks[&entry][..]) {
            Some([call, end]) if call.is(Op::FunctionCall) && end.is(Op::Return) && own.eq(call.rest(1)) => {
                let callee = &module.functions[&call.word(0)];
                let is_same = callee.header.word(1) == self.header.word(1) && !self.parameters.is_empty();
                if is_same && callee.entry.is_some() { callee } else { self }
            }
            _ => self,
        }
    }
}

impl Translator<'_> {
    pub(super) fn declare_parameters(&mut self, b: &mut Builder, function: &Function) -> Result<Vec<Datum>> {
        let outermost = &self.module.functions[&self.kernel.function];
        let mut arguments = Vec::new();
        for ((index, parameter), outer) in (0..).zip(&function.parameters).zip(&outermost.parameters) {
            let id = parameter.result;
            let ty = self.ty(b, parameter.ty)?;
            let label =
                Label::argument(index, self.module.name(outer.result).or_else(|| self.parameter_name(function, id)));
            let has = |attribute| [id, outer.result].into_iter().any(|id| self.has_attribute(id, attribute));
            let is_restrict = has(Attribute::NoAlias) || self.module.has(id, Decoration::Restrict);
            let argument = if has(Attribute::ByVal) {
                let pointee = self.pointee(b, &ty)?;
                Datum::pointer(ty, self.by_value(b, label, &pointee)?, Target::Memory)
            } else {
                let lanes = ty.scalars().and_then(|_| self.fields(b, label, &ty, Field::VALUE))?.lanes(&ty);
                Datum::new(ty, lanes.into_iter().collect::<Option<Vec<_>>>().ok_or("a large array by value")?)
            };
            if let Some((&ir::Op::Buffer(buffer), _)) = argument.scalar().ok().and_then(|it| b.computation(it)) {
                b.interface().buffers[buffer.index()].restrict = is_restrict;
            }
            if let Ok(address) = argument.scalar() {
                [id, outer.result].into_iter().for_each(|id| self.align(b, address, id));
            }
            arguments.push(argument);
        }
        Ok(arguments)
    }

    pub(super) fn has_attribute(&self, parameter: Id, attribute: Attribute) -> bool {
        self.module.decorations((parameter, None), Decoration::FuncParamAttr).any(|it| it == [attribute as u32])
    }

    /// Unoptimised code may name only the variable that a parameter is first stored in.
    fn parameter_name(&self, function: &Function, id: Id) -> Option<&str> {
        self.module.name(id).or_else(|| {
            let store = function.blocks[&function.entry?].iter().find(|it| it.is(Op::Store) && it.word(1) == id)?;
            let is_local = !self.module.globals.contains_key(&store.word(0));
            self.module.name(store.word(0)).filter(|_| is_local).map(|name| name.trim_end_matches(".addr"))
        })
    }

    /// Each thread gets its own copy.
    fn by_value(&mut self, b: &mut Builder, label: Label, ty: &Ty) -> Result<Value> {
        let slot = self.allocate(b, &label.name, Space::Private, ty);
        let slot = b.buffer(slot);
        let contents = self.fields(b, label.clone(), ty, Field::VALUE)?;
        if !contents.is_complete() {
            let original = self.allocate(b, &label.name, Space::Constant, ty);
            let original = b.buffer(original);
            let bytes = ty.size.ok_or("a struct with no size")?.value(b);
            copy(b, slot, Some(original), bytes);
        }
        self.store_known(b, slot, ty, &contents)?;
        Ok(slot)
    }

    fn store_known(&self, b: &mut Builder, address: Value, ty: &Ty, contents: &Known) -> Result<()> {
        match contents {
            &Known::Scalar(value) => self.write(b, address, None, ty, Matrices::Natural, &[value]),
            Known::Parts(parts) => (0..).zip(ty.parts()).zip(parts.iter()).try_for_each(|((index, part), contents)| {
                let (offset, _) = Matrices::Natural.place_in(ty, index).ok_or("a struct with no size")?;
                let address = b.offset_constant(address, offset);
                self.store_known(b, address, part, contents)
            }),
            Known::Unknown => Ok(()),
        }
    }
}
