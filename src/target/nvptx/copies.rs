//! Asynchronous copies, and the barrier objects in shared memory (mbarriers) that can wait for them.

use super::memory::{pointer, span};
use super::{Operation, Row, unknown};
use crate::flow::Builder;
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    (&["cp.async.ca", "cp.async.cg"], "an asynchronous copy that fills what it does not read with 0", copy),
    (&["cp.async.commit.group", "cp.async.bulk.commit.group"], "closes a group of copies", commit),
    (&["cp.async.wait", "cp.async.bulk.wait.group"], "waits for groups of copies", wait),
    (
        &["cp.async.bulk.global.to.shared", "cp.async.bulk.shared.cta.to.cluster"],
        "a bulk copy that signals",
        signalling,
    ),
    (&["cp.async.bulk.shared.cta.to.global"], "a bulk copy in a group", grouped),
    (&["cp.async.bulk.prefetch", "cp.async.bulk.tensor.prefetch"], "no effect", unknown),
    (&["cp.async.mbarrier.arrive"], "arrives once the thread's copies are over", arrive_after_copies),
    (&["mbarrier.init"], "sets the arrivals of each phase", initialise),
    (&["mbarrier.arrive"], "arrives, perhaps expecting bytes; not the `drop` forms", arrive),
    (&["mbarrier.expect.tx"], "expects bytes", expect),
    (&["mbarrier.test.wait", "mbarrier.try.wait"], "whether a phase has ended; not the `relaxed` forms", test),
    (&["mbarrier.inval", "mbarrier.pending.count"], "no effect", unknown),
];

fn transfer(builder: &mut Builder, to: Span, from: Span, fill: Option<Value>, completion: Completion) -> Vec<Value> {
    builder.effect(Action::Transfer(Box::new(Transfer { to: Some(to), from: Some(from), fill, completion })));
    Vec::new()
}

/// `to, from[, bytes read]`. The name holds the bytes written.
fn copy(builder: &mut Builder, operation: &Operation<'_>) -> Option<Vec<Value>> {
    let [to, from] = operation.take()?;
    let written = builder.constant(Type::I32, operation.choose(&[("4", 4), ("8", 8), ("16", 16)])?);
    let read = operation.operands.get(2).copied();
    let fill = read.map(|_| builder.constant(Type::I8, 0));
    let (to, from) = (span(builder, to, written), span(builder, from, read.unwrap_or(written)));
    Some(transfer(builder, to, from, fill, Completion::Group(Queue::Copy)))
}

/// `to, barrier, from, bytes`, and for a cluster `blocks, hint, whether to copy to all those blocks`.
fn signalling(builder: &mut Builder, operation: &Operation<'_>) -> Option<Vec<Value>> {
    let [to, barrier, from, bytes] = operation.take()?;
    if operation.operands.len() == 8 && builder.constant_of(operation.operands[6]) != Some(0) {
        return None;
    }
    let (to, from, barrier) = (span(builder, to, bytes), span(builder, from, bytes), pointer(builder, barrier));
    Some(transfer(builder, to, from, None, Completion::Signal(barrier)))
}

/// `to, from, bytes`.
fn grouped(builder: &mut Builder, operation: &Operation<'_>) -> Option<Vec<Value>> {
    let [to, from, bytes] = operation.take().filter(|_| !operation.has("bytemask"))?;
    let (to, from) = (span(builder, to, bytes), span(builder, from, bytes));
    Some(transfer(builder, to, from, None, Completion::Group(Queue::Bulk)))
}

fn queue(operation: &Operation<'_>) -> Queue {
    if operation.has("bulk") { Queue::Bulk } else { Queue::Copy }
}

fn commit(builder: &mut Builder, operation: &Operation<'_>) -> Option<Vec<Value>> {
    builder.effect(Action::Commit(queue(operation)));
    Some(Vec::new())
}

fn wait(builder: &mut Builder, operation: &Operation<'_>) -> Option<Vec<Value>> {
    let keep = if operation.has("all") {
        commit(builder, operation).map(|_| 0)?
    } else {
        builder.constant_of(*operation.operands.first()?)?.try_into().ok()?
    };
    builder.effect(Action::Wait(Wait::Groups { queue: queue(operation), keep, reads_only: operation.has("read") }));
    Some(Vec::new())
}

/// Acts on the barrier that the first operand points to.
fn signal(builder: &mut Builder, operation: &Operation<'_>, signal: Signal, results: &[Type]) -> Option<Vec<Value>> {
    let barrier = pointer(builder, *operation.operands.first()?);
    Some(builder.emit(Action::Signal(barrier, signal), results).into_vec())
}

fn arrive_after_copies(builder: &mut Builder, operation: &Operation<'_>) -> Option<Vec<Value>> {
    signal(builder, operation, Signal::ArriveAfterCopies { counted: operation.has("noinc") }, &[])
}

fn initialise(builder: &mut Builder, operation: &Operation<'_>) -> Option<Vec<Value>> {
    signal(builder, operation, Signal::Init { count: *operation.operands.get(1)? }, &[])
}

fn expect(builder: &mut Builder, operation: &Operation<'_>) -> Option<Vec<Value>> {
    signal(builder, operation, Signal::Expect { bytes: *operation.operands.get(1)? }, &[])
}

/// `barrier[, count]`, or `barrier, bytes` where it expects some.
fn arrive(builder: &mut Builder, operation: &Operation<'_>) -> Option<Vec<Value>> {
    if operation.has("drop") {
        return None;
    }
    let count = if operation.has("expect") {
        expect(builder, operation).map(|_| None)?
    } else {
        operation.operands.get(1).copied()
    };
    let count = count.unwrap_or_else(|| builder.constant(Type::I32, 1));
    let arrival = Signal::Arrive { count, releases: !operation.has("relaxed") };
    let mut phase = signal(builder, operation, arrival, &[Type::I64])?;
    phase.truncate(operation.results.len());
    Some(phase)
}

/// `barrier, phase or its parity`.
fn test(builder: &mut Builder, operation: &Operation<'_>) -> Option<Vec<Value>> {
    let [_, phase] = operation.take().filter(|_| !operation.has("relaxed"))?;
    let parity = builder.convert(phase, Sign::Unsigned, Type::I32);
    signal(builder, operation, Signal::Test { parity }, &[Type::BOOL])
}
