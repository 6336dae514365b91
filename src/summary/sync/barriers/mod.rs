//! Barriers, by barrier intervals: a ghost variable holds the last barrier that a thread passed, and its iteration.
//!
//! Claim: two events of different threads of a group are ordered unless their last barriers are one instance. So
//! nothing is counted, and barriers in loops and branches need no special care.
//!
//! Side conditions: the barriers order the memory of both events (`domain`). `Lemma::Convergence` holds. Neither
//! thread ends while a barrier goes on without it (`exits`). And a split barrier counts only if its halves pair up
//! (`analysis::SplitBarriers`).
//!
//! Why: with convergence, all threads of the group pass the same instances in the same order. So if the last ones
//! differ, one thread has passed an instance that lies ahead of the other event.

mod divergence;
mod domain;
mod exits;
mod last;
mod lifetimes;

pub use divergence::{ways_to_miss, ways_to_misuse};
pub use domain::{SyncDomain, domains};
pub use exits::Departure;
use itertools::Itertools;
pub use last::{BarrierId, LastBarrier, LastBarriers, LoopBarriers};
pub(super) use last::{at_head_of, join, merged, none_yet};
pub use lifetimes::{BarrierCrossing, extend_async_lifetimes};

use super::{Forgets, Mechanism, SyncResult, SyncStep};
use crate::ir::{Action, Barrier, Builtin, Instruction, Members, Part, Scope, SyncKind};
use crate::summary::path::{PathSegment, either};
use crate::summary::values::Valuation;
use crate::summary::{EventInstance, Lemma, Participants, Reliance};
use crate::term::{Interval, Role, SymbolName, Term};

pub(super) const MECHANISM: Mechanism = Mechanism {
    kind: SyncKind::Barrier,
    // Its ghost state is no number, so `GhostState` has a field for it.
    counters: &[],
    execute,
    forgets: Forgets::AllButPrivate,
    orders,
    lemmas: Lemma::Convergence.with_prerequisites(),
};

/// The lane of the other thread of a question. A barrier with a mask counts only if that lane is in it.
fn peer_lane() -> Term {
    Term::variable(SymbolName::PeerLane, Interval::new(0, 127))
}

/// Whom the barrier waits for, and what holds of a thread that uses its operands.
pub fn participants(barrier: &Barrier, values: &Valuation) -> (Participants, PathSegment) {
    match barrier.members {
        Members::All => (Participants::All(0.into()), PathSegment::empty()),
        Members::Lanes(mask) => (Participants::Lanes(values.number(mask)), values.word(mask).use_condition()),
        Members::Named { id, count } => {
            let is_everyone = |count| values.number(count).equals(&values.launch().builtin(Builtin::Threads)).is_true();
            let is_whole = barrier.scope == Scope::Block && count.is_none_or(is_everyone);
            let participants = if is_whole { Participants::All(values.number(id)) } else { Participants::Counted };
            (participants, values.word(id).use_condition())
        }
    }
}

