//! What a set of conditions says about the values of terms.
//!
//! This file has the numeric ranges, by interval constraint propagation. `signs` and `products` prove symbolic bounds, and
//! `simplify` rewrites terms with both. Claim: whatever a [`FactBase`] says is true wherever its conditions hold.

mod products;
mod signs;
mod simplify;

use std::cell::RefCell;

pub use products::WithProducts;
pub use simplify::GuardContext;

use super::Contradiction;
use crate::budget::{Budget, spend};
use crate::term::{BitOp, Bounds, Interval, Term, TermKind, TermMap, TermSet};

const MOST_SWEEPS: usize = 4;

#[derive(Clone, Default)]
pub struct FactBase {
    conditions: TermSet,
    /// Once it is spent, ranges alone decide a sign.
    budget: Budget,
    /// Of monomials, atoms, and the directions of sums.
    bounds: TermMap<Interval>,
    /// Those of the monomials in `bounds` that have more than two factors.
    long_products: Vec<Term>,
    /// Sums that are not negative.
    inequalities: Vec<Term>,
    inequalities_by_atom: TermMap<Vec<usize>>,
    /// How often a bound has been narrowed.
    narrowings: usize,
    ranges: RefCell<TermMap<Interval>>,
    signs: RefCell<TermMap<bool>>,
}

/// Writes a sum as `scale * direction + offset`, so that parallel sums share their direction.
fn direction(sum: &Term) -> (Term, i128) {
    let scale = sum.content() * sum.monomials().next().map_or(1, |(_, scale)| scale.signum());
    let is_own = scale == 1 && sum.constant_term() == 0;
    (if is_own { sum.clone() } else { sum.rescaled(0, |_, old| old / scale) }, scale)
}

/// A lower bound for a sum that is not negative. That is how the rest of an unrolled loop stays in bounds.
///
/// Claim: if `sum >= 0`, and the sum is congruent modulo `m` to a term whose remainders are all at least `r`, then
/// `sum >= r`, since a number that is not negative is at least its remainder.
fn least_residue(sum: &Term) -> i128 {
    let least = |modulus: i128| {
        let congruent = sum.congruent(modulus);
        let mut residue = congruent.clone();
        for (quotient, scale) in congruent.monomials().filter(|(part, _)| part.kind() == TermKind::Div) {
            let value = &quotient.operands()[0];
            let divisor = &quotient.operands()[1];
            let times = divisor.constant().filter(|divisor| scale % divisor == 0).map(|divisor| scale / divisor)?;
            residue = residue - quotient * scale + (value - value.modulo(divisor)) * times;
        }
        let range = residue.congruent(modulus).range();
        range.divided_by(Interval::point(modulus)).single().map(|_| range.low.rem_euclid(modulus))
    };
    let moduli = sum.monomials().filter(|(part, _)| part.kind() == TermKind::Mod && sum.monomials().len() > 1);
    moduli.filter_map(|(part, scale)| least(part.modulus()?.checked_mul(scale.abs())?)).max().unwrap_or(0)
}

impl FactBase {
    pub fn new(conditions: &[Term]) -> Result<Self, Contradiction> {
        Self::within(conditions, Budget::UNLIMITED)
    }

    /// For premises that may contradict each other, where knowing nothing will do.
    pub fn of(premises: &Term) -> Self {
        Self::new(premises.conjuncts()).unwrap_or_default()
    }

    pub(super) fn within(conditions: &[Term], budget: Budget) -> Result<Self, Contradiction> {
        let mut facts = Self { conditions: conditions.iter().cloned().collect(), budget, ..Self::default() };
        let mut non_zero = Vec::new();
        for condition in conditions {
            match (condition.kind(), condition.operands()) {
                (TermKind::NonNegative, [sum]) => facts.learn(sum - least_residue(sum))?,
                (TermKind::Zero, [sum]) => [sum.clone(), -sum].into_iter().try_for_each(|sum| facts.learn(sum))?,
                (TermKind::Not, [inner]) if inner.kind() == TermKind::Zero => non_zero.push(&inner.operands()[0]),
                _ => {}
            }
        }
        facts.propagate()?;
        let known = facts.inequalities.len();
        for sum in non_zero {
            if let Some(positive) = [sum.clone(), -sum].into_iter().find(|sum| facts.is_non_negative(sum)) {
                facts.learn(positive - 1)?;
            }
        }
        if facts.inequalities.len() > known {
            facts.propagate()?;
        }
        facts.signs.get_mut().clear();
        Ok(facts)
    }

    /// Sums that are not negative: those of the conditions, and a few that follow.
    pub fn inequalities(&self) -> &[Term] {
        &self.inequalities
    }

    /// Sums that are 0: each term whose range has one value, minus that value.
    pub fn equalities(&self) -> Vec<Term> {
        let mut sums: Vec<_> = self.bounds.iter().filter_map(|(term, range)| Some(term - range.single()?)).collect();
        sums.sort_unstable();
        sums
    }

    /// The truth of a condition, if it or its negation is one of those given.
    pub(super) fn lookup(&self, condition: &Term) -> Option<bool> {
        if self.conditions.contains(condition) {
            return Some(true);
        }
        self.conditions.contains(&!condition).then_some(false)
    }

