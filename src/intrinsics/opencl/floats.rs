//! Floating-point functions. Those that replay can run are [`FloatOp`]s, and the others opaque.

use super::{Request, Row};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::FloatOp::*;
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("FAdd", "sum", |b, r| direct::<2>(b, r, Add)),
    row("FSub", "difference", |b, r| direct::<2>(b, r, Sub)),
    row("FMul VectorTimesScalar MatrixTimesScalar", "product", |b, r| direct::<2>(b, r, Mul)),
    row("FDiv native_divide half_divide", "quotient", |b, r| direct::<2>(b, r, Div)),
    row("FRem fmod", "remainder", |b, r| direct::<2>(b, r, Rem)),
    row("FNegate", "negation", |b, r| direct::<1>(b, r, Negate)),
    row("fma mad Fma FmaKHR", "`a * b + c`", |b, r| direct::<3>(b, r, MulAdd)),
    row("fmin fmin_common FMin NMin", "minimum", |b, r| direct::<2>(b, r, Min)),
    row("fmax fmax_common FMax NMax", "maximum", |b, r| direct::<2>(b, r, Max)),
    row("pow powr native_powr half_powr Pow", "power", |b, r| direct::<2>(b, r, Pow)),
    row("fabs FAbs", "magnitude", |b, r| direct::<1>(b, r, Abs)),
    row("sqrt native_sqrt half_sqrt Sqrt", "square root", |b, r| direct::<1>(b, r, Sqrt)),
    row("floor Floor", "rounds down", |b, r| direct::<1>(b, r, Floor)),
    row("ceil Ceil", "rounds up", |b, r| direct::<1>(b, r, Ceil)),
    row("trunc Trunc", "rounds toward 0", |b, r| direct::<1>(b, r, Trunc)),
    row("round Round", "rounds to the nearest", |b, r| direct::<1>(b, r, Round)),
    row("rint RoundEven", "rounds halves to even", |b, r| direct::<1>(b, r, RoundEven)),
    row("exp native_exp half_exp Exp", "exponential", |b, r| direct::<1>(b, r, Exp)),
    row("exp2 native_exp2 half_exp2 Exp2", "power of 2", |b, r| direct::<1>(b, r, Exp2)),
    row("log native_log half_log Log", "logarithm", |b, r| direct::<1>(b, r, Log)),
    row("log2 native_log2 half_log2 Log2", "logarithm to base 2", |b, r| direct::<1>(b, r, Log2)),
    row("sin native_sin half_sin Sin", "sine", |b, r| direct::<1>(b, r, Sin)),
    row("cos native_cos half_cos Cos", "cosine", |b, r| direct::<1>(b, r, Cos)),
    row("tanh Tanh", "hyperbolic tangent", |b, r| direct::<1>(b, r, Tanh)),
    row("native_recip half_recip", "reciprocal", |b, r| r.map(b, |b, [x], _| reciprocal(b, x))),
    row("rsqrt native_rsqrt half_rsqrt InverseSqrt llvm.spv.rsqrt*", "reciprocal of the square root", |b, r| {
        r.map(b, |b, [x], _| {
            let root = float(b, Sqrt, &[x]);
            reciprocal(b, root)
        })
    }),
    row("mix FMix llvm.spv.lerp*", "linear blend", |b, r| {
        r.map(b, |b, [x, y, share], _| {
            let gap = float(b, Sub, &[y, x]);
            float(b, MulAdd, &[gap, share, x])
        })
    }),
    row("step Step llvm.spv.step*", "0 below the edge, else 1", |b, r| {
        r.map(b, |b, [edge, x], ty| {
            let below = ordered(b, "olt", x, edge);
            let zero = b.constant(ty, 0);
            let one = number(b, ty, 1.0);
            b.select(below, zero, one)
        })
    }),
    row("copysign", "the first operand with the sign of the second", |b, r| {
        r.map(b, |b, [x, y], ty| {
            let magnitude = b.binary_constant(BinaryOp::And, x, mask(ty.bits()) >> 1);
            let sign = b.binary_constant(BinaryOp::And, y, 1 << (ty.bits() - 1));
            b.binary(BinaryOp::Or, magnitude, sign)
        })
    }),
    row("dot Dot llvm.spv.fdot*", "dot product", |b, r| {
        let [xs, ys] = &r.operands[..] else { return None };
        if r.returns_float && r.is_pure(b) { Some(vec![dot(b, &xs.lanes, &ys.lanes)?]) } else { r.opaque(b) }
    }),
    row(
        "length fast_length distance fast_distance Length Distance llvm.spv.length* llvm.spv.distance*",
        "length",
        length,
    ),
    row("Fract llvm.spv.frac*", "fractional part", |b, r| r.map(b, |b, [x], _| split(b, x, Floor).0)),
    row("fract", "fractional part; stores the floor", |b, r| with_output(b, r, |b, it, ty| fract(b, it[0], ty))),
    row("modf Modf", "fractional part; stores the whole part", |b, r| {
        with_output(b, r, |b, x, _| split(b, x[0], Trunc))
    }),
    row("sincos", "sine; stores the cosine", |b, r| with_output(b, r, |b, x, _| (float(b, Sin, x), float(b, Cos, x)))),
    row("frexp lgamma_r remquo Frexp", "opaque; stores an `int` through the last operand", |b, r| {
        with_output(b, r, |b, operands, ty| {
            let second = Op::Opaque(format!("{}.1", r.name).into());
            (b.compute(Op::Opaque(r.name.as_ref().into()), operands, ty), b.compute(second, operands, Type::I32))
        })
    }),
    row(
        "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt cosh cospi erf erfc exp10 expm1 fdim \
         hypot ilogb ldexp lgamma log10 log1p logb maxmag minmag nan nextafter pown remainder rootn sinh sinpi tan \
         tanpi tgamma native_exp10 native_log10 native_tan half_exp10 half_log10 half_tan degrees radians sign \
         smoothstep FMod FSign Radians Degrees Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Atan2 SmoothStep Ldexp \
         QuantizeToF16 llvm.spv.degrees* llvm.spv.radians* llvm.spv.sign* llvm.spv.saturate* llvm.spv.nclamp* \
         llvm.spv.smoothstep*",
        "an unmodelled function of each lane",
        per_lane,
    ),
    row(
        "cross normalize fast_normalize Cross Normalize FaceForward Reflect Refract Determinant MatrixInverse \
         VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix OuterProduct ModfStruct FrexpStruct Pack* Unpack* \
         SDotAccSat UDotAccSat SUDotAccSat *3AMD CubeFace* BitwiseFunctionINTEL \
         dot_acc_sat* dot_4x8packed_* arm_dot* amd_bfe amd_bfm amd_bitalign amd_bytealign amd_lerp \
         amd_max3 amd_median3 amd_min3 amd_*sad amd_sad* amd_pack amd_unpack* intel_convert_* ConvertFToBF16INTEL \
         ConvertBF16ToFINTEL RoundFToTF32INTEL llvm.spv.cross* llvm.spv.normalize* llvm.spv.reflect* \
         llvm.spv.refract* llvm.spv.faceforward* llvm.spv.sdot* llvm.spv.udot* llvm.spv.dot4add* llvm.spv.firstbit*",
        "an unmodelled function of the operands",
        |b, r| r.opaque(b),
    ),
    row("isequal FOrdEqual", "==", |b, r| compare(b, r, "oeq")),
    row("isnotequal FUnordNotEqual", "!=", |b, r| compare(b, r, "une")),
    row("isless FOrdLessThan", "<", |b, r| compare(b, r, "olt")),
    row("islessequal FOrdLessThanEqual", "<=", |b, r| compare(b, r, "ole")),
    row("isgreater FOrdGreaterThan", ">", |b, r| compare(b, r, "ogt")),
    row("isgreaterequal FOrdGreaterThanEqual", ">=", |b, r| compare(b, r, "oge")),
    row("islessgreater LessOrGreater FOrdNotEqual", "< or >", |b, r| compare(b, r, "one")),
    row("isordered Ordered", "neither is NaN", |b, r| compare(b, r, "ord")),
    row("isunordered Unordered", "either is NaN", |b, r| compare(b, r, "uno")),
    row("FUnordEqual", "== or NaN", |b, r| compare(b, r, "ueq")),
    row("FUnordLessThan", "< or NaN", |b, r| compare(b, r, "ult")),
    row("FUnordLessThanEqual", "<= or NaN", |b, r| compare(b, r, "ule")),
    row("FUnordGreaterThan", "> or NaN", |b, r| compare(b, r, "ugt")),
    row("FUnordGreaterThanEqual", ">= or NaN", |b, r| compare(b, r, "uge")),
    row("isnan IsNan llvm.spv.isnan*", "is NaN", |b, r| classify(b, r, |_, infinity| (infinity + 1, u64::MAX))),
    row("isinf IsInf llvm.spv.isinf*", "is infinite", |b, r| classify(b, r, |_, infinity| (infinity, infinity))),
    row("isfinite IsFinite", "is finite", |b, r| classify(b, r, |_, infinity| (0, infinity - 1))),
    row("isnormal IsNormal", "is normal", |b, r| classify(b, r, |normal, infinity| (normal, infinity - 1))),
    row("signbit SignBitSet", "the sign bit", |b, r| {
        r.map(b, |b, [x], ty| {
            let is_set = b.compare_constant(Comparison::Less(Sign::Signed), x, 0);
            r.truth(b, is_set, ty)
        })
    }),
];

