//! The launches that a question is about, from what is declared and assumed to terms.
//!
//! A kernel declares some of its launch (`ir::DeclaredLaunch`), and the user assumes more ([`AssumedLaunch`]).
//! [`resolve`] adds the defaults and gives a [`SymbolicLaunch`]. One concrete launch is a [`Geometry`] of numbers.

mod assumed;
mod defaults;
mod definitions;
mod geometry;
mod memory;
mod relevance;
mod resolve;
mod symbolic;

pub use assumed::{Alias, AssumedLaunch};
pub use defaults::describe_defaults;
pub use geometry::{Geometry, ThreadIds};
pub use memory::{Completed, GivenContents, SymbolicFact, TableContents, look_up, pieces_of, read_as};
pub use resolve::{NoLaunch, Preconditions, narrow, resolve};
pub use symbolic::{LaunchVocabulary, SymbolicLaunch, as_expression, bit};
