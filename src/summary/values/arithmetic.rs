//! Machine arithmetic on words. `ir::evaluate` has the same meanings on numbers, and the random tests compare the two.

use super::word::{Exactness, Word, range_of};
use crate::ir::{BinaryOp, Cast, Comparison, Flags, Sign};
use crate::term::{BitOp, Bounds, Interval, Role, Term};

pub fn binary(op: BinaryOp, flags: Flags, a: &Word, b: &Word, bounds: &dyn Bounds) -> Word {
    let bits = a.bits;
    let both = |sign| (a.read(sign, bounds), b.read(sign, bounds));
    let shift = || {
        let amount = b.read(Sign::Unsigned, bounds);
        (amount.pow2(), amount.lies_in(Interval::new(0, i128::from(bits) - 1), bounds))
    };
    let divides = |value: &Term, divisor: &Term| match flags.exact {
        true => value.truncated_rem(divisor, bounds).zero_within(bounds),
        false => Term::truth(true),
    };
    let operand =
        |word: &Word, sign: Option<Sign>| sign.map_or_else(|| word.term.clone(), |sign| word.read(sign, bounds));
    match op {
        BinaryOp::Add => wrapping(bits, flags, bounds, |sign| operand(a, sign) + operand(b, sign)),
        BinaryOp::Sub => {
            wrapping(bits, flags, bounds, |sign| (operand(a, sign) - operand(b, sign)).with_remainders(bounds))
        }
        BinaryOp::Mul => wrapping(bits, flags, bounds, |sign| operand(a, sign) * operand(b, sign)),
        BinaryOp::ShiftLeft => {
            let (factor, fits) = shift();
            wrapping(bits, flags, bounds, |sign| operand(a, sign) * &factor).defined_if(&fits)
        }
        BinaryOp::ShiftRight(sign) => {
            let (divisor, fits) = shift();
            let value = a.read(sign, bounds);
            let word = Word::exactly(sign, bits, value.div_within(&divisor, bounds));
            within(word, a).defined_if(&fits).defined_if(&divides(&value, &divisor))
        }
        BinaryOp::MulHigh(sign) => {
            let (a, b) = both(sign);
            Word::exactly(sign, bits, (a * b).div_within(&(1 << bits).into(), bounds))
        }
        BinaryOp::Div(sign) => {
            let (value, divisor) = both(sign);
            let (quotient, fits) = match sign {
                Sign::Unsigned => (value.div_within(&divisor, bounds), Term::truth(true)),
                Sign::Signed => {
                    let overflows = (&divisor + 1).zero_within(bounds).and(&(&value + (1 << (bits - 1))).is_zero());
                    (value.truncated_div(&divisor, bounds), !overflows)
                }
            };
            let promise = Term::all([fits, !divisor.zero_within(bounds), divides(&value, &divisor)]);
            Word::exactly(sign, bits, quotient).defined_if(&promise)
        }
        BinaryOp::Rem(sign) => {
            let (value, divisor) = both(sign);
            let remainder = match sign {
                Sign::Unsigned => value.modulo_within(&divisor, bounds),
                Sign::Signed => value.truncated_rem(&divisor, bounds),
            };
            Word::exactly(sign, bits, remainder).defined_if(&!divisor.zero_within(bounds))
        }
        BinaryOp::And => bitwise(BitOp::And, a, b, bounds),
        BinaryOp::Or if flags.exact && bits > 1 => {
            let is_disjoint = bitwise(BitOp::And, a, b, bounds).read(Sign::Unsigned, bounds).zero_within(bounds);
            let mut sum = Word::new(bits, &a.term + &b.term);
            sum.exact = Exactness::by(|sign| sum.exact[sign] || a.exact[sign] && b.exact[sign]);
            sum.defined_if(&is_disjoint)
        }
        BinaryOp::Or => bitwise(BitOp::Or, a, b, bounds),
        BinaryOp::Xor => bitwise(BitOp::Xor, a, b, bounds),
        BinaryOp::Min(sign) => {
            let (a, b) = both(sign);
            Word::exactly(sign, bits, a.min_within(&b, bounds))
        }
        BinaryOp::Max(sign) => {
            let (a, b) = both(sign);
            Word::exactly(sign, bits, -(-a).min_within(&-b, bounds))
        }
    }
}

/// Of a result that lies between 0 and `operand`.
fn within(mut result: Word, operand: &Word) -> Word {
    if operand.exact == Exactness::BOTH {
        result.exact = Exactness::BOTH;
    }
    result
}

