//! Turns a query into a step for each kernel that it is about.

use std::sync::Arc;

use itertools::Itertools;

use super::Planner;
use crate::query::syntax::{self, KnownNames, Name, Query, Span};
use crate::query::{QueryError, Standing};
use crate::session::plan::PlannedQuery;
use crate::session::task::{self, Properties, Property, Task};
use crate::session::{Error, QueryOrigin, Session};

impl Planner {
    pub(super) fn query(&mut self, query: &Query, span: &Span, origin: QueryOrigin) -> Result<(), Error> {
        let tasks = match query {
            Query::Check(names) => self.checks(names, Task::Check)?,
            Query::WhenSafe => self.checks(&[], Task::WhenSafe)?,
            Query::List(syntax::Listing::Kernels) => {
                self.session.selected.iter().take(1).map(|&index| (index, task::kernels(&self.session))).collect()
            }
            _ => self.for_kernels(|kernel, scope| Task::of(query, kernel, scope))?,
        };
        let origin = Arc::new(origin);
        // A kernel that was missed has no outcome of its own, so the first outcome carries its warning.
        let mut warnings =
            self.missed.drain(..).map(|(_, cause)| format!("this misses a kernel: {cause}")).collect_vec();
        for (index, task) in tasks {
            let kernel = self.session.kernels[index].clone();
            self.note_settings(&kernel, kernel.assumptions().last_stated.clone());
            let kernel = task.precondition().map_or_else(|| kernel.clone(), |needed| kernel.assuming(needed));
            self.note_settings(&kernel, Some(span.clone()));
            let hidden =
                kernel.interface().parameters.iter().filter(|it| self.session.library.constants.contains_key(&it.name));
            warnings.extend(
                hidden.map(|it| format!("`let {0}` hides the parameter; `arg {0} = ...` would set it", it.name)),
            );
            self.steps.push(PlannedQuery {
                origin: origin.clone(),
                kernel,
                task,
                warnings: std::mem::take(&mut warnings),
            });
        }
        Ok(())
    }

    /// No names stands for those of `--only` or `--all`, or else for every property that is not optional.
    fn checks(&mut self, names: &[Name], task: fn(Properties) -> Task) -> Result<Vec<(usize, Task)>, Error> {
        let Session { options, library, .. } = self.session.clone();
        let only = options.only_names();
        let names = if names.is_empty() { &only } else { names };
        let known = library.properties.iter().map(|it| &it.name).collect_vec();
        // In `check races, hangs` each name means what it would in a question.
        let as_worded = |name: &Name| {
            let meaning = syntax::understand(&format!("check {}", name.text), &KnownNames::default())
                .filter(|_| !known.contains(&&name.text) && !name.span.source.is_flag())?;
            Some(Name { text: meaning.to_string().strip_prefix("check ")?.to_owned(), ..name.clone() })
        };
        let names = names.iter().map(|name| as_worded(name).unwrap_or_else(|| name.clone())).collect_vec();
        let is_bare = names.is_empty();
        let (all, names): (Vec<_>, Vec<_>) =
            names.iter().partition(|it| it.text == "all" && !known.contains(&&it.text));
        let wants_all = !all.is_empty() || is_bare && options.checks_all;
        Error::refuse(names.iter().filter(|name| !known.contains(&&name.text)).map(|name| {
            let error = QueryError::new(&name.span, format!("there is no property called `{}`", name.text));
            error.with_choices(&name.text, "properties", &known).into()
        }))?;
        let (wanted, others): (Vec<_>, Vec<_>) = library.properties.iter().partition(|it| {
            wants_all || is_bare && it.standing != Standing::Optional || names.iter().any(|name| name.text == it.name)
        });
        let not_run = others.iter().filter(|_| is_bare).map(|it| it.name.clone()).collect_vec();
        let questions = Error::gather(wanted.iter().map(|property| {
            let is_standard = property.standing != Standing::User;
            self.for_kernels(|kernel, scope| {
                let question = match kernel.filter(|_| is_standard) {
                    Some(kernel) => kernel.standard(&property.name),
                    None => scope.with_library(&property.scope).question(&property.body)?,
                };
                Ok(Property { name: property.name.clone(), is_standard, question })
            })
        }))?;
        let by_kernel = questions.into_iter().flatten().into_group_map();
        let task = |(index, wanted)| (index, task(Properties { wanted, not_run: not_run.clone() }));
        Ok(by_kernel.into_iter().sorted_by_key(|it| it.0).map(task).collect())
    }
}
