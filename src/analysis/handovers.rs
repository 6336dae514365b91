//! What atomics and fences have surely done when a thread gets to each site: a forward must-analysis.
//!
//! Only those of the whole device count. `summary::sync::flags` turns the results into order.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{BufferSet, PointsTo};
use crate::ir::*;
use crate::model::{Kernel, Statement, walk, walk_instructions};

#[derive(Clone, Default)]
pub struct Handovers {
    /// For each access inside a critical section, the address of the lock.
    pub locks: FxHashMap<Site, Value>,
    /// For each access, the atomic loads whose latest execution has acquired before it.
    pub acquired: FxHashMap<Site, Vec<Site>>,
    /// The atomic writes that release all that their thread has done, or has heard of at a barrier.
    pub releasing: FxHashSet<Site>,
}

#[derive(Clone, Copy, PartialEq)]
enum LockState {
    /// None is known to be held.
    None,
    /// A compare-and-swap of this lock gave this result, and has acquired if the flag is set.
    Tried(Value, Value, bool),
    /// It succeeded, but has not acquired.
    Won(Value),
    Held(Value),
}

#[derive(Clone, PartialEq)]
struct HandoverState {
    lock: LockState,
    /// No access or barrier has come since the last release fence.
    is_released: bool,
    /// Each with whether it has acquired.
    loads: Vec<(Site, bool)>,
}

struct HandoverFlow<'a> {
    is_nvidia: bool,
    points_to: &'a PointsTo,
    definitions: FxHashMap<Value, (&'a Op, &'a [Value])>,
    at_labels: FxHashMap<Label, HandoverState>,
    found: Handovers,
    /// What is written other than by taking a lock or by giving back one that is held.
    broken: BufferSet,
}

fn meet(a: Option<HandoverState>, b: Option<HandoverState>) -> Option<HandoverState> {
    let (Some(mut own), Some(other)) = (a.clone(), &b) else { return a.or(b) };
    own.loads.retain(|load| other.loads.contains(load));
    let lock = if own.lock == other.lock { own.lock } else { LockState::None };
    Some(HandoverState { lock, is_released: own.is_released && other.is_released, ..own })
}

impl HandoverState {
    /// An address that is computed in a block has no one value after it.
    fn outside(self, block: &[Statement]) -> Self {
        let (LockState::Tried(lock, ..) | LockState::Won(lock) | LockState::Held(lock)) = self.lock else {
            return self;
        };
        let mut is_inner = false;
        walk(block, &mut |statement| {
            is_inner |= match statement {
                Statement::Do(Instruction { results, .. }) | Statement::Block { results, .. } => {
                    results.contains(&lock)
                }
                Statement::Loop(repeat) => repeat.parameters.contains(&lock),
                _ => false,
            }
        });
        if is_inner { Self { lock: LockState::None, ..self } } else { self }
    }
}

fn is_wide(atomicity: Option<Atomicity>, orders: fn(Ordering) -> bool) -> bool {
    atomicity.is_some_and(|it| it.scope == Scope::Device && orders(it.ordering))
}

impl Handovers {
    pub fn has_flags(&self) -> bool {
        self.acquired.values().any(|loads| !loads.is_empty())
    }

