//! What atomics and fences have surely done when a thread gets to each site: a forward analysis of data flow.
//!
//! Claim: each entry of [`Handovers`] holds on every path to its site, and `unacquired` misses no read of any path. So
//! states are joined by what they have in common.
//!
//! Only atomics and fences of the whole device count. `summary::sync::handovers` turns the results into order.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BufferSet, PointsTo};
use crate::ir::*;
use crate::model::{Kernel, Statement, walk, walk_instructions};

/// Of the computation of a lock's address, as far as it is looked into.
const DEEPEST: u32 = 10;

#[derive(Clone, Default)]
pub struct Handovers {
    /// For each access inside a critical section, the address of the lock.
    pub locks: FxHashMap<Site, Value>,
    /// For each access and barrier, the atomic reads that its thread may have made with no acquire since.
    unacquired: FxHashMap<Site, Vec<Site>>,
    /// The atomic writes that release all that their thread has done, or has heard of at a barrier.
    pub releasing: FxHashSet<Site>,
    /// The barriers at which all threads of a block meet, and which order all of memory.
    pub block_barriers: FxHashSet<Site>,
    /// Threads may meet at different sites.
    pub has_named_barriers: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum LockState {
    /// None is known to be held.
    None,
    /// An attempt on the lock found `old` there.
    Tried {
        lock: Value,
        old: Value,
        has_acquired: bool,
    },
    /// It succeeded, but has not acquired.
    Won(Value),
    Held(Value),
}

#[derive(Clone, PartialEq)]
struct HandoverState {
    lock: LockState,
    /// No access or barrier has come since the last release fence.
    is_released: bool,
    /// Sorted.
    unacquired: Vec<Site>,
}

struct HandoverFlow<'a> {
    kernel: &'a Kernel,
    points_to: &'a PointsTo,
    definitions: FxHashMap<Value, (&'a Op, &'a [Value])>,
    at_labels: FxHashMap<Label, HandoverState>,
    found: Handovers,
    /// What is written other than by taking a lock or by giving back one that is held.
    broken: BufferSet,
}

fn meet(a: Option<HandoverState>, b: Option<HandoverState>) -> Option<HandoverState> {
    let (Some(mut own), Some(other)) = (a.clone(), &b) else { return a.or(b) };
    own.unacquired = own.unacquired.iter().merge(&other.unacquired).dedup().copied().collect();
    let lock = if own.lock == other.lock { own.lock } else { LockState::None };
    Some(HandoverState { lock, is_released: own.is_released && other.is_released, ..own })
}

/// Whether it gives the same each time that it has the same operands.
fn is_repeatable(op: &Op) -> bool {
    let is_leaf = matches!(op, Op::Constant(_) | Op::Parameter(_) | Op::Builtin(_) | Op::Buffer(_));
    is_leaf || matches!(op, Op::Binary(..) | Op::Compare(_) | Op::Unary(_) | Op::Cast(..) | Op::Select | Op::Offset)
}

fn has_device_scope(atomicity: Option<Atomicity>, orders: fn(Ordering) -> bool) -> bool {
    atomicity.is_some_and(|it| it.scope == Scope::Device && orders(it.ordering))
}

impl Handovers {
    /// Whether each execution of an atomic read has acquired by the time that its thread gets to the site.
    pub fn has_acquired(&self, read: Site, at: Site) -> bool {
        self.unacquired.get(&at).is_some_and(|reads| !reads.contains(&read))
    }

    fn with_barriers_of(mut self, kernel: &Kernel) -> Self {
        walk_instructions(&kernel.body, &mut |Instruction { action, sites, .. }| {
            if let Action::Barrier(barrier) = action {
                let is_whole = *barrier == Barrier::whole(Scope::Block, Spaces::ALL);
                self.block_barriers.extend(is_whole.then(|| sites[SiteRole::Main]));
                self.has_named_barriers |= barrier.members != Members::All || barrier.part != Part::Whole;
            }
        });
        self
    }

