//! Barriers: who has arrived, who never will, and the order that they give.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::atomics::{Release, add_releases};
use super::clock::Clocks;
use super::code::Code;
use super::machine::{Machine, StepOutcome, Stop, ThreadStatus};
use super::observer::Interest;
use super::{Awaited, MissingThread, TraceEvent};
use crate::ir::{Barrier, Builtin, Flaw, Location, Members, Part, Scope, Site, Spaces, mask};
use crate::launch::ThreadIds;

/// Threads meet if they are of one group and name the same barrier.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BarrierKey(Scope, ThreadIds, BarrierName);

#[derive(Clone, PartialEq, Eq, Hash)]
enum BarrierName {
    Instance(usize, SmallVec<[(usize, u64); 4]>),
    Lanes(u64),
    Number(u64),
    /// The one barrier of the group at which arriving and waiting are separate.
    Split,
}

#[derive(Default)]
struct BarrierState {
    members: Vec<usize>,
    /// Set where any this many members will do.
    count: Option<usize>,
    round: u64,
    /// Each thread that has arrived in this round, with its event if that was recorded.
    arrived: Vec<(usize, Option<usize>)>,
    waiting: Vec<Waiter>,
    gathered: Brought,
    /// What the last thread to arrive knew, which the next one is likely to share.
    newest: Option<(Clocks, Spaces)>,
    finished: Brought,
}

#[derive(Clone, Copy)]
struct Waiter {
    thread: usize,
    /// Those that it fences.
    spaces: Spaces,
    /// It brought all that it knows, and so can take the gathered clocks for its own.
    has_brought_all: bool,
}

#[derive(Clone, Default)]
struct Brought {
    clocks: Clocks,
    fences: Vec<Release>,
}

#[derive(Default)]
pub struct BarrierStates(IndexMap<BarrierKey, BarrierState, FxBuildHasher>);

impl BarrierStates {
    /// Of a thread that waits at a barrier with a number.
    pub fn awaited_by(&self, thread: usize) -> Option<Awaited> {
        let (key, state) =
            self.0.iter().find(|(_, state)| state.waiting.iter().any(|waiter| waiter.thread == thread))?;
        let BarrierName::Number(id) = key.2 else { return None };
        Some(Awaited::Round { id, arrivals: state.arrived.len(), count: state.count.unwrap_or(state.members.len()) })
    }
}

