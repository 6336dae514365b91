//! How much work a stage may do, what stops it sooner, which threads do it, and where it went.
//!
//! Two things end work, and they are kept apart. A [`Budget`] counts work, so what fits into one is the same in every
//! run: every choice between two courses is made by a budget. A [`Cancellation`] reads the clock and a flag, and can
//! only abandon the work as a whole.

mod cancel;
pub mod limits;
mod pool;
mod statistics;
mod work;

pub use cancel::{Cancellation, Cancelled, Interrupt};
pub use pool::{Pool, contain};
pub use statistics::{Counter, Stage, Statistics, count, timed};
pub use work::{Budget, charge, checkpoint, exempt, measure, spend};
