//! Translates one kernel: its launch, its parameters and its body.
//!
//! Each parameter is a stack slot that is filled at entry. Where the declarations leave open what the slots hold, the
//! body is first translated as a draft, for `survey` to read.

use std::collections::BTreeMap;

use super::lines::Lines;
use super::names::{Binding, Scope};
use super::signature;
use super::survey::{self, Field, Role, Usage};
use super::syntax::{Body, Declaration, Function, Kind, Module, Statement};
use super::translator::Translator;
use crate::flow::{self, Builder, Graph};
use crate::front::demangle;
use crate::ir::*;
use crate::text::Fault;

/// No driver passes more to a kernel. Bytes past it are arbitrary.
const MAX_PARAMETER_BYTES: u64 = 32 << 10;

struct Kernel<'a> {
    module: &'a Module,
    function: &'a Function,
    body: Body,
}

pub fn translate(module: &Module, function: &Function) -> Result<Graph, Fault> {
    let kernel = Kernel { module, function, body: function.parse_body(module)? };
    let roles = kernel.declared_roles();
    let mut usages = vec![Usage::default(); roles.len()];
    if roles.contains(&None) {
        usages = survey::survey(&flow::canonicalise(kernel.draft()?), &roles, module.address_bits);
    }
    kernel.build(|translator, position, declaration| {
        let fields = if declaration.is_scalar() {
            let role = roles[position].or(usages[position].fields.get(&0).map(|field| field.role));
            BTreeMap::from([(0, Field { bytes: declaration.element_bytes(), role: role.unwrap_or(Role::Integer) })])
        } else {
            let bytes = declaration.bytes().unwrap_or(0).min(MAX_PARAMETER_BYTES);
            usages[position].layout(bytes, declaration.alignment.unwrap_or(1).into())
        };
        kernel.pass(translator, position, &fields)
    })
}

impl Kernel<'_> {
    /// `None` for a struct, and for a number that is wide enough to be an address.
    fn declared_roles(&self) -> Vec<Option<Role>> {
        let parameters = &self.function.parameters;
        let mangled = signature::roles(&self.function.name).filter(|roles| roles.len() == parameters.len());
        let role = |(position, declaration): (usize, &Declaration)| {
            let is_wide = declaration.scalar.bits >= self.module.address_bits;
            match mangled.as_ref().and_then(|roles| roles[position]) {
                _ if !declaration.is_scalar() => None,
                _ if declaration.points_to.is_some() || declaration.scalar.kind == Kind::Handle => Some(Role::Pointer),
                _ if declaration.scalar.kind == Kind::Float => Some(Role::Float),
                Some(Role::Pointer) | None if !is_wide => Some(Role::Integer),
                role => role,
            }
        };
        parameters.iter().enumerate().map(role).collect()
    }

    /// The kernel with each parameter as a buffer of its own, so that every read of one stays a load.
    fn draft(&self) -> Result<Graph, Fault> {
        self.build(|translator, _, declaration| {
            translator.marks_addresses = true;
            let buffer = translator.builder.add_buffer(Buffer::new(&declaration.name, Space::Constant));
            let name = declaration.name.clone();
            let kind = ParameterKind::Buffer(buffer);
            translator.builder.add_parameter(Parameter { name, position: None, kind, is_unsigned: false });
            buffer
        })
    }

    /// `place` makes the buffer that holds a parameter.
    fn build(
        &self,
        mut place: impl FnMut(&mut Translator<'_, '_>, usize, &Declaration) -> BufferId,
    ) -> Result<Graph, Fault> {
        let mut builder = Builder::new(self.interface());
        builder.conventions().meets_by_mask = true;
        builder.conventions().hides_signs = signature::roles(&self.function.name).is_none();
        let mut translator = Translator::new(&mut builder, Some(self.module));
        let mut scope = Scope::default();
        for (position, declaration) in self.function.parameters.iter().enumerate() {
            let buffer = place(&mut translator, position, declaration);
            scope.bound.insert(&declaration.name, Binding::Memory(buffer, declaration.element_bytes()));
        }
        translator.run(&self.body, scope, None);
        translator.failure.map_or_else(|| Ok(builder.finish()), Err)
    }

    /// Declares the fields of one parameter, and stores them in a new slot.
    fn pass(&self, translator: &mut Translator<'_, '_>, index: usize, fields: &BTreeMap<u64, Field>) -> BufferId {
        let declaration = &self.function.parameters[index];
        let position = format!("arg{index}");
        let is_made_up = declaration.name.ends_with(&format!("_param_{index}"));
        let name = if is_made_up { &position } else { &declaration.name };
        // A scalar's slot always becomes a plain value, which would inherit its name.
        let slot_name = if declaration.is_scalar() { String::new() } else { name.clone() };
        let slot = Buffer { size: declaration.bytes(), alignment: 16, ..Buffer::new(slot_name, Space::Private) };
        let slot = translator.builder.add_buffer(slot);
        for (&offset, field) in fields {
            // PTX does not say which member of a struct lies at an offset.
            let suffix = if declaration.is_scalar() { String::new() } else { format!(".at{offset}") };
            let name = format!("{name}{suffix}");
            let bits = 8 * field.bytes as u32;
            let kind = match field.role {
                Role::Integer => ParameterKind::Integer(bits),
                Role::Float => ParameterKind::Float(bits),
                Role::Pointer => {
                    let buffer = translator.new_buffer(name.clone(), declaration.points_to.unwrap_or(Space::Global));
                    let pointee = signature::pointee(&self.function.name, index, self.function.parameters.len());
                    let mut buffer = Buffer { address_bits: buffer.address_bits.min(bits), ..buffer }.holding(pointee);
                    // After `.ptr`, an alignment is that of what the parameter points to.
                    buffer.align_to(declaration.points_to.and(declaration.alignment).unwrap_or(1).into());
                    ParameterKind::Buffer(translator.builder.add_buffer(buffer))
                }
            };
            let builder = &mut *translator.builder;
            let is_unsigned = declaration.is_scalar()
                && field.role == Role::Integer
                && signature::is_unsigned(&self.function.name, index, self.function.parameters.len());
            let position = Some(format!("{position}{suffix}"));
            let value = builder.add_parameter(Parameter { name, position, kind, is_unsigned });
            let value = builder.convert(value, Sign::Unsigned, Type::Int(bits));
            let start = builder.buffer(slot);
            let pointer = builder.offset_constant(start, offset);
            builder.store(pointer, value);
        }
        slot
    }

    fn interface(&self) -> Interface {
        let mut lines = Lines::new(self.module);
        let first = self.body.statements.iter().find(|(_, it)| matches!(it, Statement::Locate(..)));
        if let Some(&(_, Statement::Locate(position, _))) = first {
            lines.follow(position, None);
        }
        let sizes = |directive: &str| {
            let sizes = self.function.tuning.get(directive)?;
            Some(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))
        };
        let launch = DeclaredLaunch {
            block: sizes(".reqntid"),
            cluster: sizes(".reqnctapercluster"),
            max_threads: sizes(".maxntid").map(|sizes: [u32; 3]| sizes.into_iter().fold(1, u32::saturating_mul)),
            nvidia: true,
            ..DeclaredLaunch::default()
        };
        let symbol = self.function.name.clone();
        let location = lines.location(self.function.line);
        Interface { name: demangle(&symbol), symbol, location, launch, ..Interface::default() }
    }
}
