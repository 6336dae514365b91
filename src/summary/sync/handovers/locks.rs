//! Spin locks and try-locks.
//!
//! Claim: two accesses under one lock are ordered. For only an update that finds 0 takes it, and only its holder gives
//! it back, with a release after its accesses that the next holder acquires before its own.
//!
//! Side conditions: `analysis::Handovers` has found nothing else that writes the buffer, and all accesses to that are whole words.

use super::writes_to;
use crate::summary::EventInstance;
use crate::term::Term;

pub(super) fn orders(a: EventInstance, b: EventInstance) -> Term {
    match (&a.event.lock, &b.event.lock) {
        (Some((buffer, own)), Some((same, theirs))) if buffer == same && writes_to(a.of, *buffer).is_some() => {
            a.own(own).equals(&b.own(theirs))
        }
        _ => Term::truth(false),
    }
}
