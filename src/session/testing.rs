//! Lets the engine's tests write their settings and questions in the query language.

use std::sync::Arc;

use super::LoadedKernel;
pub use super::configured::ConfiguredKernel;
use super::constrain::constrain;
use crate::budget::Pool;
use crate::model;
use crate::query::Library;
use crate::query::syntax::{self, Query, Source, StatementKind};
use crate::query::typing::NameScope;
use crate::question::{Claim, Question};

fn statements(text: &str) -> impl Iterator<Item = StatementKind> + use<> {
    let (statements, errors) = syntax::parse(&Source::new("test", text));
    assert!(errors.is_empty(), "`{text}` does not parse: {}", errors[0].message);
    statements.into_iter().map(|statement| statement.kind)
}

impl ConfiguredKernel {
    /// `None` if the settings name something that the kernel lacks.
    pub fn under(model: model::Kernel, settings: &str) -> Option<Self> {
        let kernel = LoadedKernel {
            file: "test".into(),
            model: Arc::new(model),
            failure: None,
            provenance: Arc::default(),
            host: None,
        };
        let constraints = statements(settings).flat_map(|statement| match statement {
            StatementKind::Constrain(constraints) => constraints,
            _ => panic!("`{settings}` holds more than settings"),
        });
        constraints.into_iter().try_fold(Self::new(kernel, &Pool::new(Some(1), None)), |kernel, constraint| {
            constrain(Some(&kernel), NameScope::new(Library::standard(), Some(kernel.context())), &constraint).ok()?
        })
    }

    /// Of a `prove` that binds no event, and has one claim.
    pub fn claim(&self, prove: &str) -> Claim {
        let Some(StatementKind::Ask { query: Query::Claim(claim), .. }) = statements(prove).next() else {
            panic!("`{prove}` is no claim")
        };
        let claims = NameScope::new(Library::standard(), Some(self.context())).claims(&claim);
        claims.unwrap_or_else(|error| panic!("`{prove}` is ill typed: {}", error.message)).remove(0)
    }

    /// The question whose witnesses break a `never`.
    pub fn question(&self, never: &str) -> Question {
        let Some(StatementKind::Ask { query: Query::Never(search), .. }) = statements(never).next() else {
            panic!("`{never}` is no `never`")
        };
        let question = NameScope::new(Library::standard(), Some(self.context())).question(&search);
        question.unwrap_or_else(|error| panic!("`{never}` is ill typed: {}", error.message))
    }
}
