//! Walks statements: settings and definitions change the session, and queries become steps.
//!
//! It goes on after an error, so that one run shows them all. Nothing is asked here.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::constrain::{LAUNCH_NAMES, constrain};
use super::error::Absence;
use super::load::{Input, Loaded, load};
use super::pattern::select;
use super::subject::{Subject, Terms};
use super::syntax::{self, Constraint, Expression, Name, Open, Query, Source, Span, Statement, StatementKind};
use super::task::{self, Properties, Task};
use super::typing::{self, Scope};
use super::{Error, Mistake, Origin, Plan, Session, Skipped, Step, parallel};
use crate::model;
use crate::text::phrase::choices;
use crate::text::{ReadError, read_file};

/// Nested loops and imports multiply, so only the statements inside them count towards this.
const MOST_WORK: usize = 100_000;

pub struct Planner {
    session: Session,
    steps: Vec<Step>,
    errors: Vec<Problem>,
    /// The kernels for which a statement could not be understood, so that nothing may be asked of them.
    unsettled: Vec<Arc<model::Kernel>>,
    /// The subjects whose settings must allow a launch, each with the statement that last changed it.
    settings: Vec<(Subject, Option<Span>)>,
    /// The kernels that the present statement misses though they have some of its names, each with a warning.
    missed: Vec<(usize, String)>,
    /// An error has said why no kernel is open.
    is_adrift: bool,
    bindings: Vec<String>,
    importing: Vec<PathBuf>,
    work: usize,
}

enum Problem {
    Fatal(Error),
    Confined(Skipped),
}

impl Planner {
    pub fn new(session: Session) -> Self {
        let (steps, errors, unsettled, settings, missed, bindings, importing) = Default::default();
        Self { session, steps, errors, unsettled, settings, missed, bindings, importing, is_adrift: false, work: 0 }
    }

    pub fn finish(mut self) -> Result<(Session, Plan), Error> {
        self.note_selection();
        if self.work > MOST_WORK {
            self.settings.clear();
        }
        let subjects = self.settings.into_iter().unique_by(|(subject, _)| subject.identity()).collect();
        let contradictions =
            parallel::map(subjects, |(it, span)| allows_a_launch(&it, span).err().map(|error| (it, error)));
        let mut impossible = FxHashSet::default();
        for (subject, error) in contradictions.into_iter().flatten() {
            impossible.insert(subject.identity());
            self.errors.push(Problem::of_kernel(&subject, error));
        }
        if self.errors.iter().any(|problem| matches!(problem, Problem::Fatal(_))) {
            Error::gather(self.errors.drain(..).map(|problem| Err::<(), _>(problem.into_error())))?;
        }
        self.steps.retain(|Step { subject, .. }| {
            let is_unsettled = self.unsettled.iter().any(|model| Arc::ptr_eq(model, &subject.kernel.model));
            !is_unsettled && !impossible.contains(&subject.identity())
        });
        let skipped = self.errors.into_iter().filter_map(Problem::into_skipped);
        let skipped = skipped.unique_by(|it| (it.kernel.clone(), it.error.to_string())).collect();
        Ok((self.session, Plan { steps: self.steps, skipped }))
    }

    pub fn source(&mut self, source: &Arc<Source>) {
        let (statements, mistakes) = syntax::parse(source);
        let mut mistakes = mistakes.into_iter().sorted_by_key(|mistake| mistake.span.range.start).peekable();
        for statement in &statements {
            for mistake in mistakes.peeking_take_while(|it| it.span.range.start < statement.span.range.start) {
                // It may have been the `open`.
                self.is_adrift = true;
                self.errors.push(Problem::Fatal(mistake.into()));
            }
            self.statements(std::slice::from_ref(statement));
        }
        self.errors.extend(mistakes.map(Error::from).map(Problem::Fatal));
    }

