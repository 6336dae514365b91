//! Counters that tell when all have arrived: the last block's ticket, and barriers over the grid.
//!
//! Claim: let each draw from a counter have a *round* and one of `width` *seats*, which together decide it. Let each
//! draw of round `r` come after a sighting of `r * width` draws. Then a sighting of `n * width` draws comes after a
//! draw from each seat in round `n - 1`, and so after what that releases.
//!
//! Why: a draw of round `n` or later is not among the first `n * width`. So those have the rounds below `n`, and
//! there are just enough of them to fill every seat. Each update passes on the releases of those before it.
//!
//! Side conditions: every write to the buffer is an update of the whole device, and all count by one step. The
//! numbering is only a guess, which the formula checks.

use itertools::Itertools;

use super::{AnyWrite, Argument, Sighting, changes_value, has_device_scope};
use crate::ir::{BinaryOp, Update};
use crate::launch::SymbolicLaunch;
use crate::solve::FactBase;
use crate::summary::values::VARYING;
use crate::summary::{EventInstance, MemoryAccess, ProgramPoint};
use crate::term::{Bounds, Role, Term, TermKind, visit_all};

#[derive(Clone, Copy, PartialEq)]
enum CountingStep {
    By(i128),
    /// By 1, or back to 0.
    Increment,
}

pub(super) fn orders<'a>(argument: &mut Argument<'a>, first: EventInstance<'a>, seen: &Sighting<'a>) -> Option<Term> {
    let draws = argument.any_writes(seen.buffer)?;
    let step = draws.iter().map(|draw| CountingStep::of(draw.access)).all_equal_value().ok()??;
    let points = draws.iter().map(|draw| draw.instance.event.point.as_ref()).collect::<Option<Vec<_>>>()?;
    let (seat, width) = seating(argument.of.launch, draws[0]);
    let rounds = rounds_up_to(&points, seen.point, &seen.iterations)?;
    let numbered = |draws: Vec<AnyWrite<'a>>| {
        let number = |(draw, point): (AnyWrite<'a>, &&ProgramPoint)| {
            let round = rounds_up_to(&points, point, &point.counters)? - 1;
            Some((draw, [round, seat.clone()].map(|it| draw.instance.own(&it))))
        };
        draws.into_iter().zip(&points).map(number).collect::<Option<Vec<_>>>()
    };
    let draws = numbered(draws.clone())?;
    let others = numbered(argument.any_writes(seen.buffer)?)?;
    let is_seat = |seat: &Term| seat.non_negative().and(&seat.below(&width));
    let own_seat = first.own(&seat);
    let mut breaches = Vec::new();
    for (draw, [round, seat]) in &draws {
        let is_here = draw.is_executed().and(&draw.offset().equals(&seen.offset));
        // Most ways to break the claim have nothing to do with the question, and are far easier to rule out alone.
        let of = argument.of;
        let unless_impossible =
            |fault: &Term| Term::truth(!of.is_impossible(&draw.is_executed().and(fault))).and(fault);
        let has_waited = argument
            .follows_sighting(*draw, |it| it.offset.equals(&draw.offset()).and(&step.counts(it, &(round * &width))));
        let is_early = unless_impossible(&(round - 1).non_negative().and(&!has_waited)).and(&rounds.at_most(round));
        let is_shared = others.iter().map(|(other, [its_round, its_seat])| {
            let is_alike = [draw.offset().equals(&other.offset()), round.equals(its_round), seat.equals(its_seat)];
            let is_another = other.is_executed().and(&!is_same_execution(draw.instance, other.instance));
            unless_impossible(&Term::all(is_alike).and(&is_another))
        });
        let is_firsts = round.equals(&(&rounds - 1)).and(&seat.equals(&own_seat));
        let faults = [unless_impossible(&!is_seat(seat)), is_early, is_firsts.and(&!argument.releases(*draw, first))];
        breaches.push(is_here.and(&Term::any(faults.into_iter().chain(is_shared))));
    }
    let has_all = (&rounds - 1).non_negative().and(&step.counts(seen, &(&rounds * &width)));
    Some(Term::all([has_all, is_seat(&own_seat), !Term::any(breaches)]))
}

impl CountingStep {
    fn of(access: &MemoryAccess) -> Option<Self> {
        match access.update.as_ref().filter(|_| has_device_scope(access))? {
            (Update::Integer(BinaryOp::Add), step) => Some(Self::By(step.as_ref()?.constant()?)),
            (Update::Integer(BinaryOp::Sub), step) => Some(Self::By(-step.as_ref()?.constant()?)),
            (Update::Increment, Some(_)) => Some(Self::Increment),
            _ => None,
        }
    }

    /// That the sighting has found at least so many draws, its own included. Wrapping only makes them look fewer.
    fn counts(self, seen: &Sighting, draws: &Term) -> Term {
        let others = draws - i128::from(changes_value(seen.access));
        let unsigned = |value: Term| value.modulo(&(1 << (8 * seen.bytes)).into());
        match self {
            Self::By(0) => Term::truth(false),
            Self::By(step) => (others * step.abs()).at_most(&unsigned((&seen.value - &seen.initial) * step.signum())),
            Self::Increment => seen.initial.is_zero().and(&others.at_most(&unsigned(seen.value.clone()))),
        }
    }
}

fn is_same_execution(a: EventInstance, b: EventInstance) -> Term {
    let Some(point) = a.event.point.as_ref().filter(|_| std::ptr::eq(a.event, b.event)) else {
        return Term::truth(false);
    };
    let ids = &a.of.launch.ids;
    let names = ids.bid.iter().chain(&ids.tid).chain(&point.counters);
    a.agrees(names.clone(), b, names)
}

/// How many draws a thread has made once it has passed the point, if it makes them all.
fn rounds_up_to(draws: &[&ProgramPoint], point: &ProgramPoint, iterations: &[Term]) -> Option<Term> {
    draws.iter().try_fold(Term::from(0), |rounds, draw| {
        let is_behind = draw.positions.start() <= point.positions.start();
        let repeats = draw.counters.iter().positions(|it| it.constant().is_none()).at_most_one().ok()?;
        let earlier = match repeats {
            Some(depth) if point.counters.get(..=depth) == draw.counters.get(..=depth) => iterations[depth].clone(),
            Some(_) if is_behind => return None,
            _ => 0.into(),
        };
        Some(rounds + earlier + i128::from(is_behind))
    })
}

/// A thread's seat, and how many there are: the digits of its ids that neither the place nor the guard fixes.
fn seating(launch: &SymbolicLaunch, draw: AnyWrite) -> (Term, Term) {
    let facts = FactBase::of(&launch.premises().and(&draw.instance.event.guard));
    let offset = &draw.access.offset;
    let digits =
        launch.ids_with_sizes().filter(|(id, _)| facts.range(id).single().is_none()).filter_map(|(id, size)| {
            let mut digit = (!offset.contains(id)).then(|| (id.clone(), size.clone()));
            visit_all([offset], Role::BlockId.into(), |part| match (part.kind(), part.operands()) {
                (TermKind::Div, [it, by]) if it == id && is_uniform(by) => digit = Some((id.modulo(by), by.clone())),
                (TermKind::Mod, [it, by]) if it == id && is_uniform(by) => digit = Some((id.div(by), size.div(by))),
                _ => {}
            });
            digit
        });
    digits.fold((0.into(), 1.into()), |(seat, width), (digit, size)| (seat + digit * &width, width * size))
}

fn is_uniform(term: &Term) -> bool {
    !term.mentions(VARYING)
}
