//! Walks statements: settings and definitions change the session, and queries become steps.
//!
//! It goes on after an error, so that one run shows them all. Nothing is asked here.

mod queries;
mod worded;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::configured::{Assumptions, ConfiguredKernel};
use super::constrain::constrain;
use super::host::expand_selection;
use super::load::{Loaded, load};
use super::pattern::select;
use super::plan::PlannedQuery;
use super::{Error, Input, Plan, QueryOrigin, Session, Skipped};
use crate::budget::contain;

use crate::query::syntax::{
    self, Constraint, Expression, Name, Open, Query, QueryStatement, Source, Span, StatementKind,
};
use crate::query::typing::{self, NameScope};
use crate::query::{Absence, LAUNCH_NAMES, QueryError, Standing};
use crate::text::phrase::choices;
use crate::text::{ReadError, read_file};

/// Nested loops and imports multiply, so only the statements inside them count towards this.
const MOST_WORK: usize = 100_000;

pub struct Planner {
    session: Session,
    steps: Vec<PlannedQuery>,
    errors: Vec<Problem>,
    /// The kernels for which a statement could not be understood, so that nothing may be asked of them.
    unsettled: Vec<(Arc<str>, String)>,
    settings: Vec<Settled>,
    /// The kernels that the present statement misses though they have some of its names, each with a warning.
    missed: Vec<(usize, String)>,
    /// An error has said why no kernel is open.
    suppress_follow_on_errors: bool,
    bindings: Vec<String>,
    importing: Vec<PathBuf>,
    work: usize,
}

/// A kernel whose settings must allow a launch.
struct Settled {
    kernel: ConfiguredKernel,
    /// The statement that last changed them.
    span: Option<Span>,
    /// The values of the loops around it.
    bindings: Vec<String>,
}

enum Problem {
    Fatal(Error),
    Confined(Skipped),
}

impl Planner {
    pub fn new(session: Session) -> Self {
        let (steps, errors, unsettled, settings, missed, bindings, importing) = Default::default();
        Self {
            session,
            steps,
            errors,
            unsettled,
            settings,
            missed,
            bindings,
            importing,
            suppress_follow_on_errors: false,
            work: 0,
        }
    }

    pub fn finish(mut self) -> Result<(Session, Plan), Error> {
        self.note_selection();
        if self.work > MOST_WORK {
            self.settings.clear();
        }
        let settings = self.settings.into_iter().unique_by(|it| it.kernel.identity()).collect();
        let tried = self.session.pool.map(settings, |it| (allows_a_launch(&it.kernel, it.span.clone()), it));
        // An assumption may rule out some of a kernel's launch sites, as long as it leaves one.
        let site_of = |Settled { kernel, bindings, .. }: &Settled| {
            let Assumptions { last_stated, host, .. } = kernel.assumptions();
            let stated_at = last_stated.as_ref().map(|span| (Arc::as_ptr(&span.source).addr(), span.range.start));
            host.as_ref().map(|_| (origin_of(kernel), stated_at, bindings.clone()))
        };
        let launched: FxHashSet<_> =
            tried.iter().filter(|(result, _)| result.is_ok()).filter_map(|(_, it)| site_of(it)).collect();
        let mut impossible = FxHashSet::default();
        for (error, settled) in tried.into_iter().filter_map(|(result, settled)| Some((result.err()?, settled))) {
            impossible.insert(settled.kernel.identity());
            if site_of(&settled).is_none_or(|site| !launched.contains(&site)) {
                self.errors.push(Problem::of_kernel(&settled.kernel, error));
            }
        }
        if self.errors.iter().any(|problem| matches!(problem, Problem::Fatal(_))) {
            Error::refuse(self.errors.drain(..).map(Problem::into_error))?;
        }
        self.steps.retain(|PlannedQuery { kernel, .. }| {
            !self.unsettled.contains(&origin_of(kernel)) && !impossible.contains(&kernel.identity())
        });
        let skipped = self.errors.into_iter().filter_map(Problem::into_skipped);
        let skipped = skipped.unique_by(|it| (it.kernel.clone(), it.error.to_string())).collect();
        let plan = Plan::new(&self.session, self.steps, skipped);
        Ok((self.session, plan))
    }