    pub fn load(&mut self, inputs: &[Input], pattern: Option<&str>) -> Result<(), Error> {
        (self.session.subjects, self.session.selected, self.is_adrift) = (im::Vector::new(), Vec::new(), true);
        let options = self.session.options.clone();
        let Loaded { kernels, skipped } = load(inputs, pattern, &options)?;
        self.errors.extend(skipped.into_iter().map(Problem::Confined));
        self.session.selected = (0..kernels.len()).collect();
        self.session.subjects = kernels.into_iter().map(|kernel| Subject::new(kernel, Terms::default())).collect();
        self.constrain(&options.constraints)
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            if self.work > MOST_WORK {
                return;
            }
            if !self.bindings.is_empty() || !self.importing.is_empty() {
                let is_per_kernel = matches!(statement.kind, StatementKind::Constrain(_) | StatementKind::Ask { .. });
                self.work += if is_per_kernel { self.session.selected.len().max(1) } else { 1 };
            }
            let result = if self.work > MOST_WORK {
                Err(Mistake::new(&statement.span, format!("a run has at most {MOST_WORK} steps")).into())
            } else {
                self.statement(statement)
            };
            self.errors.extend(result.err().map(Problem::Fatal));
        }
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Error> {
        let Statement { kind, span, body } = statement;
        let unbound = || Scope::new(&self.session.library, None);
        let defined = match kind {
            StatementKind::Open(open) => return self.open(open),
            StatementKind::Import(path) => return self.import(path),
            StatementKind::Kernel(pattern) => {
                let Some(body) = body else {
                    self.note_selection();
                    return self.select(pattern);
                };
                return self.block(span, body, |planner| planner.select(pattern));
            }
            StatementKind::Sweep(name, values) => {
                return self.sweep(span, name, values, body.as_deref().unwrap_or(&[]));
            }
            StatementKind::Constrain(constraints) => {
                self.expect_kernels(span)?;
                return self.constrain(constraints);
            }
            StatementKind::Ask { title, kind, expansion, query } => {
                let (file, line, text) = (span.source.name.clone(), span.line(), span.text());
                let (title, expansion, bindings) = (title.clone(), expansion.clone(), self.bindings.clone());
                self.expect_kernels(span)?;
                return self.query(query, span, Origin { file, line, text, kind, title, expansion, bindings });
            }
            StatementKind::Constant(_, value) => unbound().check_definition(&[], value),
            StatementKind::Function(_, parameters, value) => unbound().check_definition(parameters, value),
            StatementKind::Property(name, _) if self.session.library.property(&name.text).is_some() => {
                return Err(
                    Mistake::new(&name.span, format!("there is a property called `{}` already", name.text)).into()
                );
            }
            StatementKind::Property(_, search) => unbound().question(search).map(drop),
        };
        self.session.library.define(statement);
        Ok(defined?)
    }

    fn expect_kernels(&mut self, span: &Span) -> Result<(), Mistake> {
        if self.session.selected.is_empty() && !std::mem::replace(&mut self.is_adrift, true) {
            return Err(Mistake::new(span, "no kernel is open").with_help("begin with `open \"FILE\"`"));
        }
        Ok(())
    }

    fn open(&mut self, Open { path, pattern, defines, includes }: &Open) -> Result<(), Error> {
        let options = self.session.options.clone();
        let mut compile = options.compile.clone();
        compile.defines.extend(defines.iter().map(|define| define.text.clone()));
        compile.includes.extend(includes.iter().map(Name::path));
        let input = Input { path: path.path(), compile, ..Input::default() };
        let result = self.load(&[input], pattern.as_ref().map(|it| &*it.text).or(options.pattern.as_deref()));
        let is_missing = !path.path().exists() && self.session.subjects.is_empty();
        if is_missing && let Some(Problem::Confined(skipped)) = self.errors.last_mut() {
            skipped.error = Mistake::new(&path.span, format!("there is no file {}", path.path().display())).into();
        }
        result
    }

    fn import(&mut self, name: &Name) -> Result<(), Error> {
        let path = name.path();
        let unreadable = |cause| Mistake::new(&name.span, format!("{} cannot be read: {cause}", path.display()));
        let canonical = path.canonicalize().map_err(unreadable)?;
        if self.importing.contains(&canonical) {
            return Err(Mistake::new(&name.span, format!("{} imports itself", path.display())).into());
        }
        let source = Source::of_file(&path, &read_file(&path)?);
        self.importing.push(canonical);
        self.source(&source);
        self.importing.pop();
        Ok(())
    }

    fn select(&mut self, pattern: &Name) -> Result<(), Error> {
        if self.session.subjects.is_empty() {
            return Ok(self.expect_kernels(&pattern.span)?);
        }
        let interfaces = self.session.subjects.iter().map(Subject::interface);
        let chosen = select(&pattern.text, &interfaces.map(|it| (&*it.name, &*it.symbol)).collect_vec());
        self.session.selected = chosen.clone().unwrap_or_default();
        self.is_adrift |= chosen.is_err();
        let missing = Mistake::new(&pattern.span, format!("there is no kernel called `{}`", pattern.text));
        Ok(chosen.map(drop).map_err(|help| missing.with_help(help))?)
    }

