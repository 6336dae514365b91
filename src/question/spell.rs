//! Writes a term as an expression, which a user can read and type.
//!
//! Claim: the expression has the term's value, wherever the [`Vocabulary`] is right about signs.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Expr, Operator};
use crate::term::{Anywhere, BitOp, Interval, Term, TermKind};

/// Of one expression, which is a tree where a term shares its parts.
const MOST_NODES: usize = 400;

pub trait Vocabulary {
    /// Of a symbol, and of anything else that has a name.
    fn name(&mut self, term: &Term) -> Option<Expr>;
    /// Quotients and remainders are simpler to write where this is known.
    fn is_non_negative(&self, term: &Term) -> bool;
}

struct Speller<'a> {
    vocabulary: &'a mut dyn Vocabulary,
    room: usize,
}

pub fn spell_number(term: &Term, vocabulary: &mut dyn Vocabulary) -> Option<Expr> {
    Speller { vocabulary, room: MOST_NODES }.number(term)
}

pub fn spell_condition(term: &Term, vocabulary: &mut dyn Vocabulary) -> Option<Expr> {
    Speller { vocabulary, room: MOST_NODES }.condition(term)
}

impl Speller<'_> {
    fn take(&mut self, nodes: usize) -> Option<()> {
        self.room = self.room.checked_sub(nodes)?;
        Some(())
    }

    fn condition(&mut self, term: &Term) -> Option<Expr> {
        self.take(1)?;
        if let Some(flag) = term.is_condition().then(|| self.vocabulary.name(term)).flatten() {
            return Some(Expr::equal(flag, 1));
        }
        match (term.kind(), term.operands()) {
            _ if term.constant().is_some() => Some(Expr::Truth(term.is_true())),
            (TermKind::Zero, [sum]) => self.comparison(Operator::Equal, sum),
            (TermKind::NonNegative, [sum]) if (-sum).kind() == TermKind::Mod => {
                Some(Expr::equal(self.number(&-sum)?, 0))
            }
            (TermKind::NonNegative, [sum]) => self.comparison(Operator::LessEqual, sum),
            (TermKind::Not, [inner]) if inner.kind() == TermKind::All => {
                let cases = inner.operands().iter().map(|it| self.condition(&!it));
                cases.collect::<Option<Vec<_>>>().map(Expr::any)
            }
            (TermKind::Not, [inner]) => Some(self.condition(inner)?.negated()),
            (TermKind::All, parts) => {
                parts.iter().map(|it| self.condition(it)).collect::<Option<Vec<_>>>().map(Expr::all)
            }
            _ => Some(Expr::equal(self.number(term)?, 1)),
        }
    }

    /// Of what is subtracted in the sum with what is added.
    fn comparison(&mut self, operator: Operator, sum: &Term) -> Option<Expr> {
        let added = Term::sum(sum.constant_term().max(0), sum.monomials().filter(|(_, scale)| *scale > 0));
        self.binary(operator, &(&added - sum), &added)
    }

    fn binary(&mut self, operator: Operator, a: &Term, b: &Term) -> Option<Expr> {
        Some(Expr::binary(operator, self.number(a)?, self.number(b)?))
    }

    fn number(&mut self, term: &Term) -> Option<Expr> {
        self.take(1)?;
        if let Some(name) = self.vocabulary.name(term) {
            return Some(name);
        }
        match (term.kind(), term.operands()) {
            (TermKind::Sum(_), _)
                if let negated = -term
                    && let (TermKind::Min, [a, b]) = (negated.kind(), negated.operands()) =>
            {
                self.extreme(&-a, &-b, Expr::less)
            }
            (TermKind::Sum(_), _) => self.sum(term),
            (TermKind::Product, factors) => {
                let factors = factors.iter().map(|it| self.number(it)).collect::<Option<Vec<_>>>()?;
                factors.into_iter().reduce(|a, b| Expr::binary(Operator::Mul, a, b))
            }
            (TermKind::Div, [dividend, divisor]) => self.division(Operator::Div, dividend, divisor),
            (TermKind::Mod, [dividend, divisor]) => self.division(Operator::Rem, dividend, divisor),
            (TermKind::Wrap(bits @ (8 | 16 | 32 | 64)), [inner]) => {
                self.binary(Operator::Wrap, inner, &i128::from(bits).into())
            }
            (TermKind::Wrap(bits), [inner]) => {
                let half = 1 << (bits - 1);
                self.number(&((inner + half).modulo(&(2 * half).into()) - half))
            }
            (TermKind::Pow2, [exponent]) => self.binary(Operator::ShiftLeft, &1.into(), exponent),
            (TermKind::Bits(op), [a, b]) if [a, b].iter().all(|it| Interval::signed(64).covers(it.range())) => {
                let operator = match op {
                    BitOp::And => Operator::BitAnd,
                    BitOp::Or => Operator::BitOr,
                    BitOp::Xor => Operator::BitXor,
                };
                self.binary(operator, a, b)
            }
            (TermKind::Min, [a, b]) => self.extreme(a, b, |a, b| Expr::less(b, a)),
            (TermKind::If, _) if let Some((operator, a, b)) = as_truncating(term) => {
                // A term divides by 1 in place of 0.
                let is_positive = self.vocabulary.is_non_negative(&(&b - 1));
                self.binary(operator, &a, &if is_positive { b } else { b.is_zero().select(&1.into(), &b) })
            }
            (TermKind::If, [test, a, b]) => Some(Expr::choose(self.condition(test)?, self.number(a)?, self.number(b)?)),
            _ if term.is_condition() => Some(Expr::choose(self.condition(term)?, 1.into(), 0.into())),
            _ => None,
        }
    }

    fn extreme(&mut self, a: &Term, b: &Term, is_second: fn(Expr, Expr) -> Expr) -> Option<Expr> {
        let a = self.number(a)?;
        let b = self.number(b)?;
        self.take(a.nodes() + b.nodes())?;
        Some(Expr::choose(is_second(a.clone(), b.clone()), b, a))
    }

    /// Terms round down, and `/` toward 0.
    fn division(&mut self, operator: Operator, dividend: &Term, divisor: &Term) -> Option<Expr> {
        let is_positive = self.vocabulary.is_non_negative(&(divisor - 1));
        let divisor = &if is_positive { divisor.clone() } else { divisor.maximum(&1.into()) };
        match (divisor.constant().filter(|it| it.count_ones() == 1 && *it < 1 << 64), operator) {
            _ if self.vocabulary.is_non_negative(dividend) => self.binary(operator, dividend, divisor),
            (Some(power), Operator::Div) => {
                self.binary(Operator::ShiftRight, dividend, &i128::from(power.ilog2()).into())
            }
            (Some(power), _) => self.binary(Operator::BitAnd, dividend, &(power - 1).into()),
            (None, _) => {
                let a = self.number(dividend)?;
                let d = self.number(divisor)?;
                let rest = Expr::binary(Operator::Rem, a.clone(), d.clone());
                self.take(2 * rest.nodes())?;
                let rest = Expr::binary(Operator::Rem, Expr::binary(Operator::Add, rest, d.clone()), d.clone());
                let quotient = Expr::binary(Operator::Div, Expr::binary(Operator::Sub, a, rest.clone()), d);
                Some(if operator == Operator::Div { quotient } else { rest })
            }
        }
    }

    fn sum(&mut self, term: &Term) -> Option<Expr> {
        let one = Term::from(1);
        let parts = term.monomials().chain([(&one, term.constant_term())]).filter(|(_, scale)| *scale != 0);
        let mut sum = None;
        for (part, scale) in parts.sorted_by_key(|(part, scale)| (*scale < 0, Reverse(part.atoms().count()))) {
            let times = if sum.is_some() { scale.abs() } else { scale };
            let product = match times {
                _ if *part == one => times.into(),
                1 => self.number(part)?,
                _ => Expr::binary(Operator::Mul, times, self.number(part)?),
            };
            let operator = if scale < 0 { Operator::Sub } else { Operator::Add };
            sum = Some(sum.map_or(product.clone(), |sum| Expr::binary(operator, sum, product)));
        }
        sum.or(Some(0.into()))
    }
}

