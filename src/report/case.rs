//! Outcomes as a flat list of things that pass or fail, which is what CI systems want.

use itertools::Itertools;

use super::{Layout, calls, fault, text};
use crate::session::{Explanation, Outcome, Reply, Verdict, Witness};

/// One property of a kernel, or one assertion of a query file.
pub struct Case<'a> {
    pub outcome: &'a Outcome,
    /// The property, or the assertion's first word.
    pub rule: &'a str,
    /// It is a property of the standard library.
    pub is_standard: bool,
    pub name: String,
    pub verdict: Verdict,
    pub witnesses: &'a [Witness],
    pub explanation: Option<&'a Explanation>,
    pub remark: String,
    /// It is proved only because there was nothing that could be checked.
    pub is_hollow: bool,
}

pub fn cases(outcome: &Outcome, layout: Layout) -> Vec<Case<'_>> {
    let origin = &outcome.origin;
    let query = (layout == Layout::Queries).then(|| origin.title.as_ref().unwrap_or(&origin.text).as_str());
    let name =
        |property| query.into_iter().chain(origin.bindings.iter().map(String::as_str)).chain(property).join(": ");
    if let Reply::Answer(answer) = &outcome.reply {
        let remark = answer.explanation.as_ref().map_or_else(|| answer.sentence.clone(), text::located);
        let witnesses = &answer.witnesses[..];
        let explanation = answer.explanation.as_ref();
        let case = |verdict| Case {
            outcome,
            rule: origin.kind,
            is_standard: false,
            name: name(None),
            verdict,
            witnesses,
            explanation,
            remark,
            is_hollow: false,
        };
        return answer.verdict.map(case).into_iter().collect();
    }
    let checks = outcome.checks().iter().map(|check| Case {
        outcome,
        rule: &check.property,
        is_standard: check.is_standard,
        name: name(Some(&check.property)),
        verdict: check.verdict,
        witnesses: &check.witnesses,
        explanation: check.explanation.as_ref(),
        remark: text::remark(check),
        is_hollow: check.is_hollow,
    });
    checks.collect()
}

impl Case<'_> {
    pub fn headline(&self, witness: Option<&Witness>) -> String {
        let kernel = &self.outcome.kernel;
        match witness {
            None if self.is_hollow => format!("`{}` is not checked in {kernel}", self.name),
            Some(witness) if !self.outcome.checks().is_empty() => {
                fault::headline(self.rule, self.is_standard, witness, kernel)
            }
            _ => format!("`{}` is {} in {kernel}", self.name, self.verdict.name()),
        }
    }

    /// The headline and then everything else, a sentence to a line.
    pub fn account(&self, witness: Option<&Witness>) -> String {
        let mut lines = vec![self.headline(witness)];
        if let Some(witness) = witness {
            lines.extend(fault::marks(witness).iter().map(|it| format!("{}: {}", it.location, it.text)));
            lines.extend(calls::sentences(witness));
            lines.push(format!("seen with {}", fault::flags(witness)));
            lines.extend(witness.notes.iter().cloned().chain(fault::help(self.rule, self.is_standard, witness)));
        }
        lines.push(self.remark.clone());
        lines.extend(self.explanation.and_then(|explanation| explanation.help.clone()));
        lines.iter().filter(|line| !line.is_empty()).join("\n")
    }
}
