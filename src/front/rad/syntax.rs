//! A model as it was written, before names and types are resolved. Each `at` is a byte of the text.

use std::fmt;

use crate::ir::words::Infix;
use crate::ir::{Buffer, DeclaredLaunch, Flags, ParameterKind};

pub struct Kernel {
    pub at: usize,
    pub header: Header,
    pub body: Body,
}

#[derive(Default)]
pub struct Header {
    pub name: String,
    pub symbol: String,
    pub parameters: Vec<Parameter>,
    /// Those that parameters declare come first.
    pub buffers: Vec<(Name, Buffer)>,
    pub launch: DeclaredLaunch,
    pub assumptions: Vec<String>,
}

pub struct Parameter {
    pub name: Name,
    pub position: Option<String>,
    pub passes: Passes,
    pub is_unsigned: bool,
}

pub enum Passes {
    Own(ParameterKind),
    /// A buffer that is declared under another name.
    Buffer(Name),
}

#[derive(Clone)]
pub struct Name {
    pub at: usize,
    pub key: Key,
}

/// `i'2` is the second thing that the source called `i`, and `%2` the second that it gave no name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub source: Option<String>,
    pub copy: u64,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.source, self.copy) {
            (None, copy) => write!(f, "%{copy}"),
            (Some(source), 1) => write!(f, "{}", source.escape_debug()),
            (Some(source), copy) => write!(f, "{}'{copy}", source.escape_debug()),
        }
    }
}

/// What follows an `@`.
pub struct Mark {
    pub file: Option<String>,
    pub line: u32,
    pub column: u32,
}

pub struct Body {
    /// The mark after the `{`, which belongs to what the body is part of.
    pub mark: Option<Mark>,
    pub statements: Vec<Statement>,
    pub end: usize,
}

pub struct Statement {
    pub at: usize,
    pub mark: Option<Mark>,
    pub kind: StatementKind,
}

pub enum StatementKind {
    Let(Vec<Name>, Expression),
    Var(Name, Expression),
    /// The operator is that of `+=` and its like.
    Assign(Expression, Option<Infix>, Expression),
    Break(Option<String>, Option<Expression>),
    Continue(Option<String>, Option<Expression>),
    Return,
    Assume(Expression),
    Assert(Expression),
    Size(Name, Expression),
    Each(Name, Expression, Body),
    Evaluate(Expression),
}

pub struct Expression {
    pub at: usize,
    pub kind: Box<Kind>,
}

pub enum Kind {
    Number(Number),
    Bool(bool),
    Null,
    Text(String),
    Name(Name),
    Builtin(String),
    Element(Name, Expression),
    Address(Name, Expression),
    Not(Expression),
    Negate(Expression),
    Infix(Infix, Flags, Expression, Expression),
    Select(Expression, Expression, Expression),
    Tuple(Vec<Expression>),
    Call(Call),
    If(Expression, Body, Option<Body>),
    Block(String, Body),
    Loop(Loop),
}

#[derive(Clone, Copy)]
pub struct Number {
    pub value: Magnitude,
    /// From a suffix such as `i64`.
    pub bits: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Magnitude {
    Integer(i128),
    Float(f64),
}

/// `name.word.word(operand, option = value)`. A barrier or fence is one too.
pub struct Call {
    pub name: String,
    pub words: Vec<String>,
    pub operands: Vec<Expression>,
    pub options: Vec<(String, Expression)>,
}

pub struct Loop {
    pub label: Option<String>,
    pub start: Vec<(Name, Expression)>,
    pub test: Option<Expression>,
    /// Only a `for` has any.
    pub step: Vec<(Name, Expression)>,
    pub body: Body,
}

impl Expression {
    pub fn new(at: usize, kind: Kind) -> Self {
        Self { at, kind: Box::new(kind) }
    }

    /// Whether it is made of numbers with no suffix, and so takes its type from its surroundings.
    pub fn is_untyped(&self) -> bool {
        match &*self.kind {
            Kind::Number(number) => number.bits.is_none(),
            Kind::Not(inner) | Kind::Negate(inner) => inner.is_untyped(),
            Kind::Infix(Infix::Binary(_), _, a, b) | Kind::Select(_, a, b) => b.is_untyped() && a.is_untyped(),
            _ => false,
        }
    }

    /// Whether it may be evaluated where its value is not needed.
    pub fn is_pure(&self) -> bool {
        match &*self.kind {
            Kind::Number(_) | Kind::Bool(_) | Kind::Null | Kind::Text(_) | Kind::Name(_) | Kind::Builtin(_) => true,
            Kind::Address(_, inner) | Kind::Not(inner) | Kind::Negate(inner) => inner.is_pure(),
            Kind::Infix(_, _, a, b) => a.is_pure() && b.is_pure(),
            Kind::Select(condition, a, b) => condition.is_pure() && a.is_pure() && b.is_pure(),
            Kind::Call(call) => super::effect::named(&call.name).is_none() && call.operands.iter().all(Self::is_pure),
            Kind::Element(..) | Kind::Tuple(_) | Kind::If(..) | Kind::Block(..) | Kind::Loop(_) => false,
        }
    }
}
