//! Asynchronous accesses that last across barriers.
//!
//! Claim: such an access may take place in the interval in which it is issued, and in each that its thread begins before
//! the access is over. With all of those as its last barriers, the rule for ordinary events holds of it too.

use super::{LastBarrier, merged};
use crate::ir::Barrier;
use crate::question::Classified;
use crate::summary::instance::is_earlier;
use crate::summary::values::Valuation;
use crate::summary::{GhostSnapshot, SummaryEvent};
use crate::term::Term;

/// A thread passes a barrier, or arrives at one.
pub struct BarrierCrossing {
    pub(super) barrier: Barrier,
    /// Its condition includes the guard.
    pub(super) instance: LastBarrier,
    /// How many events precede it.
    pub(super) position: usize,
    pub(super) counters: Vec<Term>,
    pub(super) ghosts: GhostSnapshot,
}

pub fn extend_async_lifetimes(events: &mut [SummaryEvent], crossings: &[BarrierCrossing], values: &mut Valuation) {
    for (position, event) in events.iter_mut().enumerate().filter(|(_, event)| event.is_asynchronous()) {
        for crossing in crossings {
            let outlasted = outlasted(event, position, crossing, values);
            let ordering = event.ghosts.last_barriers.iter_mut().filter(|(it, _)| it.is_ordered_by(&crossing.barrier));
            for (_, last) in ordering {
                *last = merged(last.iter().cloned().chain([outlasted.clone()]));
            }
        }
    }
}

/// The barrier, in some iteration in which it comes after the event's issue and before its end.
fn outlasted(event: &SummaryEvent, position: usize, crossing: &BarrierCrossing, values: &mut Valuation) -> LastBarrier {
    let mut at_crossing = values.other_iterations(&crossing.counters);
    let is_under_way = match event.end() {
        Some(end) => at_crossing.apply(&crossing.ghosts.reading(end.gauge)).at_most(&end.beyond),
        None => Term::truth(true),
    };
    let shared_loops = event.iterations.iter().zip(&crossing.counters).take_while(|(own, theirs)| own == theirs);
    let iterations: Vec<_> = shared_loops.map(|(own, _)| (own.clone(), at_crossing.apply(own))).collect();
    let is_issued = is_earlier(iterations.into_iter(), position < crossing.position);
    crossing.instance.mapped(&mut |term| at_crossing.apply(term)).only_if(&is_issued.and(&is_under_way))
}
