//! Evaluates a question on the events of a run. This, and nothing that a solver says, makes a witness.

use itertools::Itertools;

use super::Counterexample;
use crate::budget::spend;
use crate::ir::{BufferId, Builtin, Direction, Flaw, ParameterId, Scope};
use crate::launch::ThreadIds;
use crate::model::Kernel;
use crate::question::{
    Approximation, Classified, Environment, EventView, Expr, Field, Known, Question, Relation, Table, evaluate,
    read_field,
};
use crate::replay::{ExpectedEvent, RunInput, TraceAccess, TraceEvent};

const MOST_TUPLES: usize = 200_000;
/// In order of address, how many of the accesses on each side of one are paired with it.
const NEIGHBOURS: usize = 48;

/// Looks for events of one run that satisfy a question.
pub struct Judge<'a> {
    pub kernel: &'a Kernel,
    pub question: &'a Question,
    pub input: &'a RunInput,
    pub events: &'a [TraceEvent],
}

/// Some events of a run, one for each binder.
pub struct BoundEvents<'a> {
    pub kernel: &'a Kernel,
    pub input: &'a RunInput,
    pub events: &'a [&'a TraceEvent],
    /// Those of a claim, each by its number.
    pub variables: &'a [(usize, i128)],
    /// The bits of a table at an offset when the run has ended, where it has.
    pub ending: &'a dyn Fn(Table, i64) -> Option<u64>,
}

struct ConcreteEvent<'a> {
    input: &'a RunInput,
    event: &'a TraceEvent,
}

impl Counterexample {
    /// `None` if it rests on something that the run did not know.
    pub fn value(&self, kernel: &Kernel, expr: &Expr) -> Option<i128> {
        BoundEvents::new(kernel, &self.input, &self.events.iter().collect_vec()).value(expr)
    }
}

impl<'a> Judge<'a> {
    /// Tries the expected events first, and then others of the same threads and sites.
    pub fn near(&self, expected: &[ExpectedEvent]) -> Option<Counterexample> {
        if self.question.is_about_misuse() {
            return self.anywhere();
        }
        let choices = expected.iter().enumerate().map(|(binder, expected)| {
            let alike = self.bound_by(binder).filter(|event| event.ids == expected.ids && event.site == expected.site);
            let is_other = |event: &&TraceEvent| {
                event.element != expected.element || !event.loops.iter().map(|it| &it.counter).eq(&expected.counters)
            };
            alike.sorted_by_key(is_other).collect_vec()
        });
        self.first_of(choices.multi_cartesian_product())
    }

    /// Tries all tuples, or for a question about overlap the neighbours by address.
    pub fn anywhere(&self) -> Option<Counterexample> {
        let binders = self.question.binders.len();
        let is_about_overlap = |conjunct: &&Expr| matches!(conjunct, Expr::Relation(Relation::SameMemory, ..));
        if binders != 2 || !self.question.condition.conjuncts().iter().any(is_about_overlap) {
            return self
                .first_of((0..binders).map(|binder| self.bound_by(binder).collect_vec()).multi_cartesian_product());
        }
        let place = |event: &TraceEvent| (event.access.as_ref().map(|it| (it.region, it.address)), event.phase);
        let seconds = self.bound_by(1).sorted_by_key(|event| place(event)).collect_vec();
        self.bound_by(0).find_map(|first| {
            let (below, above) = seconds.split_at(seconds.partition_point(|event| place(event) < place(first)));
            let overlaps = |second: &&&TraceEvent| accesses(first, second).is_some_and(|(a, b)| a.overlaps(b));
            let near = above.iter().take(NEIGHBOURS).chain(below.iter().rev().take(NEIGHBOURS));
            self.first_of(near.filter(overlaps).map(|second| vec![first, second]))
        })
    }

