//! From a setting, what the kernel declares and the default assumptions to the launches in question.

use itertools::Itertools;

use super::obligations::formula::uniform;
use super::{Expr, Setting, SettingError};
use crate::ir::{Action, Axis, Builtin, Op, ParameterKind, Scope, sign_extend};
use crate::model::{Kernel, walk_instructions};
use crate::solve::{Effort, Knowledge, Solver};
use crate::summary::{Launch, preconditions};
use crate::term::{Bounds, Interval, Role, Term};
use crate::text::phrase::significant;
use crate::time::Limits;

const USUAL_MAX_BLOCK: u32 = 1024;
const MOST_THREADS: i128 = (1 << 31) - 1;
const LARGEST_CLUSTER: i128 = 16;

/// For each axis, the sizes that a block, the grid and a cluster may have.
#[derive(Clone)]
struct Ranges {
    sizes: [[Interval; 3]; 3],
    parameters: Vec<Interval>,
}

pub fn max_block(kernel: &Kernel, setting: &Setting) -> u32 {
    let declared = &kernel.interface.launch;
    let required = declared.block.map_or(0, |block| block.iter().fold(1_u32, |all, size| all.saturating_mul(*size)));
    let limit = setting.max_block.unwrap_or(USUAL_MAX_BLOCK.max(required));
    limit.min(declared.max_threads.unwrap_or(u32::MAX))
}

/// For a block, the grid and a cluster: the axes whose ids or sizes the kernel reads.
pub fn axes_read(kernel: &Kernel) -> [[bool; 3]; 3] {
    let mut read = [[true, false, false], [true, false, false], [false; 3]];
    walk_instructions(&kernel.body, &mut |instruction| match &instruction.action {
        Action::Compute(Op::Builtin(Builtin::ThreadId(axis) | Builtin::BlockSize(axis)), _) => {
            read[0][*axis as usize] = true
        }
        Action::Compute(Op::Builtin(Builtin::BlockId(axis) | Builtin::GridSize(axis)), _) => {
            read[1][*axis as usize] = true
        }
        Action::Compute(Op::Builtin(Builtin::ClusterSize(axis)), _) => read[2][*axis as usize] = true,
        Action::Compute(Op::InBlock, _) => read[2][0] = true,
        Action::Barrier(barrier) => read[2][0] |= barrier.scope == Scope::Cluster,
        _ => {}
    });
    read
}

pub fn spelt(sizes: [u32; 3]) -> String {
    significant(&sizes, 1).iter().join(",")
}

pub fn launch(kernel: &Kernel, setting: &Setting) -> Result<Launch, SettingError> {
    let (declared, most) = (&kernel.interface.launch, max_block(kernel, setting));
    let declared_block = if declared.programs { Some([1; 3]) } else { declared.block };
    let mut given = [declared_block, declared.grid, declared.cluster];
    for (index, (flag, name)) in [(setting.block, "block"), (setting.grid, "grid")].into_iter().enumerate() {
        match (flag, given[index]) {
            (Some(flag), _) if flag.contains(&0) => {
                return Err(SettingError(format!("a {name} of {} is empty, so no launch is left", spelt(flag))));
            }
            (Some(flag), Some(required)) if flag != required => {
                return Err(SettingError(format!(
                    "the kernel requires a {name} of {}, so no launch has {}",
                    spelt(required),
                    spelt(flag)
                )));
            }
            _ => given[index] = flag.or(given[index]),
        }
    }
    if let Some(block) =
        given[0].filter(|block| block.iter().map(|size| u128::from(*size)).product::<u128>() > most.into())
    {
        let source = if declared.max_threads == Some(most) { "the kernel declares" } else { "--max-block allows" };
        return Err(SettingError(format!(
            "no launch has a block of {}: {source} at most {most} threads",
            spelt(block)
        )));
    }
    let ranges = |read: [[bool; 3]; 3]| Ranges {
        sizes: [0, 1, 2].map(|level| {
            let largest = [most.into(), MOST_THREADS, LARGEST_CLUSTER][level];
            let free = |axis: usize| Interval::new(1, if read[level][axis] { largest } else { 1 });
            [0, 1, 2].map(|axis| given[level].map_or(free(axis), |sizes| Interval::point(sizes[axis].into())))
        }),
        parameters: parameter_ranges(kernel, setting),
    };
    let mut read = axes_read(kernel);
    within(kernel, setting, ranges(read)).or_else(|_| {
        // An assumption may give the size of a dimension that the kernel does not read.
        for (axis, (level, size)) in
            Axis::ALL.into_iter().cartesian_product([Expr::BlockSize, Expr::GridSize].into_iter().enumerate())
        {
            read[level][axis as usize] |= setting.assumptions.iter().any(|it| it.any(&|part| *part == size(axis)));
        }
        within(kernel, setting, ranges(read))
    })
}

