//! Floating-point arithmetic and conversions.
//!
//! The model's operators round to nearest, in IEEE formats. Every other variant is only a function of its operands.

use super::{Operation, Row, opaque};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

const ARITHMETIC: &str =
    "add sub mul div fma fmin fmax fabs abs neg sqrt rsqrt rcp floor ceil trunc round saturate ex2 lg2 sin cos tanh";

const CONVERSIONS: &str = "d2f d2i d2ui d2ll d2ull f2i f2ui f2ll f2ull f2h h2f i2f ui2f ll2f ull2f i2d ui2d ll2d ull2d";

const PACKED: &str =
    "f2f16 f2bf16 f2tf32 bf2h ff ff2f16x2 ff2bf16x2 f16x2 bf16x2 f32x4 e2m1x2 e2m3x2 e3m2x2 e4m3x2 e5m2x2 ue8m0x2";

pub(super) const ROWS: &[Row] = &[
    row(ARITHMETIC, "floating-point arithmetic", arithmetic),
    row(CONVERSIONS, "a conversion", conversion),
    row(PACKED, "a function of its operands", opaque),
];

/// Each operator with its names in NVVM, PTX and the device library, and how many operands it takes.
const OPERATORS: &[(&[&str], FloatOp, usize)] = &[
    (&["add", "fadd", "dadd"], FloatOp::Add, 2),
    (&["sub", "fsub", "dsub"], FloatOp::Sub, 2),
    (&["mul", "fmul", "dmul"], FloatOp::Mul, 2),
    (&["div", "fdiv", "ddiv", "fdivide"], FloatOp::Div, 2),
    (&["fmod"], FloatOp::Rem, 2),
    (&["fma", "mad"], FloatOp::MulAdd, 3),
    (&["min", "fmin"], FloatOp::Min, 2),
    (&["max", "fmax"], FloatOp::Max, 2),
    (&["pow"], FloatOp::Pow, 2),
    (&["neg"], FloatOp::Negate, 1),
    (&["abs", "fabs"], FloatOp::Abs, 1),
    (&["sqrt", "fsqrt", "dsqrt"], FloatOp::Sqrt, 1),
    (&["floor"], FloatOp::Floor, 1),
    (&["ceil"], FloatOp::Ceil, 1),
    (&["trunc"], FloatOp::Trunc, 1),
    // NVVM's `round` is PTX's `cvt.rni`; the library's is C's, and has a row of its own.
    (&["round", "rint", "nearbyint"], FloatOp::RoundEven, 1),
    (&["exp"], FloatOp::Exp, 1),
    (&["ex2", "exp2"], FloatOp::Exp2, 1),
    (&["log"], FloatOp::Log, 1),
    (&["lg2", "log2"], FloatOp::Log2, 1),
    (&["sin"], FloatOp::Sin, 1),
    (&["cos"], FloatOp::Cos, 1),
    (&["tanh"], FloatOp::Tanh, 1),
];

/// The words that leave an operator as the model has it.
const PLAIN: &[&str] = &["rn", "approx", "full", "ftz", "f", "d", "f16", "f32", "f64"];

/// Each way of rounding, in its three spellings, with the operator that rounds so to a whole number.
const ROUNDINGS: &[(&[&str], FloatOp)] = &[
    (&["rn", "rni"], FloatOp::RoundEven),
    (&["rz", "rzi"], FloatOp::Trunc),
    (&["rm", "rmi", "rd"], FloatOp::Floor),
    (&["rp", "rpi", "ru"], FloatOp::Ceil),
];

/// The operator is the first word, with or without C's `f` at its end.
pub fn arithmetic(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    if operation.words().any(|word| ["approx", "full", "ftz"].contains(&word)) {
        builder.interface().take_for_granted(FloatOp::APPROXIMATIONS_ARE_EXACT);
    }
    let exact = operation.result().filter(|_| operation.words().skip(1).all(|word| PLAIN.contains(&word)));
    exact.and_then(|ty| apply(builder, operation, ty)).map(|value| vec![value]).or_else(|| opaque(builder, operation))
}

fn apply(builder: &mut Builder, operation: &Operation<'_>, ty: Type) -> Option<Value> {
    let word = operation.words().next()?;
    let stem = word.strip_suffix('f').unwrap_or(word);
    let mut float = |op, operands: &[Value]| builder.compute(Op::Float(op), operands, ty);
    let divisor = match (stem, operation.operands) {
        ("rcp" | "frcp" | "drcp", &[a]) => a,
        ("rsqrt" | "frsqrt", &[a]) => float(FloatOp::Sqrt, &[a]),
        ("saturate", &[a]) => return saturate(builder, a),
        (_, operands) => {
            let row = OPERATORS.iter().find(|(names, _, count)| names.contains(&stem) && *count == operands.len())?;
            return Some(float(row.1, operands));
        }
    };
    let one = builder.constant(ty, FloatOp::encode(1.0, ty.bits())?);
    Some(builder.compute(Op::Float(FloatOp::Div), &[one, divisor], ty))
}

/// Clamps to the range from 0 to 1.
pub fn saturate(builder: &mut Builder, value: Value) -> Option<Value> {
    let ty = builder.type_of(value);
    let zero = builder.constant(ty, 0);
    let one = builder.constant(ty, FloatOp::encode(1.0, ty.bits())?);
    let positive = builder.compute(Op::Float(FloatOp::Max), &[value, zero], ty);
    Some(builder.compute(Op::Float(FloatOp::Min), &[positive, one], ty))
}

/// Converts the only operand: from and to an integer with that sign, or an IEEE float for `None`.
pub fn convert(
    builder: &mut Builder,
    operation: &Operation<'_>,
    from: Option<Sign>,
    to: Option<Sign>,
) -> Option<Value> {
    let [value] = operation.take()?;
    let ty = operation.result()?;
    let source = builder.type_of(value);
    let rounding = ROUNDINGS.iter().find(|(names, _)| names.iter().any(|name| operation.has(name))).map(|row| row.1);
    let nearest = rounding.is_none_or(|rounding| rounding == FloatOp::RoundEven);
    let mut float = |op, operand, ty| builder.compute(Op::Float(op), &[operand], ty);
    Some(match (from, to, rounding) {
        (None, Some(sign), None | Some(FloatOp::Trunc)) => float(FloatOp::ToInteger(sign), value, ty),
        (None, Some(sign), Some(rounding)) => {
            let whole = float(rounding, value, source);
            float(FloatOp::ToInteger(sign), whole, ty)
        }
        (None, None, _) if source == ty => rounding.map_or(value, |rounding| float(rounding, value, ty)),
        (None, None, _) if nearest => float(FloatOp::Resize, value, ty),
        (Some(sign), None, _) if nearest => float(FloatOp::FromInteger(sign), value, ty),
        _ => builder.compute(Op::Opaque(operation.name.into()), &[value], ty),
    })
}

/// The first word is `FROM2TO`, as in `f2ui` or `float2uint`.
pub(super) fn conversion(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let kind = |name| match name {
        "f" | "d" | "h" | "float" | "double" | "half" => Some(None),
        "i" | "int" | "ll" => Some(Some(Sign::Signed)),
        "ui" | "uint" | "ull" => Some(Some(Sign::Unsigned)),
        _ => None,
    };
    let (from, to) = operation.words().next()?.split_once('2')?;
    Some(vec![convert(builder, operation, kind(from)?, kind(to)?)?])
}
