//! Calls. A body is inlined, and anything else is looked up in the tables of `intrinsics`.

use super::{Lanes, Outcome, Stop, Translator, lane_types};
use crate::front::assembly::{self, Assembler};
use crate::front::demangle;
use crate::front::llvm::launch;
use crate::front::llvm::module::Target;
use crate::front::llvm::syntax::{Attributes, Call, Callee, Header, Instruction, Operand, Operation, Parameter};
use crate::front::llvm::types::Referent;
use crate::intrinsics::{self, Argument, amdgpu, opencl};
use crate::ir::{Comparison, InputRegister, Op, Type, Value};

/// Device libraries are often linked in. What their functions mean is simpler than their bodies, where a table has it.
const LIBRARY_PREFIXES: &[&str] = &["__nv_", "__ocml_", "__ockl_", "__assert"];
/// An indirect call with more possible callees is not followed.
const MAX_CANDIDATES: usize = 32;
/// Recursion can grow exponentially, so it is followed only while the kernel is this small.
const MAX_RECURSIVE_SIZE: usize = 50_000;

impl<'m> Translator<'m> {
    pub(super) fn call(&mut self, at: &'m Instruction, call: &'m Call) -> Outcome<Lanes> {
        let mut arguments = Vec::new();
        for (operand, &alignment) in call.arguments.iter().zip(&call.alignments) {
            let space = operand.ty.pointer().and_then(|pointer| self.module.target.space(pointer.space));
            arguments.push(Argument {
                lanes: self.operand(operand)?,
                is_float: operand.ty.is_float(),
                space,
                alignment,
            });
        }
        let results = lane_types(&call.result)?;
        let site = intrinsics::Call {
            name: "",
            arguments: &arguments,
            results: &results,
            returns_float: call.result.is_float(),
        };
        let first = self.builder.value_count();
        match &call.callee {
            _ if self.host().is_some() => self.call_on_host(at, &call.callee, &site),
            Callee::Assembly { template, constraints } => {
                let lanes = self.assembly(template, constraints, &site);
                self.mark_origins(first, || origin(at, template));
                Ok(lanes)
            }
            Callee::Pointer(callee) => match self.direct_callee(callee)? {
                Some(name) => self.call_function(at, &intrinsics::Call { name, ..site }),
                None => self.call_indirectly(at, callee, &site),
            },
        }
    }

