//! Side-effect (mod/ref) analysis: what running through each block and loop may do.

use rustc_hash::FxHashMap;

use super::{BufferSet, PointsTo};
use crate::ir::{Action, Instruction, Label, SyncKind};
use crate::model::{Kernel, Loop, Statement};

#[derive(Clone, Default)]
pub struct Effects {
    pub writes: BufferSet,
    /// What it writes other than with atomics.
    pub overwrites: BufferSet,
    pub reads: BufferSet,
    /// It does more than compute values.
    pub has_any: bool,
    pub synchronisation: Vec<SyncKind>,
    /// It has a barrier that is not for a whole block.
    pub has_other_barriers: bool,
    /// A thread may wait in it for others, at a barrier or at a collective that is watched.
    pub(super) has_meetings: bool,
    /// The outer blocks and loops that it jumps to.
    pub(super) exits: Vec<Label>,
    returns: bool,
}

pub struct EffectsByLabel {
    regions: FxHashMap<Label, Effects>,
    pub whole: Effects,
}

impl Effects {
    pub fn of(instruction: &Instruction, points_to: &PointsTo) -> Self {
        let mut effects = Self::default();
        effects.add(instruction, points_to);
        effects
    }

    pub fn synchronising(kind: SyncKind) -> Self {
        Self {
            has_any: true,
            synchronisation: vec![kind],
            has_other_barriers: kind == SyncKind::Barrier,
            ..Self::default()
        }
    }

    pub fn synchronises_by(&self, kind: SyncKind) -> bool {
        self.synchronisation.contains(&kind)
    }

    /// Whether every thread that gets out goes on at its end.
    pub fn has_one_exit(&self) -> bool {
        self.exits.is_empty() && !self.returns
    }

    fn add(&mut self, Instruction { action, .. }: &Instruction, points_to: &PointsTo) {
        for (access, writes) in action.accesses() {
            if writes { &mut self.writes } else { &mut self.reads }.extend(points_to.at(access.pointer));
            if writes && access.atomic.is_none() {
                self.overwrites.extend(points_to.at(access.pointer));
            }
        }
        self.has_other_barriers |= matches!(action, Action::Barrier(barrier) if !barrier.is_for_whole_block());
        if let Some(object) = action.object_access() {
            self.writes.extend(points_to.at(object.access.pointer));
            self.overwrites.extend(points_to.at(object.access.pointer));
        }
        self.has_any |= !matches!(action, Action::Compute(..) | Action::Collective(_));
        self.has_meetings |= action.is_meeting();
        add_new(&mut self.synchronisation, action.synchronisation().as_slice());
        if let Action::Each { body, .. } = action {
            body.iter().for_each(|inner| self.add(inner, points_to));
        }
    }

    fn extend(&mut self, other: &Self) {
        self.writes.extend(&other.writes);
        self.overwrites.extend(&other.overwrites);
        self.has_other_barriers |= other.has_other_barriers;
        self.reads.extend(&other.reads);
        self.has_any |= other.has_any;
        self.has_meetings |= other.has_meetings;
        add_new(&mut self.synchronisation, &other.synchronisation);
        add_new(&mut self.exits, &other.exits);
        self.returns |= other.returns;
    }
}

fn add_new<T: Copy + PartialEq>(known: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !known.contains(item) {
            known.push(*item);
        }
    }
}

impl EffectsByLabel {
    pub fn of(kernel: &Kernel, points_to: &PointsTo) -> Self {
        let mut all = Self { regions: FxHashMap::default(), whole: Effects::default() };
        all.whole = all.gather(&kernel.body, points_to);
        all
    }

    fn gather(&mut self, body: &[Statement], points_to: &PointsTo) -> Effects {
        let mut effects = Effects::default();
        for statement in body {
            match statement {
                Statement::Do(instruction) => effects.add(instruction, points_to),
                Statement::If { then, otherwise, .. } => {
                    effects.extend(&self.gather(then, points_to));
                    effects.extend(&self.gather(otherwise, points_to));
                }
                Statement::Block { label, body, .. } | Statement::Loop(Loop { label, body, .. }) => {
                    let mut inner = self.gather(body, points_to);
                    inner.exits.retain(|exit| exit != label);
                    effects.extend(&inner);
                    self.regions.insert(*label, inner);
                }
                Statement::Break(label, _) | Statement::Continue(label, _) => add_new(&mut effects.exits, &[*label]),
                Statement::Return => effects.returns = true,
            }
        }
        effects
    }
}

impl std::ops::Index<Label> for EffectsByLabel {
    type Output = Effects;

    fn index(&self, label: Label) -> &Effects {
        &self.regions[&label]
    }
}
