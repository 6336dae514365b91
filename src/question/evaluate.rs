//! The meaning of an expression, over terms and over numbers alike.

use super::number::Number;
use super::{Expr, Field, Operator, Relation, Table};
use crate::ir::{BufferId, Builtin, Direction, Flaw, ParameterId, Scope, Site, SiteKind, Space};
use crate::model::Kernel;

/// Which way a condition may be off, where it is not known exactly. Negation turns one into the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approximation {
    /// It holds wherever the true condition does.
    Over,
    /// It holds only where the true condition does.
    Under,
}

impl std::ops::Not for Approximation {
    type Output = Self;

    fn not(self) -> Self {
        if self == Self::Over { Self::Under } else { Self::Over }
    }
}

impl Approximation {
    /// What stands for a condition of which nothing is known.
    pub fn unknown<N: From<i128>>(self) -> N {
        i128::from(self == Self::Over).into()
    }
}

/// What the leaves of an expression stand for: a launch, and an event for each binder.
pub trait Environment: Sized {
    type Number: Number;

    fn parameter(&self, id: ParameterId) -> Self::Number;
    /// Of a builtin that all threads agree on.
    fn uniform(&self, builtin: Builtin) -> Self::Number;
    fn element(&self, table: Table, index: &Self::Number) -> Self::Number;

    fn bound(&self, _variable: usize) -> Self::Number {
        unreachable!("only a fact about memory or a claim has variables")
    }

    fn final_element(&self, _table: Table, _index: &Self::Number) -> Self::Number {
        unreachable!("only a claim speaks of the end of a launch")
    }

    /// Stands for a sum whose terms cannot be counted.
    fn unevaluated(&self, _sum: &Expr) -> Self::Number {
        unreachable!("an assumption has no sum")
    }

    fn field(&self, binder: usize, field: Field, approximation: Approximation) -> Self::Number;
    fn relation(&self, relation: Relation, a: usize, b: usize, approximation: Approximation) -> Self::Number;

    /// A condition that chooses between two numbers, and so may be off in neither direction. An environment whose
    /// leaves are approximate must replace this.
    fn exact_condition(&self, condition: &Expr) -> Self::Number {
        evaluate(condition, Approximation::Over, self)
    }
}

/// Claim: if each leaf errs only in the direction that it is asked for, a condition errs only in this one.
pub fn evaluate<E: Environment>(expr: &Expr, approximation: Approximation, environment: &E) -> E::Number {
    let operand = |operand: &Expr| evaluate(operand, approximation, environment);
    match expr {
        Expr::Integer(value) => (*value).into(),
        Expr::Truth(value) => i128::from(*value).into(),
        Expr::Parameter(id) => environment.parameter(*id),
        Expr::BlockSize(axis) => environment.uniform(Builtin::BlockSize(*axis)),
        Expr::GridSize(axis) => environment.uniform(Builtin::GridSize(*axis)),
        Expr::WarpSize => environment.uniform(Builtin::WarpSize),
        Expr::Element(table, index) => environment.element(*table, &operand(index)),
        Expr::Bound(variable) => environment.bound(*variable),
        Expr::Final(table, index) => environment.final_element(*table, &operand(index)),
        Expr::All(..) | Expr::Exists(_) => approximation.unknown(),
        Expr::Sum(variable, parts) => {
            let [low, high, term] = &**parts;
            let count = operand(high).minus(&operand(low));
            let Some(most) = count.most_terms() else { return environment.unevaluated(expr) };
            Number::total((0..most).map(|step| {
                let value = Expr::binary(Operator::Add, low.clone(), step);
                let term = operand(&term.mapped(&|part| (*part == Expr::Bound(*variable)).then(|| value.clone())));
                E::Number::from(step).is_less(&count).choose(&term, &0.into())
            }))
        }
        Expr::Field(binder, field) => environment.field(*binder, *field, approximation),
        Expr::Relation(relation, a, b) => environment.relation(*relation, *a, *b, approximation),
        Expr::Not(inner) => evaluate(inner, !approximation, environment).negation(),
        Expr::Binary(Operator::And, a, b) => Number::conjunction([a, b].into_iter().map(|side| operand(side))),
        Expr::Binary(Operator::Or, a, b) => Number::disjunction([a, b].into_iter().map(|side| operand(side))),
        Expr::Binary(operator, a, b) => operator.apply(&operand(a), &operand(b)),
        Expr::If(condition, a, b) => environment.exact_condition(condition).choose(&operand(a), &operand(b)),
    }
}

