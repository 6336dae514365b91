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
use rustc_hash::FxHashMap;

use super::Call;
use crate::flow::Builder;
use crate::ir::Value;

/// `None` if the operands do not fit the row.
type Lowered = Option<Vec<Value>>;
type Lower = fn(&mut Builder, &Request<'_>) -> Lowered;

struct Row {
    /// Separated by white space. A `*` stands for any text.
    names: &'static str,
    meaning: &'static str,
    lower: Lower,
}

const fn row(names: &'static str, meaning: &'static str, lower: Lower) -> Row {
    Row { names, meaning, lower }
}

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
    rows().flat_map(|row| row.names.split_whitespace().map(move |name| (name, row)))
}

/// An exact name wins over a pattern, and an earlier pattern over a later one.
fn find(name: &str) -> Option<&'static Row> {
    static EXACT: LazyLock<FxHashMap<&str, &Row>> = LazyLock::new(|| names().collect());
    static PATTERNS: LazyLock<Vec<((&str, &str), &Row)>> =
        LazyLock::new(|| names().filter_map(|(name, row)| Some((name.split_once('*')?, row))).collect());
    let matches = |(start, end): (&str, &str)| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
    EXACT.get(name).copied().or_else(|| PATTERNS.iter().find(|(pattern, _)| matches(*pattern)).map(|&(_, row)| row))
}

pub fn apply(builder: &mut Builder, request: &Request<'_>) -> Lowered {
    let results = (find(&request.name)?.lower)(builder, request)?;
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
    let spelled = |row: &Row| row.names.split_whitespace().collect::<Vec<_>>().join(", ");
    ids::supported().chain(rows().map(|row| (spelled(row), row.meaning.to_owned()))).collect()
}
