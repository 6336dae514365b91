//! Backward slicing (Weiser): which values can reach an address, or a test that decides whether an event happens.
//!
//! Most of a kernel is arithmetic on data, which the summary then skips. A value left out is havocked if it is read
//! after all, so the slice costs precision at worst.

use rustc_hash::FxHashMap;

use super::{BufferSet, EffectsByLabel, PointsTo};
use crate::ir::{Action, Instruction, Label, Value};
use crate::model::{Kernel, Statement};

/// What the slice starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Criterion {
    AddressesAndTests,
    /// For a question about what is loaded or stored.
    AllValues,
}

pub struct Relevance {
    needed: Vec<bool>,
    /// What the needed values are loaded from.
    pub consulted: BufferSet,
}

struct Slicer<'k> {
    slice: Relevance,
    points_to: &'k PointsTo,
    effects: &'k EffectsByLabel,
    receivers: FxHashMap<Label, &'k [Value]>,
    has_grown: bool,
}

impl Relevance {
    pub(super) fn backward_slice(
        kernel: &Kernel,
        criterion: Criterion,
        points_to: &PointsTo,
        effects: &EffectsByLabel,
    ) -> Self {
        let needed = vec![criterion == Criterion::AllValues; kernel.values.len()];
        let slice = Self { needed, consulted: BufferSet::default() };
        let mut slicer = Slicer { slice, points_to, effects, receivers: FxHashMap::default(), has_grown: true };
        while std::mem::take(&mut slicer.has_grown) {
            slicer.body(&kernel.body);
        }
        slicer.slice
    }

    pub fn needs(&self, value: Value) -> bool {
        self.needed[value.index()]
    }

    pub fn needs_any(&self, values: &[Value]) -> bool {
        values.iter().any(|value| self.needs(*value))
    }
}

impl<'k> Slicer<'k> {
    fn need(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            self.has_grown |= !std::mem::replace(&mut self.slice.needed[value.index()], true);
        }
    }

    fn need_moves(&mut self, to: &[Value], from: &[Value]) {
        for (to, from) in to.iter().zip(from) {
            self.need(self.slice.needs(*to).then_some(*from));
        }
    }

    /// Whether leaving the block out changes no event, no needed value and no path.
    fn is_irrelevant(&self, label: Label, results: &[Value]) -> bool {
        let effects = &self.effects[label];
        !effects.has_any && effects.has_one_exit() && !self.slice.needs_any(results)
    }

    fn body(&mut self, body: &'k [Statement]) {
        for statement in body.iter().rev() {
            match statement {
                Statement::Do(instruction) => self.instruction(instruction),
                Statement::If { condition, then, otherwise, .. } => {
                    self.body(otherwise);
                    self.body(then);
                    self.need([*condition]);
                }
                Statement::Block { label, results, .. } if self.is_irrelevant(*label, results) => {}
                Statement::Block { label, results, body } => {
                    self.receivers.insert(*label, results);
                    self.body(body);
                }
                Statement::Loop(repeat) => {
                    self.receivers.insert(repeat.label, &repeat.parameters);
                    self.body(&repeat.body);
                    self.need_moves(&repeat.parameters, &repeat.initial);
                }
                Statement::Break(label, values) | Statement::Continue(label, values) => {
                    self.need_moves(self.receivers[label], values);
                }
                Statement::Return => {}
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let is_needed = self.slice.needs_any(&instruction.results);
        match &instruction.action {
            Action::Compute(..) | Action::Collective(_) if !is_needed => {}
            Action::Compute(_, operands) => self.need(operands.iter().copied()),
            Action::Each { count, body, .. } => {
                self.need([*count]);
                body.iter().rev().for_each(|inner| self.instruction(inner));
            }
            Action::Store(access, _) | Action::Update(access, ..)
                if !is_needed && !self.slice.consulted.meets(self.points_to.at(access.pointer)) =>
            {
                self.need(Action::Load(access.clone()).operands());
            }
            Action::Load(access) | Action::Update(access, ..) if is_needed => {
                self.has_grown |= self.slice.consulted.extend(self.points_to.at(access.pointer));
                self.need(instruction.action.operands());
            }
            action => self.need(action.operands()),
        }
    }
}
