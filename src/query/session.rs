//! Everything that statements have set up so far. It is a value: an earlier copy is an undo.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use itertools::Itertools;

use super::library::Library;
use super::plan::Planner;
use super::subject::Subject;
use super::syntax::{Constraint, Source, Span, string_literal};
use super::{Control, Error, Input, Outcome, Skipped, Step, ask, parallel, typing};
use crate::front::Compile;

/// Open kernels, what is assumed of them, and definitions.
///
/// Copies are cheap, and share what has been worked out about a kernel. A call that fails changes nothing.
///
/// ```
/// use raddle::{Session, Verdict};
///
/// let mut session = Session::new();
/// session.open("examples/models/shift.rad")?;
///
/// let mut one_thread = session.clone();
/// assert_eq!(one_thread.run("launch block = 1, grid = 1; check race")?[0].verdict(), Some(Verdict::Proved));
/// assert_eq!(session.run("check race")?[0].verdict(), Some(Verdict::Refuted));
///
/// let error = session.run("assume m > 0").unwrap_err();
/// assert!(error.to_string().contains("no parameter called `m`"));
/// # Ok::<(), raddle::Error>(())
/// ```
#[derive(Clone)]
pub struct Session {
    pub(super) options: Arc<Options>,
    pub(super) library: Library,
    /// The kernels of the last `open`.
    pub(super) subjects: im::Vector<Subject>,
    /// Those of them that statements are about.
    pub(super) selected: Vec<usize>,
}

/// What the command line adds to every `open`.
#[derive(Default)]
pub struct Options {
    pub pattern: Option<String>,
    pub compile: Compile,
    pub constraints: Vec<Constraint>,
    /// What a bare `check` checks. Empty stands for every property.
    pub only: Vec<super::syntax::Name>,
    pub timeout: Option<Duration>,
    pub interrupted: Arc<AtomicBool>,
    /// Told how many compilations are done, and how many there are.
    pub progress: Option<Box<dyn Fn(usize, usize) + Send + Sync>>,
}

/// Queries that are ready to be asked, and what had to be left out of them.
#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub skipped: Vec<Skipped>,
}

impl Default for Session {
    fn default() -> Self {
        Self::new()
    }
}

impl Session {
    /// A session with the standard library and no kernel.
    pub fn new() -> Self {
        Self::with_options(Options::default())
    }

    /// Reads the kernels of a file, in place of those that were open.
    pub fn open(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.run(&format!("open {}", string_literal(&path.as_ref().to_string_lossy()))).map(drop)
    }

    /// Runs statements of the query language, and gives an outcome for each query and kernel. There is no time limit.
    pub fn run(&mut self, statements: &str) -> Result<Vec<Outcome>, Error> {
        static POOL: std::sync::Once = std::sync::Once::new();
        POOL.call_once(|| parallel::start_threads(None));
        parallel::with_deep_stack(|| {
            let steps = self.plan(&Source::new("query", statements))?;
            Ok(ask(steps, &Control::default(), |_| ()))
        })
    }

    pub(crate) fn with_options(options: Options) -> Self {
        let library = Library::standard().clone();
        Self { options: Arc::new(options), library, subjects: im::Vector::new(), selected: Vec::new() }
    }

    /// Takes in the settings and definitions of a text, and gives its queries ready to be asked.
    pub(crate) fn plan(&mut self, source: &Arc<Source>) -> Result<Vec<Step>, Error> {
        let mut after = self.clone();
        let Plan { steps, skipped } = after.plan_around_failures(&[], source)?;
        Skipped::refuse(skipped)?;
        *self = after;
        Ok(steps)
    }

    /// As [`Self::plan`], after opening any `inputs`, and with the files and kernels that are at fault left out.
    pub(crate) fn plan_around_failures(&mut self, inputs: &[Input], source: &Arc<Source>) -> Result<Plan, Error> {
        let mut planner = Planner::new(self.clone());
        if !inputs.is_empty() {
            planner.load(inputs, self.options.pattern.as_deref())?;
        }
        planner.source(source);
        let plan;
        (*self, plan) = planner.finish()?;
        Ok(plan)
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(super) fn selection(&self) -> impl Iterator<Item = &Subject> {
        self.selected.iter().map(|&index| &self.subjects[index])
    }

    pub(crate) fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.subjects.iter().map(|subject| &*subject.interface().name)
    }

    pub(crate) fn selected_names(&self) -> impl Iterator<Item = &str> {
        self.selection().map(|subject| &*subject.interface().name)
    }

    /// The parameters and buffers of the selected kernels.
    pub(crate) fn value_names(&self) -> impl Iterator<Item = &String> {
        self.selection().flat_map(|subject| typing::known_names(subject.interface())).unique()
    }

    pub(crate) fn property_names(&self) -> impl Iterator<Item = &str> {
        self.library.properties.iter().map(|property| &*property.name)
    }

    /// Each definition's name and statement.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = (&str, &Span)> {
        self.library.entries()
    }
}
