//! Gives each statement its place in the source, from `.loc`, or else its own line.

use rustc_hash::FxHashMap;

use super::syntax::{Module, Position};
use crate::ir::Location;

/// Parts of the paths of the headers that come with compilers. Code inlined from them is shown at its caller.
const LIBRARIES: &[&str] =
    &["__nv_", "__clang_", "/cuda/include/", "/cuda-", "/nvidia/cu", "/targets/", "/triton/language/"];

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

    pub fn follow(&mut self, position: Position, inlined_at: Option<Position>) {
        let Some(own) = self.in_source(position) else { return };
        let is_library = LIBRARIES.iter().any(|part| own.file.contains(part));
        let caller = inlined_at.filter(|_| is_library);
        let shown = caller.and_then(|it| self.shown.get(&it).cloned().or_else(|| self.in_source(it))).unwrap_or(own);
        self.shown.insert(position, shown.clone());
        self.current = Some(shown);
    }

    /// Line 0 marks code that the compiler made up.
    fn in_source(&self, position: Position) -> Option<Location> {
        let file = self.module.sources.get(&position.file).filter(|_| position.line != 0)?;
        Some(Location { file: file.clone(), line: position.line, column: position.column })
    }

    /// Whether the module has source lines but this code has none, as in a library function. It is shown at its call.
    pub fn is_hidden(&self) -> bool {
        self.current.is_none() && !self.module.sources.is_empty()
    }

    pub fn location(&self, own_line: u32) -> Location {
        self.current.clone().unwrap_or_else(|| Location { file: self.module.file.clone(), line: own_line, column: 0 })
    }
}