    pub(super) fn of(kernel: &Kernel, points_to: &PointsTo) -> Self {
        let acquires = |action: &Action| match action {
            Action::Fence(atomicity, _) => is_wide(Some(*atomicity), Ordering::acquires),
            _ => action.accesses().iter().any(|(access, _)| is_wide(access.atomic, Ordering::acquires)),
        };
        if kernel.find_instruction(|it| acquires(&it.action)).is_none() {
            return Self::default();
        }
        let mut definitions = FxHashMap::default();
        walk_instructions(&kernel.body, &mut |instruction| {
            if let Action::Compute(op, operands) = &instruction.action {
                definitions.insert(instruction.results[0], (op, &operands[..]));
            }
        });
        let (at_labels, found, broken) = Default::default();
        let mut flow = HandoverFlow {
            is_nvidia: kernel.interface.launch.nvidia,
            points_to,
            definitions,
            at_labels,
            found,
            broken,
        };
        loop {
            let before = flow.at_labels.clone();
            (flow.found, flow.broken) = Default::default();
            flow.body(
                &kernel.body,
                Some(HandoverState { lock: LockState::None, is_released: false, loads: Vec::new() }),
            );
            if flow.at_labels == before {
                flow.found
                    .locks
                    .retain(|_, lock| !flow.broken.meets(points_to.at(*lock)) && !points_to.at(*lock).anywhere);
                return flow.found;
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
                meet(self.body(body, Some(state)), self.at_labels.get(label).cloned()).map(|state| state.outside(body))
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

    fn constant(&self, value: Value) -> Option<u64> {
        if let (Op::Constant(bits), _) = self.definitions.get(&value)? { Some(*bits) } else { None }
    }

    /// A lock is won where its compare-and-swap is seen to have found 0.
    fn given(&self, condition: Value, truth: bool, state: HandoverState) -> HandoverState {
        let LockState::Tried(lock, old, has_acquired) = state.lock else { return state };
        let wanted = Op::Compare(if truth { Comparison::Equal } else { Comparison::NotEqual });
        match self.definitions.get(&condition) {
            Some(&(op, &[a, b])) if *op == wanted && a == old && self.constant(b) == Some(0) => {
                HandoverState { lock: if has_acquired { LockState::Held(lock) } else { LockState::Won(lock) }, ..state }
            }
            _ => state,
        }
    }

    fn instruction(&mut self, instruction: &Instruction, state: &mut HandoverState) {
        match &instruction.action {
            Action::Fence(atomicity, spaces) if *spaces == Spaces::ALL => {
                if is_wide(Some(*atomicity), Ordering::acquires) {
                    state.loads.iter_mut().for_each(|load| load.1 = true);
                    if let LockState::Won(lock) = state.lock {
                        state.lock = LockState::Held(lock);
                    }
                }
                state.is_released |= is_wide(Some(*atomicity), Ordering::releases);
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
        let (site, pointer) = (sites[SiteRole::Main], access.pointer);
        let acquired = state.loads.iter().filter(|load| load.1).map(|load| load.0);
        self.found.acquired.insert(site, acquired.collect());
        let is_atomic = is_wide(access.atomic, |_| true) && access.mask.is_none() && access.made_by == Scope::Thread;
        // clang marks CUDA's relaxed atomics as sequentially consistent, and its NVPTX back end may drop that again.
        let is_nominal = |it: &Atomicity| {
            self.is_nvidia && matches!(action, Action::Update(..)) && it.ordering == Ordering::AcquireRelease
        };
        let own = access.atomic.filter(|it| !is_nominal(it));
        let has_acquired = is_wide(own, Ordering::acquires);
        let releases = is_atomic && (state.is_released || is_wide(own, Ordering::releases));
        self.found.releasing.extend(releases.then_some(site));
        match (action, &results[..]) {
            (Action::Update(_, Update::CompareExchange, operands), &[old])
                if is_atomic
                    && matches!(operands[..], [free, taken] if self.constant(free) == Some(0) && self.constant(taken) > Some(0)) =>
            {
                state.lock = LockState::Tried(pointer, old, has_acquired);
            }
            (Action::Store(_, values) | Action::Update(_, Update::Exchange, values), _)
                if releases && values.len() == 1 && state.lock == LockState::Held(pointer) =>
            {
                state.lock = LockState::None;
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
        if let (Action::Load(_), 1, true) = (action, results.len(), is_atomic) {
            state.loads.retain(|load| load.0 != site);
            state.loads.push((site, has_acquired));
        }
        state.is_released = false;
    }
}
