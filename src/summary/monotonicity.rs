//! The axioms of the functions that never fall as their last operand grows, instantiated where a formula applies them.

use itertools::Itertools;

use crate::term::{Quantity, Role, SymbolName, Term};

/// Of one formula. Leaving an axiom out only adds solutions.
const MOST_APPLICATIONS: usize = 16;

pub fn monotonicity(formula: &Term) -> Term {
    let never_falls =
        |it: &Term| matches!(it.name(), Some(SymbolName::Function(Quantity::Reserved | Quantity::OnesBelow)));
    let applications =
        formula.symbols(Role::Function).into_iter().filter(never_falls).take(MOST_APPLICATIONS).collect_vec();
    let pairs = applications.iter().cartesian_product(&applications);
    Term::all(pairs.filter(|(a, b)| a != b && a.symbol() == b.symbol()).filter_map(|(a, b)| {
        let ((own, own_key), (theirs, their_key)) = (a.operands().split_last()?, b.operands().split_last()?);
        let agreements = own_key.iter().zip(their_key).map(|(own, theirs)| own.equals(theirs));
        (own_key.len() == their_key.len())
            .then(|| Term::all(agreements.chain([own.at_most(theirs)])).implies(&a.at_most(b)))
    }))
}
