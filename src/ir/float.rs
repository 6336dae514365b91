//! Floating-point operations: uninterpreted in proofs, unless every operand is a constant, concrete in replay.
//!
//! The width picks the IEEE format (16, 32 or 64 bits). Other formats use `Op::Opaque`.

use super::{Sign, mask, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    /// `a * b + c`.
    MulAdd,
    Min,
    Max,
    Pow,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Halves go away from 0.
    Round,
    RoundEven,
    Exp,
    Exp2,
    Log,
    Log2,
    Sin,
    Cos,
    Tanh,
    Compare(FloatCompare),
    /// To the float format of the result's width.
    Resize,
    FromInteger(Sign),
    /// Truncates. Out of range, the result is unknown.
    ToInteger(Sign),
}

/// The outcomes for which a comparison is true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatCompare {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
}

impl FloatCompare {
    /// Reads the usual predicate names: `olt`, `uge`, `one`, `ord`, `uno`, `true` and so on.
    pub fn named(name: &str) -> Option<Self> {
        let (unordered, relation) = match name {
            "true" => (true, "rd"),
            "false" => (false, "no"),
            _ => (name.strip_prefix('u')).map_or((false, name.strip_prefix('o').unwrap_or("")), |rest| (true, rest)),
        };
        let (less, equal, greater) = match relation {
            "eq" => (false, true, false),
            "ne" => (true, false, true),
            "lt" => (true, false, false),
            "le" => (true, true, false),
            "gt" => (false, false, true),
            "ge" => (false, true, true),
            "rd" => (true, true, true),
            "no" => (false, false, false),
            _ => return None,
        };
        Some(Self { less, equal, greater, unordered })
    }

    fn holds(self, a: f64, b: f64) -> bool {
        a.partial_cmp(&b)
            .map_or(self.unordered, |order| [self.less, self.equal, self.greater][(order as i8 + 1) as usize])
    }
}

impl FloatOp {
    /// What is taken for granted where one of these stands for a faster and rougher operation.
    pub const APPROXIMATIONS_ARE_EXACT: &str = "fast float operations are exact";

    pub(super) fn evaluate(self, operands: &[(u64, u32)], width: u32) -> Option<u64> {
        let operand = |index: usize| operands.get(index).and_then(|&(bits, width)| Self::decode(bits, width));
        if let (Self::FromInteger(sign), &[(bits, from)]) = (self, operands) {
            let whole = if sign == Sign::Signed { i128::from(sign_extend(bits, from)) } else { bits.into() };
            // Going through f64 would round a large integer twice.
            return Self::encode(if width == 32 { (whole as f32).into() } else { whole as f64 }, width);
        }
        let a = operand(0)?;
        let result = match self {
            Self::Compare(outcomes) => return Some(outcomes.holds(a, operand(1)?).into()),
            Self::ToInteger(sign) => return to_integer(a, sign, width),
            Self::FromInteger(_) => return None,
            Self::Add => a + operand(1)?,
            Self::Sub => a - operand(1)?,
            Self::Mul => a * operand(1)?,
            Self::Div => a / operand(1)?,
            Self::Rem => a % operand(1)?,
            Self::MulAdd => a.mul_add(operand(1)?, operand(2)?),
            Self::Min => a.min(operand(1)?),
            Self::Max => a.max(operand(1)?),
            Self::Pow => a.powf(operand(1)?),
            Self::Negate => -a,
            Self::Abs => a.abs(),
            Self::Sqrt => a.sqrt(),
            Self::Floor => a.floor(),
            Self::Ceil => a.ceil(),
            Self::Trunc => a.trunc(),
            Self::Round => a.round(),
            Self::RoundEven => a.round_ties_even(),
            Self::Exp => a.exp(),
            Self::Exp2 => a.exp2(),
            Self::Log => a.ln(),
            Self::Log2 => a.log2(),
            Self::Sin => a.sin(),
            Self::Cos => a.cos(),
            Self::Tanh => a.tanh(),
            Self::Resize => a,
        };
        Self::encode(result, width)
    }

    pub fn decode(bits: u64, width: u32) -> Option<f64> {
        match width {
            16 => Some(half::f16::from_bits(bits as u16).into()),
            32 => Some(f32::from_bits(bits as u32).into()),
            64 => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn encode(value: f64, width: u32) -> Option<u64> {
        match width {
            16 => Some(half::f16::from_f64(value).to_bits().into()),
            32 => Some((value as f32).to_bits().into()),
            64 => Some(value.to_bits()),
            _ => None,
        }
    }
}

fn to_integer(value: f64, sign: Sign, width: u32) -> Option<u64> {
    let whole = value as i128;
    let least = if sign == Sign::Signed { -(1 << (width - 1)) } else { 0 };
    (!value.is_nan() && (least..=least + i128::from(mask(width))).contains(&whole)).then_some(whole as u64)
}
