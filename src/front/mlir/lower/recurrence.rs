//! Counted loops, and those of their tensors that are functions of the number of iterations so far.
//!
//! Such a tensor need not be carried. Either it *strides*: each iteration adds one fixed tensor to it. Or it is
//! *delayed*: an earlier iteration computed it from the counter, which is what pipelining does to masks and offsets.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::demand::is_pure;
use super::{Counted, Data, Item, Lowered, Lowering, Tensor};
use crate::front::mlir::syntax::{Block, Definition, Operation, Region, Type, ValueId};
use crate::ir::BinaryOp::{Add, Mul, Sub};
use crate::ir::{self, Comparison, Sign, Value};

/// In iterations. No pipeline has more stages.
const MAX_DELAY: usize = 8;

struct Recurrences<'r> {
    body: &'r Block,
    range: Counted,
    initial: &'r [Item],
    forms: Vec<Form>,
    /// The operations that the delayed values come from, each with the least delay of a value that needs it.
    slice: Vec<(&'r Operation, usize)>,
}

#[derive(Clone)]
enum Form {
    Carried,
    Striding(Tensor),
    /// How many earlier iterations it depends on.
    Delayed(usize),
}

impl Lowering<'_> {
    /// The body takes the counter, and then the values that start as `initial`.
    pub fn for_loop(&mut self, region: &Region, range: Counted, initial: &[Item]) -> Lowered {
        let body = region.blocks.first()?;
        let (counter, variables) = body.arguments.split_first().filter(|(_, rest)| rest.len() == initial.len())?;
        (body.yielded().len() == initial.len()).then_some(())?;
        let known = Recurrences::of(self, body, range, initial);
        let names = [vec![counter.clone(), Definition::named("iterations")], known.carried(variables)].concat();
        let first = [vec![self.integer(64, 0)], known.carried(initial)].concat();
        let last = self.count(range, &names, &first, |this, value, items| {
            let value = Item { ty: counter.ty.clone().unwrap_or(value.ty), data: value.data };
            let arguments = [vec![value], known.complete(this, &items)?].concat();
            let next = this.region(region, arguments)?;
            let done = Item::index(this.b.binary_constant(Add, items[0].scalar()?, 1));
            Some([vec![done], known.carried(&next)].concat())
        })?;
        known.complete(self, &last)
    }
}

impl<'r> Recurrences<'r> {
    fn of(lowering: &Lowering<'_>, body: &'r Block, range: Counted, initial: &'r [Item]) -> Self {
        let mut known = Self { body, range, initial, forms: vec![Form::Carried; initial.len()], slice: Vec::new() };
        if initial.iter().all(|item| item.ty.shaped().is_none()) {
            return known;
        }
        let delays = known.find_delays();
        for (position, yielded) in body.yielded().iter().enumerate() {
            if let (Some(delay), Some(_)) = (delays.of_next(yielded.id), initial[position].tensor()) {
                known.forms[position] = Form::Delayed(delay);
            } else if let Some(step) = known.stride(lowering, position, &delays.inside) {
                known.forms[position] = Form::Striding(step);
            }
        }
        let is_delayed = |(_, form): &(_, &Form)| matches!(form, Form::Delayed(_));
        let mut wanted: FxHashSet<_> =
            body.yielded().iter().zip(&known.forms).filter(is_delayed).map(|it| it.0.id).collect();
        for operation in body.operations.iter().rev() {
            if let Some(result) = operation.results.iter().find(|result| wanted.contains(&result.name.id)) {
                known.slice.extend(delays.of_next(result.name.id).map(|delay| (operation, delay)));
                wanted.extend(operation.operands.iter().map(|operand| operand.id));
            }
        }
        known.slice.reverse();
        known
    }

    /// Each round finds the variables that are one iteration further behind.
    fn find_delays(&self) -> Delays {
        let arguments = &self.body.arguments;
        let operations = &self.body.operations;
        let inside =
            arguments.iter().chain(operations.iter().flat_map(|it| &it.results)).map(|it| it.name.id).collect();
        let mut delays = Delays { inside, known: FxHashMap::from_iter([(arguments[0].name.id, 0)]) };
        let pure = operations.iter().filter(|operation| is_pure(operation)).collect_vec();
        for _ in 0..MAX_DELAY {
            for operation in &pure {
                let delay =
                    operation.operands.iter().try_fold(0, |most, operand| Some(delays.of(operand.id)?.max(most)));
                delays.known.extend(operation.results.iter().filter_map(|result| Some((result.name.id, delay?))));
            }
            let variables = arguments[1..].iter().zip(self.body.yielded()).zip(self.initial);
            let found = variables
                .filter(|((variable, _), initial)| delays.of(variable.name.id).is_none() && initial.tensor().is_some());
            let found = found
                .filter_map(|((variable, next), _)| Some((variable.name.id, delays.of_next(next.id)?)))
                .collect_vec();
            if found.is_empty() {
                break;
            }
            delays.known.extend(found);
        }
        delays
    }

