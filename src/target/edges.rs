//! What becomes of an access that lies outside an image.

use crate::flow::{Builder, Subject};
use crate::ir::*;

/// The parameters that hold an image's extent along `x`, `y` and `z`.
const EXTENTS: [&str; 3] = ["width", "height", "depth"];

/// Masks the access off where it is outside. A far edge is known only once the kernel has asked for it.
pub fn dropped_outside(b: &mut Builder, access: Access) -> Access {
    let Some(texel) = access.texel else { return access };
    let mut mask = access.mask;
    for (coordinate, extent) in texel.into_iter().zip(EXTENTS) {
        let is_inside = match extent_of(b, access.pointer, extent) {
            _ if b.constant_of(coordinate) == Some(0) => continue,
            Some(size) => b.compare(Comparison::Less(Sign::Unsigned), coordinate, size),
            None => b.compare_constant(Comparison::GreaterEqual(Sign::Signed), coordinate, 0),
        };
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

fn extent_of(b: &mut Builder, image: Value, extent: &str) -> Option<Value> {
    let (&Op::Buffer(image), _) = b.computation(image)? else { return None };
    let name = format!("{}.{extent}", b.interface().buffer(image).name);
    let index = b.interface().parameters.iter().position(|it| it.name == name && it.position.is_none())?;
    Some(b.compute(Op::Parameter(ParameterId::new(index)), &[], Type::I32))
}
