//! Closes a proof under the lemmas that it uses, by a greatest fixed point.
//!
//! Claim: if each lemma of a set has a proof that uses only lemmas of the set, then all of them hold.
//!
//! Why: a proof uses a lemma only for the part of a run that precedes the events in question. Take a run that breaks
//! some lemma of the set, and its first such fault. Up to there all of them hold, so the proof of the broken one
//! applies, and rules the fault out.

use std::sync::Arc;

use itertools::Itertools;

use super::{Decision, Engine, Proof, Strategy, Unknown, UnknownReason};
use crate::question::{Question, Relation};
use crate::summary::{Lemma, LemmaSet};

/// For each of [`Lemma::ALL`], the question whose witnesses break it.
pub type LemmaQuestions = [(Lemma, Question); Lemma::ALL.len()];

/// A set of lemmas whose proofs use only each other.
#[derive(Default)]
struct Established {
    lemmas: LemmaSet,
    proofs: Vec<(Lemma, Arc<Proof>)>,
}

impl Engine {
    /// A proof that it gives stands with no lemma taken as given.
    pub fn decide(&self, question: &Question, strategy: Strategy) -> Decision {
        self.suited_to(question).decide_here(question, strategy)
    }

    fn decide_here(&self, question: &Question, strategy: Strategy) -> Decision {
        let proof = match self.pursue(question, LemmaSet::ALL, strategy) {
            Decision::Proved(proof) if proof.lemmas != LemmaSet::NONE => proof,
            decision => return decision,
        };
        // The summary may have used a lemma for values that this question does not need.
        if !question.relates(Relation::Ordered) && !strategy.has_lemmas {
            match self.pursue(question, LemmaSet::NONE, strategy.only_proving()) {
                Decision::Proved(unaided) if unaided.lemmas == LemmaSet::NONE => return Decision::Proved(unaided),
                pending @ Decision::Pending(_) => return pending,
                _ => {}
            }
        }
        let established = match self.establish(proof.lemmas, strategy) {
            Ok(established) => established,
            Err(pending) => return Decision::Pending(pending),
        };
        let Some(missing) = proof.lemmas.iter().find(|lemma| !established.lemmas.contains(*lemma)) else {
            return Decision::Proved(self.close(Some(question), &proof, &established));
        };
        match self.pursue(question, established.lemmas, strategy.no_longer_than(Strategy::ONE_SUMMARY)) {
            Decision::Proved(wary) if established.lemmas.covers(wary.lemmas) => {
                Decision::Proved(self.close(Some(question), &wary, &established))
            }
            refuted @ Decision::Refuted(_) => refuted,
            Decision::Pending(_) => Decision::Pending(UnknownReason::NeedsLemma(missing).into()),
            Decision::Proved(_) | Decision::Unknown(_) => Decision::Unknown(UnknownReason::NeedsLemma(missing).into()),
        }
    }

    /// As many of `wanted` as hold. It starts from all lemmas, and drops each one that the rest do not prove.
    fn establish(&self, wanted: LemmaSet, strategy: Strategy) -> Result<Established, Unknown> {
        let mut granted = LemmaSet::ALL;
        let mut needed = wanted;
        let mut established = Established::default();
        while let Some(lemma) = needed.iter().find(|it| granted.contains(*it) && !established.lemmas.contains(*it)) {
            if let Some(proof) = self.prove_lemma(lemma, granted, strategy)? {
                needed = needed | proof.lemmas;
                // `needed` holds the prerequisites, and they came first.
                established.lemmas = established.lemmas | lemma.with_prerequisites();
                established.proofs.push((lemma, proof));
            } else {
                granted = granted.without(lemma);
                needed = wanted;
                established = Established::default();
            }
        }
        Ok(established)
    }

    /// A proof that uses only the `granted` lemmas. It fails while a goal is pending.
    fn prove_lemma(&self, lemma: Lemma, granted: LemmaSet, strategy: Strategy) -> Result<Option<Arc<Proof>>, Unknown> {
        let question = self.lemma_question(lemma);
        let pursue = |granted, strategy| match self.pursue(question, granted, strategy) {
            Decision::Proved(proof) => Ok(Some(proof)),
            Decision::Pending(_) => Err(Unknown::from(UnknownReason::NeedsLemma(lemma))),
            Decision::Refuted(_) | Decision::Unknown(_) => Ok(None),
        };
        let proof = match pursue(LemmaSet::ALL, strategy)? {
            Some(proof) if !granted.covers(proof.lemmas) => {
                pursue(granted, strategy.no_longer_than(Strategy::ONE_SUMMARY))?
            }
            proof => proof,
        };
        Ok(proof.filter(|proof| granted.covers(proof.lemmas) && proof.falls_short_of.is_none_or(|it| lemma < it)))
    }

    /// Whether a proof of this question holds proofs of the lemmas that others may use.
    pub fn is_race_freedom(&self, question: &Question) -> bool {
        self.lemma_question(Lemma::RaceFreedom) == question
    }

    /// Whether every witness of the question is a race.
    pub(super) fn asks_for_race(&self, question: &Question) -> bool {
        let race = self.lemma_question(Lemma::RaceFreedom);
        let asked = question.condition.conjuncts();
        question.binders.len() == 2 && race.condition.conjuncts().iter().all(|conjunct| asked.contains(conjunct))
    }

    fn lemma_question(&self, lemma: Lemma) -> &Question {
        &self.lemmas.iter().find(|(listed, _)| *listed == lemma).expect("each lemma has a question").1
    }

    /// The proof of something that is no question, with those of its lemmas.
    pub fn with_lemmas(&self, proof: &Proof, strategy: Strategy) -> Result<Arc<Proof>, Unknown> {
        let established = self.establish(proof.lemmas, strategy)?;
        match proof.lemmas.iter().find(|lemma| !established.lemmas.contains(*lemma)) {
            Some(missing) => Err(UnknownReason::NeedsLemma(missing).into()),
            None => Ok(self.close(None, proof, &established)),
        }
    }

    fn close(&self, question: Option<&Question>, proof: &Proof, established: &Established) -> Arc<Proof> {
        let mut whole = proof.clone();
        let mut needed = proof.lemmas;
        for _ in Lemma::ALL {
            let used = established.proofs.iter().filter(|(lemma, _)| needed.contains(*lemma));
            needed = used.map(|(_, part)| part.lemmas).fold(needed, |all, more| all | more);
        }
        // A lemma's own steps are in its proof already.
        let is_needed = |lemma: Lemma| needed.contains(lemma) && Some(self.lemma_question(lemma)) != question;
        let parts = established.proofs.iter().filter(|(lemma, _)| is_needed(*lemma));
        for (lemma, part) in parts.unique_by(|(_, part)| Arc::as_ptr(part)) {
            whole.include(&format!("for the {} lemma", lemma.property()), part);
        }
        Arc::new(Proof { lemmas: LemmaSet::NONE, ..whole })
    }
}
