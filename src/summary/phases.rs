//! Tracks the last barrier that a thread passed.
//!
//! Without divergence, two threads of a group are unordered exactly when they follow the same barrier in the
//! same iteration. So nothing is counted, and barriers in loops and branches need no special care.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::path::either;
use crate::ir::{Action, Barrier, Members, Scope, Space};
use crate::model::{Kernel, walk_instructions};
use crate::term::{Interval, Rewriter, Role, Term};

/// The barriers that order these spaces within groups of this scope.
#[derive(Clone, Debug)]
pub struct Channel {
    pub scope: Scope,
    pub spaces: Vec<Space>,
}

/// A barrier that may be the last one.
#[derive(Clone, PartialEq)]
pub struct Origin {
    /// 0 is the kernel's start. While a loop is being walked, an id of its own stands for its head.
    pub barrier: u64,
    pub counters: Vec<Term>,
    /// True where it is the last one, and perhaps elsewhere.
    pub condition: Term,
    /// The split barriers at which the thread has arrived since, as a set of [`split_barrier`]s. A wait for one of
    /// them ends this phase.
    pub arrivals: u32,
}

pub type Origins = Arc<[Origin]>;

/// The lane of the other thread of a question. A barrier with a mask counts only if that lane is in it.
pub fn peer_lane() -> Term {
    Term::variable(Role::Probe, 0, Interval::new(0, 127))
}

/// The bit that names a split barrier, or 0 if it cannot be told from others. `number` is that of a named one.
pub(super) fn split_barrier(barrier: &Barrier, number: Option<i128>) -> u32 {
    match barrier.members {
        Members::All => 1 << barrier.scope as u32,
        Members::Lanes(_) => 1 << Scope::ALL.len(),
        Members::Named { .. } => number.filter(|number| (0..24).contains(number)).map_or(0, |number| 1 << (8 + number)),
    }
}

impl Channel {
    pub(super) fn hears(&self, barrier: &Barrier) -> bool {
        barrier.scope >= self.scope && barrier.spaces.covers(self.spaces[0])
    }
}

/// Spaces that all barriers treat alike share a channel.
pub(super) fn channels(kernel: &Kernel) -> Vec<Channel> {
    let mut kinds = Vec::new();
    walk_instructions(&kernel.body, &mut |instruction| {
        if let Action::Barrier(barrier) = &instruction.action {
            kinds.push((barrier.scope, barrier.spaces));
        }
    });
    let kinds = kinds.into_iter().unique().collect_vec();
    let mut channels = IndexMap::<_, Vec<Space>>::new();
    for (scope, space) in Scope::ALL[1..].iter().copied().cartesian_product(Space::ALL) {
        let heard = kinds.iter().filter(|(wider, spaces)| *wider >= scope && spaces.covers(space)).collect_vec();
        if heard.iter().any(|(own, _)| *own == scope) {
            channels.entry((scope, heard)).or_default().push(space);
        }
    }
    channels.into_iter().map(|((scope, _), spaces)| Channel { scope, spaces }).collect()
}

impl Origin {
    pub(super) fn new(barrier: u64, counters: &[Term]) -> Self {
        let counters = counters.iter().filter(|counter| counter.constant().is_none()).cloned().collect();
        Self { barrier, counters, condition: Term::truth(true), arrivals: 0 }
    }

    pub(super) fn start() -> Origins {
        [Self::new(0, &[])].into()
    }

    pub(super) fn only_if(&self, condition: &Term) -> Self {
        Self { condition: self.condition.and(condition), ..self.clone() }
    }

    pub fn mapped(&self, map: &mut impl FnMut(&Term) -> Term) -> Self {
        Self { counters: self.counters.iter().map(&mut *map).collect(), condition: map(&self.condition), ..*self }
    }
}

/// One origin for each barrier instance that is still possible.
pub(super) fn tidy(origins: impl IntoIterator<Item = Origin>) -> Origins {
    let mut conditions = IndexMap::<_, Vec<Term>>::new();
    for origin in origins.into_iter().filter(|origin| !origin.condition.is_false()) {
        conditions.entry((origin.barrier, origin.counters, origin.arrivals)).or_default().push(origin.condition);
    }
    let origin =
        |((barrier, counters, arrivals), cases)| Origin { barrier, counters, condition: either(cases), arrivals };
    conditions.into_iter().map(origin).collect()
}

/// From the origins on each way into a join.
pub(super) fn merge<'a>(ways: impl Iterator<Item = (&'a Term, &'a Origins)> + Clone) -> Origins {
    match ways.clone().map(|(_, origins)| origins).all_equal_value() {
        Ok(origins) => origins.clone(),
        Err(_) => tidy(ways.flat_map(|(way, origins)| origins.iter().map(|origin| origin.only_if(way)))),
    }
}

/// Puts `actual` in the place of the stand-in for a loop's head.
pub(super) fn resolve(origins: &Origins, head: u64, actual: &Origins) -> Origins {
    match &origins[..] {
        [only] if *only == Origin::new(head, &[]) => actual.clone(),
        _ if origins.iter().all(|origin| origin.barrier != head) => origins.clone(),
        _ => tidy(origins.iter().flat_map(|origin| {
            let through =
                |it: &Origin| Origin { arrivals: it.arrivals | origin.arrivals, ..it.only_if(&origin.condition) };
            if origin.barrier == head { actual.iter().map(through).collect() } else { vec![origin.clone()] }
        })),
    }
}

/// The origins at the head of iteration `counter`, from those before the loop and those at an iteration's end.
///
/// `earlier` is a new symbol for the iteration that last passed a barrier, where some iterations pass none.
pub(super) fn at_head(before: &Origins, at_end: &Origins, head: u64, counter: &Term, earlier: &Term) -> Origins {
    let in_iteration = |iteration: &Term| {
        let mut rewriter = Rewriter::of([(counter.clone(), iteration.clone())]);
        at_end
            .iter()
            .filter(|origin| origin.barrier != head)
            .map(|origin| origin.mapped(&mut |term| rewriter.apply(term)))
            .collect_vec()
    };
    let (last, is_first) = (counter - 1, counter.is_zero());
    let passes_none =
        either(at_end.iter().filter(|origin| origin.barrier == head).map(|origin| origin.condition.clone()));
    // No barrier from `start` on: said of the first two iterations and the last, which is what proofs need.
    let none_from = |start: &Term| {
        let none_in = |iteration: &Term| passes_none.substitute(counter, iteration);
        Term::all([
            start.below(counter),
            none_in(start),
            none_in(&last),
            (start + 1).below(counter).implies(&none_in(&(start + 1))),
        ])
    };
    let from_before = before.iter().map(|origin| origin.only_if(&is_first.or(&none_from(&0.into()))));
    let from_last = in_iteration(&last).into_iter().map(|origin| origin.only_if(&!&is_first));
    let long_ago = none_from(&(earlier + 1));
    let from_earlier = if long_ago.is_false() { Vec::new() } else { in_iteration(earlier) };
    tidy(from_before.chain(from_last).chain(from_earlier.iter().map(|origin| origin.only_if(&long_ago))))
}
