//! An event as a run saw it.

use smallvec::SmallVec;

use super::clock::Stamp;
use super::{Expected, Ids};
use crate::ir::{BufferId, Location, Scope};
use crate::model::{Site, SiteKind};

#[derive(Clone)]
pub struct Seen {
    pub site: Site,
    pub kind: SiteKind,
    pub ids: Ids,
    /// Outermost first.
    pub loops: Vec<Turn>,
    pub element: Option<u64>,
    /// How many barriers that order memory the thread had passed.
    pub phase: u32,
    pub scope: Option<Scope>,
    pub touch: Option<Touch>,
    /// Of an assertion.
    pub fails: bool,
    /// Of a barrier.
    pub absentee: Option<Absentee>,
    /// A copy made it, apart from its thread.
    pub is_asynchronous: bool,
    /// How many steps the run had taken.
    pub(super) step: u64,
    pub(super) stamp: Stamp,
}

/// One iteration of a loop.
#[derive(Clone)]
pub struct Turn {
    /// For [`super::Program::loop_at`].
    pub start: usize,
    pub counter: u64,
    /// The bits of the loop's parameters, where they are known integers.
    pub values: SmallVec<[Option<u64>; 3]>,
}

/// A thread that a barrier waits for in vain.
#[derive(Clone)]
pub struct Absentee {
    pub ids: Ids,
    /// `None` if it has returned.
    pub waits_at: Option<Location>,
}

#[derive(Clone)]
pub struct Touch {
    pub buffer: Option<BufferId>,
    pub offset: i64,
    pub region: Region,
    /// Within the region.
    pub address: i64,
    pub size: u64,
    pub reads: bool,
    pub writes: bool,
    pub made_by: Scope,
    pub texel: Option<[i64; 5]>,
    /// The first scalar loaded or stored, read as signed.
    pub value: Option<i64>,
    /// What a plain store wrote, as far as it is known.
    pub bytes: SmallVec<[Option<u8>; 8]>,
    pub extent: Option<i128>,
}

/// One copy of memory, with addresses of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Region {
    /// Where pointers of unknown origin point, and the buffers that overlap them or each other.
    Common,
    /// The copy that belongs to the group with this first thread.
    Buffer(BufferId, Ids),
    Texel(BufferId, [i32; 5]),
}

impl Seen {
    /// An event that was expected and not seen.
    pub fn supposed(expected: &Expected, kind: SiteKind, touch: Option<Touch>) -> Self {
        Self {
            site: expected.site,
            kind,
            ids: expected.ids,
            loops: expected
                .counters
                .iter()
                .map(|&counter| Turn { start: usize::MAX, counter, values: SmallVec::new() })
                .collect(),
            element: expected.element,
            phase: 0,
            scope: None,
            touch,
            fails: false,
            absentee: None,
            is_asynchronous: false,
            step: 0,
            stamp: Stamp { actor: 0, time: 1, clocks: Default::default(), space: None },
        }
    }

    /// Whether synchronisation puts the whole of this event before the other.
    pub fn precedes(&self, other: &Seen) -> bool {
        self.stamp.precedes(&other.stamp)
    }

    /// Of two events of one thread: whether the earlier is over when the later begins, with no wait needed.
    pub fn is_sequenced_with(&self, other: &Seen) -> bool {
        let earlier = if self.step <= other.step { self } else { other };
        !earlier.is_asynchronous || self.is_same_instance(other)
    }

    pub fn is_same_instance(&self, other: &Seen) -> bool {
        self.site == other.site && self.loops.iter().zip(&other.loops).all(|(a, b)| a.counter == b.counter)
    }
}
