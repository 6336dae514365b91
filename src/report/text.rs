//! The report for people.

use std::fmt;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::table::{self, Row};
use super::{Layout, Style, Tone, accesses, calls, ending, escape, fault, picture, wrap};
use crate::session::{Answer, AnswerKind, Check, Event, Explanation, Outcome, QueryOrigin, Reply, Witness};
use crate::text::phrase::triple;

/// `repeats` says that its assumptions need no saying.
pub fn entry(outcome: &Outcome, layout: Layout, style: Style, width: Option<usize>, repeats: bool) -> String {
    Writer { width, repeats, ..Writer::new(outcome, style) }.headed(layout)
}

/// For the REPL, where the query is on the screen already.
pub fn outcomes(all: &[Outcome], style: Style, width: Option<usize>) -> String {
    let are_apart =
        |a: &Outcome, b: &Outcome| (&a.origin.text, &a.origin.bindings) != (&b.origin.text, &b.origin.bindings);
    let names_query = all.iter().tuple_windows().any(|(a, b)| are_apart(a, b));
    let mut assumed = SaidAssumptions::default();
    let one = |outcome| {
        let mut writer = Writer { width, repeats: assumed.are_repeated_by(outcome), ..Writer::new(outcome, style) };
        if all.len() > 1 {
            writer.title(names_query);
        }
        writer.body(false)
    };
    let ending = ending::not_run(all, "`check all`", style).map(|line| wrap(&format!("  {line}"), width));
    all.iter().map(one).join("\n") + &ending.unwrap_or_default()
}

/// What a reader of one query file's output has been told is assumed.
#[derive(Default)]
pub struct SaidAssumptions {
    query_file: String,
    /// By a kernel's file and symbol, so that kernels which take turns do not each say theirs again.
    of_kernel: FxHashMap<(String, String), Vec<String>>,
    last: Vec<String>,
}

impl SaidAssumptions {
    /// Whether the outcome assumes what its kernel did last or, for a new kernel, what was said last.
    pub fn are_repeated_by(&mut self, outcome: &Outcome) -> bool {
        let Outcome { origin, file, symbol, assumptions, .. } = outcome;
        if !shows_assumptions(outcome) {
            return true;
        }
        if self.query_file != origin.file {
            *self = Self { query_file: origin.file.clone(), ..Self::default() };
        }
        let before = self.of_kernel.insert((file.to_string(), symbol.clone()), assumptions.clone());
        let is_repeated = before.as_ref().unwrap_or(&self.last) == assumptions;
        if !is_repeated {
            self.last.clone_from(assumptions);
        }
        is_repeated
    }
}

/// Runs and listings show their launch, or claim nothing.
fn shows_assumptions(outcome: &Outcome) -> bool {
    matches!(outcome.reply, Reply::Checks(_) | Reply::Answer(_) | Reply::Accesses(_))
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Writer::new(self, Style::default()).body(false))
    }
}

struct Writer<'a> {
    outcome: &'a Outcome,
    style: Style,
    width: Option<usize>,
    /// Its assumptions need no saying.
    repeats: bool,
    text: String,
}

impl<'a> Writer<'a> {
    fn new(outcome: &'a Outcome, style: Style) -> Self {
        Self { outcome, style, width: None, repeats: outcome.assumptions.is_empty(), text: String::new() }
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
        let listing_width = self.width.map_or(accesses::WIDEST_LINE, |width| width.min(accesses::WIDEST_LINE));
        match reply {
            Reply::Checks(checks) => self.checks(checks),
            Reply::Answer(answer) => self.answer(answer),
            Reply::Accesses(listing) => {
                self.indented(accesses::lines(listing, self.style, listing_width.saturating_sub(2)))
            }
            Reply::Trace(run) => self.trace(run),
            Reply::Picture(drawn) => self.indented(picture::terminal(drawn, self.style)),
            Reply::Listing(text) => self.indented(escape::lines(text).lines().map(str::to_owned)),
        }
        // The table has said so.
        let warnings = warnings.iter().filter(|warning| *warning != Check::NOTHING_SIZED);
        warnings.for_each(|warning| self.say(Tone::Doubtful, &format!("warning: {warning}")));
        if !self.repeats && shows_assumptions(self.outcome) {
            let all = if assumptions.is_empty() { "nothing".to_owned() } else { assumptions.join("; ") };
            self.say(Tone::Faint, &format!("assuming {all}"));
        }
        let width = match reply {
            // Their lines mean something as they are.
            Reply::Picture(_) | Reply::Listing(_) => None,
            Reply::Accesses(_) => Some(listing_width),
            _ => self.width,
        };
        wrap(&self.text, width)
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
            for line in deeds.chain(calls::sentences(candidate)).chain([format!("with {}", fault::flags(candidate))]) {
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
    location
        .as_ref()
        .map_or_else(|| reason.clone(), |location| format!("{reason} (at {location}{})", calls::callers(location)))
}
