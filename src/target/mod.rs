//! What each intrinsic, builtin and register means, as tables that all front ends share.
//!
//! A front end describes a call to a function with no body as a [`Call`], and hands it to [`lower`].

pub mod amdgpu;
pub mod hints;
pub mod llvm;

pub mod nvptx;
pub mod opencl;

use crate::flow::Builder;
use crate::ir::{Space, Type, Value};

pub struct Call<'a> {
    /// As LLVM IR spells it: with its overload suffixes, or mangled.
    pub name: &'a str,
    pub arguments: &'a [Argument],
    /// The scalars of the result, in order. None for `void`.
    pub results: &'a [Type],
    pub returns_float: bool,
}

/// A scalar, or the scalars of a vector or struct in order.
#[derive(Clone, Debug, Default)]
pub struct Argument {
    pub lanes: Vec<Value>,
    pub is_float: bool,
    /// The space that a pointer's type names, unless it is generic.
    pub space: Option<Space>,
}

/// Emits the call's meaning and returns its results. `None`, with no effect emitted, if no table knows it.
type Table = fn(&mut Builder, &Call<'_>) -> Option<Vec<Value>>;

const TABLES: &[Table] = &[nvptx::lower, amdgpu::lower, llvm::lower, hints::lower, opencl::lower];

/// Asks each table in turn. Results that do not have the call's types count as not understood.
pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Option<Vec<Value>> {
    let results = TABLES.iter().find_map(|table| table(builder, call))?;
    builder.have_types(&results, call.results).then_some(results)
}
