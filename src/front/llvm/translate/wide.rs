//! Arithmetic on integers of more than 64 bits, limb by limb. `None` leaves an operation unmodelled.

use super::Lanes;
use super::bits::{Bits, side_by_side};
use crate::flow::Builder;
use crate::ir::{BinaryOp, Comparison, Sign, Type, Value};

pub fn binary(builder: &mut Builder, op: BinaryOp, a: &[Value], b: &[Value]) -> Option<Lanes> {
    let types: Vec<_> = a.iter().map(|&limb| builder.type_of(limb)).collect();
    match (op, a, b) {
        (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, ..) => {
            Some(a.iter().zip(b).map(|(&a, &b)| builder.binary(op, a, b)).collect())
        }
        (BinaryOp::Add | BinaryOp::Sub, &[a_low, a_high], &[b_low, b_high]) => {
            let low = builder.binary(op, a_low, b_low);
            let (less, than) = if op == BinaryOp::Add { (low, a_low) } else { (a_low, b_low) };
            let carry = builder.compare(Comparison::Less(Sign::Unsigned), less, than);
            let carry = builder.convert(carry, Sign::Unsigned, types[1]);
            let high = builder.binary(op, a_high, b_high);
            Some(vec![low, builder.binary(op, high, carry)])
        }
        (BinaryOp::Mul, &[a_low, a_high], &[b_low, b_high]) => {
            let carried = builder.binary(BinaryOp::MulHigh(Sign::Unsigned), a_low, b_low);
            let mut high = builder.convert(carried, Sign::Unsigned, types[1]);
            for (upper, lower) in [(a_high, b_low), (b_high, a_low)] {
                if builder.constant_of(upper) != Some(0) {
                    let lower = builder.convert(lower, Sign::Unsigned, types[1]);
                    let product = builder.binary(BinaryOp::Mul, upper, lower);
                    high = builder.binary(BinaryOp::Add, high, product);
                }
            }
            Some(vec![builder.binary(BinaryOp::Mul, a_low, b_low), high])
        }
        (BinaryOp::ShiftLeft | BinaryOp::ShiftRight(_), _, [amount, upper @ ..]) => {
            let width: u32 = types.iter().map(|ty| ty.bits()).sum();
            let is_small = upper.iter().all(|&limb| builder.constant_of(limb) == Some(0));
            let amount = builder.constant_of(*amount).filter(|&amount| is_small && amount < width.into())?;
            Some(match op {
                BinaryOp::ShiftRight(sign) => window(builder, a, sign, amount, &types),
                _ => Bits::packed(builder, a, amount).cut(builder, &side_by_side(types, 0)),
            })
        }
        _ => None,
    }
}

/// The bits of an integer from `start` on, extended by `sign` as far as `types` reach.
pub fn window(builder: &mut Builder, limbs: &[Value], sign: Sign, start: u64, types: &[Type]) -> Lanes {
    let mut limbs = limbs.to_vec();
    if let (Sign::Signed, Some(top)) = (sign, limbs.last_mut()) {
        *top = builder.convert(*top, sign, Type::I64);
        let fill = builder.binary_constant(BinaryOp::ShiftRight(sign), *top, 63);
        limbs.extend(types.iter().map(|_| fill));
    }
    Bits::packed(builder, &limbs, 0).cut(builder, &side_by_side(types.iter().copied(), start))
}

/// The highest limbs that differ decide, and only the very highest have a sign.
pub fn compare(builder: &mut Builder, how: Comparison, a: &[Value], b: &[Value]) -> Option<Value> {
    let unsigned = match how {
        Comparison::Less(_) => Comparison::Less(Sign::Unsigned),
        Comparison::LessEqual(_) => Comparison::LessEqual(Sign::Unsigned),
        Comparison::Greater(_) => Comparison::Greater(Sign::Unsigned),
        Comparison::GreaterEqual(_) => Comparison::GreaterEqual(Sign::Unsigned),
        equality => equality,
    };
    a.iter().zip(b).enumerate().fold(None, |lower, (index, (&left, &right))| {
        let here = builder.compare(if index + 1 == a.len() { how } else { unsigned }, left, right);
        Some(lower.map_or(here, |lower| {
            let is_tied = builder.compare(Comparison::Equal, left, right);
            builder.select(is_tied, lower, here)
        }))
    })
}
