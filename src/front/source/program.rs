//! Finds an outside program and runs it, with an argument list and never a shell.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use itertools::Itertools;

use super::Compile;
use crate::text::ReadError;

/// More of a compiler's complaints would push the first, which matters most, off the screen.
const MAX_LINES: usize = 60;

pub struct Tool {
    /// Each may also have a version after it, as in `clang-22`.
    names: &'static [&'static str],
    /// The environment variable that overrides the search.
    variable: &'static str,
    package: &'static str,
}

pub const CLANG: Tool = Tool { names: &["clang"], variable: "RADDLE_CLANG", package: "clang" };
pub const LLVM_DIS: Tool = Tool { names: &["llvm-dis"], variable: "RADDLE_LLVM_DIS", package: "llvm" };
pub const GLSLANG: Tool =
    Tool { names: &["glslang", "glslangValidator"], variable: "RADDLE_GLSLANG", package: "glslang-tools" };

pub struct Program(PathBuf);

#[derive(Debug)]
pub struct Failure {
    message: String,
    /// What the program itself said.
    pub complaints: String,
    help: Option<String>,
}

impl Tool {
    /// The one that the user named, or else the newest on the path.
    pub fn find(&self, options: &Compile) -> Result<Program, Failure> {
        let named = options.compiler.clone().or_else(|| env::var_os(self.variable).map(PathBuf::from));
        let found = named.or_else(|| self.newest(&env::var_os("PATH").unwrap_or_default()));
        found.map(Program).ok_or_else(|| Failure {
            help: Some(format!(
                "install it (the package `{}` on Debian and Ubuntu), or set {} to its path",
                self.package, self.variable
            )),
            ..Failure::new(format!("reading this file takes {}, which is not on the path", self.names[0]))
        })
    }

    pub(super) fn newest(&self, search_path: &OsStr) -> Option<PathBuf> {
        let entries = env::split_paths(search_path).filter_map(|directory| directory.read_dir().ok()).flatten();
        let found =
            entries.flatten().filter_map(|entry| Some((self.suffix(entry.file_name().to_str()?)?, entry.path())));
        let found = found.filter(|(_, path)| path.is_file()).unique_by(|(version, _)| *version).collect_vec();
        let version = |(suffix, path): &(Option<u32>, PathBuf)| match suffix {
            None if found.len() > 1 => reported_version(path),
            known => *known,
        };
        found.iter().max_by_key(|candidate| version(candidate)).map(|(_, path)| path.clone())
    }

    /// For a file that is this tool, the version in its name, if any.
    fn suffix(&self, file: &str) -> Option<Option<u32>> {
        self.names.iter().find_map(|name| match file.strip_prefix(name)? {
            "" => Some(None),
            rest => rest.strip_prefix('-')?.parse().ok().map(Some),
        })
    }
}

fn reported_version(path: &Path) -> Option<u32> {
    let banner = String::from_utf8(Program(path.into()).run(["--version"]).ok()?).ok()?;
    banner.split_once("version ")?.1.split('.').next()?.parse().ok()
}

impl Program {
    /// Gives its standard output.
    pub fn run(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>, Failure> {
        let name = self.0.file_name().unwrap_or_default().display();
        let output = Command::new(&self.0).args(arguments).stdin(Stdio::null()).output();
        let output = output.map_err(|error| Failure::new(format!("{} could not be run: {error}", self.0.display())))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let complaints = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        Err(Failure {
            complaints: String::from_utf8_lossy(complaints).into(),
            ..Failure::new(format!("{name} failed"))
        })
    }
}

impl Failure {
    fn new(message: String) -> Self {
        Self { message, complaints: String::new(), help: None }
    }

    pub fn with_help(self, help: &str) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Takes a directory that is about to vanish out of the paths that the program printed.
    pub fn hiding(self, directory: &Path) -> Self {
        Self { complaints: self.complaints.replace(&*directory.to_string_lossy(), "<raddle>"), ..self }
    }

    pub fn into_error(self, file: &str) -> ReadError {
        let printable = self.complaints.replace(|it: char| it.is_control() && it != '\n', " ");
        let lines = std::iter::once(&*self.message).chain(printable.lines().take(MAX_LINES)).join("\n");
        self.help.into_iter().fold(ReadError::new(file, lines), ReadError::with_help)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::new(format!("a temporary file could not be used: {error}"))
    }
}
