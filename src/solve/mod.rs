//! Decides whether a condition can hold: by algebra first, then by Z3 over integers and over bit-vectors.
//!
//! Only "it cannot" is relied on. A solution is a candidate, which replay must confirm. Start at [`Solver`].

mod algebra;
mod context;
mod enumerate;
mod equations;
mod knowledge;

mod linear;
mod model;
mod probe;
mod script;
mod simplex;
mod small;
#[cfg(test)]
mod tests;
mod z3;

pub use context::Context;
pub use knowledge::Knowledge;
pub use model::Model;
pub use z3::version;

use self::algebra::Conjunction;
use self::script::{Script, Theory};
use self::z3::Reply;
use crate::term::{Fuel, Kind, Roles, Term, visit_all};
use crate::time::{Limits, Stage, timed};

/// For each [`Effort`]: the fuel that algebra gets, and how deep its cases nest.
const ALGEBRA: [(u64, u32); 4] = [(12_000, 4), (150_000, 12), (400_000, 16), (3_000_000, 24)];
const SEARCH_FUEL: u64 = 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effort {
    /// Algebra, with next to no cases.
    Glance,
    Algebra,
    /// Z3 too, for some tenths of a second.
    Brief,
    Full,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Impossible,
    Possible(Model),
    Undecided,
}

impl Outcome {
    pub fn is_impossible(&self) -> bool {
        matches!(self, Self::Impossible)
    }
}

#[derive(Clone, Copy)]
pub struct Solver<'a> {
    pub limits: &'a Limits,
    pub effort: Effort,
}

impl Solver<'_> {
    pub fn solve(self, formula: &Term) -> Outcome {
        if formula.is_false() {
            return Outcome::Impossible;
        }
        if self.limits.are_spent() {
            return Outcome::Undecided;
        }
        let attempt = |effort: Effort| {
            let (mut conjunction, (fuel, depth)) = (Conjunction::new(formula), ALGEBRA[effort as usize]);
            let is_refuted = timed(Stage::Algebra, || conjunction.refute(depth, Fuel::new(fuel), self.limits));
            (!is_refuted).then_some(conjunction)
        };
        if attempt(Effort::Glance).is_none() {
            return Outcome::Impossible;
        }
        if self.effort == Effort::Glance {
            return Outcome::Undecided;
        }
        // Failing to refute is what takes long, so a solution that is in plain sight saves most.
        if let Some(model) = timed(Stage::Algebra, || probe::solution(formula)) {
            return Outcome::Possible(model);
        }
        match attempt(self.effort) {
            None => Outcome::Impossible,
            Some(_) if self.effort < Effort::Brief => Outcome::Undecided,
            Some(conjunction) => self.complete(formula, conjunction),
        }
    }

    /// Like [`Self::solve`], for a formula that is expected to have a solution.
    pub fn satisfy(self, formula: &Term) -> Outcome {
        let (mut conjunction, fuel) = (Conjunction::new(formula), Fuel::new(SEARCH_FUEL));
        if self.limits.are_spent() {
            return Outcome::Undecided;
        }
        if timed(Stage::Algebra, || conjunction.settle(fuel)).is_none() {
            return Outcome::Impossible;
        }
        let probed = fuel.is_spent().then(|| timed(Stage::Algebra, || probe::solution(formula))).flatten();
        probed.map_or_else(|| self.complete(formula, conjunction), Outcome::Possible)
    }

    fn complete(self, formula: &Term, conjunction: Conjunction) -> Outcome {
        let small = timed(Stage::Algebra, || small::solution(&conjunction, || Fuel::new(SEARCH_FUEL)));
        let small = small.filter(|model| model.value(formula) != 0);
        if let Some(model) = small.or_else(|| timed(Stage::Algebra, || probe::solution(formula))) {
            return Outcome::Possible(model);
        }
        if self.effort < Effort::Brief {
            return Outcome::Undecided;
        }
        let equations = conjunction.definitions().iter().map(|(atom, value)| atom.equals(value));
        let conditions: Vec<_> = conjunction.conditions().iter().cloned().chain(equations).collect();
        for (theory, resources) in self.attempts(&conditions) {
            let script = Script::new(&conditions, theory);
            let stage = if theory == Theory::Integers { Stage::Integers } else { Stage::BitVectors };
            match timed(stage, || z3::check(&script, resources, self.limits)) {
                Reply::Unsatisfiable => return Outcome::Impossible,
                Reply::Satisfiable(values) => {
                    let terms = script.constants.into_iter().map(|(term, _)| term);
                    return Outcome::Possible(Model::new(terms.zip(values).collect(), &[]));
                }
                Reply::Unknown => {}
            }
        }
        Outcome::Undecided
    }

    fn attempts(self, conditions: &[Term]) -> Vec<(Theory, u32)> {
        let (mut has_bit_tricks, mut has_products) = (false, false);
        visit_all(conditions, Roles::ALL, |term| {
            has_bit_tricks |= matches!(term.kind(), Kind::Bits(_));
            has_products |= term.kind() == Kind::Product;
        });
        let scale = if self.effort == Effort::Full { 16 } else { 1 };
        let mut attempts = vec![
            (Theory::Integers, 200_000 * scale),
            (Theory::BitVectors, if has_products { 200_000 } else { 600_000 } * scale),
        ];
        attempts.rotate_left((has_bit_tricks && !has_products).into());
        attempts
    }
}

/// A standalone SMT-LIB script that is satisfiable if the formula is.
pub fn smt_lib(formula: &Term) -> String {
    format!("(set-logic QF_NIA)\n{}(check-sat)\n", Script::new(std::slice::from_ref(formula), Theory::Integers).text)
}
