//! A run of a kernel that shows something, with names in place of the engine's indices.

use std::cell::LazyCell;
use std::fmt::{self, Display};

use super::notes::{cells, notes};
use crate::analysis::{Analysis, Criterion, Overlaps, PointsTo, Relevance, parameters_read};
use crate::engine::{Counterexample, Engine};
use crate::ir::{
    BufferId, Flaw, FloatOp, Location, ObjectAccess, ParameterKind, Scope, SiteKind, Space, Type, sign_extend,
};
use crate::model::{Kernel, Loop};
use crate::question::{Expr, Relation};
pub use crate::replay::{Awaited, FlawCause, LaneAbsence, Purpose};
use crate::replay::{FlawOrigin, LoopFrame, Program, RunInput, TraceAccess, TraceEvent};
use crate::text::phrase::{significant, triple};

/// A concrete launch that was replayed, and the events of it that answer a question.
#[derive(Clone, Debug)]
pub struct Witness {
    /// Threads in a block.
    pub block: [u32; 3],
    /// Blocks in the launch.
    pub grid: [u32; 3],
    /// One for each binder: two for a race. For divergence, the second is of the thread that misses the barrier.
    pub events: Vec<Event>,
    pub(crate) arguments: Vec<NamedArgument>,
    /// The pointer parameters that are null.
    pub(crate) nulls: Vec<String>,
    /// Of two events: whether the run ordered them.
    pub(crate) ordered: Option<bool>,
    pub(crate) notes: Vec<String>,
    /// The cells of memory that it rests on, as the launch finds them.
    pub(crate) cells: Vec<ShownCell>,
    /// A likely fact about memory that those break.
    pub(crate) excluded_by: Option<String>,
    /// The kernel has programs and no threads.
    pub(crate) programs: bool,
}

#[derive(Clone, Debug)]
pub struct ShownCell {
    pub buffer: String,
    /// In bytes.
    pub offset: i64,
    /// Absent unless the cell is one whole element.
    pub index: Option<i64>,
    pub value: i128,
}

#[derive(Clone, Debug)]
pub struct NamedArgument {
    pub name: String,
    pub value: Scalar,
    pub is_read: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Integer(i64),
    Float(f64),
}

/// One access, barrier or assertion, as one thread executed it.
#[derive(Clone, Debug)]
pub struct Event {
    /// The thread's ids in its block.
    pub tid: [u32; 3],
    /// Its block's ids.
    pub bid: [u32; 3],
    pub(crate) site: usize,
    pub(crate) kind: SiteKind,
    pub(crate) location: Location,
    pub(crate) loops: Vec<Iteration>,
    pub(crate) element: Option<u64>,
    pub(crate) phase: u32,
    pub(crate) scope: Option<Scope>,
    pub(crate) missing: Option<Missing>,
    pub(crate) memory: Option<TouchedMemory>,
    /// The thread does not wait for it.
    pub(crate) is_asynchronous: bool,
    /// Of a misuse.
    pub(crate) purpose: Option<Purpose>,
    /// The flaw of what it uses, which for an access can only be a wrapped offset.
    pub(crate) cause: Option<Box<Cause>>,
}

/// Where a flaw arose, and in which thread.
#[derive(Clone, Debug)]
pub struct Cause {
    pub flaw: Flaw,
    pub location: Location,
    pub tid: [u32; 3],
    pub bid: [u32; 3],
    pub detail: FlawCause,
    /// The memory or the variable that was not written.
    pub subject: Option<String>,
}

#[derive(Clone, Debug)]
pub struct TouchedMemory {
    /// Absent for a pointer of unknown origin.
    pub buffer: Option<(String, Space)>,
    pub element_bytes: u64,
    pub offset: i64,
    pub size: u64,
    pub writes: bool,
    pub texel: Option<[i64; 5]>,
    pub value: Option<i64>,
    /// The buffer's size in bytes.
    pub extent: Option<i128>,
    /// What its address must be a multiple of, and by how many bytes it is past one, if it is.
    pub misalignment: Option<(u64, u64)>,
}

/// What a thread does in place of reaching a barrier.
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

impl Witness {
    /// The value of an integer parameter, read as signed.
    pub fn argument(&self, name: &str) -> Option<i64> {
        match self.arguments.iter().find(|argument| argument.name == name)?.value {
            Scalar::Integer(value) => Some(value),
            Scalar::Float(_) => None,
        }
    }

