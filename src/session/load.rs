//! From files to the models of their kernels.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::error::{Error, Skipped};
use super::host::HostSource;
use super::pattern::{Fit, Pattern};
use super::{Input, Session};
use crate::budget::{Cancellation, Stage, contain, timed};
use crate::front::{self, Compile, Entry, Provenance};
use crate::ir::Interface;
use crate::model;
use crate::query::syntax::{self, Source, StatementKind};
use crate::text::{ReadError, decode, read_file};

/// A file may hold many kernels, so compiling it may take this many times as long as checking one of them.
const COMPILE_FACTOR: u32 = 4;
/// A short limit for proofs is not meant to stop a compiler that is doing ordinary work.
const LEAST_COMPILE_TIME: Duration = Duration::from_secs(5);
/// A build's own files are known to compile, and can take this long.
const LEAST_BUILD_TIME: Duration = Duration::from_secs(300);

/// One kernel of a file.
#[derive(Clone, Debug)]
pub struct LoadedKernel {
    pub(super) file: Arc<str>,
    pub(super) model: Arc<model::Kernel>,
    /// Why there is no model but an empty one.
    pub(super) failure: Option<String>,
    pub(super) provenance: Arc<Provenance>,
    /// The source that it was compiled from, if that can have host code.
    pub(super) host: Option<Arc<HostSource>>,
}

pub struct Loaded {
    pub kernels: Vec<LoadedKernel>,
    pub skipped: Vec<Skipped>,
}

/// One kernel of one compilation. It is translated only if it may be wanted.
struct FoundKernel {
    name: String,
    fit: Option<Fit>,
    kernel: Option<Result<LoadedKernel, Error>>,
}

struct Loader<'a> {
    session: &'a Session,
    pattern: Option<Pattern<'a>>,
    /// Most kernels are the same for each architecture of a build, and only one model of each is kept.
    models: Mutex<ModelsByInputAndSymbol>,
}

type ModelsByInputAndSymbol = FxHashMap<(usize, String), Vec<Arc<model::Kernel>>>;

/// The kernels that match the pattern, and what could not be read. It fails if there is neither.
pub fn load(session: &Session, inputs: &[Input], pattern: Option<&str>) -> Result<Loaded, Error> {
    let loader = Loader { session, pattern: pattern.map(Pattern::new), models: Mutex::default() };
    let variants =
        |(index, input): (usize, &Input)| input.compile.for_each_architecture().into_iter().map(move |it| (index, it));
    let compilations = inputs.iter().enumerate().flat_map(variants).collect_vec();
    let read_once = |input: &Input| {
        input.contents.clone().map(Ok).or_else(|| (!input.path.is_file()).then(|| read_file(&input.path)))
    };
    let contents = inputs.iter().map(read_once).collect_vec();
    let total = compilations.len();
    let done = AtomicUsize::new(0);
    let results = session.pool.map(compilations, |(index, compile)| {
        let found = contain(|| loader.read(index, &inputs[index], &compile, contents[index].as_ref()));
        session.options.progress.iter().for_each(|progress| progress(done.fetch_add(1, Ordering::Relaxed) + 1, total));
        (index, found.unwrap_or_else(|panic| Err(Error::about(inputs[index].name(), panic))))
    });

    let found = || results.iter().flat_map(|(_, found)| found).flatten();
    let best = found().filter_map(|found| found.fit).max();
    let absence = best.is_none().then(|| loader.absence(inputs, found().map(|found| &*found.name).collect()));
    let mut loaded = Loaded { kernels: Vec::new(), skipped: Vec::new() };
    for (index, compilations) in &results.into_iter().chunk_by(|(index, _)| *index) {
        let mut kernels = Vec::new();
        for (_, result) in compilations {
            let mut skip = |kernel, error| loaded.skipped.push(Skipped { file: inputs[index].name(), kernel, error });
            for found in result.map_err(|error| skip(None, error)).into_iter().flatten().filter(|it| it.fit == best) {
                kernels.extend(found.kernel.and_then(|it| it.map_err(|error| skip(Some(found.name), error)).ok()));
            }
        }
        loaded.kernels.extend(merge_architectures(kernels));
    }
    loaded.skipped = loaded.skipped.into_iter().unique_by(|skipped| skipped.error.to_string()).collect();
    warn_of_idle_options(&mut loaded.kernels, inputs);
    absence.filter(|_| loaded.skipped.is_empty()).map_or(Ok(loaded), Err)
}

