//! Writes conditions as an SMT-LIB script, over integers or over bit-vectors wide enough never to wrap.
//!
//! Claim: the script has a solution if the conditions have one. Functions go by Ackermann's reduction: each
//! application is a constant, and equal operands force equal values. Where the encoding would grow too large, a
//! constraint is left out, which only adds solutions.

use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::term::{Anywhere, BitOp, Interval, Role, Symbol, Term, TermKind, TermMap};

/// Applications of one function beyond this many are left unrelated, which only adds solutions.
const MOST_RELATED: usize = 10;
/// Of one buffer's first contents. Facts about memory are of no use unless their elements are related.
const MOST_RELATED_CELLS: usize = 48;
/// Over the integers, a bitwise operation on more bits than this is only bounded.
const MOST_BITS: u32 = 33;
const FALLBACK_WIDTH: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theory {
    Integers,
    BitVectors,
}

pub struct Script {
    pub theory: Theory,
    pub text: String,
    /// Each symbol or application, with the constant that stands for it.
    pub constants: Vec<(Term, String)>,
    /// Bit-vectors cannot hold a term whose range has no bound.
    pub is_faithful: bool,
    names: TermMap<String>,
    applications: FxHashMap<Symbol, Vec<Term>>,
}

fn width(term: &Term) -> u32 {
    term.range().signed_bits().unwrap_or(FALLBACK_WIDTH)
}

impl Script {
    pub fn new(conditions: &[Term], theory: Theory) -> Self {
        let mut script = Self {
            theory,
            text: String::new(),
            constants: Vec::new(),
            is_faithful: true,
            names: TermMap::default(),
            applications: FxHashMap::default(),
        };
        conditions.iter().for_each(|condition| script.require(condition));
        script
    }

    fn require(&mut self, condition: &Term) {
        let condition = self.condition(condition);
        self.assert(&condition);
    }

    fn assert(&mut self, formula: &str) {
        let _ = writeln!(self.text, "(assert {formula})");
    }

    fn condition(&mut self, term: &Term) -> String {
        match term.constant() {
            Some(value) => (value != 0).to_string(),
            None if term.is_condition() => self.name(term),
            None => self.condition(&!term.is_zero()),
        }
    }

    /// For bit-vectors: the value modulo `2^bits`.
    fn number(&mut self, term: &Term, bits: u32) -> String {
        if let Some(value) = term.constant() {
            return self.literal(value, bits);
        }
        let name = self.name(term);
        if term.is_condition() {
            return format!("(ite {name} {} {})", self.literal(1, bits), self.literal(0, bits));
        }
        self.resized(name, width(term), bits)
    }

    fn resized(&self, value: String, from: u32, to: u32) -> String {
        match self.theory {
            Theory::BitVectors if from < to => format!("((_ sign_extend {}) {value})", to - from),
            Theory::BitVectors if from > to => format!("((_ extract {} 0) {value})", to - 1),
            _ => value,
        }
    }

    fn literal(&self, value: i128, bits: u32) -> String {
        let magnitude = value.unsigned_abs();
        match self.theory {
            Theory::Integers if value < 0 => format!("(- {magnitude})"),
            Theory::Integers => magnitude.to_string(),
            Theory::BitVectors => {
                let positive = format!("(_ bv{} {bits})", magnitude & (u128::MAX >> 128_u32.saturating_sub(bits)));
                if value < 0 { format!("(bvneg {positive})") } else { positive }
            }
        }
    }

    fn pick<'a>(&self, integers: &'a str, bit_vectors: &'a str) -> &'a str {
        if self.theory == Theory::Integers { integers } else { bit_vectors }
    }

    fn sort(&self, term: &Term) -> String {
        match self.theory {
            _ if term.is_condition() => "Bool".into(),
            Theory::Integers => "Int".into(),
            Theory::BitVectors => format!("(_ BitVec {})", width(term)),
        }
    }

