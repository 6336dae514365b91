//! The few computations on floats that are known to give an integer's result, as `ceil(n / 256.0)` does.

use super::Valuation;
use super::word::{Word, range_of};
use crate::ir::{FloatOp, Op, Sign};
use crate::term::{Interval, Quantity, SymbolName, Term};

/// Of a float that is taken apart. Each level may use the one below twice.
const DEEPEST: u32 = 12;

/// Takes a float apart, and gathers the conditions under which nothing in it was rounded.
struct FloatReader<'v, 'a> {
    values: &'v Valuation<'a>,
    conditions: Vec<Term>,
}

impl Valuation<'_> {
    /// Of a conversion to an integer: a condition, and the result wherever that holds.
    pub(super) fn through_floats(&self, op: &Op, operands: &[Word], bits: u32) -> Option<(Term, Word)> {
        let (Op::Float(FloatOp::ToInteger(sign)), [float]) = (op, operands) else { return None };
        let mut reader = FloatReader { values: self, conditions: Vec::new() };
        let integer = reader.truncated(&float.term, float.bits)?;
        reader.require(&integer, range_of(*sign, bits));
        Some((Term::all(reader.conditions), Word::new(bits, integer)))
    }

    /// A condition, and the integer that the float is wherever that holds.
    pub(super) fn float_as_integer(&self, float: &Term, bits: u32) -> Option<(Term, Term)> {
        let mut reader = FloatReader { values: self, conditions: Vec::new() };
        let integer = reader.as_integer(float, bits)?;
        Some((Term::all(reader.conditions), integer))
    }

    /// The operation that made a float, its operands, and the width of the first.
    pub(super) fn float_operation<'t>(&self, float: &'t Term) -> Option<(FloatOp, &'t [Term], u32)> {
        let SymbolName::Function(Quantity::Operation(index)) = float.name()? else { return None };
        let (Op::Float(op), widths) = self.operations.get_index(index as usize)? else { return None };
        Some((*op, float.operands(), *widths.first()?))
    }
}

impl FloatReader<'_, '_> {
    fn require(&mut self, integer: &Term, range: Interval) {
        self.conditions.push(integer.lies_in(range, &self.values.bounds));
    }

    fn truncated(&mut self, float: &Term, bits: u32) -> Option<Term> {
        let bounds = &self.values.bounds;
        match self.values.float_operation(float)? {
            (FloatOp::Resize, [narrower], width) if width < bits => self.truncated(narrower, width),
            (FloatOp::Floor, [inner], _) => self.as_fraction(inner, bits).map(|(a, d)| a.div_within(&d, bounds)),
            (FloatOp::Ceil, [inner], _) => {
                self.as_fraction(inner, bits).map(|(a, d)| (a + &d - 1).div_within(&d, bounds))
            }
            _ => self.as_fraction(float, bits).map(|(a, d)| a.truncated_div(&d, bounds)),
        }
    }

    /// Claim: a float `a / d` lies between the same two integers as the exact quotient, and is one if that is, if `a` and
    /// `d >= 1` are integers that its format holds. For a quotient that is no integer is at least `1/d` from one, and
    /// rounding moves it by less.
    ///
    /// Side condition: division rounds as IEEE 754 says. A GPU's need not, so there `d` must be a power of two.
    fn as_fraction(&mut self, float: &Term, bits: u32) -> Option<(Term, Term)> {
        match self.values.float_operation(float)? {
            (FloatOp::Resize, [narrower], width) if width < bits => self.as_fraction(narrower, width),
            (FloatOp::Div, [a, d], _) if self.values.precision.divides_exactly => {
                let divisor = self.as_integer(d, bits)?;
                self.require(&divisor, Interval::at_least(1));
                Some((self.as_integer(a, bits)?, divisor))
            }
            _ => self.as_dyadic(float, bits).map(|(numerator, power)| (numerator, power.into())),
        }
    }

    /// The integer that a float is exactly.
    fn as_integer(&mut self, float: &Term, bits: u32) -> Option<Term> {
        self.as_dyadic(float, bits).filter(|(_, power)| *power == 1).map(|(integer, _)| integer)
    }

    /// The float as an integer over a power of two.
    ///
    /// Claim: an operation whose exact result is such a fraction, with an integer that the format holds, is not rounded.
    fn as_dyadic(&mut self, float: &Term, bits: u32) -> Option<(Term, i128)> {
        let largest_power = if bits == 16 { 1 << 10 } else { 1 << 24 };
        if let Some(pattern) = float.constant() {
            let value = FloatOp::decode(pattern as u64, bits)?;
            let mut powers = (0..=24).map(|exponent| 1 << exponent).filter(|power| *power <= largest_power);
            return powers.find_map(|power| Some((whole(value * power as f64, bits)?.into(), power)));
        }
        let sum = |(a, p): (Term, i128), (b, q): (Term, i128)| (a * (p.max(q) / p) + b * (p.max(q) / q), p.max(q));
        let product = |(a, p): (Term, i128), (b, q): (Term, i128)| (a * b, p * q);
        let negated = |(a, power): (Term, i128)| (-a, power);
        let (numerator, power) = match self.values.float_operation(float).filter(|_| float.depth() <= DEEPEST)? {
            (FloatOp::FromInteger(sign), [signed], width @ 2..) => {
                (Word::exactly(Sign::Signed, width, signed.clone()).read(sign, &self.values.bounds), 1)
            }
            (FloatOp::Resize, [other], width) => self.as_dyadic(other, width)?,
            (FloatOp::Add, [a, b], _) => sum(self.as_dyadic(a, bits)?, self.as_dyadic(b, bits)?),
            (FloatOp::Sub, [a, b], _) => sum(self.as_dyadic(a, bits)?, negated(self.as_dyadic(b, bits)?)),
            (FloatOp::Mul, [a, b], _) => product(self.as_dyadic(a, bits)?, self.as_dyadic(b, bits)?),
            (FloatOp::MulAdd, [a, b, c], _) => {
                let scaled = product(self.as_dyadic(a, bits)?, self.as_dyadic(b, bits)?);
                // A compiler need not fuse the two.
                self.require(&scaled.0, exact_integers(bits)?);
                sum(scaled, self.as_dyadic(c, bits)?)
            }
            (FloatOp::Div, [a, d], _) => {
                let (divisor, over) = self.as_dyadic(d, bits)?;
                product(self.as_dyadic(a, bits)?, (over.into(), divisor.constant().filter(|it| it.count_ones() == 1)?))
            }
            _ => return None,
        };
        self.require(&numerator, exact_integers(bits)?);
        (power <= largest_power).then_some((numerator, power))
    }
}

fn exact_integers(bits: u32) -> Option<Interval> {
    let digits = [(16, 11), (32, 24), (64, 53)].into_iter().find(|(width, _)| *width == bits)?.1;
    Some(Interval::new(-(1 << digits), 1 << digits))
}

fn whole(value: f64, bits: u32) -> Option<i128> {
    Some(value as i128).filter(|it| value.fract() == 0.0 && exact_integers(bits).is_some_and(|all| all.contains(*it)))
}
