//! What can be asked of a kernel: are there executed events, one per binder, that satisfy a condition?
//!
//! Every query and every standard check comes down to a [`Question`].

use crate::ir::{Axis, BufferId, Interface, ParameterId, Scope, Space};
use crate::model::SiteKind;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub binders: Vec<Binder>,
    pub condition: Expr,
}

/// The events that a binder ranges over. Those on private memory count only if `buffers` or `space` names
/// it, or the question has a single binder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binder {
    pub class: Class,
    pub buffers: Option<Vec<BufferId>>,
    pub space: Option<Space>,
    pub sites: Option<Vec<Site>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Not atomic.
    Load,
    /// Not atomic.
    Store,
    Atomic,
    /// A store, or an atomic that writes.
    Write,
    /// A load, or an atomic that reads.
    Read,
    Access,
    Barrier,
    Assert,
}

pub use crate::model::Site;

/// Arithmetic is mathematical. Truth values and integers are distinct; the query language checks that.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Integer(i128),
    Truth(bool),
    /// Read as signed (an `i1` as 0 or 1). A float is its bits, and a pointer is 1 if it is null and otherwise 0.
    Parameter(ParameterId),
    BlockSize(Axis),
    GridSize(Axis),
    WarpSize,
    /// Of the binder with this index.
    Field(usize, Field),
    Relation(Relation, usize, usize),
    Not(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    /// Truncates. Dividing by 0 gives 0.
    Div,
    /// Has the sign of the dividend, and is the dividend itself for a divisor of 0.
    Rem,
    /// Shift counts are clamped to 0..=64.
    ShiftLeft,
    ShiftRight,
    /// In two's complement, on the low 64 bits read as signed.
    BitAnd,
    BitOr,
    BitXor,
    /// On integers, as are the next two.
    Equal,
    Less,
    LessEqual,
    And,
    Or,
}

/// A field that does not apply to an event is 0 or false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    ThreadId(Axis),
    BlockId(Axis),
    Lane,
    Warp,
    /// The [`BufferId`]'s index, or -1 for a pointer of unknown origin.
    Buffer,
    /// `Space as i128`.
    Space,
    /// In bytes, from the buffer's start.
    Offset,
    /// Comparable between two accesses for which [`Relation::SameMemory`] holds.
    Address,
    /// In bytes.
    Size,
    /// The offset in elements, rounded down.
    Index,
    /// The first scalar loaded or stored, read as signed.
    Value,
    /// An index into [`crate::ir::Texel`].
    Coordinate(usize),
    Line,
    Site,
    /// The iteration of the enclosing loop at this depth, outermost first, from 0.
    Counter(usize),
    /// The index of the enclosing `each`.
    Element,
    /// `Scope as i128`, of an atomic or a barrier.
    Scope,
    /// The buffer's size in bytes, where it is `Sized`.
    Extent,
    // The rest are truth values.
    Sized,
    Writes,
    Atomic,
    /// A copy makes the access, at any time until its thread has waited for it.
    Asynchronous,
    /// A thread that this barrier waits for does not reach it. The witness gains that thread as a last event.
    Missed,
    /// This assertion fails.
    Fails,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// The threads are in one group of this scope.
    Together(Scope),
    /// Both accesses are to one copy of memory, so their addresses compare. For images, to one texel.
    SameMemory,
    /// Program order or synchronisation puts one before the other, or the two are one event.
    Ordered,
    /// The same site, in the same iteration of every loop around it.
    SameInstance,
    /// Two stores that put equal bytes wherever they overlap.
    SameValue,
}

impl Question {
    pub fn relates(&self, relation: Relation) -> bool {
        self.condition.any(&|part| matches!(part, Expr::Relation(own, ..) if *own == relation))
    }

    /// Whether it speaks of what is loaded or stored.
    pub(super) fn needs_values(&self) -> bool {
        self.relates(Relation::SameValue) || self.condition.any(&|part| matches!(part, Expr::Field(_, Field::Value)))
    }

    /// The same binders, with one more condition.
    pub fn and(&self, condition: Expr) -> Self {
        Self { binders: self.binders.clone(), condition: self.condition.clone().and(condition) }
    }
}

/// What tells whether a binder ranges over an event.
pub(super) struct Traits {
    pub site: Site,
    pub kind: SiteKind,
    pub reads: bool,
    pub writes: bool,
    pub buffer: Option<BufferId>,
}

impl Binder {
    pub fn of(class: Class) -> Self {
        Self { class, buffers: None, space: None, sites: None }
    }

    pub(super) fn takes(&self, event: &Traits, interface: &Interface, is_alone: bool) -> bool {
        let is_in_class = match self.class {
            Class::Load => event.kind == SiteKind::Load,
            Class::Store => event.kind == SiteKind::Store,
            Class::Atomic => event.kind == SiteKind::Atomic,
            Class::Write => event.writes,
            Class::Read => event.reads,
            Class::Access => event.reads || event.writes,
            Class::Barrier => event.kind == SiteKind::Barrier,
            Class::Assert => event.kind == SiteKind::Assert,
        };
        let space = event.buffer.map(|buffer| interface.buffer(buffer).space);
        let is_named = self.buffers.is_some() || self.space.is_some();
        // A pointer of unknown origin may point into any buffer.
        is_in_class
            && self.sites.as_ref().is_none_or(|sites| sites.contains(&event.site))
            && self.buffers.as_ref().zip(event.buffer).is_none_or(|(buffers, buffer)| buffers.contains(&buffer))
            && self.space.zip(space).is_none_or(|(wanted, space)| wanted == space)
            && (space != Some(Space::Private) || is_named || is_alone)
    }
}

impl Expr {
    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new(left), Box::new(right))
    }

    pub fn and(self, other: Self) -> Self {
        Self::binary(Operator::And, self, other)
    }

    /// Whether it or some part of it passes the test.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Not(inner) => inner.any(test),
                Self::Binary(_, left, right) => left.any(test) || right.any(test),
                Self::If(condition, then, otherwise) => [condition, then, otherwise].iter().any(|part| part.any(test)),
                _ => false,
            }
    }

    /// The conditions whose conjunction it is.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::Binary(Operator::And, left, right) => [left.conjuncts(), right.conjuncts()].concat(),
            _ => vec![self],
        }
    }

    pub fn negated(self) -> Self {
        if let Self::Not(inner) = self { *inner } else { Self::Not(Box::new(self)) }
    }
}
