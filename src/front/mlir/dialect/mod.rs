//! What each operation means. To support one, add a row to the file of its dialect.
//!
//! A row reads the generic form: operands by position or group, and attributes by name. Where the custom form
//! spells an attribute in another way, it reads both. Operations that branch or return belong to `lower::control`.

mod affine;
mod amdgpu;
mod constant;
mod float;
mod func;
mod gpu;
mod integer;
mod llvm;
mod memref;
mod nvgpu;
mod nvvm;
mod nvvm_pipelines;
mod parallel;
mod rocdl;
mod scf;
mod spirv;
mod transfer;
mod triton;
mod vector;

use std::sync::LazyLock;

pub use parallel::Nest;
pub use triton::is_internal;

use super::lower::{Lowered, Lowering, Use};
use super::syntax::Operation;
use crate::intrinsics::table::{self, Names};

type Lower = fn(&mut Lowering<'_>, &Use<'_>) -> Lowered;

type Row = table::Row<Lower>;

const TABLES: &[&[Row]] = &[
    constant::ROWS,
    integer::ROWS,
    float::ROWS,
    func::ROWS,
    scf::ROWS,
    parallel::ROWS,
    affine::ROWS,
    memref::ROWS,
    vector::ROWS,
    transfer::ROWS,
    gpu::ROWS,
    nvgpu::ROWS,
    amdgpu::ROWS,
    llvm::ROWS,
    nvvm_pipelines::ROWS,
    nvvm::ROWS,
    rocdl::ROWS,
    spirv::ROWS,
    triton::tensors::ROWS,
    triton::memory::ROWS,
    triton::tiles::ROWS,
    triton::folds::ROWS,
    triton::ROWS,
];

fn rows() -> impl Iterator<Item = &'static Row> {
    TABLES.iter().copied().flatten()
}

pub fn find(name: &str) -> Option<Lower> {
    static BY_NAME: LazyLock<Names<Lower>> =
        LazyLock::new(|| rows().flat_map(|row| row.names().map(|name| (name, row.lower))).collect());
    BY_NAME.get(name).copied()
}

pub fn supported() -> Vec<(String, String)> {
    rows().map(|row| row.listed("")).collect()
}

/// Whether an operation that is not understood could wait for other threads, run code, or reach memory through
/// a symbol or an integer.
pub fn may_have_effects(operation: &Operation) -> bool {
    const TELLING_WORDS: &str = "barrier fence wait call extern asm inline launch async load atomic buffer image";
    let name = operation.name.to_lowercase();
    TELLING_WORDS.split(' ').any(|word| name.contains(word))
        || operation.attributes.iter().any(|(key, _)| matches!(&**key, "callee" | "sym_name"))
}

/// No effect that a property can see, and results that are not modelled.
fn unknown(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    Some(cx.unknown_results(call))
}

/// The value in a table of pairs.
fn look_up<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(names, _)| names.split(' ').any(|name| name == word)).map(|&(_, found)| found)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    #[test]
    fn no_name_has_two_rows() {
        let names = super::rows().flat_map(super::Row::names);
        assert_eq!(names.duplicates().collect_vec(), [""; 0]);
    }
}