impl Loader<'_> {
    /// `contents` were given in place of a file, or come from one that can be read only once.
    fn read(
        &self,
        index: usize,
        input: &Input,
        compile: &Compile,
        contents: Option<&Result<Vec<u8>, ReadError>>,
    ) -> Result<Vec<FoundKernel>, Error> {
        let (entries, host) = timed(Stage::Read, || self.entries(input, compile, contents))?;
        if entries.is_empty() && !input.is_incidental && input.compile.for_each_architecture().len() == 1 {
            let help = "only entry points are checked; is this the host's half of the compiler's output?";
            return Err(ReadError::new(&input.name(), "it holds no kernel").with_help(help).into());
        }
        // IR that holds nothing but a toolkit's kernels was made in order to check them.
        let is_own = |entry: &Entry| !entry.is_from_toolkit;
        let wants_toolkit = !entries.iter().any(|it| is_own(it) || !it.provenance.architectures.is_empty());
        let fit = |entry: &Entry| match &self.pattern {
            Some(pattern) => pattern.fit(&entry.name, &entry.symbol),
            None => (is_own(entry) || wants_toolkit).then_some(Fit::Exact),
        };
        let best = entries.iter().filter_map(fit).max();
        Ok(self.session.pool.map(entries, |entry| {
            let name = entry.name.clone();
            let fit = fit(&entry).filter(|fit| Some(*fit) == best);
            FoundKernel { name, fit, kernel: fit.map(|_| self.translate(index, input, entry, host.clone())) }
        }))
    }

    fn entries(
        &self,
        input: &Input,
        compile: &Compile,
        contents: Option<&Result<Vec<u8>, ReadError>>,
    ) -> Result<(Vec<Entry>, Option<Arc<HostSource>>), Error> {
        let cancellation = compile_cancellation(self.session, compile);
        if input.contents.is_none() && front::is_binary(&input.path) {
            return Ok((front::read_binary(&input.path, compile, &cancellation)?, None));
        }
        let bytes = contents.cloned().unwrap_or_else(|| read_file(&input.path))?;
        let has_queries = input.path.extension().is_some_and(|extension| extension == "rad") && holds_queries(&bytes);
        if input.is_incidental && (has_queries || bytes.trim_ascii().is_empty()) {
            return Ok((Vec::new(), None));
        }
        let name = input.name();
        if has_queries {
            return Err(Error::about(name, "this holds queries, not kernels; use `raddle run`"));
        }
        let path = if input.path == *"-" { Path::new(&*name) } else { &input.path };
        let entries = cancellation.watch(|| front::read(path, &bytes, compile, &cancellation));
        let entries =
            entries.map_err(|stopped| Error::about(&name, format!("it was not read to its end: {stopped}")))??;
        let kernels = entries.iter().filter_map(|it| Some((it.symbol.clone(), it.fields.clone()?))).collect_vec();
        let has_host = !kernels.is_empty() || front::is_ir_with_host(&bytes);
        let host = has_host.then(|| Arc::new(HostSource::new(path.into(), bytes, compile.clone(), kernels)));
        Ok((entries, host))
    }

    fn cancellation(&self, time: Option<Duration>) -> Cancellation {
        Cancellation::new(time, &self.session.options.interrupt)
    }

    fn translate(
        &self,
        index: usize,
        input: &Input,
        entry: Entry,
        host: Option<Arc<HostSource>>,
    ) -> Result<LoadedKernel, Error> {
        let Entry { name, symbol, translate, provenance, .. } = entry;
        let mut provenance = Provenance::clone(&provenance);
        provenance.assumptions.extend(input.distinction.clone());
        provenance.warnings.extend(input.compile.build.iter().flat_map(|build| build.warnings.clone()));
        let lower = move || timed(Stage::Read, || translate().map(model::lower));
        let cancellation = self.cancellation(self.session.options.timeout);
        let lowered = contain(|| cancellation.check().and_then(|()| cancellation.watch(lower)));
        let (model, failure) = match lowered.and_then(|it| it.map_err(|stopped| stopped.to_string())) {
            Ok(model) => (model?, None),
            Err(failure) => (model::Kernel::empty(Interface { name, symbol, ..Default::default() }), Some(failure)),
        };
        let model = if provenance.architectures.is_empty() { Arc::new(model) } else { self.intern(index, model) };
        Ok(LoadedKernel { file: input.name(), model, failure, provenance: Arc::new(provenance), host })
    }

    fn intern(&self, input: usize, model: model::Kernel) -> Arc<model::Kernel> {
        let mut models = self.models.lock().unwrap_or_else(PoisonError::into_inner);
        let known = models.entry((input, model.interface.symbol.clone())).or_default();
        if let Some(same) = known.iter().find(|known| ***known == model) {
            return same.clone();
        }
        known.push_mut(Arc::new(model)).clone()
    }

    /// Why no kernel is wanted, of those with these names.
    fn absence(&self, inputs: &[Input], names: Vec<&str>) -> Error {
        let files =
            if let [only] = inputs { only.path.display().to_string() } else { format!("{} files", inputs.len()) };
        let error = match &self.pattern {
            Some(pattern) => ReadError::new(&files, format!("there is no kernel called `{pattern}`"))
                .with_help(pattern.help(names.into_iter())),
            None if names.is_empty() => ReadError::new(&files, "no kernel was found"),
            None => ReadError::new(&files, "no kernel was found but those of a toolkit's own headers")
                .with_help("--kernel '*' checks them"),
        };
        error.into()
    }
}

