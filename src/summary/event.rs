//! The events of a summary: accesses, barriers and assertions, each with the condition under which it happens.

use std::ops::RangeInclusive;

use super::{EndCondition, GhostSnapshot, Path};
use crate::ir::{BufferId, Direction, Scope, Site, Update};
use crate::launch::SymbolicLaunch;
use crate::question::Classified;
use crate::term::{Serial, Term};

/// A site has several events where it is unrolled, or where its pointer may name several buffers.
#[derive(Clone)]
pub struct SummaryEvent {
    pub site: Site,
    /// Holds if it happens: all that `path` says, simplified.
    pub guard: Term,
    /// The way to it, which keeps exact tests, weak facts and the absence of poison apart.
    pub path: Path,
    /// Those of the enclosing loops, outermost first.
    pub iterations: Vec<Term>,
    pub element: Option<Term>,
    /// How far the thread had got in each way of synchronising.
    pub ghosts: GhostSnapshot,
    /// The place of a lock that its thread holds.
    pub lock: Option<(BufferId, Term)>,
    /// Its thread is sure to trap, so it may have gone a way that other paths take no thread to go.
    pub is_doomed: bool,
    /// `None` for a hull of events in different loops.
    pub point: Option<ProgramPoint>,
    /// It covers several events, and says nothing of their sites, iterations and values.
    pub is_hull: bool,
    pub detail: Detail,
}

/// A place in program order.
#[derive(Clone)]
pub struct ProgramPoint {
    /// How many events were recorded before it. A hull has a range.
    pub positions: RangeInclusive<usize>,
    /// The counters of the enclosing loops and `each`, never simplified, so that equal ones are of one loop.
    pub counters: Vec<Term>,
}

#[derive(Clone)]
pub enum Detail {
    Access(MemoryAccess),
    Barrier(BarrierEvent),
    Assert { fails: Term },
    Misuse(MisuseEvent),
}

#[derive(Clone)]
pub struct MemoryAccess {
    /// `None` for a pointer of unknown provenance, whose address is then `offset`.
    pub buffer: Option<BufferId>,
    pub lost: LostProvenance,
    pub offset: Term,
    /// The block of the cluster whose shared memory it is, if not the thread's own.
    pub rank: Option<Term>,
    pub footprint: Footprint,
    /// What its address must be a multiple of.
    pub alignment: Term,
    pub actor: Actor,
    pub direction: Direction,
    /// What an update does, with its last operand where handovers are followed.
    pub update: Option<(Update, Option<Term>)>,
    pub atomic: Option<Scope>,
    /// The threads that make this one access together.
    pub made_by: Scope,
    pub data: Data,
    /// No scalar of `data` is poison.
    pub is_defined: Term,
}

/// What an access touches, from its offset on.
#[derive(Clone)]
pub enum Footprint {
    Bytes(Term),
    Texel([Term; 5]),
}

/// Who makes an access.
#[derive(Clone)]
pub enum Actor {
    Thread,
    /// A copy that the thread has issued. `None` if the summary cannot tell when it is over.
    Stream(Option<EndCondition>),
}

/// Where a pointer of unknown provenance may have come from, if the summary has only lost track of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LostProvenance {
    None,
    Buffer,
    SizedBuffer,
}

/// The bytes that an access moves.
#[derive(Clone)]
pub enum Data {
    Unknown,
    /// Side by side, each read as signed and with its size in bytes.
    Scalars(Vec<(Term, u64)>),
    Fill(Term),
    /// Those from this offset on in a buffer that nothing writes.
    Copy(BufferId, Term),
    /// Those from this offset on in a version of a buffer, which is the one at this event.
    Snapshot {
        buffer: BufferId,
        version: Serial,
        offset: Term,
    },
}

#[derive(Clone)]
pub struct BarrierEvent {
    pub scope: Scope,
    pub participants: Participants,
}

/// A watch of an instrumented model. It fails if `fails` holds, or if a thread misses the meeting.
#[derive(Clone)]
pub struct MisuseEvent {
    pub fails: Term,
    pub meeting: Option<Meeting>,
}

/// Some other threads of the scope must come to the same place, in the same iterations.
#[derive(Clone)]
pub struct Meeting {
    pub scope: Scope,
    /// What they must agree on.
    pub name: Term,
    /// Holds of each of them, with `values::peer` for its index in the group.
    pub awaited: Term,
    /// One that ends without reaching any other meeting is not missed.
    pub excuses_exits: bool,
}

/// Whom a barrier waits for, within its scope.
#[derive(Clone)]
pub enum Participants {
    /// Everyone, and all must give this same name.
    All(Term),
    Lanes(Term),
    /// Some number of threads. Proofs do not know which.
    Counted,
}

impl SummaryEvent {
    pub fn access(&self) -> Option<&MemoryAccess> {
        if let Detail::Access(access) = &self.detail { Some(access) } else { None }
    }

    /// Of an asynchronous access.
    pub fn end(&self) -> Option<&EndCondition> {
        if let Actor::Stream(end) = &self.access()?.actor { end.as_ref() } else { None }
    }

