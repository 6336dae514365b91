//! Whether a stream takes colours, and what each colour means.

use std::io::IsTerminal;

use anstyle::AnsiColor;
use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme};

use super::escape;
use crate::session::Verdict;

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub has_colour: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Bad,
    Doubtful,
    Keyword,
    Literal,
}

impl Style {
    /// Follows `NO_COLOR` and `CLICOLOR_FORCE`.
    pub fn of(stream: &impl IsTerminal) -> Self {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_capable = stream.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { has_colour: !is_set("NO_COLOR") && (is_capable || is_set("CLICOLOR_FORCE")) }
    }

    pub(crate) fn paint(self, tone: Tone, text: &str) -> String {
        let style = match tone {
            _ if !self.has_colour => anstyle::Style::new(),
            Tone::Plain => anstyle::Style::new(),
            Tone::Strong => anstyle::Style::new().bold(),
            Tone::Faint => anstyle::Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
            Tone::Doubtful => AnsiColor::Yellow.on_default(),
            Tone::Keyword => AnsiColor::Magenta.on_default(),
            Tone::Literal => AnsiColor::Cyan.on_default(),
        };
        format!("{style}{text}{style:#}")
    }

    /// Paints one line that may hold names from the input.
    pub(crate) fn line(self, tone: Tone, text: &str) -> String {
        self.paint(tone, &escape::line(text))
    }

    /// Lines are not wrapped here, so that messages in a file can be searched for.
    pub(crate) fn diagnostic(self, diagnostic: &dyn Diagnostic) -> String {
        let theme = if self.has_colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme).with_context_lines(1).with_wrap_lines(false);
        let mut text = String::new();
        match handler.with_links(false).render_report(&mut text, diagnostic) {
            Ok(()) => text.lines().filter(|line| !is_padding(line)).map(|line| format!("{line}\n")).collect(),
            Err(_) => format!("{diagnostic}\n"),
        }
    }

    /// Its parts come from the input, so it is drawn plainly and cleaned before its first line is coloured.
    pub(crate) fn error(self, error: &dyn Diagnostic) -> String {
        let text = escape::lines(&Self::default().diagnostic(error));
        let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
        format!("{}\n{rest}", self.paint(Tone::Bad, first))
    }
}

/// Excerpts keep their line numbers by blanking the lines around them, which are not worth showing.
fn is_padding(line: &str) -> bool {
    line.trim_end()
        .strip_suffix('│')
        .is_some_and(|number| number.contains(|c: char| c.is_ascii_digit()) && !number.contains(['│', '·']))
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Proved => Self::Good,
            Verdict::Unknown => Self::Doubtful,
            Verdict::Refuted => Self::Bad,
        }
    }
}
