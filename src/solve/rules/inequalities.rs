//! Rules that find the inequalities contradictory, with each monomial taken as a variable of its own.

use itertools::Itertools;

use super::{Inference, Rule};
use crate::solve::FactBase;
use crate::solve::LARGEST_BOUND;
use crate::solve::linear::{omega, simplex};
use crate::term::{Bounds, Term, TermKind};

/// Claim: forgetting that monomials are products only adds solutions, so if the linear system has none, the
/// conditions have none.
pub const OMEGA: Rule = Rule {
    name: "linear elimination",
    inference: Inference::Close(|premises| {
        omega::is_infeasible(premises.equations(), &naturals(premises.facts), premises.facts)
    }),
    #[cfg(test)]
    example: || {
        let [a, b, c] = super::tests::ids(super::tests::LARGE);
        Term::all([a.below(&b), b.below(&c), c.below(&a)])
    },
};

/// Claim (Handelman): a product of terms that are not negative is not negative. With such products added, a
/// contradiction among nonlinear inequalities may become one among linear ones.
pub const HANDELMAN: Rule = Rule {
    name: "products",
    inference: Inference::Close(|premises| {
        let mut naturals = naturals(premises.facts);
        let products = products(&naturals, premises.facts);
        let is_nonlinear = !products.is_empty();
        naturals.extend(products);
        is_nonlinear && simplex::is_infeasible(&naturals, premises.facts)
    }),
    #[cfg(test)]
    example: || {
        let [row, column] = super::tests::ids(super::tests::LARGE);
        let [rows, columns] = super::tests::sizes();
        Term::all([row.below(&rows), column.below(&columns), (&rows * &columns).at_most(&(row * &columns + &column))])
    },
};

/// Sums that are not negative: the inequalities, and the axioms of their atoms. Those of quotients come from the
/// division identity.
fn naturals(facts: &FactBase) -> Vec<Term> {
    let atoms = facts.inequalities().iter().flat_map(Term::atoms).unique();
    let axioms = atoms.filter(|atom| atom.kind() != TermKind::Div).flat_map(|atom| facts.axioms_of(atom));
    facts.inequalities().iter().cloned().chain(axioms).collect()
}

/// Each sum times a factor that is not negative, where that gives hardly any monomial which is not there already.
fn products(naturals: &[Term], facts: &FactBase) -> Vec<Term> {
    let monomials =
        naturals.iter().flat_map(|sum| sum.monomials().map(|(monomial, _)| monomial)).unique().collect_vec();
    let compound = monomials.iter().filter(|monomial| monomial.factors().len() > 1).collect_vec();
    let own_bounds = compound.iter().flat_map(|monomial| monomial.factors()).unique().flat_map(|atom| {
        let range = facts.range(atom);
        let above_least = range.lower_bound().map(|low| atom - low);
        let below_most = range.upper_bound().filter(|high| *high < LARGEST_BOUND).map(|high| -atom + high);
        [above_least, below_most]
    });
    let mut products = Vec::new();
    for sum in naturals.iter().cloned().chain(own_bounds.flatten()).collect_vec() {
        let cofactors = sum.monomials().cartesian_product(&compound).filter_map(|((own, _), other)| other.without(own));
        for factor in cofactors.filter(|factor| factor.constant().is_none()).unique() {
            let Some(least) = facts.range(&factor).lower_bound().filter(|low| *low >= 0) else { continue };
            let product = &sum * (&factor - least.min(1));
            let new = product.monomials().filter(|(it, _)| it.factors().len() > 1 && !monomials.contains(it));
            if new.count() <= usize::from(sum.monomials().len() == 2) {
                products.push(product);
            }
        }
    }
    products
}
