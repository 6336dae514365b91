//! The library's interface: from files and statements to outcomes.
//!
//! `load` reads kernels, `planner` turns statements into a [`Plan`] against a [`Session`], and `run` carries that out.
//! Planning finds every error before anything is asked. An [`Outcome`] no longer refers to a kernel, so `report` can
//! print it as it is.

mod configured;
mod constrain;
mod contents;
mod error;
mod host;
mod inputs;
mod load;
mod notes;
mod options;
mod outcome;
mod pattern;
mod plan;
mod planner;
mod run;
mod task;
#[cfg(test)]
pub mod testing;
mod witness;

use std::path::Path;
use std::sync::Arc;

pub use error::{Error, Skipped};
pub use inputs::{Exclusion, Input, kernel_files, query_files};
use itertools::Itertools;
pub use load::LoadedKernel;
pub use options::{Options, Progress, Setting};
pub use outcome::*;
pub use plan::Plan;
pub use run::bank_loads;
pub use witness::*;

use self::configured::ConfiguredKernel;
use self::planner::Planner;
pub use crate::advice::{AccessListing, ListedAccess};
use crate::budget::Pool;
pub use crate::engine::solver_version;
use crate::query::syntax::{Source, Span, string_literal};
use crate::query::{Library, typing};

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
    options: Arc<Options>,
    pool: Pool,
    library: Library,
    /// The kernels of the last `open`.
    kernels: im::Vector<ConfiguredKernel>,
    /// Those of them that statements are about.
    selected: Vec<usize>,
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

    /// As [`Self::new`], with the options that the command line's flags stand for.
    pub fn with_options(options: Options) -> Self {
        Self {
            pool: Pool::new(options.threads, options.statistics.clone()),
            options: Arc::new(options),
            library: Library::standard().clone(),
            kernels: im::Vector::new(),
            selected: Vec::new(),
        }
    }

    /// Those that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Reads the kernels of a file, in place of those that were open.
    pub fn open(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.run(&format!("open {}", string_literal(&path.as_ref().to_string_lossy()))).map(drop)
    }

    /// As [`Self::open`], for a file that is in memory. The extension of `name` says what format it has.
    ///
    /// ```
    /// let mut session = raddle::Session::new();
    /// session.open_bytes("fill.rad", "kernel fill(out: global i32[]) { out[0] = 1 }")?;
    /// assert_eq!(session.kernels().map(|kernel| kernel.name()).collect::<Vec<_>>(), ["fill"]);
    /// # Ok::<(), raddle::Error>(())
    /// ```
    pub fn open_bytes(&mut self, name: impl AsRef<Path>, contents: impl Into<Vec<u8>>) -> Result<(), Error> {
        let input = Input { contents: Some(contents.into()), ..Input::new(name.as_ref(), &self.options.compile) };
        self.plan_whole(&[input], &Source::new("query", "")).map(drop)
    }

    /// Runs statements of the query language, and gives an outcome for each query and kernel.
    pub fn run(&mut self, statements: &str) -> Result<Vec<Outcome>, Error> {
        Ok(self.plan(&Source::new("query", statements))?.run(|_| ()))
    }

    /// Takes in the settings and definitions of a text, and gives its queries ready to be run.
    pub fn plan(&mut self, source: &Arc<Source>) -> Result<Plan, Error> {
        self.plan_whole(&[], source)
    }

    fn plan_whole(&mut self, inputs: &[Input], source: &Arc<Source>) -> Result<Plan, Error> {
        let mut after = self.clone();
        let mut plan = after.plan_around_failures(inputs, source)?;
        Skipped::refuse(std::mem::take(&mut plan.skipped))?;
        *self = after;
        Ok(plan)
    }

    /// As [`Self::plan`], after opening any `inputs`, and with the files and kernels that are at fault left out.
    pub fn plan_around_failures(&mut self, inputs: &[Input], source: &Arc<Source>) -> Result<Plan, Error> {
        let (session, plan) = self.pool.run(|| {
            let mut planner = Planner::new(self.clone());
            if !inputs.is_empty() {
                planner.load(inputs, self.options.pattern.as_deref())?;
            }
            planner.source(source);
            planner.finish()
        })?;
        *self = session;
        Ok(plan)
    }

    /// The kernels of some files, which it does not open.
    pub fn read(&self, inputs: &[Input]) -> Result<Vec<LoadedKernel>, Error> {
        let loaded = self.pool.run(|| load::load(self, inputs, self.options.pattern.as_deref()))?;
        Skipped::refuse(loaded.skipped)?;
        Ok(loaded.kernels)
    }

    /// The kernels that are open.
    pub fn kernels(&self) -> impl Iterator<Item = &LoadedKernel> {
        self.kernels.iter().map(|kernel| &kernel.loaded)
    }

    fn selection(&self) -> impl Iterator<Item = &ConfiguredKernel> {
        self.selected.iter().map(|&index| &self.kernels[index])
    }

    pub(crate) fn selected_names(&self) -> impl Iterator<Item = &str> {
        self.selection().map(|kernel| &*kernel.interface().name)
    }

    /// The parameters and buffers of the selected kernels.
    pub(crate) fn value_names(&self) -> impl Iterator<Item = &String> {
        self.selection().flat_map(|kernel| typing::known_names(kernel.interface())).unique()
    }

    pub(crate) fn property_names(&self) -> impl Iterator<Item = &str> {
        self.library.properties.iter().map(|property| &*property.name)
    }

    /// Each definition's name and statement.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = (&str, &Span)> {
        self.library.entries()
    }
}