    /// Takes in `sum >= 0`.
    fn learn(&mut self, sum: Term) -> Result<(), Contradiction> {
        if let Some(value) = sum.constant() {
            return if value >= 0 { Ok(()) } else { Err(Contradiction) };
        }
        let (line, scale) = direction(&sum);
        self.narrow(&line, Interval::at_least(-sum.constant_term()).unscaled(scale))?;
        if sum.atoms().count() > 1 {
            let index = self.inequalities.len();
            for atom in sum.atoms() {
                let indices = self.inequalities_by_atom.entry(atom.clone()).or_default();
                if indices.last() != Some(&index) {
                    indices.push(index);
                }
            }
        }
        self.inequalities.push(sum);
        Ok(())
    }

    fn narrow(&mut self, term: &Term, to: Interval) -> Result<(), Contradiction> {
        let old = self.bounds.get(term).copied().unwrap_or_else(|| term.range());
        let new = old.meet(to);
        if new != old {
            if term.factors().len() > 2 && !self.bounds.contains_key(term) {
                self.long_products.push(term.clone());
            }
            self.bounds.insert(term.clone(), new);
            self.ranges.get_mut().remove(term);
            self.narrowings += 1;
        }
        if new.is_empty() { Err(Contradiction) } else { Ok(()) }
    }

    fn propagate(&mut self) -> Result<(), Contradiction> {
        let inequalities = self.inequalities.clone();
        for _ in 0..MOST_SWEEPS {
            self.ranges.get_mut().clear();
            let before = self.narrowings;
            inequalities.iter().try_for_each(|sum| self.propagate_from(sum))?;
            if self.narrowings == before {
                return Ok(());
            }
        }
        self.ranges.get_mut().clear();
        Ok(())
    }

    /// Each monomial of a sum that is not negative must make up for what the others can reach at most.
    fn propagate_from(&mut self, sum: &Term) -> Result<(), Contradiction> {
        let ranges: Vec<_> = sum.monomials().map(|(it, scale)| self.range(it) * Interval::point(scale)).collect();
        for (index, (monomial, scale)) in sum.monomials().enumerate() {
            let others = ranges.iter().enumerate().filter(|(other, _)| *other != index);
            let rest = others.fold(Interval::point(sum.constant_term()), |rest, (_, range)| rest + *range);
            let needed = Interval::at_least(-rest.high);
            if needed.low > ranges[index].high {
                return Err(Contradiction);
            }
            if needed.low > ranges[index].low || ranges.len() == 1 {
                self.narrow_with_factors(monomial, needed.unscaled(scale))?;
            }
        }
        Ok(())
    }

    /// Where no factor is negative, each is positive if the product is, and at most the product over the others.
    fn narrow_with_factors(&mut self, monomial: &Term, to: Interval) -> Result<(), Contradiction> {
        self.narrow(monomial, to)?;
        let factors = monomial.factors();
        if factors.len() > 1 && factors.iter().all(|factor| self.range(factor).low >= 0) {
            for (index, factor) in factors.iter().enumerate() {
                let others = factors.iter().enumerate().filter(|(other, _)| *other != index);
                let rest = others.fold(Interval::point(1), |product, (_, other)| product * self.range(other));
                let high = if rest.low > 0 { to.divided_by(rest).high.max(0) } else { i128::MAX };
                self.narrow(factor, Interval::new((to.low > 0).into(), high))?;
            }
        }
        Ok(())
    }

    /// Claim: a product is at most what a bound on it times some positive factors allows, or else 0.
    fn bounds_by_longer_products(&self, product: &Term) -> impl Iterator<Item = Interval> {
        let longer = self.long_products.iter().filter(|longer| longer.factors().len() > product.factors().len());
        longer.filter_map(|longer| {
            let others = longer.without(product)?;
            // Working out a factor's range could come back to this product.
            let is_positive =
                others.factors().iter().all(|it| self.bounds.get(it).map_or(it.range().low, |it| it.low) >= 1);
            is_positive.then(|| Interval::at_most(self.bounds[longer].high.max(0)))
        })
    }
}

impl Bounds for FactBase {
    fn range(&self, term: &Term) -> Interval {
        let learnt = |term: &Term| self.bounds.get(term).copied();
        if term.operands().is_empty() {
            return learnt(term).unwrap_or_else(|| term.range());
        }
        if let Some(range) = self.ranges.borrow().get(term) {
            return *range;
        }
        spend(1);
        let given = match term.kind() {
            TermKind::Symbol(_) => return learnt(term).unwrap_or_else(|| term.range()),
            TermKind::Sum(offset) if term.monomials().len() > 1 => {
                let (line, scale) = direction(term);
                learnt(&line).map(|range| range * Interval::point(scale) + Interval::point(offset))
            }
            TermKind::Product => self.bounds_by_longer_products(term).chain(learnt(term)).reduce(Interval::meet),
            _ => learnt(term),
        };
        let mut range = term.range_from(|operand| self.range(operand));
        if range.low < 0
            && let Some(least) = self.least_by_shifting(term)
        {
            range.low = range.low.max(least);
        }
        // An empty range means that the conditions cannot hold, and then any range is right.
        let range = given.map(|given| range.meet(given)).filter(|range| !range.is_empty()).unwrap_or(range);
        self.ranges.borrow_mut().insert(term.clone(), range);
        range
    }

    fn is_power_of_two(&self, term: &Term) -> bool {
        let has_one_bit = || self.conditions.contains(&term.bitwise(BitOp::And, &(term - 1)).is_zero());
        term.symbol().is_some() && self.range(term).low >= 1 && has_one_bit()
    }

    fn is_non_negative(&self, term: &Term) -> bool {
        if let Some(known) = self.signs.borrow().get(term) {
            return *known;
        }
        let proved = self.proves_non_negative(term);
        self.signs.borrow_mut().insert(term.clone(), proved);
        proved
    }
}
