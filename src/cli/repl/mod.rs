//! The REPL: statements of the query language, and a few commands of its own.
//!
//! Each accepted input is kept with the session that it led to, which is all that `undo`, `reload` and `save` need.

mod complete;
mod editor;
mod help;
mod highlight;

use std::io::{BufRead, IsTerminal, Read, stdin, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::script::QueryFileWriter;
use super::{Status, output, signals};
use crate::query::syntax::{self, QueryStatement, Source, StatementKind, string_literal};
use crate::report::{self, Style, Tone};
use crate::session::QueryOrigin;
use crate::text::phrase::counted;
use crate::text::{decode, protect};
use crate::{Error, LoadedKernel, Outcome, Session, Verdict};

const COMMANDS: [&str; 6] = ["help", "undo", "reload", "save", "quit", "exit"];

struct Repl {
    first: Session,
    inputs: Vec<Accepted>,
    style: Style,
    worst: Verdict,
    has_erred: bool,
    has_quit: bool,
}

struct Accepted {
    source: Arc<Source>,
    after: Session,
    /// It holds more than queries.
    changes_session: bool,
}

pub fn run(first: Session, file: Option<PathBuf>) -> Result<Status, Error> {
    let style = Style::of(&stdout());
    let mut repl = Repl { first, inputs: Vec::new(), style, worst: Verdict::Proved, has_erred: false, has_quit: false };
    if let Some(file) = file {
        repl.statements(&format!("open {}", string_literal(&file.to_string_lossy())))?;
    }
    if stdin().is_terminal() {
        editor::converse(&mut repl)?;
        return Ok(Status::Proved);
    }
    repl.read_piped();
    Ok(if repl.has_erred { Status::BadInput } else { repl.worst.into() })
}

impl Repl {
    fn session(&self) -> &Session {
        self.inputs.last().map_or(&self.first, |input| &input.after)
    }

    /// Answers each statement as soon as it is whole, so that another program can hold a conversation.
    fn read_piped(&mut self) {
        protect(Path::new("-"));
        let mut stream = stdin().lock();
        let is_wide = stream.fill_buf().is_ok_and(|start| start.iter().take(4).any(|&byte| byte == 0));
        let mut pending = String::new();
        while !self.has_quit {
            let mut bytes = Vec::new();
            // In UTF-16, a line does not end at a byte of its own.
            let read = if is_wide { stream.read_to_end(&mut bytes) } else { stream.read_until(b'\n', &mut bytes) };
            if !read.is_ok_and(|length| length > 0) {
                return self.enter(&pending);
            }
            decode(&bytes).lines().for_each(|line| self.add_line(&mut pending, line));
        }
    }

    fn add_line(&mut self, pending: &mut String, line: &str) {
        if syntax::abandons(pending, line) {
            self.enter(&std::mem::take(pending));
        }
        *pending += &format!("{line}\n");
        if !is_incomplete(pending) {
            self.enter(&std::mem::take(pending));
        }
    }

    fn enter(&mut self, input: &str) {
        let input = input.trim();
        let (word, rest) = input.split_once(char::is_whitespace).unwrap_or((input, ""));
        let result = match (word, rest.trim()) {
            _ if input.is_empty() || self.has_quit => Ok(()),
            ("help" | "?", topic) => help::about(topic, self.session()).map(|text| output::print(&text)),
            ("undo", "") => self.undo(),
            ("reload", "") => self.reload(),
            ("save", file) => self.save(Path::new(file.trim_matches('"'))),
            ("quit" | "exit", "") => {
                self.has_quit = true;
                Ok(())
            }
            _ => self.statements(input),
        };
        signals::obey();
        self.first.options().interrupt.clear();
        if let Err(error) = result {
            self.has_erred = true;
            output::error(&error);
        }
    }

    fn statements(&mut self, text: &str) -> Result<(), Error> {
        let source = Source::new(QueryOrigin::REPL, text);
        let mut after = self.session().clone();
        let plan = after.plan(&source)?;
        let statements = syntax::parse(&source).0;
        if statements.iter().any(|it| matches!(it.kind, StatementKind::Open(_))) {
            let names = after.kernels().map(LoadedKernel::name).collect_vec();
            let more = if names.len() > 8 { ", ..." } else { "" };
            self.say(&format!("{}: {}{more}", counted(names.len(), "kernel"), names.iter().take(8).join(", ")));
        }
        let outcomes = output::run(plan, |_| ())?;
        if self.first.options().interrupt.is_raised() {
            self.say("interrupted");
            return Ok(());
        }
        output::print(&report::text(&outcomes, self.style, report::width_of(&stdout())));
        self.worst = outcomes.iter().filter_map(Outcome::verdict).fold(self.worst, Verdict::max);
        let changes = |it: &QueryStatement| {
            it.body.is_none() && !matches!(it.kind, StatementKind::Ask { .. } | StatementKind::Worded(_))
        };
        self.inputs.push(Accepted { source, after, changes_session: statements.iter().any(changes) });
        Ok(())
    }

    /// The queries since then go too, as they may rest on it.
    fn undo(&mut self) -> Result<(), Error> {
        let last = self.inputs.iter().rposition(|input| input.changes_session);
        let undone = self.inputs.split_off(last.ok_or_else(|| Error::about("undo", "there is nothing to undo"))?);
        self.say(&format!("undone: {}", syntax::Span::whole(&undone[0].source).text()));
        Ok(())
    }

    /// Only the last `open` and what follows it matter, so earlier files need not still be there.
    fn reload(&mut self) -> Result<(), Error> {
        let opens = |input: &Accepted| {
            syntax::parse(&input.source).0.iter().any(|it| matches!(it.kind, StatementKind::Open(_)))
        };
        let start = self.inputs.iter().rposition(opens).unwrap_or(0);
        let mut session = self.inputs[..start].last().map_or(&self.first, |input| &input.after).clone();
        let replay = |input: &Accepted| {
            if input.changes_session {
                session.plan(&input.source)?;
            }
            Ok(session.clone())
        };
        let sessions: Vec<_> = self.inputs[start..].iter().map(replay).collect::<Result<_, Error>>()?;
        self.inputs[start..].iter_mut().zip(sessions).for_each(|(input, after)| input.after = after);
        self.say(&format!("reloaded {}", counted(self.session().kernels().count(), "kernel")));
        Ok(())
    }

    fn save(&self, file: &Path) -> Result<(), Error> {
        if file == "" {
            return Err(Error::about("save", "name a file, as in `save \"checks.rad\"`"));
        }
        let script = QueryFileWriter { options: self.first.options(), file };
        let statements = self.inputs.iter().map(|input| script.transplant(&input.source) + "\n").join("");
        output::write(file, &(script.reminder() + &statements))?;
        self.say(&format!("saved {} to {}", counted(self.inputs.len(), "input"), file.display()));
        Ok(())
    }

    fn say(&self, line: &str) {
        output::print(&format!("  {}\n", self.style.line(Tone::Faint, line)));
    }
}

fn is_incomplete(input: &str) -> bool {
    !input.split_whitespace().next().is_some_and(|word| COMMANDS.contains(&word)) && syntax::is_incomplete(input)
}
