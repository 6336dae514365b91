//! The symbolic language: a kernel as a tree of structured control flow.
//!
//! [`lower`] makes the tree from a flow graph, and [`print`] writes it as text that `front` reads back.
//! Nothing after this module knows which dialect or vendor a kernel came from.

mod number;
mod print;
mod structure;
#[cfg(test)]
mod tests;
mod tree;

pub use print::print;
pub use structure::lower;
pub use tree::*;
