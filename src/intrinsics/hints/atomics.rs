//! The atomic functions of CUDA and HIP, by their mangled names, such as `_Z15atomicMin_blockPjj`.

use crate::flow::Builder;
use crate::intrinsics::{Call, Lowered, nvptx};
use crate::ir::*;

pub fn lower(builder: &mut Builder, call: &Call<'_>, operands: &[Value]) -> Lowered {
    let name = call.name.strip_prefix("_Z")?.trim_start_matches(|it: char| it.is_ascii_digit());
    let (name, types) = name.strip_prefix("atomic")?.split_once('P')?;
    let (operation, scope) = match name.split_once('_') {
        None => (name, Scope::Device),
        Some((operation, "device" | "system")) => (operation, Scope::Device),
        Some((operation, "block")) => (operation, Scope::Block),
        Some(_) => return None,
    };
    let sign = if types.starts_with(['t', 'j', 'm', 'y']) { Sign::Unsigned } else { Sign::Signed };
    let update = match operation {
        "Other" => Update::Other,
        "Sub" if call.returns_float => Update::Float(FloatOp::Sub),
        "Sub" => Update::Integer(BinaryOp::Sub),
        _ => nvptx::memory::update(&operation.to_ascii_lowercase(), sign, call.returns_float)?,
    };
    let (&pointer, operands) = operands.split_first()?;
    let action = Action::Update(Access::atomic(pointer, scope, Ordering::Relaxed), update, operands.into());
    builder.accepts(&action, call.results).then(|| builder.emit(action, call.results).into_vec())
}
