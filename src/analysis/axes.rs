//! The axes of a launch that a kernel can tell from having size 1.

use std::fmt;

use crate::ir::{Action, Axis, Builtin, Op, Scope};
use crate::model::{Kernel, walk_instructions};

/// What has a size along each axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Block,
    Grid,
    Cluster,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::Block, Self::Grid, Self::Cluster];
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["block", "grid", "cluster"][*self as usize])
    }
}

/// The axes whose ids or sizes the kernel reads. The `x` axes of a block and of the grid always count.
pub fn axes_read(kernel: &Kernel) -> Vec<(Level, Axis)> {
    let mut read = vec![(Level::Block, Axis::X), (Level::Grid, Axis::X)];
    walk_instructions(&kernel.body, &mut |instruction| {
        let axis = match instruction.action {
            Action::Compute(Op::Builtin(Builtin::ThreadId(axis) | Builtin::BlockSize(axis)), _) => (Level::Block, axis),
            Action::Compute(Op::Builtin(Builtin::BlockId(axis) | Builtin::GridSize(axis)), _) => (Level::Grid, axis),
            Action::Compute(Op::Builtin(Builtin::ClusterSize(axis)), _) => (Level::Cluster, axis),
            Action::Compute(Op::InBlock, _) => (Level::Cluster, Axis::X),
            Action::Barrier(barrier) if barrier.scope == Scope::Cluster => (Level::Cluster, Axis::X),
            _ => return,
        };
        if !read.contains(&axis) {
            read.push(axis);
        }
    });
    read
}
