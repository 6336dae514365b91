//! Searches for a solution that cost less than starting Z3. Nothing is concluded when they fail.

use fastrand::Rng;
use itertools::Itertools;

use super::conjunction::Conjunction;
use super::rules::enumeration::{Enumerated, enumerate};
use super::{Assignment, FactBase};
use crate::budget::{Budget, Counter, Stage, count, limits, timed};
use crate::term::{Anywhere, Bounds, Interval, Role, Roles, Term, TermMap, visit_all};

const TRIALS: u64 = 240;
/// In each trial most parameters get one of these.
const COMMON_VALUES: [i128; 6] = [1, 2, 0, 4, 32, 256];

/// Random testing, with the same trials in every run. Where strides are parameters, making them alike is often all
/// that it takes.
pub fn at_tiny_launches(formula: &Term) -> Option<Assignment> {
    counted("tiny launches", || {
        let facts = FactBase::within(formula.conjuncts(), Budget::of(0)).ok()?;
        let symbols = formula.symbols(Roles::ALL).into_iter().map(|it| (facts.range(&it), it)).collect_vec();
        let mut conditions = formula.conjuncts().iter().collect_vec();
        (0..TRIALS).find_map(|trial| {
            let values = guess(&symbols, trial);
            let holds = |condition: &Term| condition.evaluate(&|symbol, _| values[symbol]) == Some(1);
            if let Some(broken) = conditions.iter().position(|condition| !holds(condition)) {
                // What failed once is likely to fail again, so it goes first.
                conditions[..=broken].rotate_right(1);
                return None;
            }
            let solution = Assignment::new(symbols.iter().map(|(_, it)| (it.clone(), values[it])).collect(), &[]);
            (solution.value(formula) != 0).then_some(solution)
        })
    })
}

fn guess(symbols: &[(Interval, Term)], trial: u64) -> TermMap<i128> {
    let mut rng = Rng::with_seed(trial);
    let common = COMMON_VALUES[trial as usize % COMMON_VALUES.len()];
    let mut pick = |symbol: &Term| match symbol.role() {
        Some(Role::BlockSize | Role::GridSize) => 2,
        Some(Role::ThreadId | Role::BlockId | Role::Counter) => (rng.u8(..6) == 0).into(),
        Some(Role::Parameter) if rng.u8(..8) > 0 => common,
        _ => rng.i128(0..=2),
    };
    symbols.iter().map(|(range, symbol)| (symbol.clone(), pick(symbol).max(range.low).min(range.high))).collect()
}

/// Backtracking with propagation: gives one variable after another the least value that the algebra allows.
///
/// `simplified` is the formula's saturated form. The search starts from what enumeration finds, if it finds something.
pub fn least_values(formula: &Term, simplified: &Conjunction) -> Option<Assignment> {
    counted("least values", || {
        let conditions = simplified.conditions();
        let hinted = match enumerate(conditions, &FactBase::new(conditions).ok()?) {
            Enumerated::Partial(values) => {
                let pinned = Term::all(values.iter().map(|(variable, value)| variable.equals(&(*value).into())));
                branch(simplified.and(&pinned), Budget::of(limits::SOLUTION_SEARCH))
            }
            _ => None,
        };
        let solution = hinted.or_else(|| branch(simplified.clone(), Budget::of(limits::SOLUTION_SEARCH)))?;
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
