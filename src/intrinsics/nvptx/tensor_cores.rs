//! The tensor cores that one thread drives (`tcgen05`): what they do to shared memory, and the commits that end it.
//!
//! Tensor memory is not modelled, so the instructions that move data between it and registers are not understood.

use super::copies::multicast;
use super::descriptors::{self, Layout};
use super::matrix::demand_whole_warp;
use super::memory::pointer;
use super::{Operation, Row, unknown};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    row("tcgen05.alloc", "stores an address in tensor memory", allocate),
    row("tcgen05.dealloc tcgen05.relinq tcgen05.relinquish", "needs the whole warp", super::matrix::by_whole_warp),
    row("tcgen05.fence tcgen05.wait", "no effect on memory", unknown),
    row("tcgen05.mma.shared tcgen05.mma.tensor", "reads dense operands in shared memory, for one block", product),
    row("tcgen05.cp", "reads a matrix in shared memory, for one block", copy),
    row("tcgen05.commit", "arrives once the thread's products and copies are over", commit),
];

/// The `kind` whose elements have 16 bits.
pub const HALVES: u64 = 0;

/// In a pair of blocks, each has half of an operand.
fn is_for_one_block(operation: &Operation<'_>) -> bool {
    !operation.has("cg2") && !operation.name.contains("cta_group::2")
}

fn allocate(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [address] = operation.take()?;
    let address = pointer(builder, address);
    demand_whole_warp(builder);
    let lane = builder.builtin(Builtin::Lane);
    let is_first = builder.compare_constant(Comparison::Equal, lane, 0);
    builder.when(is_first, |builder| {
        let place = builder.unknown("an address in tensor memory", Type::I32);
        builder.store(address, place);
    });
    Some(Vec::new())
}

/// `sums, A, B, instruction descriptor, whether to add, ..., kind, blocks, collector`. A is a descriptor unless it
/// lies in tensor memory. The forms with block scales have no `kind`, and those that disable lanes no `blocks`.
fn product(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [_, a, b, instruction] = operation.take().filter(|_| is_for_one_block(operation))?;
    let mut flags = operation.operands.iter().rev().skip(1).map(|it| builder.constant_of(*it));
    (operation.has("cg1") || flags.next()?? == 1).then_some(())?;
    let has_halves = !operation.has("block") && flags.next()?? == HALVES;
    let field = |builder: &mut Builder, first: u64, bits: u32| {
        let shifted = builder.binary_constant(BinaryOp::ShiftRight(Sign::Unsigned), instruction, first);
        builder.binary_constant(BinaryOp::And, shifted, mask(bits))
    };
    let is_set = |builder: &mut Builder, bit: u64| {
        let bit = field(builder, bit, 1);
        builder.compare_constant(Comparison::NotEqual, bit, 0)
    };
    for (bit, what) in [(2, "a sparse `tcgen05.mma`"), (31, "a `tcgen05.mma` with a K of 96")] {
        let is_so = is_set(builder, bit);
        builder.when(is_so, |builder| builder.unsupported(what));
    }
    let operands = [(b, 16, (17, 6, 8)), (a, 15, (24, 5, 16))];
    for (descriptor, major, (first, bits, unit)) in operands.into_iter().take(1 + usize::from(operation.has("shared")))
    {
        let size = field(builder, first, bits);
        let rows = builder.binary_constant(BinaryOp::Mul, size, unit);
        let is_transposed = is_set(builder, major);
        builder.when(is_transposed, |builder| match has_halves {
            true => descriptors::read(builder, descriptor, rows, Layout::Transposed, Queue::Tensor),
            false => builder.unsupported("a transposed operand of `tcgen05.mma` whose elements are not of 16 bits"),
        });
        let is_upright = builder.not(is_transposed);
        builder.when(is_upright, |builder| descriptors::read(builder, descriptor, rows, Layout::Rows, Queue::Tensor));
    }
    Some(Vec::new())
}

/// `address in tensor memory, descriptor`.
fn copy(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [_, descriptor] = operation.take().filter(|_| is_for_one_block(operation))?;
    let (rows, layout) = operation.choose(&[
        ("128x256b", (128, Layout::Rows)),
        ("128x128b", (128, Layout::HalfRows)),
        ("64x128b", (64, Layout::HalfRows)),
        ("32x128b", (32, Layout::HalfRows)),
    ])?;
    let rows = builder.constant(Type::I32, rows);
    descriptors::read(builder, descriptor, rows, layout, Queue::Tensor);
    Some(Vec::new())
}

/// `barrier[, blocks]`.
fn commit(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let [barrier] = operation.take().filter(|_| is_for_one_block(operation))?;
    let barrier = pointer(builder, barrier);
    multicast(builder, [barrier], operation.operands.get(1).copied(), |builder, [barrier]| {
        builder
            .effect(Action::Mbarrier(barrier, MbarrierOp::ArriveAfterCopies { queue: Queue::Tensor, counted: true }));
    });
    Some(Vec::new())
}
