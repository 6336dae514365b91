//! Barriers: who has arrived, who never will, and the order that they give.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::atomics::{Release, add_releases};
use super::clock::Clocks;
use super::code::Code;
use super::machine::{Machine, Status, Step, Stop};
use super::{Absentee, Ids};
use crate::ir::{Barrier, Builtin, Location, Members, Part, Scope, Spaces, mask};
use crate::model::{Site, SiteKind};

/// Threads meet if they are of one group and name the same barrier.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key(Scope, Ids, Name);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Name {
    Instance(usize, SmallVec<[(usize, u64); 4]>),
    Lanes(u64),
    Number(u64),
    /// The one barrier of the group at which arriving and waiting are separate.
    Split,
}

#[derive(Default)]
struct Gathering {
    members: Vec<usize>,
    /// Set where any this many members will do.
    count: Option<usize>,
    round: u64,
    /// Each thread that has arrived in this round, with its event if that was recorded.
    arrived: Vec<(usize, Option<usize>)>,
    /// Each with the spaces that it fences, and whether it brought all that it knows.
    waiting: Vec<(usize, Spaces, bool)>,
    gathered: Brought,
    /// What the last thread to arrive knew, which the next one is likely to share.
    newest: Option<(Clocks, Spaces)>,
    finished: Brought,
}

#[derive(Clone, Default)]
struct Brought {
    clocks: Clocks,
    fences: Vec<Release>,
}

#[derive(Default)]
pub struct Gatherings(IndexMap<Key, Gathering, FxBuildHasher>);

