//! Bitwise operations. Most become arithmetic: a constant mask cuts out digits, and disjoint bits add.
//!
//! Which bits are disjoint comes from a known-bits analysis, as in LLVM, that tracks only the bits known to be 0.

use super::{Anywhere, Bounds, Interval, Term, TermKind};

/// Beyond this many runs of equal bits in a mask, its digits would obscure more than they tell.
const MOST_RUNS: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitOp {
    And,
    Or,
    Xor,
}

impl BitOp {
    pub fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
        }
    }

    pub(super) fn range(self, a: Interval, b: Interval) -> Interval {
        let Some(bits) = a.hull(b).signed_bits().filter(|bits| *bits < 127) else { return Interval::ALL };
        let highs = [a, b].into_iter().filter(|range| range.low >= 0).map(|range| range.high);
        match (self, highs.min()) {
            (Self::And, Some(high)) => Interval::new(0, high),
            _ if a.low >= 0 && b.low >= 0 => Interval::unsigned(bits - 1),
            _ => Interval::signed(bits),
        }
    }
}

/// The bits that can be set in `scale * term`.
fn possible_bits(term: &Term, scale: i128, bounds: &dyn Bounds) -> i128 {
    let range = bounds.range(term) * Interval::point(scale);
    let below_top = match range.signed_bits() {
        Some(bits @ ..127) if range.low >= 0 => (1 << (bits - 1)) - 1,
        _ => -1,
    };
    let zeros = (scale.trailing_zeros() + term.known_divisor().trailing_zeros()).min(126);
    let coarse = below_top & (-1 << zeros);
    let fine = match (term.kind(), term.operands()) {
        _ if scale.count_ones() != 1 || scale < 0 => None,
        (TermKind::Sum(_), _) => disjoint_bits(term, bounds),
        (TermKind::If, [_, a, b]) if term.depth() < 8 => {
            Some(possible_bits(a, 1, bounds) | possible_bits(b, 1, bounds))
        }
        _ => None,
    };
    fine.and_then(|bits| bits.checked_mul(scale)).map_or(coarse, |bits| bits & coarse)
}

/// The bits that can be set in a sum, if no two of its parts share one.
fn disjoint_bits(sum: &Term, bounds: &dyn Bounds) -> Option<i128> {
    sum.monomials().try_fold(sum.constant_term(), |seen, (part, scale)| {
        let bits = possible_bits(part, scale, bounds);
        (seen & bits == 0).then_some(seen | bits)
    })
}

impl Term {
    pub fn pow2(&self) -> Term {
        self.constant()
            .map_or_else(|| Term::node(TermKind::Pow2, [self.clone()]), |bits| (1 << bits.clamp(0, 64)).into())
    }

    pub fn bitwise(&self, op: BitOp, other: &Term) -> Term {
        self.bitwise_within(op, other, &Anywhere)
    }

    pub fn shares_no_bit(&self, other: &Term, bounds: &dyn Bounds) -> bool {
        possible_bits(self, 1, bounds) & possible_bits(other, 1, bounds) == 0
    }

    pub fn bitwise_within(&self, op: BitOp, other: &Term, bounds: &dyn Bounds) -> Term {
        if let (Some(a), Some(b)) = (self.constant(), other.constant()) {
            return op.apply(a, b).into();
        }
        if self == other {
            return if op == BitOp::Xor { 0.into() } else { self.clone() };
        }
        if self.shares_no_bit(other, bounds) {
            return if op == BitOp::And { 0.into() } else { self + other };
        }
        let either_way = [(self, other), (other, self)].into_iter();
        (either_way.clone().find_map(|(a, b)| a.with_mask(op, b, bounds)))
            .or_else(|| either_way.clone().find_map(|(a, b)| a.without_apart(op, b, bounds)))
            .unwrap_or_else(|| {
                let shift = (self.known_divisor() | other.known_divisor()).trailing_zeros().min(64);
                let a = self.divide_coefficients(1 << shift);
                let b = other.divide_coefficients(1 << shift);
                Term::node(TermKind::Bits(op), if a < b { [a, b] } else { [b, a] }) * (1 << shift)
            })
    }

    /// Claim: `x & (2^k - 1)` is `x mod 2^k`, and `x & -2^k` is `x` rounded down to a multiple of `2^k`. The other
    /// operations follow, since `a | b = a + b - (a & b)` and `a ^ b = a + b - 2(a & b)`.
    fn with_mask(&self, op: BitOp, mask: &Term, bounds: &dyn Bounds) -> Option<Term> {
        if let Some(mask) = mask.constant() {
            return self.with_constant(op, mask, bounds);
        }
        let is_power = |term: &Term| {
            let mut parts = term.monomials();
            let plain =
                |(part, scale): (&Term, i128)| part.kind() == TermKind::Pow2 && scale > 0 && scale.count_ones() == 1;
            // The fact `x & (x - 1) == 0` must not be simplified by itself.
            term.constant_term() == 0 && parts.len() == 1 && parts.all(plain)
                || term != self && bounds.is_power_of_two(term)
        };
        let both = if is_power(&(mask + 1)) {
            self.modulo_within(&(mask + 1), bounds)
        } else if is_power(&-mask) {
            self.div_within(&-mask, bounds) * -mask
        } else {
            return None;
        };
        Some(match op {
            BitOp::And => both,
            BitOp::Or => self + mask - both,
            BitOp::Xor => self + mask - both * 2,
        })
    }

    /// Treats each run of equal bits in the mask as one digit.
    fn with_constant(&self, op: BitOp, mask: i128, bounds: &dyn Bounds) -> Option<Term> {
        if (mask ^ (mask >> 1)).count_ones() > MOST_RUNS || !Interval::signed(66).contains(mask) {
            return None;
        }
        let mut result = Term::from(0);
        let mut start = 0;
        loop {
            let rest = mask >> start;
            let set = rest & 1 == 1;
            let length = (rest != 0 && rest != -1).then(|| if set { !rest } else { rest }.trailing_zeros());
            let ones = length.map_or(-1, |length| (1 << length) - 1);
            let digit = || {
                let shifted = self.div_within(&(1 << start).into(), bounds);
                if length.is_some() { shifted.modulo_within(&(ones + 1).into(), bounds) } else { shifted }
            };
            let value = match (op, set) {
                (BitOp::And, false) => 0.into(),
                (BitOp::Or, true) => ones.into(),
                (BitOp::Xor, true) => -digit() + ones,
                _ => digit(),
            };
            result = result + value * (1 << start);
            let Some(length) = length else { return Some(result) };
            start += length;
        }
    }

    /// Takes the monomials that `other` cannot touch out of the operation.
    ///
    /// Side condition: no two monomials share a bit, so that their sum is their union and carries nothing.
    fn without_apart(&self, op: BitOp, other: &Term, bounds: &dyn Bounds) -> Option<Term> {
        disjoint_bits(self, bounds)?;
        let touched = possible_bits(other, 1, bounds);
        let is_apart = |part: &Term, scale| possible_bits(part, scale, bounds) & touched == 0;
        let apart =
            self.rescaled(self.constant_term() & !touched, |part, scale| if is_apart(part, scale) { scale } else { 0 });
        if apart.constant() == Some(0) {
            return None;
        }
        let inner = (self - &apart).bitwise_within(op, other, bounds);
        Some(if op == BitOp::And { inner } else { inner + apart })
    }
}
