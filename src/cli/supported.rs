//! Writes `docs/supported.md` from the tables, so that the page cannot fall behind them.

use itertools::Itertools;

use crate::front;
use crate::intrinsics::{amdgpu, hints, llvm, nvptx, opencl};

const INTRODUCTION: &str = "\
# Supported intrinsics and builtins

`raddle supported` prints this page from the tables in `src/intrinsics/`. To update it, run
`cargo run -- supported > docs/supported.md`.

A `*` stands for any text. A call that is in no table and has no body makes the verdict unknown if it can touch memory
or synchronise, and the report names it. An *unknown* or *unmodelled* result may be any value in a proof, and no
counterexample rests on it.
";

type Rows = fn() -> Vec<(String, String)>;

const SECTIONS: &[(&str, &str, Rows)] = &[
    ("LLVM", "Intrinsics that every target has.", llvm::supported),
    ("NVIDIA", "In LLVM IR and MLIR. PTX instructions have the same meanings.", nvptx::supported),
    ("AMD", "Intrinsics, and the functions of ROCm's device libraries.", amdgpu::supported),
    (
        "OpenCL and SPIR-V",
        "Names in lower case are those of OpenCL C and `OpenCL.std`. Capitalised ones are SPIR-V instructions without \
         their `Op`, builtin variables, or from `GLSL.std.450`.\nLLVM IR may call any of them under a mangled name, \
         with a `__spirv_` or `__spirv_ocl_` prefix. [SPIR-V and WGSL](spirv.md) covers memory, variables and control.",
        opencl::supported,
    ),
    (
        "MLIR and Triton",
        "Operations. [MLIR and Triton](mlir.md) covers kernels, memory and launches.",
        front::mlir_operations,
    ),
    ("Annotations", "What a kernel's source may say to raddle.", hints::supported),
];

pub fn page() -> String {
    let section = |&(title, note, rows): &(&str, &str, Rows)| {
        format!("\n## {title}\n\n{note}\n\n| Name | Meaning |\n|---|---|\n{}", table(&rows()))
    };
    INTRODUCTION.to_owned() + &SECTIONS.iter().map(section).join("")
}

/// Neighbours with one meaning share a line.
fn table(rows: &[(String, String)]) -> String {
    let line = |rows: &[(String, String)]| {
        let names = rows.iter().flat_map(|(names, _)| names.split(", ")).map(as_code).join(", ");
        format!("| {} | {} |\n", names.replace('|', "\\|"), rows[0].1.replace('|', "\\|"))
    };
    rows.chunk_by(|a, b| a.1 == b.1).map(line).collect()
}

/// A name may be followed by prose.
fn as_code(text: &str) -> String {
    text.split_once(' ').map_or_else(|| format!("`{text}`"), |(name, prose)| format!("`{name}` {prose}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_page_is_up_to_date() {
        let is_current = super::page() == include_str!("../../docs/supported.md");
        assert!(is_current, "the tables have changed: run `cargo run -- supported > docs/supported.md`");
    }
}
