//! The report for people.

use std::fmt;

use itertools::Itertools;

use super::table::{self, Row};
use super::{Layout, Style, Tone, escape, fault, picture};
use crate::session::{
    Answer, AnswerKind, Check, Event, Explanation, ListedAccess, Outcome, QueryOrigin, Reply, Skipped, Verdict, Witness,
};
use crate::text::phrase::{counted, triple};

pub fn entry(outcome: &Outcome, layout: Layout, style: Style) -> String {
    Writer::new(outcome, style).headed(layout)
}

/// The paragraphs after the last entry.
pub fn ending(all: &[Outcome], skipped: &[Skipped], layout: Layout, style: Style) -> Vec<String> {
    let mut parts = Vec::new();
    let (hollow, judged): (Vec<_>, Vec<_>) =
        all.iter().filter(|it| it.verdict().is_some()).partition(|it| it.is_hollow());
    let total = hollow.len() + judged.len();
    if total > usize::from(layout == Layout::Kernels) {
        let verdicts = judged.into_iter().filter_map(Outcome::verdict).counts();
        let count = |it: Verdict| Some(style.paint(it.into(), &format!("{} {}", verdicts.get(&it)?, it.name())));
        let hollow =
            (!hollow.is_empty()).then(|| style.paint(Tone::Doubtful, &format!("{} not checked", hollow.len())));
        let counts = [Verdict::Proved, Verdict::Refuted, Verdict::Unknown].into_iter().filter_map(count).chain(hollow);
        let noun = if layout == Layout::Kernels { "kernel" } else { "assertion" };
        parts.push(format!("{}: {}\n", counted(total, noun), counts.format(", ")));
    }
    let line = |skipped: &Skipped| {
        let place =
            skipped.kernel.as_ref().map_or_else(|| skipped.file.to_string(), |it| format!("{it} ({})", skipped.file));
        style.line(Tone::Doubtful, &format!("not checked: {place}")) + "\n"
    };
    parts.extend((!skipped.is_empty()).then(|| skipped.iter().map(line).unique().join("")));
    parts.extend(not_run(all, if layout == Layout::Kernels { "--all" } else { "`check all`" }, style));
    parts
}

/// Names the optional properties that a bare check has left out.
fn not_run(all: &[Outcome], remedy: &str, style: Style) -> Option<String> {
    let names = all.iter().flat_map(|outcome| &outcome.not_run).unique().join(", ");
    (!names.is_empty()).then(|| style.line(Tone::Faint, &format!("not run: {names} ({remedy} runs them)")) + "\n")
}

/// For the REPL, where the query is on the screen already.
pub fn outcomes(all: &[Outcome], style: Style) -> String {
    let are_apart =
        |a: &Outcome, b: &Outcome| (&a.origin.text, &a.origin.bindings) != (&b.origin.text, &b.origin.bindings);
    let names_query = all.iter().tuple_windows().any(|(a, b)| are_apart(a, b));
    let one = |outcome| {
        let mut writer = Writer::new(outcome, style);
        if all.len() > 1 {
            writer.title(names_query);
        }
        writer.body(false)
    };
    let ending = not_run(all, "`check all`", style).map(|line| format!("  {line}"));
    all.iter().map(one).join("\n") + &ending.unwrap_or_default()
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Writer::new(self, Style::default()).body(false))
    }
}

struct Writer<'a> {
    outcome: &'a Outcome,
    style: Style,
    text: String,
}

impl<'a> Writer<'a> {
    fn new(outcome: &'a Outcome, style: Style) -> Self {
        Self { outcome, style, text: String::new() }
    }

    fn headed(mut self, layout: Layout) -> String {
        if layout == Layout::Queries {
            self.title(true);
        }
        self.body(layout == Layout::Kernels)
    }

