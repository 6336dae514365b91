//! Asynchronous copies, and the barrier objects in shared memory (mbarriers) that can wait for them.

use super::memory::{pointer, span};
use super::{Operation, Row, unknown};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    row("cp.async.ca cp.async.cg", "an asynchronous copy that fills what it does not read with 0", copy),
    row("cp.async.commit.group cp.async.bulk.commit.group", "closes a group of copies", commit),
    row("cp.async.wait cp.async.bulk.wait.group", "waits for groups of copies", wait),
    row("cp.async.bulk.global.to.shared cp.async.bulk.shared.cta.to.cluster", "a bulk copy that signals", signalling),
    row("cp.async.bulk.shared.cta.to.global", "a bulk copy in a group", grouped),
    row("cp.reduce.async.bulk.shared.cta.to.global", "a bulk atomic update in a group", grouped),
    row("cp.async.bulk.prefetch cp.async.bulk.tensor.prefetch", "no effect", unknown),
    row("cp.async.mbarrier.arrive", "arrives once the thread's copies are over", arrive_after_copies),
    row("mbarrier.init", "sets the arrivals of each phase", initialise),
    row("mbarrier.arrive", "arrives, perhaps expecting bytes or dropping out", arrive),
    row("mbarrier.expect.tx", "expects bytes", expect),
    row("mbarrier.test.wait mbarrier.try.wait", "whether a phase has ended; not the `relaxed` forms", test),
    row("mbarrier.inval", "writes the object's bytes", |b, operation| {
        signal(b, operation, MbarrierOp::Invalidate, &[])
    }),
    row("mbarrier.pending.count", "no effect", unknown),
];

/// A mask of blocks has this many bits.
const MAX_CLUSTER_BLOCKS: u64 = 16;

/// `to, from[, bytes read]`. The name holds the bytes written.
fn copy(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [to, from] = operation.take()?;
    let size = operation.choose(&[("4", 4), ("8", 8), ("16", 16)])?;
    let written = builder.constant(Type::I32, size);
    let read = operation.operands.get(2).copied();
    let fill = read.map(|_| builder.constant(Type::I8, 0));
    let to = span(builder, to, written, size);
    let from = span(builder, from, read.unwrap_or(written), size);
    builder.transfer(Some(to), Some(from), fill, Completion::Group(Queue::Copy));
    Some(Vec::new())
}

fn bulk(builder: &mut Builder, operation: &Operation<'_>, [to, from, bytes]: [Value; 3], completion: Completion) {
    builder
        .interface()
        .take_for_granted("no `fence.proxy` is missing between a write to global memory and a bulk copy");
    let to = span(builder, to, bytes, 16);
    let from = span(builder, from, bytes, 16);
    if !operation.has("reduce") {
        return builder.transfer_by_proxy(Some(to), Some(from), completion);
    }
    // What a reduction stores is no copy of its source.
    builder.transfer_by_proxy(None, Some(from), completion);
    let to = CopySide { access: Access { atomic: Some(Atomicity::RELAXED), ..to.access }, ..to };
    builder.transfer_by_proxy(Some(to), None, completion);
}

/// `to, barrier, from, bytes`, and for a cluster `blocks, hint, whether to copy to all those blocks, whether to hint`.
fn signalling(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [to, barrier, from, bytes] = operation.take()?;
    let [to, barrier] = [to, barrier].map(|address| pointer(builder, address));
    let blocks = match *operation.operands {
        [_, _, _, _, blocks, _, to_all, _] => (builder.constant_of(to_all)? != 0).then_some(blocks),
        _ => None,
    };
    multicast(builder, [to, barrier], blocks, |builder, [to, barrier]| {
        bulk(builder, operation, [to, from, bytes], Completion::Mbarrier(barrier))
    });
    Some(Vec::new())
}

/// Emits a copy or an arrival to the same places in each of the `blocks`, or just to the places given.
pub(super) fn multicast<const N: usize>(
    builder: &mut Builder,
    places: [Value; N],
    blocks: Option<Value>,
    copy: impl Fn(&mut Builder, [Value; N]),
) {
    let Some(blocks) = blocks else { return copy(builder, places) };
    for rank in 0..MAX_CLUSTER_BLOCKS {
        let bit = builder.binary_constant(BinaryOp::And, blocks, 1 << rank);
        let is_named = builder.compare_constant(Comparison::NotEqual, bit, 0);
        builder.when(is_named, |builder| {
            let rank = builder.constant(Type::I32, rank);
            let places = places.map(|it| builder.compute(Op::InBlock, &[it, rank], Type::Pointer));
            copy(builder, places);
        });
    }
}

/// `to, from, bytes`.
fn grouped(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let operands = operation.take().filter(|_| !operation.has("bytemask"))?;
    bulk(builder, operation, operands, Completion::Group(Queue::Bulk));
    Some(Vec::new())
}

fn queue(operation: &Operation<'_>) -> Queue {
    if operation.has("bulk") { Queue::Bulk } else { Queue::Copy }
}

fn commit(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    builder.effect(Action::Commit(queue(operation)));
    Some(Vec::new())
}

fn wait(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let keep = if operation.has("all") {
        commit(builder, operation).map(|_| 0)?
    } else {
        builder.constant_of(*operation.operands.first()?)?.try_into().ok()?
    };
    builder.effect(Action::Wait(Wait::Groups { queue: queue(operation), keep, reads_only: operation.has("read") }));
    Some(Vec::new())
}

/// Acts on the barrier that the first operand points to.
fn signal(builder: &mut Builder, operation: &Operation<'_>, signal: MbarrierOp, results: &[Type]) -> Lowered {
    let barrier = pointer(builder, *operation.operands.first()?);
    Some(builder.emit(Action::Mbarrier(barrier, signal), results).into_vec())
}

fn arrive_after_copies(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    signal(
        builder,
        operation,
        MbarrierOp::ArriveAfterCopies { queue: Queue::Copy, counted: operation.has("noinc") },
        &[],
    )
}

fn initialise(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    signal(builder, operation, MbarrierOp::Init { count: *operation.operands.get(1)?, is_fenced: false }, &[])
}

fn expect(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    signal(builder, operation, MbarrierOp::Expect { bytes: *operation.operands.get(1)? }, &[])
}

/// `barrier[, count]`, or `barrier, bytes` where it expects some.
fn arrive(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let count = if operation.has("expect") {
        expect(builder, operation).map(|_| None)?
    } else {
        operation.operands.get(1).copied()
    };
    let count = count.unwrap_or_else(|| builder.constant(Type::I32, 1));
    let arrival = MbarrierOp::Arrive { count, releases: !operation.has("relaxed"), drops: operation.has("drop") };
    let mut phase = signal(builder, operation, arrival, &[Type::I64])?;
    phase.truncate(operation.results.len());
    Some(phase)
}

/// `barrier, phase or its parity`.
fn test(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [_, phase] = operation.take().filter(|_| !operation.has("relaxed"))?;
    let parity = builder.convert(phase, Sign::Unsigned, Type::I32);
    signal(builder, operation, MbarrierOp::Test { parity }, &[Type::BOOL])
}
