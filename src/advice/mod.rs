//! The answers that are more than a verdict: the accesses as formulas, extremes, sizes, and a condition for safety.
//!
//! Each is a client of the engine. Whatever it claims, an ordinary question has proved.

mod barriers;
mod extremum;
mod formula;
mod listing;
mod precondition;
mod sizes;

pub use barriers::without_barriers;
pub use extremum::{Greatest, maximise};
pub use listing::{ListedAccess, list_accesses};
pub use precondition::safe_if;
pub use sizes::required_size;
