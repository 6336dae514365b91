//! Reads `compile_commands.json`: which files of a build hold kernels, and the options that say what they mean.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::front::{self, Compile};
use crate::query::{Error, Input};
use crate::text::{decode, read_file};

/// One entry.
#[derive(serde::Deserialize)]
struct Compilation {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

pub fn read(path: &Path, compile: &Compile) -> Result<Vec<Input>, Error> {
    let entries: Vec<Compilation> = serde_json::from_str(&decode(&read_file(path)?))
        .map_err(|cause| Error::about(path.display(), format!("this is no compilation database: {cause}")))?;
    let inputs = entries.into_iter().map(|Compilation { directory, file, arguments, command }| {
        let directory = path.with_file_name("").join(directory);
        let arguments = arguments.or_else(|| shlex::split(&command?)).ok_or_else(|| {
            Error::about(path.display(), format!("the entry for {} has no command that can be split", file.display()))
        })?;
        let (language, compile) = read_command(&with_option_files(arguments, &directory)?, &directory, compile);
        let is_kernel = language || front::is_named_as_source(&file);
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
