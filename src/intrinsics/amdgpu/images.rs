//! The image intrinsics, whose operands all follow from the words of the name.
//!
//! A kernel holds an image as a descriptor of eight words. The first stands for the image, as its 32-bit address.

use super::memory::update;
use crate::flow::Builder;
use crate::intrinsics::edges::dropped_outside;
use crate::intrinsics::intrinsic::{Row, pure, unknown};
use crate::intrinsics::table::row;
use crate::intrinsics::{Call, Lowered};
use crate::ir::*;

pub const DESCRIPTOR_WORDS: usize = 8;

pub(super) const ROWS: &[Row] = &[
    row("image.load.*", "load of one texel", |b, call| {
        let access = Layout::of(call)?.texel(b, call)?;
        load(b, call, access)
    }),
    row("image.store.*", "store of one whole texel, whatever the channel mask", |b, call| {
        let access = Layout::of(call)?.texel(b, call)?;
        let access = dropped_outside(b, access);
        b.effect(Action::Store(access, call.lanes(0)?.into()));
        Some(Vec::new())
    }),
    row("image.atomic.*", "a relaxed atomic update of one texel, at device scope", |b, call| {
        let layout = Layout::of(call)?;
        let access = Access { atomic: Some(Atomicity::RELAXED), ..layout.texel(b, call)? };
        let access = dropped_outside(b, access);
        update(b, call, access, &call.arguments[..layout.data])
    }),
    row("image.sample.* image.gather4.*", "load of any texel", |b, call| {
        let layout = Layout::of(call)?;
        let access = layout.sampled(b, call)?;
        load(b, call, access)
    }),
    row("image.msaa.load.*", "load of four samples of one texel", |b, call| {
        let access = Layout::of(call)?.texel(b, call)?;
        let [x, y, z, level, sample] = access.texel?;
        let first = b.binary_constant(BinaryOp::And, sample, !3);
        for index in 0..4 {
            let texel = Some([x, y, z, level, b.binary_constant(BinaryOp::Add, first, index)]);
            b.emit(Action::Load(Access { texel, ..access.clone() }), &[Type::I32]);
        }
        unknown(b, call)
    }),
    row("image.getresinfo.*", "a function of the descriptor", pure),
    row("image.getlod.*", "unknown: it depends on other lanes", unknown),
];

/// Each dimension's name, the places in a [`Texel`] of its coordinates, and its gradients.
const DIMENSIONS: &[(&str, &[usize], usize)] = &[
    ("1d", &[0], 2),
    ("2d", &[0, 1], 4),
    ("3d", &[0, 1, 2], 6),
    ("cube", &[0, 1, 2], 4),
    ("1darray", &[0, 2], 2),
    ("2darray", &[0, 1, 2], 4),
    ("2dmsaa", &[0, 1, 4], 0),
    ("2darraymsaa", &[0, 1, 2, 4], 0),
];
const LEVEL: usize = 3;

/// The positions of the operands: `data, dmask, offset, bias, depth, gradients, coordinates, level, descriptor`.
struct Layout {
    data: usize,
    coordinates: usize,
    places: &'static [usize],
    descriptor: usize,
}

impl Layout {
    fn of(call: &Call<'_>) -> Option<Self> {
        let &(_, places, gradients) = DIMENSIONS.iter().find(|(name, ..)| call.has_word(name))?;
        let count = |words: &[&str]| words.iter().filter(|word| call.has_word(word)).count();
        let data = count(&["store", "atomic", "cmpswap"]);
        let dmask = 1 - count(&["atomic"]);
        let coordinates = data + dmask + count(&["o", "b", "c"]) + gradients * count(&["d", "cd"]);
        Some(Self { data, coordinates, places, descriptor: coordinates + places.len() + count(&["mip", "l", "cl"]) })
    }

    fn image(&self, b: &mut Builder, call: &Call<'_>) -> Option<Access> {
        let words = call.lanes(self.descriptor).filter(|words| words.len() >= DESCRIPTOR_WORDS / 2)?;
        Some(Access::plain(b.convert(words[0], Sign::Unsigned, Type::Pointer)))
    }

    fn texel(&self, b: &mut Builder, call: &Call<'_>) -> Option<Access> {
        let mut texel = [b.constant(Type::I32, 0); 5];
        for (position, &place) in (self.coordinates..self.descriptor).zip(self.places.iter().chain([&LEVEL])) {
            texel[place] = b.convert(call.scalar(position)?, Sign::Unsigned, Type::I32);
        }
        Some(Access { texel: Some(texel), ..self.image(b, call)? })
    }

    /// The host's sampler decides which texel the coordinates mean, so it can be any of the image's.
    fn sampled(&self, b: &mut Builder, call: &Call<'_>) -> Option<Access> {
        let mut texel = [b.constant(Type::I32, 0); 5];
        for &place in self.places.iter().chain((!call.has_word("lz")).then_some(&LEVEL)) {
            texel[place] = b.compute(Op::Any, &[], Type::I32);
        }
        Some(Access { texel: Some(texel), ..self.image(b, call)? })
    }
}

/// Only a load of the leading channels gives what a store put there.
fn load(b: &mut Builder, call: &Call<'_>, access: Access) -> Lowered {
    if call.results.is_empty() {
        b.emit(Action::Load(access), &[Type::I32]);
        return Some(Vec::new());
    }
    let is_plain =
        call.has_word("load") && call.immediate(b, 0).is_some_and(|dmask| dmask & dmask.wrapping_add(1) == 0);
    let loaded = b.emit(Action::Load(access), call.results).to_vec();
    if is_plain { Some(loaded) } else { unknown(b, call) }
}

/// The first `count` words of the descriptor of a new image, which the host passes as this parameter.
pub fn declare(b: &mut Builder, name: &str, position: &str, count: usize) -> Vec<Value> {
    let buffer = b.add_buffer(Buffer { address_bits: 32, ..Buffer::new(name, Space::Image) });
    let position = Some(position.to_owned());
    let kind = ParameterKind::Buffer(buffer);
    let image = b.add_parameter(Parameter { name: name.to_owned(), position, kind, is_unsigned: false });
    let mut words = vec![b.convert(image, Sign::Unsigned, Type::I32)];
    words.extend((1..count).map(|index| b.compute(Op::Opaque(format!("{name}.{index}").into()), &[], Type::I32)));
    words
}
