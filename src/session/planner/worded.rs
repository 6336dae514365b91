//! Plans a question that is in the user's own words, with the names that the open kernels use.

use itertools::Itertools;

use super::{Planner, Problem};
use crate::analysis::{EffectsByLabel, PointsTo};
use crate::ir::{Parameter, ParameterKind, Space};
use crate::model::Kernel;
use crate::query::QueryError;
use crate::query::syntax::{self, KnownNames, Meaning, Span};
use crate::session::Error;

impl Planner {
    /// `error` is what the grammar made of it.
    pub(super) fn worded(&mut self, question: &Span, error: &QueryError) -> Result<(), Error> {
        if self.errors.len() >= syntax::MOST_MISTAKES {
            return Ok(());
        }
        if let Some(meaning) = self.meaning_of(question) {
            return self.plan_meaning(question, &meaning);
        }
        // It may have been meant for the `open`.
        self.suppress_follow_on_errors = true;
        Err(syntax::with_nearest_question(error.clone(), question, &self.known_names(&question.text())).into())
    }

    pub(super) fn meaning_of(&self, question: &Span) -> Option<Meaning> {
        let text = question.text();
        syntax::understand(&text, &self.known_names(&text))
    }

    pub(super) fn plan_meaning(&mut self, question: &Span, meaning: &Meaning) -> Result<(), Error> {
        let errors = self.errors.len();
        self.statements(&syntax::parse_meaning(question, meaning)?);
        if !self.errors[errors..].iter().any(|problem| matches!(problem, Problem::Fatal(_))) {
            return Ok(());
        }
        let reading = format!("the question was read as `{}`; see also `help`, and `help questions`", meaning.wording);
        Err(Error::about(format!("{}:{}", question.source.name, question.line()), reading))
    }

    /// Those of the kernels that the question may name, or else of the selected ones.
    fn known_names(&self, question: &str) -> KnownNames {
        let words = question.split(|c: char| !c.is_alphanumeric() && c != '_').collect_vec();
        let open = self.session.kernels.iter().map(|kernel| &*kernel.loaded.model);
        let named = open.filter(|it| words.iter().any(|word| word.eq_ignore_ascii_case(short_name(it)))).collect_vec();
        let selected = self.session.selection().map(|kernel| &*kernel.loaded.model).collect_vec();
        let meant = if named.is_empty() { &selected } else { &named };
        let mut names = KnownNames::default();
        // A word such as `fill` may only happen to be a kernel's name.
        for kernel in named.iter().chain(&selected) {
            let Kernel { interface, values, .. } = kernel;
            names.parameters.extend(interface.parameters.iter().filter(|it| !is_pointer(it)).map(|it| it.name.clone()));
            names.buffers.extend(interface.buffers.iter().flat_map(|it| it.aliases.iter().chain([&it.name])).cloned());
            names.locals.extend(values.iter().filter_map(|value| value.name.as_deref()).map(str::to_owned));
        }
        names.kernels = named.iter().map(|kernel| short_name(kernel).to_owned()).collect();
        let parameters = meant.iter().flat_map(|kernel| &kernel.interface.parameters);
        names.pointers = parameters.filter(|it| is_pointer(it)).map(|it| it.name.clone()).collect();
        if question.to_lowercase().contains("output") {
            names.output = meant.iter().copied().flat_map(outputs).all_equal_value().ok();
        }
        names
    }
}

fn is_pointer(parameter: &Parameter) -> bool {
    matches!(parameter.kind, ParameterKind::Buffer(_))
}

/// Without namespaces or template arguments.
fn short_name(kernel: &Kernel) -> &str {
    let path = kernel.interface.name.split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or_default()
}

/// The global buffers that the kernel may write.
fn outputs(kernel: &Kernel) -> Vec<String> {
    let writes = EffectsByLabel::of(kernel, &PointsTo::of(kernel)).whole.writes;
    let written = kernel.interface.buffer_ids().filter(|id| writes.includes(*id)).map(|id| kernel.interface.buffer(id));
    written.filter(|buffer| buffer.space == Space::Global).map(|buffer| buffer.name.clone()).collect()
}
