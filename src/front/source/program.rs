//! Finds an outside program and runs it, with an argument list and never a shell.

use std::env;
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use itertools::Itertools;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::{Compile, Job};
use crate::budget::{Cancellation, Cancelled};
use crate::text::ReadError;

/// More of a compiler's complaints would push the first, which matters most, off the screen.
const MAX_LINES: usize = 60;

#[derive(PartialEq)]
pub struct Tool {
    /// Each may also have a version after it, as in `clang-22`.
    names: &'static [&'static str],
    /// The environment variable that overrides the search.
    variable: &'static str,
    /// Where to get it.
    source: &'static str,
    /// Its name or its `--version` has this, and that of no tool earlier in [`TOOLS`].
    sign: &'static str,
}

pub const CLANG: Tool = Tool {
    names: &["clang"],
    variable: "RADDLE_CLANG",
    source: "the package `clang` on Debian and Ubuntu",
    sign: "clang",
};
pub const LLVM_DIS: Tool = Tool {
    names: &["llvm-dis"],
    variable: "RADDLE_LLVM_DIS",
    source: "the package `llvm` on Debian and Ubuntu",
    sign: "llvm",
};
pub const GLSLANG: Tool = Tool {
    names: &["glslang", "glslangValidator"],
    variable: "RADDLE_GLSLANG",
    source: "the package `glslang-tools` on Debian and Ubuntu",
    sign: "glslang",
};
pub const NVCC: Tool =
    Tool { names: &["nvcc"], variable: "RADDLE_NVCC", source: "it comes with the CUDA toolkit", sign: "nvcc" };
pub const CUOBJDUMP: Tool = Tool {
    names: &["cuobjdump"],
    variable: "RADDLE_CUOBJDUMP",
    source: "it comes with the CUDA toolkit",
    sign: "cuobjdump",
};
const TOOLS: [&Tool; 5] = [&CLANG, &GLSLANG, &NVCC, &CUOBJDUMP, &LLVM_DIS];

pub struct Program(pub PathBuf);

#[derive(Debug)]
pub struct Failure {
    message: String,
    /// What the program itself said.
    complaints: String,
    help: Option<String>,
}

impl Tool {
    /// The one that the user named, or else the newest on the path.
    pub fn find(&self, options: &Compile) -> Result<Program, Failure> {
        newest(self.candidates(options)).map(Program).ok_or_else(|| {
            Failure::new(format!("reading this file takes {}, which is not on the path", self.names[0]))
                .with_help(&format!("install it ({}), or set {} to its path", self.source, self.variable))
        })
    }

    /// The programs that [`Self::find`] chooses from, each with the version in its name.
    pub fn candidates(&self, options: &Compile) -> Vec<(Option<u32>, PathBuf)> {
        // A program that cannot be told from its name or banner serves wherever a compiler is needed at all.
        let serves = |program: &&PathBuf| tool_of(program).map_or(*self != NVCC, |tool| tool == self);
        let named = options.compiler.as_ref().filter(serves).cloned();
        match named.or_else(|| env::var_os(self.variable).map(PathBuf::from)) {
            Some(program) => vec![(None, on_path(&program).unwrap_or(program))],
            None => self.installed(&env::var_os("PATH").unwrap_or_default()),
        }
    }

    pub fn is_chosen(&self, options: &Compile) -> bool {
        options.compiler.as_ref().is_some_and(|program| tool_of(program) == Some(self))
    }

    pub(super) fn installed(&self, search_path: &OsStr) -> Vec<(Option<u32>, PathBuf)> {
        let entries = env::split_paths(search_path).filter_map(|directory| directory.read_dir().ok()).flatten();
        let found =
            entries.flatten().filter_map(|entry| Some((self.suffix(entry.file_name().to_str()?)?, entry.path())));
        found.filter(|(_, path)| path.is_file()).unique_by(|(version, _)| *version).sorted().collect()
    }

    /// For a file that is this tool, the version in its name, if any.
    fn suffix(&self, file: &str) -> Option<Option<u32>> {
        self.names.iter().find_map(|name| match file.strip_prefix(name)? {
            "" => Some(None),
            rest => rest.strip_prefix('-')?.parse().ok().map(Some),
        })
    }
}

pub(super) fn newest(candidates: Vec<(Option<u32>, PathBuf)>) -> Option<PathBuf> {
    let is_contested = candidates.len() > 1;
    let best =
        candidates.iter().max_by_key(|(suffix, path)| suffix.or_else(|| is_contested.then(|| major_version(path))?));
    best.map(|(_, path)| path.clone())
}

pub fn major_version(program: &Path) -> Option<u32> {
    banner(program)?.split_once("version ")?.1.split('.').next()?.parse().ok()
}

fn tool_of(program: &Path) -> Option<&'static Tool> {
    let named_in = |text: String| TOOLS.into_iter().find(|tool| text.to_lowercase().contains(tool.sign));
    named_in(program.file_name()?.to_string_lossy().into_owned()).or_else(|| named_in(banner(program)?))
}

/// Where a shell would find the program.
pub fn on_path(program: &Path) -> Option<PathBuf> {
    if program.components().count() > 1 {
        return Some(program.to_owned());
    }
    env::split_paths(&env::var_os("PATH")?).map(|directory| directory.join(program)).find(|path| path.is_file())
}

/// What the program prints for `--version`.
pub fn banner(program: &Path) -> Option<String> {
    let mut command = Command::new(program);
    let output =
        finish(command.arg("--version"), &Cancellation::new(Some(Duration::from_secs(2)), &Default::default())).ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

impl Program {
    /// Gives its standard output.
    pub fn run(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>, job: &Job<'_>) -> Result<Vec<u8>, Failure> {
        self.succeeded(finish(self.command(job.scratch).args(arguments), job.cancellation)?)
    }

    /// Its own temporary files go to `scratch`, so that none is left if it is stopped.
    pub fn command(&self, scratch: &Path) -> Command {
        let mut command = Command::new(&self.0);
        command.env("TMPDIR", scratch);
        command
    }

    pub fn succeeded(&self, output: Output) -> Result<Vec<u8>, Failure> {
        if output.status.success() {
            return Ok(output.stdout);
        }
        let complaints = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        Err(self.failure(String::from_utf8_lossy(complaints).into_owned()))
    }

    pub fn failure(&self, complaints: String) -> Failure {
        Failure { complaints, ..Failure::new(format!("{} failed", self.0.file_name().unwrap_or_default().display())) }
    }
}

/// Runs a command to its end. Once it is cancelled, it is killed with all the programs that it started.
pub fn finish(command: &mut Command, cancellation: &Cancellation) -> Result<Output, Failure> {
    if cancellation.check().is_err() {
        return Err(Failure::stopped(cancellation));
    }
    let started = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn();
    let output = started.and_then(|child| wait(child, cancellation));
    output.map_err(|cause| Failure::new(format!("{} could not be run: {cause}", command.get_program().display())))
}

fn wait(child: Child, cancellation: &Cancellation) -> std::io::Result<Output> {
    let group = Pid::from_raw(child.id().cast_signed());
    // Killing fails only if the group has just ended by itself.
    cancellation.supervise(|| child.wait_with_output(), || _ = killpg(group, Signal::SIGKILL))
}

impl Failure {
    pub fn new(message: String) -> Self {
        Self { message, complaints: String::new(), help: None }
    }

    pub fn stopped(cancellation: &Cancellation) -> Self {
        if cancellation.check() == Err(Cancelled::Interrupted) {
            return Self::new("compiling was interrupted".to_owned());
        }
        Self::new("the time ran out while it was compiled".to_owned()).with_help("raise --timeout")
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
