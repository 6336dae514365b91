//! The `gpu` dialect: launches, ids, barriers, and what the threads of a warp or block do together.

use super::{Row, look_up, memref, unknown, vector};
use crate::front::mlir::lower::layout::space;
use crate::front::mlir::lower::{Address, Item, Lowered, Lowering, Use, View, nothing, one, scalars, sweep};
use crate::front::mlir::syntax::{self, Attribute};
use crate::intrinsics::opencl::Geometry;
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::{Add, Div, Mul, Rem, Sub, Xor};
use crate::ir::Builtin::*;
use crate::ir::Sign::Unsigned;
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("gpu.launch", "a kernel, with the sizes that it is given", launch),
    row(
        "gpu.thread_id gpu.block_id gpu.block_dim gpu.grid_dim gpu.global_id gpu.cluster_id gpu.cluster_dim \
         gpu.cluster_block_id gpu.cluster_dim_blocks",
        "an id or a size",
        |cx, call| {
            let axis = Axis::named(call.word("dimension")?)?;
            let value = along(cx, call.mnemonic(), axis)?;
            bounded(cx, call, value)
        },
    ),
    row("gpu.lane_id gpu.subgroup_id gpu.subgroup_size gpu.num_subgroups", "the same for warps", |cx, call| {
        let value =
            match look_up(&[("lane_id", Lane), ("subgroup_id", Warp), ("subgroup_size", WarpSize)], call.mnemonic()) {
                Some(builtin) => cx.builtin(builtin),
                None => Geometry::declared(&mut cx.b).variable(&mut cx.b, "NumSubgroups", &[Type::I64])?[0],
            };
        bounded(cx, call, value)
    }),
    row("gpu.barrier", "a block barrier, over all memory or the spaces that it names", |cx, call| {
        let spaces = call.attribute("address_spaces").map_or(Spaces::ALL, |list| {
            let has = |wanted| list.items().iter().any(|it| space(it) == Some(wanted));
            Spaces { shared: has(Space::Shared), global: has(Space::Global), image: has(Space::Global) }
        });
        barrier(cx, Scope::Block, spaces)
    }),
    row("gpu.dynamic_shared_memory", "the shared memory whose size the launch chooses", |cx, call| {
        let ty = call.result_type()?;
        let buffer = cx.dynamic_shared(call.result_name());
        let start = cx.start_of(buffer);
        let size = cx.b.compute(Op::SizeOf(buffer), &[], Type::I64);
        one(View::described(&mut cx.b, Address::new(&[start]), ty.memref()?, |_, _| Some(size))?.item(&cx.b, ty)?)
    }),
    row("gpu.shuffle", "another lane's value, and whether that lane is within the width", shuffle),
    row("gpu.subgroup_broadcast", "one lane's value", |cx, call| {
        let kind = call.scalar(1).map_or(CollectiveKind::First, CollectiveKind::Shuffle);
        one(collect(cx, call.operands.first()?, kind, Scope::Warp)?)
    }),
    row("gpu.all_reduce", "a reduction over the block, which all its threads must reach", |cx, call| {
        barrier(cx, Scope::Block, Spaces::NONE).and_then(|_| reduce(cx, call, Scope::Block))
    }),
    row("gpu.subgroup_reduce", "a reduction over the warp", |cx, call| {
        if call.has("uniform") {
            barrier(cx, Scope::Warp, Spaces::NONE)?;
        }
        reduce(cx, call, Scope::Warp)
    }),
    row("gpu.subgroup_mma_load_matrix", "one read of a tile by the warp", |cx, call| {
        tile(cx, call, call.result_type()?, &call.operands, false)
    }),
    row("gpu.subgroup_mma_store_matrix", "one write of a tile by the warp", |cx, call| {
        let (matrix, place) = call.operands.split_first()?;
        tile(cx, call, &matrix.ty, place, true)
    }),
];

