//! How an instruction touches memory or meets other threads.

use super::{BinaryOp, FloatOp, Space, Type, Value};

/// A group of threads. Each contains the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Thread,
    Warp,
    Block,
    Cluster,
    /// The whole launch. System scope is no wider for one kernel.
    Device,
}

impl Scope {
    pub const ALL: [Self; 5] = [Self::Thread, Self::Warp, Self::Block, Self::Cluster, Self::Device];

    pub fn name(self) -> &'static str {
        ["thread", "warp", "block", "cluster", "device"][self as usize]
    }
}

/// Sequential consistency orders no more than `AcquireRelease` does, as far as races go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcquireRelease)
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcquireRelease)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomicity {
    pub scope: Scope,
    pub ordering: Ordering,
}

impl Atomicity {
    /// At device scope, which is what a plain `atomicAdd` has.
    pub const RELAXED: Self = Self { scope: Scope::Device, ordering: Ordering::Relaxed };
}

/// The kinds of memory that a barrier or fence orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spaces {
    pub shared: bool,
    pub global: bool,
    pub image: bool,
}

impl Spaces {
    pub const NONE: Self = Self { shared: false, global: false, image: false };
    pub const SHARED: Self = Self { shared: true, ..Self::NONE };
    pub const ALL: Self = Self { shared: true, global: true, image: true };

    pub fn covers(self, space: Space) -> bool {
        match space {
            Space::Shared => self.shared,
            Space::Global | Space::Constant => self.global,
            Space::Image => self.image,
            Space::Private => false,
        }
    }
}

/// Where and how memory is touched. The instruction gives the length.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub pointer: Value,
    /// For an image, `pointer` is the image itself, and the whole of this texel is touched.
    pub texel: Option<Texel>,
    /// Where this is false nothing is touched, and a load gives unknown values.
    pub mask: Option<Value>,
    /// What the address must be a multiple of, as an `i32`. Without it, that is [`natural_alignment`], or 1 in a copy.
    pub alignment: Option<Value>,
    pub atomic: Option<Atomicity>,
    /// The threads that make this one access together, with equal operands. Each of them executes it.
    pub made_by: Scope,
    /// Its site is numbered after those of all accesses that are not late, so adding it changes no other's number.
    pub is_late: bool,
}

impl Access {
    pub fn plain(pointer: Value) -> Self {
        Self { pointer, texel: None, mask: None, alignment: None, atomic: None, made_by: Scope::Thread, is_late: false }
    }

    pub fn atomic(pointer: Value, scope: Scope, ordering: Ordering) -> Self {
        Self { atomic: Some(Atomicity { scope, ordering }), ..Self::plain(pointer) }
    }

    pub fn late(self) -> Self {
        Self { is_late: true, ..self }
    }
}

/// Of an access whose first scalar has this type.
pub fn natural_alignment(first: Type) -> u64 {
    1 << first.bytes().trailing_zeros()
}

/// `x`, `y`, `z` or layer, level and sample, each an `i32`: 0 where the image has no such coordinate.
pub type Texel = [Value; 5];

/// An access of `length` bytes, an `i64`. A length of 0 touches nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct CopySide {
    pub access: Access,
    pub length: Value,
}

impl CopySide {
    pub fn plain(pointer: Value, length: Value) -> Self {
        Self { access: Access::plain(pointer), length }
    }
}

/// Reads `from` and writes `to`. Bytes of `to` that `from` does not supply get `fill`, or unknown contents.
#[derive(Clone, Debug, PartialEq)]
pub struct Transfer {
    pub to: Option<CopySide>,
    pub from: Option<CopySide>,
    /// An `i8`.
    pub fill: Option<Value>,
    pub completion: Completion,
    /// It goes through the async proxy, which sees a plain write to shared memory only after a [`Wait::Proxy`].
    pub is_proxied: bool,
    /// It reads only a part of each row of `from`. Proofs count whole rows, and a witness must touch that part.
    pub swizzle: Option<Swizzle>,
}

/// Rows of `width` bytes, whose chunks of 16 bytes are permuted by their number among eight such rows of 128.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Swizzle<T = Value> {
    pub width: T,
    /// The first byte of a row that is read, and how many are, before the permutation. As values, all are `i32`.
    pub column: T,
    pub used: T,
}

impl Swizzle<u64> {
    pub const CHUNK_BYTES: u64 = 16;

    /// Whether the byte at this offset is read.
    pub fn covers(self, offset: u64) -> bool {
        let Some(turn) = (offset >> 7).checked_rem(self.width / Self::CHUNK_BYTES) else { return true };
        ((offset ^ (turn * Self::CHUNK_BYTES)) % self.width).wrapping_sub(self.column) < self.used
    }
}

impl Transfer {
    /// The update of the barrier object at which it ends.
    pub fn object_access(&self) -> Option<ObjectAccess> {
        if let Completion::Mbarrier(address) = self.completion { Some(ObjectAccess::update(address)) } else { None }
    }
}

/// When a transfer is over. Until then it may touch memory at any time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Completion {
    Now,
    /// At the issuing thread's [`Wait::Groups`] that covers it.
    Group(Queue),
    /// At a [`Wait::Token`] for this value, and then for every thread that made it.
    Token(Value),
    /// It takes its bytes off the memory barrier at this address, and is over for those who see that phase end.
    Mbarrier(Value),
}

/// Each thread commits and awaits the groups of each queue separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Queue {
    Copy,
    Bulk,
    /// The reads of a warpgroup's matrix products.
    Matrix,
    /// The reads of the tensor cores that one thread drives (`tcgen05`). Only [`MbarrierOp::ArriveAfterCopies`] ends them.
    Tensor,
}

