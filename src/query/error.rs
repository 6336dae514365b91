//! What is wrong at one place of a query.

use super::syntax::Span;
use crate::text::phrase::choices;

#[derive(Clone, Debug)]
pub struct QueryError {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    pub absence: Option<Absence>,
}

/// What a statement speaks of that this kernel lacks, and another may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    Name,
    Place,
}

impl QueryError {
    pub fn new(span: &Span, message: impl Into<String>) -> Self {
        Self { span: span.clone(), message: message.into(), help: None, absence: None }
    }

    pub fn absent(span: &Span, message: impl Into<String>) -> Self {
        Self { absence: Some(Absence::Name), ..Self::new(span, message) }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Offers the nearest of `names`, and lists them as `what`.
    pub fn with_choices(self, wanted: &str, what: &str, names: &[impl AsRef<str>]) -> Self {
        self.with_help(choices(wanted, what, names))
    }
}
