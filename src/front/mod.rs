//! From the bytes of a file to one flow graph per kernel. Each format has a folder. Start at [`read`].

mod assembly;
mod document;
#[cfg(test)]
mod fuzz;
mod label;
mod llvm;
mod mlir;
mod ptx;
mod rad;
mod source;
mod spirv;

use std::path::Path;

pub use mlir::{has_earlier_form, supported as mlir_operations};
pub use rad::recognises as is_model;
pub use source::Compile;

use crate::flow::Graph;
use crate::text::{ReadError, decode};

/// A kernel that has been found but not yet translated, so that one of many can be picked cheaply.
pub struct Entry {
    /// As in the source: demangled, with template arguments and without parameters.
    pub name: String,
    /// As in the input.
    pub symbol: String,
    pub translate: Box<dyn Fn() -> Result<Graph, ReadError> + Send + Sync>,
}

type Reader = fn(&str, String) -> Result<Vec<Entry>, ReadError>;

struct Format {
    /// They pick files out of a directory. What a file is, its content decides, since people rename files.
    extensions: &'static [&'static str],
    recognises: fn(&str) -> bool,
    read: Reader,
}

const TEXT_FORMATS: &[Format] = &[
    Format { extensions: &["rad"], recognises: rad::recognises, read: rad::read },
    Format { extensions: &["spvasm"], recognises: spirv::is_assembly, read: spirv::read_assembly },
    Format { extensions: &["ll", "llir"], recognises: llvm::recognises, read: llvm::read },
    Format { extensions: &["ptx"], recognises: ptx::recognises, read: ptx::read },
    Format { extensions: &["mlir", "ttir", "ttgir"], recognises: mlir::recognises, read: mlir::read },
    Format { extensions: &["wgsl"], recognises: spirv::is_wgsl, read: spirv::read_wgsl },
];
const BINARY_EXTENSIONS: &[&str] = &["bc", "spv"];
const SOURCE_EXTENSIONS: &[&str] = &["cu", "hip", "cl", "comp"];

/// Finds the kernels of a file, of which there is at least one. Source and bitcode are compiled first.
pub fn read(path: &Path, bytes: &[u8], compile: &Compile) -> Result<Vec<Entry>, ReadError> {
    let entries = read_any(path, bytes, compile)?;
    if entries.is_empty() {
        return Err(ReadError::new(&path.to_string_lossy(), "it holds no kernel")
            .with_help("only entry points are checked; is this the host's half of the compiler's output?"));
    }
    Ok(entries)
}

/// As [`read`], for a file that need not hold a kernel.
pub fn find(path: &Path, bytes: &[u8], compile: &Compile) -> Result<Vec<Entry>, ReadError> {
    if bytes.trim_ascii().is_empty() { Ok(Vec::new()) } else { read_any(path, bytes, compile) }
}

fn read_any(path: &Path, bytes: &[u8], compile: &Compile) -> Result<Vec<Entry>, ReadError> {
    let file = path.to_string_lossy();
    match read_ir(&file, bytes) {
        Some(entries) => entries,
        None if path.extension().is_some_and(|it| it == "rad") => rad::read(&file, decode(bytes)),
        None => source::compile(path, bytes, compile)?.and_then(|ir| read_ir(&file, &ir)).unwrap_or_else(|| {
            Err(ReadError::new(&file, "this is no format that raddle reads, so no kernel was found")
                .with_help("raddle reads LLVM IR, PTX, SPIR-V, MLIR, Triton IR, its own models, and kernel source"))
        }),
    }
}

fn read_ir(file: &str, bytes: &[u8]) -> Option<Result<Vec<Entry>, ReadError>> {
    if spirv::is_binary(bytes) {
        return Some(spirv::read_binary(file, bytes));
    }
    let text = decode(bytes);
    if text.trim().is_empty() {
        return Some(Err(ReadError::new(file, "the file is empty")));
    }
    let format = TEXT_FORMATS.iter().find(|format| (format.recognises)(&text))?;
    Some((format.read)(file, text))
}

/// Whether the extension is that of a file which can hold kernels.
pub fn is_named_as_input(path: &Path) -> bool {
    let text = TEXT_FORMATS.iter().map(|format| format.extensions);
    text.chain([BINARY_EXTENSIONS, SOURCE_EXTENSIONS]).any(|extensions| has_extension(path, extensions))
}

pub fn is_named_as_source(path: &Path) -> bool {
    has_extension(path, SOURCE_EXTENSIONS)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// The name that a C++ symbol has in the source, without its parameters.
pub fn demangle(symbol: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let parsed = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
    parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok()).unwrap_or_else(|| symbol.to_owned())
}
