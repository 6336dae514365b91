//! Triton's dialects. A block is one program without threads, so barriers mean nothing here.
//!
//! A program's shared and tensor memory is the compiler's affair: what goes through it is unknown, and cannot race.

pub mod folds;
pub mod memory;
pub mod tensors;
pub mod tiles;

use super::{Row, unknown};
use crate::front::mlir::lower::{Item, Lowered, Lowering, Use, one};
use crate::front::mlir::syntax::Type;
use crate::intrinsics::table::row;
use crate::ir::{Axis, Builtin};

pub const ROWS: &[Row] = &[
    row("tt.get_program_id", "the block's id", |cx, call| builtin(cx, call, Builtin::BlockId)),
    row("tt.get_num_programs", "the grid's size", |cx, call| builtin(cx, call, Builtin::GridSize)),
    row("tt.dot tt.dot_scaled tt.histogram", "unknown values", unknown),
    row("tt.grid_dependency_wait tt.grid_dependency_launch_dependents proton.record", "no effect", unknown),
    row("ttg.warp_specialize", "its partitions, one after another", |cx, call| {
        let (default, others) = call.regions.split_first()?;
        let results = cx.region(default, Vec::new())?;
        // The generic form wraps the partitions in one more operation.
        let wrapper = others.iter().flat_map(|it| &it.blocks).flat_map(|it| &it.operations).next();
        let wrapper = wrapper.filter(|it| it.is("ttg.warp_specialize.partitions"));
        let captures = [call.operands.clone(), wrapper.map_or_else(Vec::new, |it| cx.items(&it.operands))].concat();
        for partition in wrapper.map_or(others, |it| &it.regions) {
            cx.region(partition, captures.clone())?;
        }
        Some(results)
    }),
];

const INTERNAL_DIALECTS: &[&str] =
    &["ttg", "ttng", "triton_gpu", "triton_nvidia_gpu", "nvws", "amdg", "amdgpu", "rocdl"];

/// Whether an operation works within one program: on values, its own memory and its own barriers.
pub fn is_internal(call: &Use<'_>) -> bool {
    let is_own = |ty: &Type| match ty {
        Type::Opaque(name) => {
            name.is_empty() || name.split_once('.').is_some_and(|it| INTERNAL_DIALECTS.contains(&it.0))
        }
        _ => !ty.may_hold_memory(),
    };
    INTERNAL_DIALECTS.contains(&call.dialect())
        && call.regions.is_empty()
        && call.operands.iter().all(|operand| is_own(&operand.ty))
}

fn builtin(cx: &mut Lowering<'_>, call: &Use<'_>, builtin: fn(Axis) -> Builtin) -> Lowered {
    let name = call.attribute("axis")?.case(&["x", "y", "z"])?;
    let value = cx.b.builtin(builtin(Axis::named(name)?));
    cx.note_origin(call, value);
    one(Item::new(Type::Integer(32), value))
}
