//! The `vector` operations that touch memory. A lane that is masked off, or past the end, touches nothing.

use itertools::Itertools;

use super::{Row, memref};
use crate::front::mlir::lower::{Address, Item, Lowered, Lowering, Sampler, Tensor, Use, View, nothing, one, sweep};
use crate::front::mlir::syntax::{AffineTerm, Type};
use crate::intrinsics::table::row;
use crate::ir::{self, BinaryOp, Comparison, Sign, Value};

pub const ROWS: &[Row] = &[
    row("vector.load", "a load of a vector", |cx, call| {
        let (view, indices) = memref::indexed(cx, &call.operands)?;
        one(read_whole(cx, call, &view, &indices, call.result_type()?)?)
    }),
    row("vector.store", "a store of a vector", |cx, call| {
        let (value, place) = call.operands.split_first()?;
        let (view, indices) = memref::indexed(cx, place)?;
        write_whole(cx, &view, &indices, value).and_then(|()| nothing())
    }),
    row("vector.maskedload vector.gather", "a load of the enabled lanes", |cx, call| {
        let (window, fallback) = masked(cx, call)?;
        one(window.read(cx, call, &fallback.ty, fallback.tensor())?)
    }),
    row("vector.maskedstore vector.scatter", "a store of the enabled lanes", |cx, call| {
        let (window, value) = masked(cx, call)?;
        window.write(cx, value).and_then(|()| nothing())
    }),
    row("vector.expandload vector.compressstore", "an access of as many elements as lanes are enabled", packed),
    row("vector.transfer_read", "a load along any dimensions, with padding", |cx, call| {
        let ty = call.result_type()?;
        let window = transfer(cx, call, &call.operands, ty.shape())?;
        one(window.read(cx, call, ty, call.group(2).first()?.tensor())?)
    }),
    row("vector.transfer_write", "a store along any dimensions", |cx, call| {
        let (value, place) = call.operands.split_first()?;
        transfer(cx, call, place, value.ty.shape())?.write(cx, value).and_then(|()| nothing())
    }),
    row("vector.mask", "the transfer or gather inside it, with this mask", |cx, call| {
        let inner = call.entry(0)?.operations.first()?;
        let mask = Some(call.operands.first()?.tensor()?);
        let masked = Use { results: call.results, mask, ..cx.call_of(inner) };
        if matches!(inner.mnemonic(), "transfer_read" | "transfer_write" | "gather") && call.operands.len() == 1 {
            return cx.meaning(&masked);
        }
        let touches_memory = masked.operands.iter().any(|operand| operand.ty.memref().is_some());
        (inner.dialect() == "vector" && !touches_memory).then(|| cx.unknown_results(call))
    }),
];

/// The most lanes in one access of the model.
const MAX_RUN: u64 = 64;

/// The elements of a memref that the lanes of a vector stand for.
struct Window {
    view: View,
    start: Vec<Value>,
    shape: Vec<u64>,
    /// For each dimension of the vector: the one of the memref that it moves along, and whether it can pass the end.
    axes: Vec<Option<(usize, bool)>>,
    /// In place of axes: how many steps along the last dimension each lane lies after the start.
    distances: Option<Tensor>,
    masks: Vec<Tensor>,
}

impl Window {
    /// Over the last dimensions of the memref.
    fn minor(view: View, start: Vec<Value>, shape: &[u64]) -> Self {
        let axes = (0..shape.len()).map(|at| (view.sizes.len() + at).checked_sub(shape.len()).map(|it| (it, false)));
        Self { axes: axes.collect(), view, start, shape: shape.to_vec(), distances: None, masks: Vec::new() }
    }

    /// Where the lanes start, if they are few, all enabled, and side by side.
    fn as_run(&self, cx: &mut Lowering<'_>, ty: &Type) -> Option<Address> {
        let is_run = match (&self.axes[..], &self.shape[..]) {
            _ if *ty == self.view.element => true,
            ([Some((axis, false))], [..=MAX_RUN]) if ty.packed().is_none() => {
                cx.b.constant_of(self.view.strides[*axis]) == Some(1)
            }
            _ => false,
        };
        (is_run && self.masks.is_empty() && self.distances.is_none()).then(|| self.view.address(&mut cx.b, &self.start))
    }

    fn address(&self, s: &mut Sampler<'_>, lane: &[Value]) -> Address {
        let mut conditions = self.masks.iter().map(|mask| s.at(mask, lane)).collect_vec();
        let mut indices = self.start.clone();
        for (&(axis, is_checked), &at) in self.axes.iter().zip(lane).filter_map(|(axis, at)| Some((axis.as_ref()?, at)))
        {
            let at = s.b.convert(at, Sign::Unsigned, ir::Type::I64);
            indices[axis] = s.b.binary(BinaryOp::Add, indices[axis], at);
            if is_checked {
                conditions.push(s.b.compare(Comparison::Less(Sign::Signed), indices[axis], self.view.sizes[axis]));
            }
        }
        let mut address = self.view.address(s.b, &indices);
        if let Some(distances) = &self.distances {
            let mut distance = s.at(distances, lane);
            if let Some(&stride) = self.view.strides.last().filter(|&&it| s.b.constant_of(it) != Some(1)) {
                let steps = s.b.convert(distance, Sign::Signed, ir::Type::I64);
                distance = s.b.binary(BinaryOp::Mul, steps, stride);
            }
            address = address.advanced(s.b, distance, self.view.element_bytes);
        }
        address.masked(conditions.into_iter().reduce(|x, y| s.b.binary(BinaryOp::And, x, y)))
    }

