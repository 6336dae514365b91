//! Compiles one half of a CUDA or HIP file, in the first of three ways that gives all its kernels.
//!
//! raddle's own headers are quick and the same everywhere. A file that needs more gets those of a toolkit, and one that
//! clang cannot compile at all goes to nvcc. With either set of headers, [`recovery`] gets past errors in host code.

use std::path::Path;

use itertools::Itertools;

use super::architecture::Architecture;
use super::clang::{Clang, Invocation};
use super::program::{Failure, NVCC};
use super::recovery::{self, Headers, Recovered, Refusal};
use super::toolkit::{AMD, NVIDIA, Release, nvcc_release};
use super::{Compiled, Driver, Job, Language, Provenance, headers, joined, nvcc};

const COMMON: &[&str] = &["-nogpulib", "-std=c++17", "-Wno-c++11-narrowing", "-Wno-register", "-Wno-invalid-constexpr"];
/// The version of the toolkit decides which function `<<<...>>>` calls.
const CUDA: &[&str] = &["-x", "cuda", "-nocudainc", "-Xclang", "-target-sdk-version=12.0"];
/// The host's half is optimised later, once the runtime's functions have been described.
/// `__NO_INLINE__` leaves `atoi` a call, whose result has the name of its variable.
const HOST: &[&str] = &[
    "--cuda-host-only",
    "-D__NO_INLINE__",
    "-fno-discard-value-names",
    "-O2",
    "-Xclang",
    "-disable-llvm-passes",
    "-D__RADDLE_HOST_HALF",
];
/// The id of the unit is in the IR, and would be a hash of the command line.
const HIP: &[&str] = &["-x", "hip", "-nogpuinc", "-cuid=raddle"];
/// They let clang's builtins be used. A clang ignores the versions that it does not know.
const PTX_VERSIONS: &[&str] = &["+ptx70", "+ptx80", "+ptx88", "+ptx90"];
/// The macros by which code tells that it is compiled by clang.
const CLANG_MACROS: [&str; 2] = ["__clang__", "__CUDA__"];

pub fn compile(job: &Job<'_>, language: Language) -> Result<Compiled, Failure> {
    let (vendor, default) = if language == Language::Cuda { (&NVIDIA, "sm_80") } else { (&AMD, "gfx90a") };
    let is_other_vendors = |name: &str| name.starts_with(if language == Language::Cuda { "gfx" } else { "sm_" });
    let named = job.options.architectures.first().filter(|name| !is_other_vendors(name));
    let architecture = named.map_or(default, String::as_str);
    let may_use_nvcc = language == Language::Cuda && !job.options.is_for_host;
    if may_use_nvcc && NVCC.is_chosen(job.options) {
        return nvcc::compile(job, architecture, "");
    }

    let through_nvcc = || {
        let attempt = || nvcc::compile(job, architecture, ", which clang could not compile").ok();
        may_use_nvcc.then(attempt).flatten()
    };
    let target = match Target::new(job, language, architecture) {
        Ok(target) => target,
        Err(failure) => return through_nvcc().ok_or(failure),
    };

    let requested = vendor.requested(job.options);
    let toolkit = requested.clone().or_else(|| vendor.installed(job.options));
    let own = requested.is_none().then_some(Headers::Own { alternative: toolkit.as_ref() });
    let mut incomplete = None;
    let mut refusals = Vec::new();
    for headers in own.into_iter().chain(toolkit.as_ref().map(Headers::Toolkit)) {
        match target.compile(headers, ClangMacros::Hidden) {
            Ok(compiled) if !compiled.is_incomplete => return Ok(compiled),
            Ok(compiled) => incomplete = Some(compiled),
            Err(refusal) => refusals.push((headers, refusal)),
        }
    }
    let as_clang = || {
        let mut retried = refusals.iter().filter(|(_, refusal)| refusal.is_in_system_header && target.is_for_nvcc);
        retried.find_map(|(headers, _)| target.compile(*headers, ClangMacros::Shown).ok())
    };
    let compiled = through_nvcc().or(incomplete).or_else(as_clang);
    compiled.ok_or_else(|| refusals.pop().expect("some headers were tried").1.failure)
}

/// What is the same with any headers.
struct Target<'a> {
    clang: Clang<'a>,
    language: Language,
    architecture: &'a str,
    /// The file was written for nvcc, and sees its macros.
    is_for_nvcc: bool,
}

/// Whether code that was written for nvcc can tell that clang compiles it. Some releases of the C++ library need to.
#[derive(Clone, Copy, PartialEq)]
enum ClangMacros {
    Hidden,
    Shown,
}

impl<'a> Target<'a> {
    fn new(job: &'a Job<'a>, language: Language, architecture: &'a str) -> Result<Self, Failure> {
        let is_built_by_nvcc = job.options.build.as_ref().is_none_or(|build| matches!(build.driver, Driver::Nvcc(_)));
        let is_declined = job.options.values_of("-U").iter().any(|name| name == "__NVCC__");
        let is_for_nvcc = language == Language::Cuda && is_built_by_nvcc && !is_declined;
        Ok(Self { clang: Clang::new(job)?, language, architecture, is_for_nvcc })
    }

