//! JUnit XML: a suite for each kernel, and a case for each property or assertion.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Layout;
use super::case::{Case, cases};
use super::escape::xml;
use crate::query::{Outcome, Verdict};

pub fn report(outcomes: &[Outcome], layout: Layout, allows_unknown: bool) -> String {
    let all = outcomes.iter().flat_map(|outcome| cases(outcome, layout)).collect_vec();
    let mut suites: IndexMap<_, Vec<&Case>> = IndexMap::new();
    all.iter().for_each(|case| suites.entry((&case.outcome.file, &case.outcome.symbol)).or_default().push(case));
    let (unknown, unknown_count) = if allows_unknown { ("skipped", "skipped") } else { ("error", "errors") };
    let counts = |cases: &[&Case]| {
        let count = |verdict| cases.iter().filter(|case| case.verdict == verdict).count();
        let errors = if allows_unknown { " errors=\"0\"" } else { "" };
        let (tests, failures, unknowns) = (cases.len(), count(Verdict::Refuted), count(Verdict::Unknown));
        format!("tests=\"{tests}\" failures=\"{failures}\"{errors} {unknown_count}=\"{unknowns}\"")
    };
    let mut text = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    text += &format!("<testsuites name=\"raddle\" {}>\n", counts(&all.iter().collect_vec()));
    for ((file, _), cases) in &suites {
        let name = xml(&format!("{file}: {}", cases[0].outcome.kernel));
        text += &format!("  <testsuite name=\"{name}\" {}>\n", counts(cases));
        text.extend(cases.iter().map(|case| test_case(case, unknown)));
        text += "  </testsuite>\n";
    }
    text + "</testsuites>\n"
}

fn test_case(case: &Case, unknown: &str) -> String {
    let Outcome { kernel, assumptions, warnings, .. } = case.outcome;
    let mut text = format!("    <testcase classname=\"{}\" name=\"{}\">\n", xml(kernel), xml(&case.name));
    if case.verdict != Verdict::Proved {
        let element = if case.verdict == Verdict::Refuted { "failure" } else { unknown };
        let others = case.witnesses.iter().skip(1).map(Some);
        let accounts = [case.witnesses.first()].into_iter().chain(others).map(|it| case.account(it)).join("\n\n");
        let message = xml(&case.headline(case.witnesses.first()));
        text += &format!("      <{element} message=\"{message}\">{}</{element}>\n", xml(&accounts));
    }
    let allowed = case.outcome.checks().iter().filter(|check| check.property == case.rule).flat_map(|it| &it.allowed);
    let notes = assumptions.iter().map(|it| format!("assuming {it}")).chain(allowed.cloned());
    let notes = notes.chain(warnings.iter().map(|it| format!("warning: {it}"))).join("\n");
    text + &format!("      <system-out>{}</system-out>\n    </testcase>\n", xml(&notes))
}
