//! Runs a script in Z3. This is the only file that names the `z3` crate.

use std::sync::mpsc;
use std::time::Duration;

use z3::ast::{BV, Int};
use z3::{Config, Context, Params, SatResult, Solver};

use super::script::{Script, Theory, width};
use crate::time::Limits;

const WATCH_INTERVAL: Duration = Duration::from_millis(20);

pub enum Reply {
    Unsatisfiable,
    /// The value of each of the script's constants.
    Satisfiable(Vec<i128>),
    Unknown,
}

pub fn version() -> String {
    format!("Z3 {}", z3::full_version().trim_start_matches("Z3 "))
}

/// `resources` counts Z3's own steps, so the reply does not depend on the machine's load.
pub fn check(script: &Script, resources: u32, limits: &Limits) -> Reply {
    if limits.are_spent() || !script.is_faithful {
        return Reply::Unknown;
    }
    // A fresh context keeps earlier queries from steering this one.
    z3::with_z3_config(&Config::new(), || {
        let logic = if script.theory == Theory::BitVectors { "QF_BV" } else { "ALL" };
        let Some(solver) = Solver::new_for_logic(logic) else { return Reply::Unknown };
        let mut parameters = Params::new();
        parameters.set_u32("rlimit", resources);
        parameters.set_bool("ctrl_c", false);
        solver.set_params(&parameters);
        solver.from_string(script.text.as_str());
        // The crate hides parse errors.
        if solver.get_assertions().len() != script.assertions {
            debug_assert!(false, "Z3 rejected this script:\n{}", script.text);
            return Reply::Unknown;
        }
        match watched(limits, || solver.check()) {
            SatResult::Unsat => Reply::Unsatisfiable,
            SatResult::Sat => values(&solver, script).map_or(Reply::Unknown, Reply::Satisfiable),
            SatResult::Unknown => Reply::Unknown,
        }
    })
}

/// Interrupts Z3 when the limits run out.
fn watched<T>(limits: &Limits, work: impl FnOnce() -> T) -> T {
    let context = Context::thread_local();
    let handle = context.handle();
    let (running, stopped) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while stopped.recv_timeout(WATCH_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                if limits.are_spent() {
                    handle.interrupt();
                }
            }
        });
        let result = work();
        drop(running);
        result
    })
}

fn values(solver: &Solver, script: &Script) -> Option<Vec<i128>> {
    let model = solver.get_model()?;
    let value = |(term, name): &(_, String)| {
        let constant = match script.theory {
            Theory::Integers => Int::new_const(name.as_str()),
            Theory::BitVectors => BV::new_const(name.as_str(), width(term)).to_int(true),
        };
        model.eval(&constant, true)?.as_i128()
    };
    script.constants.iter().map(value).collect()
}
