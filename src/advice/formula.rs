//! Writes a term as a formula that a person can read, and names the symbols that the source has no name for.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::ir::{Action, BufferId, Builtin, FloatOp, Label, Op, Parameter, ParameterKind, Value};
use crate::model::{Kernel, Statement, walk};
use crate::summary::Summary;
use crate::term::{Quantity, Role, Roles, SymbolName, Term, TermKind};

/// Subterms nested deeper than this are left out.
const DEEPEST: u32 = 14;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Precedence {
    Choice,
    Or,
    And,
    Comparison,
    Bits,
    Sum,
    Product,
    Atom,
}

pub struct FormulaWriter<'a> {
    kernel: &'a Kernel,
    summary: &'a Summary,
    /// The name of each symbol that needs explaining, and the explanation.
    legend: IndexMap<SymbolName, (String, String)>,
    depth: u32,
}

impl<'a> FormulaWriter<'a> {
    pub fn new(kernel: &'a Kernel, summary: &'a Summary) -> Self {
        Self { kernel, summary, legend: IndexMap::new(), depth: 0 }
    }

    /// A line for each of these symbols that has been given a name.
    pub fn legend(&self, symbols: &[SymbolName]) -> Vec<String> {
        let entries = self.legend.iter().filter(|(symbol, _)| symbols.contains(symbol));
        entries.map(|(_, (name, meaning))| format!("{name}: {meaning}")).collect()
    }

    pub fn element(&mut self, buffer: BufferId, offset: &Term) -> String {
        let info = self.kernel.interface.buffer(buffer);
        let unit = i128::from(info.element_bytes());
        let (index, rest) = offset.split_by(&unit.into());
        let index = index + rest.constant_term().div_euclid(unit);
        let rest = &rest - rest.constant_term().div_euclid(unit) * unit;
        match rest.constant() {
            Some(0) => format!("{}[{}]", info.name, self.write(&index, Precedence::Choice)),
            Some(bytes) => format!("{}[{}] + {bytes} bytes", info.name, self.write(&index, Precedence::Choice)),
            None => format!("{} + {} bytes", info.name, self.write(offset, Precedence::Product)),
        }
    }

    /// In brackets, if it binds less tightly than `context`.
    pub fn write(&mut self, term: &Term, context: Precedence) -> String {
        if self.depth > DEEPEST {
            return "…".into();
        }
        self.depth += 1;
        let (text, level) = self.unbracketed(term);
        self.depth -= 1;
        if level < context { format!("({text})") } else { text }
    }

    fn infix(
        &mut self,
        operands: &[Term],
        operator: &str,
        level: Precedence,
        inner: Precedence,
    ) -> (String, Precedence) {
        (operands.iter().map(|operand| self.write(operand, inner)).join(operator), level)
    }

