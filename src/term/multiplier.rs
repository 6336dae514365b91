//! Division by a multiplier and a shift, which a host works out once so that its threads need not divide.

use super::{Bounds, Term, TermKind};

/// `ceil(scaled / divisor)` or `floor(scaled / divisor) + 1`, of which a kernel gets the low bits.
pub struct Multiplier<'a> {
    pub divisor: &'a Term,
    /// The power of two by which a quotient is shifted.
    pub power: Term,
}

impl Term {
    /// Reads it as a multiplier for words of this many bits.
    pub fn as_multiplier(&self, bits: u32) -> Option<Multiplier<'_>> {
        let (quotient, 1) = self.monomials().next().filter(|_| self.monomials().len() == 1)? else { return None };
        let (TermKind::Div, [dividend, divisor]) = (quotient.kind(), quotient.operands()) else { return None };
        let (scaled, scale) = dividend.monomials().next().filter(|_| dividend.monomials().len() == 1)?;
        let is_rounded_up = self.constant_term() == 1 && (-1..=0).contains(&dividend.constant_term());
        let (TermKind::Pow2, [exponent], true) = (scaled.kind(), scaled.operands(), is_rounded_up) else { return None };
        let shift = exponent - i128::from(bits);
        let power = match scale {
            1 if shift.range().low >= 0 && exponent.range().high <= 64 => shift.pow2(),
            _ if scale == 1 << bits => scaled.clone(),
            _ => return None,
        };
        Some(Multiplier { divisor, power })
    }

    /// Claim (Granlund and Montgomery): let `w` be `2^bits`, `m` a multiplier for `1 <= d < w` and the power `p`, and
    /// `0 <= n < w/2`. If `c*d <= p < (c+1)*d` and `d <= 2*p`, where `c` is 0 or 1, then
    /// `(n * (m mod w) / w + c*n) / p = n / d`, and the dividend is below `w`.
    ///
    /// Why: the bounds on `p` make `m = c*w + m mod w`, so the left side is `n*m / (w*p)`. And `m*d` exceeds `w*p` by at
    /// most `d`, so that fraction exceeds `n/d` by less than `1/d`, which is too little to reach the next whole number.
    pub(super) fn div_by_multiplier(&self, power: &Term, bounds: &dyn Bounds) -> Option<Term> {
        let sum = if self.kind() == TermKind::Mod { &self.operands()[0] } else { self };
        sum.monomials().filter(|(part, scale)| part.kind() == TermKind::Div && *scale == 1).find_map(|(high, _)| {
            let product = &high.operands()[0];
            let reduced = high.operands()[1].constant()?;
            let low_bits =
                product.atoms().find(|atom| atom.kind() == TermKind::Mod && atom.is_low_bits_of_multiplier())?;
            let word = low_bits.modulus().filter(|it| it.count_ones() == 1 && it % reduced == 0)?;
            let Multiplier { divisor, power: own } = low_bits.operands()[0].as_multiplier(word.ilog2())?;
            // A factor that the number shares with the word has been cancelled.
            let (number, rest) = product.split_by(low_bits);
            let number = number * (word / reduced);
            let is_added = match sum - high {
                added if added.is_false() && sum == self => false,
                added if added == number && sum == self => true,
                added if self.modulus() == Some(word) && (&added - &number).congruent(word).is_false() => true,
                _ => return None,
            };
            let naturals = [number.clone(), -&number + (word / 2 - 1), divisor - 1, -divisor + (word - 1)];
            let mut naturals = naturals.into_iter().chain(margins(divisor, power, is_added));
            (own == *power && rest.is_false() && naturals.all(|it| bounds.is_non_negative(&it)))
                .then(|| number.div_within(divisor, bounds))
        })
    }

    pub fn is_low_bits_of_multiplier(&self) -> bool {
        self.modulus().is_some_and(|word| self.operands()[0].as_multiplier(word.ilog2()).is_some())
    }
}

/// What must not be negative for the shift to suit the divisor. `is_added` is whether the number joins the high half.
pub fn margins(divisor: &Term, power: &Term, is_added: bool) -> [Term; 2] {
    if is_added { [power - divisor, divisor * 2 - power - 1] } else { [power * 2 - divisor, divisor - power - 1] }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;
    use crate::ir::{Axis, ParameterId};
    use crate::solve::FactBase;
    use crate::term::{Anywhere, Interval, SymbolName};

    /// For words of 6 bits, wherever the facts hold, and also with facts too weak for the rule.
    #[test]
    fn a_quotient_keeps_its_value() {
        const WORD: i128 = 64;
        let [divisor, shift] = [(0, Interval::new(1, WORD - 1)), (1, Interval::new(0, 6))]
            .map(|(id, range)| Term::variable(SymbolName::Parameter(ParameterId::new(id)), range));
        let power = shift.pow2();
        let mut recognised = 0;
        for (is_added, rounding, most, dropped) in iproduct!([false, true], -1..=0, [WORD / 2 - 1, WORD - 1], 0..3) {
            let number = Term::variable(SymbolName::ThreadId(Axis::X), Interval::new(0, most));
            let multiplier = ((&power * WORD + rounding).div(&divisor) + 1).modulo(&WORD.into());
            let high = (&number * multiplier).div(&WORD.into());
            let sum = if is_added { (high + &number).modulo(&WORD.into()) } else { high };
            let kept = margins(&divisor, &power, is_added).into_iter().enumerate().filter(|(at, _)| *at != dropped);
            let facts = Term::all(kept.map(|(_, margin)| margin.non_negative()));
            let plain = sum.div_within(&power, &Anywhere);
            let simpler = sum.div_within(&power, &FactBase::of(&facts));
            recognised += usize::from(simpler == number.div(&divisor));
            for (n, d, s) in iproduct!(0..=most, 1..WORD, 0..=6) {
                let value_of = |symbol: &Term, _: &[i128]| {
                    if *symbol == number {
                        n
                    } else if *symbol == divisor {
                        d
                    } else {
                        s
                    }
                };
                if facts.evaluate(&value_of) == Some(1) {
                    assert_eq!(simpler.evaluate(&value_of), plain.evaluate(&value_of), "{n} / {d} with shift {s}");
                }
            }
        }
        assert_eq!(recognised, 4);
    }
}
