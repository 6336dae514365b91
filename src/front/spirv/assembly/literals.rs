//! The words that numbers and the names of enumerants stand for.

use rspirv::grammar::OperandKind;

use crate::front::spirv::grammar::under_any_vendor;
use crate::ir::FloatOp;

/// Stands for a name that is newer than the grammar, or of a kind that no meaning depends on.
pub const UNKNOWN: u32 = 0x4000_0000;

pub fn enumerant(kind: OperandKind, text: &str) -> u32 {
    macro_rules! kinds {
        (values: $($value:ident)*; masks: $($mask:ident)*) => {
            match kind {
                $(OperandKind::$value => {
                    under_any_vendor(text, |name| name.parse::<spirv::$value>().ok()).map_or(UNKNOWN, |it| it as u32)
                })*
                $(OperandKind::$mask => {
                    let bits = spirv::$mask::all().iter_names().map(|(name, bit)| (name, bit.bits()));
                    mask(text, &bits.collect::<Vec<_>>())
                })*
                OperandKind::Dim => {
                    let parsed = text.parse::<spirv::Dim>().or_else(|()| format!("Dim{text}").parse());
                    parsed.map_or(UNKNOWN, |it| it as u32)
                }
                _ => UNKNOWN,
            }
        };
    }
    kinds! {
        values: AddressingModel BuiltIn Decoration ExecutionMode ExecutionModel FPRoundingMode
            FunctionParameterAttribute GroupOperation LinkageType MemoryModel SamplerAddressingMode SamplerFilterMode
            SourceLanguage StorageClass;
        masks: FunctionControl ImageOperands MemoryAccess
    }
}

/// The crate spells `ConstOffset` as `CONST_OFFSET`.
fn mask(text: &str, bits: &[(&str, u32)]) -> u32 {
    let find = |name: &str| bits.iter().find(|(known, _)| known.replace('_', "").eq_ignore_ascii_case(name));
    let bit = |name| under_any_vendor(name, find).map_or(UNKNOWN, |&(_, bit)| bit);
    text.split('|').filter(|&name| name != "None").map(bit).fold(0, |all, bit| all | bit)
}

/// Signed or unsigned, as long as it fits the width.
pub fn integer(text: &str, width: u32) -> Option<u64> {
    let (is_negative, digits) = split_sign(text);
    let magnitude = match hexadecimal(digits) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None if digits.starts_with('0') => u64::from_str_radix(digits, 8),
        None => digits.parse(),
    };
    let magnitude = magnitude.ok().filter(|it| it.checked_shr(width).is_none_or(|excess| excess == 0))?;
    Some(if is_negative { magnitude.wrapping_neg() } else { magnitude })
}

pub fn float(text: &str, width: u32) -> Option<u64> {
    let (is_negative, digits) = split_sign(text);
    let magnitude = match hexadecimal(digits) {
        Some(digits) => hexadecimal_float(digits, width)?,
        None if width == 32 => digits.parse::<f32>().ok()?.to_bits().into(),
        None => FloatOp::encode(digits.parse().ok()?, width)?,
    };
    Some(magnitude | u64::from(is_negative) << (width - 1))
}

/// Infinities and NaNs are written as if the largest exponent were an ordinary one: `0x1.8p+128`.
fn hexadecimal_float(text: &str, width: u32) -> Option<u64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u64::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let mantissa = digits as f64 / 16f64.powi(fraction.len() as i32);
    let exponent = exponent.parse::<i32>().ok()?;
    let infinity = FloatOp::encode(f64::INFINITY, width)?;
    if exponent == 1 << (infinity.count_ones() - 1) && (1.0..2.0).contains(&mantissa) {
        return Some(infinity | ((mantissa - 1.0) * 2f64.powi(infinity.trailing_zeros() as i32)) as u64);
    }
    // In two steps, since the power alone may be too small for a double.
    FloatOp::encode(mantissa * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2), width)
}

fn split_sign(text: &str) -> (bool, &str) {
    text.strip_prefix('-').map_or((false, text.strip_prefix('+').unwrap_or(text)), |digits| (true, digits))
}

fn hexadecimal(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_keep_their_bits() {
        assert_eq!(float("-0x1p+128", 32), Some(0xff80_0000));
        assert_eq!(float("0x1.8p+128", 32), Some(0x7fc0_0000));
        assert_eq!(float("0x1.8p+0", 16), Some(0x3e00));
        assert_eq!(float("0x1p-1074", 64), Some(1));
        assert_eq!(float("0.100000001", 32), Some(0.1f32.to_bits().into()));
    }

    #[test]
    fn integers_must_fit() {
        assert_eq!(integer("-4", 32).map(|it| it as u32), Some(-4i32 as u32));
        assert_eq!(integer("0xffffffffff", 64), Some(0xff_ffff_ffff));
        assert_eq!(integer("4294967296", 32), None);
    }

    #[test]
    fn masks_take_older_names() {
        assert_eq!(enumerant(OperandKind::ImageOperands, "Lod|ConstOffset|NonPrivateTexelKHR"), 0x2 | 0x8 | 0x400);
    }
}
