//! Textures and surfaces. A handle is the address of an image.

use super::{Operation, Row, opaque, unknown};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::edges::{clamp, dropped_outside};
use crate::intrinsics::table::row;
use crate::ir::*;

pub(super) const ROWS: &[Row] = &[
    row("texsurf.handle", "the handle of a texture or surface variable", handle),
    row("tex", "reads a texture, which no kernel can write", fetch),
    row("tld4 txq suq istypep", "a function of the handle and the coordinates", opaque),
    row("suld", "reads bytes of a surface", load),
    row("sust.b", "writes bytes of a surface; negative coordinates follow `.clamp` and `.zero`", store),
    row("sured.b", "updates bytes of a surface atomically", update),
];

fn handle(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    Some(vec![builder.convert(*operation.operands.last()?, Sign::Unsigned, Type::I64)])
}

/// Takes `handle, [layer,] x, [y, [z]]` off the front of the operands.
fn locate<'a>(builder: &mut Builder, operation: &Operation<'a>) -> Option<(Value, Texel, &'a [Value])> {
    let geometries = [("1d", 1), ("2d", 2), ("3d", 3), ("a1d", 1), ("a2d", 2)];
    let layered = ["array", "a1d", "a2d"].iter().any(|word| operation.has(word));
    let (&handle, operands) = operation.operands.split_first()?;
    let (layer, operands) = operands.split_at_checked(layered.into())?;
    let (coordinates, rest) = operands.split_at_checked(operation.choose(&geometries)?)?;
    let mut texel = [builder.constant(Type::I32, 0); 5];
    texel[..coordinates.len()].copy_from_slice(coordinates);
    texel[2] = layer.first().copied().unwrap_or(texel[2]);
    Some((builder.convert(handle, Sign::Unsigned, Type::Pointer), texel, rest))
}

/// A fetch at whole coordinates reads one texel. Any other is filtered, and so only a function of its operands.
fn fetch(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    match locate(builder, operation) {
        Some((image, texel, [])) if operation.name.ends_with(".s32") && !operation.results.contains(&Type::BOOL) => {
            let access = Access { texel: Some(texel), ..Access::plain(image) };
            Some(builder.emit(Action::Load(access), operation.results).into_vec())
        }
        _ => opaque(builder, operation),
    }
}

/// The bytes in each element. LLVM holds an 8-bit element in 16 bits, so the name decides.
fn element_bytes(operation: &Operation<'_>) -> Option<u64> {
    let bits = |word: &str| word.rsplit_once(['i', 'b', 'u', 's'])?.1.parse::<u8>().ok();
    operation.words().find_map(bits).map(|bits| u64::from(bits) / 8).filter(|bytes| (1..=8).contains(bytes))
}

/// A surface's `x` counts bytes, and accesses of different sizes can overlap, so each byte is a texel of its own.
fn each_byte(
    builder: &mut Builder,
    operation: &Operation<'_>,
    (image, mut texel): (Value, Texel),
    bytes: u64,
    touch: impl FnOnce(&mut Builder, Access, Value),
) {
    if operation.has("clamp") {
        clamp(builder, &mut texel);
    }
    let mut whole = Access { texel: Some(texel), ..Access::plain(image) };
    if operation.has("zero") {
        whole = dropped_outside(builder, whole);
    }
    let count = builder.constant(Type::I32, bytes);
    builder.each(count, |builder, index| {
        texel[0] = builder.binary(BinaryOp::Add, texel[0], index);
        touch(builder, Access { texel: Some(texel), ..whole }, index);
    });
}

fn load(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let (image, texel, _) = locate(builder, operation)?;
    let bytes = element_bytes(operation)? * operation.results.len() as u64;
    each_byte(builder, operation, (image, texel), bytes, |builder, access, _| {
        builder.emit(Action::Load(access), &[Type::I8]);
    });
    unknown(builder, operation)
}

fn store(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let (image, texel, rest) = locate(builder, operation)?;
    let size = element_bytes(operation)? as usize;
    let bytes: Vec<_> = rest.iter().flat_map(|&it| builder.unpack(it, 8).into_iter().take(size)).collect();
    let first = *bytes.first()?;
    each_byte(builder, operation, (image, texel), bytes.len() as u64, |builder, access, index| {
        let byte = (0..).zip(&bytes).skip(1).fold(first, |earlier, (position, &byte)| {
            let here = builder.compare_constant(Comparison::Equal, index, position);
            builder.select(here, byte, earlier)
        });
        builder.effect(Action::Store(access, [byte].into_iter().collect()));
    });
    Some(Vec::new())
}

fn update(builder: &mut Builder, operation: &Operation<'_>) -> Lowered {
    let (image, texel, _) = locate(builder, operation)?;
    each_byte(builder, operation, (image, texel), element_bytes(operation)?, |builder, access, _| {
        let atomic = Some(Atomicity::RELAXED);
        builder.emit(Action::Update(Access { atomic, ..access }, Update::Other, Values::new()), &[Type::I8]);
    });
    Some(Vec::new())
}
