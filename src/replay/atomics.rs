//! Atomic updates, fences, and the order that a release and an acquire give.
//!
//! Where the memory models differ, this orders more rather than less, so that a race it finds is a race in all.

use rustc_hash::FxHashMap;

use super::Region;
use super::access::Address;
use super::clock::Clocks;
use super::machine::{Machine, StepOutcome};
use super::memory::{Cell, Definedness};
use crate::ir::{Access, Atomicity, Direction, Flags, Location, Op, Scope, Site, Spaces, Update, Value, evaluate};
use crate::launch::ThreadIds;

/// What a thread has made visible to those within a scope of it.
#[derive(Clone)]
pub struct Release {
    by: ThreadIds,
    scope: Scope,
    pub clocks: Clocks,
}

#[derive(Default)]
pub struct Releases(FxHashMap<(Region, i64), Vec<Release>>);

#[derive(Default)]
pub struct Fences {
    /// By the thread's release fences. Its later atomic writes carry these.
    pub released: Vec<Release>,
    /// What its atomic reads carried. A later acquire fence takes these in.
    pub observed: Vec<Release>,
}

/// Releases of one block and scope are kept as one.
pub fn add_releases(to: &mut Vec<Release>, releases: &[Release]) {
    for release in releases {
        match to.iter_mut().find(|old| old.by.bid == release.by.bid && old.scope == release.scope) {
            Some(old) => old.clocks.join(Spaces::ALL, &release.clocks),
            None => to.push(release.clone()),
        }
    }
}

impl Machine<'_> {
    /// The current thread's past. What it does from now on is later.
    pub fn publish(&mut self, spaces: Spaces) -> Clocks {
        let thread = self.thread();
        let mut clocks = Clocks::default();
        clocks.join(spaces, &thread.clocks);
        clocks.advance(spaces, thread.actor, thread.time);
        thread.time += 1;
        clocks
    }

    /// What the current thread's release fences have published.
    pub fn fenced(&mut self) -> Clocks {
        let mut clocks = Clocks::default();
        self.thread().fences.released.iter().for_each(|release| clocks.join(Spaces::ALL, &release.clocks));
        clocks
    }

    fn take_in(&mut self, releases: &[Release], scope: Scope, spaces: Spaces) {
        for release in releases {
            if self.input.geometry.together(release.scope.min(scope).max(Scope::Block), release.by, self.ids()) {
                self.thread().clocks.join(spaces, &release.clocks);
            }
        }
    }

    pub fn fence(&mut self, Atomicity { scope, ordering }: Atomicity, spaces: Spaces) {
        if ordering.acquires() {
            let observed = self.thread().fences.observed.clone();
            self.take_in(&observed, scope, spaces);
        }
        if ordering.releases() {
            let release = Release { by: self.ids(), scope, clocks: self.publish(spaces) };
            add_releases(&mut self.thread().fences.released, &[release]);
        }
    }

    pub fn acquire(&mut self, place: Address, Atomicity { scope, ordering }: Atomicity) {
        let Some(releases) = self.releases.0.get(&(place.region, place.address)).cloned() else { return };
        add_releases(&mut self.thread().fences.observed, &releases);
        if ordering.acquires() {
            self.take_in(&releases, scope, Spaces::ALL);
        }
    }

    pub fn release(&mut self, place: Address, Atomicity { scope, ordering }: Atomicity) {
        let mut releases = self.thread().fences.released.clone();
        releases.extend(ordering.releases().then(|| Release {
            by: self.ids(),
            scope,
            clocks: self.publish(Spaces::ALL),
        }));
        if !releases.is_empty() {
            add_releases(self.releases.0.entry((place.region, place.address)).or_default(), &releases);
        }
    }

    pub fn update(
        &mut self,
        access: &Access,
        update: Update,
        operands: &[Value],
        results: &[Value],
        site: Site,
        at: &Location,
    ) -> StepOutcome {
        let Some(place) = self.locate(access, at)? else {
            results.iter().for_each(|result| self.set(*result, Cell::UNKNOWN));
            return Ok(());
        };
        let shape = if results.is_empty() { &operands[..1] } else { results };
        let bytes = self.bytes(shape[0]);
        let bits = self.bits(shape[0]);
        let old = self.read_memory(place, 0, bytes, at);
        let cells = operands.iter().map(|operand| self.stored(*operand, access, place, at));
        let cells = cells.collect::<StepOutcome<Vec<_>>>()?;
        let new = match (update, &cells[..]) {
            _ if shape.len() > 1 => Some(Cell::UNKNOWN),
            (Update::CompareExchange, [expected, new]) => match (old.known(), expected.known()) {
                (Some(old), Some(expected)) => (old == expected).then_some(*new),
                _ => return Err(self.stall(|| format!("{at} depends on a value that is not modelled"))),
            },
            (Update::Exchange, [new]) => Some(*new),
            (_, [operand]) => {
                let old = Cell { taint: old.taint.or(operand.taint), sound: 0, ..old };
                let definedness = old.definedness.max(operand.definedness);
                let new = updated(update, old.bits, operand.bits, bits).map(|bits| Cell { bits, definedness, ..old });
                Some(new.unwrap_or(Cell { definedness: definedness.max(Definedness::Unknown), ..old }))
            }
            _ => Some(Cell::UNKNOWN),
        };
        results
            .iter()
            .enumerate()
            .for_each(|(index, result)| self.set(*result, if index == 0 { old } else { Cell::UNKNOWN }));
        access.atomic.inspect(|atomicity| self.acquire(place, *atomicity));
        self.observe_values(
            site,
            access,
            place,
            shape,
            if new.is_some() { Direction::ReadWrite } else { Direction::Read },
        );
        if let Some(new) = new {
            (0..shape.len() as i64).for_each(|index| {
                self.memory.write(place.region, place.address.wrapping_add(index * bytes as i64), bytes, new)
            });
            access.atomic.inspect(|atomicity| self.release(place, *atomicity));
        }
        self.give_way(access)
    }
}

fn updated(update: Update, old: u64, operand: u64, bits: u32) -> Option<u64> {
    let apply = |op: Op| evaluate(&op, &[(old, bits), (operand, bits)], bits).map(|result| result.bits);
    match update {
        Update::Integer(op) => apply(Op::Binary(op, Flags::NONE)),
        Update::Float(op) => apply(Op::Float(op)),
        Update::Increment => Some(if old >= operand { 0 } else { old + 1 }),
        Update::Decrement => Some(if old == 0 || old > operand { operand } else { old - 1 }),
        Update::Exchange | Update::CompareExchange | Update::Other => None,
    }
}
