//! The events of a summary: accesses, barriers and assertions, each with the condition under which it happens.

use std::ops::RangeInclusive;

use super::symbols::initial_contents;
use super::{Origins, Path};
use crate::ir::{BufferId, Scope};
use crate::model::{Site, SiteKind};
use crate::term::Term;

/// A site has several events where it is unrolled, or where its pointer may name several buffers.
#[derive(Clone)]
pub struct Event {
    pub site: Site,
    pub kind: SiteKind,
    pub guard: Term,
    /// The iterations of the enclosing loops, outermost first.
    pub counters: Vec<Term>,
    pub element: Option<Term>,
    /// For each channel, the barriers that may have begun a phase in which the event takes place.
    pub phases: Vec<Origins>,
    /// The thread has waited for every copy whose token is at most this.
    pub awaited: Term,
    /// For the writes and the reads of each queue of copies, how many groups the thread has waited for.
    pub completed: Vec<Term>,
    /// `None` for a stand-in of events in different loops.
    pub moment: Option<Moment>,
    pub detail: Detail,
}

/// A place in program order.
#[derive(Clone)]
pub struct Moment {
    /// How many events the walk had met before. A stand-in for several events has a range.
    pub positions: RangeInclusive<usize>,
    /// The counters of the enclosing loops and `each`, never simplified, so that equal ones are of one loop.
    pub counters: Vec<Term>,
}

/// What ends an asynchronous access.
#[derive(Clone)]
pub enum Ending {
    /// This entry of [`Event::completed`] passes this number.
    Group(usize, Term),
    /// A wait for its token, if it has one.
    Other,
}

#[derive(Clone)]
pub enum Detail {
    Access(Touch),
    Barrier(Meeting),
    Assert { fails: Term },
}

#[derive(Clone)]
pub struct Touch {
    pub suspicion: Suspicion,
    /// `None` for a pointer of unknown origin, whose address is then `offset`.
    pub buffer: Option<BufferId>,
    pub offset: Term,
    pub size: Term,
    /// The block of the cluster whose shared memory it is, if not the thread's own.
    pub rank: Option<Term>,
    pub texel: Option<[Term; 5]>,
    pub reads: bool,
    pub writes: bool,
    /// As a compare-and-exchange that fails does.
    pub may_only_read: bool,
    pub atomic: Option<Scope>,
    pub made_by: Scope,
    /// Of a copy that ends at a wait for a token.
    pub token: Option<Term>,
    /// Of an asynchronous access.
    pub ending: Option<Ending>,
    pub data: Data,
    /// The first scalar of `data` is not poison.
    pub is_defined: Term,
}

/// Where a pointer with no known buffer may have come from, if the summary has only lost track of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Suspicion {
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
}

#[derive(Clone)]
pub struct Meeting {
    pub scope: Scope,
    pub path: Path,
    pub party: Party,
}

/// Whom a barrier waits for, within its scope.
#[derive(Clone)]
pub enum Party {
    /// Everyone, and all must give this same name.
    All(Term),
    Lanes(Term),
    /// Some number of threads. Proofs do not know which.
    Counted,
}

impl Ending {
    pub fn group(&self) -> Option<&Term> {
        if let Self::Group(_, group) = self { Some(group) } else { None }
    }
}

impl Event {
    pub fn touch(&self) -> Option<&Touch> {
        if let Detail::Access(touch) = &self.detail { Some(touch) } else { None }
    }

    /// A copy with each term replaced. A barrier's path stays as it is.
    pub fn mapped(&self, map: &mut impl FnMut(&Term) -> Term) -> Event {
        let detail = match &self.detail {
            Detail::Access(touch) => Detail::Access(touch.mapped(map)),
            Detail::Assert { fails } => Detail::Assert { fails: map(fails) },
            barrier => barrier.clone(),
        };
        Event {
            guard: map(&self.guard),
            counters: self.counters.iter().map(&mut *map).collect(),
            element: self.element.as_ref().map(&mut *map),
            phases: self
                .phases
                .iter()
                .map(|origins| origins.iter().map(|origin| origin.mapped(map)).collect())
                .collect(),
            awaited: map(&self.awaited),
            completed: self.completed.iter().map(&mut *map).collect(),
            moment: self.moment.clone(),
            detail,
            ..*self
        }
    }
}

impl Touch {
    fn mapped(&self, map: &mut impl FnMut(&Term) -> Term) -> Touch {
        let data = match &self.data {
            Data::Unknown => Data::Unknown,
            Data::Scalars(scalars) => {
                Data::Scalars(scalars.iter().map(|(value, bytes)| (map(value), *bytes)).collect())
            }
            Data::Fill(byte) => Data::Fill(map(byte)),
            Data::Copy(buffer, offset) => Data::Copy(*buffer, map(offset)),
        };
        Touch {
            offset: map(&self.offset),
            size: map(&self.size),
            rank: self.rank.as_ref().map(&mut *map),
            texel: self.texel.as_ref().map(|texel| texel.each_ref().map(&mut *map)),
            token: self.token.as_ref().map(&mut *map),
            ending: self.ending.as_ref().map(|ending| match ending {
                Ending::Group(tally, group) => Ending::Group(*tally, map(group)),
                Ending::Other => Ending::Other,
            }),
            data,
            is_defined: map(&self.is_defined),
            ..*self
        }
    }
}

impl Data {
    /// A condition under which the `bytes` bytes from `start` on, which it covers, are those of `value`.
    pub fn holds(&self, start: &Term, bytes: u64, value: &Term) -> Term {
        match self {
            Self::Unknown => Term::truth(false),
            Self::Scalars(scalars) => Term::any(
                positions(scalars)
                    .filter(|(_, _, size)| *size == bytes)
                    .map(|(position, scalar, _)| start.equals(&position.into()).and(&scalar.equals(value))),
            ),
            Self::Fill(byte) => repeated(byte, bytes).wrap(8 * bytes as u32).equals(value),
            Self::Copy(buffer, offset) => initial_contents(*buffer, bytes, &(offset + start)).equals(value),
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
