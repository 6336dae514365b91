//! Barrier objects in shared memory: their phases, the copies that signal them, and the threads that poll them.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::clock::Clocks;
use super::copies::Issue;
use super::machine::{Machine, StepOutcome, Stop, ThreadStatus};
use super::memory::Cell;
use super::{Awaited, Delay, Handshake, Region, TraceEvent};
use crate::ir::{Action, BufferId, Location, MbarrierOp, ObjectAccess, Queue, Scope, SiteRole, Sites, Spaces, Value};

type ObjectKey = (Region, i64);

#[derive(Default)]
pub struct Mbarriers {
    objects: IndexMap<ObjectKey, Mbarrier, FxBuildHasher>,
    /// Those whose copies the schedule holds back, oldest first.
    held: Vec<ObjectKey>,
}

#[derive(Default)]
struct Mbarrier {
    place: Option<(BufferId, i64)>,
    actor: usize,
    count: i64,
    pending: i64,
    expected_bytes: i64,
    phase: u64,
    /// The sizes of the copies under way. They land only when the phase cannot end without them.
    under_way: VecDeque<i64>,
    landed: u32,
    gathered: Clocks,
    finished: Clocks,
    pollers: Vec<usize>,
}

impl Mbarrier {
    fn handshake(&self, phase: Option<u64>, at: &Location) -> Option<Arc<Handshake>> {
        Some(Arc::new(Handshake { place: self.place?, phase: phase?, location: at.clone() }))
    }

    /// Says whether the phase ended.
    fn make_progress(&mut self, may_land: bool) -> bool {
        while self.pending <= 0 && self.expected_bytes > 0 {
            let Some(size) = self.under_way.front_mut().filter(|_| may_land) else { return false };
            let part = self.expected_bytes.min(*size);
            (*size, self.expected_bytes) = (*size - part, self.expected_bytes - part);
            if *size == 0 {
                self.under_way.pop_front();
                self.landed += 1;
            }
        }
        let ends = self.pending <= 0;
        if ends {
            self.gathered.advance(Spaces::ALL, self.actor, self.landed);
            (self.phase, self.pending, self.finished) = (self.phase + 1, self.count, self.gathered.clone());
        }
        ends
    }
}

impl Mbarriers {
    pub fn awaited_by(&self, thread: usize) -> Option<Awaited> {
        let object = self.objects.values().find(|object| object.pollers.contains(&thread))?;
        Some(Awaited::Phase {
            place: object.place,
            phase: object.phase,
            arrivals: object.count - object.pending,
            count: object.count,
            missing_bytes: object.expected_bytes - object.under_way.iter().sum::<i64>(),
        })
    }
}