/// `result` computes on the operands read with a sign, or on anything congruent to them.
///
/// Claim: under `nsw` or `nuw` the result is exact in that sign, since it is poison wherever it would wrap.
fn wrapping(bits: u32, flags: Flags, bounds: &dyn Bounds, result: impl Fn(Option<Sign>) -> Term) -> Word {
    let promised = [(flags.nsw, Sign::Signed), (flags.nuw, Sign::Unsigned)];
    let mut readings = promised.into_iter().filter(|(is_set, _)| *is_set).map(|(_, sign)| (sign, result(Some(sign))));
    let Some((sign, term)) = readings.next() else {
        let term = result(None);
        let is_tame = Interval::signed(bits + 1).covers(term.range());
        return Word::new(bits, if is_tame { term } else { term.congruent(1 << bits) });
    };
    let mut word = Word::exactly(sign, bits, term.clone()).defined_if(&term.lies_in(range_of(sign, bits), bounds));
    if let Some((sign, other)) = readings.next() {
        word.exact[sign] |= other == term;
        word = word.defined_if(&other.lies_in(range_of(sign, bits), bounds));
    }
    word
}

fn bitwise(op: BitOp, a: &Word, b: &Word, bounds: &dyn Bounds) -> Word {
    if a.bits == 1 {
        let a = &a.term;
        let b = &b.term;
        let truth = match op {
            BitOp::And => a.and(b),
            BitOp::Or => a.or(b),
            BitOp::Xor => a.select(&!b, b),
        };
        return Word::new(1, truth);
    }
    if let Some((value, mask)) = [(a, b), (b, a)].into_iter().find(|(_, mask)| mask.term.constant().is_some()) {
        // Low bits depend on low bits alone, so the value need not be wrapped first.
        let mask = mask.read(Sign::Signed, bounds);
        let mut word = Word::new(a.bits, value.term.bitwise_within(op, &mask, bounds));
        word.exact[Sign::Signed] |= value.is_exact(Sign::Signed);
        word.exact[Sign::Unsigned] |= value.is_exact(Sign::Unsigned) && (op == BitOp::And || mask.constant_term() >= 0);
        return word;
    }
    let sign = common_sign(a, b).unwrap_or(Sign::Signed);
    let word = Word::exactly(sign, a.bits, a.read(sign, bounds).bitwise_within(op, &b.read(sign, bounds), bounds));
    if op == BitOp::And { within(within(word, a), b) } else { word }
}

/// A sign in which both are exact, or else one in which one is.
fn common_sign(a: &Word, b: &Word) -> Option<Sign> {
    let signs = || [Sign::Signed, Sign::Unsigned].into_iter();
    let is_lead = |word: &Word, sign: Sign| word.is_exact(sign) && word.term.constant().is_none();
    (signs().find(|sign| a.is_exact(*sign) && b.is_exact(*sign)))
        .or_else(|| signs().find(|sign| is_lead(a, *sign) || is_lead(b, *sign)))
}

pub fn compare(how: Comparison, a: &Word, b: &Word, bounds: &dyn Bounds) -> Term {
    let difference = |sign| a.read(sign, bounds) - b.read(sign, bounds);
    let equal = || match common_sign(a, b) {
        _ if a.bits == 1 => a.term.select(&b.term, &!&b.term),
        Some(sign) if !a.term.mentions(Role::Base) => difference(sign).zero_within(bounds),
        _ => (&a.term - &b.term).wrap_within(a.bits, bounds).zero_within(bounds),
    };
    match how {
        Comparison::Equal => equal(),
        Comparison::NotEqual => !equal(),
        Comparison::Less(sign) => !difference(sign).non_negative_within(bounds),
        Comparison::LessEqual(sign) => (-difference(sign)).non_negative_within(bounds),
        Comparison::Greater(sign) => !(-difference(sign)).non_negative_within(bounds),
        Comparison::GreaterEqual(sign) => difference(sign).non_negative_within(bounds),
    }
}

pub fn cast(how: Cast, flags: Flags, word: &Word, bits: u32, bounds: &dyn Bounds) -> Word {
    let natural = |term: Term| Word { exact: Exactness::BOTH, ..Word::new(bits, term) };
    match how {
        Cast::Extend(_) if flags.nuw => {
            let value = word.read(Sign::Signed, bounds);
            natural(value.clone()).defined_if(&value.non_negative_within(bounds))
        }
        Cast::Extend(Sign::Unsigned) if bits > word.bits => natural(word.read(Sign::Unsigned, bounds)),
        Cast::Extend(sign) => within(Word::exactly(sign, bits, word.read(sign, bounds)), word),
        Cast::Truncate => {
            wrapping(bits, flags, bounds, |sign| sign.map_or_else(|| word.term.clone(), |sign| word.read(sign, bounds)))
        }
    }
}
