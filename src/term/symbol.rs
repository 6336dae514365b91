//! Variables and uninterpreted functions.
//!
//! Two symbols are the same exactly if their names, instances and ranges are, so no stage has to keep its own apart
//! from those of another. A symbol's [`Role`] follows from its name, and says what its value varies with.

use std::fmt;

use super::{Interval, Term, TermKind};
use crate::ir::{Axis, BufferId, Label, ParameterId, Value, index_type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub name: SymbolName,
    pub instance: Instance,
    pub range: Interval,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SymbolName {
    BlockSize(Axis),
    GridSize(Axis),
    ClusterSize(Axis),
    Parameter(ParameterId),
    /// The size of a buffer for which none is given.
    Extent(BufferId),
    /// Where a pointer of unknown provenance finds a shared buffer, which has addresses of its own.
    GenericBase(BufferId),
    /// Where a buffer lies, in units of its alignment.
    Base(BufferId),
    /// What moves an address into the shared memory of the block whose rank is the operand.
    RemoteShift,
    BlockId(Axis),
    ThreadId(Axis),
    /// How often this loop has gone round.
    Iteration(Label),
    /// The same of the loop this far in, whichever that is.
    IterationAtDepth(u8),
    /// The element of the `each` with this index.
    Element(Value),
    /// The iteration at which a thread that misses a barrier leaves the loop around it.
    EarlierIteration,
    /// Some value, chosen anew for each thread and for each value of the operands.
    Havoc(Quantity),
    /// Stands for a loop variable while its recurrence is worked out.
    Carried(Serial),
    /// The lane of the other thread of a question.
    PeerLane,
    /// Any whole number, with which a term is tested for being periodic.
    Multiple,
    /// The variable with this number of a fact about memory.
    Bound(u8),
    /// The variable with this number of a claim.
    Quantified(u8),
    /// The id or the counter with this number of a store's execution that is being sought.
    Sought(u8),
    /// Any of the places that a store may be sought for.
    Place,
    /// So many bytes at the offset that is the operand, as the launch finds them.
    InitialContents {
        buffer: BufferId,
        bytes: u8,
    },
    /// A function of the operands that is the same in all threads.
    Function(Quantity),
    /// The havoc of the thread whose ids are the last operands.
    OfThread(Quantity),
}

/// What a [`SymbolName::Havoc`] or a [`SymbolName::Function`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Quantity {
    /// A value of the model.
    Value(Value),
    /// The operation with this index in the summary's list of those that it does not interpret.
    Operation(u32),
    /// Something that only the summary needs.
    Fresh(Serial),
    /// The iteration in which a loop is left.
    LastIteration(Label, Serial),
    /// A parameter of a loop, for which there is no closed form.
    LoopVariable(Value, Serial),
    /// So many bytes at the offset that is the first operand, at the point of the program that `version` names.
    Contents {
        buffer: BufferId,
        version: Serial,
        bytes: u8,
    },
    /// The same, where no writer is known.
    Untraced {
        buffer: BufferId,
        version: Serial,
        bytes: u8,
    },
    /// 1 only if a range of bytes has been written when a thread gets to the event at this position.
    Written {
        buffer: BufferId,
        position: u32,
    },
    /// The first byte of that range which has not, if there is one.
    FirstUnwritten(u32),
    /// What an atomic counter held before any thread drew from it.
    FirstTicket,
    /// This one of the ids of the thread that drew a ticket, or that won a race of atomics.
    TicketOwner(u8),
    Winner(u8),
    /// What the draws before the one that the last operand numbers have added to a counter. It never falls.
    Reserved,
    /// What all the draws add to a counter, and what those before some barrier do.
    ReservedInAll,
    ReservedSoFar,
    /// How many bits of the first operand are set below the one that the last numbers. It never falls.
    OnesBelow,
    /// A number that the summary puts in once it has seen all of the kernel.
    Hindsight(Serial),
    /// An address, or its upper half, of which nothing is known.
    UnknownAddress,
    /// A coefficient that differs between the events of a hull.
    HullCoefficient(u32),
    /// The part of a question with this index among those that cannot be evaluated.
    Unevaluated(u32),
}

index_type! {
    /// A number that one summary gives out only once.
    Serial
}

