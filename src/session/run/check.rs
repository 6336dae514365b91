//! `check`: the verdict on each property, and a condition that removes its faults.

use std::sync::Arc;

use itertools::Itertools;

use super::decide::SearchResult;
use super::{Asked, QueryRunner, Verdict};
use crate::advice;
use crate::budget::{Budget, limits};
use crate::engine::{Counterexample, Coverage, Decision, Engine, Strategy, vacuities};
use crate::question::{Expr, Question, print};
use crate::session::Check;
use crate::session::notes::note_speculation;
use crate::session::task::Property;

/// A check, with what it takes to look for a condition.
pub(super) struct CheckedProperty {
    pub check: Check,
    question: Question,
    fault: Option<Arc<Counterexample>>,
}

impl QueryRunner<'_> {
    pub(super) fn check(&mut self, properties: Vec<Property>) -> Vec<Check> {
        let in_case = self.condition_before_search(&properties);
        let mut checked = self.check_properties(properties);
        if checked.iter().any(|it| it.check.verdict == Verdict::Proved) {
            self.warnings.extend(self.qualify(vacuities).into_iter().flatten());
        }
        self.warnings.extend(checked.iter().any(|it| it.check.is_hollow).then(|| Check::NOTHING_SIZED.to_owned()));
        if self.options.seeks_conditions {
            self.seek_conditions(&mut checked);
        }
        checked.iter_mut().for_each(|it| self.note_missing_host_check(it));
        let is_open = |it: &&mut CheckedProperty| it.check.verdict == Verdict::Unknown && it.check.safe_if.is_none();
        let unknown = checked.iter_mut().filter(is_open).collect_vec();
        let in_case = in_case.or_else(|| self.condition_after_search(&unknown));
        for CheckedProperty { check, question, .. } in unknown {
            check.safe_if = in_case.iter().find(|(all, _)| all.contains(question)).map(|(_, it)| self.words(it));
        }
        checked.into_iter().map(|it| it.check).collect()
    }

    /// With no condition to give, it still helps to know why a host can make the launch.
    fn note_missing_host_check(&self, CheckedProperty { check, fault, .. }: &mut CheckedProperty) {
        let is_wanted =
            self.options.seeks_conditions && self.kernel.assumptions().host.is_some() && check.safe_if.is_none();
        if let (Some(witness), Some(fault), true) = (check.witnesses.first_mut(), fault, is_wanted)
            && let Ok(Some(broken)) = self.with_engine(|engine| advice::broken_habits(engine, fault))
        {
            witness.notes.push(format!(
                "the host does not check that {}, which may not be all that is needed",
                self.words(&broken)
            ));
        }
    }

    /// The questions that algebra leaves open, and a condition that proves them. A host seldom rules out negative and huge
    /// sizes, and the search among those may take all the time that there is, so this comes before it.
    fn condition_before_search(&self, properties: &[Property]) -> Option<(Vec<Question>, Expr)> {
        self.kernel.assumptions().host.as_ref().filter(|_| self.options.seeks_conditions)?;
        let questions = properties.iter().map(|it| self.without_allowed(&it.name, &it.question));
        let search = |engine: &Engine| {
            let is_open = |it: &Question| {
                let decision = engine.decide(it, Strategy::ALGEBRA.for_turns(1));
                !it.is_about_overflow() && matches!(decision, Decision::Pending(_) | Decision::Unknown(_))
            };
            let open = Some(questions.filter(is_open).collect_vec()).filter(|it| !it.is_empty())?;
            let condition = advice::safe_if_ordinary(engine, &open.iter().collect_vec(), limits::JOINT_PRECONDITION)?;
            Some((open, condition))
        };
        self.with_engine(search).ok()?
    }

    fn condition_after_search(&self, unknown: &[&mut CheckedProperty]) -> Option<(Vec<Question>, Expr)> {
        let open = unknown.iter().map(|it| &it.question).filter(|it| !it.is_about_overflow()).collect_vec();
        if !self.options.seeks_conditions || self.kernel.assumptions().host.is_some() || open.is_empty() {
            return None;
        }
        let condition = self.with_engine(|engine| advice::safe_if_ordinary(engine, &open, limits::JOINT_PRECONDITION));
        Some((open.into_iter().cloned().collect(), condition.ok()??))
    }

    pub(super) fn check_properties(&mut self, properties: Vec<Property>) -> Vec<CheckedProperty> {
        let questions = properties.iter().map(|it| self.without_allowed(&it.name, &it.question)).collect_vec();
        let findings = self.decide_all(&questions.iter().collect_vec(), self.options.most_faults);
        if let Some(race) = properties.iter().find(|it| it.name == "race") {
            self.warn_of_idle_allowances(&race.question);
        }
        let all = itertools::izip!(properties, questions, findings);
        let checked =
            all.map(|(property, question, finding)| self.word_check(Property { question, ..property }, finding));
        let checked = checked.collect_vec();
        let is_overflow = |check: &Check| check.is_standard && check.property == "overflow";
        self.omits_overflow_assumption = checked
            .iter()
            .any(|it| is_overflow(&it.check) && (it.check.verdict == Verdict::Proved || checked.len() == 1));
        checked
    }

    pub(super) fn without_allowed(&self, property: &str, question: &Question) -> Question {
        let allowances = self.kernel.assumptions().allowances.iter().filter(|_| property == "race");
        allowances.fold(question.clone(), |question, allowance| question.and(allowance.covers().negated()))
    }

    fn warn_of_idle_allowances(&mut self, race: &Question) {
        let idle = self.kernel.assumptions().allowances.iter().filter(|it| self.is_impossible(&race.and(it.covers())));
        let warnings = idle.map(|allowance| format!("`{}` matches no race, and can go", allowance.text)).collect_vec();
        self.warnings.extend(warnings);
    }

    fn word_check(&mut self, property: Property, finding: Asked<SearchResult>) -> CheckedProperty {
        let Property { name: property, is_standard, question } = property;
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
        let is_bare = self.kernel.stated().is_empty();
        let host =
            self.kernel.loaded.host.as_ref().filter(|it| is_bare && it.seems_to_launch(&self.kernel.interface().name));
        if let (Some(witness), Some(_)) = (witnesses.first_mut(), host) {
            witness
                .notes
                .push("the file may never make this launch; --from-host checks just those that it does".into());
        }
        for (witness, fault) in witnesses.iter_mut().zip(found).filter(|_| self.options.seeks_conditions) {
            let fact = self.with_engine(|engine| advice::excluding_fact(engine, fault)).ok().flatten();
            witness.excluded_by = fact.map(|fact| self.words(&fact));
        }
        if let (Some(witness), Some(fault), true) =
            (witnesses.first_mut(), &fault, property == "race" && self.options.seeks_conditions)
        {
            witness.notes.extend(self.barrier_place(&question, fault, limits::SINGLE_PRECONDITION));
        }
        let coverage = || self.qualify(|engine, summary| Coverage::of(engine.kernel(), summary)).unwrap_or_default();
        let Coverage { unsized_buffers, has_unknown_pointers, has_sized_buffers } = match property.as_str() {
            "bounds" => coverage(),
            "alignment" if is_standard => {
                Coverage { unsized_buffers: Vec::new(), has_sized_buffers: true, ..coverage() }
            }
            _ => Coverage::default(),
        };
        let allowances = self.kernel.assumptions().allowances.iter().filter(|_| property == "race");
        let leaves_out = has_unknown_pointers || !unsized_buffers.is_empty();
        let check = Check {
            allowed: allowances.map(|allowance| allowance.text.clone()).collect(),
            property,
            is_standard,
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

    /// One condition for all that is not proved is the most useful. Bounds against overflow take several clauses
    /// of their own, so they are sought last, on top of what the other properties need.
    pub(super) fn seek_conditions(&self, checked: &mut [CheckedProperty]) {
        let failing = checked.iter_mut().filter(|it| it.check.verdict != Verdict::Proved);
        let (overflows, mut others): (Vec<_>, Vec<_>) = failing.partition(|it| it.question.is_about_overflow());
        let mut joint = self.seek_joint_condition(&mut others);
        for overflow in overflows {
            let extend = |given| {
                let budget = Budget::of(limits::JOINT_PRECONDITION);
                self.with_engine(|engine| advice::also_safe_if(engine, given, &overflow.question, budget)).ok()?
            };
            joint = joint.as_ref().and_then(extend);
            match &joint {
                Some(joint) => {
                    others.push(overflow);
                    others.iter_mut().for_each(|it| it.check.safe_if = Some(self.words(joint)));
                }
                None => _ = self.seek_joint_condition(&mut [overflow]),
            }
        }
    }

    /// Failing that, each fault may have its own.
    fn seek_joint_condition(&self, failing: &mut [&mut CheckedProperty]) -> Option<Expr> {
        let fault = failing.iter().find_map(|it| it.fault.as_ref())?;
        let joint =
            self.safe_if(&failing.iter().map(|it| &it.question).collect_vec(), fault, limits::JOINT_PRECONDITION);
        let try_each = joint.is_none() && failing.len() > 1;
        for CheckedProperty { check, question, fault } in failing {
            let own = || self.safe_if(&[question], fault.as_ref().filter(|_| try_each)?, limits::SINGLE_PRECONDITION);
            check.safe_if = joint.clone().or_else(own).map(|condition| self.words(&condition));
        }
        joint
    }

    fn safe_if(&self, questions: &[&Question], fault: &Counterexample, work: u64) -> Option<Expr> {
        self.with_engine(|engine| advice::safe_if(engine, questions, fault, work)).ok()?
    }

    fn words(&self, condition: &Expr) -> String {
        print(condition, self.kernel.interface())
    }
}
