//! The `nvgpu` dialect: NVIDIA's intrinsics on memrefs.

use super::{Row, memref, nvvm, unknown};
use crate::front::mlir::lower::{Item, Lowered, Lowering, Use, one};
use crate::front::mlir::syntax::Type;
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
