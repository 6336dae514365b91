//! Case splits. Claim, for each: wherever the conditions hold, one of its cases does.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Inference, Premises, Rule, arithmetic_subterms};
use crate::solve::FactBase;
use crate::term::{Bounds, Role, Roles, Term, TermKind, TermSet};

/// The most values that an exponent is split into.
const MOST_VALUES: i128 = 66;
const MOST_DIVISORS: i128 = 16;
const LEAST_SHARERS: usize = 4;

/// Each value in the range of a variable in an exponent. A power of two is then a constant.
pub const EXPONENT: Rule = Rule {
    name: "split on exponent",
    inference: Inference::Split(on_exponent),
    #[cfg(test)]
    example: || {
        let [step] = super::tests::ids(12);
        let [n] = super::tests::sizes();
        step.pow2().equals(&(n * 3))
    },
};

/// The test of a choice in an equation, and its negation. Equations give most, so their choices come first.
pub const CHOICE_IN_EQUATION: Rule = Rule {
    name: "split on choice in equation",
    inference: Inference::Split(|premises| on_choice(&arithmetic_subterms(premises.equations()))),
    #[cfg(test)]
    example: || {
        let [a, b] = super::tests::ids(super::tests::LARGE);
        let [n, others @ ..] = super::tests::sizes::<20>();
        // Splitting on the disequations first would take the algebra past its depth.
        let noise = others.map(|other| !(&a * &b).equals(&other));
        Term::all(noise.into_iter().chain([a.below(&n).select(&(&a * 2 + 1), &(&n * 2 + 3)).equals(&(&b * 2))]))
    },
};

/// Each value of a divisor that has few. A quotient by it is then linear.
pub const DIVISOR: Rule = Rule {
    name: "split on divisor",
    inference: Inference::Split(on_divisor),
    #[cfg(test)]
    example: || {
        let [a, b] = super::tests::ids(super::tests::LARGE);
        let [n] = super::tests::sizes();
        let is_row = a.modulo(&n).equals(&b.modulo(&n)).and(&n.at_most(&4.into()));
        is_row.and(&(&a - &b).modulo(&12.into()).equals(&1.into())).and(&Term::from(2).at_most(&n))
    },
};

/// The test of a choice that several conditions share, since each of them gets simpler in both cases.
pub const COMMON_CHOICE: Rule = Rule {
    name: "split on common choice",
    inference: Inference::Split(on_common_choice),
    #[cfg(test)]
    example: || {
        let [a, b] = super::tests::ids(super::tests::LARGE);
        let [n, others @ ..] = super::tests::sizes::<20>();
        let choice = a.below(&n).select(&a, &(&n - &b - 1));
        // Splitting on the disequations first would take the algebra past its depth.
        let noise = others.map(|other| !(&choice * &b).equals(&other));
        Term::all(noise.into_iter().chain([n.at_most(&choice)]))
    },
};

/// The alternatives of a disjunction, or the two sides of a disequation.
pub const DISJUNCTION: Rule = Rule {
    name: "split on disjunction",
    inference: Inference::Split(on_disjunction),
    #[cfg(test)]
    example: || {
        let [a, b] = super::tests::ids(super::tests::LARGE);
        let [n] = super::tests::sizes();
        (&a * 2 + 1).equals(&(&n * 2 + &b * 3)).and(&b.is_zero().or(&b.equals(&(&n * 2))))
    },
};

/// The test of any other choice, and its negation.
pub const CHOICE: Rule = Rule {
    name: "split on choice",
    inference: Inference::Split(|premises| on_choice(premises.subterms())),
    #[cfg(test)]
    example: || {
        let [a, b] = super::tests::ids(super::tests::LARGE);
        let [n] = super::tests::sizes();
        n.at_most(&a.below(&n).select(&a, &(&n - &b - 1)))
    },
};

fn on_exponent(premises: &Premises) -> Option<Vec<Term>> {
    // A power that only the launch's own facts mention, as a divisor's shift, multiplies the cases to no purpose.
    let of_threads = premises.conditions.iter().filter(|it| it.mentions(Roles::PER_THREAD)).cloned().collect_vec();
    let subterms = arithmetic_subterms(if of_threads.is_empty() { premises.conditions } else { &of_threads });
    let powers = subterms.iter().filter(|atom| atom.kind() == TermKind::Pow2);
    let (variable, range) = powers
        .flat_map(|power| power.operands()[0].atoms())
        .filter(|atom| atom.role().is_some() && atom.operands().is_empty())
        .map(|variable| (variable, premises.facts.range(variable)))
        .filter(|(_, range)| range.width().is_some_and(|width| (1..MOST_VALUES).contains(&width)))
        .min_by_key(|(_, range)| range.width())?;
    Some((range.low..=range.high).map(|value| variable.equals(&value.into())).collect())
}

