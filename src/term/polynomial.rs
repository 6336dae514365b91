//! Sums and products. A sum lists distinct monomials in order, and a monomial lists its atoms in order.
//!
//! Where multiplying out would overflow or grow too large, the operands stay nested: exact, but opaque.

use std::sync::LazyLock;

use num_integer::Integer;
use smallvec::SmallVec;

use super::{Kind, Operands, Scales, Term};

const MOST_PARTS: usize = 96;
const MOST_FACTORS: usize = 6;
/// Leaves room to negate a coefficient and to add a few.
const LARGEST: i128 = 1 << 124;

static SMALL: LazyLock<[Term; 3]> = LazyLock::new(|| [-1, 0, 1].map(|value| Term::node(Kind::Sum(value), [])));

fn tame(value: Option<i128>) -> Option<i128> {
    value.filter(|value| (-LARGEST..=LARGEST).contains(value))
}

impl From<i128> for Term {
    fn from(value: i128) -> Term {
        match value {
            -1..=1 => SMALL[(value + 1) as usize].clone(),
            _ if tame(Some(value)).is_some() => Term::node(Kind::Sum(value), []),
            _ => {
                let high = Term::node(Kind::Product, [Term::from(value >> 64), Term::from(1 << 64)]);
                high + (value & i128::from(u64::MAX))
            }
        }
    }
}

impl Term {
    pub fn constant(&self) -> Option<i128> {
        self.operands().is_empty().then(|| if let Kind::Sum(value) = self.kind() { Some(value) } else { None })?
    }

    /// The part of a sum that is a plain number.
    pub fn offset(&self) -> i128 {
        if let Kind::Sum(constant) = self.kind() { constant } else { 0 }
    }

