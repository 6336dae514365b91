//! Lets the engine's tests write their settings and questions in the query language.

use std::sync::Arc;

use super::constrain::constrain;
use super::library::Library;
use super::load::Kernel;
pub use super::parallel::{contain, map};
pub use super::subject::Subject;
use super::syntax::{self, Query, Source, StatementKind};
use super::typing::Scope;
use crate::engine::Question;
use crate::model;

fn statements(text: &str) -> impl Iterator<Item = StatementKind> + use<> {
    let (statements, mistakes) = syntax::parse(&Source::new("test", text));
    assert!(mistakes.is_empty(), "`{text}` does not parse: {}", mistakes[0].message);
    statements.into_iter().map(|statement| statement.kind)
}

impl Subject {
    /// `None` if the settings name something that the kernel lacks.
    pub fn under(model: model::Kernel, settings: &str) -> Option<Self> {
        let kernel = Kernel { file: "test".into(), model: Arc::new(model), failure: None, provenance: Arc::default() };
        let constraints = statements(settings).flat_map(|statement| match statement {
            StatementKind::Constrain(constraints) => constraints,
            _ => panic!("`{settings}` holds more than settings"),
        });
        constraints.into_iter().try_fold(Self::new(kernel, Default::default()), |subject, constraint| {
            constrain(Some(&subject), Scope::new(Library::standard(), Some(&subject)), &constraint).ok()?
        })
    }

    /// The question whose witnesses break a `never`.
    pub fn question(&self, never: &str) -> Question {
        let Some(StatementKind::Ask { query: Query::Never(search), .. }) = statements(never).next() else {
            panic!("`{never}` is no `never`")
        };
        let question = Scope::new(Library::standard(), Some(self)).question(&search);
        question.unwrap_or_else(|mistake| panic!("`{never}` is ill typed: {}", mistake.message))
    }
}
