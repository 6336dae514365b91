//! Synchronisation in a formula: when two events are ordered, and how a barrier can be missed.

use itertools::Itertools;

use super::formula::{FIRST_OWN_ID, Formula, Leeway, Party, copier};
use crate::ir::{Builtin, Scope, Space};
use crate::summary::{self, Channel, Detail, Detours, Ending, ITERATIONS, Miss, Moment, Origins, peer_lane};
use crate::term::{Role, Roles, Term};

/// The copy for the thread that misses a barrier is that of the one that reaches it, plus this.
const ABSENTEE: u8 = 128;

impl Formula<'_> {
    pub fn ordered(&self, a: Party, b: Party, leeway: Leeway) -> Term {
        if leeway == Leeway::Weaker {
            // Atomics and barrier objects may order any pair.
            return Term::truth(true);
        }
        let made_by = a.event.touch().map_or(Scope::Thread, |touch| touch.made_by);
        // A warp makes its collective accesses one after another.
        let is_in_turn = made_by == Scope::Warp && b.event.touch().is_some_and(|touch| touch.made_by == Scope::Warp);
        let is_one = (made_by > Scope::Thread)
            .then(|| self.same_instance(a, b, leeway).or(&Term::truth(is_in_turn)).and(&self.together(made_by, a, b)));
        let channels =
            self.digest.summary.channels.iter().enumerate().filter(|(_, channel)| self.covers(channel, a, b));
        let apart = channels.map(|(index, channel)| {
            let in_one_phase = self.share_phase((a, &a.event.phases[index], b), (b, &b.event.phases[index], a));
            let has_left = [(a, b), (b, a)].map(|(first, second)| self.leaves_before(index, first, second));
            Term::all([self.together(channel.scope, a, b), !in_one_phase, !Term::any(has_left)])
        });
        let awaited = [(a, b), (b, a)].into_iter().filter_map(|(copy, later)| {
            let touch = copy.event.touch()?;
            let is_over = self.own(copy, touch.token.as_ref()?).at_most(&self.own(later, &later.event.awaited));
            Some(self.together(touch.made_by, a, b).and(&is_over))
        });
        let synchronised = apart.chain(awaited).filter(|_| self.trusts_barriers);
        let in_thread = self.same_thread(a, b, leeway).and(&self.are_sequenced(a, b));
        Term::any([in_thread].into_iter().chain(is_one).chain(synchronised))
    }

    /// A condition under which two events of one thread are ordered.
    ///
    /// An asynchronous access follows the ordinary events before its issue, and precedes those after a wait for its
    /// group. A tally of completed groups never passes the number of groups committed, so it cannot do so earlier.
    fn are_sequenced(&self, a: Party, b: Party) -> Term {
        let [ending_of_a, ending_of_b] = [a, b].map(|party| party.event.touch().and_then(|it| it.ending.as_ref()));
        if ending_of_a.is_none() && ending_of_b.is_none() {
            return Term::truth(true);
        }
        let is_first = |(first, ending, second): (Party, Option<&Ending>, Party)| match (ending, &second.event.moment) {
            (Some(Ending::Group(tally, group)), _) => {
                self.own(first, group).below(&self.own(second, &second.event.completed[*tally]))
            }
            (None, Some(moment)) => self.precedes(first, (second, moment, &moment.counters)),
            _ => Term::truth(false),
        };
        let either_first = [(a, ending_of_a, b), (b, ending_of_b, a)].map(is_first);
        Term::any(either_first).or(&self.same_instance(a, b, Leeway::Stronger))
    }

    /// A condition under which an event comes before a moment in program order, where `iterations` are its counters.
    fn precedes(&self, first: Party, (second, moment, iterations): (Party, &Moment, &[Term])) -> Term {
        let Some(own) = &first.event.moment else { return Term::truth(false) };
        let shared = own.counters.iter().zip(&moment.counters).take_while(|(own, theirs)| own == theirs).count();
        let in_one_iteration = Term::truth(own.positions.end() < moment.positions.start());
        own.counters.iter().zip(iterations).take(shared).rev().fold(in_one_iteration, |in_same, (own, theirs)| {
            let (own, theirs) = (self.own(first, own), self.own(second, theirs));
            own.at_most(&theirs).and(&own.below(&theirs).or(&in_same))
        })
    }

    /// It holds if the thread of `first` ends in the phase of that event, and `second` may come after it has turned away.
    ///
    /// A barrier that goes on without a thread does not order that thread's past. If the thread passes one more barrier,
    /// that orders `first` before all later phases. And what precedes the turn is in the same phase or an earlier one.
    fn leaves_before(&self, channel: usize, first: Party, second: Party) -> Term {
        let summary = &self.digest.summary;
        if !self.engine.launch.excuses_exits(summary.channels[channel].scope) {
            return Term::truth(false);
        }
        Term::any(summary.departures.iter().map(|departure| {
            Term::all([
                !self.precedes(second, (first, &departure.moment, &departure.iterations)),
                self.share_phase(
                    (first, &first.event.phases[channel], second),
                    (first, &departure.phases[channel], second),
                ),
                self.own(first, &departure.guard),
            ])
        }))
    }

    fn covers(&self, channel: &Channel, a: Party, b: Party) -> bool {
        let touches = [a, b].into_iter().filter_map(|party| party.event.touch());
        let known = touches
            .clone()
            .filter_map(|touch| Some(self.engine.kernel.interface.buffer(touch.buffer?).space))
            .collect_vec();
        let spaces = if known.is_empty() && touches.count() > 0 { vec![Space::Global, Space::Shared] } else { known };
        spaces.iter().all(|space| channel.spaces.contains(space))
    }

    /// It holds if two points follow the same barrier in the same iteration.
    ///
    /// Each has its thread, the barriers that may be its last, and the thread with which a masked one must be shared.
    fn share_phase(
        &self,
        (a, origins_of_a, peer_of_a): (Party, &Origins, Party),
        (b, origins_of_b, peer_of_b): (Party, &Origins, Party),
    ) -> Term {
        let theirs = origins_of_b.iter().into_group_map_by(|origin| origin.barrier);
        let lane = self.engine.launch.builtin(Builtin::Lane);
        let holds = |party: Party, peer: Party, condition: &Term| match condition.mentions(Role::Probe) {
            true => self.own(party, condition).substitute(&peer_lane(), &self.own(peer, &lane)),
            false => self.own(party, condition),
        };
        let pairs = origins_of_a
            .iter()
            .flat_map(|own| theirs.get(&own.barrier).into_iter().flatten().map(move |theirs| (own, theirs)));
        let cases = pairs.map(|(own, theirs)| {
            Term::all([
                self.agree((a, &own.counters), (b, &theirs.counters)),
                holds(a, peer_of_a, &own.condition),
                holds(b, peer_of_b, &theirs.condition),
            ])
        });
        summary::either(cases)
    }

    /// Each says that another thread, for which the barrier waits, keeps up to some point and then goes elsewhere.
    pub fn ways_to_miss(&self, party: Party) -> Vec<Term> {
        let (Detail::Barrier(meeting), launch) = (&party.event.detail, &self.engine.launch) else { return Vec::new() };
        let across_blocks = if meeting.scope > Scope::Block { Role::BlockId.into() } else { Roles::NONE };
        let differing = Roles::of(&[Role::ThreadId, Role::Choice]) | across_blocks;
        let mut copier = copier(differing, ABSENTEE + party.copy);
        let mut other = |term: &Term| copier.apply(&self.own(party, term));
        let (name, is_awaited) = match &meeting.party {
            summary::Party::Counted => return vec![Term::truth(true)],
            summary::Party::All(name) => (name, Term::truth(true)),
            summary::Party::Lanes(mask) => {
                (mask, launch.has_lane(&self.own(party, mask), &other(&launch.builtin(Builtin::Lane))))
            }
        };
        let missing = |detours: &Detours| match launch.excuses_exits(meeting.scope) {
            true => detours.staying.clone(),
            false => detours.all.clone(),
        };
        let mut ways = Vec::new();
        if name.mentions(differing) {
            ways.push(other(meeting.path.guard()).and(&!other(name).equals(&self.own(party, name))));
        }
        for (before, test, miss) in meeting.path.steps() {
            match miss {
                Miss::When(detours) if test.mentions(differing) => ways.push(other(&before.and(&missing(detours)))),
                Miss::Earlier(index) if self.digest.summary.loops[*index].trips.mentions(differing) => {
                    let repetition = &self.digest.summary.loops[*index];
                    let earlier = Term::variable(Role::Counter, FIRST_OWN_ID, ITERATIONS);
                    let then =
                        |condition: &Term| repetition.head.and(condition).substitute(&repetition.counter, &earlier);
                    let stays = self.own(party, &then(&repetition.continues).and(&earlier.below(&repetition.counter)));
                    ways.push(stays.and(&other(&before.and(&then(&missing(&repetition.leaves))))));
                }
                _ => {}
            }
        }
        let is_together = launch.group(meeting.scope).into_iter().map(|id| other(&id).equals(&self.own(party, &id)));
        let exists = Term::all(is_together.collect_vec().into_iter().chain([is_awaited, other(&launch.id_facts())]));
        ways.iter().map(|way| way.and(&exists)).filter(|way| !way.is_false()).collect()
    }
}
