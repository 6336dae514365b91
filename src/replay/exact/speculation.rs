//! Branches on unknown values. A thread takes every way, in the order of the code, until the ways meet again.
//!
//! Claim: it executes all that it could, and a value is known only if it is so on every way. Values are in SSA form, so
//! only the results of blocks and the parameters of loops need merging. A store that may not happen leaves its bytes
//! unknown. A loop that may have been left goes round until an iteration changes nothing, and a parameter that changes
//! becomes unknown.

use smallvec::SmallVec;

use crate::ir::Value;
use crate::replay::code::Code;
use crate::replay::machine::Machine;
use crate::replay::memory::Cell;

/// A loop with a barrier that may have been left so often most likely has no known end.
const MOST_DOUBTFUL_TRIPS: u64 = 16;

/// The ways that one thread has yet to go on with.
#[derive(Default)]
pub struct Speculation {
    ways: Vec<PendingWay>,
    /// How often it has made known memory unknown.
    changes: u64,
    /// The start of each loop that may have been left, with that count at its last iteration's start.
    widened: Vec<(usize, u64)>,
}

struct PendingWay {
    pc: usize,
    /// How many loops it stays in.
    depth: usize,
    /// Where it was last put off.
    from: usize,
    is_back_edge: bool,
    /// It has its turn once no other way is at an earlier place. A loop's next iteration comes after all of its body.
    place: usize,
    moves: SmallVec<[(Value, Cell); 4]>,
}

impl Speculation {
    pub fn is_active(&self) -> bool {
        !self.ways.is_empty()
    }

    pub fn note_change(&mut self) {
        self.changes += 1;
    }

    /// Whether another way waits where the thread has got to.
    pub fn meets_at(&self, pc: usize) -> bool {
        self.ways.iter().any(|way| way.pc == pc && !way.is_back_edge)
    }

    pub fn enter_loop(&mut self, start: usize) {
        self.widened.retain(|(other, _)| *other != start);
    }
}

impl PendingWay {
    fn turn(&self) -> impl Ord + use<> {
        (self.place, !self.is_back_edge, std::cmp::Reverse(self.depth))
    }
}

fn merged(a: Cell, b: Cell) -> Cell {
    if a.known() == b.known() && a.provenance == b.provenance { a } else { Cell::UNKNOWN }
}

impl Machine<'_> {
    /// Puts off a way from the instruction at `from`.
    pub fn defer(&mut self, from: usize, pc: usize, depth: usize, receivers: &[Value], values: &[Value]) {
        let moves = receivers.iter().zip(values).map(|(receiver, value)| (*receiver, self.get(*value))).collect();
        let is_back_edge = pc <= from;
        let place = if is_back_edge { self.program.end_of_loop(pc - 1) } else { pc };
        let new = PendingWay { pc, depth, from, is_back_edge, place, moves };
        let ways = &mut self.thread().speculation.ways;
        let Some(old) = ways.iter_mut().find(|old| (old.pc, old.is_back_edge) == (pc, is_back_edge)) else {
            return ways.push(new);
        };
        old.from = from;
        for (receiver, cell) in new.moves {
            match old.moves.iter_mut().find(|(other, _)| *other == receiver) {
                Some((_, other)) => *other = merged(*other, cell),
                None => old.moves.push((receiver, cell)),
            }
        }
    }

    /// Goes on with the earliest way. There is one.
    pub fn resume(&mut self) {
        loop {
            let ways = &mut self.thread().speculation.ways;
            let earliest = (0..ways.len()).min_by_key(|index| ways[*index].turn()).expect("a way has been put off");
            let mut way = ways.swap_remove(earliest);
            if way.is_back_edge && !self.goes_round(&mut way) {
                continue;
            }
            way.moves.iter().for_each(|(receiver, cell)| self.set(*receiver, *cell));
            let thread = self.thread();
            thread.loops.truncate(way.depth);
            if let Some((_, counter)) = thread.loops.last_mut().filter(|_| way.is_back_edge) {
                *counter += 1;
            }
            thread.pc = way.pc;
            return;
        }
    }

    /// False once a loop that may have been left has come to a fixed point. It widens the loop's parameters.
    fn goes_round(&mut self, way: &mut PendingWay) -> bool {
        let body = way.pc..way.place;
        if !self.thread().speculation.ways.iter().any(|exit| body.contains(&exit.from)) {
            return true;
        }
        let mut has_changed = false;
        for (parameter, cell) in &mut way.moves {
            let old = self.get(*parameter);
            *cell = merged(old, *cell);
            has_changed |= cell.known() != old.known();
        }
        let speculation = &mut self.thread().speculation;
        let now = (way.pc, speculation.changes);
        has_changed |= !speculation.widened.contains(&now);
        speculation.enter_loop(way.pc);
        speculation.widened.push(now);
        has_changed
    }

    /// Forgets the ways that are put off, if each only leads to the thread's end.
    ///
    /// Not in a loop that is being widened: its fixed point would say nothing of what other threads do at a barrier.
    pub(super) fn drop_exits(&mut self) -> bool {
        let thread = &self.threads[self.current];
        let is_widened = |start: usize| thread.speculation.widened.iter().any(|(head, _)| *head == start + 1);
        if thread.loops.iter().any(|&(start, trips)| is_widened(start) || trips >= MOST_DOUBTFUL_TRIPS) {
            return false;
        }
        let code = &self.program.code;
        let ends = |way: &PendingWay| {
            let onward = |pc: &usize| match code[*pc] {
                Code::Jump { to, .. } if to > *pc => Some(to),
                _ => None,
            };
            let last = std::iter::successors(Some(way.pc), onward).last();
            !way.is_back_edge && last.is_some_and(|pc| matches!(code[pc], Code::Return))
        };
        let ways = &mut self.threads[self.current].speculation.ways;
        let are_exits = ways.iter().all(ends);
        ways.retain(|_| !are_exits);
        are_exits
    }
}
