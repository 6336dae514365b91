//! How often each value is used, which decides whether it is worth a name.

use crate::ir::{Action, Value};
use crate::model::{Kernel, Statement, walk, walk_instructions};

#[derive(Clone, Copy, Default)]
pub struct ValueUses {
    /// By instructions and branches.
    pub count: usize,
    /// Something uses it that is not the next value of the same variable. Otherwise it is only a step on the way there.
    pub is_own_variable: bool,
}

pub fn count(kernel: &Kernel) -> Vec<ValueUses> {
    let mut all = vec![ValueUses::default(); kernel.values.len()];
    let mut note = |used: Value, result: Option<&Value>| {
        let uses = &mut all[used.index()];
        uses.count += 1;
        uses.is_own_variable |=
            uses.count > 1 || result.is_none_or(|it| variable(kernel, *it) != variable(kernel, used));
    };
    walk_instructions(&kernel.body, &mut |instruction| match &instruction.action {
        Action::Each { count, .. } => note(*count, None),
        action => action.operands().into_iter().for_each(|operand| note(operand, instruction.results.first())),
    });
    walk(&kernel.body, &mut |statement| {
        if let Statement::If { condition, .. } = statement {
            note(*condition, None);
        }
    });
    all
}

/// MLIR's printer tells the values of one variable apart by a number: `rows`, `rows_4`.
fn variable(kernel: &Kernel, value: Value) -> Option<&str> {
    let name = kernel.values[value.index()].name.as_deref()?;
    Some(name.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(name, |(stem, _)| stem))
}
