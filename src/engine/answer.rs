//! What the engine says in reply.

use crate::ir::{BufferId, Builtin, Location, ParameterId, Scope};
use crate::model::{Site, SiteKind};

#[derive(Clone, Debug)]
pub enum Answer {
    /// Replay saw these events. One witness per distinct set of source locations, and at least one.
    Found(Vec<Witness>),
    /// Proved for every launch and input of the setting.
    None,
    Unknown(Doubt),
}

/// Why there is no answer.
#[derive(Clone, Debug)]
pub struct Doubt<W = Witness> {
    pub reason: String,
    pub location: Option<Location>,
    pub help: Option<String>,
    /// What the solver proposed and replay did not confirm.
    pub candidate: Option<Box<W>>,
}

impl Doubt {
    pub(super) fn new(reason: impl Into<String>, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..reason.into().into() }
    }

    pub(super) fn out_of_time() -> Self {
        Self::new("the time ran out", "raise --timeout, or fix the launch")
    }

    pub(super) fn at(self, location: &Location) -> Self {
        Self { location: Some(location.clone()), ..self }
    }
}

impl<W> From<String> for Doubt<W> {
    fn from(reason: String) -> Self {
        Self { reason, location: None, help: None, candidate: None }
    }
}

/// The greatest or least value of an expression. It is exact when `seen` and `bound` meet.
#[derive(Clone, Debug)]
pub enum Extremum {
    /// No events satisfy the condition.
    Empty,
    Between {
        seen: Option<(i128, Witness)>,
        bound: Option<i128>,
    },
    Unknown(Doubt),
}

/// One concrete launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub block: [u32; 3],
    pub grid: [u32; 3],
    /// The bits of every scalar parameter.
    pub arguments: Vec<(ParameterId, u64)>,
    /// The pointer parameters that are null.
    pub nulls: Vec<ParameterId>,
}

#[derive(Clone, Debug)]
pub struct Witness {
    pub launch: Launch,
    /// One per binder, and then the thread that misses a barrier.
    pub events: Vec<Occurrence>,
    /// Of two events: whether the run ordered them.
    pub ordered: Option<bool>,
    /// What else the run rests on, in words: memory contents, overlapping parameters, an overflow.
    pub notes: Vec<String>,
}

/// An event as replay saw it.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub site: Site,
    pub kind: SiteKind,
    pub location: Location,
    pub tid: [u32; 3],
    pub bid: [u32; 3],
    /// The enclosing loops, outermost first.
    pub loops: Vec<Iteration>,
    pub element: Option<u64>,
    /// How many barriers that order memory the thread had passed.
    pub phase: u32,
    /// Of an atomic or a barrier.
    pub scope: Option<Scope>,
    pub memory: Option<Touched>,
    /// The thread does not reach this barrier. `location` is where it waits instead, if it does.
    pub missing: Option<Missing>,
    pub is_asynchronous: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Returned,
    WaitsElsewhere,
}

#[derive(Clone, Debug)]
pub struct Iteration {
    pub location: Location,
    pub counter: u64,
    /// The loop's named integer variables that can reach an address or a test.
    pub variables: Vec<(String, i64)>,
}

#[derive(Clone, Debug)]
pub struct Touched {
    /// `None` for a pointer of unknown origin, whose address is then `offset`.
    pub buffer: Option<BufferId>,
    pub offset: i64,
    pub size: u64,
    pub writes: bool,
    pub texel: Option<[i64; 5]>,
    pub value: Option<i64>,
    /// The buffer's size in bytes.
    pub extent: Option<i128>,
}

/// An access as a formula, for people to read.
#[derive(Clone, Debug)]
pub struct AccessFormula {
    pub site: Site,
    pub buffer: Option<BufferId>,
    /// `out[256*bid.x + tid.x]`
    pub address: String,
    /// In bytes.
    pub size: String,
    /// `true` if it always runs.
    pub guard: String,
    /// The ids in the address, each with how the input read it.
    pub ids: Vec<(Builtin, Vec<String>)>,
    /// What the other symbols in the address and guard stand for: `k0: iteration of the loop at line 8`.
    pub legend: Vec<String>,
}
