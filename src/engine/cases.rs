//! Splits the launches into cases, and has an engine of its own decide each.
//!
//! Claim: a question that is proved in cases which cover every launch is proved.

use std::sync::Arc;

use itertools::Itertools;

use super::goal::Goal;
use super::strategy::StepResult;
use super::{Decision, Engine, Proof, Strategy};
use crate::budget::Budget;
use crate::launch::{LaunchVocabulary, SymbolicLaunch, as_expression};
use crate::question::{Expr, print, spell_condition};
use crate::term::{Circuit, Role, Roles, Term, TermKind, visit_all};

const WIDEST: i128 = 1 << 16;
const MOST_CASES: usize = 1024;
const FEW_CASES: usize = 12;
const SPLITTABLE: Roles = Roles::of(&[Role::BlockSize, Role::Parameter]);

#[derive(Clone, Copy, PartialEq)]
enum SplitKind {
    Values,
    Room,
}

pub(super) struct CaseSplit {
    kind: SplitKind,
    /// Those that are not yet proved. The last is the likeliest to fail, and goes first.
    cases: Vec<Expr>,
    /// For the last of them, if its turn was cut short.
    current: Option<Box<Engine>>,
    proof: Proof,
}

/// Where a size or a parameter has few values, and makes the reasoning hard, each value is a case.
pub(super) fn split_on_values(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    split(engine, goal, budget, SplitKind::Values, values)
}

/// Trying a handful of values costs little, and makes the loops of a kernel short that would be long for any.
pub(super) fn has_few_values(engine: &Engine, goal: &Goal) -> bool {
    values(engine, goal).is_some_and(|cases| cases.len() <= FEW_CASES)
}

pub(super) fn has_many_values(engine: &Engine, goal: &Goal) -> bool {
    goal.has_unresolved() && !has_few_values(engine, goal)
}

/// A counter that may wrap is as simple as a signed one where its limit leaves room for a step. Where it leaves none the
/// limit is huge, and that mostly leaves the other sizes few values.
pub(super) fn split_on_room(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    split(engine, goal, budget, SplitKind::Room, |engine, goal| {
        room(engine, goal).map(|it| vec![it.clone(), it.negated()])
    })
}

pub(super) fn lacks_room(engine: &Engine, goal: &Goal) -> bool {
    goal.has_unresolved() && room(engine, goal).is_some()
}

fn room(engine: &Engine, goal: &Goal) -> Option<Expr> {
    let is_new =
        |room: &Expr| [room.clone(), room.clone().negated()].iter().all(|it| !engine.assumed.conditions.contains(it));
    goal.usual().summary().rooms.iter().filter_map(|room| spell_condition(room, &mut LaunchVocabulary)).find(is_new)
}

fn split(
    engine: &Engine,
    goal: &mut Goal,
    budget: Budget,
    kind: SplitKind,
    find_cases: fn(&Engine, &Goal) -> Option<Vec<Expr>>,
) -> StepResult {
    let begun = goal.case_splits.extract_if(.., |split| split.kind == kind).next();
    let begin = || Some(CaseSplit { kind, cases: find_cases(engine, goal)?, current: None, proof: Proof::default() });
    let Some(mut split) = begun.or_else(begin) else { return StepResult::Open };
    while let Some(condition) = split.cases.last() {
        let has_huge_limit = engine.has_huge_limit || kind == SplitKind::Room && split.cases.len() > 1;
        let narrowed = || engine.assuming(condition.clone()).map(|case| Box::new(Engine { has_huge_limit, ..case }));
        if let Some(case) = split.current.take().or_else(narrowed) {
            match case.pursue(goal.question(), goal.granted(), Strategy::FULL.within(budget)) {
                Decision::Proved(proof) => split.proof.include(&context(engine, condition), &proof),
                refuted @ Decision::Refuted(_) => return StepResult::Decided(refuted),
                Decision::Unknown(_) => return StepResult::Open,
                Decision::Pending(_) => {
                    goal.case_splits.push(CaseSplit { current: Some(case), ..split });
                    return StepResult::OutOfWork;
                }
            }
        }
        split.cases.pop();
    }
    StepResult::Decided(Decision::Proved(Arc::new(split.proof)))
}

/// What the steps of a case's proof begin with.
pub(super) fn context(engine: &Engine, condition: &Expr) -> String {
    format!("where {}", print(condition, &engine.kernel.interface))
}

/// A condition for each value of the block's first size that is not fixed, if it has few.
pub(super) fn few_blocks(launch: &SymbolicLaunch) -> Option<Vec<Expr>> {
    let size = launch.geometry.block.iter().find(|size| size.constant().is_none())?;
    let values = values_of(launch, size).filter(|it| it.len() <= FEW_CASES)?;
    let variable = as_expression(size)?;
    Some(values.into_iter().map(|value| Expr::equal(variable.clone(), value)).collect())
}

/// Of the symbol with the fewest.
fn values(engine: &Engine, goal: &Goal) -> Option<Vec<Expr>> {
    let mut symbols = Vec::new();
    let events = goal.usual().summary().events.iter().filter(|_| !goal.has_unresolved());
    visit_all(goal.usual().unresolved().chain(events.map(|event| &event.guard)), SPLITTABLE, |term| {
        use TermKind::{Bits, Div, Mod, Pow2, Product, Symbol};
        if matches!(term.kind(), Product | Div | Mod | Bits(_) | Pow2 | Symbol(_)) {
            symbols.extend(term.symbols(SPLITTABLE));
        }
    });
    let choices = symbols
        .iter()
        .unique()
        .filter_map(|symbol| Some((values_of(engine.launch(), symbol)?, as_expression(symbol)?)));
    let (values, variable) = choices.min_by_key(|(values, _)| values.len())?;
    Some(values.into_iter().map(|value| Expr::equal(variable.clone(), value)).collect())
}

/// Those that the assumptions do not plainly rule out, if they are few.
fn values_of(launch: &SymbolicLaunch, symbol: &Term) -> Option<Vec<i128>> {
    let range = Some(symbol.range()).filter(|range| range.width().is_some_and(|width| width <= WIDEST))?;
    let is_about_symbol = |fact: &&Term| fact.symbols(Roles::ALL) == [symbol.clone()];
    let facts = launch.facts.conjuncts().iter().filter(is_about_symbol).collect_vec();
    let mut circuit = Circuit::default();
    let input = circuit.add(symbol);
    let all = circuit.add(&Term::all(facts.into_iter().cloned()));
    let is_possible = |value: &i128| {
        circuit.values[input] = *value;
        circuit.gates().skip(1).try_for_each(|gate| circuit.compute(gate).map(|it| circuit.values[gate] = it)).is_none()
            || circuit.values[all] != 0
    };
    let values = (range.low..=range.high).filter(is_possible).take(MOST_CASES + 1).collect_vec();
    (values.len() <= MOST_CASES).then_some(values)
}
