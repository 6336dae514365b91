//! The source location of an operation.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::front::mlir::syntax::{Attribute, File, Operation};
use crate::ir::Location;

/// Of locations that name other locations, which may form a cycle.
const MAX_DEPTH: usize = 64;

pub struct Places<'a> {
    file: &'a File,
    /// The kernel's own source file. A place in it is preferred to one in a library that was inlined.
    home: Option<Arc<str>>,
    aliases: FxHashMap<Arc<str>, Option<Location>>,
}

impl<'a> Places<'a> {
    pub fn new(file: &'a File, kernel: &Operation) -> Self {
        let home = Self { file, home: None, aliases: FxHashMap::default() }.of(kernel).file;
        Self { file, home: Some(home), aliases: FxHashMap::default() }
    }

    pub fn of(&mut self, operation: &Operation) -> Location {
        let in_ir = Location { file: self.file.name.clone(), line: operation.line, column: operation.column };
        operation.location.as_ref().and_then(|location| self.resolve(location, 0)).unwrap_or(in_ir)
    }

    fn resolve(&mut self, location: &Attribute, depth: usize) -> Option<Location> {
        match location {
            _ if depth > MAX_DEPTH => None,
            Attribute::Place(file, line @ 1.., column) if !matches!(&**file, "" | "-" | "<stdin>") => {
                Some(Location { file: file.clone(), line: *line, column: *column })
            }
            Attribute::Alias(name) if let Some(known) = self.aliases.get(name) => known.clone(),
            Attribute::Alias(name) => {
                self.aliases.insert(name.clone(), None);
                let found = self.resolve(self.file.locations.get(name)?, depth + 1);
                self.aliases.insert(name.clone(), found.clone());
                found
            }
            Attribute::List(parts) => {
                let places: Vec<_> = parts.iter().filter_map(|part| self.resolve(part, depth + 1)).collect();
                places.iter().find(|place| Some(&place.file) == self.home.as_ref()).or(places.first()).cloned()
            }
            _ => None,
        }
    }
}
