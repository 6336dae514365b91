//! Barriers of warps, blocks and clusters, named barriers with counts, and warp collectives.
//!
//! Claim: the same threads meet in every schedule, if each arrival has heard that the round before is over.

use std::ops::Range;

use itertools::Itertools;

use super::Doubt;
use super::objects::Signal;
use super::state::{Activity, MeetingKey, MeetingState};
use super::steps::{Explorer, Stepped, Suspension};
use super::values::ThreadValue;
use crate::ir::*;
use crate::replay::Code;

/// No warp meets with this mask, so it names the meeting of a warpgroup.
const WARPGROUP: u64 = 0;
const BARRIERS_PER_BLOCK: u64 = 16;

impl Explorer<'_> {
    fn group(&self, scope: Scope, thread: usize) -> Range<usize> {
        let [block, warp] = [self.geometry.threads_per_block(), self.geometry.warp_size].map(|size| size as usize);
        let first = thread - thread % block;
        match scope {
            Scope::Thread => thread..thread + 1,
            Scope::Warp => {
                let start = thread - (thread - first) % warp;
                start..(start + warp).min(first + block)
            }
            Scope::Block => first..first + block,
            Scope::Cluster | Scope::Device => 0..self.ids.len(),
        }
    }

    fn warpgroup(&self, thread: usize) -> Range<usize> {
        let block = self.group(Scope::Block, thread);
        let size = 4 * self.geometry.warp_size as usize;
        let start = thread - (thread - block.start) % size;
        start..block.end.min(start + size)
    }

    fn follows_products(&self) -> bool {
        let before = self.state.control.threads[self.current].pc.checked_sub(1).map(|pc| &self.program.code[pc]);
        matches!(
            before,
            Some(Code::Do(Instruction { action: Action::Wait(Wait::Groups { queue: Queue::Matrix, .. }), .. }))
        )
    }

    fn members(&self, key: MeetingKey) -> impl Iterator<Item = usize> + Clone + use<> {
        let is_warpgroup = (key.scope, key.name) == (Scope::Warp, WARPGROUP);
        let is_named = move |thread: &usize| {
            key.scope != Scope::Warp || is_warpgroup || key.name >> ((thread - key.leader) % 64) & 1 == 1
        };
        if is_warpgroup { self.warpgroup(key.leader) } else { self.group(key.scope, key.leader) }.filter(is_named)
    }

    fn key(&mut self, scope: Scope, lanes: Option<Value>) -> Stepped<MeetingKey> {
        let all = mask(self.geometry.warp_size.min(64));
        let name = if scope == Scope::Warp { lanes.map_or(Ok(all), |lanes| self.demand(lanes))? & all } else { 0 };
        let key = MeetingKey { scope, leader: self.group(scope, self.current).start, name };
        match scope != Scope::Device
            && (scope, name) != (Scope::Warp, WARPGROUP)
            && self.members(key).contains(&self.current)
        {
            true => Ok(key),
            false => Err(self.doubt(Doubt::Partners)),
        }
    }

    pub fn barrier(&mut self, barrier: &Barrier) -> Stepped {
        let (key, count) = match barrier.members {
            Members::All
                if barrier.scope == Scope::Warp
                    && self.findings.joins_warpgroups
                    && !barrier.spaces.shared
                    && self.follows_products() =>
            {
                (MeetingKey { scope: Scope::Warp, leader: self.warpgroup(self.current).start, name: WARPGROUP }, None)
            }
            Members::All => (self.key(barrier.scope, None)?, None),
            Members::Lanes(lanes) => (self.key(barrier.scope, Some(lanes))?, None),
            Members::Named { id, count } if barrier.scope == Scope::Block => {
                let count = count.map(|count| self.demand(count)).transpose()?.map(|count| count as usize);
                let count = count.filter(|count| *count != self.geometry.threads_per_block() as usize);
                let is_ragged = count.is_some_and(|count| count == 0 || count % self.geometry.warp_size as usize != 0);
                if self.program.kernel.interface.launch.nvidia && (is_ragged || self.demand(id)? >= BARRIERS_PER_BLOCK)
                {
                    return Err(self.doubt(Doubt::Operation));
                }
                self.findings.has_irregular_barriers |= count.is_none();
                (MeetingKey { name: self.demand(id)?, ..self.key(Scope::Block, None)? }, count)
            }
            Members::Named { .. } => return Err(self.doubt(Doubt::Operation)),
        };
        if barrier.part != Part::Wait {
            self.arrive(key, barrier, count)?;
        }
        let control = &mut self.state.control;
        match control.meetings.get(&key) {
            _ if barrier.part == Part::Arrive => Ok(()),
            Some(meeting) if meeting.arrived.contains(&self.current) => {
                Err(Suspension::Becomes(Activity::Meeting(key)))
            }
            Some(meeting) if barrier.part == Part::Whole || control.threads[self.current].has_arrived => {
                let thread = &mut control.threads[self.current];
                thread.has_arrived &= barrier.part == Part::Whole;
                thread.unheard.hear_at(barrier, &meeting.finished);
                Ok(())
            }
            _ => Err(self.doubt(Doubt::Partners)),
        }
    }

    fn arrive(&mut self, key: MeetingKey, barrier: &Barrier, count: Option<usize>) -> Stepped {
        self.require(Signal::RoundEnd(key), Doubt::Partners)?;
        let control = &mut self.state.control;
        let thread = &mut control.threads[self.current];
        thread.has_arrived |= barrier.part == Part::Arrive && barrier.members == Members::All;
        let site = (barrier.members == Members::All && barrier.part == Part::Whole).then_some(thread.pc);
        let past = &control.past;
        let fresh =
            || MeetingState { count, site, arrived: Vec::new(), gathered: past.clone(), finished: past.clone() };
        let meeting = control.meetings.entry(key).or_insert_with(fresh);
        if meeting.arrived.is_empty() {
            (meeting.count, meeting.site) = (count, site);
        }
        let position = meeting.arrived.binary_search(&self.current).err();
        let Some(position) = position.filter(|_| (meeting.count, meeting.site) == (count, site)) else {
            return Err(self.doubt(Doubt::Partners));
        };
        meeting.arrived.insert(position, self.current);
        meeting.gathered.hear_at(barrier, &thread.unheard);
        if meeting.arrived.len() >= count.unwrap_or_else(|| self.members(key).count()) {
            self.end_round(key);
        }
        Ok(())
    }

    fn end_round(&mut self, key: MeetingKey) {
        let end = self.raise(Signal::RoundEnd(key));
        let control = &mut self.state.control;
        let meeting = control.meetings.get_mut(&key).expect("somebody has arrived");
        meeting.finished = std::mem::replace(&mut meeting.gathered, control.past.clone());
        meeting.finished.signals.remove(end);
        for index in std::mem::take(&mut meeting.arrived) {
            let thread = &mut control.threads[index];
            if let (true, Code::Do(Instruction { action: Action::Barrier(barrier), .. })) =
                (thread.activity == Activity::Meeting(key), &self.program.code[thread.pc])
            {
                thread.unheard.hear_at(barrier, &meeting.finished);
                thread.has_arrived &= barrier.part == Part::Whole;
                (thread.activity, thread.pc) = (Activity::Running, thread.pc + 1);
                self.ready.push_back(index);
            }
        }
    }

    /// Ends the rounds that wait only for threads that have ended and are excused.
    pub fn excuse_exits(&mut self) -> Stepped {
        let open = self.state.control.meetings.iter().filter(|(_, it)| !it.arrived.is_empty());
        for (key, is_counted, arrived) in
            open.map(|(key, it)| (*key, it.count.is_some(), it.arrived.clone())).collect_vec()
        {
            let activity = |thread: usize| self.state.control.threads[thread].activity;
            let waiter = arrived.iter().copied().find(|thread| activity(*thread) == Activity::Meeting(key));
            let mut absent = self.members(key).filter(|member| !arrived.contains(member));
            if let Some(waiter) = waiter.filter(|_| absent.all(|member| activity(member) == Activity::Ended)) {
                self.switch_to(waiter);
                if is_counted || !self.launch.excuses_exits(key.scope) {
                    return Err(self.doubt(Doubt::Partners));
                }
                self.end_round(key);
            }
        }
        Ok(())
    }

    /// The last lane to come hands out the values, of which only a shuffle's are known. It orders nothing.
    pub fn collect(&mut self, collective: &Collective, result: Value) -> Stepped {
        let key = self.key(collective.scope, collective.lanes)?;
        let last = self.current;
        let pc = self.thread().pc;
        let threads = &self.state.control.threads;
        let live = self.members(key).filter(|lane| threads[*lane].activity != Activity::Ended);
        let is_here =
            |lane: usize| lane == last || (threads[lane].activity, threads[lane].pc) == (Activity::Collecting, pc);
        if !live.clone().all(is_here) {
            return Err(Suspension::Becomes(Activity::Collecting));
        }
        let is_needed = self.plan.slots[result.index()].is_some();
        let mut offers = Vec::new();
        for lane in live.collect_vec() {
            self.switch_to(lane);
            if self.key(collective.scope, collective.lanes).ok() != Some(key) {
                return Err(self.doubt(Doubt::Partners));
            }
            offers.push(match collective.kind {
                CollectiveKind::Shuffle(source) if is_needed => {
                    (lane, self.get(collective.operand), self.get(source).known())
                }
                _ => (lane, ThreadValue::default(), None),
            });
        }
        for &(lane, _, source) in &offers {
            let offer = source.and_then(|source| offers.iter().find(|offer| (offer.0 - key.leader) as u64 == source));
            self.switch_to(lane);
            self.set(result, offer.map(|offer| offer.1.clone()).unwrap_or_default());
            self.resume(lane, pc + 1);
        }
        self.switch_to(last);
        Err(Suspension::Becomes(Activity::Running))
    }

    /// The current thread has ended, so the lanes that waited for it at a collective look again.
    pub fn leave_warp(&mut self) {
        let threads = &self.state.control.threads;
        let waiting =
            self.group(Scope::Warp, self.current).filter(|lane| threads[*lane].activity == Activity::Collecting);
        for (lane, pc) in waiting.map(|lane| (lane, threads[lane].pc)).collect_vec() {
            self.resume(lane, pc);
        }
    }
}
