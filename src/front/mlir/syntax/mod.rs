//! MLIR text as a tree of operations. Start at [`parse`].
//!
//! The tree is that of the generic form: a custom form is read into the same operands, attributes and regions.
//! Nothing here knows what an operation does.

mod affine;
mod attribute;
mod custom;
mod formats;

mod parser;
mod scope;
mod token;
mod tree;
mod types;

pub use affine::{AffineMap, AffineOp, AffineTerm};
pub use attribute::{Attribute, DYNAMIC};
pub use parser::parse;
pub use tree::*;
pub use types::*;
