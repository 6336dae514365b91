//! Reads the model language: what `raddle lower` prints, and what people write.
//!
//! A model goes through the same flow graph as any other input, so it is checked and tidied in the same way.
//! Unlike a compiler's output, a model that is ill-typed is an error at the guilty word.

mod call;
mod control;
mod declare;
mod effect;
mod expression;
mod parse;
mod syntax;
#[cfg(test)]
mod tests;
mod token;
mod translate;

use std::sync::Arc;

pub use parse::recognises;

use super::Entry;
use crate::front::document::Document;
use crate::text::{Fault, ReadError};

pub fn read(file: &str, text: String) -> Result<Vec<Entry>, ReadError> {
    let source = Arc::new(Document::new(file, text));
    let kernels = parse::kernels(&source.text).map_err(|fault| match recognises(&source.text) {
        true => source.error(fault),
        false => source.error(fault.with_help("a model starts `kernel NAME(`; a file of queries is for `raddle run`")),
    })?;
    let entries = kernels.into_iter().map(|kernel| {
        let source = Arc::clone(&source);
        let name = kernel.header.name.clone();
        let symbol = kernel.header.symbol.clone();
        Entry::new(name, symbol, move || translate::kernel(&source, &kernel).map_err(|fault| source.error(fault)))
    });
    Ok(entries.collect())
}

type Parsed<T> = Result<T, Fault>;