/// For one run of the compilers on a file.
pub fn compile_cancellation(session: &Session, compile: &Compile) -> Cancellation {
    let least = if compile.build.is_some() { LEAST_BUILD_TIME } else { LEAST_COMPILE_TIME };
    let time = session.options.timeout.map(|timeout| timeout.saturating_mul(COMPILE_FACTOR).max(least));
    Cancellation::new(time, &session.options.interrupt)
}

/// A malformed model may have a line that parses as a statement, and must not be passed over for that.
fn holds_queries(bytes: &[u8]) -> bool {
    let text = decode(bytes);
    if front::is_model(&text) {
        return false;
    }
    let (statements, errors) = syntax::parse(&Source::new("", text));
    statements.iter().any(|it| match it.kind {
        StatementKind::Open(_) | StatementKind::Import(_) => true,
        StatementKind::Worded(_) => false,
        _ => errors.is_empty(),
    })
}

/// One kernel for each model, which names all the architectures that gave it.
fn merge_architectures(kernels: Vec<LoadedKernel>) -> impl Iterator<Item = LoadedKernel> {
    let mut merged = indexmap::IndexMap::<_, LoadedKernel>::new();
    for kernel in kernels {
        let key = (Arc::as_ptr(&kernel.model), kernel.failure.clone());
        let Provenance { architectures, assumptions, warnings, .. } = Provenance::clone(&kernel.provenance);
        let all = Arc::make_mut(&mut merged.entry(key).or_insert(kernel).provenance);
        let add = |known: &mut Vec<String>, more: Vec<String>| *known = known.drain(..).chain(more).unique().collect();
        add(&mut all.architectures, architectures);
        add(&mut all.assumptions, assumptions);
        add(&mut all.warnings, warnings);
    }
    merged.into_values()
}

/// In a directory, a macro is meant for those files that can take it.
fn warn_of_idle_options(kernels: &mut [LoadedKernel], inputs: &[Input]) {
    let has_macros = inputs.iter().any(|input| !input.compile.defines.is_empty());
    let is_used = kernels.iter().any(|kernel| kernel.provenance.is_preprocessed);
    let is_named =
        |kernel: &LoadedKernel| inputs.iter().any(|input| !input.is_incidental && input.name() == kernel.file);
    for kernel in kernels.iter_mut().filter(|kernel| has_macros && !kernel.provenance.is_preprocessed) {
        if !is_used || is_named(kernel) {
            let warning = format!("-D has no effect on {}, whose format has no preprocessor", kernel.file);
            Arc::make_mut(&mut kernel.provenance).warnings.push(warning);
        }
    }
}

impl LoadedKernel {
    /// As in the source.
    pub fn name(&self) -> &str {
        &self.model.interface.name
    }

    /// The file that it was read from, as that was named.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// What reading it gave cause to say.
    pub fn warnings(&self) -> &[String] {
        &self.provenance.warnings
    }

    /// In the syntax of a `.rad` file, or why there is none.
    pub fn model(&self) -> Result<String, &str> {
        self.failure.as_deref().map_or_else(|| Ok(model::print(&self.model)), Err)
    }

    /// What the way from the file to the model takes for granted, in words.
    pub(super) fn assumptions(&self) -> impl Iterator<Item = String> {
        let Provenance { architectures, assumptions, .. } = &*self.provenance;
        let compiled = (!architectures.is_empty()).then(|| format!("compiled for {}", architectures.join(", ")));
        compiled.into_iter().chain(assumptions.iter().cloned())
    }
}
