//! Finds the headers of an installed CUDA or ROCm toolkit, or of NVIDIA's pip packages.

use std::env;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Compile;

pub struct Vendor {
    /// The header by which its include directory is known.
    landmark: &'static str,
    /// The clang option and the environment variables that name its root.
    option: &'static str,
    variables: &'static [&'static str],
    /// Its compiler, which lies in `bin` under the root.
    compiler: &'static str,
    usual_root: &'static str,
    /// Includes its runtime by way of the header of clang's that adapts it.
    pub prelude: &'static str,
}

pub const NVIDIA: Vendor = Vendor {
    landmark: "cuda_runtime.h",
    option: "--cuda-path=",
    variables: &["CUDA_HOME", "CUDA_PATH"],
    compiler: "nvcc",
    usual_root: "/usr/local/cuda",
    prelude: "#include <raddle/relaxed.h>\n#include <__clang_cuda_runtime_wrapper.h>\n",
};

pub const AMD: Vendor = Vendor {
    landmark: "hip/hip_runtime.h",
    option: "--rocm-path=",
    variables: &["ROCM_PATH", "HIP_PATH"],
    compiler: "hipcc",
    usual_root: "/opt/rocm",
    prelude: "#include <__clang_hip_runtime_wrapper.h>\n#include <hip/hip_runtime.h>\n",
};

impl Vendor {
    /// The include directories of the toolkit that the options ask for.
    pub fn requested(&self, options: &Compile) -> Option<Vec<PathBuf>> {
        let roots = options.arguments.iter().filter_map(|argument| argument.strip_prefix(self.option));
        self.first(roots.map(|root| Path::new(root).join("include")).chain(options.includes.iter().cloned()))
    }

    /// The include directories of the toolkit that this machine has.
    pub fn installed(&self) -> Option<Vec<PathBuf>> {
        let programs = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect_vec();
        let compilers = programs.iter().filter_map(|directory| directory.join(self.compiler).canonicalize().ok());
        let roots = itertools::chain!(
            self.variables.iter().filter_map(env::var_os).map(PathBuf::from),
            compilers.filter_map(|compiler| Some(compiler.parent()?.parent()?.into())),
            [self.usual_root.into()],
            programs.iter().filter_map(|directory| directory.parent()).flat_map(pip_packages),
        );
        self.first(roots.map(|root| root.join("include")))
    }

    fn first(&self, mut candidates: impl Iterator<Item = PathBuf>) -> Option<Vec<PathBuf>> {
        let found = candidates.find(|directory| directory.join(self.landmark).is_file())?;
        // Before CUDA 13, pip gives each library an include directory of its own.
        let packages = found.ancestors().nth(2).filter(|it| it.ends_with("nvidia")).into_iter().flat_map(children);
        let others = packages.map(|package| package.join("include")).chain([found.join("cccl")]);
        Some(std::iter::once(found.clone()).chain(others).filter(|it| it.is_dir()).unique().collect())
    }
}

/// NVIDIA's packages in the Python environment at `prefix`.
fn pip_packages(prefix: &Path) -> Vec<PathBuf> {
    let is_python = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python"));
    let pythons = children(&prefix.join("lib")).into_iter().filter(is_python);
    let sites = pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.join(site)));
    sites.flat_map(|site| children(&site.join("nvidia"))).collect()
}

fn children(directory: &Path) -> Vec<PathBuf> {
    directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).sorted().collect()
}
