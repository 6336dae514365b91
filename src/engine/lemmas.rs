//! No circles. Freedom from races and from divergence are proved together, by induction on the first fault.
//! Any other proof that leans on one of them counts only once that is proved.

use std::sync::Arc;

use super::decide::{Decision, Depth, Proof, Trust};
use super::{Doubt, Engine, Question, Relation};
use crate::solve::smt_lib;
use crate::time::Limits;

const BOTH: Trust = Trust { no_races: true, no_divergence: true };

/// The two properties that other proofs may lean on, as `queries/std.rad` defines them.
#[derive(Clone, Debug)]
pub struct Lemmas {
    pub race: Question,
    pub divergence: Question,
}

impl Engine {
    /// A proof that it gives stands without anything being granted.
    pub(super) fn settle(&self, question: &Question, depth: Depth, most: usize, limits: &Limits) -> Arc<Decision> {
        let decision = self.decide(question, BOTH, depth, most, limits);
        let Decision::Proved(proof) = &*decision else { return decision };
        let stands = |decision: &Arc<Decision>| matches!(&**decision, Decision::Proved(proof) if proof.needs == Trust::default());
        if stands(&decision) {
            return decision;
        }
        if !question.relates(Relation::Ordered) {
            let unaided = self.decide(question, Trust::default(), Depth::Shallow, most, limits);
            if stands(&unaided) {
                return unaided;
            }
        }
        let granted = self.granted(proof.needs, depth, limits);
        if granted == proof.needs {
            return decision;
        }
        let wary = self.decide(question, Trust { no_races: false, ..granted }, depth.min(Depth::Plain), most, limits);
        if !matches!(*wary, Decision::Unknown(_)) {
            return wary;
        }
        let (what, property) = if granted.no_divergence || proof.needs.no_races {
            ("races", "race")
        } else {
            ("divergence", "divergence")
        };
        let reason = format!("it holds if the kernel is free of {what}, which is not proved");
        Arc::new(Decision::Unknown(Doubt::new(reason, format!("get `{property}` proved first"))))
    }

    fn lemma(&self, question: &Question, trust: Trust, depth: Depth, limits: &Limits) -> Option<Proof> {
        if let Decision::Proved(proof) = &*self.decide(question, trust, depth, 1, limits) {
            Some(proof.clone())
        } else {
            None
        }
    }

    /// As much of `wanted` as can be proved.
    fn granted(&self, wanted: Trust, depth: Depth, limits: &Limits) -> Trust {
        let Lemmas { race, divergence } = &*self.lemmas;
        let Some(converges) = self.lemma(divergence, BOTH, depth, limits) else { return Trust::default() };
        if (wanted.no_races || converges.needs.no_races) && self.lemma(race, BOTH, depth, limits).is_some() {
            return wanted;
        }
        let no_divergence = !converges.needs.no_races
            || self.lemma(divergence, Trust::default(), depth.min(Depth::Plain), limits).is_some();
        Trust { no_races: false, no_divergence }
    }

    /// The obligations behind an [`super::Answer::None`]: what each shows, and an SMT-LIB script that is `unsat`.
    pub fn obligations(&self, question: &Question, limits: &Limits) -> Vec<(String, String)> {
        let Decision::Proved(proof) = &*self.settle(question, Depth::Thorough, 1, limits) else { return Vec::new() };
        let lemmas = [
            ("race", &self.lemmas.race, proof.needs.no_races),
            ("divergence", &self.lemmas.divergence, proof.needs.no_divergence),
        ];
        let mut steps = proof.steps.clone();
        for (name, lemma, _) in lemmas.into_iter().filter(|(_, lemma, is_needed)| *is_needed && *lemma != question) {
            if let Decision::Proved(proof) = &*self.settle(lemma, Depth::Thorough, 1, limits) {
                steps.extend(
                    proof
                        .steps
                        .iter()
                        .map(|(claim, formula)| (format!("for the {name} lemma: {claim}"), formula.clone())),
                );
            }
        }
        let mut seen = crate::term::TermSet::default();
        steps.retain(|(_, formula)| !formula.is_false() && seen.insert(formula.clone()));
        steps.into_iter().map(|(claim, formula)| (claim, smt_lib(&formula))).collect()
    }
}
