//! The products of a warpgroup (`wgmma`), which read shared memory through descriptors until a wait ends them.

use super::descriptors::{self, Layout};
use super::matrix::{by_whole_warp, demand_whole_warp, sizes};
use super::{Operation, Row, unknown};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    row("wgmma.fence", "needs the whole warp", by_whole_warp),
    row("wgmma.mma.async", "reads its operands in shared memory, in a group; not the sparse forms", product),
    row("wgmma.commit.group", "closes a group of products", commit),
    row("wgmma.wait.group", "waits for groups of products", wait),
];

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
        let layout = if builder.constant_of(transposed)? == 0 { Layout::Rows } else { Layout::Transposed };
        let rows = builder.constant(Type::I32, rows);
        builder.when(is_first, |builder| descriptors::read(builder, descriptor, rows, layout, Queue::Matrix));
    }
    unknown(builder, operation)
}
