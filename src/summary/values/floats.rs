//! The few computations on floats that are known to give an integer's result, as `ceil(n / 256.0)` does.

use super::Valuation;
use super::word::{Word, range_of};
use crate::ir::{FloatOp, Op, Sign};
use crate::term::{Interval, Quantity, SymbolName, Term};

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
}

impl FloatReader<'_, '_> {
    fn require(&mut self, integer: &Term, range: Interval) {
        self.conditions.push(integer.lies_in(range, &self.values.bounds));
    }

    /// The operation that made a float, its operands, and the width of the first.
    fn made_by<'t>(&self, float: &'t Term) -> Option<(FloatOp, &'t [Term], u32)> {
        let SymbolName::Function(Quantity::Operation(index)) = float.name()? else { return None };
        let (Op::Float(op), widths) = self.values.operations.get_index(index as usize)? else { return None };
        Some((*op, float.operands(), *widths.first()?))
    }

    fn truncated(&mut self, float: &Term, bits: u32) -> Option<Term> {
        let bounds = &self.values.bounds;
        match self.made_by(float)? {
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
        let is_power = |divisor: &Term| divisor.constant().is_some_and(|it| it.count_ones() == 1);
        let (dividend, divisor) = match self.made_by(float)? {
            (FloatOp::Resize, [narrower], width) if width < bits => return self.as_fraction(narrower, width),
            (FloatOp::Div, [a, d], _) => {
                (a, self.as_integer(d, bits).filter(|it| self.values.precision.divides_exactly || is_power(it))?)
            }
            // An optimiser multiplies by the reciprocal of a power of two.
            (FloatOp::Mul, [a, b], _) => [(a, b), (b, a)].into_iter().find_map(|(a, factor)| {
                let factor = FloatOp::decode(factor.constant()? as u64, bits)?;
                let divisor = whole(1.0 / factor, bits).filter(|it| 1.0 / *it as f64 == factor)?;
                Some((a, Term::from(divisor))).filter(|(_, divisor)| is_power(divisor))
            })?,
            _ => (float, 1.into()),
        };
        self.require(&divisor, Interval::at_least(1));
        Some((self.as_integer(dividend, bits)?, divisor))
    }

    /// The integer that a float is exactly.
    fn as_integer(&mut self, float: &Term, bits: u32) -> Option<Term> {
        if let Some(pattern) = float.constant() {
            return whole(FloatOp::decode(pattern as u64, bits)?, bits).map(Term::from);
        }
        let (FloatOp::FromInteger(sign), [signed], width @ 2..) = self.made_by(float)? else { return None };
        let integer = Word::exactly(Sign::Signed, width, signed.clone()).read(sign, &self.values.bounds);
        self.require(&integer, exact_integers(bits)?);
        Some(integer)
    }
}

fn exact_integers(bits: u32) -> Option<Interval> {
    let digits = [(16, 11), (32, 24), (64, 53)].into_iter().find(|(width, _)| *width == bits)?.1;
    Some(Interval::new(-(1 << digits), 1 << digits))
}

fn whole(value: f64, bits: u32) -> Option<i128> {
    Some(value as i128).filter(|it| value.fract() == 0.0 && exact_integers(bits).is_some_and(|all| all.contains(*it)))
}