    pub(super) fn of(engine: &Engine, counterexample: &Counterexample) -> Self {
        let Counterexample { input, events, .. } = counterexample;
        let kernel = engine.kernel();
        let mut witness = Self::of_run(kernel, input, events);
        let missed =
            events.iter().zip(&witness.events).find_map(|(event, waiter)| Some((event.missing.as_ref()?, waiter)));
        if let Some((missing, waiter)) = missed {
            witness.events.push(Event {
                tid: missing.ids.tid,
                bid: missing.ids.bid,
                loops: Vec::new(),
                location: missing.waits_at.as_ref().unwrap_or(&waiter.location).clone(),
                cause: None,
                missing: Some(if missing.waits_at.is_some() { Missing::WaitsElsewhere } else { Missing::Returned }),
                ..waiter.clone()
            });
        }
        let ordered =
            (events.len() == 2).then(|| counterexample.value(kernel, &Expr::Relation(Relation::Ordered, 0, 1)));
        Self {
            ordered: ordered.flatten().map(|value| value != 0),
            notes: notes(engine, counterexample),
            cells: cells(&kernel.interface, input),
            ..witness
        }
    }

    pub(super) fn of_run(kernel: &Kernel, input: &RunInput, events: &[TraceEvent]) -> Self {
        let read = parameters_read(kernel);
        let mut arguments = Vec::new();
        let mut nulls = Vec::new();
        for (id, &bits) in kernel.interface.parameter_ids().zip(&input.arguments) {
            let parameter = kernel.interface.parameter(id);
            let name = parameter.name.clone();
            match parameter.kind {
                ParameterKind::Buffer(_) => nulls.extend((bits != 0).then_some(name)),
                kind => {
                    arguments.push(NamedArgument { name, value: Scalar::of(kind, bits), is_read: read.contains(&id) })
                }
            }
        }
        // Each takes a pass over the kernel, which only events in loops need.
        let program = LazyCell::new(|| Program::new(kernel));
        let analysis = LazyCell::new(|| {
            Analysis::new(kernel, PointsTo::of(kernel), Criterion::AddressesAndTests, &Overlaps::default())
        });
        let name = |event: &TraceEvent| {
            let iteration = |(depth, frame): (usize, &LoopFrame)| {
                let start = frame.start.or_else(|| program.loops_around(event.site).get(depth).copied())?;
                let repeat = program.loop_at(start).filter(|_| !program.only_polls(start))?;
                Some(Iteration::of(kernel, &analysis.relevance, repeat, frame))
            };
            Event::of(kernel, input, event, event.loops.iter().enumerate().filter_map(iteration).collect())
        };
        Self {
            block: input.geometry.block,
            grid: input.geometry.grid,
            events: events.iter().map(name).collect(),
            arguments,
            nulls,
            ordered: None,
            notes: Vec::new(),
            cells: Vec::new(),
            excluded_by: None,
            programs: kernel.interface.launch.programs,
        }
    }

    /// The thread's place in its block, with `x` running fastest.
    pub(crate) fn rank(&self, event: &Event) -> u32 {
        event.tid[0] + self.block[0] * (event.tid[1] + self.block[1] * event.tid[2])
    }

    /// `thread 3`, and its block where the launch has several.
    pub(crate) fn actor(&self, event: &Event) -> String {
        let ids = |ids: [u32; 3], sizes: [u32; 3]| match significant(&sizes, 1).len() {
            2 if ids[1] == 0 => format!("({}, 0)", ids[0]),
            3 => format!("({}, {}, {})", ids[0], ids[1], ids[2]),
            _ => triple(ids, 0),
        };
        let thread = ids(event.tid, self.block);
        let block = ids(event.bid, self.grid);
        match event.element {
            Some(element) if self.programs => format!("element {element} of program {block}"),
            None if self.programs => format!("program {block}"),
            _ if self.grid == [1; 3] => format!("thread {thread}"),
            _ => format!("thread {thread} of block {block}"),
        }
    }
}

impl Iteration {
    fn of(kernel: &Kernel, relevance: &Relevance, repeat: &Loop, frame: &LoopFrame) -> Self {
        let carried = repeat.parameters.iter().zip(&frame.values);
        // An accumulator does not tell which iteration it is.
        let variables =
            carried.filter(|(parameter, _)| relevance.needs(**parameter)).filter_map(|(parameter, bits)| {
                let info = &kernel.values[parameter.index()];
                let Type::Int(width @ 2..) = info.ty else { return None };
                Some((info.name.as_ref()?.to_string(), sign_extend((*bits)?, width)))
            });
        Self { location: repeat.location.clone(), counter: frame.counter, variables: variables.collect() }
    }
}

