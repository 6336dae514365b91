//! The inputs of a host function, each named as its source would name it: parameters, their fields, and variables.

use super::{Lanes, Outcome, Translator, lane_types};
use crate::front::llvm::syntax::{Node, Operand};
use crate::ir::*;

impl<'m> Translator<'m> {
    pub(super) fn host_parameters(&mut self) -> Outcome<Vec<Lanes>> {
        let parameters = self.header.parameters.iter().map(|syntax| {
            let types = lane_types(&syntax.ty)?;
            // Clang passes a small struct in words, which it calls `NAME.coerce0` and so on.
            let (name, word) = syntax.name.split_once(".coerce").map_or((&*syntax.name, None), |it| (it.0, Some(it.1)));
            let ty = self.debug.parameter_named(self.header, name).and_then(|it| self.debug.type_of(it));
            if let (Some(word), Some(ty), &[whole]) = (word, ty, &types[..]) {
                return Ok(vec![self.word_of_struct(name, ty, 64 * word.parse().unwrap_or(0), whole)]);
            }
            let lanes = self.inputs(name, &types);
            let object = if syntax.attributes.has("byval") { ty } else { ty.and_then(|it| self.debug.target_type(it)) };
            self.on_host.objects.extend(lanes.first().copied().zip(object.map(|ty| (name.to_owned(), ty))));
            Ok(lanes)
        });
        parameters.collect()
    }

    /// The word at this offset in bits, with an input for each half if two fields share it.
    fn word_of_struct(&mut self, name: &str, layout: &'m Node, offset: u64, ty: Type) -> Value {
        let [low, high] = [offset, offset.wrapping_add(32)].map(|at| self.debug.field_in(layout, at));
        match (low, high) {
            (Some(low), Some(high)) if ty == Type::I64 => {
                let halves = [low, high].map(|(path, _)| self.inputs(&format!("{name}{path}"), &[Type::I32])[0]);
                self.builder.pack(&halves, ty)
            }
            (Some((path, field)), _) => {
                let name = format!("{name}{path}");
                let input = self.inputs(&name, &[ty])[0];
                self.on_host.objects.extend(self.debug.target_type(field).map(|target| (input, (name, target))));
                input
            }
            (None, _) => self.inputs(name, &[ty])[0],
        }
    }

    /// A `dim3` comes back in two words, and its three sizes are easier to speak of.
    pub(super) fn results_from_outside(&mut self, name: &str, types: &[Type]) -> Lanes {
        if types != [Type::I64, Type::I32] {
            return self.inputs(name, types);
        }
        let [x, y, z] = [0, 1, 2].map(|field| self.builder.host_input(&format!("{name}.{field}"), Type::I32));
        vec![self.builder.pack(&[x, y], Type::I64), z]
    }

    pub(super) fn inputs(&mut self, name: &str, types: &[Type]) -> Lanes {
        types.iter().map(|ty| self.builder.host_input(name, *ty)).collect()
    }

    /// Gives a loaded value the name of the field or the variable that it comes from. A number in a variable that only
    /// this file sets is no input.
    pub(super) fn as_input(&mut self, pointer: &'m Operand, lanes: Lanes) -> Outcome<Lanes> {
        let (Some(_), &[loaded]) = (self.host(), &lanes[..]) else { return Ok(lanes) };
        let mut base = self.scalar(pointer)?;
        let mut offset = 0_u64;
        while let Some((Op::Offset, &[inner, bytes])) = self.builder.computation(base)
            && let Some(bytes) = self.builder.constant_of(bytes)
        {
            (base, offset) = (inner, offset.wrapping_add(bytes));
        }
        let symbol = self.globals.iter().find(|(_, address)| **address == base).map(|(symbol, _)| *symbol);
        let global = symbol.and_then(|symbol| self.module.global(symbol).ok()?);
        let is_private = global.is_some_and(|it| it.attributes.has("internal") && !it.attributes.has("constant"));
        if let (true, ty @ Type::Int(_)) = (is_private, self.builder.type_of(loaded)) {
            return Ok(vec![self.builder.unknown("a static variable of the host", ty)]);
        }
        let variable = || {
            let variable = self.debug.global_variable(global?)?;
            Some((variable.text("name")?.to_owned(), self.debug.type_of(variable)?))
        };
        let Some((name, ty)) = self.on_host.objects.get(&base).cloned().or_else(variable) else { return Ok(lanes) };
        let bits = offset.wrapping_mul(8);
        let is_pair =
            self.builder.type_of(loaded) == Type::I64 && self.debug.field_in(ty, bits.wrapping_add(32)).is_some();
        if is_pair && global.is_none_or(|it| !it.attributes.has("constant")) {
            return Ok(vec![self.word_of_struct(&name, ty, bits, Type::I64)]);
        }
        if let Some((path, ty)) = self.debug.field_in(ty, bits) {
            let is_element = path.is_empty() && self.on_host.objects.contains_key(&base);
            let name = name + if is_element { ".0" } else { &path };
            self.builder.info(loaded).origin = Some(name.as_str().into());
            self.on_host.objects.extend(self.debug.target_type(ty).map(|target| (loaded, (name, target))));
        }
        Ok(lanes)
    }
}
