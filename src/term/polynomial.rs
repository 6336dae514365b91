//! Sums and products. A sum lists distinct monomials in order, and a monomial lists its atoms in order.
//!
//! Where multiplying out would overflow or grow too large, the operands stay nested: exact, but opaque.

use std::sync::LazyLock;

use num_integer::Integer;
use smallvec::SmallVec;

use super::interval::checked_product;
use super::{Operands, Scales, Term, TermKind};

const MOST_MONOMIALS: usize = 96;
const MOST_FACTORS: usize = 6;
/// Leaves room to negate a coefficient and to add a few.
const LARGEST: i128 = 1 << 124;

/// They are not metered, since which thread builds them differs from run to run.
static SMALL: LazyLock<[Term; 3]> = LazyLock::new(|| {
    [-1, 0, 1].map(|value| Term::unmetered_node(TermKind::Sum(value), Operands::new(), Scales::new()))
});

fn if_small(value: Option<i128>) -> Option<i128> {
    value.filter(|value| (-LARGEST..=LARGEST).contains(value))
}

impl From<i128> for Term {
    fn from(value: i128) -> Term {
        match value {
            -1..=1 => SMALL[(value + 1) as usize].clone(),
            _ if if_small(Some(value)).is_some() => Term::node(TermKind::Sum(value), []),
            _ => {
                let high = Term::node(TermKind::Product, [Term::from(value >> 64), Term::from(1 << 64)]);
                high + (value & i128::from(u64::MAX))
            }
        }
    }
}

impl Term {
    pub fn constant(&self) -> Option<i128> {
        self.operands().is_empty().then(|| if let TermKind::Sum(value) = self.kind() { Some(value) } else { None })?
    }

    /// It is 0 for a term that is no sum.
    pub fn constant_term(&self) -> i128 {
        if let TermKind::Sum(constant) = self.kind() { constant } else { 0 }
    }

    /// The monomials and their coefficients. What is no sum is its own single monomial.
    pub fn monomials(&self) -> impl ExactSizeIterator<Item = (&Term, i128)> + Clone {
        let (terms, scales) = match self.kind() {
            TermKind::Sum(_) => (self.operands(), &self.0.scales[..]),
            _ => (std::slice::from_ref(self), &[1][..]),
        };
        terms.iter().zip(scales.iter().copied())
    }

    /// The atoms of a monomial.
    pub fn factors(&self) -> &[Term] {
        if self.kind() == TermKind::Product { self.operands() } else { std::slice::from_ref(self) }
    }

    /// The atoms of all its monomials, with repeats.
    pub fn atoms(&self) -> impl Iterator<Item = &Term> {
        self.monomials().flat_map(|(part, _)| part.factors())
    }

    pub fn coefficient(&self, monomial: &Term) -> i128 {
        self.monomials().find(|(part, _)| *part == monomial).map_or(0, |(_, scale)| scale)
    }

    /// The greatest common divisor of the coefficients, which is 0 for a constant.
    pub fn content(&self) -> i128 {
        let scales = self.monomials().map(|(_, scale)| scale.abs());
        if scales.clone().any(|scale| scale == 1) { 1 } else { scales.reduce(|a, b| a.gcd(&b)).unwrap_or(0) }
    }

    /// A number that divides each of its values. It is 0 for 0.
    pub fn known_divisor(&self) -> i128 {
        self.content().gcd(&self.constant_term())
    }

