//! What is taken to hold of a launch where nobody has said, and how a report words that.

use super::{AssumedLaunch, SymbolicLaunch};
use crate::analysis::{Level, axes_read};
use crate::ir::{Axis, BufferId};
use crate::model::Kernel;
use crate::question::{Expr, Operator};
use crate::text::phrase::significant;

const USUAL_MAX_BLOCK: u32 = 1024;
/// Along one axis, over all blocks.
pub(super) const MOST_THREADS: i128 = (1 << 31) - 1;
pub(super) const LARGEST_CLUSTER: i128 = 16;

/// The size that NVIDIA's devices do not go beyond, where that is less than the general limit.
pub(super) fn nvidia_limit(level: Level, axis: Axis) -> Option<i128> {
    match (level, axis) {
        (Level::Block, Axis::Z) => Some(64),
        (Level::Grid, Axis::Y | Axis::Z) => Some(65535),
        _ => None,
    }
}

pub(super) fn max_block(kernel: &Kernel, assumed: &AssumedLaunch) -> u32 {
    let declared = &kernel.interface.launch;
    let required = declared.block.map_or(0, |block| block.iter().fold(1_u32, |all, size| all.saturating_mul(*size)));
    let limit = assumed.max_block.unwrap_or(USUAL_MAX_BLOCK.max(required));
    limit.min(declared.max_threads.unwrap_or(u32::MAX))
}

/// As a flag would give the sizes.
pub(super) fn spelt(sizes: [u32; 3]) -> String {
    itertools::join(significant(&sizes, 1), ",")
}

/// The defaults that matter for this kernel, in words. What the user assumed is not repeated.
pub fn describe_defaults(kernel: &Kernel, assumed: &AssumedLaunch, launch: &SymbolicLaunch) -> Vec<String> {
    let mut said = describe_sizes(kernel, assumed, launch);
    if launch.geometry.threads_per_block().constant().is_none() && assumed.max_block.is_none() {
        said.push(format!("at most {} threads per block", max_block(kernel, assumed)));
    }
    if launch.blocks().constant().is_none() {
        said.push("fewer than 2^31 threads per dimension".to_owned());
    }
    if launch.geometry.cluster.iter().any(|size| size.constant().is_none()) {
        said.push(format!("at most {LARGEST_CLUSTER} blocks per cluster"));
    }
    let may_be_negative = |(_, size): &(BufferId, Expr)| {
        size.contains(&|part| matches!(part, Expr::Parameter(_) | Expr::Binary(Operator::Sub, ..)))
    };
    if assumed.sizes.iter().any(may_be_negative) {
        said.push("no stated size is negative".to_owned());
    }
    said
}

fn describe_sizes(kernel: &Kernel, assumed: &AssumedLaunch, launch: &SymbolicLaunch) -> Vec<String> {
    let declared = &kernel.interface.launch;
    let read = axes_read(kernel);
    let block = (Level::Block, assumed.block, declared.block, &launch.geometry.block);
    let grid = (Level::Grid, assumed.grid, declared.grid, &launch.geometry.grid);
    let mut said = Vec::new();
    let mut unread = Vec::new();
    let mut limited = Vec::new();
    // A program has no block of threads.
    for (level, given, required, sizes) in [block, grid].into_iter().skip(declared.programs.into()) {
        match (given, required) {
            (Some(_), _) => {}
            (None, Some(required)) => said.push(format!("{level} = {}, as declared", spelt(required))),
            (None, None) => {
                for (axis, size) in Axis::ALL.into_iter().zip(sizes) {
                    let most = size.range().high;
                    if !read.contains(&(level, axis)) && most == 1 {
                        unread.push(format!("{level}.{}", axis.name()));
                    } else if declared.nvidia && nvidia_limit(level, axis) == Some(most) {
                        limited.push(format!("{level}.{} <= {most}", axis.name()));
                    }
                }
            }
        }
    }
    said.extend((!unread.is_empty()).then(|| format!("{} = 1", unread.join(" = "))));
    said.extend((!limited.is_empty()).then(|| format!("{}, as on NVIDIA's devices", limited.join(", "))));
    said
}