    fn title(&mut self, names_query: bool) {
        let Outcome { kernel, origin, .. } = self.outcome;
        let about = [kernel].into_iter().chain(&origin.bindings).join(", ");
        let query = origin.title.as_ref().map_or_else(|| origin.text.clone(), |title| format!("test {title}"));
        let title = match names_query {
            true if origin.file == QueryOrigin::REPL => format!("{query} [{about}]"),
            true => format!("{}:{}: {query} [{about}]", origin.file, origin.line),
            false => about,
        };
        self.text += &(self.style.line(Tone::Strong, &title) + "\n");
    }

    fn body(mut self, names_kernel: bool) -> String {
        let Outcome { kernel, file, origin, reply, assumptions, warnings, .. } = self.outcome;
        origin.expansion.iter().for_each(|query| self.say(Tone::Faint, &format!("= {query}")));
        for check in self.outcome.checks() {
            check.witnesses.iter().for_each(|witness| self.fault(check, witness));
        }
        if names_kernel {
            self.text += &format!("{} ({})\n", self.style.line(Tone::Strong, kernel), escape::line(file));
        }
        match reply {
            Reply::Checks(checks) => self.checks(checks),
            Reply::Answer(answer) => self.answer(answer),
            Reply::Accesses(accesses) => self.accesses(accesses),
            Reply::Trace(run) => self.trace(run),
            Reply::Picture(drawn) => self.indented(picture::terminal(drawn, self.style)),
            Reply::Listing(text) => self.indented(escape::lines(text).lines().map(str::to_owned)),
        }
        // The table has said so.
        let warnings = warnings.iter().filter(|warning| *warning != Check::NOTHING_SIZED);
        warnings.for_each(|warning| self.say(Tone::Doubtful, &format!("warning: {warning}")));
        if !assumptions.is_empty() && matches!(reply, Reply::Checks(_) | Reply::Answer(_) | Reply::Accesses(_)) {
            self.say(Tone::Faint, &format!("assuming {}", assumptions.join("; ")));
        }
        self.text
    }

    fn say(&mut self, tone: Tone, line: &str) {
        self.indented([self.style.line(tone, line)]);
    }

    fn indented(&mut self, lines: impl IntoIterator<Item = String>) {
        lines.into_iter().for_each(|line| self.text += &(format!("  {line}").trim_end().to_owned() + "\n"));
    }

    fn witness(&mut self, witness: &Witness) {
        self.indented(fault::events(witness, &self.outcome.file, self.style));
    }

    fn fault(&mut self, Check { property, is_standard, .. }: &Check, witness: &Witness) {
        let headline = format!("× {}", fault::headline(property, *is_standard, witness, &self.outcome.kernel));
        self.text += &(self.style.line(Tone::Bad, &headline) + "\n");
        self.witness(witness);
        fault::help(property, *is_standard, witness)
            .iter()
            .for_each(|help| self.say(Tone::Plain, &format!("help: {help}")));
        self.text.push('\n');
    }

    fn checks(&mut self, checks: &[Check]) {
        let row = |check: &Check| -> Row {
            let verdict = match check.is_hollow {
                true => (Tone::Doubtful, "not checked".to_owned()),
                false => (check.verdict.into(), check.verdict.name().to_owned()),
            };
            vec![(Tone::Plain, check.property.clone()), verdict, (Tone::Plain, remark(check))]
        };
        self.indented(table::lines(&checks.iter().map(row).collect_vec(), self.style));
        for explanation in
            checks.iter().filter_map(|check| check.explanation.as_ref()).unique_by(|explanation| &explanation.reason)
        {
            self.explanation(explanation);
        }
        checks.iter().flat_map(|check| &check.allowed).for_each(|allowed| self.say(Tone::Doubtful, allowed));
    }

    fn explanation(&mut self, explanation: &Explanation) {
        explanation.help.iter().for_each(|help| self.say(Tone::Plain, &format!("help: {help}")));
        if let Some(candidate) = &explanation.candidate {
            self.say(Tone::Doubtful, "a candidate that replay did not confirm:");
            let deeds = candidate.events.iter().map(|it| format!("{}: {}", it.location, fault::deed(candidate, it)));
            for line in deeds.chain([format!("with {}", fault::flags(candidate))]) {
                self.say(Tone::Plain, &format!("  {line}"));
            }
        }
    }

