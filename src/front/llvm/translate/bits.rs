//! Cuts the bits of some scalars into others, for casts between types whose lanes do not line up.

use super::Lanes;
use crate::flow::Builder;
use crate::front::llvm::types::Lane;
use crate::ir::{BinaryOp, Sign, Type, Value};

/// Scalars at their offsets in one string of bits, in ascending order. Bits that none of them covers are 0.
pub struct Bits(Vec<(Lane, Value)>);

impl Bits {
    pub fn new(layout: &[Lane], values: &[Value]) -> Self {
        Self(layout.iter().copied().zip(values.iter().copied()).collect())
    }

    /// The integers side by side, the first at `start`.
    pub fn packed(builder: &Builder, values: &[Value], start: u64) -> Self {
        Self::new(&side_by_side(values.iter().map(|&value| builder.type_of(value)), start), values)
    }

    pub fn cut(&self, builder: &mut Builder, layout: &[Lane]) -> Lanes {
        layout.iter().map(|&lane| self.lane(builder, lane)).collect()
    }

    fn lane(&self, builder: &mut Builder, wanted: Lane) -> Value {
        let end = |lane: &Lane| lane.offset + u64::from(lane.bits);
        let first = self.0.partition_point(|(lane, _)| end(lane) <= wanted.offset);
        let ty = Type::Int(wanted.bits);
        let mut whole = None;
        for &(lane, value) in self.0[first..].iter().take_while(|(lane, _)| lane.offset < end(&wanted)) {
            if (lane.offset, lane.bits) == (wanted.offset, wanted.bits) {
                return builder.convert(value, Sign::Unsigned, wanted.ty);
            }
            let value = builder.convert(value, Sign::Unsigned, Type::Int(lane.bits));
            let value = shift(builder, BinaryOp::ShiftRight(Sign::Unsigned), value, wanted.offset, lane.offset);
            let value = builder.convert(value, Sign::Unsigned, ty);
            let value = shift(builder, BinaryOp::ShiftLeft, value, lane.offset, wanted.offset);
            whole = Some(whole.map_or(value, |lower| builder.binary(BinaryOp::Or, lower, value)));
        }
        let whole = whole.unwrap_or_else(|| builder.constant(ty, 0));
        builder.convert(whole, Sign::Unsigned, wanted.ty)
    }
}

/// Shifts by as much as `from` exceeds `to`.
fn shift(builder: &mut Builder, op: BinaryOp, value: Value, from: u64, to: u64) -> Value {
    if from > to { builder.binary_constant(op, value, from - to) } else { value }
}

pub fn side_by_side(types: impl IntoIterator<Item = Type>, start: u64) -> Vec<Lane> {
    let place = |next: &mut u64, ty: Type| {
        let offset = std::mem::replace(next, *next + u64::from(ty.bits()));
        Some(Lane { ty, offset, bits: ty.bits(), is_float: false })
    };
    types.into_iter().scan(start, place).collect()
}
