//! Writes values and pure operations.
//!
//! A literal carries its type unless it is an `i32` or the parser will know the type from where it stands.

use itertools::Itertools;

use super::Printer;
use super::layout::Index;
use super::names::quote;
use crate::ir::words::{self, Infix, type_name, word_for};
use crate::ir::*;

const SELECT: u8 = 0;
const COMPARISON: u8 = 3;
const SUM: u8 = 8;
const TIGHTEST: u8 = u8::MAX;

pub struct Written {
    pub text: String,
    precedence: u8,
}

impl From<String> for Written {
    fn from(text: String) -> Self {
        Self { text, precedence: TIGHTEST }
    }
}

impl Written {
    fn at_least(self, precedence: u8) -> String {
        if self.precedence < precedence { format!("({})", self.text) } else { self.text }
    }
}

impl Printer<'_> {
    pub(super) fn define(&mut self, value: Value) -> String {
        self.names.value(value, self.kernel.values[value.index()].name.as_deref())
    }

    /// For a place that fixes the type.
    pub(super) fn typed(&mut self, value: Value) -> String {
        self.value(value, true).text
    }

    pub(super) fn untyped(&mut self, value: Value) -> String {
        self.value(value, false).text
    }

    /// Writes a constant as the float that it holds, where that is exact.
    pub(super) fn float(&mut self, value: Value, is_typed: bool) -> String {
        let width = self.kernel.type_of(value).bits();
        let exact = |bits| {
            let number = FloatOp::decode(bits, width).filter(|number| number.is_finite())?;
            let text = if width == 32 { format!("{:?}", number as f32) } else { format!("{number:?}") };
            (FloatOp::encode(text.parse().ok()?, width) == Some(bits)).then_some(text)
        };
        match self.layout.constant(value).filter(|_| self.kernel.type_of(value) != Type::Pointer).and_then(exact) {
            Some(text) if is_typed || width == 32 => text,
            Some(text) => format!("{text}f{width}"),
            None => self.value(value, is_typed).text,
        }
    }

    fn value(&mut self, value: Value, is_typed: bool) -> Written {
        if let Some(bits) = self.layout.constant(value) {
            return literal(bits, self.kernel.type_of(value), is_typed).into();
        }
        if let Some((Op::Offset, _)) = self.layout.computed(value)
            && let Some((buffer, index)) = self.layout.element(value)
        {
            return format!("&{}", self.element(buffer, index)).into();
        }
        match self.layout.inlined(value) {
            Some(instruction) => {
                if matches!(instruction.action, Action::Load(_)) {
                    self.loaded_at.get_or_insert(&instruction.location);
                }
                self.action(instruction)
            }
            None => self.define(value).into(),
        }
    }

    pub(super) fn element(&mut self, buffer: BufferId, index: Index) -> String {
        let index = match index {
            Index::Constant(index) => index.to_string(),
            Index::Value(index) => self.untyped(index),
        };
        format!("{}[{index}]", self.names.buffers[buffer.index()])
    }

    pub(super) fn negation(&mut self, condition: Value) -> String {
        match self.layout.inlined(condition).and(self.layout.computed(condition)) {
            Some((Op::Compare(how), &[a, b])) => self.infix(Infix::Compare(how.negated()), Flags::NONE, a, b).text,
            _ => format!("!{}", self.value(condition, false).at_least(TIGHTEST)),
        }
    }

    pub(super) fn compute(&mut self, op: &Op, operands: &[Value], ty: Type) -> Written {
        let is_true = |value| ty == Type::BOOL && self.layout.constant(value) == Some(1);
        let is_false = |value| ty == Type::BOOL && self.layout.constant(value) == Some(0);
        match (op, operands) {
            (Op::Binary(BinaryOp::Xor, _), &[a, b]) if is_true(b) => {
                format!("!{}", self.value(a, false).at_least(TIGHTEST)).into()
            }
            (Op::Binary(BinaryOp::MulHigh(_) | BinaryOp::Min(_) | BinaryOp::Max(_), _), _) => {
                self.function(op, operands, ty).into()
            }
            (&Op::Binary(op, flags), &[a, b]) => self.infix(Infix::Binary(op), flags, a, b),
            (&Op::Compare(how), &[a, b]) => self.infix(Infix::Compare(how), Flags::NONE, a, b),
            (Op::Offset, &[a, b]) => self.infix(Infix::Binary(BinaryOp::Add), Flags::NONE, a, b),
            (Op::Select, &[a, b, otherwise]) if is_false(otherwise) => {
                self.infix(Infix::Logical(false), Flags::NONE, a, b)
            }
            (Op::Select, &[a, then, b]) if is_true(then) => self.infix(Infix::Logical(true), Flags::NONE, a, b),
            (Op::Select, &[condition, a, b]) => {
                let condition = self.value(condition, false).at_least(SELECT + 1);
                let [a, b] = self.pair(a, b).map(|side| side.at_least(SELECT + 1));
                Written { text: format!("{condition} ? {a} : {b}"), precedence: SELECT }
            }
            _ => self.function(op, operands, ty).into(),
        }
    }

    /// Two values of one type, which a literal takes from the other.
    fn pair(&mut self, a: Value, b: Value) -> [Written; 2] {
        [self.value(a, self.layout.constant(b).is_none()), self.value(b, true)]
    }

    fn infix(&mut self, op: Infix, flags: Flags, a: Value, b: Value) -> Written {
        let signed = op.with_sign(Sign::Signed);
        let row = words::INFIX.iter().find(|(_, known, _)| *known == signed);
        let (symbol, precedence) = row.map_or(("?", SELECT), |&(symbol, _, precedence)| (symbol, precedence));
        let suffix = (op != signed).then_some("u").into_iter().chain(flag_words(flags)).join(".");
        // Few people remember how the bit operators rank, so their operands are always bracketed.
        let (left, right) = match precedence {
            COMPARISON => (SUM, SUM),
            _ if (COMPARISON..SUM).contains(&precedence) => (TIGHTEST, TIGHTEST),
            _ => (precedence, precedence + 1),
        };
        let [a, b] = self.pair(a, b);
        Written { text: format!("{} {symbol}{suffix} {}", a.at_least(left), b.at_least(right)), precedence }
    }

    fn function(&mut self, op: &Op, operands: &[Value], ty: Type) -> String {
        let type_differs = operands.first().is_none_or(|&first| self.kernel.type_of(first) != ty);
        let with_type = |name: &str| if type_differs { format!("{name}.{}", type_name(ty)) } else { name.into() };
        let (name, label) = match op {
            Op::Parameter(id) => return self.names.parameters[id.index()].clone(),
            Op::Builtin(builtin) => return builtin.to_string(),
            Op::Buffer(id) => return self.names.buffers[id.index()].clone(),
            Op::SizeOf(id) => return format!("sizeof({})", self.names.buffers[id.index()]),
            Op::Binary(op, _) => (binary_name(*op), None),
            Op::Cast(cast, flags) => {
                let letter = if *cast == Cast::Extend(Sign::Unsigned) { 'u' } else { 'i' };
                let name = format!("{letter}{}", ty.bits());
                (flag_words(*flags).fold(name, |name, flag| name + "." + flag), None)
            }
            Op::ToInteger | Op::ToPointer => (type_name(ty), None),
            Op::Float(op @ FloatOp::Compare(_)) if ty == Type::BOOL => (float_name(*op), None),
            Op::Float(op) => (with_type(&float_name(*op)), None),
            Op::Opaque(what) => (with_type("opaque"), Some(what)),
            Op::Unknown(what) => (with_type("unknown"), Some(what)),
            _ => (with_type(word_for(words::FUNCTIONS, op).unwrap_or_default()), None),
        };
        let takes_floats = matches!(op, Op::Float(op) if !matches!(op, FloatOp::FromInteger(_)));
        let operands = operands.iter().map(|&it| if takes_floats { self.float(it, false) } else { self.untyped(it) });
        format!("{name}({})", label.map(|label| quote(label, '"')).into_iter().chain(operands).join(", "))
    }
}

