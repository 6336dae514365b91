//! The products of a warpgroup (`wgmma`), which read shared memory through descriptors until a wait ends them.

use super::matrix::{demand_whole_warp, sizes};
use super::memory::span;
use super::{Operation, Row, unknown};
use crate::flow::{self, Builder};
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{Add, And, Div, Mul, ShiftLeft, ShiftRight};
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    row("wgmma.fence", "no effect on memory", unknown),
    row("wgmma.mma.async", "reads its operands in shared memory, in a group; not the sparse forms", product),
    row("wgmma.commit.group", "closes a group of products", commit),
    row("wgmma.wait.group", "waits for groups of products", wait),
];

/// Of an operand that is made of core matrices, each of 8 rows of 16 bytes.
const CORE_ROWS: u64 = 8;
const CHUNK_BYTES: u64 = 16;

fn commit(builder: &mut Builder, _: &Operation<'_>) -> Lowered {
    demand_whole_warp(builder);
    builder.effect(Action::Commit(Queue::Matrix));
    Some(Vec::new())
}

fn wait(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let keep = builder.constant_of(*operation.operands.first()?)?.try_into().ok()?;
    builder.effect(Action::Wait(Wait::Groups { queue: Queue::Matrix, keep, reads_only: false }));
    demand_whole_warp(builder);
    Some(Vec::new())
}

/// For B, and then for A unless it is in registers: `descriptor, whether it is transposed`.
fn product(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [m, n, _] = sizes(operation).filter(|_| !operation.has("sp"))?;
    // A warp issues a product once, and its first lane stands for it.
    let lane = builder.builtin(Builtin::Lane);
    let is_first = builder.compare_constant(Comparison::Equal, lane, 0);
    for (&[descriptor, transposed], rows) in operation.operands.as_chunks().0.iter().zip([n, m]) {
        let is_transposed = builder.constant_of(transposed)? != 0;
        builder.when(is_first, |builder| read(builder, descriptor, rows / CORE_ROWS, is_transposed));
    }
    unknown(builder, operation)
}

/// A swizzle moves chunks only within their row, so whole rows are read.
fn read(builder: &mut Builder, descriptor: Value, cores: u64, is_transposed: bool) {
    let buffer = builder.compute(Op::Opaque(flow::DESCRIBED_BUFFER.into()), &[descriptor], Type::Pointer);
    let mut field = |first: u64, bits: u32, unit: u64| {
        let shifted = builder.binary_constant(ShiftRight(Sign::Unsigned), descriptor, first);
        let narrow = builder.convert(shifted, Sign::Unsigned, Type::I32);
        let value = builder.binary_constant(And, narrow, mask(bits));
        builder.binary_constant(Mul, value, unit)
    };
    let [start, leading, stride] = [0, 16, 32].map(|first| field(first, 14, CHUNK_BYTES));
    let swizzle = field(62, 2, 1);
    let [one, chunk, widest, groups] = [1, CHUNK_BYTES, 256, cores].map(|it| builder.constant(Type::I32, it));
    let is_plain = builder.compare_constant(Comparison::Equal, swizzle, 0);
    let swizzled = builder.binary(ShiftRight(Sign::Unsigned), widest, swizzle);
    let row = builder.select(is_plain, chunk, swizzled);
    let piece = builder.binary_constant(Mul, row, CORE_ROWS);
    let [none, pairs] = [0, 2 * cores].map(|it| builder.constant(Type::I32, it));
    let row_mask = builder.binary(BinaryOp::Sub, none, row);
    let start = builder.binary(And, start, row_mask);
    // Pieces come in pairs along K: `inner` apart within a pair, and `outer` from one pair to the next.
    let (count, length, inner, outer) = if is_transposed {
        let padded = builder.binary_constant(Add, row, cores * CHUNK_BYTES - 1);
        let columns = builder.binary(Div(Sign::Unsigned), padded, row);
        let count = builder.binary(ShiftLeft, columns, one);
        (count, piece, builder.select(is_plain, leading, stride), builder.select(is_plain, stride, leading))
    } else {
        let is_dense = builder.compare(Comparison::Equal, stride, piece);
        let all = builder.binary(Mul, piece, groups);
        let [count, length] =
            [(one, groups), (all, piece)].map(|(dense, sparse)| builder.select(is_dense, dense, sparse));
        let twice = builder.binary(ShiftLeft, stride, one);
        let choices = [(pairs, count), (piece, length), (leading, stride), (stride, twice)];
        choices.map(|(plain, swizzled)| builder.select(is_plain, plain, swizzled)).into()
    };
    builder.each(count, |builder, index| {
        let pair = builder.binary(ShiftRight(Sign::Unsigned), index, one);
        let half = builder.binary(And, index, one);
        let [far, near] = [(pair, outer), (half, inner)].map(|(times, bytes)| builder.binary(Mul, times, bytes));
        let distance = builder.binary(Add, far, near);
        let offset = builder.binary(Add, start, distance);
        let address = builder.offset(buffer, offset, 1);
        let from = span(builder, address, length, 1);
        builder.transfer_by_proxy(None, Some(from), Completion::Group(Queue::Matrix));
    });
}
