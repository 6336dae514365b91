//! What each intrinsic, builtin and register means, as tables that all front ends share.
//!
//! A front end describes a call to a function with no body as a [`Call`], and hands it to [`lower`].

pub mod amdgpu;
mod call;
mod edges;
pub mod hints;
mod intrinsic;
pub mod llvm;
pub mod nvptx;
pub mod opencl;
pub mod signature;
pub mod table;

pub use call::{Argument, Call, Lowered};

use crate::flow::Builder;

type Table = fn(&mut Builder, &Call<'_>) -> Lowered;

const TABLES: &[Table] = &[nvptx::lower, amdgpu::lower, llvm::lower, hints::lower, opencl_builtin];

/// Asks each table in turn. Results that do not have the call's types count as not understood.
pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    let results = TABLES.iter().find_map(|table| table(builder, call))?;
    builder.have_types(&results, call.results).then_some(results)
}

fn opencl_builtin(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    let is_users =
        builder.conventions().is_cuda_or_hip && call.name.starts_with("_Z") && !call.name.contains("__spirv_");
    if is_users { None } else { opencl::lower(builder, call) }
}
