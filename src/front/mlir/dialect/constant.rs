//! Constants and undefined values, in every dialect that has them.

use itertools::Itertools;

use super::Row;
use crate::front::mlir::lower::{Item, Lowered, Lowering, Scratch, Tensor, Use, count, has_few_lanes, one};
use crate::front::mlir::syntax::{Attribute, Type};
use crate::intrinsics::table::row;
use crate::ir::{self, BinaryOp, Op, Space, mask};

pub const ROWS: &[Row] = &[
    row("arith.constant index.constant index.bool.constant llvm.mlir.constant spirv.Constant", "a constant", constant),
    row("llvm.mlir.zero", "zeros", |cx, call| {
        one(Item::filled(&mut cx.b, call.result_type()?, |b, ty| b.constant(ty, 0))?)
    }),
    row("llvm.mlir.undef llvm.mlir.poison ub.poison spirv.Undef", "any value", |cx, call| {
        let ty = call.result_type().filter(|ty| has_few_lanes(ty))?;
        one(Item::filled(&mut cx.b, ty, |b, ty| b.compute(Op::Any, &[], ty))?)
    }),
    row("index.sizeof", "64", |cx, _| one(Item::index(cx.index(64)))),
];

fn constant(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let implied = if call.is("index.constant") { Type::Index } else { Type::BOOL };
    one(item(cx, call.attribute("value")?, call.result_type().unwrap_or(&implied), call.result_name())?)
}

pub fn item(cx: &mut Lowering<'_>, value: &Attribute, ty: &Type, name: &str) -> Option<Item> {
    let element = innermost(ty);
    let bits = elements(value, element)?;
    let scalar = element.scalar()?;
    if ty.shaped().is_none() || has_few_lanes(ty) && bits.len() < 4 {
        let mut bits = bits.iter().cycle().take(if bits.len() == 1 { usize::MAX } else { bits.len() });
        let mut is_short = false;
        let item = Item::filled(&mut cx.b, ty, |b, ty| {
            let next = bits.next();
            is_short |= next.is_none();
            b.constant(ty, next.copied().unwrap_or(0))
        });
        return item.filter(|_| !is_short);
    }
    let steps = bits.iter().tuple_windows().map(|(a, b)| b.wrapping_sub(*a) & mask(scalar.bits()));
    let first = *bits.first()?;
    let shape = ty.shape().to_vec();
    let tensor = match steps.dedup().at_most_one() {
        Ok(None | Some(0)) => Tensor::splat(&shape, scalar, cx.b.constant(scalar, first)),
        _ if bits.len() as u64 != count(&shape) => return None,
        Ok(Some(step)) if scalar != ir::Type::BOOL => ramp(&shape, scalar, first, step),
        _ if has_few_lanes(ty) => {
            Tensor::lanes(&shape, scalar, &bits.iter().map(|&it| cx.b.constant(scalar, it)).collect_vec())
        }
        _ => {
            let table = cx.buffer(name, Space::Constant, Some(element), Some(count(&shape) * scalar.bytes()));
            cx.b.interface().buffers[table.index()].contents = Some(packed(&bits, scalar));
            Scratch::at(cx.start_of(table), &shape, scalar).contents()
        }
    };
    Item::of_tensor(&mut cx.b, ty, tensor)
}

/// `first`, `first + step` and so on, in row-major order.
pub fn ramp(shape: &[u64], ty: ir::Type, first: u64, step: u64) -> Tensor {
    let sizes = shape.to_vec();
    Tensor::rule(shape, ty, Vec::new(), move |s, _, index| {
        let flat = s.flatten(&sizes, index);
        let flat = s.b.convert(flat, ir::Sign::Unsigned, ty);
        let scaled = s.b.binary_constant(BinaryOp::Mul, flat, step);
        s.b.binary_constant(BinaryOp::Add, scaled, first)
    })
}

/// The `size` bytes of an initialised array.
pub fn contents(value: &Attribute, ty: &Type, size: u64) -> Option<Vec<u8>> {
    /// A larger table is left unknown.
    const MAX_BYTES: u64 = 1 << 20;
    let element = innermost(ty);
    let bits = elements(value, element)?;
    let scalar = element.scalar().filter(|_| size <= MAX_BYTES)?;
    let bytes = packed(&bits, scalar).repeat(if bits.len() == 1 { (size / scalar.bytes()) as usize } else { 1 });
    (bytes.len() as u64 == size).then_some(bytes)
}

fn packed(bits: &[u64], ty: ir::Type) -> Vec<u8> {
    bits.iter().flat_map(|it| it.to_le_bytes().into_iter().take(ty.bytes() as usize)).collect()
}

fn innermost(ty: &Type) -> &Type {
    match ty {
        Type::Array(array) => innermost(&array.element),
        _ => ty.element(),
    }
}

/// The bits of each element, or of the one that stands for all.
fn elements(value: &Attribute, element: &Type) -> Option<Vec<u64>> {
    let width = element.scalar()?.bits();
    let raw = |bytes: &[u8]| {
        let join = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        width.is_multiple_of(8).then(|| bytes.chunks_exact(width as usize / 8).map(join).collect())
    };
    let number = |leaf: &Attribute| match (leaf, element) {
        (Attribute::Integer(bits), _) => Some(*bits as u64 & mask(width)),
        (Attribute::Float(number), Type::Float { .. }) if number.to_bits() == 0 && width >= 16 => Some(0),
        (&Attribute::Float(number), Type::Float { bits, is_ieee }) => match (bits, is_ieee) {
            (16, true) => Some(half::f16::from_f64(number).to_bits().into()),
            (16, false) => Some(half::bf16::from_f64(number).to_bits().into()),
            (32, true) => Some((number as f32).to_bits().into()),
            (64, true) => Some(number.to_bits()),
            _ => None,
        },
        _ => None,
    };
    match value {
        Attribute::Bytes(bytes) => raw(bytes),
        Attribute::Word(text) if width == 8 => raw(text.as_bytes()),
        _ => value.leaves().into_iter().map(number).collect(),
    }
}
