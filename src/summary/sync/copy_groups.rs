//! Asynchronous copies that are committed in groups, as with `cp.async.commit_group` and `wait_group`.
//!
//! Claim: a copy that is issued when its thread has committed `g` groups is over, for that thread, wherever more than
//! `g` groups are done. For the next commit puts it in group `g + 1`, and a wait that keeps `k` groups ends all the
//! first `committed - k`. Fewer are done than committed, so that cannot hold before the copy is issued.

use super::ghost::is_over;
use super::{EndCondition, Forgets, GhostCounter, Mechanism, SyncResult, SyncStep};
use crate::ir::{Action, Completion, Instruction, Queue, SyncKind, Wait};
use crate::question::Approximation;
use crate::summary::{EventInstance, LemmaSet};
use crate::term::Term;

pub(super) const MECHANISM: Mechanism = Mechanism {
    kind: SyncKind::CopyGroup,
    counters: &[
        COPY.committed,
        COPY.reads_done[0].0,
        COPY.done[0].0,
        BULK.committed,
        BULK.reads_done[0].0,
        BULK.done[0].0,
        MATRIX.committed,
        MATRIX.reads_done[0].0,
        MATRIX.done[0].0,
    ],
    execute,
    // A wait lets in only the thread's own copies, and no load from a buffer that copies write is followed.
    forgets: Forgets::Nothing,
    orders,
    lemmas: LemmaSet::NONE,
};

struct QueueCounters {
    committed: GhostCounter,
    /// At least this many groups have made their reads.
    reads_done: &'static [(GhostCounter, i128)],
    /// At least this many are over.
    done: &'static [(GhostCounter, i128)],
}

const COPY: QueueCounters = QueueCounters {
    committed: GhostCounter("copy groups committed"),
    reads_done: &[(GhostCounter("copy groups read"), 1)],
    done: &[(GhostCounter("copy groups done"), 1)],
};

const BULK: QueueCounters = QueueCounters {
    committed: GhostCounter("bulk groups committed"),
    reads_done: &[(GhostCounter("bulk groups read"), 1)],
    done: &[(GhostCounter("bulk groups done"), 1)],
};

const MATRIX: QueueCounters = QueueCounters {
    committed: GhostCounter("matrix groups committed"),
    reads_done: &[(GhostCounter("matrix groups read"), 1)],
    done: &[(GhostCounter("matrix groups done"), 1)],
};

fn counters_of(queue: Queue) -> Option<QueueCounters> {
    match queue {
        Queue::Copy => Some(COPY),
        Queue::Bulk => Some(BULK),
        Queue::Matrix => Some(MATRIX),
        Queue::Tensor => None,
    }
}

fn execute(SyncStep { values, ghosts, .. }: &mut SyncStep, instruction: &Instruction) -> SyncResult {
    match &instruction.action {
        Action::Commit(queue) if let Some(QueueCounters { committed, .. }) = counters_of(*queue) => {
            ghosts.set(committed, ghosts.get(committed, values.bounds()) + 1, committed);
        }
        &Action::Wait(Wait::Groups { queue, keep, reads_only })
            if let Some(QueueCounters { committed, reads_done, done }) = counters_of(queue) =>
        {
            let ended = ghosts.get(committed, values.bounds()) - i128::from(keep);
            ghosts.set(reads_done[0].0, ended.clone(), committed);
            if !reads_only {
                ghosts.set(done[0].0, ended, committed);
            }
        }
        Action::Transfer(transfer)
            if let Completion::Group(queue) = transfer.completion
                && let Some(QueueCounters { committed, reads_done, done }) = counters_of(queue) =>
        {
            let end = |gauge| Some(EndCondition { gauge, beyond: ghosts.get(committed, values.bounds()) });
            return SyncResult { value: None, read_end: end(reads_done), write_end: end(done) };
        }
        _ => {}
    }
    SyncResult::default()
}

fn orders(a: EventInstance, b: EventInstance) -> Term {
    Term::any([(a, b), (b, a)].into_iter().filter_map(|(copy, later)| {
        let is_over = is_over(copy, later, MECHANISM.counters)?;
        Some(a.same_thread(b, Approximation::Under).and(&is_over))
    }))
}
