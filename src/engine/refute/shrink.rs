//! The smallest sizes at which a formula has a solution, by bisection: first of all sizes together, then of each.

use itertools::Itertools;

use crate::budget::Budget;
use crate::solve::{self, Assignment, Effort, SatResult};
use crate::term::{Anywhere, Interval, Role, Roles, Term};

const SIZES: Roles = Roles::of(&[Role::GridSize, Role::BlockSize, Role::Parameter, Role::InitialContents]);
/// A fault at smaller sizes than this is not about size.
const LEAST_NOTABLE: i128 = 128;

struct Shrinker {
    formula: Term,
    best: Assignment,
    budget: Budget,
}

/// Among the solutions that are `wanted`. With whether no solution at all has a smaller largest size.
pub fn smallest(formula: &Term, wanted: &Term, budget: Budget) -> Option<(Assignment, bool)> {
    let sizes = formula.symbols(SIZES);
    let narrowed = formula.and(wanted);
    let best = solve::satisfy(&narrowed, Effort::ShortSmt).solution()?;
    let mut shrinker = Shrinker { formula: narrowed, best, budget };
    shrinker.bisect(&sizes);
    let largest = shrinker.largest(&sizes);
    let is_exact =
        largest >= LEAST_NOTABLE && solve::is_unsat(&formula.and(&at_most(&sizes, largest - 1)), Effort::ShortSmt);
    for size in sizes.iter().sorted_by_key(|size| size.name()) {
        shrinker.bisect(std::slice::from_ref(size));
    }
    Some((shrinker.best, is_exact))
}

/// A size that the assumptions make large is as small as it can be at its least value.
fn at_most(sizes: &[Term], most: i128) -> Term {
    Term::all(sizes.iter().map(|size| {
        let most = most.max(size.range().nearest_to_zero().abs());
        size.lies_in(Interval::new(-most, most), &Anywhere)
    }))
}

impl Shrinker {
    fn largest(&self, sizes: &[Term]) -> i128 {
        let above_least = sizes.iter().filter(|size| self.best.value(size) != size.range().nearest_to_zero());
        above_least.map(|size| self.best.value(size).abs()).max().unwrap_or(0)
    }

    /// Lowers a common bound on these sizes as far as it goes, and keeps it.
    fn bisect(&mut self, sizes: &[Term]) {
        let mut low = 0;
        // A size is often as small as it can be already, which one try shows.
        let mut next = self.largest(sizes) - 1;
        while low < self.largest(sizes) && !self.budget.is_spent() {
            match solve::satisfy(&self.formula.and(&at_most(sizes, next)), Effort::ShortSmt) {
                SatResult::Sat(solution) if solution.value(&at_most(sizes, next)) != 0 => self.best = solution,
                _ => low = next + 1,
            }
            // The geometric mean first, since sizes span many orders of magnitude.
            let high = self.largest(sizes);
            next = if high > 4 * low.max(1) { (low.max(1) * high).isqrt() } else { (low + high - 1) / 2 };
        }
        self.formula = self.formula.and(&at_most(sizes, self.largest(sizes)));
    }
}
