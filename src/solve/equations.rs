//! New equations from old: the digit rule, congruences, and what quotients and remainders mean.

use itertools::Itertools;
use num_integer::Integer;

use super::Knowledge;
use crate::term::{BitOp, Bounds, Interval, Kind, Role, Roles, Term};

/// Conditions that follow from `sum + slack == 0`, for a `slack` somewhere in its range.
pub fn consequences(sum: &Term, slack: Interval, knowledge: &Knowledge) -> Vec<Term> {
    let is_exact = slack.single() == Some(0);
    let mut found = radixes(sum).iter().find_map(|radix| digit_rule(sum, slack, radix, knowledge)).unwrap_or_default();
    if is_exact && found.is_empty() {
        found.extend(congruence(sum, knowledge));
        found.extend(cancelled_xor(sum));
    }
    found
}

/// If `radix * high + low == 0` and `|low| < radix`, both digits are 0.
fn digit_rule(sum: &Term, slack: Interval, radix: &Term, knowledge: &Knowledge) -> Option<Vec<Term>> {
    let (high, low) = sum.split_by(radix);
    if high.constant().is_some() {
        return None;
    }
    [0, 1, -1].into_iter().map(|carry| (carry, &low - radix * carry)).find_map(|(carry, low)| {
        let fits = knowledge.is_non_negative(&(radix - &low - slack.high - 1))
            && knowledge.is_non_negative(&(radix + &low + slack.low - 1));
        fits.then(|| vec![(&high + carry).is_zero(), (-low).lies_in(slack, &crate::term::Anywhere)])
    })
}

/// The numbers and sums that may be the base of a digit in `sum`.
fn radixes(sum: &Term) -> Vec<Term> {
    let scales = sum.parts().map(|(_, scale)| scale.abs()).sorted_unstable().rev();
    let divisors = scales.scan(0, |divisor, scale| {
        *divisor = scale.gcd(divisor);
        Some(*divisor)
    });
    let mut radixes = divisors.filter(|divisor| *divisor > 1).dedup().map(Term::from).collect_vec();
    let products = sum.parts().map(|(part, _)| part.factors()).filter(|factors| factors.len() > 1);
    for atom in products.flatten().unique() {
        let cofactor = sum.split_by(atom).0;
        let unit = cofactor.known_divisor().max(1);
        let positive = if cofactor.range().high > 0 && cofactor.parts().any(|(_, scale)| scale > 0) { 1 } else { -1 };
        radixes.extend([atom.clone(), atom * unit, &cofactor * positive, cofactor.shrunk(unit) * positive]);
    }
    let is_uniform =
        |radix: &Term| !radix.atoms().any(|atom| atom.role().is_some() && atom.mentions(Roles::PER_THREAD));
    radixes.into_iter().filter(|radix| radix.range().high > 1 && is_uniform(radix)).unique().collect()
}

/// Equal remainders come from congruent values.
fn congruence(sum: &Term, knowledge: &Knowledge) -> Option<Term> {
    let wraps = sum.parts().filter(|(part, _)| matches!(part.kind(), Kind::Mod | Kind::Wrap(_))).collect_vec();
    if let Some(modulus) = wraps.iter().filter_map(|(part, scale)| part.modulus()?.checked_mul(scale.abs())).min() {
        let residue = sum.modulo_within(&modulus.into(), knowledge).zero_within(knowledge);
        return (sum.parts().len() > 1).then_some(residue);
    }
    let [(a, a_scale), (b, b_scale)] = wraps[..] else { return None };
    let ([a, divisor], [b, other]) = (a.operands(), b.operands()) else { return None };
    let are_equal = sum.parts().len() == 2 && sum.offset() == 0 && a_scale == -b_scale && divisor == other;
    let is_near = |difference: Term| knowledge.is_non_negative(&(divisor - difference - 1));
    (are_equal && is_near(a - b) && is_near(b - a)).then(|| a.equals(b))
}

