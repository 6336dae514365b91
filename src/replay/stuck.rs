//! Deadlock: the threads that still wait when a run is over, and what each waits for.

use itertools::Itertools;

use super::code::Code;
use super::machine::{Machine, ThreadStatus};
use super::{FlawCause, FlawOrigin, Misuse, Purpose};
use crate::ir::{BufferId, Flaw, Location};
use crate::launch::ThreadIds;

const MOST_OTHERS: usize = 3;

#[derive(Clone, Debug)]
pub enum Awaited {
    /// The end of this phase of the barrier object at an offset in a buffer.
    Phase { place: Option<(BufferId, i64)>, phase: u64, arrivals: i64, count: i64, missing_bytes: i64 },
    /// A round of the barrier with this number.
    Round { id: u64, arrivals: usize, count: usize },
}

impl Machine<'_> {
    fn waiter(&self, index: usize) -> Option<(ThreadIds, Location, Awaited)> {
        let thread = &self.threads[index];
        let (pc, awaited) = match self.statuses[index] {
            ThreadStatus::Polling => (thread.pc, self.mbarriers.awaited_by(index)?),
            ThreadStatus::AtBarrier => (thread.pc - 1, self.barriers.awaited_by(index)?),
            _ => return None,
        };
        let Code::Do(instruction) = self.program.code[pc] else { return None };
        Some((thread.ids, instruction.location.clone(), awaited))
    }

    /// Claim: these threads wait for ever. For all of their clusters have started, none can move, and none was lost.
    pub fn report_stuck(&mut self) {
        let is_unsettled =
            |it: &ThreadStatus| matches!(it, ThreadStatus::Ready | ThreadStatus::Stalled | ThreadStatus::Trapped);
        if !self.schedule.watched.contains(Flaw::Stuck)
            || self.stall.is_some()
            || self.statuses.iter().any(is_unsettled)
        {
            return;
        }
        let waiters = (0..self.threads.len()).filter_map(|index| Some((index, self.waiter(index)?)));
        let roles = waiters.unique_by(|(index, _)| self.threads[*index].pc).take(1 + MOST_OTHERS).collect_vec();
        let Some(((index, (ids, location, awaited)), others)) = roles.split_first() else { return };
        let others = others.iter().map(|(_, (ids, at, awaited))| (ids.tid, at.clone(), awaited.clone())).collect();
        let cause = FlawCause::Wait { awaited: awaited.clone(), others };
        self.current = *index;
        let origin = FlawOrigin { flaw: Flaw::Stuck, location: location.clone(), ids: *ids, cause };
        self.misuse(Misuse { origin, purpose: Purpose::Condition }, location, None);
    }
}