    pub fn source(&mut self, source: &Arc<Source>) {
        let (statements, errors) = syntax::parse(source);
        let mut errors = errors.into_iter().sorted_by_key(|error| error.span.range.start).peekable();
        for statement in &statements {
            for error in errors.peeking_take_while(|it| it.span.range.start < statement.span.range.start) {
                // It may have been the `open`.
                self.suppress_follow_on_errors = true;
                self.errors.push(Problem::Fatal(error.into()));
            }
            self.statements(std::slice::from_ref(statement));
        }
        self.errors.extend(errors.map(Error::from).map(Problem::Fatal));
    }

    pub fn load(&mut self, inputs: &[Input], pattern: Option<&str>) -> Result<(), Error> {
        self.session.kernels.clear();
        self.session.selected.clear();
        self.suppress_follow_on_errors = true;
        let options = self.session.options.clone();
        let Loaded { kernels, skipped } = load(&self.session, inputs, pattern)?;
        self.errors.extend(skipped.into_iter().map(Problem::Confined));
        self.session.selected = (0..kernels.len()).collect();
        self.suppress_follow_on_errors = kernels.is_empty();
        self.session.kernels =
            kernels.into_iter().map(|kernel| ConfiguredKernel::new(kernel, &self.session.pool)).collect();
        self.constrain(&options.settings.iter().map(|setting| setting.0.clone()).collect_vec())
    }

    fn statements(&mut self, statements: &[QueryStatement]) {
        for statement in statements {
            if self.work > MOST_WORK {
                return;
            }
            if !self.bindings.is_empty() || !self.importing.is_empty() {
                let is_per_kernel = matches!(statement.kind, StatementKind::Constrain(_) | StatementKind::Ask { .. });
                self.work += if is_per_kernel { self.session.selected.len().max(1) } else { 1 };
            }
            let result = if self.work > MOST_WORK {
                Err(QueryError::new(&statement.span, format!("a run has at most {MOST_WORK} steps")).into())
            } else {
                self.statement(statement)
            };
            self.errors.extend(result.err().map(Problem::Fatal));
        }
    }

