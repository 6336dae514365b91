//! Reads PTX, as a file of its own or as inline assembly.
//!
//! `syntax` finds the functions of a module and parses them. A [`translator::Translator`] runs their statements through
//! the tables of `instructions`. PTX has no pointers, only 64-bit numbers, so `survey` finds out which of a kernel's
//! parameters are addresses before `kernel` declares them. Start at [`read`] or [`lower_inline`].

mod calls;
mod inline;
mod instructions;
mod kernel;
mod lines;
mod names;
mod operands;
mod registers;
mod signature;
mod spelling;
mod survey;
mod syntax;
#[cfg(test)]
mod tests;
mod translator;

use std::sync::Arc;

pub use inline::lower_inline;
use syntax::Module;

use super::{Entry, demangle};
use crate::text::ReadError;

pub fn recognises(text: &str) -> bool {
    syntax::find_module(text).is_some()
}

/// A dump of a fat binary holds one module after another.
pub fn read(file: &str, text: String) -> Result<Vec<Entry>, ReadError> {
    let (file, text): (Arc<str>, Arc<str>) = (file.into(), text.into());
    let modules = Module::parse_all(&file, &text).map_err(|fault| ReadError::at(&file, &text, fault))?;
    let entries = modules.into_iter().map(Arc::new).flat_map(|module| {
        let kernels = module.functions.iter().enumerate().filter(|(_, (_, function))| function.is_kernel());
        let entries = kernels.map(|(index, (symbol, _))| {
            let module = module.clone();
            let translate = move || {
                let graph = kernel::translate(&module, &module.functions[index]);
                graph.map_err(|fault| ReadError::at(&module.file, &module.text, fault))
            };
            Entry::new(demangle(symbol), symbol.clone(), translate)
        });
        entries.collect::<Vec<_>>()
    });
    Ok(entries.collect())
}
