//! Copies, and the barrier objects in memory at which some of them end.
//!
//! Bytes move at once, which is one of the schedules allowed. For ordering, an asynchronous copy is an event
//! of an actor of its own, and a thread learns of its end only by waiting.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::access::Spot;
use super::clock::Clocks;
use super::machine::{Machine, Step, Stop};
use super::memory::Cell;
use super::{Ids, Region, Seen};
use crate::ir::{Completion, Location, ObjectAccess, Queue, Scope, Signal, Spaces, Span, Transfer, Value, Wait};
use crate::model::Sites;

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
pub struct Signals {
    objects: FxHashMap<(Region, i64), Object>,
    /// For each group and token: its actor, and how many of its copies have been made.
    tokens: FxHashMap<(Ids, u64), (usize, u32)>,
}

#[derive(Default)]
struct Object {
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

impl Object {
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

impl Machine<'_> {
    fn locate_span<'s>(&mut self, span: Option<&'s Span>, at: &Location) -> Step<Option<(&'s Span, Spot, u64)>> {
        let Some(span) = span else { return Ok(None) };
        let length = self.decisive(span.length, at)?.bits;
        Ok(if length == 0 { None } else { self.locate(&span.access, at)?.map(|spot| (span, spot, length)) })
    }

    pub fn transfer(&mut self, transfer: &Transfer, sites: Sites, at: &Location) -> Step {
        let (from, to) = (self.locate_span(transfer.from.as_ref(), at)?, self.locate_span(transfer.to.as_ref(), at)?);
        let made_by =
            transfer.to.iter().chain(&transfer.from).map(|span| span.access.made_by).max().unwrap_or(Scope::Thread);
        let size = to.or(from).map_or(0, |(_, _, length)| length);
        // The update is recorded first, since the thread stops at an object that is not initialised.
        let is_recorded = self.touch_object(transfer.object_access(), sites, at)?.is_some();
        let (actors, is_first) = self.issue(transfer.completion, made_by, size, at)?;
        if let Some((seen, ([_, actor], time))) = self.result.seen.last_mut().filter(|_| is_recorded).zip(actors) {
            (seen.stamp.actor, seen.stamp.time) = (actor, time);
            seen.is_asynchronous = true;
        }
        if let Some((span, to, length)) = to.filter(|_| is_first) {
            let is_plain = span.access.atomic.is_none();
            let fill = transfer.fill.filter(|_| is_plain).map_or(Cell::UNKNOWN, |fill| self.get(fill));
            self.copy(from.filter(|_| is_plain).map(|(_, spot, length)| (spot, length)), to, length, fill);
        }
        for (writes, (span, spot, length)) in
            [from, to].into_iter().enumerate().filter_map(|(index, side)| Some((index == 1, side?)))
        {
            let remembered = if writes { length.min(MOST_REMEMBERED) } else { 0 };
            let bytes =
                (0..remembered).map(|index| self.memory.read(spot.region, spot.address.wrapping_add(index as i64), 1));
            let bytes = bytes.map(|cell| cell.known().map(|bits| bits as u8)).collect();
            let site = sites.nth(usize::from(writes && transfer.from.is_some()));
            let Some(seen) = self.observe(site, &span.access, spot, length, [!writes, writes]) else {
                continue;
            };
            seen.touch.iter_mut().for_each(|touch| touch.bytes.clone_from(&bytes));
            if let Some((actors, time)) = actors {
                (seen.stamp.actor, seen.stamp.time) = (actors[usize::from(writes)], time);
                seen.is_asynchronous = true;
            }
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
    ) -> Step<(Option<Issue>, bool)> {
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
                let key = (self.input.shape.leader(made_by, self.ids()), self.decisive(token, at)?.bits);
                let (actor, made) = self.signals.tokens.get(&key).copied().unwrap_or_else(|| (self.new_actor(), 0));
                let (_, uses) = self.thread().streams.used.entry(key.1).or_insert((actor, 0));
                *uses += 1;
                let uses = *uses;
                self.signals.tokens.insert(key, (actor, made.max(uses)));
                (Some(([actor; 2], uses)), uses > made)
            }
            Completion::Signal(address) => {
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

    fn copy(&mut self, from: Option<(Spot, u64)>, to: Spot, length: u64, fill: Cell) {
        if length > LONGEST {
            return self.memory.wipe(to.region);
        }
        self.result.steps += length / 4;
        let supplied = from.map_or(0, |(_, supplied)| supplied.min(length));
        let pieces = |start: u64, end: u64| (start..end).step_by(4).map(move |at| (at as i64, (end - at).min(4)));
        let read = |(at, size)| {
            from.map(|(from, _)| (at, size, self.memory.read(from.region, from.address.wrapping_add(at), size)))
        };
        let copied: Vec<_> = pieces(0, supplied).filter_map(read).collect();
        let filled = pieces(supplied, length)
            .map(|(at, size)| (at, size, Cell { bits: (fill.bits & 0xff) * 0x0101_0101, ..fill }));
        for (at, size, cell) in copied.into_iter().chain(filled) {
            self.memory.write(to.region, to.address.wrapping_add(at), size, cell);
        }
    }

    pub fn wait(&mut self, wait: Wait, at: &Location) -> Step {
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

    fn object(&mut self, address: Value, at: &Location) -> Step<&mut Object> {
        let spot = self.spot(address, at)?;
        if !self.signals.objects.contains_key(&(spot.region, spot.address)) {
            return Err(self.stall(|| format!("the barrier object at {at} is used before it is initialised")));
        }
        Ok(self.signals.objects.entry((spot.region, spot.address)).or_default())
    }

    /// Records the access to a barrier object, if there is one. Its bytes are opaque from then on.
    pub fn touch_object(
        &mut self,
        object: Option<ObjectAccess>,
        sites: Sites,
        at: &Location,
    ) -> Step<Option<&mut Seen>> {
        let Some(ObjectAccess { access, reads, writes }) = object else { return Ok(None) };
        let spot = self.spot(access.pointer, at)?;
        self.memory.write(spot.region, spot.address, ObjectAccess::BYTES, Cell::UNKNOWN);
        Ok(self.observe(sites.last(), &access, spot, ObjectAccess::BYTES, [reads, writes]))
    }

    pub fn signal(&mut self, address: Value, signal: Signal, results: &[Value], at: &Location) -> Step {
        let mut answer = 0;
        match signal {
            Signal::Init { count, .. } => {
                let (spot, count, actor) =
                    (self.spot(address, at)?, self.decisive(count, at)?.bits as i64, self.new_actor());
                self.signals
                    .objects
                    .insert((spot.region, spot.address), Object { actor, count, pending: count, ..Object::default() });
            }
            Signal::Invalidate => {
                let spot = self.spot(address, at)?;
                self.signals.objects.remove(&(spot.region, spot.address));
            }
            Signal::Expect { bytes } => {
                let bytes = self.decisive(bytes, at)?.bits as i64;
                self.object(address, at)?.expected_bytes += bytes;
            }
            Signal::Arrive { count, releases } => {
                let (count, past) = (
                    self.decisive(count, at)?.bits as i64,
                    self.publish(if releases { Spaces::ALL } else { Spaces::NONE }),
                );
                let fenced = self.fenced();
                let object = self.object(address, at)?;
                [past, fenced].iter().for_each(|past| object.gathered.join(Spaces::ALL, past));
                (answer, object.pending) = (object.phase, object.pending - count);
                object.make_progress();
            }
            Signal::ArriveAfterCopies { counted } => {
                let stream = &self.thread().streams.queues[Queue::Copy as usize];
                let (actors, issued) = (stream.actors, stream.issued);
                let object = self.object(address, at)?;
                actors.into_iter().flatten().for_each(|actor| object.gathered.advance(Spaces::ALL, actor, issued));
                object.pending -= i64::from(counted);
                object.make_progress();
            }
            Signal::Test { parity } => {
                let parity = self.decisive(parity, at)?.bits;
                let object = self.object(address, at)?;
                let finished = (object.phase & 1 != parity & 1).then(|| object.finished.clone());
                answer = finished.inspect(|past| self.thread().clocks.join(Spaces::ALL, past)).is_some().into();
            }
        }
        results.iter().for_each(|result| self.set(*result, Cell::of(answer)));
        if matches!(signal, Signal::Test { .. }) && answer == 0 { Err(Stop::Yield) } else { Ok(()) }
    }
}
