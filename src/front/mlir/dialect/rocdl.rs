//! The `rocdl` dialect. An operation is the `llvm.amdgcn` intrinsic of its name.

use super::{Row, gpu, nvvm};
use crate::front::mlir::lower::{Item, Lowered, Lowering, Use};
use crate::intrinsics::table::row;
use crate::ir::{Axis, Builtin, Scope, Sign, Spaces};

pub const ROWS: &[Row] = &[
    row("rocdl.workitem.id.* rocdl.workgroup.id.*", "an id", |cx, call| {
        let results = intrinsic(cx, call)?;
        nvvm::assume_range(cx, call, results)
    }),
    row("rocdl.workgroup.dim.*", "the block's size", |cx, call| size(cx, call, Builtin::BlockSize)),
    row("rocdl.grid.dim.*", "the grid's size in blocks", |cx, call| size(cx, call, Builtin::GridSize)),
    row("rocdl.barrier", "a block barrier between two fences", |cx, _| gpu::barrier(cx, Scope::Block, Spaces::ALL)),
    row("rocdl.*", "AMD's intrinsic of that name", intrinsic),
];

/// Attributes that are the last operands of the intrinsic, in their order there.
const IMMEDIATES: &[&str] =
    &["immediates", "bitfield", "count", "id", "mask", "size", "groupId", "offset", "aux", "priority", "variant"];

fn intrinsic(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let immediates = IMMEDIATES.iter().filter_map(|name| call.integers(name)).flatten();
    let operands: Vec<_> = call.operands.iter().cloned().chain(immediates.map(|it| cx.integer(32, it))).collect();
    let name = if call.is("rocdl.waitcnt") { "s.waitcnt".into() } else { call.mnemonic().replace('_', ".") };
    let mut results = call.result_types()?;
    // The intrinsic gives the old value even where the operation drops it.
    if results.is_empty() && name.contains("buffer.atomic") {
        results.push(operands.first()?.ty.clone());
    }
    let results = cx.intrinsic(&format!("llvm.amdgcn.{name}"), &operands, &results)?;
    Some(results.into_iter().take(call.results.len()).collect())
}

fn size(cx: &mut Lowering<'_>, call: &Use<'_>, builtin: fn(Axis) -> Builtin) -> Lowered {
    let ty = call.result_type()?;
    let axis = Axis::ALL.into_iter().find(|axis| call.name.ends_with(axis.name()))?;
    let size = cx.b.builtin(builtin(axis));
    let size = cx.b.convert(size, Sign::Unsigned, ty.scalar()?);
    nvvm::assume_range(cx, call, vec![Item::new(ty.clone(), size)])
}
