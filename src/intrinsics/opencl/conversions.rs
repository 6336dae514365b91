//! Conversions between numbers, with saturation and rounding modes, and casts of pointers.

use super::floats::{float, number, ordered};
use super::integers::{limits, saturate};
use super::{Request, Row, mangling};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("convert_*", "conversion, with `_sat` and a rounding mode", |b, r| {
        let target = r.name.strip_prefix("convert_")?.split(|c: char| !c.is_ascii_lowercase()).next()?;
        mangling::scalar_bytes(target)?;
        let from = if r.operands.first()?.is_float { None } else { Some(r.sign()?) };
        let to = (!r.returns_float).then_some(if target.starts_with('u') { Unsigned } else { Signed });
        convert(b, r, from, to, &r.name)
    }),
    row("SConvert UConvert", "integer to integer", |b, r| convert(b, r, r.sign(), r.sign(), &r.modifiers)),
    row("SatConvertSToU", "signed to unsigned, clamped", |b, r| convert(b, r, Some(Signed), Some(Unsigned), "_sat")),
    row("SatConvertUToS", "unsigned to signed, clamped", |b, r| convert(b, r, Some(Unsigned), Some(Signed), "_sat")),
    row("ConvertFToS ConvertFToU", "float to integer", |b, r| convert(b, r, None, r.named_sign(), &r.modifiers)),
    row("ConvertSToF ConvertUToF", "integer to float", |b, r| convert(b, r, r.named_sign(), None, &r.modifiers)),
    row("FConvert", "float to float", |b, r| convert(b, r, None, None, &r.modifiers)),
    row(
        "ConvertPtrToU ConvertUToPtr PtrCastToGeneric GenericCastToPtr PtrCastToCrossWorkgroup* \
         CrossWorkgroupCastToPtr*",
        "the same address",
        |b, r| r.zip(b, |b, [value], ty| Some(b.convert(value, Unsigned, ty))),
    ),
    row(
        "__to_global __to_local __to_private GenericCastToPtrExplicit llvm.spv.generic.cast.to.ptr.explicit*",
        "the same address, or null: which of them is unmodelled",
        |b, r| {
            let pointer = r.scalar(0)?;
            let null = b.constant(Type::Pointer, 0);
            let test = Op::Opaque(format!("{}{}", r.name, r.modifiers).into());
            let fits = b.compute(test, &r.lanes(), Type::BOOL);
            Some(vec![b.select(fits, pointer, null)])
        },
    ),
    row("get_fence GenericPtrMemSemantics", "an unmodelled function of the address", |b, r| {
        Some(vec![b.compute(Op::Opaque(r.name.as_ref().into()), &[r.scalar(0)?], *r.results.first()?)])
    }),
    row("Bitcast", "the same bits", |b, r| regroup(b, &r.operands.first()?.lanes, r.results)),
];

/// A sign of `None` stands for a float. `modifiers` may hold `_sat` and a rounding mode.
fn convert(b: &mut Builder, r: &Request<'_>, from: Option<Sign>, to: Option<Sign>, modifiers: &str) -> Lowered {
    let saturates = modifiers.contains("_sat");
    r.map(b, |b, [value], ty| match (from, to) {
        (Some(from), Some(to)) if saturates => saturate(b, value, from, (to, ty)),
        (Some(from), Some(_)) => b.convert(value, from, ty),
        (Some(from), None) => rounded(b, FloatOp::FromInteger(from), value, ty, modifiers),
        (None, None) => resize_float(b, value, ty, modifiers),
        (None, Some(to)) => {
            let modes = [("_rte", FloatOp::RoundEven), ("_rtp", FloatOp::Ceil), ("_rtn", FloatOp::Floor)];
            let mode = modes.into_iter().find(|(suffix, _)| modifiers.contains(suffix));
            let whole = mode.map_or(value, |(_, op)| float(b, op, &[value]));
            let integer = b.compute(Op::Float(FloatOp::ToInteger(to)), &[whole], ty);
            if saturates { clamp_converted(b, whole, integer, to) } else { integer }
        }
    })
}

pub fn resize_float(b: &mut Builder, value: Value, to: Type, modifiers: &str) -> Value {
    if b.type_of(value) == to { value } else { rounded(b, FloatOp::Resize, value, to, modifiers) }
}

/// Replay rounds to the nearest only, so a directed rounding is opaque.
fn rounded(b: &mut Builder, op: FloatOp, value: Value, to: Type, modifiers: &str) -> Value {
    let directed = modifiers.rfind("_rt").map(|start| &modifiers[start..]).filter(|&mode| mode != "_rte");
    let op = directed.map_or(Op::Float(op), |mode| {
        let source = if op == FloatOp::FromInteger(Unsigned) { "unsigned_" } else { "" };
        Op::Opaque(format!("{source}{}{mode}", if op == FloatOp::Resize { "resize" } else { "to_float" }).into())
    });
    b.compute(op, &[value], to)
}

/// Out of range the nearest limit is taken, and NaN gives 0.
fn clamp_converted(b: &mut Builder, source: Value, mut integer: Value, sign: Sign) -> Value {
    let ty = b.type_of(integer);
    let (least, most) = limits(sign, ty.bits());
    for (predicate, edge, result) in [("ole", least, least), ("oge", most, most), ("uno", 0, 0)] {
        let edge = number(b, b.type_of(source), edge as f64);
        let is_past = ordered(b, predicate, source, edge);
        let result = b.constant(ty, result as u64);
        integer = b.select(is_past, result, integer);
    }
    integer
}

/// Splits or joins lanes, lowest bits first.
fn regroup(b: &mut Builder, lanes: &[Value], results: &[Type]) -> Lowered {
    let from = b.type_of(*lanes.first()?);
    let to = *results.first()?;
    let mut regrouped = Vec::new();
    if lanes.len() == results.len() {
        regrouped.extend(lanes.iter().map(|&lane| b.convert(lane, Unsigned, to)));
    } else if lanes.len() < results.len() {
        for &lane in lanes {
            let whole = b.convert(lane, Unsigned, Type::Int(from.bits()));
            for shift in (0..from.bits()).step_by(to.bits().max(1) as usize) {
                let part = b.binary_constant(BinaryOp::ShiftRight(Unsigned), whole, shift.into());
                regrouped.push(b.convert(part, Unsigned, to));
            }
        }
    } else {
        for parts in lanes.chunks(lanes.len() / results.len()) {
            let mut whole = b.convert(parts[0], Unsigned, Type::Int(to.bits()));
            for (index, &part) in parts.iter().enumerate().skip(1) {
                let part = b.convert(part, Unsigned, Type::Int(to.bits()));
                let placed = b.binary_constant(BinaryOp::ShiftLeft, part, index as u64 * u64::from(from.bits()));
                whole = b.binary(BinaryOp::Or, placed, whole);
            }
            regrouped.push(b.convert(whole, Unsigned, to));
        }
    }
    Some(regrouped)
}