/// The result has the type of the first operand.
pub fn float(b: &mut Builder, op: FloatOp, operands: &[Value]) -> Value {
    b.compute(Op::Float(op), operands, b.type_of(operands[0]))
}

pub fn number(b: &mut Builder, ty: Type, value: f64) -> Value {
    match FloatOp::encode(value, ty.bits()) {
        Some(bits) => b.constant(ty, bits),
        None => b.unknown("a float of this width", ty),
    }
}

/// `predicate` is spelled as in LLVM IR.
pub fn ordered(b: &mut Builder, predicate: &str, x: Value, y: Value) -> Value {
    b.compute(Op::Float(Compare(FloatCompare::named(predicate).unwrap_or_default())), &[x, y], Type::BOOL)
}

fn direct<const N: usize>(b: &mut Builder, r: &Request<'_>, op: FloatOp) -> Lowered {
    r.map(b, |b, operands: [Value; N], _| float(b, op, &operands))
}

fn per_lane(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let op = Op::Opaque(r.name.as_ref().into());
    match r.operands.len() {
        1 => r.map::<1>(b, |b, operands, ty| b.compute(op.clone(), &operands, ty)),
        2 => r.map::<2>(b, |b, operands, ty| b.compute(op.clone(), &operands, ty)),
        _ => r.map::<3>(b, |b, operands, ty| b.compute(op.clone(), &operands, ty)),
    }
}

