//! Searches for a solution that cost less than starting Z3. Nothing is concluded when they fail.

use super::conjunction::Conjunction;
use super::local_search::LocalSearch;
use super::rules::enumeration::{Enumerated, enumerate};
use super::{Assignment, FactBase};
use crate::budget::{Budget, Counter, Stage, count, limits, timed};
use crate::term::{Anywhere, Bounds, Interval, Role, Roles, Term, visit_all};

/// `simplified` is a form of the formula, and `facts` are its facts.
pub fn any_values(formula: &Term, simplified: &Conjunction, facts: &FactBase, work: u64) -> Option<Assignment> {
    counted("local search", || LocalSearch::new(formula, simplified, facts)?.run(Budget::of(work)))
}

pub fn small_values(formula: &Term, simplified: &Conjunction, facts: &FactBase, work: u64) -> Option<Assignment> {
    counted("local search", || {
        let mut search = LocalSearch::new(formula, simplified, facts)?;
        let first = search.run(Budget::of(work))?;
        search.shrink(Budget::of(limits::SHRINKING)).or(Some(first))
    })
}

/// Backtracking with propagation: gives one variable after another the least value that the algebra allows.
///
/// It starts from what enumeration finds, if it finds something.
pub fn least_values(formula: &Term, simplified: &Conjunction, facts: &FactBase, work: u64) -> Option<Assignment> {
    counted("least values", || {
        let budget = Budget::of(work);
        let conditions = simplified.conditions();
        let hinted = match enumerate(conditions, facts) {
            Enumerated::Partial(values) => {
                let pinned = Term::all(values.iter().map(|(variable, value)| variable.equals(&(*value).into())));
                branch(simplified.and(&pinned), budget)
            }
            _ => None,
        };
        let solution = hinted.or_else(|| branch(simplified.clone(), Budget::of(work)))?;
        (solution.value(formula) != 0).then_some(solution)
    })
}

fn branch(mut conjunction: Conjunction, budget: Budget) -> Option<Assignment> {
    let facts = conjunction.simplify(budget).ok().filter(|_| !budget.is_spent())?;
    let mut least = Vec::new();
    visit_all(conjunction.conditions(), Roles::ALL, |term| {
        least.extend(term.role().map(|_| (term.clone(), facts.range(term).nearest_to_zero())));
    });
    let guess = Assignment::new(least, conjunction.definitions());
    let Some(broken) = conjunction.conditions().iter().find(|condition| guess.value(condition) == 0) else {
        return Some(guess);
    };
    // Sizes and parameters come last, so that they stay as small as they can.
    let symbol = broken.symbols(Roles::ALL).into_iter().min_by_key(|symbol| {
        let is_size = matches!(symbol.role(), Some(Role::BlockSize | Role::Parameter));
        (is_size, symbol.depth(), facts.range(symbol).width().unwrap_or(i128::MAX))
    })?;
    let range = facts.range(&symbol);
    let value = range.nearest_to_zero();
    [Interval::point(value), Interval::at_least(value + 1), Interval::at_most(value - 1)]
        .into_iter()
        .filter(|case| !case.meet(range).is_empty())
        .find_map(|case| branch(conjunction.and(&symbol.lies_in(case, &Anywhere)), budget))
}

fn counted(name: &'static str, search: impl FnOnce() -> Option<Assignment>) -> Option<Assignment> {
    timed(Stage::Algebra, search).inspect(|_| count(Counter::Search(name)))
}
