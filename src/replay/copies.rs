//! Copies, and the waits for them.
//!
//! Bytes move at once, which is one of the schedules allowed. For ordering, an asynchronous copy is an event
//! of an actor of its own, and a thread learns of its end only by waiting.

use rustc_hash::FxHashMap;

use super::TraceEvent;
use super::access::Address;
use super::clock::ProxyRole;
use super::machine::{Machine, StepOutcome, Stop, ThreadStatus};
use super::memory::Cell;
use crate::ir::*;
use crate::launch::ThreadIds;

/// Of a longer copy, only the fact is followed.
const LONGEST: u64 = 1 << 18;
const MOST_REMEMBERED: u64 = 256;
const WARPS_PER_GROUP: u32 = 4;

/// The actors of an asynchronous copy's reads and writes, and its time.
pub type Issue = ([usize; 2], u32);

/// A thread's own copies.
#[derive(Default)]
pub struct Streams {
    queues: [Stream; Queue::ALL.len()],
    tokens: u64,
    /// For each token: its actor, and how many copies have used it.
    used: FxHashMap<u64, (usize, u32)>,
}

#[derive(Default)]
struct Stream {
    /// One for the reads, and one for the writes.
    actors: Option<[usize; 2]>,
    issued: u32,
    /// How many had been issued at each commit.
    groups: Vec<u32>,
}

#[derive(Default)]
pub struct SharedStreams {
    /// Keyed by the block, with the warpgroup's number in `tid.x`.
    warpgroups: FxHashMap<ThreadIds, Warpgroup>,
    /// For each group and token: its actor, and how many of its copies have been made.
    tokens: FxHashMap<(ThreadIds, u64), (usize, u32)>,
}

/// Its products are one stream, so any thread's wait ends them. That orders no less than a device does.
struct Warpgroup {
    actors: [usize; 2],
    /// For each warp, how many groups it has committed.
    commits: [usize; WARPS_PER_GROUP as usize],
    waiting: Vec<usize>,
}

impl Streams {
    pub fn new_token(&mut self) -> u64 {
        self.tokens += 1;
        self.tokens
    }

    /// The actors of the thread's copies in a queue, and how many it has issued.
    pub fn issued(&self, queue: Queue) -> (Option<[usize; 2]>, u32) {
        (self.queues[queue as usize].actors, self.queues[queue as usize].issued)
    }
}

/// Hands the event to the actor of an asynchronous copy's reads or writes, if the copy is one.
fn by_copy(mut event: TraceEvent, issue: Option<Issue>, side: Direction) -> TraceEvent {
    if let Some((actors, time)) = issue {
        event.stamp.actor = actors[usize::from(side.writes())];
        event.stamp.time = time;
        event.is_asynchronous = true;
        event.stamp.proxy = ProxyRole::None;
    }
    event
}

