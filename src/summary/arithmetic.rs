//! The pure operations, on words.

use super::Meaning;
use super::address::{base, remote};
use super::symbols::VARYING;
use super::walk::Walker;
use super::word::{Word, range_of};
use crate::ir::{self, BinaryOp, Cast, Comparison, Flags, FloatOp, Op, Sign, UnaryOp, Value};
use crate::term::{BitOp, Bounds, Interval, Kind, Role, Symbol, Term};

/// Beyond these a value is only known as a function of what it depends on.
const DEEPEST: u32 = 48;
const MOST_PARTS: usize = 64;
const MOST_PROMISES: usize = 96;
/// Operations on single bits are spelt out for values up to this wide.
const FEW_BITS: u32 = 12;

impl Walker<'_> {
    pub fn compute(&mut self, op: &Op, operands: &[Word], result: Value) -> Word {
        let (bits, bounds) = (self.kernel.type_of(result).bits(), &self.knowledge);
        let word = match (op, operands) {
            (Op::Constant(value), _) => Word::constant(bits, (*value).into()),
            (Op::Parameter(id), _) => Word::new(bits, self.launch.parameters[id.index()].clone()),
            (Op::Builtin(builtin), _) => Word::new(bits, self.launch.builtin(*builtin)),
            (Op::Buffer(buffer), _) => Word::new(bits, base(&self.kernel.interface, *buffer)),
            (Op::SizeOf(buffer), _) => Word::new(bits, self.size_of(*buffer)),
            (Op::Binary(op, flags), [a, b]) => binary(*op, *flags, a, b, bounds).after(operands),
            (Op::Compare(how), [a, b]) => {
                Word::new(1, self.with_null_flags(compare(*how, a, b, bounds))).after(operands)
            }
            (Op::Cast(how, flags), [a]) => cast(*how, *flags, a, bits, bounds).after(operands),
            (Op::Select, [test, a, b]) => Word::select(&test.term, a, b, bounds).after([test]),
            (Op::Offset, [a, b]) => Word::new(bits, &a.term + &b.term).after(operands),
            (Op::InBlock, [a, rank]) => {
                Word::new(bits, remote(&a.term, &rank.read(Sign::Unsigned, bounds))).after(operands)
            }
            (Op::ToInteger | Op::ToPointer, [a]) => a.clone(),
            (Op::PoisonUnless, [a, test]) => a.clone().provided(&test.term).after([test]),
            (Op::Freeze, [a]) => self.freeze(a, result),
            (Op::Unary(unary), [a]) => self.unary(*unary, a).after(operands),
            (Op::Float(_) | Op::Opaque(_), _) => self.uninterpreted(op, operands, bits).after(operands),
            _ => self.arbitrary(result),
        };
        // Where all values are wanted, only some reach an address, and the summary without values tells which.
        if !self.options.values {
            self.note_reliance(op, operands, &word);
        }
        self.tamed(word)
    }

    /// Keeps a long computation, such as a hash, from swamping the solver.
    pub fn tamed(&mut self, mut word: Word) -> Word {
        if word.term.depth() > DEEPEST || word.term.parts().len() > MOST_PARTS {
            let inputs = word
                .term
                .symbols(VARYING)
                .into_iter()
                .filter(|it| it.operands().is_empty() || it.role() == Some(Role::Choice));
            let inputs: Vec<_> = inputs.collect();
            let range = if word.exact == [false; 2] { Word::symbol_range(word.bits) } else { word.term.range() };
            let symbol = self.decided_by(&inputs, &[], &[], range);
            word.term = if word.bits == 1 { (symbol - 1).non_negative() } else { symbol };
            word.facts = Term::truth(true);
        }
        let is_large = |term: &Term| term.conjuncts().len() > MOST_PROMISES || term.depth() > 2 * DEEPEST;
        if is_large(&word.defined) {
            word.defined = self.maybe_defined();
        }
        if is_large(&word.facts) {
            word.facts = Term::truth(true);
        }
        word
    }

    /// Stands for the absence of poison where that is not tracked.
    pub fn maybe_defined(&mut self) -> Term {
        self.choice(Interval::unsigned(1)).is_zero()
    }

    fn freeze(&mut self, word: &Word, result: Value) -> Word {
        let mut doubts = Vec::new();
        for promise in word.defined.conjuncts().iter().filter(|promise| !self.state.path.knows(promise)) {
            match self.presumed.get_mut(promise) {
                Some(is_relied_on) => *is_relied_on = true,
                None => doubts.push(promise.clone()),
            }
        }
        let sound = Word { defined: Term::truth(true), ..word.clone() };
        Word::select(&Term::all(doubts), &sound, &self.arbitrary(result), &self.knowledge)
    }

    fn function(&mut self, op: &Op, operands: &[Word], range: Interval) -> Term {
        let key = (op.clone(), operands.iter().map(|operand| operand.bits).collect());
        let id = self.operations.insert_full(key).0 as u64;
        let terms: Vec<_> = operands.iter().map(|operand| operand.canonical(&self.knowledge)).collect();
        let term = Term::apply(Symbol::new(Role::Function, id, range), &terms);
        self.explain(&term, || {
            Meaning::Operation(match op {
                Op::Opaque(name) => name.to_string(),
                Op::Float(FloatOp::Compare(_)) => "float_compare".into(),
                Op::Float(FloatOp::FromInteger(_)) => "float".into(),
                Op::Float(FloatOp::ToInteger(_)) => "int".into(),
                Op::Float(op) => format!("float_{op:?}").to_lowercase(),
                Op::Unary(op) => ["popcount", "clz", "ctz", "bitreverse"][*op as usize].into(),
                _ => "f".into(),
            })
        });
        term
    }

    fn uninterpreted(&mut self, op: &Op, operands: &[Word], bits: u32) -> Word {
        (folded(op, operands, bits).or_else(|| self.round_trip(op, operands, bits)))
            .unwrap_or_else(|| Word::of_symbol(bits, |range| self.function(op, operands, range)))
    }

    /// An integer that a float holds exactly comes back unchanged.
    fn round_trip(&self, op: &Op, operands: &[Word], bits: u32) -> Option<Word> {
        let (Op::Float(FloatOp::ToInteger(sign)), [float]) = (op, operands) else { return None };
        let symbol = float.term.symbol().filter(|symbol| symbol.role == Role::Function)?;
        let (Op::Float(FloatOp::FromInteger(from)), _) = self.operations.get_index(symbol.id as usize)? else {
            return None;
        };
        let digits = [(16, 11), (32, 24), (64, 53)].into_iter().find(|(width, _)| *width == float.bits)?.1;
        let exact = Interval::new(if *from == Sign::Signed { -(1 << digits) } else { 0 }, 1 << digits);
        let integer = &float.term.operands()[0];
        exact
            .meet(range_of(*sign, bits))
            .covers(self.knowledge.range(integer))
            .then(|| Word::new(bits, integer.clone()))
    }

    fn unary(&mut self, unary: UnaryOp, word: &Word) -> Word {
        let (op, operands, bits) = (Op::Unary(unary), std::slice::from_ref(word), word.bits);
        if let Some(result) = folded(&op, operands, bits) {
            return result;
        }
        let value = word.read(Sign::Unsigned, &self.knowledge);
        let used = self.knowledge.range(&value).signed_bits().map_or(bits, |signed| (signed - 1).min(bits));
        let spelt = |weight: &dyn Fn(u32) -> i128| {
            let digits = (0..used).map(|index| value.div(&(1 << index).into()).modulo(&2.into()) * weight(index));
            Word::new(bits, digits.fold(Term::from(0), |sum, digit| sum + digit))
        };
        let (counts, width, power) = (Interval::new(0, bits.into()), Term::from(i128::from(bits)), &value + 1);
        match unary {
            UnaryOp::CountOnes if power.kind() == Kind::Pow2 && counts.covers(power.operands()[0].range()) => {
                Word::new(bits, power.operands()[0].clone())
            }
            UnaryOp::CountOnes if used <= FEW_BITS => spelt(&|_| 1),
            UnaryOp::CountOnes => Word::new(bits, self.function(&op, operands, Interval::new(0, used.into()))),
            UnaryOp::ReverseBits if used <= FEW_BITS => spelt(&|index| 1 << (bits - 1 - index)),
            UnaryOp::ReverseBits => {
                let reversed = self.uninterpreted(&op, operands, bits);
                let back = self.uninterpreted(&op, std::slice::from_ref(&reversed), bits);
                reversed.knowing(&back.term.equals(&word.canonical(&self.knowledge)))
            }
            UnaryOp::LeadingZeros => {
                let zeros = self.function(&op, operands, Interval::new((bits - used).into(), bits.into()));
                let top = (width - &zeros).pow2();
                Word::new(bits, zeros).knowing(&value.below(&top).and(&top.at_most(&(&value * 2 + 1))))
            }
            UnaryOp::TrailingZeros => {
                let zeros = self.function(&op, operands, counts);
                let fact = value.is_zero().select(&zeros.equals(&width), &zeros.below(&i128::from(used).into()));
                Word::new(bits, zeros).knowing(&fact)
            }
        }
    }
}