fn literal(bits: u64, ty: Type, is_typed: bool) -> String {
    match ty {
        Type::Pointer if bits == 0 => "null".into(),
        Type::Pointer => format!("ptr({bits:#x}i64)"),
        Type::BOOL => (bits == 1).to_string(),
        Type::Int(width) => {
            let number = sign_extend(bits, width);
            let digits = if number.unsigned_abs() < 1 << 24 { number.to_string() } else { format!("{bits:#x}") };
            if is_typed || ty == Type::I32 { digits } else { digits + &type_name(ty) }
        }
    }
}

fn flag_words(flags: Flags) -> impl Iterator<Item = &'static str> {
    [("nsw", flags.nsw), ("nuw", flags.nuw), ("exact", flags.exact)].into_iter().filter(|it| it.1).map(|it| it.0)
}

pub fn binary_name(op: BinaryOp) -> String {
    let signed = words::with_sign(op, Sign::Signed);
    format!("{}{}", word_for(words::BINARY, &signed).unwrap_or_default(), if op == signed { "" } else { ".u" })
}

pub fn float_name(op: FloatOp) -> String {
    let means_op = |name: &&str| FloatCompare::named(name).map(FloatOp::Compare) == Some(op);
    match words::FLOAT_PREDICATES.into_iter().find(means_op) {
        Some(predicate) => format!("fcmp.{predicate}"),
        None => word_for(words::FLOAT, &op).unwrap_or_default().into(),
    }
}
