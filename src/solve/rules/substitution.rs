//! Solves an equation for an atom, as in Gaussian elimination, where that hides the structure of no other.

use super::{Inference, Rule, Solved, division};
use crate::solve::FactBase;
use crate::term::{Role, Roles, Term, TermKind};

/// Claim: if `atom == value`, and `value` does not contain the atom, it may take the atom's place everywhere.
///
/// Side condition: an atom that is no symbol says something of its operands, which must be kept as a condition.
pub const RULE: Rule = Rule {
    name: "substitution",
    inference: Inference::Substitute(solve),
    #[cfg(test)]
    example: || {
        let [a, b] = super::tests::ids(super::tests::LARGE);
        let [n] = super::tests::sizes();
        a.equals(&(&b + 1))
            .and(&!a.bitwise(crate::term::BitOp::And, &n).equals(&(b + 1).bitwise(crate::term::BitOp::And, &n)))
    },
};

fn solve(sum: &Term, facts: &FactBase) -> Option<Solved> {
    let is_simple = sum.monomials().len() <= 2 && sum.atoms().count() <= 2;
    let is_uniform = !sum.mentions(Roles::PER_THREAD);
    let is_replaceable = |atom: &Term| match atom.kind() {
        TermKind::Symbol(_) => is_simple || is_uniform && matches!(atom.role(), Some(Role::Parameter | Role::GridSize)),
        TermKind::Div | TermKind::Mod | TermKind::Wrap(_) => {
            is_simple && sum.monomials().all(|(_, scale)| scale.abs() == 1)
        }
        _ => false,
    };
    // Replacing what varies most keeps uniform terms uniform.
    let variability = |atom: &Term| {
        let identity = atom.symbol().map(|symbol| (symbol.name.role(), symbol.instance));
        (atom.mentions(Roles::PER_THREAD), identity, atom.depth())
    };
    let (atom, value) = (sum.monomials())
        .filter(|(atom, scale)| scale.abs() == 1 && is_replaceable(atom))
        .map(|(atom, scale)| (atom.clone(), atom - sum * scale))
        .filter(|(atom, value)| !value.contains(atom))
        .max_by_key(|(atom, _)| variability(atom))?;
    let meaning = if atom.role().is_some() { Term::truth(true) } else { division::identity_of(&atom, facts)? };
    Some(Solved { atom, value, meaning })
}
