//! What becomes of an access that lies outside an image.

use crate::flow::{Builder, Subject};
use crate::ir::*;

/// The parameters that hold an image's extent along `x`, `y` and `z`.
const EXTENTS: [&str; 3] = ["width", "height", "depth"];

/// Masks the access off where it is outside. A far edge is known only if the kernel asks for it.
pub fn dropped_outside(b: &mut Builder, access: Access) -> Access {
    let Some(texel) = access.texel else { return access };
    let mut mask = access.mask;
    for (coordinate, extent) in texel.into_iter().zip(EXTENTS) {
        if b.constant_of(coordinate) == Some(0) {
            continue;
        }
        let end = b.image_extent(access.pointer, extent);
        let is_past_start = b.compare_constant(Comparison::GreaterEqual(Sign::Signed), coordinate, 0);
        let is_before_end = b.compare(Comparison::Less(Sign::Signed), coordinate, end);
        let is_inside = b.binary(BinaryOp::And, is_past_start, is_before_end);
        mask = Some(mask.map_or(is_inside, |mask| b.binary(BinaryOp::And, mask, is_inside)));
    }
    Access { mask, ..access }
}

/// Moves negative coordinates to the near edge.
pub fn clamp(b: &mut Builder, texel: &mut Texel) {
    for coordinate in &mut texel[..EXTENTS.len()] {
        *coordinate = b.binary_constant(BinaryOp::Max(Sign::Signed), *coordinate, 0);
        b.caveat(Subject::Value(*coordinate), "no clamped access lies past the far edge of its surface");
    }
}
