//! `check`: the verdict on each property, and a condition that removes its faults.

use std::sync::Arc;

use itertools::Itertools;

use super::decide::SearchResult;
use super::{Asked, QueryRunner, Verdict};
use crate::advice;
use crate::budget::{Budget, limits};
use crate::engine::{Counterexample, Coverage, vacuities};
use crate::question::{Question, print};
use crate::session::Check;
use crate::session::notes::note_speculation;
use crate::session::task::Properties;

/// A check, with what it takes to look for a condition.
pub(super) struct CheckedProperty {
    pub check: Check,
    question: Question,
    fault: Option<Arc<Counterexample>>,
}

impl QueryRunner<'_> {
    pub(super) fn check(&mut self, properties: Properties) -> Vec<Check> {
        let mut checked = self.check_properties(properties);
        if checked.iter().any(|it| it.check.verdict == Verdict::Proved) {
            self.warnings.extend(self.qualify(vacuities).into_iter().flatten());
        }
        self.warnings.extend(checked.iter().any(|it| it.check.is_hollow).then(|| Check::NOTHING_SIZED.to_owned()));
        if self.options.seeks_conditions {
            self.seek_conditions(&mut checked);
        }
        checked.into_iter().map(|it| it.check).collect()
    }

    pub(super) fn check_properties(&mut self, properties: Properties) -> Vec<CheckedProperty> {
        let questions = properties.iter().map(|(name, question)| self.without_allowed(name, question)).collect_vec();
        let findings = self.decide_all(&questions.iter().collect_vec(), self.options.most_faults);
        if let Some((_, race)) = properties.iter().find(|(name, _)| name == "race") {
            self.warn_of_idle_allowances(race);
        }
        let all = itertools::izip!(properties, questions, findings);
        all.map(|((name, _), question, finding)| self.word_check(name, question, finding)).collect()
    }

    fn without_allowed(&self, property: &str, question: &Question) -> Question {
        let allowances = self.kernel.assumptions().allowances.iter().filter(|_| property == "race");
        allowances.fold(question.clone(), |question, allowance| question.and(allowance.covers().negated()))
    }

    fn warn_of_idle_allowances(&mut self, race: &Question) {
        let idle = self.kernel.assumptions().allowances.iter().filter(|it| self.is_impossible(&race.and(it.covers())));
        let warnings = idle.map(|allowance| format!("`{}` matches no race, and can go", allowance.text)).collect_vec();
        self.warnings.extend(warnings);
    }

    fn word_check(&mut self, property: String, question: Question, finding: Asked<SearchResult>) -> CheckedProperty {
        let verdict = match &finding {
            Ok(SearchResult::Impossible(proof)) => {
                self.keep_proof(&property, proof);
                Verdict::Proved
            }
            Ok(SearchResult::Found(_)) => Verdict::Refuted,
            Err(_) => Verdict::Unknown,
        };
        let found = finding.as_ref().map_or(&[][..], SearchResult::counterexamples);
        let fault = found.first().cloned();
        let mut witnesses = self.witnesses(found);
        witnesses.iter_mut().for_each(|witness| note_speculation(&self.kernel.loaded.model, witness));
        let coverage =
            (property == "bounds").then(|| self.qualify(|engine, summary| Coverage::of(engine.kernel(), summary)));
        let Coverage { unsized_buffers, has_unknown_pointers, has_sized_buffers } =
            coverage.flatten().unwrap_or_default();
        let allowances = self.kernel.assumptions().allowances.iter().filter(|_| property == "race");
        let leaves_out = has_unknown_pointers || !unsized_buffers.is_empty();
        let check = Check {
            allowed: allowances.map(|allowance| allowance.text.clone()).collect(),
            property,
            verdict,
            witnesses,
            safe_if: None,
            explanation: finding.err(),
            unchecked: unsized_buffers.into_iter().map(|id| self.kernel.interface().buffer(id).name.clone()).collect(),
            has_unknown_pointers,
            is_hollow: verdict == Verdict::Proved && !has_sized_buffers && leaves_out,
        };
        CheckedProperty { check, question, fault }
    }

    /// One condition for all that is not proved is the most useful. Failing that, each fault may have its own.
    pub(super) fn seek_conditions(&self, checked: &mut [CheckedProperty]) {
        let failing = checked.iter_mut().filter(|it| it.check.verdict != Verdict::Proved).collect_vec();
        let Some(fault) = failing.iter().find_map(|it| it.fault.as_ref()) else { return };
        let joint =
            self.safe_if(&failing.iter().map(|it| &it.question).collect_vec(), fault, limits::JOINT_PRECONDITION);
        let try_each = joint.is_none() && failing.len() > 1;
        for CheckedProperty { check, question, fault } in failing {
            let own = || self.safe_if(&[question], fault.as_ref().filter(|_| try_each)?, limits::SINGLE_PRECONDITION);
            check.safe_if = joint.clone().or_else(own);
        }
    }

    fn safe_if(&self, questions: &[&Question], fault: &Counterexample, work: u64) -> Option<String> {
        let condition =
            self.with_engine(|engine| advice::safe_if(engine, questions, fault, Budget::of(work))).ok()??;
        Some(print(&condition, self.kernel.interface()))
    }
}