fn reciprocal(b: &mut Builder, x: Value) -> Value {
    let one = number(b, b.type_of(x), 1.0);
    float(b, Div, &[one, x])
}

fn dot(b: &mut Builder, xs: &[Value], ys: &[Value]) -> Option<Value> {
    xs.iter().zip(ys).fold(None, |sum, (&x, &y)| match sum {
        None => Some(float(b, Mul, &[x, y])),
        Some(sum) => Some(float(b, MulAdd, &[x, y, sum])),
    })
}

fn length(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let vector = match &r.operands[..] {
        _ if !r.is_pure(b) => return None,
        [xs] => xs.lanes.clone(),
        [xs, ys] => xs.lanes.iter().zip(&ys.lanes).map(|(&x, &y)| float(b, Sub, &[x, y])).collect(),
        _ => return None,
    };
    let square = dot(b, &vector, &vector)?;
    Some(vec![float(b, Sqrt, &[square])])
}

/// OpenCL keeps the fraction below 1, gives a signed 0 for an infinity, and passes a NaN on.
fn fract(b: &mut Builder, x: Value, ty: Type) -> (Value, Value) {
    let (fraction, whole) = split(b, x, Floor);
    let one = number(b, ty, 1.0);
    let below_one = b.binary_constant(BinaryOp::Sub, one, 1);
    let clamped = float(b, Min, &[fraction, below_one]);
    let zero = b.binary_constant(BinaryOp::And, x, 1 << (ty.bits() - 1));
    let is_finite = ordered(b, "oeq", fraction, fraction);
    let is_number = ordered(b, "oeq", x, x);
    let special = b.select(is_number, zero, x);
    (b.select(is_finite, clamped, special), whole)
}

/// The fraction, and the whole part.
fn split(b: &mut Builder, x: Value, rounding: FloatOp) -> (Value, Value) {
    let whole = float(b, rounding, &[x]);
    (float(b, Sub, &[x, whole]), whole)
}

/// `compute` gives each lane's result, and what is stored for it through the last operand.
fn with_output(
    b: &mut Builder,
    r: &Request<'_>,
    compute: impl Fn(&mut Builder, &[Value], Type) -> (Value, Value),
) -> Lowered {
    let (output, inputs) = r.operands.split_last().filter(|(_, inputs)| !inputs.is_empty())?;
    let lane =
        |(index, &ty)| Some(compute(b, &inputs.iter().map(|it| it.lane(index)).collect::<Option<Vec<_>>>()?, ty));
    let (results, stored): (Vec<_>, Vec<_>) = r.results.iter().enumerate().map(lane).collect::<Option<_>>()?;
    b.effect(Action::Store(Access::plain(output.scalar()?), stored.into()));
    Some(results)
}

fn compare(b: &mut Builder, r: &Request<'_>, predicate: &str) -> Lowered {
    r.map(b, |b, [x, y], ty| {
        let holds = ordered(b, predicate, x, y);
        r.truth(b, holds, ty)
    })
}

/// `range` gets the bits of the least normal number and of infinity, and gives the class's magnitudes, ends included.
fn classify(b: &mut Builder, r: &Request<'_>, range: fn(u64, u64) -> (u64, u64)) -> Lowered {
    let width = b.type_of(*r.lanes().first()?).bits();
    let infinity = FloatOp::encode(f64::INFINITY, width)?;
    let (least, most) = range(1 << infinity.trailing_zeros(), infinity);
    r.map(b, |b, [x], ty| {
        let magnitude = b.binary_constant(BinaryOp::And, x, mask(width) >> 1);
        let above = b.compare_constant(Comparison::GreaterEqual(Sign::Unsigned), magnitude, least);
        let below = b.compare_constant(Comparison::LessEqual(Sign::Unsigned), magnitude, most);
        let holds = b.binary(BinaryOp::And, above, below);
        r.truth(b, holds, ty)
    })
}
