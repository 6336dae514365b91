//! Calls. A function with a body is inlined, and the target's tables are asked about the others.

use super::names::{Binding, Scope};
use super::syntax::{Declaration, Function, Instruction, Kind, Operand, Scalar, Storage};
use super::translator::Translator;
use crate::front::demangle;
use crate::intrinsics::{self, Argument, Call};
use crate::ir::*;

/// Once a kernel has this many statements, no further call is inlined.
const MAX_STATEMENTS: usize = 1_000_000;

/// The address of the first function. The others follow it.
const FIRST_FUNCTION: u64 = 0x7f00_0000;

impl<'a> Translator<'a, '_> {
    pub fn call(&mut self, instruction: &'a Instruction) -> Option<()> {
        let [results, callee, arguments] = instruction.exactly()?;
        let module = self.module?;
        let results = results.items();
        let arguments = arguments.items();
        if let Some((_, function)) = module.function(callee.name()?) {
            return self.call_function(function, results, arguments);
        }
        let address = self.read(callee, Scalar::U64)?;
        let after = self.builder.block();
        for number in self.pointed_to.clone() {
            let function = &module.functions[number];
            if function.parameters.len() == arguments.len() && function.results.len() == results.len() {
                let expected = self.function_address(number, Type::I64);
                let is_callee = self.builder.compare(Comparison::Equal, address, expected);
                self.when(is_callee, |this| {
                    if this.call_function(function, results, arguments).is_none() {
                        this.builder.unsupported("a call through a pointer to a function of another type");
                    }
                    this.jump(after);
                });
            }
        }
        self.builder.unsupported("an indirect call");
        self.fall_into(after);
        Some(())
    }

    /// Makes the function a candidate for the indirect calls that follow.
    pub fn function_address(&mut self, number: usize, ty: Type) -> Value {
        if !self.pointed_to.contains(&number) {
            self.pointed_to.push(number);
        }
        self.builder.constant(ty, FIRST_FUNCTION + 16 * number as u64)
    }

    fn call_function(&mut self, function: &'a Function, results: &'a [Operand], passed: &'a [Operand]) -> Option<()> {
        if function.parameters.len() != passed.len() || function.results.len() != results.len() {
            return None;
        }
        let mut scope = Scope::default();
        for (formal, actual) in function.parameters.iter().zip(passed) {
            let binding = self.shared_with(formal, actual).or_else(|| {
                let copy = self.instantiate(formal, false);
                let lanes = self.take(formal, actual)?;
                self.fill(&copy, &lanes).map(|()| copy)
            });
            scope.bound.insert(&formal.name, binding?);
        }
        let mut copies = Vec::new();
        for (formal, actual) in function.results.iter().zip(results) {
            let binding = self.shared_with(formal, actual).unwrap_or_else(|| {
                let copy = self.instantiate(formal, false);
                copies.push((formal, copy.clone(), actual));
                copy
            });
            scope.bound.insert(&formal.name, binding);
        }
        let outcome =
            if function.is_defined() { self.inline(function, scope) } else { self.external(function, &scope) };
        if let Err(what) = outcome {
            self.builder.unsupported(&what);
        }
        for (formal, copy, actual) in copies {
            let lanes = self.contents(&copy, formal);
            match self.resolve(actual.name()?) {
                Some(binding) => self.fill(&binding, &lanes)?,
                None => self.write_lanes(actual, &lanes, Sign::Unsigned)?,
            }
        }
        Some(())
    }

    /// The caller's `.param` variable, which the callee can use in place.
    fn shared_with(&mut self, formal: &Declaration, actual: &'a Operand) -> Option<Binding> {
        let binding = self.resolve(actual.name()?)?;
        (formal.storage == Storage::Parameter && matches!(binding, Binding::Memory(..))).then_some(binding)
    }

    /// The value of an argument that is copied.
    fn take(&mut self, formal: &Declaration, actual: &'a Operand) -> Option<Values> {
        match actual.name().and_then(|name| self.resolve(name)) {
            Some(binding @ Binding::Memory(..)) => Some(self.contents(&binding, formal)),
            _ => self.read_vector(actual, (formal.scalar, formal.lanes)),
        }
    }

    /// The lanes of a parameter, or its bytes if it is a small array.
    fn contents(&mut self, binding: &Binding, formal: &Declaration) -> Values {
        match *binding {
            Binding::Registers(ref lanes) => lanes.iter().map(|&it| self.registers.get(self.builder, it)).collect(),
            Binding::Memory(buffer, _) => {
                let types = match formal.bytes() {
                    Some(bytes @ 1..=8) if !formal.dimensions.is_empty() => vec![Type::Int(8 * bytes as u32)],
                    _ => vec![formal.scalar.ty(); formal.lanes],
                };
                let pointer = self.builder.buffer(buffer);
                self.builder.emit(Action::Load(Access::plain(pointer)), &types)
            }
        }
    }

    fn fill(&mut self, binding: &Binding, values: &[Value]) -> Option<()> {
        match binding {
            Binding::Registers(lanes) if lanes.len() != values.len() => return None,
            Binding::Registers(lanes) => {
                lanes.iter().zip(values).for_each(|(&lane, &value)| self.assign(lane, value, Sign::Unsigned));
            }
            Binding::Memory(buffer, _) => {
                let pointer = self.builder.buffer(*buffer);
                self.builder.effect(Action::Store(Access::plain(pointer), values.into()));
            }
        }
        Some(())
    }

    /// The error names what stands in the way.
    fn inline(&mut self, function: &'a Function, parameters: Scope<'a>) -> Result<(), String> {
        let name = demangle(&function.name);
        let Some(module) = self.module.filter(|_| self.statements <= MAX_STATEMENTS) else {
            return Err(format!("a call to `{name}` past the inlining limit"));
        };
        let body = function.body(module).map_err(|error| self.failure.get_or_insert(error).message.clone())?;
        self.builder.enter_call(&name)?;
        let after = self.builder.block();
        self.run(body, parameters, Some(after));
        self.fall_into(after);
        self.builder.leave_call();
        Ok(())
    }

    fn external(&mut self, function: &'a Function, scope: &Scope<'a>) -> Result<(), String> {
        let binding = |formal: &Declaration| &scope.bound[formal.name.as_str()];
        let unknown = || format!("a call to `{}`, which has no body", demangle(&function.name));
        if !function.parameters.iter().chain(&function.results).all(Declaration::is_scalar) {
            return Err(unknown());
        }
        let is_float = |formal: &Declaration| formal.scalar.kind == Kind::Float;
        let argument = |formal| {
            let lanes = self.contents(binding(formal), formal).into_vec();
            Argument { lanes, is_float: is_float(formal), ..Argument::default() }
        };
        let arguments: Vec<_> = function.parameters.iter().map(argument).collect();
        let results: Vec<_> = function.results.iter().map(|formal| formal.scalar.ty()).collect();
        let returns_float = function.results.iter().any(is_float);
        let call = Call { name: &function.name, arguments: &arguments, results: &results, returns_float };
        let values = intrinsics::lower(self.builder, &call).ok_or_else(unknown)?;
        let mut returned = function.results.iter().zip(values);
        returned.try_for_each(|(formal, value)| self.fill(binding(formal), &[value])).ok_or_else(unknown)
    }
}