/// C's quotient or remainder, which as a term is a choice on the signs of its operands.
fn as_truncating(choice: &Term) -> Option<(Operator, Term, Term)> {
    let inner = |term: &Term| {
        let arms = term.operands().iter().skip(1).filter(|_| term.kind() == TermKind::If);
        arms.flat_map(Term::atoms).cloned().collect_vec()
    };
    let arms = inner(choice);
    let mut candidates = arms.iter().flat_map(inner).collect_vec().into_iter().chain(arms).flat_map(|atom| {
        let (TermKind::Div | TermKind::Mod, [a, b]) = (atom.kind(), atom.operands()) else { return Vec::new() };
        let magnitude_of = b.operands().get(1).filter(|_| b.kind() == TermKind::If);
        let operator = if atom.kind() == TermKind::Div { Operator::Div } else { Operator::Rem };
        [b].into_iter().chain(magnitude_of).map(|b| (operator, a.clone(), b.clone())).collect()
    });
    candidates.find(|(operator, a, b)| {
        *choice
            == if *operator == Operator::Div { a.truncated_div(b, &Anywhere) } else { a.truncated_rem(b, &Anywhere) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::ParameterId;
    use crate::term::SymbolName;

    #[test]
    fn a_quotient_by_a_number_of_either_sign_is_spelt_as_in_c() {
        let [a, b] = [0, 1].map(|id| Term::variable(SymbolName::Parameter(ParameterId::new(id)), Interval::signed(32)));
        assert_eq!(as_truncating(&a.truncated_div(&b, &Anywhere)), Some((Operator::Div, a.clone(), b.clone())));
        assert_eq!(as_truncating(&a.truncated_rem(&b, &Anywhere)), Some((Operator::Rem, a.clone(), b.clone())));
        assert_eq!(as_truncating(&a.non_negative().select(&a.div(&b), &a)), None);
    }
}