    fn name(&mut self, term: &Term) -> String {
        if let Some(name) = self.names.get(term) {
            return name.clone();
        }
        self.is_faithful &= self.theory == Theory::Integers || term.range().signed_bits().is_some();
        let Some(body) = self.body(term) else { return self.declare(term) };
        // Relating an application in its body to another may have needed this very term.
        if let Some(name) = self.names.get(term) {
            return name.clone();
        }
        let name = format!("t{}", self.names.len());
        let _ = writeln!(self.text, "(define-fun {name} () {} {body})", self.sort(term));
        self.names.insert(term.clone(), name.clone());
        name
    }

    fn declare(&mut self, term: &Term) -> String {
        let name = format!("{}_{}", term.symbol().map_or("Bits".into(), |symbol| symbol.to_string()), self.names.len());
        let _ = writeln!(self.text, "(declare-const {name} {})", self.sort(term));
        self.names.insert(term.clone(), name.clone());
        let range = term.range();
        let bits = width(term);
        let at_most = self.pick("<=", "bvsle");
        let low = range.lower_bound().map(|low| format!("({at_most} {} {name})", self.literal(low, bits)));
        let high = range.upper_bound().map(|high| format!("({at_most} {name} {})", self.literal(high, bits)));
        low.into_iter().chain(high).for_each(|bound| self.assert(&bound));
        if let Some(symbol) = term.symbol() {
            self.constants.push((term.clone(), name.clone()));
            self.relate(symbol, term);
        }
        name
    }

    fn relate(&mut self, function: Symbol, application: &Term) {
        let earlier = self.applications.entry(function).or_default();
        if earlier.len() < if function.name.role() == Role::InitialContents { MOST_RELATED_CELLS } else { MOST_RELATED }
        {
            let others = earlier.clone();
            earlier.push(application.clone());
            for other in others.iter().filter(|other| other.operands().len() == application.operands().len()) {
                let alike = Term::all(application.operands().iter().zip(other.operands()).map(|(a, b)| a.equals(b)));
                if !alike.is_false() {
                    self.require(&alike.implies(&application.equals(other)));
                }
            }
        }
    }

    /// `None` for a term that is declared, not defined.
    fn body(&mut self, term: &Term) -> Option<String> {
        let bits = width(term);
        let operands = term.operands();
        let widest = operands.iter().map(width).max().unwrap_or(1).max(bits).max(2);
        Some(match (term.kind(), operands) {
            (TermKind::Symbol(_), _) => return None,
            (TermKind::Sum(constant), _) => {
                let plus = self.pick("+", "bvadd");
                let times = self.pick("*", "bvmul");
                let parts = term.monomials().map(|(part, scale)| match (self.number(part, bits), scale) {
                    (part, 1) => part,
                    (part, _) if scale < 0 => {
                        format!("({} ({times} {} {part}))", self.pick("-", "bvneg"), self.literal(-scale, bits))
                    }
                    (part, _) => format!("({times} {} {part})", self.literal(scale, bits)),
                });
                format!("({plus} {} {})", parts.collect_vec().join(" "), self.literal(constant, bits))
            }
            (TermKind::Product, _) => self.call(self.pick("*", "bvmul"), operands, bits),
            (TermKind::Div | TermKind::Mod, [value, divisor]) => {
                self.division(term, value, &divisor.maximum(&1.into()), widest)
            }
            (TermKind::Wrap(_), [value]) if self.theory == Theory::BitVectors => self.number(value, bits),
            (TermKind::Wrap(_), [value]) => {
                let half = 1_i128 << (bits - 1);
                format!("(- (mod (+ {} {half}) {}) {half})", self.number(value, bits), 2 * half)
            }
            (TermKind::Pow2, [exponent]) => {
                let low = term.range().low.ilog2();
                let high = term.range().high.ilog2();
                (low..high).rev().fold(self.literal(1 << high, bits), |rest, power| {
                    let test = self.condition(&exponent.at_most(&i128::from(power).into()));
                    format!("(ite {test} {} {rest})", self.literal(1 << power, bits))
                })
            }
            (TermKind::Bits(op), [a, b]) if self.theory == Theory::Integers => {
                let both = common_bits(a, b)?;
                self.number(
                    &match op {
                        BitOp::And => both,
                        BitOp::Or => a + b - both,
                        BitOp::Xor => a + b - both * 2,
                    },
                    bits,
                )
            }
            (TermKind::Bits(op), _) => {
                let name = match op {
                    BitOp::And => "bvand",
                    BitOp::Or => "bvor",
                    BitOp::Xor => "bvxor",
                };
                self.call(name, operands, bits)
            }
            (TermKind::Min, [a, b]) => self.choice(&a.at_most(b), a, b, bits),
            (TermKind::If, [condition, a, b]) => self.choice(condition, a, b, bits),
            (TermKind::NonNegative, [value]) => self.call(self.pick(">=", "bvsge"), &[value.clone(), 0.into()], widest),
            (TermKind::Zero, [value]) => self.call("=", &[value.clone(), 0.into()], widest),
            (TermKind::Not, [inner]) => format!("(not {})", self.condition(inner)),
            _ => format!("(and {})", operands.iter().map(|operand| self.condition(operand)).join(" ")),
        })
    }

