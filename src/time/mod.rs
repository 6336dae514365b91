//! How long work may take, and how long it took. Every stage that can run long uses both.

mod limits;
mod profile;
mod watch;

pub use limits::Limits;
pub use profile::{Stage, profile, timed};
pub use watch::{Stopped, checkpoint, watch};
