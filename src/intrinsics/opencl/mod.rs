//! OpenCL C builtins and SPIR-V instructions, as one set of rows.
//!
//! A row lists the names that share a meaning. Lower-case names are those of OpenCL C and `OpenCL.std`;
//! capitalised ones are SPIR-V's and `GLSL.std.450`'s, which LLVM IR spells with a `__spirv_` prefix.
//! Calls come in through [`lower`], and instructions through [`apply`].

mod atomics;
mod conversions;
mod copies;
mod floats;
mod groups;
mod ids;
mod images;
mod integers;
mod mangling;
mod request;
mod runtime;
mod synchronisation;
#[cfg(test)]
mod tests;
mod vectors;

use std::sync::LazyLock;

pub use ids::{Geometry, is_variable, variable};
pub use request::{ImageType, Kind, MatrixType, Operand, Request};

use super::Call;
use super::table::{self, Names};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::ir::FloatOp;

type Lower = fn(&mut Builder, &Request<'_>) -> Lowered;

type Row = table::Row<Lower>;

const TABLES: &[&[Row]] = &[
    ids::ROWS,
    synchronisation::ROWS,
    atomics::ROWS,
    copies::ROWS,
    groups::ROWS,
    images::ROWS,
    integers::ROWS,
    floats::ROWS,
    conversions::ROWS,
    vectors::ROWS,
    runtime::ROWS,
];

fn rows() -> impl Iterator<Item = &'static Row> {
    TABLES.iter().copied().flatten()
}

fn names() -> impl Iterator<Item = (&'static str, &'static Row)> {
    rows().flat_map(|row| row.names().map(move |name| (name, row)))
}

fn find(name: &str) -> Option<&'static Row> {
    static BY_NAME: LazyLock<Names<&Row>> = LazyLock::new(|| names().collect());
    BY_NAME.get(name).copied()
}

pub fn apply(builder: &mut Builder, request: &Request<'_>) -> Lowered {
    let results = (find(&request.name)?.lower)(builder, request)?;
    if request.name.starts_with("native_") || request.name.starts_with("half_") {
        builder.interface().take_for_granted(FloatOp::APPROXIMATIONS_ARE_EXACT);
    }
    builder.have_types(&results, request.results).then_some(results)
}

pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    let request = mangling::request(builder, call)?;
    apply(builder, &request)
}

/// For a call that returns a cooperative matrix, whose type a mangled name does not tell.
pub fn lower_returning_matrix(builder: &mut Builder, call: &Call<'_>, element_bytes: u64, shape: &[u64]) -> Lowered {
    let mut request = mangling::request(builder, call)?;
    request.result = mangling::matrix(builder, element_bytes, shape)?;
    apply(builder, &request)
}

pub fn supported() -> Vec<(String, String)> {
    ids::supported().chain(rows().map(|row| row.listed(""))).collect()
}
