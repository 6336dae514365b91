//! Compiles OpenCL C, CUDA or HIP to LLVM IR.
//!
//! CUDA and HIP get raddle's own headers first, which are quick and the same everywhere. A file that needs more gets
//! those of a toolkit, if there is one.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::program::{CLANG, Failure, Program};
use super::toolkit::{AMD, NVIDIA, Vendor};
use super::{Compile, Job, headers, joined};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    OpenCl,
    OpenClCpp,
    Cuda,
    Hip,
}

const COMMON: &[&str] =
    &["-S", "-emit-llvm", "-o", "-", "-O0", "-g", "-w", "-fno-color-diagnostics", "-fno-crash-diagnostics"];

/// Drivers take the mismatches that clang refuses.
const OPENCL: &[&str] = &[
    "--target=spir64",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
];
/// C99 gives an `inline` function no body unless it is optimised.
const OPENCL_C: &[&str] = &["-x", "cl", "-fgnu89-inline"];

const DEVICE: &[&str] = &["--cuda-device-only", "-nogpulib", "-std=c++17", "-Wno-c++11-narrowing", "-Wno-register"];
/// A clang ignores the version of PTX that it does not know.
const CUDA: &[&str] = &[
    "-x",
    "cuda",
    "-nocudainc",
    "-Xclang",
    "-target-feature",
    "-Xclang",
    "+ptx70",
    "-Xclang",
    "-target-feature",
    "-Xclang",
    "+ptx80",
];
const HIP: &[&str] = &["-x", "hip", "-nogpuinc"];

pub fn compile(job: &Job<'_>, dialect: Dialect) -> Result<Vec<u8>, Failure> {
    let clang = Clang { program: CLANG.find(job.options)?, job };
    headers::write_own(job.scratch)?;
    let opencl =
        |language: &[&str], standard| clang.run(&[OPENCL, language, &[standard]], &[], "#include <raddle/opencl.h>\n");
    match dialect {
        // The later standard reserves words that older kernels use as names.
        Dialect::OpenCl => {
            opencl(OPENCL_C, "-cl-std=CL3.0").or_else(|first| opencl(OPENCL_C, "-cl-std=CL1.2").map_err(|_| first))
        }
        Dialect::OpenClCpp => opencl(&["-x", "clcpp"], "-cl-std=CLC++2021"),
        Dialect::Cuda => clang.device(CUDA, "--cuda-gpu-arch=sm_80", &NVIDIA),
        Dialect::Hip => clang.device(HIP, "--offload-arch=gfx90a", &AMD),
    }
}

struct Clang<'a> {
    program: Program,
    job: &'a Job<'a>,
}