impl Machine<'_> {
    fn object(&mut self, address: Value, at: &Location) -> StepOutcome<ObjectKey> {
        let place = self.resolve(address, at)?;
        let key = Some((place.region, place.address)).filter(|key| self.mbarriers.objects.contains_key(key));
        key.ok_or_else(|| self.stall(|| format!("the barrier object at {at} is used before it is initialised")))
    }

    fn advance_object(&mut self, key: ObjectKey) {
        let may_land = !self.mbarriers.held.contains(&key);
        let Some(object) = self.mbarriers.objects.get_mut(&key) else { return };
        if object.make_progress(may_land) {
            std::mem::take(&mut object.pollers).into_iter().for_each(|poller| self.wake(poller));
        }
    }

    /// Starts a copy that signals the object.
    pub fn send(&mut self, address: Value, bytes: u64, at: &Location) -> StepOutcome<Issue> {
        let past = self.publish(Spaces::ALL);
        let key = self.object(address, at)?;
        if self.schedule.delay == Delay::Copies && !self.mbarriers.held.contains(&key) {
            self.mbarriers.held.push(key);
        }
        let object = &mut self.mbarriers.objects[&key];
        object.under_way.push_back(bytes as i64);
        object.gathered.join(Spaces::ALL, &past);
        let issue = ([object.actor; 2], object.landed + object.under_way.len() as u32);
        self.advance_object(key);
        Ok(issue)
    }

    /// With every thread blocked: starts the rest of each poller's cluster, or else lets some copies land.
    pub fn unblock_polls(&mut self) -> bool {
        let pollers = self.statuses.iter().positions(|status| *status == ThreadStatus::Polling);
        let clusters =
            pollers.map(|index| self.input.geometry.leader(Scope::Cluster, self.threads[index].ids)).unique();
        for leader in clusters.collect_vec() {
            if self.spawn_group(Scope::Cluster, leader).is_none() {
                self.stall(|| "it needs too many threads".into());
            }
        }
        while self.ready.is_empty()
            && let Some(key) = self.mbarriers.held.pop()
        {
            self.advance_object(key);
        }
        !self.ready.is_empty()
    }

    /// libcu++ frees an object once a count of references says so, and only one lane of each warp takes part in that
    /// count. That is meant to be safe, so no race is shown with an `inval` where an atomic could count.
    pub fn object_access(&mut self, address: Value, signal: MbarrierOp) -> Option<ObjectAccess> {
        let may_count = signal == MbarrierOp::Invalidate
            && self.program.kernel.find_instruction(|it| matches!(it.action, Action::Update(..))).is_some();
        self.has_dropped_events |= may_count;
        (!may_count).then(|| signal.access(address))
    }

    /// The event of the access to a barrier object, if there is one. Its bytes are opaque from then on.
    pub fn access_mbarrier(
        &mut self,
        object: Option<ObjectAccess>,
        sites: Sites,
        at: &Location,
    ) -> StepOutcome<Option<TraceEvent>> {
        let Some(ObjectAccess { access, direction }) = object else { return Ok(None) };
        let place = self.resolve(access.pointer, at)?;
        self.memory.write(place.region, place.address, ObjectAccess::BYTES, Cell::UNKNOWN);
        let shape = (ObjectAccess::BYTES, ObjectAccess::BYTES);
        Ok(self.access_event(sites[SiteRole::Mbarrier], &access, place, shape, direction))
    }

    pub fn operate_mbarrier(
        &mut self,
        address: Value,
        signal: MbarrierOp,
        results: &[Value],
        at: &Location,
    ) -> StepOutcome {
        match signal {
            MbarrierOp::Init { count, .. } => {
                let place = self.resolve(address, at)?;
                let count = self.decisive(count, at)?.bits as i64;
                let actor = self.new_actor();
                let named = place.buffer.map(|buffer| (buffer, place.offset));
                let object = Mbarrier { place: named, actor, count, pending: count, ..Mbarrier::default() };
                let old = self.mbarriers.objects.insert((place.region, place.address), object);
                old.into_iter().flat_map(|old| old.pollers).for_each(|poller| self.wake(poller));
            }
            MbarrierOp::Invalidate => {}
            MbarrierOp::Expect { bytes } => {
                let bytes = self.decisive(bytes, at)?.bits as i64;
                let key = self.object(address, at)?;
                self.mbarriers.objects[&key].expected_bytes += bytes;
            }
            MbarrierOp::Arrive { count, releases, drops } => {
                let count = self.decisive(count, at)?.bits as i64;
                let pasts = [self.publish(if releases { Spaces::ALL } else { Spaces::NONE }), self.fenced()];
                let key = self.object(address, at)?;
                let object = &mut self.mbarriers.objects[&key];
                pasts.iter().for_each(|past| object.gathered.join(Spaces::ALL, past));
                object.pending -= count;
                object.count -= if drops { count } else { 0 };
                let token = Cell::of(object.phase);
                self.threads[self.current].handshakes.arrival = object.handshake(Some(object.phase), at);
                results.iter().for_each(|result| self.set(*result, token));
                self.advance_object(key);
            }
            MbarrierOp::ArriveAfterCopies { queue, counted } => {
                let (actors, issued) = self.thread().streams.issued(queue);
                let past = (queue == Queue::Tensor).then(|| self.publish(Spaces::ALL));
                let key = self.object(address, at)?;
                let object = &mut self.mbarriers.objects[&key];
                past.iter().for_each(|past| object.gathered.join(Spaces::ALL, past));
                actors.into_iter().flatten().for_each(|actor| object.gathered.advance(Spaces::ALL, actor, issued));
                object.pending -= i64::from(counted);
                self.advance_object(key);
            }
            MbarrierOp::Test { parity } => return self.test(address, parity, results, at),
        }
        Ok(())
    }

    fn test(&mut self, address: Value, parity: Value, results: &[Value], at: &Location) -> StepOutcome {
        let parity = self.decisive(parity, at)?.bits;
        let key = self.object(address, at)?;
        let object = &mut self.mbarriers.objects[&key];
        let thread = &mut self.threads[self.current];
        let is_over = object.phase & 1 != parity & 1;
        if is_over {
            thread.clocks.join(Spaces::ALL, &object.finished);
            thread.handshakes.wait = object.handshake(object.phase.checked_sub(1), at);
        } else if self.program.poll_at(thread.pc - 1).is_some() {
            object.pollers.push(self.current);
            thread.pc -= 1;
            return Err(Stop::Become(ThreadStatus::Polling));
        } else {
            // A thread that keeps running would hold the copies back for ever.
            self.mbarriers.held.retain(|held| *held != key);
            self.advance_object(key);
        }
        results.iter().for_each(|result| self.set(*result, Cell::of(is_over.into())));
        if is_over { Ok(()) } else { Err(Stop::Yield) }
    }
}
