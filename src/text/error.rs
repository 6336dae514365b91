//! Why a text cannot be read, with the place.

use std::collections::BTreeSet;
use std::sync::Arc;

use miette::{Diagnostic, NamedSource, SourceSpan};

use super::phrase::nearest;

/// How much of a line is shown on each side of the place. IR lines can be very long.
const CONTEXT_BYTES: usize = 100;

#[derive(Clone, Debug, thiserror::Error, Diagnostic)]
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

    /// About one byte of `text`.
    pub fn at(file: &str, text: &str, Fault { offset, message, help }: Fault) -> Self {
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
            help,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// What a parser finds wrong at a byte of its text. [`ReadError::at`] adds the file and an excerpt.
#[derive(Clone, Debug)]
pub struct Fault {
    pub offset: usize,
    pub message: String,
    pub help: Option<String>,
}

impl Fault {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Offers the known word that is most like `word`, if one is close.
    pub fn suggest(self, word: &str, known: impl IntoIterator<Item = impl ToString>) -> Self {
        let known: BTreeSet<_> = known.into_iter().map(|it| it.to_string()).collect();
        match nearest(word, known.iter().map(String::as_str)) {
            Some(near) => self.with_help(format!("did you mean `{near}`?")),
            None => self,
        }
    }
}
