//! The vocabulary that every stage shares: values, operations, effects and a kernel's interface.
//!
//! `flow` arranges these instructions in a graph and `model` in a tree. Nothing here names a dialect
//! or a vendor. Vectors and structs do not exist: a front end splits them into scalars.

mod effect;
mod eval;
mod flaw;
mod float;
mod host;
mod instruction;
mod interface;
mod location;
mod op;
mod site;
pub mod words;

pub use effect::*;
pub use eval::{evaluate, mask, read, sign_extend};
pub use flaw::*;
pub use float::{FloatCompare, FloatOp};
pub use host::*;
pub use instruction::*;
pub use interface::*;
pub use location::*;
pub use op::*;
pub use site::*;

/// Declares an index into a vector, so that two kinds of index cannot be mixed up.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[allow(dead_code, reason = "some indices only serve as names")]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use index_type;
