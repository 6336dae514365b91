//! What is taken to hold of a launch where nobody has said, and how a report words that.

use itertools::Itertools;

use super::{AssumedLaunch, Geometry, SymbolicLaunch};
use crate::analysis::{Level, axes_read};
use crate::ir::{Axis, BufferId};
use crate::model::Kernel;
use crate::question::{Expr, Operator};
use crate::term::Term;
use crate::text::phrase::significant;

const USUAL_MAX_BLOCK: u32 = 1024;
/// Over all blocks.
pub(super) const MOST_THREADS_PER_AXIS: i128 = (1 << 31) - 1;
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
    let sizes = open_sizes(kernel, assumed, launch);
    let is_free = |level: Level| sizes.iter().any(|size| size.level == level && !size.is_unread);
    let most_threads = max_block(kernel, assumed);
    let mut said = describe_sizes(kernel, assumed, &sizes);
    if is_free(Level::Block) && assumed.max_block.is_none() {
        said.push(format!("at most {most_threads} threads per block"));
    }
    let caps_block = |blocks: &Term| blocks.range().high * i128::from(most_threads) > MOST_THREADS_PER_AXIS;
    if is_free(Level::Grid) || is_free(Level::Block) && launch.geometry.grid.iter().any(caps_block) {
        said.push("fewer than 2^31 threads per dimension".to_owned());
    }
    if is_free(Level::Cluster) {
        said.push(format!("at most {LARGEST_CLUSTER} blocks per cluster"));
    }
    let may_be_negative = |(_, size): &(BufferId, Expr)| {
        size.contains(&|part| matches!(part, Expr::Parameter(_) | Expr::Element(..) | Expr::Binary(Operator::Sub, ..)))
    };
    if assumed.sizes.iter().any(may_be_negative) {
        said.push("no stated size is negative".to_owned());
    }
    said
}

/// A size that neither the kernel nor the user has stated, so that a default bounds it. That holds also where the
/// default and the assumptions together leave one value.
struct OpenSize {
    level: Level,
    axis: Axis,

    /// It is 1 because the kernel never looks at it.
    is_unread: bool,
    /// If that may be what bounds it.
    nvidia_limit: Option<i128>,
}

fn open_sizes(kernel: &Kernel, assumed: &AssumedLaunch, launch: &SymbolicLaunch) -> Vec<OpenSize> {
    let declared = &kernel.interface.launch;
    let Geometry { block, grid, cluster, .. } = &launch.geometry;
    let read = axes_read(kernel);
    let has_clusters = read.iter().any(|(level, _)| *level == Level::Cluster);
    // A program has no block of threads.
    let levels = [
        (Level::Block, block, !declared.programs && assumed.block.or(declared.block).is_none()),
        (Level::Grid, grid, assumed.grid.or(declared.grid).is_none()),
        (Level::Cluster, cluster, has_clusters && assumed.cluster.or(declared.cluster).is_none()),
    ];
    let mut open = Vec::new();
    for (level, sizes, _) in levels.into_iter().filter(|(.., is_open)| *is_open) {
        for (axis, size) in Axis::ALL.into_iter().zip(sizes) {
            let most = size.range().high;
            let is_unread = !read.contains(&(level, axis)) && most == 1;
            let is_implied = level == Level::Cluster && is_unread && grid[axis as usize].is_true();
            let is_equated = stated_bounds(assumed, level, axis, Operator::Equal).next().is_some();
            let stated_most = stated_bounds(assumed, level, axis, Operator::LessEqual).min();
            let limit =
                nvidia_limit(level, axis).filter(|limit| most <= *limit && stated_most.is_none_or(|it| it > *limit));
            if !is_implied && (is_unread || !is_equated) {
                open.push(OpenSize {
                    level,
                    axis,
                    is_unread,
                    nvidia_limit: limit.filter(|_| declared.nvidia && !is_unread),
                });
            }
        }
    }
    open
}

/// The numbers that assumptions compare the size with in this way.
fn stated_bounds(assumed: &AssumedLaunch, level: Level, axis: Axis, how: Operator) -> impl Iterator<Item = i128> {
    let size = match level {
        Level::Block => Some(Expr::BlockSize(axis)),
        Level::Grid => Some(Expr::GridSize(axis)),
        Level::Cluster => None,
    };
    assumed.conditions.iter().flat_map(Expr::conjuncts).filter_map(move |condition| match condition {
        Expr::Binary(operator, left, right) if *operator == how && Some(&**left) == size.as_ref() => {
            if let Expr::Integer(bound) = **right {
                Some(bound)
            } else {
                None
            }
        }
        _ => None,
    })
}

fn describe_sizes(kernel: &Kernel, assumed: &AssumedLaunch, open: &[OpenSize]) -> Vec<String> {
    let declared = &kernel.interface.launch;
    let levels = [(Level::Block, assumed.block, declared.block), (Level::Grid, assumed.grid, declared.grid)];
    let as_declared = levels.into_iter().skip(declared.programs.into()).filter_map(|(level, given, required)| {
        Some(format!("{level} = {}, as declared", spelt(required.filter(|_| given.is_none())?)))
    });
    let name = |size: &OpenSize| format!("{}.{}", size.level, size.axis.name());
    let unread = open.iter().filter(|size| size.is_unread).map(name).collect_vec();
    let limited =
        open.iter().filter_map(|size| Some(format!("{} <= {}", name(size), size.nvidia_limit?))).collect_vec();
    let mut said = as_declared.collect_vec();
    said.extend((!unread.is_empty()).then(|| format!("{} = 1", unread.join(" = "))));
    said.extend((!limited.is_empty()).then(|| format!("{}, as on NVIDIA's devices", limited.join(", "))));
    said
}
