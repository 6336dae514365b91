//! The `amdgpu` dialect: AMD's intrinsics on memrefs.

use super::{Row, look_up, memref, unknown};
use crate::front::mlir::lower::{Address, Item, Lowered, Lowering, Use, View, nothing, one};
use crate::front::mlir::syntax::Type;
use crate::intrinsics::amdgpu::{drain_shared, load_to_shared};
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{Add, Max, Min, Mul};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{self, Atomicity, FloatOp, Scope, Spaces, Update, Value};

pub const ROWS: &[Row] = &[
    row("amdgpu.raw_buffer_load", "a load, or 0 if out of range", |cx, call| {
        let address = raw(cx, call, 0)?;
        one(cx.load(&address, call.result_type()?)?)
    }),
    row("amdgpu.raw_buffer_store", "a store, unless out of range", |cx, call| {
        raw(cx, call, 1).and_then(|address| cx.store(&address, &call.operands[0])).and_then(|()| nothing())
    }),
    row("amdgpu.raw_buffer_atomic_cmpswap", "a relaxed atomic exchange, if the value is as expected", |cx, call| {
        let address = raw(cx, call, 2)?.atomic(Some(Atomicity::RELAXED));
        let operands = [call.scalar(1)?, call.scalar(0)?];
        let ty = &call.operands[0].ty;
        one(Item::new(ty.clone(), address.update(&mut cx.b, Update::CompareExchange, &operands, ty.scalar()?)))
    }),
    row("amdgpu.raw_buffer_atomic_*", "a relaxed atomic update at device scope", |cx, call| {
        let update = look_up(UPDATES, call.name.rsplit('_').next()?).unwrap_or(Update::Other);
        let address = raw(cx, call, 1)?.atomic(Some(Atomicity::RELAXED));
        Some(vec![cx.update(&address, update, &call.operands[0])?; call.results.len()])
    }),
    row("amdgpu.fat_raw_buffer_cast", "a view whose accesses have a range check", fat),
    row("amdgpu.gather_to_lds", "a load to shared memory, which lasts until the next wait", |cx, call| {
        let (_, from) = memref::element(cx, &call.operands)?;
        let (_, to) = memref::element(cx, call.operands.get(call.segment(2).start..)?)?;
        let (from, &[to]) = (from.access(&mut cx.b), &to.scalars[..]) else { return None };
        let bytes = call.ty("transferType")?.size()?;
        let zero = cx.b.constant(ir::Type::I32, 0);
        load_to_shared(&mut cx.b, from, to, bytes, zero).and_then(|_| nothing())
    }),
    row("amdgpu.memory_counter_wait", "`load` ends loads to shared memory", |cx, call| {
        if let Some(keep) = call.integer("load") {
            let wait = ir::Wait::Groups { queue: ir::Queue::Copy, keep: keep.try_into().ok()?, reads_only: false };
            cx.b.effect(ir::Action::Wait(wait));
        }
        if call.integer("ds") == Some(0) {
            drain_shared(&mut cx.b);
        }
        nothing()
    }),
    row("amdgpu.transpose_load", "a load whose lanes are then exchanged", |cx, call| {
        let (_, address) = memref::element(cx, &call.operands)?;
        cx.load(&address, call.result_type()?).and_then(|_| unknown(cx, call))
    }),
    row("amdgpu.lds_barrier", "a block barrier over shared memory", |cx, _| {
        // Older releases lower it to no fence, so it ends no load to shared memory.
        if !cx.has_programs() {
            cx.b.barrier(Scope::Block, Spaces::SHARED);
        }
        nothing()
    }),
    row("amdgpu.sched_barrier", "no effect", unknown),
];

const UPDATES: &[(&str, Update)] = &[
    ("fadd", Update::Float(FloatOp::Add)),
    ("fmax", Update::Float(FloatOp::Max)),
    ("smax", Update::Integer(Max(Signed))),
    ("umin", Update::Integer(Min(Unsigned))),
];

/// The start of a resource that covers `bytes` from `base` on. Without a range check only its offsets are of 32 bits.
fn resource(cx: &mut Lowering<'_>, call: &Use<'_>, base: &Address, bytes: Value) -> Option<Address> {
    let [base] = base.scalars[..] else { return None };
    let is_checked = call.integer("boundsCheck") != Some(0);
    let records =
        if is_checked { cx.b.convert(bytes, Unsigned, ir::Type::I32) } else { cx.b.constant(ir::Type::I32, !0) };
    let no_stride = cx.b.constant(ir::Type::I16, 0);
    let zero = cx.b.constant(ir::Type::I32, 0);
    Some(Address::new(&[base, no_stride, records, zero, zero]))
}

/// The bytes that a view spans, as MLIR's lowering counts them.
fn span(cx: &mut Lowering<'_>, view: &View) -> Value {
    let reaches: Vec<_> = view.sizes.iter().zip(&view.strides).map(|(&size, &it)| cx.b.binary(Mul, size, it)).collect();
    let elements = reaches.into_iter().reduce(|x, y| cx.b.binary(Max(Unsigned), x, y)).unwrap_or_else(|| cx.index(1));
    cx.b.binary_constant(Mul, elements, view.element_bytes)
}

/// From `memref, indices [, scalar offset]` at this position. The range check leaves out the scalar offset.
fn raw(cx: &mut Lowering<'_>, call: &Use<'_>, position: usize) -> Option<Address> {
    let place = call.operands.get(position..)?;
    let (view, indices) = memref::indexed(cx, place)?;
    let mut base = view.address(&mut cx.b, &[]);
    if let Some(unchecked) = place.get(1 + indices.len()) {
        base = base.advanced(&mut cx.b, unchecked.scalar()?, view.element_bytes);
    }
    let mut offset = cx.b.constant(ir::Type::I32, call.integer("indexOffset").unwrap_or(0) as u64);
    for (&index, &stride) in indices.iter().zip(&view.strides) {
        let stride = cx.b.convert(stride, Unsigned, ir::Type::I32);
        let step = cx.b.binary(Mul, index, stride);
        offset = cx.b.binary(Add, offset, step);
    }
    let bytes = span(cx, &view);
    Some(resource(cx, call, &base, bytes)?.advanced(&mut cx.b, offset, view.element_bytes))
}

fn fat(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let (mut view, ty): (_, &Type) = (View::of(&mut cx.b, call.operands.first()?)?, call.result_type()?);
    let bytes = call.group(1).first().map_or_else(|| Some(span(cx, &view)), Item::scalar)?;
    if call.has("resetOffset") {
        (view.base, view.offset) = (view.address(&mut cx.b, &[]), cx.index(0));
    }
    view.base = resource(cx, call, &view.base, bytes)?;
    one(view.item(&cx.b, ty)?)
}
