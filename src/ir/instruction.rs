//! Instructions in SSA form, and where they came from.

use std::sync::Arc;

use smallvec::SmallVec;

use super::*;

index_type! {
    /// Defined once, by an instruction or as the parameter of a block or loop.
    Value
}

pub type Values = SmallVec<[Value; 3]>;

#[derive(Clone, Debug, PartialEq)]
pub struct ValueInfo {
    pub ty: Type,
    /// The source variable that holds it, if the input says.
    pub name: Option<Arc<str>>,
    /// For a builtin, how the input read it: `%0 = llvm.nvvm.read.ptx.sreg.tid.x`. For what is unset, whose it is.
    /// For other values of IR without debug information, their name there.
    pub origin: Option<Arc<str>>,
}

/// What the input calls the parts of an access: `%loaded`, `[%rd4+8]`.
#[derive(Debug)]
pub struct IrNames {
    /// The result, or else what is stored.
    pub value: Option<String>,
    /// For a copy, its target.
    pub pointer: Option<String>,
    /// The pointer that a copy reads through.
    pub source: Option<String>,
}

/// Names mean nothing, so two compilations of a kernel that only number their values apart give equal models.
impl PartialEq for IrNames {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub results: Values,
    pub action: Action,
    pub location: Location,
    pub sites: Sites,
    pub names: Option<Arc<IrNames>>,
}

impl Instruction {
    pub fn new(results: Values, action: Action, location: Location) -> Self {
        Self { results, action, location, sites: Sites::default(), names: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Compute(Op, Values),
    /// One access that reads the results, which lie side by side in memory.
    Load(Access),
    /// One access that writes the values side by side.
    Store(Access, Values),
    /// An atomic read and write. The result is the old value.
    Update(Access, Update, Values),
    Transfer(Box<Transfer>),
    /// Closes the thread's open group of transfers, even an empty one.
    Commit(Queue),
    Wait(Wait),
    Barrier(Barrier),
    /// Makes nobody wait. It lends its ordering to the atomics around it.
    Fence(Atomicity, Spaces),
    /// On the barrier object at this address.
    Mbarrier(Value, MbarrierOp),
    Collective(Collective),
    /// Runs `body` for each `i32` `index` below `count`: the elements of one vector or tensor operation.
    /// Values defined in it are not visible after it; a private buffer carries them out.
    Each {
        index: Value,
        count: Value,
        body: Vec<Instruction>,
    },
    /// Gives a buffer a size in bytes: an `i64` that depends on the parameters and the launch alone.
    Size(BufferId, Value),
    /// Executions in which this is false are left out.
    Assume(Value),
    /// If this is false, the `assert` property fails and the thread ends.
    Assert(Value),
    /// Something not understood, by name. It may touch any memory or synchronise; its results are unknown.
    Unsupported(Arc<str>),
    /// Only in the copy of a model that a summary instruments.
    Watch(Watch),
}

/// The ways in which threads and copies can be put in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncKind {
    Barrier,
    /// Copies that end at a wait for their group.
    CopyGroup,
    /// Copies that end at a wait for their token.
    CopyToken,
    Mbarrier,
    /// Atomics and fences.
    ReleaseAcquire,
}

// No match in this block has a `_` arm: an action that one overlooked would be left out of every proof.
impl Action {
    /// The accesses that it makes to data, each with whether it can write.
    pub fn accesses(&self) -> SmallVec<[(&Access, bool); 2]> {
        match self {
            Self::Load(access) => [(access, false)].into_iter().collect(),
            Self::Store(access, _) | Self::Update(access, ..) => [(access, true)].into_iter().collect(),
            Self::Transfer(transfer) => {
                let from = transfer.from.iter().map(|span| (&span.access, false));
                from.chain(transfer.to.iter().map(|span| (&span.access, true))).collect()
            }
            Self::Compute(..)
            | Self::Commit(_)
            | Self::Wait(_)
            | Self::Barrier(_)
            | Self::Fence(..)
            | Self::Mbarrier(..)
            | Self::Collective(_)
            | Self::Each { .. }
            | Self::Size(..)
            | Self::Assume(_)
            | Self::Assert(_)
            | Self::Unsupported(_)
            | Self::Watch(_) => SmallVec::new(),
        }
    }

    /// The access that it makes to a barrier object.
    pub fn object_access(&self) -> Option<ObjectAccess> {
        match self {
            Self::Mbarrier(address, signal) => Some(signal.access(*address)),
            Self::Transfer(transfer) => transfer.object_access(),
            Self::Compute(..)
            | Self::Load(_)
            | Self::Store(..)
            | Self::Update(..)
            | Self::Commit(_)
            | Self::Wait(_)
            | Self::Barrier(_)
            | Self::Fence(..)
            | Self::Collective(_)
            | Self::Each { .. }
            | Self::Size(..)
            | Self::Assume(_)
            | Self::Assert(_)
            | Self::Unsupported(_)
            | Self::Watch(_) => None,
        }
    }

