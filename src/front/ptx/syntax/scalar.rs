//! The types that declarations and opcodes name.

use crate::ir::{Sign, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub bits: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Untyped bits and predicates count as unsigned.
    Integer(Sign),
    Float,
    /// Several numbers in one, or a float that is not of an IEEE format.
    Packed,
    /// A texture, surface or sampler.
    Handle,
}

impl Scalar {
    pub const PREDICATE: Self = Self::unsigned(1);
    pub const U32: Self = Self::unsigned(32);
    pub const U64: Self = Self::unsigned(64);

    pub const fn unsigned(bits: u32) -> Self {
        Self { bits, kind: Kind::Integer(Sign::Unsigned) }
    }

    pub fn named(word: &str) -> Option<Self> {
        let (kind, bits) = match word {
            "pred" => return Some(Self::PREDICATE),
            "b128" => return Some(Self::unsigned(128)),
            "texref" | "surfref" | "samplerref" => (Kind::Handle, 64),
            "e2m1x2" => (Kind::Packed, 8),
            "bf16" | "e4m3x2" | "e5m2x2" | "e2m3x2" | "e3m2x2" | "ue8m0x2" => (Kind::Packed, 16),
            "f16x2" | "bf16x2" | "tf32" | "u16x2" | "s16x2" => (Kind::Packed, 32),
            "f32x2" => (Kind::Packed, 64),
            _ => match word.split_at_checked(1)? {
                ("b" | "u", bits @ ("8" | "16" | "32" | "64")) => (Kind::Integer(Sign::Unsigned), bits.parse().ok()?),
                ("s", bits @ ("8" | "16" | "32" | "64")) => (Kind::Integer(Sign::Signed), bits.parse().ok()?),
                ("f", bits @ ("16" | "32" | "64")) => (Kind::Float, bits.parse().ok()?),
                _ => return None,
            },
        };
        Some(Self { bits, kind })
    }

    /// The lanes that a word such as `v4` asks for.
    pub fn lanes_named(word: &str) -> Option<usize> {
        [("v2", 2), ("v4", 4), ("v8", 8)].iter().find(|row| row.0 == word).map(|row| row.1)
    }

    /// No value has more than 64 bits, so 128 are two lanes.
    pub fn in_lanes(self, lanes: usize) -> (Self, usize) {
        if self.bits == 128 { (Self::U64, 2 * lanes) } else { (self, lanes) }
    }

    pub fn ty(self) -> Type {
        Type::Int(self.bits.min(64))
    }

    /// `None` unless it is one integer.
    pub fn sign(self) -> Option<Sign> {
        if let Kind::Integer(sign) = self.kind { Some(sign) } else { None }
    }

    /// How it fills a wider register.
    pub fn extension(self) -> Sign {
        self.sign().unwrap_or(Sign::Unsigned)
    }
}
