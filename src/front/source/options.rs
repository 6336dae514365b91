//! What the user and the build say about how a file is compiled.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::joined;

/// How to compile source files.
#[derive(Clone, Debug, Default, Hash)]
pub struct Compile {
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The directories to look for headers in.
    pub includes: Vec<PathBuf>,
    /// Passed on as they are.
    pub arguments: Vec<String>,
    /// Such as `sm_90a` or `gfx1100`. With none, the language's default is taken.
    pub architectures: Vec<String>,
    /// The program to run, for the languages that it compiles, in place of the newest on the path.
    pub compiler: Option<PathBuf>,
    /// The file's entry in a compilation database. The other fields override it.
    pub(crate) build: Option<Arc<Build>>,
    /// Compiled IR is neither read from the cache nor kept there.
    pub skips_cache: bool,
    /// The host's functions at which `launch from host` starts. With none, it finds them itself.
    pub entries: Vec<String>,
    /// It is the host's half of the file that is wanted.
    pub(crate) is_for_host: bool,
}

impl Compile {
    /// From a compiler's arguments. Those that name architectures become `architectures`.
    pub fn with_arguments(mut arguments: Vec<String>) -> Self {
        let architectures = crate::front::build::take_architectures(&mut arguments);
        Self {
            architectures: itertools::Itertools::unique(architectures.into_iter()).collect(),
            arguments,
            ..Self::default()
        }
    }
}

/// What one command of a build says that its file means.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Build {
    pub driver: Driver,
    /// Where the command decides it, and not the file's name or contents.
    pub language: Option<Language>,
    pub architectures: Vec<String>,
    /// In clang's spelling and in the order in which they take effect, with paths that hold from any directory.
    pub arguments: Vec<String>,
    /// Options that only nvcc knows, and that change what it accepts.
    pub nvcc_arguments: Vec<String>,
    pub warnings: Vec<String>,
}

/// The compiler that a file was written for, whose macros it sees.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub enum Driver {
    /// As the build names it.
    Nvcc(PathBuf),
    Hipcc,
    #[default]
    Clang,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Language {
    Bitcode,
    Cuda,
    Hip,
    OpenCl,
    OpenClCpp,
    Glsl,
    Hlsl,
}

impl Language {
    pub fn of_extension(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_ascii_lowercase().to_str()? {
            "cu" | "cuh" => Self::Cuda,
            "hip" => Self::Hip,
            "cl" => Self::OpenCl,
            "clcpp" => Self::OpenClCpp,
            "comp" | "glsl" => Self::Glsl,
            "hlsl" => Self::Hlsl,
            _ => return None,
        })
    }
}

impl Compile {
    /// One compilation for each architecture, since the preprocessor can give each its own code.
    pub fn for_each_architecture(&self) -> Vec<Self> {
        let of_build = self.build.iter().flat_map(|build| &build.architectures).cloned().collect();
        let all: Vec<String> = if self.architectures.is_empty() { of_build } else { self.architectures.clone() };
        if all.is_empty() {
            return vec![self.clone()];
        }
        all.into_iter().map(|architecture| Self { architectures: vec![architecture], ..self.clone() }).collect()
    }

    /// The build's options and then the user's, which come last so that they win.
    pub(super) fn all_arguments(&self) -> Vec<OsString> {
        itertools::chain!(
            self.build.iter().flat_map(|build| &build.arguments).map(OsString::from),
            self.defines.iter().map(|define| joined("-D", define)),
            self.includes.iter().map(|directory| joined("-I", directory)),
            self.arguments.iter().map(OsString::from),
        )
        .collect()
    }

    /// The values that an option has, whether they are joined to it or follow it.
    pub(super) fn values_of(&self, option: &str) -> Vec<String> {
        let mut arguments = self.all_arguments().into_iter().map(|argument| argument.to_string_lossy().into_owned());
        let mut values = Vec::new();
        while let Some(argument) = arguments.next() {
            match argument.strip_prefix(option) {
                Some("") => values.extend(arguments.next()),
                value => values.extend(value.map(str::to_owned)),
            }
        }
        values
    }

    pub fn include_directories(&self) -> Vec<PathBuf> {
        ["-iquote", "-I", "-isystem"].into_iter().flat_map(|option| self.values_of(option)).map(PathBuf::from).collect()
    }
}
