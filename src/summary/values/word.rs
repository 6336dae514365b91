//! A machine integer as a term. Wrapping is put off until the value is read as a number.

use crate::ir::Sign;
use crate::summary::path::{PathSegment, factor};
use crate::term::{Bounds, Interval, Role, Term};

/// All that it says of its value is void where the value is poison.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub bits: u32,
    /// Congruent to the value modulo `2^bits`. For one bit it is a condition.
    pub term: Term,
    pub exact: Exactness,
    /// It is not poison.
    pub defined: Term,
    /// What is known of the symbols in `term`, and is not on the path.
    pub facts: Term,
}

/// For each [`Sign`], whether a word's term is its value when that is read so.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exactness {
    signed: bool,
    unsigned: bool,
}

impl Exactness {
    pub const BOTH: Self = Self { signed: true, unsigned: true };
    pub const NEITHER: Self = Self { signed: false, unsigned: false };

    pub fn by(is_exact: impl Fn(Sign) -> bool) -> Self {
        Self { signed: is_exact(Sign::Signed), unsigned: is_exact(Sign::Unsigned) }
    }
}

impl std::ops::Index<Sign> for Exactness {
    type Output = bool;

    fn index(&self, sign: Sign) -> &bool {
        if sign == Sign::Signed { &self.signed } else { &self.unsigned }
    }
}

impl std::ops::IndexMut<Sign> for Exactness {
    fn index_mut(&mut self, sign: Sign) -> &mut bool {
        if sign == Sign::Signed { &mut self.signed } else { &mut self.unsigned }
    }
}

pub fn range_of(sign: Sign, bits: u32) -> Interval {
    if sign == Sign::Signed { Interval::signed(bits) } else { Interval::unsigned(bits) }
}

impl Word {
    pub fn new(bits: u32, term: Term) -> Self {
        let term = if bits == 1 && !term.is_condition() { !term.modulo(&2.into()).is_zero() } else { term };
        let exact = Exactness::by(|sign| range_of(sign, bits).covers(term.range()));
        Self { bits, term, exact, defined: Term::truth(true), facts: Term::truth(true) }
    }

    /// From a term that is known to be the value, read with this sign.
    pub fn exactly(sign: Sign, bits: u32, term: Term) -> Self {
        let mut word = Self::new(bits, term);
        if bits > 1 {
            word.exact = if word.term.range().low >= 0 && sign == Sign::Signed { Exactness::BOTH } else { word.exact };
            word.exact[sign] = true;
        }
        word
    }

    pub fn constant(bits: u32, value: i128) -> Self {
        Self::new(bits, Term::from(value).wrap(bits))
    }

    pub fn of_symbol(bits: u32, symbol: impl FnOnce(Interval) -> Term) -> Self {
        let term = symbol(Self::symbol_range(bits));
        Self::new(bits, if bits == 1 { (term - 1).non_negative() } else { term })
    }

    pub fn symbol_range(bits: u32) -> Interval {
        if bits == 1 { Interval::unsigned(1) } else { Interval::signed(bits) }
    }

    /// What a symbol of [`Self::symbol_range`] would be for this value.
    pub fn canonical(&self, bounds: &dyn Bounds) -> Term {
        if self.bits == 1 { self.term.clone() } else { self.read(Sign::Signed, bounds) }
    }

    pub fn is_exact(&self, sign: Sign) -> bool {
        self.exact[sign]
    }

    pub fn read(&self, sign: Sign, bounds: &dyn Bounds) -> Term {
        match sign {
            _ if self.is_exact(sign) => self.term.clone(),
            Sign::Signed if self.bits == 1 => -&self.term,
            Sign::Signed => self.term.wrap_within(self.bits, bounds),
            Sign::Unsigned => self.term.modulo_within(&(1 << self.bits).into(), bounds),
        }
    }

    /// What holds once the value has reached an address or a branch.
    pub fn use_condition(&self) -> PathSegment {
        PathSegment { test: Term::truth(true), fact: self.facts.clone(), defined: self.defined.clone() }
    }

    /// The number alone, without what is known of it.
    pub fn bare(&self) -> Self {
        Self { defined: Term::truth(true), facts: Term::truth(true), ..self.clone() }
    }

    /// The value is poison where the condition fails.
    pub fn defined_if(mut self, condition: &Term) -> Self {
        self.defined = self.defined.and(condition);
        self
    }

    pub fn with_fact(mut self, fact: &Term) -> Self {
        self.facts = self.facts.and(fact);
        self
    }

    /// Poison spreads from these operands, and their facts come along.
    pub fn inherit_poison<'a>(self, operands: impl IntoIterator<Item = &'a Word>) -> Self {
        operands.into_iter().fold(self, |word, operand| word.defined_if(&operand.defined).with_fact(&operand.facts))
    }

    pub fn select(condition: &Term, a: &Word, b: &Word, bounds: &dyn Bounds) -> Word {
        if condition.is_true() || a == b {
            return a.clone();
        }
        if condition.is_false() {
            return b.clone();
        }
        let is_pointer = [a, b].iter().any(|side| side.term.mentions(Role::Base));
        let votes = |sign: &Sign| [a, b].iter().filter(|side| side.is_exact(*sign)).count();
        let sign = [Sign::Unsigned, Sign::Signed].into_iter().max_by_key(votes).filter(|sign| votes(sign) > 0);
        let mut word = match sign.filter(|_| !is_pointer && a.bits > 1) {
            Some(sign) => Word::exactly(sign, a.bits, condition.select(&a.read(sign, bounds), &b.read(sign, bounds))),
            None => Word::new(a.bits, condition.select(&a.term, &b.term)),
        };
        if a.exact == Exactness::BOTH && b.exact == Exactness::BOTH {
            word.exact = Exactness::BOTH;
        }
        word.defined_if(&by_cases(condition, &a.defined, &b.defined))
            .with_fact(&by_cases(condition, &a.facts, &b.facts))
    }

    pub fn mapped(&self, map: &mut impl FnMut(&Term) -> Term) -> Word {
        let mut word =
            Word::new(self.bits, map(&self.term)).defined_if(&map(&self.defined)).with_fact(&map(&self.facts));
        word.exact = Exactness::by(|sign| word.exact[sign] || self.exact[sign]);
        word
    }
}

/// `a` where the condition holds and `b` elsewhere, with what they share in plain sight.
fn by_cases(condition: &Term, a: &Term, b: &Term) -> Term {
    if a == b {
        return a.clone();
    }
    let (shared, rests) = factor(&[a.clone(), b.clone()]);
    Term::all([shared, condition.implies(&rests[0]), condition.or(&rests[1])])
}
