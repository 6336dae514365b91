//! Rules about the multiples of a symbolic size.

use itertools::Itertools;
use num_integer::Integer;

use super::{Inference, Premises, Rule, Timing};
use crate::solve::LARGEST_BOUND;
use crate::term::{Bounds, Roles, Term, TermKind};

/// Claim: if `d` divides `c*x`, then `c*x` may be replaced by `(c*x / d) * d`. That lets a number that is a whole count of
/// tiles or strides be compared with an offset that counts in those.
pub const EXACT_QUOTIENT: Rule = Rule {
    name: "exact quotient",
    inference: Inference::Derive(Timing::WhenStuck, in_whole_quotients),
    #[cfg(test)]
    example: || {
        let [row, column, other_row, other_column] = super::tests::ids(super::tests::LARGE);
        let [size, tile] = super::tests::sizes();
        let collide = (&row * &size + &column * &tile).equals(&(other_row * &size + other_column * &tile + 1));
        Term::all([size.modulo(&tile).is_zero(), Term::from(2).at_most(&tile), collide])
    },
};

/// Claim: if `f*x + r >= 0` and `f >= 1`, then `r < 0` gives `x >= 1`, and `r = 0` gives `x >= 0`.
pub const COMMON_FACTOR: Rule = Rule {
    name: "common factor",
    inference: Inference::Derive(Timing::WhenStuck, without_common_factors),
    #[cfg(test)]
    example: || {
        let [step] = super::tests::ids(super::tests::LARGE);
        let [steps, stride, other] = super::tests::sizes();
        (&step * &stride).below(&(&steps * &stride)).and(&(&steps * &other * &other).at_most(&(step * &other * &other)))
    },
};

fn in_whole_quotients(premises: &Premises) -> Vec<Term> {
    let multiples = premises.equations().iter().filter(|sum| !sum.mentions(Roles::PER_THREAD)).filter_map(|sum| {
        let ((first, p), (second, q)) = sum.monomials().collect_tuple().filter(|_| sum.constant_term() == 0)?;
        let is_whole = |(size, product): (&Term, &Term)| {
            let is_quotient = |it: &Term| it.kind() == TermKind::Div && it.operands()[0].contains(size);
            size.symbol().is_some() && product.factors().len() > 1 && product.factors().iter().any(is_quotient)
        };
        [(first, second, p), (second, first, q)]
            .into_iter()
            .find(|(a, b, _)| is_whole((a, b)))
            .map(|(size, _, scale)| (size, scale, sum))
    });
    let equations = premises.equations().iter().map(|sum| (sum, true));
    let sums = equations.chain(premises.facts.inequalities().iter().map(|sum| (sum, false)));
    let sums = sums.filter(|(sum, _)| sum.mentions(Roles::PER_THREAD) && sum.constant_term().abs() < LARGEST_BOUND);
    let rewritten =
        multiples.cartesian_product(sums.collect_vec()).filter_map(|((size, scale, zero), (sum, is_equation))| {
            let cofactor = Some(sum.split_by(size).0).filter(|cofactor| !cofactor.is_false())?;
            let times = scale.abs() / scale.gcd(&cofactor.known_divisor());
            let sum = sum * times - (cofactor * (times * scale.signum())).divide_coefficients(scale.abs()) * zero;
            Some(if is_equation { sum.is_zero() } else { sum.non_negative() })
        });
    rewritten.collect()
}

fn without_common_factors(Premises { facts, .. }: &Premises) -> Vec<Term> {
    let sums = facts.inequalities().iter().filter(|sum| sum.mentions(Roles::PER_THREAD) && sum.constant_term() <= 0);
    let divided = sums.filter_map(|sum| {
        let (first, _) = sum.monomials().next().filter(|_| sum.monomials().len() > 1)?;
        let divides_all = |factor: &&Term| sum.monomials().all(|(part, _)| part.factors().contains(factor));
        let factor = first.factors().iter().filter(divides_all).find(|factor| facts.range(factor).low >= 1)?;
        Some((sum.split_by(factor).0 - i128::from(sum.constant_term() < 0)).non_negative())
    });
    divided.collect()
}