    fn answer(&mut self, Answer { kind, sentence, verdict, witnesses, explanation, .. }: &Answer) {
        let tone = verdict.map_or(if *kind == AnswerKind::UNKNOWN { Tone::Doubtful } else { Tone::Strong }, Tone::from);
        let sentence = explanation.as_ref().map_or_else(|| sentence.clone(), located);
        self.indented([format!("{}: {}", self.style.paint(tone, kind.name()), escape::line(&sentence))]);
        witnesses.iter().for_each(|witness| self.witness(witness));
        explanation.iter().for_each(|explanation| self.explanation(explanation));
    }

    fn accesses(&mut self, accesses: &[ListedAccess]) {
        if accesses.is_empty() {
            return self.say(Tone::Plain, "no accesses");
        }
        let is_one_file = accesses.iter().map(|access| &access.location.file).all_equal();
        let row = |ListedAccess { site, kind, location, buffer, address, size, guard, .. }: &ListedAccess| {
            let line = if is_one_file { location.line.to_string() } else { location.to_string() };
            let space = buffer.as_ref().map_or("any", |(_, space)| space.name());
            let guard = if guard == "true" { "always" } else { guard };
            [&*site.to_string(), &line, kind.name(), space, size, address, guard]
                .map(|cell| (Tone::Plain, cell.to_owned()))
        };
        let head = ["site", "line", "kind", "space", "bytes", "address", "when"].map(|it| (Tone::Faint, it.to_owned()));
        let rows = [head].into_iter().chain(accesses.iter().map(row)).map(Vec::from).collect_vec();
        self.indented(table::lines(&rows, self.style));
        let reads =
            accesses.iter().flat_map(|access| &access.ids).flat_map(|(id, reads)| reads.iter().map(move |it| (id, it)));
        let ids = reads.unique().into_group_map().into_iter().sorted();
        let ids = ids.map(|(id, reads)| format!("{id}: read by {}", reads.iter().take(3).join(", ")));
        for line in ids.chain(accesses.iter().flat_map(|access| &access.legend).unique().cloned()) {
            self.say(Tone::Plain, &line);
        }
    }

    fn trace(&mut self, run: &Witness) {
        let Some(first) = run.events.first() else {
            return self.say(Tone::Plain, &format!("the thread does nothing with {}", fault::flags(run)));
        };
        let tid = triple(first.tid, 0);
        let bid = triple(first.bid, 0);
        self.say(Tone::Plain, &format!("thread {tid} of block {bid}, with {}", fault::flags(run)));
        let row = |event: &Event| {
            let action = if event.memory.is_some() { fault::action(event) } else { event.kind().to_owned() };
            let cells = [format!("line {}", event.location.line), action, fault::iteration(event).trim().to_owned()];
            [Tone::Faint, Tone::Plain, Tone::Plain].into_iter().zip(cells).collect()
        };
        self.indented(table::lines(&run.events.iter().map(row).collect_vec(), self.style));
    }
}

/// What there is to say beside a verdict.
pub fn remark(check: &Check) -> String {
    let unknown = check.has_unknown_pointers.then_some("pointers of unknown origin");
    let unchecked = check.unchecked.iter().map(String::as_str).chain(unknown).join(", ");
    let lead = if check.is_hollow { "" } else { "not checked, " };
    let parts = [
        check.explanation.as_ref().map(located),
        check.safe_if.as_ref().map(|condition| format!("safe with --assume {}", escape::shell(condition))),
        (!unchecked.is_empty()).then(|| match check.property.as_str() {
            "bounds" => format!("{lead}for want of a size: {unchecked}"),
            _ => format!("not checked: {unchecked}"),
        }),
    ];
    parts.into_iter().flatten().join("; ")
}

pub fn located(Explanation { reason, location, .. }: &Explanation) -> String {
    location.as_ref().map_or_else(|| reason.clone(), |location| format!("{reason} (at {location})"))
}
