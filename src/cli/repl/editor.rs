//! The REPL on a terminal: line editing, history and Ctrl-C. No other file names `rustyline`.

use std::borrow::Cow;
use std::env;
use std::path::PathBuf;

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor};

use super::complete::{Suggestions, complete};
use super::{Error, Repl, Session, Style, Tone, highlight, is_incomplete};
use crate::cli::signals;
use crate::report::escape;

const HISTORY_LENGTH: usize = 2000;

pub fn converse(repl: &mut Repl) -> Result<(), Error> {
    let failed = |cause: &dyn std::error::Error| Error::about("the terminal", cause);
    signals::survive_interrupts();
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_LENGTH);
    let editor = config.and_then(|config| Editor::<Helper, FileHistory>::with_config(config.build()));
    let mut editor = editor.map_err(|cause| failed(&cause))?;
    // History is a convenience, so the REPL goes on without it where it cannot be kept.
    let history = history_file();
    let _ = history.as_ref().map(|file| editor.load_history(file));
    repl.say("`help` lists what you can ask, Tab completes, and Ctrl-D leaves");
    while !repl.has_quit {
        editor.set_helper(Some(Helper { session: repl.session().clone(), style: repl.style }));
        match editor.readline(&prompt(repl.session())) {
            Ok(input) => {
                let _ = editor.add_history_entry(input.trim_end());
                let _ = history.as_ref().map(|file| editor.append_history(file));
                repl.enter(&input);
            }
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Eof) => break,
            Err(cause) => return Err(failed(&cause)),
        }
    }
    Ok(())
}

fn prompt(session: &Session) -> String {
    let mut names = session.selected_names();
    let only = names.next().filter(|name| names.next().is_none() && name.len() <= 32);
    format!("{}> ", escape::line(only.unwrap_or("raddle")))
}

fn history_file() -> Option<PathBuf> {
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let directory = state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("raddle");
    std::fs::create_dir_all(&directory).ok()?;
    Some(directory.join("history"))
}

struct Helper {
    session: Session,
    style: Style,
}

impl rustyline::Helper for Helper {}

impl Hinter for Helper {
    type Hint = String;
}

impl Completer for Helper {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let pair = |word: String| Pair { display: escape::line(&word), replacement: escape::line(&word) };
        match complete(&line[..cursor], &self.session) {
            Suggestions::Path => FilenameCompleter::new().complete_path(line, cursor),
            Suggestions::Words(start, words) => Ok((start, words.into_iter().map(pair).collect())),
        }
    }
}

impl Highlighter for Helper {
    fn highlight<'a>(&self, line: &'a str, _: usize) -> Cow<'a, str> {
        highlight::highlight(line, self.style).into()
    }

    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        self.style.paint(Tone::Strong, prompt).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        self.style.has_colour && kind != CmdKind::MoveCursor
    }
}

/// An empty line ends any input, so that an unclosed bracket is no trap.
impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let goes_on = is_incomplete(context.input()) && !context.input().ends_with('\n');
        Ok(if goes_on { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}
