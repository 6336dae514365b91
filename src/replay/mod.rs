//! Runs the model on concrete values, and watches for the events that a candidate names.
//!
//! Threads start only when they are asked for or a barrier needs them, and memory is sparse, so the cost does
//! not depend on the size of the launch. What a run shows is a prefix of a real execution: a thread that needs
//! something unknown just stops. Start at [`run`].

mod access;
mod atomics;
mod barriers;
mod clock;
mod code;
mod collectives;
mod copies;
mod machine;
mod memory;
mod seen;
mod shape;
mod values;

pub use code::Program;
pub use memory::Fill;
pub use seen::*;
pub use shape::{Ids, Shape};

use crate::ir::{BufferId, Location, Value};
use crate::model::Site;
use crate::time::{Limits, Stage, timed};

/// One launch with all its inputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub shape: Shape,
    /// The bits of each scalar parameter. A pointer has 1 if it is null.
    pub arguments: Vec<u64>,
    /// For each buffer: its address, and its size where that is known.
    pub bases: Vec<u64>,
    pub sizes: Vec<Option<i128>>,
    /// What a kernel that asks is told of each size that is not known.
    pub extents: Vec<u64>,
    /// The buffers that may share bytes with each other and with pointers of unknown origin.
    pub overlapping: Vec<BufferId>,
    pub presets: Vec<Preset>,
    pub fill: Fill,
    /// What a thread gets for a value that may be anything. The others are 0.
    pub choices: Vec<(Ids, Value, u64)>,
    /// A block barrier does not wait for threads that have ended.
    pub allows_exits: bool,
}

/// Part of a buffer's first contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Preset {
    pub buffer: BufferId,
    pub offset: i64,
    pub bytes: u64,
    pub bits: u64,
}

/// What to run and to record.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Watch {
    /// They run in this order, and only their events are recorded.
    pub threads: Vec<Ids>,
    /// For each site, whether to record it.
    pub sites: Vec<bool>,
    /// How many events to keep of one site in one thread, beside the expected ones.
    pub repeats: u32,
    /// The run ends soon after all of these.
    pub expected: Vec<Expected>,
    /// Whether threads take turns at every atomic read, and not just when they seem to spin.
    pub interleaves: bool,
    pub steps: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expected {
    pub ids: Ids,
    pub site: Site,
    pub counters: Vec<u64>,
    pub element: Option<u64>,
}

#[derive(Default)]
pub struct Run {
    pub seen: Vec<Seen>,
    /// Why the execution does not count, if it does not.
    pub void: Option<Void>,
    /// Why the first thread that stopped short did so.
    pub stall: Option<String>,
    pub steps: u64,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Void {
    #[error("its run has an undefined overflow")]
    Poison,
    #[error("in its run a thread breaks the promise at {0}")]
    BrokenPromise(Location),
    #[error("its run goes through a null pointer at {0}")]
    NullAccess(Location),
}

pub fn run(program: &Program, input: &Input, watch: &Watch, limits: &Limits) -> Run {
    timed(Stage::Replay, || machine::Machine::new(program, input, watch).run(limits))
}
