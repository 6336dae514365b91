//! Recognises the sequences that compilers and front ends make of one division, so that it is written as one.

use crate::ir::BinaryOp::{Add, And, Div, Mul, Rem, ShiftLeft, ShiftRight, Sub};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{Action, BinaryOp, Comparison, Op, Value, mask};
use crate::model::{Kernel, walk_instructions};

/// `dividend / divisor`, under the name of a function or of an operator.
pub struct Division {
    pub name: &'static str,
    pub dividend: Value,
    pub divisor: Divisor,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Divisor {
    Value(Value),
    PowerOfTwo(u32),
}

pub struct Idioms<'a> {
    kernel: &'a Kernel,
    computed: Vec<Option<(&'a Op, &'a [Value])>>,
}

impl<'a> Idioms<'a> {
    pub fn of(kernel: &'a Kernel) -> Self {
        let mut computed = vec![None; kernel.values.len()];
        walk_instructions(&kernel.body, &mut |instruction| {
            if let (Action::Compute(op, operands), [result]) = (&instruction.action, &instruction.results[..]) {
                computed[result.index()] = Some((op, &operands[..]));
            }
        });
        Self { kernel, computed }
    }

    pub fn division(&self, value: Value) -> Option<Division> {
        let named = |name, (dividend, divisor)| Division { name, dividend, divisor };
        (self.by_shift(value).map(|it| named("/", it)))
            .or_else(|| self.remainder(value).map(|it| named("%", it)))
            .or_else(|| self.rounded(value))
    }

    fn binary(&self, value: Value, wanted: BinaryOp) -> Option<(Value, Value)> {
        match self.computed[value.index()]? {
            (Op::Binary(op, _), &[a, b]) if *op == wanted => Some((a, b)),
            _ => None,
        }
    }

    fn constant(&self, value: Value) -> Option<u64> {
        if let (Op::Constant(bits), _) = self.computed[value.index()]? { Some(*bits) } else { None }
    }

    fn by_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, u64)> {
        self.binary(value, op).and_then(|(a, b)| Some((a, self.constant(b)?)))
    }

    /// The `x` of `x + (x < 0 ? 2^power - 1 : 0)`, which makes a shift round toward 0.
    fn biased(&self, value: Value, power: u64) -> Option<Value> {
        let bits = u64::from(self.kernel.type_of(value).bits());
        let (a, b) = self.binary(value, Add).filter(|_| (1..bits - 1).contains(&power))?;
        [(a, b), (b, a)].into_iter().find_map(|(x, bias)| {
            let (signs, _) = self.by_constant(bias, ShiftRight(Unsigned)).filter(|it| it.1 == bits - power)?;
            (power == 1 && signs == x || self.by_constant(signs, ShiftRight(Signed)) == Some((x, bits - 1)))
                .then_some(x)
        })
    }

    fn by_shift(&self, value: Value) -> Option<(Value, Divisor)> {
        let (biased, power) = self.by_constant(value, ShiftRight(Signed))?;
        Some((self.biased(biased, power)?, Divisor::PowerOfTwo(power as u32)))
    }

    /// `x - x / y * y`
    fn remainder(&self, value: Value) -> Option<(Value, Divisor)> {
        let (x, multiple) = self.binary(value, Sub)?;
        let by_product = || {
            let (a, b) = self.binary(multiple, Mul)?;
            let divides = |(quotient, y): &(Value, Value)| {
                [Signed, Unsigned].iter().any(|&sign| self.binary(*quotient, Div(sign)) == Some((x, *y)))
            };
            [(a, b), (b, a)].into_iter().find(divides).map(|(_, y)| Divisor::Value(y))
        };
        let by_mask = || {
            let (biased, kept) = self.by_constant(multiple, And)?;
            let power = kept.trailing_zeros();
            let is_top = kept | kept.wrapping_sub(1) == mask(self.kernel.type_of(value).bits());
            (is_top && self.biased(biased, power.into()) == Some(x)).then_some(Divisor::PowerOfTwo(power))
        };
        let by_shifts = || {
            let (quotient, power) = self.by_constant(multiple, ShiftLeft)?;
            let divisor = Divisor::PowerOfTwo(power.try_into().ok()?);
            (self.by_shift(quotient)? == (x, divisor)).then_some(divisor)
        };
        Some((x, by_product().or_else(by_mask).or_else(by_shifts)?))
    }

    /// MLIR's `floordiv`, `ceildiv` and `mod`, which correct a quotient or a remainder by the remainder's sign.
    fn rounded(&self, value: Value) -> Option<Division> {
        let (Op::Select, &[test, corrected, plain]) = self.computed[value.index()]? else { return None };
        let (rest, how) = self.test_of_rest(test)?;
        let sign = if how == Comparison::NotEqual { Unsigned } else { Signed };
        let (dividend, divisor) = self.binary(rest, Rem(sign))?;
        let moves = |op| {
            self.binary(plain, Div(sign)) == Some((dividend, divisor))
                && self.by_constant(corrected, op) == Some((plain, 1))
        };
        let name = match how {
            Comparison::Less(Signed) if plain == rest && self.binary(corrected, Add) == Some((rest, divisor)) => "mod",
            Comparison::Less(Signed) if moves(Sub) => "floordiv",
            Comparison::Greater(Signed) | Comparison::NotEqual if moves(Add) => "ceildiv",
            _ => return None,
        };
        Some(Division { name, dividend, divisor: Divisor::Value(divisor) })
    }

    /// How a value is compared with 0. Where the test turns on a divisor's sign, it is that for a positive one.
    fn test_of_rest(&self, test: Value) -> Option<(Value, Comparison)> {
        let with_zero = |test: Value| match self.computed[test.index()]? {
            (Op::Compare(how), &[a, zero]) if self.constant(zero) == Some(0) => Some((a, *how)),
            _ => None,
        };
        let (Op::Select, &[is_positive, if_positive, if_negative]) = self.computed[test.index()]? else {
            return with_zero(test);
        };
        let ((rest, how), (same, other)) = (with_zero(if_positive)?, with_zero(if_negative)?);
        let (_, divisor) = self.binary(rest, Rem(Signed))?;
        let is_mirrored = rest == same && how != other;
        (is_mirrored && with_zero(is_positive)? == (divisor, Comparison::Greater(Signed))).then_some((rest, how))
    }
}
