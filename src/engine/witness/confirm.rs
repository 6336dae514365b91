//! Evaluates a question on the events of a run. This, and nothing that a solver says, makes a witness.

use itertools::Itertools;

use crate::engine::obligations::formula::operate;
use crate::engine::{Engine, Expr, Field, Operator, Question, Relation, Traits};
use crate::ir::{Builtin, ParameterKind, Scope, Space, sign_extend};
use crate::model::SiteKind;
use crate::replay::{Expected, Input, Run, Seen};

const MOST_TUPLES: usize = 200_000;

/// Some events, one for each binder.
pub struct Tuple<'a> {
    pub engine: &'a Engine,
    pub input: &'a Input,
    pub events: &'a [&'a Seen],
}

impl Engine {
    /// The events that a binder ranges over.
    pub(super) fn bound_by<'a>(
        &'a self,
        question: &'a Question,
        binder: usize,
        run: &'a Run,
    ) -> impl Iterator<Item = &'a Seen> + Clone {
        let binder = &question.binders[binder];
        run.seen.iter().filter(|_| run.void.is_none()).filter(move |seen| {
            let (reads, writes, buffer) =
                seen.touch.as_ref().map_or((false, false, None), |it| (it.reads, it.writes, it.buffer));
            let is_stray = seen.touch.is_some() && buffer.is_none();
            let traits = Traits { site: seen.site, kind: seen.kind, reads, writes, buffer };
            binder.takes(&traits, &self.kernel.interface, question.binders.len() == 1)
                && !(is_stray && (binder.buffers.is_some() || binder.space.is_some()))
        })
    }

    /// The first of the tuples that satisfies the question.
    pub(super) fn confirm<'a>(
        &self,
        question: &Question,
        input: &Input,
        tuples: impl Iterator<Item = Vec<&'a Seen>>,
    ) -> Option<Vec<Seen>> {
        let holds = |events: &Vec<&Seen>| Tuple { engine: self, input, events }.value(&question.condition) == Some(1);
        Some(tuples.take(MOST_TUPLES).find(holds)?.into_iter().cloned().collect())
    }

    /// Tries the expected events first, and then others of the same threads and sites.
    pub(super) fn confirm_expected(
        &self,
        question: &Question,
        input: &Input,
        run: &Run,
        expected: &[Expected],
    ) -> Option<Vec<Seen>> {
        let choices = expected.iter().enumerate().map(|(binder, expected)| {
            let alike = self
                .bound_by(question, binder, run)
                .filter(|seen| seen.ids == expected.ids && seen.site == expected.site);
            let is_other = |seen: &&Seen| {
                seen.element != expected.element || !seen.loops.iter().map(|turn| &turn.counter).eq(&expected.counters)
            };
            alike.sorted_by_key(is_other).collect_vec()
        });
        self.confirm(question, input, choices.multi_cartesian_product())
    }
}

