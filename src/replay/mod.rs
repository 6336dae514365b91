//! Runs the model on concrete values, and tells an [`Observer`] of the events. Order is tracked with vector clocks.
//!
//! Threads start only when they are asked for or a barrier needs them, and memory is sparse, so the cost does
//! not depend on the size of the launch. What a run shows is a prefix of a real execution: a thread that needs
//! something unknown just stops. Start at [`run`], or at [`record`] for a list of events.
//!
//! `exact` turns the machine to proving: it runs every thread on unknown data.

mod access;
mod atomics;
mod barriers;
mod clock;
mod code;
mod collectives;
mod copies;
mod event;
mod exact;
mod machine;
mod mbarriers;
mod memory;
mod observer;
mod polls;
mod recorder;
mod stuck;
mod taint;
mod values;
mod whole;

pub use code::{Code, Program};
pub use event::*;
pub use exact::{ExactFindings, ExactSetting, run_exactly};
pub use memory::Fill;
pub use observer::{Blind, Observer};
pub use recorder::{ExpectedEvent, Selection, Trace, record};
pub use stuck::Awaited;
pub use taint::{FlawCause, FlawOrigin, LaneAbsence, Misuse, Purpose};
pub use whole::{WholeRun, run_whole};

use crate::budget::{Stage, timed};
use crate::ir::{BufferId, Flaws, Interface, Location, ParameterId, ParameterKind, Value, sign_extend};
use crate::launch::{Geometry, TableContents, ThreadIds};
use crate::model::Kernel;

/// One launch with all its inputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RunInput {
    pub geometry: Geometry,
    /// The bits of each scalar parameter. A pointer has 1 if it is null.
    pub arguments: Vec<u64>,
    /// For each buffer: its address, and its size where that is known.
    pub bases: Vec<u64>,
    pub sizes: Vec<Option<i128>>,
    /// What a kernel that asks is told of each size that is not known.
    pub extents: Vec<u64>,
    /// The buffers that may share bytes with each other and with pointers of unknown provenance.
    pub overlapping: Vec<BufferId>,
    /// Each buffer that names a part of another's memory, with that other. Their bases say which part.
    pub roots: Vec<(BufferId, BufferId)>,
    /// They come before the presets, and those before the fill.
    pub tables: Vec<TableContents>,
    pub presets: Vec<Preset>,
    pub fill: Fill,
    /// What a thread gets for a value that may be anything. The others are 0.
    pub choices: Vec<(ThreadIds, Value, u64)>,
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

/// Which threads run, in which order, and for how long.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    /// Only their events are observed. Others start when a barrier or a collective needs them.
    pub threads: Vec<ThreadIds>,
    /// Whether threads take turns at every atomic access, and not just when they seem to spin.
    pub interleaves: bool,
    /// The flaws whose misuses are events.
    pub watched: Flaws,
    pub delay: Delay,
    pub steps: u64,
}

/// What goes on only when nothing else can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Delay {
    Nothing,
    /// The warp with this first thread.
    Warp(ThreadIds),
    /// The copies that signal a barrier object. The newest land first.
    Copies,
}

impl Schedule {
    /// The threads take their turns in this order.
    pub fn of(threads: Vec<ThreadIds>, watched: Flaws, steps: u64) -> Self {
        Self { threads, interleaves: false, watched, delay: Delay::Nothing, steps }
    }
}

pub struct Run {
    pub ending: RunEnding,
    pub steps: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RunEnding {
    /// Every thread that started has returned or trapped.
    Complete,
    /// Threads wait at barriers that no other will reach.
    Deadlocked,
    /// Why the first thread that could not be followed stopped.
    Stalled(String),
    OutOfSteps,
    /// The execution does not count, and neither do its events.
    LeftOut(Undefined),
}

/// Why a run is one that proofs leave out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Undefined {
    #[error("its run has an undefined overflow")]
    Poison,
    #[error("in its run a thread breaks the promise at {0}")]
    BrokenPromise(Location),
    #[error("its run goes through a null pointer at {0}")]
    NullAccess(Location),
    #[error("a thread may break a promise or go through a null pointer, beyond where its run was followed")]
    Unchecked,
    #[error("{0}")]
    NotFromHost(String),
}

impl RunInput {
    /// Whether another buffer may share bytes with this one.
    pub fn is_overlapped(&self, buffer: BufferId) -> bool {
        self.overlapping.len() > 1 && self.overlapping.contains(&buffer)
            || self.roots.iter().any(|(alias, root)| [*alias, *root].contains(&buffer))
    }

    /// The region and the address of a byte in the copy of a buffer that belongs to `owner`.
    fn locate(&self, buffer: BufferId, owner: ThreadIds, offset: i64) -> (Region, i64) {
        let root = self.roots.iter().find(|(alias, _)| *alias == buffer).map_or(buffer, |(_, root)| *root);
        let address = offset.wrapping_add(self.bases[buffer.index()] as i64);
        match self.overlapping.contains(&root) {
            true => (Region::Common, address),
            false => (Region::Buffer(root, owner), address.wrapping_sub(self.bases[root.index()] as i64)),
        }
    }

    /// Of a buffer in global or constant memory, as the launch finds it.
    pub fn initial_bits(&self, interface: &Interface, buffer: BufferId, offset: i64, bytes: u64) -> u64 {
        let (region, address) = self.locate(buffer, ThreadIds::default(), offset);
        memory::Memory::new(interface, self).read(region, address, bytes).bits
    }

    /// As `Expr::Parameter` reads it.
    pub fn argument(&self, kernel: &Kernel, id: ParameterId) -> i128 {
        let bits = self.arguments[id.index()];
        match kernel.interface.parameter(id).kind {
            ParameterKind::Integer(width @ 2..) | ParameterKind::Float(width) => sign_extend(bits, width).into(),
            _ => bits.into(),
        }
    }
}

impl RunEnding {
    /// Why the run says less than the kernel does, if it does.
    pub fn shortfall(&self) -> Option<String> {
        match self {
            Self::Complete | Self::Deadlocked => None,
            Self::Stalled(reason) => Some(reason.clone()),
            Self::OutOfSteps => Some("it takes too many steps".to_owned()),
            Self::LeftOut(why) => Some(why.to_string()),
        }
    }
}

pub fn run(program: &Program, input: &RunInput, schedule: &Schedule, observer: &mut dyn Observer) -> Run {
    timed(Stage::Replay, || machine::Machine::new(program, input, schedule, observer).run())
}
