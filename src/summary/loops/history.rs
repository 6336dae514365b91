//! What being in an iteration says of the counter: each earlier iteration has passed the loop's test.

use itertools::Itertools;

use super::LoopEntry;
use super::abstraction::Abstraction;
use crate::solve::{self, Effort, FactBase, GuardContext};
use crate::summary::sink::Sink;
use crate::term::{Bounds, Interval, Role, Roles, Term, TermKind, TermMap};

/// Claim: the counter is 0, or the previous iteration passed the test and gave the symbols their values. A part of that
/// which is true of iteration -1 anyway holds without the case, which spares the solver a split.
pub(super) fn of_earlier_iterations(
    entry: &LoopEntry,
    head: &Abstraction,
    bounds: &dyn Bounds,
    sink: &mut Sink,
) -> Term {
    let counter = entry.counter();
    let assumptions = entry.assumptions();
    let known = Term::all(head.facts.iter().chain([&assumptions]).cloned());
    let mut at_head = entry.recurrence.with_values(head.words.iter().enumerate(), bounds);
    let test = at_head.apply(&entry.recurrence.continues.whole());
    let claim = |what: &str| format!("the test of the loop at {} {what}", entry.repeat.location);
    let Ok(onward) = GuardContext::new(&known, &test) else {
        sink.proved(claim("never holds"), known.and(&test));
        return counter.is_zero();
    };
    let continues = onward.guard.and(&counter.at_most(&onward.range(counter).high.into()));
    sink.proved(claim("is simplified rightly"), Term::all([known, test, !&continues]));

    let links = Term::all(head.links.iter().map(|link| at_head.apply(link)));
    let previous = entry.at(&(counter - 1), &continues.and(&links));
    let facts = FactBase::of(&assumptions);
    let mut done = TermMap::default();
    // A rotated loop makes its test before the first iteration too.
    let holds_at_first = |part: &Term| {
        let at_first = facts.simplify(&entry.at(&0.into(), part), &mut done);
        let may_follow = at_first.constant().is_none() && !at_first.mentions(Role::Havoc) && !assumptions.is_true();
        at_first.is_true() || may_follow && solve::is_unsat(&assumptions.and(&!at_first), Effort::Minimal)
    };
    let (always, later): (Vec<_>, Vec<_>) = previous.conjuncts().iter().cloned().partition(holds_at_first);
    let always = Term::all(always);
    sink.proved(claim("holds before its first iteration"), assumptions.and(&!entry.at(&0.into(), &always)));
    let stops = continues.conjuncts().iter().filter_map(|test| first_stop(test, counter, &facts)).collect_vec();
    // A test on a counter that wraps can pass in one iteration though it failed in the first.
    let is_wrapped = |part: &Term| part.modulus().is_some_and(|it| it >= 1 << 32) && part.contains(counter);
    let wrapping = continues.conjuncts().iter().filter(|test| test.has_part(is_wrapped));
    let first = wrapping.filter(|test| !test.mentions(Roles::DATA)).map(|test| entry.at(&0.into(), test));
    Term::all([always, counter.is_zero().or(&Term::all(later.into_iter().chain(first)))].into_iter().chain(stops))
}

/// With the bound in the counter's own range, every term built from it knows that it cannot overflow.
pub(super) fn range_of_counter(entry: &LoopEntry, head: &Abstraction, sink: &mut Sink) -> Interval {
    let known = Term::all(head.facts.iter().chain([&entry.known]).cloned());
    let last = FactBase::new(known.conjuncts()).map_or(1, |facts| facts.range(entry.counter()).high.max(1));
    let claim = format!("the loop at {} has at most {} iterations", entry.repeat.location, last + 1);
    sink.proved(claim, known.and(&Term::from(last).below(entry.counter())));
    Interval::new(0, last)
}

/// Claim: if every iteration passes a test `a != b`, and the gap closes by a positive step that divides it, the counter
/// has not passed the iteration in which the two meet.
fn first_stop(test: &Term, counter: &Term, bounds: &dyn Bounds) -> Option<Term> {
    let (TermKind::Not, [equation]) = (test.kind(), test.operands()) else { return None };
    let (TermKind::Zero, [difference]) = (equation.kind(), equation.operands()) else { return None };
    let wraps = difference.monomials().filter(|(part, _)| part.contains(counter));
    let modulus = wraps.filter_map(|(part, scale)| part.modulus()?.checked_mul(scale.abs())).min();
    let (step, start) = modulus.map_or(difference.clone(), |modulus| difference.congruent(modulus)).split_by(counter);
    if step.contains(counter) || start.contains(counter) || step.is_false() {
        return None;
    }
    let (step, distance) = if bounds.range(&step).high <= 0 { (-step, start) } else { (step, -start) };
    let distance = match modulus {
        Some(modulus) if Interval::new(1 - modulus, modulus - 1).covers(bounds.range(difference)) => {
            distance.modulo_within(&modulus.into(), bounds)
        }
        Some(_) => return None,
        None => distance,
    };
    let meets = [
        (&step - 1).non_negative_within(bounds),
        distance.non_negative_within(bounds),
        distance.modulo_within(&step, bounds).zero_within(bounds),
    ];
    Some(Term::all(meets).implies(&(counter * step).at_most(&distance)))
}
