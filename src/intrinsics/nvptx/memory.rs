//! Addresses, cached loads, scoped atomics and fences.

use super::{Operation, Row, opaque, unknown};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    row("ldg ldu", "a plain load", load),
    row("st.bulk", "fills bytes with 0", clear),
    row("discard", "writes unknown bytes", discard),
    row("atomic", "a relaxed atomic update with a scope", atomic),
    row("fence.proxy.async", "shows earlier writes to bulk copies and `wgmma`", proxy_fence),
    row("fence.proxy membar.proxy", "no effect: the other proxies are taken to agree", unknown),
    row("membar fence", "a fence", fence),
    row("mapa", "the same shared address in another block of the cluster", in_block),
    row("ptr move bitcast internal.addrspace.wrap", "its operand", identity),
    row("isspacep", "whether the buffer is in that space, or else a function of the address", opaque),
    row("clusterlaunchcontrol.query.cancel", "a function of its operand", opaque),
    row("getctarank reflect", "unknown", unknown),
    row("prefetch prefetchu applypriority", "no effect", unknown),
];

/// The words that name a scope.
pub const SCOPES: &[(&str, Scope)] = &[
    ("cta", Scope::Block),
    ("cluster", Scope::Cluster),
    ("gpu", Scope::Device),
    ("gl", Scope::Device),
    ("sys", Scope::Device),
];

/// The words that name an ordering.
pub const ORDERINGS: &[(&str, Ordering)] = &[
    ("relaxed", Ordering::Relaxed),
    ("acquire", Ordering::Acquire),
    ("release", Ordering::Release),
    ("acq_rel", Ordering::AcquireRelease),
];

/// What the atomic operation called `word` stores.
pub fn update(word: &str, sign: Sign, is_float: bool) -> Option<Update> {
    let either = |integer, float| if is_float { Update::Float(float) } else { Update::Integer(integer) };
    Some(match word {
        "exch" => Update::Exchange,
        "cas" => Update::CompareExchange,
        "inc" => Update::Increment,
        "dec" => Update::Decrement,
        "add" => either(BinaryOp::Add, FloatOp::Add),
        "min" => either(BinaryOp::Min(sign), FloatOp::Min),
        "max" => either(BinaryOp::Max(sign), FloatOp::Max),
        "and" => Update::Integer(BinaryOp::And),
        "or" => Update::Integer(BinaryOp::Or),
        "xor" => Update::Integer(BinaryOp::Xor),
        _ => return None,
    })
}

/// The pointer that an address operand stands for. One of 32 bits lies in shared memory, whose offsets then wrap.
pub fn pointer(builder: &mut Builder, address: Value) -> Value {
    if builder.type_of(address) == Type::I32 {
        let buffers = builder.interface().buffers.iter_mut();
        buffers.filter(|buffer| buffer.space == Space::Shared).for_each(|buffer| buffer.address_bits = 32);
    }
    builder.convert(address, Sign::Unsigned, Type::Pointer)
}

/// A plain access of `length` bytes, which is unsigned.
pub(super) fn span(builder: &mut Builder, address: Value, length: Value, alignment: u64) -> CopySide {
    let access = Access::plain(pointer(builder, address));
    CopySide { access: builder.aligned(access, alignment), length: builder.convert(length, Sign::Unsigned, Type::I64) }
}

fn load(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [address] = operation.take()?;
    // The second operand, where there is one, is the alignment.
    let alignment = operation.operands.get(1).copied().filter(|bytes| builder.type_of(*bytes) == Type::I32);
    Some(builder.emit(Action::Load(Access { alignment, ..Access::plain(address) }), operation.results).into_vec())
}

fn clear(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [address, bytes] = operation.take()?;
    let to = Some(span(builder, address, bytes, 8));
    let fill = Some(builder.constant(Type::I8, 0));
    builder.transfer(to, None, fill, Completion::Now);
    Some(Vec::new())
}

fn discard(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [address, bytes] = operation.take()?;
    let to = span(builder, address, bytes, 128);
    builder.touch(to, true);
    Some(Vec::new())
}

fn atomic(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let (&address, operands) = operation.operands.split_first()?;
    let is_float = ["f", "f32", "f64"].iter().any(|word| operation.has(word));
    let update = operation.words().find_map(|word| update(word, Sign::Signed, is_float))?;
    let access = Access::atomic(address, operation.choose(SCOPES).unwrap_or(Scope::Device), Ordering::Relaxed);
    Some(builder.emit(Action::Update(access, update, operands.into()), operation.results).into_vec())
}

fn proxy_fence(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    if !operation.has("global") {
        builder.effect(Action::Wait(Wait::Proxy));
    }
    Some(Vec::new())
}

fn fence(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    // This fence covers the initialisation of barrier objects alone.
    if operation.has("init") {
        builder.conventions().fences_barrier_objects = true;
        return Some(Vec::new());
    }
    // The scope comes last: an earlier `cta` or `cluster` names the space of a restricted fence.
    let scope = operation.words().filter_map(|word| SCOPES.iter().find(|row| row.0 == word)).last()?.1;
    let ordering = operation.choose(ORDERINGS).unwrap_or(Ordering::AcquireRelease);
    let spaces = if operation.has("restrict") { Spaces::SHARED } else { Spaces::ALL };
    builder.effect(Action::Fence(Atomicity { scope, ordering }, spaces));
    Some(Vec::new())
}

fn in_block(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [address, rank] = operation.take()?;
    let local = pointer(builder, address);
    Some(vec![builder.compute(Op::InBlock, &[local, rank], Type::Pointer)])
}

fn identity(_: &mut Builder, operation: &Operation<'_>) -> Lowered {
    Some(operation.operands.to_vec())
}
