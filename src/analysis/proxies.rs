//! Whether proxy fences stand where no plain write to shared memory can get round them: a forward data-flow analysis.
//!
//! Claim: a write that barriers or program order put before an access through the async proxy has a fence between the
//! two, if every writer fences before its next barrier or such access, or every such access has a fence after its
//! thread's last barrier and write.

use rustc_hash::FxHashMap;

use super::PointsTo;
use crate::ir::{Action, Instruction, Label, Site, SiteRole, Space, Wait};
use crate::model::{Kernel, Statement, walk_instructions};

/// What may have happened since the thread's last fence.
type Unfenced = u8;
const WRITE: Unfenced = 1;
const BARRIER: Unfenced = 2;

struct FenceFlow<'a> {
    kernel: &'a Kernel,
    points_to: &'a PointsTo,
    at_labels: FxHashMap<Label, Unfenced>,
    writers_fence: bool,
    readers_fence: bool,
}

/// The sites of the accesses through the async proxy, unless the claim holds.
pub(super) fn exposed_sites(kernel: &Kernel, points_to: &PointsTo) -> Vec<Site> {
    let mut sites = Vec::new();
    walk_instructions(&kernel.body, &mut |instruction| {
        if let Action::Transfer(transfer) = &instruction.action
            && transfer.is_proxied
        {
            let roles =
                [transfer.from.as_ref().map(|_| SiteRole::Source), transfer.to.as_ref().map(|_| SiteRole::Main)];
            sites.extend(roles.into_iter().flatten().map(|role| instruction.sites[role]));
        }
    });
    if sites.is_empty() || are_fenced(kernel, points_to) { Vec::new() } else { sites }
}

fn are_fenced(kernel: &Kernel, points_to: &PointsTo) -> bool {
    let mut flow =
        FenceFlow { kernel, points_to, at_labels: FxHashMap::default(), writers_fence: true, readers_fence: true };
    loop {
        let before = flow.at_labels.clone();
        flow.body(&kernel.body, 0);
        if flow.at_labels == before {
            return flow.writers_fence || flow.readers_fence;
        }
    }
}

impl FenceFlow<'_> {
    fn body(&mut self, body: &[Statement], entry: Unfenced) -> Unfenced {
        body.iter().fold(entry, |state, statement| match statement {
            Statement::Do(instruction) => self.instruction(instruction, state),
            Statement::If { then, otherwise, .. } => self.body(then, state) | self.body(otherwise, state),
            Statement::Block { label, body, .. } => self.body(body, state) | self.at(*label),
            Statement::Loop(repeat) => self.body(&repeat.body, state | self.at(repeat.label)),
            Statement::Break(label, _) | Statement::Continue(label, _) => {
                *self.at_labels.entry(*label).or_default() |= state;
                0
            }
            Statement::Return => 0,
        })
    }

    fn at(&self, label: Label) -> Unfenced {
        self.at_labels.get(&label).copied().unwrap_or(0)
    }

    fn instruction(&mut self, instruction: &Instruction, state: Unfenced) -> Unfenced {
        let interface = &self.kernel.interface;
        match &instruction.action {
            Action::Wait(Wait::Proxy) => 0,
            Action::Each { body, .. } => {
                body.iter().chain(body).fold(state, |state, it| state | self.instruction(it, state))
            }
            Action::Barrier(barrier) if barrier.spaces.shared => {
                self.writers_fence &= state & WRITE == 0;
                state | BARRIER
            }
            Action::Transfer(transfer) if transfer.is_proxied => {
                self.writers_fence &= state & WRITE == 0;
                self.readers_fence &= state == 0;
                state
            }
            action => {
                let targets = action.accesses().into_iter().filter(|it| it.1).map(|it| self.points_to.at(it.0.pointer));
                if targets.into_iter().any(|it| it.may_be_in(interface, Space::Shared)) { state | WRITE } else { state }
            }
        }
    }
}
