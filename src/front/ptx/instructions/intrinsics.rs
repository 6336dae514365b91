//! The instructions that have intrinsics. Each function here only puts the name and the operands in the intrinsic's form.

use super::apply;
use crate::front::ptx::syntax::{Instruction, Operand, Scalar};
use crate::front::ptx::translator::Translator;
use crate::intrinsics::nvptx::{perform, tensor_cores};
use crate::ir::*;

pub fn with_result<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    call(translator, instruction, &instruction.opcode, true)
}

pub fn without_result<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    call(translator, instruction, &instruction.opcode, false)
}

/// With the operands in their own order.
fn call<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction, name: &str, gives: bool) -> Option<()> {
    let (destination, sources) = instruction.operands.split_at_checked(gives.into())?;
    let operands = translator.read_all(sources, Scalar::U32)?;
    apply(translator, name, destination.first(), &operands, perform)
}

pub fn integer<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let (destination, sources) = instruction.operands.split_first()?;
    let scalar = instruction.scalar()?;
    let mut operands: Values = sources.iter().map(|it| translator.read(it, scalar)).collect::<Option<_>>()?;
    let mode = if instruction.has("clamp") { "clamp" } else { "wrap" };
    let name = match instruction.stem() {
        "shf" => {
            operands.get_mut(..2)?.reverse();
            format!("fsh{}.{mode}", instruction.words().nth(1)?)
        }
        "szext" => format!("{}.{mode}", if scalar.sign()? == Sign::Signed { "sext" } else { "zext" }),
        _ => instruction.opcode.clone(),
    };
    apply(translator, &name, Some(destination), &operands, perform)
}

/// The mask of a `.sync` form comes last in the instruction, and first in the intrinsic.
pub fn with_mask<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let (destination, sources) = instruction.operands.split_first()?;
    let (value, others) = sources.split_first()?;
    let scalar = if instruction.stem() == "vote" { Scalar::PREDICATE } else { instruction.scalar()? };
    let mut operands = Values::from_slice(&[translator.read(value, scalar)?]);
    operands.extend(translator.read_all(others, Scalar::U32)?);
    operands.rotate_right(instruction.has("sync").into());
    apply(translator, &instruction.opcode, Some(destination), &operands, perform)
}

pub fn barrier<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let gives = match instruction.stem() {
        "mbarrier" => !matches!(instruction.operands.first()?, Operand::Address(_)),
        _ => instruction.has("red"),
    };
    call(translator, instruction, &instruction.opcode, gives)
}

/// `wmma.load fragment, [address][, stride]` and `wmma.store [address], fragment[, stride]`.
pub fn tile<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let suffix = if instruction.operands.len() == 3 { ".stride" } else { "" };
    call(translator, instruction, &format!("{}{suffix}", instruction.opcode), !instruction.has("store"))
}

pub fn copy<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    if instruction.has("prefetch") {
        return Some(());
    } else if instruction.has("tensor") {
        return tensor_copy(translator, instruction);
    } else if instruction.operands.len() < 3 {
        return without_result(translator, instruction);
    }
    let mut operands = translator.read_all(&instruction.operands, Scalar::U32)?;
    if instruction.has("L2::cache_hint") {
        operands.pop();
    }
    let name = if instruction.has("bulk") {
        bulk_copy(translator, instruction, &mut operands)?
    } else {
        small_copy(translator, &mut operands)?
    };
    apply(translator, &name, None, &operands, perform)
}

/// From `to, from, bytes[, bytes to read, or whether to read none]`.
fn small_copy(translator: &mut Translator<'_, '_>, operands: &mut Values) -> Option<String> {
    let builder = &mut *translator.builder;
    let bytes = builder.constant_of(*operands.get(2)?)?;
    let written = operands.remove(2);
    if let Some(ignores) = operands.get_mut(2).filter(|it| builder.type_of(**it) == Type::BOOL) {
        let none = builder.constant(Type::I32, 0);
        *ignores = builder.select(*ignores, none, written);
    }
    Some(format!("cp.async.ca.shared.global.{bytes}"))
}

/// From `to, from, bytes[, barrier[, blocks]]`.
fn bulk_copy(translator: &mut Translator<'_, '_>, instruction: &Instruction, operands: &mut Values) -> Option<String> {
    let family = if instruction.has("reduce") { "cp.reduce.async.bulk" } else { "cp.async.bulk" };
    if instruction.has("bulk_group") {
        return (operands.len() == 3).then(|| format!("{family}.shared.cta.to.global"));
    }
    operands.get_mut(1..4)?.rotate_right(1);
    if operands.len() == 5 {
        // The intrinsic goes on with a cache hint, and whether to use the blocks and the hint.
        let [no, yes] = [0, 1].map(|truth| translator.builder.constant(Type::BOOL, truth));
        operands.extend([no, yes, no]);
    }
    let route = if instruction.has("global") { "global.to.shared" } else { "shared.cta.to" };
    Some(format!("{family}.{route}.cluster"))
}

