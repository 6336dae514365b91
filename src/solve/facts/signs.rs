//! Proves `goal >= 0` by subtracting known inequalities from it: a depth-first search for a Farkas certificate.
//!
//! Claim: each step gives a term whose being non-negative implies that the goal is.

use std::cell::Cell;

use num_integer::Integer;

use super::FactBase;
use crate::term::{BitOp, Bounds, Interval, Role, Roles, Substitution, Term, TermKind};

/// The longest chain of inequalities, and the most goals tried, in the proof of one bound.
const LONGEST_CHAIN: u32 = 6;
const MOST_TRIES: u32 = 16;

const SIZES: Roles = Roles::of(&[Role::Parameter, Role::BlockSize, Role::GridSize]);

impl FactBase {
    pub(super) fn proves_non_negative(&self, goal: &Term) -> bool {
        self.proves(goal, LONGEST_CHAIN, &Cell::new(MOST_TRIES))
    }

    /// Cancels the monomial that can be most negative against an inequality, until ranges settle the rest.
    fn proves(&self, goal: &Term, chain: u32, tries: &Cell<u32>) -> bool {
        let range = self.range(goal);
        if range.low >= 0 || range.high < 0 || chain == 0 || tries.get() == 0 || self.budget.is_spent() {
            return range.low >= 0;
        }
        tries.set(tries.get() - 1);
        let goal = goal.divide_coefficients(goal.content().max(1));
        let lowest = |&(part, scale): &(&Term, i128)| (self.range(part) * Interval::point(scale)).low;
        let Some((worst, scale)) = goal.monomials().min_by_key(lowest) else { return false };
        let mut rests = Vec::new();
        for atom in worst.factors() {
            let given = self
                .inequalities_by_atom
                .get(atom)
                .into_iter()
                .flatten()
                .map(|&index| self.inequalities[index].clone());
            for fact in given.chain(self.axioms_of(atom)) {
                rests.extend(self.cancel(&goal, worst, scale, &fact, atom));
            }
        }
        rests.extend(self.without_quotient(&goal, worst, scale));
        if rests.iter().any(|rest| self.range(rest).low >= 0) {
            return true;
        }
        rests.sort_by_cached_key(|rest| (rest.monomials().len(), -self.range(rest).low));
        rests.dedup();
        rests.iter().any(|rest| self.proves(rest, chain - 1, tries)) || self.proves_by_cases(&goal, worst, chain, tries)
    }

    /// What is left to prove once a multiple of `fact` is taken from `goal`, so that `worst` drops out.
    ///
    /// Side condition: the multiple is not negative.
    fn cancel(&self, goal: &Term, worst: &Term, scale: i128, fact: &Term, atom: &Term) -> Option<Term> {
        fact.monomials().filter(|(part, _)| part.factors().contains(atom)).find_map(|(part, fact_scale)| {
            let cofactor = worst.without(part)?;
            let sign = scale.signum() * fact_scale.signum();
            if (self.range(&cofactor) * Interval::point(sign)).low < 0 {
                return None;
            }
            let common = scale.gcd(&fact_scale);
            let times_goal = fact_scale.abs() / common;
            let times_fact = sign * scale.abs() / common;
            // For integers, `t*goal + t - 1 >= 0` already gives `goal >= 0`.
            Some(Term::sum(times_goal - 1, [(goal, times_goal), (&(fact * cofactor), -times_fact)]))
        })
    }

    /// `a/m <= rest` where `a < m*(rest + 1)`, and `a/m >= rest` where `a >= m*rest`.
    fn without_quotient(&self, goal: &Term, worst: &Term, scale: i128) -> Option<Term> {
        let (TermKind::Div, [value, divisor]) = (worst.kind(), worst.operands()) else { return None };
        if self.range(divisor).low < 1 || divisor.constant().is_some() {
            return None;
        }
        let rest = goal - worst * scale;
        match scale {
            1 => Some(value + rest * divisor),
            -1 => Some((rest + 1) * divisor - value - 1),
            _ => None,
        }
    }

    /// A lower bound for a product of sums of sizes, such as `(h - 2) * (w - 2)`, once it has been multiplied out.
    ///
    /// Claim: with each symbol counted from its least value, a polynomial with no negative coefficient is at least its constant.
    pub(super) fn least_by_shifting(&self, sum: &Term) -> Option<i128> {
        let is_product = |(part, scale): (&Term, i128)| part.factors().len() > 1 && scale > 0;
        let is_candidate =
            sum.mentions_only(SIZES) && sum.monomials().any(is_product) && sum.monomials().any(|(_, scale)| scale < 0);
        (is_candidate && sum.atoms().all(|atom| atom.operands().is_empty())).then_some(())?;
        let shifts = sum.atoms().map(|atom| {
            Some((atom.clone(), atom + self.range(atom).lower_bound().filter(|it| (1..1 << 16).contains(it))?))
        });
        let shifted = Substitution::of(shifts.collect::<Option<Vec<_>>>()?).apply(sum);
        shifted.monomials().all(|(_, scale)| scale > 0).then(|| shifted.constant_term())
    }

