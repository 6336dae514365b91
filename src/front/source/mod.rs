//! Runs the program that turns a file into IR: clang, nvcc, glslang, llvm-dis or cuobjdump. Start at [`compile`].
//!
//! Only nvcc optimises, so the IR otherwise has exactly the accesses of the source. Apart from the [`cache`], all that
//! is written goes into one temporary directory.

mod architecture;
mod cache;
mod clang;
mod cuobjdump;
mod dependencies;
mod device;
mod diagnostics;
mod glslang;
mod headers;
mod host;
mod nvcc;
mod opencl;
mod options;
mod program;
mod recovery;
mod runtime_bodies;
#[cfg(test)]
mod tests;
mod toolkit;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub use self::cuobjdump::is_binary;
use self::dependencies::Dependencies;
pub use self::options::{Build, Compile, Driver, Language};
use self::program::{Failure, LLVM_DIS};
pub use self::toolkit::{Release, nvcc_release};
use crate::budget::Cancellation;
use crate::text::{ReadError, decode};

/// The IR that a program made, and what a report must say of how it was made.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Compiled {
    #[serde(skip)]
    pub ir: Vec<u8>,
    /// Which of a binary's modules it is.
    pub member: Option<String>,
    pub provenance: Provenance,
    /// The toolkit's include directories, whose kernels are not the user's.
    pub toolkit: Vec<PathBuf>,
    /// Other headers might give more: kernels, or the meaning of names in the host's half.
    #[serde(skip)]
    pub is_incomplete: bool,
}

/// How a kernel came to be IR.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Provenance {
    /// The GPUs that it was compiled for. There are several once equal kernels are merged.
    pub architectures: Vec<String>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    /// Macros and include directories had a meaning for it.
    pub is_preprocessed: bool,
}

/// One file to compile.
struct Job<'a> {
    /// Where a program finds the contents, spelt so that none takes it for an option.
    path: PathBuf,
    /// What the compiler calls the file.
    name: String,
    bytes: &'a [u8],
    options: &'a Compile,
    scratch: &'a Path,
    cancellation: &'a Cancellation,
    dependencies: Dependencies,
}

/// Gives the IR, or `None` if the file is neither source nor bitcode.
pub fn compile(
    path: &Path,
    bytes: &[u8],
    options: &Compile,
    cancellation: &Cancellation,
) -> Result<Option<Compiled>, ReadError> {
    let Some(language) = language(path, bytes, options) else { return Ok(None) };
    let slot = cache::Slot::of(path, language, options);
    if let Some(compiled) = slot.as_ref().and_then(|slot| slot.load(bytes)) {
        return Ok(Some(compiled));
    }
    in_scratch(path, cancellation, |scratch| {
        let job = Job::new(path, bytes, language, options, scratch, cancellation)?;
        let mut compiled = match language {
            Language::Bitcode => disassemble(&job),
            Language::Cuda | Language::Hip if options.is_for_host => host::compile(&job, language),
            Language::Cuda | Language::Hip => device::compile(&job, language),
            Language::OpenCl | Language::OpenClCpp => opencl::compile(&job, language),
            Language::Glsl | Language::Hlsl => glslang::compile(&job, language),
        }?;
        compiled.provenance.is_preprocessed = language != Language::Bitcode;
        // What is left when a better attempt was cancelled must not outlast the time limit.
        if let (Some(slot), Ok(())) = (slot, cancellation.check())
            && let Some(stamps) = job.dependencies.stamps(scratch)
        {
            slot.store(bytes, stamps, &compiled);
        }
        Ok(Some(compiled))
    })
}

/// The PTX modules in an object, a library, a program or a fat binary.
pub fn extract(path: &Path, options: &Compile, cancellation: &Cancellation) -> Result<Vec<Compiled>, ReadError> {
    in_scratch(path, cancellation, |scratch| cuobjdump::extract(path, options, scratch, cancellation))
}

