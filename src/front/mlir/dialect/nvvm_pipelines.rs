//! The bulk copies and asynchronous products of `nvvm`, whose operands are not in the order of the intrinsics'.

use super::Row;
use super::nvvm::{perform, perform_if, word};
use crate::front::mlir::lower::{Item, Lowering, Use};
use crate::front::mlir::syntax::Type;
use crate::intrinsics::nvptx::tensor_cores;
use crate::intrinsics::table::row;

pub const ROWS: &[Row] = &[
    row("nvvm.cp.async.bulk.shared.cluster.*", "a bulk copy that signals", |cx, call| {
        let [to, from, barrier, bytes] = call.operands.first_chunk().cloned()?;
        let operands = [vec![to, barrier, from, bytes], multicast(cx, call.group(4))].concat();
        perform(cx, call, "cp.async.bulk.global.to.shared.cluster", &operands)
    }),
    row("nvvm.cp.async.bulk.global.shared.cta", "a bulk copy in a group; not with a mask of bytes", |cx, call| {
        perform(
            cx,
            call,
            "cp.async.bulk.shared.cta.to.global",
            call.operands.get(..3).filter(|_| call.group(4).is_empty())?,
        )
    }),
    row("nvvm.cp.async.bulk.tensor.shared.cluster.global", "writes one box, and signals", |cx, call| {
        is_for_one_block(call, "group").then_some(())?;
        let places = [0, 3, 1].map(|group| call.group(group)).concat();
        let operands = [places, multicast(cx, call.group(5))].concat();
        perform_if(cx, call.group(7).first().and_then(Item::scalar), "cp.async.bulk.tensor.g2s", &operands)
    }),
    row(
        "nvvm.cp.async.bulk.tensor.global.shared.cta nvvm.cp.async.bulk.tensor.reduce",
        "reads one box, in a group",
        |cx, call| {
            let [map, from] = call.operands.first_chunk().cloned()?;
            perform_if(cx, call.group(4).first().and_then(Item::scalar), "cp.async.bulk.tensor.s2g", &[from, map])
        },
    ),
    row("nvvm.wgmma.mma_async", "reads its operands in shared memory, in a group", |cx, call| {
        let [_, a, b] = call.take().cloned()?;
        let [m, n, k] = ["m", "n", "k"].map(|size| call.attribute("shape")?.field(size)?.integer());
        let [is_a_transposed, is_b_transposed] = [("layoutA", "col"), ("layoutB", "row")]
            .map(|(name, across)| cx.integer(32, (word(call, name) == across).into()));
        perform(cx, call, &format!("wgmma.mma_async.m{}n{}k{}", m?, n?, k?), &[b, is_b_transposed, a, is_a_transposed])
    }),
    row(
        "nvvm.tcgen05.alloc nvvm.tcgen05.commit nvvm.tcgen05.cp",
        "NVIDIA's intrinsic of that name, for one block",
        |cx, call| {
            let name = format!("{}.{}", call.mnemonic(), word(call, "shape"));
            is_for_one_block(call, "group").then(|| perform(cx, call, &name, &call.operands))?
        },
    ),
    row("nvvm.tcgen05.mma", "reads dense operands in shared memory, for one block", |cx, call| {
        let operands = call.operands.get(..5).filter(|_| is_for_one_block(call, "ctaGroup"))?;
        let kind = tensor_cores::HALVES as i64 + i64::from(word(call, "kind") != "f16");
        let flags = [kind, 1, 0].map(|flag| cx.integer(32, flag));
        let name = if operands[1].ty == Type::Integer(64) { "tcgen05.mma.shared" } else { "tcgen05.mma.tensor" };
        perform(cx, call, name, &[operands, &flags].concat())
    }),
];

fn is_for_one_block(call: &Use<'_>, attribute: &str) -> bool {
    call.attribute(attribute).is_none() || word(call, attribute) == "cta_1"
}

/// What an intrinsic takes for a mask of blocks, if there is one: the mask, a hint, and whether to use each.
fn multicast(cx: &mut Lowering<'_>, blocks: &[Item]) -> Vec<Item> {
    blocks.iter().flat_map(|blocks| [blocks.clone(), cx.integer(64, 0), cx.integer(1, 1), cx.integer(1, 0)]).collect()
}