/// The launches of `wider` that satisfy the setting.
pub fn narrowed(kernel: &Kernel, setting: &Setting, wider: &Launch) -> Result<Launch, SettingError> {
    within(kernel, setting, Ranges::of(wider, Term::range))
}

fn parameter_ranges(kernel: &Kernel, setting: &Setting) -> Vec<Interval> {
    let range = |id| {
        let (ParameterKind::Integer(bits) | ParameterKind::Float(bits)) = kernel.interface.parameter(id).kind else {
            return Interval::point(0);
        };
        match setting.arguments.iter().rfind(|(given, _)| *given == id) {
            Some(&(_, value)) => {
                Interval::point(if bits == 1 { (value & 1).into() } else { sign_extend(value, bits).into() })
            }
            None if bits == 1 => Interval::unsigned(1),
            None => Interval::signed(bits),
        }
    };
    kernel.interface.parameter_ids().map(range).collect()
}

impl Ranges {
    fn of(launch: &Launch, range: impl Fn(&Term) -> Interval) -> Self {
        let sizes = [&launch.block, &launch.grid, &launch.cluster].map(|sizes| sizes.each_ref().map(&range));
        Self { sizes, parameters: launch.parameters.iter().map(range).collect() }
    }
}

/// Narrows the symbols' own ranges by the assumptions, so that every term built from them knows of those.
fn within(kernel: &Kernel, setting: &Setting, ranges: Ranges) -> Result<Launch, SettingError> {
    let impossible = || {
        SettingError(
            "no launch satisfies the assumptions: they contradict each other, the flags, or what the kernel declares or assumes"
                .into(),
        )
    };
    let wide = build(kernel, setting, &ranges);
    let knowledge = Some(&wide.facts)
        .filter(|facts| !facts.is_false())
        .and_then(|facts| Knowledge::new(facts.conjuncts()))
        .ok_or_else(impossible)?;
    let launch = build(kernel, setting, &Ranges::of(&wide, |symbol| knowledge.range(symbol)));
    let solver = Solver { limits: &Limits::default(), effort: Effort::Brief };
    if solver.satisfy(&launch.facts).is_impossible() { Err(impossible()) } else { Ok(launch) }
}

fn build(kernel: &Kernel, setting: &Setting, ranges: &Ranges) -> Launch {
    let (interface, roles) = (&kernel.interface, [Role::BlockSize, Role::GridSize, Role::ClusterSize]);
    let [block, grid, cluster] = [0, 1, 2]
        .map(|level| [0, 1, 2].map(|axis| Term::variable(roles[level], axis as u64, ranges.sizes[level][axis])));
    let parameters = ranges.parameters.iter().zip(0..).map(|(range, id)| Term::variable(Role::Parameter, id, *range));
    let mut launch = Launch {
        tid: Launch::ids(Role::ThreadId, &block),
        bid: Launch::ids(Role::BlockId, &grid),
        block,
        grid,
        cluster,
        warp_size: setting.warp_size.unwrap_or(interface.launch.warp_size).max(1).into(),
        parameters: parameters.collect(),
        sizes: Vec::new(),
        facts: Term::truth(true),
        may_alias: setting.may_alias,
    };
    let size = |id| {
        let given = setting.sizes.iter().rfind(|(sized, _)| *sized == id).map(|(_, bytes)| uniform(bytes, &launch));
        given.or_else(|| interface.buffer(id).size.map(|bytes| i128::from(bytes).into()))
    };
    launch.sizes = interface.buffer_ids().map(size).collect();
    let (threads, cluster) = (launch.threads_per_block(), &launch.cluster);
    let least = i128::from(interface.launch.min_threads.unwrap_or(1));
    let limits = [
        threads.lies_in(Interval::new(least, max_block(kernel, setting).into()), &crate::term::Anywhere),
        (&cluster[0] * &cluster[1] * &cluster[2])
            .at_most(&LARGEST_CLUSTER.max(cluster.iter().map(|it| it.range().low).product()).into()),
    ];
    let axes = (0..3).flat_map(|axis| {
        [
            (&launch.grid[axis] * &launch.block[axis]).at_most(&MOST_THREADS.into()),
            launch.grid[axis].modulo(&cluster[axis]).is_zero(),
        ]
    });
    let assumed = setting.assumptions.iter().map(|assumption| uniform(assumption, &launch));
    launch.facts = Term::all(limits.into_iter().chain(axes).chain(assumed));
    if !launch.facts.is_false() && kernel.assumes_false().is_none() {
        launch.facts = launch.facts.and(&preconditions(kernel, &launch));
    }
    launch
}