    /// A copy with each term replaced. The path, and whom the thread waits for, stay as they are.
    pub fn mapped(&self, map: &mut impl FnMut(&Term) -> Term) -> SummaryEvent {
        let detail = match &self.detail {
            Detail::Access(access) => Detail::Access(access.mapped(map)),
            Detail::Assert { fails } => Detail::Assert { fails: map(fails) },
            Detail::Misuse(misuse) => Detail::Misuse(MisuseEvent { fails: map(&misuse.fails), ..misuse.clone() }),
            Detail::Barrier(barrier) => Detail::Barrier(barrier.clone()),
        };
        SummaryEvent {
            guard: map(&self.guard),
            path: self.path.clone(),
            iterations: self.iterations.iter().map(&mut *map).collect(),
            element: self.element.as_ref().map(&mut *map),
            ghosts: self.ghosts.mapped(map),
            lock: self.lock.as_ref().map(|(buffer, offset)| (*buffer, map(offset))),
            point: self.point.clone(),
            detail,
            ..*self
        }
    }
}

impl Classified for SummaryEvent {
    fn site(&self) -> Site {
        self.site
    }

    fn direction(&self) -> Option<Direction> {
        self.access().map(|access| access.direction)
    }

    fn buffer(&self) -> Option<BufferId> {
        self.access()?.buffer
    }

    fn scope(&self) -> Option<Scope> {
        match &self.detail {
            Detail::Access(access) => access.atomic,
            Detail::Barrier(barrier) => Some(barrier.scope),
            Detail::Assert { .. } | Detail::Misuse(_) => None,
        }
    }

    fn is_asynchronous(&self) -> bool {
        self.access().is_some_and(|access| matches!(access.actor, Actor::Stream(_)))
    }
}

impl Footprint {
    /// In bytes. A texel counts as one.
    pub fn size(&self) -> Term {
        if let Self::Bytes(size) = self { size.clone() } else { 1.into() }
    }

    pub fn texel(&self) -> Option<&[Term; 5]> {
        if let Self::Texel(coordinates) = self { Some(coordinates) } else { None }
    }
}

impl MemoryAccess {
    /// As a compare-and-exchange that fails does.
    pub fn may_only_read(&self) -> bool {
        matches!(self.update, Some((Update::CompareExchange, _)))
    }

    pub fn mapped(&self, map: &mut impl FnMut(&Term) -> Term) -> Self {
        let data = match &self.data {
            Data::Unknown => Data::Unknown,
            Data::Scalars(scalars) => {
                Data::Scalars(scalars.iter().map(|(value, bytes)| (map(value), *bytes)).collect())
            }
            Data::Fill(byte) => Data::Fill(map(byte)),
            Data::Copy(buffer, offset) => Data::Copy(*buffer, map(offset)),
            &Data::Snapshot { buffer, version, ref offset } => Data::Snapshot { buffer, version, offset: map(offset) },
        };
        let footprint = match &self.footprint {
            Footprint::Bytes(size) => Footprint::Bytes(map(size)),
            Footprint::Texel(coordinates) => Footprint::Texel(coordinates.each_ref().map(&mut *map)),
        };
        let actor = match &self.actor {
            Actor::Stream(Some(end)) => Actor::Stream(Some(EndCondition { beyond: map(&end.beyond), ..*end })),
            other => other.clone(),
        };
        Self {
            offset: map(&self.offset),
            rank: self.rank.as_ref().map(&mut *map),
            alignment: map(&self.alignment),
            is_defined: map(&self.is_defined),
            update: self.update.as_ref().map(|(update, operand)| (*update, operand.as_ref().map(&mut *map))),
            footprint,
            actor,
            data,
            ..*self
        }
    }
}

impl Data {
    /// A condition under which the `bytes` bytes from `start` on, which it covers, are those of `value`.
    pub fn holds(&self, launch: &SymbolicLaunch, start: &Term, bytes: u64, value: &Term) -> Term {
        match self {
            Self::Unknown | Self::Snapshot { .. } => Term::truth(false),
            Self::Scalars(scalars) => Term::any(
                positions(scalars)
                    .filter(|(_, _, size)| *size == bytes)
                    .map(|(position, scalar, _)| start.equals(&position.into()).and(&scalar.equals(value))),
            ),
            Self::Fill(byte) => repeated(byte, bytes).wrap(8 * bytes as u32).equals(value),
            Self::Copy(buffer, offset) => launch.initial_contents(*buffer, bytes, &(offset + start)).equals(value),
        }
    }
}

/// Each scalar with where it starts, and its size.
pub fn positions(scalars: &[(Term, u64)]) -> impl Iterator<Item = (i128, &Term, u64)> {
    scalars.iter().scan(0, |end, (value, bytes)| {
        *end += i128::from(*bytes);
        Some((*end - i128::from(*bytes), value, *bytes))
    })
}

/// The number that has `byte` in each of its `bytes` bytes.
pub(super) fn repeated(byte: &Term, bytes: u64) -> Term {
    byte.modulo(&256.into()) * (((1 << (8 * bytes)) - 1) / 255)
}
