//! A run of a kernel that shows something, with names in place of the engine's indices.

use std::fmt::{self, Display};

use rustc_hash::FxHashSet;

use crate::engine::{self, Iteration, Launch, Missing, Occurrence};
use crate::ir::{Action, FloatOp, Location, Op, ParameterId, ParameterKind, Scope, Space, sign_extend};
use crate::model::{self, SiteKind, walk_instructions};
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
    pub(crate) arguments: Vec<Argument>,
    /// The pointer parameters that are null.
    pub(crate) nulls: Vec<String>,
    /// Of two events: whether the run ordered them.
    pub(crate) ordered: Option<bool>,
    pub(crate) notes: Vec<String>,
    /// The kernel has programs and no threads.
    pub(crate) programs: bool,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: String,
    pub value: Number,
    pub is_read: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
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
    pub(crate) memory: Option<Memory>,
    /// The thread does not wait for it.
    pub(crate) is_asynchronous: bool,
}

#[derive(Clone, Debug)]
pub struct Memory {
    /// Absent for a pointer of unknown origin.
    pub buffer: Option<(String, Space)>,
    pub element_bytes: u64,
    pub touched: engine::Touched,
}

impl Witness {
    /// The value of an integer parameter, read as signed.
    pub fn argument(&self, name: &str) -> Option<i64> {
        match self.arguments.iter().find(|argument| argument.name == name)?.value {
            Number::Integer(value) => Some(value),
            Number::Float(_) => None,
        }
    }

    pub(super) fn of(kernel: &model::Kernel, witness: engine::Witness) -> Self {
        Self { ordered: witness.ordered, notes: witness.notes, ..Self::of_run(kernel, witness.launch, witness.events) }
    }

    pub(super) fn of_run(kernel: &model::Kernel, launch: Launch, events: Vec<Occurrence>) -> Self {
        let read = parameters_read(kernel);
        let arguments = launch.arguments.iter().map(|(id, bits)| {
            let parameter = kernel.interface.parameter(*id);
            Argument {
                name: parameter.name.clone(),
                value: Number::of(parameter.kind, *bits),
                is_read: read.contains(id),
            }
        });
        Self {
            block: launch.block,
            grid: launch.grid,
            arguments: arguments.collect(),
            nulls: launch.nulls.iter().map(|id| kernel.interface.parameter(*id).name.clone()).collect(),
            events: events.into_iter().map(|event| Event::of(kernel, event)).collect(),
            ordered: None,
            notes: Vec::new(),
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
        let (thread, block) = (ids(event.tid, self.block), ids(event.bid, self.grid));
        match event.element {
            Some(element) if self.programs => format!("element {element} of program {block}"),
            None if self.programs => format!("program {block}"),
            _ if self.grid == [1; 3] => format!("thread {thread}"),
            _ => format!("thread {thread} of block {block}"),
        }
    }
}

pub(super) fn parameters_read(kernel: &model::Kernel) -> FxHashSet<ParameterId> {
    let mut read = FxHashSet::default();
    walk_instructions(&kernel.body, &mut |instruction| {
        if let Action::Compute(Op::Parameter(id), _) = instruction.action {
            read.insert(id);
        }
    });
    read
}

impl Event {
    /// `load`, `store`, `atomic`, `barrier` or `assert`.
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
        Some((&memory.buffer.as_ref()?.0, memory.touched.offset))
    }

    fn of(kernel: &model::Kernel, event: Occurrence) -> Self {
        let Occurrence {
            site,
            kind,
            location,
            tid,
            bid,
            loops,
            element,
            phase,
            scope,
            memory,
            missing,
            is_asynchronous,
        } = event;
        let memory = memory.map(|touched| {
            let buffer = touched.buffer.map(|id| kernel.interface.buffer(id));
            let element_bytes = buffer.map_or(1, |buffer| buffer.element_bytes());
            Memory { buffer: buffer.map(|buffer| (buffer.name.clone(), buffer.space)), element_bytes, touched }
        });
        Self {
            tid,
            bid,
            site: site.index(),
            kind,
            location,
            loops,
            element,
            phase,
            scope,
            missing,
            memory,
            is_asynchronous,
        }
    }
}

impl Memory {
    /// `tile[1]`, for the element that holds the byte at `offset`.
    pub fn element_at(&self, offset: i64) -> String {
        match (&self.buffer, self.touched.texel) {
            (None, _) => format!("address {offset:#x}"),
            (Some((name, _)), Some(texel)) => format!("{name}{:?}", significant(&texel, 0)),
            (Some((name, _)), None) => format!("{name}[{}]", offset.div_euclid(self.element_bytes as i64)),
        }
    }
}

/// `tile[1]`, `out[4..8]` or `bytes 2..4 of out`
impl Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (start, unit) = (i128::from(self.touched.offset), i128::from(self.element_bytes));
        let end = start + i128::from(self.touched.size);
        match &self.buffer {
            Some((name, _)) if self.touched.texel.is_none() && (start % unit != 0 || end % unit != 0) => {
                write!(f, "bytes {start}..{end} of {name}")
            }
            Some((name, _)) if self.touched.texel.is_none() && end - start > unit => {
                write!(f, "{name}[{}..{}]", start / unit, end / unit)
            }
            _ => f.write_str(&self.element_at(self.touched.offset)),
        }
    }
}

impl Number {
    pub fn of(kind: ParameterKind, bits: u64) -> Self {
        match kind {
            ParameterKind::Float(width) if let Some(value) = FloatOp::decode(bits, width) => Self::Float(value),
            ParameterKind::Integer(width) if width > 1 => Self::Integer(sign_extend(bits, width)),
            _ => Self::Integer(bits as i64),
        }
    }
}

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) if f64::from(value as f32) == value => write!(f, "{:?}", value as f32),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
