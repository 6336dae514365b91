//! SARIF 2.1.0, which code hosts show on the lines of a change.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::case::{Case, cases};
use super::{Layout, escape, excerpt, fault, line_hash};
use crate::ir::{CallFrame, Location};
use crate::session::{Event, Outcome, Skipped, Verdict, Witness};
use crate::text::read_file;

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";

pub fn report(outcomes: &[Outcome], skipped: &[Skipped], layout: Layout, allows_unknown: bool) -> Value {
    let all = outcomes.iter().flat_map(|outcome| cases(outcome, layout)).collect_vec();
    let rules = all
        .iter()
        .unique_by(|case| case.rule)
        .map(|case| json!({"id": case.rule, "shortDescription": {"text": describe(case)}}));
    let mut seen = FxHashMap::default();
    let mut hashes = LineHashes::default();
    let mut results = Vec::new();
    for case in all.iter().filter(|case| case.verdict != Verdict::Proved) {
        let level = if case.verdict == Verdict::Unknown && allows_unknown { "warning" } else { "error" };
        for witness in [case.witnesses.first()].into_iter().chain(case.witnesses.iter().skip(1).map(Some)) {
            let hash = fingerprint(case, witness);
            let repeat = seen.entry(hash).and_modify(|count| *count += 1).or_insert(1);
            results.push(result(case, witness, layout, level, &format!("{hash:016x}:{repeat}"), &mut hashes));
        }
    }
    let warning = |outcome: &Outcome, text| json!({"level": "warning", "message": message(&format!("{}: {text}", outcome.kernel))});
    let warnings = outcomes.iter().flat_map(|outcome| outcome.warnings.iter().map(move |text| warning(outcome, text)));
    let errors = skipped.iter().map(|it| json!({"level": "error", "message": message(&it.error.to_string())}));
    let notifications = errors.chain(warnings).collect_vec();
    json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [{
        "tool": {"driver": {"name": "raddle", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect_vec()}},
        "invocations": [{"executionSuccessful": skipped.is_empty(), "toolExecutionNotifications": notifications}],
        "results": results,
    }]})
}

fn describe(case: &Case) -> &'static str {
    match if case.is_standard { case.rule } else { "" } {
        "race" => "Two threads touch the same bytes, one writes, and nothing orders them",
        "divergence" => "A thread that a barrier waits for does not reach it",
        "bounds" => "An access leaves its buffer",
        "assert" => "An assertion fails or a thread traps",
        "overflow" => "An undefined result reaches an address or a branch, or a narrow offset wraps",
        "alignment" => "An address is no multiple of what its instruction needs",
        "lanes" => "A warp collective's mask is wrong, or a value from a lane that took no part is used",
        _ => "A claim of a query file does not hold",
    }
}

fn result(
    case: &Case,
    witness: Option<&Witness>,
    layout: Layout,
    level: &str,
    fingerprint: &str,
    hashes: &mut LineHashes,
) -> Value {
    let Outcome { kernel, file, origin, assumptions, .. } = case.outcome;
    // The cause of a misuse is what must be mended, while that of an access only explains it.
    let is_misuse = witness.is_some_and(|witness| witness.events.iter().any(|event| event.purpose.is_some()));
    let marks = witness.into_iter().flat_map(fault::marks).sorted_by_key(|mark| !is_misuse && mark.event.is_none());
    let events = marks.map(|mark| (mark.location, mark.text));
    let explanation = case.explanation.and_then(|it| Some((it.location.as_ref()?, it.reason.clone())));
    let statement = Location::new(origin.file.as_str().into(), origin.line as u32, 0);
    let query = (layout == Layout::Queries).then(|| (&statement, origin.text.clone()));
    let places = events.chain(explanation).chain(query).collect_vec();
    let (primary, text) = places.first().map_or((&case.outcome.location, kernel), |(location, text)| (location, text));
    let mut first = place(primary, file, text);
    first["logicalLocations"] = json!([{"name": kernel, "kind": "function"}]);
    // Few viewers show stacks, so the calls are related locations too.
    let calls = places.iter().flat_map(|(location, _)| location.frames().tuple_windows()).map(|(callee, caller)| {
        (&caller.place, format!("the call to {}", callee.function.as_deref().unwrap_or("a helper")))
    });
    let related = places.iter().skip(1).cloned().chain(calls.unique()).zip(1..).map(|((location, text), id)| {
        let mut place = place(location, file, &text);
        place["id"] = json!(id);
        place
    });
    let line_hash = hashes.of(primary, file).unwrap_or(fingerprint);
    let mut result = json!({
        "ruleId": case.rule, "level": level, "message": message(&case.account(witness)),
        "locations": [first], "relatedLocations": related.collect_vec(),
        "partialFingerprints": {"raddle/v1": fingerprint, "primaryLocationLineHash": line_hash},
        "properties": {"verdict": case.verdict.name(), "assumptions": assumptions},
    });
    let in_helpers = places.iter().filter(|(location, _)| location.stack.is_some()).unique();
    let stacks = in_helpers.map(|(location, text)| stack(location, text, case.outcome)).collect_vec();
    if !stacks.is_empty() {
        result["stacks"] = stacks.into();
    }
    result
}

