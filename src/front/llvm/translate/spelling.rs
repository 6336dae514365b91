//! How the text names the value and the pointers of an instruction that may touch memory.

use super::Translator;
use crate::flow::Spelling;
use crate::front::llvm::syntax::{Computation, Expression, Instruction, Operand, Operation};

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
        let value = instruction.result.as_ref().map(|name| format!("%{name}")).or_else(|| written(stored?));
        self.builder.spell(Spelling { value, pointers, is_ordered: false });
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