/// What is known of an event without evaluating anything.
pub trait Classified {
    fn site(&self) -> Site;
    /// `None` for an event that is no access.
    fn direction(&self) -> Option<Direction>;
    /// `None` also for an access of unknown provenance.
    fn buffer(&self) -> Option<BufferId>;
    /// Of an atomic or a barrier.
    fn scope(&self) -> Option<Scope>;
    fn is_asynchronous(&self) -> bool;
}

/// The quantities from which an event's fields are worked out. `None` is for one that the event does not have.
pub trait EventView {
    type Number: Number;

    fn classified(&self) -> &impl Classified;
    fn builtin(&self, builtin: Builtin) -> Self::Number;
    fn offset(&self) -> Option<Self::Number>;
    fn size(&self) -> Option<Self::Number>;
    /// The address at which a buffer starts.
    fn base(&self, buffer: BufferId) -> Self::Number;
    fn extent(&self) -> Option<Self::Number>;
    fn value(&self) -> Option<Self::Number>;
    fn coordinate(&self, index: usize) -> Option<Self::Number>;
    fn iteration(&self, depth: usize) -> Option<Self::Number>;
    fn element(&self) -> Option<Self::Number>;
    fn is_missed(&self) -> Option<Self::Number>;
    fn fails(&self) -> Option<Self::Number>;
    fn alignment(&self) -> Option<Self::Number>;
    fn flaw(&self) -> Option<Flaw>;
}

pub fn read_field<V: EventView>(view: &V, field: Field, kernel: &Kernel) -> V::Number {
    let event = view.classified();
    let site = kernel.site(event.site());
    let buffer = event.buffer().map(|id| kernel.interface.buffer(id));
    let number = |value: i128| V::Number::from(value);
    let flag = |value: bool| Some(number(value.into()));
    let of_access = |value: i128| event.direction().map(|_| number(value));
    let value = match field {
        Field::ThreadId(axis) => Some(view.builtin(Builtin::ThreadId(axis))),
        Field::BlockId(axis) => Some(view.builtin(Builtin::BlockId(axis))),
        Field::Lane => Some(view.builtin(Builtin::Lane)),
        Field::Warp => Some(view.builtin(Builtin::Warp)),
        Field::Buffer => of_access(event.buffer().map_or(-1, |id| id.index() as i128)),
        Field::Space => of_access(buffer.map_or(Space::Global, |buffer| buffer.space) as i128),
        Field::Offset => view.offset(),
        Field::Address => {
            view.offset().map(|offset| offset.plus(&event.buffer().map_or(number(0), |id| view.base(id))))
        }
        Field::Size => view.size(),
        Field::Index => {
            let unit = number(buffer.map_or(1, |buffer| buffer.element_bytes()).into());
            view.offset().map(|offset| offset.floor_quotient(&unit))
        }
        Field::Value => view.value(),
        Field::Coordinate(index) => view.coordinate(index),
        Field::Line => Some(number(site.location.line.into())),
        Field::Site => Some(number(event.site().index() as i128)),
        Field::Counter(depth) => view.iteration(depth),
        Field::Element => view.element(),
        Field::Scope => event.scope().map(|scope| number(scope as i128)),
        Field::Extent => view.extent(),
        Field::Sized => flag(view.extent().is_some()),
        Field::Writes => flag(event.direction().is_some_and(Direction::writes)),
        Field::Atomic => flag(site.kind == SiteKind::Atomic),
        Field::Asynchronous => flag(event.is_asynchronous()),
        Field::Missed => view.is_missed(),
        Field::Fails => view.fails(),
        Field::Alignment => view.alignment(),
        Field::Flawed(flaw) => flag(view.flaw() == Some(flaw)),
    };
    value.unwrap_or_else(|| number(0))
}
