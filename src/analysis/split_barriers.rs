//! Finds the split barriers whose halves may not pair up, by a forward may-analysis of the arrivals that are pending.
//!
//! A wait completes a thread's last arrival only if the thread cannot arrive twice without waiting in between, and if
//! every wait at that barrier fences all that its arrivals do. Paths are not told apart, so this errs towards unpaired.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::ir::{Action, Barrier, Label, Members, Op, Part, Scope, Space, Value};
use crate::model::{Kernel, Statement, walk_instructions};

/// Which hardware barrier an instruction uses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SplitName {
    Unnumbered(Scope),
    Lanes,
    /// `None` may be any number.
    Numbered(Option<u64>),
}

type PendingArrivals = BTreeSet<SplitName>;

#[derive(Default)]
pub struct SplitBarriers {
    constants: FxHashMap<Value, u64>,
    unpaired: PendingArrivals,
    /// What may be pending at the jumps to each label.
    at_label: FxHashMap<Label, PendingArrivals>,
}

impl SplitName {
    fn may_be(self, other: Self) -> bool {
        self == other || matches!((self, other), (Self::Numbered(a), Self::Numbered(b)) if a.is_none() || b.is_none())
    }
}

impl SplitBarriers {
    pub(super) fn of(kernel: &Kernel) -> Self {
        let mut this = Self::default();
        let has_part = |action: &Action, part| matches!(action, Action::Barrier(barrier) if barrier.part == part);
        if kernel.find_instruction(|it| has_part(&it.action, Part::Arrive)).is_none() {
            return this;
        }
        let mut halves = Vec::new();
        walk_instructions(&kernel.body, &mut |instruction| match &instruction.action {
            Action::Compute(Op::Constant(value), _) => drop(this.constants.insert(instruction.results[0], *value)),
            Action::Barrier(barrier) => halves.extend(this.name(barrier).map(|name| (name, barrier))),
            _ => {}
        });
        let with_part = |part| halves.iter().filter(move |(_, barrier)| barrier.part == part);
        for ((name, arrival), (other, wait)) in itertools::iproduct!(with_part(Part::Arrive), with_part(Part::Wait)) {
            let is_left_out = |space| arrival.spaces.covers(space) && !wait.spaces.covers(space);
            if name.may_be(*other) && Space::ALL.into_iter().any(is_left_out) {
                this.unpaired.insert(*name);
            }
        }
        this.flow(&kernel.body, PendingArrivals::new());
        this
    }

    pub fn is_unpaired(&self, barrier: &Barrier) -> bool {
        self.name(barrier).is_some_and(|name| self.unpaired.iter().any(|unpaired| unpaired.may_be(name)))
    }

    /// `None` for a whole barrier with no number, which is one of its own.
    fn name(&self, barrier: &Barrier) -> Option<SplitName> {
        match barrier.members {
            Members::All => (barrier.part != Part::Whole).then_some(SplitName::Unnumbered(barrier.scope)),
            Members::Lanes(_) => Some(SplitName::Lanes),
            Members::Named { id, .. } => Some(SplitName::Numbered(self.constants.get(&id).copied())),
        }
    }

    /// What may be pending when a thread runs off the end of the body.
    fn flow(&mut self, body: &[Statement], mut pending: PendingArrivals) -> PendingArrivals {
        for statement in body {
            match statement {
                Statement::Do(instruction) => {
                    if let Action::Barrier(barrier) = &instruction.action {
                        self.pass(barrier, &mut pending);
                    }
                }
                Statement::If { then, otherwise, .. } => {
                    pending = &self.flow(then, pending.clone()) | &self.flow(otherwise, pending);
                }
                Statement::Block { label, body, .. } => {
                    pending = self.flow(body, pending);
                    pending.extend(self.at_label.get(label).into_iter().flatten());
                }
                Statement::Loop(repeat) => loop {
                    pending.extend(self.at_label.get(&repeat.label).into_iter().flatten());
                    self.flow(&repeat.body, pending.clone());
                    if self.at_label.get(&repeat.label).is_none_or(|again| again.is_subset(&pending)) {
                        return PendingArrivals::new();
                    }
                },
                Statement::Break(label, _) | Statement::Continue(label, _) => {
                    self.at_label.entry(*label).or_default().append(&mut pending);
                }
                Statement::Return => pending.clear(),
            }
        }
        pending
    }

    fn pass(&mut self, barrier: &Barrier, pending: &mut PendingArrivals) {
        let Some(name) = self.name(barrier) else { return };
        if barrier.part != Part::Wait {
            self.unpaired.extend(pending.iter().filter(|earlier| earlier.may_be(name)));
        }
        match barrier.part {
            Part::Arrive => drop(pending.insert(name)),
            Part::Wait if name != SplitName::Numbered(None) => drop(pending.remove(&name)),
            Part::Wait | Part::Whole => {}
        }
    }
}