    pub fn sum<'a>(constant: i128, terms: impl IntoIterator<Item = (&'a Term, i128)>) -> Term {
        Self::sum_of(constant, &terms.into_iter().collect::<SmallVec<[_; 8]>>())
    }

    fn sum_of(constant: i128, terms: &[(&Term, i128)]) -> Term {
        if let (0, [(term, 1)]) = (constant, terms) {
            return (*term).clone();
        }
        Self::flat_sum(constant, terms).unwrap_or_else(|| {
            let parts = terms.iter().map(|&(term, scale)| Term::node(TermKind::Product, [term.clone(), scale.into()]));
            let operands: Operands =
                parts.chain([Term::node(TermKind::Product, [constant.into(), 1.into()])]).collect();
            let scales = Scales::from_elem(1, operands.len());
            Term::node(TermKind::Product, [Term::scaled_node(TermKind::Sum(0), operands, scales), 1.into()])
        })
    }

    fn flat_sum(mut constant: i128, terms: &[(&Term, i128)]) -> Option<Term> {
        let mut parts = SmallVec::<[(&Term, i128); 24]>::new();
        for &(term, scale) in terms {
            constant = constant.checked_add(checked_product(term.constant_term(), scale)?)?;
            for (part, inner) in term.monomials() {
                parts.push((part, checked_product(inner, scale)?));
            }
        }
        parts.sort_unstable_by(|a, b| a.0.cmp(b.0));
        let mut operands = Operands::with_capacity(parts.len());
        let mut scales = Scales::with_capacity(parts.len());
        for run in parts.chunk_by(|a, b| a.0 == b.0) {
            let scale = if_small(run.iter().try_fold(0_i128, |sum, (_, scale)| sum.checked_add(*scale)))?;
            if scale != 0 {
                operands.push(run[0].0.clone());
                scales.push(scale);
            }
        }
        match (if_small(Some(constant))?, &scales[..]) {
            (_, []) => Some(constant.into()),
            (0, [1]) => operands.pop(),
            _ => Some(Term::scaled_node(TermKind::Sum(constant), operands, scales)),
        }
    }

    /// The sum of `constant` and the monomials, each with the coefficient that `scale` gives it.
    pub fn rescaled(&self, constant: i128, scale: impl Fn(&Term, i128) -> i128) -> Term {
        Term::sum(constant, self.monomials().map(|(part, old)| (part, scale(part, old))))
    }

    /// Divides by a number that divides every coefficient, rounding the constant down.
    pub fn divide_coefficients(&self, divisor: i128) -> Term {
        if divisor == 1 {
            return self.clone();
        }
        self.rescaled(Integer::div_floor(&self.constant_term(), &divisor), |_, scale| scale / divisor)
    }

    fn monomial(mut factors: Operands) -> Term {
        factors.sort_unstable();
        match &factors[..] {
            [] => 1.into(),
            [single] => single.clone(),
            _ => Term::node(TermKind::Product, factors),
        }
    }

    fn product(&self, other: &Term) -> Term {
        if let Some(scale) = other.constant() {
            return self * scale;
        }
        if let Some(scale) = self.constant() {
            return other * scale;
        }
        self.expanded(other).unwrap_or_else(|| Term::monomial([self.clone(), other.clone()].into_iter().collect()))
    }

    fn expanded(&self, other: &Term) -> Option<Term> {
        if self.monomials().len() * other.monomials().len() > MOST_MONOMIALS {
            return None;
        }
        let mut parts = Vec::new();
        for (a, a_scale) in self.monomials() {
            for (b, b_scale) in other.monomials() {
                let factors: Operands = a.factors().iter().chain(b.factors()).cloned().collect();
                let scale = a_scale.checked_mul(b_scale).filter(|_| factors.len() <= MOST_FACTORS)?;
                parts.push((Term::monomial(factors), scale));
            }
            parts.push((a.clone(), a_scale.checked_mul(other.constant_term())?));
        }
        parts.push((other.clone(), self.constant_term()));
        Self::flat_sum(0, &parts.iter().map(|(part, scale)| (part, *scale)).collect::<Vec<_>>())
    }

    /// The monomial that `divisor` must be multiplied by to give this one.
    pub fn without(&self, divisor: &Term) -> Option<Term> {
        if self == divisor {
            return Some(1.into());
        }
        let mine = self.factors();
        let theirs = divisor.factors();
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
        let Some((lead, lead_scale)) = divisor.monomials().max_by_key(|(part, _)| part.factors().len()) else {
            let divisor = divisor.constant_term().max(1);
            let quotient = self.rescaled(0, |_, scale| if scale % divisor == 0 { scale / divisor } else { 0 });
            return (quotient.clone(), self - quotient * divisor);
        };
        let multiples: Vec<_> = (self.monomials().filter(|(_, scale)| scale % lead_scale == 0))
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

operator!(Add, add, |a, b| Term::sum_of(0, &[(a, 1), (b, 1)]), Term::sum_of(b, &[(a, 1)]));
operator!(
    Sub,
    sub,
    |a, b| Term::sum_of(0, &[(a, 1), (b, -1)]),
    b.checked_neg().map_or_else(|| a - Term::from(b), |b| a + b)
);
operator!(Mul, mul, |a, b| a.product(b), Term::sum_of(0, &[(a, b)]));

impl std::ops::Neg for &Term {
    type Output = Term;

    fn neg(self) -> Term {
        self * -1
    }
}

impl std::ops::Neg for Term {
    type Output = Term;

    fn neg(self) -> Term {
        -&self
    }
}
