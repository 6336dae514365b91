//! What is wrong with a query, a flag or an input.

use std::fmt::{self, Display};
use std::sync::Arc;

use itertools::Itertools;

use super::syntax::Span;
use crate::text::phrase::choices;
use crate::text::{Fault, ReadError};

/// Everything that is wrong with an input, a flag or a query, in the order in which it was found.
#[derive(Clone, Debug)]
pub struct Error(Vec<ReadError>);

impl Error {
    /// Each fault, with its place and help, ready for [`miette`] to draw.
    pub fn diagnostics(&self) -> impl Iterator<Item = &dyn miette::Diagnostic> {
        self.0.iter().map(|error| error as &dyn miette::Diagnostic)
    }

    pub(crate) fn about(subject: impl Display, message: impl Display) -> Self {
        ReadError::new(&subject.to_string(), message).into()
    }

    /// All the values, or all the errors. A loop can meet one error many times, and it is kept once.
    pub(crate) fn gather<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let (values, errors): (Vec<T>, Vec<Self>) = results.into_iter().partition_result();
        let errors = errors.into_iter().flat_map(|error| error.0).unique_by(ToString::to_string).collect_vec();
        if errors.is_empty() { Ok(values) } else { Err(Self(errors)) }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.iter().format("\n"))
    }
}

impl std::error::Error for Error {}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self(vec![error])
    }
}

/// A file or a kernel that cannot be read or set up, which need not stop the others from being checked.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub file: Arc<str>,
    pub kernel: Option<String>,
    pub error: Error,
}

impl Skipped {
    /// For those who want all or nothing.
    pub fn refuse(all: Vec<Self>) -> Result<(), Error> {
        Error::gather(all.into_iter().map(|skipped| Err::<(), _>(skipped.error))).map(drop)
    }
}

/// One mistake at one place of a query.
#[derive(Clone, Debug)]
pub struct Mistake {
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

impl Mistake {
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

impl From<Mistake> for Error {
    fn from(Mistake { span, message, help, .. }: Mistake) -> Self {
        let (text, at) = (&span.source.text, span.range.start);
        // A caret needs a character to stand under.
        let padded = matches!(text[at..].chars().next(), None | Some('\n')).then(|| format!("{} ", &text[..at]));
        ReadError::at(&span.source.name, padded.as_ref().unwrap_or(text), Fault { offset: at, message, help }).into()
    }
}
