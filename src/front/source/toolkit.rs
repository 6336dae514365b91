//! Finds the headers of a CUDA or ROCm toolkit, as its installer, a distribution, conda or pip lays them out.

use std::env;
use std::fmt::{self, Display};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::program::{NVCC, banner, on_path};
use super::{Compile, Driver};

pub struct Vendor {
    /// The header by which its include directory is known.
    landmark: &'static str,
    /// A header that the landmark needs, and that pip puts in a package of its own.
    companion: &'static str,
    /// The clang option and the environment variables that name its root.
    option: &'static str,
    variables: &'static [&'static str],
    /// Its compiler, which lies in `bin` under the root.
    compiler: &'static str,
    /// Patterns for where installers and distributions put it.
    usual_roots: &'static [&'static str],
}

pub const NVIDIA: Vendor = Vendor {
    landmark: "cuda_runtime.h",
    companion: "crt/host_config.h",
    option: "--cuda-path=",
    variables: &["CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"],
    compiler: "nvcc",
    usual_roots: &["/usr/local/cuda", "/opt/cuda", "/usr/local/cuda-*", "/usr/lib/cuda", "/usr"],
};

pub const AMD: Vendor = Vendor {
    landmark: "hip/hip_runtime.h",
    companion: "hip/hip_version.h",
    option: "--rocm-path=",
    variables: &["ROCM_PATH", "HIP_PATH"],
    compiler: "hipcc",
    usual_roots: &["/opt/rocm", "/opt/rocm-*", "/usr"],
};

/// The include directories of one toolkit, of which the first has the runtime's headers.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Toolkit(pub Vec<PathBuf>);

/// A release of CUDA.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Release {
    pub major: u32,
    pub minor: u32,
    pub build: u32,
}

impl Vendor {
    /// The toolkit that the options ask for.
    pub fn requested(&self, options: &Compile) -> Option<Toolkit> {
        let roots = options.values_of(self.option).into_iter().rev().flat_map(|root| include_directories(root.into()));
        self.best(roots.chain(options.include_directories()))
    }

    /// The toolkit of the build's compiler, or else the one that this machine has.
    pub fn installed(&self, options: &Compile) -> Option<Toolkit> {
        let named = |variables: &'static [&str]| variables.iter().filter_map(env::var_os).map(PathBuf::from);
        let listed = |variable| env::split_paths(&env::var_os(variable).unwrap_or_default()).collect_vec();
        let of_build = options.build.as_ref().and_then(|_| nvcc_of(options));
        let prefixes = named(&["VIRTUAL_ENV", "CONDA_PREFIX"])
            .chain(listed("PATH").iter().flat_map(|directory| python_prefixes(directory)))
            .chain(env::home_dir().map(|home| home.join(".local")))
            .unique()
            .collect_vec();
        let sites = prefixes.iter().flat_map(|prefix| matching(prefix, "lib/python3*/*-packages"));
        let roots = itertools::chain!(
            of_build.and_then(|compiler| root_of(&compiler)),
            named(self.variables),
            on_path(self.compiler.as_ref()).and_then(|compiler| root_of(&compiler)),
            self.usual_roots.iter().flat_map(|pattern| matching(Path::new("/"), &pattern[1..])),
            listed("PYTHONPATH").into_iter().chain(sites).flat_map(|site| matching(&site, "nvidia/*")),
            prefixes.iter().cloned(),
        );
        self.best(roots.flat_map(include_directories))
    }

    /// The first whole toolkit, or else the first part of one, whose errors will say what it lacks.
    fn best(&self, directories: impl Iterator<Item = PathBuf>) -> Option<Toolkit> {
        let toolkits = directories.filter(|directory| directory.join(self.landmark).is_file()).map(Toolkit::around);
        toolkits.into_iter().find_or_first(|toolkit| toolkit.has(self.companion))
    }
}