fn in_scratch<T>(
    path: &Path,
    cancellation: &Cancellation,
    work: impl FnOnce(&Path) -> Result<T, Failure>,
) -> Result<T, ReadError> {
    let result = tempfile::tempdir()
        .map_err(Failure::from)
        .and_then(|scratch| work(scratch.path()).map_err(|failure| failure.hiding(scratch.path())));
    // What a program said before it was stopped is not why it failed.
    let cause = |failure| if cancellation.check().is_err() { Failure::stopped(cancellation) } else { failure };
    result.map_err(|failure| cause(failure).into_error(&path.to_string_lossy()))
}

fn disassemble(job: &Job<'_>) -> Result<Compiled, Failure> {
    let ir = LLVM_DIS.find(job.options)?.run([job.path.as_os_str(), "-o".as_ref(), "-".as_ref()], job)?;
    Ok(Compiled { ir, ..Compiled::default() })
}

fn language(path: &Path, bytes: &[u8], options: &Compile) -> Option<Language> {
    if bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b") {
        return Some(Language::Bitcode);
    }
    if let Some(language) = options.build.as_ref().and_then(|build| build.language) {
        return Some(language);
    }
    let text = decode(bytes);
    let device = if is_hip(path, &text, options) { Language::Hip } else { Language::Cuda };
    match Language::of_extension(path) {
        Some(Language::Cuda) => Some(device),
        Some(language) => Some(language),
        None if text.contains("__global__") => Some(device),
        None if text.contains("__kernel") || text.contains("kernel void") => Some(Language::OpenCl),
        None => (text.contains("#version") && text.contains("local_size")).then_some(Language::Glsl),
    }
}

/// A file may get HIP's header under a condition or through one of its own, and then the architecture or the extension decides.
fn is_hip(path: &Path, text: &str, options: &Compile) -> bool {
    let directives = text.lines().filter_map(|line| Some(line.trim_start().strip_prefix('#')?.trim_start()));
    let mut depth = 0;
    let mut inclusions = directives.filter_map(|directive| {
        depth += i32::from(directive.starts_with("if")) - i32::from(directive.starts_with("endif"));
        directive.contains("hip/hip_runtime.h").then_some(depth)
    });
    const NAMES: [&str; 4] = ["hipLaunchKernel", "hipMalloc", "hipThreadIdx_", "HIP_DYNAMIC_SHARED"];
    match (inclusions.next(), options.architectures.first()) {
        (None, _) if !NAMES.iter().any(|name| text.contains(name)) => false,
        (Some(0), _) => true,
        (_, Some(architecture)) => !architecture.starts_with("sm_"),
        (_, None) => Language::of_extension(path) != Some(Language::Cuda),
    }
}

impl<'a> Job<'a> {
    fn new(
        path: &Path,
        bytes: &'a [u8],
        language: Language,
        options: &'a Compile,
        scratch: &'a Path,
        cancellation: &'a Cancellation,
    ) -> std::io::Result<Self> {
        let looks_like_option = path.to_string_lossy().starts_with(['-', '@']);
        let mut path = if looks_like_option { Path::new(".").join(path) } else { path.into() };
        let name = path.to_string_lossy().into_owned();
        let dependencies = Dependencies::starting_now();
        // A pipe is empty by now, and no compiler reads UTF-16.
        if !path.is_file() || language != Language::Bitcode && bytes.contains(&0) {
            path = scratch.join("input");
            let contents = match language {
                Language::Bitcode => bytes.to_vec(),
                Language::Glsl | Language::Hlsl => decode(bytes).into_bytes(),
                _ => (line_directive(1, &name) + &decode(bytes)).into_bytes(),
            };
            std::fs::write(&path, contents)?;
        }
        Ok(Self { path, name, bytes, options, scratch, cancellation, dependencies })
    }
}

fn line_directive(line: usize, file: &str) -> String {
    format!("#line {line} \"{}\"\n", file.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    [option.as_ref(), value.as_ref()].into_iter().collect()
}
