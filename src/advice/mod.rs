//! The answers that are more than a verdict: the accesses as formulas, extremes, sizes, and a condition for safety.
//!
//! Each is a client of the engine. Whatever it claims, an ordinary question has proved.

mod barriers;
mod extremum;
mod feeds;
mod listing;
mod precondition;
mod sizes;
mod variants;

pub use barriers::{BarrierPlace, missing_barrier};
pub use extremum::{Greatest, maximise};
pub use feeds::{Sources, sources};
pub use listing::{AccessListing, ListedAccess, list_accesses};
pub use precondition::{also_safe_if, broken_habits, excluding_fact, safe_if, safe_if_ordinary};
pub use sizes::{leaves, required_size};
pub use variants::{when_wrapping, without_barriers};
