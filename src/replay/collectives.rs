//! Shuffles, ballots, reductions and scans. Threads wait for each other for as long as that can help.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Ids;
use super::machine::{Machine, Status, Step, Stop};
use super::memory::Cell;
use crate::ir::{Builtin, Collective, CollectiveKind, Combine, Flags, Location, Op, Scope, Value, evaluate};

/// The group, a place in the order of execution, and the mask.
type Key = (Ids, Vec<u64>, u64);

struct Exchange {
    collective: Collective,
    result: Value,
    members: Vec<usize>,
    arrived: Vec<usize>,
}

#[derive(Default)]
pub struct Exchanges(IndexMap<Key, Exchange, FxBuildHasher>);

impl Machine<'_> {
    pub fn collective(&mut self, collective: &Collective, result: Value, at: &Location) -> Step {
        let lanes =
            collective.lanes.map(|lanes| self.decisive(lanes, at)).transpose()?.map_or(u64::MAX, |cell| cell.bits);
        let thread = &self.threads[self.current];
        let place = thread
            .loops
            .iter()
            .flat_map(|&(start, counter)| [start as u64, counter])
            .chain([thread.pc as u64 - 1])
            .collect();
        let key = (self.input.shape.leader(collective.scope, thread.ids), place, lanes);
        if !self.exchanges.0.contains_key(&key) {
            let mut members = self
                .spawn_group(collective.scope, key.0)
                .ok_or_else(|| self.stall(|| "it needs too many threads".into()))?;
            members.retain(|member| {
                collective.lanes.is_none() || lanes >> (self.index_in(Scope::Warp, *member) % 64) & 1 == 1
            });
            self.exchanges
                .0
                .insert(key.clone(), Exchange { collective: *collective, result, members, arrived: Vec::new() });
        }
        let exchange = &mut self.exchanges.0[&key];
        exchange.arrived.push(self.current);
        if exchange.arrived.len() < exchange.members.len() {
            return Err(Stop::Become(Status::AtCollective));
        }
        self.exchange(&key);
        Ok(())
    }

    /// With every thread blocked: the earliest exchange of each group goes ahead with those who are there.
    pub fn unblock_collectives(&mut self) -> bool {
        let earliest = self.exchanges.0.keys().cloned().sorted().dedup_by(|a, b| a.0 == b.0).collect_vec();
        earliest.iter().for_each(|key| self.exchange(key));
        !earliest.is_empty()
    }

    fn index_in(&self, scope: Scope, thread: usize) -> u64 {
        let (shape, ids) = (&self.input.shape, self.threads[thread].ids);
        u64::from(if scope == Scope::Warp { shape.builtin(Builtin::Lane, ids) } else { shape.flat_id(ids) })
    }

    fn exchange(&mut self, key: &Key) {
        let Some(Exchange { collective, result, members, mut arrived }) = self.exchanges.0.swap_remove(key) else {
            return;
        };
        let (turn, bits) = (self.current, self.bits(result));
        arrived.sort_by_key(|thread| self.index_in(collective.scope, *thread));
        let is_certain = members.iter().all(|member| self.statuses[*member] != Status::Stalled)
            && arrived.iter().all(|it| members.contains(it));
        let operands = arrived
            .iter()
            .map(|&thread| (self.index_in(collective.scope, thread), self.threads[thread].get(collective.operand)))
            .collect_vec();
        let cells = || operands.iter().map(|(_, cell)| *cell);
        let total = match collective.kind {
            CollectiveKind::First => cells().next(),
            CollectiveKind::Reduce(how) => cells().reduce(|a, b| combined(how, a, b, bits)),
            CollectiveKind::Ballot => Some(operands.iter().fold(Cell::of(0), |ballot, (lane, vote)| Cell {
                bits: ballot.bits | vote.bits << (lane % 64),
                doubt: ballot.doubt.max(vote.doubt),
                ..ballot
            })),
            _ => None,
        };
        let mut running: Option<Cell> = None;
        for (&thread, own) in arrived.iter().zip(cells()) {
            self.current = thread;
            let before = running;
            let cell = match collective.kind {
                CollectiveKind::Shuffle(source) => {
                    let source = self
                        .get(source)
                        .known()
                        .and_then(|source| operands.binary_search_by_key(&source, |(index, _)| *index).ok());
                    source.map(|source| operands[source].1)
                }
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
            if self.statuses[thread] == Status::AtCollective {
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
    result.map_or(Cell::UNKNOWN, |result| Cell { doubt: a.doubt.max(b.doubt), ..Cell::of(result.bits) })
}
