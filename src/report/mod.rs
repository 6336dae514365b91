//! Outcomes as text, JSON, SARIF, JUnit, pictures and proofs. Start at [`render`].
//!
//! Names and paths come from the input, so every writer passes them through `escape`.

mod case;
pub mod escape;
mod excerpt;
mod fault;
mod json;
mod junit;
mod picture;
mod proof;
mod sarif;
mod style;
mod table;
mod text;

pub use picture::svg;
pub use proof::proof_files;
pub use style::{Style, Tone};
pub use text::outcomes as text;

use crate::query::{Outcome, Skipped};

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

#[derive(Clone, Copy, Debug)]
pub struct Manner {
    pub format: Format,
    pub layout: Layout,
    pub style: Style,
    pub allows_unknown: bool,
}

pub fn render(outcomes: &[Outcome], skipped: &[Skipped], manner: Manner) -> String {
    let Manner { format, layout, style, allows_unknown } = manner;
    match format {
        Format::Text => text::report(outcomes, skipped, layout, style),
        Format::Json => json::print(&json::report(outcomes, skipped, layout)),
        Format::Sarif => json::print(&sarif::report(outcomes, skipped, layout, allows_unknown)),
        Format::Junit => junit::report(outcomes, skipped, layout, allows_unknown),
    }
}