    pub(super) fn direct_callee(&self, callee: &'m Operand) -> Outcome<Option<&'m str>> {
        let Some(symbol) = callee.symbol() else { return Ok(None) };
        let alias = self.module.global(symbol)?.filter(|global| global.attributes.has("alias"));
        Ok(alias.and_then(|alias| alias.initial.as_ref()?.symbol()).or(Some(symbol)))
    }

    fn call_function(&mut self, at: &'m Instruction, call: &intrinsics::Call<'_>) -> Outcome<Lanes> {
        let has_body = self.module.outline.functions.get(call.name).is_some_and(|function| function.body.is_some());
        if !has_body || LIBRARY_PREFIXES.iter().any(|prefix| call.name.starts_with(prefix)) {
            let first = self.builder.value_count();
            if let Some(lanes) = self.abi_input(call)?.or_else(|| self.look_up(at, call)) {
                self.mark_origins(first, || origin(at, &demangle(call.name)));
                return Ok(lanes);
            }
        }
        let header = self.module.header(call.name)?;
        match header {
            Some(header) if has_body => self.inline(header, call),
            _ if is_pure(&at.attributes) || header.is_some_and(|header| is_pure(&header.attributes)) => {
                // It may still read the thread's id or another lane, so equal arguments need not give equal results.
                Ok(self.builder.unknowns(&demangle(call.name), call.results))
            }
            _ => Ok(self.builder.unsupported_results(&format!("a call to `{}`", demangle(call.name)), call.results)),
        }
    }

    fn look_up(&mut self, at: &Instruction, call: &intrinsics::Call<'_>) -> Option<Lanes> {
        let Operation::Call(Call { result, .. }) = &at.operation else { return None };
        match result.pointer().map(|pointer| pointer.referent) {
            Some(Referent::Matrix { element_bytes, shape }) => {
                opencl::lower_returning_matrix(&mut self.builder, call, element_bytes, &shape)
            }
            _ => intrinsics::lower(&mut self.builder, call),
        }
    }

    /// The intrinsics whose meaning depends on the kernel's signature or on the module.
    fn abi_input(&mut self, call: &intrinsics::Call<'_>) -> Outcome<Option<Lanes>> {
        let value = match call.name.strip_prefix("llvm.amdgcn.") {
            Some("implicitarg.ptr") => {
                amdgpu::abi::implicit_arguments(&mut self.builder, launch::code_object_version(self.module)?)
            }
            Some("kernarg.segment.ptr") => {
                // Indexing a struct keeps the whole segment in memory, where the sizes would count as read.
                let has_structs = self.header.parameters.iter().any(|it| it.attributes.pointee.is_some());
                let version = Some(launch::code_object_version(self.module)?).filter(|_| !has_structs);
                let segment = amdgpu::abi::argument_segment(&mut self.builder, &self.arguments, version);
                let Some(segment) = segment else { return Ok(None) };
                segment
            }
            Some("lds.kernel.id") => {
                let id = self.module.node(self.header.attributes.attachment("llvm.amdgcn.lds.kernel.id"));
                let Some(id) = id.and_then(|id| id.item(0)?.integer()) else { return Ok(None) };
                self.builder.constant(Type::I32, id)
            }
            _ => return Ok(None),
        };
        Ok(self.builder.have_types(&[value], call.results).then(|| vec![value]))
    }

    /// Says how the input read the ids and sizes among the values from number `first` on.
    pub(super) fn mark_origins(&mut self, first: usize, describe: impl Fn() -> String) {
        for value in (first..self.builder.value_count()).map(Value::new) {
            if let Some((Op::Builtin(builtin), _)) = self.builder.computation(value) {
                let field = amdgpu::abi::argument_field(*builtin);
                let function = self.callers.last().copied().unwrap_or(&self.kernel.symbol);
                let mut registers = self.kernel.registers.get(function).into_iter().flatten();
                let origin = match registers.find(|register| Some(&register.name) == field.as_ref()) {
                    Some(InputRegister { name, holder, .. }) => format!("{}; {name} in {holder}", describe()),
                    None => describe(),
                };
                self.builder.info(value).origin = Some(origin.into());
            }
        }
    }

    /// Adds the registers of the kernel, or of a function that it calls, to the interface.
    pub(super) fn list_registers(&mut self, symbol: &str) {
        let listed = &mut self.builder.interface().registers;
        for register in self.kernel.registers.get(symbol).into_iter().flatten() {
            if !listed.contains(register) {
                listed.push(register.clone());
            }
        }
    }

    pub(super) fn fits(&self, header: &Header, call: &intrinsics::Call<'_>) -> bool {
        let passes = |(parameter, argument): (&Parameter, &Argument)| {
            lane_types(&parameter.ty).is_ok_and(|types| self.builder.have_types(&argument.lanes, &types))
        };
        header.parameters.len() <= call.arguments.len()
            && header.parameters.iter().zip(call.arguments).all(passes)
            && lane_types(&header.result).is_ok_and(|types| types == call.results)
    }

    pub(super) fn inline(&mut self, header: &'m Header, call: &intrinsics::Call<'_>) -> Outcome<Lanes> {
        let name = demangle(&header.name);
        let Some(body) = self.module.body(header)?.filter(|_| self.fits(header, call)) else {
            return Ok(self
                .builder
                .unsupported_results(&format!("a call to `{name}` with the wrong signature"), call.results));
        };
        if self.size() > MAX_RECURSIVE_SIZE && self.callers.contains(&header.name.as_str()) {
            return Ok(self
                .builder
                .unsupported_results(&format!("recursion of `{name}` past the inlining limit"), call.results));
        }
        if let Err(limit) = self.builder.enter_call(&header.name) {
            return Ok(self.builder.unsupported_results(&limit.replace(&header.name, &name), call.results));
        }
        let arguments = header.parameters.iter().zip(call.arguments).map(|(parameter, argument)| {
            match (&parameter.attributes.pointee, &argument.lanes[..]) {
                (Some(ty), &[from]) if parameter.attributes.has("byval") => {
                    vec![self.private_copy("argument", from, ty.stride())]
                }
                (_, lanes) => lanes.to_vec(),
            }
        });
        let arguments = arguments.collect();
        self.callers.push(&header.name);
        let results = self.function(header, body, arguments);
        self.callers.pop();
        self.builder.leave_call();
        results
    }

    /// Compares the pointer with each function that it could be. Any other value is not understood.
    fn call_indirectly(
        &mut self,
        at: &'m Instruction,
        callee: &'m Operand,
        call: &intrinsics::Call<'_>,
    ) -> Outcome<Lanes> {
        let module = self.module;
        let pointer = self.scalar(callee)?;
        let mut candidates = Vec::new();
        for (name, _) in module.outline.functions.iter().filter(|(_, function)| function.is_address_taken) {
            let fits = |header: &&Header| header.parameters.len() == call.arguments.len() && self.fits(header, call);
            candidates.extend(module.header(name)?.filter(fits).map(|header| header.name.as_str()));
        }
        if candidates.len() > MAX_CANDIDATES {
            return Err(Stop::Unsupported(format!("an indirect call with {} possible callees", candidates.len())));
        }
        let after = self.builder.block();
        let results = self.builder.variables(call.results);
        for name in candidates {
            let address = self.global(name)?;
            let matched = self.builder.block();
            let next = self.builder.block();
            let is_callee = self.builder.compare(Comparison::Equal, pointer, address);
            if self.builder.constant_of(is_callee) == Some(0) {
                continue;
            }
            self.builder.branch(is_callee, matched, next);
            self.builder.switch_to(matched);
            let lanes = self.call_function(at, &intrinsics::Call { name, ..*call })?;
            self.builder.set_all(&results, lanes);
            self.builder.jump(after);
            self.builder.switch_to(next);
        }
        let lanes = self.builder.unsupported_results("an indirect call to a function that is not known", call.results);
        self.builder.set_all(&results, lanes);
        self.builder.jump(after);
        self.builder.switch_to(after);
        Ok(self.builder.get_all(&results))
    }

    fn assembly(&mut self, template: &str, constraints: &str, call: &intrinsics::Call<'_>) -> Lanes {
        let assembler = match self.module.target {
            Target::Nvptx => Some(Assembler::Ptx),
            Target::Amdgpu => Some(Assembler::Amdgpu),
            Target::Spir => None,
        };
        assembly::lower(&mut self.builder, assembler, template, constraints, call)
    }
}

/// Whether the function touches no memory, which also rules out a barrier that orders any.
fn is_pure(attributes: &Attributes) -> bool {
    attributes.has("readnone") || attributes.get("memory") == Some("none")
}

fn origin(at: &Instruction, callee: &str) -> String {
    at.result.as_ref().map_or_else(|| callee.to_owned(), |result| format!("%{result} = {callee}"))
}