fn folded(op: &Op, operands: &[Word], bits: u32) -> Option<Word> {
    let known = operands.iter().map(|word| Some((word.term.constant()? as u64 & ir::mask(word.bits), word.bits)));
    Some(Word::constant(bits, ir::evaluate(op, &known.collect::<Option<Vec<_>>>()?, bits)?.bits.into()))
}

fn binary(op: BinaryOp, flags: Flags, a: &Word, b: &Word, bounds: &dyn Bounds) -> Word {
    let bits = a.bits;
    let both = |sign| (a.read(sign, bounds), b.read(sign, bounds));
    let shift = || {
        let amount = b.read(Sign::Unsigned, bounds);
        (amount.pow2(), amount.lies_in(Interval::new(0, i128::from(bits) - 1), bounds))
    };
    let divides = |value: &Term, divisor: &Term| match flags.exact {
        true => value.truncated_rem(divisor, bounds).zero_within(bounds),
        false => Term::truth(true),
    };
    let operand =
        |word: &Word, sign: Option<Sign>| sign.map_or_else(|| word.term.clone(), |sign| word.read(sign, bounds));
    match op {
        BinaryOp::Add => wrapping(bits, flags, bounds, |sign| operand(a, sign) + operand(b, sign)),
        BinaryOp::Sub => {
            wrapping(bits, flags, bounds, |sign| with_remainders(operand(a, sign) - operand(b, sign), bounds))
        }
        BinaryOp::Mul => wrapping(bits, flags, bounds, |sign| operand(a, sign) * operand(b, sign)),
        BinaryOp::ShiftLeft => {
            let (factor, fits) = shift();
            wrapping(bits, flags, bounds, |sign| operand(a, sign) * &factor).provided(&fits)
        }
        BinaryOp::ShiftRight(sign) => {
            let ((divisor, fits), value) = (shift(), a.read(sign, bounds));
            let word = Word::exactly(sign, bits, value.div_within(&divisor, bounds));
            within(word, a).provided(&fits).provided(&divides(&value, &divisor))
        }
        BinaryOp::MulHigh(sign) => {
            let (a, b) = both(sign);
            Word::exactly(sign, bits, (a * b).div_within(&(1 << bits).into(), bounds))
        }
        BinaryOp::Div(sign) => {
            let (value, divisor) = both(sign);
            let (quotient, fits) = match sign {
                Sign::Unsigned => (value.div_within(&divisor, bounds), Term::truth(true)),
                Sign::Signed => {
                    let overflows = (&divisor + 1).zero_within(bounds).and(&(&value + (1 << (bits - 1))).is_zero());
                    (value.truncated_div(&divisor, bounds), !overflows)
                }
            };
            let promise = Term::all([fits, !divisor.zero_within(bounds), divides(&value, &divisor)]);
            Word::exactly(sign, bits, quotient).provided(&promise)
        }
        BinaryOp::Rem(sign) => {
            let (value, divisor) = both(sign);
            let remainder = match sign {
                Sign::Unsigned => value.modulo_within(&divisor, bounds),
                Sign::Signed => value.truncated_rem(&divisor, bounds),
            };
            Word::exactly(sign, bits, remainder).provided(&!divisor.zero_within(bounds))
        }
        BinaryOp::And => bitwise(BitOp::And, a, b, bounds),
        BinaryOp::Or if flags.exact && bits > 1 => {
            let is_disjoint = bitwise(BitOp::And, a, b, bounds).read(Sign::Unsigned, bounds).zero_within(bounds);
            let mut sum = Word::new(bits, &a.term + &b.term);
            sum.exact = [0, 1].map(|sign| sum.exact[sign] || a.exact[sign] && b.exact[sign]);
            sum.provided(&is_disjoint)
        }
        BinaryOp::Or => bitwise(BitOp::Or, a, b, bounds),
        BinaryOp::Xor => bitwise(BitOp::Xor, a, b, bounds),
        BinaryOp::Min(sign) => {
            let (a, b) = both(sign);
            Word::exactly(sign, bits, a.min_within(&b, bounds))
        }
        BinaryOp::Max(sign) => {
            let (a, b) = both(sign);
            Word::exactly(sign, bits, -(-a).min_within(&-b, bounds))
        }
    }
}