    fn unbracketed(&mut self, term: &Term) -> (String, Precedence) {
        let operands = term.operands();
        match (term.kind(), operands) {
            (TermKind::Sum(_), _) => self.sum(term),
            (TermKind::Product, _) => self.infix(
                &operands.iter().cloned().sorted_by_key(rank).collect_vec(),
                "*",
                Precedence::Product,
                Precedence::Atom,
            ),
            (TermKind::Symbol(symbol), _) => (self.symbol(symbol.name, operands), Precedence::Atom),
            (TermKind::Div, _) => self.infix(operands, " / ", Precedence::Product, Precedence::Atom),
            (TermKind::Mod, [value, modulus])
                if matches!(modulus.constant(), Some(0x1_0000_0000 | 0x1_0000_0000_0000_0000)) =>
            {
                (
                    format!("u{}({})", modulus.constant_term().ilog2(), self.write(value, Precedence::Choice)),
                    Precedence::Atom,
                )
            }
            (TermKind::Mod, _) => self.infix(operands, " % ", Precedence::Product, Precedence::Atom),
            (TermKind::Wrap(bits), [value]) => {
                (format!("i{bits}({})", self.write(value, Precedence::Choice)), Precedence::Atom)
            }
            (TermKind::Pow2, [exponent]) => {
                (format!("1 << {}", self.write(exponent, Precedence::Atom)), Precedence::Bits)
            }
            (TermKind::Bits(op), _) => {
                let operator = [" & ", " | ", " ^ "][op as usize];
                self.infix(operands, operator, Precedence::Bits, Precedence::Atom)
            }
            (TermKind::Min, _) => (
                format!("min({})", self.infix(operands, ", ", Precedence::Atom, Precedence::Choice).0),
                Precedence::Atom,
            ),
            (TermKind::If, [test, a, b]) => (
                format!(
                    "{} ? {} : {}",
                    self.write(test, Precedence::Or),
                    self.write(a, Precedence::Or),
                    self.write(b, Precedence::Choice)
                ),
                Precedence::Choice,
            ),
            (TermKind::NonNegative, [sum])
                if sum.constant_term() < 0 && sum.monomials().any(|(_, scale)| scale < 0) =>
            {
                self.comparison(&(sum + 1), "<", ">")
            }
            (TermKind::NonNegative, [sum]) if sum.monomials().all(|(_, scale)| scale < 0) => {
                self.comparison(&(sum + 1), "<", ">")
            }
            (TermKind::NonNegative, [sum]) => self.comparison(sum, "<=", ">="),
            (TermKind::Zero, [sum]) => self.comparison(sum, "==", "=="),
            (TermKind::Not, [inner]) if inner.kind() == TermKind::Zero => {
                self.comparison(&inner.operands()[0], "!=", "!=")
            }
            (TermKind::Not, [inner]) => self.infix(
                &inner.conjuncts().iter().map(|it| !it).sorted_by_key(rank).collect_vec(),
                " || ",
                Precedence::Or,
                Precedence::And,
            ),
            _ => self.infix(
                &operands.iter().cloned().sorted_by_key(rank).collect_vec(),
                " && ",
                Precedence::And,
                Precedence::Comparison,
            ),
        }
    }

    /// `0 forward sum`, with what varies most on the left.
    fn comparison(&mut self, sum: &Term, forward: &str, backward: &str) -> (String, Precedence) {
        let side = |sign: i128| sum.rescaled((sum.constant_term() * sign).max(0), |_, scale| (scale * sign).max(0));
        let smaller = side(-1);
        let larger = side(1);
        let varies = |term: &Term| (term.mentions(Roles::PER_THREAD), term.constant().is_none());
        let (left, operator, right) =
            if varies(&smaller) >= varies(&larger) { (smaller, forward, larger) } else { (larger, backward, smaller) };
        (
            format!("{} {operator} {}", self.write(&left, Precedence::Sum), self.write(&right, Precedence::Sum)),
            Precedence::Comparison,
        )
    }