/// `[to], [map, coordinates], [barrier][, offsets][, blocks][, hint]`, or `[map, coordinates], [from][, hint]`.
fn tensor_copy<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let is_store = instruction.has("bulk_group");
    let (Operand::Address(tensor), false) =
        (instruction.operands.get(usize::from(!is_store))?, instruction.has("cta_group::2"))
    else {
        return None;
    };
    let map = translator.read(tensor.first()?, Scalar::U64)?;
    let mut operands = Values::new();
    for &index in if is_store { &[1][..] } else { &[0, 2] } {
        operands.extend(translator.read_lanes(instruction.operands.get(index)?, Scalar::U32)?);
    }
    operands.push(map);
    if instruction.has("multicast::cluster") {
        let blocks = instruction.operands.iter().nth_back(instruction.has("L2::cache_hint").into())?;
        let blocks = translator.read(blocks, Scalar::U32)?;
        operands.extend([blocks, blocks, translator.builder.constant(Type::BOOL, 1)]);
    }
    apply(
        translator,
        if is_store { "cp.async.bulk.tensor.s2g" } else { "cp.async.bulk.tensor.g2s" },
        None,
        &operands,
        perform,
    )
}

/// `wgmma.mma_async sums, A, B, scale[, scale of A, scale of B[[, A is transposed], B is transposed]]`.
pub fn warpgroup<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    if !instruction.has("mma_async") {
        return without_result(translator, instruction);
    }
    let [sums, a, b, rest @ ..] = &instruction.operands[..] else { return None };
    let mut transposed = rest.iter().skip(3).rev();
    let mut operands = Values::new();
    for descriptor in [b, a].into_iter().filter(|it| !matches!(it, Operand::List(_))) {
        operands.push(translator.read(descriptor, Scalar::U64)?);
        let no = translator.builder.constant(Type::I32, 0);
        operands.push(transposed.next().map_or(Some(no), |flag| translator.read(flag, Scalar::U32))?);
    }
    apply(translator, &instruction.opcode, Some(sums), &operands, perform)
}

/// `tcgen05.mma [sums], A or [A], B, instruction descriptor, ...`
pub fn tensor_cores<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    if instruction.has("ld") {
        return None;
    } else if !instruction.has("mma") {
        return without_result(translator, instruction);
    }
    let [_, a, b, shape, ..] = &instruction.operands[..] else { return None };
    (instruction.has("cta_group::1") && !instruction.has("sp") && !instruction.has("ws")).then_some(())?;
    let is_shared = !matches!(a, Operand::Address(_));
    let b = translator.read(b, Scalar::U64)?;
    let a = if is_shared { translator.read(a, Scalar::U64)? } else { b };
    let shape = translator.read(shape, Scalar::U32)?;
    let kind = tensor_cores::HALVES + u64::from(!instruction.has("kind::f16"));
    let [idle, kind, blocks] = [0, kind, 1].map(|it| translator.builder.constant(Type::I32, it));
    let name = if is_shared { "tcgen05.mma.shared" } else { "tcgen05.mma.tensor" };
    apply(translator, name, None, &Values::from_slice(&[idle, a, b, shape, idle, kind, blocks, idle]), perform)
}

/// `[image, [sampler,] coordinates]` is the first operand of a store, and the second of a load.
pub fn image<'a>(translator: &mut Translator<'a, '_>, instruction: &'a Instruction) -> Option<()> {
    let gives = !matches!(instruction.stem(), "sust" | "sured");
    let (destination, sources) = instruction.operands.split_at_checked(gives.into())?;
    let (Operand::Address(place), others) = sources.split_first()? else { return None };
    let (coordinates, handles) = place.split_last()?;
    let mut operands = translator.read_all(handles, Scalar::U64)?;
    let literal = if instruction.stem().starts_with('t') { instruction.scalar()? } else { Scalar::U32 };
    // Three coordinates are padded to four.
    let used = if instruction.has("3d") || instruction.has("a2d") { 3 } else { 4 };
    operands.extend(translator.read_lanes(coordinates, literal)?.into_iter().take(used));
    operands.extend(translator.read_all(others, instruction.scalar()?)?);
    apply(translator, &instruction.opcode, destination.first(), &operands, perform)
}
