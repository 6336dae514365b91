//! Interval analysis of floats, so that a clamped or tested float gives a bounded integer.
//!
//! Claim: a float that is no NaN lies in its range. Ends are rounded outward, so that holds in every rounding mode and
//! whether or not operations are fused, and a quotient gets some more room since GPUs approximate it.

use super::{Valuation, Word, range_of};
use crate::ir::{FloatCompare, FloatOp, Sign};
use crate::summary::Path;
use crate::term::{Bounds, Interval, Term, TermKind};

/// How many operations back the analysis looks.
const DEEPEST: u32 = 8;
/// Relative to a quotient: four units in the last place of a 32-bit float.
const DIVISION_ERROR: f64 = 4.0 * f32::EPSILON as f64;

#[derive(Clone)]
struct FloatRange {
    low: f64,
    high: f64,
    may_be_nan: bool,
    /// An integer that it is at most, where that is no constant.
    ceiling: Option<Term>,
}

/// A comparison of two floats, with the outcomes that it may have had.
struct FloatTest {
    condition: Term,
    sides: [Term; 2],
    bits: u32,
    outcomes: FloatCompare,
}

impl FloatRange {
    const ANY: Self = Self::between(f64::NEG_INFINITY, f64::INFINITY, true);

    const fn between(low: f64, high: f64, may_be_nan: bool) -> Self {
        Self { low, high, may_be_nan, ceiling: None }
    }

    fn is_finite(&self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    fn ceiling(&self) -> Option<Term> {
        self.ceiling.clone().or_else(|| (self.high.abs() < 1e18).then(|| (self.high.ceil() as i128).into()))
    }

    fn hull(&self, other: &Self) -> Self {
        let is_symbolic = self.ceiling.is_some() || other.ceiling.is_some();
        let ceiling = self.ceiling().zip(other.ceiling()).filter(|_| is_symbolic).map(|(a, b)| a.maximum(&b));
        let may_be_nan = self.may_be_nan || other.may_be_nan;
        Self { ceiling, ..Self::between(self.low.min(other.low), self.high.max(other.high), may_be_nan) }
    }

    /// Where one side is NaN, the result is the other.
    fn least_or_greatest(&self, other: &Self, is_least: bool) -> Self {
        let pick = if is_least { f64::min } else { f64::max };
        let mut both = Self::between(pick(self.low, other.low), pick(self.high, other.high), false);
        both.ceiling = if is_least { self.ceiling.clone().or(other.ceiling.clone()) } else { self.hull(other).ceiling };
        let alone = [(self, other), (other, self)].into_iter().filter(|(_, absent)| absent.may_be_nan);
        let range = alone.fold(both, |all, (present, _)| all.hull(present));
        Self { may_be_nan: self.may_be_nan && other.may_be_nan, ..range }
    }

    /// Of an operation that is monotonic in each operand. It gives its result, and whether that is exact.
    fn at_corners(&self, other: &Self, bits: u32, operation: fn(f64, f64) -> (f64, bool)) -> Self {
        if !self.is_finite() || !other.is_finite() {
            return Self::ANY;
        }
        let corners = itertools::iproduct!([self.low, self.high], [other.low, other.high]).map(|(a, b)| {
            let (value, is_exact) = operation(a, b);
            let (low, high) = if is_exact { (value, value) } else { (value.next_down(), value.next_up()) };
            Self::between(low, high, self.may_be_nan || other.may_be_nan)
        });
        corners.reduce(|a, b| a.hull(&b)).unwrap_or(Self::ANY).rounded(bits)
    }

    fn rounded(self, bits: u32) -> Self {
        let down = |value: f64| match (bits, value as f32) {
            (64, _) => value,
            (32, near) if f64::from(near) > value => near.next_down().into(),
            (32, near) => near.into(),
            _ => f64::NEG_INFINITY,
        };
        Self::between(down(self.low), -down(-self.high), self.may_be_nan)
    }
}

fn exact_sum(a: f64, b: f64) -> (f64, bool) {
    (a + b, a + b - a == b && a + b - b == a)
}

fn exact_product(a: f64, b: f64) -> (f64, bool) {
    (a * b, a.mul_add(b, -(a * b)) == 0.0)
}

fn below(value: f64, bits: u32) -> f64 {
    if bits == 32 { (value as f32).next_down().into() } else { value.next_down() }
}

impl Valuation<'_> {
    /// What holds of the result of converting the float, given the tests on the path.
    pub(super) fn bounds_on_conversion(&self, float: &Word, integer: &Word, sign: Sign, path: &Path) -> Term {
        let tests = self.float_tests(path.guard());
        let FloatRange { low, high, may_be_nan, ceiling } =
            self.float_range(&float.canonical(&self.bounds), float.bits, &tests, DEEPEST);
        let range = Interval::new(low as i128, high as i128);
        if may_be_nan || !range_of(sign, integer.bits).covers(range) {
            return Term::truth(true);
        }
        let value = integer.read(sign, &self.bounds);
        let bounded =
            Term::all(ceiling.map(|it| value.at_most(&it)).into_iter().chain([value.lies_in(range, &self.bounds)]));
        Term::all(tests.into_iter().map(|test| test.condition)).implies(&bounded)
    }