    /// The tensor that each iteration adds. One whose elements are equal is left to `carry`.
    fn stride(&self, lowering: &Lowering<'_>, position: usize, inside: &FxHashSet<ValueId>) -> Option<Tensor> {
        let start = &self.initial[position].ty;
        let next = start.shaped().and_then(|_| self.body.producer(self.body.yielded()[position].id))?;
        let [moved, step] = &next.operands[..] else { return None };
        let is_own = next.is_among("tt.addptr arith.addi") && moved.id == self.body.arguments[position + 1].name.id;
        let step = lowering.item(step.id).filter(|_| is_own && !inside.contains(&step.id))?.tensor()?;
        (step.uniform().is_none() && step.shape() == start.shape()).then_some(step)
    }

    fn carried<T: Clone>(&self, all: &[T]) -> Vec<T> {
        all.iter().zip(&self.forms).filter(|(_, form)| matches!(form, Form::Carried)).map(|it| it.0.clone()).collect()
    }

    /// All variables, from the number of iterations and then those that are carried.
    fn complete(&self, lowering: &mut Lowering<'_>, items: &[Item]) -> Lowered {
        let done = items.first()?.scalar()?;
        let mut carried = items[1..].iter().cloned();
        self.bind_delayed(lowering, done)?;
        let item = |(position, form): (usize, &Form)| match form {
            Form::Carried => carried.next(),
            Form::Striding(step) => strided(&self.initial[position], step, done),
            Form::Delayed(_) => lowering.item(self.body.arguments[position + 1].name.id).cloned(),
        };
        self.forms.iter().enumerate().map(item).collect()
    }

    /// Runs the slice again for each of the last few iterations, the oldest first.
    fn bind_delayed(&self, lowering: &mut Lowering<'_>, done: Value) -> Option<()> {
        let delayed = self.forms.iter().enumerate();
        let delayed =
            delayed.filter_map(|(at, form)| if let Form::Delayed(delay) = form { Some((at, *delay)) } else { None });
        let longest = delayed.clone().map(|(_, delay)| delay).max().unwrap_or(0);
        for reach in 1..=longest {
            let b = &mut lowering.b;
            let Counted { start, step, .. } = self.range;
            let after = b.binary_constant(Sub, done, (longest - reach) as u64);
            let is_first = Item::new(Type::BOOL, b.compare_constant(Comparison::Equal, after, 0));
            let before = b.binary_constant(Sub, after, 1);
            let before = b.convert(before, Sign::Signed, b.type_of(start));
            let distance = b.binary(Mul, before, step);
            let counter = Item::new(Type::Integer(b.type_of(start).bits()), b.binary(Add, start, distance));
            lowering.bind(&self.body.arguments[..1], vec![counter])?;
            self.slice.iter().filter(|&&(_, delay)| delay <= reach).for_each(|(it, _)| lowering.operation(it));
            let yielded = lowering.items(self.body.yielded());
            for (at, _) in delayed.clone().filter(|&(_, delay)| delay <= reach) {
                let choices = [is_first.clone(), self.initial[at].clone(), yielded[at].clone()];
                let value =
                    lowering.map(&choices, self.initial[at].ty.element(), |b, it| b.select(it[0], it[1], it[2]))?;
                lowering.bind(&self.body.arguments[at + 1..=at + 1], vec![value])?;
            }
        }
        Some(())
    }
}

struct Delays {
    /// What the body defines.
    inside: FxHashSet<ValueId>,
    /// For each of those that follows from the counter, how many earlier iterations it depends on.
    known: FxHashMap<ValueId, usize>,
}

impl Delays {
    fn of(&self, value: ValueId) -> Option<usize> {
        if self.inside.contains(&value) { self.known.get(&value).copied() } else { Some(0) }
    }

    /// Of a variable that takes this value for the next iteration.
    fn of_next(&self, value: ValueId) -> Option<usize> {
        self.of(value).map(|delay| delay + 1).filter(|&delay| delay <= MAX_DELAY)
    }
}

fn strided(start: &Item, step: &Tensor, done: Value) -> Option<Item> {
    let first = start.tensor()?;
    let scale = start.ty.element().pointee().map_or(Some(1), Type::size)?;
    let inputs = vec![first.clone(), step.clone(), Tensor::splat(&[], ir::Type::I64, done)];
    let tensor = Tensor::rule(first.shape(), first.ty(), inputs, move |s, inputs, index| {
        let first = s.at(&inputs[0], index);
        let step = s.at(&inputs[1], index);
        let done = s.at(&inputs[2], &[]);
        let ty = s.b.type_of(first);
        let [step, done] = [step, done].map(|it| s.b.convert(it, Sign::Signed, ir::Type::Int(ty.bits())));
        let distance = s.b.binary(Mul, step, done);
        if ty == ir::Type::Pointer { s.b.offset(first, distance, scale) } else { s.b.binary(Add, first, distance) }
    });
    Some(Item { ty: start.ty.clone(), data: Data::Tensor(tensor) })
}