impl Toolkit {
    fn around(runtime: PathBuf) -> Self {
        // Before CUDA 13, pip gives each library an include directory of its own.
        let pip = runtime.ancestors().nth(2).filter(|directory| directory.ends_with("nvidia"));
        let is_sibling = |directory: &PathBuf| !directory.join(NVIDIA.landmark).is_file();
        let siblings = pip.into_iter().flat_map(|pip| matching(pip, "*/include")).filter(is_sibling).collect_vec();
        let all = [runtime.clone(), runtime.join("cccl")].into_iter().chain(siblings);
        Self(all.filter(|directory| directory.is_dir()).collect())
    }

    pub fn has(&self, header: &str) -> bool {
        self.0.iter().any(|directory| directory.join(header).is_file())
    }

    /// The headers do not say which build of the compiler they came with.
    pub fn release(&self) -> Option<Release> {
        let lines = BufReader::new(File::open(self.0[0].join("cuda_runtime_api.h")).ok()?).split(b'\n');
        let version: u32 = lines
            .map_while(Result::ok)
            .find_map(|line| str::from_utf8(line.strip_prefix(b"#define CUDART_VERSION")?).ok()?.trim().parse().ok())?;
        Some(Release { major: version / 1000, minor: version % 1000 / 10, build: 0 })
    }
}

impl Release {
    /// What raddle's own headers stand for where there is no nvcc to follow.
    pub const DEFAULT: Self = Self { major: 12, minor: 9, build: 86 };

    /// As `CUDART_VERSION` has it.
    pub fn number(self) -> u32 {
        self.major * 1000 + self.minor * 10
    }
}

impl Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The nvcc that the file is built with: that of its entry in a database, or else the user's.
pub fn nvcc_of(options: &Compile) -> Option<PathBuf> {
    match options.build.as_ref().map(|build| &build.driver) {
        Some(Driver::Nvcc(program)) => on_path(program).filter(|program| program.is_file()),
        _ => None,
    }
    .or_else(|| Some(NVCC.find(options).ok()?.0))
}

/// A database may come from anywhere, so a program that only it names is not run: its headers tell its release.
pub fn nvcc_release(options: &Compile) -> Release {
    let release = nvcc_of(options).and_then(|program| {
        let is_users = NVCC.find(options).is_ok_and(|users| users.0.canonicalize().ok() == program.canonicalize().ok());
        let reported = is_users.then(|| parse_release(&banner(&program)?)).flatten();
        reported.or_else(|| NVIDIA.best(include_directories(root_of(&program)?).into_iter())?.release())
    });
    release.unwrap_or(Release::DEFAULT)
}

/// From `Cuda compilation tools, release 12.9, V12.9.86`.
fn parse_release(banner: &str) -> Option<Release> {
    let numbers = banner.split_once(", V")?.1.split_whitespace().next()?.split('.');
    let (major, minor, build) = numbers.map_while(|number| number.parse().ok()).collect_tuple()?;
    Some(Release { major, minor, build })
}

fn root_of(compiler: &Path) -> Option<PathBuf> {
    Some(compiler.canonicalize().ok()?.parent()?.parent()?.to_owned())
}

fn include_directories(root: PathBuf) -> Vec<PathBuf> {
    let plain = [root.join("include"), root.join("include/cuda")];
    plain.into_iter().chain(matching(&root, "targets/*/include")).collect()
}

/// The Python environments that a directory on the path stands for. pyenv's holds only forwarding scripts.
fn python_prefixes(directory: &Path) -> Vec<PathBuf> {
    match directory.parent() {
        Some(parent) if directory.ends_with("shims") => matching(parent, "versions/*"),
        parent => parent.map(Path::to_owned).into_iter().collect(),
    }
}

/// Later names first, which puts newer releases first.
fn matching(directory: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = Path::new(&glob::Pattern::escape(&directory.to_string_lossy())).join(pattern);
    glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().sorted().rev().collect()
}
