//! What needs no compiler. The kernels under `tests/files/source` test the rest.

use std::path::Path;

use super::headers::write;
use super::program::CLANG;
use super::toolkit::NVIDIA;
use super::*;

#[test]
fn the_extension_decides_and_then_the_content() {
    let of = |name: &str, text: &[u8]| language(Path::new(name), text);
    assert_eq!(of("k.CU", b""), Some(Language::C(Dialect::Cuda)));
    assert_eq!(of("k.cu", b"#include <hip/hip_runtime.h>"), Some(Language::C(Dialect::Hip)));
    assert_eq!(of("k.cpp", b"__global__ void k() {}"), Some(Language::C(Dialect::Cuda)));
    assert_eq!(of("k.txt", b"kernel void k() {}"), Some(Language::C(Dialect::OpenCl)));
    assert_eq!(of("k.cl", b"BC\xc0\xde"), Some(Language::Bitcode));
    assert_eq!(of("k.cpp", b"int main() {}"), None);
}

#[test]
fn the_newest_release_on_the_path_is_taken() {
    let root = tempfile::tempdir().unwrap();
    for name in ["a/clang-9", "a/clang-format-30", "b/clang-22", "b/clang-14", "c/clang-22"] {
        write(&root.path().join(name), "").unwrap();
    }
    let path = std::env::join_paths(["a", "missing", "b", "c"].map(|name| root.path().join(name))).unwrap();
    assert_eq!(CLANG.newest(&path), Some(root.path().join("b/clang-22")));
    assert_eq!(CLANG.newest(root.path().as_os_str()), None);
}

#[test]
fn a_compiler_that_cannot_run_is_named() {
    let options = Compile { compiler: Some("no/such/clang".into()), ..Compile::default() };
    let error = compile(Path::new("k.cu"), b"__global__ void k() {}", &options).unwrap_err();
    assert!(error.to_string().starts_with("k.cu: no/such/clang could not be run"), "{error}");
}

#[test]
fn a_pip_package_brings_the_headers_of_its_siblings() {
    let root = tempfile::tempdir().unwrap();
    let [runtime, compiler] =
        ["cuda_runtime", "cuda_nvcc"].map(|it| root.path().join("nvidia").join(it).join("include"));
    write(&runtime.join("cuda_runtime.h"), "").unwrap();
    write(&compiler.join("crt/host_config.h"), "").unwrap();
    let including = |directory: &Path| Compile { includes: vec![directory.into()], ..Compile::default() };
    assert_eq!(NVIDIA.requested(&including(&compiler)), None);
    assert_eq!(NVIDIA.requested(&including(&runtime)), Some(vec![runtime, compiler]));
}
