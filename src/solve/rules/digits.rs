//! The digit rule: a number has only one representation in a mixed radix. It is the delinearisation of dependence
//! analysis, and settles `row*n + column` without nonlinear arithmetic.
//!
//! Claim: if `radix*high + low == 0` and `|low| < radix`, then `high == 0` and `low == 0`. For `low` is a multiple of
//! the radix, and 0 is the only one that near. There is no side condition: `|low| < radix` makes the radix positive.

use itertools::Itertools;
use num_integer::Integer;

use super::{Inference, Premises, Rule, Timing};
use crate::solve::facts::{FactBase, WithProducts};
use crate::term::{Anywhere, Bounds, Interval, Roles, Term};

/// The widest gap between two bounds that is treated as an equation with some slack.
const MOST_SLACK: i128 = 1 << 12;

pub const EXACT: Rule = Rule {
    name: "digits",
    inference: Inference::Derive(Timing::EveryRound, of_equations),
    #[cfg(test)]
    example: || {
        let [row, column, other_row, other_column] = super::tests::ids(super::tests::LARGE);
        let [n] = super::tests::sizes();
        let collide = (&row * &n + &column).equals(&(&other_row * &n + &other_column));
        let differ = !(&row * &column).equals(&(other_row * &other_column));
        Term::all([column.below(&n), other_column.below(&n), collide, differ])
    },
};

/// The same claim for a sum that lies in a short range, with `low` taking up the slack. Two accesses of several bytes
/// overlap in this way.
pub const WITH_SLACK: Rule = Rule {
    name: "digits with slack",
    inference: Inference::Derive(Timing::EveryRound, of_short_ranges),
    #[cfg(test)]
    example: || {
        let [row, column, other_row, other_column] = super::tests::ids(super::tests::LARGE);
        let [n] = super::tests::sizes();
        let distance = (&row * &n + &column) - (&other_row * &n + &other_column);
        let overlap = distance.lies_in(Interval::new(-3, 3), &Anywhere);
        let differ = !(&row * &row).equals(&(&other_row * &other_row));
        Term::all([(column + 3).below(&n), (other_column + 3).below(&n), overlap, differ])
    },
};

/// The same claim again, where it takes products of the facts to show that the lower digits stay below a stride.
pub const WITH_STRIDES: Rule = Rule {
    name: "digits with strides",
    inference: Inference::Derive(Timing::WhenStuck, of_strides),
    #[cfg(test)]
    example: || {
        let ids: [Term; 2] = super::tests::ids(super::tests::LARGE);
        let [a, b, c, first, second, third, fourth] = super::tests::sizes();
        let outermost = |id: &Term| id.div(&(&a * &b * &c));
        let [own, other] = ids.each_ref().map(|id| {
            let inner = id.modulo(&a) * &first + id.div(&a).modulo(&b) * &second;
            inner + id.div(&(&a * &b)).modulo(&c) * &third + outermost(id) * &fourth
        });
        let covers = [(&first * &a, &second), (&second * &b, &third), (&third * &c, &fourth)];
        let differ = ids[0].below(&ids[1]);
        Term::all(covers.map(|(inside, stride)| inside.at_most(stride)).into_iter().chain([own.equals(&other), differ]))
    },
};

fn of_equations(premises: &Premises) -> Vec<Term> {
    premises.equations().iter().flat_map(|sum| digits(sum, Interval::point(0), premises.facts)).collect()
}

fn of_short_ranges(Premises { facts, .. }: &Premises) -> Vec<Term> {
    short_ranges(facts).flat_map(|(sum, slack)| digits(sum, slack, facts)).collect()
}

fn of_strides(premises: &Premises) -> Vec<Term> {
    let exact = premises.equations().iter().map(|sum| (sum, Interval::point(0)));
    let is_strided = |part: &Term| part.factors().len() > 1 && part.mentions(Roles::PER_THREAD);
    let sums = exact.chain(short_ranges(premises.facts));
    let sums = sums.filter(|(sum, _)| sum.monomials().filter(|(part, _)| is_strided(part)).count() > 2);
    let with_products = WithProducts(premises.facts);
    let by_outermost = |(sum, slack): (&Term, Interval)| {
        let strides = sum.monomials().filter(|(part, _)| is_strided(part)).map(|(part, scale)| {
            let uniform = part.factors().iter().filter(|factor| !factor.mentions(Roles::PER_THREAD));
            uniform.fold(Term::from(scale.abs()), |stride, factor| stride * factor)
        });
        strides.unique().find_map(|stride| in_radix(sum, slack, &stride, &[0], &with_products))
    };
    sums.filter_map(by_outermost).flatten().collect()
}

/// Each sum, with the slack that makes it 0.
fn short_ranges(facts: &FactBase) -> impl Iterator<Item = (&Term, Interval)> {
    let has_digits = |sum: &&Term| sum.monomials().len() > 1 && sum.atoms().count() > 2;
    facts.inequalities().iter().filter(has_digits).filter_map(|sum| {
        let range = facts.range(sum);
        let by_monomials = sum.range_from(|monomial| facts.range(monomial));
        let is_telling = by_monomials.width().is_none_or(|width| width / 4 > range.high);
        ((1..MOST_SLACK).contains(&range.high) && range.low < range.high && is_telling).then_some((sum, -range))
    })
}

/// What follows from `sum + s == 0`, for some `s` in `slack`.
fn digits(sum: &Term, slack: Interval, facts: &FactBase) -> Vec<Term> {
    radixes(sum).iter().find_map(|radix| in_radix(sum, slack, radix, &[0, 1, -1], facts)).unwrap_or_default()
}

fn in_radix(sum: &Term, slack: Interval, radix: &Term, carries: &[i128], facts: &dyn Bounds) -> Option<Vec<Term>> {
    let (high, low) = sum.split_by(radix);
    if high.constant().is_some() {
        return None;
    }
    carries.iter().find_map(|&carry| {
        let low = &low - radix * carry;
        let fits = facts.is_non_negative(&(radix - &low - slack.high - 1))
            && facts.is_non_negative(&(radix + &low + slack.low - 1));
        fits.then(|| vec![(&high + carry).is_zero(), (-low).lies_in(slack, &Anywhere)])
    })
}

/// The numbers and sums that may be the base of a digit in `sum`.
fn radixes(sum: &Term) -> Vec<Term> {
    let scales = sum.monomials().map(|(_, scale)| scale.abs()).sorted_unstable().rev();
    let divisors = scales.scan(0, |divisor, scale| {
        *divisor = scale.gcd(divisor);
        Some(*divisor)
    });
    let mut radixes = divisors.filter(|divisor| *divisor > 1).dedup().map(Term::from).collect_vec();
    let products = sum.monomials().map(|(part, _)| part.factors()).filter(|factors| factors.len() > 1);
    for atom in products.flatten().unique() {
        let cofactor = sum.split_by(atom).0;
        let unit = cofactor.known_divisor().max(1);
        let positive =
            if cofactor.range().high > 0 && cofactor.monomials().any(|(_, scale)| scale > 0) { 1 } else { -1 };
        radixes.extend([
            atom.clone(),
            atom * unit,
            &cofactor * positive,
            cofactor.divide_coefficients(unit) * positive,
        ]);
    }
    let is_uniform =
        |radix: &Term| !radix.atoms().any(|atom| atom.role().is_some() && atom.mentions(Roles::PER_THREAD));
    radixes.into_iter().filter(|radix| radix.range().high > 1 && is_uniform(radix)).unique().collect()
}
