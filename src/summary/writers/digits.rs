//! Puts digits together again. An inverse takes a place apart, and the address that it is put into must give it back.
//!
//! Claim: the term keeps its value, since `x % m = x - m * (x / m)` and `x / c / m = x / m / c` for positive `m` and `c`.

use itertools::Itertools;

use crate::term::{Bounds, Term, TermKind, TermMap};

/// In all its parts, innermost first.
pub fn recombined(term: &Term, bounds: &dyn Bounds, done: &mut TermMap<Term>) -> Term {
    if term.depth() < 2 {
        return term.clone();
    }
    if let Some(result) = done.get(term) {
        return result.clone();
    }
    let operands = term.operands().iter().map(|operand| recombined(operand, bounds, done)).collect_vec();
    let rebuilt = if operands == term.operands() { term.clone() } else { term.rebuild(&operands, bounds) };
    let result = match rebuilt.kind() {
        TermKind::Div => by_symbol_first(&rebuilt, bounds).unwrap_or(rebuilt),
        TermKind::Sum(_) => with_fewer_digits(rebuilt, bounds),
        _ => rebuilt,
    };
    done.insert(term.clone(), result.clone());
    result
}

/// The normal form divides by a constant first, which hides that the dividend is spelt with the other divisor.
fn by_symbol_first(quotient: &Term, bounds: &dyn Bounds) -> Option<Term> {
    let [inner, divisor] = quotient.operands() else { return None };
    let (TermKind::Div, [dividend, constant]) = (inner.kind(), inner.operands()) else { return None };
    (constant.constant().is_some() && bounds.is_non_negative(&(divisor - 1))).then_some(())?;
    let first = dividend.div_within(divisor, bounds);
    (digits(&first) == 0 || !first.has_part(|part| part.kind() == TermKind::Div && part.operands()[1] == *divisor))
        .then(|| first.div_within(constant, bounds))
}

fn with_fewer_digits(sum: Term, bounds: &dyn Bounds) -> Term {
    let is_remainder =
        |atom: &&Term| atom.kind() == TermKind::Mod && bounds.is_non_negative(&(&atom.operands()[1] - 1));
    let remainders = sum.atoms().filter(is_remainder).unique().collect_vec();
    let spelt_out = |sum: Term, remainder: &&Term| {
        let [dividend, divisor] = [0, 1].map(|index| &remainder.operands()[index]);
        let (times, rest) = sum.split_by(remainder);
        rest + times * (dividend - divisor * dividend.div_within(divisor, bounds))
    };
    let tries = [&remainders[..]].into_iter().chain(remainders.chunks(1)).filter(|_| digits(&sum) > 1);
    let fewer = tries.map(|some| some.iter().fold(sum.clone(), spelt_out)).find(|other| digits(other) < digits(&sum));
    fewer.map_or(sum.clone(), |fewer| with_fewer_digits(fewer, bounds))
}

/// How many quotients and remainders it has, outside other atoms.
fn digits(sum: &Term) -> usize {
    sum.atoms().filter(|atom| matches!(atom.kind(), TermKind::Div | TermKind::Mod)).unique().count()
}
