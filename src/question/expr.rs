//! Conditions and numbers over the launch and the fields of events. The constructors work out what is constant.

use super::{Existential, Known, Table};
use crate::ir::{Axis, Flaw, ParameterId, Scope};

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
    /// The element with this index, as the launch finds it.
    Element(Table, Box<Expr>),
    /// The same, when the launch has ended. Only a [`super::Claim`] has it.
    Final(Table, Box<Expr>),
    /// The variable of the enclosing `All` or `Sum` with this number.
    Bound(usize),
    /// `low, high, condition`: it holds for each value of the variable from `low` on and below `high`.
    All(usize, Box<[Expr; 3]>),
    /// `low, high, term`, over the same values. No other `Sum` or `All` has its variable's number.
    Sum(usize, Box<[Expr; 3]>),
    /// Only on its way into a [`super::Claim`].
    Exists(Box<Existential>),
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
    /// The signed integer that is congruent to the left side. The right is its width, a constant of 8, 16, 32 or 64.
    Wrap,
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
    /// The [`crate::ir::BufferId`]'s index, or -1 for a pointer of unknown provenance.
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
    /// What the instruction needs the address to be a multiple of. It is 1 for a pointer of unknown provenance.
    Alignment,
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
    /// This misuse is of something with this flaw.
    Flawed(Flaw),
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

impl From<i128> for Expr {
    fn from(value: i128) -> Self {
        Self::Integer(value)
    }
}

impl Expr {
    pub fn binary(operator: Operator, left: impl Into<Self>, right: impl Into<Self>) -> Self {
        match (operator, left.into(), right.into()) {
            (_, Self::Integer(a), Self::Integer(b)) if let Some(value) = operator.fold(a, b) => value,
            (Operator::And, Self::Truth(true), other) | (Operator::Or, Self::Truth(false), other) => other,
            (Operator::And, other, Self::Truth(true)) | (Operator::Or, other, Self::Truth(false)) => other,
            (Operator::And | Operator::Or, decisive @ Self::Truth(_), _) => decisive,
            (Operator::And | Operator::Or, _, decisive @ Self::Truth(_)) => decisive,
            (_, left, right) => Self::Binary(operator, Box::new(left), Box::new(right)),
        }
    }

    pub fn equal(left: impl Into<Self>, right: impl Into<Self>) -> Self {
        Self::binary(Operator::Equal, left, right)
    }

    pub fn less(left: impl Into<Self>, right: impl Into<Self>) -> Self {
        Self::binary(Operator::Less, left, right)
    }

    pub fn and(self, other: Self) -> Self {
        Self::binary(Operator::And, self, other)
    }

    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        conditions.into_iter().fold(Self::Truth(true), Self::and)
    }

    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        conditions.into_iter().fold(Self::Truth(false), |any, next| Self::binary(Operator::Or, any, next))
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Truth(value) => Self::Truth(!value),
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }

    /// Between two integers.
    pub fn choose(condition: Self, then: Self, otherwise: Self) -> Self {
        match condition {
            Self::Truth(true) => then,
            Self::Truth(false) => otherwise,
            _ => Self::If(Box::new(condition), Box::new(then), Box::new(otherwise)),
        }
    }

    /// Between two conditions.
    pub fn choose_truth(condition: Self, then: Self, otherwise: Self) -> Self {
        Self::any([condition.clone().and(then), condition.negated().and(otherwise)])
    }

    pub(super) fn operands(&self) -> Vec<&Self> {
        match self {
            Self::All(_, parts) | Self::Sum(_, parts) => parts.iter().collect(),
            Self::Exists(inner) => vec![&inner.condition],
            Self::Not(inner) | Self::Element(_, inner) | Self::Final(_, inner) => vec![inner],
            Self::Binary(_, left, right) => vec![left, right],
            Self::If(condition, then, otherwise) => vec![condition, then, otherwise],
            _ => Vec::new(),
        }
    }

    pub fn nodes(&self) -> usize {
        1 + self.operands().into_iter().map(Self::nodes).sum::<usize>()
    }

    /// Whether it or some part of it passes the test.
    pub fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.contains(test))
    }

    /// With each outermost part for which `replace` has something replaced by that.
    pub fn mapped(&self, replace: &dyn Fn(&Self) -> Option<Self>) -> Self {
        replace(self).unwrap_or_else(|| match self {
            Self::Not(inner) => inner.mapped(replace).negated(),
            Self::Binary(operator, left, right) => Self::binary(*operator, left.mapped(replace), right.mapped(replace)),
            Self::If(test, then, otherwise) => {
                Self::choose(test.mapped(replace), then.mapped(replace), otherwise.mapped(replace))
            }
            Self::Element(table, index) => table.at(index.mapped(replace)),
            Self::All(variable, parts) => Self::All(*variable, Box::new(parts.each_ref().map(|it| it.mapped(replace)))),
            Self::Sum(variable, parts) => Self::Sum(*variable, Box::new(parts.each_ref().map(|it| it.mapped(replace)))),
            Self::Final(table, index) => Self::Final(*table, Box::new(index.mapped(replace))),
            Self::Exists(inner) => {
                Self::Exists(Box::new(Existential { condition: inner.condition.mapped(replace), ..(**inner).clone() }))
            }
            leaf => leaf.clone(),
        })
    }

    /// The conditions whose disjunction it is.
    pub fn disjuncts(&self) -> Vec<&Self> {
        match self {
            Self::Binary(Operator::Or, left, right) => [left.disjuncts(), right.disjuncts()].concat(),
            _ => vec![self],
        }
    }

    /// The conditions whose conjunction it is.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::Binary(Operator::And, left, right) => [left.conjuncts(), right.conjuncts()].concat(),
            _ => vec![self],
        }
    }
}

impl Operator {
    /// `None` on an overflow, and for a divisor of 0, so that `4 / 0` is no constant of a setting.
    fn fold(self, a: i128, b: i128) -> Option<Expr> {
        let Known(value) = self.apply(&Known::from(a), &Known::from(b));
        match self {
            Self::Div | Self::Rem if b == 0 => None,
            Self::Equal | Self::Less | Self::LessEqual | Self::And | Self::Or => Some(Expr::Truth(value? != 0)),
            _ => Some(Expr::Integer(value?)),
        }
    }
}