    fn compile(&self, headers: Headers<'_>, macros: ClangMacros) -> Result<Compiled, Refusal> {
        let release = self.release(headers);
        let mut substitutes = Architecture::parse(self.architecture).into_iter().flat_map(Architecture::substitutes);
        let mut told = self.architecture.to_owned();
        let recovered = loop {
            match recovery::compile(&self.clang, self.invocation(headers, &told, release, macros)?, headers) {
                Err(refusal) if refusal.is_of_architecture => told = substitutes.next().ok_or(refusal)?,
                result => break result?,
            }
        };
        let Recovered { ir, has_undeclared, mut assumptions, mut warnings, tested_macros } = recovered;
        let tests = |names: &[&str]| tested_macros.iter().any(|it| names.iter().any(|name| it.starts_with(name)));
        if macros == ClangMacros::Shown && tests(&CLANG_MACROS) {
            warnings
                .push("the file tests for clang, and finds it: the system's headers do not compile otherwise".into());
        }
        if self.is_for_nvcc
            && (tests(&["__NVCC__", "__CUDACC_VER", "CUDA_VERSION", "CUDART_VER"]) || tests(&CLANG_MACROS))
        {
            assumptions.insert(0, format!("the macros of nvcc {release}"));
        }
        let architectures = vec![self.architecture.to_owned()];
        Ok(Compiled {
            ir,
            member: None,
            is_incomplete: has_undeclared || !warnings.is_empty(),
            provenance: Provenance { architectures, assumptions, warnings, is_preprocessed: true },
            toolkit: if let Headers::Toolkit(toolkit) = headers { toolkit.0.clone() } else { Vec::new() },
        })
    }

    /// A toolkit's headers refuse a compiler of another release than their own.
    fn release(&self, headers: Headers<'_>) -> Release {
        let of_nvcc =
            if self.language == Language::Cuda { nvcc_release(self.clang.job.options) } else { Release::DEFAULT };
        let of_headers = if let Headers::Toolkit(toolkit) = headers { toolkit.release() } else { None };
        of_headers.filter(|release| release.number() != of_nvcc.number()).unwrap_or(of_nvcc)
    }

    /// `told` is the architecture that clang is told of.
    fn invocation(
        &self,
        headers: Headers<'_>,
        told: &str,
        release: Release,
        macros: ClangMacros,
    ) -> Result<Invocation, Failure> {
        let mut invocation = Invocation::default();
        invocation.add(COMMON);
        let is_for_host = self.clang.job.options.is_for_host;
        invocation.add(if is_for_host { HOST } else { &["--cuda-device-only"] });
        invocation.add([joined("--offload-arch=", told)]);
        if self.language == Language::Cuda {
            invocation.add(CUDA);
            invocation.add(
                PTX_VERSIONS
                    .iter()
                    .filter(|_| !is_for_host)
                    .flat_map(|version| ["-Xclang", "-target-feature", "-Xclang", version]),
            );
        } else {
            invocation.add(HIP);
        }
        if let Some(architecture) = Architecture::parse(self.architecture) {
            invocation.prelude.extend((!is_for_host).then(|| architecture.macros(Architecture::parse(told))));
            invocation.prelude += &format!("#undef __CUDA_ARCH_LIST__\n#define __CUDA_ARCH_LIST__ {}\n", self.codes());
        }
        invocation.prelude += &format!("#define __RADDLE_CUDA_VERSION {}\n", release.number());

        let scratch = self.clang.job.scratch;
        match headers {
            Headers::Own { .. } => invocation.add([joined("-isystem", headers::write_replacements(scratch)?)]),
            Headers::Toolkit(toolkit) => {
                invocation.add(toolkit.0.iter().filter_map(|directory| search_option(directory)));
                invocation.add([joined("-idirafter", headers::write_supplements(scratch)?)]);
            }
        }
        if self.is_for_nvcc {
            invocation.epilogue = nvcc_macros(release, macros);
        }
        Ok(invocation)
    }

    /// Those of every architecture that the file is built for, in order.
    fn codes(&self) -> String {
        let of_build = self.clang.job.options.build.iter().flat_map(|build| &build.architectures).map(String::as_str);
        let all = of_build.chain([self.architecture]).filter_map(Architecture::parse);
        all.map(Architecture::code).sorted().dedup().join(",")
    }
}

/// The C++ library finds the C library by `#include_next`, which fails if `/usr/include` comes first.
fn search_option(directory: &Path) -> Option<std::ffi::OsString> {
    (directory != "/usr/include").then(|| joined("-isystem", directory))
}

/// They come after the runtime's headers, which must know that it is clang that reads them.
fn nvcc_macros(Release { major, minor, build }: Release, clang: ClangMacros) -> String {
    let values = [
        ("__NVCC__", 1),
        ("__CUDACC_VER_MAJOR__", major),
        ("__CUDACC_VER_MINOR__", minor),
        ("__CUDACC_VER_BUILD__", build),
        ("__CUDA_API_VER_MAJOR__", major),
        ("__CUDA_API_VER_MINOR__", minor),
    ];
    let defined = values.iter().map(|(name, value)| format!("#ifndef {name}\n#define {name} {value}\n#endif\n"));
    let hidden = CLANG_MACROS.iter().filter(|_| clang == ClangMacros::Hidden).map(|name| format!("#undef {name}\n"));
    defined.chain(hidden).collect()
}
