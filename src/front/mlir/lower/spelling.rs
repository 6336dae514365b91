//! How the text names the value and the memory of an operation.

use itertools::Itertools;

use super::Use;
use crate::flow::Spelling;

impl Use<'_> {
    pub(super) fn spelling(&self) -> Spelling {
        let operands = || self.operation.operands.iter().zip(&self.operands);
        let memory = operands().filter(|(_, item)| item.ty.may_hold_memory());
        let pointers = memory.map(|(name, item)| (format!("%{}", name.text), item.scalar())).collect_vec();
        if pointers.is_empty() {
            return Spelling::default();
        }
        // A store has its value before its indices and its mask. The other operands of a copy are sizes.
        let stored = operands().find(|(_, item)| pointers.len() == 1 && !item.ty.may_hold_memory());
        let value = self.results.first().map(|result| &result.name).or(stored.map(|(name, _)| name));
        Spelling { value: value.map(|name| format!("%{}", name.text)), pointers, is_ordered: false }
    }
}
