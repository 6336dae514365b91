//! Reads, writes and queries of images.
//!
//! An image is a pointer to a buffer in [`Space::Image`]. Its sizes are parameters, named like `picture.width`.

use super::runtime::named_parameter;
use super::synchronisation::converge;
use super::{ImageType, Kind, Operand, Request, Row};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::edges::dropped_outside;
use crate::intrinsics::table::row;
use crate::ir::*;

const CUBE: u32 = 3;

pub const ROWS: &[Row] = &[
    row("read_imagef read_imagei read_imageui read_imageh", "load of one texel; with a sampler, of any", read),
    row("write_imagef write_imagei write_imageui write_imageh", "store of one texel", |b, r| {
        let [image, coordinates, level @ .., colour] = &r.operands[..] else { return None };
        let access = texel(b, image, &coordinates.lanes, level.first().and_then(Operand::scalar), None)?;
        store(b, access, colour)
    }),
    row("ImageRead ImageFetch llvm.spv.resource.load.typedbuffer*", "load of one texel", |b, r| {
        let access = addressed(b, r, 2)?;
        load(b, r, access)
    }),
    row(
        "ImageWrite llvm.spv.resource.store.typedbuffer*",
        "store of one texel; in a shader, none if it is outside",
        |b, r| {
            let access = addressed(b, r, 3)?;
            let access = written(b, access);
            store(b, access, r.operands.get(2)?)
        },
    ),
    row("ImageTexelPointer", "the address of a texel, for atomics", |b, r| {
        let [image, coordinates, sample] = &r.operands[..] else { return None };
        let access = texel(b, image, &coordinates.lanes, None, sample.scalar())?;
        Some(std::iter::once(access.pointer).chain(access.texel?).collect())
    }),
    row("ImageSample* ImageGather ImageDrefGather ImageSparse*", "load of any texel", read_any),
    row("SampledImage Image", "the image itself", |_, r| Some(vec![r.scalar(0)?])),
    row("__translate_sampler_initializer ConstantSampler", "a sampler", |b, r| {
        Some(vec![b.compute(Op::Opaque("sampler".into()), &r.lanes(), *r.results.first()?)])
    }),
    row("get_image_width", "the parameter `NAME.width`", |b, r| query(b, r, &["width"])),
    row("get_image_height", "the parameter `NAME.height`", |b, r| query(b, r, &["height"])),
    row("get_image_depth", "the parameter `NAME.depth`", |b, r| query(b, r, &["depth"])),
    row("get_image_array_size", "the parameter `NAME.layers`", |b, r| query(b, r, &["layers"])),
    row("get_image_num_mip_levels ImageQueryLevels", "the parameter `NAME.levels`", |b, r| query(b, r, &["levels"])),
    row("get_image_num_samples ImageQuerySamples", "the parameter `NAME.samples`", |b, r| query(b, r, &["samples"])),
    row("get_image_channel_data_type ImageQueryFormat", "the parameter `NAME.format`", |b, r| query(b, r, &["format"])),
    row("get_image_channel_order ImageQueryOrder", "the parameter `NAME.order`", |b, r| query(b, r, &["order"])),
    row("get_image_dim ImageQuerySize ImageQuerySizeLod", "those sizes as a vector, at a level", sizes),
    row("ImageQueryLod ImageSparseTexelsResident", "unknown value", |b, r| r.unknown(b)),
    row(
        "intel_sub_group_avc_* intel_sub_group_ime_* SubgroupAvc* VmeImageINTEL",
        "motion estimation: reads any texel of its images, and gives an unknown value",
        |b, r| {
            converge(b, Scope::Warp);
            for image in r.operands.iter().filter(|operand| matches!(operand.kind, Kind::Image(_))) {
                let access = any_texel(b, image.scalar()?, None);
                b.emit(Action::Load(access), &[Type::I32]);
            }
            if r.name == "VmeImageINTEL" { Some(vec![r.scalar(0)?]) } else { r.unknown(b) }
        },
    ),
];

impl ImageType {
    /// A cube's faces and layers share its third coordinate.
    fn dimensions(self) -> usize {
        match self.dim {
            0 | 5 => 1,
            2 | CUBE => 3,
            _ => 2,
        }
    }
}

/// Lanes of `coordinates` past those that the image has are padding.
fn texel(
    b: &mut Builder,
    image: &Operand,
    coordinates: &[Value],
    level: Option<Value>,
    sample: Option<Value>,
) -> Option<Access> {
    let (dimensions, arrayed) = match image.kind {
        Kind::Image(ty) => (ty.dimensions(), ty.arrayed && ty.dim != CUBE),
        _ => (Some(coordinates.len()).filter(|&count| count <= 3)?, false),
    };
    let mut parts = [None, None, None, level, sample];
    parts.iter_mut().zip(coordinates.get(..dimensions)?).for_each(|(part, &value)| *part = Some(value));
    if arrayed {
        parts[2] = Some(*coordinates.get(dimensions)?);
    }
    let zero = b.constant(Type::I32, 0);
    let texel = parts.map(|part| b.convert(part.unwrap_or(zero), Sign::Signed, Type::I32));
    Some(Access { texel: Some(texel), ..Access::plain(image.scalar()?) })
}

