//! JUnit XML: a suite for each kernel, and a case for each property or assertion.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Layout;
use super::case::{Case, cases};
use super::escape::xml;
use crate::session::{Outcome, Skipped, Verdict};

/// The element in a test case that did not pass.
#[derive(Clone, Copy, PartialEq)]
enum CaseMark {
    Failure,
    Error,
    Skipped,
}

struct TestCase {
    mark: Option<CaseMark>,
    xml: String,
}

pub fn report(outcomes: &[Outcome], skipped: &[Skipped], layout: Layout, allows_unknown: bool) -> String {
    let mut suites: IndexMap<_, (String, Vec<TestCase>)> = IndexMap::new();
    for case in outcomes.iter().flat_map(|outcome| cases(outcome, layout)) {
        let Outcome { file, symbol, kernel, .. } = case.outcome;
        let suite = suites.entry((file, Some(symbol))).or_insert_with(|| (format!("{file}: {kernel}"), Vec::new()));
        suite.1.push(test_case(&case, allows_unknown));
    }
    for skipped in skipped {
        suites
            .entry((&skipped.file, None))
            .or_insert_with(|| (skipped.file.to_string(), Vec::new()))
            .1
            .push(unread(skipped));
    }
    let counts = |marks: Vec<Option<CaseMark>>| {
        let count = |mark| marks.iter().filter(|it| **it == Some(mark)).count();
        let skipped = Some(count(CaseMark::Skipped)).filter(|&count| count > 0 || allows_unknown);
        let skipped = skipped.map(|count| format!(" skipped=\"{count}\"")).unwrap_or_default();
        format!(
            "tests=\"{}\" failures=\"{}\" errors=\"{}\"{skipped}",
            marks.len(),
            count(CaseMark::Failure),
            count(CaseMark::Error)
        )
    };
    let all = suites.values().flat_map(|(_, cases)| cases).map(|case| case.mark).collect();
    let mut text = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    text += &format!("<testsuites name=\"raddle\" {}>\n", counts(all));
    for (name, cases) in suites.values() {
        text += &format!("  <testsuite name=\"{}\" {}>\n", xml(name), counts(cases.iter().map(|it| it.mark).collect()));
        text.extend(cases.iter().map(|case| case.xml.as_str()));
        text += "  </testsuite>\n";
    }
    text + "</testsuites>\n"
}

impl CaseMark {
    fn element(self, message: &str, details: &str) -> String {
        let name = ["failure", "error", "skipped"][self as usize];
        format!("      <{name} message=\"{}\">{}</{name}>\n", xml(message), xml(details))
    }
}

fn unread(Skipped { file, kernel, error }: &Skipped) -> TestCase {
    let element = CaseMark::Error.element("it cannot be read or set up", &error.to_string());
    let class = xml(kernel.as_deref().unwrap_or(file));
    let xml = format!("    <testcase classname=\"{class}\" name=\"input\">\n{element}    </testcase>\n");
    TestCase { mark: Some(CaseMark::Error), xml }
}

fn test_case(case: &Case, allows_unknown: bool) -> TestCase {
    let Outcome { kernel, assumptions, warnings, .. } = case.outcome;
    let mut text = format!("    <testcase classname=\"{}\" name=\"{}\">\n", xml(kernel), xml(&case.name));
    let mark = match case.verdict {
        Verdict::Proved => case.is_hollow.then_some(CaseMark::Skipped),
        Verdict::Unknown => Some(if allows_unknown { CaseMark::Skipped } else { CaseMark::Error }),
        Verdict::Refuted => Some(CaseMark::Failure),
    };
    if let Some(mark) = mark {
        let others = case.witnesses.iter().skip(1).map(Some);
        let accounts = [case.witnesses.first()].into_iter().chain(others).map(|it| case.account(it)).join("\n\n");
        text += &mark.element(&case.headline(case.witnesses.first()), &accounts);
    }
    let allowed = case.outcome.checks().iter().filter(|check| check.property == case.rule).flat_map(|it| &it.allowed);
    let notes = assumptions.iter().map(|it| format!("assuming {it}")).chain(allowed.cloned());
    let notes = notes.chain(warnings.iter().map(|it| format!("warning: {it}"))).join("\n");
    TestCase { mark, xml: text + &format!("      <system-out>{}</system-out>\n    </testcase>\n", xml(&notes)) }
}
