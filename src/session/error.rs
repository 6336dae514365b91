//! What is wrong with a query, a flag or an input.

use std::fmt::{self, Display};
use std::sync::Arc;

use itertools::Itertools;

use crate::query::QueryError;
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

    /// Fails with all of these, if there are any.
    pub(crate) fn refuse(errors: impl IntoIterator<Item = Self>) -> Result<(), Self> {
        Self::gather(errors.into_iter().map(Err::<(), _>)).map(drop)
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
    /// The file, as it was named.
    pub file: Arc<str>,
    /// Absent if the whole file is left out.
    pub kernel: Option<String>,
    /// Why.
    pub error: Error,
}

impl Skipped {
    /// For those who want all or nothing.
    pub fn refuse(all: Vec<Self>) -> Result<(), Error> {
        Error::refuse(all.into_iter().map(|skipped| skipped.error))
    }
}

impl From<QueryError> for Error {
    fn from(QueryError { span, message, help, .. }: QueryError) -> Self {
        let text = &span.source.text;
        let at = span.range.start;
        // A caret needs a character to stand under.
        let padded = matches!(text[at..].chars().next(), None | Some('\n')).then(|| format!("{} ", &text[..at]));
        ReadError::at(&span.source.name, padded.as_ref().unwrap_or(text), Fault { offset: at, message, help }).into()
    }
}
