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

use super::{Entry, ReadError};

pub fn read(file: &str, text: String) -> Result<Vec<Entry>, ReadError> {
    let source = Arc::new(translate::Source::new(file, text));
    let kernels = parse::kernels(&source.text).map_err(|mistake| match recognises(&source.text) {
        true => source.error(mistake),
        false => {
            source.error(mistake.with_help("a model starts `kernel NAME(`; a file of queries is for `raddle run`"))
        }
    })?;
    let entries = kernels.into_iter().map(|kernel| {
        let source = Arc::clone(&source);
        Entry {
            name: kernel.header.name.clone(),
            symbol: kernel.header.symbol.clone(),
            translate: Box::new(move || translate::kernel(&source, &kernel).map_err(|mistake| source.error(mistake))),
        }
    });
    Ok(entries.collect())
}

/// Something wrong at a byte of the text.
#[derive(Debug)]
struct Mistake {
    at: usize,
    message: String,
    help: Option<String>,
}

type Parsed<T> = Result<T, Mistake>;

impl Mistake {
    fn new(at: usize, message: impl Into<String>) -> Self {
        Self { at, message: message.into(), help: None }
    }

    fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Offers the known word that is most like `word`, if one is close.
    fn suggest(self, word: &str, known: impl IntoIterator<Item = impl ToString>) -> Self {
        let scored = known.into_iter().map(|it| it.to_string()).map(|it| (strsim::osa_distance(word, &it), it));
        match scored.min().filter(|(distance, _)| *distance <= word.len().div_ceil(3)) {
            Some((_, nearest)) => self.with_help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }
}
