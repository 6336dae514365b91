//! Integer and floating-point literals, as the bits that they stand for.

use crate::front::llvm::types::Kind;
use crate::ir::FloatOp;

/// `None` if the text is no number of that type. `Some(None)` if it is one whose bits are not worked out.
pub fn bits(text: &str, kind: &Kind) -> Option<Option<i128>> {
    match *kind {
        Kind::Integer(width) => integer(text, width),
        Kind::Float { bits, is_ieee } => float(text, bits, is_ieee),
        _ => None,
    }
}

fn hexadecimal(digits: &str) -> Option<i128> {
    u128::from_str_radix(digits, 16).ok().map(|bits| bits as i128)
}

fn integer(text: &str, width: u32) -> Option<Option<i128>> {
    if let Some(digits) = text.strip_prefix("u0x") {
        return Some(hexadecimal(digits).filter(|&bits| bits >= 0 || width <= 128));
    }
    if let Some(digits) = text.strip_prefix("s0x") {
        return Some(
            hexadecimal(digits).map(|bits| bits << (bits.leading_zeros() % 128) >> (bits.leading_zeros() % 128)),
        );
    }
    let digits = text.trim_start_matches(['-', '+']);
    let unsigned = || text.parse::<u128>().ok().filter(|_| width <= 128).map(|bits| bits as i128);
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok().or_else(unsigned))
}

fn float(text: &str, width: u32, is_ieee: bool) -> Option<Option<i128>> {
    if let Some(digits) = ["f0x", "0xH", "0xR"].iter().find_map(|prefix| text.strip_prefix(prefix)) {
        return hexadecimal(digits).map(Some);
    }
    let value = match text.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16)) {
        Some(Ok(bits)) => f64::from_bits(bits),
        _ if text.contains("nan") => f64::NAN,
        _ if text.contains("0x") => return Some(None),
        _ => text.parse().ok()?,
    };
    let bits = match (is_ieee, width) {
        (true, _) => FloatOp::encode(value, width),
        (false, 16) => Some(half::bf16::from_f64(value).to_bits().into()),
        (false, _) => None,
    };
    Some(bits.map(i128::from))
}
