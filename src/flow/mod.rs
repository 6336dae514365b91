//! One dialect-free control-flow graph per kernel, and the passes that tidy it.
//!
//! Front ends make it with a [`Builder`], inlining calls as they go. [`tidy`] runs the passes.

mod builder;
mod graph;
mod loops;
mod passes;
mod shape;

pub use builder::Builder;
pub use graph::*;
pub use loops::Loops;
pub use passes::tidy;
pub use shape::{Shape, reverse_postorder};
