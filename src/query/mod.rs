//! The query language: from text to typed questions, and from the engine's answers to outcomes.
//!
//! `syntax` parses, `typing` resolves names against a kernel, `plan` turns statements into [`Step`]s
//! against a [`Session`], and `ask` runs them. Planning finds every error before anything is asked.
//! An [`Outcome`] no longer refers to a kernel, so `report` can print it as it is.

mod ask;
mod constrain;
mod error;
mod library;
mod load;
mod outcome;
mod parallel;
mod pattern;
mod plan;
mod session;
mod subject;
pub mod syntax;
mod task;
#[cfg(test)]
pub mod testing;
mod typing;
mod witness;

pub use ask::{Control, Step, ask, bank_loads, keep_shard};
pub use constrain::LAUNCH_NAMES;
pub use error::{Error, Mistake, Skipped};
pub use library::comment_above;
pub use load::{Input, Loaded, load};
pub use outcome::*;
pub use parallel::{start_threads, with_deep_stack};
pub use session::{Options, Plan, Session};
pub use typing::{FIELDS, PRIMITIVES, quote};
pub use witness::*;