    /// Whatever a block sets ends with it.
    fn block(
        &mut self,
        head: &Span,
        body: &[Statement],
        enter: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (outer, steps, errors) = (self.session.clone(), self.steps.len(), self.errors.len());
        let entered = enter(self);
        self.statements(body);
        let is_idle = self.steps.len() == steps && self.errors.len() == errors && !self.session.selected.is_empty();
        self.session = outer;
        if is_idle && entered.is_ok() && self.errors.is_empty() {
            let mistake = Mistake::new(head, "this block asks nothing, and what it sets ends with it");
            return Err(mistake.with_help("put `check` or another query inside it").into());
        }
        entered
    }

    fn sweep(&mut self, head: &Span, name: &Name, values: &[Expression], body: &[Statement]) -> Result<(), Error> {
        let is_launch = !name.is_quoted && LAUNCH_NAMES.contains(&&*name.text);
        let is_parameter = self.session.selection().any(|it| typing::parameter(it.interface(), name).is_ok());
        if !is_launch && !is_parameter && !self.session.selected.is_empty() && !mentions(body, &name.text) {
            let known = LAUNCH_NAMES.into_iter().chain(self.session.value_names().map(String::as_str)).collect_vec();
            let message = format!("`{}` is no parameter or part of a launch, and the block does not use it", name.text);
            return Err(Mistake::new(&name.span, message).with_help(choices(&name.text, "names", &known)).into());
        }
        let each = values.iter().map(|value| {
            self.bindings.push(format!("{} = {}", name.text, value.span.text()));
            let result = self.block(head, body, |planner| match (is_launch, is_parameter) {
                (true, _) => planner.constrain(&[Constraint::Launch(name.clone(), value.clone())]),
                (_, true) => planner.constrain(&[Constraint::Argument(name.clone(), value.clone())]),
                _ => {
                    planner.session.library.define_constant(name, value, head);
                    Ok(())
                }
            });
            self.bindings.pop();
            result
        });
        Error::gather(each).map(drop)
    }

    fn constrain(&mut self, constraints: &[Constraint]) -> Result<(), Error> {
        let each = constraints.iter().map(|constraint| {
            for (index, subject) in self.for_kernels(|subject, scope| constrain(subject, scope, constraint))? {
                if let Some(subject) = subject {
                    self.session.subjects.set(index, subject);
                }
            }
            for (index, cause) in std::mem::take(&mut self.missed) {
                let warning = format!("`{constraint}` does not apply: {cause}");
                self.session.subjects[index] = self.session.subjects[index].with(|terms| terms.warnings.push(warning));
            }
            Ok(())
        });
        Error::gather(each).map(drop)
    }

    fn query(&mut self, query: &Query, span: &Span, origin: Origin) -> Result<(), Error> {
        let tasks = match query {
            Query::Check(names) => self.checks(names, Task::Check)?,
            Query::WhenSafe => self.checks(&[], Task::WhenSafe)?,
            Query::List(syntax::Listing::Kernels) => {
                self.session.selected.iter().take(1).map(|&index| (index, task::kernels(&self.session))).collect()
            }
            _ => self.for_kernels(|subject, scope| Task::of(query, subject, scope))?,
        };
        let origin = Arc::new(origin);
        // A kernel that was missed has no outcome of its own, so the first outcome carries its warning.
        let mut warnings =
            self.missed.drain(..).map(|(_, cause)| format!("this misses a kernel: {cause}")).collect_vec();
        for (index, task) in tasks {
            let subject = &self.session.subjects[index];
            self.settings.push((subject.clone(), subject.terms().last_stated.clone()));
            let subject = task.precondition().map_or_else(|| subject.clone(), |needed| subject.assuming(needed));
            self.settings.push((subject.clone(), Some(span.clone())));
            self.steps.push(Step { origin: origin.clone(), subject, task, warnings: std::mem::take(&mut warnings) });
        }
        Ok(())
    }

