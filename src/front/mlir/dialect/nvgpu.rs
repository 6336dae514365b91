//! The `nvgpu` dialect: NVIDIA's intrinsics on memrefs.

use super::{Row, memref, nvvm, unknown};
use crate::flow::Builder;
use crate::front::mlir::lower::{Data, Item, Lowered, Lowering, Use, View, nothing, one};
use crate::front::mlir::syntax::Type;
use crate::intrinsics::nvptx::tensors;
use crate::intrinsics::table::row;
use crate::ir::{self, *};

pub const ROWS: &[Row] = &[
    row("nvgpu.device_async_copy", "an asynchronous copy that fills what it does not read with 0", copy),
    row("nvgpu.device_async_create_group", "closes a group of copies", |cx, call| {
        cx.b.effect(Action::Commit(Queue::Copy));
        unknown(cx, call)
    }),
    row("nvgpu.device_async_wait", "waits for groups of copies", |cx, call| {
        let keep = call.integer("numGroups").unwrap_or(0).try_into().ok()?;
        cx.b.effect(Action::Wait(Wait::Groups { queue: Queue::Copy, keep, reads_only: false }));
        unknown(cx, call)
    }),
    row("nvgpu.ldmatrix", "reads 8x8 matrices whose rows the lanes point to", |cx, call| {
        let [row] = memref::element(cx, &call.operands)?.1.scalars[..] else { return None };
        let tiles = call.integer("numTiles").filter(|tiles| (1..=4).contains(tiles))?;
        let name = format!("llvm.nvvm.ldmatrix.m8n8.x{tiles}{}", if call.has("transpose") { ".trans" } else { "" });
        let words = cx.intrinsic(&name, &[pointer(row)], &[Type::vector(&[tiles as u64], Type::Integer(32))])?;
        one(cx.bitcast(&words[0], call.result_type()?)?)
    }),
    row("nvgpu.mbarrier.create", "barrier objects in shared memory", |cx, call| {
        let buffer = cx.buffer(call.result_name(), Space::Shared, Some(&Type::Integer(64)), None);
        one(pointer(cx.start_of(buffer)))
    }),
    row("nvgpu.mbarrier.init", "sets the arrivals of each phase", |cx, call| predicated(cx, call, "mbarrier.init")),
    row("nvgpu.mbarrier.arrive.expect_tx", "arrives, and expects bytes", |cx, call| {
        predicated(cx, call, "mbarrier.arrive.expect.tx")
    }),
    row("nvgpu.mbarrier.arrive", "arrives", |cx, call| {
        let barrier = barrier(cx, call, 1)?;
        cx.intrinsic("llvm.nvvm.mbarrier.arrive", &[barrier], &[Type::Integer(64)])
    }),
    row("nvgpu.mbarrier.test.wait", "whether a phase has ended", |cx, call| {
        let barrier = barrier(cx, call, 2)?;
        cx.intrinsic("llvm.nvvm.mbarrier.test.wait", &[barrier, call.operands[1].clone()], &[Type::BOOL])
    }),
    row("nvgpu.mbarrier.try_wait.parity", "waits until a phase has ended", |cx, call| {
        let barrier = barrier(cx, call, 3)?;
        nvvm::wait_for_phase(cx, &[barrier, call.operands[1].clone()])
    }),
    row("nvgpu.tma.prefetch.descriptor nvgpu.tma.fence.descriptor", "no effect", |_, _| nothing()),
    row("nvgpu.tma.async.load", "writes a whole memref, and signals", |cx, call| {
        let barrier = cx.b.offset(call.scalar(1)?, call.scalar(call.segment(4).start)?, ObjectAccess::BYTES);
        let (start, length) = whole(cx, call.operands.first()?)?;
        let blocks = call.group(5).first().and_then(Item::scalar);
        when(cx, call.group(6), |b| tensors::write_box(b, [start, barrier], length, blocks))
    }),
    row("nvgpu.tma.async.store", "reads a whole memref, in a group", |cx, call| {
        let (start, length) = whole(cx, call.operands.first()?)?;
        when(cx, call.group(3), |b| tensors::read_box(b, start, length))
    }),
    row("nvgpu.warpgroup.generate.descriptor", "stands for a whole memref", |cx, call| {
        let (start, length) = whole(cx, call.operands.first()?)?;
        one(Item { ty: call.result_type()?.clone(), data: Data::Scalars([start, length].into()) })
    }),
    row("nvgpu.warpgroup.mma.init.accumulator", "unknown", unknown),
    row("nvgpu.warpgroup.mma", "reads both operands in a group, and waits for older groups", product),
    row("nvgpu.warpgroup.mma.store", "stores each thread's part of the sums", store_sums),
];

fn pointer(value: Value) -> Item {
    Item::new(Type::pointer(None, None), value)
}

