//! What quotients, remainders and wrapped values mean.

use super::{Inference, Premises, Rule, Timing};
use crate::solve::FactBase;
use crate::term::{Bounds, Interval, Term, TermKind};

/// Its claim is that of [`FactBase::bounds_on_quotient`].
pub const QUOTIENT_BOUND: Rule = Rule {
    name: "quotient bound",
    inference: Inference::Derive(Timing::EveryRound, quotient_bounds),
    #[cfg(test)]
    example: || {
        let [id] = super::tests::ids(super::tests::LARGE);
        let [rows, columns, stride] = super::tests::sizes();
        let offset = id.div(&columns) * &stride + id.modulo(&stride);
        id.below(&(&rows * &columns)).and(&(&rows * &stride).at_most(&offset))
    },
};

/// Claim: `x == (x/d)*d + x mod d` for `d >= 1`, and a wrapped value differs from its operand by the multiple of
/// `2^bits` that brings it into range.
pub const IDENTITY: Rule = Rule {
    name: "division identity",
    inference: Inference::Derive(Timing::WhenStuck, |premises| {
        premises.subterms().iter().filter_map(|atom| identity_of(atom, premises.facts)).collect()
    }),
    #[cfg(test)]
    example: || {
        let [id] = super::tests::ids(super::tests::LARGE);
        let [n] = super::tests::sizes();
        (id.div(&n) * &n + id.modulo(&n)).below(&id)
    },
};

/// Claim: a wrapped value is congruent to its operand, and the only multiple of `m` strictly between `-m` and `m` is 0.
/// So two values that are equal after wrapping, and less than a turn apart, are equal.
pub const EQUAL_RESIDUES: Rule = Rule {
    name: "equal residues",
    inference: Inference::Derive(Timing::EveryRound, |premises| {
        premises.equations().iter().filter_map(|sum| unwrapped_equation(sum, premises.facts)).collect()
    }),
    #[cfg(test)]
    example: || {
        let [a, b] = super::tests::ids(super::tests::LARGE);
        let [n] = super::tests::sizes();
        let [own, other] = [&a, &b].map(|id| (id * &n * 8).wrap(63));
        own.equals(&other)
            .and(&!(&a * &a).equals(&(&b * &b)))
            .and(&a.at_most(&(super::tests::LARGE - 1).into()))
            .and(&b.at_most(&(super::tests::LARGE - 1).into()))
    },
};

fn unwrapped_equation(sum: &Term, facts: &FactBase) -> Option<Term> {
    let moduli = sum.monomials().filter_map(|(part, scale)| part.modulus()?.checked_mul(scale.abs()));
    let modulus = moduli.filter(|modulus| *modulus >= 1 << 16).min()?;
    let plain = sum.congruent(modulus);
    (plain != *sum && Interval::new(1 - modulus, modulus - 1).covers(facts.range(&plain))).then(|| plain.is_zero())
}

/// The equation that ties a quotient, remainder or wrapped value to its operand.
pub fn identity_of(atom: &Term, facts: &FactBase) -> Option<Term> {
    match (atom.kind(), atom.operands()) {
        (TermKind::Div | TermKind::Mod, [value, divisor]) if facts.range(divisor).low >= 1 => {
            let (quotient, remainder) = match atom.kind() {
                TermKind::Div => (atom.clone(), value.modulo(divisor)),
                _ => (value.div(divisor), atom.clone()),
            };
            Some(value.equals(&(quotient * divisor + remainder)))
        }
        (TermKind::Wrap(bits), [value]) => {
            let turns = (value + (1 << (bits - 1))).div(&(1 << bits).into());
            Some(value.equals(&(turns * (1 << bits) + atom)))
        }
        _ => None,
    }
}

fn quotient_bounds(premises: &Premises) -> Vec<Term> {
    let bounds = premises.subterms().iter().flat_map(|atom| premises.facts.bounds_on_quotient(atom));
    bounds.map(|sum| sum.non_negative()).collect()
}