/// Of a result that lies between 0 and `operand`.
fn within(mut result: Word, operand: &Word) -> Word {
    if operand.exact == [true; 2] {
        result.exact = [true; 2];
    }
    result
}

/// `result` computes on the operands read with a sign, or on anything congruent to them.
fn wrapping(bits: u32, flags: Flags, bounds: &dyn Bounds, result: impl Fn(Option<Sign>) -> Term) -> Word {
    let promised = [(flags.nsw, Sign::Signed), (flags.nuw, Sign::Unsigned)];
    let mut readings = promised.into_iter().filter(|(is_set, _)| *is_set).map(|(_, sign)| (sign, result(Some(sign))));
    let Some((sign, term)) = readings.next() else {
        let term = result(None);
        let is_tame = Interval::signed(bits + 1).covers(term.range());
        return Word::new(bits, if is_tame { term } else { term.congruent(1 << bits) });
    };
    let mut word = Word::exactly(sign, bits, term.clone()).provided(&term.lies_in(range_of(sign, bits), bounds));
    if let Some((sign, other)) = readings.next() {
        word.exact[sign as usize] |= other == term;
        word = word.provided(&other.lies_in(range_of(sign, bits), bounds));
    }
    word
}

/// Compilers get `a % m` from a quotient that they already have, as `a - a / m * m`. This undoes that.
fn with_remainders(difference: Term, bounds: &dyn Bounds) -> Term {
    let remainder = |quotient: &Term| {
        let (value, divisor, is_truncated) = match (quotient.kind(), quotient.operands()) {
            (Kind::Div, [value, divisor]) => (value, divisor, false),
            (Kind::If, [_, positive, _]) if positive.kind() == Kind::Div => {
                (&positive.operands()[0], &positive.operands()[1], true)
            }
            _ => return None,
        };
        if !bounds.is_non_negative(&(divisor - 1)) || is_truncated && value.truncated_div(divisor, bounds) != *quotient
        {
            return None;
        }
        let remainder =
            if is_truncated { value.truncated_rem(divisor, bounds) } else { value.modulo_within(divisor, bounds) };
        let rest = &difference - value + quotient * divisor;
        (rest.parts().len() < difference.parts().len() && !rest.atoms().any(|atom| atom == quotient))
            .then(|| rest + remainder)
    };
    let found = difference.atoms().find_map(remainder);
    found.unwrap_or(difference)
}

