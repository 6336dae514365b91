//! One run of clang, from a file to LLVM IR.

use std::ffi::OsString;
use std::path::PathBuf;

use itertools::Itertools;

use super::dependencies::read_makefile;
use super::diagnostics::{self, Diagnostic};
use super::program::{CLANG, Failure, Program, finish};
use super::{Job, headers, joined};

const COMMON: &[&str] = &["-S", "-emit-llvm", "-o", "-", "-O0", "-g", "-fstandalone-debug", "-w", "-Xclang", "-v"];
/// A corrected spelling would hide the name that is really missing.
const DIAGNOSTICS: &[&str] =
    &["-fno-color-diagnostics", "-fno-crash-diagnostics", "-fno-spell-checking", "-ferror-limit=1000"];

pub struct Clang<'a> {
    program: Program,
    pub job: &'a Job<'a>,
}

/// What one run adds to the job.
#[derive(Clone, Default)]
pub struct Invocation {
    /// They come before the user's, which can override them.
    pub arguments: Vec<OsString>,
    /// Text that comes before the file, and that the user's `-D` does not reach.
    pub prelude: String,
    /// Text that comes after the prelude, and that `-D` does reach.
    pub epilogue: String,
}

pub struct Run {
    pub ir: Result<Vec<u8>, Vec<Diagnostic>>,
    /// The files that were read, apart from raddle's own and the system's. Empty if a header is missing.
    pub user_files: Vec<PathBuf>,
}

impl<'a> Clang<'a> {
    pub fn new(job: &'a Job<'a>) -> Result<Self, Failure> {
        headers::write_own(job.scratch)?;
        Ok(Self { program: CLANG.find(job.options)?, job })
    }

    /// Fails only if clang gave neither IR nor an error to work with.
    pub fn run(&self, invocation: &Invocation) -> Result<Run, Failure> {
        let Job { path, scratch, options, .. } = self.job;
        let prelude = scratch.join("prelude.h");
        headers::write(&prelude, self.shielded(&invocation.prelude) + &invocation.epilogue)?;
        let makefile = scratch.join("dependencies.d");
        headers::write(&makefile, "")?;

        let mut command = self.program.command(scratch);
        command.args(COMMON).args(DIAGNOSTICS).args(&invocation.arguments).arg(joined("-isystem", scratch));
        command.arg(joined("-fdebug-prefix-map=", joined(&scratch.to_string_lossy(), "=<raddle>")));
        command.arg("-include").arg(prelude).args(options.all_arguments());
        command.args(["-MD", "-MT", "ir", "-MF"]).arg(&makefile).arg(path);
        let output = finish(&mut command, self.job.cancellation)?;

        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        let files = read_makefile(&makefile).unwrap_or_default();
        let search_path = diagnostics::search_path(&said);
        let user_files = self.user_files(&files, &search_path);
        if output.status.success() && files.is_empty() {
            self.job.dependencies.lose_track();
        }
        self.job.dependencies.add(files, search_path.into_iter().chain([PathBuf::new()]));
        let errors = diagnostics::errors(&said);
        if !output.status.success() && !errors.is_empty() {
            return Ok(Run { ir: Err(errors), user_files });
        }
        Ok(Run { ir: Ok(self.program.succeeded(output)?), user_files })
    }

    pub fn failure(&self, errors: &[Diagnostic]) -> Failure {
        self.program.failure(errors.iter().map(|error| &error.text).unique().join(""))
    }

    fn user_files(&self, files: &[PathBuf], search_path: &[PathBuf]) -> Vec<PathBuf> {
        let named = self.job.options.include_directories();
        let is_users = |file: &&PathBuf| {
            let found_in = search_path.iter().filter(|directory| file.starts_with(directory));
            // Clang drops a leading `./` from the files that it lists.
            let is_named = |directory: &PathBuf| named.contains(directory) || directory.is_relative();
            found_in.max_by_key(|directory| directory.as_os_str().len()).is_none_or(is_named)
        };
        files.iter().filter(|file| !file.starts_with(self.job.scratch)).filter(is_users).cloned().collect()
    }

    /// Keeps a macro such as `-DN=16` away from the names in the headers that the user did not ask for.
    fn shielded(&self, prelude: &str) -> String {
        let defines = self.job.options.values_of("-D");
        let names = defines.iter().filter_map(|define| define.split(['=', '(']).next());
        let configures_headers = |name: &str| ["NDEBUG", "CUDA", "CCCL", "HIP"].iter().any(|it| name.starts_with(it));
        let names = names.filter(|name| name.starts_with(|it: char| it.is_ascii_alphabetic()));
        let names = names.filter(|name| !configures_headers(name)).unique();
        let hides = names.clone().map(|name| format!("#pragma push_macro({name:?})\n#undef {name}\n")).join("");
        hides + prelude + &names.map(|name| format!("#pragma pop_macro({name:?})\n")).join("")
    }
}

impl Invocation {
    pub fn add(&mut self, arguments: impl IntoIterator<Item: Into<OsString>>) {
        self.arguments.extend(arguments.into_iter().map(Into::into));
    }
}
