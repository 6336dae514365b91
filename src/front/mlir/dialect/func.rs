//! Calls, assertions, and the casts that a partial lowering leaves behind.

use super::{Row, unknown};
use crate::front::mlir::kernels::is_function;
use crate::front::mlir::lower::{Item, Lowered, Lowering, Use, View, nothing, one, sweep};
use crate::front::mlir::syntax::Type;
use crate::intrinsics::table::row;
use crate::ir::Action;

pub const ROWS: &[Row] = &[
    row("func.call llvm.call tt.call spirv.FunctionCall", "the callee's body, or the builtin of its name", call),
    row("cf.assert tt.assert", "an assertion", |cx, call| {
        let holds = call.operands.first()?.tensor()?;
        sweep(&mut cx.b, holds.shape(), |s, index| {
            let holds = s.at(&holds, index);
            s.b.effect(Action::Assert(holds));
        });
        nothing()
    }),
    row("builtin.unrealized_conversion_cast", "the same value in another dialect's type", |cx, call| {
        let ([from], to) = (&call.operands[..], call.result_type()?) else { return None };
        one(convert(cx, from, to)?)
    }),
    row("gpu.printf vector.print tt.print spirv.CL.printf", "no effect", unknown),
];

fn call(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let name = call.word("callee")?;
    if let Some(callee) = cx.symbol(name).filter(|callee| is_function(callee)) {
        return cx.inline(callee, call);
    }
    call.result_types().and_then(|results| cx.intrinsic(name, &call.operands, &results)).or_else(|| {
        cx.b.unsupported(name);
        unknown(cx, call)
    })
}

/// LLVM's descriptor of a memref has the allocated pointer in front of what a [`View`] holds.
fn convert(cx: &mut Lowering<'_>, from: &Item, to: &Type) -> Option<Item> {
    if from.ty.shaped().is_some() && from.ty.shape() == to.shape() {
        return Item::of_tensor(&mut cx.b, to, from.tensor()?);
    }
    let scalars = match (&from.ty, to) {
        (Type::MemRef(_), Type::Struct(_)) => {
            let view = View::of(&mut cx.b, from)?;
            [view.base.scalars.clone(), view.item(&cx.b, &from.ty)?.scalars(&mut cx.b)?].concat()
        }
        (Type::Struct(descriptor), Type::MemRef(_)) => {
            from.scalars(&mut cx.b)?.get(descriptor.fields.first()?.0.scalars()?.len()..)?.to_vec()
        }
        _ => from.scalars(&mut cx.b)?,
    };
    Item::of_scalars(&cx.b, to, &scalars)
}