impl Machine<'_> {
    pub fn barrier(&mut self, barrier: &Barrier, site: Site, at: &Location) -> Step {
        let (ids, shape) = (self.ids(), &self.input.shape);
        let (name, count) = match barrier.members {
            Members::Lanes(lanes) => {
                (Name::Lanes(self.decisive(lanes, at)?.bits & mask(shape.warp_size.min(64))), None)
            }
            Members::Named { id, count } => {
                let count = count.map(|count| self.decisive(count, at)).transpose()?;
                (Name::Number(self.decisive(id, at)?.bits), count.map(|count| count.bits as usize))
            }
            Members::All if barrier.part == Part::Whole => {
                (Name::Instance(self.thread().pc, self.thread().loops.clone()), None)
            }
            Members::All => (Name::Split, None),
        };
        let key = Key(barrier.scope, shape.leader(barrier.scope, ids), name);
        if !self.gatherings.0.contains_key(&key) {
            let members = self
                .members(&key)
                .ok_or_else(|| self.stall(|| format!("the barrier at {at} waits for too many threads")))?;
            self.gatherings.0.insert(key.clone(), Gathering { members, ..Gathering::default() });
        }
        let members = &self.gatherings.0[&key].members;
        if members.binary_search_by_key(&order(ids), |member| order(self.threads[*member].ids)).is_err() {
            return Err(self.stall(|| format!("a lane reaches {at} and is not in its mask")));
        }
        let event = self
            .record(site, SiteKind::Barrier, false)
            .map(|seen| seen.scope = Some(barrier.scope))
            .map(|()| self.result.seen.len() - 1);
        if barrier.part != Part::Wait {
            self.arrive(&key, barrier.spaces, count, event);
        }
        if barrier.part == Part::Arrive {
            self.finish_if_full(&key);
            return Ok(());
        }
        let (current, thread) = (self.current, &mut self.threads[self.current]);
        let Some(index) = thread.arrivals.iter().position(|(arrived_at, _)| *arrived_at == key) else {
            return Err(self.stall(|| format!("a thread waits at {at} without having arrived")));
        };
        let (round, gathering) = (thread.arrivals.swap_remove(index).1, &mut self.gatherings.0[&key]);
        if round < gathering.round {
            let finished = gathering.finished.clone();
            self.pass((current, barrier.spaces, false), &finished);
            return Ok(());
        }
        gathering.waiting.push((current, barrier.spaces, barrier.part == Part::Whole));
        if self.finish_if_full(&key) { Ok(()) } else { Err(Stop::Become(Status::AtBarrier)) }
    }

    fn members(&mut self, Key(scope, leader, name): &Key) -> Option<Vec<usize>> {
        let mut members = self.spawn_group(*scope, *leader)?;
        if let Name::Lanes(lanes) = name {
            let lane = |member: &usize| self.input.shape.builtin(Builtin::Lane, self.threads[*member].ids);
            members.retain(|member| lanes.checked_shr(lane(member)).is_some_and(|lanes| lanes & 1 == 1));
        }
        Some(members)
    }

    fn arrive(&mut self, key: &Key, spaces: Spaces, count: Option<usize>, event: Option<usize>) {
        let (thread, gathering) = (&mut self.threads[self.current], &mut self.gatherings.0[key]);
        if !gathering
            .newest
            .as_ref()
            .is_some_and(|(clocks, fenced)| *fenced == spaces && clocks.is_same(&thread.clocks))
        {
            gathering.gathered.clocks.join(spaces, &thread.clocks);
            gathering.newest = Some((thread.clocks.clone(), spaces));
        }
        gathering.gathered.clocks.advance(spaces, thread.actor, thread.time);
        add_releases(&mut gathering.gathered.fences, &thread.fences.released);
        thread.time += 1;
        thread.arrivals.retain(|(old, _)| old != key);
        thread.arrivals.push((key.clone(), gathering.round));
        gathering.count = count;
        if count.is_some()
            || matches!(key.2, Name::Instance(..))
            || gathering.arrived.iter().all(|(other, _)| *other != self.current)
        {
            gathering.arrived.push((self.current, event));
        }
    }

    fn pass(&mut self, (index, spaces, has_brought_all): (usize, Spaces, bool), brought: &Brought) {
        let thread = &mut self.threads[index];
        let learn = if has_brought_all { Clocks::replace } else { Clocks::join };
        learn(&mut thread.clocks, spaces, &brought.clocks);
        // Shaders fence other memory first, and leave it to the barrier to wait.
        brought.fences.iter().for_each(|release| thread.clocks.join(Spaces::ALL, &release.clocks));
        thread.phase += u32::from(spaces != Spaces::NONE);
    }

    fn finish_if_full(&mut self, key: &Key) -> bool {
        let gathering = &self.gatherings.0[key];
        let is_full = gathering.arrived.len() >= gathering.count.unwrap_or(gathering.members.len());
        if is_full {
            self.finish(key);
        }
        is_full
    }

    fn finish(&mut self, key: &Key) {
        let gathering = &mut self.gatherings.0[key];
        let (waiting, brought) = (std::mem::take(&mut gathering.waiting), std::mem::take(&mut gathering.gathered));
        (gathering.round, gathering.newest, gathering.finished) = (gathering.round + 1, None, brought.clone());
        gathering.arrived.clear();
        if matches!(key.2, Name::Instance(..)) {
            self.gatherings.0.swap_remove(key);
        }
        for waiter in waiting {
            self.pass(waiter, &brought);
            if self.statuses[waiter.0] == Status::AtBarrier {
                self.wake(waiter.0);
            }
        }
    }

    /// With every thread blocked: notes who misses a barrier, and lifts one that only waits for threads that returned.
    ///
    /// Those threads bring nothing to it, so their past stays unordered. A trap ends the launch, and so no thread gets
    /// past a barrier that waits for one which trapped.
    pub fn unblock_barriers(&mut self) -> bool {
        let keys: Vec<_> =
            self.gatherings.0.iter().filter(|(_, it)| !it.waiting.is_empty()).map(|(key, _)| key.clone()).collect();
        let mut is_lifted = false;
        for key in &keys {
            let absent = self.absent(key);
            let is_counted = self.gatherings.0[key].count.is_some();
            let is_excused = key.0 == Scope::Warp || key.0 == Scope::Block && self.input.allows_exits && !is_counted;
            let has_returned = |index: &usize| self.statuses[*index] == Status::Returned;
            let is_over = absent.iter().all(has_returned);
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
        if !is_lifted && !keys.is_empty() && self.statuses.contains(&Status::Trapped) {
            self.result.stall.get_or_insert_with(|| "a trap ends the launch before a barrier is passed".into());
        } else if !is_lifted && !self.statuses.contains(&Status::Stalled) {
            for key in &keys {
                self.absent(key)
                    .into_iter()
                    .find(|index| self.statuses[*index] == Status::AtBarrier)
                    .inspect(|index| self.blame(key, *index));
            }
        }
        is_lifted
    }

    fn absent(&self, key: &Key) -> Vec<usize> {
        let gathering = &self.gatherings.0[key];
        let arrived: rustc_hash::FxHashSet<_> = gathering.arrived.iter().map(|(index, _)| *index).collect();
        gathering.members.iter().copied().filter(|member| !arrived.contains(member)).collect()
    }

    fn blame(&mut self, key: &Key, index: usize) {
        let thread = &self.threads[index];
        let waits_at = match &self.program.code[thread.pc - 1] {
            Code::Do(instruction, _) => Some(instruction.location.clone()),
            _ => None,
        };
        for event in self.gatherings.0[key].arrived.iter().filter_map(|(_, event)| *event) {
            self.result.seen[event]
                .absentee
                .get_or_insert_with(|| Absentee { ids: thread.ids, waits_at: waits_at.clone() });
        }
    }
}

/// The order in which a group lists its threads.
fn order(Ids { bid, tid }: Ids) -> [u32; 6] {
    [bid[2], bid[1], bid[0], tid[2], tid[1], tid[0]]
}
