//! Why a file cannot be read, with the place.

use std::sync::Arc;

use miette::{Diagnostic, NamedSource, SourceSpan};

/// How much of a line is shown on each side of the place. IR lines can be very long.
const CONTEXT_BYTES: usize = 100;

#[derive(Debug, thiserror::Error, Diagnostic)]
#[error("{message}")]
pub struct ReadError {
    message: String,
    #[source_code]
    excerpt: Option<Arc<NamedSource<String>>>,
    #[label("here")]
    span: Option<SourceSpan>,
    #[help]
    help: Option<String>,
}

impl ReadError {
    /// About the file as a whole.
    pub fn new(file: &str, message: impl std::fmt::Display) -> Self {
        Self { message: format!("{file}: {message}"), excerpt: None, span: None, help: None }
    }

    /// About the byte at `offset` of `text`.
    pub fn at(file: &str, text: &str, offset: usize, message: impl std::fmt::Display) -> Self {
        let offset = text.floor_char_boundary(offset);
        let line_start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[offset..].find('\n').map_or(text.len(), |newline| offset + newline);
        let start = text.ceil_char_boundary(line_start.max(offset.saturating_sub(CONTEXT_BYTES)));
        let end = text.floor_char_boundary(line_end.min(offset + CONTEXT_BYTES));
        let lines_before = text[..offset].matches('\n').count();
        // Blank lines stand in for the earlier ones, so that the renderer numbers this one rightly.
        let excerpt = "\n".repeat(lines_before) + &text[start..end].replace(|c: char| c.is_ascii_control(), " ");
        Self {
            message: format!("{file}:{}: {message}", lines_before + 1),
            excerpt: Some(Arc::new(NamedSource::new(file, excerpt))),
            span: Some((lines_before + offset - start, 0).into()),
            help: None,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
