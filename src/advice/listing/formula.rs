//! Expressions for people to read. They keep the source's order and brackets, and gather only constant factors.
//!
//! Integers have no width here, as they have none in the text of the source.

use std::rc::Rc;

use itertools::Itertools;
use num_integer::Integer;

use crate::ir::{BufferId, Comparison, sign_extend};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Formula {
    /// Roughly the characters that it takes. Keeping this small bounds every recursion over a formula.
    width: usize,
    kind: Rc<FormulaKind>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum FormulaKind {
    Word(String),
    /// An index into the kernel's `NamedParts`.
    Named(usize),
    /// Terms with their factors, and a constant.
    Sum(Vec<(i64, Formula)>, i64),
    Infix(Formula, &'static str, Formula),
    Compare(Formula, Comparison, Formula),
    Not(Formula),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Choice(Formula, Formula, Formula),
    Call(String, Vec<Formula>),
    /// A pointer that others are offsets from, in bytes.
    Base(PointerBase),
    /// What so many bytes at a pointer hold.
    Loaded(Formula, u64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PointerBase {
    pub start: Formula,
    /// The bytes of an element.
    pub unit: Option<u64>,
    /// The one buffer that it points into, or starts out in.
    pub buffer: Option<BufferId>,
}

impl From<FormulaKind> for Formula {
    fn from(kind: FormulaKind) -> Self {
        let digits = |number: i64| number.unsigned_abs().checked_ilog10().map_or(0, |power| power as usize + 1);
        let own = match &kind {
            FormulaKind::Word(word) | FormulaKind::Call(word, _) => word.len() + 1,
            FormulaKind::Sum(terms, constant) => {
                terms.iter().map(|it| digits(it.0)).sum::<usize>() + digits(*constant) + 1
            }
            FormulaKind::Named(_) => 3,
            _ => 1,
        };
        let width = own + kind.operands().iter().map(|it| it.width + 1).sum::<usize>();
        Self { width, kind: Rc::new(kind) }
    }
}

impl FormulaKind {
    pub fn operands(&self) -> Vec<&Formula> {
        match self {
            Self::Word(_) | Self::Named(_) => Vec::new(),
            Self::Sum(terms, _) => terms.iter().map(|(_, term)| term).collect(),
            Self::Infix(a, _, b) | Self::Compare(a, _, b) => vec![a, b],
            Self::Not(a) | Self::Loaded(a, _) | Self::Base(PointerBase { start: a, .. }) => vec![a],
            Self::All(all) | Self::Any(all) | Self::Call(_, all) => all.iter().collect(),
            Self::Choice(test, a, b) => vec![test, a, b],
        }
    }
}

impl Formula {
    pub fn kind(&self) -> &FormulaKind {
        &self.kind
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn word(text: impl ToString) -> Self {
        FormulaKind::Word(text.to_string()).into()
    }

    pub fn call(name: impl ToString, operands: impl IntoIterator<Item = Self>) -> Self {
        FormulaKind::Call(name.to_string(), operands.into_iter().collect()).into()
    }

    pub fn number(value: i64) -> Self {
        FormulaKind::Sum(Vec::new(), value).into()
    }

    pub fn truth(holds: bool) -> Self {
        if holds { FormulaKind::All(Vec::new()) } else { FormulaKind::Any(Vec::new()) }.into()
    }

    pub fn constant(&self) -> Option<i64> {
        match self.kind() {
            FormulaKind::Sum(terms, constant) if terms.is_empty() => Some(*constant),
            FormulaKind::All(none) if none.is_empty() => Some(1),
            FormulaKind::Any(none) if none.is_empty() => Some(0),
            _ => None,
        }
    }

    /// Whether a name for it would be no shorter.
    pub fn is_atom(&self) -> bool {
        self.constant().is_some() || matches!(self.kind(), FormulaKind::Word(_) | FormulaKind::Named(_))
    }

    pub fn mentions(&self, is_wanted: &impl Fn(usize) -> bool) -> bool {
        match self.kind() {
            FormulaKind::Named(part) => is_wanted(*part),
            kind => kind.operands().iter().any(|it| it.mentions(is_wanted)),
        }
    }

    /// Its terms and its constant.
    pub fn linear(&self) -> (Vec<(i64, Self)>, i64) {
        match (self.constant(), self.kind()) {
            (Some(constant), _) => (Vec::new(), constant),
            (_, FormulaKind::Sum(terms, constant)) => (terms.clone(), *constant),
            _ => (vec![(1, self.clone())], 0),
        }
    }

    /// Of each formula times its factor.
    pub fn sum(parts: impl IntoIterator<Item = (i64, Self)>) -> Self {
        Self::sum_in(64, parts)
    }

    /// The same, with the constants wrapped to so many bits.
    pub fn sum_in(bits: u32, parts: impl IntoIterator<Item = (i64, Self)>) -> Self {
        let add = |sum: i64, a: i64, b: i64| sign_extend(sum.wrapping_add(a.wrapping_mul(b)) as u64, bits);
        let mut all = Vec::<(i64, Self)>::new();
        let mut total = 0;
        for (factor, part) in parts {
            let (terms, constant) = part.linear();
            total = add(total, factor, constant);
            for (scale, term) in terms {
                match all.iter_mut().find(|(_, known)| *known == term) {
                    Some((known, _)) => *known = add(*known, factor, scale),
                    None => all.push((add(0, factor, scale), term)),
                }
            }
        }
        all.retain(|(scale, _)| *scale != 0);
        match (&all[..], total) {
            ([(1, only)], 0) => only.clone(),
            _ => FormulaKind::Sum(all, total).into(),
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self::sum([(1, self.clone()), (1, other.clone())])
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self::sum([(1, self.clone()), (-1, other.clone())])
    }

    pub fn scaled(&self, factor: i64) -> Self {
        Self::sum([(factor, self.clone())])
    }

    /// Constant factors go to the front, where the size of an element can be divided out.
    pub fn times(&self, other: &Self, bits: u32) -> Self {
        match (self.constant(), other.constant()) {
            (Some(factor), _) => Self::sum_in(bits, [(factor, other.clone())]),
            (_, Some(factor)) => Self::sum_in(bits, [(factor, self.clone())]),
            _ => {
                let [(s, a), (t, b)] = [self, other].map(Self::factored);
                Self::sum_in(bits, [(s.wrapping_mul(t), FormulaKind::Infix(a, "*", b).into())])
            }
        }
    }

    /// A number that it is always a multiple of.
    pub fn content(&self) -> u64 {
        match self.kind() {
            FormulaKind::Sum(terms, constant) => {
                let of_term = |(scale, term): &(i64, Self)| {
                    scale.unsigned_abs().checked_mul(term.content()).unwrap_or(scale.unsigned_abs())
                };
                terms.iter().map(of_term).fold(constant.unsigned_abs(), |a, b| a.gcd(&b))
            }
            FormulaKind::Choice(_, a, b) => a.content().gcd(&b.content()),
            _ => 1,
        }
    }

    /// `None` unless it plainly leaves no remainder.
    pub fn divided(&self, by: u64) -> Option<Self> {
        let divisor = i64::try_from(by).ok().filter(|it| *it > 0)?;
        match self.kind() {
            _ if by == 1 => Some(self.clone()),
            FormulaKind::Sum(terms, constant) if constant % divisor == 0 => {
                let term = |(scale, term): &(i64, Self)| {
                    let common = scale.unsigned_abs().gcd(&by);
                    Some((scale / common as i64, term.divided(by / common)?))
                };
                let terms: Vec<_> = terms.iter().map(term).collect::<Option<_>>()?;
                Some(Self::sum(terms.into_iter().chain([(1, Self::number(constant / divisor))])))
            }
            FormulaKind::Choice(test, a, b) => Some(Self::choice(test, &a.divided(by)?, &b.divided(by)?)),
            // Compilers scale a shifted index to bytes by shifting it less, and masking the low bits.
            FormulaKind::Infix(a, "&", mask) if by.is_power_of_two() && mask.constant()? % divisor == 0 => {
                let shifted = FormulaKind::Infix(a.clone(), ">>", Self::number(by.ilog2().into()));
                Some(FormulaKind::Infix(shifted.into(), "&", mask.divided(by)?).into())
            }
            _ => None,
        }
    }

    /// As a factor and what is left.
    pub fn factored(&self) -> (i64, Self) {
        self.divided(self.content()).map_or((1, self.clone()), |rest| (self.content() as i64, rest))
    }

    /// The base of a pointer, and the bytes from there.
    pub fn split_pointer(&self) -> Option<(PointerBase, Self)> {
        self.linear().0.iter().find_map(|(scale, term)| match term.kind() {
            FormulaKind::Base(base) if *scale == 1 => Some((base.clone(), self.minus(term))),
            _ => None,
        })
    }

    /// Where a pointer is a choice between buffers: the side that lies in this one, and when that is chosen.
    pub fn within(&self, buffer: Option<BufferId>) -> (Self, Self) {
        let narrowed = self.split_pointer().and_then(|(base, offset)| {
            let FormulaKind::Choice(test, a, b) = base.start.kind() else { return None };
            let (side, test) = match [a, b].map(|side| side.may_lie_in(buffer)) {
                [true, false] => (a, test.clone()),
                [false, true] => (b, test.negated()),
                _ => return None,
            };
            let (pointer, further) = side.plus(&offset).within(buffer);
            Some((pointer, Self::all([test, further])))
        });
        narrowed.unwrap_or_else(|| (self.clone(), Self::truth(true)))
    }

    fn may_lie_in(&self, buffer: Option<BufferId>) -> bool {
        let Some((base, _)) = self.split_pointer() else { return *self != Self::word("null") || buffer.is_none() };
        match base.start.kind() {
            FormulaKind::Choice(_, a, b) => a.may_lie_in(buffer) || b.may_lie_in(buffer),
            FormulaKind::Word(_) => base.buffer == buffer,
            _ => true,
        }
    }

    pub fn negated(&self) -> Self {
        match self.kind() {
            FormulaKind::Not(inner) => inner.clone(),
            FormulaKind::Compare(a, how, b) => FormulaKind::Compare(a.clone(), how.negated(), b.clone()).into(),
            FormulaKind::All(all) => FormulaKind::Any(all.iter().map(Self::negated).collect()).into(),
            FormulaKind::Any(all) => FormulaKind::All(all.iter().map(Self::negated).collect()).into(),
            _ => self.constant().map_or_else(|| FormulaKind::Not(self.clone()).into(), |value| Self::truth(value == 0)),
        }
    }

    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Vec::<Self>::new();
        for condition in conditions {
            let parts = if let FormulaKind::All(parts) = condition.kind() { parts.clone() } else { vec![condition] };
            for part in parts {
                // What the earlier ones have settled need not be said again.
                let cases = if let FormulaKind::Any(cases) = part.kind() { cases.clone() } else { vec![part] };
                if cases.iter().any(|case| all.contains(case) || case.constant() == Some(1)) {
                    continue;
                }
                let is_open = |case: &Self| case.constant().is_none() && !all.contains(&case.negated());
                let open = cases.into_iter().filter(is_open).collect_vec();
                match &open[..] {
                    [] => return Self::truth(false),
                    [only] if let FormulaKind::All(inner) = only.kind() => all.extend(inner.iter().cloned()),
                    [only] => all.push(only.clone()),
                    _ => all.push(FormulaKind::Any(open).into()),
                }
            }
        }
        all.into_iter().exactly_one().unwrap_or_else(|all| FormulaKind::All(all.collect()).into())
    }

    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::all(conditions.into_iter().map(|it| it.negated())).negated()
    }

    pub fn choice(test: &Self, a: &Self, b: &Self) -> Self {
        let is = |side: &Self, holds| *side == Self::truth(holds);
        match (test.constant(), a.split_pointer(), b.split_pointer()) {
            (Some(holds), ..) => if holds == 0 { b } else { a }.clone(),
            _ if a == b => a.clone(),
            _ if is(b, false) => Self::all([test.clone(), a.clone()]),
            _ if is(a, false) => Self::all([test.negated(), b.clone()]),
            _ if is(a, true) => Self::any([test.clone(), b.clone()]),
            _ if is(b, true) => Self::any([test.negated(), a.clone()]),
            (_, Some((base, x)), Some((same, y))) if base == same => {
                Self::from(FormulaKind::Base(base)).plus(&Self::choice(test, &x, &y))
            }
            (_, x, y) => {
                let start = FormulaKind::Choice(test.clone(), a.clone(), b.clone()).into();
                let Some((PointerBase { unit, .. }, _)) = x.or(y) else { return start };
                FormulaKind::Base(PointerBase { start, unit, buffer: None }).into()
            }
        }
    }
}
