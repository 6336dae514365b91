//! From what the kernel declares, what the user assumes and the defaults to the launches in question.

use itertools::Itertools;

use super::defaults::{LARGEST_CLUSTER, MOST_THREADS_PER_AXIS, max_block, nvidia_limit, spelt};
use super::memory::{Incomplete, KnownMemory, read_outside};
use super::{AssumedLaunch, Geometry, SymbolicLaunch, ThreadIds};
use crate::analysis::{Level, axes_read};
use crate::ir::{Axis, ParameterId, ParameterKind, sign_extend};
use crate::model::Kernel;
use crate::question::Expr;
use crate::solve::{self, Effort, FactBase};
use crate::term::{Anywhere, Bounds, Interval, SymbolName, Term};

const MOST_NARROWINGS: usize = 2;

/// Why the assumptions allow no launch.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoLaunch(String);

/// What the kernel promises before it does anything, as conditions on the launch and the parameters.
pub struct Preconditions {
    pub of_launch: Term,
    /// Every thread makes these promises, so they hold of the first thread and of the last.
    pub of_threads: Term,
}

/// It takes a summary to find them, and a summary takes a launch.
type FindPreconditions = fn(&Kernel, &SymbolicLaunch) -> Preconditions;

struct Resolver<'a> {
    kernel: &'a Kernel,
    assumed: &'a AssumedLaunch,
    find_preconditions: FindPreconditions,
}

/// The values that each size and parameter may have.
#[derive(PartialEq)]
struct Ranges {
    /// For each [`Level`].
    sizes: [[Interval; 3]; 3],
    parameters: Vec<Interval>,
}

/// Which promises of the kernel restrict the launch.
#[derive(Clone, Copy, PartialEq)]
enum Promises {
    OfLaunch,
    OfThreads,
}

pub fn resolve(
    kernel: &Kernel,
    assumed: &AssumedLaunch,
    find_preconditions: FindPreconditions,
) -> Result<SymbolicLaunch, NoLaunch> {
    let resolver = Resolver { kernel, assumed, find_preconditions };
    let fixed = resolver.fixed_sizes()?;
    let mut read = axes_read(kernel);
    read.extend([Level::Block, Level::Grid].into_iter().cartesian_product(Axis::ALL).filter(|_| assumed.is_from_host));
    let named = resolver.axes_named();
    let widened = [&read[..], &named].concat();
    // An assumption may ask for a dimension that the kernel does not read, or for more than the device has.
    let launch = (resolver.within(&resolver.ranges(fixed, &read, &[])))
        .or_else(|_| resolver.within(&resolver.ranges(fixed, &widened, &[])))
        .or_else(|_| resolver.within(&resolver.ranges(fixed, &widened, &named)))?;
    resolver.with_memory(launch)
}

/// The launches of `wider` that satisfy the assumptions.
pub fn narrow(
    kernel: &Kernel,
    assumed: &AssumedLaunch,
    find_preconditions: FindPreconditions,
    wider: &SymbolicLaunch,
) -> Result<SymbolicLaunch, NoLaunch> {
    Resolver { kernel, assumed, find_preconditions }.within(&Ranges::of(wider, &Anywhere))
}

impl Ranges {
    fn of(SymbolicLaunch { geometry, parameters, .. }: &SymbolicLaunch, bounds: &dyn Bounds) -> Self {
        let range = |term: &Term| bounds.range(term);
        let sizes = [&geometry.block, &geometry.grid, &geometry.cluster].map(|sizes| sizes.each_ref().map(range));
        Self { sizes, parameters: parameters.iter().map(range).collect() }
    }
}

