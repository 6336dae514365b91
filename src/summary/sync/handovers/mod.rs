//! The order that locks, flags and counters in global memory give, between any two threads of a launch.
//!
//! Unlike a row of the table, it makes a thread forget nothing, and it does not follow lock step. So it orders only
//! accesses to global memory, in a summary that takes none of that to be steady, and gives no `Lemma::BarrierOrder`.
//!
//! A rule that speaks of every write to a place gives the write to a further thread of the formula. Its condition is
//! only ever negated, so the solver looks for a write that breaks the rule.

mod counters;
mod flags;
mod locks;
mod sightings;

use itertools::Itertools;

use self::sightings::Sighting;
use super::ordered;
use crate::ir::{BinaryOp, BufferId, Scope, Space, Update};
use crate::question::{Approximation, Classified};
use crate::summary::{EventInstance, Instantiation, Lemma, LemmaSet, MemoryAccess, SummaryEvent};
use crate::term::Term;

const MOST_WRITES: usize = 8;

/// The case that is being made for the order of two events.
struct Argument<'a> {
    of: &'a Instantiation<'a>,
    granted: LemmaSet,
    used: LemmaSet,
    /// How many threads the formula speaks of.
    threads: u8,
}

/// Some execution of a write, by a further thread.
#[derive(Clone, Copy)]
struct AnyWrite<'a> {
    instance: EventInstance<'a>,
    access: &'a MemoryAccess,
}

/// Of the two events of a question. Also gives the lemmas that it uses.
pub fn handed_over(a: EventInstance, b: EventInstance, granted: LemmaSet) -> (Term, LemmaSet) {
    let of = a.of;
    let is_global = |buffer| of.kernel.interface.buffer(buffer).space == Space::Global;
    let is_plain =
        |event: &SummaryEvent| !event.is_asynchronous() && !event.is_hull && event.buffer().is_some_and(is_global);
    if !(of.summary.hands_over && is_plain(a.event) && is_plain(b.event)) {
        return (Term::truth(false), LemmaSet::NONE);
    }
    // Lock step tells which way a barrier orders two events only if threads meet at one site.
    let granted = if of.summary.handovers.has_named_barriers { LemmaSet::NONE } else { granted };
    let mut argument = Argument { of, granted, used: LemmaSet::NONE, threads: 2 };
    let mut ways = vec![locks::orders(a, b)];
    for (first, second) in [(a, b), (b, a)].into_iter().sorted_by_key(|(first, _)| first.thread) {
        for seen in argument.sightings(second, None) {
            let rules = [flags::orders, counters::orders].map(|rule| rule(&mut argument, first, &seen));
            let follows = Term::any(rules.into_iter().flatten());
            ways.extend((!follows.is_false()).then(|| seen.and(&follows)));
        }
    }
    (Term::any(ways), argument.used)
}

/// Every write that may change the buffer. `None` unless all accesses to it are whole words of one size.
fn writes_to<'a>(of: &Instantiation<'a>, buffer: BufferId) -> Option<Vec<(&'a SummaryEvent, &'a MemoryAccess)>> {
    let overlaps = &of.launch.overlaps;
    (of.kernel.interface.buffer(buffer).space == Space::Global && !overlaps.are_free && overlaps.roots.is_empty())
        .then_some(())?;
    let accesses = of.summary.events.iter().filter_map(|event| Some((event, event.access()?)));
    let near = accesses.filter(|(_, it)| it.buffer.map_or(it.direction.writes(), |own| own == buffer)).collect_vec();
    let size = near.iter().map(|(_, it)| it.footprint.size().constant()).all_equal_value().ok()??;
    let is_word =
        |it: &MemoryAccess| it.buffer.is_some() && size > 0 && it.offset.modulo(&size.into()).is_zero().is_true();
    near.iter().all(|(_, it)| is_word(it)).then(|| near.into_iter().filter(|(_, it)| changes_value(it)).collect())
}

/// CUDA has long read a flag by adding 0 to it. Such an update passes on the release of the write that it reads.
fn changes_value(access: &MemoryAccess) -> bool {
    let is_idle =
        matches!(&access.update, Some((Update::Integer(BinaryOp::Add | BinaryOp::Or), Some(it))) if it.is_false());
    access.direction.writes() && !(is_idle && has_device_scope(access))
}

/// In the order of the program's text.
fn position(event: &SummaryEvent) -> Option<usize> {
    event.point.as_ref().map(|point| *point.positions.start())
}

fn has_device_scope(access: &MemoryAccess) -> bool {
    access.atomic == Some(Scope::Device) && access.made_by == Scope::Thread
}

impl<'a> Argument<'a> {
    /// Each write that may change the buffer, given to one new thread.
    fn any_writes(&mut self, buffer: BufferId) -> Option<Vec<AnyWrite<'a>>> {
        let writes = writes_to(self.of, buffer).filter(|writes| writes.len() <= MOST_WRITES)?;
        let of = self.of;
        let thread = self.threads;
        self.threads = thread.checked_add(1)?;
        Some(
            writes
                .into_iter()
                .map(|(event, access)| AnyWrite { instance: EventInstance { event, thread, of }, access })
                .collect(),
        )
    }

    /// The latest few that come before the event, of the one buffer or of any that is released.
    fn sightings(&mut self, before: EventInstance<'a>, buffer: Option<BufferId>) -> Vec<Sighting<'a>> {
        let is_released = |buffer| {
            let writes = writes_to(self.of, buffer).unwrap_or_default();
            writes.iter().any(|(event, _)| self.of.summary.handovers.releasing.contains(&event.site))
        };
        let is_wanted = |own| buffer.map_or_else(|| is_released(own), |buffer| own == buffer);
        let has_barriers = self.granted.contains(Lemma::Convergence) && !self.of.launch.allows_exits;
        let found = sightings::before(before, is_wanted, has_barriers);
        if found.iter().any(|it| it.is_passed_on) {
            self.used = self.used | Lemma::Convergence.with_prerequisites();
        }
        found
    }

    /// That the write releases the event.
    fn releases(&mut self, write: AnyWrite, event: EventInstance) -> Term {
        let store = write.instance;
        let Some(point) = store.event.point.as_ref().filter(|_| write.is_releasing()) else {
            return Term::truth(false);
        };
        let (is_ordered, lemmas) = ordered(event, store, Approximation::Under, self.granted);
        self.used = self.used | lemmas;
        Term::all([event.together(Scope::Block, store), event.precedes(store, point, &point.counters), is_ordered])
    }

    /// That the write comes after a sighting in its own buffer, of which the condition holds.
    fn follows_sighting(&mut self, write: AnyWrite<'a>, condition: impl Fn(&Sighting) -> Term) -> Term {
        Term::any(self.sightings(write.instance, write.access.buffer).iter().map(|seen| seen.and(&condition(seen))))
    }
}

impl AnyWrite<'_> {
    /// Holds if it takes place.
    fn is_executed(self) -> Term {
        self.instance.own(&self.instance.event.guard.and(&self.instance.of.launch.id_facts()))
    }

    fn offset(self) -> Term {
        self.instance.own(&self.access.offset)
    }

    fn is_releasing(self) -> bool {
        self.instance.of.summary.handovers.releasing.contains(&self.instance.event.site)
    }
}
