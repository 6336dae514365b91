//! The atomic reads that have acquired before an event: its own thread's, or those that a barrier passes on.
//!
//! Claim: a thread that has got to a point has executed each earlier event whose tests hold, in any iteration that it
//! has been through. And if it has passed a barrier of its block, all threads of the block have got to that.
//!
//! Side conditions: the point does not lie on the way to a trap, since the tests leave such ways out. For the second,
//! `Lemma::Convergence` holds, and barriers wait for threads that have ended. Which thread makes the read
//! is only a guess, which its tests check.

use itertools::Itertools;

use super::{has_device_scope, position};
use crate::ir::BufferId;
use crate::solve::{self, Effort, FactBase};
use crate::summary::path::Hurdle;
use crate::summary::values::VARYING;
use crate::summary::{
    Data, EventInstance, Execution, Instantiation, MemoryAccess, ProgramPoint, SummaryEvent, solve_for,
};
use crate::term::{Role, Roles, Substitution, Term};

/// For one event.
const MOST_SIGHTINGS: usize = 2;

/// One execution of an atomic read, which has acquired before some event.
pub(super) struct Sighting<'a> {
    pub access: &'a MemoryAccess,
    pub point: &'a ProgramPoint,
    pub buffer: BufferId,
    pub bytes: u64,
    /// Another thread may have made it.
    pub is_passed_on: bool,
    /// One for each counter of its point.
    pub iterations: Vec<Term>,
    pub offset: Term,
    pub value: Term,
    /// What its place held when the launch began.
    pub initial: Term,
    /// It takes place if this holds.
    happens: Term,
    facts: Term,
}

impl Sighting<'_> {
    /// For a formula that is to be negated: that it takes place, and that the condition holds.
    pub fn and(&self, condition: &Term) -> Term {
        self.facts.implies(&self.happens.and(condition))
    }

    /// A fact, given one that holds if it takes place.
    pub fn gives(&self, fact: &Term) -> Term {
        self.facts.and(&self.happens.implies(fact))
    }
}

/// The latest execution of an event that may have come before a later one of its thread, in the symbols of that.
struct Recollection {
    /// The values of the counters that differ from the later event's.
    iterations: Vec<(Term, Term)>,
    happens: Term,
    facts: Term,
}

/// The latest first. Without `has_barriers`, only the thread's own.
pub(super) fn before<'a>(
    later: EventInstance<'a>,
    is_wanted: impl Fn(BufferId) -> bool,
    has_barriers: bool,
) -> Vec<Sighting<'a>> {
    let events = &later.of.summary.events;

    let is_read = |it: &MemoryAccess| has_device_scope(it) && it.direction.reads() && it.buffer.is_some_and(&is_wanted);
    let reads = events.iter().filter(|event| event.element.is_none() && event.access().is_some_and(is_read));
    let (behind, ahead): (Vec<_>, Vec<_>) =
        reads.partition(|read| position(read).is_some() && position(read) < position(later.event));
    let reads = behind.into_iter().rev().chain(ahead.into_iter().rev());
    reads.filter_map(|read| sighting(read, later, has_barriers)).take(MOST_SIGHTINGS).collect()
}

fn sighting<'a>(read: &'a SummaryEvent, later: EventInstance<'a>, has_barriers: bool) -> Option<Sighting<'a>> {
    let of = later.of;
    let access = read.access()?;
    let point = read.point.as_ref()?;
    let Data::Scalars(scalars) = &access.data else { return None };
    let (value, bytes) = scalars.iter().exactly_one().ok()?;
    let passed_on = has_barriers.then(|| passed_on(of, read, later.event)).flatten();
    let is_passed_on = passed_on.is_some();
    let (mut views, happens, facts) = passed_on.or_else(|| {
        let own =
            recall(of, read, later.event).filter(|_| of.summary.handovers.has_acquired(read.site, later.event.site))?;
        Some((vec![Substitution::of(own.iterations)], own.happens, own.facts))
    })?;
    let mut as_seen = |term: &Term| later.own(&views.iter_mut().fold(term.clone(), |term, view| view.apply(&term)));
    let buffer = access.buffer?;
    let offset = as_seen(&access.offset);
    Some(Sighting {
        access,
        point,
        buffer,
        bytes: *bytes,
        is_passed_on,
        iterations: point.counters.iter().map(&mut as_seen).collect(),
        value: as_seen(value),
        initial: of.launch.initial_contents(buffer, *bytes, &offset),
        offset,
        happens: later.own(&happens),
        facts: later.own(&facts),
    })
}

