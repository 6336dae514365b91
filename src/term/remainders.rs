//! Finds the remainders that code computes from a quotient which it already has, as `a - a / m * m`.
//!
//! Claim: the term keeps its value, since `a = (a / m) * m + a % m` for a positive `m`, whichever way `/` rounds.

use itertools::Itertools;

use super::{Bounds, Operands, Term, TermKind, TermMap};

impl Term {
    /// Of a sum, and not of what lies inside its atoms. Each step leaves it fewer monomials.
    pub fn with_remainders(&self, bounds: &dyn Bounds) -> Term {
        let shorter = self.atoms().unique().find_map(|quotient| {
            let (dividend, divisor, remainder) = quotient.as_quotient(bounds)?;
            let cofactor = self.split_by(quotient).0;
            let times = match divisor.constant() {
                Some(_) => (cofactor == -divisor).then(|| Term::from(-1))?,
                None => cofactor.split_by(divisor).0,
            };
            let sum = self + times * (dividend - quotient * divisor - remainder());
            Some(sum).filter(|sum| sum.monomials().len() < self.monomials().len())
        });
        shorter.map_or_else(|| self.clone(), |sum| sum.with_remainders(bounds))
    }

    /// In all its parts, innermost first.
    pub fn with_all_remainders(&self, bounds: &dyn Bounds, done: &mut TermMap<Term>) -> Term {
        if self.depth() < 2 {
            return self.clone();
        }
        if let Some(result) = done.get(self) {
            return result.clone();
        }
        let operands: Operands = self.operands().iter().map(|it| it.with_all_remainders(bounds, done)).collect();
        let rebuilt = if operands[..] == *self.operands() { self.clone() } else { self.rebuild(&operands, bounds) };
        let is_symbolic = |atom: &Term| atom.kind() == TermKind::Div && atom.operands()[1].constant().is_none();
        let result = if rebuilt.atoms().any(is_symbolic) { rebuilt.with_remainders(bounds) } else { rebuilt };
        let result = result.with_quotient(bounds).unwrap_or(result);
        done.insert(self.clone(), result.clone());
        result
    }

    /// A sum that has both a number and its remainder, as `2*i - i % m` does, in terms of that number's digits.
    fn with_quotient(&self, bounds: &dyn Bounds) -> Option<Term> {
        self.monomials().filter(|(_, scale)| *scale < 0).find_map(|(remainder, _)| {
            let (TermKind::Mod, [dividend, divisor]) = (remainder.kind(), remainder.operands()) else { return None };
            let (lead, unit) = dividend.monomials().next().filter(|_| divisor.constant().is_none())?;
            let times = Some(self.coefficient(lead) / unit).filter(|it| *it > 0 && bounds.range(divisor).low >= 1)?;
            let sum = self + (dividend.div_within(divisor, bounds) * divisor + remainder - dividend) * times;
            dividend.monomials().all(|(part, _)| sum.coefficient(part) == 0).then_some(sum)
        })
    }

    /// Its dividend, its positive divisor, and a way to get the remainder that goes with it.
    fn as_quotient<'t>(&'t self, bounds: &'t dyn Bounds) -> Option<(&'t Term, &'t Term, impl Fn() -> Term)> {
        let (floored, truncates) = match (self.kind(), self.operands()) {
            (TermKind::If, [_, positive, _]) => (positive, true),
            _ => (self, false),
        };
        let (TermKind::Div, [dividend, divisor]) = (floored.kind(), floored.operands()) else { return None };
        let is_quotient =
            bounds.is_non_negative(&(divisor - 1)) && (!truncates || dividend.truncated_div(divisor, bounds) == *self);
        is_quotient.then_some((dividend, divisor, move || match truncates {
            true => dividend.truncated_rem(divisor, bounds),
            false => dividend.modulo_within(divisor, bounds),
        }))
    }
}
