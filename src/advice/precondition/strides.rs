//! Guesses at what keeps the writes of different threads apart: each stride covers what lies inside it, and the parts
//! of a row lie within it.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use super::ordinary::{Extents, as_if_unwrapped, wrapped_parts};
use crate::advice::sizes::is_uniform;
use crate::engine::Engine;
use crate::solve::FactBase;
use crate::summary::{MemoryAccess, Precision, Summary, SummaryEvent, common_part};
use crate::term::{Bounds, Role, Roles, Term, TermKind, visit_all};

/// Of those whose strides are looked at.
const MOST_WRITES: usize = 8;

/// The last come first.
fn writes(summary: &Summary) -> impl Iterator<Item = (&MemoryAccess, &SummaryEvent)> + Clone {
    let all =
        summary.events.iter().filter_map(|event| Some((event.access().filter(|it| it.direction.writes())?, event)));
    all.rev().unique_by(|(access, _)| (access.buffer, &access.offset))
}

/// The part of an offset that is the same in all threads.
fn displacement(access: &MemoryAccess) -> Term {
    let offset = as_if_unwrapped(&access.offset);
    offset.rescaled(offset.constant_term(), |part, scale| if is_uniform(part) { scale } else { 0 })
}

/// That a limit which only some writes keep to is within the one that all do, and that what they halve is even.
pub(super) fn parts_of_rows(engine: &Engine) -> Vec<Term> {
    let summary = engine.summary(Precision::USUAL);
    let guards = writes(&summary).map(|(_, event)| event.guard.clone()).collect_vec();
    let limits = |guard: &Term| {
        let tests = guard.conjuncts().iter().filter(|test| test.kind() == TermKind::NonNegative);
        let rooms = tests.map(|test| as_if_unwrapped(&test.operands()[0])).filter(|it| it.mentions(Role::Parameter));
        rooms.filter(|room| room.monomials().any(|(part, scale)| scale < 0 && !is_uniform(part))).collect_vec()
    };
    let outer = limits(&common_part(&guards));
    let inner = guards.iter().flat_map(limits).unique().filter(|room| !outer.contains(room));
    let spares = inner.cartesian_product(&outer).map(|(inner, outer)| outer - inner).filter(is_uniform);
    let displacements = writes(&summary).map(|(access, _)| displacement(access)).collect_vec();
    let quotients = displacements.iter().flat_map(Term::atoms).filter(|it| it.kind() == TermKind::Div).unique();
    let handles_odd = writes(&summary).any(|(_, event)| tests_of_parity(event).next().is_some());
    let remainders = quotients.filter(|_| !handles_odd).filter_map(|it| {
        let [dividend, divisor] = it.operands() else { return None };
        (dividend.symbol().is_some() && divisor.constant().is_some()).then(|| dividend.modulo(divisor).is_zero())
    });
    spares.map(|spare| spare.non_negative()).chain(remainders).collect()
}

pub(super) fn covering_strides(engine: &Engine) -> Vec<Term> {
    let summary = engine.summary(Precision::USUAL);
    let end = |access: &MemoryAccess| displacement(access).constant_term() + access.footprint.size().constant_term();
    let furthest = writes(&summary).sorted_by_key(|(access, _)| Reverse(end(access)));
    let furthest = furthest.unique_by(|(access, _)| {
        (access.buffer, as_if_unwrapped(&access.offset) - displacement(access).constant_term())
    });
    let clauses = furthest.take(MOST_WRITES).filter_map(|(access, event)| {
        let beside = writes(&summary).filter(|(other, _)| other.buffer == access.buffer).map(|it| displacement(it.0));
        let own = displacement(access);
        let beside = beside.collect_vec();
        let least = beside.iter().map(Term::constant_term).min()?;
        let is_shared = |part: &Term, scale| beside.iter().all(|it| it.coefficient(part) == scale);
        let within_row =
            own.rescaled(own.constant_term() - least, |part, scale| if is_shared(part, scale) { 0 } else { scale });
        let clauses = nesting(access, &within_row, &Extents::under(engine, &event.guard))?;
        let when = Term::all(tests_of_parity(event).cloned());
        Some(clauses.into_iter().map(move |clause| when.implies(&clause)))
    });
    clauses.flatten().unique().collect()
}

/// A write under such a test is the one that handles an odd size.
fn tests_of_parity(event: &SummaryEvent) -> impl Iterator<Item = &Term> {
    let is_parity = |part: &Term| part.modulus().is_some_and(|modulus| modulus < 1 << 8);
    event.guard.conjuncts().iter().filter(move |test| is_uniform(test) && test.has_part(is_parity))
}

/// One dimension of an address, in bytes.
struct Dimension {
    stride: Term,
    digit: Term,
    count: Term,
}

