//! From a setting, what the kernel declares and the default assumptions to the launches in question.

use itertools::Itertools;

use super::obligations::formula::uniform;
use super::{Expr, Setting, SettingError};
use crate::ir::{Action, Axis, Builtin, Op, ParameterKind, Scope, sign_extend};
use crate::model::{Kernel, walk_instructions};
use crate::solve::{Effort, Knowledge, Solver};
use crate::summary::{Launch, Preconditions, preconditions};
use crate::term::{Bounds, Interval, Role, Term};
use crate::text::phrase::significant;
use crate::time::Limits;

const USUAL_MAX_BLOCK: u32 = 1024;
const MOST_THREADS: i128 = (1 << 31) - 1;
pub const LARGEST_CLUSTER: i128 = 16;
/// For a block and the grid: the most that NVIDIA's devices take along each axis.
pub const NVIDIA_LIMITS: [[i128; 3]; 2] = [[MOST_THREADS, MOST_THREADS, 64], [MOST_THREADS, 65535, 65535]];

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
    let ranges = |read: [[bool; 3]; 3], asked: [[bool; 3]; 2]| Ranges {
        sizes: [0, 1, 2].map(|level| {
            let largest = [most.into(), MOST_THREADS, LARGEST_CLUSTER][level];
            let limit = |axis: usize| match NVIDIA_LIMITS.get(level) {
                Some(limits) if declared.nvidia && !asked[level][axis] => limits[axis].min(largest),
                _ => largest,
            };
            let free = |axis: usize| Interval::new(1, if read[level][axis] { limit(axis) } else { 1 });
            [0, 1, 2].map(|axis| given[level].map_or(free(axis), |sizes| Interval::point(sizes[axis].into())))
        }),
        parameters: parameter_ranges(kernel, setting),
    };
    let (read, none) = (axes_read(kernel), [[false; 3]; 2]);
    let is_named = |size: Expr| setting.assumptions.iter().any(|it| it.any(&|part| *part == size));
    let named = [Expr::BlockSize, Expr::GridSize].map(|size| Axis::ALL.map(|axis| is_named(size(axis))));
    let mut widened = read;
    for (level, axis) in (0..2).cartesian_product(0..3) {
        widened[level][axis] |= named[level][axis];
    }
    // An assumption may ask for a dimension that the kernel does not read, or for more than the device has.
    within(kernel, setting, ranges(read, none))
        .or_else(|_| within(kernel, setting, ranges(widened, none)))
        .or_else(|_| within(kernel, setting, ranges(widened, named)))
}

/// The launches of `wider` that satisfy the setting.
pub fn narrowed(kernel: &Kernel, setting: &Setting, wider: &Launch) -> Result<Launch, SettingError> {
    within(kernel, setting, Ranges::of(wider, Term::range))
}

fn parameter_ranges(kernel: &Kernel, setting: &Setting) -> Vec<Interval> {
    let range = |id| {
        let bits = match kernel.interface.parameter(id).kind {
            ParameterKind::Integer(bits) | ParameterKind::Float(bits) => bits,
            ParameterKind::Buffer(buffer) if kernel.interface.nullable_parameter(buffer) == Some(id) => 1,
            ParameterKind::Buffer(_) => return Interval::point(0),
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

/// Which promises of the kernel restrict the launch.
#[derive(Clone, Copy, PartialEq)]
enum Promises {
    OfLaunch,
    OfThreads,
}

/// A promise that some thread of every launch breaks is for a warning to point out, and is no error of the flags.
fn within(kernel: &Kernel, setting: &Setting, ranges: Ranges) -> Result<Launch, SettingError> {
    narrow(kernel, setting, &ranges, Promises::OfThreads)
        .or_else(|_| Ok(Launch { breaks_promise: true, ..narrow(kernel, setting, &ranges, Promises::OfLaunch)? }))
}

/// Narrows the symbols' own ranges by the assumptions, so that every term built from them knows of those.
fn narrow(kernel: &Kernel, setting: &Setting, ranges: &Ranges, promises: Promises) -> Result<Launch, SettingError> {
    let impossible = || {
        SettingError(
            "no launch satisfies the assumptions: they contradict each other, the flags, or what the kernel declares or assumes"
                .into(),
        )
    };
    let wide = build(kernel, setting, ranges, promises);
    let knowledge = Some(&wide.facts)
        .filter(|facts| !facts.is_false())
        .and_then(|facts| Knowledge::new(facts.conjuncts()))
        .ok_or_else(impossible)?;
    let launch = build(kernel, setting, &Ranges::of(&wide, |symbol| knowledge.range(symbol)), promises);
    let solver = Solver { limits: &Limits::default(), effort: Effort::Brief };
    if solver.satisfy(&launch.facts).is_impossible() { Err(impossible()) } else { Ok(launch) }
}

fn build(kernel: &Kernel, setting: &Setting, ranges: &Ranges, promises: Promises) -> Launch {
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
        allows_exits: setting.allows_exits,
        breaks_promise: false,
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
    let sizes = launch.sizes.iter().flatten().map(Term::non_negative);
    launch.facts = Term::all(limits.into_iter().chain(axes).chain(assumed).chain(sizes));
    if !launch.facts.is_false() && kernel.assumes_false().is_none() {
        let Preconditions { of_launch, of_threads } = preconditions(kernel, &launch);
        let of_threads = (promises == Promises::OfThreads).then_some(of_threads);
        launch.facts = Term::all([launch.facts, of_launch].into_iter().chain(of_threads));
    }
    launch
}
