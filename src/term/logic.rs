//! Comparisons, connectives and choices. A disjunction is a negated conjunction, so negation is free.

use itertools::Itertools;
use num_integer::Integer;

use super::{Anywhere, Bounds, Interval, Term, TermKind};

/// A comparison with a minimum becomes one with each side, unless those may be minima many times over.
const DEEPEST_MINIMUM: u32 = 8;

impl std::ops::Not for &Term {
    type Output = Term;

    fn not(self) -> Term {
        match (self.kind(), self.operands()) {
            (TermKind::Not, [inner]) => inner.clone(),
            (TermKind::NonNegative, [value]) => Term::node(TermKind::NonNegative, [Term::sum(-1, [(value, -1)])]),
            (TermKind::Zero | TermKind::All, _) => Term::node(TermKind::Not, [self.clone()]),
            _ => self.is_zero(),
        }
    }
}

impl std::ops::Not for Term {
    type Output = Term;

    fn not(self) -> Term {
        !&self
    }
}

impl Term {
    pub fn truth(value: bool) -> Term {
        i128::from(value).into()
    }

    pub fn is_true(&self) -> bool {
        self.constant() == Some(1)
    }

    pub fn is_false(&self) -> bool {
        self.constant() == Some(0)
    }

    pub fn is_condition(&self) -> bool {
        matches!(self.kind(), TermKind::NonNegative | TermKind::Zero | TermKind::Not | TermKind::All)
            || self.is_true()
            || self.is_false()
    }

    pub fn non_negative(&self) -> Term {
        self.non_negative_within(&Anywhere)
    }

    pub fn is_zero(&self) -> Term {
        self.zero_within(&Anywhere)
    }

    pub fn equals(&self, other: &Term) -> Term {
        if self == other { Term::truth(true) } else { (self - other).is_zero() }
    }

    pub fn at_most(&self, other: &Term) -> Term {
        (other - self).non_negative()
    }

    pub fn below(&self, other: &Term) -> Term {
        Term::sum(-1, [(other, 1), (self, -1)]).non_negative()
    }

    pub fn lies_in(&self, range: Interval, bounds: &dyn Bounds) -> Term {
        if range.covers(bounds.range(self)) {
            return Term::truth(true);
        }
        let low = range.lower_bound().map(|low| (self - low).non_negative_within(bounds));
        Term::all(low.into_iter().chain(range.upper_bound().map(|high| (-self + high).non_negative_within(bounds))))
    }

    pub fn non_negative_within(&self, bounds: &dyn Bounds) -> Term {
        let range = bounds.range(self);
        if range.low >= 0 || range.high < 0 {
            return Term::truth(range.low >= 0);
        }
        if let Some(lifted) = self.compare_two_values(|value| value >= 0) {
            return lifted;
        }
        if let Ok((least, scale)) = self.monomials().filter(|(part, _)| part.kind() == TermKind::Min).exactly_one()
            && least.depth() < DEEPEST_MINIMUM
        {
            let rest = self - least * scale;
            let sides = least.operands().iter().map(|side| (side * scale + &rest).non_negative_within(bounds));
            return if scale > 0 { Term::all(sides) } else { Term::any(sides) };
        }
        let value = self.divide_coefficients(self.content().max(1));
        if bounds.is_non_negative(&value) {
            Term::truth(true)
        } else if bounds.is_non_negative(&Term::sum(-1, [(&value, -1)])) {
            Term::truth(false)
        } else {
            Term::node(TermKind::NonNegative, [value])
        }
    }

    pub fn zero_within(&self, bounds: &dyn Bounds) -> Term {
        let range = bounds.range(self);
        let content = self.content();
        if content == 0 || range.single().is_some() || !range.contains(0) || self.constant_term() % content != 0 {
            return Term::truth(range.single() == Some(0));
        }
        if let Some(lifted) = self.compare_two_values(|value| value == 0) {
            return lifted;
        }
        let leading_sign = self.monomials().next().map_or(1, |(_, scale)| scale.signum());
        let value = self.divide_coefficients(content * leading_sign);
        if value.range().width() == Some(1) {
            return if value.range().low == 0 { (-value).non_negative() } else { value.non_negative() };
        }
        value.zero_residue(bounds).unwrap_or_else(|| Term::node(TermKind::Zero, [value]))
    }

    /// Claim: `m` divides `c*x` exactly if it divides `x`, where `c` is coprime to `m` (Euclid's lemma). And the only
    /// multiple of `m` strictly between `-m` and `m` is 0.
    fn zero_residue(&self, bounds: &dyn Bounds) -> Option<Term> {
        let modulus = self.modulus()?;
        let value = &self.operands()[0];
        let factor = value.known_divisor();
        if factor > 1 && factor.gcd(&modulus) == 1 {
            return Some(value.divide_coefficients(factor).modulo_within(&modulus.into(), bounds).zero_within(bounds));
        }
        value.lies_in(Interval::new(1 - modulus, modulus - 1), bounds).is_true().then(|| value.zero_within(bounds))
    }

