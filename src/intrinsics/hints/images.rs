//! Textures and surfaces of any element type, in terms of NVIDIA's instructions.
//!
//! The operands of each are `data, bytes, handle, coordinates...`, where `data` points at the element.

use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::nvptx::{self, Operation};
use crate::ir::{Access, Action, BinaryOp, Comparison, Sign, Type, Value};

/// The widest element is a `double4`.
const MAX_BYTES: u64 = 32;
/// In the order of `cudaSurfaceBoundaryMode`.
const MODES: [&str; 3] = ["zero", "clamp", "trap"];

pub fn fetch(builder: &mut Builder, operands: &[Value], _: &[Type]) -> Lowered {
    read(builder, "tex.1d.s32", operands)
}

pub fn sample(builder: &mut Builder, operands: &[Value], _: &[Type]) -> Lowered {
    read(builder, "tex.f32", operands)
}

pub fn surface_load(builder: &mut Builder, operands: &[Value], _: &[Type]) -> Lowered {
    in_each_mode(builder, operands, |builder, mode, operands| {
        let (_, parts, _) = split(builder, operands)?;
        read(builder, &format!("suld.3d.i{}.{mode}", parts[0].bits()), operands)
    })
}

pub fn surface_store(builder: &mut Builder, operands: &[Value], _: &[Type]) -> Lowered {
    in_each_mode(builder, operands, |builder, mode, operands| {
        let (data, parts, place) = split(builder, operands)?;
        let operands = &[place, &builder.emit(Action::Load(Access::plain(data)), &parts)].concat();
        let name = &format!("sust.b.3d.i{}.{mode}", parts[0].bits());
        nvptx::perform(builder, &Operation { name, operands, results: &[] })
    })
}

/// The last operand is the boundary mode. It is seldom a constant before stack slots are promoted.
fn in_each_mode(
    builder: &mut Builder,
    operands: &[Value],
    emit: fn(&mut Builder, &str, &[Value]) -> Lowered,
) -> Lowered {
    let (&given, operands) = operands.split_last()?;
    split(builder, operands)?;
    let given = builder.binary_constant(BinaryOp::Min(Sign::Unsigned), given, MODES.len() as u64 - 1);
    for (number, mode) in (0..).zip(MODES) {
        let is_chosen = builder.compare_constant(Comparison::Equal, given, number);
        builder.when(is_chosen, |builder| {
            if emit(builder, mode, operands).is_none() {
                builder.unsupported("an access to a surface");
            }
        });
    }
    Some(Vec::new())
}

fn read(builder: &mut Builder, name: &str, operands: &[Value]) -> Lowered {
    let (data, parts, place) = split(builder, operands)?;
    let values = nvptx::perform(builder, &Operation { name, operands: place, results: &parts })?;
    builder.effect(Action::Store(Access::plain(data), values.into()));
    Some(Vec::new())
}

/// Gives `data`, the scalars that its element is cut into, and the operands that place it in the image.
fn split<'a>(builder: &Builder, operands: &'a [Value]) -> Option<(Value, Vec<Type>, &'a [Value])> {
    let (&[data, bytes], place) = operands.split_first_chunk()?;
    let bytes = builder.constant_of(bytes).filter(|bytes| (1..=MAX_BYTES).contains(bytes))?;
    let part = 1 << bytes.trailing_zeros().min(2);
    Some((data, vec![Type::Int(part * 8); bytes as usize / part as usize], place))
}