    fn statement(&mut self, statement: &QueryStatement) -> Result<(), Error> {
        let QueryStatement { kind, span, body } = statement;
        let unbound = || NameScope::new(&self.session.library, None);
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
                let values = unbound().sweep_values(values)?;
                return self.sweep(span, name, &values, body.as_deref().unwrap_or(&[]));
            }
            StatementKind::Constrain(constraints) => {
                self.expect_kernels(span)?;
                return self.constrain(constraints);
            }
            StatementKind::Worded(error) => return self.worded(span, error),
            // `check coalescing` parses, but names no property.
            StatementKind::Ask { query: Query::Check(names), expansion: None, .. }
                if let [name] = &names[..]
                    && self.session.library.property(&name.text).is_none()
                    && name.text != "all"
                    && let Some(meaning) = self.meaning_of(span) =>
            {
                return self.plan_meaning(span, &meaning);
            }
            StatementKind::Ask { title, kind, expansion, query } => {
                let file = span.source.name.clone();
                let line = span.line();
                let text = span.text();
                let title = title.clone();
                let expansion = expansion.clone();
                let bindings = self.bindings.clone();
                self.expect_kernels(span)?;
                return self.query(query, span, QueryOrigin { file, line, text, kind, title, expansion, bindings });
            }
            StatementKind::Constant(_, value) => unbound().check_definition(&[], value),
            StatementKind::Function(_, parameters, value) => unbound().check_definition(parameters, value),
            StatementKind::Property(name, _)
                if self.session.library.property(&name.text).is_some_and(|it| it.standing != Standing::Optional) =>
            {
                return Err(
                    QueryError::new(&name.span, format!("there is a property called `{}` already", name.text)).into()
                );
            }
            StatementKind::Property(_, search) => unbound().question(search).map(drop),
        };
        self.session.library.define(statement, Standing::User);
        Ok(defined?)
    }

    fn expect_kernels(&mut self, span: &Span) -> Result<(), QueryError> {
        if self.session.selected.is_empty() && !std::mem::replace(&mut self.suppress_follow_on_errors, true) {
            return Err(QueryError::new(span, "no kernel is open").with_help("begin with `open \"FILE\"`"));
        }
        Ok(())
    }

    fn open(&mut self, Open { path, pattern, defines, includes }: &Open) -> Result<(), Error> {
        let options = self.session.options.clone();
        let mut compile = options.compile.clone();
        compile.defines.extend(defines.iter().map(|define| define.text.clone()));
        compile.includes.extend(includes.iter().map(Name::path));
        let input = Input::new(path.path(), &compile);
        let result = self.load(&[input], pattern.as_ref().map(|it| &*it.text).or(options.pattern.as_deref()));
        let is_missing = !path.path().exists() && self.session.kernels.is_empty();
        if is_missing && let Some(Problem::Confined(skipped)) = self.errors.last_mut() {
            skipped.error = QueryError::new(&path.span, format!("there is no file {}", path.path().display())).into();
        }
        result
    }

    fn import(&mut self, name: &Name) -> Result<(), Error> {
        let path = name.path();
        let unreadable = |cause| QueryError::new(&name.span, format!("{} cannot be read: {cause}", path.display()));
        let canonical = path.canonicalize().map_err(unreadable)?;
        if self.importing.contains(&canonical) {
            return Err(QueryError::new(&name.span, format!("{} imports itself", path.display())).into());
        }
        let source = Source::of_file(&path, &read_file(&path)?);
        self.importing.push(canonical);
        self.source(&source);
        self.importing.pop();
        Ok(())
    }

    fn select(&mut self, pattern: &Name) -> Result<(), Error> {
        if self.session.kernels.is_empty() {
            return Ok(self.expect_kernels(&pattern.span)?);
        }
        let interfaces = self.session.kernels.iter().map(ConfiguredKernel::interface);
        let chosen = select(&pattern.text, &interfaces.map(|it| (&*it.name, &*it.symbol)).collect_vec());
        self.session.selected = chosen.clone().unwrap_or_default();
        self.suppress_follow_on_errors |= chosen.is_err();
        let missing = QueryError::new(&pattern.span, format!("there is no kernel called `{}`", pattern.text));
        Ok(chosen.map(drop).map_err(|help| missing.with_help(help))?)
    }

    /// Whatever a block sets ends with it.
    fn block(
        &mut self,
        head: &Span,
        body: &[QueryStatement],
        enter: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let outer = self.session.clone();
        let steps = self.steps.len();
        let errors = self.errors.len();
        let entered = enter(self);
        self.statements(body);
        let is_idle = self.steps.len() == steps && self.errors.len() == errors && !self.session.selected.is_empty();
        self.session = outer;
        if is_idle && entered.is_ok() && self.errors.is_empty() {
            let error = QueryError::new(head, "this block asks nothing, and what it sets ends with it");
            return Err(error.with_help("put `check` or another query inside it").into());
        }
        entered
    }

    fn sweep(&mut self, head: &Span, name: &Name, values: &[Expression], body: &[QueryStatement]) -> Result<(), Error> {
        let axis = name.text.strip_suffix(".x").filter(|it| LAUNCH_NAMES.contains(it));
        let name = &Name { text: axis.unwrap_or(&name.text).to_owned(), ..name.clone() };
        let is_launch = !name.is_quoted && LAUNCH_NAMES.contains(&&*name.text);
        let is_parameter = self.session.selection().any(|it| typing::parameter(it.interface(), name).is_ok());
        let is_constant = !is_launch && !is_parameter;
        if let Some(open) = body.iter().find(|it| !is_constant && matches!(it.kind, StatementKind::Open(_))) {
            let message = format!("`open` starts the settings afresh, so `{}` would be lost", name.text);
            return Err(QueryError::new(&open.span, message).with_help("put it before the loop").into());
        }
        if is_constant && name.text.contains('.') && !self.session.selected.is_empty() {
            let error = QueryError::new(&name.span, format!("a loop cannot set `{}`", name.text));
            return Err(error.with_help("give whole shapes, as in `for block in (8, 2), (8, 4)`").into());
        }
        if is_constant && !self.session.selected.is_empty() && !mentions(body, &name.text) {
            let known = LAUNCH_NAMES.into_iter().chain(self.session.value_names().map(String::as_str)).collect_vec();
            let message = format!("`{}` is no parameter or part of a launch, and the block does not use it", name.text);
            return Err(QueryError::new(&name.span, message).with_help(choices(&name.text, "names", &known)).into());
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
            if let Constraint::FromHost = constraint {
                return self.launch_from_host();
            }
            for (index, kernel) in self.for_kernels(|kernel, scope| constrain(kernel, scope, constraint))? {
                if let Some(kernel) = kernel {
                    self.session.kernels.set(index, kernel);
                }
            }
            for (index, cause) in std::mem::take(&mut self.missed) {
                let warning = format!("`{constraint}` does not apply: {cause}");
                self.session.kernels[index] =
                    self.session.kernels[index].with(|assumptions| assumptions.warnings.push(warning));
            }
            Ok(())
        });
        Error::gather(each).map(drop)
    }

    /// Each selected kernel gives way to one copy for each of its launches.
    fn launch_from_host(&mut self) -> Result<(), Error> {
        let mut copies: FxHashMap<_, _> =
            self.session.selected.iter().copied().zip(expand_selection(&self.session)?).collect();
        let Session { kernels, selected, .. } = &mut self.session;
        selected.clear();
        for (index, kernel) in std::mem::take(kernels).into_iter().enumerate() {
            let copies = copies.remove(&index).inspect(|it| selected.extend(kernels.len()..kernels.len() + it.len()));
            kernels.extend(copies.unwrap_or_else(|| vec![kernel]));
        }
        Ok(())
    }

    /// A statement is about those selected kernels that have the names in it, and there must be one.
    ///
    /// Where there is no model to resolve names against, `make` gets no kernel.
    fn for_kernels<T>(
        &mut self,
        make: impl Fn(Option<&ConfiguredKernel>, NameScope) -> Result<T, QueryError>,
    ) -> Result<Vec<(usize, T)>, Error> {
        let library = &self.session.library;
        if self.session.selected.is_empty() {
            return Ok(make(None, NameScope::new(library, None)).map(|_| Vec::new())?);
        }
        let mut made = Vec::new();
        let mut errors = Vec::new();
        let mut names = BTreeSet::new();
        for (&index, kernel) in self.session.selected.iter().zip(self.session.selection()) {
            let modelled = Some(kernel).filter(|kernel| kernel.loaded.failure.is_none());
            let scope = NameScope::new(library, modelled.map(ConfiguredKernel::context));
            match make(modelled, scope.clone()) {
                Ok(value) => {
                    made.push((index, value));
                    names.extend(scope.names_used());
                }
                Err(error) => errors.push((index, kernel, error)),
            }
        }
        if made.is_empty() {
            let (.., first) =
                errors.into_iter().find_or_first(|it| it.2.absence.is_none()).expect("a kernel is selected");
            return Err(first.into());
        }
        for (index, kernel, error) in errors {
            match error.absence {
                None => {
                    self.unsettled.push(origin_of(kernel));
                    self.errors.push(Problem::of_kernel(kernel, error.into()));
                }
                Some(Absence::Name) if typing::known_names(kernel.interface()).any(|name| names.contains(name)) => {
                    self.missed.push((index, error.message));
                }
                Some(_) => {}
            }
        }
        Ok(made)
    }

    fn note_selection(&mut self) {
        for kernel in self.session.selection().cloned().collect_vec() {
            self.note_settings(&kernel, kernel.assumptions().last_stated.clone());
        }
    }

    fn note_settings(&mut self, kernel: &ConfiguredKernel, span: Option<Span>) {
        self.settings.push(Settled { kernel: kernel.clone(), span, bindings: self.bindings.clone() });
    }
}

