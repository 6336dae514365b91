//! `raddle init`: a query file with a block for each kernel, and what raddle found to be needed.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::script::QueryFileWriter;
use super::{Status, output};
use crate::query::syntax::string_literal;
use crate::question::quote;
use crate::report::escape;
use crate::{Error, Input, Outcome, Session, Skipped, Source, Verdict};

const PREAMBLE: &str = "\
// Review each `assume`: it is a promise about how the kernel is launched, and raddle cannot check it.
// To check a buffer's bounds, give the size that the host allocates.
";

pub fn run(mut session: Session, input: &Path, file: Option<PathBuf>) -> Result<Status, Error> {
    let file = file.unwrap_or_else(|| Path::new(input.file_name().unwrap_or_default()).with_extension("rad"));
    if file != *"-" && file.exists() {
        return Err(Error::about(file.display(), "it exists already; name another file with --output"));
    }
    let opened = Input::new(input, &session.options().compile);
    let mut plan = session.plan_around_failures(&[opened], &Source::new("command", "check"))?;
    Skipped::refuse(std::mem::take(&mut plan.skipped))?;
    let outcomes = output::run(plan, |_| ())?;
    let script = QueryFileWriter { options: session.options(), file: &file };
    let kernels = outcomes.chunk_by(|a, b| a.symbol == b.symbol);
    let names = kernels.clone().map(|launches| &launches[0].kernel).counts();
    let blocks = kernels.map(|launches| {
        let outcome = &launches[0];
        let is_plain = names[&outcome.kernel] == 1 && !outcome.kernel.contains('*');
        let name = if is_plain { &outcome.kernel } else { &outcome.symbol };
        let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !name.starts_with(|c: char| c.is_ascii_digit());
        let head = format!("kernel {}", if is_word { name.clone() } else { string_literal(name) });
        let sizes = if let [only] = launches { sizes(&session, &head, only) } else { Vec::new() };
        let lines = launches.iter().flat_map(findings).unique().chain(sizes).chain([script.check()]);
        format!("\n{head} {{\n{}}}\n", lines.map(|line| format!("  {}\n", escape::line(&line))).join(""))
    });
    let text = format!("{PREAMBLE}{}\n{}\n{}", script.reminder(), script.open(input, None), blocks.format(""));
    if file == *"-" {
        output::print(&escape::lines(&text));
    } else {
        output::write(&file, &text)?;
        let command = format!("raddle run {}{}", file.display(), script.compiler_flags());
        output::note(&format!("wrote {}: review it, and then `{command}`", file.display()));
    }
    Ok(Status::Proved)
}

fn findings(outcome: &Outcome) -> Vec<String> {
    let failing = outcome.checks().iter().filter(|check| check.verdict != Verdict::Proved);
    let condition = needed_condition(outcome);
    let (met, unmet): (Vec<_>, Vec<_>) =
        failing.partition(|it| condition.is_some() && it.safe_if.as_deref() == condition);
    let properties = met.iter().map(|check| &check.property).join(", ");
    let assumption = condition.map(|condition| format!("assume {condition}  // needed for: {properties}"));
    let comments = unmet.iter().map(|check| match (&check.safe_if, check.reason()) {
        (Some(condition), _) => format!("// assume {condition}  // enough for {} alone", check.property),
        (None, Some(reason)) => format!("// {} is unknown: {reason}", check.property),
        (None, None) => format!("// {} is refuted, and no condition was found that removes the fault", check.property),
    });
    assumption.into_iter().chain(comments).collect()
}

/// One that serves every property, or all but `overflow`, which the others take for granted.
fn needed_condition(outcome: &Outcome) -> Option<&str> {
    let failing = outcome.checks().iter().filter(|it| it.verdict != Verdict::Proved && it.property != "overflow");
    outcome.safe_if().or_else(|| failing.map(|check| check.safe_if.as_deref()).all_equal_value().ok()?)
}

/// They are comments, since a size that comes from the kernel would prove nothing about the host's buffers.
fn sizes(session: &Session, head: &str, outcome: &Outcome) -> Vec<String> {
    let buffers = outcome.checks().iter().flat_map(|check| &check.unchecked).map(|name| quote(name)).collect_vec();
    let questions = buffers.iter().map(|buffer| format!("how large must {buffer} be?")).join("\n");
    let text = format!("{head} {{\nassume {}\n{questions}\n}}", needed_condition(outcome).unwrap_or("true"));
    let outcomes = session.clone().run(&text).unwrap_or_default();
    let mut answers = outcomes.iter().map(Outcome::expression);
    let line = |buffer| match answers.next().flatten() {
        Some(bytes) => format!("// size {buffer} = {bytes}"),
        None => format!("// size {buffer} = ..."),
    };
    buffers.iter().map(line).collect()
}
