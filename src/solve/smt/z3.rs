//! Runs a script in Z3, and reads its answer.

use rustc_hash::FxHashMap;

use super::library::{Z3Api, Z3Solver};
use super::script::{Script, Theory};
use crate::budget::{Cancellation, limits, spend};
use crate::solve::{Assignment, SatResult, Undecided};

pub fn version() -> String {
    match Z3Api::get() {
        Ok(api) => format!("Z3 {}", api.version().trim_start_matches("Z3 ")),
        Err(failure) => format!("no Z3: {failure}"),
    }
}

/// `resources` counts Z3's own steps, so the result does not depend on the machine's load.
pub fn check(script: &Script, resources: u32) -> SatResult {
    let Some(api) = script.is_faithful.then(Z3Api::get).and_then(Result::ok) else {
        return SatResult::Unknown(Undecided::Incomplete);
    };
    spend(limits::WORK_PER_SMT_CALL);
    let logic = if script.theory == Theory::BitVectors { c"QF_BV" } else { c"ALL" };
    let solver = Z3Solver::new(api, logic, resources, &script.text);
    debug_assert!(solver.is_some(), "Z3 rejected this script:\n{}", script.text);
    let Some(solver) = solver else { return SatResult::Unknown(Undecided::Incomplete) };
    let cancellation = Cancellation::current();
    let interrupter = solver.interrupter();
    let answer = cancellation.supervise(|| solver.check(), move || interrupter.interrupt());
    // Z3 may have been interrupted, and then its answer depends on the clock.
    cancellation.check().unwrap_or_else(|cancelled| cancelled.unwind());
    let used = resources_used(&solver.statistics()).map_or(resources, |used| used.min(resources));
    spend(u64::from(used) * limits::WORK_PER_SMT_RESOURCE);
    match answer {
        Some(false) => SatResult::Unsat,
        Some(true) => {
            solution(&solver.model(), script).map_or(SatResult::Unknown(Undecided::Incomplete), SatResult::Sat)
        }
        None if used == resources => SatResult::Unknown(Undecided::OutOfResources),
        None => SatResult::Unknown(Undecided::Incomplete),
    }
}

fn resources_used(statistics: &str) -> Option<u32> {
    statistics.split_once(":rlimit-count")?.1.split([' ', '\n', ')']).find(|word| !word.is_empty())?.parse().ok()
}

/// A constant that the model leaves out may have any value.
fn solution(model: &str, script: &Script) -> Option<Assignment> {
    let values: FxHashMap<_, _> = model.lines().filter_map(|line| line.split_once(" -> ")).collect();
    let listed = script.constants.iter().filter_map(|(term, name)| Some((term, values.get(name.as_str())?)));
    let numbers = listed.map(|(term, literal)| Some((term.clone(), number(literal)?)));
    Some(Assignment::new(numbers.collect::<Option<_>>()?, &[]))
}

/// Of a literal of SMT-LIB. A bit-vector is read as signed.
fn number(literal: &str) -> Option<i128> {
    let bit_vector = |digits: &str, bits_each: u32| {
        let unused = 128_u32.checked_sub(digits.len() as u32 * bits_each)?;
        Some((u128::from_str_radix(digits, 1 << bits_each).ok()? << unused) as i128 >> unused)
    };
    match literal.split_at_checked(2) {
        Some(("#b", digits)) => bit_vector(digits, 1),
        Some(("#x", digits)) => bit_vector(digits, 4),
        Some(("(-", magnitude)) => number(magnitude.trim_matches([' ', ')'])).map(|it| -it),
        _ => literal.parse().ok(),
    }
}
