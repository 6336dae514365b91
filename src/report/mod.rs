//! Outcomes as text, JSON, SARIF, JUnit, pictures and proofs. Start at [`Report`].
//!
//! Names and paths come from the input, so every writer passes them through `escape`.

mod accesses;
mod calls;
mod case;
mod ending;
pub mod escape;
mod excerpt;
mod fault;
mod flaw;
mod json;
mod junit;
mod line_hash;
mod picture;
mod proof;
mod sarif;
mod style;
mod table;
mod text;
mod wrap;

pub use picture::svg;
pub use proof::proof_files;
pub use style::{Style, Tone};
pub use text::outcomes as text;
pub use wrap::{width_of, wrap};

use crate::session::{Outcome, Skipped};

/// What `--format` picks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Junit,
}

/// What a report is a list of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One query was asked of each.
    Kernels,
    Queries,
}

/// How a [`Report`] is written.
#[derive(Clone, Copy, Debug)]
pub struct ReportOptions {
    pub format: Format,
    pub layout: Layout,
    pub style: Style,
    /// An unknown verdict is no failure in SARIF and JUnit.
    pub allows_unknown: bool,
}

/// A report on its way out. Text appears outcome by outcome, so that a run that is stopped keeps its verdicts.
pub struct Report {
    options: ReportOptions,
    width: Option<usize>,
    assumed: text::SaidAssumptions,
    is_begun: bool,
}

impl Report {
    pub fn new(options: ReportOptions) -> Self {
        Self { options, width: None, assumed: text::SaidAssumptions::default(), is_begun: false }
    }

    /// Breaks the lines of text at words, so that they fit this many columns.
    pub fn with_width(self, width: Option<usize>) -> Self {
        Self { width, ..self }
    }

    /// What can be printed of this outcome before the later ones are known.
    pub fn entry(&mut self, outcome: &Outcome) -> String {
        let ReportOptions { format, layout, style, .. } = self.options;
        if format != Format::Text || outcome.is_cut_off() {
            return String::new();
        }
        let repeats = match layout {
            Layout::Queries => self.assumed.are_repeated_by(outcome),
            Layout::Kernels => outcome.assumptions.is_empty(),
        };
        self.paragraph(&text::entry(outcome, layout, style, self.width, repeats))
    }

    /// The rest of the report.
    pub fn finish(mut self, outcomes: &[Outcome], skipped: &[Skipped]) -> String {
        let ReportOptions { format, layout, style, allows_unknown } = self.options;
        match format {
            Format::Text => {
                let paragraphs = ending::paragraphs(outcomes, skipped, layout, style);
                paragraphs.iter().map(|it| self.paragraph(&wrap(it, self.width))).collect()
            }
            Format::Json => json::print(&json::report(outcomes, skipped, layout)),
            Format::Sarif => json::print(&sarif::report(outcomes, skipped, layout, allows_unknown)),
            Format::Junit => junit::report(outcomes, skipped, layout, allows_unknown),
        }
    }

    fn paragraph(&mut self, text: &str) -> String {
        if std::mem::replace(&mut self.is_begun, true) { format!("\n{text}") } else { text.to_owned() }
    }
}