    fn float_tests(&self, conditions: &Term) -> Vec<FloatTest> {
        let test = |condition: &Term| {
            let (TermKind::NonNegative, [sum]) = (condition.kind(), condition.operands()) else { return None };
            let (result, scale) = sum.monomials().next().filter(|_| sum.monomials().len() == 1)?;
            let (FloatOp::Compare(holds), [a, b], bits) = self.float_operation(result)? else { return None };
            let [less, equal, greater, unordered] =
                [holds.less, holds.equal, holds.greater, holds.unordered].map(|outcome| outcome == (scale > 0));
            let outcomes = FloatCompare { less, equal, greater, unordered };
            Some(FloatTest { condition: condition.clone(), sides: [a.clone(), b.clone()], bits, outcomes })
        };
        conditions.conjuncts().iter().filter_map(test).collect()
    }

    fn float_range(&self, float: &Term, bits: u32, tests: &[FloatTest], depth: u32) -> FloatRange {
        if let Some(value) = float.constant().and_then(|pattern| FloatOp::decode(pattern as u64, bits)) {
            return if value.is_nan() { FloatRange::ANY } else { FloatRange::between(value, value, false) };
        }
        if depth == 0 {
            return FloatRange::ANY;
        }
        let mut range = self.range_by_making(float, bits, tests, depth - 1).unwrap_or(FloatRange::ANY);
        let exact = self.float_as_integer(float, bits).filter(|(is_exact, _)| is_exact.is_true());
        range.ceiling = exact.map(|(_, integer)| integer).or(range.ceiling);
        let involved = || {
            tests
                .iter()
                .filter(|test| test.bits == bits)
                .filter_map(|test| Some((test, test.sides.iter().position(|side| side == float)?)))
        };
        range.may_be_nan &= involved().all(|(test, _)| test.outcomes.unordered);
        for (FloatTest { sides, outcomes, .. }, own) in involved() {
            let other = self.float_range(&sides[1 - own], bits, &[], depth - 1);
            let (may_be_less, may_be_greater) =
                [(outcomes.less, outcomes.greater), (outcomes.greater, outcomes.less)][own];
            if outcomes.unordered && other.may_be_nan {
                continue;
            }
            if !may_be_greater {
                range.high = range.high.min(if outcomes.equal { other.high } else { below(other.high, bits) });
                // Truncating a positive float that is below an integer gives a smaller one.
                let is_below = !outcomes.equal && other.low >= 1.0;
                range.ceiling = other.ceiling.map(|it| it - i128::from(is_below && depth == DEEPEST)).or(range.ceiling);
            }
            if !may_be_less {
                range.low = range.low.max(other.low);
            }
        }
        range
    }

