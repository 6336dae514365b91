//! The definitions that are in scope: those of `queries/`, and then the user's.

use std::sync::{Arc, LazyLock};

use super::syntax::{self, Expression, Name, QueryStatement, Search, Source, Span, StatementKind};

const FILES: [(&str, &str, Standing); 2] = [
    ("std.rad", include_str!("../../queries/std.rad"), Standing::Standard),
    ("optional.rad", include_str!("../../queries/optional.rad"), Standing::Optional),
];

/// Constants, functions and properties each have names of their own.
#[derive(Clone, Default)]
pub struct Library {
    pub constants: im::OrdMap<String, Arc<Definition<Expression>>>,
    pub functions: im::OrdMap<String, Arc<Definition<Expression>>>,
    /// In the order in which `check` runs them.
    pub properties: im::Vector<Arc<Definition<Search>>>,
}

pub struct Definition<Body> {
    pub name: String,
    pub parameters: Vec<Name>,
    pub body: Body,
    /// What was defined before it. So nothing is recursive, and a later definition cannot change its meaning.
    pub scope: Library,
    pub span: Span,
    pub standing: Standing,
}

/// Whose definition it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Standard,
    /// A property that a bare `check` leaves out.
    Optional,
    User,
}

impl Library {
    pub fn standard() -> &'static Self {
        static STANDARD: LazyLock<Library> = LazyLock::new(|| {
            let mut library = Library::default();
            for (name, text, standing) in FILES {
                let (statements, errors) = syntax::parse(&Source::new(name, text));
                assert!(errors.is_empty(), "the standard library parses: {}", errors[0].message);
                statements.iter().for_each(|statement| library.define(statement, standing));
            }
            library
        });
        &STANDARD
    }

    /// Adds what the statement defines, if anything.
    pub fn define(&mut self, QueryStatement { kind, span, .. }: &QueryStatement, standing: Standing) {
        match kind {
            StatementKind::Constant(name, body) => self.define_constant(name, body, span),
            StatementKind::Function(name, parameters, body) => {
                self.functions.insert(name.text.clone(), self.definition(name, parameters, body, span, standing));
            }
            StatementKind::Property(name, body) => {
                self.properties.retain(|hidden| hidden.name != name.text);
                self.properties.push_back(self.definition(name, &[], body, span, standing));
            }
            _ => {}
        }
    }

    pub fn define_constant(&mut self, name: &Name, body: &Expression, span: &Span) {
        self.constants.insert(name.text.clone(), self.definition(name, &[], body, span, Standing::User));
    }

    fn definition<B: Clone>(
        &self,
        name: &Name,
        parameters: &[Name],
        body: &B,
        span: &Span,
        standing: Standing,
    ) -> Arc<Definition<B>> {
        let name = name.text.clone();
        let parameters = parameters.to_vec();
        Arc::new(Definition { name, parameters, body: body.clone(), scope: self.clone(), span: span.clone(), standing })
    }

    pub fn property(&self, name: &str) -> Option<&Arc<Definition<Search>>> {
        self.properties.iter().find(|property| property.name == name)
    }

    /// Each definition's name and statement.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Span)> {
        let expressions = self.constants.values().chain(self.functions.values()).map(|it| (&*it.name, &it.span));
        expressions.chain(self.properties.iter().map(|it| (&*it.name, &it.span)))
    }
}

/// The `///` lines above a statement.
pub fn comment_above(statement: &Span) -> Vec<&str> {
    let before = statement.source.text[..statement.range.start].trim_end_matches([' ', '\t']);
    let mut lines: Vec<_> = before.lines().rev().map_while(|line| line.trim_start().strip_prefix("///")).collect();
    lines.reverse();
    lines.into_iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect()
}