fn on_divisor(premises: &Premises) -> Option<Vec<Term>> {
    let divisions = arithmetic_subterms(premises.equations());
    let divisors = divisions.iter().filter_map(|atom| match (atom.kind(), atom.operands()) {
        (TermKind::Div | TermKind::Mod, [dividend, divisor]) if dividend.mentions(Roles::PER_THREAD) => Some(divisor),
        _ => None,
    });
    let ranges = divisors.map(|divisor| (divisor, premises.facts.range(divisor)));
    let few = ranges.filter(|(_, range)| range.width().is_some_and(|width| (1..MOST_DIVISORS).contains(&width)));
    let (divisor, range) = few.min_by_key(|(_, range)| range.width())?;
    Some((range.low..=range.high).map(|value| divisor.equals(&value.into())).collect())
}

fn on_common_choice(premises: &Premises) -> Option<Vec<Term>> {
    let mut counts = IndexMap::<Term, usize>::new();
    for condition in premises.conditions {
        let parts = arithmetic_subterms(std::slice::from_ref(condition));
        let choices = parts.iter().filter(|part| !part.mentions(Roles::DATA));
        choices.filter_map(test_inside).unique().for_each(|test| *counts.entry(test).or_default() += 1);
    }
    let common = counts.into_iter().filter(|(_, count)| *count >= LEAST_SHARERS);
    common
        .min_by_key(|(test, count)| (std::cmp::Reverse(*count), test.depth()))
        .map(|(test, _)| vec![test.clone(), !test])
}

fn on_choice(subterms: &[Term]) -> Option<Vec<Term>> {
    subterms.iter().find_map(test_inside).map(|test| vec![test.clone(), !test])
}

/// Prefers a disjunction that relates the strides in an equation, then one that compares two threads, and then one about
/// the symbols of the equations.
fn on_disjunction(premises: &Premises) -> Option<Vec<Term>> {
    let equated: TermSet = premises.equations().iter().flat_map(|sum| sum.symbols(Roles::PER_THREAD)).collect();
    let products = premises.equations().iter().flat_map(Term::monomials).filter(|it| it.0.mentions(Roles::PER_THREAD));
    let strides: TermSet = products.flat_map(|(part, _)| part.factors()).cloned().collect();
    let is_open = |cases: &Vec<Term>| cases.iter().all(|case| !is_known(case, premises.facts));
    premises.conditions.iter().filter_map(cases_of).filter(is_open).min_by_key(|cases| {
        let symbols = cases.iter().flat_map(|case| case.symbols(Roles::PER_THREAD)).collect_vec();
        let compares_threads = !symbols.iter().filter_map(Term::symbol).map(|symbol| symbol.instance).all_equal();
        let foreign = symbols.iter().filter(|symbol| !equated.contains(*symbol)).count();
        let parameters = cases[0].symbols(Role::Parameter);
        let relates_strides = symbols.is_empty() && parameters.iter().filter(|it| strides.contains(*it)).count() > 1;
        (!relates_strides, !compares_threads, foreign == symbols.len(), cases.len(), foreign)
    })
}

fn is_known(case: &Term, facts: &FactBase) -> bool {
    let is_in_range = case.kind() == TermKind::NonNegative && facts.range(&case.operands()[0]).low >= 0;
    is_in_range || facts.lookup(case) == Some(true)
}

/// The ways in which a disjunction or a disequation can hold.
fn cases_of(condition: &Term) -> Option<Vec<Term>> {
    let (TermKind::Not, [inner]) = (condition.kind(), condition.operands()) else { return None };
    if let (TermKind::Zero, [sum]) = (inner.kind(), inner.operands()) {
        return (sum.range().low < 0 && sum.range().high > 0)
            .then(|| vec![(sum - 1).non_negative(), !sum.non_negative()]);
    }
    let denied = inner.operands().iter().sorted_by_key(|it| (!it.mentions(Role::BlockId), it.depth())).collect_vec();
    let case = |index: usize| Term::all(denied[..index].iter().copied().cloned().chain([!denied[index]]));
    (inner.kind() == TermKind::All).then(|| (0..denied.len()).map(case).collect())
}

/// The condition on which an atom switches.
fn test_inside(atom: &Term) -> Option<Term> {
    let test = match (atom.kind(), atom.operands()) {
        (TermKind::If, [condition, ..]) => condition.clone(),
        (TermKind::Min, [a, b]) => a.at_most(b),
        (TermKind::Sum(_) | TermKind::Product, operands) => {
            operands.iter().find(|operand| operand.is_condition())?.clone()
        }
        _ => return None,
    };
    test.constant().is_none().then_some(test)
}
