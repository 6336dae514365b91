//! Statements and expressions as they were written.

use std::ops::RangeInclusive;

use super::{QueryError, Span};
use crate::question::Class;

#[derive(Clone, Debug)]
pub struct QueryStatement {
    pub kind: StatementKind,
    pub span: Span,
    /// What its braces hold.
    pub body: Option<Vec<QueryStatement>>,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Open(Open),
    Import(Name),
    Kernel(Name),
    Sweep(Name, Vec<SweepValues>),
    Constant(Name, Expression),
    Function(Name, Vec<Name>, Expression),
    Property(Name, Search),
    Constrain(Vec<Constraint>),
    /// What may be a question in the user's own words, and what is wrong with it if it is none.
    Worded(QueryError),
    Ask {
        title: Option<String>,
        /// The statement's first word, or what stands for it in reports.
        kind: &'static str,
        /// The query that a question in words stands for.
        expansion: Option<String>,
        query: Query,
    },
}

#[derive(Clone, Debug)]
pub enum SweepValues {
    One(Expression),
    /// From the first on and below the second, by a step that is 1 if it is not given.
    Range(Box<(Expression, Expression, Option<Expression>)>),
}

#[derive(Clone, Debug)]
pub struct Open {
    pub path: Name,
    pub pattern: Option<Name>,
    pub defines: Vec<Name>,
    pub includes: Vec<Name>,
}

/// Something that narrows the launches, or what counts as a fault.
#[derive(Clone, Debug)]
pub enum Constraint {
    Launch(Name, Expression),
    Argument(Name, Expression),
    Size(Name, Expression),
    Assume(Expression),
    /// A buffer, and the file that holds what it starts with.
    Contents(Name, Name),
    /// A buffer, and where it starts in another.
    Alias(Name, Expression),
    FromHost,
    AllowSameValue,
    AllowAliasing,
    AllowExits,
    AllowRace(Box<AllowedRace>),
}

impl Constraint {
    /// The value, if it is one that can rule launches out.
    pub fn span(&self) -> Option<&Span> {
        match self {
            Self::Launch(_, value)
            | Self::Argument(_, value)
            | Self::Size(_, value)
            | Self::Assume(value)
            | Self::Alias(_, value) => Some(&value.span),
            Self::Contents(_, file) => Some(&file.span),
            _ => None,
        }
    }
}

/// The statement that states it.
impl std::fmt::Display for Constraint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (word, name, value) = match self {
            Self::Launch(name, value) => return write!(f, "launch {} = {}", name.text, value.span.text()),
            Self::FromHost => return f.write_str("launch from host"),
            Self::Argument(name, value) => ("arg", name, value),
            Self::Size(name, value) => ("size", name, value),
            Self::Alias(name, start) => ("alias", name, start),
            Self::Contents(name, file) => {
                return write!(
                    f,
                    "contents {} = {}",
                    crate::question::quote(&name.text),
                    super::string_literal(&file.text)
                );
            }
            Self::Assume(condition) => return write!(f, "assume {}", condition.span.text()),
            Self::AllowSameValue => return f.write_str("allow same value"),
            Self::AllowAliasing => return f.write_str("allow aliasing"),
            Self::AllowExits => return f.write_str("allow exits"),
            Self::AllowRace(race) => return f.write_str(&race.span.text()),
        };
        write!(f, "{word} {} = {}", crate::question::quote(&name.text), value.span.text())
    }
}

#[derive(Clone, Debug)]
pub struct AllowedRace {
    pub pair: [Selectors; 2],
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Query {
    /// With the most witnesses to show.
    Find(Search, usize),
    Never(Search),
    Exists(Search),
    Prove(Search, Expression),
    /// A `prove` with no binder.
    Claim(Expression),
    Feeds(Selectors),
    Extreme {
        greatest: bool,
        objective: Expression,
        /// The objective as the formal query spells it. In a question in words, its span is the whole question.
        text: String,
        search: Search,
    },
    Check(Vec<Name>),
    WhenSafe,
    DeleteBarrier(Place),
    NeedBarrier(Place),
    NeedlessBarriers,
    MissingBarrier,
    HowLarge(Name),
    Banks(Selectors),
    Trace {
        thread: Expression,
        block: Option<Expression>,
    },
    Draw {
        buffer: Name,
        by_bank: bool,
        block: Option<Expression>,
        file: Option<Name>,
    },
    Accesses(Class, Selectors),
    List(Listing),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Kernels,
    Launches,
    Assumptions,
    Parameters,
    Model,
}

#[derive(Clone, Debug)]
pub struct Search {
    pub binders: Vec<BinderDeclaration>,
    pub condition: Option<Expression>,
}

#[derive(Clone, Debug)]
pub struct BinderDeclaration {
    pub name: Name,
    pub class: Class,
    pub selectors: Selectors,
}

#[derive(Clone, Debug, Default)]
pub struct Selectors {
    /// A buffer or a space.
    pub within: Option<Name>,
    pub place: Option<Place>,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub position: Position,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Position {
    Site(usize),
    Lines { lines: RangeInclusive<u32>, column: Option<u32>, file: Option<String> },
}

/// A name, a dotted path or a string, without its quotes.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    /// A quoted name is never one of the language's own.
    pub is_quoted: bool,
    pub span: Span,
}

impl Name {
    /// As the name of a file, which is relative to the file that holds it.
    pub fn path(&self) -> std::path::PathBuf {
        self.span.source.directory.join(&self.text)
    }
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExpressionKind {
    Integer(i128),
    Float(f64),
    Text(String),
    /// `n`, `a.tid.x`, `dims.width`
    Path(Vec<Name>),
    Subscript(Box<Expression>, Box<Expression>),
    Call(Name, Vec<Expression>),
    Tuple(Vec<Expression>),
    Prefix(char, Box<Expression>),
    Infix(&'static str, Box<Expression>, Box<Expression>),
    If(Box<[Expression; 3]>),
    /// A variable, and then `low, high, condition`.
    All(Name, Box<[Expression; 3]>),
    /// A variable, and then `low, high, term`.
    Sum(Name, Box<[Expression; 3]>),
    /// `some` or `one`, with a single binder.
    Exists {
        is_unique: bool,
        search: Box<Search>,
    },
    /// A buffer and an index.
    Final(Box<Expression>, Box<Expression>),
}

impl Expression {
    /// The operands of its outermost `&&`s.
    pub fn conjuncts(self) -> Vec<Self> {
        match self.kind {
            ExpressionKind::Infix("&&", left, right) => {
                [left, right].into_iter().flat_map(|it| it.conjuncts()).collect()
            }
            _ => vec![self],
        }
    }
}

pub const CLASSES: [(&str, Class); 9] = [
    ("load", Class::Load),
    ("store", Class::Store),
    ("atomic", Class::Atomic),
    ("write", Class::Write),
    ("read", Class::Read),
    ("access", Class::Access),
    ("barrier", Class::Barrier),
    ("assert", Class::Assert),
    ("misuse", Class::Misuse),
];
