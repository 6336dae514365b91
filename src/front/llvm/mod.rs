//! Reads LLVM IR text, as release 14 and later ones write it, and machine IR files that embed it.
//!
//! [`outline`] cuts the file into items without parsing them. An item is parsed when a kernel first needs it
//! ([`module`], [`parse`]), and [`translate`] turns a kernel and all that it calls into one flow graph.

mod debug;
#[cfg(test)]
mod fuzz;
mod host;
mod launch;
mod mir;
mod module;
mod outline;
mod parse;
mod scan;
mod syntax;
mod translate;
mod types;

use std::sync::Arc;

use self::debug::Debug;
pub use self::host::{ArgumentField, read_host};
use self::launch::Annotations;
use self::module::Module;
use super::{Entry, demangle};
use crate::front::document::Document;
use crate::text::{Fault, ReadError};

pub fn recognises(text: &str) -> bool {
    text.lines().any(|line| {
        let mut words = line.split_whitespace();
        match words.next() {
            Some("define" | "declare") => line.contains('@'),
            Some("target") => words.next().is_some_and(|it| it.starts_with("triple") || it.starts_with("datalayout")),
            Some("source_filename") => words.next() == Some("="),
            _ => false,
        }
    })
}

pub fn read(file: &str, text: String) -> Result<Vec<Entry>, ReadError> {
    let source = Arc::new(Document::new(file, text));
    entries(&source).map_err(|fault| source.error(fault))
}

fn entries(source: &Arc<Document>) -> Result<Vec<Entry>, Fault> {
    let range = mir::embedded_module(&source.text).unwrap_or(0..source.text.len());
    let registers = Arc::new(mir::registers(&source.text[range.end..]));
    let mut entries = Vec::new();
    for outline in outline::outline(&source.text, range)? {
        let module = Arc::new(Module::new(source.clone(), outline));
        let annotations = Arc::new(Annotations::of(&module)?);
        for symbol in launch::kernels(&module, &annotations)? {
            let kernel = translate::Kernel {
                module: module.clone(),
                annotations: annotations.clone(),
                symbol: symbol.to_owned(),
                registers: registers.clone(),
                host: None,
            };
            let translate = move || kernel.translate().map_err(|fault| kernel.module.source.error(fault));
            let defined_in = defining_file(&module, symbol);
            let fields = host::fields(&module, symbol);
            entries.push(Entry { defined_in, fields, ..Entry::new(demangle(symbol), symbol.to_owned(), translate) });
        }
    }
    Ok(entries)
}

/// A header that does not parse is reported when its kernel is translated.
fn defining_file(module: &Module, symbol: &str) -> Option<Arc<str>> {
    let header = module.header(symbol).ok()??;
    Some(Debug::new(module, header).function_location(header)?.file)
}
