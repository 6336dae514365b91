//! Proves bounds on polynomials that are beyond the quick search of `signs`, such as on an offset with several strides.
//!
//! Claim (Handelman): each row is a sum that is not negative times a factor that is not negative. So if the rows leave no
//! room for the goal to be negative, even with each monomial taken as a variable, the goal is not.

use indexmap::IndexSet;
use itertools::Itertools;

use super::FactBase;
use crate::solve::LARGEST_BOUND;
use crate::solve::linear::simplex;
use crate::term::{Bounds, Interval, Term, TermKind, TermSet};

const MOST_ROWS: usize = 100;

/// Knows what its facts do, and works harder on signs.
pub struct WithProducts<'a>(pub &'a FactBase);

impl Bounds for WithProducts<'_> {
    fn range(&self, term: &Term) -> Interval {
        self.0.range(term)
    }

    fn is_non_negative(&self, goal: &Term) -> bool {
        let has_product = || goal.monomials().any(|(part, scale)| scale < 0 && part.factors().len() > 1);
        self.0.is_non_negative(goal)
            || has_product() && !self.0.budget.is_spent() && simplex::is_infeasible(&self.rows(goal), self.0)
    }
}

impl WithProducts<'_> {
    /// The goal's denial, and upper bounds on the monomials that would let it hold, nearest first.
    fn rows(&self, goal: &Term) -> Vec<Term> {
        let mut rows = IndexSet::from([-goal - 1]);
        let mut bounded = TermSet::default();
        for index in 0..MOST_ROWS {
            let Some(row) = rows.get_index(index).filter(|_| rows.len() < MOST_ROWS).cloned() else { break };
            for (monomial, _) in row.monomials().filter(|(part, scale)| *scale > 0 && bounded.insert((*part).clone())) {
                rows.extend(self.upper_bounds(monomial));
            }
        }
        rows.into_iter().collect()
    }

    fn upper_bounds(&self, monomial: &Term) -> Vec<Term> {
        let facts = monomial.factors().iter().dedup().flat_map(|atom| self.naturals_with(atom));
        let multiples = facts.filter_map(|fact| {
            let mut subtracted = fact.monomials().filter(|(_, scale)| *scale < 0);
            let cofactor = subtracted.find_map(|(part, _)| monomial.without(part))?;
            let is_useful = cofactor.is_true() || fact.constant_term() < LARGEST_BOUND;
            (is_useful && self.range(&cofactor).low >= 0).then(|| &fact * cofactor)
        });
        multiples.collect()
    }

    fn naturals_with(&self, atom: &Term) -> Vec<Term> {
        let facts = self.0;
        let given =
            facts.inequalities_by_atom.get(atom).into_iter().flatten().map(|it| facts.inequalities[*it].clone());
        let own = self.range(atom).upper_bound().map(|high| -atom + high);
        // The division identity keeps the remainder, for which the lower digits need room.
        let identity = match (atom.kind(), atom.operands()) {
            (TermKind::Div, [value, divisor]) if self.range(divisor).low >= 1 => {
                Some(value - atom * divisor - value.modulo(divisor))
            }
            _ => None,
        };
        given.chain(facts.axioms_of(atom)).chain(facts.bounds_on_quotient(atom)).chain(own).chain(identity).collect()
    }
}

impl FactBase {
    /// Without the wrapping of those polynomials that are shown to fit.
    pub fn unwrapped(&self, term: &Term) -> Term {
        let fitting = term.atoms().unique().filter_map(|atom| {
            let value = atom.operands().first().filter(|_| atom.modulus().is_some_and(|it| it > LARGEST_BOUND))?;
            let has_products = value.monomials().any(|(part, _)| part.factors().len() > 1);
            let value = has_products.then(|| self.unwrapped(value))?;
            let modulus = atom.modulus()?;
            let low = if atom.kind() == TermKind::Mod { 0 } else { -modulus / 2 };
            let high = low + modulus - 1;
            let fits = [-&value + high, &value - low].iter().all(|room| WithProducts(self).is_non_negative(room));
            fits.then_some((atom, value))
        });
        fitting.fold(term.clone(), |term, (atom, value)| term.replace(atom, &value))
    }
}
