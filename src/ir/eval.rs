//! What the pure operations compute on concrete bits. Constant folding and replay both use it.

use super::{BinaryOp, Cast, Comparison, Flags, Op, Sign, UnaryOp};

/// The result of an operation on known operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Evaluated {
    pub bits: u64,
    /// A flag's promise was broken. `bits` is what the hardware would give.
    pub poison: bool,
}

pub fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

pub fn sign_extend(bits: u64, width: u32) -> i64 {
    ((bits << (64 - width)) as i64) >> (64 - width)
}

/// Applies `op` to operands given as `(bits, width)`. `None` if the operands do not decide the result.
pub fn evaluate(op: &Op, operands: &[(u64, u32)], width: u32) -> Option<Evaluated> {
    let (bits, poison) = match (op, operands) {
        (Op::Constant(bits), []) => (*bits, false),
        (Op::Binary(op, flags), &[(a, _), (b, _)]) => binary(*op, *flags, a, b, width)?,
        (Op::Compare(how), &[(a, from), (b, _)]) => (compare(*how, a, b, from).into(), false),
        (Op::Unary(op), &[(a, _)]) => (unary(*op, a, width), false),
        (Op::Cast(how, flags), &[(a, from)]) => cast(*how, *flags, a, from, width),
        (Op::Select, &[(condition, _), (a, _), (b, _)]) => (if condition != 0 { a } else { b }, false),
        (Op::Offset, &[(a, _), (b, _)]) => (a.wrapping_add(b), false),
        (Op::ToInteger | Op::ToPointer | Op::Freeze, &[(a, _)]) => (a, false),
        (Op::PoisonUnless, &[(a, _), (condition, _)]) => (a, condition == 0),
        (Op::Float(op), _) => (op.evaluate(operands, width)?, false),
        _ => return None,
    };
    Some(Evaluated { bits: bits & mask(width), poison })
}

/// The number that these bits stand for.
pub fn read(sign: Sign, bits: u64, width: u32) -> i128 {
    match sign {
        Sign::Signed => sign_extend(bits, width).into(),
        Sign::Unsigned => bits.into(),
    }
}

fn binary(op: BinaryOp, flags: Flags, a: u64, b: u64, width: u32) -> Option<(u64, bool)> {
    let operands = |sign| (read(sign, a, width), read(sign, b, width));
    let wrapping = |bits: u64, exactly: &dyn Fn(i128, i128) -> Option<i128>| {
        let wraps = |sign| {
            let (a, b) = operands(sign);
            exactly(a, b) != Some(read(sign, bits & mask(width), width))
        };
        (bits, flags.nsw && wraps(Sign::Signed) || flags.nuw && wraps(Sign::Unsigned))
    };
    let overflows_division = |a: i128, b: i128| b == -1 && a == -(1 << (width - 1));
    let shift = (b < width.into()).then_some(b);
    Some(match op {
        BinaryOp::Add => wrapping(a.wrapping_add(b), &i128::checked_add),
        BinaryOp::Sub => wrapping(a.wrapping_sub(b), &i128::checked_sub),
        BinaryOp::Mul => wrapping(a.wrapping_mul(b), &i128::checked_mul),
        BinaryOp::ShiftLeft => wrapping(a << shift?, &|a, _| a.checked_mul(1 << b)),
        BinaryOp::ShiftRight(sign) => ((operands(sign).0 >> shift?) as u64, flags.exact && !a.is_multiple_of(1 << b)),
        BinaryOp::MulHigh(sign) => {
            let (a, b) = operands(sign);
            ((a.wrapping_mul(b) >> width) as u64, false)
        }
        BinaryOp::Div(sign) => {
            let (a, b) = operands(sign);
            (a.checked_div(b)? as u64, flags.exact && a % b != 0 || overflows_division(a, b))
        }
        BinaryOp::Rem(sign) => {
            let (a, b) = operands(sign);
            (a.checked_rem(b)? as u64, overflows_division(a, b))
        }
        BinaryOp::And => (a & b, false),
        BinaryOp::Or => (a | b, flags.exact && a & b != 0),
        BinaryOp::Xor => (a ^ b, false),
        BinaryOp::Min(sign) => (if compare(Comparison::Less(sign), a, b, width) { a } else { b }, false),
        BinaryOp::Max(sign) => (if compare(Comparison::Less(sign), a, b, width) { b } else { a }, false),
    })
}

fn compare(how: Comparison, a: u64, b: u64, width: u32) -> bool {
    let order = |sign| read(sign, a, width).cmp(&read(sign, b, width));
    match how {
        Comparison::Equal => a == b,
        Comparison::NotEqual => a != b,
        Comparison::Less(sign) => order(sign).is_lt(),
        Comparison::LessEqual(sign) => order(sign).is_le(),
        Comparison::Greater(sign) => order(sign).is_gt(),
        Comparison::GreaterEqual(sign) => order(sign).is_ge(),
    }
}

fn unary(op: UnaryOp, a: u64, width: u32) -> u64 {
    match op {
        UnaryOp::CountOnes => a.count_ones().into(),
        UnaryOp::LeadingZeros => (a.leading_zeros() - (64 - width)).into(),
        UnaryOp::TrailingZeros => a.trailing_zeros().min(width).into(),
        UnaryOp::ReverseBits => a.reverse_bits() >> (64 - width),
    }
}

fn cast(how: Cast, flags: Flags, a: u64, from: u32, to: u32) -> (u64, bool) {
    match how {
        Cast::Extend(sign) => (read(sign, a, from) as u64, flags.nuw && sign_extend(a, from) < 0),
        Cast::Truncate => {
            let changes = |sign| read(sign, a & mask(to), to) != read(sign, a, from);
            (a, flags.nsw && changes(Sign::Signed) || flags.nuw && changes(Sign::Unsigned))
        }
    }
}
