//! A kernel with some of its barriers deleted.

use crate::ir::{Action, Instruction, Site};
use crate::model::{Body, Kernel, Loop, Statement};

/// The other sites keep their numbers.
pub fn without_barriers(kernel: &Kernel, deleted: &[Site]) -> Kernel {
    let mut kernel = kernel.clone();
    delete(&mut kernel.body, deleted);
    kernel
}

fn delete(body: &mut Body, deleted: &[Site]) {
    body.retain_mut(|statement| {
        match statement {
            Statement::Do(instruction) => return stays(instruction, deleted),
            Statement::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|side| delete(side, deleted))
            }
            Statement::Block { body, .. } | Statement::Loop(Loop { body, .. }) => delete(body, deleted),
            Statement::Break(..) | Statement::Continue(..) | Statement::Return => {}
        }
        true
    });
}

fn stays(instruction: &mut Instruction, deleted: &[Site]) -> bool {
    if let Action::Each { body, .. } = &mut instruction.action {
        body.retain_mut(|inner| stays(inner, deleted));
    }
    !deleted.iter().any(|site| instruction.sites.contains(*site))
}
