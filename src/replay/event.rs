//! An event as a run saw it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::clock::Stamp;
use super::{ExpectedEvent, FlawOrigin, Misuse};
use crate::ir::{BufferId, Direction, Location, Scope, Site, Space, Swizzle};
use crate::launch::ThreadIds;
use crate::question::Classified;

#[derive(Clone)]
pub struct TraceEvent {
    pub site: Site,
    pub ids: ThreadIds,
    /// Outermost first.
    pub loops: Vec<LoopFrame>,
    pub element: Option<u64>,
    /// How many barriers that order memory the thread had passed.
    pub phase: u32,
    pub scope: Option<Scope>,
    pub access: Option<TraceAccess>,
    /// Of an assertion.
    pub fails: bool,
    /// Of a barrier, or of a mask that is unmatched.
    pub missing: Option<MissingThread>,
    /// It is a barrier that was still waiting when the run ended.
    pub is_pending: bool,
    pub misuse: Option<Box<Misuse>>,
    /// A copy made it, apart from its thread.
    pub is_asynchronous: bool,
    pub handshakes: Handshakes,
    /// How many steps the run had taken.
    pub(super) step: u64,
    pub(super) stamp: Stamp,
}

/// A thread's last wait that passed, and its last arrival.
#[derive(Clone, Default)]
pub struct Handshakes {
    pub wait: Option<Arc<Handshake>>,
    pub arrival: Option<Arc<Handshake>>,
}

/// With one phase of the barrier object at an offset in a buffer.
pub struct Handshake {
    pub place: (BufferId, i64),
    pub phase: u64,
    pub location: Location,
}

/// One iteration of a loop.
#[derive(Clone)]
pub struct LoopFrame {
    /// For [`super::Program::loop_at`]. An event that no run has shown has none.
    pub start: Option<usize>,
    pub counter: u64,
    /// The bits of the loop's parameters, where they are known integers.
    pub values: SmallVec<[Option<u64>; 3]>,
}

/// A thread that a barrier waits for in vain.
#[derive(Clone)]
pub struct MissingThread {
    pub ids: ThreadIds,
    /// `None` if it has returned.
    pub waits_at: Option<Location>,
}

#[derive(Clone)]
pub struct TraceAccess {
    pub buffer: Option<BufferId>,
    pub offset: i64,
    pub region: Region,
    /// Within the region.
    pub address: i64,
    pub size: u64,
    pub direction: Direction,
    pub made_by: Scope,
    pub texel: Option<[i64; 5]>,
    /// It touches only a part of each row.
    pub swizzle: Option<Swizzle<u64>>,
    /// The first scalar loaded or stored, read as signed.
    pub value: Option<i64>,
    /// What a plain store wrote, as far as it is known.
    pub bytes: SmallVec<[Option<u8>; 8]>,
    pub extent: Option<i128>,
    /// What its address must be a multiple of.
    pub alignment: u64,
    /// The arithmetic that wrapped on the way to its address.
    pub wrap: Option<Box<FlawOrigin>>,
}

/// One copy of memory, with addresses of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Region {
    /// Where pointers of unknown provenance point, and the buffers that overlap them or each other.
    Common,
    /// The copy that belongs to the group with this first thread.
    Buffer(BufferId, ThreadIds),
    Texel(BufferId, [i32; 5]),
}

impl TraceEvent {
    /// An event that was expected and not seen.
    pub fn supposed(expected: &ExpectedEvent, access: Option<TraceAccess>) -> Self {
        Self {
            site: expected.site,
            ids: expected.ids,
            loops: expected
                .counters
                .iter()
                .map(|&counter| LoopFrame { start: None, counter, values: SmallVec::new() })
                .collect(),
            element: expected.element,
            phase: 0,
            scope: None,
            access,
            fails: false,
            missing: None,
            is_pending: false,
            misuse: None,
            is_asynchronous: false,
            handshakes: Default::default(),
            step: 0,
            stamp: Stamp { actor: 0, time: 1, clocks: Default::default(), space: None, proxy: Default::default() },
        }
    }

    /// That of the flaw of a misuse, or of the wrap in an access's address.
    pub fn origin(&self) -> Option<&FlawOrigin> {
        self.misuse.as_ref().map(|misuse| &misuse.origin).or_else(|| self.access.as_ref()?.wrap.as_deref())
    }

    /// Whether synchronisation puts the whole of this event before the other.
    pub fn precedes(&self, other: &TraceEvent) -> bool {
        self.stamp.precedes(&other.stamp)
    }

    /// Of two events of one thread: whether the earlier is over when the later begins, with no wait needed.
    pub fn is_sequenced_with(&self, other: &TraceEvent) -> bool {
        let (earlier, later) = if self.step <= other.step { (self, other) } else { (other, self) };
        !earlier.is_asynchronous && !earlier.stamp.needs_fence_before(&later.stamp) || self.is_same_access(other)
    }

    /// Whether it is a plain write that is ordered before the other's access through the async proxy, but for a fence.
    pub fn lacks_fence_before(&self, other: &TraceEvent) -> bool {
        let is_before = self.ids == other.ids && self.step < other.step
            || other.stamp.clocks.knows(Space::Shared, self.stamp.actor, self.stamp.time);
        self.stamp.needs_fence_before(&other.stamp) && is_before && !self.precedes(other)
    }

    /// The elements of an asynchronous operation land in any order, so each is an access of its own.
    pub fn is_same_access(&self, other: &TraceEvent) -> bool {
        self.is_same_instance(other) && (!self.is_asynchronous || self.element == other.element)
    }

    pub fn is_same_instance(&self, other: &TraceEvent) -> bool {
        self.site == other.site && self.loops.iter().zip(&other.loops).all(|(a, b)| a.counter == b.counter)
    }
}

impl Classified for TraceEvent {
    fn site(&self) -> Site {
        self.site
    }

    fn direction(&self) -> Option<Direction> {
        self.access.as_ref().map(|access| access.direction)
    }

    fn buffer(&self) -> Option<BufferId> {
        self.access.as_ref()?.buffer
    }

    fn scope(&self) -> Option<Scope> {
        self.scope
    }

    fn is_asynchronous(&self) -> bool {
        self.is_asynchronous
    }
}

impl TraceAccess {
    /// Whether the other access lies within these rows only where a swizzle leaves them alone.
    pub fn skips(&self, other: &Self) -> bool {
        let Some(swizzle) = self.swizzle.filter(|_| self.overlaps(other)) else { return false };
        let ends = [self, other].map(|it| it.address.saturating_add_unsigned(it.size));
        let mut shared = self.address.max(other.address)..ends[0].min(ends[1]);
        !shared.any(|address| swizzle.covers((address - self.address).wrapping_add(self.offset) as u64))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let first = if self.address < other.address { self } else { other };
        self.region == other.region && self.address.abs_diff(other.address) < first.size
    }
}