impl Machine<'_> {
    pub fn barrier(&mut self, barrier: &Barrier, site: Site, at: &Location) -> StepOutcome {
        let ids = self.ids();
        let geometry = &self.input.geometry;
        let (name, count) = match barrier.members {
            Members::Lanes(lanes) => {
                (BarrierName::Lanes(self.decisive(lanes, at)?.bits & mask(geometry.warp_size.min(64))), None)
            }
            Members::Named { id, count } => {
                let count = count.map(|count| self.decisive(count, at)).transpose()?;
                (BarrierName::Number(self.decisive(id, at)?.bits), count.map(|count| count.bits as usize))
            }
            Members::All if barrier.part == Part::Whole => {
                (BarrierName::Instance(self.thread().pc, self.thread().loops.clone()), None)
            }
            Members::All => (BarrierName::Split, None),
        };
        let key = BarrierKey(barrier.scope, geometry.leader(barrier.scope, ids), name);
        if !self.barriers.0.contains_key(&key) {
            let members = self
                .members(&key)
                .ok_or_else(|| self.stall(|| format!("the barrier at {at} waits for too many threads")))?;
            self.barriers.0.insert(key.clone(), BarrierState { members, ..BarrierState::default() });
        }
        let members = &self.barriers.0[&key].members;
        if members.binary_search_by_key(&order(ids), |member| order(self.threads[*member].ids)).is_err() {
            if let BarrierName::Lanes(mask) = key.2 {
                self.misuse_mask(Flaw::Unnamed, mask, at, None);
            }
            return Err(self.stall(|| format!("a lane reaches {at} and is not in its mask")));
        }
        let event = self.event(site, false).map(|event| {
            self.emit(TraceEvent { scope: Some(barrier.scope), is_pending: barrier.part != Part::Wait, ..event })
        });
        if self.exact.is_some() {
            self.require_fixed_partners(&key, barrier, count)?;
        }
        if barrier.part != Part::Wait {
            self.arrive(&key, barrier.spaces, count, event);
        }
        if barrier.part == Part::Arrive {
            self.finish_if_full(&key);
            return Ok(());
        }
        let current = self.current;
        let thread = &mut self.threads[self.current];
        let Some(index) = thread.arrivals.iter().position(|(arrived_at, _)| *arrived_at == key) else {
            return Err(self.stall(|| format!("a thread waits at {at} without having arrived")));
        };
        let round = thread.arrivals.swap_remove(index).1;
        let state = &mut self.barriers.0[&key];
        if round < state.round {
            let finished = state.finished.clone();
            self.pass(Waiter { thread: current, spaces: barrier.spaces, has_brought_all: false }, &finished);
            return Ok(());
        }
        state.waiting.push(Waiter {
            thread: current,
            spaces: barrier.spaces,
            has_brought_all: barrier.part == Part::Whole,
        });
        if self.finish_if_full(&key) { Ok(()) } else { Err(Stop::Become(ThreadStatus::AtBarrier)) }
    }

    /// Claim (Sharma, Bauer and Aiken): who meets whom at a barrier with a number or with split halves is the same in
    /// every schedule, if each arrival comes after the whole of the round before.
    fn require_fixed_partners(&mut self, key: &BarrierKey, barrier: &Barrier, count: Option<usize>) -> StepOutcome {
        let state = &self.barriers.0[key];
        let thread = &self.threads[self.current];
        let first = state.arrived.first().map(|(first, _)| &self.threads[*first]);
        let is_simple = barrier.part == Part::Whole && count.is_none();
        let is_at_one_site = first.is_none_or(|first| first.pc == thread.pc && first.loops == thread.loops);
        let is_always_simple = matches!(key.2, BarrierName::Instance(..) | BarrierName::Lanes(_)) && is_simple;
        let is_after_round = is_always_simple || state.round == 0 || thread.clocks.has_seen(&state.finished.clocks);
        let has_arrived = || thread.arrivals.iter().any(|arrival| *arrival == (key.clone(), state.round));
        let agrees = first.is_none() || state.count == count && !has_arrived();
        if barrier.part != Part::Wait && !(is_after_round && agrees) {
            return Err(self.abandon("the partners at a barrier depend on the schedule"));
        }
        self.exact().findings.has_irregular_barriers |= !(is_simple && is_at_one_site);
        Ok(())
    }

    fn members(&mut self, BarrierKey(scope, leader, name): &BarrierKey) -> Option<Vec<usize>> {
        let mut members = self.spawn_group(*scope, *leader)?;
        if let BarrierName::Lanes(lanes) = name {
            let lane = |member: &usize| self.input.geometry.builtin(Builtin::Lane, &self.threads[*member].ids);
            members.retain(|member| lanes.checked_shr(lane(member)).is_some_and(|lanes| lanes & 1 == 1));
        }
        Some(members)
    }

    fn arrive(&mut self, key: &BarrierKey, spaces: Spaces, count: Option<usize>, event: Option<usize>) {
        let thread = &mut self.threads[self.current];
        let state = &mut self.barriers.0[key];
        if !state.newest.as_ref().is_some_and(|(clocks, fenced)| *fenced == spaces && clocks.is_same(&thread.clocks)) {
            state.gathered.clocks.join(spaces, &thread.clocks);
            state.newest = Some((thread.clocks.clone(), spaces));
        }
        state.gathered.clocks.advance(spaces, thread.actor, thread.time);
        add_releases(&mut state.gathered.fences, &thread.fences.released);
        thread.time += 1;
        thread.arrivals.retain(|(old, _)| old != key);
        thread.arrivals.push((key.clone(), state.round));
        state.count = count;
        if count.is_some()
            || matches!(key.2, BarrierName::Instance(..))
            || state.arrived.iter().all(|(other, _)| *other != self.current)
        {
            state.arrived.push((self.current, event));
        }
    }

    fn pass(&mut self, Waiter { thread, spaces, has_brought_all }: Waiter, brought: &Brought) {
        let thread = &mut self.threads[thread];
        let learn = if has_brought_all { Clocks::replace } else { Clocks::join };
        learn(&mut thread.clocks, spaces, &brought.clocks);
        // Shaders fence other memory first, and leave it to the barrier to wait.
        brought.fences.iter().for_each(|release| thread.clocks.join(Spaces::ALL, &release.clocks));
        thread.phase += u32::from(spaces != Spaces::NONE);
    }

    fn finish_if_full(&mut self, key: &BarrierKey) -> bool {
        let state = &self.barriers.0[key];
        let is_full = state.arrived.len() >= state.count.unwrap_or(state.members.len());
        if is_full {
            self.finish(key);
        }
        is_full
    }

    fn finish(&mut self, key: &BarrierKey) {
        let state = &mut self.barriers.0[key];
        let waiting = std::mem::take(&mut state.waiting);
        let brought = std::mem::take(&mut state.gathered);
        (state.round, state.newest, state.finished) = (state.round + 1, None, brought.clone());
        state.arrived.drain(..).filter_map(|(_, event)| event).for_each(|event| self.observer.passed(event));
        if matches!(key.2, BarrierName::Instance(..)) {
            self.barriers.0.swap_remove(key);
        }
        for waiter in waiting {
            self.pass(waiter, &brought);
            if self.statuses[waiter.thread] == ThreadStatus::AtBarrier {
                self.wake(waiter.thread);
            }
        }
    }

    /// With every thread blocked: notes who misses a barrier, and lifts one that only waits for threads that returned.
    ///
    /// Those threads bring nothing to it, so their past stays unordered. A trap ends the launch, and so no thread gets
    /// past a barrier that waits for one which trapped.
    pub fn unblock_barriers(&mut self) -> bool {
        let keys: Vec<_> =
            self.barriers.0.iter().filter(|(_, it)| !it.waiting.is_empty()).map(|(key, _)| key.clone()).collect();
        let mut is_lifted = false;
        for key in &keys {
            let absent = self.absent(key);
            let is_counted = self.barriers.0[key].count.is_some();
            let is_excused = key.0 == Scope::Warp || key.0 == Scope::Block && self.input.allows_exits && !is_counted;
            let has_returned = |index: &usize| self.statuses[*index] == ThreadStatus::Returned;
            let BarrierState { count, members, .. } = &self.barriers.0[key];
            let is_over = absent.iter().all(has_returned) && count.is_none_or(|count| count <= members.len());
            if let Some(returned) = absent.iter().copied().find(has_returned).filter(|_| is_over || !is_counted)
                && !is_excused
            {
                self.blame(key, returned);
            }
            if is_over {
                self.finish(key);
                is_lifted = true;
            }
        }
        if !is_lifted && !keys.is_empty() && self.statuses.contains(&ThreadStatus::Trapped) {
            self.stall.get_or_insert_with(|| "a trap ends the launch before a barrier is passed".into());
        } else if !is_lifted && !self.statuses.contains(&ThreadStatus::Stalled) {
            for key in &keys {
                self.absent(key)
                    .into_iter()
                    .find(|index| self.statuses[*index] == ThreadStatus::AtBarrier)
                    .inspect(|index| self.blame(key, *index));
            }
        }
        is_lifted
    }

    fn absent(&self, key: &BarrierKey) -> Vec<usize> {
        let state = &self.barriers.0[key];
        let arrived: rustc_hash::FxHashSet<_> = state.arrived.iter().map(|(index, _)| *index).collect();
        state.members.iter().copied().filter(|member| !arrived.contains(member)).collect()
    }

    fn blame(&mut self, key: &BarrierKey, index: usize) {
        if self.exact.is_some() {
            self.abandon("a barrier may be missed");
        }
        let missing = self.missing(index);
        let mut is_last = false;
        for event in self.barriers.0[key].arrived.iter().filter_map(|(_, event)| *event) {
            is_last |= self.observer.missed(event, missing.clone()) == Interest::Last;
        }
        if is_last {
            self.wind_down();
        }
        if let (BarrierName::Lanes(mask), Some(&Waiter { thread: waiter, .. })) =
            (&key.2, self.barriers.0[key].waiting.first())
        {
            self.note_unmatched(waiter, *mask, index);
        }
    }

    /// A thread that is blocked or has returned, as one that another waits for.
    fn missing(&self, index: usize) -> MissingThread {
        let thread = &self.threads[index];
        let waits_at = match &self.program.code[thread.pc - 1] {
            Code::Do(instruction) => Some(instruction.location.clone()),
            _ => None,
        };
        MissingThread { ids: thread.ids, waits_at }
    }

    /// Of two blocked threads, the first of which has the second in its mask.
    pub fn note_unmatched(&mut self, waiter: usize, mask: u64, absent: usize) {
        if let Some(at) = self.missing(waiter).waits_at {
            self.current = waiter;
            self.misuse_mask(Flaw::Unmatched, mask, &at, Some(self.missing(absent)));
        }
    }

    /// Whether the first thread waits at a barrier that cannot do without the second.
    pub fn is_held_up_by(&self, waiter: usize, other: usize) -> bool {
        self.barriers.0.iter().any(|(key, state)| {
            let needs_all = state.count.is_none_or(|count| count >= state.members.len());
            needs_all && state.waiting.iter().any(|it| it.thread == waiter) && self.absent(key).contains(&other)
        })
    }
}

/// The order in which a group lists its threads.
fn order(ThreadIds { bid, tid }: ThreadIds) -> [u32; 6] {
    [bid[2], bid[1], bid[0], tid[2], tid[1], tid[0]]
}