impl Machine<'_> {
    fn locate_span<'s>(
        &mut self,
        span: Option<&'s CopySide>,
        at: &Location,
    ) -> StepOutcome<Option<(&'s CopySide, Address, u64)>> {
        let Some(span) = span else { return Ok(None) };
        let length = self.decisive(span.length, at)?.bits;
        Ok(if length == 0 { None } else { self.locate(&span.access, at)?.map(|place| (span, place, length)) })
    }

    pub fn transfer(&mut self, transfer: &Transfer, sites: Sites, at: &Location) -> StepOutcome {
        let from = self.locate_span(transfer.from.as_ref(), at)?;
        let to = self.locate_span(transfer.to.as_ref(), at)?;
        let made_by =
            transfer.to.iter().chain(&transfer.from).map(|span| span.access.made_by).max().unwrap_or(Scope::Thread);
        let size = to.or(from).map_or(0, |(_, _, length)| length);
        let update = self.access_mbarrier(transfer.object_access(), sites, at)?;
        let issued = self.issue(transfer.completion, made_by, size, at);
        // The update happens even if the thread stops at an object that is not initialised.
        if let Some(update) = update {
            let issue = issued.as_ref().ok().and_then(|(issue, _)| *issue);
            self.emit(by_copy(update, issue, Direction::Write));
        }
        let (issue, is_first) = issued?;
        if let Some((span, to, length)) = to.filter(|_| is_first) {
            let is_plain = span.access.atomic.is_none();
            let fill =
                transfer.fill.filter(|_| is_plain).map_or(Cell::UNKNOWN, |fill| self.handed_over(fill, || false));
            self.copy(from.filter(|_| is_plain).map(|(_, place, length)| (place, length)), to, length, fill, at)?;
        }
        for (side, role, direction) in
            [(from, SiteRole::Source, Direction::Read), (to, SiteRole::Main, Direction::Write)]
        {
            let Some((span, place, length)) = side else { continue };
            let Some(mut event) = self.access_event(sites[role], &span.access, place, (length, 1), direction) else {
                continue;
            };
            if let Some(access) = event.access.as_mut().filter(|_| direction.writes()) {
                let addresses = (0..length.min(MOST_REMEMBERED)).map(|index| place.address.wrapping_add(index as i64));
                let cells = addresses.map(|address| self.memory.read(place.region, address, 1));
                access.bytes = cells.map(|cell| cell.known().map(|bits| bits as u8)).collect();
            }
            if let (Some(access), Some(Swizzle { width, column, used })) = (&mut event.access, transfer.swizzle)
                && !direction.writes()
            {
                let [width, column, used] = [width, column, used].map(|it| self.decisive(it, at).map(|cell| cell.bits));
                access.swizzle = Some(Swizzle { width: width?, column: column?, used: used? });
            }
            let mut event = by_copy(event, issue, direction);
            if transfer.is_proxied {
                event.stamp.proxy = ProxyRole::Proxied;
            }
            self.emit(event);
        }
        Ok(())
    }

    /// Also says whether no other thread has made the copy yet.
    fn issue(
        &mut self,
        completion: Completion,
        made_by: Scope,
        size: u64,
        at: &Location,
    ) -> StepOutcome<(Option<Issue>, bool)> {
        Ok(match completion {
            Completion::Now => (None, true),
            Completion::Group(Queue::Matrix) => {
                let group = self.thread().streams.queues[Queue::Matrix as usize].groups.len() as u32 + 1;
                (Some((self.warpgroup().0.actors, group)), true)
            }
            Completion::Group(queue) => {
                let actors = self.thread().streams.queues[queue as usize]
                    .actors
                    .unwrap_or_else(|| [self.new_actor(), self.new_actor()]);
                let stream = &mut self.thread().streams.queues[queue as usize];
                (stream.actors, stream.issued) = (Some(actors), stream.issued + 1);
                (Some((actors, stream.issued)), true)
            }
            Completion::Token(token) => {
                let key = (self.input.geometry.leader(made_by, self.ids()), self.decisive(token, at)?.bits);
                let (actor, made) =
                    self.shared_streams.tokens.get(&key).copied().unwrap_or_else(|| (self.new_actor(), 0));
                let (_, uses) = self.thread().streams.used.entry(key.1).or_insert((actor, 0));
                *uses += 1;
                let uses = *uses;
                self.shared_streams.tokens.insert(key, (actor, made.max(uses)));
                (Some(([actor; 2], uses)), uses > made)
            }
            Completion::Mbarrier(address) => (Some(self.send(address, size, at)?), true),
        })
    }

    fn copy(
        &mut self,
        from: Option<(Address, u64)>,
        to: Address,
        length: u64,
        fill: Cell,
        location: &Location,
    ) -> StepOutcome {
        if length > LONGEST {
            self.memory.wipe(to.region);
            return Ok(());
        }
        self.steps += length / 4;
        let supplied = from.map_or(0, |(_, supplied)| supplied.min(length));
        let pieces = |start: u64, end: u64| (start..end).step_by(4).map(move |at| (at as i64, (end - at).min(4)));
        let read = |(at, size)| from.map(|(from, _)| (at, size, self.read_memory(from, at, size, location)));
        let copied: Vec<_> = pieces(0, supplied).filter_map(read).collect();
        let filled = pieces(supplied, length)
            .map(|(at, size)| (at, size, Cell { bits: (fill.bits & 0xff) * 0x0101_0101, ..fill }));
        for (at, size, cell) in copied.into_iter().chain(filled) {
            self.check_output(cell, to, location)?;
            self.memory.write(to.region, to.address.wrapping_add(at), size, cell);
        }
        Ok(())
    }

    /// The current thread's, with the index of its warp in it.
    fn warpgroup(&mut self) -> (&mut Warpgroup, usize) {
        let ids = self.ids();
        let geometry = &self.input.geometry;
        let warp = geometry.builtin(Builtin::Warp, &ids);
        let key = ThreadIds { tid: [warp / WARPS_PER_GROUP, 0, 0], ..ids };
        if !self.shared_streams.warpgroups.contains_key(&key) {
            let warps = geometry.threads_per_block().div_ceil(geometry.warp_size) - key.tid[0] * WARPS_PER_GROUP;
            let commits = std::array::from_fn(|index| if index < warps as usize { 0 } else { usize::MAX });
            let actors = [self.new_actor(), self.new_actor()];
            self.shared_streams.warpgroups.insert(key, Warpgroup { actors, commits, waiting: Vec::new() });
        }
        (self.shared_streams.warpgroups.get_mut(&key).expect("it was just made"), (warp % WARPS_PER_GROUP) as usize)
    }

    pub fn commit(&mut self, queue: Queue) {
        let stream = &mut self.thread().streams.queues[queue as usize];
        stream.groups.push(stream.issued);
        let committed = stream.groups.len();
        if queue == Queue::Matrix
            && let (group, warp) = self.warpgroup()
            && group.commits[warp] < committed
        {
            group.commits[warp] = committed;
            std::mem::take(&mut group.waiting).into_iter().for_each(|waiter| self.wake(waiter));
        }
    }

    /// The actors and the time of the products that end, once each warp has issued them.
    fn await_products(&mut self, keep: u32) -> StepOutcome<Vec<(usize, u32)>> {
        let current = self.current;
        let due = self.thread().streams.queues[Queue::Matrix as usize].groups.len().saturating_sub(keep as usize);
        let (group, _) = self.warpgroup();
        if group.commits.iter().all(|commits| *commits >= due) {
            return Ok(group.actors.map(|actor| (actor, due as u32)).into());
        }
        group.waiting.push(current);
        self.thread().pc -= 1;
        Err(Stop::Become(ThreadStatus::Polling))
    }

    pub fn wait(&mut self, wait: Wait, at: &Location) -> StepOutcome {
        let ended: Vec<_> = match wait {
            Wait::Groups { queue: Queue::Matrix, keep, .. } => self.await_products(keep)?,
            Wait::Proxy => {
                let past = self.publish(Spaces::SHARED);
                self.thread().clocks.replace(Spaces::SHARED, &past);
                self.thread().clocks.fence_proxies();
                Vec::new()
            }
            Wait::Groups { queue, keep, reads_only } => {
                let stream = &self.thread().streams.queues[queue as usize];
                let time = stream.groups.iter().rev().nth(keep as usize).copied().unwrap_or(0);
                stream
                    .actors
                    .iter()
                    .flatten()
                    .take(if reads_only { 1 } else { 2 })
                    .map(|actor| (*actor, time))
                    .collect()
            }
            Wait::Token(token) => {
                let token = self.decisive(token, at)?.bits;
                self.thread().streams.used.get(&token).copied().into_iter().collect()
            }
        };
        ended.into_iter().for_each(|(actor, time)| self.thread().clocks.advance(Spaces::ALL, actor, time));
        Ok(())
    }
}
