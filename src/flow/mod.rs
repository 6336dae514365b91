//! One dialect-free control-flow graph per kernel, and the passes that canonicalise it.
//!
//! Front ends make it with a [`Builder`], inlining calls as they go. [`canonicalise`] runs the passes.

mod builder;
mod dominators;
mod graph;
mod loops;
mod passes;

pub use builder::{Builder, Configuration, Spelling};
pub use dominators::{DominatorTree, reverse_postorder};
pub use graph::*;
pub use loops::Loops;
pub use passes::{BOX_BYTES, DESCRIBED_BUFFER, canonicalise};