    fn bound_by(&self, binder: usize) -> impl Iterator<Item = &'a TraceEvent> + use<'a> {
        let Self { kernel, question, events, .. } = *self;
        events.iter().filter(move |event| {
            question.may_bind(binder, *event, kernel)
                && (event.access.is_none()
                    || question.binders[binder].selects_buffer(event.buffer(), &kernel.interface))
        })
    }

    fn first_of(&self, tuples: impl Iterator<Item = Vec<&'a TraceEvent>>) -> Option<Counterexample> {
        let Self { kernel, question, input, .. } = *self;
        let holds = |events: &Vec<&TraceEvent>| {
            spend(1);
            BoundEvents::new(kernel, input, events).value(&question.condition) == Some(1)
        };
        let mut events = tuples.take(MOST_TUPLES).find(holds)?.into_iter().cloned().collect_vec();
        for (binder, event) in events.iter_mut().enumerate() {
            let is_asked = question.condition.contains(&|part| *part == Expr::Field(binder, Field::Missed));
            event.missing.take_if(|_| !is_asked && event.misuse.is_none());
        }
        Some(Counterexample { input: input.clone(), events, is_smallest: false })
    }
}

fn accesses<'e>(a: &'e TraceEvent, b: &'e TraceEvent) -> Option<(&'e TraceAccess, &'e TraceAccess)> {
    a.access.as_ref().zip(b.access.as_ref())
}

impl<'a> BoundEvents<'a> {
    fn new(kernel: &'a Kernel, input: &'a RunInput, events: &'a [&'a TraceEvent]) -> Self {
        Self { kernel, input, events, variables: &[], ending: &|_, _| None }
    }

    pub fn value(&self, expr: &Expr) -> Option<i128> {
        evaluate(expr, Approximation::Over, self).0
    }

    /// Where a block is one program, the elements of one store count as different threads.
    fn same_thread(&self, a: &TraceEvent, b: &TraceEvent) -> bool {
        let is_one_store = || a.is_same_instance(b) && accesses(a, b).is_some_and(|(a, _)| a.direction.writes());
        a.ids == b.ids && !(self.kernel.interface.launch.programs && a.element != b.element && is_one_store())
    }

    fn ordered(&self, a: &TraceEvent, b: &TraceEvent) -> bool {
        let is_collective = accesses(a, b).is_some_and(|(own, theirs)| {
            let is_in_turn =
                [own.made_by, theirs.made_by] == [Scope::Warp; 2] && !a.is_asynchronous && !b.is_asynchronous;
            (a.is_same_access(b) || is_in_turn)
                && own.made_by > Scope::Thread
                && self.input.geometry.together(own.made_by, a.ids, b.ids)
        });
        self.same_thread(a, b) && a.is_sequenced_with(b) || is_collective || a.precedes(b) || b.precedes(a)
    }
}

fn same_value(a: &TraceEvent, b: &TraceEvent) -> Known {
    let Some((a, b)) = accesses(a, b).filter(|(a, b)| [a.direction, b.direction] == [Direction::Write; 2]) else {
        return Known::truth(false);
    };
    let (a, b) = if a.address <= b.address { (a, b) } else { (b, a) };
    let shift = b.address.abs_diff(a.address);
    let shared = b.size.min(a.size.saturating_sub(shift));
    // Past the bytes that were recorded, one unknown stands for all the rest.
    let compared = shared.min(b.bytes.len() as u64 + 1) as usize;
    let mut agreements = (0..compared).map(|at| Some((*a.bytes.get(at + shift as usize)?)? == (*b.bytes.get(at)?)?));
    if agreements.clone().contains(&Some(false)) {
        return Known::truth(false);
    }
    if agreements.contains(&None) { Known(None) } else { Known::TRUE }
}