/// The arguments of a launch's body, three of each, and the group of the operands that give each size.
const LAUNCH_ARGUMENTS: [&str; 6] =
    ["block_id", "thread_id", "grid_dim", "block_dim", "cluster_id", "cluster_dim_blocks"];
const GRID_GROUP: usize = 1;
const BLOCK_GROUP: usize = 4;
const CLUSTER_GROUP: usize = 7;
const SHARED_BYTES_GROUP: usize = 10;

pub fn barrier(cx: &mut Lowering<'_>, scope: Scope, spaces: Spaces) -> Lowered {
    if !cx.has_programs() {
        if cx.site.is_for_amd() {
            crate::intrinsics::amdgpu::before_barrier(&mut cx.b, scope, spaces);
        }
        cx.b.barrier(scope, spaces);
    }
    nothing()
}

fn along(cx: &mut Lowering<'_>, mnemonic: &str, axis: Axis) -> Option<Value> {
    let mut combine = |op, a, b| {
        let a = cx.builtin(a);
        let b = cx.builtin(b);
        cx.b.binary(op, a, b)
    };
    Some(match mnemonic {
        "cluster_id" => combine(Div(Unsigned), BlockId(axis), ClusterSize(axis)),
        "cluster_dim" => combine(Div(Unsigned), GridSize(axis), ClusterSize(axis)),
        "cluster_block_id" => combine(Rem(Unsigned), BlockId(axis), ClusterSize(axis)),
        "global_id" => {
            let start = combine(Mul, BlockId(axis), BlockSize(axis));
            let thread = cx.builtin(ThreadId(axis));
            cx.b.binary(Add, start, thread)
        }
        "thread_id" => cx.builtin(ThreadId(axis)),
        "block_id" => cx.builtin(BlockId(axis)),
        "block_dim" => cx.builtin(BlockSize(axis)),
        "grid_dim" => cx.builtin(GridSize(axis)),
        "cluster_dim_blocks" => cx.builtin(ClusterSize(axis)),
        _ => return None,
    })
}

/// An `upper_bound` is one on the size, so an id stays below it.
fn bounded(cx: &mut Lowering<'_>, call: &Use<'_>, value: Value) -> Lowered {
    cx.note_origin(call, value);
    if let Some(bound @ 1..) = call.integer("upper_bound") {
        let how = if call.name.ends_with("_id") { Comparison::Less } else { Comparison::LessEqual };
        let holds = cx.b.compare_constant(how(Unsigned), value, bound as u64);
        cx.b.assume(holds);
    }
    one(Item::index(value))
}

fn launch(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    (call.offset == cx.site.kernel().offset).then_some(())?;
    let has_clusters = !call.group(CLUSTER_GROUP).is_empty();
    let grid = size(cx, call, GRID_GROUP, GridSize)?;
    let block = size(cx, call, BLOCK_GROUP, BlockSize)?;
    let cluster = if has_clusters { size(cx, call, CLUSTER_GROUP, ClusterSize)? } else { None };
    let declared = &mut cx.b.interface().launch;
    (declared.grid, declared.block, declared.cluster) = (grid, block, cluster);
    if let Some(bytes) = call.group(SHARED_BYTES_GROUP).first() {
        let buffer = cx.dynamic_shared("dynamic_shared");
        let bytes = cx.b.convert(bytes.scalar()?, Unsigned, Type::I64);
        cx.b.effect(Action::Size(buffer, bytes));
    }
    let names = LAUNCH_ARGUMENTS.into_iter().take(if has_clusters { 6 } else { 4 });
    let ids = names.flat_map(|name| Axis::ALL.map(|axis| (name, axis)));
    let mut arguments: Vec<_> =
        ids.map(|(name, axis)| along(cx, name, axis).map(Item::index)).collect::<Option<_>>()?;
    arguments.extend(cx.attributions(call, call.entry(0)?.arguments.get(arguments.len()..)?)?);
    cx.region(call.regions.first()?, arguments).and_then(|_| unknown(cx, call))
}

