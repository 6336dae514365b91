//! Flags, and chains in which each block waits for one and then raises the next.
//!
//! Claim: take a set of places and values, and call a sighting *late* if it finds one of them that the place did not
//! start with. Suppose that each write of one of them releases `first`, or else releases and comes after a late
//! sighting. Then every late sighting comes after `first`.
//!
//! Why: it has read such a write. So either that releases `first`, or an earlier sighting is late too, and induction
//! on happens-before applies. Any set will do, so the sets here are only guesses.

use itertools::Itertools;

use super::{AnyWrite, Argument, Sighting, position};
use crate::ir::{Direction, Update};
use crate::question::{Expr, Field};
use crate::summary::{Data, EventInstance, MemoryAccess};
use crate::term::{Interval, Term};

pub(super) fn orders<'a>(argument: &mut Argument<'a>, first: EventInstance<'a>, seen: &Sighting<'a>) -> Option<Term> {
    let is_same = |offset: &Term, value: Option<&Term>| {
        offset.equals(&seen.offset).and(&value.map_or(Term::truth(true), |value| value.equals(&seen.value)))
    };
    let directly = is_late(argument, first, seen, is_same, false)?;
    Some(by_chain(argument, first, seen).map_or(directly.clone(), |chained| directly.or(&chained)))
}

/// The set runs from what the block of `first` raises up to what was seen: over the places, or else over the values of one.
fn by_chain<'a>(argument: &mut Argument<'a>, first: EventInstance<'a>, seen: &Sighting<'a>) -> Option<Term> {
    let writes = argument.any_writes(seen.buffer)?;
    let links =
        writes.iter().filter(|it| it.is_releasing() && !argument.sightings(it.instance, Some(seen.buffer)).is_empty());
    let link = links.find_or_first(|it| position(it.instance.event) > position(first.event))?;
    let start = first.own(&link.access.offset);
    let least = first.own(&stored_value(link.access)?);
    let is_within = |offset: &Term, value: Option<&Term>| {
        let [up, down] = [[&start, &seen.offset], [&seen.offset, &start]]
            .map(|[low, high]| low.at_most(offset).and(&offset.at_most(high)));
        let is_high =
            value.map_or(Term::truth(true), |value| start.equals(&seen.offset).implies(&least.at_most(value)));
        up.or(&down).and(&is_high)
    };
    let own = argument.sightings(first, Some(seen.buffer));
    let floors = own.iter().filter_map(|own| is_above_start(argument, own)).collect_vec();
    Some(Term::all(floors).implies(&is_late(argument, first, seen, is_within, true)?))
}

/// That the sighting is late for the set, and that the writes are as the claim supposes.
fn is_late<'a>(
    argument: &mut Argument<'a>,
    first: EventInstance<'a>,
    seen: &Sighting<'a>,
    is_in_set: impl Fn(&Term, Option<&Term>) -> Term,
    is_chain: bool,
) -> Option<Term> {
    let is_late = |it: &Sighting| is_in_set(&it.offset, Some(&it.value)).and(&!it.value.equals(&it.initial));
    let breaches = argument.any_writes(seen.buffer)?.into_iter().map(|write| {
        let passes_on = if is_chain && write.is_releasing() {
            argument.follows_sighting(write, is_late)
        } else {
            Term::truth(false)
        };
        let is_of_set = is_in_set(&write.offset(), value_of(write).as_ref());
        Term::all([write.is_executed(), is_of_set, !argument.releases(write, first), !passes_on])
    });
    Some(is_late(seen).and(&!Term::any(breaches)))
}

/// A fact. If each write to a place stores at least what was seen there before it, none stores less than its start.
fn is_above_start<'a>(argument: &mut Argument<'a>, seen: &Sighting<'a>) -> Option<Term> {
    let falls = argument.any_writes(seen.buffer)?.into_iter().map(|write| {
        let rises = value_of(write).map_or(Term::truth(false), |value| {
            argument.follows_sighting(write, |it| it.offset.equals(&seen.offset).and(&it.value.at_most(&value)))
        });
        Term::all([write.is_executed(), write.offset().equals(&seen.offset), !rises])
    });
    Some(seen.gives(&Term::any(falls).or(&seen.initial.at_most(&seen.value))))
}

fn value_of(write: AnyWrite) -> Option<Term> {
    let poison = write.instance.of.variable_for(Expr::Field(0, Field::Value), Interval::signed(64));
    Some(write.instance.own(&write.access.is_defined.select(&stored_value(write.access)?, &poison)))
}

/// Unless it is poison.
fn stored_value(access: &MemoryAccess) -> Option<Term> {
    match (&access.update, &access.data) {
        (Some((Update::Exchange | Update::CompareExchange, operand)), _) => operand.clone(),
        (None, Data::Scalars(scalars)) if access.direction == Direction::Write && scalars.len() == 1 => {
            Some(scalars[0].0.clone())
        }
        _ => None,
    }
}
