//! Looks for a small solution without Z3: gives one variable after another the least value that algebra allows.

use super::algebra::Conjunction;
use super::enumerate::{Enumerated, enumerate};
use super::{Knowledge, Model};
use crate::term::{Bounds, Fuel, Interval, Role, Roles, Term, visit_all};

/// Starts from what enumeration finds, if it finds something.
pub fn solution(conjunction: &Conjunction, fuel: impl Fn() -> Fuel) -> Option<Model> {
    let hinted = match enumerate(conjunction.conditions(), &Knowledge::new(conjunction.conditions())?) {
        Enumerated::Possible(values) => {
            Some(conjunction.with(&Term::all(values.iter().map(|(variable, value)| variable.equals(&(*value).into())))))
        }
        _ => None,
    };
    hinted.and_then(|hinted| small_solution(hinted, fuel())).or_else(|| small_solution(conjunction.clone(), fuel()))
}

fn small_solution(mut conjunction: Conjunction, fuel: Fuel) -> Option<Model> {
    let knowledge = conjunction.simplify(fuel).filter(|_| !fuel.is_spent())?;
    let mut symbols = Vec::new();
    visit_all(conjunction.conditions(), Roles::ALL, |term| symbols.extend(term.role().map(|_| term.clone())));
    let nearest = |symbol: &Term| knowledge.range(symbol).nearest_to_zero();
    let guess = Model::new(symbols.iter().map(|it| (it.clone(), nearest(it))).collect(), conjunction.definitions());
    let Some(broken) = conjunction.conditions().iter().find(|condition| guess.value(condition) == 0) else {
        return Some(guess);
    };
    // Sizes come first: they make the rest linear.
    let sizes = Roles::of(&[Role::BlockSize, Role::Parameter]);
    let in_product = |symbol: &&Term| symbol.mentions(sizes) && symbol.operands().is_empty();
    let involved = broken.symbols(Roles::ALL);
    let width = |symbol: &&Term| (symbol.depth(), knowledge.range(symbol).width().unwrap_or(i128::MAX));
    let symbol = (involved.iter().filter(|it| it.role() != Some(Role::Parameter) && !in_product(it)).min_by_key(width))
        .or_else(|| involved.iter().min_by_key(width))?;
    let (value, range) = (nearest(symbol), knowledge.range(symbol));
    let cases = [Interval::point(value), Interval::at_least(value + 1), Interval::at_most(value - 1)];
    let mut cases = cases.into_iter().filter(|case| !case.meet(range).is_empty());
    cases.find_map(|case| small_solution(conjunction.with(&symbol.lies_in(case, &crate::term::Anywhere)), fuel))
}
