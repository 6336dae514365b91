//! ROCm's device libraries. Most of their functions are OpenCL's builtins under another name.

use super::lanes::collect;
use crate::flow::Builder;
use crate::intrinsics::intrinsic::{Row, clock, fail, like, pure, unknown};
use crate::intrinsics::llvm::operation;
use crate::intrinsics::table::row;
use crate::intrinsics::{Call, Lowered};
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("ockl_get_*", "ids and sizes, as in OpenCL", |b, call| {
        like(b, call, call.name.strip_prefix("ockl_")?, call.arguments.len())
    }),
    row("ockl_lane_u32", "lane", |b, _| Some(vec![b.builtin(Builtin::Lane)])),
    row("ockl_wfall_i32 ockl_wfany_i32", "whether all or any lanes agree", |b, call| {
        let holds = b.compare_constant(Comparison::NotEqual, call.scalar(0)?, 0);
        let op = if call.has_word("wfall") { BinaryOp::And } else { BinaryOp::Or };
        let vote = collect(b, CollectiveKind::Reduce(Combine::Integer(op)), holds);
        Some(vec![b.convert(vote, Sign::Unsigned, call.result()?)])
    }),
    row("ockl_wfred_*", "a reduction over the active lanes", |b, call| match combination(call) {
        Some(how) => call.map(|[it]| collect(b, CollectiveKind::Reduce(how), it)),
        None => unknown(b, call),
    }),
    row("ockl_wgred_*", "a reduction over the block, and a barrier", |b, call| {
        let kind = CollectiveKind::Reduce(combination(call)?);
        let operand = call.scalar(0)?;
        b.barrier(Scope::Block, Spaces::ALL);
        Some(vec![b.collective(kind, Scope::Block, operand, call.result()?)])
    }),
    row("ockl_grid_sync", "a barrier of the whole grid", |b, _| {
        b.barrier(Scope::Device, Spaces::ALL);
        Some(Vec::new())
    }),
    row("ockl_mul24_* ockl_mul_hi_* ockl_add_sat_* ockl_sub_sat_*", "as in OpenCL", |b, call| {
        let (name, ty) = stem(call)?;
        like(b, call, &format!("{}_{name}", if ty.starts_with('u') { 'u' } else { 's' }), 2)
    }),
    row("ockl_clz_* ockl_ctz_* ockl_popcount_*", "as in OpenCL", |b, call| like(b, call, stem(call)?.0, 1)),
    row("ockl_cyclectr_* ockl_steadyctr_*", "any value, new at each call", clock),
    row("ockl_printf_* ockl_fprintf_* ockl_activelane_* ockl_wfscan_* ockl_wfsame_*", "unknown value", unknown),
    row("ocml_*", "mathematics, as in OpenCL", mathematics),
    row("assert_fail", "a failed assertion", fail),
];

/// Splits `ockl_mul_hi_u32` into `mul_hi` and `u32`.
fn stem<'a>(call: &Call<'a>) -> Option<(&'a str, &'a str)> {
    call.name.split_once('_')?.1.rsplit_once('_')
}

fn combination(call: &Call<'_>) -> Option<Combine> {
    let (name, ty) = stem(call).filter(|(_, ty)| ty.starts_with(['i', 'u']))?;
    let word = name.rsplit('_').next()?;
    let unsigned = ty.starts_with('u').then(|| operation(&format!("u{word}"))).flatten();
    unsigned.or(operation(word)).map(Combine::Integer)
}

fn mathematics(b: &mut Builder, call: &Call<'_>) -> Lowered {
    let takes_numbers = call.all_lanes().iter().all(|&lane| b.type_of(lane) != Type::Pointer);
    let known = stem(call).and_then(|(name, _)| like(b, call, name, call.arguments.len()));
    known.or_else(|| takes_numbers.then(|| pure(b, call))?)
}