    pub(super) fn of(kernel: &Kernel, points_to: &PointsTo) -> Self {
        let acquires = |action: &Action| match action {
            Action::Fence(atomicity, _) => has_device_scope(Some(*atomicity), Ordering::acquires),
            _ => action.accesses().iter().any(|(access, _)| has_device_scope(access.atomic, Ordering::acquires)),
        };
        if kernel.find_instruction(|it| acquires(&it.action)).is_none() {
            return Self::default();
        }
        let mut definitions = FxHashMap::default();
        walk_instructions(&kernel.body, &mut |instruction| {
            if let Action::Compute(op, operands) = &instruction.action
                && is_repeatable(op)
            {
                definitions.insert(instruction.results[0], (op, &operands[..]));
            }
        });
        let (at_labels, found, broken) = Default::default();
        let mut flow = HandoverFlow { kernel, points_to, definitions, at_labels, found, broken };
        loop {
            let before = flow.at_labels.clone();
            (flow.found, flow.broken) = Default::default();
            flow.body(
                &kernel.body,
                Some(HandoverState { lock: LockState::None, is_released: false, unacquired: Vec::new() }),
            );
            if flow.at_labels == before {
                flow.found
                    .locks
                    .retain(|_, lock| !flow.broken.meets(points_to.at(*lock)) && !points_to.at(*lock).anywhere);
                return flow.found.with_barriers_of(kernel);
            }
        }
    }
}