fn execute(SyncStep { values, ghosts, path, sink }: &mut SyncStep, instruction: &Instruction) -> SyncResult {
    let Action::Barrier(barrier) = &instruction.action else { return SyncResult::default() };
    if barrier.scope == Scope::Warp {
        values.rely_on(Reliance::WarpSize);
    }
    let launch = values.launch();
    let (participants, _) = participants(barrier, values);
    let split = split_bit(barrier, &participants);
    let is_shared_with_peer = match &participants {
        _ if values.analysis().split_barriers.is_unpaired(barrier) => Term::truth(false),
        Participants::All(_) => Term::truth(true),
        Participants::Lanes(mask) => {
            Term::all([launch.builtin(Builtin::Lane), peer_lane()].map(|lane| launch.has_lane(mask, &lane)))
        }
        Participants::Counted => Term::truth(false),
    };
    let this = LastBarrier::new(BarrierId::Passed(values.serial()), values.counters()).only_if(&is_shared_with_peer);
    for (_, last) in ghosts.last_barriers.iter_mut().filter(|(domain, _)| domain.is_ordered_by(barrier)) {
        // Between its arrival and its wait, a thread is in the intervals on both sides of a split barrier.
        *last = match barrier.part {
            Part::Whole => merged(last.iter().map(|old| old.only_if(&!&is_shared_with_peer)).chain([this.clone()])),
            Part::Arrive if is_shared_with_peer.is_true() => {
                merged(last.iter().map(|old| old.having_arrived(split)).chain([this.clone()]))
            }
            Part::Wait if is_shared_with_peer.is_true() => {
                merged(last.iter().filter(|old| old.arrivals & split == 0).cloned())
            }
            Part::Arrive | Part::Wait => continue,
        };
    }
    if barrier.part != Part::Wait && values.analysis().uses.has_async_copies {
        let position = sink.recorded().events;
        sink.crossing(|| BarrierCrossing {
            barrier: *barrier,
            instance: this.only_if(path.guard()),
            position,
            counters: values.counters().to_vec(),
            ghosts: ghosts.only_counters().snapshot(values.bounds()),
        });
    }
    SyncResult::default()
}

/// The bit that names a split barrier in [`LastBarrier::arrivals`], or 0 if it cannot be told from others.
fn split_bit(barrier: &Barrier, participants: &Participants) -> u32 {
    match (barrier.members, participants) {
        (Members::All, _) => 1 << barrier.scope as u32,
        (Members::Lanes(_), _) => 1 << Scope::ALL.len(),
        (_, Participants::All(name)) => name.constant().filter(|it| (0..24).contains(it)).map_or(0, |it| 1 << (8 + it)),
        _ => 0,
    }
}

fn orders(a: EventInstance, b: EventInstance) -> Term {
    let domains = a.of.summary.domains.iter().enumerate().filter(|(_, domain)| domain.covers(a, b));
    Term::any(domains.map(|(index, domain)| {
        let in_one_interval = share_interval(BarrierInterval::of(a, index, b), BarrierInterval::of(b, index, a));
        let has_left = [(a, b), (b, a)].map(|(first, second)| exits::leaves_before(index, first, second));
        Term::all([a.together(domain.scope, b), !in_one_interval, !Term::any(has_left)])
    }))
}

/// The barrier interval in which a thread is at some point.
#[derive(Clone, Copy)]
struct BarrierInterval<'a> {
    thread: EventInstance<'a>,
    last: &'a LastBarriers,
    /// The thread with which a barrier that has a mask must be shared.
    peer: EventInstance<'a>,
}

impl<'a> BarrierInterval<'a> {
    /// That of an event, in the domain with this index.
    fn of(thread: EventInstance<'a>, domain: usize, peer: EventInstance<'a>) -> Self {
        Self { thread, last: &thread.event.ghosts.last_barriers[domain].1, peer }
    }

    fn begins_at(self, barrier: &LastBarrier) -> Term {
        let condition = self.thread.own(&barrier.condition);
        if !condition.mentions(Role::Universal) {
            return condition;
        }
        condition.substitute(&peer_lane(), &self.peer.own(&self.peer.of.launch.builtin(Builtin::Lane)))
    }
}

/// It holds if the two follow the same barrier in the same iteration, and perhaps otherwise.
fn share_interval(a: BarrierInterval, b: BarrierInterval) -> Term {
    let of_b = b.last.iter().into_group_map_by(|barrier| barrier.id);
    let pairs = a.last.iter().flat_map(|own| of_b.get(&own.id).into_iter().flatten().map(move |theirs| (own, theirs)));
    either(pairs.map(|(own, theirs)| {
        Term::all([a.thread.agrees(&own.counters, b.thread, &theirs.counters), a.begins_at(own), b.begins_at(theirs)])
    }))
}
