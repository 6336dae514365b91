//! Shorthands on [`Builder`] for the pure operations.

use super::Builder;
use crate::ir::*;

impl Builder {
    /// Keeps the bits that fit the type.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.compute(Op::Constant(bits & mask(ty.bits().clamp(1, 64))), &[], ty)
    }

    pub fn builtin(&mut self, builtin: Builtin) -> Value {
        self.compute(Op::Builtin(builtin), &[], Type::I32)
    }

    pub fn buffer(&mut self, buffer: BufferId) -> Value {
        self.compute(Op::Buffer(buffer), &[], Type::Pointer)
    }

    pub fn unknown(&mut self, what: &str, ty: Type) -> Value {
        self.compute(Op::Unknown(what.into()), &[], ty)
    }

    pub fn unknowns(&mut self, what: &str, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.unknown(what, ty)).collect()
    }

    /// Results that are each some function of the operands.
    pub fn opaque(&mut self, what: &str, operands: &[Value], results: &[Type]) -> Vec<Value> {
        let result = |(index, &ty)| {
            let name = if index == 0 { what.to_owned() } else { format!("{what}.{index}") };
            self.compute(Op::Opaque(name.into()), operands, ty)
        };
        results.iter().enumerate().map(result).collect()
    }

    /// The parameter `IMAGE.extent` if the kernel has one in the end, and otherwise the greatest `i32`.
    pub fn image_extent(&mut self, image: Value, extent: &str) -> Value {
        self.compute(Op::Opaque(format!("{}{extent}", super::EXTENT).into()), &[image], Type::I32)
    }

    /// Wraps.
    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.compute(Op::Binary(op, Flags::NONE), &[a, b], self.type_of(a))
    }

    pub fn binary_constant(&mut self, op: BinaryOp, a: Value, b: u64) -> Value {
        let b = self.constant(self.type_of(a), b);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, how: Comparison, a: Value, b: Value) -> Value {
        self.compute(Op::Compare(how), &[a, b], Type::BOOL)
    }

    pub fn compare_constant(&mut self, how: Comparison, a: Value, b: u64) -> Value {
        let b = self.constant(self.type_of(a), b);
        self.compare(how, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.binary_constant(BinaryOp::Xor, a, u64::MAX)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.compute(Op::Select, &[condition, if_true, if_false], self.type_of(if_true))
    }

    /// Converts between any two types: extends by `sign`, truncates, and passes to or from a pointer.
    pub fn convert(&mut self, value: Value, sign: Sign, to: Type) -> Value {
        self.convert_promising(value, sign, Flags::NONE, to)
    }

    /// As [`Self::convert`], with flags for a change of an integer's width.
    pub fn convert_promising(&mut self, value: Value, sign: Sign, flags: Flags, to: Type) -> Value {
        match (self.type_of(value), to) {
            (from, _) if from == to => value,
            (Type::Pointer, _) => {
                let address = self.compute(Op::ToInteger, &[value], Type::I64);
                self.convert(address, sign, to)
            }
            (_, Type::Pointer) => {
                let address = self.convert(value, sign, Type::I64);
                self.compute(Op::ToPointer, &[address], to)
            }
            (Type::Int(from), Type::Int(bits)) => {
                let cast = if from < bits { Cast::Extend(sign) } else { Cast::Truncate };
                self.compute(Op::Cast(cast, flags), &[value], to)
            }
        }
    }

    /// Moves `pointer` by `index * stride` bytes. The index is signed.
    pub fn offset(&mut self, pointer: Value, index: Value, stride: u64) -> Value {
        let index = self.convert(index, Sign::Signed, Type::I64);
        let bytes = if stride == 1 { index } else { self.binary_constant(BinaryOp::Mul, index, stride) };
        self.compute(Op::Offset, &[pointer, bytes], Type::Pointer)
    }

    pub fn offset_constant(&mut self, pointer: Value, bytes: u64) -> Value {
        let bytes = self.constant(Type::I64, bytes);
        self.offset(pointer, bytes, 1)
    }
}
