//! How the text names the results of instructions, and the pointers of those that may touch memory.

use super::Translator;
use crate::flow::Spelling;
use crate::front::llvm::syntax::{Computation, Expression, Instruction, Operand, Operation};
use crate::ir::Value;

impl Translator<'_> {
    pub(super) fn spell(&mut self, instruction: &Instruction) {
        let (operands, stored) = match &instruction.operation {
            _ if self.kernel.host.is_some() => return,
            Operation::Load(_, pointer, _) => (std::slice::from_ref(pointer), None),
            Operation::Store([value, pointer], _) => (std::slice::from_ref(pointer), Some(value)),
            Operation::Update(_, operands, _) => (operands.get(..1).unwrap_or_default(), None),
            Operation::Call(call) => (&call.arguments[..], None),
            _ => return self.builder.spell(Spelling::default()),
        };
        let pointer = |operand: &Operand| {
            operand.ty.pointer()?;
            let value = match &operand.value {
                Expression::Local(name) => self.local(name).ok().and_then(|lanes| lanes.first().copied()),
                _ => None,
            };
            Some((written(operand)?, value))
        };
        let pointers = operands.iter().filter_map(pointer).collect();
        let value = self.kernel_value_name(instruction).or_else(|| written(stored?));
        self.builder.spell(Spelling { value, pointers, is_ordered: false });
    }

    /// Lets a listing call the result what the text does. What only passes a value on gives it no name.
    pub(super) fn note_name(&mut self, instruction: &Instruction, value: Value) {
        let is_computed = self.builder.computation(value).is_some_and(|(_, operands)| !operands.is_empty());
        let is_new = value.index() + 1 == self.builder.value_count();
        if is_new && (is_computed || matches!(instruction.operation, Operation::Load(..))) {
            let name = self.kernel_value_name(instruction);
            let origin = &mut self.builder.info(value).origin;
            *origin = origin.take().or(name.map(Into::into));
        }
    }

    /// The host's values have origins of another kind.
    pub(super) fn kernel_value_name(&self, instruction: &Instruction) -> Option<String> {
        instruction.result.as_ref().filter(|_| self.kernel.host.is_none()).map(|name| format!("%{name}"))
    }
}

/// A constant address goes by the global that it lies in.
fn written(operand: &Operand) -> Option<String> {
    match &operand.value {
        Expression::Local(name) => Some(format!("%{name}")),
        Expression::Global(name) => Some(format!("@{name}")),
        Expression::Bits(bits) if !operand.ty.is_float() => Some(bits.to_string()),
        Expression::Computed(computation) => match &**computation {
            Computation::Cast(_, _, base, _) | Computation::ElementPointer { base, .. } => written(base),
            _ => None,
        },
        _ => None,
    }
}
