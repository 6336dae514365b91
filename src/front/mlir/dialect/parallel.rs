//! Parallel loops. A dimension that is mapped to blocks or threads gives each of them its own iterations.
//!
//! Where the outermost loop is itself the kernel, the launch has one thread for each iteration. As in MLIR's own
//! lowering, all threads run what lies between the loops over threads, and a barrier follows each of those loops.

use itertools::Itertools;

use super::integer::rounded;
use super::{Row, affine, memref, unknown};
use crate::front::mlir::kernels::is_mapped;
use crate::front::mlir::lower::{Counted, Item, Lowered, Lowering, Use, nothing, scalars};
use crate::front::mlir::syntax::{Attribute, Operation};
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{Add, Div, Max, Mul, Rem, Sub};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("scf.parallel", "a loop nest, perhaps over blocks and threads", |cx, call| {
        let [starts, ends, steps] = [0, 1, 2].map(|group| scalars(call.group(group)));
        nest(cx, call, [starts?, ends?, steps?], call.group(3))
    }),
    row("scf.forall", "the same, without shared outputs", |cx, call| {
        let ends = memref::mixed(cx, call, "staticUpperBound", call.group(1)).filter(|_| call.results.is_empty())?;
        let mut listed = |name, group, default| match call.attribute(name) {
            Some(_) => memref::mixed(cx, call, name, call.group(group)),
            None => Some(vec![cx.index(default); ends.len()]),
        };
        let starts = listed("staticLowerBound", 0, 0)?;
        let steps = listed("staticStep", 2, 1)?;
        nest(cx, call, [starts, ends, steps], &[])
    }),
    row("affine.parallel", "a loop nest whose reductions are unknown", |cx, call| {
        let lower = call.map("lowerBoundsMap")?;
        let upper = call.map("upperBoundsMap")?;
        let (first, second) = call.operands.split_at_checked(lower.inputs)?;
        let starts = affine::apply(cx, lower, first)?;
        let ends = affine::apply(cx, upper, second)?;
        let steps = call.integers("steps").unwrap_or_else(|| vec![1; ends.len()]);
        let steps = steps.into_iter().map(|step| cx.index(step)).collect();
        nest(cx, call, [starts, ends, steps], &[]).and_then(|_| unknown(cx, call))
    }),
];

const WARPS_IN_GROUP: u64 = 4;

/// What is known of the mapped loops of one kernel.
#[derive(Default)]
pub struct Nest {
    /// How many loops over blocks, and over threads, are being lowered.
    open: [usize; 2],
    /// For blocks and for threads: the most that a loop needs along each axis, and then in all.
    needs: [[Need; 4]; 2],
}

#[derive(Clone, Copy, Default)]
struct Need {
    most: u64,
    is_dynamic: bool,
}

impl Nest {
    /// Whether what is being lowered stands for a whole block, although each thread runs it.
    pub fn is_per_block(&self) -> bool {
        self.open[Level::Blocks as usize] > 0 && self.open[Level::Threads as usize] == 0
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Blocks,
    Threads,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Block,
    Thread,
    Lane,
    Warp,
    WarpGroup,
}

/// Who runs the iterations of one dimension.
#[derive(Clone, Copy, PartialEq)]
struct Mapping {
    unit: Unit,
    /// Or else the dimension's rank in the flat id, from the one that changes fastest.
    axis: Result<Axis, u32>,
}

impl Mapping {
    /// `Some(None)` for a dimension that runs in sequence.
    fn of(attribute: &Attribute) -> Option<Option<Self>> {
        let (unit, axis) = match attribute.field("processor") {
            Some(processor) if processor.mentions("sequential") => return Some(None),
            Some(processor) => {
                let keeps_ids =
                    |name| attribute.field(name).and_then(Attribute::map).is_some_and(|it| it.is_identity());
                processor.word()?.split_once('_').filter(|_| keeps_ids("map") && keeps_ids("bound"))?
            }
            None => (attribute.record_name()?.split_once('.')?.1, attribute.word()?),
        };
        let unit = match unit {
            "block" | "workgroup_mapping" => Unit::Block,
            "thread" => Unit::Thread,
            "lane" => Unit::Lane,
            "warp" => Unit::Warp,
            "warpgroup" => Unit::WarpGroup,
            _ => return None,
        };
        let named = Axis::named(axis).map(Ok);
        Some(Some(Self { unit, axis: named.or_else(|| axis.strip_prefix("linear_dim_")?.parse().ok().map(Err))? }))
    }