    fn fits(&self, ty: &Type) -> Option<()> {
        let mut tensors = self.masks.iter().chain(&self.distances);
        let is_alike = ty.shape() == self.shape && tensors.all(|tensor| tensor.shape() == self.shape);
        (is_alike && *ty.element() == self.view.element).then_some(())
    }

    fn read(&self, cx: &mut Lowering<'_>, call: &Use<'_>, ty: &Type, fallback: Option<Tensor>) -> Option<Item> {
        if let Some(address) = self.as_run(cx, ty) {
            return cx.load(&address, ty);
        }
        let element = self.fits(ty).and(ty.element().scalar())?;
        let keep = cx.keeps(call.results.first()?, ty);
        fallback.iter().all(|it| it.shape().is_empty() || it.shape() == self.shape).then_some(())?;
        cx.gather(ty, keep, call.result_name(), |s, lane| {
            let address = self.address(s, lane);
            let loaded = address.load(s.b, &[element])[0];
            let Some((enabled, fallback)) = address.mask.zip(fallback.as_ref()) else { return loaded };
            let fallback = s.at(fallback, &lane[..fallback.shape().len()]);
            s.b.select(enabled, loaded, fallback)
        })
    }

    fn write(&self, cx: &mut Lowering<'_>, value: &Item) -> Option<()> {
        if let Some(address) = self.as_run(cx, &value.ty) {
            return cx.store(&address, value);
        }
        let values = self.fits(&value.ty).and(value.tensor())?;
        sweep(&mut cx.b, &self.shape, |s, lane| {
            let value = s.at(&values, lane);
            self.address(s, lane).store(s.b, &[value]);
        });
        Some(())
    }
}

fn whole(view: &View, indices: &[Value], ty: &Type) -> Option<Window> {
    (indices.len() == view.sizes.len()).then(|| Window::minor(view.clone(), indices.to_vec(), ty.shape()))
}

pub fn read_whole(cx: &mut Lowering<'_>, call: &Use<'_>, view: &View, indices: &[Value], ty: &Type) -> Option<Item> {
    whole(view, indices, ty)?.read(cx, call, ty, None)
}

pub fn write_whole(cx: &mut Lowering<'_>, view: &View, indices: &[Value], value: &Item) -> Option<()> {
    whole(view, indices, &value.ty)?.write(cx, value)
}

/// `memref, indices, [distances,] mask, vector`
fn masked<'c>(cx: &mut Lowering<'_>, call: &'c Use<'_>) -> Option<(Window, &'c Item)> {
    let (view, start) = memref::indexed(cx, &call.operands)?;
    let [distances @ .., mask, vector] = &call.operands[1 + start.len()..] else { return None };
    let mut window = Window::minor(view, start, vector.ty.shape());
    window.masks = [mask.tensor()?].into_iter().chain(call.mask.clone()).collect();
    if let Some(distances) = distances.first() {
        (window.distances, window.axes) = (Some(distances.tensor()?), Vec::new());
    }
    Some((window, vector))
}

fn packed(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let [.., mask, vector] = &call.operands[..] else { return None };
    let [start] = memref::element(cx, &call.operands)?.1.scalars[..] else { return None };
    let [start, mask, vector] = [Item::new(Type::pointer(None, None), start), mask.clone(), vector.clone()];
    if call.results.is_empty() {
        return cx.intrinsic("llvm.masked.compressstore", &[vector, start, mask], &[]);
    }
    cx.intrinsic("llvm.masked.expandload", &[start, mask, vector], &call.result_types()?)
}

fn transfer(cx: &mut Lowering<'_>, call: &Use<'_>, place: &[Item], shape: &[u64]) -> Option<Window> {
    let (view, start) = memref::indexed(cx, place)?;
    let mut window = Window::minor(view, start, shape);
    if let Some(map) = call.map("permutation_map") {
        let axis = |terms: &Vec<AffineTerm>| match terms[..] {
            [AffineTerm::Input(axis)] if axis < window.start.len() => Some(Some((axis, false))),
            [AffineTerm::Constant(0)] => Some(None),
            _ => None,
        };
        window.axes = map.results.iter().map(axis).collect::<Option<Vec<_>>>().filter(|it| it.len() == shape.len())?;
    }
    let in_bounds = call.integers("in_bounds").unwrap_or_default();
    for (at, axis) in window.axes.iter_mut().enumerate() {
        axis.iter_mut().for_each(|(_, is_checked)| *is_checked = in_bounds.get(at) != Some(&1));
    }
    // A mask has the dimensions of the memref, in their order.
    let moving = (0..shape.len()).filter(|&at| window.axes[at].is_some()).sorted_by_key(|&at| window.axes[at]);
    let moving = moving.collect_vec();
    for mask in call.group(3).iter().map(Item::tensor).chain(call.mask.clone().map(Some)) {
        let sizes = moving.iter().map(|&at| shape[at]).collect_vec();
        let mask = mask?.reshape(&sizes)?;
        let moving = moving.clone();
        window.masks.push(mask.rearranged(shape, move |_, lane| moving.iter().map(|&at| lane[at]).collect()));
    }
    Some(window)
}