/// Three constants, or else none, and the assumption that the builtins equal the operands.
fn size(cx: &mut Lowering<'_>, call: &Use<'_>, group: usize, builtin: fn(Axis) -> Builtin) -> Option<Option<[u32; 3]>> {
    let operands: Vec<_> = (group..group + 3).flat_map(|group| call.group(group)).cloned().collect();
    let sizes: [Value; 3] = scalars(&operands)?.try_into().ok()?;
    let constant = |size| cx.b.constant_of(size).filter(|size| (1..1 << 31).contains(size)).map(|size| size as u32);
    if let [Some(x), Some(y), Some(z)] = sizes.map(constant) {
        return Some(Some([x, y, z]));
    }
    for (axis, size) in Axis::ALL.into_iter().zip(sizes) {
        let actual = cx.builtin(builtin(axis));
        let size = cx.b.convert(size, Unsigned, Type::I64);
        let is_equal = cx.b.compare(Comparison::Equal, actual, size);
        cx.b.assume(is_equal);
    }
    Some(None)
}

fn collect(cx: &mut Lowering<'_>, item: &Item, kind: CollectiveKind, scope: Scope) -> Option<Item> {
    let mut lanes = item.scalars(&mut cx.b)?;
    for lane in &mut lanes {
        let ty = cx.b.type_of(*lane);
        *lane = cx.b.collective(kind, scope, *lane, ty);
    }
    Item::of_scalars(&cx.b, &item.ty, &lanes)
}

fn shuffle(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let distance = call.scalar(1)?;
    let width = call.scalar(2)?;
    let lane = cx.b.builtin(Lane);
    let wanted = match call.word("mode")? {
        "idx" => distance,
        mode => cx.b.binary(look_up(&[("xor", Xor), ("up", Sub), ("down", Add)], mode)?, lane, distance),
    };
    let is_valid = cx.b.compare(Comparison::Less(Unsigned), wanted, width);
    let source = cx.b.select(is_valid, wanted, lane);
    let received = collect(cx, &call.operands[0], CollectiveKind::Shuffle(source), Scope::Warp)?;
    Some(vec![received, Item::new(syntax::Type::BOOL, is_valid)])
}

fn reduce(cx: &mut Lowering<'_>, call: &Use<'_>, scope: Scope) -> Lowered {
    let operand = call.operands.first()?;
    let combine = call.attribute("op").and_then(Attribute::word).and_then(|op| vector::combination(op, &operand.ty));
    // A combiner with a body of its own is not followed, so it must not touch memory.
    call.children().all(|inner| matches!(inner.dialect(), "arith" | "math") || inner.ends_region()).then_some(())?;
    match combine.filter(|_| !call.has("cluster_size")) {
        Some(combine) => one(collect(cx, operand, CollectiveKind::Reduce(combine), scope)?),
        None => unknown(cx, call),
    }
}

/// Which lane touches which element is not specified.
fn tile(cx: &mut Lowering<'_>, call: &Use<'_>, matrix: &syntax::Type, place: &[Item], writes: bool) -> Lowered {
    let syntax::Type::Fragment(fragment) = matrix else { return None };
    let [rows, columns] = fragment.shape[..] else { return None };
    let (lines, length) = if call.has("transpose") { (columns, rows) } else { (rows, columns) };
    let (view, start) = memref::element(cx, place)?;
    let pitch = (call.integer("leadDimension")? as u64).wrapping_mul(view.element_bytes);
    let length = cx.b.constant(Type::I64, length.checked_mul(fragment.element.size()?)?);
    barrier(cx, Scope::Warp, Spaces::NONE)?;
    sweep(&mut cx.b, &[lines], |s, line| {
        let access = Access { made_by: Scope::Warp, ..start.advanced(s.b, line[0], pitch).access(s.b) };
        s.b.touch(CopySide { access, length }, writes);
    });
    unknown(cx, call)
}