/// That each stride is at least the one before times its count. Two strides may come in either order.
fn nesting(access: &MemoryAccess, within_row: &Term, reach: &Extents) -> Option<Vec<Term>> {
    let offset = as_if_unwrapped(&access.offset);
    let mut digits = IndexMap::<Term, Term>::new();
    for (part, scale) in offset.monomials().filter(|(part, _)| !is_uniform(part)) {
        let is_stride = |it: &&Term| is_uniform(it) && !it.mentions_only(Roles::of(&[Role::BlockSize, Role::GridSize]));
        let stride = part.factors().iter().filter(is_stride).fold(Term::from(1), |product, it| product * it);
        let digit = digits.entry(stride.clone()).or_insert(0.into());
        *digit = &*digit + part.without(&stride).unwrap_or(part.clone()) * scale;
    }
    let innermost = digits.shift_remove(&Term::from(1)).map_or(Some(0.into()), |it| reach.greatest(&it))?;
    let dimensions = digits.into_iter().map(|(stride, digit)| {
        let unit = digit.content().max(1);
        let digit = digit.divide_coefficients(unit);
        // The outermost needs no count.
        let count = reach.greatest(&digit).map_or(Term::from(1 << 31), |it| it + 1);
        Dimension { stride: stride * unit, digit, count }
    });
    let dimensions = dimensions.collect_vec();
    let most = wrapped_parts([&access.offset]).last().map(|(_, most)| most * access.offset.content().max(1));
    let (row, is_whole) = in_whole_pieces(&innermost + within_row + access.footprint.size());
    let in_order = |dimensions: Vec<&Dimension>| {
        let insides = dimensions.iter().map(|it| &it.stride * &it.count);
        let insides = std::iter::once(row.clone()).chain(insides).collect_vec();
        let covers = insides.iter().zip(&dimensions).map(|(inside, it)| &it.stride - inside);
        let fits = most.zip(insides.last()).map(|(most, whole)| -whole + most);
        covers
            .map(|room| without_common_factors(&room, &reach.all))
            .chain(fits.map(|it| it.non_negative()))
            .chain(is_whole.clone().filter(|_| !dimensions.is_empty()))
            .collect_vec()
    };
    Some(match &dimensions[..] {
        [a, b] if a.rank() == b.rank() => vec![Term::any([vec![a, b], vec![b, a]].map(|it| Term::all(in_order(it))))],
        all => in_order(innermost_first(all)),
    })
}

/// Threads that each write several elements overshoot a row, unless its length is a multiple of that many. An author
/// counts on that, and not on padding. Gives the row's bytes, and the condition.
fn in_whole_pieces(bytes: Term) -> (Term, Option<Term>) {
    match bytes.monomials().exactly_one() {
        Ok((length, unit))
            if length.symbol().is_some() && unit > 0 && (unit..1 << 16).contains(&bytes.constant_term()) =>
        {
            let piece = ((bytes.constant_term() / unit + 1) as u64).next_power_of_two();
            (length * unit, Some(length.modulo(&i128::from(piece).into()).is_zero()))
        }
        _ => (bytes.clone(), None),
    }
}

impl Dimension {
    fn rank(&self) -> (usize, usize) {
        (self.stride.atoms().count(), significance(&self.digit))
    }
}

/// Strides that are parameters are listed in order, one way or the other.
fn innermost_first(dimensions: &[Dimension]) -> Vec<&Dimension> {
    let position = |it: &&Dimension| it.stride.symbols(Role::Parameter).iter().filter_map(Term::name).max();
    let mut all = dimensions.iter().sorted_by_key(position).collect_vec();
    if all.iter().any(|it| it.rank().0 > 1) {
        all.sort_by_key(|it| it.rank());
    } else if all.first().is_some_and(|it| it.digit.kind() == TermKind::Div)
        && all.iter().skip(1).all(|it| it.rank() < all[0].rank())
    {
        all.reverse();
    }
    all
}

/// Digits of one number are in order by what it is divided by.
fn significance(digit: &Term) -> usize {
    let mut divisors = 0;
    visit_all([digit], Roles::PER_THREAD, |part| match (part.kind(), part.operands()) {
        (TermKind::Div, [_, divisor]) if divisor.constant().is_none() => divisors += divisor.atoms().count(),
        _ => {}
    });
    divisors
}

/// That the sum is not negative, without the factors that all its monomials share.
fn without_common_factors(sum: &Term, facts: &FactBase) -> Term {
    let mut shared = sum.atoms().filter(|atom| facts.range(atom).low >= 0).map(|atom| sum.split_by(atom));
    let reduced = shared.find(|(_, rest)| rest.is_false());
    reduced.map_or_else(|| sum.non_negative(), |(times, _)| without_common_factors(&times, facts))
}
