//! The rules of the algebra, as one table. Proofs trust every one, so each states its claim.
//!
//! A rule has an example: a formula that the algebra cannot show unsatisfiable without it. `--profile` counts the
//! formulas in which each had a part.

mod combination;
mod digits;
mod division;
pub(super) mod enumeration;
mod inequalities;
mod multiples;
mod splits;
mod substitution;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use super::FactBase;
use crate::budget::{Counter, count};
use crate::term::{Term, TermKind, TermSet};

/// Rules of one kind are tried in this order.
const RULES: &[Rule] = &[
    substitution::RULE,
    division::EQUAL_RESIDUES,
    digits::EXACT,
    digits::WITH_SLACK,
    division::QUOTIENT_BOUND,
    combination::RULE,
    multiples::COMMON_FACTOR,
    multiples::EXACT_QUOTIENT,
    digits::WITH_STRIDES,
    enumeration::RULE,
    division::IDENTITY,
    inequalities::OMEGA,
    inequalities::HANDELMAN,
    splits::EXPONENT,
    splits::CHOICE_IN_EQUATION,
    splits::DIVISOR,
    splits::COMMON_CHOICE,
    splits::DISJUNCTION,
    splits::CHOICE,
];

pub struct Rule {
    pub name: &'static str,
    pub inference: Inference,
    #[cfg(test)]
    example: fn() -> Term,
}

#[derive(Clone, Copy)]
pub enum Inference {
    /// From a sum that is 0, an atom that can be replaced everywhere.
    Substitute(fn(&Term, &FactBase) -> Option<Solved>),
    /// Conditions that follow.
    Derive(Timing, fn(&Premises) -> Vec<Term>),
    /// A decision procedure. It is tried once, when the rules before it are first stuck.
    Decide(fn(&Premises) -> Finding),
    /// Whether the conditions contradict each other. It is tried when nothing more follows.
    Close(fn(&Premises) -> bool),
    /// Conditions of which one must hold. The first rule that has some is taken.
    Split(fn(&Premises) -> Option<Vec<Term>>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    EveryRound,
    /// Only in a round in which the rules before it gave nothing new.
    WhenStuck,
}

pub enum Finding {
    Unsat,
    Sat,
    Nothing,
}

pub struct Solved {
    pub atom: Term,
    pub value: Term,
    /// What ties the atom to its operands.
    pub meaning: Term,
}

/// What a rule may take to be true.
pub struct Premises<'a> {
    conditions: &'a [Term],
    facts: &'a FactBase,
    equations: OnceCell<Vec<Term>>,
    subterms: OnceCell<Vec<Term>>,
}

impl<'a> Premises<'a> {
    pub fn new(conditions: &'a [Term], facts: &'a FactBase) -> Self {
        Self { conditions, facts, equations: OnceCell::new(), subterms: OnceCell::new() }
    }

    /// Sums that are 0.
    fn equations(&self) -> &[Term] {
        self.equations.get_or_init(|| self.facts.equalities())
    }

    fn subterms(&self) -> &[Term] {
        self.subterms.get_or_init(|| arithmetic_subterms(self.conditions))
    }
}

/// The compound subterms of the comparisons among `conditions`, outside any function's operands.
fn arithmetic_subterms(conditions: &[Term]) -> Vec<Term> {
    fn descend(term: &Term, seen: &mut TermSet, found: &mut Vec<Term>) {
        let is_arithmetic = !term.operands().is_empty() && term.role().is_none() && term.kind() != TermKind::All;
        if is_arithmetic && seen.insert(term.clone()) {
            let skipped = usize::from(term.kind() == TermKind::If);
            term.operands()[skipped..].iter().for_each(|operand| descend(operand, seen, found));
            found.push(term.clone());
        }
    }
    let mut seen = TermSet::default();
    let mut found = Vec::new();
    conditions.iter().for_each(|condition| descend(condition, &mut seen, &mut found));
    found
}

/// Some of the table's rules.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RuleSet(u64);

impl RuleSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << RULES.len()) - 1);

    /// In the table's order, each with the set of it alone.
    pub fn rules(self) -> impl Iterator<Item = (Self, &'static Rule)> {
        let all = RULES.iter().enumerate().map(|(index, rule)| (Self(1 << index), rule));
        all.filter(move |(only, _)| self.meets(*only))
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn count_in_statistics(self) {
        self.rules().for_each(|(_, rule)| count(Counter::Rule(rule.name)));
    }
}

impl std::ops::BitOr for RuleSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
