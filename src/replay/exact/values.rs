//! The pure operations of an exact run. A result is known only if it is the same wherever buffers lie.

use crate::ir::{BinaryOp, Builtin, Op, Value};
use crate::replay::machine::Machine;
use crate::replay::memory::{Cell, Definedness};

impl Machine<'_> {
    /// Poison becomes unknown, which covers the runs that count.
    pub(super) fn compute_exactly(&mut self, op: &Op, operands: &[Value], result: Value) -> Cell {
        if let Some(settled) = self.short_circuit(op, operands, result) {
            return settled;
        }
        let cell = if self.is_fixed(op, operands, result) { self.compute(op, operands, result) } else { Cell::UNKNOWN };
        if cell.definedness == Definedness::Known { cell } else { Cell::UNKNOWN }
    }

    fn short_circuit(&self, op: &Op, operands: &[Value], result: Value) -> Option<Cell> {
        let settling = match op {
            Op::Binary(BinaryOp::And, _) if self.bits(result) == 1 => 0,
            Op::Binary(BinaryOp::Or, _) if self.bits(result) == 1 => 1,
            _ => return None,
        };
        operands.iter().any(|operand| self.get(*operand).known() == Some(settling)).then(|| Cell::of(settling))
    }

    /// Whether known operands give a result that no input can change, or an address that only moves with its buffer.
    fn is_fixed(&mut self, op: &Op, operands: &[Value], result: Value) -> bool {
        let setting = self.exact().setting;
        let buffer_of = |operand: &Value| self.get(*operand).provenance.buffer();
        let addresses = operands.iter().filter_map(buffer_of).count();
        let is_first_alone = addresses == 0 || addresses == 1 && buffer_of(&operands[0]).is_some();
        match op {
            Op::Constant(_) | Op::Buffer(_) | Op::Select | Op::Freeze | Op::ToInteger | Op::ToPointer => true,
            Op::Parameter(id) => setting.fixed_arguments[id.index()],
            Op::Builtin(Builtin::BlockId(axis)) => {
                setting.is_whole_launch
                    || setting.fixed_grid[*axis as usize] && self.input.geometry.grid[*axis as usize] == 1
            }
            Op::Builtin(Builtin::GridSize(axis)) => setting.fixed_grid[*axis as usize],
            Op::Builtin(Builtin::Dimensions) => setting.fixed_grid == [true; 3],
            Op::Builtin(_) => true,
            Op::Offset | Op::Binary(BinaryOp::Add, _) => addresses <= 1,
            Op::Binary(BinaryOp::Sub, _) | Op::PoisonUnless => is_first_alone,
            Op::Cast(..) => buffer_of(&operands[0]).is_none_or(|buffer| {
                self.program.kernel.interface.buffer(buffer).address_bits
                    <= self.bits(result).min(self.bits(operands[0]))
            }),
            Op::Binary(..) | Op::Compare(_) | Op::Unary(_) => addresses == 0,
            // A device may round a float as it likes.
            Op::Float(_) | Op::Opaque(_) | Op::Unknown(_) | Op::Any | Op::Unset | Op::Token => false,
            Op::SizeOf(_) | Op::InBlock | Op::Probe(_) => false,
        }
    }
}
