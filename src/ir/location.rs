//! Places in the source, and the calls that lead to them.

use std::sync::Arc;

/// Of a call stack. Debug information can claim any depth, so the innermost frames past this are left out.
const MOST_FRAMES: usize = 64;

/// A place in the source, or in the IR where there is no debug information. Column 0 is unknown.
///
/// A helper's line is another place for each chain of calls that reaches it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
    /// For code in a helper, its innermost frame. That can lie in a header whose code is shown at its caller.
    pub stack: Option<Arc<CallFrame>>,
}

/// How far one function had got. The outermost frame is the kernel's.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallFrame {
    /// It has no stack of its own.
    pub place: Location,
    /// Of a helper, if the input says.
    pub function: Option<Arc<str>>,
    caller: Option<Arc<CallFrame>>,
}

impl Location {
    pub fn new(file: Arc<str>, line: u32, column: u32) -> Self {
        Self { file, line, column, stack: None }
    }

    /// Innermost first. The kernel's own code has none.
    pub fn frames(&self) -> impl Iterator<Item = &CallFrame> {
        std::iter::successors(self.stack.as_deref(), |frame| frame.caller.as_deref())
    }

    /// The same place, where it lies in `function` and that was called at `call`.
    pub fn called_from(self, function: Option<Arc<str>>, call: &Self) -> Self {
        let mut inner: Vec<_> = self.frames().map(|frame| (frame.place.clone(), frame.function.clone())).collect();
        let outermost = inner.pop().map_or_else(|| self.clone(), |(place, _)| place);
        inner.push((outermost, function));
        let kernel = || Arc::new(CallFrame { place: call.clone(), function: None, caller: None });
        let outer = call.stack.clone().unwrap_or_else(kernel);
        let added = inner.into_iter().rev().take(MOST_FRAMES.saturating_sub(call.frames().count()));
        let push = |caller, (place, function)| Arc::new(CallFrame { place, function, caller: Some(caller) });
        Self { stack: Some(added.fold(outer, push)), ..self }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