impl Resolver<'_> {
    /// For each [`Level`], the sizes that the kernel or the user has fixed.
    fn fixed_sizes(&self) -> Result<[Option<[u32; 3]>; 3], NoLaunch> {
        let declared = &self.kernel.interface.launch;
        let agree = |level: Level, given: Option<[u32; 3]>, required: Option<[u32; 3]>| match (given, required) {
            (Some(given), _) if given.contains(&0) => {
                Err(NoLaunch(format!("a {level} of {} is empty, so no launch is left", spelt(given))))
            }
            (Some(given), Some(required)) if given != required => Err(NoLaunch(format!(
                "the kernel requires a {level} of {}, so no launch has {}",
                spelt(required),
                spelt(given)
            ))),
            _ => Ok(given.or(required)),
        };
        let block =
            agree(Level::Block, self.assumed.block, if declared.programs { Some([1; 3]) } else { declared.block })?;
        let grid = agree(Level::Grid, self.assumed.grid, declared.grid)?;
        let most = max_block(self.kernel, self.assumed);
        if let Some(block) = block.filter(|block| block.map(u128::from).iter().product::<u128>() > most.into()) {
            let source = if declared.max_threads == Some(most) { "the kernel declares" } else { "--max-block allows" };
            return Err(NoLaunch(format!(
                "no launch has a block of {}: {source} at most {most} threads",
                spelt(block)
            )));
        }
        Ok([block, grid, agree(Level::Cluster, self.assumed.cluster, declared.cluster)?])
    }

    fn axes_named(&self) -> Vec<(Level, Axis)> {
        let is_named = |&(level, axis): &(Level, Axis)| {
            let size = if level == Level::Block { Expr::BlockSize(axis) } else { Expr::GridSize(axis) };
            self.assumed.conditions.iter().any(|condition| condition.contains(&|part| *part == size))
        };
        [Level::Block, Level::Grid].into_iter().cartesian_product(Axis::ALL).filter(is_named).collect()
    }

    /// A size that is neither fixed nor `free` is 1. Those that are `unlimited` may be more than the device takes.
    fn ranges(&self, fixed: [Option<[u32; 3]>; 3], free: &[(Level, Axis)], unlimited: &[(Level, Axis)]) -> Ranges {
        let range = |level: Level, axis: Axis| {
            let largest = match level {
                Level::Block => max_block(self.kernel, self.assumed).into(),
                Level::Grid => MOST_THREADS_PER_AXIS,
                Level::Cluster => LARGEST_CLUSTER,
            };
            let is_limited = self.kernel.interface.launch.nvidia && !unlimited.contains(&(level, axis));
            let limit = nvidia_limit(level, axis).filter(|_| is_limited).map_or(largest, |limit| limit.min(largest));
            match fixed[level as usize] {
                Some(sizes) => Interval::point(sizes[axis as usize].into()),
                None => Interval::new(1, if free.contains(&(level, axis)) { limit } else { 1 }),
            }
        };
        Ranges {
            sizes: Level::ALL.map(|level| Axis::ALL.map(|axis| range(level, axis))),
            parameters: self.kernel.interface.parameter_ids().map(|id| self.parameter_range(id)).collect(),
        }
    }

    fn parameter_range(&self, id: ParameterId) -> Interval {
        let interface = &self.kernel.interface;
        let bits = match interface.parameter(id).kind {
            ParameterKind::Integer(bits) | ParameterKind::Float(bits) => bits,
            ParameterKind::Buffer(buffer) if interface.nullable_parameter(buffer) == Some(id) => 1,
            ParameterKind::Buffer(_) => return Interval::point(0),
        };
        match (self.assumed.arguments.iter().rfind(|(given, _)| *given == id), bits) {
            (Some((_, value)), 1) => Interval::point((value & 1).into()),
            (Some((_, value)), _) => Interval::point(sign_extend(*value, bits).into()),
            (None, 1) => Interval::unsigned(1),
            (None, _) => Interval::signed(bits),
        }
    }

    /// A promise that some thread of every launch breaks is for a warning to point out, and is no error of the flags.
    fn within(&self, ranges: &Ranges) -> Result<SymbolicLaunch, NoLaunch> {
        let breaking = || Some(SymbolicLaunch { breaks_promise: true, ..self.tighten(ranges, Promises::OfLaunch)? });
        self.tighten(ranges, Promises::OfThreads).or_else(breaking).ok_or_else(|| {
            let cause = "they contradict each other, the flags, or what the kernel declares or assumes";
            NoLaunch(format!("no launch satisfies the assumptions: {cause}"))
        })
    }

    /// Sees to it that some memory satisfies the facts, since anything is proved otherwise.
    fn with_memory(&self, launch: SymbolicLaunch) -> Result<SymbolicLaunch, NoLaunch> {
        if !launch.has_tables() && !self.assumed.conditions.iter().any(Expr::is_quantified) {
            return Ok(launch);
        }
        let mut conditions = self.assumed.conditions.iter();
        if let Some(problem) = conditions.find_map(|it| read_outside(&launch, &self.kernel.interface, it)) {
            return Err(NoLaunch(problem));
        }
        let facts = launch.with_memory_facts(&launch.facts);
        let solution = solve::satisfy(&facts, Effort::ShortSmt).solution().ok_or(Incomplete::GaveUp);
        match solution.and_then(|solution| launch.complete(&facts, solution)) {
            Err(Incomplete::Contradiction) => Err(NoLaunch(
                "no memory satisfies the assumptions: the facts about it contradict each other".to_owned(),
            )),
            completed => Ok(SymbolicLaunch { may_lack_memory: completed.is_err(), ..launch }),
        }
    }

    /// Narrows the symbols' own ranges by the assumptions, so that every term built from them knows of those.
    fn tighten(&self, ranges: &Ranges, promises: Promises) -> Option<SymbolicLaunch> {
        let mut launch = Some(self.build(ranges, promises)).filter(|launch| !launch.facts.is_false())?;
        // Narrower ranges take the wrapping out of a fact, which can then narrow others.
        for _ in 0..MOST_NARROWINGS {
            let narrower = Ranges::of(&launch, &FactBase::new(launch.facts.conjuncts()).ok()?);
            if narrower == Ranges::of(&launch, &Anywhere) {
                break;
            }
            launch = self.build(&narrower, promises);
        }
        launch.define_parameters(&self.kernel.interface);
        (!solve::satisfy(&launch.with_memory_facts(&launch.facts), Effort::ShortSmt).is_unsat()).then_some(launch)
    }

    fn build(&self, ranges: &Ranges, promises: Promises) -> SymbolicLaunch {
        let interface = &self.kernel.interface;
        let mut launch = self.symbols(ranges);
        let mut assumed = launch.learn(self.assumed);
        let size = |id| {
            let given = self.assumed.sizes.iter().rfind(|(sized, _)| *sized == id);
            let declared = interface.buffer(id).size.map(|bytes| i128::from(bytes).into());
            let contents = self.assumed.contents.iter().find(|contents| contents.table.buffer == id);
            let of_file = contents.map(|it| (it.length() * i128::from(it.table.bytes)).into());
            given.map(|(_, bytes)| launch.evaluate(bytes)).or(declared).or(of_file)
        };
        launch.sizes = interface.buffer_ids().map(size).collect();
        for alias in self.assumed.aliases.iter().filter(|alias| alias.offset == Expr::Integer(0)) {
            let pair = [alias.buffer.index(), alias.target.index()];
            let known = pair.iter().find_map(|index| launch.sizes[*index].clone());
            pair.into_iter().for_each(|index| launch.sizes[index] = launch.sizes[index].take().or(known.clone()));
        }
        for contents in &self.assumed.contents {
            let length = Term::from(contents.length() * i128::from(contents.table.bytes));
            assumed.extend(launch.sizes[contents.table.buffer.index()].iter().map(|size| size.at_most(&length)));
        }
        let aliased = self.assumed.aliases.iter().flat_map(|alias| [alias.buffer, alias.target]);
        assumed.extend(aliased.map(|buffer| !launch.is_null(interface, buffer)));
        let sizes = launch.sizes.iter().flatten().map(Term::non_negative);
        launch.facts = Term::all([self.limits(&launch.geometry)].into_iter().chain(assumed).chain(sizes));
        if !launch.facts.is_false() && self.kernel.assumes_false().is_none() {
            let Preconditions { of_launch, of_threads } = (self.find_preconditions)(self.kernel, &launch);
            let of_threads = (promises == Promises::OfThreads).then_some(of_threads);
            launch.facts = Term::all([launch.facts, of_launch].into_iter().chain(of_threads));
        }
        launch
    }

    /// A launch of which nothing is known but these ranges.
    fn symbols(&self, ranges: &Ranges) -> SymbolicLaunch {
        let sizes = |level: Level, name: fn(Axis) -> SymbolName| {
            Axis::ALL.map(|axis| Term::variable(name(axis), ranges.sizes[level as usize][axis as usize]))
        };
        let ids = |level: Level, name: fn(Axis) -> SymbolName| {
            let last = |axis: Axis| ranges.sizes[level as usize][axis as usize].high - 1;
            Axis::ALL.map(|axis| Term::variable(name(axis), Interval::new(0, last(axis))))
        };
        let interface = &self.kernel.interface;
        let parameters = interface.parameter_ids().zip(&ranges.parameters);
        SymbolicLaunch {
            geometry: Geometry {
                block: sizes(Level::Block, SymbolName::BlockSize),
                grid: sizes(Level::Grid, SymbolName::GridSize),
                cluster: sizes(Level::Cluster, SymbolName::ClusterSize),
                warp_size: self.assumed.warp_size.unwrap_or(interface.launch.warp_size).max(1),
            },
            ids: ThreadIds { tid: ids(Level::Block, SymbolName::ThreadId), bid: ids(Level::Grid, SymbolName::BlockId) },
            parameters: parameters.map(|(id, range)| Term::variable(SymbolName::Parameter(id), *range)).collect(),
            definitions: Vec::new(),
            sizes: Vec::new(),
            facts: Term::truth(true),
            overlaps: self.assumed.overlaps(),
            is_from_host: self.assumed.is_from_host,
            allows_exits: self.assumed.allows_exits,
            breaks_promise: false,
            memory: KnownMemory::default(),
            may_lack_memory: false,
        }
    }

    /// The limits that tie several sizes together.
    fn limits(&self, geometry: &Geometry<Term>) -> Term {
        let least_threads = self.kernel.interface.launch.min_threads.unwrap_or(1);
        let threads = Interval::new(least_threads.into(), max_block(self.kernel, self.assumed).into());
        let most_blocks = LARGEST_CLUSTER.max(geometry.cluster.iter().map(|size| size.range().low).product());
        let along_axes = (0..3).flat_map(|axis| {
            let blocks = &geometry.grid[axis];
            let fits = (blocks * &geometry.block[axis]).at_most(&MOST_THREADS_PER_AXIS.into());
            [fits, blocks.modulo(&geometry.cluster[axis]).is_zero()]
        });
        let block_fits = geometry.threads_per_block().lies_in(threads, &Anywhere);
        let cluster_fits = geometry.blocks_per_cluster().at_most(&most_blocks.into());
        Term::all([block_fits, cluster_fits].into_iter().chain(along_axes))
    }
}