/// The texel of an instruction whose optional image operands start at `mask`.
fn addressed(b: &mut Builder, r: &Request<'_>, mask: usize) -> Option<Access> {
    let mut coordinates = r.operands.get(1)?.lanes.clone();
    let mut level = None;
    let mut sample = None;
    let bits = r.scalar(mask).map_or(Some(0), |bits| b.constant_of(bits))?;
    let mut operands = r.operands.iter().skip(mask + 1);
    for bit in (0..8).map(|index| 1 << index).filter(|bit| bits & bit != 0) {
        let operand = operands.next()?;
        match spirv::ImageOperands::from_bits(bit as u32)? {
            spirv::ImageOperands::LOD => level = operand.scalar(),
            spirv::ImageOperands::SAMPLE => sample = operand.scalar(),
            spirv::ImageOperands::OFFSET | spirv::ImageOperands::CONST_OFFSET => {
                coordinates.iter_mut().zip(&operand.lanes).for_each(|(it, &by)| *it = b.binary(BinaryOp::Add, *it, by));
            }
            _ => return None,
        }
    }
    texel(b, r.operands.first()?, &coordinates, level, sample)
}

/// A texel that is some function of `chosen_by`, if that is given.
fn any_texel(b: &mut Builder, image: Value, chosen_by: Option<&[Value]>) -> Access {
    let texel = ["x", "y", "z", "level", "sample"].map(|part| {
        let name = format!("sampled_{part}");
        match chosen_by {
            Some(operands) => b.compute(Op::Opaque(name.into()), operands, Type::I32),
            None => b.unknown(&name, Type::I32),
        }
    });
    Access { texel: Some(texel), ..Access::plain(image) }
}

/// A shader's write outside an image has no effect. OpenCL leaves it undefined.
pub(super) fn written(b: &mut Builder, access: Access) -> Access {
    if b.conventions().is_shader { dropped_outside(b, access) } else { access }
}

fn load(b: &mut Builder, r: &Request<'_>, access: Access) -> Lowered {
    Some(b.emit(Action::Load(access), r.results).to_vec())
}

fn store(b: &mut Builder, access: Access, colour: &Operand) -> Lowered {
    b.effect(Action::Store(access, colour.lanes[..].into()));
    Some(Vec::new())
}

fn read(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let access = match &r.operands[..] {
        [image, coordinates] => texel(b, image, &coordinates.lanes, None, None)?,
        [image, coordinates, sample] if matches!(image.kind, Kind::Image(ImageType { multisampled: true, .. })) => {
            texel(b, image, &coordinates.lanes, None, sample.scalar())?
        }
        _ => any_texel(b, r.scalar(0)?, Some(r.lanes().get(1..)?)),
    };
    load(b, r, access)
}

pub fn write_any(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let access = any_texel(b, r.scalar(0)?, None);
    store(b, access, r.operands.last()?)
}

pub fn read_any(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let access = any_texel(b, r.scalar(0)?, None);
    load(b, r, access)
}

/// A positive `i32`. Which image the pointer names may be known only after lowering, and then each is tried.
fn property(b: &mut Builder, image: Value, name: &str) -> Value {
    let named = match b.computation(image) {
        Some((&Op::Buffer(id), _)) => Some(id),
        _ => None,
    };
    let interface = b.interface();
    let images =
        interface.buffer_ids().filter(|&id| named.map_or(interface.buffer(id).space == Space::Image, |it| it == id));
    let parameters: Vec<_> = images.map(|id| (id, format!("{}.{name}", interface.buffer(id).name))).collect();
    let mut value = b.compute(Op::Opaque(format!("image_{name}").into()), &[image], Type::I32);
    for (id, parameter) in parameters {
        let candidate = b.buffer(id);
        let own = named_parameter(b, &parameter, ParameterKind::Integer(32));
        let is_it = b.compare(Comparison::Equal, image, candidate);
        value = if named.is_some() { own } else { b.select(is_it, own, value) };
    }
    // SPIR-V counts formats and channel orders from 0.
    let least = u64::from(!matches!(name, "format" | "order"));
    let possible = b.compare_constant(Comparison::GreaterEqual(Sign::Signed), value, least);
    b.assume(possible);
    value
}

fn query(b: &mut Builder, r: &Request<'_>, names: &[&str]) -> Lowered {
    let image = r.scalar(0)?;
    let values: Vec<_> = names.iter().map(|name| property(b, image, name)).collect();
    r.fit(b, &values)
}

fn sizes(b: &mut Builder, r: &Request<'_>) -> Lowered {
    let (image, Kind::Image(ty)) = (r.scalar(0)?, r.operands[0].kind) else { return None };
    let dimensions = if ty.dim == CUBE { 2 } else { ty.dimensions() };
    let level = r.scalar(1).filter(|&level| b.constant_of(level) != Some(0));
    let mut values = Vec::new();
    for name in &["width", "height", "depth"][..dimensions] {
        let mut size = property(b, image, name);
        if let Some(level) = level {
            let halved = b.binary(BinaryOp::ShiftRight(Sign::Unsigned), size, level);
            size = b.binary_constant(BinaryOp::Max(Sign::Unsigned), halved, 1);
        }
        values.push(size);
    }
    if values.len() < r.results.len() {
        values.push(if ty.arrayed { property(b, image, "layers") } else { b.constant(Type::I32, 0) });
    }
    r.fit(b, &values)
}
