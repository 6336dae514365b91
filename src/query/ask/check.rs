//! `check`: the verdict on each property, and a condition that removes its faults.

use std::time::Duration;

use itertools::Itertools;

use super::{Asker, Verdict, Witness};
use crate::engine::{self, Coverage, Engine, Question};
use crate::ir::{Action, Op};
use crate::model::{self, Statement, walk};
use crate::query::task::Properties;
use crate::query::{Check, typing};

/// Of the time that is left, so that a hard property does not cost the later ones their verdicts.
const SHARE_OF_TIME: f64 = 0.9;

/// A condition is advice, so the search for one must not hold a report up for long.
const TIME_FOR_ALL: Duration = Duration::from_secs(3);
const TIME_FOR_EACH: Duration = Duration::from_secs(1);

/// A check, with what it takes to look for a condition.
pub(super) struct Trial {
    pub check: Check,
    question: Question,
    fault: Option<engine::Witness>,
}

impl Asker<'_> {
    pub(super) fn check(&mut self, properties: Properties) -> Vec<Check> {
        let mut trials = self.try_properties(properties);
        if trials.iter().any(|trial| trial.check.verdict == Verdict::Proved) {
            self.warnings.extend(self.afterwards(Engine::vacuities));
        }
        self.warnings.extend(trials.iter().any(|trial| trial.check.is_hollow).then(|| Check::NOTHING_SIZED.to_owned()));
        if self.control.seeks_conditions {
            self.seek_conditions(&mut trials);
        }
        for trial in trials.iter().filter(|trial| trial.check.verdict == Verdict::Proved) {
            self.keep_proof(&trial.check.property, &trial.question);
        }
        trials.into_iter().map(|trial| trial.check).collect()
    }

    pub(super) fn try_properties(&mut self, properties: Properties) -> Vec<Trial> {
        let (whole, count) = (self.limits.clone(), properties.len());
        let trials = properties.into_iter().zip(1..).map(|((name, question), turn)| {
            self.limits = whole.share(if turn == count { 1.0 } else { SHARE_OF_TIME });
            self.try_property(name, question)
        });
        trials.collect()
    }

    pub(super) fn try_property(&mut self, property: String, mut question: Question) -> Trial {
        let allowed = if property == "race" { self.excuse_allowed(&mut question) } else { Vec::new() };
        let (verdict, found, doubt) = match self.find(&question, self.control.most_faults) {
            Ok(found) if found.is_empty() => (Verdict::Proved, found, None),
            Ok(found) => (Verdict::Refuted, found, None),
            Err(doubt) => (Verdict::Unknown, Vec::new(), Some(doubt)),
        };
        let fault = found.first().cloned();
        let mut witnesses = self.named(found);
        witnesses.iter_mut().for_each(|witness| note_speculation(&self.subject.kernel.model, witness));
        let Coverage { unsized_buffers, has_unknown_pointers, has_sized_buffers } =
            if property == "bounds" { self.afterwards(Engine::coverage) } else { Coverage::default() };
        let unchecked =
            unsized_buffers.into_iter().map(|id| self.subject.interface().buffer(id).name.clone()).collect_vec();
        let is_hollow =
            verdict == Verdict::Proved && !has_sized_buffers && (has_unknown_pointers || !unchecked.is_empty());
        Trial {
            check: Check {
                property,
                verdict,
                witnesses,
                safe_if: None,
                doubt,
                unchecked,
                has_unknown_pointers,
                is_hollow,
                allowed,
            },
            question,
            fault,
        }
    }

    /// Takes the allowed pairs out of the question, and gives their statements.
    fn excuse_allowed(&mut self, question: &mut Question) -> Vec<String> {
        let (race, allowances) = (question.clone(), self.subject.terms().allowances.clone());
        for allowance in &allowances {
            let excused = Question { condition: race.condition.clone().and(allowance.covers()), ..race.clone() };
            if self.is_empty(&excused) {
                self.warnings.push(format!("`{}` matches no race, and can go", allowance.text));
            }
            question.condition = question.condition.clone().and(allowance.covers().negated());
        }
        allowances.into_iter().map(|allowance| allowance.text).collect()
    }

    /// One condition for all that is not proved is the most useful. Failing that, each fault may have its own.
    pub(super) fn seek_conditions(&self, trials: &mut [Trial]) {
        let mut failing = trials.iter_mut().filter(|trial| trial.check.verdict != Verdict::Proved).collect_vec();
        let Some(fault) = failing.iter().find_map(|trial| trial.fault.as_ref()) else { return };
        let joint = self.safe_if(failing.iter().map(|trial| trial.question.clone()).collect(), fault, TIME_FOR_ALL);
        let try_each = joint.is_none() && failing.len() > 1;
        for Trial { check, question, fault } in failing.iter_mut().map(|trial| &mut **trial) {
            let own = || self.safe_if(vec![question.clone()], fault.as_ref().filter(|_| try_each)?, TIME_FOR_EACH);
            check.safe_if = joint.clone().or_else(own);
        }
    }

    fn safe_if(&self, questions: Vec<Question>, fault: &engine::Witness, time: Duration) -> Option<String> {
        let fault = fault.clone();
        let condition = self
            .engine(move |engine, limits| engine.safe_if(&questions, &fault, &limits.share(0.5).within(time)))
            .ok()??;
        Some(typing::print(&condition, self.subject.interface()))
    }
}

/// Optimisers turn `c ? a[i] : 0` into a load and a select, so such a load may not be in the source.
fn note_speculation(kernel: &model::Kernel, witness: &mut Witness) {
    let sites = kernel.sites();
    for event in witness.events.iter().unique_by(|event| event.site) {
        let Some(load) = sites.get(event.site).map(|site| site.instruction) else { continue };
        let (Action::Load(_), &[loaded]) = (&load.action, &load.results[..]) else { continue };
        let (mut selected, mut used) = (false, false);
        walk(&kernel.body, &mut |statement| match statement {
            Statement::Do(user) => match &user.action {
                Action::Compute(Op::Select, operands) if operands[0] != loaded => {
                    selected |= operands.contains(&loaded)
                }
                action => used |= action.operands().contains(&loaded),
            },
            Statement::If { condition, .. } => used |= *condition == loaded,
            Statement::Break(_, values) | Statement::Continue(_, values) => used |= values.contains(&loaded),
            Statement::Loop(inner) => used |= inner.initial.contains(&loaded),
            Statement::Block { .. } | Statement::Return => {}
        });
        if selected && !used {
            let line = event.location.line;
            witness
                .notes
                .push(format!("the load at line {line} only feeds a select, so an optimiser may have added it"));
        }
    }
}
