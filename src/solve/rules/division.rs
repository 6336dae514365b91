//! What quotients, remainders and wrapped values mean.

use super::{Inference, Premises, Rule, Timing};
use crate::solve::FactBase;
use crate::term::{Bounds, Term, TermKind};

/// Claim: for `d >= 1`, `x >= -t*d` gives `x/d >= -t`, and `x < t*d` gives `x/d < t`, since division rounds down and
/// is monotonic.
pub const QUOTIENT_BOUND: Rule = Rule {
    name: "quotient bound",
    inference: Inference::Derive(Timing::EveryRound, quotient_bounds),
    #[cfg(test)]
    example: || {
        let [id] = super::tests::ids(super::tests::LARGE);
        let [planes, rows, columns] = super::tests::sizes();
        id.below(&(&planes * &rows * &columns)).and(&planes.at_most(&id.div(&columns).div(&rows)))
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
    let facts = premises.facts;
    let quotients = premises.subterms().iter().filter(|atom| atom.kind() == TermKind::Div);
    quotients
        .flat_map(|quotient| facts.inequalities().iter().filter_map(|sum| quotient_bound(quotient, sum, facts)))
        .collect()
}

/// What `natural >= 0` says of the quotient, if it compares the dividend with a multiple of the divisor.
fn quotient_bound(quotient: &Term, natural: &Term, facts: &FactBase) -> Option<Term> {
    let [value, divisor] = quotient.operands() else { return None };
    if divisor.constant().is_some() || facts.range(divisor).low < 1 || natural.atoms().any(|atom| atom == quotient) {
        return None;
    }
    let times_divisor = |sum: Term, greatest_rest: i128| {
        let (times, rest) = sum.split_by(divisor);
        rest.constant().is_some_and(|rest| rest <= greatest_rest).then_some(times)
    };
    let from_below = times_divisor(natural - value, 0).map(|times| (quotient + times).non_negative());
    from_below.or_else(|| times_divisor(natural + value, -1).map(|times| quotient.below(&times)))
}