    fn all_of(operation: &Operation) -> impl Iterator<Item = Option<Option<Self>>> {
        operation.attribute("mapping").into_iter().flat_map(Attribute::items).map(Self::of)
    }

    fn level(self) -> Level {
        if self.unit == Unit::Block { Level::Blocks } else { Level::Threads }
    }
}

impl Level {
    fn id_and_size(self, axis: Axis) -> [Builtin; 2] {
        match self {
            Self::Blocks => [Builtin::BlockId(axis), Builtin::GridSize(axis)],
            Self::Threads => [Builtin::ThreadId(axis), Builtin::BlockSize(axis)],
        }
    }
}

/// One loop of the nest. It covers several dimensions where they share a flat id, the fastest first.
struct Step {
    dimensions: Vec<usize>,
    mapping: Option<Mapping>,
}

struct Loops<'l> {
    call: &'l Use<'l>,
    ranges: Vec<Counted>,
}

fn nest(cx: &mut Lowering<'_>, call: &Use<'_>, bounds: [Vec<Value>; 3], initial: &[Item]) -> Lowered {
    let rank = call.entry(0)?.arguments.len();
    let mappings = if is_mapped(call) { Mapping::all_of(call).collect::<Option<_>>()? } else { vec![None; rank] };
    (bounds.iter().all(|it| it.len() == rank) && mappings.len() == rank && rank <= 16).then_some(())?;
    let [starts, ends, strides] = bounds;
    let ranges =
        itertools::izip!(starts, ends, strides).map(|(start, end, step)| Counted { start, end, step, sign: Signed });
    let flat_rank = |&dimension: &usize| mappings[dimension].and_then(|it: Mapping| it.axis.err());
    let (flat, others): (Vec<_>, Vec<_>) = (0..rank).sorted_by_key(flat_rank).partition(|it| flat_rank(it).is_some());
    let groups = others.into_iter().map(|dimension| vec![dimension]).chain([flat]).filter(|it| !it.is_empty());
    let steps = groups.map(|dimensions| Step { mapping: mappings[dimensions[0]], dimensions }).collect_vec();
    let uses = |level| mappings.iter().flatten().any(|mapping| mapping.level() == level);
    let levels = [Level::Blocks, Level::Threads].into_iter().filter(|&level| uses(level)).collect_vec();
    let loops = Loops { call, ranges: ranges.collect() };
    if levels.is_empty() {
        return loops.lower(cx, &steps, vec![None; rank], initial.to_vec());
    }
    call.results.is_empty().then_some(())?;
    let outermost = levels.iter().copied().filter(|&level| cx.nest.open[level as usize] == 0).collect_vec();
    let takes_part = is_first_on_other_axes(cx, call, &outermost);
    levels.iter().for_each(|&level| cx.nest.open[level as usize] += 1);
    let lowered = only_if(cx, takes_part, |cx| loops.lower(cx, &steps, vec![None; rank], Vec::new()));
    levels.iter().for_each(|&level| cx.nest.open[level as usize] -= 1);
    if call.offset == cx.site.kernel().offset {
        declare_launch(cx)?;
    } else if outermost.contains(&Level::Threads) {
        cx.locate(call);
        cx.b.barrier(Scope::Block, Spaces::ALL);
    }
    lowered
}

fn only_if(cx: &mut Lowering<'_>, condition: Value, mut body: impl FnMut(&mut Lowering<'_>) -> Lowered) -> Lowered {
    cx.branches(&[condition], |cx, side| if side == 0 { body(cx) } else { nothing() })
}

