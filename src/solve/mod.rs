//! Decides whether a formula can hold: by algebra first, then by Z3 over integers and over bit-vectors.
//!
//! Only [`SatResult::Unsat`] is relied on. A solution is a candidate, which replay must confirm. Start at [`solve`].
//!
//! The algebra saturates a `conjunction` with the table of `rules`, over the ranges and inequalities in `facts`.
//! `search` looks for easy solutions, and `smt` has the last word. Each effort has its own limits on work, so the
//! result for a formula is the same in every run.

mod assignment;
mod conjunction;
mod facts;
mod linear;
mod local_search;
mod rules;
mod search;
mod smt;
#[cfg(test)]
mod tests;

pub use assignment::Assignment;
pub use facts::{FactBase, GuardContext};
pub use smt::{load_failure, smt_lib, version};

use self::conjunction::Conjunction;
use crate::budget::limits::{self, AlgebraLimits};
use crate::budget::{Budget, Stage, timed};
use crate::term::Term;

/// A larger constant says only that something does not overflow, which no product needs.
const LARGEST_BOUND: i128 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effort {
    /// Algebra, with next to no case splits.
    Minimal,
    Algebra,
    /// Z3 too, for some tenths of a second.
    ShortSmt,
    LongSmt,
}

#[derive(Clone, Debug)]
pub enum SatResult {
    Unsat,
    Sat(Assignment),
    Unknown(Undecided),
}

/// Why a formula was not decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undecided {
    /// The effort did not include Z3.
    AlgebraOnly,
    /// Z3 used up its resources.
    OutOfResources,
    /// Z3 gave up before that, or could not be given the formula.
    Incomplete,
}

impl SatResult {
    pub fn is_unsat(&self) -> bool {
        matches!(self, Self::Unsat)
    }

    pub fn solution(self) -> Option<Assignment> {
        if let Self::Sat(assignment) = self { Some(assignment) } else { None }
    }
}

/// A set of conditions was seen to have no solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contradiction;

pub fn is_unsat(formula: &Term, effort: Effort) -> bool {
    solve(formula, effort).is_unsat()
}

/// For a formula that is expected to have no solution.
pub fn solve(formula: &Term, effort: Effort) -> SatResult {
    match by_algebra(formula, effort.min(Effort::Algebra)) {
        Ok(decided) => decided,
        Err(_) if effort < Effort::ShortSmt => SatResult::Unknown(Undecided::AlgebraOnly),
        Err(_) if effort == Effort::LongSmt => solve_further(formula, effort),
        Err(simplified) => smt::check(&simplified.with_definitions(), effort),
    }
}

/// For a formula that [`Effort::Algebra`] has left open.
pub fn solve_further(formula: &Term, effort: Effort) -> SatResult {
    let again = if effort == Effort::LongSmt { effort } else { Effort::Minimal };
    by_algebra(formula, again).unwrap_or_else(|simplified| smt::check(&simplified.with_definitions(), effort))
}

/// With the work that the algebra has at this effort, but without Z3.
pub fn is_unsat_by_algebra(formula: &Term, effort: Effort) -> bool {
    by_algebra(formula, effort).is_ok_and(|decided| decided.is_unsat())
}

/// For a formula that is expected to have a solution. It prefers a small one.
pub fn satisfy(formula: &Term, effort: Effort) -> SatResult {
    let mut simplified = Conjunction::new(formula);
    let turns = if effort < Effort::ShortSmt { 1 } else { limits::SOLUTION_SEARCH.len() };
    for work in limits::SOLUTION_SEARCH.into_iter().take(turns) {
        let Ok(facts) = timed(Stage::Algebra, || simplified.saturate(Budget::of(work))) else {
            return SatResult::Unsat;
        };
        let least = search::least_values(formula, &simplified, &facts, work / 2);
        if let Some(solution) = least.or_else(|| search::small_values(formula, &simplified, &facts, work)) {
            return SatResult::Sat(solution);
        }
    }
    match effort < Effort::ShortSmt {
        true => SatResult::Unknown(Undecided::AlgebraOnly),
        false => smt::check(&simplified.with_definitions(), effort),
    }
}

/// Fails with the formula in a simpler form.
///
/// Failing to find a contradiction is what takes long, so a search for a solution comes before the cases.
fn by_algebra(formula: &Term, effort: Effort) -> Result<SatResult, Box<Conjunction>> {
    let AlgebraLimits { work, depth, search } = limits::ALGEBRA[effort as usize];
    let mut conjunction = Box::new(Conjunction::new(formula));
    let at_first = Budget::of(limits::ALGEBRA[0].work);
    if let Ok(facts) = timed(Stage::Algebra, || conjunction.saturate(at_first)) {
        let is_saturated = !at_first.is_spent();
        if let Some(solution) = search::any_values(formula, &conjunction, &facts, search) {
            return Ok(SatResult::Sat(solution));
        }
        let is_unsat = || match is_saturated {
            true => conjunction.has_only_unsat_cases(&facts, depth, Budget::of(work)),
            false => effort > Effort::Minimal && conjunction.is_unsat(depth, Budget::of(work)),
        };
        if !timed(Stage::Algebra, is_unsat) {
            return Err(conjunction);
        }
    }
    conjunction.used_rules().count_in_statistics();
    Ok(SatResult::Unsat)
}
