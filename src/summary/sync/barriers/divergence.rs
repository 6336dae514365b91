//! Divergence: how a thread that a barrier or a collective waits for can fail to reach it.
//!
//! Claim: if one thread reaches an instance of a barrier and another does not, there is a first segment of the path
//! at which they part. Up to there the other thread has the same guard, in the same iterations. It then bypasses the
//! segment, or has left a loop in an earlier iteration. A test on which all threads of the group agree parts nobody.

use itertools::Itertools;

use crate::ir::{Builtin, Scope};
use crate::summary::loops::ITERATIONS;
use crate::summary::path::{BypassCondition, Bypasses};
use crate::summary::values::{DIVERGENT, peer};
use crate::summary::{Detail, EventInstance, Meeting, MisuseEvent, Participants};
use crate::term::{Instance, Role, Roles, Substitution, SymbolName, Term};

/// One of the conditions holds if the barrier is missed. An event that is no barrier has none.
pub fn ways_to_miss(waiter: EventInstance) -> Vec<Term> {
    let Detail::Barrier(barrier) = &waiter.event.detail else { return Vec::new() };
    let launch = waiter.of.launch;
    let (name, awaited) = match &barrier.participants {
        Participants::Counted => return vec![Term::truth(true)],
        Participants::All(name) => (name.clone(), Term::truth(true)),
        Participants::Lanes(mask) => (mask.clone(), launch.has_lane(mask, &peer())),
    };
    let excuses_exits = launch.excuses_exits(barrier.scope);
    ways_to_part(waiter, &Meeting { scope: barrier.scope, name, awaited, excuses_exits })
}

/// One of the conditions holds if the watch fails. An event that is no watch has none.
pub fn ways_to_misuse(user: EventInstance) -> Vec<Term> {
    let Detail::Misuse(MisuseEvent { fails, meeting }) = &user.event.detail else { return Vec::new() };
    // Each part of a shadow stands for one operation, and a simpler one is likely to feed the others.
    let holds = !user.own(fails);
    let parts = holds.conjuncts().iter().sorted_by_cached_key(|part| (part.symbols(Roles::ALL).len(), part.depth()));
    let alone =
        parts.scan(Term::truth(true), |earlier, part| Some(std::mem::replace(earlier, earlier.and(part)).and(&!part)));
    let mut ways = alone.chain(meeting.iter().flat_map(|meeting| ways_to_part(user, meeting))).collect_vec();
    // The last obligation is tried first.
    ways.reverse();
    ways
}

fn ways_to_part(waiter: EventInstance, Meeting { scope, name, awaited, excuses_exits }: &Meeting) -> Vec<Term> {
    let launch = waiter.of.launch;
    let differing = DIVERGENT | if *scope > Scope::Block { Role::BlockId.into() } else { Roles::NONE };
    let mut renaming = Substitution::renaming(differing, Instance::Missing(waiter.thread));
    let mut other = |term: &Term| renaming.apply(&waiter.own(term));
    let index =
        if *scope == Scope::Warp { launch.builtin(Builtin::Lane) } else { launch.geometry.flat_id(&launch.ids) };
    let is_awaited = waiter.own(awaited).substitute(&peer(), &other(&index));
    let missing = |bypasses: &Bypasses| if *excuses_exits { bypasses.staying.clone() } else { bypasses.all.clone() };
    let path = &waiter.event.path;
    let mut ways = Vec::new();
    if name.mentions(differing) {
        ways.push(other(path.guard()).and(&!other(name).equals(&waiter.own(name))));
    }
    for (before, test, bypass) in path.tests() {
        match bypass {
            BypassCondition::When(bypasses) if test.mentions(differing) => {
                ways.push(other(&before.guard().and(&missing(bypasses))))
            }
            BypassCondition::Along(others) if test.mentions(differing) => {
                ways.push(other(&before.guard().and(&missing(&Bypasses::along(others, before)))))
            }
            BypassCondition::Earlier(visit) if waiter.of.summary.loops[visit].last.mentions(differing) => {
                let repeat = &waiter.of.summary.loops[visit];
                let earlier = Term::variable(SymbolName::EarlierIteration, ITERATIONS);
                let then = |condition: &Term| repeat.head.and(condition).substitute(&repeat.counter, &earlier);
                let stays = waiter.own(&then(&repeat.continues).and(&earlier.below(&repeat.counter)));
                ways.push(stays.and(&other(&before.guard().and(&then(&missing(&repeat.leaves))))));
            }
            _ => {}
        }
    }
    let is_together = launch.group_key(*scope).iter().map(|id| other(id).equals(&waiter.own(id))).collect_vec();
    let exists = Term::all(is_together.into_iter().chain([is_awaited, other(&launch.id_facts())]));
    ways.iter().map(|way| way.and(&exists)).filter(|way| !way.is_false()).collect()
}