    fn sum(&mut self, sum: &Term) -> (String, Precedence) {
        let mut text = String::new();
        let parts = sum.monomials().sorted_by_key(|(part, scale)| (*scale < 0, rank(part), -scale.abs()));
        let one = Term::from(1);
        let parts = parts
            .chain(
                [(&one, sum.constant_term())]
                    .into_iter()
                    .filter(|(_, constant)| *constant != 0 || sum.constant().is_some()),
            )
            .collect_vec();
        for &(part, scale) in &parts {
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(scale < 0)];
            text += &match (part.is_true(), scale.abs()) {
                (true, magnitude) => magnitude.to_string(),
                (false, 1) => self.write(part, Precedence::Product),
                (false, magnitude) => format!(
                    "{magnitude}*{}",
                    self.write(
                        part,
                        if part.kind() == TermKind::Product { Precedence::Product } else { Precedence::Atom }
                    )
                ),
            };
        }
        let level = match parts[..] {
            [(part, 0..)] if part.is_true() => Precedence::Atom,
            [(_, 0..)] => Precedence::Product,
            _ => Precedence::Sum,
        };
        (text, level)
    }

    fn symbol(&mut self, symbol: SymbolName, operands: &[Term]) -> String {
        let interface = &self.kernel.interface;
        match (symbol, symbol.quantity()) {
            _ if let Some(builtin) = builtin(symbol) => builtin.to_string(),
            (SymbolName::Parameter(id), _) => match interface.parameter(id) {
                Parameter { name, kind: ParameterKind::Buffer(_), .. } => format!("({name} == null)"),
                Parameter { name, .. } => name.clone(),
            },
            (SymbolName::Base(buffer), _) => format!("base({})", interface.buffer(buffer).name),
            (SymbolName::Extent(buffer), _) => format!("sizeof({})", interface.buffer(buffer).name),
            (SymbolName::InitialContents { buffer, .. }, _) | (_, Some(Quantity::Contents { buffer, .. })) => {
                self.element(buffer, &operands[0])
            }
            (_, Some(Quantity::Operation(index))) => {
                let name = operation_name(&self.summary.operations[index as usize]);
                format!("{name}({})", self.infix(operands, ", ", Precedence::Atom, Precedence::Choice).0)
            }
            _ => self.invented_name(symbol),
        }
    }

    fn invented_name(&mut self, symbol: SymbolName) -> String {
        let kernel = self.kernel;
        let source_name = |value: Value| kernel.values[value.index()].name.as_deref().unwrap_or("v");
        let the_loop =
            |label: Label| format!("the loop at line {}", kernel.find_loop(label).map_or(0, |it| it.location.line));
        let (stem, explanation) = match (symbol, symbol.quantity()) {
            (SymbolName::Iteration(label), _) => ("k", format!("the iteration of {}, from 0", the_loop(label))),
            (SymbolName::Element(index), _) => {
                let each =
                    kernel.find_instruction(|it| matches!(it.action, Action::Each { index: own, .. } if own == index));
                ("e", format!("the element of the operation at line {}", each.map_or(0, |it| it.location.line)))
            }
            (_, Some(Quantity::LastIteration(label, _))) => {
                ("last", format!("the last iteration of {}", the_loop(label)))
            }
            (_, Some(Quantity::LoopVariable(value, _))) => {
                let mut line = 0;
                walk(&kernel.body, &mut |statement| match statement {
                    Statement::Loop(repeat) if repeat.parameters.contains(&value) => line = repeat.location.line,
                    _ => {}
                });
                (source_name(value), format!("a value that the loop at line {line} carries"))
            }
            (_, Some(Quantity::Value(value))) => (source_name(value), "a value that is not tracked".to_owned()),
            _ => ("v", "a value that is not tracked".to_owned()),
        };
        let names = self.legend.values().map(|(name, _)| name.trim_end_matches(|it: char| it.is_ascii_digit()));
        let count = names.filter(|name| *name == stem).count();
        self.legend.entry(symbol).or_insert_with(|| (format!("{stem}{count}"), explanation)).0.clone()
    }
}

fn operation_name(op: &Op) -> String {
    match op {
        Op::Opaque(name) => name.to_string(),
        Op::Float(FloatOp::Compare(_)) => "float_compare".into(),
        Op::Float(FloatOp::FromInteger(_)) => "float".into(),
        Op::Float(FloatOp::ToInteger(_)) => "int".into(),
        Op::Float(op) => format!("float_{op:?}").to_lowercase(),
        Op::Unary(op) => ["popcount", "clz", "ctz", "bitreverse"][*op as usize].into(),
        _ => "f".into(),
    }
}

pub fn builtin(symbol: SymbolName) -> Option<Builtin> {
    match symbol {
        SymbolName::ThreadId(axis) => Some(Builtin::ThreadId(axis)),
        SymbolName::BlockId(axis) => Some(Builtin::BlockId(axis)),
        SymbolName::BlockSize(axis) => Some(Builtin::BlockSize(axis)),
        SymbolName::GridSize(axis) => Some(Builtin::GridSize(axis)),
        SymbolName::ClusterSize(axis) => Some(Builtin::ClusterSize(axis)),
        _ => None,
    }
}

/// The order in which people write terms: block before thread, y before x, and sizes last in a product.
fn rank(term: &Term) -> impl Ord + use<> {
    let position = |role| [Role::BlockId, Role::Counter, Role::ThreadId].iter().position(|it| *it == role).unwrap_or(3);
    let key = |name: SymbolName| (position(name.role()), name.role(), std::cmp::Reverse(builtin(name)), name);
    term.symbols(Roles::ALL).iter().filter_map(Term::name).map(key).sorted().collect_vec()
}
