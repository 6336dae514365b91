//! `find`, `exists`, `never`, `prove`, `min` and `max`.

use super::{Answer, Asked, Asker, Greatest, Verdict};
use crate::engine::{Engine, Expr, Operator, Question};
use crate::query::Gist;
use crate::query::typing::binary;

const NO_EVENTS: &str = "no launch and no input has such events";

impl Asker<'_> {
    pub(super) fn search(&self, question: &Question, most: usize) -> Asked<Answer> {
        let witnesses = self.named(self.find(question, most)?);
        let Some(first) = witnesses.first() else { return Ok(Answer::new(Gist::None, NO_EVENTS)) };
        let sentence = match (first.ordered, &first.events[..]) {
            (Some(true), [a, b]) if (a.tid, a.bid) == (b.tid, b.bid) => "one thread does both",
            (Some(true), [a, b]) if a.phase != b.phase && a.bid == b.bid => "a barrier orders these two",
            (Some(true), _) => "synchronisation orders these two",
            (Some(false), _) => "no barrier orders these two",
            (None, _) => "a replayed run has it",
        };
        Ok(Answer::new(Gist::Found, sentence).shown_by(witnesses))
    }

    pub(super) fn exists(&mut self, question: &Question) -> Asked<Answer> {
        let witnesses = self.named(self.find(question, 1)?);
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
        let witnesses = self.named(self.find(faults, 1)?);
        if !witnesses.is_empty() {
            let sentence = if is_proof { "it is false in a replayed run" } else { "it happens in a replayed run" };
            return Ok(Answer::judged(Verdict::Refuted, sentence).shown_by(witnesses));
        }
        match premises.into_iter().find(|(premise, _)| self.is_empty(premise)) {
            Some((_, warning)) => self.warnings.push(format!("{warning}, so this proves nothing")),
            None => self.warnings.extend(self.afterwards(Engine::vacuities)),
        }
        self.keep_proof(if is_proof { "prove" } else { "never" }, faults);
        Ok(Answer::judged(Verdict::Proved, if is_proof { "it holds for every launch and input" } else { NO_EVENTS }))
    }

    pub(super) fn extreme(&self, question: &Question, objective: Expr, greatest: bool, text: &str) -> Asked<Answer> {
        let objective = if greatest { objective } else { binary(Operator::Sub, Expr::Integer(0), objective) };
        Ok(match self.maximise(question, objective)? {
            None => Answer::new(Gist::None, NO_EVENTS),
            Some(found) => self.word_extreme(found, greatest, text),
        })
    }

    /// For a least value, `found` is the greatest of its negation.
    pub(super) fn word_extreme(&self, found: Greatest, greatest: bool, what: &str) -> Answer {
        let (sign, superlative, limit) = if greatest { (1, "greatest", "at most") } else { (-1, "least", "at least") };
        let (seen, witness) = found.seen.unzip();
        let (value, bound) = (seen.map(|it| it * sign), found.bound.map(|it| it * sign));
        let (gist, sentence) = match (value, bound) {
            (Some(value), Some(bound)) if value == bound => {
                (Gist::Exact, format!("the {superlative} {what} is {value}"))
            }
            (Some(value), Some(bound)) => (Gist::Bounded, format!("{what} reaches {value}, and is {limit} {bound}")),
            (Some(value), None) => (Gist::Bounded, format!("{what} reaches {value}, and no bound was proved")),
            (None, Some(bound)) => (Gist::Bounded, format!("{what} is {limit} {bound}, but no run was found")),
            (None, None) => (Gist::Unknown, "neither a run nor a bound was found".to_owned()),
        };
        Answer { value, bound, ..Answer::new(gist, sentence).shown_by(self.named(witness)) }
    }
}
