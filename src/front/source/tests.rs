//! What needs no compiler. The kernels under `tests/files/source`, and `tests/cli/builds.rs`, test the rest.

use std::path::Path;

use super::architecture::Architecture;
use super::headers::write;
use super::program::{CLANG, newest};
use super::toolkit::{NVIDIA, Toolkit};
use super::*;

#[test]
fn the_extension_decides_and_then_the_content() {
    let of = |name: &str, text: &[u8]| language(Path::new(name), text, &Compile::default());
    assert_eq!(of("k.CU", b""), Some(Language::Cuda));
    assert_eq!(of("k.cu", b"#include <hip/hip_runtime.h>"), Some(Language::Hip));
    assert_eq!(of("k.cpp", b"__global__ void k() {}"), Some(Language::Cuda));
    assert_eq!(of("k.cpp", b"__global__ void k(int* p) { *p = hipThreadIdx_x; }"), Some(Language::Hip));
    assert_eq!(of("k.cu", b"#define hipMalloc cudaMalloc"), Some(Language::Cuda));
    assert_eq!(of("k.txt", b"kernel void k() {}"), Some(Language::OpenCl));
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
    assert_eq!(newest(CLANG.installed(&path)), Some(root.path().join("b/clang-22")));
    assert_eq!(newest(CLANG.installed(root.path().as_os_str())), None);
}

#[test]
fn a_compiler_that_cannot_run_is_named() {
    let options = Compile { compiler: Some("no/such/clang".into()), ..Compile::default() };
    let error = compile(Path::new("k.cu"), b"__global__ void k() {}", &options, &Cancellation::default()).unwrap_err();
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
    assert_eq!(NVIDIA.requested(&including(&runtime)), Some(Toolkit(vec![runtime, compiler])));
}

#[test]
fn conda_keeps_headers_under_a_target() {
    let root = tempfile::tempdir().unwrap();
    let include = root.path().join("targets/x86_64-linux/include");
    write(&include.join("cuda_runtime.h"), "").unwrap();
    write(&include.join("cuda_runtime_api.h"), "#define CUDART_VERSION  12060\r\n").unwrap();
    let options = Compile { arguments: vec![format!("--cuda-path={}", root.path().display())], ..Compile::default() };
    assert_eq!(NVIDIA.requested(&options).unwrap().release().unwrap().to_string(), "12.6");
}

#[test]
fn an_older_clang_is_told_of_the_nearest_architecture() {
    assert_eq!(Architecture::parse("sm_101f").unwrap().substitutes()[..3], ["sm_101a", "sm_101", "sm_100a"]);
    assert_eq!(Architecture::parse("sm_88").unwrap().substitutes()[0], "sm_87");
    assert!(Architecture::parse("sm_81").unwrap().substitutes().is_empty());
}

#[test]
fn the_cache_drops_what_was_used_longest_ago() {
    let root = tempfile::tempdir().unwrap();
    for (name, age) in [("old.raddle-ir", 30), ("new.raddle-ir", 10), ("notes.txt", 50)] {
        write(&root.path().join(name), "1234").unwrap();
        let time = std::time::SystemTime::now() - std::time::Duration::from_secs(age);
        std::fs::File::open(root.path().join(name)).unwrap().set_modified(time).unwrap();
    }
    cache::evict(root.path(), 6).unwrap();
    assert_eq!(
        ["old.raddle-ir", "new.raddle-ir", "notes.txt"].map(|it| root.path().join(it).exists()),
        [false, true, true]
    );
}
