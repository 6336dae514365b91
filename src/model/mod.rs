//! The symbolic language: a kernel as a tree of structured control flow.
//!
//! Nothing after this module knows which dialect or vendor a kernel came from.

mod site;
mod tree;

pub use site::*;
pub use tree::*;

use crate::flow::Graph;
use crate::front::{Entry, ReadError};

/// Tidies a flow graph and gives it structure.
pub fn lower(_graph: Graph) -> Kernel {
    unimplemented!()
}

/// The model as text, which [`read`] takes back.
pub fn print(_kernel: &Kernel) -> String {
    unimplemented!()
}

/// Whether the text is a model, as opposed to IR or queries.
pub fn recognises(_text: &str) -> bool {
    false
}

pub fn read(_file: &str, _text: String) -> Result<Vec<Entry>, ReadError> {
    unimplemented!()
}
