//! Expands the paths of a command line: directories, and the databases that build systems write.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::front::{self, Compile};
use crate::query::syntax::Source;
use crate::query::{Error, Input};
use crate::text::{decode, read_file};

const SOURCE_EXTENSIONS: [&str; 4] = ["cu", "hip", "cl", "comp"];
const IR_EXTENSIONS: [&str; 11] = ["ll", "llir", "bc", "ptx", "spv", "spvasm", "wgsl", "mlir", "ttir", "ttgir", "rad"];

fn kernel_extensions() -> Vec<&'static str> {
    [&SOURCE_EXTENSIONS[..], &IR_EXTENSIONS].concat()
}

pub fn kernel_files(paths: &[PathBuf], compile: &Compile) -> Result<Vec<Input>, Error> {
    let input = |path, is_incidental| Input { path, compile: compile.clone(), is_incidental };
    let expand = |path: &PathBuf| match path {
        _ if path.is_dir() => {
            let files = files_under(path, &kernel_extensions())?;
            Ok(files
                .into_iter()
                .filter(|it| !front::mlir::has_earlier_form(it))
                .map(|file| input(file, true))
                .collect())
        }
        _ if path.file_name().is_some_and(|name| name == "compile_commands.json") => compilations(path, compile),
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
        let files = if path.is_dir() { files_under(path, &["rad"])? } else { vec![path.clone()] };
        let mut sources = Error::gather(files.iter().map(|file| read(file)))?;
        let is_kernel = !path.is_dir() && !has_extension(path, &["rad"]) && has_extension(path, &kernel_extensions());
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
fn files_under(directory: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, Error> {
    let unreadable = |cause| Error::about(directory.display(), format!("it cannot be read: {cause}"));
    let entries: Vec<_> = fs::read_dir(directory).and_then(Iterator::collect).map_err(unreadable)?;
    let visible = entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files = Vec::new();
    for path in visible.map(fs::DirEntry::path).sorted() {
        if path.is_dir() && !path.is_symlink() {
            files.extend(files_under(&path, extensions)?);
        } else if path.is_file() && has_extension(&path, extensions) {
            files.push(path);
        }
    }
    Ok(files)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// An entry of `compile_commands.json`.
#[derive(serde::Deserialize)]
struct Compilation {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

fn compilations(path: &Path, compile: &Compile) -> Result<Vec<Input>, Error> {
    let entries: Vec<Compilation> = serde_json::from_str(&decode(&read_file(path)?))
        .map_err(|cause| Error::about(path.display(), format!("this is no compilation database: {cause}")))?;
    let inputs = entries.into_iter().map(|Compilation { directory, file, arguments, command }| {
        let directory = path.with_file_name("").join(directory);
        let arguments = arguments.or_else(|| shlex::split(&command?)).ok_or_else(|| {
            Error::about(path.display(), format!("the entry for {} has no command that can be split", file.display()))
        })?;
        let (language, compile) = read_command(&with_option_files(arguments, &directory)?, &directory, compile);
        let is_kernel = language || has_extension(&file, &SOURCE_EXTENSIONS);
        Ok(is_kernel.then(|| Input { path: directory.join(file), compile, is_incidental: true }))
    });
    let inputs = Error::gather(inputs)?.into_iter().flatten();
    Ok(inputs.unique_by(|input| (input.path.clone(), input.compile.defines.clone())).collect())
}

/// CMake gives nvcc its include directories in a file.
fn with_option_files(arguments: Vec<String>, directory: &Path) -> Result<Vec<String>, Error> {
    let (mut arguments, mut all) = (arguments.into_iter(), Vec::new());
    while let Some(argument) = arguments.next() {
        let named = argument.strip_prefix('@').or(argument.strip_prefix("--options-file=")).map(str::to_owned);
        match if argument == "--options-file" { arguments.next() } else { named } {
            Some(file) => all.extend(shlex::split(&decode(&read_file(&directory.join(file))?)).unwrap_or_default()),
            None => all.push(argument),
        }
    }
    Ok(all)
}

/// Whether the command names a GPU language, and those of its options that say what the source means.
fn read_command(arguments: &[String], directory: &Path, given: &Compile) -> (bool, Compile) {
    let (mut compile, mut names_language) = (Compile { compiler: given.compiler.clone(), ..Compile::default() }, false);
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let flags = ["-D", "-U", "-I", "-isystem", "-iquote", "-include", "-x", "-std", "--std"];
        let Some((flag, joined)) = flags.into_iter().find_map(|it| Some((it, argument.strip_prefix(it)?))) else {
            continue;
        };
        let value = if joined.is_empty() {
            arguments.next().map_or("", String::as_str)
        } else {
            joined.trim_start_matches('=')
        };
        match flag {
            "-D" => compile.defines.push(value.to_owned()),
            "-U" => compile.arguments.push(format!("-U{value}")),
            "-std" | "--std" => compile.arguments.push(format!("-std={value}")),
            "-include" => compile.arguments.extend([flag.to_owned(), directory.join(value).display().to_string()]),
            "-x" if ["cu", "cuda", "hip", "cl"].contains(&value) => {
                names_language = true;
                compile.arguments.extend([flag, if value == "cu" { "cuda" } else { value }].map(str::to_owned));
            }
            "-x" => {}
            _ => compile.includes.push(directory.join(value)),
        }
    }
    compile.defines.extend_from_slice(&given.defines);
    compile.includes.extend_from_slice(&given.includes);
    compile.arguments.extend_from_slice(&given.arguments);
    (names_language, compile)
}