/// Along an axis that no loop of this nest is mapped to, only the first block or thread takes part.
fn is_first_on_other_axes(cx: &mut Lowering<'_>, nest: &Operation, levels: &[Level]) -> Value {
    let mut mappings = Vec::new();
    nest.walk(&mut |inner| mappings.extend(Mapping::all_of(inner).flatten().flatten()));
    let mut is_first = cx.b.constant(Type::BOOL, 1);
    for (&level, axis) in levels.iter().cartesian_product(Axis::ALL) {
        if !mappings.iter().any(|it| it.level() == level && it.axis.ok().is_none_or(|it| it == axis)) {
            let id = cx.b.builtin(level.id_and_size(axis)[0]);
            // The first unit along `x` may be a whole warp.
            let units = mappings.iter().filter(|it| it.level() == level);
            let is_inside = match units.map(|&it| width(cx, Mapping { axis: Ok(axis), ..it })).max() {
                Some(threads @ 2..) => cx.b.compare_constant(Comparison::Less(Unsigned), id, threads),
                _ => cx.b.compare_constant(Comparison::Equal, id, 0),
            };
            is_first = cx.b.binary(BinaryOp::And, is_first, is_inside);
        }
    }
    is_first
}

/// Sizes the launch so that it has what the loops need.
fn declare_launch(cx: &mut Lowering<'_>) -> Option<()> {
    for level in [Level::Blocks, Level::Threads] {
        let [mut x, y, z, flat] = cx.nest.needs[level as usize];
        let area = y.most.max(1).saturating_mul(z.most.max(1));
        x = Need { most: x.most.max(flat.most.div_ceil(area)), is_dynamic: x.is_dynamic || flat.is_dynamic };
        let sizes = [x, y, z].map(|need| i32::try_from(need.most.max(1)).ok().map(i32::cast_unsigned));
        let sizes = [sizes[0]?, sizes[1]?, sizes[2]?];
        if [x, y, z].iter().all(|need| !need.is_dynamic) {
            let launch = &mut cx.b.interface().launch;
            *if level == Level::Blocks { &mut launch.grid } else { &mut launch.block } = Some(sizes);
            continue;
        }
        for ((axis, need), size) in Axis::ALL.into_iter().zip([x, y, z]).zip(sizes) {
            let how = if need.is_dynamic { Comparison::GreaterEqual(Unsigned) } else { Comparison::Equal };
            cx.b.at_entry(|b| {
                let actual = b.builtin(level.id_and_size(axis)[1]);
                let fits = b.compare_constant(how, actual, size.into());
                b.assume(fits);
            });
        }
    }
    Some(())
}

impl Loops<'_> {
    fn lower(
        &self,
        cx: &mut Lowering<'_>,
        steps: &[Step],
        counters: Vec<Option<Value>>,
        carried: Vec<Item>,
    ) -> Lowered {
        let Some((step, inner)) = steps.split_first() else { return self.body(cx, &counters, carried) };
        let argument = &self.call.entry(0)?.arguments[step.dimensions[0]];
        let Some(mapping) = step.mapping else {
            let variables =
                [argument].into_iter().chain(&self.call.results[..carried.len().min(self.call.results.len())]);
            let variables = variables.cloned().collect_vec();
            let mut counters = counters;
            return cx.count(self.ranges[step.dimensions[0]], &variables, &carried, |cx, counter, carried| {
                counters[step.dimensions[0]] = counter.scalar();
                self.lower(cx, inner, counters, carried)
            });
        };
        let trips = step.dimensions.iter().map(|&dimension| trips(cx, self.ranges[dimension])).collect_vec();
        let total = trips.iter().copied().reduce(|total, trips| cx.b.binary(Mul, total, trips))?;
        let iteration = |cx: &mut Lowering<'_>, mut number: Value| {
            let mut counters = counters.clone();
            for (at, (&dimension, &trips)) in step.dimensions.iter().zip(&trips).enumerate() {
                let is_last = at + 1 == step.dimensions.len();
                let digit = if is_last { number } else { cx.b.binary(Rem(Unsigned), number, trips) };
                let distance = cx.b.binary(Mul, digit, self.ranges[dimension].step);
                counters[dimension] = Some(cx.b.binary(Add, self.ranges[dimension].start, distance));
                number = cx.b.binary(Div(Unsigned), number, trips);
            }
            self.lower(cx, inner, counters, Vec::new())
        };
        let (id, workers) = workers(cx, mapping)?;
        let is_enough = cx.b.compare(Comparison::LessEqual(Signed), total, workers);
        if is_mapped(cx.site.kernel()) {
            require(cx, mapping, total, is_enough);
        } else if cx.b.constant_of(is_enough) != Some(1) {
            let range = Counted { start: id, end: total, step: workers, sign: Signed };
            return cx
                .count(range, std::slice::from_ref(argument), &[], |cx, number, _| iteration(cx, number.scalar()?));
        }
        let has_work = cx.b.compare(Comparison::Less(Signed), id, total);
        only_if(cx, has_work, |cx| iteration(cx, id))
    }

    /// One iteration, and its part in each reduction.
    fn body(&self, cx: &mut Lowering<'_>, counters: &[Option<Value>], carried: Vec<Item>) -> Lowered {
        let counters = counters.iter().map(|counter| counter.map(Item::index)).collect::<Option<_>>()?;
        let parts = cx.region(self.call.regions.first()?, counters)?;
        let combiners = self.call.entry(0)?.terminator().map_or(&[][..], |reduce| &reduce.regions);
        let combine = |((combiner, total), part)| cx.region(combiner, vec![total, part])?.pop();
        combiners.iter().zip(carried).zip(parts).map(combine).collect()
    }
}