impl Queue {
    pub const ALL: [Self; 4] = [Self::Copy, Self::Bulk, Self::Matrix, Self::Tensor];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    /// Ends all committed groups but the `keep` newest; only their reads, if `reads_only`.
    Groups {
        queue: Queue,
        keep: u32,
        reads_only: bool,
    },
    Token(Value),
    /// Shows the async proxy the writes to shared memory that are ordered before it.
    Proxy,
}

/// What an atomic update stores, from the old value and its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    Exchange,
    /// `expected, new`. It only reads when the old value differs from `expected`.
    CompareExchange,
    Integer(BinaryOp),
    Float(FloatOp),
    /// `old >= operand ? 0 : old + 1`, unsigned.
    Increment,
    /// `old == 0 || old > operand ? operand : old - 1`, unsigned.
    Decrement,
    /// Stores a value that is not modelled.
    Other,
}

impl Update {
    /// What is taken for granted where the weak form of `CompareExchange` is read as the strong one.
    pub const WEAK_IS_STRONG: &str = "a weak compare-and-swap does not fail spuriously";
}

/// Makes threads wait for each other. With no `spaces` it only demands that they all reach it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Barrier {
    pub scope: Scope,
    pub spaces: Spaces,
    pub members: Members,
    pub part: Part,
}

impl Barrier {
    pub fn whole(scope: Scope, spaces: Spaces) -> Self {
        Self { scope, spaces, members: Members::All, part: Part::Whole }
    }

    /// Whether every thread of a block, and no other, waits at it for all the rest.
    pub fn is_for_whole_block(&self) -> bool {
        let is_for_all = matches!(self.members, Members::All | Members::Named { count: None, .. });
        self.scope == Scope::Block && self.part == Part::Whole && is_for_all
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Members {
    /// Every thread of the scope, at this very site.
    All,
    /// The lanes of the warp in this mask. Sites with equal masks match.
    Lanes(Value),
    /// `count` threads of the block (all, if absent). Sites with equal ids match. Both are `i32`.
    Named { id: Value, count: Option<Value> },
}

/// What precedes one thread's arrival is ordered before what follows another's wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Whole,
    Arrive,
    Wait,
}

/// An operation on a barrier object in shared memory. Counts are `i32`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MbarrierOp {
    /// Each phase ends after `count` arrivals, once no expected bytes are pending.
    Init {
        count: Value,
        /// A fence that orders nothing else is taken to put it before the other operations, so it is atomic too.
        is_fenced: bool,
    },
    /// Frees the object's bytes for other uses.
    Invalidate,
    Expect {
        bytes: Value,
    },
    /// The result is the number of the current phase, as an `i64`.
    Arrive {
        count: Value,
        releases: bool,
        /// Later phases want that many fewer arrivals.
        drops: bool,
    },
    /// One arrival when the thread's earlier transfers in a queue are over; an extra one unless `counted`. After
    /// [`Queue::Tensor`] it releases too, and otherwise it tells of those transfers alone.
    ArriveAfterCopies {
        queue: Queue,
        counted: bool,
    },
    /// True, and then an acquire, if the phase whose number has this value's lowest bit has ended.
    Test {
        parity: Value,
    },
}

/// What an access does to its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Read,
    Write,
    ReadWrite,
}

impl Direction {
    pub fn reads(self) -> bool {
        self != Self::Write
    }

    pub fn writes(self) -> bool {
        self != Self::Read
    }
}

/// What an operation does to the bytes of its barrier object.
pub struct ObjectAccess {
    pub access: Access,
    pub direction: Direction,
}

impl ObjectAccess {
    pub const BYTES: u64 = 8;

    /// The scope is the widest, since other blocks of a cluster arrive too.
    pub(super) fn update(address: Value) -> Self {
        let access = Access::atomic(address, Scope::Device, Ordering::Relaxed).late();
        Self { access, direction: Direction::ReadWrite }
    }
}

impl MbarrierOp {
    pub fn access(self, address: Value) -> ObjectAccess {
        let update = ObjectAccess::update(address);
        match self {
            Self::Init { is_fenced: false, .. } | Self::Invalidate => {
                ObjectAccess { access: Access::plain(address).late(), direction: Direction::Write }
            }
            Self::Init { .. } => ObjectAccess { direction: Direction::Write, ..update },
            Self::Test { .. } => ObjectAccess { direction: Direction::Read, ..update },
            Self::Expect { .. } | Self::Arrive { .. } | Self::ArriveAfterCopies { .. } => update,
        }
    }
}

/// A value that depends on other threads. It orders no memory, and is no barrier.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collective {
    pub kind: CollectiveKind,
    /// `Warp` or `Block`. The threads of it that execute this instruction together take part.
    pub scope: Scope,
    pub operand: Value,
    /// Only the lanes in this mask take part.
    pub lanes: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CollectiveKind {
    /// The operand of the thread with this lane or flat id, an `i32`. Unknown if that one takes no part.
    Shuffle(Value),
    /// The operand of the first thread that takes part.
    First,
    /// Bit `l` of the result is the `i1` operand of lane `l`.
    Ballot,
    Reduce(Combine),
    /// Combines the operands of the threads up to and including this one.
    Scan(Combine),
    /// Combines the operands of the threads before this one, starting from this value.
    ScanBefore(Combine, Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combine {
    Integer(BinaryOp),
    Float(FloatOp),
}