    /// The monomials and their coefficients. What is no sum is its own single part.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = (&Term, i128)> + Clone {
        let (terms, scales) = match self.kind() {
            Kind::Sum(_) => (self.operands(), &self.0.scales[..]),
            _ => (std::slice::from_ref(self), &[1][..]),
        };
        terms.iter().zip(scales.iter().copied())
    }

    /// The atoms of a monomial.
    pub fn factors(&self) -> &[Term] {
        if self.kind() == Kind::Product { self.operands() } else { std::slice::from_ref(self) }
    }

    /// The atoms of all its monomials, with repeats.
    pub fn atoms(&self) -> impl Iterator<Item = &Term> {
        self.parts().flat_map(|(part, _)| part.factors())
    }

    pub fn coefficient(&self, monomial: &Term) -> i128 {
        self.parts().find(|(part, _)| *part == monomial).map_or(0, |(_, scale)| scale)
    }

    /// The greatest common divisor of the coefficients, which is 0 for a constant.
    pub fn content(&self) -> i128 {
        self.parts().fold(0, |divisor, (_, scale)| if divisor == 1 { 1 } else { divisor.gcd(&scale) })
    }

    /// A number that divides each of its values. It is 0 for 0.
    pub fn known_divisor(&self) -> i128 {
        self.content().gcd(&self.offset())
    }

    pub fn sum<'a>(constant: i128, terms: impl IntoIterator<Item = (&'a Term, i128)>) -> Term {
        let terms: SmallVec<[_; 8]> = terms.into_iter().collect();
        Self::flat_sum(constant, &terms).unwrap_or_else(|| {
            let parts = terms.iter().map(|&(term, scale)| Term::node(Kind::Product, [term.clone(), scale.into()]));
            let operands: Operands = parts.chain([Term::node(Kind::Product, [constant.into(), 1.into()])]).collect();
            let scales = Scales::from_elem(1, operands.len());
            Term::node(Kind::Product, [Term::scaled_node(Kind::Sum(0), operands, scales), 1.into()])
        })
    }

    fn flat_sum(mut constant: i128, terms: &[(&Term, i128)]) -> Option<Term> {
        let mut parts = SmallVec::<[(&Term, i128); 12]>::new();
        for &(term, scale) in terms {
            constant = constant.checked_add(term.offset().checked_mul(scale)?)?;
            for (part, inner) in term.parts() {
                parts.push((part, inner.checked_mul(scale)?));
            }
        }
        parts.sort_unstable_by(|a, b| a.0.cmp(b.0));
        let (mut operands, mut scales) = (Operands::new(), Scales::new());
        for run in parts.chunk_by(|a, b| a.0 == b.0) {
            let scale = tame(run.iter().try_fold(0_i128, |sum, (_, scale)| sum.checked_add(*scale)))?;
            if scale != 0 {
                operands.push(run[0].0.clone());
                scales.push(scale);
            }
        }
        match (tame(Some(constant))?, &scales[..]) {
            (_, []) => Some(constant.into()),
            (0, [1]) => operands.pop(),
            _ => Some(Term::scaled_node(Kind::Sum(constant), operands, scales)),
        }
    }

    /// The sum of `constant` and the parts, each with the coefficient that `scale` gives it.
    pub fn rescaled(&self, constant: i128, scale: impl Fn(&Term, i128) -> i128) -> Term {
        Term::sum(constant, self.parts().map(|(part, old)| (part, scale(part, old))))
    }

    /// Divides by a number that divides every coefficient, rounding the constant down.
    pub fn shrunk(&self, divisor: i128) -> Term {
        if divisor == 1 {
            return self.clone();
        }
        self.rescaled(Integer::div_floor(&self.offset(), &divisor), |_, scale| scale / divisor)
    }

    fn monomial(mut factors: Operands) -> Term {
        factors.sort_unstable();
        match &factors[..] {
            [] => 1.into(),
            [single] => single.clone(),
            _ => Term::node(Kind::Product, factors),
        }
    }

    fn product(&self, other: &Term) -> Term {
        if let Some(scale) = other.constant() {
            return Term::sum(0, [(self, scale)]);
        }
        if let Some(scale) = self.constant() {
            return Term::sum(0, [(other, scale)]);
        }
        self.expanded(other).unwrap_or_else(|| Term::monomial([self.clone(), other.clone()].into_iter().collect()))
    }

    fn expanded(&self, other: &Term) -> Option<Term> {
        if self.parts().len() * other.parts().len() > MOST_PARTS {
            return None;
        }
        let mut parts = Vec::new();
        for (a, a_scale) in self.parts() {
            for (b, b_scale) in other.parts() {
                let factors: Operands = a.factors().iter().chain(b.factors()).cloned().collect();
                let scale = a_scale.checked_mul(b_scale).filter(|_| factors.len() <= MOST_FACTORS)?;
                parts.push((Term::monomial(factors), scale));
            }
            parts.push((a.clone(), a_scale.checked_mul(other.offset())?));
        }
        parts.push((other.clone(), self.offset()));
        Self::flat_sum(0, &parts.iter().map(|(part, scale)| (part, *scale)).collect::<Vec<_>>())
    }

    /// The monomial that `divisor` must be multiplied by to give this one.
    pub fn without(&self, divisor: &Term) -> Option<Term> {
        let (mine, theirs) = (self.factors(), divisor.factors());
        if !theirs.iter().all(|factor| mine.contains(factor)) {
            return None;
        }
        let mut rest: Operands = mine.iter().cloned().collect();
        for factor in theirs {
            rest.remove(rest.iter().position(|candidate| candidate == factor)?);
        }
        Some(Term::monomial(rest))
    }

    /// A quotient and a remainder with `self == quotient * divisor + remainder`, by long division.
    pub fn split_by(&self, divisor: &Term) -> (Term, Term) {
        let Some((lead, lead_scale)) = divisor.parts().max_by_key(|(part, _)| part.factors().len()) else {
            let divisor = divisor.offset().max(1);
            let quotient = self.rescaled(0, |_, scale| if scale % divisor == 0 { scale / divisor } else { 0 });
            return (quotient.clone(), self - quotient * divisor);
        };
        let multiples: Vec<_> = (self.parts().filter(|(_, scale)| scale % lead_scale == 0))
            .filter_map(|(part, scale)| Some((part.without(lead)?, scale / lead_scale)))
            .collect();
        let quotient = Term::sum(0, multiples.iter().map(|(part, scale)| (part, *scale)));
        let remainder = self - &quotient * divisor;
        (quotient, remainder)
    }
}

/// Implements an operator for terms and references to them, and with a number on the right.
macro_rules! operator {
    ($trait:ident, $method:ident, |$a:ident, $b:ident| $terms:expr, $number:expr) => {
        impl std::ops::$trait<&Term> for &Term {
            type Output = Term;
            fn $method(self, $b: &Term) -> Term {
                let $a = self;
                $terms
            }
        }
        impl std::ops::$trait<i128> for &Term {
            type Output = Term;
            fn $method(self, $b: i128) -> Term {
                let $a = self;
                $number
            }
        }
        impl std::ops::$trait<Term> for &Term {
            type Output = Term;
            fn $method(self, other: Term) -> Term {
                self.$method(&other)
            }
        }
        impl<T> std::ops::$trait<T> for Term
        where
            for<'a> &'a Term: std::ops::$trait<T, Output = Term>,
        {
            type Output = Term;
            fn $method(self, other: T) -> Term {
                (&self).$method(other)
            }
        }
    };
}

operator!(Add, add, |a, b| Term::sum(0, [(a, 1), (b, 1)]), Term::sum(b, [(a, 1)]));
operator!(Sub, sub, |a, b| Term::sum(0, [(a, 1), (b, -1)]), Term::sum(0, [(a, 1), (&b.into(), -1)]));
operator!(Mul, mul, |a, b| a.product(b), Term::sum(0, [(a, b)]));

impl std::ops::Neg for &Term {
    type Output = Term;

    fn neg(self) -> Term {
        Term::sum(0, [(self, -1)])
    }
}

impl std::ops::Neg for Term {
    type Output = Term;

    fn neg(self) -> Term {
        -&self
    }
}