    /// The kind of synchronisation that it takes part in.
    pub fn synchronisation(&self) -> Option<SyncKind> {
        match self {
            Self::Barrier(_) => Some(SyncKind::Barrier),
            Self::Commit(_) | Self::Wait(Wait::Groups { .. }) => Some(SyncKind::CopyGroup),
            Self::Wait(Wait::Token(_)) | Self::Compute(Op::Token, _) => Some(SyncKind::CopyToken),
            Self::Mbarrier(..) => Some(SyncKind::Mbarrier),
            Self::Fence(..) | Self::Wait(Wait::Proxy) => Some(SyncKind::ReleaseAcquire),
            Self::Load(access) | Self::Store(access, _) | Self::Update(access, ..) => {
                access.atomic.map(|_| SyncKind::ReleaseAcquire)
            }
            Self::Transfer(transfer) => match transfer.completion {
                Completion::Now => None,
                Completion::Group(_) => Some(SyncKind::CopyGroup),
                Completion::Token(_) => Some(SyncKind::CopyToken),
                Completion::Mbarrier(_) => Some(SyncKind::Mbarrier),
            },
            Self::Compute(..)
            | Self::Collective(_)
            | Self::Each { .. }
            | Self::Size(..)
            | Self::Assume(_)
            | Self::Assert(_)
            | Self::Unsupported(_)
            | Self::Watch(_) => None,
        }
    }

    /// Whether it is a barrier, or watches who comes to a collective.
    pub fn is_meeting(&self) -> bool {
        matches!(self, Self::Barrier(_) | Self::Watch(Watch::Meets(_) | Watch::Source { .. } | Watch::Relay(_)))
    }

    /// The values that it reads, those of an `Each` body included.
    pub fn operands(&self) -> Values {
        let mut operands = Values::new();
        self.clone().visit_operands(&mut |value| operands.push(*value));
        operands
    }

    /// Lets `visit` replace each value that it reads, those of an `Each` body included.
    pub fn visit_operands(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        match self {
            Self::Compute(_, values) => values.iter_mut().for_each(visit),
            Self::Load(access) => access.visit_operands(visit),
            Self::Store(access, values) | Self::Update(access, _, values) => {
                access.visit_operands(visit);
                values.iter_mut().for_each(visit);
            }
            Self::Transfer(transfer) => {
                for span in transfer.from.iter_mut().chain(&mut transfer.to) {
                    span.access.visit_operands(visit);
                    visit(&mut span.length);
                }
                if let Some(Swizzle { width, column, used }) = &mut transfer.swizzle {
                    [width, column, used].into_iter().for_each(&mut *visit);
                }
                if let Completion::Token(value) | Completion::Mbarrier(value) = &mut transfer.completion {
                    visit(value);
                }
                transfer.fill.iter_mut().for_each(visit);
            }
            Self::Barrier(barrier) => match &mut barrier.members {
                Members::All => {}
                Members::Lanes(mask) => visit(mask),
                Members::Named { id, count } => std::iter::once(id).chain(count).for_each(visit),
            },
            Self::Mbarrier(address, signal) => {
                visit(address);
                match signal {
                    MbarrierOp::Init { count, .. } | MbarrierOp::Arrive { count, .. } => visit(count),
                    MbarrierOp::Expect { bytes: value } | MbarrierOp::Test { parity: value } => visit(value),
                    MbarrierOp::ArriveAfterCopies { .. } | MbarrierOp::Invalidate => {}
                }
            }
            Self::Collective(collective) | Self::Watch(Watch::Relay(collective)) => {
                visit(&mut collective.operand);
                if let CollectiveKind::Shuffle(value) | CollectiveKind::ScanBefore(_, value) = &mut collective.kind {
                    visit(value);
                }
                collective.lanes.iter_mut().for_each(visit);
            }
            Self::Each { count, body, .. } => {
                visit(count);
                body.iter_mut().for_each(|inner| inner.action.visit_operands(visit));
            }
            Self::Wait(Wait::Token(value)) | Self::Size(_, value) | Self::Assume(value) | Self::Assert(value) => {
                visit(value);
            }
            Self::Watch(Watch::Holds(value) | Watch::Names(value) | Watch::Meets(value)) => visit(value),
            Self::Watch(Watch::Written { pointer, bytes }) => [pointer, bytes].into_iter().for_each(visit),
            Self::Watch(Watch::Source { index, lanes, .. }) => std::iter::once(index).chain(lanes).for_each(visit),
            Self::Commit(_)
            | Self::Wait(Wait::Groups { .. } | Wait::Proxy)
            | Self::Fence(..)
            | Self::Unsupported(_) => {}
        }
    }
}

impl Access {
    fn visit_operands(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        visit(&mut self.pointer);
        self.texel.iter_mut().flatten().chain(&mut self.mask).chain(&mut self.alignment).for_each(visit);
    }
}