fn trips(cx: &mut Lowering<'_>, range: Counted) -> Value {
    let length = cx.b.binary(Sub, range.end, range.start);
    let length = cx.b.binary_constant(Max(Signed), length, 0);
    if cx.b.constant_of(range.step) == Some(1) { length } else { rounded(&mut cx.b, length, range.step, Unsigned, Add) }
}

/// How many threads along `x`, or in the flat id, make one unit.
fn width(cx: &mut Lowering<'_>, mapping: Mapping) -> u64 {
    let warp = u64::from(cx.b.interface().launch.warp_size);
    match (mapping.unit, mapping.axis) {
        (_, Ok(Axis::Y | Axis::Z)) | (Unit::Block | Unit::Thread | Unit::Lane, _) => 1,
        (Unit::Warp, _) => warp,
        (Unit::WarpGroup, _) => warp * WARPS_IN_GROUP,
    }
}

/// The id of this unit, and how many there are.
fn workers(cx: &mut Lowering<'_>, mapping: Mapping) -> Option<(Value, Value)> {
    let launch = cx.b.interface().launch.clone();
    let declared = if mapping.level() == Level::Blocks { launch.grid } else { launch.block };
    let along = |cx: &mut Lowering<'_>, axis: Axis| {
        let [id, size] = mapping.level().id_and_size(axis).map(|it| cx.builtin(it));
        (id, declared.map_or(size, |sizes| cx.index(sizes[axis as usize].into())))
    };
    let (id, size) = match (mapping.unit, mapping.axis) {
        (Unit::Lane, _) => (cx.builtin(Builtin::Lane), cx.builtin(Builtin::WarpSize)),
        (_, Ok(axis)) => along(cx, axis),
        _ => Axis::ALL.map(|axis| along(cx, axis)).into_iter().rev().reduce(|(outer, outer_size), (id, size)| {
            let start = cx.b.binary(Mul, outer, size);
            (cx.b.binary(Add, start, id), cx.b.binary(Mul, outer_size, size))
        })?,
    };
    let width = width(cx, mapping);
    Some([id, size].map(|it| cx.b.binary_constant(Div(Unsigned), it, width)).into())
}

/// Notes that the launch has a unit for each of `total` iterations.
fn require(cx: &mut Lowering<'_>, mapping: Mapping, total: Value, is_enough: Value) {
    let across = width(cx, Mapping { axis: Ok(Axis::X), ..mapping });
    let along_x = &mut cx.nest.needs[mapping.level() as usize][0];
    along_x.most = along_x.most.max(across);
    let known = cx.b.constant_of(total);
    let width = width(cx, mapping);
    let need = &mut cx.nest.needs[mapping.level() as usize][mapping.axis.map_or(3, |axis| axis as usize)];
    match known {
        Some(total) => need.most = need.most.max(total.saturating_mul(width)),
        None => {
            need.is_dynamic = true;
            cx.b.assume(is_enough);
        }
    }
}
