//! Quotients, remainders and wrapping, with the rules that make them go away.

use itertools::Itertools;
use num_integer::Integer;

use super::{Anywhere, Bounds, Interval, Term, TermKind};

/// The residue that is nearest to 0, so that small negative numbers stay small.
fn nearest_residue(value: i128, modulus: i128) -> i128 {
    let residue = value.rem_euclid(modulus);
    if residue > modulus / 2 { residue - modulus } else { residue }
}

impl Term {
    pub fn div(&self, divisor: &Term) -> Term {
        self.div_within(divisor, &Anywhere)
    }

    pub fn modulo(&self, divisor: &Term) -> Term {
        self.modulo_within(divisor, &Anywhere)
    }

    pub fn wrap(&self, bits: u32) -> Term {
        self.wrap_within(bits, &Anywhere)
    }

    /// The quotient of C, which rounds toward 0. It is unspecified for a divisor of 0.
    pub fn truncated_div(&self, divisor: &Term, bounds: &dyn Bounds) -> Term {
        let by = |divisor: &Term| self.odd_extension(bounds, |magnitude| magnitude.div_within(divisor, bounds));
        divisor.odd_extension(bounds, by)
    }

    pub fn truncated_rem(&self, divisor: &Term, bounds: &dyn Bounds) -> Term {
        let divisor = divisor.non_negative_within(bounds).select(divisor, &-divisor);
        self.odd_extension(bounds, |magnitude| magnitude.modulo_within(&divisor, bounds))
    }

    /// Applies `function` to the magnitude, and gives the result this term's sign.
    fn odd_extension(&self, bounds: &dyn Bounds, function: impl Fn(&Term) -> Term) -> Term {
        let positive = self.non_negative_within(bounds);
        if positive.is_true() { function(self) } else { positive.select(&function(self), &-function(&-self)) }
    }

    pub fn div_within(&self, divisor: &Term, bounds: &dyn Bounds) -> Term {
        if let Some(divisor) = divisor.constant() {
            return self.div_constant(divisor.max(1), bounds);
        }
        if let Some(quotient) =
            (divisor.kind() == TermKind::Pow2).then(|| self.div_by_multiplier(divisor, bounds)).flatten()
        {
            return quotient;
        }
        match self.split_by_positive(divisor, bounds) {
            Some((whole, rest)) if rest.lies_below(divisor, bounds) => whole,
            Some((whole, rest)) => whole + rest.div_by_positive(divisor, bounds),
            None => Term::node(TermKind::Div, [self.clone(), divisor.clone()]),
        }
    }

    pub fn modulo_within(&self, divisor: &Term, bounds: &dyn Bounds) -> Term {
        if let Some(divisor) = divisor.constant() {
            return self.mod_constant(divisor.max(1), bounds);
        }
        match self.split_by_positive(divisor, bounds) {
            Some((_, rest)) if rest.lies_below(divisor, bounds) => rest,
            Some((_, rest)) => rest.modulo_positive(divisor, bounds),
            None => Term::node(TermKind::Mod, [self.clone(), divisor.clone()]),
        }
    }

    pub fn wrap_within(&self, bits: u32, bounds: &dyn Bounds) -> Term {
        let modulus = 1 << bits;
        if Interval::signed(bits).covers(bounds.range(self)) {
            return self.clone();
        }
        let value = self.congruent(modulus);
        if let Some(window) = (&value + modulus / 2).window(modulus, bounds) {
            return value - window * modulus;
        }
        match value.digits(modulus, bounds) {
            Some((high, radix, low)) => high.wrap_within(bits - radix.trailing_zeros(), bounds) * radix + low,
            None => Term::node(TermKind::Wrap(bits), [value]),
        }
    }

