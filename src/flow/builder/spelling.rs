//! Carries the input's names for an instruction's value and pointers over to the accesses that it becomes.

use std::sync::Arc;

use itertools::Itertools;

use super::Builder;
use crate::ir::*;

/// How far back an access's pointer is followed to an operand.
const MOST_OFFSETS: usize = 4;

/// How the input writes one instruction.
#[derive(Default)]
pub struct Spelling {
    /// Its result, or else what it stores.
    pub value: Option<String>,
    /// The operands that are pointers, each with its value if the front end has that at hand.
    pub pointers: Vec<(String, Option<Value>)>,
    /// A copy in this language names its target first and its source second.
    pub is_ordered: bool,
}

impl Builder {
    /// Names the accesses that are emitted next.
    pub fn spell(&mut self, spelling: Spelling) {
        self.spelling = spelling;
    }

    pub fn spelling(&self) -> &Spelling {
        &self.spelling
    }

    pub(super) fn names_for(&self, action: &Action) -> Option<Arc<IrNames>> {
        self.spelling.pointers.first()?;
        let (target, source) = match action {
            Action::Transfer(transfer) => {
                [&transfer.to, &transfer.from].map(|it| Some(it.as_ref()?.access.pointer)).into()
            }
            Action::Mbarrier(address, _) => (Some(*address), None),
            _ => (Some(action.accesses().first()?.0.pointer), None),
        };
        Some(Arc::new(IrNames {
            value: self.spelling.value.clone(),
            pointer: target.map(|pointer| self.operand_behind(pointer, 0)),
            source: source.map(|pointer| self.operand_behind(pointer, target.iter().len())),
        }))
    }

    fn operand_behind(&self, pointer: Value, position: usize) -> String {
        let Spelling { pointers, is_ordered, .. } = &self.spelling;
        let base = |pointer: &Value| match self.computation(*pointer)? {
            (Op::Offset, operands) => Some(operands[0]),
            _ => None,
        };
        let mut bases = std::iter::successors(Some(pointer), base).take(MOST_OFFSETS);
        let matched = bases.find_map(|base| pointers.iter().find(|(_, value)| *value == Some(base)));
        let unmatched = || pointers.iter().filter(|(_, value)| value.is_none()).exactly_one().ok();
        match matched.or(pointers.get(position).filter(|_| *is_ordered)).or_else(unmatched) {
            Some((name, _)) => name.clone(),
            None => pointers.iter().map(|(name, _)| name).join(" or "),
        }
    }
}
