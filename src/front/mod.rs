//! From the bytes of a file to one flow graph per kernel. Each format has a folder. Start at [`read`].

mod assembly;
mod build;
mod document;
#[cfg(test)]
mod fuzz;
mod host;
mod label;
mod libraries;
mod llvm;
mod mlir;
mod ptx;
mod rad;
mod runtime;
mod source;
mod spirv;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use build::{Compilation, read_database};
pub use host::{HostFunction, HostModule};
pub use llvm::ArgumentField;
pub use mlir::{has_earlier_form, supported as mlir_operations};
pub use rad::recognises as is_model;
use source::Compiled;
pub use source::{Compile, Provenance};

use crate::budget::Cancellation;
use crate::flow::Graph;
use crate::text::{ReadError, decode, read_start};

/// A kernel that has been found but not yet translated, so that one of many can be picked cheaply.
pub struct Entry {
    /// As in the source: demangled, with template arguments and without parameters.
    pub name: String,
    /// As in the input.
    pub symbol: String,
    pub translate: Box<dyn Fn() -> Result<Graph, ReadError> + Send + Sync>,
    pub provenance: Arc<Provenance>,
    /// It comes from a toolkit's own headers, as CUB's kernels do.
    pub is_from_toolkit: bool,
    /// Where the host puts each parameter, if it comes from CUDA or HIP source that clang has compiled.
    pub fields: Option<Vec<ArgumentField>>,
    /// The source file that defines it, if the input says.
    defined_in: Option<Arc<str>>,
}

impl Entry {
    fn new(
        name: String,
        symbol: String,
        translate: impl Fn() -> Result<Graph, ReadError> + Send + Sync + 'static,
    ) -> Self {
        let is_from_toolkit = TOOLKIT_NAMESPACES.iter().any(|prefix| symbol.starts_with(prefix));
        let translate = Box::new(translate);
        Self { name, symbol, translate, provenance: Arc::default(), is_from_toolkit, fields: None, defined_in: None }
    }
}

/// As mangled names begin: CUB, Thrust, and their ports to ROCm.
const TOOLKIT_NAMESPACES: &[&str] = &["_ZN3cub", "_ZN6thrust", "_ZN6hipcub", "_ZN7rocprim"];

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

/// Finds the kernels in the contents of a file. Source and bitcode are compiled first, until they are cancelled.
pub fn read(
    path: &Path,
    bytes: &[u8],
    compile: &Compile,
    cancellation: &Cancellation,
) -> Result<Vec<Entry>, ReadError> {
    let file = path.to_string_lossy();
    if let Some(entries) = read_ir(&file, bytes) {
        return Ok(entries?.into_iter().map(|entry| Entry { fields: None, ..entry }).collect());
    }
    if has_extension(path, &["rad"]) {
        return rad::read(&file, decode(bytes));
    }
    let compiled = source::compile(path, bytes, compile, cancellation)?.ok_or_else(|| no_format(&file))?;
    read_compiled(path, compiled)
}

/// Whether a file that is not compiled has host code.
pub fn is_ir_with_host(bytes: &[u8]) -> bool {
    let text = decode(bytes);
    text.contains("gpu.launch") && mlir::recognises(&text)
}

/// Reads the host's half of a file. For CUDA or HIP, `kernels` has the symbol and the fields of each kernel in the other.
pub fn read_host(
    path: &Path,
    bytes: &[u8],
    compile: &Compile,
    kernels: &[(String, Vec<ArgumentField>)],
    cancellation: &Cancellation,
) -> Result<(HostModule, Provenance), ReadError> {
    let file = path.to_string_lossy();
    if kernels.is_empty() {
        return Ok((mlir::read_host(&file, &decode(bytes), &compile.entries)?, Provenance::default()));
    }
    let compile = Compile { is_for_host: true, ..compile.clone() };
    let compiled = source::compile(path, bytes, &compile, cancellation)?.ok_or_else(|| no_format(&file))?;
    Ok((llvm::read_host(&file, decode(&compiled.ir), kernels, &compile.entries)?, compiled.provenance))
}

/// Whether the file is an object, a library, a program or a fat binary, which is for [`read_binary`].
pub fn is_binary(path: &Path) -> bool {
    path.is_file() && source::is_binary(&read_start(path, 8))
}

/// Finds the kernels in the PTX that a binary holds. Libraries can be too large to read into memory.
pub fn read_binary(path: &Path, compile: &Compile, cancellation: &Cancellation) -> Result<Vec<Entry>, ReadError> {
    let modules = source::extract(path, compile, cancellation)?.into_iter().map(|module| read_compiled(path, module));
    Ok(modules.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

fn read_compiled(
    path: &Path,
    Compiled { ir, member, provenance, toolkit, .. }: Compiled,
) -> Result<Vec<Entry>, ReadError> {
    let file = path.to_string_lossy();
    let name = member.map_or_else(|| file.to_string(), |member| format!("{file}({member})"));
    let mut entries = read_ir(&name, &ir).ok_or_else(|| no_format(&file))??;
    if let Some(warning) = provenance.warnings.first().filter(|_| entries.is_empty()) {
        return Err(ReadError::new(&file, format!("no kernel was found, and {warning}")));
    }
    let provenance = Arc::new(provenance);
    let toolkit: Vec<PathBuf> = toolkit.iter().flat_map(|directory| directory.canonicalize()).collect();
    let is_in_toolkit =
        |file: &Path| file.canonicalize().is_ok_and(|file| toolkit.iter().any(|it| file.starts_with(it)));
    for entry in &mut entries {
        entry.provenance = provenance.clone();
        entry.fields.take_if(|_| provenance.architectures.is_empty());
        if let Some(definition) = entry.defined_in.as_deref().map(Path::new) {
            let is_own = definition.canonicalize().ok() == path.canonicalize().ok();
            entry.is_from_toolkit =
                !is_own && (entry.is_from_toolkit || is_in_toolkit(definition) && !is_in_toolkit(path));
        }
    }
    Ok(entries)
}

fn no_format(file: &str) -> ReadError {
    ReadError::new(file, "this is no format that raddle reads, so no kernel was found").with_help(
        "raddle reads LLVM IR, PTX, SPIR-V, MLIR, Triton IR, its own models, kernel source and CUDA binaries",
    )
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

/// Whether there is a file at this path, of a kind that kernels are read from. Query files share a model's extension.
pub fn holds_kernels(path: &Path) -> bool {
    let may_hold_queries = || std::fs::read(path).is_ok_and(|bytes| !is_model(&decode(&bytes)));
    path.is_file() && is_named_as_input(path) && !(has_extension(path, &["rad"]) && may_hold_queries())
}

fn is_named_as_source(path: &Path) -> bool {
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
