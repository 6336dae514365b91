//! Expands the paths of a command line into files of kernels or of queries.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use crate::front::{self, Compile};
use crate::query::syntax::Source;
use crate::query::{Error, Input};
use crate::text::read_file;

pub fn kernel_files(paths: &[PathBuf], compile: &Compile) -> Result<Vec<Input>, Error> {
    let input = |path, is_incidental| Input { path, compile: compile.clone(), is_incidental };
    let expand = |path: &PathBuf| match path {
        _ if path.is_dir() => {
            let is_wanted = |file: &Path| front::is_named_as_input(file) && !front::has_earlier_form(file);
            Ok(files_under(path, is_wanted)?.into_iter().map(|file| input(file, true)).collect())
        }
        _ if path.file_name().is_some_and(|name| name == "compile_commands.json") => {
            super::database::read(path, compile)
        }
        _ => Ok(vec![input(path.clone(), false)]),
    };
    let inputs = Error::gather(paths.iter().map(expand))?.concat();
    if inputs.is_empty() {
        return Err(Error::about(paths.iter().map(|path| path.display()).join(", "), "no file of kernels was found"));
    }
    Ok(inputs)
}

/// Models share their extension with query files, and are passed over in a directory.
pub fn query_files(paths: &[PathBuf]) -> Result<Vec<Arc<Source>>, Error> {
    let read =
        |path: &Path| Ok(Source::of_file(if path == "-" { Path::new("<stdin>") } else { path }, &read_file(path)?));
    let expand = |path: &PathBuf| {
        let files = if path.is_dir() { files_under(path, is_rad)? } else { vec![path.clone()] };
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