    fn call(&mut self, function: &str, operands: &[Term], bits: u32) -> String {
        format!("({function} {})", operands.iter().map(|operand| self.number(operand, bits)).join(" "))
    }

    fn choice(&mut self, condition: &Term, a: &Term, b: &Term, bits: u32) -> String {
        format!("(ite {} {} {})", self.condition(condition), self.number(a, bits), self.number(b, bits))
    }

    fn division(&mut self, term: &Term, value: &Term, divisor: &Term, bits: u32) -> String {
        let shift = divisor.constant().filter(|divisor| divisor.count_ones() == 1).map(i128::trailing_zeros);
        let a = self.number(value, bits);
        let b = self.number(divisor, bits);
        let result = match (self.theory, term.kind(), shift) {
            (Theory::Integers, TermKind::Div, _) => format!("(div {a} {b})"),
            (Theory::Integers, ..) => format!("(mod {a} {b})"),
            (_, TermKind::Div, Some(shift)) => format!("(bvashr {a} {})", self.literal(shift.into(), bits)),
            (_, _, Some(shift)) => format!("(bvand {a} {})", self.literal((1 << shift) - 1, bits)),
            (_, TermKind::Div, _) if value.range().low >= 0 => format!("(bvudiv {a} {b})"),
            (_, TermKind::Div, _) => {
                let zero = self.literal(0, bits);
                format!("(ite (bvslt {a} {zero}) (bvnot (bvudiv (bvnot {a}) {b})) (bvudiv {a} {b}))")
            }
            _ => format!("({} {a} {b})", if value.range().low >= 0 { "bvurem" } else { "bvsmod" }),
        };
        self.resized(result, bits, width(term))
    }
}

/// `a & b` as a sum over the bits of the narrower one.
fn common_bits(a: &Term, b: &Term) -> Option<Term> {
    let bits = width(a).min(width(b));
    let (narrow, wide) = if width(a) == bits { (a, b) } else { (b, a) };
    let is_set = |value: &Term, bit: u32| {
        value.div(&(1 << bit).into()).modulo(&2.into()).lies_in(Interval::at_least(1), &Anywhere)
    };
    let bit = |bit: u32| is_set(a, bit).and(&is_set(b, bit)).select(&(1 << bit).into(), &0.into());
    let top = || narrow.non_negative().select(&0.into(), &(wide.div(&(1 << (bits - 1)).into()) * (1 << (bits - 1))));
    (bits <= MOST_BITS).then(|| (0..bits - 1).fold(top(), |sum, index| sum + bit(index)))
}