    /// A test of a term that one condition switches between two numbers is a test of that condition.
    fn compare_two_values(&self, test: impl Fn(i128) -> bool) -> Option<Term> {
        let (atom, scale) = self.monomials().exactly_one().ok()?;
        let (condition, a, b) = match (atom.kind(), atom.operands()) {
            (TermKind::If, [condition, a, b]) => (condition, a.constant()?, b.constant()?),
            _ if atom.is_condition() => (atom, 1, 0),
            _ => return None,
        };
        let outcome =
            |value: i128| Some(Term::truth(test(value.checked_mul(scale)?.checked_add(self.constant_term())?)));
        Some(condition.select(&outcome(a)?, &outcome(b)?))
    }

    /// The conditions whose conjunction it is.
    pub fn conjuncts(&self) -> &[Term] {
        match self.kind() {
            TermKind::All => self.operands(),
            _ if self.is_true() => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// Stops drawing conditions at the first that is false.
    pub fn all(conditions: impl IntoIterator<Item = Term>) -> Term {
        let mut flat = Vec::new();
        for condition in conditions {
            if condition.is_false() {
                return condition;
            }
            flat.extend_from_slice(condition.conjuncts());
        }
        flat.sort_unstable();
        flat.dedup();
        let holds = |term: &Term| flat.binary_search(term).is_ok();
        let is_denied = |term: &Term| match (term.kind(), term.operands()) {
            (TermKind::Not, [inner]) => inner.conjuncts().iter().all(holds),
            (TermKind::NonNegative, _) => flat.len() == 2 && holds(&!term),
            _ => false,
        };
        match &flat[..] {
            [] => Term::truth(true),
            [single] => single.clone(),
            _ if flat.iter().any(is_denied) => Term::truth(false),
            _ => Term::node(TermKind::All, flat),
        }
    }

    pub fn any(conditions: impl IntoIterator<Item = Term>) -> Term {
        !Term::all(conditions.into_iter().map(|condition| !condition))
    }

    pub fn and(&self, other: &Term) -> Term {
        match (self.is_true(), other.is_true() || self == other) {
            (true, _) => other.clone(),
            (_, true) => self.clone(),
            _ => Term::all([self.clone(), other.clone()]),
        }
    }

    pub fn or(&self, other: &Term) -> Term {
        !(!self).and(&!other)
    }

    pub fn implies(&self, other: &Term) -> Term {
        !self.and(&!other)
    }

    /// `a` where this condition holds, and `b` elsewhere.
    pub fn select(&self, a: &Term, b: &Term) -> Term {
        if self.is_true() || a == b {
            return a.clone();
        }
        if self.is_false() {
            return b.clone();
        }
        if a.is_condition() && b.is_condition() {
            return match (a.constant(), b.constant()) {
                (_, Some(0)) => self.and(a),
                (Some(0), _) => (!self).and(b),
                _ => self.implies(a).and(&self.or(b)),
            };
        }
        match (self.kind(), self.operands()) {
            (TermKind::Not, [inner]) => return inner.select(b, a),
            (TermKind::NonNegative, [test]) if [0, 1].iter().any(|slack| test + *slack == b - a) => {
                return a.minimum(b);
            }
            (TermKind::NonNegative, [test]) if [0, 1].iter().any(|slack| test + *slack == a - b) => {
                return a.maximum(b);
            }
            // If `test` divides `b - a`, the two are equal wherever it is 0.
            (TermKind::Zero, [test]) if (b - a).split_by(test).1.is_false() => return b.clone(),
            _ => {}
        }
        // What both sides share, such as a buffer's base or an alignment, stays in sight.
        let shared = a.rescaled(0, |part, scale| if b.coefficient(part) == scale { scale } else { 0 });
        let a = a - &shared;
        let b = b - &shared;
        let has_base = a.mentions(super::Role::Base) || b.mentions(super::Role::Base);
        let unit = if has_base { 1 } else { a.known_divisor().gcd(&b.known_divisor()).max(1) };
        shared
            + Term::node(TermKind::If, [self.clone(), a.divide_coefficients(unit), b.divide_coefficients(unit)]) * unit
    }

    pub fn minimum(&self, other: &Term) -> Term {
        self.min_within(other, &Anywhere)
    }

    pub fn maximum(&self, other: &Term) -> Term {
        -(-self).minimum(&-other)
    }

    pub fn min_within(&self, other: &Term, bounds: &dyn Bounds) -> Term {
        if bounds.is_non_negative(&(other - self)) {
            self.clone()
        } else if bounds.is_non_negative(&(self - other)) {
            other.clone()
        } else {
            Term::node(TermKind::Min, [self, other].into_iter().sorted().cloned())
        }
    }
}
