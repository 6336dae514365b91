//! Where a size or a parameter has few values, and makes the reasoning hard, each value is tried by itself.
//!
//! Claim: a question that is proved for each value that a launch can give the symbol is proved.

use std::sync::Arc;

use itertools::Itertools;

use super::goal::Goal;
use super::strategy::StepResult;
use super::{Decision, Engine, Proof, Strategy};
use crate::budget::Budget;
use crate::launch::{SymbolicLaunch, as_expression};
use crate::question::Expr;
use crate::term::{Role, Roles, Term, TermKind, visit_all};

const WIDEST: i128 = 1 << 16;
const MOST_CASES: usize = 1024;
const SPLITTABLE: Roles = Roles::of(&[Role::BlockSize, Role::Parameter]);

pub(super) struct CaseSplit {
    variable: Expr,
    /// The cases that are not yet proved. The largest is the likeliest to fail, so it goes first.
    values: Vec<i128>,
    /// For the last of them, if its turn was cut short.
    current: Option<Box<Engine>>,
    proof: Proof,
}

pub(super) fn split(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    let Some(mut split) = goal.case_split.take().or_else(|| choose(engine.launch(), goal)) else {
        return StepResult::Open;
    };
    while let Some(&value) = split.values.last() {
        let narrow = || engine.assuming(Expr::equal(split.variable.clone(), value)).map(Box::new);
        if let Some(case) = split.current.take().or_else(narrow) {
            match case.pursue(goal.question(), goal.granted(), Strategy::FULL.within(budget)) {
                Decision::Proved(proof) => split.proof.include(&format!("in the case of {value}"), &proof),
                refuted @ Decision::Refuted(_) => return StepResult::Decided(refuted),
                Decision::Unknown(_) => return StepResult::Open,
                Decision::Pending(_) => {
                    goal.case_split = Some(CaseSplit { current: Some(case), ..split });
                    return StepResult::OutOfWork;
                }
            }
        }
        split.values.pop();
    }
    StepResult::Decided(Decision::Proved(Arc::new(split.proof)))
}

/// Splits on the symbol with the fewest values.
fn choose(launch: &SymbolicLaunch, goal: &Goal) -> Option<CaseSplit> {
    let mut symbols = Vec::new();
    visit_all(goal.usual().unresolved(), SPLITTABLE, |term| {
        use TermKind::{Bits, Div, Mod, Pow2, Product, Symbol};
        if matches!(term.kind(), Product | Div | Mod | Bits(_) | Pow2 | Symbol(_)) {
            symbols.extend(term.symbols(SPLITTABLE));
        }
    });
    let choices =
        symbols.iter().unique().filter_map(|symbol| Some((values_of(launch, symbol)?, as_expression(symbol)?)));
    let (values, variable) = choices.min_by_key(|(values, _)| values.len())?;
    Some(CaseSplit { variable, values, current: None, proof: Proof::default() })
}

/// Those that the assumptions do not plainly rule out, if they are few.
fn values_of(launch: &SymbolicLaunch, symbol: &Term) -> Option<Vec<i128>> {
    let range = Some(symbol.range()).filter(|range| range.width().is_some_and(|width| width <= WIDEST))?;
    let is_about_symbol = |fact: &&Term| fact.symbols(Roles::ALL) == [symbol.clone()];
    let facts = launch.facts.conjuncts().iter().filter(is_about_symbol).collect_vec();
    let is_possible = |value: &i128| facts.iter().all(|fact| fact.evaluate(&|_, _| *value) != Some(0));
    let values = (range.low..=range.high).filter(is_possible).take(MOST_CASES + 1).collect_vec();
    (values.len() <= MOST_CASES).then_some(values)
}
