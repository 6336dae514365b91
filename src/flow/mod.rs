//! One dialect-free control-flow graph per kernel, and the passes that tidy it.
//!
//! Front ends make it with a [`Builder`], inlining calls as they go.

mod arithmetic;
mod builder;
mod graph;
mod typing;

pub use builder::Builder;
pub use graph::*;
