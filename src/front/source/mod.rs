//! Runs the program that turns source or bitcode into IR: clang, glslang or llvm-dis. Start at [`compile`].
//!
//! Nothing is optimised, so the IR has exactly the accesses of the source. All that is written goes into one
//! temporary directory.

mod clang;
mod glslang;
mod headers;
mod program;
#[cfg(test)]
mod tests;
mod toolkit;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use self::clang::Dialect;
use self::program::{Failure, LLVM_DIS};
use crate::text::{ReadError, decode};

/// How to compile source files.
#[derive(Clone, Debug, Default)]
pub struct Compile {
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub includes: Vec<PathBuf>,
    /// Passed on as they are.
    pub arguments: Vec<String>,
    /// The program to run in place of the newest on the path.
    pub compiler: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Language {
    Bitcode,
    C(Dialect),
    Glsl,
    Hlsl,
}

/// One file to compile.
struct Job<'a> {
    /// Spelt so that no program takes it for an option.
    path: PathBuf,
    options: &'a Compile,
    scratch: &'a Path,
}

/// Gives the IR, or `None` if the file is neither source nor bitcode.
pub fn compile(path: &Path, bytes: &[u8], options: &Compile) -> Result<Option<Vec<u8>>, ReadError> {
    let Some(language) = language(path, bytes) else { return Ok(None) };
    let ir = tempfile::tempdir().map_err(Failure::from).and_then(|scratch| {
        let job = Job { path: readable(path, bytes, language, scratch.path())?, options, scratch: scratch.path() };
        let ir = match language {
            Language::Bitcode => LLVM_DIS.find(options)?.run([job.path.as_os_str(), "-o".as_ref(), "-".as_ref()]),
            Language::C(dialect) => clang::compile(&job, dialect),
            Language::Glsl | Language::Hlsl => glslang::compile(&job, language == Language::Hlsl),
        };
        ir.map_err(|failure| failure.hiding(scratch.path()))
    });
    ir.map(Some).map_err(|failure| failure.into_error(&path.to_string_lossy()))
}

fn language(path: &Path, bytes: &[u8]) -> Option<Language> {
    if bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b") {
        return Some(Language::Bitcode);
    }
    let (text, extension) = (decode(bytes), path.extension().unwrap_or_default().to_ascii_lowercase());
    let device = if text.contains("hip/hip_runtime.h") { Dialect::Hip } else { Dialect::Cuda };
    Some(match extension.to_str().unwrap_or_default() {
        "cu" | "cuh" => Language::C(device),
        "hip" => Language::C(Dialect::Hip),
        "cl" => Language::C(Dialect::OpenCl),
        "clcpp" => Language::C(Dialect::OpenClCpp),
        "comp" | "glsl" => Language::Glsl,
        "hlsl" => Language::Hlsl,
        _ if text.contains("__global__") => Language::C(device),
        _ if text.contains("__kernel") || text.contains("kernel void") => Language::C(Dialect::OpenCl),
        _ if text.contains("#version") && text.contains("local_size") => Language::Glsl,
        _ => return None,
    })
}

/// A path from which a compiler gets these bytes. A pipe is empty by now, and no compiler reads UTF-16.
fn readable(path: &Path, bytes: &[u8], language: Language, scratch: &Path) -> std::io::Result<PathBuf> {
    let is_text = language != Language::Bitcode;
    if path.is_file() && !(is_text && bytes.contains(&0)) {
        let looks_like_option = path.to_string_lossy().starts_with(['-', '@']);
        return Ok(if looks_like_option { Path::new(".").join(path) } else { path.into() });
    }
    let copy = scratch.join("input");
    let name = path.to_string_lossy();
    let text = match language {
        Language::Bitcode => return std::fs::write(&copy, bytes).map(|()| copy),
        Language::C(_) => format!("#line 1 \"{}\"\n{}", name.escape_default(), decode(bytes)),
        Language::Glsl | Language::Hlsl => decode(bytes),
    };
    std::fs::write(&copy, text).map(|()| copy)
}

impl Job<'_> {
    /// `-D`, `-I` and the user's own arguments, which come last so that they win.
    fn user_arguments(&self) -> Vec<OsString> {
        let defines = self.options.defines.iter().map(|define| joined("-D", define));
        let includes = self.options.includes.iter().map(|directory| joined("-I", directory));
        defines.chain(includes).chain(self.options.arguments.iter().map(OsString::from)).collect()
    }

    fn has_argument(&self, prefixes: &[&str]) -> bool {
        self.options.arguments.iter().any(|argument| prefixes.iter().any(|prefix| argument.starts_with(prefix)))
    }
}

fn joined(option: &str, value: impl AsRef<std::ffi::OsStr>) -> OsString {
    [option.as_ref(), value.as_ref()].into_iter().collect()
}
