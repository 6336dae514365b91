//! Compiles OpenCL C, or C++ for OpenCL, to LLVM IR.

use super::clang::{Clang, Invocation};
use super::program::Failure;
use super::{Compiled, Job, Language};

/// Drivers take the mismatches that clang refuses.
const COMMON: &[&str] = &[
    "--target=spir64",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
];
/// C99 gives an `inline` function no body unless it is optimised.
const C: &[&str] = &["-x", "cl", "-fgnu89-inline"];
const CPP: &[&str] = &["-x", "clcpp"];

pub fn compile(job: &Job<'_>, language: Language) -> Result<Compiled, Failure> {
    let clang = Clang::new(job)?;
    let attempt = |dialect: &[&str], standard: &str| {
        let mut invocation = Invocation { prelude: "#include <raddle/opencl.h>\n".to_owned(), ..Invocation::default() };
        invocation.add(COMMON.iter().chain(dialect).chain([&standard]));
        clang.run(&invocation)?.ir.map_err(|errors| clang.failure(&errors))
    };
    let ir = match language {
        Language::OpenClCpp => attempt(CPP, "-cl-std=CLC++2021"),
        // The later standard reserves words that older kernels use as names.
        _ => attempt(C, "-cl-std=CL3.0").or_else(|first| attempt(C, "-cl-std=CL1.2").map_err(|_| first)),
    };
    Ok(Compiled { ir: ir?, ..Compiled::default() })
}