/// Where only some threads make the read: what gives its terms as one of them has them before the next barrier, when
/// that is so, and the facts.
fn passed_on(of: &Instantiation, read: &SummaryEvent, later: &SummaryEvent) -> Option<(Vec<Substitution>, Term, Term)> {
    let passes_on = |event: &&SummaryEvent| {
        let handovers = &of.summary.handovers;
        position(event) > position(read)
            && handovers.has_acquired(read.site, event.site)
            && handovers.block_barriers.contains(&event.site)
    };
    let barrier = of.summary.events.iter().filter(|event| event.access().is_none()).find(passes_on)?;
    // A barrier that lies ahead would give the read of the iteration before.
    (position(barrier) < position(later) || position(later) < position(read)).then_some(())?;
    let theirs = recall(of, read, barrier)?;
    let own = recall(of, barrier, later)?;
    let (mut view, exists) = some_reader(of, &theirs.happens)?;
    let mut then = Substitution::of(own.iterations);
    let mut seen = |term: &Term| then.apply(&view.apply(term));
    let is_there = own.happens.and(&exists);
    let happens = seen(&theirs.happens);
    let facts = seen(&theirs.facts);
    let facts = own.facts.and(&is_there.implies(&facts));
    Some((vec![Substitution::of(theirs.iterations), view, then], is_there.and(&happens), facts))
}

/// Gives a term as a thread of the block has it that may pass the tests, and says when that exists. `None` if they
/// single out no thread.
fn some_reader(of: &Instantiation, tests: &Term) -> Option<(Substitution, Term)> {
    let own = Execution::own(of.launch, &[]);
    let mut pattern = own.clone();
    pattern.ids.tid = own.sought().ids.tid;
    let premises = of.launch.premises();
    let on_ids = Term::all(
        tests.conjuncts().iter().filter(|it| !it.mentions(Roles::DATA) && it.mentions(Role::ThreadId)).cloned(),
    );
    let guard = pattern.view(&own).apply(&premises.and(Some(&on_ids).filter(|it| !it.is_true())?));
    let reader = solve_for(&pattern, &guard, &[], &FactBase::of(&premises));
    let is_fixed = reader.ids.tid.iter().all(|id| !id.mentions(VARYING | Role::Sought.into()));
    is_fixed.then(|| (reader.view(&own), reader.exists(&own, of.launch)))
}

/// One that lies ahead of the later event is recalled from the previous iteration of the innermost loop that they share.
fn recall(of: &Instantiation, event: &SummaryEvent, later: &SummaryEvent) -> Option<Recollection> {
    let point = event.point.as_ref()?;
    let now = later.point.as_ref().filter(|_| !later.is_doomed)?;
    let shared = point.counters.iter().zip(&now.counters).take_while(|(own, theirs)| own == theirs);
    let shared = shared.map(|(counter, _)| counter).filter(|it| it.constant().is_none()).collect_vec();
    let lagging = match point.positions.start() < now.positions.start() {
        true => None,
        false => Some(*shared.last()?),
    };
    let mut found = Recollection { iterations: Vec::new(), happens: Term::truth(true), facts: Term::truth(true) };
    for (_, hurdle) in event.path.hurdles().collect_vec().into_iter().rev() {
        let mut then = Substitution::of(found.iterations.clone());
        let repeat = match hurdle {
            Hurdle::Test(test) => {
                let test = Some(then.apply(&test)).filter(|test| !later.path.knows(test));
                found.happens = found.happens.and(&test.unwrap_or(Term::truth(true)));
                continue;
            }
            Hurdle::Loop(visit) => &of.summary.loops[&visit],
        };
        let iteration = if lagging == Some(&repeat.counter) {
            &repeat.counter - 1
        } else if shared.contains(&&repeat.counter) {
            continue;
        } else {
            let ends = repeat.head.and(&!&repeat.continues).substitute(&repeat.counter, &repeat.last);
            found.facts = found.facts.and(&found.happens.implies(&then.apply(&ends)));
            let is_never_last = solve::is_unsat(&event.path.guard().and(&repeat.leaves.all), Effort::Minimal);
            then.apply(&repeat.last) - i128::from(is_never_last)
        };
        found.happens = found.happens.and(&iteration.non_negative());
        found.iterations.push((repeat.counter.clone(), iteration));
    }
    let guard = Substitution::of(found.iterations.clone()).apply(&event.guard);
    found.facts = found.facts.and(&found.happens.implies(&guard));
    (!found.happens.is_false()).then_some(found)
}
