//! Adds multiples of two equations, so that an atom which the other rules cannot see into cancels.

use itertools::Itertools;
use num_integer::Integer;

use super::{Inference, Premises, Rule, Timing};
use crate::term::Term;

/// The pairs of more equations than this are too many.
const MOST_EQUATIONS: usize = 24;

/// Claim: `a == 0` and `b == 0` give `s*a + t*b == 0`.
pub const RULE: Rule = Rule {
    name: "combination",
    inference: Inference::Derive(Timing::WhenStuck, combinations),
    #[cfg(test)]
    example: || {
        let [a, b] = super::tests::ids(super::tests::LARGE);
        let [n] = super::tests::sizes();
        Term::all([a.div(&n).equals(&b.div(&n)), a.modulo(&n).equals(&b.modulo(&n)), !(&a * &a).equals(&(&b * &b))])
    },
};

fn combinations(premises: &Premises) -> Vec<Term> {
    let equations = premises.equations();
    if equations.len() > MOST_EQUATIONS {
        return Vec::new();
    }
    equations.iter().tuple_combinations().filter_map(|(a, b)| combined(a, b)).map(|sum| sum.is_zero()).collect()
}

/// Cancels one monomial that two sums share, if that leaves fewer opaque atoms than either has.
fn combined(a: &Term, b: &Term) -> Option<Term> {
    let sums = a.monomials().filter(|(part, _)| b.coefficient(part) != 0).map(|(part, a_scale)| {
        let b_scale = b.coefficient(part);
        let common = a_scale.gcd(&b_scale);
        Term::sum(0, [(a, b_scale / common), (b, -a_scale / common)])
    });
    let opaque = |sum: &Term| sum.atoms().filter(|atom| !atom.operands().is_empty()).count();
    sums.min_by_key(|sum| (opaque(sum), sum.monomials().len())).filter(|sum| opaque(sum) < opaque(a).min(opaque(b)))
}
