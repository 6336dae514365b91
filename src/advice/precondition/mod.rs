//! Looks for a short condition under which a kernel is safe, by counterexample-guided synthesis.
//!
//! It proposes the mildest set of simple conditions that excludes every faulty launch seen so far. Each
//! proposal is proved, or gives one more faulty launch.

mod clauses;
mod cover;

use itertools::Itertools;

use self::clauses::Clause;
use crate::budget::{Budget, limits};
use crate::engine::{Counterexample, Decision, Engine, Strategy, Unknown};
use crate::ir::{Scope, SiteKind};
use crate::question::{Binder, Class, Expr, Question, Relation};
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
pub fn safe_if(engine: &Engine, questions: &[&Question], fault: &Counterexample, budget: Budget) -> Option<Expr> {
    let summary = engine.summary(Precision::USUAL);
    let parameters = clauses::parameters_in_use(engine, &summary);
    let mut questions = questions.to_vec();
    let mut clauses = clauses::usual(engine, &parameters, &clauses::tile_sizes(engine.kernel(), &summary));
    let all_round = parameters.iter().map(clauses::is_round).reduce(Expr::and);
    let mut faulty = vec![fault.input.clone()];
    let mut rejected = Vec::new();
    let mut trials = 0;
    while trials < MOST_TRIALS && !budget.is_spent() {
        clauses.extend(faulty.last().map(|input| clauses::short_of(engine, input)).unwrap_or_default());
        clauses = clauses.into_iter().unique_by(|clause| clause.term.clone()).collect();
        let chosen = mildest(engine, &clauses, &faulty, &rejected)?;
        let condition = chosen.iter().map(|index| clauses[*index].condition.clone()).reduce(Expr::and)?;
        let Some(narrowed) = engine.assuming(condition.clone()) else {
            rejected.push(chosen);
            continue;
        };
        trials += 1;

        // A fault at round values rules out many clauses at once, and one at small values only a few.
        let at_round = all_round.clone().and_then(|all_round| narrowed.assuming(all_round));
        let trial = match at_round.map(|at_round| try_out(&at_round, &mut questions, Strategy::ALGEBRA, budget)) {
            Some(trial @ Trial::Faulty(_)) => trial,
            _ => try_out(&narrowed, &mut questions, Strategy::ONE_SUMMARY, budget),
        };
        match trial {
            Trial::Safe if still_runs(&narrowed, fault) => return Some(condition),
            Trial::Faulty(input) | Trial::Suspect(input) => faulty.push(input),
            Trial::Safe | Trial::Open => rejected.push(chosen),
        }
    }
    None
}

fn mildest(engine: &Engine, clauses: &[Clause], faulty: &[RunInput], rejected: &[Vec<usize>]) -> Option<Vec<usize>> {
    let excluders = |input| clauses.iter().positions(|clause| !clause.holds_at(engine.kernel(), input)).collect();
    let costs = clauses.iter().map(|clause| clause.cost).collect_vec();
    cover::cheapest(&faulty.iter().map(excluders).collect_vec(), &costs, rejected)
}

/// A question that has a witness moves to the front, since it is the likeliest to have the next.
fn try_out(engine: &Engine, questions: &mut [&Question], strategy: Strategy, budget: Budget) -> Trial {
    let mut trial = Trial::Safe;
    for index in 0..questions.len() {
        match engine.decide(questions[index], strategy.within(budget.at_most(limits::PRECONDITION_TRIAL))) {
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

/// A condition that switches the faulty code off, or leaves it to one thread, is no help.
fn still_runs(engine: &Engine, fault: &Counterexample) -> bool {
    fault.events.iter().map(|event| event.site).unique().all(|site| {
        let class = match engine.kernel().site(site).kind {
            SiteKind::Assert => return true,
            SiteKind::Barrier => Class::Barrier,
            SiteKind::Load | SiteKind::Store | SiteKind::Atomic => Class::Access,
        };
        let binders = vec![Binder { sites: Some(vec![site]), ..Binder::of(class) }, Binder::of(class)];
        let question =
            Question { binders, condition: Expr::Relation(Relation::Together(Scope::Thread), 0, 1).negated() };
        let strategy = Strategy::ONE_SUMMARY.within(Budget::of(limits::PRECONDITION_TRIAL));
        matches!(engine.decide(&question, strategy), Decision::Refuted(_))
    })
}