impl Event {
    /// `load`, `store`, `atomic`, `barrier`, `assert` or `misuse`.
    pub fn kind(&self) -> &'static str {
        self.kind.name()
    }

    /// The source file and line, or those of the IR where it has no debug information.
    pub fn line(&self) -> (&str, u32) {
        (&self.location.file, self.location.line)
    }

    /// For an access to a known buffer: its name, and the offset into it in bytes.
    pub fn address(&self) -> Option<(&str, i64)> {
        let memory = self.memory.as_ref()?;
        Some((&memory.buffer.as_ref()?.0, memory.offset))
    }

    fn of(kernel: &Kernel, input: &RunInput, event: &TraceEvent, loops: Vec<Iteration>) -> Self {
        let cause = |FlawOrigin { flaw, location, ids, cause }: &FlawOrigin| {
            Box::new(Cause {
                flaw: *flaw,
                location: location.clone(),
                tid: ids.tid,
                bid: ids.bid,
                detail: cause.clone(),
                subject: match *cause {
                    FlawCause::Read { buffer, offset, bytes } => {
                        Some(TouchedMemory::read(kernel, buffer, offset, bytes).to_string())
                    }
                    FlawCause::Unset(ref name) => name.as_deref().map(str::to_owned),
                    FlawCause::Wait { awaited: Awaited::Phase { place: Some((buffer, offset)), .. }, .. } => {
                        Some(TouchedMemory::read(kernel, buffer, offset, ObjectAccess::BYTES).to_string())
                    }
                    FlawCause::Wait { .. }
                    | FlawCause::Arithmetic { .. }
                    | FlawCause::Shuffle { .. }
                    | FlawCause::Mask(_) => None,
                },
            })
        };
        let site = kernel.site(event.site);
        Self {
            tid: event.ids.tid,
            bid: event.ids.bid,
            site: event.site.index(),
            kind: site.kind,
            location: site.location.clone(),
            loops,
            element: event.element,
            phase: event.phase,
            scope: event.scope,
            missing: None,
            memory: event.access.as_ref().map(|access| TouchedMemory::of(kernel, input, access)),
            is_asynchronous: event.is_asynchronous,
            purpose: event.misuse.as_ref().map(|misuse| misuse.purpose),
            cause: event.origin().map(cause),
        }
    }
}

impl TouchedMemory {
    fn of(kernel: &Kernel, input: &RunInput, access: &TraceAccess) -> Self {
        let TraceAccess { buffer, offset, size, direction, texel, value, extent, alignment, .. } = *access;
        let excess = buffer.and_then(|id| input.bases[id.index()].wrapping_add_signed(offset).checked_rem(alignment));
        let misalignment = excess.filter(|excess| *excess > 0).map(|excess| (alignment, excess));
        let buffer = buffer.map(|id| kernel.interface.buffer(id));
        let element_bytes = buffer.map_or(1, |buffer| buffer.element_bytes());
        let buffer = buffer.map(|buffer| (buffer.name.clone(), buffer.space));
        Self { buffer, element_bytes, offset, size, writes: direction.writes(), texel, value, extent, misalignment }
    }

    pub(super) fn read(kernel: &Kernel, id: BufferId, offset: i64, size: u64) -> Self {
        let buffer = kernel.interface.buffer(id);
        let element_bytes = buffer.element_bytes();
        let buffer = Some((buffer.name.clone(), buffer.space));
        Self {
            buffer,
            element_bytes,
            offset,
            size,
            writes: false,
            texel: None,
            value: None,
            extent: None,
            misalignment: None,
        }
    }

    /// `tile[1]`, for the element that holds the byte at `offset`.
    pub fn element_at(&self, offset: i64) -> String {
        match (&self.buffer, self.texel) {
            (None, _) => format!("address {offset:#x}"),
            (Some((name, _)), Some(texel)) => format!("{name}{:?}", significant(&texel, 0)),
            (Some((name, _)), None) => format!("{name}[{}]", offset.div_euclid(self.element_bytes as i64)),
        }
    }
}

/// `tile[1]`, `out[4..8]` or `bytes 2..4 of out`
impl Display for TouchedMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = i128::from(self.offset);
        let unit = i128::from(self.element_bytes);
        let end = start + i128::from(self.size);
        match &self.buffer {
            Some((name, _)) if self.texel.is_none() && (start % unit != 0 || end % unit != 0) => {
                write!(f, "bytes {start}..{end} of {name}")
            }
            Some((name, _)) if self.texel.is_none() && end - start > unit => {
                write!(f, "{name}[{}..{}]", start / unit, end / unit)
            }
            _ => f.write_str(&self.element_at(self.offset)),
        }
    }
}

impl Scalar {
    pub fn of(kind: ParameterKind, bits: u64) -> Self {
        match kind {
            ParameterKind::Float(width) if let Some(value) = FloatOp::decode(bits, width) => Self::Float(value),
            ParameterKind::Integer(width) if width > 1 => Self::Integer(sign_extend(bits, width)),
            _ => Self::Integer(bits as i64),
        }
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) if f64::from(value as f32) == value => write!(f, "{:?}", value as f32),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
