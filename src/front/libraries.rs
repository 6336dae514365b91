//! Tells the files that come with a compiler or a system from the user's own, by their paths.

/// Parts of the paths of the headers that come with compilers.
const COMPILERS: &[&str] =
    &["__nv_", "__clang_", "/cuda/include/", "/cuda-", "/nvidia/cu", "/targets/", "/triton/language/"];

/// Those of the other libraries that are installed, and of raddle's own headers.
const INSTALLED: &[&str] =
    &["<raddle>", "/usr/include/", "/usr/lib/", "/include/c++/", "/lib/clang/", "/opt/rocm", "/site-packages/"];

pub fn comes_with_compiler(file: &str) -> bool {
    COMPILERS.iter().any(|part| file.contains(part))
}

/// The calls inside a library are no part of a chain that the user could act on.
pub fn is_library(file: &str) -> bool {
    comes_with_compiler(file) || INSTALLED.iter().any(|part| file.contains(part))
}
