//! The pure operations. Integer arithmetic is interpreted, and the rest become uninterpreted functions.

use super::address::{base, remote};
use super::arithmetic::{binary, cast, compare};
use super::{Exactness, VARYING, Valuation, Word, extent, range_of};
use crate::analysis::Criterion;
use crate::ir::{self, BinaryOp, Builtin, FloatOp, Op, Probe, Sign, UnaryOp, Value};
use crate::summary::Loads;
use crate::summary::{Path, Reliance};
use crate::term::{Bounds, Interval, Quantity, Role, SymbolName, Term, TermKind};

/// Beyond these a value is only known as a function of what it depends on.
const DEEPEST: u32 = 48;
const MOST_MONOMIALS: usize = 64;
/// A sum of more choices than this counts something, and its range says most of what matters.
const MOST_CHOICES: usize = 16;
const MOST_PROMISES: usize = 96;
/// Operations on single bits are spelt out for values up to this wide.
const FEW_BITS: u32 = 12;

impl Valuation<'_> {
    pub fn compute(&mut self, op: &Op, operands: &[Value], result: Value, path: &Path) -> Word {
        let operands = &operands.iter().map(|operand| self.word(*operand)).collect::<Vec<_>>()[..];
        let bits = self.kernel.type_of(result).bits();
        let bounds = &self.bounds;
        let word = match (op, operands) {
            (Op::Constant(value), _) => Word::constant(bits, (*value).into()),
            (Op::Parameter(id), _) => match self.launch.definition(*id) {
                Some(it) if it.is_exact => Word::exactly(Sign::Signed, bits, it.term.clone()),
                Some(it) => Word::new(bits, it.term.clone()),
                None => Word::new(bits, self.launch.parameters[id.index()].clone()),
            },
            (Op::Builtin(builtin), _) => Word::new(bits, self.launch.builtin(*builtin)),
            (Op::Buffer(buffer), _) => Word::new(bits, base(&self.kernel.interface, *buffer)),
            (Op::SizeOf(buffer), _) => {
                Word::new(bits, self.size_of(*buffer).map_or_else(|| extent(*buffer), Term::clone))
            }
            (Op::Binary(op, flags), [a, b]) => binary(*op, *flags, a, b, bounds).inherit_poison(operands),
            (Op::Compare(how), [a, b]) => {
                Word::new(1, self.with_null_flags(compare(*how, a, b, bounds))).inherit_poison(operands)
            }
            (Op::Cast(how, flags), [a]) => cast(*how, *flags, a, bits, bounds).inherit_poison(operands),
            (Op::Select, [test, a, b]) => Word::select(&test.term, a, b, bounds).inherit_poison([test]),
            (Op::Offset, [a, b]) => Word::new(bits, &a.term + &b.term).inherit_poison(operands),
            (Op::InBlock, [a, rank]) => {
                Word::new(bits, remote(&a.term, &rank.read(Sign::Unsigned, bounds))).inherit_poison(operands)
            }
            (Op::ToInteger | Op::ToPointer, [a]) => a.clone(),
            (Op::PoisonUnless, [a, test]) => a.clone().defined_if(&test.term).inherit_poison([test]),
            (Op::Freeze, [a]) => self.freeze(a, result, path),
            (Op::Unary(unary), [a]) => self.unary(*unary, a).inherit_poison(operands),
            (Op::Float(FloatOp::ToInteger(sign)), [float]) => {
                let integer = self.uninterpreted(op, operands, bits);
                let bounded = self.bounds_on_conversion(float, &integer, *sign, path);
                integer.with_fact(&bounded).inherit_poison(operands)
            }
            (Op::Float(_) | Op::Opaque(_), _) => self.uninterpreted(op, operands, bits).inherit_poison(operands),
            (Op::Probe(probe), _) => self.probe(probe, operands),
            _ => self.arbitrary(result),
        };
        // Where all values are wanted, only some reach an address, and the summary without values tells which.
        if self.precision.slice == Criterion::AddressesAndTests {
            self.note_reliance(op, operands, &word);
        }
        self.abstract_if_large(word)
    }

    /// Claim: it is true only if what it says holds, or an operand is poison.
    fn probe(&self, probe: &Probe, operands: &[Word]) -> Word {
        let bounds = &self.bounds;
        let holds = match (probe, operands) {
            // The term is congruent to the value, so it is the value if it is small.
            (Probe::Fits(sign, bits), [twin]) => twin.term.lies_in(range_of(*sign, *bits), bounds),
            (Probe::IsDefined(op, bits), _) => match (&**op, operands) {
                // A remainder is undefined wherever its quotient is.
                (Op::Binary(BinaryOp::Rem(sign), flags), [a, b]) => {
                    binary(BinaryOp::Div(*sign), *flags, &a.bare(), &b.bare(), bounds).defined
                }
                (Op::Binary(op, flags), [a, b]) => binary(*op, *flags, &a.bare(), &b.bare(), bounds).defined,
                (Op::Cast(how, flags), [a]) => cast(*how, *flags, &a.bare(), *bits, bounds).defined,
                _ => Term::truth(false),
            },
            _ => Term::truth(false),
        };
        operands.iter().fold(Word::new(1, holds), |word, operand| word.with_fact(&operand.facts))
    }

    /// Notes what the `result` of an operation on `operands` rests on, if it can reach an address or a branch.
    fn note_reliance(&mut self, op: &Op, operands: &[Word], result: &Word) {
        let is_inherited = |promise: &Term| operands.iter().any(|it| it.defined.conjuncts().contains(promise));
        let promises = !result.defined.is_true() && !result.defined.conjuncts().iter().all(is_inherited);
        match op {
            Op::Builtin(Builtin::Lane | Builtin::Warp | Builtin::WarpSize) => self.rely_on(Reliance::WarpSize),
            Op::ToInteger => self.rely_on(Reliance::Alignment),
            Op::Binary(op, flags) if promises => {
                let is_partial =
                    matches!(op, BinaryOp::Div(_) | BinaryOp::Rem(_) | BinaryOp::ShiftLeft | BinaryOp::ShiftRight(_));
                let has_flags = flags.nsw || flags.nuw || flags.exact;
                if is_partial && (operands[1].term.constant().is_none() || !has_flags) {
                    self.rely_on(Reliance::NoPartialOperation);
                }
                if has_flags || *op == BinaryOp::Div(Sign::Signed) {
                    self.rely_on(Reliance::NoOverflow);
                }
            }
            Op::Cast(..) if promises => self.rely_on(Reliance::NoOverflow),
            Op::PoisonUnless if promises => self.rely_on(Reliance::StatedRanges),
            _ => {}
        }
    }

    /// Keeps a long computation, such as a hash, from swamping the solver.
    ///
    /// Claim: the result can have any value that the word has. What is replaced becomes a new function of its varying
    /// symbols, within its range. Dropping facts, and leaving open whether it is poison, only add solutions.
    pub fn abstract_if_large(&mut self, mut word: Word) -> Word {
        // A reduction whose writers are traced must stay whole.
        let room = if self.precision.loads == Loads::Traced { 8 } else { 1 };
        let is_choice = |part: &Term| part.kind() == TermKind::If && !part.mentions(Role::Base);
        if word.term.monomials().filter(|(part, _)| is_choice(part)).count() > room * MOST_CHOICES {
            let choices = word.term.rescaled(0, |part, scale| if is_choice(part) { scale } else { 0 });
            let unit = choices.content();
            let count = choices.divide_coefficients(unit);
            word.term = &word.term - choices + self.opaque_symbol(&count, count.range()) * unit;
        }
        if word.term.depth() > DEEPEST || word.term.monomials().len() > room * MOST_MONOMIALS {
            let range =
                if word.exact == Exactness::NEITHER { Word::symbol_range(word.bits) } else { word.term.range() };
            let symbol = self.opaque_symbol(&word.term, range);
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

    /// Some function of what the term depends on.
    fn opaque_symbol(&mut self, term: &Term, range: Interval) -> Term {
        let inputs =
            term.symbols(VARYING).into_iter().filter(|it| it.operands().is_empty() || it.role() == Some(Role::Havoc));
        self.uninterpreted_function_of(&inputs.collect::<Vec<_>>(), &[], &[], range, Quantity::Fresh)
    }

    /// Stands for the absence of poison where that is not tracked.
    pub fn maybe_defined(&mut self) -> Term {
        self.havoc(Interval::unsigned(1)).is_zero()
    }

    /// The word where it is no poison, and any value elsewhere.
    fn freeze(&mut self, word: &Word, result: Value, path: &Path) -> Word {
        let mut doubts = Vec::new();
        for promise in word.defined.conjuncts().iter().filter(|promise| !path.knows(promise)) {
            match self.presumed.get_mut(promise) {
                Some(is_relied_on) => *is_relied_on = true,
                None => doubts.push(promise.clone()),
            }
        }
        let sound = Word { defined: Term::truth(true), ..word.clone() };
        Word::select(&Term::all(doubts), &sound, &self.arbitrary(result), &self.bounds)
    }

    fn function(&mut self, op: &Op, operands: &[Word], range: Interval) -> Term {
        let key = (op.clone(), operands.iter().map(|operand| operand.bits).collect());
        let index = self.operations.insert_full(key).0 as u32;
        let terms: Vec<_> = operands.iter().map(|operand| operand.canonical(&self.bounds)).collect();
        Term::function(SymbolName::Function(Quantity::Operation(index)), range, &terms)
    }

    fn uninterpreted(&mut self, op: &Op, operands: &[Word], bits: u32) -> Word {
        folded(op, operands, bits).unwrap_or_else(|| {
            let opaque = Word::of_symbol(bits, |range| self.function(op, operands, range));
            match self.through_floats(op, operands, bits) {
                Some((is_exact, integer)) => Word::select(&is_exact, &integer, &opaque, &self.bounds),
                None => opaque,
            }
        })
    }

    fn unary(&mut self, unary: UnaryOp, word: &Word) -> Word {
        let op = Op::Unary(unary);
        let operands = std::slice::from_ref(word);
        let bits = word.bits;
        if let Some(result) = folded(&op, operands, bits) {
            return result;
        }
        if let Some(rank) = (unary == UnaryOp::CountOnes).then(|| self.count_votes(word)).flatten() {
            return rank;
        }
        let value = word.read(Sign::Unsigned, &self.bounds);
        let used = self.bounds.range(&value).signed_bits().map_or(bits, |signed| (signed - 1).min(bits));
        let spelt = |weight: &dyn Fn(u32) -> i128| {
            let digits = (0..used).map(|index| value.div(&(1 << index).into()).modulo(&2.into()) * weight(index));
            Word::new(bits, digits.fold(Term::from(0), |sum, digit| sum + digit))
        };
        let counts = Interval::new(0, bits.into());
        let width = Term::from(i128::from(bits));
        let power = &value + 1;
        match unary {
            UnaryOp::CountOnes if power.kind() == TermKind::Pow2 && counts.covers(power.operands()[0].range()) => {
                Word::new(bits, power.operands()[0].clone())
            }
            UnaryOp::CountOnes if used <= FEW_BITS => spelt(&|_| 1),
            UnaryOp::CountOnes => Word::new(bits, self.function(&op, operands, Interval::new(0, used.into()))),
            UnaryOp::ReverseBits if used <= FEW_BITS => spelt(&|index| 1 << (bits - 1 - index)),
            UnaryOp::ReverseBits => {
                let reversed = self.uninterpreted(&op, operands, bits);
                let back = self.uninterpreted(&op, std::slice::from_ref(&reversed), bits);
                reversed.with_fact(&back.term.equals(&word.canonical(&self.bounds)))
            }
            UnaryOp::LeadingZeros => {
                let zeros = self.function(&op, operands, Interval::new((bits - used).into(), bits.into()));
                let top = (width - &zeros).pow2();
                Word::new(bits, zeros).with_fact(&value.below(&top).and(&top.at_most(&(&value * 2 + 1))))
            }
            UnaryOp::TrailingZeros => {
                let zeros = self.function(&op, operands, counts);
                let fact = value.is_zero().select(&zeros.equals(&width), &zeros.below(&i128::from(used).into()));
                Word::new(bits, zeros).with_fact(&fact)
            }
        }
    }
}

fn folded(op: &Op, operands: &[Word], bits: u32) -> Option<Word> {
    let known = operands.iter().map(|word| Some((word.term.constant()? as u64 & ir::mask(word.bits), word.bits)));
    Some(Word::constant(bits, ir::evaluate(op, &known.collect::<Option<Vec<_>>>()?, bits)?.bits.into()))
}
