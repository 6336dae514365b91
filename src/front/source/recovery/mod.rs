//! Gets a CUDA or HIP file through clang when only its host code is at fault. Start at [`compile`].
//!
//! Clang parses the whole file to compile the device's half, so a missing profiler would cost every kernel. Each round
//! here compiles, and answers the errors: a missing header becomes an empty one, an undeclared name gets a
//! [stand-in](stand_ins), and a statement that still fails is [cut out](edits).
//!
//! None of that may change device code, and raddle's rough reading of C++ is not trusted to see to it:
//! - Stand-ins, and the call that takes the place of a statement, are `__host__`, so clang refuses them in device code.
//! - The file is compiled with stand-ins of two sizes, and the IR must be the same. That catches their use as types.
//! - A declaration is cut out only if nothing in it, or in the macros that it names, marks device code.
//! - A missing header of the project's own is passed over only if the IR is the same when it defines every macro
//!   that the project tests. That any other defines none of them is printed as an assumption.

mod chevrons;
mod edits;
mod lexer;
mod shared;
mod stand_ins;
mod survey;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;

use self::edits::Edits;
use self::stand_ins::StandIns;
use self::survey::Survey;
use super::clang::{Clang, Invocation, Run};
use super::diagnostics::{Diagnostic, Position};
use super::program::Failure;
use super::toolkit::Toolkit;
use super::{headers, joined};

/// Each missing header takes a round, and so does each link in a chain of errors that follow from one another.
const MOST_ROUNDS: usize = 40;
/// How many errors of host code are shown after those of device code.
const MOST_CAUSES: usize = 4;
/// The two sizes of a stand-in, in bytes.
const SIZES: [usize; 2] = [8, 80];
const HEADER_HELP: &str = "name the header's directory with -I, or a toolkit with CUDA_HOME or ROCM_PATH if it is the vendor's; \
     for NVIDIA's, `pip install nvidia-cuda-runtime nvidia-cuda-crt nvidia-cuda-cccl` is enough";

#[derive(Clone, Copy)]
pub enum Headers<'a> {
    /// A header that the `alternative` has is not passed over.
    Own {
        alternative: Option<&'a Toolkit>,
    },
    Toolkit(&'a Toolkit),
}

pub struct Recovered {
    pub ir: Vec<u8>,
    pub assumptions: Vec<String>,
    /// The host's half uses names that are not declared.
    pub has_undeclared: bool,
    /// Kernels that may have gone with the host code that launched them.
    pub warnings: Vec<String>,
    /// The names in the conditional directives of the user's files.
    pub tested_macros: BTreeSet<String>,
}

pub struct Refusal {
    pub failure: Failure,
    /// Clang is older than the architecture.
    pub is_of_architecture: bool,
    pub is_in_system_header: bool,
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self { failure, is_of_architecture: false, is_in_system_header: false }
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        Failure::from(error).into()
    }
}

struct MissingHeader {
    name: String,
    /// It is named in quotes, as a project names its own, and is of no known library.
    is_own: bool,
    error: Diagnostic,
}

struct Recovery<'a> {
    clang: &'a Clang<'a>,
    base: Invocation,
    headers: Headers<'a>,
    /// Names of raddle's own headers that the file defines itself.
    hidden: Vec<String>,
    has_standard_headers: bool,
    missing: Vec<MissingHeader>,
    stand_ins: StandIns,
    edits: Edits<'a>,
    /// The errors that were answered with a stand-in, which say more than those that the stand-in leads to.
    undeclared: Vec<Diagnostic>,
}

