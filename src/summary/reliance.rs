//! What a summary takes for granted. A [`Lemma`] must then be proved, and a [`Reliance`] printed.

use itertools::Itertools;

use super::SummaryEvent;
use crate::analysis::Overlaps;
use crate::ir::{BufferId, Interface, Location, Space};

/// A property of the standard library that other proofs may use. Each needs those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lemma {
    /// Every thread that a barrier waits for reaches it.
    Convergence,
    RaceFreedom,
    /// The same, with no help from locks, flags or counters. Only that keeps global memory steady between barriers.
    BarrierOrder,
}

impl Lemma {
    pub const ALL: [Self; 3] = [Self::Convergence, Self::RaceFreedom, Self::BarrierOrder];

    /// The one that keeps memory of this space steady between barriers.
    pub fn for_memory(space: Space) -> Self {
        if space == Space::Shared { Self::RaceFreedom } else { Self::BarrierOrder }
    }

    /// Its name in `queries/std.rad`.
    pub fn property(self) -> &'static str {
        match self {
            Self::RaceFreedom | Self::BarrierOrder => "race",
            Self::Convergence => "divergence",
        }
    }

    /// What it says that a kernel is free of.
    pub fn fault(self) -> &'static str {
        match self {
            Self::RaceFreedom => "races",
            Self::BarrierOrder => "races without its locks and flags",
            Self::Convergence => "divergence",
        }
    }

    /// The lemma, with those without which it is of no use: memory is steady between barriers only if all pass them.
    pub const fn with_prerequisites(self) -> LemmaSet {
        LemmaSet((2 << self as u8) - 1)
    }
}

/// It holds the prerequisites of each lemma in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LemmaSet(u8);

impl LemmaSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << Lemma::ALL.len()) - 1);

    pub fn contains(self, lemma: Lemma) -> bool {
        self.0 & 1 << lemma as u8 != 0
    }

    pub fn covers(self, other: Self) -> bool {
        self | other == self
    }

    pub fn iter(self) -> impl Iterator<Item = Lemma> {
        Lemma::ALL.into_iter().filter(move |lemma| self.contains(*lemma))
    }

    /// Without this lemma and those that need it.
    pub fn without(self, lemma: Lemma) -> Self {
        let closures = self.iter().map(Lemma::with_prerequisites);
        closures.filter(|closure| !closure.contains(lemma)).fold(Self::NONE, |all, closure| all | closure)
    }
}

impl std::ops::BitOr for LemmaSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A report lists them in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reliance {
    ParametersApart,
    ParametersApartFromVariables,
    /// Only pointers derived from a restrict parameter reach what it points to.
    Restrict,
    /// No result that a flag such as `nsw` makes poison reaches an address or a branch.
    NoOverflow,
    /// Nor does that of a division by 0 or an oversized shift.
    NoPartialOperation,
    /// Nor does a value that breaks what the input says of it, such as its range.
    StatedRanges,
    NoNullAccess,
    /// An `Assume`, or an `unreachable`.
    Promise(Location),
    Alignment,
    /// Pointer parameters start where an allocator would put them.
    Allocated,
    /// A variable is unset once, and not again in each iteration of a loop that declares it.
    LastingVariables,
    WarpSize,
    /// Lanes that reach a collective with a mask, at one site and in one iteration, meet each other there.
    CollectivesMeet,
    /// The same of a collective with no mask, on a device that schedules lanes apart.
    LockStep,
    /// A warp makes its collective accesses one after another.
    WarpAccessOrder,
    /// No thread traps or runs for ever.
    Termination,
    /// No thread stays in a loop for ever, other than one that polls a barrier object.
    LoopsEnd,
    /// The warps of a warpgroup leave each wait for their products together.
    Warpgroups,
}

/// What the accesses take for granted about overlap.
pub(super) fn of_pointers(events: &[SummaryEvent], interface: &Interface, overlaps: &Overlaps) -> Vec<Reliance> {
    let may_alias = overlaps.are_free;
    let accesses = events.iter().filter_map(SummaryEvent::access);
    let has_unknown_provenance = accesses.clone().any(|access| access.buffer.is_none());
    let is_reachable =
        |id: &BufferId| matches!(interface.buffer(*id).space, Space::Global | Space::Constant | Space::Image);
    let accessed = accesses.filter_map(|access| access.buffer).unique().filter(is_reachable);
    let (parameters, variables): (Vec<_>, Vec<_>) = accessed.partition(|id| interface.is_parameter(*id));
    let objects = parameters.iter().map(|id| overlaps.root(*id)).unique().count();
    let has_variables = variables.iter().any(|id| interface.may_overlap(*id));
    let has_restrict = parameters.iter().any(|id| interface.buffer(*id).restrict);
    let reliances = [
        (!may_alias && objects > 1).then_some(Reliance::ParametersApart),
        (!may_alias && !parameters.is_empty() && has_variables).then_some(Reliance::ParametersApartFromVariables),
        (has_restrict && (has_unknown_provenance || may_alias)).then_some(Reliance::Restrict),
    ];
    reliances.into_iter().flatten().collect()
}
