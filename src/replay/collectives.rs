//! Shuffles, ballots, reductions and scans. Threads wait for each other for as long as that can help.

use std::mem::{Discriminant, discriminant};

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::machine::{Machine, StepOutcome, Stop, ThreadStatus};
use super::memory::Cell;
use super::{FlawCause, LaneAbsence};
use crate::ir::{Builtin, Collective, CollectiveKind, Combine, Flags, Flaw, Location, Op, Scope, Value, evaluate};
use crate::launch::ThreadIds;

/// Threads meet if they are of one group, and agree on the rest.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ExchangeKey {
    group: ThreadIds,
    mask: Option<u64>,
    rendezvous: Rendezvous,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Rendezvous {
    At(DynamicPoint),
    /// On NVIDIA's devices, lanes with one mask meet wherever they do this operation on this many bits.
    Doing(Discriminant<CollectiveKind>, Option<Combine>, u32),
}

/// Each loop with its iteration, and then the instruction. Places compare in the order of execution.
type DynamicPoint = Vec<u64>;

struct Exchange<'a> {
    /// Where the first thread arrived.
    place: DynamicPoint,
    members: Vec<usize>,
    arrived: Vec<Arrival<'a>>,
    /// Lanes with the same mask wait at another site, and it is not known whether the two meet.
    is_doubtful: bool,
}

struct Arrival<'a> {
    thread: usize,
    collective: Collective,
    result: Value,
    at: &'a Location,
}

#[derive(Default)]
pub struct Exchanges<'a>(IndexMap<ExchangeKey, Exchange<'a>, FxBuildHasher>);

impl<'a> Machine<'a> {
    pub fn collective(&mut self, collective: &Collective, result: Value, at: &'a Location) -> StepOutcome {
        let mask = collective.lanes.map(|lanes| self.decisive(lanes, at)).transpose()?.map(|cell| cell.bits);
        if let Some(mask) = mask.filter(|mask| mask >> (self.index_in(Scope::Warp, self.current) % 64) & 1 == 0) {
            self.misuse_mask(Flaw::Unnamed, mask, at, None);
        }
        let thread = &self.threads[self.current];
        let loops = thread.loops.iter().flat_map(|&(start, counter)| [start as u64, counter]);
        let place: DynamicPoint = loops.chain([thread.pc as u64 - 1]).collect();
        let rendezvous = if mask.is_some() && self.program.kernel.interface.launch.nvidia {
            let how = if let CollectiveKind::Reduce(how) = collective.kind { Some(how) } else { None };
            Rendezvous::Doing(discriminant(&collective.kind), how, self.bits(collective.operand))
        } else {
            Rendezvous::At(place.clone())
        };
        let key = ExchangeKey { group: self.input.geometry.leader(collective.scope, thread.ids), mask, rendezvous };
        if !self.exchanges.0.contains_key(&key) {
            let mut members = self
                .spawn_group(collective.scope, key.group)
                .ok_or_else(|| self.stall(|| "it needs too many threads".into()))?;
            members
                .retain(|member| mask.is_none_or(|mask| mask >> (self.index_in(Scope::Warp, *member) % 64) & 1 == 1));
            let mut is_doubtful = false;
            for (other, exchange) in &mut self.exchanges.0 {
                if mask.is_some() && (other.group, other.mask) == (key.group, mask) {
                    exchange.is_doubtful = true;
                    is_doubtful = true;
                }
            }
            self.exchanges.0.insert(key.clone(), Exchange { place, members, arrived: Vec::new(), is_doubtful });
        }
        let exchange = &mut self.exchanges.0[&key];
        exchange.arrived.push(Arrival { thread: self.current, collective: *collective, result, at });
        if exchange.arrived.len() < exchange.members.len() {
            return Err(Stop::Become(ThreadStatus::AtCollective));
        }
        self.exchange(&key);
        Ok(())
    }

    /// With every thread blocked: one exchange of each group goes ahead with those who are there.
    ///
    /// It is the earliest, but one whose mask names a lane that may yet come waits for as long as any other can go.
    pub fn unblock_collectives(&mut self) -> bool {
        let turn = |(key, exchange): &(&ExchangeKey, &Exchange)| {
            let waiting =
                exchange.members.iter().filter(|member| self.statuses[**member] == ThreadStatus::AtCollective);
            (key.group, key.mask.is_some() && waiting.count() > exchange.arrived.len(), exchange.place.clone())
        };
        let all = self.exchanges.0.iter().sorted_by_cached_key(turn).map(|(key, _)| key.clone());
        let first = all.dedup_by(|a, b| a.group == b.group).collect_vec();
        for key in &first {
            self.blame_absent_lane(key);
            self.exchange(key);
        }
        !first.is_empty()
    }

