//! Looks for a short condition under which a kernel is safe, by counterexample-guided synthesis.
//!
//! It proposes the mildest set of simple conditions that excludes every faulty launch seen so far. Each
//! proposal is proved, or gives one more faulty launch. A kernel with many sizes and strides needs more clauses than
//! that would find, so there `pruning` starts from all that is `ordinary`, and drops what it can.

mod clauses;
mod cover;
mod ordinary;
mod overflow;
mod pruning;
mod strides;
mod tables;
mod toys;

use itertools::Itertools;

use self::clauses::Clause;
use self::ordinary::OrdinaryLaunch;
use self::pruning::from_ordinary;
pub use self::tables::excluding_fact;
use self::toys::still_runs;
use crate::budget::{Budget, limits};
use crate::engine::{Counterexample, Decision, Engine, Strategy, Unknown};
use crate::question::{Expr, Question};
use crate::replay::RunInput;
use crate::summary::Precision;

const MOST_TRIALS: usize = 40;

/// What some questions come to under a proposal.
enum Trial {
    Safe,
    Faulty(RunInput),
    /// Replay did not confirm it.
    Suspect(RunInput),
    Open,
}

/// A short condition, proved to leave none of the questions a witness, under which `fault`'s sites still run.
pub fn safe_if(engine: &Engine, questions: &[&Question], fault: &Counterexample, work: u64) -> Option<Expr> {
    let simple = || from_few_clauses(engine, questions, Some(fault), &fault.input, Budget::of(work));
    let ordinary = (!questions.iter().any(|it| it.is_about_overflow())).then(|| OrdinaryLaunch::of(engine)).flatten();
    let Some(ordinary) = ordinary else { return simple() };
    let thorough = || from_ordinary(engine, &ordinary, questions, Some(fault), Budget::of(2 * work));
    if ordinary.relations.iter().all(|clause| clauses::holds_at(engine, clause, &fault.input)) {
        simple().or_else(|| (ordinary.signs.len() > 2 || !ordinary.relations.is_empty()).then(thorough)?)
    } else {
        thorough().or_else(simple)
    }
}

/// What an author would take for granted, and the launch of the fault breaks. It is not proved to be enough.
pub fn broken_habits(engine: &Engine, fault: &Counterexample) -> Option<Expr> {
    let OrdinaryLaunch { signs, relations, .. } = OrdinaryLaunch::of(engine)?;
    conjunction(signs.iter().chain(&relations).filter(|clause| !clauses::holds_at(engine, clause, &fault.input)))
}

/// For questions that are neither proved nor refuted.
pub fn safe_if_ordinary(engine: &Engine, questions: &[&Question], work: u64) -> Option<Expr> {
    from_ordinary(engine, &OrdinaryLaunch::of(engine)?, questions, None, Budget::of(work))
}

/// `first` is a faulty launch of the engine's.
fn from_few_clauses(
    engine: &Engine,
    questions: &[&Question],
    fault: Option<&Counterexample>,
    first: &RunInput,
    budget: Budget,
) -> Option<Expr> {
    let briefly = |strategy: Strategy| move || strategy.within(budget.at_most(limits::PRECONDITION_TRIAL));
    let summary = engine.summary(Precision::USUAL);
    let mut questions = questions.to_vec();
    let flaws = questions.iter().find(|question| question.is_about_overflow()).map(|question| question.flaws());
    // A host has many inputs, and each that does not matter would cost a trial.
    let parameters = match engine.host().is_some() && flaws.is_none() {
        true => ordinary::inputs_in_use(engine, &summary),
        false => clauses::parameters_in_use(engine, &summary),
    };
    let mut clauses = clauses::usual(engine, &summary, &parameters, flaws.unwrap_or_default());
    let all_round = parameters.iter().map(clauses::is_round).reduce(Expr::and);
    let mut faulty = vec![first.clone()];
    let mut rejected = Vec::new();
    let mut trials = 0;
    while trials < MOST_TRIALS && !budget.is_spent() {
        clauses.extend(faulty.last().map(|input| clauses::short_of(engine, input)).unwrap_or_default());
        clauses = clauses
            .into_iter()
            .unique_by(|clause| clause.term.clone().ok_or_else(|| clause.condition.clone()))
            .collect();
        let chosen = mildest(engine, &clauses, &faulty, &rejected)?;
        let condition = conjunction(chosen.iter().map(|index| &clauses[*index].condition))?;
        let Some(narrowed) = engine.trying(condition.clone()) else {
            rejected.push(chosen);
            continue;
        };
        trials += 1;

        // A fault at round values rules out many clauses at once, and one at small values only a few.
        let at_round = all_round.clone().and_then(|all_round| narrowed.trying(all_round));
        let trial = match at_round.map(|at_round| try_out(&at_round, &mut questions, briefly(Strategy::ALGEBRA))) {
            Some(trial @ Trial::Faulty(_)) => trial,
            _ => try_out(&narrowed, &mut questions, briefly(Strategy::ONE_SUMMARY)),
        };
        match trial {
            Trial::Safe if still_runs(&narrowed, fault) => return Some(condition),
            Trial::Faulty(input) | Trial::Suspect(input) => faulty.push(input),
            Trial::Safe | Trial::Open => rejected.push(chosen),
        }
    }
    None
}

/// `given`, and what more it takes to leave the question no witness.
pub fn also_safe_if(engine: &Engine, given: &Expr, question: &Question, budget: Budget) -> Option<Expr> {
    let narrowed = engine.trying(given.clone())?;
    let fault = match narrowed.decide(question, Strategy::ONE_SUMMARY.within(budget)) {
        Decision::Proved(_) => return Some(given.clone()),
        Decision::Refuted(fault) => fault,
        Decision::Unknown(unknown) | Decision::Pending(unknown) => unknown.candidate?,
    };
    conjunction([given, &from_few_clauses(&narrowed, &[question], Some(&fault), &fault.input, budget)?])
}

/// The body of an `all` reaches to the end, so one that comes last needs no brackets.
fn conjunction<'e>(conditions: impl IntoIterator<Item = &'e Expr>) -> Option<Expr> {
    let parts = conditions.into_iter().flat_map(Expr::conjuncts).unique();
    parts.sorted_by_key(|part| part.is_quantified()).cloned().reduce(Expr::and)
}

fn mildest(engine: &Engine, clauses: &[Clause], faulty: &[RunInput], rejected: &[Vec<usize>]) -> Option<Vec<usize>> {
    let excluders = |input| clauses.iter().positions(|clause| !clause.holds_at(engine, input)).collect();
    let costs = clauses.iter().map(|clause| clause.cost).collect_vec();
    cover::cheapest(&faulty.iter().map(excluders).collect_vec(), &costs, rejected)
}

/// A question that has a witness moves to the front, since it is the likeliest to have the next.
fn try_out(engine: &Engine, questions: &mut [&Question], strategy: impl Fn() -> Strategy) -> Trial {
    let mut trial = Trial::Safe;
    for index in 0..questions.len() {
        match engine.decide(questions[index], strategy()) {
            Decision::Proved(_) => {}
            Decision::Refuted(counterexample) => {
                questions[..=index].rotate_right(1);
                return Trial::Faulty(counterexample.input.clone());
            }
            Decision::Unknown(Unknown { candidate, .. }) | Decision::Pending(Unknown { candidate, .. }) => {
                match candidate {
                    Some(candidate) => trial = Trial::Suspect(candidate.input.clone()),
                    None if matches!(trial, Trial::Safe) => trial = Trial::Open,
                    None => {}
                }
            }
        }
    }
    trial
}
