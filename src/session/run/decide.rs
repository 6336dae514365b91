//! Has the engine decide questions, turn by turn, so that the cheap steps of all come before the dear ones of any.

use std::sync::Arc;

use itertools::Itertools;

use super::{Asked, Explanation, QueryRunner, WrittenObligation};
use crate::advice::{self, Greatest};
use crate::engine::{Counterexample, Decision, Proof, Strategy, Unknown, UnknownReason};
use crate::question::{Expr, Question};
use crate::solve::smt_lib;

pub(super) enum SearchResult {
    Impossible(Arc<Proof>),
    /// At least one.
    Found(Vec<Arc<Counterexample>>),
}

impl SearchResult {
    pub fn counterexamples(&self) -> &[Arc<Counterexample>] {
        if let Self::Found(found) = self { found } else { &[] }
    }
}

impl QueryRunner<'_> {
    /// With at most `most` counterexamples.
    pub(super) fn decide(&self, question: &Question, most: usize) -> Asked<SearchResult> {
        self.decide_all(&[question], most).remove(0)
    }

    pub(super) fn is_impossible(&self, question: &Question) -> bool {
        matches!(self.decide(question, 1), Ok(SearchResult::Impossible(_)))
    }

    pub(super) fn decide_all(&self, questions: &[&Question], most: usize) -> Vec<Asked<SearchResult>> {
        let mut results = questions.iter().map(|_| None).collect_vec();
        let mut obstacles = vec![None; questions.len()];
        let mut turns = 0;
        let mut has_lemmas = false;
        while results.iter().any(Option::is_none) {
            turns += 1;
            for (question, result, obstacle) in itertools::izip!(questions, &mut results, &mut obstacles) {
                if result.is_none() {
                    let strategy = Strategy::FULL.for_turns(turns).given_lemmas(has_lemmas);
                    *result = self.take_turn(question, strategy, most, obstacle);
                    has_lemmas |= matches!(result, Some(Ok(SearchResult::Impossible(_))))
                        && self.engine().is_ok_and(|engine| engine.is_race_freedom(question));
                }
            }
        }
        results.into_iter().flatten().collect()
    }

    /// `None` while the question is pending, and `obstacle` then says what stands in its way.
    fn take_turn(
        &self,
        question: &Question,
        strategy: Strategy,
        most: usize,
        obstacle: &mut Option<Unknown>,
    ) -> Option<Asked<SearchResult>> {
        Some(match self.with_engine(|engine| engine.decide(question, strategy)) {
            Ok(Decision::Pending(unknown)) => {
                *obstacle = Some(unknown).filter(|unknown| unknown.reason != UnknownReason::Unfinished);
                return None;
            }
            Ok(Decision::Proved(proof)) => {
                self.reliances.borrow_mut().extend(proof.reliances.iter().cloned());
                Ok(SearchResult::Impossible(proof))
            }
            Ok(Decision::Refuted(first)) => {
                let all = self.with_engine(|engine| engine.counterexamples(question, first.clone(), most));
                Ok(SearchResult::Found(all.unwrap_or_else(|_| vec![first])))
            }
            Ok(Decision::Unknown(unknown)) => Err(self.explain(unknown)),
            Err(stopped) => Err(match obstacle.take().filter(|_| !self.options.interrupt.is_raised()) {
                Some(unknown) => {
                    let so_far = self.explain(unknown);
                    Explanation { reason: format!("{}; {}", so_far.reason, stopped.reason), ..so_far }
                }
                None => stopped,
            }),
        })
    }

    /// `None` if no events satisfy the question.
    pub(super) fn maximise(&self, question: &Question, objective: Expr) -> Asked<Option<Greatest>> {
        let mut found = Greatest::default();
        match self.with_engine(|engine| advice::maximise(engine, question, &objective, &mut found)) {
            Ok(Ok(has_events)) => Ok(has_events.then_some(found)),
            Ok(Err(unknown)) => Err(self.explain(unknown)),
            Err(stopped) if found.is_empty() => Err(stopped),
            Err(_) => Ok(Some(found)),
        }
    }

    /// Notes what the proof of a claim rests on, and writes it down if that is wanted.
    pub(super) fn keep_proof(&mut self, property: &str, proof: &Proof) {
        self.reliances.get_mut().extend(proof.reliances.iter().cloned());
        let steps = proof.steps.iter().filter(|step| self.options.keeps_proofs && !step.formula.is_false());
        self.obligations.extend(steps.unique_by(|step| &step.formula).map(|step| WrittenObligation {
            property: property.to_owned(),
            shows: step.claim.clone(),
            script: smt_lib(&step.formula),
        }));
    }
}