impl HandoverFlow<'_> {
    /// `None` stands for a place that no thread gets to.
    fn body(&mut self, body: &[Statement], entry: Option<HandoverState>) -> Option<HandoverState> {
        body.iter().try_fold(entry?, |mut state, statement| match statement {
            Statement::Do(instruction) => {
                self.instruction(instruction, &mut state);
                Some(state)
            }
            Statement::If { condition, then, otherwise, .. } => {
                let [yes, no] = [true, false].map(|truth| Some(self.given(*condition, truth, state.clone())));
                meet(self.body(then, yes), self.body(otherwise, no))
            }
            Statement::Block { label, body, .. } => {
                meet(self.body(body, Some(state)), self.at_labels.get(label).cloned())
                    .map(|state| self.outside(body, state))
            }
            Statement::Loop(repeat) => {
                self.body(&repeat.body, meet(Some(state), self.at_labels.get(&repeat.label).cloned()))
            }
            Statement::Break(label, _) | Statement::Continue(label, _) => {
                let joined = meet(self.at_labels.remove(label), Some(state));
                self.at_labels.extend(joined.map(|state| (*label, state)));
                None
            }
            Statement::Return => None,
        })
    }

    /// An address that rests on what a block finds out has no one value after it.
    fn outside(&self, block: &[Statement], state: HandoverState) -> HandoverState {
        let (LockState::Tried { lock, .. } | LockState::Won(lock) | LockState::Held(lock)) = state.lock else {
            return state;
        };
        let inputs = self.inputs(lock, DEEPEST);
        let mut is_inner = false;
        walk(block, &mut |statement| {
            let defined = match statement {
                Statement::Do(Instruction { results, .. }) | Statement::Block { results, .. } => &results[..],
                Statement::Loop(repeat) => &repeat.parameters[..],
                _ => &[],
            };
            is_inner |= defined.iter().any(|value| inputs.contains(value));
        });
        if is_inner { HandoverState { lock: LockState::None, ..state } } else { state }
    }

    /// The values that decide this one.
    fn inputs(&self, value: Value, depth: u32) -> Vec<Value> {
        match self.definitions.get(&value).filter(|_| depth > 0) {
            Some((_, operands)) => operands.iter().flat_map(|it| self.inputs(*it, depth - 1)).collect(),
            None => vec![value],
        }
    }

    /// Whether the two are computed alike.
    fn are_same(&self, a: Value, b: Value, depth: u32) -> bool {
        let definitions = self.definitions.get(&a).zip(self.definitions.get(&b)).filter(|_| depth > 0);
        a == b
            || self.kernel.type_of(a) == self.kernel.type_of(b)
                && definitions.is_some_and(|((op, own), (same, theirs))| {
                    op == same && own.iter().zip(*theirs).all(|(a, b)| self.are_same(*a, *b, depth - 1))
                })
    }

    fn constant(&self, value: Value) -> Option<u64> {
        if let (Op::Constant(bits), _) = self.definitions.get(&value)? { Some(*bits) } else { None }
    }

    /// A lock is won where the attempt on it is seen to have found 0.
    fn given(&self, condition: Value, truth: bool, state: HandoverState) -> HandoverState {
        let LockState::Tried { lock, old, has_acquired } = state.lock else { return state };
        let wanted = Op::Compare(if truth { Comparison::Equal } else { Comparison::NotEqual });
        match self.definitions.get(&condition) {
            Some(&(op, &[a, b])) if *op == wanted && a == old && self.constant(b) == Some(0) => {
                HandoverState { lock: if has_acquired { LockState::Held(lock) } else { LockState::Won(lock) }, ..state }
            }
            _ => state,
        }
    }

    fn instruction(&mut self, instruction: &Instruction, state: &mut HandoverState) {
        if let Action::Load(_) | Action::Store(..) | Action::Update(..) | Action::Barrier(_) = instruction.action {
            self.found.unacquired.insert(instruction.sites[SiteRole::Main], state.unacquired.clone());
        }
        match &instruction.action {
            Action::Fence(atomicity, spaces) if *spaces == Spaces::ALL => {
                if has_device_scope(Some(*atomicity), Ordering::acquires) {
                    // An earlier release does not pass on what is acquired here.
                    state.is_released &= std::mem::take(&mut state.unacquired).is_empty();
                    state.lock = match state.lock {
                        LockState::Won(lock) => LockState::Held(lock),
                        LockState::Tried { lock, old, .. } => LockState::Tried { lock, old, has_acquired: true },
                        other => other,
                    };
                }
                state.is_released |= has_device_scope(Some(*atomicity), Ordering::releases);
            }
            Action::Load(access) | Action::Store(access, _) | Action::Update(access, ..) => {
                self.access(instruction, access, state)
            }
            Action::Each { body, .. } => {
                // Its elements may be none, and are not in order.
                let written = body.iter().flat_map(|inner| inner.action.accesses()).filter(|it| it.1);
                written.for_each(|(access, _)| _ = self.broken.extend(self.points_to.at(access.pointer)));
                state.is_released = false;
            }
            action @ (Action::Transfer(_) | Action::Barrier(_) | Action::Mbarrier(..)) => {
                action
                    .accesses()
                    .iter()
                    .filter(|it| it.1)
                    .for_each(|it| _ = self.broken.extend(self.points_to.at(it.0.pointer)));
                state.is_released = false;
            }
            _ => {}
        }
    }

    fn access(
        &mut self,
        Instruction { action, results, sites, .. }: &Instruction,
        access: &Access,
        state: &mut HandoverState,
    ) {
        let site = sites[SiteRole::Main];
        let pointer = access.pointer;
        let is_atomic =
            has_device_scope(access.atomic, |_| true) && access.mask.is_none() && access.made_by == Scope::Thread;
        // clang marks CUDA's relaxed atomics as sequentially consistent, and its NVPTX back end may drop that again.
        let is_nominal = |it: &Atomicity| {
            self.kernel.interface.launch.nvidia
                && matches!(action, Action::Update(..))
                && it.ordering == Ordering::AcquireRelease
        };
        let own = access.atomic.filter(|it| !is_nominal(it));
        let has_acquired = has_device_scope(own, Ordering::acquires);
        let releases = is_atomic && (state.is_released || has_device_scope(own, Ordering::releases));
        self.found.releasing.extend(releases.then_some(site));
        let is_held = matches!(state.lock, LockState::Held(lock) if self.are_same(lock, pointer, DEEPEST));
        match (action, &results[..]) {
            (Action::Store(_, values) | Action::Update(_, Update::Exchange, values), _)
                if releases && values.len() == 1 && is_held =>
            {
                state.lock = LockState::None;
            }
            (Action::Update(_, update, operands), &[old]) if is_atomic && self.takes_lock(*update, operands) => {
                state.lock = LockState::Tried { lock: pointer, old, has_acquired };
            }
            _ => {
                if !matches!(action, Action::Load(_)) {
                    self.broken.extend(self.points_to.at(pointer));
                }
                if let LockState::Held(lock) = state.lock {
                    self.found.locks.insert(site, lock);
                }
            }
        }
        // A compare-and-swap that fails may have a weaker ordering.
        let is_sure = has_acquired && !matches!(action, Action::Update(_, Update::CompareExchange, _));
        if !is_sure
            && access.atomic.is_some()
            && let Err(at) = state.unacquired.binary_search(&site)
        {
            state.unacquired.insert(at, site);
        }
        state.is_released = false;
    }

    /// Whether it changes 0 into something else, and nothing into 0.
    fn takes_lock(&self, update: Update, operands: &[Value]) -> bool {
        match (update, operands) {
            (Update::CompareExchange, &[free, taken]) => {
                self.constant(free) == Some(0) && self.constant(taken) > Some(0)
            }
            (Update::Exchange, &[taken]) => self.constant(taken) > Some(0),
            _ => false,
        }
    }
}