fn bitwise(op: BitOp, a: &Word, b: &Word, bounds: &dyn Bounds) -> Word {
    if a.bits == 1 {
        let (a, b) = (&a.term, &b.term);
        return Word::new(1, [Term::and, Term::or, |a: &Term, b: &Term| a.select(&!b, b)][op as usize](a, b));
    }
    if let Some((value, mask)) = [(a, b), (b, a)].into_iter().find(|(_, mask)| mask.term.constant().is_some()) {
        // Low bits depend on low bits alone, so the value need not be wrapped first.
        let mask = mask.read(Sign::Signed, bounds);
        let mut word = Word::new(a.bits, value.term.bitwise_within(op, &mask, bounds));
        word.exact[Sign::Signed as usize] |= value.is_exact(Sign::Signed);
        word.exact[Sign::Unsigned as usize] |=
            value.is_exact(Sign::Unsigned) && (op == BitOp::And || mask.offset() >= 0);
        return word;
    }
    let sign = common_sign(a, b).unwrap_or(Sign::Signed);
    let word = Word::exactly(sign, a.bits, a.read(sign, bounds).bitwise_within(op, &b.read(sign, bounds), bounds));
    if op == BitOp::And { within(within(word, a), b) } else { word }
}

/// A sign in which both are exact, or else one in which one is.
fn common_sign(a: &Word, b: &Word) -> Option<Sign> {
    let signs = || [Sign::Signed, Sign::Unsigned].into_iter();
    let is_lead = |word: &Word, sign: Sign| word.is_exact(sign) && word.term.constant().is_none();
    (signs().find(|sign| a.is_exact(*sign) && b.is_exact(*sign)))
        .or_else(|| signs().find(|sign| is_lead(a, *sign) || is_lead(b, *sign)))
}

