//! Looks for a short condition under which a kernel is safe.
//!
//! It proposes the mildest set of simple conditions that excludes every faulty launch seen so far. Each
//! proposal is proved, or gives one more faulty launch.

mod clauses;
mod cover;

use itertools::Itertools;

use self::clauses::Clause;
use crate::engine::decide::{Decision, Depth};
use crate::engine::digest::USUAL;
use crate::engine::{Binder, Class, Doubt, Engine, Expr, Launch, Question, Relation, Witness};
use crate::ir::Scope;
use crate::model::SiteKind;
use crate::time::Limits;

const MOST_TRIALS: usize = 40;

/// What some questions come to under a proposal.
enum Trial {
    Safe,
    Faulty(Launch),
    /// Replay did not confirm it.
    Suspect(Launch),
    Open,
}

impl Engine {
    /// A short condition, proved to leave none of the questions a witness, under which `fault`'s sites still run.
    pub fn safe_if(&self, questions: &[Question], fault: &Witness, limits: &Limits) -> Option<Expr> {
        let digest = self.digest(USUAL, limits)?;
        let (parameters, mut questions) = (self.parameters_in_use(&digest), questions.iter().collect_vec());
        let mut clauses = self.clauses(&parameters, &self.tile_sizes(&digest));
        let all_round = parameters.iter().map(clauses::is_round).reduce(Expr::and);
        let (mut faulty, mut rejected, mut trials) = (vec![fault.launch.clone()], Vec::new(), 0);
        while trials < MOST_TRIALS && !limits.are_spent() {
            clauses.extend(faulty.last().map(|launch| self.clauses_short_of(launch)).unwrap_or_default());
            clauses = clauses.into_iter().unique_by(|clause| clause.term.clone()).collect();
            let chosen = self.mildest(&clauses, &faulty, &rejected)?;
            let condition = chosen.iter().map(|index| clauses[*index].condition.clone()).reduce(Expr::and)?;
            let Some(engine) = self.assuming(condition.clone()) else {
                rejected.push(chosen);
                continue;
            };
            trials += 1;

            // A fault at round values rules out many clauses at once, and one at small values only a few.
            let at_round = all_round.clone().and_then(|all_round| engine.assuming(all_round));
            let trial = match at_round.map(|engine| engine.try_out(&mut questions, Depth::Shallow, limits)) {
                Some(trial @ Trial::Faulty(_)) => trial,
                _ => engine.try_out(&mut questions, Depth::Plain, limits),
            };
            match trial {
                Trial::Safe if engine.still_runs(fault, limits) => return Some(condition),
                Trial::Faulty(launch) | Trial::Suspect(launch) => faulty.push(launch),
                Trial::Safe | Trial::Open => rejected.push(chosen),
            }
        }
        None
    }

    fn mildest(&self, clauses: &[Clause], faulty: &[Launch], rejected: &[Vec<usize>]) -> Option<Vec<usize>> {
        let excluders = |launch| clauses.iter().positions(|clause| !self.holds_at(&clause.term, launch)).collect();
        let costs = clauses.iter().map(|clause| clause.cost).collect_vec();
        cover::cheapest(&faulty.iter().map(excluders).collect_vec(), &costs, rejected)
    }

    /// A question that has a witness moves to the front, since it is the likeliest to have the next.
    fn try_out(&self, questions: &mut [&Question], depth: Depth, limits: &Limits) -> Trial {
        let mut trial = Trial::Safe;
        for index in 0..questions.len() {
            match &*self.settle(questions[index], depth, 1, &limits.share(0.3)) {
                Decision::Proved(_) => {}
                Decision::Found(sightings) => {
                    questions[..=index].rotate_right(1);
                    return Trial::Faulty(self.concrete_launch(&sightings[0].input));
                }
                Decision::Unknown(Doubt { candidate: Some(it), .. }) => trial = Trial::Suspect(it.launch.clone()),
                Decision::Unknown(_) if matches!(trial, Trial::Safe) => trial = Trial::Open,
                Decision::Unknown(_) => {}
            }
        }
        trial
    }

    /// A condition that switches the faulty code off, or leaves it to one thread, is no help.
    fn still_runs(&self, fault: &Witness, limits: &Limits) -> bool {
        fault.events.iter().unique_by(|event| event.site).all(|event| {
            let class = match event.kind {
                SiteKind::Barrier => Class::Barrier,
                SiteKind::Assert => Class::Assert,
                _ => Class::Access,
            };
            let binders = vec![Binder { sites: Some(vec![event.site]), ..Binder::of(class) }, Binder::of(class)];
            let question =
                Question { binders, condition: Expr::Relation(Relation::Together(Scope::Thread), 0, 1).negated() };
            event.kind == SiteKind::Assert
                || matches!(*self.settle(&question, Depth::Plain, 1, limits), Decision::Found(_))
        })
    }
}
