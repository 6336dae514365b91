//! From a formula that may have a solution to a run that shows it.
//!
//! `search` replays the solutions of one obligation, and `sample` runs whole blocks. `judge` has the last word on
//! both, and `promises` sees to it that the run is one that counts.

mod delays;
mod input;
mod judge;
mod promises;
mod sample;
mod search;
mod shrink;

pub use delays::under_delays;
pub use input::{fixed_input, run_input, vary_free_arguments};
pub use judge::BoundEvents;
#[cfg(test)]
pub use judge::Judge;
pub use promises::why_left_out;
pub use sample::{at_sample_launches, sample_inputs, trace};
pub use search::{Replayed, WitnessSearch, small_solutions};

use crate::replay::{RunInput, TraceEvent};

/// Events, one for each binder, and the input on which they happened.
#[derive(Clone)]
pub struct Counterexample {
    pub input: RunInput,
    pub events: Vec<TraceEvent>,
    /// A search for smaller sizes ran to its end.
    pub is_smallest: bool,
}

impl Counterexample {
    /// One with more threads or a larger argument than this most likely needs an overflow.
    pub const LARGE: i128 = 1 << 24;
}
