//! The two kinds of number that a question is evaluated over, and the meaning of its operators.

use super::Operator;
use crate::ir::sign_extend;
use crate::term::{Anywhere, BitOp, Term};

const MOST_TERMS_IN_PROOF: i128 = 1 << 13;
const MOST_TERMS_IN_RUN: i128 = 1 << 17;

/// A mathematical integer. A truth value is 0 or 1.
pub trait Number: Clone + From<i128> {
    fn plus(&self, other: &Self) -> Self;
    fn minus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    /// Rounds down. The divisor is positive.
    fn floor_quotient(&self, divisor: &Self) -> Self;
    /// Rounds toward 0, as in C. For a divisor of 0 it may be anything, and so may the remainder.
    fn quotient(&self, divisor: &Self) -> Self;
    fn remainder(&self, divisor: &Self) -> Self;
    /// The exponent is clamped to `0..=64`.
    fn power_of_two(&self) -> Self;
    /// On the low 64 bits of each, read as signed.
    fn low_bits(&self, op: BitOp, other: &Self) -> Self;
    fn wrapped(&self, bits: &Self) -> Self;
    fn is_equal(&self, other: &Self) -> Self;
    fn is_less(&self, other: &Self) -> Self;
    fn negation(&self) -> Self;
    /// Stops drawing conditions at the first that is false.
    fn conjunction(conditions: impl Iterator<Item = Self>) -> Self;
    fn choose(&self, then: &Self, otherwise: &Self) -> Self;
    /// Of the number of terms in a sum: a bound on it, if that is small enough to spell the sum out.
    fn most_terms(&self) -> Option<i128>;

    fn total(terms: impl Iterator<Item = Self>) -> Self {
        terms.fold(0.into(), |total: Self, term| total.plus(&term))
    }

    fn disjunction(conditions: impl Iterator<Item = Self>) -> Self {
        Self::conjunction(conditions.map(|condition| condition.negation())).negation()
    }
}

impl Operator {
    pub(super) fn apply<N: Number>(self, a: &N, b: &N) -> N {
        let zero = N::from(0);
        match self {
            Self::Add => a.plus(b),
            Self::Sub => a.minus(b),
            Self::Mul => a.times(b),
            Self::Div => b.is_equal(&zero).choose(&zero, &a.quotient(b)),
            Self::Rem => b.is_equal(&zero).choose(a, &a.remainder(b)),
            Self::ShiftLeft => a.times(&b.power_of_two()),
            Self::ShiftRight => a.floor_quotient(&b.power_of_two()),
            Self::BitAnd => a.low_bits(BitOp::And, b),
            Self::BitOr => a.low_bits(BitOp::Or, b),
            Self::BitXor => a.low_bits(BitOp::Xor, b),
            Self::Wrap => a.wrapped(b),
            Self::Equal => a.is_equal(b),
            Self::Less => a.is_less(b),
            Self::LessEqual => b.is_less(a).negation(),
            Self::And => N::conjunction([a, b].into_iter().cloned()),
            Self::Or => N::disjunction([a, b].into_iter().cloned()),
        }
    }
}

impl Number for Term {
    fn most_terms(&self) -> Option<i128> {
        let count = self.with_remainders(&Anywhere);
        (0..=MOST_TERMS_IN_PROOF.ilog2())
            .map(|exponent| 1 << exponent)
            .find(|most| Self::from(*most).below(&count).is_false())
    }

    fn total(terms: impl Iterator<Item = Self>) -> Self {
        Self::sum(0, terms.collect::<Vec<_>>().iter().map(|term| (term, 1)))
    }

    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    fn minus(&self, other: &Self) -> Self {
        self - other
    }

    fn times(&self, other: &Self) -> Self {
        self * other
    }

    fn floor_quotient(&self, divisor: &Self) -> Self {
        self.div(divisor)
    }

    fn quotient(&self, divisor: &Self) -> Self {
        self.truncated_div(divisor, &Anywhere)
    }

    fn remainder(&self, divisor: &Self) -> Self {
        self.truncated_rem(divisor, &Anywhere)
    }

    fn power_of_two(&self) -> Self {
        self.pow2()
    }

    fn low_bits(&self, op: BitOp, other: &Self) -> Self {
        self.wrap(64).bitwise(op, &other.wrap(64))
    }

    fn wrapped(&self, bits: &Self) -> Self {
        self.wrap(bits.constant_term() as u32)
    }

    fn is_equal(&self, other: &Self) -> Self {
        self.equals(other)
    }

    fn is_less(&self, other: &Self) -> Self {
        self.below(other)
    }

    fn negation(&self) -> Self {
        !self
    }

    fn conjunction(conditions: impl Iterator<Item = Self>) -> Self {
        Term::all(conditions)
    }

    fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        self.select(then, otherwise)
    }
}

/// A number, unless it rests on something that a run did not know, or overflows. Conditions follow Kleene's logic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known(pub Option<i128>);

impl Known {
    pub const TRUE: Self = Self(Some(1));
    const FALSE: Self = Self(Some(0));

    pub fn truth(value: bool) -> Self {
        i128::from(value).into()
    }

    fn with(self, other: &Self, operation: impl FnOnce(i128, i128) -> Option<i128>) -> Self {
        Self(self.0.zip(other.0).and_then(|(a, b)| operation(a, b)))
    }
}

impl From<i128> for Known {
    fn from(value: i128) -> Self {
        Self(Some(value))
    }
}

impl Number for Known {
    fn most_terms(&self) -> Option<i128> {
        self.0.filter(|count| *count <= MOST_TERMS_IN_RUN)
    }

    fn plus(&self, other: &Self) -> Self {
        self.with(other, i128::checked_add)
    }

    fn minus(&self, other: &Self) -> Self {
        self.with(other, i128::checked_sub)
    }

    fn times(&self, other: &Self) -> Self {
        self.with(other, i128::checked_mul)
    }

    fn floor_quotient(&self, divisor: &Self) -> Self {
        self.with(divisor, i128::checked_div_euclid)
    }

    fn quotient(&self, divisor: &Self) -> Self {
        self.with(divisor, i128::checked_div)
    }

    fn remainder(&self, divisor: &Self) -> Self {
        self.with(divisor, i128::checked_rem)
    }

    fn power_of_two(&self) -> Self {
        Self(self.0.map(|exponent| 1 << exponent.clamp(0, 64)))
    }

    fn low_bits(&self, op: BitOp, other: &Self) -> Self {
        self.with(other, |a, b| Some(op.apply((a as i64).into(), (b as i64).into())))
    }

    fn wrapped(&self, bits: &Self) -> Self {
        self.with(bits, |value, bits| Some(sign_extend(value as u64, bits as u32).into()))
    }

    fn is_equal(&self, other: &Self) -> Self {
        self.with(other, |a, b| Some((a == b).into()))
    }

    fn is_less(&self, other: &Self) -> Self {
        self.with(other, |a, b| Some((a < b).into()))
    }

    fn negation(&self) -> Self {
        self.is_equal(&Self::FALSE)
    }

    fn conjunction(conditions: impl Iterator<Item = Self>) -> Self {
        let mut all = Self::TRUE;
        for condition in conditions {
            match condition {
                Self::FALSE => return condition,
                Self(None) => all = condition,
                _ => {}
            }
        }
        all
    }

    fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        self.0.map_or(*self, |condition| if condition != 0 { *then } else { *otherwise })
    }
}
