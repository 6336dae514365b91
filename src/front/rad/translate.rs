//! The state of one kernel's translation into a flow graph: its names, and the place being read.

use std::sync::Arc;

use itertools::Itertools;

use super::Parsed;
use super::control::Target;
use super::syntax::{Header, Kernel, Key, Mark, Name, Passes};
use crate::flow::{Builder, Graph, Variable};
use crate::front::document::Document;
use crate::ir::words::type_name;
use crate::ir::*;
use crate::text::Fault;

#[derive(Clone, Copy)]
pub enum Binding {
    Value(Value),
    Variable(Variable, Type),
    Buffer(BufferId),
}

pub struct Translator<'a> {
    pub builder: Builder,
    pub names: im::HashMap<Key, Binding>,
    /// The blocks and loops around the current statement, outermost first.
    pub targets: Vec<Target<'a>>,
    /// The place that the nearest `@` names. Without one, places are those in the model's own text.
    pub marked: Option<Location>,
    /// Whether this is the body of an `each`, which must be straight-line code.
    pub in_each: bool,
    source: &'a Document,
}

pub fn kernel(source: &Document, kernel: &Kernel) -> Parsed<Graph> {
    let header = &kernel.header;
    let interface = Interface {
        name: header.name.clone(),
        symbol: header.symbol.clone(),
        location: source.location(kernel.at),
        launch: header.launch.clone(),
        assumptions: header.assumptions.clone(),
        ..Interface::default()
    };
    let builder = Builder::new(interface);
    let names = im::HashMap::new();
    let mut translator = Translator { builder, names, targets: Vec::new(), marked: None, in_each: false, source };
    translator.mark(kernel.body.mark.as_ref());
    translator.builder.interface().location = translator.locate(kernel.at);
    translator.declare(header)?;
    translator.body(&kernel.body, super::control::Use::Dropped)?;
    Ok(translator.builder.finish())
}

impl Translator<'_> {
    fn declare(&mut self, header: &Header) -> Parsed<()> {
        for (name, buffer) in &header.buffers {
            let buffer = self.builder.add_buffer(buffer.clone());
            self.bind_once(name, Binding::Buffer(buffer))?;
        }
        for parameter in &header.parameters {
            let kind = match &parameter.passes {
                Passes::Own(kind) => *kind,
                Passes::Buffer(name) => ParameterKind::Buffer(self.buffer(name)?),
            };
            let name = parameter.name.key.source.clone().unwrap_or_default();
            let position = parameter.position.clone();
            let value =
                self.builder.add_parameter(Parameter { name, position, kind, is_unsigned: parameter.is_unsigned });
            match (&parameter.passes, kind) {
                (Passes::Own(_), ParameterKind::Buffer(_)) => {}
                (_, ParameterKind::Buffer(buffer)) => self.bind_once(&parameter.name, Binding::Buffer(buffer))?,
                _ => self.bind_once(&parameter.name, Binding::Value(value))?,
            }
        }
        Ok(())
    }

    fn bind_once(&mut self, name: &Name, binding: Binding) -> Parsed<()> {
        match self.names.insert(name.key.clone(), binding) {
            Some(_) => Err(Fault::new(name.at, format!("`{}` is declared twice", name.key))),
            None => Ok(()),
        }
    }

    pub fn bind(&mut self, name: &Name, value: Value) {
        let known = &mut self.builder.info(value).name;
        *known = known.take().or_else(|| name.key.source.as_deref().map(Arc::from));
        self.names.insert(name.key.clone(), Binding::Value(value));
    }

    pub fn look_up(&self, name: &Name) -> Parsed<Binding> {
        self.names.get(&name.key).copied().ok_or_else(|| {
            let fault = Fault::new(name.at, format!("`{}` is not defined here", name.key));
            let builtins = crate::ir::words::builtins().map(|it| it.to_string());
            fault.suggest(&name.key.to_string(), self.names.keys().map(Key::to_string).chain(builtins))
        })
    }

    pub fn buffer(&self, name: &Name) -> Parsed<BufferId> {
        match self.look_up(name)? {
            Binding::Buffer(buffer) => Ok(buffer),
            _ => Err(Fault::new(name.at, format!("`{}` is not a buffer", name.key))
                .with_help("reach memory through a pointer with `load.i32(p + 4)` or `store(p, value)`")),
        }
    }

    /// A mark holds until the next one.
    pub fn mark(&mut self, mark: Option<&Mark>) {
        if let Some(Mark { file, line, column }) = mark {
            let file = file.as_deref().map_or_else(|| self.builder.interface().location.file.clone(), Arc::from);
            self.marked = Some(Location::new(file, *line, *column));
        }
    }

    pub fn locate(&mut self, at: usize) -> Location {
        let location = self.marked.clone().unwrap_or_else(|| self.source.location(at));
        self.builder.locate(location.clone());
        location
    }

    pub fn emit(&mut self, at: usize, action: Action, results: &[Type]) -> Parsed<Values> {
        if !self.builder.accepts(&action, results) {
            let types = action.operands().into_iter().map(|it| type_name(self.builder.type_of(it))).join(", ");
            return Err(Fault::new(at, format!("this operation cannot be applied to ({types})")));
        }
        self.locate(at);
        Ok(self.builder.emit(action, results))
    }

    pub fn compute(&mut self, at: usize, op: Op, operands: &[Value], ty: Type) -> Parsed<Value> {
        Ok(self.emit(at, Action::Compute(op, operands.into()), &[ty])?[0])
    }

    pub fn expect(&self, at: usize, value: Value, wanted: Type) -> Parsed<Value> {
        let found = self.builder.type_of(value);
        let wanted_name = type_name(wanted);
        let found_name = type_name(found);
        let help = match (wanted, found) {
            _ if found == wanted => return Ok(value),
            (Type::BOOL, _) => "a condition is a comparison, such as `x != 0`".into(),
            (Type::Pointer, _) => "the address of an element is `&buffer[index]`".into(),
            (Type::Int(bits), _) => format!("convert it with `i{bits}(...)`, or with `u{bits}(...)` if it is unsigned"),
        };
        Err(Fault::new(at, format!("expected {wanted_name}, but this is {found_name}")).with_help(help))
    }
}