    /// A simple term that is congruent to this one.
    ///
    /// Claim: in a monomial with coefficient `c`, a factor `x mod m` may become `x` if `modulus` divides `c * m`,
    /// since the two differ by a multiple of `m`.
    pub fn congruent(&self, modulus: i128) -> Term {
        let strip = |factor: &Term, scale: i128| {
            let inner = factor.modulus()?.checked_mul(scale)?;
            (inner % modulus == 0).then(|| factor.operands()[0].clone())
        };
        let strips = |(part, scale): (&Term, i128)| part.factors().iter().any(|factor| strip(factor, scale).is_some());
        if self.monomials().any(strips) {
            let parts = self.monomials().map(|(part, scale)| {
                let factors =
                    part.factors().iter().map(|factor| strip(factor, scale).unwrap_or_else(|| factor.clone()));
                factors.fold(Term::from(scale), |product, factor| product * factor)
            });
            return parts.fold(Term::from(self.constant_term()), |sum, part| sum + part).congruent(modulus);
        }
        let is_reduced = |value: i128| nearest_residue(value, modulus) == value;
        if is_reduced(self.constant_term()) && self.monomials().all(|(_, scale)| is_reduced(scale)) {
            return self.clone();
        }
        self.rescaled(nearest_residue(self.constant_term(), modulus), |_, scale| nearest_residue(scale, modulus))
    }

    /// Of a `Mod` by a constant or a `Wrap`: the number modulo which it equals its operand.
    pub fn modulus(&self) -> Option<i128> {
        match self.kind() {
            TermKind::Mod => self.operands()[1].constant(),
            TermKind::Wrap(bits) => Some(1 << bits),
            _ => None,
        }
    }

    /// Gives the quotients of one dividend one form, however the source nests them: a constant divides first, and then
    /// the product of all other divisors.
    ///
    /// Claim: `(x / a) / b = x / (a*b)` for positive `a` and `b`.
    fn div_by_positive(&self, divisor: &Term, bounds: &dyn Bounds) -> Term {
        match (self.as_symbolic_quotient(bounds), divisor.known_divisor()) {
            (Some((dividend, first)), _) => dividend.div_within(&(first * divisor), bounds),
            (None, scale @ 2..) => {
                self.div_constant(scale, bounds).div_within(&divisor.divide_coefficients(scale), bounds)
            }
            (None, _) => Term::node(TermKind::Div, [self.clone(), divisor.clone()]),
        }
    }

    /// Its dividend and its positive divisor. A shift is left alone, since its cases are split.
    fn as_symbolic_quotient(&self, bounds: &dyn Bounds) -> Option<(&Term, &Term)> {
        let (TermKind::Div, [dividend, divisor]) = (self.kind(), self.operands()) else { return None };
        let is_plain = divisor.constant().is_none() && divisor.atoms().all(|it| it.kind() != TermKind::Pow2);
        (is_plain && bounds.range(divisor).low >= 1).then_some((dividend, divisor))
    }

    /// Claim: `(x mod (a*b)) mod a = x mod a` for positive `a` and `b`.
    fn modulo_positive(&self, divisor: &Term, bounds: &dyn Bounds) -> Term {
        match (self.kind(), self.operands()) {
            (TermKind::Mod, [dividend, first])
                if bounds.range(first).low >= 1 && first.split_by(divisor).1.is_false() =>
            {
                dividend.modulo_within(divisor, bounds)
            }
            _ => Term::node(TermKind::Mod, [self.clone(), divisor.clone()]),
        }
    }

    fn split_by_positive(&self, divisor: &Term, bounds: &dyn Bounds) -> Option<(Term, Term)> {
        if !bounds.is_non_negative(&(divisor - 1)) {
            return None;
        }
        let (whole, rest) = self.split_by(divisor);
        let simpler = rest.monomials().len() < self.monomials().len() && bounds.is_non_negative(&rest);
        Some(if simpler { (whole, rest) } else { (0.into(), self.clone()) })
    }

    fn lies_below(&self, limit: &Term, bounds: &dyn Bounds) -> bool {
        bounds.is_non_negative(self) && bounds.is_non_negative(&(limit - self - 1))
    }

    /// The quotient, if it is the same for all values.
    fn window(&self, divisor: i128, bounds: &dyn Bounds) -> Option<i128> {
        let windows = bounds.range(self).divided_by(Interval::point(divisor));
        windows.single().or_else(|| (windows.contains(0) && self.lies_below(&divisor.into(), bounds)).then_some(0))
    }

