//! SPIR-V, in its OpenCL and Vulkan flavours: as a binary, as assembly text, or compiled from WGSL.
//!
//! Each form becomes a list of instructions, [`Module`] indexes that, and [`translate`] makes one kernel's graph.
//! Real files often fail validation, so sections may come in any order, and what is not understood costs only the
//! kernels that reach it.

mod assembly;
mod binary;
mod grammar;
mod instruction;
mod module;
mod reflection;
#[cfg(test)]
mod tests;
mod translate;
mod usage;
mod wgsl;

use std::sync::Arc;

pub use assembly::is_assembly;
pub use binary::is_binary;
use instruction::Listing;
use module::Module;
pub use wgsl::is_wgsl;

use super::{Entry, demangle};
use crate::text::ReadError;

pub fn read_binary(file: &str, bytes: &[u8]) -> Result<Vec<Entry>, ReadError> {
    entries(file, binary::read(file, bytes)?)
}

pub fn read_assembly(file: &str, text: String) -> Result<Vec<Entry>, ReadError> {
    entries(file, assembly::read(file, &text)?)
}

pub fn read_wgsl(file: &str, text: String) -> Result<Vec<Entry>, ReadError> {
    entries(file, wgsl::compile(file, &text)?)
}

fn entries(file: &str, listing: Listing) -> Result<Vec<Entry>, ReadError> {
    let module = Arc::new(Module::index(file, listing)?);
    let entry = |(index, kernel): (usize, &module::Kernel)| {
        let module = Arc::clone(&module);
        let translate = move || Ok(translate::kernel(&module, &module.kernels[index]));
        Entry::new(demangle(&kernel.symbol), kernel.symbol.clone(), translate)
    };
    Ok(module.kernels.iter().enumerate().map(entry).collect())
}
