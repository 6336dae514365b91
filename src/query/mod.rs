//! The query language: from text to statements, and from those to typed questions about one kernel.
//!
//! `syntax` parses, `library` holds the definitions in scope, and `typing` resolves names. Nothing is asked here.

mod error;
mod library;
pub mod syntax;
pub mod typing;

pub use error::{Absence, QueryError};
pub use library::{Library, Standing, comment_above};
pub use typing::{FIELDS, PRIMITIVES};

/// What `launch` can set.
pub const LAUNCH_NAMES: [&str; 5] = ["block", "grid", "cluster", "warp", "max_block"];
