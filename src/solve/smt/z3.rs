//! Runs a script in Z3. This is the only file that names the `z3` crate.

use z3::ast::{BV, Int};
use z3::{Config, Context, Params, Solver, StatisticsValue};

use super::script::{Script, Theory, width};
use crate::budget::{Cancellation, limits, spend};
use crate::solve::{Assignment, SatResult, Undecided};
use crate::term::Term;

pub fn version() -> String {
    format!("Z3 {}", z3::full_version().trim_start_matches("Z3 "))
}

/// `resources` counts Z3's own steps, so the result does not depend on the machine's load.
pub fn check(script: &Script, resources: u32) -> SatResult {
    if !script.is_faithful {
        return SatResult::Unknown(Undecided::Incomplete);
    }
    let cancellation = Cancellation::current();
    spend(limits::WORK_PER_SMT_CALL);
    // A fresh context keeps earlier queries from steering this one.
    let (result, used) = z3::with_z3_config(&Config::new(), || {
        let Some(solver) = load(script, resources) else { return (SatResult::Unknown(Undecided::Incomplete), 0) };
        let context = Context::thread_local();
        let handle = context.handle();
        let answer = cancellation.supervise(|| solver.check(), move || handle.interrupt());
        let used = resources_used(&solver).min(resources);
        let result = match answer {
            z3::SatResult::Unsat => SatResult::Unsat,
            z3::SatResult::Sat => {
                solution(&solver, script).map_or(SatResult::Unknown(Undecided::Incomplete), SatResult::Sat)
            }
            z3::SatResult::Unknown if used == resources => SatResult::Unknown(Undecided::OutOfResources),
            z3::SatResult::Unknown => SatResult::Unknown(Undecided::Incomplete),
        };
        (result, used)
    });
    // Z3 may have been interrupted, and then its answer depends on the clock.
    cancellation.check().unwrap_or_else(|cancelled| cancelled.unwind());
    spend(u64::from(used) * limits::WORK_PER_SMT_RESOURCE);
    result
}

fn load(script: &Script, resources: u32) -> Option<Solver> {
    let solver = Solver::new_for_logic(if script.theory == Theory::BitVectors { "QF_BV" } else { "ALL" })?;
    let mut parameters = Params::new();
    parameters.set_u32("rlimit", resources);
    parameters.set_bool("ctrl_c", false);
    solver.set_params(&parameters);
    solver.from_string(script.text.as_str());
    // The crate hides parse errors.
    let is_whole = solver.get_assertions().len() == script.assertions;
    debug_assert!(is_whole, "Z3 rejected this script:\n{}", script.text);
    is_whole.then_some(solver)
}

fn resources_used(solver: &Solver) -> u32 {
    match solver.get_statistics().value("rlimit count") {
        Some(StatisticsValue::UInt(count)) => count,
        _ => u32::MAX,
    }
}

fn solution(solver: &Solver, script: &Script) -> Option<Assignment> {
    let model = solver.get_model()?;
    let value = |(term, name): &(_, String)| {
        let constant = match script.theory {
            Theory::Integers => Int::new_const(name.as_str()),
            Theory::BitVectors => BV::new_const(name.as_str(), width(term)).to_int(true),
        };
        Some((Term::clone(term), model.eval(&constant, true)?.as_i128()?))
    };
    Some(Assignment::new(script.constants.iter().map(value).collect::<Option<_>>()?, &[]))
}
