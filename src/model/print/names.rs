//! Gives everything a name of its own: `i`, then `i'2`; or `%1` where the source had none.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::ir::words::RESERVED;
use crate::ir::{Interface, ParameterKind, Value};

#[derive(Default)]
pub struct Names {
    pub parameters: Vec<String>,
    pub buffers: Vec<String>,
    /// By buffer: the parameter that declares it, if they have one name.
    pub declared_by: Vec<Option<usize>>,
    values: FxHashMap<Value, String>,
    taken: FxHashMap<Option<String>, usize>,
}

impl Names {
    pub fn of(interface: &Interface) -> Self {
        let mut names = Self { declared_by: vec![None; interface.buffers.len()], ..Self::default() };
        for (position, parameter) in interface.parameters.iter().enumerate() {
            let name = names.fresh(Some(&parameter.name));
            names.parameters.push(name);
            if let ParameterKind::Buffer(buffer) = parameter.kind
                && interface.buffer(buffer).name == parameter.name
            {
                names.declared_by[buffer.index()].get_or_insert(position);
            }
        }
        for (index, buffer) in interface.buffers.iter().enumerate() {
            let shared = names.declared_by[index].map(|position| names.parameters[position].clone());
            let name = shared.unwrap_or_else(|| names.fresh(Some(&buffer.name)));
            names.buffers.push(name);
        }
        names
    }

    pub fn value(&mut self, value: Value, source_name: Option<&str>) -> String {
        if !self.values.contains_key(&value) {
            let name = self.fresh(source_name);
            self.values.insert(value, name);
        }
        self.values[&value].clone()
    }

    fn fresh(&mut self, name: Option<&str>) -> String {
        let count = self.taken.entry(name.map(str::to_owned)).or_default();
        *count += 1;
        match name {
            None => format!("%{count}"),
            Some(name) if *count == 1 => identifier(name),
            Some(name) => format!("{}'{count}", identifier(name)),
        }
    }
}

pub fn identifier(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        && !RESERVED.contains(&name);
    if is_plain { name.to_owned() } else { quote(name, '`') }
}

/// The result is printable ASCII, so a name from the input cannot steer a terminal.
pub fn quote(text: &str, mark: char) -> String {
    let mut quoted = String::from(mark);
    for character in text.chars() {
        if matches!(character, ' '..='~') && character != mark && character != '\\' {
            quoted.push(character);
        } else {
            let _ = write!(quoted, "{}", character.escape_unicode());
        }
    }
    quoted.push(mark);
    quoted
}