/// `a ^ c == b ^ c` gives `a == b`.
fn cancelled_xor(sum: &Term) -> Option<Term> {
    let ((a, a_scale), (b, b_scale)) = sum.parts().collect_tuple()?;
    let is_xor = |atom: &Term| atom.kind() == Kind::Bits(BitOp::Xor);
    if sum.offset() != 0 || a_scale != -b_scale || !is_xor(a) || !is_xor(b) {
        return None;
    }
    let (a, b) = (a.operands(), b.operands());
    (0..2).cartesian_product(0..2).find(|&(i, j)| a[i] == b[j]).map(|(i, j)| a[1 - i].equals(&b[1 - j]))
}

/// The condition that ties a quotient, remainder or wrapped value to its operand.
pub fn definition(atom: &Term, knowledge: &Knowledge) -> Option<Term> {
    match (atom.kind(), atom.operands()) {
        (Kind::Div | Kind::Mod, [value, divisor]) if knowledge.range(divisor).low >= 1 => {
            let (quotient, remainder) = match atom.kind() {
                Kind::Div => (atom.clone(), value.modulo(divisor)),
                _ => (value.div(divisor), atom.clone()),
            };
            Some(value.equals(&(quotient * divisor + remainder)))
        }
        (Kind::Wrap(bits), [value]) => {
            let turns = (value + (1 << (bits - 1))).div(&(1 << bits).into());
            Some(value.equals(&(turns * (1 << bits) + atom)))
        }
        _ => None,
    }
}

/// An atom and what to put in its place, if `sum == 0` defines one without hiding the structure of others.
pub fn solved(sum: &Term) -> Option<(Term, Term)> {
    let is_simple = sum.parts().len() <= 2 && sum.atoms().count() <= 2;
    let is_uniform = !sum.mentions(Roles::PER_THREAD);
    let is_free = |atom: &Term| match atom.kind() {
        Kind::Symbol(symbol) => is_simple || is_uniform && symbol.role == Role::Parameter,
        Kind::Div | Kind::Mod | Kind::Wrap(_) => is_simple && sum.parts().all(|(_, scale)| scale.abs() == 1),
        _ => false,
    };
    let candidates = sum.parts().filter(|(atom, scale)| scale.abs() == 1 && is_free(atom));
    let definitions = candidates.map(|(atom, scale)| (atom.clone(), atom - sum * scale));
    // Replacing what varies most keeps uniform terms uniform.
    definitions.filter(|(atom, value)| !value.contains(atom)).max_by_key(|(atom, _)| {
        (atom.mentions(Roles::PER_THREAD), atom.symbol().map(|symbol| (symbol.role, symbol.instance)), atom.depth())
    })
}

/// Cancels one monomial that two equations share.
pub fn combined(a: &Term, b: &Term) -> Option<Term> {
    let sums = a.parts().filter(|(part, _)| b.coefficient(part) != 0).map(|(part, a_scale)| {
        let b_scale = b.coefficient(part);
        let common = a_scale.gcd(&b_scale);
        Term::sum(0, [(a, b_scale / common), (b, -a_scale / common)])
    });
    let opaque = |sum: &Term| sum.atoms().filter(|atom| !atom.operands().is_empty()).count();
    sums.min_by_key(|sum| (opaque(sum), sum.parts().len())).filter(|sum| opaque(sum) < opaque(a).min(opaque(b)))
}

/// What a fact that compares a quotient's dividend with a multiple of its divisor says of the quotient.
pub fn quotient_bound(quotient: &Term, fact: &Term, knowledge: &Knowledge) -> Option<Term> {
    let (Kind::Div, [value, divisor]) = (quotient.kind(), quotient.operands()) else { return None };
    if divisor.constant().is_some() || knowledge.range(divisor).low < 1 || fact.atoms().any(|atom| atom == quotient) {
        return None;
    }
    let split = |sum: Term, most: i128| {
        Some(sum.split_by(divisor)).filter(|(_, rest)| rest.constant().is_some_and(|rest| rest <= most))
    };
    (split(fact - value, 0).map(|(times, _)| (quotient + times).non_negative()))
        .or_else(|| split(fact + value, -1).map(|(times, _)| quotient.below(&times)))
}