/// The file and the symbol, which all copies of a kernel share.
fn origin_of(kernel: &ConfiguredKernel) -> (Arc<str>, String) {
    (kernel.loaded.file.clone(), kernel.interface().symbol.clone())
}

impl Problem {
    fn of_kernel(kernel: &ConfiguredKernel, error: Error) -> Self {
        let name = Some(kernel.interface().name.clone());
        Self::Confined(Skipped { file: kernel.loaded.file.clone(), kernel: name, error })
    }

    fn into_error(self) -> Error {
        let (Self::Fatal(error) | Self::Confined(Skipped { error, .. })) = self;
        error
    }

    fn into_skipped(self) -> Option<Skipped> {
        if let Self::Confined(skipped) = self { Some(skipped) } else { None }
    }
}

fn mentions(body: &[QueryStatement], name: &str) -> bool {
    body.iter().any(|it| it.span.raw().contains(name) || it.body.as_ref().is_some_and(|body| mentions(body, name)))
}

/// A panic is left for the query to meet again, and to report as unknown.
fn allows_a_launch(kernel: &ConfiguredKernel, span: Option<Span>) -> Result<(), Error> {
    let Ok(Err(cause)) = contain(|| kernel.engine()) else { return Ok(()) };
    let stated = kernel.stated().join("; ");
    let message = format!("kernel `{}`: {cause}", kernel.interface().name);
    let help = format!("the assumptions are: {stated}");
    Err(match span.filter(|span| !span.source.is_flag()) {
        Some(span) => QueryError::new(&span, message).with_help(help).into(),
        None if stated.is_empty() => Error::about(&kernel.loaded.file, message),
        None => ReadError::new(&kernel.loaded.file, message).with_help(help).into(),
    })
}
