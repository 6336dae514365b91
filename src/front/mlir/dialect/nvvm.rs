//! The `nvvm` dialect. An operation is the intrinsic of its name, once the attributes have been put back into that.

use super::{Row, unknown};
use crate::front::mlir::lower::{Item, Lowered, Lowering, Use, nothing};
use crate::front::mlir::syntax::{Attribute, Type};
use crate::intrinsics::table::row;
use crate::ir::{self, BinaryOp, Comparison, Sign, Value};

pub const ROWS: &[Row] = &[
    row("nvvm.read.ptx.sreg.*", "a special register", |cx, call| {
        let results = perform(cx, call, call.mnemonic(), &[])?;
        assume_range(cx, call, results)
    }),
    row("nvvm.barrier nvvm.barrier.arrive", "a block barrier: whole, named, split or reducing", |cx, call| {
        let name = format!("barrier.cta.aligned.{}.{}", call.mnemonic(), word(call, "reductionOp"));
        // An arrival may leave out its id, but not its count.
        let id = (call.is("nvvm.barrier.arrive") && call.operands.len() == 1).then(|| cx.integer(32, 0));
        let operands: Vec<_> = id.into_iter().chain(call.operands.iter().cloned()).collect();
        perform(cx, call, &name, &operands)
    }),
    row(
        "nvvm.cluster.arrive nvvm.cluster.arrive.relaxed nvvm.cluster.wait",
        "one half of a cluster barrier",
        |cx, call| perform(cx, call, &format!("barrier.{}", call.mnemonic()), &[]),
    ),
    row("nvvm.memory.barrier", "a fence", |cx, call| {
        perform(cx, call, &format!("membar.{}", word(call, "scope")), &[])
    }),
    row("nvvm.shfl.sync nvvm.vote.sync nvvm.redux.sync", "an exchange between lanes", |cx, call| {
        let name = format!("{}.{}{}", call.mnemonic(), word(call, "kind"), if call.has("abs") { ".abs" } else { "" });
        perform(cx, call, &name, &call.operands)
    }),
    row("nvvm.prmt", "picks bytes, in any mode", |cx, call| {
        perform(cx, call, &format!("prmt.{}", call.word("mode")?), &call.operands)
    }),
    row("nvvm.match.sync", "the lanes that hold one value", |cx, call| {
        perform(cx, call, &format!("match.{}.sync", word(call, "kind")), &call.operands)
    }),
    row("nvvm.elect.sync", "whether this is the lowest lane of a mask", |cx, call| {
        let mask = call.operands.first().cloned().unwrap_or_else(|| cx.integer(32, -1));
        Some(cx.intrinsic("llvm.nvvm.elect.sync", &[mask], &[Type::Integer(32), Type::BOOL])?.split_off(1))
    }),
    row("nvvm.cp.async.shared.global", "an asynchronous copy", |cx, call| {
        perform(cx, call, &format!("cp.async.ca.shared.global.{}", call.integer("size")?), &call.operands)
    }),
    row(
        "nvvm.cp.async.wait.group nvvm.cp.async.bulk.wait_group nvvm.wgmma.wait.group.sync.aligned",
        "waits for groups of copies",
        |cx, call| {
            let keep = cx.integer(32, call.any_attribute(&["n", "group"])?.integer()?);
            perform(cx, call, &format!("{}{}", call.mnemonic(), if call.has("read") { ".read" } else { "" }), &[keep])
        },
    ),
    row("nvvm.cp.async.mbarrier.arrive*", "arrives once the thread's copies are over", |cx, call| {
        let name = if call.has("noinc") { "cp.async.mbarrier.arrive.noinc" } else { "cp.async.mbarrier.arrive" };
        perform(cx, call, name, &call.operands)
    }),
    row("nvvm.ldmatrix nvvm.stmatrix", "an access of 8x8 matrices whose rows the lanes point to", |cx, call| {
        let is_square = |shape: &Attribute| ["m", "n"].iter().all(|it| shape.field(it) == Some(&Attribute::Integer(8)));
        let count = call.integer("num").unwrap_or(call.operands.len() as i64 - 1);
        let order = if word(call, "layout") == "col" { ".trans" } else { "" };
        call.attribute("shape").is_none_or(is_square).then_some(())?;
        perform(cx, call, &format!("{}.m8n8.x{count}{order}", call.mnemonic()), &call.operands)
    }),
    row("nvvm.wmma.load nvvm.wmma.store", "one access of a tile by the warp", |cx, call| {
        let [m, n, k] = ["m", "n", "k"].map(|size| call.integer(size).unwrap_or(0));
        let fragment = call.word("frag").unwrap_or("d");
        let layout = word(call, "layout");
        let element = element_name(call.attribute("eltype")?)?;
        perform(
            cx,
            call,
            &format!("{}.m{m}n{n}k{k}.{fragment}.{layout}.stride.{element}", call.mnemonic()),
            &call.operands,
        )
    }),
    row(
        "nvvm.mbarrier.init* nvvm.mbarrier.arrive.expect_tx*",
        "an operation on a barrier object",
        |cx, call| match call.scalar(2) {
            Some(predicate) => perform_if(cx, Some(predicate), call.mnemonic(), &call.operands[..2]),
            None => plain(cx, call),
        },
    ),
    row("nvvm.mbarrier.try_wait.parity*", "waits until a phase has ended", |cx, call| {
        wait_for_phase(cx, call.take::<2>()?)
    }),
    row("nvvm.fence.proxy", "a fence between proxies", |cx, call| {
        let is_async = ["async", "async.global", "async.shared"].contains(&call.word("kind")?);
        perform(cx, call, if is_async { "fence.proxy.async" } else { "fence.proxy" }, &[])
    }),
    row("nvvm.*", "NVIDIA's intrinsic of that name", plain),
];