    fn range_by_making(&self, float: &Term, bits: u32, tests: &[FloatTest], depth: u32) -> Option<FloatRange> {
        let of = |operand: &Term, bits: u32| self.float_range(operand, bits, tests, depth);
        if let Some(choice) = float.atoms().find(|atom| atom.kind() == TermKind::If) {
            let [condition, a, b] = choice.operands() else { return None };
            let [a, b] = [(condition.clone(), a), (!condition, b)].map(|(condition, side)| {
                let known = Term::all(tests.iter().map(|test| test.condition.clone()).chain([condition]));
                self.float_range(&float.replace(choice, side), bits, &self.float_tests(&known), depth)
            });
            return Some(a.hull(&b));
        }
        let monotonic = |it: FloatRange, map: fn(f64) -> f64| FloatRange { low: map(it.low), high: map(it.high), ..it };
        let negated = |it: FloatRange| FloatRange::between(-it.high, -it.low, it.may_be_nan);
        Some(match self.float_operation(float)? {
            (FloatOp::FromInteger(sign), [signed], width @ 2..) => {
                let range =
                    self.bounds.range(&Word::exactly(Sign::Signed, width, signed.clone()).read(sign, &self.bounds));
                let outward =
                    |end: i128, step: fn(f64) -> f64| if end.abs() < 1 << 53 { end as f64 } else { step(end as f64) };
                FloatRange::between(outward(range.low, f64::next_down), outward(range.high, f64::next_up), false)
                    .rounded(bits)
            }
            (FloatOp::Resize, [other], width) if width < bits => of(other, width),
            (FloatOp::Resize, [other], width) => of(other, width).rounded(bits),
            (op @ (FloatOp::Min | FloatOp::Max), [a, b], _) => {
                of(a, bits).least_or_greatest(&of(b, bits), op == FloatOp::Min)
            }
            (FloatOp::Negate, [a], _) => negated(of(a, bits)),
            (FloatOp::Abs, [a], _) => {
                let FloatRange { low, high, may_be_nan, .. } = of(a, bits);
                FloatRange::between(low.max(-high).max(0.0), high.max(-low), may_be_nan)
            }
            (FloatOp::Floor, [a], _) => monotonic(of(a, bits), f64::floor),
            (FloatOp::Ceil, [a], _) => monotonic(of(a, bits), f64::ceil),
            (FloatOp::Trunc, [a], _) => monotonic(of(a, bits), f64::trunc),
            (FloatOp::Round, [a], _) => monotonic(of(a, bits), f64::round),
            (FloatOp::RoundEven, [a], _) => monotonic(of(a, bits), f64::round_ties_even),
            (FloatOp::Add, [a, b], _) => of(a, bits).at_corners(&of(b, bits), bits, exact_sum),
            (FloatOp::Sub, [a, b], _) => of(a, bits).at_corners(&negated(of(b, bits)), bits, exact_sum),
            (FloatOp::Mul, [a, b], _) => of(a, bits).at_corners(&of(b, bits), bits, exact_product),
            (FloatOp::MulAdd, [a, b, c], _) => {
                of(a, bits).at_corners(&of(b, bits), bits, exact_product).at_corners(&of(c, bits), bits, exact_sum)
            }
            (FloatOp::Div, [a, d], _) => {
                let divisor = Some(of(d, bits)).filter(|it| it.low > 1e-30 && it.high < 1e30)?;
                let FloatRange { low, high, may_be_nan, .. } =
                    of(a, bits).at_corners(&divisor, bits, |a, d| (a / d, a == 0.0));
                FloatRange::between(low - low.abs() * DIVISION_ERROR, high + high.abs() * DIVISION_ERROR, may_be_nan)
                    .rounded(bits)
            }
            _ => return None,
        })
    }
}