pub fn compile<'a>(clang: &'a Clang<'a>, base: Invocation, headers: Headers<'a>) -> Result<Recovered, Refusal> {
    let mut recovery = Recovery {
        clang,
        base,
        headers,
        hidden: Vec::new(),
        has_standard_headers: matches!(headers, Headers::Toolkit(_)),
        missing: Vec::new(),
        stand_ins: StandIns::default(),
        edits: Edits::new(clang.job),
        undeclared: Vec::new(),
    };
    let mut rounds = 1..MOST_ROUNDS;
    loop {
        let Run { ir, user_files } = recovery.run(SIZES[0], "")?;
        let survey = Survey::of(clang.job, &user_files);
        match ir {
            Ok(ir) => return recovery.verify(ir, survey),
            Err(errors) if rounds.next().is_some() => recovery.answer(&errors, &survey)?,
            Err(errors) => return Err(recovery.refuse(&errors, &survey)),
        }
    }
}

impl Recovery<'_> {
    /// `guessed` is the text of each missing header of the project's own.
    fn run(&self, stand_in_bytes: usize, guessed: &str) -> Result<Run, Failure> {
        let scratch = self.clang.job.scratch;
        let mut invocation = self.base.clone();
        invocation.prelude += &self.runtime();
        if !self.missing.is_empty() {
            let directory = tempfile::Builder::new().prefix("missing").tempdir_in(scratch)?.keep();
            for MissingHeader { name, is_own, .. } in &self.missing {
                headers::write(&directory.join(name), if *is_own { guessed } else { "" })?;
            }
            invocation.add([joined("-idirafter", directory)]);
        }
        if !self.stand_ins.is_empty() || !self.edits.is_empty() {
            invocation.prelude += &format!("#define __RADDLE_STAND_IN_BYTES {stand_in_bytes}\n");
            invocation.prelude += &self.stand_ins.declarations(self.own_runtime());
            invocation.add(self.edits.write()?);
        }
        self.clang.run(&invocation)
    }

    /// The prefix of the runtime's functions, where the host's half gets them from raddle's own headers.
    fn own_runtime(&self) -> Option<&'static str> {
        let is_own = self.clang.job.options.is_for_host && matches!(self.headers, Headers::Own { .. });
        is_own.then_some(if self.base.arguments.contains(&"hip".into()) { "hip" } else { "cuda" })
    }

    fn runtime(&self) -> String {
        if let Headers::Toolkit(_) = self.headers {
            return "#include <raddle/toolkit.h>\n".to_owned();
        }
        let renames = self.hidden.iter().map(|name| format!("#define {name} __raddle_hidden_{name}\n")).join("");
        let restores = self.hidden.iter().map(|name| format!("#undef {name}\n")).join("");
        let standard = if self.has_standard_headers { "#include <raddle/implicit.h>\n" } else { "" };
        format!("{renames}#include <raddle/device.h>\n{restores}{standard}")
    }

    /// Changes something for the next round, and tries the least drastic changes first.
    fn answer(&mut self, errors: &[Diagnostic], survey: &Survey) -> Result<(), Refusal> {
        if let Some(error) = errors.iter().find(|error| error.missing_header().is_some()) {
            return self
                .pass_over_header(error)
                .ok_or_else(|| self.clang.failure(std::slice::from_ref(error)).with_help(HEADER_HELP).into());
        }
        if errors.iter().any(|error| error.position.is_none()) {
            return Err(self.refuse(errors, survey));
        }
        if self.edits.close_up_chevrons(errors)
            || self.hide_clashing_names(errors)
            || !std::mem::replace(&mut self.has_standard_headers, true)
        {
            return Ok(());
        }
        let (shared, errors): (Vec<_>, Vec<_>) = errors.iter().cloned().partition(shared::is_constructed);
        let unmended = shared.into_iter().filter(|error| !self.edits.leave_unconstructed(error));
        let fatal = unmended
            .collect_vec()
            .into_iter()
            .chain(errors.iter().filter(|error| self.edits.is_in_device_code(error, survey)).cloned());
        let fatal = fatal.collect_vec();
        if !fatal.is_empty() {
            // An error in a constant or a type that device code uses is the cause, and comes earlier.
            let earlier = errors.iter().take_while(|error| error.text != fatal[0].text).take(MOST_CAUSES);
            return Err(self.refuse(&fatal.iter().chain(earlier).cloned().collect_vec(), survey));
        }
        let undeclared = errors.iter().filter(|error| self.stand_ins.declare(error, self.edits.following(error)));
        let undeclared = undeclared.cloned().collect_vec();
        // The other errors may only follow from the names that were missing.
        if !undeclared.is_empty() {
            self.undeclared.extend(undeclared);
            return Ok(());
        }
        self.edits.cut_out(&errors, survey).map_err(|error| self.refuse(&[error], survey))
    }

    fn pass_over_header(&mut self, error: &Diagnostic) -> Option<()> {
        let name = error.missing_header()?;
        let path = Path::new(name);
        let is_plain = path.components().all(|part| matches!(part, Component::Normal(_)));
        let is_device_code = path.extension().is_some_and(|it| it == "cuh" || it == "cu" || it == "hip");
        let is_in_toolkit = matches!(self.headers, Headers::Own { alternative: Some(toolkit) } if toolkit.has(name));
        // Clang goes on with a header that it finds beside the file, though angle brackets do not look there.
        let is_misnamed = error.message.contains("use \"quotes\"");
        let is_known = self.missing.iter().any(|header| header.name == name);
        if !is_plain || is_device_code || is_in_toolkit || is_misnamed || is_known {
            return None;
        }
        // A header that an option names is in no file, and is meant to configure the code.
        let is_own = !self.edits.following(error)?.starts_with('<') && !headers::is_of_host_library(name);
        self.missing.push(MissingHeader { name: name.to_owned(), is_own, error: error.clone() });
        Some(())
    }

    /// raddle's headers declare more than any one toolkit does, so a file's own definition of a name wins.
    fn hide_clashing_names(&mut self, errors: &[Diagnostic]) -> bool {
        const SIGNS: &[&str] = &["redefinition", "overload", "conflicting types", "declaration of"];
        if let Headers::Toolkit(_) = self.headers {
            return false;
        }
        let own = self.clang.job.scratch.join("raddle").to_string_lossy().into_owned();
        let is_clash = |error: &&Diagnostic| {
            let is_with_ours = error.text.contains(&own) || error.text.contains("__clang_");
            is_with_ours && !error.message.contains("stand_in") && SIGNS.iter().any(|it| error.message.contains(it))
        };
        let names = errors.iter().filter(is_clash).filter_map(|error| self.edits.following(error));
        let names = names.map(|rest| rest.chars().take_while(|&it| it.is_ascii_alphanumeric() || it == '_').collect());
        let is_new = |name: &String| !name.is_empty() && name != "operator" && !self.hidden.contains(name);
        let new = names.filter(is_new).unique().collect_vec();
        self.hidden.extend_from_slice(&new);
        !new.is_empty()
    }

    /// Shows that device code is what it would be with the real headers.
    fn verify(self, ir: Vec<u8>, survey: Survey) -> Result<Recovered, Refusal> {
        let is_for_host = self.clang.job.options.is_for_host;
        // A statement that is cut out may be the one that sets a launch's size.
        if is_for_host && self.edits.has_stand_ins() {
            let causes = self.undeclared.iter().cloned().chain(self.edits.causes()).collect();
            return Err(self.clang.failure(&self.with_missing_headers(causes)).into());
        }
        let is_same = |bytes, guessed: &str| {
            Ok::<_, Failure>(
                self.run(bytes, guessed)?.ir.is_ok_and(|other| meaningful_lines(&other) == meaningful_lines(&ir)),
            )
        };
        if !is_for_host && (!self.stand_ins.is_empty() || self.edits.has_stand_ins()) && !is_same(SIZES[1], "")? {
            let causes = self.undeclared.iter().cloned().chain(self.edits.causes()).collect_vec();
            let help = "device code depends on one of these, so it cannot be passed over";
            return Err(self.clang.failure(&self.with_missing_headers(causes)).with_help(help).into());
        }
        let guessed = survey.open_macros().map(|name| format!("#ifndef {name}\n#define {name} 2\n#endif\n")).join("");
        let own = self.missing.iter().filter(|it| it.is_own).map(|it| it.error.clone()).collect_vec();
        if !own.is_empty() && !guessed.is_empty() && !is_same(SIZES[0], &guessed)? {
            let help = format!("it may define a macro that device code tests; {HEADER_HELP}");
            return Err(self.clang.failure(&own).with_help(&help).into());
        }
        let names = self.missing.iter().map(|header| &header.name).join(", ");
        let half = if is_for_host { "host" } else { "device" };
        let assumption = (!names.is_empty()).then(|| format!("{half} code needs nothing from the missing {names}"));
        let undeclared = Some(self.stand_ins.names().join(", ")).filter(|names| is_for_host && !names.is_empty());
        let undeclared =
            undeclared.map(|names| format!("no launch is made by the undeclared {names}, or depends on their sizes"));
        Ok(Recovered {
            ir,
            has_undeclared: undeclared.is_some(),
            assumptions: assumption.into_iter().chain(undeclared).collect(),
            warnings: self.edits.lost_launches().iter().map(lost_launch).collect(),
            tested_macros: survey.into_tested_macros(),
        })
    }

    fn refuse(&self, errors: &[Diagnostic], survey: &Survey) -> Refusal {
        let line = |error: &Diagnostic| error.position.clone().map(|it| (it.file, it.line));
        let first_form = |error: &Diagnostic| {
            let error = self.edits.cause_of(error).unwrap_or(error);
            self.undeclared.iter().find(|first| line(first) == line(error)).unwrap_or(error).clone()
        };
        let mut failure = self.clang.failure(&self.with_missing_headers(errors.iter().map(first_form).collect()));
        if !self.missing.is_empty() {
            failure = failure.with_help(HEADER_HELP);
        }
        let says = |words: &str| errors.iter().any(|error| error.message.contains(words));
        let is_outside = |error: &Diagnostic| error.position.as_ref().is_some_and(|it| !survey.has_file(&it.file));
        Refusal {
            failure,
            is_of_architecture: says("unsupported CUDA gpu architecture") || says("does not support target"),
            is_in_system_header: errors.iter().any(is_outside),
        }
    }

    fn with_missing_headers(&self, errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
        self.missing.iter().map(|header| header.error.clone()).chain(errors).collect()
    }
}

