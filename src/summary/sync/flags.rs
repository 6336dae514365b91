//! The order that a lock or a flag in global memory gives, between any two threads of a launch.
//!
//! Unlike a row of the table, it makes a thread forget nothing, and it does not follow lock step. So it serves only to
//! rule out a race, and a proof that has used it is no lemma.

use itertools::Itertools;

use super::ordered;
use crate::ir::{Action, BufferId, Direction, Instruction, Members, Part, Scope, Site, Space};
use crate::question::{Approximation, Classified};
use crate::summary::{Data, EventInstance, Instantiation, LemmaSet, MemoryAccess, SummaryEvent};
use crate::term::{Role, Term};

/// For one access, how many of the flags that its thread has seen are tried.
const MOST_FLAGS: usize = 2;
const MOST_WRITERS: usize = 8;

/// Of the two events of a question. It speaks of further threads, and gives the lemmas that it uses.
pub fn handed_over(a: EventInstance, b: EventInstance, granted: LemmaSet) -> (Term, LemmaSet) {
    let mut used = LemmaSet::NONE;
    if a.event.is_asynchronous() || b.event.is_asynchronous() || a.event.is_hull || b.event.is_hull {
        return (Term::truth(false), used);
    }
    let by_flags = [(a, b), (b, a)].map(|(first, second)| by_flag(first, second, granted, &mut used));
    (Term::any(by_flags).or(&by_lock(a, b)), used)
}

/// Every write that may touch the buffer. `None` unless all accesses to it are whole words of one size.
fn writes_to<'a>(of: &Instantiation<'a>, buffer: BufferId) -> Option<Vec<(&'a SummaryEvent, &'a MemoryAccess)>> {
    let overlaps = &of.launch.overlaps;
    (of.kernel.interface.buffer(buffer).space == Space::Global && !overlaps.are_free && overlaps.roots.is_empty())
        .then_some(())?;
    let accesses = of.summary.events.iter().filter_map(|event| Some((event, event.access()?)));
    let near = accesses.filter(|(_, it)| it.buffer.map_or(it.direction.writes(), |own| own == buffer)).collect_vec();
    let size = near.iter().map(|(_, it)| it.footprint.size().constant()).all_equal_value().ok()??;
    let is_word =
        |it: &MemoryAccess| it.buffer.is_some() && size > 0 && it.offset.modulo(&size.into()).is_zero().is_true();
    near.iter().all(|(_, it)| is_word(it)).then(|| near.into_iter().filter(|(_, it)| it.direction.writes()).collect())
}

/// Claim: two accesses under one lock are ordered. For only a compare-and-swap that finds 0 takes it, and only its
/// holder gives it back, with a release after its accesses that the next holder acquires before its own.
fn by_lock(a: EventInstance, b: EventInstance) -> Term {
    match (&a.event.lock, &b.event.lock) {
        (Some((buffer, own)), Some((same, theirs))) if buffer == same && writes_to(a.of, *buffer).is_some() => {
            a.own(own).equals(&b.own(theirs))
        }
        _ => Term::truth(false),
    }
}

/// Claim: a load that finds what its place did not start with has read some store of that value. If that store
/// releases and comes after `first`, and the load has acquired before `second`, then `first` is before `second`.
/// The store's thread is a further one of the formula, so the solver looks for one that does not.
fn by_flag(first: EventInstance, second: EventInstance, granted: LemmaSet, used: &mut LemmaSet) -> Term {
    let of = first.of;
    let loads = of.summary.handovers.acquired.get(&second.event.site).into_iter().flatten();
    let seen = loads.rev().filter_map(|site| latest_load(of, second.event, *site)).take(MOST_FLAGS);
    Term::any(seen.enumerate().filter_map(|(index, SeenFlag { access: load, offset, value, facts })| {
        let (buffer, bytes) = (load.buffer?, load.footprint.size().constant()?);
        let writes = writes_to(of, buffer).filter(|writes| writes.len() <= MOST_WRITERS)?;
        let (offset, value) = (second.own(&offset), second.own(&value));
        let thread = 2 + 2 * index as u8 + second.thread;
        let unordered = writes.iter().map(|&(event, access)| {
            let store = EventInstance { event, thread, of };
            let stores_value = match &access.data {
                Data::Scalars(scalars) if access.direction == Direction::Write && scalars.len() == 1 => {
                    store.own(&access.is_defined).implies(&store.own(&scalars[0].0).equals(&value))
                }
                _ => Term::truth(true),
            };
            let is_read =
                [store.own(&event.guard.and(&of.launch.id_facts())), store.own(&access.offset).equals(&offset)];
            Term::all(is_read).and(&stores_value).and(&!releases(first, store, granted, used))
        });
        let is_initial = of.launch.initial_contents(buffer, bytes as u64, &offset).equals(&value);
        Some(!Term::any(unordered.collect_vec()).or(&is_initial).and(&second.own(&facts)))
    }))
}

/// That the store releases the event.
fn releases(event: EventInstance, store: EventInstance, granted: LemmaSet, used: &mut LemmaSet) -> Term {
    let point = store.event.point.as_ref().filter(|_| store.of.summary.handovers.releasing.contains(&store.event.site));
    let Some(point) = point else { return Term::truth(false) };
    // Lock step tells which way a barrier orders two events only if threads meet at one site.
    let matches_by_name = |it: &Instruction| matches!(it.action, Action::Barrier(barrier) if barrier.members != Members::All || barrier.part != Part::Whole);
    let granted = if store.of.kernel.find_instruction(matches_by_name).is_some() { LemmaSet::NONE } else { granted };
    let (is_ordered, lemmas) = ordered(event, store, Approximation::Under, granted);
    *used = *used | lemmas;
    Term::all([event.together(Scope::Block, store), event.precedes(store, point, &point.counters), is_ordered])
}

/// The execution of a load that last came before an event.
struct SeenFlag<'a> {
    access: &'a MemoryAccess,
    offset: Term,
    value: Term,
    /// That each loop around the load which has ended did not go on.
    facts: Term,
}

/// Every path to the event passes the load, so it was executed in the last iteration of each loop that lies behind.
fn latest_load<'a>(of: &Instantiation<'a>, event: &SummaryEvent, site: Site) -> Option<SeenFlag<'a>> {
    let load = of.summary.events.iter().filter(|it| it.site == site).exactly_one().ok()?;
    let (own, theirs) = (&event.point.as_ref()?.counters, &load.point.as_ref()?.counters);
    theirs.iter().all(|counter| counter.role() == Some(Role::Counter)).then_some(())?;
    let access = load.access()?;
    let Data::Scalars(scalars) = &access.data else { return None };
    let mut terms = [access.offset.clone(), scalars.first()?.0.clone(), Term::truth(true)];
    let shared = own.iter().zip(theirs).take_while(|(own, theirs)| own == theirs).count();
    for counter in theirs[shared..].iter().rev() {
        let repeat = of.summary.loops.values().filter(|it| it.counter == *counter).exactly_one().ok()?;
        terms[2] = terms[2].and(&!&repeat.continues);
        terms = terms.map(|term| term.substitute(counter, &repeat.last));
    }
    let [offset, value, facts] = terms;
    Some(SeenFlag { access, offset, value, facts })
}