fn compare(how: Comparison, a: &Word, b: &Word, bounds: &dyn Bounds) -> Term {
    let difference = |sign| a.read(sign, bounds) - b.read(sign, bounds);
    let equal = || match common_sign(a, b) {
        _ if a.bits == 1 => a.term.select(&b.term, &!&b.term),
        Some(sign) if !a.term.mentions(Role::Base) => difference(sign).zero_within(bounds),
        _ => (&a.term - &b.term).wrap_within(a.bits, bounds).zero_within(bounds),
    };
    match how {
        Comparison::Equal => equal(),
        Comparison::NotEqual => !equal(),
        Comparison::Less(sign) => !difference(sign).non_negative_within(bounds),
        Comparison::LessEqual(sign) => (-difference(sign)).non_negative_within(bounds),
        Comparison::Greater(sign) => !(-difference(sign)).non_negative_within(bounds),
        Comparison::GreaterEqual(sign) => difference(sign).non_negative_within(bounds),
    }
}

fn cast(how: Cast, flags: Flags, word: &Word, bits: u32, bounds: &dyn Bounds) -> Word {
    let natural = |term: Term| Word { exact: [true; 2], ..Word::new(bits, term) };
    match how {
        Cast::Extend(_) if flags.nuw => {
            let value = word.read(Sign::Signed, bounds);
            natural(value.clone()).provided(&value.non_negative_within(bounds))
        }
        Cast::Extend(Sign::Unsigned) if bits > word.bits => natural(word.read(Sign::Unsigned, bounds)),
        Cast::Extend(sign) => within(Word::exactly(sign, bits, word.read(sign, bounds)), word),
        Cast::Truncate => {
            wrapping(bits, flags, bounds, |sign| sign.map_or_else(|| word.term.clone(), |sign| word.read(sign, bounds)))
        }
    }
}