fn copy(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let (view, to) = memref::element(cx, &call.operands)?;
    let (_, from) = memref::element(cx, call.operands.get(call.segment(2).start..)?)?;
    let written = cx.index(call.integer("dstElements")?);
    let read = call.group(4).first().map_or(Some(written), Item::scalar)?;
    let fill = (read != written).then(|| cx.b.constant(ir::Type::I8, 0));
    let [to, from] = [(to, written), (from, read)].map(|(address, elements)| {
        let length = cx.b.binary_constant(BinaryOp::Mul, elements, view.element_bytes);
        Some(CopySide { access: address.access(&mut cx.b), length })
    });
    cx.b.transfer(to, from, fill, Completion::Group(Queue::Copy));
    unknown(cx, call)
}

/// The first operand is a group of barriers, and the one at `position` picks one of them.
fn barrier(cx: &mut Lowering<'_>, call: &Use<'_>, position: usize) -> Option<Item> {
    Some(pointer(cx.b.offset(call.scalar(0)?, call.scalar(position)?, 8)))
}

/// `barriers, count, index [, predicate]`
fn predicated(cx: &mut Lowering<'_>, call: &Use<'_>, name: &str) -> Lowered {
    let barrier = barrier(cx, call, 2)?;
    let count = cx.b.convert(call.scalar(1)?, Sign::Unsigned, ir::Type::I32);
    nvvm::perform_if(cx, call.scalar(3), name, &[barrier, Item::new(Type::Integer(32), count)])
}

/// The start and the bytes of a memref that a box fills. Its strides say nothing of how the box lies.
fn whole(cx: &mut Lowering<'_>, item: &Item) -> Option<(Value, Value)> {
    let view = View::of(&mut cx.b, item)?;
    let [start] = view.address(&mut cx.b, &[]).scalars[..] else { return None };
    let element = cx.b.constant(ir::Type::I64, view.element_bytes);
    Some((start, view.sizes.iter().fold(element, |bytes, size| cx.b.binary(BinaryOp::Mul, bytes, *size))))
}

fn when(cx: &mut Lowering<'_>, predicate: &[Item], emit: impl FnOnce(&mut Builder)) -> Lowered {
    match predicate.first() {
        Some(predicate) => cx.b.when(predicate.scalar()?, emit),
        None => emit(&mut cx.b),
    }
    nothing()
}

fn product(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let lane = cx.b.builtin(Builtin::Lane);
    let is_first = cx.b.compare_constant(Comparison::Equal, lane, 0);
    for descriptor in call.operands.get(..2)? {
        let [start, length] = descriptor.scalars(&mut cx.b)?[..] else { return None };
        let from = Some(CopySide::plain(start, length));
        cx.b.when(is_first, |b| b.transfer_by_proxy(None, from, Completion::Group(Queue::Matrix)));
    }
    let keep = cx.integer(32, call.integer("waitGroup").unwrap_or(1));
    cx.intrinsic("llvm.nvvm.wgmma.commit.group", &[], &[])?;
    cx.intrinsic("llvm.nvvm.wgmma.wait.group", &[keep], &[])?;
    unknown(cx, call)
}

/// Of each 64 rows, a warp has 16. Four lanes share a row and the eighth after it, two columns in eight each.
fn store_sums(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let to = call.operands.get(1)?;
    let [Some(rows), Some(columns)] = to.ty.memref()?.shape[..] else { return None };
    let view = View::of(&mut cx.b, to)?;
    let ty = view.element.scalar()?;
    let thread = cx.b.builtin(Builtin::ThreadId(Axis::X));
    let count = cx.b.constant(ir::Type::I32, rows.checked_mul(columns)?.unsigned_abs() / 128);
    cx.b.each(count, |b, index| {
        let across = (columns.unsigned_abs() / 8).max(1);
        let mut place = |digits: &[(Value, u64, u64, u64)]| {
            let none = b.constant(ir::Type::I32, 0);
            digits.iter().fold(none, |sum, &(number, unit, base, weight)| {
                let high = b.binary_constant(BinaryOp::Div(Sign::Unsigned), number, unit);
                let digit = b.binary_constant(BinaryOp::Rem(Sign::Unsigned), high, base);
                let part = b.binary_constant(BinaryOp::Mul, digit, weight);
                b.binary(BinaryOp::Add, sum, part)
            })
        };
        let row = place(&[(thread, 4, 8, 1), (index, 2, 2, 8), (thread, 32, 32, 16), (index, 4 * across, 1 << 16, 64)]);
        let column = place(&[(index, 1, 2, 1), (thread, 1, 4, 2), (index, 4, across, 8)]);
        let sum = b.unknown("a sum of products", ty);
        view.address(b, &[row, column]).store(b, &[sum]);
    });
    nothing()
}
