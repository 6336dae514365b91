//! Atomics with a name of their own, special loads, and copies between global and shared memory.
//!
//! Plain loads to shared memory are counted one by one, in [`Queue::Copy`]. Those with `async` in their name are
//! grouped by marks, in [`Queue::Bulk`].

use crate::flow::Builder;
use crate::intrinsics::intrinsic::{Row, pure, unknown};
use crate::intrinsics::llvm::operation;
use crate::intrinsics::table::row;
use crate::intrinsics::{Argument, Call, Lowered};
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row(
        "global.load.lds load.to.lds global.load.async.lds load.async.to.lds",
        "a load to shared memory, which lasts until a wait",
        |b, call| {
            let [from, to, _, offset] = call.scalars()?;
            let from = Access::plain(b.offset(from, offset, 1));
            load_by_call(b, call, from, to, offset)
        },
    ),
    row("global.load.async.to.lds.* global.store.async.from.lds.*", "a copy that lasts until a wait", |b, call| {
        let [global, shared, offset] = call.scalars()?;
        let bits: u64 = call.name.rsplit_once(".b")?.1.parse().ok()?;
        let [global, shared] = [global, shared].map(|pointer| Access::plain(b.offset(pointer, offset, 1)));
        let (from, to) = if call.has_word("load") { (global, shared) } else { (shared, global) };
        copy(b, (from, bits / 8), (to, bits / 8), Queue::Bulk)
    }),
    row(
        "atomic.inc atomic.dec atomic.cond.sub* global.atomic.* flat.atomic.* ds.fadd* ds.fmin ds.fmax",
        "a relaxed atomic update at device scope",
        |b, call| {
            // The older forms have operands for an ordering, which is 2 if relaxed.
            if call.arguments.len() > 2 && call.immediate(b, 2)? > 2 {
                return None;
            }
            let access = Access { atomic: Some(Atomicity::RELAXED), ..Access::plain(call.scalar(0)?) };
            update(b, call, access, call.arguments.get(1..2)?)
        },
    ),
    row("ds.append ds.consume", "an atomic update by the number of active lanes; unknown result", |b, call| {
        let access = Access { atomic: Some(Atomicity::RELAXED), ..Access::plain(call.scalar(0)?) };
        b.emit(Action::Update(access, Update::Other, Values::new()), &[Type::I32]);
        unknown(b, call)
    }),
    row(
        "ds.read.tr* ds.load.tr* global.load.tr*",
        "each lane loads, and gets parts of what others loaded",
        |b, call| {
            b.emit(Action::Load(Access::plain(call.scalar(0)?)), call.results);
            unknown(b, call)
        },
    ),
    row("global.load.monitor.* flat.load.monitor.* cluster.load.b*", "a load", |b, call| {
        Some(b.emit(Action::Load(Access::plain(call.scalar(0)?)), call.results).to_vec())
    }),
    row("is.shared is.private", "whether the buffer is in that space, or else a function of the address", pure),
];

/// The size is the third argument.
pub fn load_by_call(b: &mut Builder, call: &Call<'_>, from: Access, shared: Value, offset: Value) -> Lowered {
    let queue = if call.has_word("async") { Queue::Bulk } else { Queue::Copy };
    spread(b, (from, call.immediate(b, 2)?), shared, offset, queue)
}

pub fn load_to_shared(b: &mut Builder, from: Access, shared: Value, bytes: u64, offset: Value) -> Lowered {
    spread(b, (from, bytes), shared, offset, Queue::Copy)
}

/// The lanes write side by side, each to a slot of 4 or 16 bytes, which a narrow value fills with zeros.
fn spread(b: &mut Builder, (from, bytes): (Access, u64), shared: Value, offset: Value, queue: Queue) -> Lowered {
    let start = b.offset(shared, offset, 1);
    let lane = b.builtin(Builtin::Lane);
    let to = Access::plain(b.offset(start, lane, if bytes > 4 { 16 } else { 4 }));
    copy(b, (from, bytes), (to, bytes.max(4)), queue)
}

fn copy(b: &mut Builder, from: (Access, u64), to: (Access, u64), queue: Queue) -> Lowered {
    let [from, to] = [from, to].map(|(access, bytes)| Some(CopySide { access, length: b.constant(Type::I64, bytes) }));
    let fill = Some(b.constant(Type::I8, 0));
    b.transfer(to, from, fill, Completion::Group(queue));
    if queue == Queue::Copy {
        b.effect(Action::Commit(queue));
    }
    Some(Vec::new())
}

/// The update that a word of the name stands for. `cmpswap` has the new value first.
pub fn update(b: &mut Builder, call: &Call<'_>, access: Access, operands: &[Argument]) -> Lowered {
    let named = call.name.split('.').find_map(|word| match word {
        "cond" | "flt" | "pk" | "clamp" | "csub" => Some(Update::Other),
        "swap" => Some(Update::Exchange),
        "cmpswap" => Some(Update::CompareExchange),
        "sub" => Some(Update::Integer(BinaryOp::Sub)),
        "inc" => Some(Update::Increment),
        "dec" => Some(Update::Decrement),
        "fadd" => Some(Update::Float(FloatOp::Add)),
        "fmin" => Some(Update::Float(FloatOp::Min)),
        "fmax" => Some(Update::Float(FloatOp::Max)),
        _ => operation(word).map(Update::Integer),
    });
    let is_packed = call.results.len() > 1;
    let is_modelled = |&it: &Update| {
        matches!(it, Update::Exchange | Update::CompareExchange)
            || !is_packed && matches!(it, Update::Float(_)) == call.returns_float && !call.has_word("ordered")
    };
    let width = call.results.first()?.bits();
    let ty = Some(width * call.results.len() as u32).filter(|&bits| bits <= 64).map(Type::Int)?;
    let mut whole = |lanes: &[Value]| if let &[value] = lanes { value } else { b.pack(lanes, ty) };
    let values = operands.iter().rev().map(|operand| whole(&operand.lanes)).collect();
    let old = b.emit(Action::Update(access, named.filter(is_modelled).unwrap_or(Update::Other), values), &[ty])[0];
    Some(if is_packed { b.unpack(old, width) } else { vec![old] })
}
