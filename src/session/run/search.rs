//! `find`, `exists`, `never`, `prove`, `min` and `max`.

use super::decide::SearchResult;
use super::{Answer, Asked, QueryRunner, Verdict};
use crate::advice::Greatest;
use crate::engine::vacuities;
use crate::question::{Expr, Operator, Question};
use crate::session::AnswerKind;

const NO_EVENTS: &str = "no launch and no input has such events";

impl QueryRunner<'_> {
    pub(super) fn search(&self, question: &Question, most: usize) -> Asked<Answer> {
        let witnesses = self.witnesses(self.decide(question, most)?.counterexamples());
        let Some(first) = witnesses.first() else { return Ok(Answer::new(AnswerKind::None, NO_EVENTS)) };
        let sentence = match (first.ordered, &first.events[..]) {
            (Some(true), [a, b]) if (a.tid, a.bid) == (b.tid, b.bid) => "one thread does both",
            (Some(true), [a, b]) if a.phase != b.phase && a.bid == b.bid => "a barrier orders these two",
            (Some(true), _) => "synchronisation orders these two",
            (Some(false), _) => "no barrier orders these two",
            (None, _) => "a replayed run has it",
        };
        Ok(Answer::new(AnswerKind::Found, sentence).shown_by(witnesses))
    }

    pub(super) fn exists(&mut self, question: &Question) -> Asked<Answer> {
        let witnesses = self.witnesses(self.decide(question, 1)?.counterexamples());
        Ok(if witnesses.is_empty() {
            Answer::judged(Verdict::Refuted, NO_EVENTS)
        } else {
            Answer::judged(Verdict::Proved, "a replayed run has it").shown_by(witnesses)
        })
    }

    pub(super) fn never(
        &mut self,
        faults: &Question,
        premises: Vec<(Question, String)>,
        is_proof: bool,
    ) -> Asked<Answer> {
        let finding = self.decide(faults, 1)?;
        let SearchResult::Impossible(proof) = &finding else {
            let sentence = if is_proof { "it is false in a replayed run" } else { "it happens in a replayed run" };
            return Ok(Answer::judged(Verdict::Refuted, sentence).shown_by(self.witnesses(finding.counterexamples())));
        };
        match premises.into_iter().find(|(premise, _)| self.is_impossible(premise)) {
            Some((_, warning)) => self.warnings.push(format!("{warning}, so this proves nothing")),
            None => self.warnings.extend(self.qualify(vacuities).into_iter().flatten()),
        }
        self.keep_proof(if is_proof { "prove" } else { "never" }, proof);
        Ok(Answer::judged(Verdict::Proved, if is_proof { "it holds for every launch and input" } else { NO_EVENTS }))
    }

    pub(super) fn extreme(&self, question: &Question, objective: Expr, greatest: bool, text: &str) -> Asked<Answer> {
        let objective = if greatest { objective } else { Expr::binary(Operator::Sub, 0, objective) };
        Ok(match self.maximise(question, objective)? {
            None => Answer::new(AnswerKind::None, NO_EVENTS),
            Some(found) => self.word_extreme(found, greatest, text),
        })
    }

    /// For a least value, `found` is the greatest of its negation.
    pub(super) fn word_extreme(&self, found: Greatest, greatest: bool, what: &str) -> Answer {
        let (sign, superlative, limit) = if greatest { (1, "greatest", "at most") } else { (-1, "least", "at least") };
        let (seen, witness) = found.seen.unzip();
        let value = seen.map(|it| it * sign);
        let bound = found.bound.map(|it| it * sign);
        let (kind, sentence) = match (value, bound) {
            (Some(value), Some(bound)) if value == bound => {
                (AnswerKind::Exact, format!("the {superlative} {what} is {value}"))
            }
            (Some(value), Some(bound)) => {
                (AnswerKind::Bounded, format!("{what} reaches {value}, and is {limit} {bound}"))
            }
            (Some(value), None) => (AnswerKind::Bounded, format!("{what} reaches {value}, and no bound was proved")),
            (None, Some(bound)) => (AnswerKind::Bounded, format!("{what} is {limit} {bound}, but no run was found")),
            (None, None) => (AnswerKind::UNKNOWN, "neither a run nor a bound was found".to_owned()),
        };
        Answer { value, bound, ..Answer::new(kind, sentence).shown_by(self.witnesses(&witness)) }
    }
}
