//! A thread's values: numbers, terms over the launch and the loop counters, or addresses relative to a buffer.
//!
//! Arithmetic wraps, whatever its flags promise. A term is congruent to its value modulo the value's width.

use smallvec::SmallVec;

use super::Doubt;
use super::plan::Computed;
use super::steps::{Explorer, Stepped, Suspension};
use crate::ir::*;
use crate::summary::{Word, arithmetic};
use crate::term::{Bounds, Interval, Role, Term, TermKind};

/// A remainder with more values than this is not tried one by one.
const MOST_CASES: i128 = 32;
const MOST_LIMITS: usize = 12;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ThreadValue {
    /// The buffer whose address is to be added, and the rank of its block if that is named.
    pub base: Option<(BufferId, Option<u32>)>,
    pub number: Numeral,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Numeral {
    Known(u64),
    Symbolic(Term),
    #[default]
    Unknown,
}

impl ThreadValue {
    pub fn of(bits: u64) -> Self {
        Numeral::Known(bits).into()
    }

    pub fn known(&self) -> Option<u64> {
        if let (None, Numeral::Known(bits)) = (self.base, &self.number) { Some(*bits) } else { None }
    }
}

impl From<Numeral> for ThreadValue {
    fn from(number: Numeral) -> Self {
        Self { base: None, number }
    }
}

impl Numeral {
    pub fn of_term(term: Term, bits: u32, bounds: &dyn Bounds) -> Self {
        match bounds.range(&term).single() {
            Some(value) => Self::Known(value as u64 & mask(bits)),
            None => Self::Symbolic(term),
        }
    }

    pub fn term(&self, bits: u32) -> Option<Term> {
        match self {
            Self::Known(truth) if bits == 1 => Some(i128::from(*truth).into()),
            Self::Known(value) => Some(i128::from(sign_extend(*value, bits)).into()),
            Self::Symbolic(term) => Some(term.clone()),
            Self::Unknown => None,
        }
    }
}

/// Compilers divide by multiplying, which for a counter in steps of the divisor leaves a rest that never carries.
///
/// Claim: `(d*q + r) / d = q + r / d`, and the last is a constant if the range of `r` says so.
fn without_quotients(term: &Term, bounds: &dyn Bounds) -> Term {
    let exactly = |quotient: &Term| {
        let ([dividend, divisor], TermKind::Div) = (quotient.operands(), quotient.kind()) else { return None };
        let divisor = divisor.constant().filter(|divisor| *divisor > 0)?;
        let whole = dividend.rescaled(0, |_, scale| (scale + divisor / 2).div_euclid(divisor));
        let carry = bounds.range(&(dividend - &whole * divisor)).divided_by(Interval::point(divisor)).single()?;
        Some(whole + carry)
    };
    term.monomials().fold(term.clone(), |term, (part, scale)| {
        exactly(part).map_or(term.clone(), |value| term + (value - part) * scale)
    })
}

/// A condition that, with others like it, settles the term.
pub fn case_of(term: &Term, bounds: &dyn Bounds) -> Option<Term> {
    let range = bounds.range(term);
    match range.width() {
        Some(0) => None,
        _ if term.is_condition() => Some(term.clone()),
        Some(..MOST_CASES) if term.kind() == TermKind::Mod => Some(term.at_most(&range.low.into())),
        _ => term.operands().iter().find_map(|operand| case_of(operand, bounds)),
    }
}

impl Explorer<'_> {
    pub fn bits(&self, value: Value) -> u32 {
        self.program.kernel.type_of(value).bits()
    }

    pub fn get(&mut self, value: Value) -> ThreadValue {
        let Some(Computed { op, operands, is_in_each }) = self.plan.definitions[value.index()] else {
            let slot = self.plan.slots[value.index()];
            return slot.map(|slot| self.state.roots[self.current][slot].clone()).unwrap_or_default();
        };
        let version = self.versions[usize::from(is_in_each)];
        if self.computed[value.index()].0 != version {
            self.steps += 1;
            let datum = self.compute(op, operands, value);
            self.computed[value.index()] = (version, datum);
        }
        self.computed[value.index()].1.clone()
    }

    /// An operand that synchronisation cannot do without.
    pub fn demand(&mut self, value: Value) -> Stepped<u64> {
        let datum = self.get(value);
        if datum.base.is_some() { Err(self.doubt(Doubt::UnknownValue)) } else { self.settled(&datum.number) }
    }

    pub fn settled(&mut self, number: &Numeral) -> Stepped<u64> {
        match number {
            Numeral::Known(bits) => Ok(*bits),
            Numeral::Symbolic(term) if let Some(case) = case_of(term, &self.bounds) => Err(Suspension::Undecided(case)),
            _ => Err(self.doubt(Doubt::UnknownValue)),
        }
    }

    fn compute(&mut self, op: &Op, operands: &[Value], result: Value) -> ThreadValue {
        let bits = self.bits(result);
        let of_term = |term: Term, bounds: &dyn Bounds| Numeral::of_term(term, bits, bounds).into();
        match op {
            Op::Constant(value) => return ThreadValue::of(*value),
            Op::Parameter(id) => return of_term(self.launch.parameters[id.index()].clone(), &self.bounds),
            Op::Builtin(Builtin::BlockId(axis)) => return of_term(self.block_id(*axis), &self.bounds),
            Op::Builtin(builtin @ (Builtin::GridSize(_) | Builtin::Dimensions)) => {
                return of_term(self.launch.builtin(*builtin), &self.bounds);
            }
            Op::Builtin(builtin) => {
                return ThreadValue::of(self.geometry.builtin(*builtin, &self.ids[self.current]).into());
            }
            Op::Buffer(buffer) => return ThreadValue { base: Some((*buffer, None)), number: Numeral::Known(0) },
            Op::Select if let Some(truth) = self.get(operands[0]).known() => {
                return self.get(operands[if truth == 0 { 2 } else { 1 }]);
            }
            _ => {}
        }
        let data: SmallVec<[ThreadValue; 3]> = operands.iter().map(|operand| self.get(*operand)).collect();
        if let (Op::InBlock, [ThreadValue { base: Some((buffer, _)), number }, rank]) = (op, &data[..]) {
            let base = rank.known().map(|rank| (*buffer, Some(rank as u32)));
            return base.map(|base| ThreadValue { base: Some(base), number: number.clone() }).unwrap_or_default();
        }
        if let (
            Op::Compare(how @ (Comparison::Equal | Comparison::NotEqual)),
            [ThreadValue { base: Some((buffer, None)), number: Numeral::Known(0) }, null],
        ) = (op, &data[..])
            && null.known() == Some(0)
            && self.program.kernel.interface.nullable_parameter(*buffer).is_some()
        {
            let is_null = self.launch.is_null(&self.program.kernel.interface, *buffer);
            return of_term(if *how == Comparison::Equal { is_null } else { !is_null }, &self.bounds);
        }
        let Some(base) = self.base_of(op, &data, bits) else { return ThreadValue::default() };
        let known: Option<SmallVec<[_; 3]>> = data
            .iter()
            .zip(operands)
            .map(
                |(it, operand)| {
                    if let Numeral::Known(value) = it.number { Some((value, self.bits(*operand))) } else { None }
                },
            )
            .collect();
        if let Some(known) = known {
            if let (Op::Compare(_), [_, (limit, bits)]) = (op, &known[..])
                && !self.plan.is_invariant[result.index()]
            {
                self.note_threshold(sign_extend(*limit, *bits));
            }
            return ThreadValue {
                base,
                number: evaluate(op, &known, bits).map_or(Numeral::Unknown, |it| Numeral::Known(it.bits)),
            };
        }
        let key = (result, data);
        if let Some(number) = self.symbolic.get(&key) {
            return ThreadValue { base, number: number.clone() };
        }
        let mut number = self.number_of(op, operands, &key.1, bits);
        // After a loop, its stage is often computed from its limit.
        if let (Numeral::Symbolic(_), Op::Binary(BinaryOp::And | BinaryOp::Rem(_), _), false) =
            (&number, op, self.zeros.is_empty())
        {
            let mut data = key.1.clone();
            for datum in &mut data {
                if let Numeral::Symbolic(term) = &mut datum.number {
                    *term = self.pinned(term);
                }
            }
            if let known @ Numeral::Known(_) = self.number_of(op, operands, &data, bits) {
                number = known;
            }
        }
        self.symbolic.insert(key, number.clone());
        ThreadValue { base, number }
    }

    /// A loop's limit is where its counter's interval may stop growing.
    fn note_threshold(&mut self, limit: i64) {
        if limit > 16 && !self.thresholds.contains(&limit.into()) {
            self.thresholds.extend((-4..=1).map(|beside| i128::from(limit) + beside));
        }
    }

    fn note_limit(&mut self, value: Value, term: &Term) {
        let parameters =
            term.monomials().map(|(part, _)| part.clone()).filter(|part| part.role() == Some(Role::Parameter));
        let whole = self.plan.is_invariant[value.index()].then(|| term - term.constant_term());
        let room = MOST_LIMITS.saturating_sub(self.limits.len());
        self.limits.extend(whole.into_iter().chain(parameters).filter(|limit| limit.constant().is_none()).take(room));
    }

    fn block_id(&self, axis: Axis) -> Term {
        let axis = axis as usize;
        &self.launch.ids.bid[axis] * i128::from(self.geometry.cluster[axis])
            + i128::from(self.ids[self.current].bid[axis])
    }

    /// The base of the result, if the operation on the offsets alone gives its offset. The inner `None` is a plain number.
    ///
    /// Side conditions: a buffer's address is a multiple of its alignment, and shared memory lies below 2^32. A number
    /// that is added may be a distance to another buffer, so whoever accesses the result must consult `Distances`.
    fn base_of(&self, op: &Op, data: &[ThreadValue], bits: u32) -> Option<Option<(BufferId, Option<u32>)>> {
        let Some((index, base)) = data.iter().enumerate().find_map(|(index, it)| Some((index, it.base?))) else {
            return Some(None);
        };
        let buffer = self.program.kernel.interface.buffer(base.0);
        let is_alone = data.iter().filter(|it| it.base.is_some()).count() == 1;
        let other = || data.get(1 - index).and_then(ThreadValue::known);
        let is_whole = bits >= buffer.address_bits || buffer.space == Space::Shared && bits >= 32;
        let is_below_alignment = |low: u64| low < buffer.alignment;
        match op {
            Op::Offset
            | Op::ToInteger
            | Op::ToPointer
            | Op::Freeze
            | Op::PoisonUnless
            | Op::Cast(..)
            | Op::Binary(BinaryOp::Add, _)
                if is_alone && is_whole =>
            {
                Some(Some(base))
            }
            Op::Binary(BinaryOp::Sub, _) if is_alone && index == 0 => Some(Some(base)),
            Op::Binary(BinaryOp::Sub, _) | Op::Compare(Comparison::Equal | Comparison::NotEqual)
                if data[0].base == data[1].base =>
            {
                Some(None)
            }
            Op::Binary(BinaryOp::And, _) if other().is_some_and(is_below_alignment) => Some(None),
            Op::Binary(BinaryOp::And, _)
                if other().is_some_and(|kept| is_below_alignment(!kept & mask(buffer.address_bits.min(bits)))) =>
            {
                Some(Some(base))
            }
            Op::Binary(BinaryOp::Or | BinaryOp::Xor, _) if other().is_some_and(is_below_alignment) => Some(Some(base)),
            Op::Select if data[0].base.is_none() && data[1].base == data[2].base => Some(Some(base)),
            _ => None,
        }
    }

    /// With counters in place of each limit that equals them, however deep it lies.
    fn pinned(&self, term: &Term) -> Term {
        let limits = self
            .zeros
            .iter()
            .flat_map(Term::monomials)
            .map(|(part, _)| part)
            .filter(|part| !part.mentions(Role::Carried));
        limits.fold(term.clone(), |term, limit| term.replace(limit, &self.by_counters(limit)))
    }

    fn number_of(&mut self, op: &Op, operands: &[Value], data: &[ThreadValue], bits: u32) -> Numeral {
        let term = self.symbolically(op, operands, data, bits).map(|term| without_quotients(&term, &self.bounds));
        term.map_or(Numeral::Unknown, |term| Numeral::of_term(term, bits, &self.bounds))
    }

    fn symbolically(&mut self, op: &Op, operands: &[Value], data: &[ThreadValue], bits: u32) -> Option<Term> {
        match (op, data.iter().find_map(ThreadValue::known)) {
            (Op::Binary(BinaryOp::And, _), Some(0)) => return Some(0.into()),
            (Op::Binary(BinaryOp::Or, _), Some(1)) if bits == 1 => return Some(1.into()),
            (Op::Compare(_), Some(limit)) if !operands.iter().all(|it| self.plan.is_invariant[it.index()]) => {
                self.note_threshold(sign_extend(limit, self.bits(operands[0])))
            }
            _ => {}
        }
        let word = |(datum, operand): (&ThreadValue, &Value)| {
            Some(Word::new(self.bits(*operand), datum.number.term(self.bits(*operand))?))
        };
        let words: SmallVec<[Word; 3]> = data.iter().zip(operands).map(word).collect::<Option<_>>()?;
        if let Op::Compare(_) = op {
            operands.iter().zip(&words).for_each(|(operand, word)| self.note_limit(*operand, &word.term));
        }
        let bounds = &self.bounds;
        let word = match (op, &words[..]) {
            (Op::Binary(how, _), [a, b]) => arithmetic::binary(*how, Flags::NONE, a, b, bounds),
            (Op::Offset, [a, b]) => return Some(&a.term + &b.term),
            (Op::Compare(how @ (Comparison::Equal | Comparison::NotEqual)), [a, b]) if a.bits > 1 => {
                let difference = &a.term - &b.term;
                let is_short = Interval::new(1 - (1 << a.bits), (1 << a.bits) - 1).covers(bounds.range(&difference));
                let is_equal = if is_short { difference } else { difference.wrap(a.bits) }.zero_within(bounds);
                return Some(if *how == Comparison::Equal { is_equal } else { !is_equal });
            }
            (Op::Compare(how), [a, b]) => return Some(arithmetic::compare(*how, a, b, bounds)),
            (Op::Cast(how, _), [a]) => arithmetic::cast(*how, Flags::NONE, a, bits, bounds),
            (Op::Select, [test, a, b]) => Word::select(&test.term, a, b, bounds),
            (Op::ToInteger | Op::ToPointer | Op::Freeze | Op::PoisonUnless, [a, ..]) => return Some(a.term.clone()),
            _ => return None,
        };
        (bounds.range(&word.defined).single() == Some(1)).then_some(word.term)
    }
}
