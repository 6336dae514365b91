//! What a run ends with: the counts, and a table of all that is not proved.

use itertools::Itertools;

use super::case::{Case, cases};
use super::table::{self, Row};
use super::{Layout, Style, Tone};
use crate::session::{Outcome, Skipped, Verdict};
use crate::text::phrase::counted;

/// More kernels with one gap are counted, and not named.
const MOST_NAMED: usize = 3;

/// The paragraphs after the last entry.
pub fn paragraphs(all: &[Outcome], skipped: &[Skipped], layout: Layout, style: Style) -> Vec<String> {
    let judged = all.iter().filter(|it| it.verdict().is_some()).collect_vec();
    let counts = (judged.len() > usize::from(layout == Layout::Kernels)).then(|| counts(&judged, layout, style));
    // One verdict is in sight as it is.
    let listed = if judged.len() > 1 || !skipped.is_empty() { &judged[..] } else { &[] };
    let rows = itertools::chain!(failures(listed, layout), gaps(listed), skipped.iter().map(unread));
    let table = table::lines(&rows.unique().collect_vec(), style);
    let summary = counts.into_iter().chain(table).map(|line| line + "\n").join("");
    let remedy = if layout == Layout::Kernels { "--all" } else { "`check all`" };
    Some(summary).filter(|it| !it.is_empty()).into_iter().chain(not_run(all, remedy, style)).collect()
}

/// Names the optional properties that a bare check has left out.
pub fn not_run(all: &[Outcome], remedy: &str, style: Style) -> Option<String> {
    let names = all.iter().flat_map(|outcome| &outcome.not_run).unique().join(", ");
    (!names.is_empty()).then(|| style.line(Tone::Faint, &format!("not run: {names} ({remedy} runs them)")) + "\n")
}

fn counts(all: &[&Outcome], layout: Layout, style: Style) -> String {
    let (hollow, judged): (Vec<&Outcome>, Vec<&Outcome>) = all.iter().partition(|it| it.is_hollow());
    let verdicts = judged.into_iter().filter_map(Outcome::verdict).counts();
    let count = |it: Verdict| Some(style.paint(it.into(), &format!("{} {}", verdicts.get(&it)?, it.name())));
    let hollow = (!hollow.is_empty()).then(|| style.paint(Tone::Doubtful, &format!("{} not checked", hollow.len())));
    let counts = [Verdict::Proved, Verdict::Refuted, Verdict::Unknown].into_iter().filter_map(count).chain(hollow);
    let noun = if layout == Layout::Kernels { "kernel" } else { "assertion" };
    format!("{}: {}", counted(all.len(), noun), counts.format(", "))
}

fn row(tone: Tone, word: &str, subject: String, detail: String) -> Row {
    vec![(tone, format!("{word}:")), (Tone::Plain, subject), (Tone::Plain, detail)]
}

/// What is refuted, and then what is unknown. One row has all the properties of a kernel that share a reason.
fn failures(all: &[&Outcome], layout: Layout) -> Vec<Row> {
    let reason =
        |case: &Case| case.explanation.filter(|_| case.verdict == Verdict::Unknown).map(|it| it.reason.clone());
    let mut rows = Vec::new();
    for (verdict, outcome) in [Verdict::Refuted, Verdict::Unknown].into_iter().cartesian_product(all) {
        let failed = cases(outcome, layout).into_iter().filter(|case| case.verdict == verdict).collect_vec();
        for shared in failed.iter().map(reason).unique() {
            let alike = failed.iter().filter(|case| reason(case) == shared);
            let what = match outcome.checks() {
                [] => outcome.origin.title.as_ref().unwrap_or(&outcome.origin.text).clone(),
                _ => alike.map(|case| case.rule).join(", "),
            };
            let detail = [what].into_iter().chain(shared).join(": ");
            rows.push(row(verdict.into(), verdict.name(), subject(outcome, layout), detail));
        }
    }
    rows
}

fn subject(Outcome { kernel, file, origin, .. }: &Outcome, layout: Layout) -> String {
    let about = [kernel].into_iter().chain(&origin.bindings).join(", ");
    match layout {
        Layout::Kernels => format!("{about} ({file})"),
        Layout::Queries => format!("{about} ({}:{})", origin.file, origin.line),
    }
}

/// What verdicts leave out. Most kernels of a project have the same gaps, so each gap has one row.
fn gaps(all: &[&Outcome]) -> Vec<Row> {
    let mut kernels = indexmap::IndexMap::<String, Vec<&Outcome>>::new();
    for (outcome, check) in all.iter().flat_map(|outcome| outcome.checks().iter().map(move |check| (outcome, check))) {
        let property = &check.property;
        let unsized_buffers = (!check.unchecked.is_empty()).then(|| match property.as_str() {
            "bounds" => "bounds, of buffers that have no size".to_owned(),
            _ => format!("{property}, of some buffers"),
        });
        let pointers = check.has_unknown_pointers.then(|| format!("{property}, through pointers of unknown origin"));
        unsized_buffers.into_iter().chain(pointers).for_each(|gap| kernels.entry(gap).or_default().push(outcome));
    }
    let of_gap = |(gap, outcomes): (String, Vec<&Outcome>)| {
        let names = outcomes.iter().unique_by(|it| (&it.file, &it.symbol)).map(|it| &it.kernel).collect_vec();
        let subject = if names.len() > MOST_NAMED { counted(names.len(), "kernel") } else { names.iter().join(", ") };
        row(Tone::Doubtful, "not checked", subject, gap)
    };
    kernels.into_iter().map(of_gap).collect()
}

/// The whole error has gone to standard error.
fn unread(Skipped { file, kernel, error }: &Skipped) -> Row {
    let subject = kernel.as_ref().map_or_else(|| file.to_string(), |kernel| format!("{kernel} ({file})"));
    let error = error.to_string();
    let first = error.lines().next().unwrap_or_default();
    row(Tone::Doubtful, "not checked", subject, first.strip_prefix(&format!("{file}: ")).unwrap_or(first).to_owned())
}
