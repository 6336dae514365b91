//! Finds a condition by proving the kernel safe for all that is ordinary, and dropping the clauses that it can do without.

use super::ordinary::OrdinaryLaunch;
use super::toys::still_runs;
use super::{Trial, conjunction, from_few_clauses, try_out};
use crate::budget::{Budget, limits};
use crate::engine::{Counterexample, Engine, Strategy};
use crate::question::{Expr, Question};

/// Of a fact that the host gives. A rounded-up quotient has about as many.
const MOST_PLAIN_NODES: usize = 24;

/// Clauses that are proved to be enough, together with the ordinary signs.
struct Sufficient {
    /// The engine that the proof needs, if it is not the one given.
    plainer: Option<Engine>,
    relations: Vec<Expr>,
    /// What the kernel needs beyond the ordinary.
    more: Option<Expr>,
}

pub(super) fn from_ordinary(
    engine: &Engine,
    ordinary: &OrdinaryLaunch,
    questions: &[&Question],
    fault: Option<&Counterexample>,
    budget: Budget,
) -> Option<Expr> {
    let mut questions = questions.to_vec();
    let with = |more| Sufficient { plainer: None, relations: ordinary.relations.clone(), more };
    let beyond = |questions: &[&Question], input| {
        from_few_clauses(&ordinary.engine, questions, fault, &input, budget).map(|more| with(Some(more)))
    };
    let Sufficient { plainer, relations, more } =
        match try_each_order(&ordinary.engine, &ordinary.relations, &mut questions, budget) {
            Trial::Safe => still_runs(&ordinary.engine, fault).then(|| with(None)),
            Trial::Faulty(input) => beyond(&questions, input),
            Trial::Suspect(input) => {
                made_easier(engine, ordinary, &mut questions, fault).or_else(|| beyond(&questions, input))
            }
            Trial::Open => made_easier(engine, ordinary, &mut questions, fault),
        }?;
    let engine = plainer.as_ref().unwrap_or(engine);
    let mut is_enough = |signs: &[Expr], relations: &[Expr]| {
        let quickly = || Strategy::ALGEBRA.within(budget.at_most(limits::PRECONDITION_TRIAL));
        let condition = conjunction(signs.iter().chain(relations).chain(&more)).filter(|_| !budget.is_spent());
        let narrowed = condition.and_then(|condition| engine.trying(condition));
        narrowed.is_some_and(|narrowed| matches!(try_out(&narrowed, &mut questions, quickly), Trial::Safe))
    };
    let half = Budget::of(limits::JOINT_PRECONDITION / 2);
    let relations = needed(relations, |it| !half.is_spent() && is_enough(&ordinary.signs, it));
    let signs = needed(ordinary.signs.clone(), |signs| is_enough(signs, &relations));
    conjunction(signs.iter().chain(&relations).chain(&more))
}

/// The algebra does far better with one order of the strides at a time.
fn try_each_order(engine: &Engine, relations: &[Expr], questions: &mut [&Question], budget: Budget) -> Trial {
    let thoroughly = || Strategy::ONE_SUMMARY.within(budget.at_most(limits::ORDINARY_TRIAL));
    let orders = relations.iter().map(Expr::disjuncts).find(|it| it.len() > 1 && it[0].conjuncts().len() > 1);
    let cases = orders.and_then(|all| all.into_iter().map(|it| engine.trying(it.clone())).collect::<Option<Vec<_>>>());
    let cases = cases.as_ref().map_or(vec![engine], |cases| cases.iter().collect());
    let mut trials = cases.into_iter().map(|case| try_out(case, questions, thoroughly));
    trials.find(|it| !matches!(it, Trial::Safe)).unwrap_or(Trial::Safe)
}

/// For ordinary launches that are neither proved safe nor faulty. The host's intricate facts seldom matter and cost the
/// algebra most of its work, so it tries without them, and then with dense strides as well.
fn made_easier(
    engine: &Engine,
    ordinary: &OrdinaryLaunch,
    questions: &mut [&Question],
    fault: Option<&Counterexample>,
) -> Option<Sufficient> {
    let facts = engine.host().map_or(&[][..], |host| &host.assumed.conditions);
    let is_intricate = |it: &Expr| it.nodes() > MOST_PLAIN_NODES && facts.contains(it);
    let plainer = facts.iter().any(is_intricate).then(|| engine.keeping(|it| !is_intricate(it))).flatten();
    let mut is_enough = |relations: &[Expr]| {
        let condition = conjunction(ordinary.signs.iter().chain(relations))?;
        let narrowed = plainer.as_ref().unwrap_or(engine).trying(condition.clone())?;
        let trial = try_each_order(&narrowed, relations, questions, Budget::of(limits::ORDINARY_TRIAL));
        Some(matches!(trial, Trial::Safe) && still_runs(&engine.trying(condition)?, fault))
    };
    let as_they_are = plainer.as_ref().map(|_| ordinary.relations.clone());
    let relations = as_they_are.into_iter().chain(ordinary.dense_relations()).find(|it| is_enough(it) == Some(true))?;
    Some(Sufficient { plainer, relations, more: None })
}

/// Drops all of them, or else one after another, for as long as the rest are enough.
fn needed(mut clauses: Vec<Expr>, mut is_enough: impl FnMut(&[Expr]) -> bool) -> Vec<Expr> {
    if clauses.len() > 1 && is_enough(&[]) {
        return Vec::new();
    }
    for index in (0..clauses.len()).rev() {
        let clause = clauses.remove(index);
        if !is_enough(&clauses) {
            clauses.insert(index, clause);
        }
    }
    clauses
}
