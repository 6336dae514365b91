//! Floating-point arithmetic, element by element. Formats other than IEEE's three are opaque.

use super::{Row, look_up, unknown};
use crate::front::mlir::lower::{Lowered, Lowering, Use, one};
use crate::front::mlir::syntax::Type;
use crate::intrinsics::table::row;
use crate::ir::FloatOp::{self, *};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{FloatCompare, Op};

pub const ROWS: &[Row] = &[
    row(
        "math.* arith.addf arith.subf arith.mulf arith.divf arith.remf arith.negf arith.minimumf arith.maximumf \
         arith.minnumf arith.maxnumf llvm.fadd llvm.fsub llvm.fmul llvm.fdiv llvm.frem llvm.fneg vector.fma \
         tt.clampf tt.precise_sqrt tt.precise_divf",
        "floating-point arithmetic",
        |cx, call| {
            let tests = call.mnemonic().starts_with("is");
            let element = if tests { &Type::BOOL } else { call.operands.first()?.ty.element() };
            apply(cx, call, look_up(OPERATIONS, call.mnemonic()), element)
        },
    ),
    row(
        "arith.extf arith.truncf arith.sitofp arith.uitofp arith.fptosi arith.fptoui llvm.fpext llvm.fptrunc \
         llvm.sitofp llvm.uitofp llvm.fptosi llvm.fptoui tt.fp_to_fp",
        "a conversion to or from floating point",
        |cx, call| {
            if call.has_any(&["roundingmode", "downward", "upward", "toward_zero", "to_nearest_away"]) {
                return unknown(cx, call);
            }
            apply(cx, call, look_up(OPERATIONS, call.mnemonic()), call.result_type()?.element())
        },
    ),
    row("arith.cmpf llvm.fcmp", "a floating-point comparison", |cx, call| {
        let how = FloatCompare::named(call.attribute("predicate")?.case(PREDICATES)?.trim_start_matches('_'))?;
        apply(cx, call, Some(Compare(how)), &Type::BOOL)
    }),
];

const OPERATIONS: &[(&str, FloatOp)] = &[
    ("addf fadd", Add),
    ("subf fsub", Sub),
    ("mulf fmul", Mul),
    ("divf fdiv precise_divf", Div),
    ("remf frem", Rem),
    ("negf fneg", Negate),
    ("minnumf", Min),
    ("maxnumf", Max),
    ("fma", MulAdd),
    ("powf", Pow),
    ("absf", Abs),
    ("sqrt precise_sqrt", Sqrt),
    ("floor", Floor),
    ("ceil", Ceil),
    ("trunc", Trunc),
    ("round", Round),
    ("roundeven", RoundEven),
    ("exp", Exp),
    ("exp2", Exp2),
    ("log", Log),
    ("log2", Log2),
    ("sin", Sin),
    ("cos", Cos),
    ("tanh", Tanh),
    ("extf truncf fpext fptrunc", Resize),
    ("sitofp", FromInteger(Signed)),
    ("uitofp", FromInteger(Unsigned)),
    ("fptosi", ToInteger(Signed)),
    ("fptoui", ToInteger(Unsigned)),
];

/// In the order of their numbers.
const PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
];

fn apply(cx: &mut Lowering<'_>, call: &Use<'_>, op: Option<FloatOp>, element: &Type) -> Lowered {
    let types = call.operands.iter().map(|operand| &operand.ty).chain([element]);
    let is_ieee = types.clone().all(|ty| ty.is_ieee() || !ty.is_float());
    let op = match op {
        Some(op) if is_ieee => Op::Float(op),
        Some(op @ Compare(_)) => Op::Opaque(format!("{}.{op:?}", call.name).into()),
        _ => Op::Opaque(call.name.clone()),
    };
    let ty = element.scalar().filter(|_| !types.into_iter().any(Type::may_hold_memory))?;
    one(cx.map(&call.operands, element, move |b, operands| b.compute(op.clone(), operands, ty))?)
}
