//! Scans for what a kernel makes use of.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{BufferSet, PointsTo};
use crate::ir::{
    Action, Barrier, CollectiveKind, Completion, Instruction, Members, Op, ParameterId, Site, SyncKind, Value,
};
use crate::model::{Kernel, Statement, walk, walk_instructions};

#[derive(Default)]
pub struct Uses {
    /// The buffers whose addresses are compared, perhaps with null.
    pub compared: BufferSet,
    /// The collectives that have a mask.
    pub masked_collectives: Vec<CollectiveKind>,
    /// Some access may be to the shared memory of another block.
    pub has_remote_accesses: bool,
    pub has_async_copies: bool,
    /// Some barrier waits for a number of threads, whichever they are.
    pub has_counted_barriers: bool,
    /// What asynchronous copies write, at times that no path tells.
    pub copied_into: BufferSet,
    /// Each new token is either taken by the very next copy, or never seen again.
    pub takes_tokens_at_once: bool,
    /// The accesses through the async proxy, if a plain write may get to one with no fence between.
    pub exposed_sites: Vec<Site>,
}

impl Uses {
    pub(super) fn of(kernel: &Kernel, points_to: &PointsTo) -> Self {
        let mut uses = Self { exposed_sites: super::proxies::exposed_sites(kernel, points_to), ..Self::default() };
        let mut has_tokens = false;
        walk_instructions(&kernel.body, &mut |instruction| match &instruction.action {
            Action::Compute(Op::Compare(_), operands) => {
                operands.iter().for_each(|operand| _ = uses.compared.extend(points_to.at(*operand)));
            }
            Action::Compute(Op::InBlock, _) => uses.has_remote_accesses = true,
            Action::Compute(Op::Token, _) => has_tokens = true,
            Action::Barrier(Barrier { members: Members::Named { count: Some(_), .. }, .. }) => {
                uses.has_counted_barriers = true
            }
            Action::Collective(collective) => uses.masked_collectives.extend(collective.lanes.map(|_| collective.kind)),
            Action::Transfer(transfer) if transfer.completion != Completion::Now => {
                uses.has_async_copies = true;
                transfer.to.iter().for_each(|to| _ = uses.copied_into.extend(points_to.at(to.access.pointer)));
            }
            _ => {}
        });
        uses.takes_tokens_at_once = has_tokens && takes_tokens_at_once(kernel);
        uses
    }
}

/// A new token may pass through selects on its way to the copy, if nothing else reads it.
fn takes_tokens_at_once(kernel: &Kernel) -> bool {
    fn step(instruction: &Instruction, untaken: &mut Option<Value>, counts: &FxHashMap<Value, usize>) -> bool {
        match (&instruction.action, *untaken) {
            (Action::Compute(Op::Token, _), _) => untaken.replace(instruction.results[0]).is_none(),
            (Action::Compute(Op::Select, operands), Some(token)) if operands[1..].contains(&token) => {
                *untaken = Some(instruction.results[0]);
                counts[&token] == 1
            }
            (Action::Transfer(transfer), Some(token)) if transfer.completion == Completion::Token(token) => {
                *untaken = None;
                true
            }
            (Action::Each { body, .. }, _) => body.iter().all(|inner| step(inner, untaken, counts)),
            (action, _) => untaken.is_none() || action.synchronisation() != Some(SyncKind::CopyToken),
        }
    }
    let counts = count_uses(kernel);
    let mut untaken = None;
    let mut is_so = true;
    walk(&kernel.body, &mut |statement| {
        is_so &= match statement {
            Statement::Do(instruction) => step(instruction, &mut untaken, &counts),
            _ => untaken.is_none(),
        };
    });
    is_so && untaken.is_none()
}

/// How often each value is read. One that never is has no entry.
fn count_uses(kernel: &Kernel) -> FxHashMap<Value, usize> {
    let mut counts = FxHashMap::default();
    let mut count = |values: &[Value]| values.iter().for_each(|value| *counts.entry(*value).or_default() += 1);
    walk(&kernel.body, &mut |statement| match statement {
        Statement::Do(instruction) => count(&instruction.action.operands()),
        Statement::If { condition, .. } => count(&[*condition]),
        Statement::Break(_, values) | Statement::Continue(_, values) => count(values),
        Statement::Loop(repeat) => count(&repeat.initial),
        Statement::Block { .. } | Statement::Return => {}
    });
    counts
}

/// Whether the value is read, and only as a side of a select.
pub fn only_feeds_selects(kernel: &Kernel, value: Value) -> bool {
    let mut as_side = 0;
    walk(&kernel.body, &mut |statement| {
        if let Statement::Do(Instruction { action: Action::Compute(Op::Select, operands), .. }) = statement {
            as_side += operands[1..].iter().filter(|side| **side == value).count();
        }
    });
    as_side > 0 && count_uses(kernel)[&value] == as_side
}

pub fn parameters_read(kernel: &Kernel) -> FxHashSet<ParameterId> {
    let mut read = FxHashSet::default();
    walk_instructions(&kernel.body, &mut |instruction| {
        if let Action::Compute(Op::Parameter(id), _) = instruction.action {
            read.insert(id);
        }
    });
    read
}

/// The bits of each value that is a constant.
pub fn constants(kernel: &Kernel) -> FxHashMap<Value, u64> {
    let mut constants = FxHashMap::default();
    walk_instructions(&kernel.body, &mut |instruction| {
        if let Action::Compute(Op::Constant(bits), _) = instruction.action {
            constants.insert(instruction.results[0], bits);
        }
    });
    constants
}
