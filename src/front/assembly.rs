//! Inline assembly, which LLVM IR and MLIR's `llvm` dialect spell alike.

use super::ptx;
use crate::flow::Builder;
use crate::intrinsics::{Call, amdgpu, llvm};
use crate::ir::Value;

#[derive(Clone, Copy)]
pub enum Assembler {
    Ptx,
    Amdgpu,
}

/// Emits its meaning and gives its results. Without an assembler, only an empty template is understood.
pub fn lower(
    b: &mut Builder,
    assembler: Option<Assembler>,
    template: &str,
    constraints: &str,
    call: &Call<'_>,
) -> Vec<Value> {
    let lowered = match assembler {
        _ if template.trim().is_empty() => Ok(llvm::tied_outputs(b, constraints, call)),
        Some(Assembler::Ptx) => ptx::lower_inline(b, template, constraints, call),
        Some(Assembler::Amdgpu) => amdgpu::lower_inline(b, template, constraints, call),
        None => Err("inline assembly".to_owned()),
    };
    match lowered {
        Ok(results) if b.have_types(&results, call.results) => results,
        Ok(_) => b.unsupported_results("inline assembly with results of other types", call.results),
        Err(what) => b.unsupported_results(&what, call.results),
    }
}
