//! The ghost variable for the last barrier, as a set of guarded alternatives, through joins and loops.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::SyncDomain;
use crate::summary::path::{PathSegment, either};
use crate::summary::sync::GhostState;
use crate::term::{Serial, Substitution, Term};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BarrierId {
    KernelStart,
    /// One visit of the executor to a barrier.
    Passed(Serial),
    /// Stands for whatever precedes the head of a loop that is being executed.
    LoopHead(Serial),
}

/// A barrier that may be the last one.
#[derive(Clone, PartialEq)]
pub struct LastBarrier {
    pub id: BarrierId,
    /// The iterations in which it was passed.
    pub counters: Vec<Term>,
    /// True where it is the last one, and perhaps elsewhere.
    pub condition: Term,
    /// A bit for each split barrier at which the thread has arrived since. A wait for one of them ends this interval.
    pub(super) arrivals: u32,
}

pub type LastBarriers = Arc<[LastBarrier]>;

impl LastBarrier {
    pub(super) fn new(id: BarrierId, counters: &[Term]) -> Self {
        let counters = counters.iter().filter(|counter| counter.constant().is_none()).cloned().collect();
        Self { id, counters, condition: Term::truth(true), arrivals: 0 }
    }

    pub fn only_if(&self, condition: &Term) -> Self {
        Self { condition: self.condition.and(condition), ..self.clone() }
    }

    pub fn unconditionally(&self) -> Self {
        Self { condition: Term::truth(true), ..self.clone() }
    }

    pub(super) fn having_arrived(&self, arrivals: u32) -> Self {
        Self { arrivals: self.arrivals | arrivals, ..self.clone() }
    }

    pub fn mapped(&self, map: &mut impl FnMut(&Term) -> Term) -> Self {
        Self { counters: self.counters.iter().map(&mut *map).collect(), condition: map(&self.condition), ..*self }
    }
}

pub fn none_yet() -> LastBarriers {
    [LastBarrier::new(BarrierId::KernelStart, &[])].into()
}

pub fn at_head_of(visit: Serial) -> LastBarriers {
    [LastBarrier::new(BarrierId::LoopHead(visit), &[])].into()
}

/// One alternative for each instance of a barrier that is still possible.
pub fn merged(alternatives: impl IntoIterator<Item = LastBarrier>) -> LastBarriers {
    let mut conditions = IndexMap::<_, Vec<Term>>::new();
    for barrier in alternatives.into_iter().filter(|barrier| !barrier.condition.is_false()) {
        conditions.entry((barrier.id, barrier.counters, barrier.arrivals)).or_default().push(barrier.condition);
    }
    let merge = |((id, counters, arrivals), cases)| LastBarrier { id, counters, condition: either(cases), arrivals };
    conditions.into_iter().map(merge).collect()
}

/// From the last barriers on each way into a join.
pub fn join(ways: &[PathSegment], lasts: &[&LastBarriers]) -> LastBarriers {
    if lasts.iter().all_equal() { lasts[0].clone() } else { guarded(ways, lasts) }
}

fn guarded(ways: &[PathSegment], lasts: &[&LastBarriers]) -> LastBarriers {
    let ways = ways.iter().map(PathSegment::whole).collect_vec();
    merged(ways.iter().zip(lasts).flat_map(|(way, last)| last.iter().map(|barrier| barrier.only_if(way))))
}

/// For each domain, the barriers that may be the last at the head of one loop.
pub struct LoopBarriers {
    head: BarrierId,
    actual: Vec<LastBarriers>,
}

impl LoopBarriers {
    /// `ends` are the states at the end of each of the `ways` from the head to the next iteration.
    ///
    /// `earlier` is a new havoc for the iteration that last passed a barrier, where some iterations pass none.
    pub fn new(
        visit: Serial,
        entry: &GhostState,
        ways: &[PathSegment],
        ends: &[&GhostState],
        counter: &Term,
        earlier: &Term,
    ) -> Self {
        let head = BarrierId::LoopHead(visit);
        let actual = entry.last_barriers.iter().enumerate().map(|(index, (_, before))| {
            let at_end = guarded(ways, &ends.iter().map(|end| &end.last_barriers[index].1).collect_vec());
            at_head(before, &at_end, head, counter, earlier)
        });
        Self { head, actual: actual.collect() }
    }

    /// Puts the actual barriers in the place of the stand-in for the head.
    pub fn resolve(&self, all: &mut [(SyncDomain, LastBarriers)]) {
        for ((_, last), actual) in all.iter_mut().zip(&self.actual) {
            *last = match &last[..] {
                [only] if *only == LastBarrier::new(self.head, &[]) => actual.clone(),
                _ if last.iter().all(|barrier| barrier.id != self.head) => continue,
                _ => merged(last.iter().flat_map(|barrier| {
                    let through = |it: &LastBarrier| it.only_if(&barrier.condition).having_arrived(barrier.arrivals);
                    if barrier.id == self.head { actual.iter().map(through).collect() } else { vec![barrier.clone()] }
                })),
            };
        }
    }

    pub fn resolve_state(&self, state: &mut GhostState) {
        self.resolve(&mut state.last_barriers);
    }
}

/// The last barriers at the head of iteration `counter`, from those before the loop and those at an iteration's end.
///
/// Claim: the last barrier is one of three. It is the one from before the loop, if no iteration so far has passed any.
/// It is the last of iteration `counter - 1`. Or it is the last of an iteration `earlier`, and none since has passed any.
/// These cases are exhaustive, and each condition here follows from its case: "no iteration passed one" is said only of
/// the first two and the last, which is what proofs need.
fn at_head(
    before: &LastBarriers,
    at_end: &LastBarriers,
    head: BarrierId,
    counter: &Term,
    earlier: &Term,
) -> LastBarriers {
    let (unchanged, passed): (Vec<_>, Vec<_>) = at_end.iter().partition(|barrier| barrier.id == head);
    let passed_in = |iteration: &Term| {
        let mut at_iteration = Substitution::of([(counter.clone(), iteration.clone())]);
        passed.iter().map(|barrier| barrier.mapped(&mut |term| at_iteration.apply(term))).collect_vec()
    };
    let previous = counter - 1;
    let is_first = counter.is_zero();
    let passes_none = either(unchanged.iter().map(|barrier| barrier.condition.clone()));
    let none_in = |iteration: &Term| passes_none.substitute(counter, iteration);
    let none_from = |start: &Term| {
        let none_in_second = (start + 1).below(counter).implies(&none_in(&(start + 1)));
        Term::all([start.below(counter), none_in(start), none_in(&previous), none_in_second])
    };
    let none_at_all = is_first.or(&none_from(&0.into()));
    let none_since_earlier = none_from(&(earlier + 1));
    let from_before = before.iter().map(|barrier| barrier.only_if(&none_at_all));
    let from_previous = passed_in(&previous).into_iter().map(|barrier| barrier.only_if(&!&is_first));
    let from_earlier = if none_since_earlier.is_false() { Vec::new() } else { passed_in(earlier) };
    merged(from_before.chain(from_previous).chain(from_earlier.iter().map(|it| it.only_if(&none_since_earlier))))
}
