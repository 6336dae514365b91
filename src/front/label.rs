//! What a kernel's parameters are called: by the source's name where it is known, and by position.

use std::fmt::Display;

use crate::flow::Builder;
use crate::ir::{Parameter, ParameterKind, Value};

#[derive(Clone)]
pub struct Label {
    pub name: String,
    pub position: Option<String>,
}

impl Label {
    pub fn argument(index: impl Display, name: Option<&str>) -> Self {
        let position = format!("arg{index}");
        Self { name: name.unwrap_or(&position).to_owned(), position: Some(position) }
    }

    /// Of a member of this parameter.
    pub fn field(&self, name: Option<&str>, index: impl Display) -> Self {
        let name = name.map_or_else(|| format!("{}.{index}", self.name), |name| format!("{}.{name}", self.name));
        Self { name, position: self.position.as_ref().map(|position| format!("{position}.{index}")) }
    }

    /// Flags and queries go by name, so a name that is taken gets a number.
    pub fn unique(mut self, b: &mut Builder) -> Self {
        let parameters = &b.interface().parameters;
        if parameters.iter().any(|parameter| parameter.name == self.name) {
            self.name = format!("{}_{}", self.name, parameters.len());
        }
        self.position.take_if(|position| parameters.iter().any(|it| it.position.as_ref() == Some(position)));
        self
    }

    /// Adds the parameter to the kernel, and reads it.
    pub fn declare(self, b: &mut Builder, kind: ParameterKind) -> Value {
        b.add_parameter(Parameter { name: self.name, position: self.position, kind, is_unsigned: false })
    }
}