    /// No names stands for those of `--only`, or else for every property.
    fn checks(&mut self, names: &[Name], task: fn(Properties) -> Task) -> Result<Vec<(usize, Task)>, Error> {
        let Session { options, library, .. } = self.session.clone();
        let names = if names.is_empty() { &options.only } else { names };
        let known = library.properties.iter().map(|it| &it.name).collect_vec();
        Error::gather(names.iter().filter(|name| !known.contains(&&name.text)).map(|name| {
            let mistake = Mistake::new(&name.span, format!("there is no property called `{}`", name.text));
            Err::<(), _>(mistake.with_choices(&name.text, "properties", &known).into())
        }))?;
        let wanted = library.properties.iter().filter(|it| names.is_empty() || names.iter().any(|n| n.text == it.name));
        let questions = Error::gather(wanted.map(|property| {
            self.for_kernels(|_, scope| {
                Ok((property.name.clone(), scope.with_library(&property.scope).question(&property.body)?))
            })
        }))?;
        let by_kernel = questions.into_iter().flatten().into_group_map();
        Ok(by_kernel.into_iter().sorted_by_key(|it| it.0).map(|(index, all)| (index, task(all))).collect())
    }

    /// A statement is about those selected kernels that have the names in it, and there must be one.
    ///
    /// Where there is no model to resolve names against, `make` gets no subject.
    fn for_kernels<T>(
        &mut self,
        make: impl Fn(Option<&Subject>, Scope) -> Result<T, Mistake>,
    ) -> Result<Vec<(usize, T)>, Error> {
        let library = &self.session.library;
        if self.session.selected.is_empty() {
            return Ok(make(None, Scope::new(library, None)).map(|_| Vec::new())?);
        }
        let (mut made, mut mistakes, mut names) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (&index, subject) in self.session.selected.iter().zip(self.session.selection()) {
            let modelled = Some(subject).filter(|subject| subject.kernel.failure.is_none());
            let scope = Scope::new(library, modelled);
            match make(modelled, scope.clone()) {
                Ok(value) => {
                    made.push((index, value));
                    names.extend(scope.names_used());
                }
                Err(mistake) => mistakes.push((index, subject, mistake)),
            }
        }
        if made.is_empty() {
            let (.., first) =
                mistakes.into_iter().find_or_first(|it| it.2.absence.is_none()).expect("a kernel is selected");
            return Err(first.into());
        }
        for (index, subject, mistake) in mistakes {
            match mistake.absence {
                None => {
                    self.unsettled.push(subject.kernel.model.clone());
                    self.errors.push(Problem::of_kernel(subject, mistake.into()));
                }
                Some(Absence::Name) if typing::known_names(subject.interface()).any(|name| names.contains(name)) => {
                    self.missed.push((index, mistake.message));
                }
                Some(_) => {}
            }
        }
        Ok(made)
    }

    fn note_selection(&mut self) {
        self.settings.extend(self.session.selection().map(|it| (it.clone(), it.terms().last_stated.clone())));
    }
}

impl Problem {
    fn of_kernel(subject: &Subject, error: Error) -> Self {
        let kernel = Some(subject.interface().name.clone());
        Self::Confined(Skipped { file: subject.kernel.file.clone(), kernel, error })
    }

    fn into_error(self) -> Error {
        let (Self::Fatal(error) | Self::Confined(Skipped { error, .. })) = self;
        error
    }

    fn into_skipped(self) -> Option<Skipped> {
        if let Self::Confined(skipped) = self { Some(skipped) } else { None }
    }
}

fn mentions(body: &[Statement], name: &str) -> bool {
    body.iter().any(|it| it.span.raw().contains(name) || it.body.as_ref().is_some_and(|body| mentions(body, name)))
}

/// A panic is left for the query to meet again, and to report as unknown.
fn allows_a_launch(subject: &Subject, span: Option<Span>) -> Result<(), Error> {
    let Ok(Err(cause)) = parallel::contain(|| subject.engine()) else { return Ok(()) };
    let stated = subject.stated().join("; ");
    let message = format!("kernel `{}`: {cause}", subject.interface().name);
    let help = format!("the assumptions are: {stated}");
    Err(match span.filter(|span| !span.source.is_flag()) {
        Some(span) => Mistake::new(&span, message).with_help(help).into(),
        None if stated.is_empty() => Error::about(&subject.kernel.file, message),
        None => ReadError::new(&subject.kernel.file, message).with_help(help).into(),
    })
}
