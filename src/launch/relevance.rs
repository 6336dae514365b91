//! Which facts of a launch bear on a formula. A host says much that a given kernel has no use for.

use itertools::Itertools;

use super::SymbolicLaunch;
use crate::term::{Role, Roles, Term, TermKind, TermSet};

impl SymbolicLaunch {
    /// The formula without those of the launch's facts that speak of a parameter which the rest does not depend on.
    pub fn without_idle_facts(&self, formula: &Term) -> Term {
        let is_fact = |it: &&Term| self.facts.conjuncts().contains(it);
        let (facts, rest): (Vec<_>, Vec<_>) = formula.conjuncts().iter().partition(is_fact);
        let mut needed: TermSet = rest.iter().flat_map(|it| it.symbols(Roles::ALL)).collect();
        let mut known = 0;
        while std::mem::replace(&mut known, needed.len()) < known {
            let definitions = facts.iter().filter(|fact| defined_by(fact).any(|it| needed.contains(it))).collect_vec();
            needed.extend(definitions.iter().flat_map(|it| it.symbols(Roles::ALL)));
        }
        let bears = |fact: &&Term| fact.symbols(Role::Parameter).iter().all(|it| needed.contains(it));
        let facts = facts.into_iter().filter(bears).collect_vec();
        let uses = facts.iter().chain(&rest).flat_map(|it| it.symbols(Role::Parameter)).counts();
        let is_narrowing = |fact: &&Term| {
            let atoms = defined_by(fact).filter(|it| matches!(it.kind(), TermKind::Wrap(_)));
            atoms.flat_map(Term::operands).any(|value| uses.get(value) == Some(&1))
        };
        Term::all(facts.into_iter().filter(|it| !is_narrowing(it)).chain(rest).cloned())
    }
}

/// What an equation can be solved for.
fn defined_by(fact: &Term) -> impl Iterator<Item = &Term> {
    let sums = fact.operands().iter().filter(|_| fact.kind() == TermKind::Zero);
    sums.flat_map(Term::monomials).filter(|(_, scale)| scale.abs() == 1).map(|(part, _)| part)
}
