//! Ranges of integers. Arithmetic on them saturates, and a bound that has saturated outwards is no bound.

const INFINITY: i128 = i128::MAX;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const ALL: Self = Self { low: -INFINITY, high: INFINITY };

    pub fn new(low: i128, high: i128) -> Self {
        Self { low: low.max(-INFINITY), high: high.max(-INFINITY) }
    }

    pub fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    pub fn at_least(low: i128) -> Self {
        Self::new(low, INFINITY)
    }

    pub fn at_most(high: i128) -> Self {
        Self::new(-INFINITY, high)
    }

    pub fn signed(bits: u32) -> Self {
        Self::new(-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
    }

    pub fn unsigned(bits: u32) -> Self {
        Self::new(0, (1 << bits) - 1)
    }

    pub fn lower_bound(self) -> Option<i128> {
        (self.low != -INFINITY).then_some(self.low)
    }

    pub fn upper_bound(self) -> Option<i128> {
        (self.high != INFINITY).then_some(self.high)
    }

    pub fn single(self) -> Option<i128> {
        (self.width() == Some(0)).then_some(self.low)
    }

    /// The distance between its ends.
    pub fn width(self) -> Option<i128> {
        self.upper_bound()?.checked_sub(self.lower_bound()?)
    }

    pub fn nearest_to_zero(self) -> i128 {
        0.max(self.low).min(self.high)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn contains(self, value: i128) -> bool {
        self.covers(Self::point(value))
    }

    pub fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// The bits of a signed integer that holds each of its values.
    pub fn signed_bits(self) -> Option<u32> {
        let magnitude = (!self.lower_bound()?).max(self.upper_bound()?).max(0);
        Some(129 - magnitude.leading_zeros())
    }

    /// The integers whose multiple by `scale`, which is not 0, lies in it.
    pub fn unscaled(self, scale: i128) -> Self {
        if scale < 0 {
            return (-self).unscaled(-scale);
        }
        let low = self.lower_bound().map_or(-INFINITY, |low| -floor_quotient(-low, scale));
        Self::new(low, self.upper_bound().map_or(INFINITY, |high| floor_quotient(high, scale)))
    }

    pub fn divided_by(self, divisor: Self) -> Self {
        let least = divisor.low.max(1);
        let most = divisor.high.max(1);
        let low = self.lower_bound().map_or(-INFINITY, |low| floor_quotient(low, if low < 0 { least } else { most }));
        let high =
            self.upper_bound().map_or(INFINITY, |high| floor_quotient(high, if high < 0 { most } else { least }));
        Self::new(low, high)
    }

    pub fn modulo(self, divisor: Self) -> Self {
        let high = divisor.upper_bound().map_or(INFINITY, |most| most.max(1) - 1);
        Self::new(0, if self.low >= 0 { high.min(self.high) } else { high })
    }
}

/// Most numbers fit a word, and the product of two such is one instruction that cannot overflow.
#[inline]
pub(super) fn checked_product(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

/// By a positive divisor. Dividing 128 bits is a call into the runtime, and a shift is not.
#[inline]
pub(super) fn floor_quotient(dividend: i128, divisor: i128) -> i128 {
    match (i64::try_from(dividend), i64::try_from(divisor)) {
        _ if divisor & (divisor - 1) == 0 => dividend >> divisor.trailing_zeros(),
        (Ok(dividend), Ok(divisor)) => dividend.div_euclid(divisor).into(),
        _ => dividend.div_euclid(divisor),
    }
}

#[inline]
fn saturating_product(a: i128, b: i128) -> i128 {
    checked_product(a, b).unwrap_or(if (a < 0) == (b < 0) { INFINITY } else { -INFINITY })
}

impl std::ops::Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.high, -self.low)
    }
}

impl std::ops::Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let add = |a: Option<i128>, b: Option<i128>| Some(a?.saturating_add(b?));
        Self::new(
            add(self.lower_bound(), other.lower_bound()).unwrap_or(-INFINITY),
            add(self.upper_bound(), other.upper_bound()).unwrap_or(INFINITY),
        )
    }
}

impl std::ops::Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let a = saturating_product(self.low, other.low);
        let b = saturating_product(self.high, other.low);
        if other.low == other.high {
            return Self::new(a.min(b), a.max(b));
        }
        let c = saturating_product(self.low, other.high);
        let d = saturating_product(self.high, other.high);
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }
}
