//! Barriers of a warp, a block or a cluster, and the operations that end a thread or only pace it.

use super::{Operation, Row, unknown};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    row("bar.warp.sync", "a barrier of the lanes in a mask", warp),
    row("barrier.cluster", "one half of a cluster barrier", cluster),
    row("barrier0 bar0 barrier bar", "a block barrier: whole, named, split or reducing", block),
    row("exit", "ends the thread", exit),
    row("nanosleep setmaxnreg griddepcontrol pm.event compiler.warn", "no effect", unknown),
];

fn warp(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [mask] = operation.take()?;
    let members = Members::Lanes(mask);
    builder.effect(Action::Barrier(Barrier { members, ..Barrier::whole(Scope::Warp, Spaces::ALL) }));
    Some(Vec::new())
}

fn cluster(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let part = operation.choose(&[("arrive", Part::Arrive), ("wait", Part::Wait)])?;
    let spaces = if operation.has("relaxed") { Spaces::NONE } else { Spaces::ALL };
    builder.effect(Action::Barrier(Barrier { part, ..Barrier::whole(Scope::Cluster, spaces) }));
    Some(Vec::new())
}

/// The operands are `[id, [count,]] [predicate]`.
fn block(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let (predicate, naming) = match operation.results {
        [] => (None, operation.operands),
        _ => operation.operands.split_last().map(|(&last, rest)| (Some(last), rest))?,
    };
    // Only `barrier.sync` and its kin let threads meet at different instructions.
    let aligned = operation.has("aligned") || !operation.has("barrier") || operation.name == "barrier.n";
    let members = match *naming {
        [] => Members::All,
        [id] if aligned && builder.constant_of(id) == Some(0) => Members::All,
        [id] => Members::Named { id, count: None },
        [id, count] => Members::Named { id, count: Some(in_threads(builder, count)) },
        _ => return None,
    };
    let part = if operation.has("arrive") { Part::Arrive } else { Part::Whole };
    builder.effect(Action::Barrier(Barrier { scope: Scope::Block, spaces: Spaces::ALL, members, part }));
    match predicate {
        None => Some(Vec::new()),
        Some(predicate) if members == Members::All => reduce(builder, operation, predicate),
        // Which threads met is not tied to this instruction, so no collective describes the result.
        Some(_) => unknown(builder, operation),
    }
}

/// A barrier counts each warp as whole, so a count that takes in a last, partial warp means all the block's threads.
fn in_threads(builder: &mut Builder, count: Value) -> Value {
    builder
        .interface()
        .take_for_granted("the threads of a warp reach a barrier with a count all together or not at all");
    let [threads, warp_size] = [Builtin::Threads, Builtin::WarpSize].map(|builtin| builder.builtin(builtin));
    let excess = builder.binary(BinaryOp::Sub, count, threads);
    let is_everyone = builder.compare(Comparison::Less(Sign::Unsigned), excess, warp_size);
    builder.select(is_everyone, threads, count)
}

fn reduce(builder: &mut Builder, operation: &Operation<'_>, predicate: Value) -> Lowered {
    let how = operation.choose(&[("popc", BinaryOp::Add), ("and", BinaryOp::And), ("or", BinaryOp::Or)])?;
    let holds = match builder.type_of(predicate) {
        Type::BOOL => predicate,
        _ => builder.compare_constant(Comparison::NotEqual, predicate, 0),
    };
    let ty = if how == BinaryOp::Add { Type::I32 } else { Type::BOOL };
    let operand = builder.convert(holds, Sign::Unsigned, ty);
    let kind = CollectiveKind::Reduce(Combine::Integer(how));
    let total = builder.collective(kind, Scope::Block, operand, ty);
    Some(vec![builder.convert(total, Sign::Unsigned, operation.result()?)])
}

fn exit(builder: &mut Builder, _: &Operation<'_>) -> Lowered {
    builder.end_thread();
    Some(Vec::new())
}
