//! What watches a run. The machine keeps no events, so a check that looks at each one in passing needs no memory.

use super::{MissingThread, TraceEvent};
use crate::ir::Site;
use crate::launch::ThreadIds;

pub trait Observer {
    /// Asked before an event is built, which costs far more than a step.
    fn interest(&mut self, upcoming: &Upcoming) -> Interest;

    fn observe(&mut self, event: TraceEvent);

    /// A barrier waits in vain. Its event is the one with this index among those observed.
    fn missed(&mut self, event: usize, by: MissingThread) -> Interest;

    /// The barrier with this event waits no longer.
    fn passed(&mut self, _event: usize) {}
}

/// An event that is about to happen.
pub struct Upcoming<'a> {
    pub ids: ThreadIds,
    pub site: Site,
    /// Where each enclosing loop starts, and its iteration.
    pub loops: &'a [(usize, u64)],
    pub element: Option<u64>,
    /// It is a failed assertion, or the thread's first access outside a buffer.
    pub is_fault: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Interest {
    None,
    Wanted,
    /// It is the last event that the observer waits for, so the run may end soon after it.
    Last,
}

/// For a run of which only the ending matters.
pub struct Blind;

impl Observer for Blind {
    fn interest(&mut self, _: &Upcoming) -> Interest {
        Interest::None
    }

    fn observe(&mut self, _: TraceEvent) {}

    fn missed(&mut self, _: usize, _: MissingThread) -> Interest {
        Interest::None
    }
}
