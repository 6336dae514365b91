//! Copies, and the barrier objects in memory at which some of them end.
//!
//! Bytes move at once, which is one of the schedules allowed. For ordering, an asynchronous copy is an event
//! of an actor of its own, and a thread learns of its end only by waiting.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::access::Address;
use super::clock::Clocks;
use super::machine::{Machine, StepOutcome, Stop};
use super::memory::Cell;
use super::{Region, TraceEvent};
use crate::ir::{
    Completion, CopySide, Direction, Location, MbarrierOp, ObjectAccess, Queue, Scope, SiteRole, Sites, Spaces,
    Transfer, Value, Wait,
};
use crate::launch::ThreadIds;

/// Of a longer copy, only the fact is followed.
const LONGEST: u64 = 1 << 18;
const MOST_REMEMBERED: u64 = 256;

/// The actors of an asynchronous copy's reads and writes, and its time.
type Issue = ([usize; 2], u32);

/// A thread's own copies.
#[derive(Default)]
pub struct Streams {
    queues: [Stream; 2],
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
    objects: FxHashMap<(Region, i64), Mbarrier>,
    /// For each group and token: its actor, and how many of its copies have been made.
    tokens: FxHashMap<(ThreadIds, u64), (usize, u32)>,
}

#[derive(Default)]
struct Mbarrier {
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
}

impl Streams {
    pub fn new_token(&mut self) -> u64 {
        self.tokens += 1;
        self.tokens
    }

    pub fn commit(&mut self, queue: Queue) {
        let stream = &mut self.queues[queue as usize];
        stream.groups.push(stream.issued);
    }
}

impl Mbarrier {
    fn make_progress(&mut self) {
        while self.pending <= 0 && self.expected_bytes > 0 {
            let Some(size) = self.under_way.front_mut() else { return };
            let part = self.expected_bytes.min(*size);
            (*size, self.expected_bytes) = (*size - part, self.expected_bytes - part);
            if *size == 0 {
                self.under_way.pop_front();
                self.landed += 1;
            }
        }
        if self.pending <= 0 {
            self.gathered.advance(Spaces::ALL, self.actor, self.landed);
            (self.phase, self.pending, self.finished) = (self.phase + 1, self.count, self.gathered.clone());
        }
    }
}

/// Hands the event to the actor of an asynchronous copy's reads or writes, if the copy is one.
fn by_copy(mut event: TraceEvent, issue: Option<Issue>, side: Direction) -> TraceEvent {
    if let Some((actors, time)) = issue {
        event.stamp.actor = actors[usize::from(side.writes())];
        event.stamp.time = time;
        event.is_asynchronous = true;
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
            self.emit(by_copy(event, issue, direction));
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
            Completion::Mbarrier(address) => {
                let past = self.publish(Spaces::ALL);
                let object = self.object(address, at)?;
                object.under_way.push_back(size as i64);
                object.gathered.join(Spaces::ALL, &past);
                let stamp = ([object.actor; 2], object.landed + object.under_way.len() as u32);
                object.make_progress();
                (Some(stamp), true)
            }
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

    pub fn wait(&mut self, wait: Wait, at: &Location) -> StepOutcome {
        let ended: Vec<_> = match wait {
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

    fn object(&mut self, address: Value, at: &Location) -> StepOutcome<&mut Mbarrier> {
        let place = self.resolve(address, at)?;
        if !self.shared_streams.objects.contains_key(&(place.region, place.address)) {
            return Err(self.stall(|| format!("the barrier object at {at} is used before it is initialised")));
        }
        Ok(self.shared_streams.objects.entry((place.region, place.address)).or_default())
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
        Ok(self.access_event(
            sites[SiteRole::Mbarrier],
            &access,
            place,
            (ObjectAccess::BYTES, ObjectAccess::BYTES),
            direction,
        ))
    }

    pub fn operate_mbarrier(
        &mut self,
        address: Value,
        signal: MbarrierOp,
        results: &[Value],
        at: &Location,
    ) -> StepOutcome {
        let mut answer = 0;
        match signal {
            MbarrierOp::Init { count, .. } => {
                let place = self.resolve(address, at)?;
                let count = self.decisive(count, at)?.bits as i64;
                let actor = self.new_actor();
                self.shared_streams.objects.insert(
                    (place.region, place.address),
                    Mbarrier { actor, count, pending: count, ..Mbarrier::default() },
                );
            }
            MbarrierOp::Invalidate => {
                let place = self.resolve(address, at)?;
                self.shared_streams.objects.remove(&(place.region, place.address));
            }
            MbarrierOp::Expect { bytes } => {
                let bytes = self.decisive(bytes, at)?.bits as i64;
                self.object(address, at)?.expected_bytes += bytes;
            }
            MbarrierOp::Arrive { count, releases } => {
                let count = self.decisive(count, at)?.bits as i64;
                let past = self.publish(if releases { Spaces::ALL } else { Spaces::NONE });
                let fenced = self.fenced();
                let object = self.object(address, at)?;
                [past, fenced].iter().for_each(|past| object.gathered.join(Spaces::ALL, past));
                (answer, object.pending) = (object.phase, object.pending - count);
                object.make_progress();
            }
            MbarrierOp::ArriveAfterCopies { counted } => {
                let stream = &self.thread().streams.queues[Queue::Copy as usize];
                let actors = stream.actors;
                let issued = stream.issued;
                let object = self.object(address, at)?;
                actors.into_iter().flatten().for_each(|actor| object.gathered.advance(Spaces::ALL, actor, issued));
                object.pending -= i64::from(counted);
                object.make_progress();
            }
            MbarrierOp::Test { parity } => {
                let parity = self.decisive(parity, at)?.bits;
                let object = self.object(address, at)?;
                let finished = (object.phase & 1 != parity & 1).then(|| object.finished.clone());
                answer = finished.inspect(|past| self.thread().clocks.join(Spaces::ALL, past)).is_some().into();
            }
        }
        results.iter().for_each(|result| self.set(*result, Cell::of(answer)));
        if matches!(signal, MbarrierOp::Test { .. }) && answer == 0 { Err(Stop::Yield) } else { Ok(()) }
    }
}