pub fn word<'c>(call: &'c Use<'_>, name: &str) -> &'c str {
    call.word(name).unwrap_or_default()
}

/// Some of the names look like types. Only their width matters to an access.
fn element_name(attribute: &Attribute) -> Option<String> {
    match attribute {
        Attribute::Record(_, fields) => element_name(&fields.last()?.1),
        Attribute::Type(ty) => Some(format!("f{}", ty.scalar()?.bits())),
        other => other.word().map(str::to_owned),
    }
}

fn plain(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let relaxed = if call.has("relaxed") { ".relaxed" } else { "" };
    let results = perform(cx, call, &format!("{}{relaxed}", call.mnemonic()), &call.operands)?;
    // An attribute such as a rounding mode is not in the name, and may change what numbers give.
    let has_mode = call.attributes.iter().any(|(_, it)| it.record_name().is_some_and(|it| it.starts_with("nvvm")));
    let is_arithmetic = !call.operands.iter().any(|operand| operand.ty.may_hold_memory());
    if has_mode && is_arithmetic { unknown(cx, call) } else { Some(results) }
}

pub fn perform(cx: &mut Lowering<'_>, call: &Use<'_>, name: &str, operands: &[Item]) -> Lowered {
    cx.intrinsic(&format!("llvm.nvvm.{name}"), operands, &call.result_types()?)
}

/// For an intrinsic without results.
pub fn perform_if(cx: &mut Lowering<'_>, predicate: Option<Value>, name: &str, operands: &[Item]) -> Lowered {
    let predicate = predicate.unwrap_or_else(|| cx.b.constant(ir::Type::BOOL, 1));
    let name = format!("llvm.nvvm.{name}");
    cx.branches(&[predicate], |cx, side| {
        if side == 0 && cx.intrinsic(&name, operands, &[]).is_none() {
            cx.b.unsupported(&name);
        }
        nothing()
    })
}

/// `barrier, parity`
pub fn wait_for_phase(cx: &mut Lowering<'_>, operands: &[Item; 2]) -> Lowered {
    operands.iter().all(|operand| operand.scalar().is_some()).then_some(())?;
    let test = |cx: &mut Lowering<'_>, _| {
        let has_ended = cx.intrinsic("llvm.nvvm.mbarrier.try.wait.parity", operands, &[Type::BOOL])?.pop()?.scalar()?;
        Some((cx.b.not(has_ended), Vec::new()))
    };
    cx.repeat(&[], &[], test, |_, _| nothing())
}

/// What the `upper_bound` of an id has been lowered to: `range <i32, low, high>`.
pub fn assume_range(cx: &mut Lowering<'_>, call: &Use<'_>, results: Vec<Item>) -> Lowered {
    let value = results.first()?.scalar()?;
    cx.note_origin(call, value);
    if let Some(Attribute::Record(_, fields)) = call.attribute("range")
        && let [_, (_, Attribute::Integer(low)), (_, Attribute::Integer(high))] = fields[..]
        && low != high
    {
        let distance = cx.b.binary_constant(BinaryOp::Sub, value, low as u64);
        let holds = cx.b.compare_constant(Comparison::Less(Sign::Unsigned), distance, high.wrapping_sub(low) as u64);
        cx.b.assume(holds);
    }
    Some(results)
}
