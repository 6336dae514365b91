//! Simplifies terms about data by what is known around them, the facts about tables included.
//!
//! A sum that has been through many stores is in normal form only if each wrap and each test for overflow on the way
//! has gone. Those go by the ranges of its elements, which the facts give.

use std::cell::RefCell;

use itertools::Itertools;

use super::digits::recombined;
use crate::launch::SymbolicLaunch;
use crate::solve::{FactBase, GuardContext};
use crate::term::{Bounds, Interval, Role, Term, TermKind, TermMap};

/// The sign of a longer sum of elements is decided by ranges alone.
const MOST_MONOMIALS: usize = 6;

pub struct Context<'a> {
    launch: &'a SymbolicLaunch,
    pub conditions: Term,
    guard: RefCell<GuardContext>,
    ranges: RefCell<TermMap<Interval>>,
    recombined: RefCell<TermMap<Term>>,
    /// What each term has been rewritten to.
    pub done: TermMap<Term>,
}

impl<'a> Context<'a> {
    /// `None` if the conditions contradict each other.
    pub fn new(launch: &'a SymbolicLaunch, conditions: Term) -> Option<Self> {
        let guard = RefCell::new(GuardContext::new(&conditions, &Term::truth(true)).ok()?);
        Some(Self {
            launch,
            conditions,
            guard,
            ranges: RefCell::default(),
            recombined: RefCell::default(),
            done: TermMap::default(),
        })
    }

    /// A term that is equal to this one wherever the conditions hold.
    pub fn simplify(&self, term: &Term) -> Term {
        let whole = |term: &Term| recombined(term, self.guard.borrow().facts(), &mut self.recombined.borrow_mut());
        let first = whole(term);
        let simpler = self.guard.borrow_mut().simplify(&first);
        if simpler == first { simpler } else { whole(&simpler) }
    }

    /// The same operation on other operands, with choices between data in one form.
    pub fn rebuild(&self, term: &Term, operands: &[Term]) -> Term {
        let rebuilt = term.rebuild(operands, self);
        match rebuilt.mentions(Role::InitialContents) {
            true if term.kind() == TermKind::If => as_masked_sum(&rebuilt),
            true => rebuilt,
            false => self.simplify(&rebuilt),
        }
    }

    pub fn select(&self, test: &Term, a: &Term, b: &Term) -> Term {
        let choice = test.select(a, b);
        if choice.mentions(Role::InitialContents) { as_masked_sum(&choice) } else { choice }
    }

    fn range_of_element(&self, element: &Term) -> Interval {
        FactBase::of(&self.simplify(&self.launch.facts_about(element))).range(element)
    }

    /// The facts may cover an element only where it is chosen.
    fn range_where(&self, condition: &Term, term: &Term) -> Interval {
        let range = self.range(term);
        let is_simple = term.symbol().is_some() && range == term.range();
        let narrower = is_simple.then(|| Self::new(self.launch, self.conditions.and(condition))).flatten();
        narrower.map_or(range, |context| context.range(term))
    }
}

impl Bounds for Context<'_> {
    fn range(&self, term: &Term) -> Interval {
        if !(term.mentions(Role::InitialContents) && self.launch.has_tables()) {
            return self.guard.borrow().range(term);
        }
        if let Some(range) = self.ranges.borrow().get(term) {
            return *range;
        }
        let mut range = match (term.kind(), term.operands()) {
            _ if term.role() == Some(Role::InitialContents) => self.range_of_element(term),
            (TermKind::If, [test, a, b]) => self.range_where(test, a).hull(self.range_where(&!test, b)),
            _ => term.range_from(|operand| self.range(operand)),
        };
        if term.monomials().len() <= MOST_MONOMIALS {
            range = range.meet(self.guard.borrow().range(term));
        }
        self.ranges.borrow_mut().insert(term.clone(), range);
        range
    }

    fn is_non_negative(&self, term: &Term) -> bool {
        let is_short = !term.mentions(Role::InitialContents) || term.monomials().len() <= MOST_MONOMIALS;
        self.range(term).low >= 0 || is_short && self.guard.borrow().facts().is_non_negative(term)
    }
}

/// Spells each `c ? x + y : 0` in a sum as `(c ? x : 0) + (c ? y : 0)`, as a claim about a guarded sum has it.
fn as_masked_sum(sum: &Term) -> Term {
    sum.monomials().fold(sum.constant_term().into(), |total: Term, (part, scale)| {
        let masked = match (part.kind(), part.operands()) {
            (TermKind::If, [test, value, zero]) if zero.is_false() => masked(test, value),
            (TermKind::If, [test, zero, value]) if zero.is_false() => masked(&!test, value),
            _ => part.clone(),
        };
        total + masked * scale
    })
}

fn masked(test: &Term, value: &Term) -> Term {
    value.monomials().fold(test * value.constant_term(), |total, (part, scale)| {
        let (test, part) = match (part.kind(), part.operands()) {
            (TermKind::If, [inner, value, zero]) if zero.is_false() => (strictest(&test.and(inner)), value),
            _ => (test.clone(), part),
        };
        total + test.select(part, &0.into()) * scale
    })
}

/// Without the inequalities that another implies by its constant alone.
fn strictest(test: &Term) -> Term {
    let implies = |(a, b): (&Term, &Term)| {
        let are_inequalities = [a, b].iter().all(|it| it.kind() == TermKind::NonNegative);
        are_inequalities && (&b.operands()[0] - &a.operands()[0]).constant().is_some_and(|slack| slack > 0)
    };
    let all = test.conjuncts();
    Term::all(all.iter().filter(|weaker| !all.iter().cartesian_product([*weaker]).any(implies)).cloned())
}
