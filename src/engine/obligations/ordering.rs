//! Synchronisation in a formula: when two events are ordered, and how a barrier can be missed.

use itertools::Itertools;

use super::formula::{FIRST_OWN_ID, Formula, Leeway, Party, copier};
use crate::ir::{Builtin, Scope, Space};
use crate::summary::{self, Channel, Detail, ITERATIONS, Miss, peer_lane};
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
        let apart =
            channels.map(|(index, channel)| self.together(channel.scope, a, b).and(&!self.share_phase(index, a, b)));
        let awaited = [(a, b), (b, a)].into_iter().filter_map(|(copy, later)| {
            let touch = copy.event.touch()?;
            let is_over = self.own(copy, touch.token.as_ref()?).at_most(&self.own(later, &later.event.awaited));
            Some(self.together(touch.made_by, a, b).and(&is_over))
        });
        let synchronised = apart.chain(awaited).filter(|_| self.trusts_barriers);
        Term::any([self.same_thread(a, b, leeway)].into_iter().chain(is_one).chain(synchronised))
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

    /// It holds if the two follow the same barrier in the same iteration.
    fn share_phase(&self, channel: usize, a: Party, b: Party) -> Term {
        let theirs = b.event.phases[channel].iter().into_group_map_by(|origin| origin.barrier);
        let lane = self.engine.launch.builtin(Builtin::Lane);
        let holds = |party: Party, peer: Party, condition: &Term| match condition.mentions(Role::Probe) {
            true => self.own(party, condition).substitute(&peer_lane(), &self.own(peer, &lane)),
            false => self.own(party, condition),
        };
        let pairs = a.event.phases[channel]
            .iter()
            .flat_map(|own| theirs.get(&own.barrier).into_iter().flatten().map(move |theirs| (own, theirs)));
        let cases = pairs.map(|(own, theirs)| {
            Term::all([
                self.agree((a, &own.counters), (b, &theirs.counters)),
                holds(a, b, &own.condition),
                holds(b, a, &theirs.condition),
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
        let mut ways = Vec::new();
        if name.mentions(differing) {
            ways.push(other(meeting.path.guard()).and(&!other(name).equals(&self.own(party, name))));
        }
        for (before, test, miss) in meeting.path.steps() {
            match miss {
                Miss::When(condition) if test.mentions(differing) => ways.push(other(&before.and(condition))),
                Miss::Earlier(index) if self.digest.summary.loops[*index].trips.mentions(differing) => {
                    let repetition = &self.digest.summary.loops[*index];
                    let earlier = Term::variable(Role::Counter, FIRST_OWN_ID, ITERATIONS);
                    let then =
                        |condition: &Term| repetition.head.and(condition).substitute(&repetition.counter, &earlier);
                    let stays = self.own(party, &then(&repetition.continues).and(&earlier.below(&repetition.counter)));
                    ways.push(stays.and(&other(&before.and(&then(&repetition.leaves)))));
                }
                _ => {}
            }
        }
        let is_together = launch.group(meeting.scope).into_iter().map(|id| other(&id).equals(&self.own(party, &id)));
        let exists = Term::all(is_together.collect_vec().into_iter().chain([is_awaited, other(&launch.id_facts())]));
        ways.iter().map(|way| way.and(&exists)).filter(|way| !way.is_false()).collect()
    }
}
