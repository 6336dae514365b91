//! A question on its way through the strategy, with some lemmas taken as given.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexMap;

use super::attempt::Attempt;
use super::cases::CaseSplit;
use super::strategy::{StepResult, StrategyStep};
use super::{Counterexample, Decision, Engine, Strategy, lock};
use crate::analysis::Criterion;
use crate::budget::{Budget, Counter, count, limits};
use crate::question::{Field, Question};
use crate::replay::ExactFindings;
use crate::summary::{Lemma, LemmaSet, Loads, Precision, Watched};

/// By how much the budget of a step grows from one of its turns to the next.
const GROWTH: u64 = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct GoalKey {
    question: Question,
    granted: LemmaSet,
    steps: &'static [StrategyStep],
}

pub(super) struct Goal {
    key: GoalKey,
    /// The steps that are still to be taken, each with its budget.
    agenda: VecDeque<(&'static StrategyStep, u64)>,
    turns_taken: usize,
    /// The first is over the usual summary.
    attempts: IndexMap<Precision, Attempt>,
    /// Those that are under way.
    pub case_splits: Vec<CaseSplit>,
    findings: Option<Arc<ExactFindings>>,
    decision: Option<Decision>,
}

impl Engine {
    /// A proof that it gives stands only if the lemmas that it uses do.
    pub(super) fn pursue(&self, question: &Question, granted: LemmaSet, strategy: Strategy) -> Decision {
        self.with_goal(question, granted, strategy, |goal| goal.advance(self, strategy))
    }

    /// Spends nothing on the lemmas of a proof.
    pub fn refute(&self, question: &Question, strategy: Strategy) -> Option<Arc<Counterexample>> {
        match self.suited_to(question).pursue(question, LemmaSet::ALL, strategy) {
            Decision::Refuted(counterexample) => Some(counterexample),
            _ => None,
        }
    }

    /// Another query may be holding the goal. Making it again costs time, and gives the same.
    fn with_goal<R>(
        &self,
        question: &Question,
        granted: LemmaSet,
        strategy: Strategy,
        work: impl FnOnce(&mut Goal) -> R,
    ) -> R {
        let key = GoalKey { question: question.clone(), granted, steps: strategy.steps };
        let kept = lock(&self.goals).remove(&key);
        let mut goal = kept.unwrap_or_else(|| Goal::new(self, key.clone()));
        let result = work(&mut goal);
        lock(&self.goals).insert(key, goal);
        result
    }

    /// `first`, which the full strategy gave, and counterexamples at other places: at most `most` in all.
    pub fn counterexamples(
        &self,
        question: &Question,
        first: Arc<Counterexample>,
        most: usize,
    ) -> Vec<Arc<Counterexample>> {
        if most <= 1 {
            return vec![first];
        }
        let engine = self.suited_to(question);
        let refuting = engine.with_goal(question, LemmaSet::ALL, Strategy::FULL, |goal| {
            goal.advance(engine, Strategy::FULL);
            goal.attempts.values().find(|attempt| attempt.is_refuted()).cloned()
        });
        match refuting {
            Some(attempt) => attempt.further_counterexamples(
                engine,
                first,
                most,
                Budget::of(limits::FURTHER_WITNESS.saturating_mul(most as u64)),
            ),
            None => vec![first],
        }
    }
}

impl Goal {
    fn new(engine: &Engine, key: GoalKey) -> Self {
        let agenda = key.steps.iter().map(|step| (step, step.work)).collect();
        let mut goal = Self {
            key,
            agenda,
            turns_taken: 0,
            attempts: IndexMap::new(),
            case_splits: Vec::new(),
            findings: None,
            decision: None,
        };
        goal.attempt(engine, goal.precision());
        goal
    }

    pub fn question(&self) -> &Question {
        &self.key.question
    }

    pub fn granted(&self) -> LemmaSet {
        self.key.granted
    }

    /// That of the usual summary.
    pub fn precision(&self) -> Precision {
        let loads = match self.granted().contains(Lemma::RaceFreedom) {
            true if self.question().reads(Field::Value) => Loads::Traced,
            true => Loads::RaceFree,
            false => Loads::Arbitrary,
        };
        let slice = if self.question().needs_values() { Criterion::AllValues } else { Criterion::AddressesAndTests };
        let hands_over = self.granted() == Lemma::RaceFreedom.with_prerequisites();
        Precision { loads, slice, hands_over, watched: Watched::usual(self.question().flaws()), ..Precision::USUAL }
    }

    pub fn usual(&self) -> &Attempt {
        &self.attempts[0]
    }

    pub fn attempt(&mut self, engine: &Engine, precision: Precision) -> &mut Attempt {
        let GoalKey { question, granted, .. } = &self.key;
        let make = || Attempt::new(engine, precision, question, *granted, self.findings.clone());
        self.attempts.entry(precision).or_insert_with(make)
    }

    pub fn has_findings(&self) -> bool {
        self.findings.is_some()
    }

    pub fn has_unresolved(&self) -> bool {
        self.usual().unresolved().next().is_some()
    }

    /// Starts its attempts again with what an exact run has found, if that may help them.
    pub fn learn(&mut self, engine: &Engine, findings: Arc<ExactFindings>) -> bool {
        let is_usable = !findings.needs_convergence || self.granted().contains(Lemma::Convergence);
        let helps = is_usable && self.usual().gains_from(engine, &findings);
        if helps {
            self.adopt(engine, findings);
        }
        helps
    }

    pub fn adopt(&mut self, engine: &Engine, findings: Arc<ExactFindings>) {
        self.findings = Some(findings);
        self.attempts.clear();
        self.attempt(engine, self.precision());
    }

    fn advance(&mut self, engine: &Engine, strategy: Strategy) -> Decision {
        loop {
            if let Some(decision) = &self.decision {
                return decision.clone();
            }
            // A step that does not apply yet keeps its place, since it may once more obligations have been tried.
            match self.agenda.iter().position(|(step, _)| (step.applies)(engine, self)) {
                None => {
                    let obstacle = self.attempts[0].obstacle(engine);
                    self.conclude(Decision::Unknown(obstacle));
                }
                Some(_) if self.turns_taken >= strategy.turns || strategy.budget.is_spent() => {
                    return Decision::Pending(self.attempts[0].obstacle(engine));
                }
                Some(next) => self.take_turn(engine, next, strategy.budget),
            }
        }
    }

    fn take_turn(&mut self, engine: &Engine, next: usize, budget: Budget) {
        let Some((step, work)) = self.agenda.remove(next) else { return };
        self.turns_taken += 1;
        match (step.run)(engine, self, budget.at_most(work)) {
            StepResult::Open => {}
            StepResult::OutOfWork => self.agenda.push_back((step, work.saturating_mul(GROWTH))),
            StepResult::Decided(decision) => {
                match decision {
                    Decision::Proved(_) => count(Counter::ProvedBy(step.name)),
                    Decision::Refuted(_) => count(Counter::RefutedBy(step.name)),
                    Decision::Unknown(_) | Decision::Pending(_) => {}
                }
                self.conclude(decision);
            }
        }
    }

    /// Keeps only the attempt that may have further counterexamples.
    fn conclude(&mut self, decision: Decision) {
        self.attempts.retain(|_, attempt| attempt.is_refuted());
        self.case_splits.clear();
        self.decision = Some(decision);
    }
}
