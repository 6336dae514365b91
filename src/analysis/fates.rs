//! Two backward analyses of what is sure to become of a thread that takes one side of a branch.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::EffectsByLabel;
use crate::ir::{Action, Instruction, Label, Value};
use crate::model::{Branch, Kernel, Statement};

/// Where paths join, the least of their fates is sure.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    #[default]
    Open,
    /// It reaches no further barrier, while a thread that takes the other side may.
    Leaves,
    /// It traps before any barrier, or its run is left out.
    Traps,
}

#[derive(Default)]
pub struct Fates(FxHashMap<Branch, [Fate; 2]>);

fn meets(instruction: &Instruction) -> bool {
    match &instruction.action {
        Action::Each { body, .. } => body.iter().any(meets),
        action => action.is_meeting(),
    }
}

impl Fates {
    pub(super) fn of(kernel: &Kernel, effects: &EffectsByLabel) -> Self {
        let zeros =
            super::constants(kernel).into_iter().filter(|(_, bits)| *bits == 0).map(|(value, _)| value).collect();
        let mut fates = Self::default();
        fates.always_traps(&kernel.body, false, &zeros, &mut Vec::new());
        fates.meets_no_barrier(&kernel.body, true, effects, &mut Vec::new());
        fates
    }

    /// Of the `then` side and the other.
    pub fn of_sides(&self, branch: Branch) -> [Fate; 2] {
        self.0.get(&branch).copied().unwrap_or_default()
    }

    /// Whether a thread that starts `body` traps before any barrier, given whether one that ends it does.
    ///
    /// `trapping` holds the blocks after which that is so.
    fn always_traps(
        &mut self,
        body: &[Statement],
        after: bool,
        zeros: &FxHashSet<Value>,
        trapping: &mut Vec<Label>,
    ) -> bool {
        body.iter().rev().fold(after, |after, statement| match statement {
            Statement::Do(instruction) => match instruction.action {
                Action::Assert(value) | Action::Assume(value) => after || zeros.contains(&value),
                _ if meets(instruction) => false,
                _ => after,
            },
            Statement::If { id, then, otherwise, .. } => {
                let sides = [then, otherwise].map(|side| self.always_traps(side, after, zeros, trapping));
                self.0.insert(*id, sides.map(|traps| if traps { Fate::Traps } else { Fate::Open }));
                sides.iter().all(|traps| *traps)
            }
            Statement::Block { label, body, .. } => {
                trapping.extend(after.then_some(*label));
                self.always_traps(body, after, zeros, trapping)
            }
            Statement::Loop(repeat) => self.always_traps(&repeat.body, false, zeros, trapping),
            Statement::Break(label, _) => trapping.contains(label),
            Statement::Continue(..) | Statement::Return => false,
        })
    }

    /// Whether no barrier can follow the start of `body`, given whether none can follow its end.
    ///
    /// `quiet` holds the labels after a jump to which none can.
    fn meets_no_barrier(
        &mut self,
        body: &[Statement],
        after: bool,
        effects: &EffectsByLabel,
        quiet: &mut Vec<Label>,
    ) -> bool {
        body.iter().rev().fold(after, |after, statement| match statement {
            Statement::Do(instruction) => after && !meets(instruction),
            Statement::If { id, then, otherwise, .. } => {
                let sides = [then, otherwise].map(|side| self.meets_no_barrier(side, after, effects, quiet));
                if let Ok(side) = sides.into_iter().positions(|is_quiet| is_quiet).exactly_one() {
                    let fate = &mut self.0.entry(*id).or_default()[side];
                    *fate = Fate::Leaves.max(*fate);
                }
                sides.iter().all(|is_quiet| *is_quiet)
            }
            Statement::Block { label, body, .. } => {
                quiet.extend(after.then_some(*label));
                self.meets_no_barrier(body, after, effects, quiet)
            }
            Statement::Loop(repeat) => {
                let inside = &effects[repeat.label];
                if !inside.has_meetings && inside.exits.iter().all(|exit| quiet.contains(exit)) {
                    quiet.push(repeat.label);
                }
                self.meets_no_barrier(&repeat.body, false, effects, quiet)
            }
            Statement::Break(label, _) | Statement::Continue(label, _) => quiet.contains(label),
            Statement::Return => true,
        })
    }
}
