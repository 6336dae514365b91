//! The source location of an operation.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::front::libraries::is_library;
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
        let in_ir = Location::new(self.file.name.clone(), operation.line, operation.column);
        operation.location.as_ref().and_then(|location| self.resolve(location, 0)).unwrap_or(in_ir)
    }

    fn resolve(&mut self, location: &Attribute, depth: usize) -> Option<Location> {
        match location {
            _ if depth > MAX_DEPTH => None,
            Attribute::Place(file, line @ 1.., column) if !matches!(&**file, "" | "-" | "<stdin>") => {
                Some(Location::new(file.clone(), *line, *column))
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
                places.iter().find(|place| self.is_home(place)).or(places.first()).cloned()
            }
            Attribute::CallSite(pair) => match pair.each_ref().map(|part| self.resolve(part, depth + 1)) {
                [Some(callee), Some(call)] => Some(self.inlined(callee, call)),
                [callee, call] => callee.or(call),
            },
            _ => None,
        }
    }

    fn inlined(&self, callee: Location, call: Location) -> Location {
        if self.is_home(&callee) || !self.is_home(&call) {
            callee.called_from(None, &call)
        } else if is_library(&callee.file) {
            call
        } else {
            Location { stack: callee.called_from(None, &call).stack, ..call }
        }
    }

    fn is_home(&self, place: &Location) -> bool {
        Some(&place.file) == self.home.as_ref()
    }
}
