//! When two accesses are to one copy of memory, and when two stores agree. `refute::judge` says the same of numbers.

use crate::ir::{Direction, Scope, Space};
use crate::question::Approximation;
use crate::summary::{Data, EventInstance, MemoryAccess, positions};
use crate::term::Term;

/// Claim: an exact answer holds in every launch in question. Side conditions: `Overlaps` covers every way in which two
/// buffers can share bytes, and a `restrict` buffer whose address is never lost is written through no other pointer.
pub fn same_memory(a: EventInstance, b: EventInstance, approximation: Approximation) -> Term {
    let (Some(own), Some(theirs)) = (a.event.access(), b.event.access()) else { return Term::truth(false) };
    let interface = &a.of.kernel.interface;
    let launch = a.of.launch;
    let rank = |access: &MemoryAccess| access.rank.clone().unwrap_or_else(|| launch.geometry.rank(&launch.ids));
    let own_texel = own.footprint.texel();
    let their_texel = theirs.footprint.texel();
    match (own.buffer, theirs.buffer) {
        (Some(buffer), Some(other)) if buffer != other => {
            let is_passed = interface.is_parameter(buffer) || interface.is_parameter(other);
            let overlaps = &launch.overlaps;
            Term::truth(
                overlaps.root(buffer) == overlaps.root(other)
                    || is_passed && overlaps.may_share(interface, buffer, other),
            )
        }
        (Some(buffer), Some(_)) => match interface.buffer(buffer).space {
            Space::Private => a.together(Scope::Thread, b),
            Space::Shared if own.rank.is_none() && theirs.rank.is_none() => a.together(Scope::Block, b),
            Space::Shared => a.together(Scope::Cluster, b).and(&a.agrees([&rank(own)], b, [&rank(theirs)])),
            _ => a.agrees(own_texel.into_iter().flatten(), b, their_texel.into_iter().flatten()),
        },
        // Bytes that are written are reached through a restrict pointer either always or never.
        (Some(buffer), None) | (None, Some(buffer))
            if interface.buffer(buffer).restrict
                && !a.of.summary.is_lost[buffer.index()]
                && (own.direction.writes() || theirs.direction.writes()) =>
        {
            Term::truth(false)
        }
        (Some(buffer), None) | (None, Some(buffer))
            if own_texel.is_some() != their_texel.is_some() || interface.buffer(buffer).space == Space::Private =>
        {
            a.together(Scope::Thread, b).and(&approximation.unknown())
        }
        _ => approximation.unknown(),
    }
}

/// A condition under which two plain stores agree wherever they overlap. It is false of a hull.
pub fn same_value(a: EventInstance, b: EventInstance) -> Term {
    let launch = a.of.launch;
    let store = |it: EventInstance| {
        let access = it.event.access().filter(|access| access.direction == Direction::Write && !it.event.is_hull)?;
        Some(access.mapped(&mut |term| it.own(term)))
    };
    let Some((a, b)) = store(a).zip(store(b)).filter(|(a, b)| a.buffer == b.buffer) else { return Term::truth(false) };
    let (a, b) = if matches!(a.data, Data::Scalars(_)) { (a, b) } else { (b, a) };
    match (&a.data, &b.data) {
        (Data::Scalars(scalars), other) => Term::all(positions(scalars).map(|(position, value, bytes)| {
            let start = &a.offset + position - &b.offset;
            let end = &start + i128::from(bytes);
            let size = b.footprint.size();
            let is_inside = start.non_negative().and(&end.at_most(&size));
            let meets = (&end - 1).non_negative().and(&start.below(&size));
            meets.implies(&is_inside.and(&other.holds(launch, &start, bytes, value)))
        })),
        (Data::Fill(own), Data::Fill(theirs)) => own.equals(theirs),
        (Data::Copy(buffer, own), Data::Copy(other, theirs)) if buffer == other => {
            (own - &a.offset).equals(&(theirs - &b.offset))
        }
        _ => Term::truth(false),
    }
}
