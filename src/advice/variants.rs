//! Kernels with something taken out, to learn what an answer owes to it.

use std::sync::Arc;

use crate::budget::{Budget, limits};
use crate::engine::{Counterexample, Engine, Strategy};
use crate::ir::{Action, Flags, Instruction, Op, Site, SiteRole};
use crate::model::{Kernel, Statement, edit_bodies};
use crate::question::Question;
use crate::summary::{Precision, Reliance};

/// The other sites keep their numbers.
pub fn without_barriers(kernel: &Kernel, sites: &[Site]) -> Kernel {
    edited(kernel, &|it| !(matches!(it.action, Action::Barrier(_)) && sites.contains(&it.sites[SiteRole::Main])))
}

/// A run with events that the question is proved not to have, if signed arithmetic is let wrap.
pub fn when_wrapping(engine: &Engine, question: &Question) -> Option<Arc<Counterexample>> {
    if question.is_about_misuse() || !engine.summary(Precision::USUAL).reliances.contains(&Reliance::NoOverflow) {
        return None;
    }
    let wrapping = edited(engine.kernel(), &|instruction| {
        if let Action::Compute(Op::Binary(_, flags), _) = &mut instruction.action {
            *flags = Flags { exact: flags.exact, ..Flags::NONE };
        }
        true
    });
    let strategy = Strategy::ONE_SUMMARY.within(Budget::of(limits::WRAPPING_VARIANT));
    engine.with_kernel(Arc::new(wrapping)).refute(question, strategy)
}

/// `edit` may change an instruction, and says whether it stays.
fn edited(kernel: &Kernel, edit: &dyn Fn(&mut Instruction) -> bool) -> Kernel {
    let mut kernel = kernel.clone();
    edit_bodies(&mut kernel.body, &mut |body| {
        body.retain_mut(|statement| match statement {
            Statement::Do(Instruction { action: Action::Each { body, .. }, .. }) => {
                body.retain_mut(edit);
                true
            }
            Statement::Do(instruction) => edit(instruction),
            _ => true,
        });
    });
    kernel
}