    /// Notes a lane of the mask that can never come, since it waits for one of those who are here.
    fn blame_absent_lane(&mut self, key: &ExchangeKey) {
        let Some(mask) = key.mask.filter(|_| self.schedule.watched.contains(Flaw::Unmatched)) else { return };
        let Exchange { members, arrived, .. } = &self.exchanges.0[key];
        let absent = members.iter().copied().filter(|member| arrived.iter().all(|it| it.thread != *member));
        let waits_for = |absent: usize, waiter: usize| {
            let needs_waiter = |(other, exchange): (&ExchangeKey, &Exchange)| {
                other.mask.is_some()
                    && exchange.members.contains(&waiter)
                    && exchange.arrived.iter().any(|it| it.thread == absent)
            };
            self.exchanges.0.iter().any(needs_waiter) || self.is_held_up_by(absent, waiter)
        };
        let stuck = absent.cartesian_product(arrived).find(|(absent, waiter)| waits_for(*absent, waiter.thread));
        if let Some((absent, &Arrival { thread, .. })) = stuck {
            self.note_unmatched(thread, mask, absent);
        }
    }

    /// What the current thread gets from a source that takes no part.
    fn stray(&mut self, key: &ExchangeKey, scope: Scope, source: u64, at: &Location) -> Cell {
        let ids = self.input.geometry.group(scope, key.group).nth(source as usize);
        let absence = match ids.and_then(|ids| self.status_of(ids)) {
            None => LaneAbsence::Nonexistent,
            Some(_) if key.mask.is_some_and(|mask| mask >> (source % 64) & 1 == 0) => LaneAbsence::NotInMask,
            Some(ThreadStatus::Returned) => LaneAbsence::Ended,
            Some(_) => LaneAbsence::Elsewhere,
        };
        Cell { taint: self.arise(Flaw::Stray, at, FlawCause::Shuffle { source, absence }), ..Cell::UNKNOWN }
    }

    fn index_in(&self, scope: Scope, thread: usize) -> u64 {
        let geometry = &self.input.geometry;
        let ids = self.threads[thread].ids;
        u64::from(if scope == Scope::Warp { geometry.builtin(Builtin::Lane, &ids) } else { geometry.flat_id(&ids) })
    }

    fn exchange(&mut self, key: &ExchangeKey) {
        let Some(Exchange { members, mut arrived, is_doubtful, .. }) = self.exchanges.0.swap_remove(key) else {
            return;
        };
        let Arrival { collective, result, .. } = arrived[0];
        let turn = self.current;
        let bits = self.bits(result);
        arrived.sort_by_key(|it| self.index_in(collective.scope, it.thread));
        let is_certain = !is_doubtful
            && members
                .iter()
                .all(|member| !matches!(self.statuses[*member], ThreadStatus::Stalled | ThreadStatus::Trapped))
            && arrived.iter().all(|it| members.contains(&it.thread));
        let operands = arrived
            .iter()
            .map(|it| {
                self.current = it.thread;
                let is_moved = matches!(it.collective.kind, CollectiveKind::Shuffle(_) | CollectiveKind::First);
                let goes_on = || is_moved && self.program.offsets.is_on_route(it.result);
                (self.index_in(collective.scope, it.thread), self.handed_over(it.collective.operand, goes_on))
            })
            .collect_vec();
        let cells = || operands.iter().map(|(_, cell)| *cell);
        let total = match collective.kind {
            CollectiveKind::First => cells().next(),
            CollectiveKind::Reduce(how) => cells().reduce(|a, b| combined(how, a, b, bits)),
            CollectiveKind::Ballot => Some(operands.iter().fold(Cell::of(0), |ballot, (lane, vote)| Cell {
                bits: ballot.bits | vote.bits << (lane % 64),
                definedness: ballot.definedness.max(vote.definedness),
                taint: ballot.taint.or(vote.taint),
                ..ballot
            })),
            _ => None,
        };
        let mut running: Option<Cell> = None;
        for (&Arrival { thread, collective, result, at }, own) in arrived.iter().zip(cells()) {
            self.current = thread;
            let before = running;
            let cell = match collective.kind {
                CollectiveKind::Shuffle(source) => Some(match self.get(source).known() {
                    None => Cell { taint: self.handed_over(source, || false).taint, ..Cell::UNKNOWN },
                    Some(source) => match operands.binary_search_by_key(&source, |(index, _)| *index) {
                        Ok(position) => operands[position].1,
                        Err(_) => self.stray(key, collective.scope, source, at),
                    },
                }),
                CollectiveKind::Scan(how) => {
                    Some(*running.insert(before.map_or(own, |before| combined(how, before, own, bits))))
                }
                CollectiveKind::ScanBefore(how, first) => {
                    let before = before.unwrap_or_else(|| self.get(first));
                    running = Some(combined(how, before, own, bits));
                    Some(before)
                }
                _ => total,
            };
            self.set(result, cell.filter(|_| is_certain).unwrap_or(Cell::UNKNOWN));
            if self.statuses[thread] == ThreadStatus::AtCollective {
                self.wake(thread);
            }
        }
        self.current = turn;
    }
}

fn combined(how: Combine, a: Cell, b: Cell, bits: u32) -> Cell {
    let op = match how {
        Combine::Integer(op) => Op::Binary(op, Flags::NONE),
        Combine::Float(op) => Op::Float(op),
    };
    let result = evaluate(&op, &[(a.bits, bits), (b.bits, bits)], bits);
    let cell = result.map_or(Cell::UNKNOWN, |result| Cell {
        definedness: a.definedness.max(b.definedness),
        ..Cell::of(result.bits)
    });
    Cell { taint: a.taint.or(b.taint), ..cell }
}
