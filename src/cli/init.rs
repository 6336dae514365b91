//! `raddle init`: a query file with a block for each kernel, and what raddle found to be needed.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::script::Script;
use super::{Status, output};
use crate::query::syntax::{Source, string_literal};
use crate::query::{self, Control, Error, Input, Options, Outcome, Plan, Reply, Session, Skipped, Verdict};
use crate::report::escape;

const PREAMBLE: &str = "\
// Review each `assume`: it is a promise about how the kernel is launched, and raddle cannot check it.
// To check a buffer's bounds, give the size that the host allocates.
";

pub fn run(input: &Path, file: Option<PathBuf>, options: Options, control: &Control) -> Result<Status, Error> {
    let file = file.unwrap_or_else(|| Path::new(input.file_name().unwrap_or_default()).with_extension("rad"));
    if file != *"-" && file.exists() {
        return Err(Error::about(file.display(), "it exists already; name another file with --output"));
    }
    let mut session = Session::with_options(options);
    let opened = Input { path: input.to_owned(), compile: session.options().compile.clone(), ..Input::default() };
    let Plan { steps, skipped } = session.plan_around_failures(&[opened], &Source::new("command", "check"))?;
    Skipped::refuse(skipped)?;
    let outcomes = output::ask(steps, control)?;
    let script = Script { options: session.options(), file: &file };
    let names = outcomes.iter().map(|outcome| &outcome.kernel).counts();
    let blocks = outcomes.iter().map(|outcome| {
        let is_plain = names[&outcome.kernel] == 1 && !outcome.kernel.contains('*');
        let name = if is_plain { &outcome.kernel } else { &outcome.symbol };
        let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let head = format!("kernel {}", if is_word { name.clone() } else { string_literal(name) });
        let lines =
            findings(outcome).into_iter().chain(sizes(&session, &head, outcome, control)).chain([script.check()]);
        format!("\n{head} {{\n{}}}\n", lines.map(|line| format!("  {}\n", escape::line(&line))).join(""))
    });
    let text = format!("{PREAMBLE}\n{}\n{}", script.open(input, None), blocks.format(""));
    if file == *"-" {
        output::print(&escape::lines(&text));
    } else {
        output::write(&file, &text)?;
        output::note(&format!("wrote {0}: review it, and then `raddle run {0}`", file.display()));
    }
    Ok(Status::Proved)
}

fn findings(outcome: &Outcome) -> Vec<String> {
    let failing = outcome.checks().iter().filter(|check| check.verdict != Verdict::Proved);
    if let Some(condition) = outcome.safe_if() {
        let properties = failing.map(|check| &check.property).join(", ");
        return vec![format!("assume {condition}  // needed for: {properties}")];
    }
    let comments = failing.map(|check| match (&check.safe_if, check.reason()) {
        (Some(condition), _) => format!("// assume {condition}  // enough for {} alone", check.property),
        (None, Some(reason)) => format!("// {} is unknown: {reason}", check.property),
        (None, None) => format!("// {} is refuted, and no condition was found that removes the fault", check.property),
    });
    comments.collect()
}

/// They are comments, since a size that comes from the kernel would prove nothing about the host's buffers.
fn sizes(session: &Session, head: &str, outcome: &Outcome, control: &Control) -> Vec<String> {
    let buffers =
        outcome.checks().iter().flat_map(|check| &check.unchecked).map(|name| query::quote(name)).collect_vec();
    let questions = buffers.iter().map(|buffer| format!("how large must {buffer} be?")).join("\n");
    let text = format!("{head} {{\nassume {}\n{questions}\n}}", outcome.safe_if().unwrap_or("true"));
    let steps = session.clone().plan(&Source::new("command", text)).unwrap_or_default();
    let mut answers = query::ask(steps, control, || ()).into_iter().map(|outcome| match outcome.reply {
        Reply::Answer(answer) => answer.expression,
        _ => None,
    });
    let line = |buffer| match answers.next().flatten() {
        Some(bytes) => format!("// size {buffer} = {bytes}"),
        None => format!("// size {buffer} = ..."),
    };
    buffers.iter().map(line).collect()
}