/// Inline assembly carries its offset in the compiler's whole input, which any change to a header moves.
fn meaningful_lines(ir: &[u8]) -> Vec<String> {
    let ir = String::from_utf8_lossy(ir);
    let offsets: BTreeSet<_> = ir.split("!srcloc ").skip(1).filter_map(|rest| rest.split([',', '\n']).next()).collect();
    let is_offset = |line: &&str| line.split_once(" = !{i64 ").is_some_and(|(node, _)| offsets.contains(node));
    ir.lines().filter(|line| !is_offset(line)).map(str::to_owned).collect()
}

fn lost_launch(Position { file, line, .. }: &Position) -> String {
    format!("host code at {file}:{line} does not compile, so a template kernel that only it launches is not checked")
}

/// The path under which the user's text of a file is found, which for the main file may be a copy.
fn contents(job: &super::Job<'_>, file: &str) -> Option<(PathBuf, Vec<u8>)> {
    let (path, mut bytes) = match file == job.name {
        true if job.bytes.contains(&0) => (job.path.clone(), crate::text::decode(job.bytes).into_bytes()),
        true => (job.path.clone(), job.bytes.to_vec()),
        false => (file.into(), std::fs::read(file).ok()?),
    };
    // Clang counts a byte-order mark in the columns of the first line, and takes none after it.
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes[..3].fill(b' ');
    }
    Some((path, bytes))
}
