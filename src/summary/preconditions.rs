//! What a kernel promises of its launch and parameters before it does anything else.

use super::exec::Executor;
use super::sink::Sink;
use super::values::Valuation;
use super::{Loads, LoopPolicy, Precision};
use crate::analysis::{Analysis, PointsTo};
use crate::ir::Action;
use crate::launch::{Preconditions, SymbolicLaunch};
use crate::model::{Kernel, Statement, walk, walk_instructions};
use crate::term::{Role, Roles, Substitution, Term};

const OF_LAUNCH: Roles = Roles::of(&[Role::BlockSize, Role::GridSize, Role::ClusterSize, Role::Parameter]);

/// Claim: every thread runs the preamble, so in a run that counts its guard holds of every thread.
pub fn preconditions(kernel: &Kernel, launch: &SymbolicLaunch) -> Preconditions {
    let guard = preamble_guard(kernel, launch);
    let over = |roles: Roles| Term::all(guard.conjuncts().iter().filter(|it| it.mentions_only(roles)).cloned());
    let of_any_thread = over(OF_LAUNCH | Roles::of(&[Role::ThreadId, Role::BlockId]));
    let at = |id_of: fn(&Term) -> Term| {
        Substitution::of(launch.ids_with_sizes().map(|(id, size)| (id.clone(), id_of(size)))).apply(&of_any_thread)
    };
    Preconditions { of_launch: over(OF_LAUNCH), of_threads: at(|_| 0.into()).and(&at(|size| size - 1)) }
}

/// What holds of a thread after the statements that only compute, load and assume.
fn preamble_guard(kernel: &Kernel, launch: &SymbolicLaunch) -> Term {
    let body = &kernel.body[..kernel.body.iter().take_while(|statement| is_inert(statement)).count()];
    let mut assumes = false;
    walk_instructions(body, &mut |instruction| assumes |= matches!(instruction.action, Action::Assume(_)));
    if !assumes {
        return Term::truth(true);
    }
    let preamble =
        Kernel { body: body.to_vec(), values: kernel.values.clone(), ..Kernel::empty(kernel.interface.clone()) };
    let precision = Precision { loads: Loads::Arbitrary, loops: LoopPolicy::ROLLED, ..Precision::USUAL };
    let analysis = Analysis::new(&preamble, PointsTo::anywhere(&preamble), precision.slice, &launch.overlaps);
    let mut values = Valuation::new(&preamble, launch, &analysis, precision);
    let mut sink = Sink::recording(&values);
    Executor::new(&mut values, &mut sink, precision.loops).run(&preamble.body)
}

fn is_inert(statement: &Statement) -> bool {
    let mut is_inert = true;
    walk(std::slice::from_ref(statement), &mut |inner| {
        is_inert &= match inner {
            Statement::Do(it) => {
                matches!(it.action, Action::Compute(..) | Action::Assume(_) | Action::Size(..) | Action::Load(_))
            }
            _ => !matches!(inner, Statement::Loop(_) | Statement::Return),
        }
    });
    is_inert
}