    /// Writes it as `high * radix + low`, where `radix` divides `modulus` and `0 <= low < radix`.
    fn digits(&self, modulus: i128, bounds: &dyn Bounds) -> Option<(Term, i128, Term)> {
        let radixes =
            self.monomials().map(|(_, scale)| scale.gcd(&modulus)).filter(|radix| (2..modulus).contains(radix));
        radixes.sorted_unstable().dedup().collect_vec().into_iter().rev().find_map(|radix| {
            let (high, low) = self.split_by(&radix.into());
            let carry = bounds.range(&low).divided_by(Interval::point(radix)).single()?;
            Some((high + carry, radix, low - carry.checked_mul(radix)?))
        })
    }

    /// Claim: `(q*d + r) / d = q + r / d`. And if `r = high*k + low`, where `k` divides `d` and `0 <= low < k`, then
    /// `r / d = high / (d/k)`, since `low` cannot reach the next multiple of `k`.
    fn div_constant(&self, divisor: i128, bounds: &dyn Bounds) -> Term {
        let (whole, rest) = self.split_by(&divisor.into());
        let carry = rest.constant_term() / divisor;
        let whole = whole + carry;
        let rest = rest - carry * divisor;
        if let Some(window) = rest.window(divisor, bounds) {
            return whole + window;
        }
        if let Some((high, radix, _)) = rest.digits(divisor, bounds) {
            return whole + high.div_constant(divisor / radix, bounds);
        }
        whole + rest.nested_div(divisor, bounds).unwrap_or_else(|| Term::node(TermKind::Div, [rest, divisor.into()]))
    }

    /// Claim: for positive constants, `(x/a + c) / d = (x + a*c) / (a*d)`, and `(x mod m) / d = (x/d) mod (m/d)` if
    /// `d` divides `m`.
    fn nested_div(&self, divisor: i128, bounds: &dyn Bounds) -> Option<Term> {
        if let Some(quotient) = self.div_by_reciprocal(divisor, bounds) {
            return Some(quotient);
        }
        if let Some((dividend, first)) = self.as_symbolic_quotient(bounds) {
            return Some(dividend.div_within(&(first * divisor), bounds));
        }
        let (atom, 1) = self.monomials().exactly_one().ok()? else { return None };
        let [value, inner] = atom.operands() else { return None };
        let inner = inner.constant()?;
        match atom.kind() {
            TermKind::Div => {
                let both = inner.checked_mul(divisor).filter(|both| *both < 1 << 100)?;
                Some((value + Term::from(inner) * self.constant_term()).div_constant(both, bounds))
            }
            TermKind::Mod if self.constant_term() == 0 && inner % divisor == 0 => {
                Some(value.div_constant(divisor, bounds).mod_constant(inner / divisor, bounds))
            }
            _ => None,
        }
    }

    /// Compilers divide by multiplying with a rounded reciprocal and shifting. This undoes that.
    ///
    /// Claim (Granlund and Montgomery): `x*r / d = x / m` for `m = ceil(d/r)`, if `x >= 0` and `(r*m - d) * x < d`.
    /// Then `x*r/d` exceeds `x/m` by less than `1/m`, which is too little to reach the next whole number.
    fn div_by_reciprocal(&self, divisor: i128, bounds: &dyn Bounds) -> Option<Term> {
        let reciprocal = Some(self.known_divisor()).filter(|reciprocal| *reciprocal > 16)?;
        let value = self.divide_coefficients(reciprocal);
        let meant = Integer::div_ceil(&divisor, &reciprocal);
        let range = bounds.range(&value);
        let error = (reciprocal.checked_mul(meant)? - divisor).checked_mul(range.upper_bound()?)?;
        (range.low >= 0 && error < divisor).then(|| value.div_constant(meant, bounds))
    }

    /// Claim: with digits as for a quotient, `(high*k + low) mod m = (high mod (m/k))*k + low`.
    fn mod_constant(&self, modulus: i128, bounds: &dyn Bounds) -> Term {
        if Interval::new(0, modulus - 1).covers(bounds.range(self)) {
            return self.clone();
        }
        let value = self.congruent(modulus);
        if let Some(window) = value.window(modulus, bounds) {
            return value - Term::from(window) * modulus;
        }
        match value.digits(modulus, bounds) {
            Some((high, radix, low)) => high.mod_constant(modulus / radix, bounds) * radix + low,
            None => Term::node(TermKind::Mod, [value, modulus.into()]),
        }
    }
}