impl Tuple<'_> {
    /// `None` if it rests on something that the run did not know.
    pub fn value(&self, expression: &Expr) -> Option<i128> {
        let shape = &self.input.shape;
        Some(match expression {
            Expr::Integer(value) => *value,
            Expr::Truth(value) => (*value).into(),
            Expr::Parameter(id) => {
                match (self.engine.kernel.interface.parameter(*id).kind, self.input.arguments[id.index()]) {
                    (ParameterKind::Integer(bits @ 2..) | ParameterKind::Float(bits), value) => {
                        sign_extend(value, bits).into()
                    }
                    (_, value) => value.into(),
                }
            }
            Expr::BlockSize(axis) => shape.block[*axis as usize].into(),
            Expr::GridSize(axis) => shape.grid[*axis as usize].into(),
            Expr::WarpSize => shape.warp_size.into(),
            Expr::Field(binder, field) => self.field(self.events[*binder], *field)?,
            Expr::Relation(relation, a, b) => self.relation(*relation, self.events[*a], self.events[*b])?.into(),
            Expr::Not(inner) => 1 - self.value(inner)?,
            Expr::Binary(operator @ (Operator::And | Operator::Or), a, b) => {
                let (decisive, first) = (i128::from(*operator == Operator::Or), self.value(a));
                let second = if first == Some(decisive) { first } else { self.value(b) };
                if second == Some(decisive) { decisive } else { first.and(second)? }
            }
            Expr::Binary(operator, a, b) => match (operator, self.value(a)?, self.value(b)?) {
                (Operator::Add, a, b) => a.checked_add(b)?,
                (Operator::Equal, a, b) => (a == b).into(),
                (Operator::Less, a, b) => (a < b).into(),
                (_, a, b) => operate(*operator, &a.into(), &b.into()).constant()?,
            },
            Expr::If(condition, a, b) => self.value(if self.value(condition)? != 0 { a } else { b })?,
        })
    }

    fn field(&self, event: &Seen, field: Field) -> Option<i128> {
        let (interface, touch) = (&self.engine.kernel.interface, event.touch.as_ref());
        let id = |builtin| Some(self.input.shape.builtin(builtin, event.ids).into());
        let buffer = touch.and_then(|touch| touch.buffer).map(|buffer| interface.buffer(buffer));
        let value: Option<i128> = match field {
            Field::ThreadId(axis) => id(Builtin::ThreadId(axis)),
            Field::BlockId(axis) => id(Builtin::BlockId(axis)),
            Field::Lane => id(Builtin::Lane),
            Field::Warp => id(Builtin::Warp),
            Field::Buffer => touch.map(|touch| touch.buffer.map_or(-1, |buffer| buffer.index() as i128)),
            Field::Space => touch.map(|_| buffer.map_or(Space::Global, |buffer| buffer.space) as i128),
            Field::Offset => touch.map(|touch| touch.offset.into()),
            Field::Address => touch.map(|touch| {
                i128::from(touch.offset) + touch.buffer.map_or(0, |it| i128::from(self.input.bases[it.index()]))
            }),
            Field::Size => touch.map(|touch| touch.size.into()),
            Field::Index => {
                touch.map(|touch| i128::from(touch.offset).div_euclid(buffer.map_or(1, |it| it.element_bytes().into())))
            }
            Field::Value => return touch.map_or(Some(0), |touch| touch.value.map(i128::from)),
            Field::Coordinate(index) => touch.and_then(|touch| Some((*touch.texel?.get(index)?).into())),
            Field::Line => Some(self.engine.sites[event.site.index()].1.line.into()),
            Field::Site => Some(event.site.index() as i128),
            Field::Counter(depth) => event.loops.get(depth).map(|turn| turn.counter.into()),
            Field::Element => event.element.map(i128::from),
            Field::Scope => event.scope.map(|scope| scope as i128),
            Field::Extent => touch.and_then(|touch| touch.extent),
            Field::Sized => touch.map(|touch| touch.extent.is_some().into()),
            Field::Writes => touch.map(|touch| touch.writes.into()),
            Field::Atomic => Some((event.kind == SiteKind::Atomic).into()),
            Field::Asynchronous => Some(event.is_asynchronous.into()),
            Field::Missed => Some(event.absentee.is_some().into()),
            Field::Fails => Some(event.fails.into()),
        };
        Some(value.unwrap_or(0))
    }

    pub fn relation(&self, relation: Relation, a: &Seen, b: &Seen) -> Option<bool> {
        let together = |scope| self.input.shape.together(scope, a.ids, b.ids);
        let touches = a.touch.as_ref().zip(b.touch.as_ref());
        let are_elements = || {
            let is_one_store = a.is_same_instance(b) && touches.is_some_and(|(a, _)| a.writes);
            self.engine.kernel.interface.launch.programs && is_one_store && a.element != b.element
        };
        let same_thread = a.ids == b.ids && !are_elements();
        Some(match relation {
            Relation::Together(Scope::Thread) => same_thread,
            Relation::Together(scope) => together(scope),
            Relation::SameMemory => touches.is_some_and(|(a, b)| a.region == b.region),
            Relation::Ordered => {
                let is_in_turn = touches.is_some_and(|(a, b)| [a.made_by, b.made_by] == [Scope::Warp; 2]);
                let is_one = (a.is_same_instance(b) || is_in_turn)
                    && touches.is_some_and(|(a, _)| a.made_by > Scope::Thread && together(a.made_by));
                same_thread && a.is_sequenced_with(b) || is_one || a.precedes(b) || b.precedes(a)
            }
            Relation::SameInstance => a.is_same_instance(b),
            Relation::SameValue => {
                let Some((a, b)) = touches.filter(|(a, b)| a.writes && b.writes && !a.reads && !b.reads) else {
                    return Some(false);
                };
                let (a, b) = if a.address <= b.address { (a, b) } else { (b, a) };
                let shift = b.address.abs_diff(a.address);
                let pairs = (0..b.size.min(a.size.saturating_sub(shift)).min(1 << 10) as usize)
                    .map(|index| Some((*a.bytes.get(index + shift as usize)?)? == (*b.bytes.get(index)?)?));
                return if pairs.clone().contains(&Some(false)) {
                    Some(false)
                } else {
                    pairs.collect::<Option<Vec<_>>>().map(|_| true)
                };
            }
        })
    }
}