/// Whose copy of a per-thread symbol it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Instance {
    /// The thread of one event of a question.
    Event(u8),
    /// The thread that misses the barrier at which that thread waits.
    Missing(u8),
}

impl Instance {
    /// That of a summary's own terms, and of every symbol that all threads share.
    pub const FIRST: Self = Self::Event(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    BlockSize,
    GridSize,
    ClusterSize,
    Parameter,
    /// Something else about a buffer that is the same in all threads, and that the user cannot set.
    Extent,
    Base,
    Remote,
    BlockId,
    ThreadId,
    /// The iteration of a loop, or the element of an `each`.
    Counter,
    /// The formula holds for some value of it.
    Havoc,
    Carried,
    /// The formula holds for all its values, so the most telling one may be put in.
    Universal,
    InitialContents,
    Function,
    /// A claim speaks of each of its values.
    Quantified,
    Sought,
}

impl SymbolName {
    pub fn role(self) -> Role {
        match self {
            Self::BlockSize(_) => Role::BlockSize,
            Self::GridSize(_) => Role::GridSize,
            Self::ClusterSize(_) => Role::ClusterSize,
            Self::Parameter(_) => Role::Parameter,
            Self::Extent(_) | Self::GenericBase(_) => Role::Extent,
            Self::Base(_) => Role::Base,
            Self::RemoteShift => Role::Remote,
            Self::BlockId(_) => Role::BlockId,
            Self::ThreadId(_) => Role::ThreadId,
            Self::Iteration(_) | Self::IterationAtDepth(_) | Self::Element(_) | Self::EarlierIteration => Role::Counter,
            Self::Havoc(_) => Role::Havoc,
            Self::Carried(_) => Role::Carried,
            Self::PeerLane | Self::Multiple | Self::Bound(_) => Role::Universal,
            Self::Quantified(_) | Self::Place => Role::Quantified,
            Self::Sought(_) => Role::Sought,
            Self::InitialContents { .. } => Role::InitialContents,
            Self::Function(_) | Self::OfThread(_) => Role::Function,
        }
    }

    pub fn quantity(self) -> Option<Quantity> {
        match self {
            Self::Havoc(quantity) | Self::Function(quantity) | Self::OfThread(quantity) => Some(quantity),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Roles(u32);

impl Roles {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);
    /// Each thread of a question has its own copy of these.
    pub const PER_THREAD: Self = Self::of(&[Role::BlockId, Role::ThreadId, Role::Counter, Role::Havoc]);

    /// The symbols for values that come from memory, or that the summary does not follow.
    pub const DATA: Self = Self::of(&[Role::InitialContents, Role::Function, Role::Havoc]);

    pub const fn of(roles: &[Role]) -> Self {
        match roles {
            [] => Self::NONE,
            [first, rest @ ..] => Self((1 << *first as u32) | Self::of(rest).0),
        }
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl From<Role> for Roles {
    fn from(role: Role) -> Self {
        Self(1 << role as u32)
    }
}

impl std::ops::BitOr for Roles {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// An identifier of SMT-LIB, such as `ThreadId_X_Event_0`.
impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelt = format!("{:?} {:?}", self.name, self.instance);
        let words: Vec<_> = spelt.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        f.write_str(&words.join("_"))
    }
}

impl Term {
    pub fn variable(name: SymbolName, range: Interval) -> Term {
        Term::function(name, range, &[])
    }

    pub fn function(name: SymbolName, range: Interval, operands: &[Term]) -> Term {
        Term::apply(Symbol { name, instance: Instance::FIRST, range }, operands)
    }

    /// A symbol whose range has one value is that value.
    pub fn apply(symbol: Symbol, operands: &[Term]) -> Term {
        match symbol.range.single() {
            Some(value) => value.into(),
            None => Term::node(TermKind::Symbol(symbol), operands.iter().cloned()),
        }
    }

    pub fn symbol(&self) -> Option<Symbol> {
        if let TermKind::Symbol(symbol) = self.kind() { Some(symbol) } else { None }
    }

    pub fn name(&self) -> Option<SymbolName> {
        self.symbol().map(|symbol| symbol.name)
    }

    pub fn role(&self) -> Option<Role> {
        self.name().map(SymbolName::role)
    }

    /// Whether every symbol in it has one of these roles.
    pub fn mentions_only(&self, roles: Roles) -> bool {
        !self.mentions(Roles(!roles.0))
    }
}
