//! Gives each statement its place in the source, from `.loc`, or else its own line.

use rustc_hash::FxHashMap;

use super::syntax::{Module, Position};
use crate::front::libraries::comes_with_compiler;
use crate::ir::Location;

/// For one function.
pub struct Lines<'a> {
    module: &'a Module,
    current: Option<Location>,
    /// What was last shown for each position, since `inlined_at` names only the nearest caller.
    shown: FxHashMap<Position, Location>,
}

impl<'a> Lines<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, current: None, shown: FxHashMap::default() }
    }

    /// Code that was inlined from a compiler's header is shown at its caller.
    pub fn follow(&mut self, position: Position, inlined_at: Option<Position>) {
        let Some(own) = self.in_source(position) else { return };
        let caller = inlined_at.and_then(|it| self.shown.get(&it).cloned().or_else(|| self.in_source(it)));
        let shown = match caller {
            Some(caller) if comes_with_compiler(&own.file) => caller,
            Some(caller) => own.called_from(None, &caller),
            None => own,
        };
        self.shown.insert(position, shown.clone());
        self.current = Some(shown);
    }

    /// Line 0 marks code that the compiler made up.
    fn in_source(&self, position: Position) -> Option<Location> {
        let file = self.module.sources.get(&position.file).filter(|_| position.line != 0)?;
        Some(Location::new(file.clone(), position.line, position.column))
    }

    /// Whether the module has source lines but this code has none, as in a library function. It is shown at its call.
    pub fn is_hidden(&self) -> bool {
        self.current.is_none() && !self.module.sources.is_empty()
    }

    pub fn location(&self, own_line: u32) -> Location {
        self.current.clone().unwrap_or_else(|| Location::new(self.module.file.clone(), own_line, 0))
    }
}