impl Clang<'_> {
    fn run(&self, options: &[&[&str]], system: &[PathBuf], prelude: &str) -> Result<Vec<u8>, Failure> {
        let Job { path, scratch, .. } = self.job;
        let first = scratch.join("prelude.h");
        headers::write(&first, &self.shielded(prelude))?;
        let system = system.iter().map(PathBuf::as_path).chain([*scratch]);
        self.program.run(itertools::chain!(
            COMMON.iter().chain(options.iter().copied().flatten()).map(OsString::from),
            system.map(|directory| joined("-isystem", directory)),
            [
                joined("-fdebug-prefix-map=", joined(&scratch.to_string_lossy(), "=<raddle>")),
                "-include".into(),
                first.into()
            ],
            self.job.user_arguments(),
            [path.into()],
        ))
    }

    /// Keeps a macro such as `-DN=16` away from the names in the headers that the user did not ask for.
    fn shielded(&self, prelude: &str) -> String {
        let Compile { defines, arguments, .. } = self.job.options;
        let defines = defines.iter().map(String::as_str).chain(arguments.iter().filter_map(|it| it.strip_prefix("-D")));
        let names = defines.filter_map(|define| define.split(['=', '(']).next());
        let names = names.filter(|name| name.starts_with(|it: char| it.is_ascii_alphabetic()) && *name != "NDEBUG");
        let hides = names.clone().map(|name| format!("#pragma push_macro({name:?})\n#undef {name}\n")).join("");
        hides + prelude + &names.map(|name| format!("#pragma pop_macro({name:?})\n")).join("")
    }

    fn device(&self, language: &[&str], architecture: &str, vendor: &Vendor) -> Result<Vec<u8>, Failure> {
        let is_chosen = self.job.has_argument(&["--cuda-gpu-arch", "--offload-arch"]);
        let options = [DEVICE, language, if is_chosen { &[] } else { std::slice::from_ref(&architecture) }];
        if let Some(toolkit) = vendor.requested(self.job.options) {
            return self.with_toolkit(&options, vendor, toolkit);
        }
        self.with_own_headers(&options).or_else(|failure| match vendor.installed() {
            Some(toolkit) => self.with_toolkit(&options, vendor, toolkit),
            None if failure.complaints.contains("file not found") => Err(failure.with_help(
                "name the header's directory with -I, or a toolkit with CUDA_HOME or ROCM_PATH if it is the vendor's",
            )),
            None => Err(failure),
        })
    }

    fn with_own_headers(&self, options: &[&[&str]]) -> Result<Vec<u8>, Failure> {
        let replacements = [self.job.scratch.join("toolkit")];
        headers::write_replacements(&replacements[0])?;
        let attempt = |hidden: &[String], implicit: &str| {
            let renames = hidden.iter().map(|name| format!("#define {name} __raddle_hidden_{name}\n")).join("");
            let restores = hidden.iter().map(|name| format!("#undef {name}\n")).join("");
            self.run(options, &replacements, &format!("{renames}#include <raddle/device.h>\n{restores}{implicit}"))
        };
        let (mut hidden, mut implicit) = (Vec::new(), "");
        loop {
            let failure = match attempt(&hidden, implicit) {
                Err(failure) if !failure.complaints.contains("file not found") => failure,
                settled => return settled,
            };
            // Our headers declare more than any one toolkit does, so a file's own definition of a name wins.
            let clashing = clashes(&failure.complaints).into_iter().filter(|name| !hidden.contains(name)).collect_vec();
            if clashing.is_empty() {
                if !implicit.is_empty() {
                    return Err(failure);
                }
                implicit = "#include <raddle/implicit.h>\n";
            }
            hidden.extend(clashing);
        }
    }

    fn with_toolkit(&self, options: &[&[&str]], vendor: &Vendor, mut system: Vec<PathBuf>) -> Result<Vec<u8>, Failure> {
        // Clang's wrapper includes this header of cuRAND's, which few installations of single packages have.
        let stand_ins = self.job.scratch.join("missing");
        headers::write(&stand_ins.join("curand_mtgp32_kernel.h"), "")?;
        system.push(stand_ins);
        self.run(options, &system, &format!("{}#include <raddle/annotations.h>\n", vendor.prelude))
    }
}

/// The names that clang found defined twice.
fn clashes(complaints: &str) -> Vec<String> {
    const SIGNS: &[&str] = &["redefinition", "overload", "conflicting types", "declaration of"];
    let errors = complaints.lines().filter_map(|line| line.split_once(": error: "));
    let clashing = errors.filter(|(_, message)| SIGNS.iter().any(|sign| message.contains(sign)));
    clashing.filter_map(|(place, _)| name_at(place)).unique().collect()
}

/// The identifier at `file:line:column`.
fn name_at(place: &str) -> Option<String> {
    let (column, line, file) = place.rsplitn(3, ':').collect_tuple()?;
    let text = std::fs::read(Path::new(file)).ok()?;
    let line = text.split(|&byte| byte == b'\n').nth(line.parse::<usize>().ok()?.checked_sub(1)?)?;
    let rest = line.get(column.parse::<usize>().ok()?.checked_sub(1)?..)?.iter().map(|&byte| char::from(byte));
    let name: String = rest.take_while(|&it| it.is_ascii_alphanumeric() || it == '_').collect();
    (!name.is_empty() && name != "operator").then_some(name)
}
