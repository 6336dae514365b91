//! Expands paths, directories and compilation databases into files of kernels or of queries.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::{Error, Skipped};
use crate::front::{self, Compilation, Compile};
use crate::query::syntax::Source;
use crate::text::read_file;

/// A file to read kernels from.
#[derive(Clone, Debug)]
pub struct Input {
    /// `-` is standard input.
    pub(super) path: PathBuf,
    /// If it is not to be read from `path`.
    pub(super) contents: Option<Vec<u8>>,
    pub(super) compile: Compile,
    /// It turned up in a directory or a build, so it need not hold a kernel.
    pub(super) is_incidental: bool,
    /// What tells it from other inputs with the same path.
    pub(super) distinction: Option<String>,
}

impl Input {
    /// One file, which must hold a kernel.
    pub fn new(path: impl Into<PathBuf>, compile: &Compile) -> Self {
        Self { path: path.into(), contents: None, compile: compile.clone(), is_incidental: false, distinction: None }
    }

    pub(super) fn name(&self) -> Arc<str> {
        if self.path == *"-" { "<stdin>".into() } else { self.path.to_string_lossy().into() }
    }
}

/// The pattern of an `--exclude`.
#[derive(Clone)]
pub struct Exclusion(glob::Pattern);

impl Exclusion {
    /// Of a glob pattern.
    pub fn parse(text: &str) -> Result<Self, String> {
        glob::Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
            .map(Self)
            .map_err(|error| error.to_string())
    }

    /// The pattern may match any run of the path's components, from the working directory on if it lies below that.
    fn covers(&self, path: &Path) -> bool {
        let whole = normalised(path);
        let here = normalised(Path::new("."));
        let parts = whole.strip_prefix(here).unwrap_or(&whole).iter().collect_vec();
        let runs = (0..parts.len()).flat_map(|start| (start..parts.len()).map(move |end| start..=end));
        let mut candidates = runs.map(|run| parts[run].iter().collect::<PathBuf>()).chain([path.to_owned()]);
        candidates.any(|it| self.0.matches_path(&it))
            || self.0.as_str().starts_with('/') && whole.ancestors().any(|it| self.0.matches_path(it))
    }
}

fn normalised(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// The files to read, and the entries of databases that cannot be understood.
pub fn kernel_files(
    paths: &[PathBuf],
    compile: &Compile,
    excluded: &[Exclusion],
) -> Result<(Vec<Input>, Vec<Skipped>), Error> {
    let input = |path: PathBuf, is_incidental| Input { is_incidental, ..Input::new(path, compile) };
    let of_build = |Compilation { path, build, distinction }| match build {
        Ok(build) => {
            let compile = Compile { build: Some(Arc::new(build)), ..compile.clone() };
            Ok(Input { compile, distinction, ..input(path, true) })
        }
        Err(error) => Err(Skipped { file: path.to_string_lossy().into(), kernel: None, error: error.into() }),
    };
    let expand = |path: &PathBuf| -> Result<Vec<_>, Error> {
        if path.is_dir() {
            let is_wanted = |file: &Path| front::is_named_as_input(file) && !front::has_earlier_form(file);
            Ok(files_under(path, is_wanted)?.into_iter().map(|file| Ok(input(file, true))).collect())
        } else if path.extension().is_some_and(|extension| extension == "json") {
            Ok(front::read_database(path, compile)?.into_iter().map(of_build).collect())
        } else {
            Ok(vec![Ok(input(path.clone(), false))])
        }
    };
    let mut found = Error::gather(paths.iter().map(expand))?.into_iter().flatten().collect_vec();
    let problem = if found.is_empty() { "no file of kernels was found" } else { "--exclude leaves no file of kernels" };
    found.retain(|it| !is_excluded(it.as_ref().map_or_else(|it| Path::new(&*it.file), |it| &it.path), excluded));
    if found.is_empty() {
        return Err(Error::about(paths.iter().map(|path| path.display()).join(", "), problem));
    }
    Ok(found.into_iter().partition_result())
}

fn is_excluded(path: &Path, excluded: &[Exclusion]) -> bool {
    excluded.iter().any(|exclusion| exclusion.covers(path))
}

/// Models share their extension with query files, and are passed over in a directory.
pub fn query_files(paths: &[PathBuf], excluded: &[Exclusion]) -> Result<Vec<Arc<Source>>, Error> {
    let read =
        |path: &Path| Ok(Source::of_file(if path == "-" { Path::new("<stdin>") } else { path }, &read_file(path)?));
    let expand = |path: &PathBuf| {
        let mut files = if path.is_dir() { files_under(path, is_rad)? } else { vec![path.clone()] };
        if files.extract_if(.., |file| is_excluded(file, excluded)).count() > 0 && files.is_empty() {
            return Ok(Vec::new());
        }
        let mut sources = Error::gather(files.iter().map(|file| read(file)))?;
        let is_kernel = !path.is_dir() && !is_rad(path) && front::is_named_as_input(path);
        sources.retain(|source| !is_kernel && !front::is_model(&source.text));
        match (sources.is_empty(), path.is_dir()) {
            (true, true) => Err(Error::about(path.display(), "it holds no query file")),
            (true, false) => Err(Error::about(path.display(), "this holds kernels, not queries; use `raddle check`")),
            (false, _) => Ok(sources),
        }
    };
    Ok(Error::gather(paths.iter().map(expand))?.concat())
}

/// In order of name. Hidden entries are left out, and so are links to directories, which could form a cycle.
fn files_under(directory: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>, Error> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let paths =
        WalkDir::new(directory).sort_by_file_name().into_iter().filter_entry(is_visible).map_ok(DirEntry::into_path);
    let unreadable = |error: walkdir::Error| {
        let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
        Error::about(error.path().unwrap_or(directory).display(), format!("it cannot be read: {cause}"))
    };
    paths.filter_ok(|path| path.is_file() && is_wanted(path)).try_collect().map_err(unreadable)
}

fn is_rad(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rad"))
}
