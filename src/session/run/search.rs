//! `find`, `exists`, `never`, `prove`, `min` and `max`.

use itertools::Itertools;

use super::decide::SearchResult;
use super::{Answer, Asked, QueryRunner, Verdict};
use crate::advice::{Greatest, when_wrapping};
use crate::engine::{Coverage, vacuities};
use crate::question::{Classified, Expr, Field, Operator, Question};
use crate::session::AnswerKind;
use crate::summary::SummaryEvent;

const NO_EVENTS: &str = "no launch and no input has such events";

impl QueryRunner<'_> {
    pub(super) fn search(&self, question: &Question, most: usize) -> Asked<Answer> {
        let witnesses = self.witnesses(self.decide(question, most)?.counterexamples());
        let Some(first) = witnesses.first() else {
            return Ok(self.unless_wrapping(Answer::new(AnswerKind::None, NO_EVENTS), question));
        };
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
        self.warnings.extend(self.missing_sizes(faults));
        self.keep_proof(if is_proof { "prove" } else { "never" }, proof);
        let sentence = if is_proof { "it holds for every launch and input" } else { NO_EVENTS };
        Ok(self.unless_wrapping(Answer::judged(Verdict::Proved, sentence), faults))
    }

    /// `in_bounds` holds of any access to a buffer with no size, so a proof of it must name those.
    fn missing_sizes(&self, question: &Question) -> Option<String> {
        if !question.reads(Field::Sized) {
            return None;
        }
        let names = self.qualify(|engine, summary| {
            let is_bound = |event: &&SummaryEvent| {
                (0..question.binders.len()).any(|binder| question.may_bind(binder, *event, engine.kernel()))
            };
            let bound = summary.events.iter().filter(is_bound).filter_map(SummaryEvent::buffer).collect_vec();
            let buffers = Coverage::of(engine.kernel(), summary).unsized_buffers.into_iter();
            buffers
                .filter(|id| bound.contains(id))
                .map(|id| self.kernel.interface().buffer(id).name.clone())
                .collect_vec()
        })?;
        let first = names.first()?;
        Some(format!(
            "not checked, for want of a size: {}. State one with `size {first} = ...`, or ask `how large must {first} be?`",
            names.join(", ")
        ))
    }

    /// Of an answer that rests on the question's having no witness: says so if it has one once arithmetic wraps.
    pub(super) fn unless_wrapping(&self, answer: Answer, question: &Question) -> Answer {
        let Ok(Some(run)) = self.with_engine(|engine| when_wrapping(engine, question)) else { return answer };
        let place = run.events.iter().find_map(|event| event.origin()).map(|it| format!(", as at {}", it.location));
        let caveat = format!("only because runs that overflow are left out{}", place.unwrap_or_default());
        Answer { sentence: format!("{}, but {caveat}", answer.sentence), needs_no_overflow: true, ..answer }
    }

    pub(super) fn extreme(&self, question: &Question, objective: Expr, greatest: bool, text: &str) -> Asked<Answer> {
        let objective = if greatest { objective } else { Expr::binary(Operator::Sub, 0, objective) };
        let Some(found) = self.maximise(question, objective.clone())? else {
            return Ok(self.unless_wrapping(Answer::new(AnswerKind::None, NO_EVENTS), question));
        };
        let beyond = found.bound.map(|bound| question.and(Expr::less(bound, objective)));
        Ok(beyond.iter().fold(self.word_extreme(found, greatest, text), |answer, it| self.unless_wrapping(answer, it)))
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