fn stack(location: &Location, text: &str, Outcome { kernel, file, .. }: &Outcome) -> Value {
    let outermost = location.frames().count();
    let frame = |(CallFrame { place: at, function, .. }, number): (&CallFrame, usize)| {
        let name = function.as_deref().unwrap_or(if number == outermost { kernel } else { "a helper" });
        json!({"location": place(at, file, &format!("in {name}"))})
    };
    json!({"message": message(text), "frames": location.frames().zip(1..).map(frame).collect_vec()})
}

/// Those of each file that has a result.
#[derive(Default)]
struct LineHashes(FxHashMap<PathBuf, Vec<String>>);

impl LineHashes {
    /// `None` if the line cannot be read.
    fn of(&mut self, location: &Location, input: &str) -> Option<&str> {
        let read = |path: &PathBuf| read_file(path).map(|bytes| line_hash::of_lines(&String::from_utf8_lossy(&bytes)));
        let hashes = self.0.entry(path_of(location, input).ok()?).or_insert_with_key(|it| read(it).unwrap_or_default());
        hashes.get(location.line.max(1) as usize - 1).map(String::as_str)
    }
}

/// Where the file was found, or else what it is called.
fn path_of(location: &Location, input: &str) -> Result<PathBuf, PathBuf> {
    let file = if location.file.is_empty() { input } else { &location.file };
    excerpt::locate(file, input).ok_or_else(|| file.into())
}

/// In a message, braces mark placeholders and square brackets mark links.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

fn place(location: &Location, input: &str, text: &str) -> Value {
    let path = path_of(location, input).unwrap_or_else(|name| name);
    let here = std::env::current_dir().unwrap_or_default();
    let path = path.strip_prefix(&here).or_else(|_| path.strip_prefix(".")).unwrap_or(&path);
    let uri = format!("{}{}", if path.is_absolute() { "file://" } else { "" }, escape::uri(&path.to_string_lossy()));
    let mut region = json!({"startLine": location.line.max(1)});
    if location.column > 0 {
        region["startColumn"] = json!(location.column);
    }
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}, "message": message(text)})
}

/// It leaves out lines and threads, so a fault keeps its fingerprint when code moves or another witness is found.
///
/// The hash is FNV-1a, because the standard library's may change with any release.
fn fingerprint(case: &Case, witness: Option<&Witness>) -> u64 {
    let event = |event: &Event| format!("{} {}", event.kind(), event.address().map_or("", |(buffer, _)| buffer));
    let events = witness.iter().flat_map(|witness| &witness.events).map(event).sorted().join(" ");
    let file = Path::new(&*case.outcome.file).file_name().unwrap_or_default().to_string_lossy();
    let identity = [&*file, &case.outcome.kernel, &case.name, case.verdict.name(), &events].join("\n");
    identity.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
