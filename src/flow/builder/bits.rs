//! Shorthands on [`Builder`] that join, split, shift and mask bits, as GPUs of every make do.

use super::Builder;
use crate::ir::BinaryOp::{And, Min, Or, ShiftLeft, ShiftRight, Sub};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{BinaryOp, Comparison, Sign, Type, Value};

impl Builder {
    /// Joins `parts` into one value, with the first in the lowest bits.
    pub fn pack(&mut self, parts: &[Value], ty: Type) -> Value {
        let mut whole = None;
        let mut position = 0;
        for &part in parts {
            let wide = self.convert(part, Unsigned, ty);
            whole = Some(whole.map_or(wide, |below| {
                let placed = self.binary_constant(ShiftLeft, wide, position);
                self.binary(Or, below, placed)
            }));
            position += u64::from(self.type_of(part).bits());
        }
        whole.unwrap_or_else(|| self.constant(ty, 0))
    }

    /// Splits a value into parts of `bits` bits, lowest first.
    pub fn unpack(&mut self, whole: Value, bits: u32) -> Vec<Value> {
        let parts = (0..self.type_of(whole).bits() / bits).map(|index| {
            let lowered = match index {
                0 => whole,
                _ => self.binary_constant(ShiftRight(Unsigned), whole, (index * bits).into()),
            };
            self.convert(lowered, Unsigned, Type::Int(bits))
        });
        parts.collect()
    }

    /// Shifts as the hardware does: an amount past the width shifts every bit out.
    pub fn shift_out(&mut self, how: BinaryOp, value: Value, amount: Value) -> Value {
        let ty = self.type_of(value);
        let width = u64::from(ty.bits());
        if let Some(amount) = self.constant_of(amount).filter(|&amount| amount < width) {
            return self.binary_constant(how, value, amount);
        }
        let fits = self.compare_constant(Comparison::Less(Unsigned), amount, width);
        let amount = self.convert(amount, Unsigned, ty);
        let shifted = self.binary(how, value, amount);
        let emptied =
            if how == ShiftRight(Signed) { self.binary_constant(how, value, width - 1) } else { self.constant(ty, 0) };
        self.select(fits, shifted, emptied)
    }

    /// A value of type `ty` whose lowest `count` bits are set.
    pub fn low_ones(&mut self, count: Value, ty: Type) -> Value {
        let ones = self.constant(ty, u64::MAX);
        let above = self.shift_out(ShiftLeft, ones, count);
        self.not(above)
    }

    /// Extends the lowest `count` bits of `value` over the others.
    pub fn extend_low_bits(&mut self, value: Value, count: Value, sign: Sign) -> Value {
        let ty = self.type_of(value);
        if sign == Unsigned {
            let kept = self.low_ones(count, ty);
            return self.binary(And, value, kept);
        }
        let width = self.constant(self.type_of(count), ty.bits().into());
        let count = self.binary(Min(Unsigned), count, width);
        let spare = self.binary(Sub, width, count);
        let raised = self.shift_out(ShiftLeft, value, spare);
        self.shift_out(ShiftRight(Signed), raised, spare)
    }

    /// The same value, as the result of moving bits about. `overflow` starts afresh at a minimum, and so does not take
    /// the shifts that spell such an operation for the kernel's own arithmetic.
    pub fn rearranged(&mut self, value: Value) -> Value {
        match self.type_of(value) {
            Type::I32 => self.binary_constant(BinaryOp::Min(Sign::Unsigned), value, u32::MAX.into()),
            _ => value,
        }
    }
}
