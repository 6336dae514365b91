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
mod rules;
mod search;
mod smt;
#[cfg(test)]
mod tests;

pub use assignment::Assignment;
pub use facts::{FactBase, GuardContext};
pub use smt::{smt_lib, version};

use self::conjunction::Conjunction;
use crate::budget::{Budget, Stage, limits, timed};
use crate::term::{Term, TermKind};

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

/// For a formula that [`Effort::Algebra`] has left open. More algebra pays on products, and Z3 is quicker with the rest.
pub fn solve_further(formula: &Term, effort: Effort) -> SatResult {
    let is_linear = !formula.has_part(|part| match (part.kind(), part.operands()) {
        (TermKind::Div | TermKind::Mod, [_, divisor]) => divisor.constant().is_none(),
        (kind, _) => matches!(kind, TermKind::Product | TermKind::Pow2 | TermKind::Bits(_)),
    });
    let by_z3 = || match by_algebra(formula, Effort::Minimal) {
        Ok(simplified) => smt::check_in(smt::Theory::Integers, &simplified.with_definitions(), limits::SMT_INTEGERS),
        Err(Contradiction) => SatResult::Unsat,
    };
    let is_for_z3 = is_linear && effort == Effort::ShortSmt && search::at_tiny_launches(formula).is_none();
    let decided = is_for_z3.then(by_z3).filter(|result| !matches!(result, SatResult::Unknown(_)));
    decided.unwrap_or_else(|| solve(formula, effort))
}

/// With the work that the algebra has at this effort, but without Z3.
pub fn is_unsat_by_algebra(formula: &Term, effort: Effort) -> bool {
    search::at_tiny_launches(formula).is_none() && by_algebra(formula, effort).is_err()
}

/// For a formula that is expected to have no solution.
pub fn solve(formula: &Term, effort: Effort) -> SatResult {
    if formula.is_false() || by_algebra(formula, Effort::Minimal).is_err() {
        return SatResult::Unsat;
    }
    if effort == Effort::Minimal {
        return SatResult::Unknown(Undecided::AlgebraOnly);
    }
    // Failing to find a contradiction is what takes long, so a solution that is in plain sight saves most.
    if let Some(solution) = search::at_tiny_launches(formula) {
        return SatResult::Sat(solution);
    }
    match by_algebra(formula, effort) {
        Err(Contradiction) => SatResult::Unsat,
        Ok(_) if effort < Effort::ShortSmt => SatResult::Unknown(Undecided::AlgebraOnly),
        Ok(simplified) => match search::least_values(formula, &simplified) {
            Some(solution) => SatResult::Sat(solution),
            None => smt::check(&simplified.with_definitions(), effort),
        },
    }
}

/// For a formula that is expected to have a solution. It prefers a small one.
pub fn satisfy(formula: &Term, effort: Effort) -> SatResult {
    let mut simplified = Conjunction::new(formula);
    let budget = Budget::of(limits::SOLUTION_SEARCH);
    if timed(Stage::Algebra, || simplified.saturate(budget)).is_err() {
        return SatResult::Unsat;
    }
    let by_guessing = || search::at_tiny_launches(formula);
    let by_branching = || search::least_values(formula, &simplified);
    // Branching simplifies the formula over and over, which is hopeless if doing so once took the whole budget.
    let solution =
        if budget.is_spent() { by_guessing().or_else(by_branching) } else { by_branching().or_else(by_guessing) };
    match solution {
        Some(solution) => SatResult::Sat(solution),
        None if effort < Effort::ShortSmt => SatResult::Unknown(Undecided::AlgebraOnly),
        None => smt::check(&simplified.with_definitions(), effort),
    }
}

/// The formula in a simpler form, unless the algebra finds it unsatisfiable.
fn by_algebra(formula: &Term, effort: Effort) -> Result<Conjunction, Contradiction> {
    let (work, depth) = limits::ALGEBRA[effort as usize];
    let mut conjunction = Conjunction::new(formula);
    if timed(Stage::Algebra, || conjunction.is_unsat(depth, Budget::of(work))) {
        conjunction.used_rules().count_in_statistics();
        return Err(Contradiction);
    }
    Ok(conjunction)
}