    /// A choice or a minimum is one of its two sides, so the goal holds if it does with each.
    fn proves_by_cases(&self, goal: &Term, worst: &Term, chain: u32, tries: &Cell<u32>) -> bool {
        worst.factors().iter().find(|atom| matches!(atom.kind(), TermKind::If | TermKind::Min)).is_some_and(|atom| {
            let (times, rest) = goal.split_by(atom);
            let cases = &atom.operands()[atom.operands().len() - 2..];
            cases.iter().all(|case| self.proves(&(&times * case + &rest), chain - 1, tries))
        })
    }

    /// Sums that are not negative, one for each inequality that compares the dividend with a multiple of the divisor.
    ///
    /// Claim: for `d >= 1`, `x >= -t*d` gives `x/d >= -t`, and `x < t*d` gives `x/d < t`, since division rounds down and
    /// is monotonic.
    pub fn bounds_on_quotient(&self, quotient: &Term) -> Vec<Term> {
        let (TermKind::Div, [value, divisor]) = (quotient.kind(), quotient.operands()) else { return Vec::new() };
        // A `t` for which the sum is at most `t*d`.
        let ceiling = |sum: Term| {
            let (times, rest) = sum.split_by(divisor);
            match (rest.constant(), divisor.constant()) {
                (Some(rest), Some(divisor)) => Some(times + Integer::div_ceil(&rest, &divisor)),
                (Some(rest), None) => (rest <= 0).then_some(times),
                (None, None) => (!times.is_false() && self.range(&rest).high <= 0).then_some(times),
                (None, Some(_)) => None,
            }
        };
        // Linear arithmetic finds the rest by itself.
        let is_nonlinear =
            |sum: &Term| divisor.constant().is_none() || sum.monomials().any(|(part, _)| part.factors().len() > 1);
        let is_about_dividend =
            |sum: &Term| sum.atoms().any(|atom| value.contains(atom)) && sum.atoms().all(|atom| atom != quotient);
        let is_positive = self.range(divisor).low >= 1;
        let naturals =
            self.inequalities.iter().filter(|sum| is_positive && is_nonlinear(sum) && is_about_dividend(sum));
        let bounds = naturals.flat_map(|natural| {
            let from_below = ceiling(natural - value).map(|times| quotient + times);
            [from_below, ceiling(natural + value + 1).map(|times| times - quotient - 1)]
        });
        bounds.flatten().filter(|bound| self.range(bound).low < 0).collect()
    }

    /// Claim: `(x mod (d*r)) / d < r` for positive `d` and `r`.
    fn radix_of(&self, dividend: &Term, divisor: &Term) -> Option<Term> {
        let (TermKind::Mod, [_, modulus]) = (dividend.kind(), dividend.operands()) else { return None };
        let (radix, rest) = modulus.split_by(divisor);
        (rest.is_false() && self.range(modulus).low >= 1).then_some(radix)
    }

    /// Sums that the meaning of an atom keeps from being negative.
    pub fn axioms_of(&self, atom: &Term) -> Vec<Term> {
        let at_most = |bound: &Term, holds: bool| holds.then(|| bound - atom);
        let natural = |term: &Term| self.range(term).low >= 0;
        let facts = match (atom.kind(), atom.operands()) {
            (TermKind::Div, [value, divisor]) if self.range(divisor).low >= 1 => {
                let remainder = value - atom * divisor;
                let shrinks = at_most(value, natural(value) && divisor.constant().is_none());
                let digit = self.radix_of(value, divisor).map(|radix| radix - atom - 1);
                vec![digit, Some(divisor - &remainder - 1), Some(remainder), shrinks]
            }
            (TermKind::Mod, [value, divisor]) if self.range(divisor).low >= 1 => {
                vec![at_most(&(divisor - 1), divisor.constant().is_none()), at_most(value, natural(value))]
            }
            (TermKind::Wrap(_), [value]) => vec![at_most(value, self.range(value).low >= atom.range().low)],
            (TermKind::Min, [a, b]) => vec![at_most(a, true), at_most(b, true)],
            (TermKind::Bits(BitOp::And), [a, b]) => vec![at_most(a, natural(a)), at_most(b, natural(b))],
            (TermKind::Bits(_), [a, b]) => vec![at_most(&(a + b), natural(a) && natural(b))],
            _ => Vec::new(),
        };
        facts.into_iter().flatten().collect()
    }
}
