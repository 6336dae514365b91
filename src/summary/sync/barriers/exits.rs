//! Threads that end while barriers go on without them, as those of a warp always do.

use super::{BarrierInterval, share_interval};
use crate::launch::SymbolicLaunch;
use crate::summary::sync::{GhostSnapshot, GhostState};
use crate::summary::values::Valuation;
use crate::summary::{EventInstance, ProgramPoint};
use crate::term::Term;

/// A point at which a thread may turn towards its end, while others of its group go on to a barrier.
pub struct Departure {
    point: ProgramPoint,
    /// What stands for the counters of the point in the other fields.
    iterations: Vec<Term>,
    guard: Term,
    pub ghosts: GhostSnapshot,
}

impl Departure {
    /// `None` if every barrier of the kernel would wait for the thread, so that its leaving is divergence.
    pub fn new(point: ProgramPoint, guard: &Term, ghosts: &GhostState, launch: &SymbolicLaunch) -> Option<Self> {
        ghosts.last_barriers.iter().any(|(domain, _)| launch.excuses_exits(domain.scope)).then(|| Self {
            iterations: point.counters.clone(),
            point,
            guard: guard.clone(),
            ghosts: GhostSnapshot { counters: Vec::new(), last_barriers: ghosts.last_barriers.clone() },
        })
    }

    /// Gives it iterations of its own, so that it can be said of a thread beside any event of that thread.
    pub fn free_iterations(&mut self, values: &mut Valuation) {
        let mut elsewhen = values.other_iterations(&self.point.counters);
        let mut free = |term: &Term| elsewhen.apply(term);
        self.iterations = self.point.counters.iter().map(&mut free).collect();
        self.guard = free(&self.guard);
        self.ghosts = self.ghosts.mapped(&mut free);
    }
}

/// It holds if the thread of `first` ends in the interval of that event, and `second` may come after it has turned away.
///
/// A barrier that goes on without a thread does not order that thread's past. If the thread passes one more barrier,
/// that orders `first` before all later intervals. And what precedes the turn is in the same interval or an earlier one.
pub(super) fn leaves_before(domain: usize, first: EventInstance, second: EventInstance) -> Term {
    let summary = first.of.summary;
    if !first.of.launch.excuses_exits(summary.domains[domain].scope) {
        return Term::truth(false);
    }
    let at_event = BarrierInterval::of(first, domain, second);
    Term::any(summary.departures.iter().map(|departure| {
        let at_departure = BarrierInterval { last: &departure.ghosts.last_barriers[domain].1, ..at_event };
        Term::all([
            !second.precedes(first, &departure.point, &departure.iterations),
            share_interval(at_event, at_departure),
            first.own(&departure.guard),
        ])
    }))
}
