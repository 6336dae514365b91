//! Vectors and tensors as functions of their indices.
//!
//! An operation on them emits nothing. Code comes only when a [`Sampler`] asks for one element, so the cost of a
//! tensor does not depend on its size. Indices are `i32`, and always within the shape.

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::MAX_VALUES;
use super::layout::MAX_SCALARS;
use crate::flow::Builder;
use crate::ir::{BinaryOp, Comparison, Sign, Type, Value, Values};

#[derive(Clone)]
pub struct Tensor(Rc<Node>);

/// Gives the element at an index from the tensor's inputs. It captures no value that control flow can hide.
type Rule = Rc<dyn Fn(&mut Sampler<'_>, &[Tensor], &[Value]) -> Value>;

#[derive(Clone)]
struct Node {
    shape: Rc<[u64]>,
    ty: Type,
    source: Source,
    depth: usize,
    is_vague: bool,
    /// It equals this tensor plus one amount for all elements: in bytes, for pointers.
    shift: Option<(Tensor, Value)>,
}

#[derive(Clone)]
enum Source {
    /// In row-major order, or one for all.
    Lanes(Rc<[Value]>),
    Rule(Vec<Tensor>, Rule),
    Unknown(Arc<str>),
}

impl Tensor {
    fn new(shape: &[u64], ty: Type, source: Source) -> Self {
        let inputs = if let Source::Rule(inputs, _) = &source { &inputs[..] } else { &[] };
        let depth = inputs.iter().map(|input| input.depth() + 1).max().unwrap_or(0);
        let is_vague = matches!(source, Source::Unknown(_)) || inputs.iter().any(Self::is_vague);
        Self(Rc::new(Node { shape: shape.into(), ty, source, depth, is_vague, shift: None }))
    }

    pub fn splat(shape: &[u64], ty: Type, value: Value) -> Self {
        Self::lanes(shape, ty, &[value])
    }

    pub fn lanes(shape: &[u64], ty: Type, values: &[Value]) -> Self {
        Self::new(shape, ty, Source::Lanes(if values.iter().all_equal() { &values[..1] } else { values }.into()))
    }

    pub fn unknown(shape: &[u64], ty: Type, what: &str) -> Self {
        Self::new(shape, ty, Source::Unknown(what.into()))
    }

    pub fn rule(
        shape: &[u64],
        ty: Type,
        inputs: Vec<Self>,
        rule: impl Fn(&mut Sampler<'_>, &[Self], &[Value]) -> Value + 'static,
    ) -> Self {
        Self::new(shape, ty, Source::Rule(inputs, Rc::new(rule)))
    }

    /// The elements of this tensor in other places. `source` says where each one comes from.
    pub fn rearranged(&self, shape: &[u64], source: impl Fn(&mut Sampler<'_>, &[Value]) -> Values + 'static) -> Self {
        match self.uniform() {
            Some(value) => Self::splat(shape, self.ty(), value),
            None => Self::rule(shape, self.ty(), vec![self.clone()], move |s, inputs, index| {
                let index = source(s, index);
                s.at(&inputs[0], &index)
            }),
        }
    }

    /// Adds leading dimensions, and stretches those of size 1.
    pub fn broadcast(&self, shape: &[u64]) -> Option<Self> {
        let added = shape.len().checked_sub(self.shape().len())?;
        let sizes = self.0.shape.clone();
        sizes.iter().zip(&shape[added..]).all(|(&from, &to)| from == to || from == 1).then_some(())?;
        Some(self.rearranged(shape, move |s, index| {
            sizes.iter().zip(&index[added..]).map(|(&size, &at)| if size == 1 { s.index(0) } else { at }).collect()
        }))
    }

    pub fn reshape(&self, shape: &[u64]) -> Option<Self> {
        let (from, to): (_, Rc<[u64]>) = (self.0.shape.clone(), shape.into());
        (count(&from) == count(&to)).then_some(())?;
        Some(self.rearranged(shape, move |s, index| {
            if from.iter().filter(|&&size| size > 1).eq(to.iter().filter(|&&size| size > 1)) {
                let mut kept = index.iter().zip(&*to).filter(|&(_, &size)| size > 1).map(|(&at, _)| at);
                return from
                    .iter()
                    .map(|&size| (size > 1).then(|| kept.next()).flatten().unwrap_or_else(|| s.index(0)))
                    .collect();
            }
            let flat = s.flatten(&to, index);
            s.unflatten(&from, flat)
        }))
    }

    /// Dimension `d` of the result is dimension `order[d]` of this tensor.
    pub fn transpose(&self, order: &[i64]) -> Option<Self> {
        order.iter().copied().sorted().eq(0..self.shape().len() as i64).then_some(())?;
        let shape: Vec<_> = order.iter().map(|&from| self.shape()[from as usize]).collect();
        let places: Vec<_> = (0..order.len()).sorted_by_key(|&place| order[place]).collect();
        Some(self.rearranged(&shape, move |_, index| places.iter().map(|&place| index[place]).collect()))
    }

    /// Adds `amount` to each element.
    pub fn shifted(&self, amount: Value) -> Self {
        let inputs = vec![self.clone(), Self::splat(&[], shift_type(self.ty()), amount)];
        let sum = Self::rule(self.shape(), self.ty(), inputs, |s, inputs, index| {
            let element = s.at(&inputs[0], index);
            let amount = s.at(&inputs[1], &[]);
            match s.b.type_of(element) {
                Type::Pointer => s.b.offset(element, amount, 1),
                Type::Int(_) => s.b.binary(BinaryOp::Add, element, amount),
            }
        });
        sum.noting_shift(self.clone(), amount)
    }

    /// Records that this tensor is `base` with `amount` added, so that a loop need only carry the amount.
    pub fn noting_shift(mut self, base: Self, amount: Value) -> Self {
        Rc::make_mut(&mut self.0).shift = Some((base, amount));
        self
    }

    /// The tensor that this one is a shift of, which may be itself, and by how much.
    pub fn as_shift(&self, b: &mut Builder) -> (Self, Value) {
        self.0.shift.clone().unwrap_or_else(|| (self.clone(), b.constant(shift_type(self.ty()), 0)))
    }

    /// The same function of other scalars.
    pub fn replacing(&self, replace: &mut impl FnMut(Value) -> Value, done: &mut FxHashMap<usize, Self>) -> Self {
        if let Some(known) = done.get(&self.identity()) {
            return known.clone();
        }
        let source = match &self.0.source {
            Source::Lanes(values) => Source::Lanes(values.iter().map(|&value| replace(value)).collect()),
            Source::Rule(inputs, rule) => {
                Source::Rule(inputs.iter().map(|input| input.replacing(replace, done)).collect(), rule.clone())
            }
            Source::Unknown(_) => return self.clone(),
        };
        let replaced = Self::new(self.shape(), self.ty(), source);
        done.insert(self.identity(), replaced.clone());
        replaced
    }

    pub fn shape(&self) -> &[u64] {
        &self.0.shape
    }

    pub fn ty(&self) -> Type {
        self.0.ty
    }

    /// The value of every element, if they are all one.
    pub fn uniform(&self) -> Option<Value> {
        if let Source::Lanes(values) = &self.0.source { values.iter().copied().exactly_one().ok() } else { None }
    }

    /// Of the rules under it.
    pub fn depth(&self) -> usize {
        self.0.depth
    }

    /// Whether it is made from a tensor that is unknown.
    pub fn is_vague(&self) -> bool {
        self.0.is_vague
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    fn identity(&self) -> usize {
        Rc::as_ptr(&self.0).addr()
    }
}

pub fn count(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |count, &size| count.saturating_mul(size))
}

fn shift_type(element: Type) -> Type {
    Type::Int(element.bits())
}

/// Equal constants are one index, whichever values hold them.
type Index = SmallVec<[Result<u64, Value>; 3]>;

/// Emits the code for elements. It gives one value for one element, so it must stay within straight-line code.
pub struct Sampler<'b> {
    pub b: &'b mut Builder,
    /// It holds each tensor, so that no other can take its identity.
    known: FxHashMap<(usize, Index), (Tensor, Value)>,
}

impl<'b> Sampler<'b> {
    pub fn new(b: &'b mut Builder) -> Self {
        Self { b, known: FxHashMap::default() }
    }

    pub fn at(&mut self, tensor: &Tensor, index: &[Value]) -> Value {
        let key = (tensor.identity(), index.iter().map(|&at| self.b.constant_of(at).ok_or(at)).collect());
        if let Some(value) = tensor.uniform().or_else(|| self.known.get(&key).map(|known| known.1)) {
            return value;
        }
        let value = match &tensor.0.source {
            _ if self.b.value_count() > MAX_VALUES => self.b.unknown("a value past the size limit", tensor.ty()),
            Source::Unknown(what) => self.b.unknown(what, tensor.ty()),
            Source::Rule(inputs, rule) => rule(self, inputs, index),
            Source::Lanes(values) => {
                let flat = self.flatten(tensor.shape(), index);
                self.pick(flat, values.len(), |_, lane| values[lane])
            }
        };
        self.known.insert(key, (tensor.clone(), value));
        value
    }

    /// All elements, unless there are too many.
    pub fn lanes(&mut self, tensor: &Tensor) -> Option<Vec<Value>> {
        let count = Some(count(tensor.shape())).filter(|&count| count <= MAX_SCALARS)?;
        if let Source::Lanes(values) = &tensor.0.source {
            return Some(values.iter().copied().cycle().take(count as usize).collect());
        }
        Some((0..count).map(|lane| self.lane(tensor, lane)).collect())
    }

    pub fn lane(&mut self, tensor: &Tensor, lane: u64) -> Value {
        let flat = self.index(lane);
        let index = self.unflatten(tensor.shape(), flat);
        self.at(tensor, &index)
    }

    /// The option with this number, or else the last one.
    pub fn pick(&mut self, number: Value, options: usize, mut option: impl FnMut(&mut Self, usize) -> Value) -> Value {
        let last = options.saturating_sub(1);
        if let Some(number) = self.b.constant_of(number) {
            return option(self, last.min(number as usize));
        }
        let otherwise = option(self, last);
        (0..last).rev().fold(otherwise, |otherwise, candidate| {
            let chosen = self.b.compare_constant(Comparison::Equal, number, candidate as u64);
            let value = option(self, candidate);
            self.b.select(chosen, value, otherwise)
        })
    }

    /// Samples only the side that is chosen, where that is known.
    pub fn choose(&mut self, condition: Value, mut side: impl FnMut(&mut Self, bool) -> Value) -> Value {
        if let Some(known) = self.b.constant_of(condition) {
            return side(self, known != 0);
        }
        let if_true = side(self, true);
        let if_false = side(self, false);
        self.b.select(condition, if_true, if_false)
    }

    pub fn index(&mut self, index: u64) -> Value {
        self.b.constant(Type::I32, index)
    }

    pub fn flatten(&mut self, shape: &[u64], index: &[Value]) -> Value {
        let mut digits = index.iter().zip(shape).filter(|&(_, &size)| size > 1);
        let Some((&first, _)) = digits.next() else { return self.index(0) };
        digits.fold(first, |flat, (&digit, &size)| {
            let scaled = self.b.binary_constant(BinaryOp::Mul, flat, size);
            self.b.binary(BinaryOp::Add, scaled, digit)
        })
    }

    pub fn unflatten(&mut self, shape: &[u64], flat: Value) -> Values {
        let digit = |dimension: usize| {
            let above = count(&shape[..dimension]);
            let size = shape[dimension];
            let below = count(&shape[dimension + 1..]);
            if size == 1 {
                return self.index(0);
            }
            let rest =
                if below > 1 { self.b.binary_constant(BinaryOp::Div(Sign::Unsigned), flat, below) } else { flat };
            if above > 1 { self.b.binary_constant(BinaryOp::Rem(Sign::Unsigned), rest, size) } else { rest }
        };
        (0..shape.len()).map(digit).collect()
    }
}
