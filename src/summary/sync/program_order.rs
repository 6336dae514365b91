//! The order that needs no synchronisation.

use crate::ir::Scope;
use crate::question::{Approximation, Classified};
use crate::summary::EventInstance;
use crate::term::Term;

pub(super) fn orders(a: EventInstance, b: EventInstance) -> Term {
    a.same_thread(b, Approximation::Under).and(&are_sequenced(a, b)).or(&are_collective(a, b))
}

/// Of two events of one thread.
///
/// Claim: ordinary events are totally ordered. An asynchronous access follows the ordinary events before its issue, and
/// is one with itself. What it precedes is for the mechanism that ends it to say.
fn are_sequenced(a: EventInstance, b: EventInstance) -> Term {
    if !a.event.is_asynchronous() && !b.event.is_asynchronous() {
        return Term::truth(true);
    }
    let is_before_issue = |(first, second): (EventInstance, EventInstance)| match &second.event.point {
        Some(point) if !first.event.is_asynchronous() => first.precedes(second, point, &point.counters),
        _ => Term::truth(false),
    };
    Term::any([(a, b), (b, a)].map(is_before_issue)).or(&is_same_access(a, b))
}

/// The elements of an asynchronous operation land in any order, so each is an access of its own.
fn is_same_access(a: EventInstance, b: EventInstance) -> Term {
    let same_instance = a.same_instance(b, Approximation::Under);
    if a.event.is_asynchronous() {
        same_instance.and(&a.agrees(&a.event.element, b, &b.event.element))
    } else {
        same_instance
    }
}

/// Claim: the threads that make an access together make one access. A warp makes such accesses one after another,
/// unless they are asynchronous, which is `Reliance::WarpAccessOrder`.
fn are_collective(a: EventInstance, b: EventInstance) -> Term {
    let [own, theirs] = [a, b].map(|it| it.event.access().map_or(Scope::Thread, |access| access.made_by));
    match (own, theirs) {
        (Scope::Thread, _) => Term::truth(false),
        (Scope::Warp, Scope::Warp) if !a.event.is_asynchronous() && !b.event.is_asynchronous() => {
            a.together(Scope::Warp, b)
        }
        _ => is_same_access(a, b).and(&a.together(own, b)),
    }
}