impl Environment for BoundEvents<'_> {
    type Number = Known;

    fn parameter(&self, id: ParameterId) -> Known {
        self.input.argument(self.kernel, id).into()
    }

    fn uniform(&self, builtin: Builtin) -> Known {
        i128::from(self.input.geometry.builtin(builtin, &ThreadIds::default())).into()
    }

    fn element(&self, table: Table, index: &Known) -> Known {
        read_element(table, index, |offset| {
            Some(self.input.initial_bits(&self.kernel.interface, table.buffer, offset, table.bytes))
        })
    }

    fn final_element(&self, table: Table, index: &Known) -> Known {
        read_element(table, index, |offset| (self.ending)(table, offset))
    }

    fn bound(&self, number: usize) -> Known {
        Known(self.variables.iter().find(|(own, _)| *own == number).map(|(_, value)| *value))
    }

    fn unevaluated(&self, _: &Expr) -> Known {
        Known(None)
    }

    fn field(&self, binder: usize, field: Field, _: Approximation) -> Known {
        read_field(&ConcreteEvent { input: self.input, event: self.events[binder] }, field, self.kernel)
    }

    fn relation(&self, relation: Relation, a: usize, b: usize, _: Approximation) -> Known {
        let a = self.events[a];
        let b = self.events[b];
        Known::truth(match relation {
            Relation::Together(Scope::Thread) => self.same_thread(a, b),
            Relation::Together(scope) => self.input.geometry.together(scope, a.ids, b.ids),
            Relation::SameMemory if accesses(a, b).is_some_and(|(a, b)| a.skips(b) || b.skips(a)) => {
                return Known(None);
            }
            Relation::SameMemory => accesses(a, b).is_some_and(|(a, b)| a.region == b.region),
            Relation::Ordered => self.ordered(a, b),
            Relation::SameInstance => a.is_same_instance(b),
            Relation::SameValue => return same_value(a, b),
        })
    }
}

fn read_element(table: Table, Known(index): &Known, bits_at: impl Fn(i64) -> Option<u64>) -> Known {
    let offset = index.and_then(|index| index.checked_mul(table.bytes.into())?.try_into().ok());
    Known(offset.and_then(bits_at).map(|bits| table.wrapped(bits.into())))
}

fn known(value: impl Into<i128>) -> Known {
    Known(Some(value.into()))
}

impl EventView for ConcreteEvent<'_> {
    type Number = Known;

    fn classified(&self) -> &impl Classified {
        self.event
    }

    fn builtin(&self, builtin: Builtin) -> Known {
        known(self.input.geometry.builtin(builtin, &self.event.ids))
    }

    fn offset(&self) -> Option<Known> {
        Some(known(self.event.access.as_ref()?.offset))
    }

    fn size(&self) -> Option<Known> {
        Some(known(self.event.access.as_ref()?.size))
    }

    fn base(&self, buffer: BufferId) -> Known {
        known(self.input.bases[buffer.index()])
    }

    fn extent(&self) -> Option<Known> {
        self.event.access.as_ref()?.extent.map(known)
    }

    fn value(&self) -> Option<Known> {
        Some(Known(self.event.access.as_ref()?.value.map(i128::from)))
    }

    fn coordinate(&self, index: usize) -> Option<Known> {
        self.event.access.as_ref()?.texel?.get(index).copied().map(known)
    }

    fn iteration(&self, depth: usize) -> Option<Known> {
        self.event.loops.get(depth).map(|frame| known(frame.counter))
    }

    fn element(&self) -> Option<Known> {
        self.event.element.map(known)
    }

    fn is_missed(&self) -> Option<Known> {
        let is_missed = self.event.missing.is_some();
        Some(if is_missed || !self.event.is_pending { known(is_missed) } else { Known(None) })
    }

    fn fails(&self) -> Option<Known> {
        Some(known(self.event.fails))
    }

    fn alignment(&self) -> Option<Known> {
        let access = self.event.access.as_ref()?;
        Some(known(if access.buffer.is_some() && access.texel.is_none() { access.alignment } else { 1 }))
    }

    fn flaw(&self) -> Option<Flaw> {
        Some(self.event.misuse.as_ref()?.origin.flaw)
    }
}
