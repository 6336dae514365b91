//! Threads, their turns, and the steps that each takes.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::atomics::{Fences, Releases};
use super::barriers::{Gatherings, Key};
use super::clock::{Clocks, Stamp};
use super::code::{Code, Program};
use super::collectives::Exchanges;
use super::copies::{Signals, Streams};
use super::memory::{Cell, Doubt, Memory};
use super::{Ids, Input, Run, Seen, Turn, Void, Watch};
use crate::ir::{Action, Instruction, Location, Scope, Value, mask};
use crate::model::{Site, SiteKind, Sites};
use crate::time::Limits;

const MOST_THREADS: usize = 8192;
/// Values, over all threads that have started and not ended.
const MOST_REGISTERS: usize = 12 << 20;
const MOST_EVENTS: usize = 400_000;
const TURN: u64 = 1 << 16;
/// In steps, so that threads which only spin use up the budget soon.
const COST_OF_YIELD: u64 = 50;
/// How long a run goes on after the expected events, to see that it does not use poison.
const AFTERMATH: u64 = 20_000;
/// After this many turns given up, threads are taken to be waiting for the rest of their blocks.
const PATIENCE: u32 = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Ready,
    AtBarrier,
    AtCollective,
    Returned,
    Trapped,
    /// It cannot be followed any further.
    Stalled,
}

#[derive(Default)]
pub struct Thread {
    pub ids: Ids,
    pub actor: usize,
    pub pc: usize,
    registers: Vec<Cell>,
    /// Where each enclosing loop starts, and its iteration.
    pub loops: SmallVec<[(usize, u64); 4]>,
    element: Option<u64>,
    pub phase: u32,
    pub time: u32,
    pub clocks: Clocks,
    pub fences: Fences,
    pub streams: Streams,
    /// The barriers at which it has arrived and not yet waited, each with the round.
    pub arrivals: Vec<(Key, u64)>,
    /// It has been outside a buffer.
    pub has_strayed: bool,
    is_watched: bool,
    recorded: FxHashMap<Site, u32>,
}

impl Thread {
    pub fn get(&self, value: Value) -> Cell {
        self.registers[value.index()]
    }
}

/// Why a thread's turn ends.
pub enum Stop {
    Yield,
    Become(Status),
}

pub type Step<T = ()> = Result<T, Stop>;

pub struct Machine<'a> {
    pub program: &'a Program<'a>,
    pub input: &'a Input,
    pub watch: &'a Watch,
    pub memory: Memory<'a>,
    pub threads: Vec<Thread>,
    pub statuses: Vec<Status>,
    pub ready: VecDeque<usize>,
    indices: FxHashMap<Ids, usize>,
    /// The one whose turn it is.
    pub current: usize,
    pub actors: usize,
    pub gatherings: Gatherings,
    pub exchanges: Exchanges,
    pub releases: Releases,
    pub signals: Signals,
    pub sizes: Vec<Option<i128>>,
    registers: usize,
    expected: Vec<&'a super::Expected>,
    budget: u64,
    pub result: Run,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, input: &'a Input, watch: &'a Watch) -> Self {
        Self {
            program,
            input,
            watch,
            memory: Memory::new(&program.kernel.interface, input),
            threads: Vec::new(),
            statuses: Vec::new(),
            ready: VecDeque::new(),
            indices: FxHashMap::default(),
            current: 0,
            actors: 0,
            gatherings: Gatherings::default(),
            exchanges: Exchanges::default(),
            releases: Releases::default(),
            signals: Signals::default(),
            sizes: input.sizes.clone(),
            registers: 0,
            expected: watch.expected.iter().collect(),
            budget: watch.steps,
            result: Run::default(),
        }
    }

    pub fn run(mut self, limits: &Limits) -> Run {
        for &ids in &self.watch.threads {
            if let Some(index) = self.spawn(ids) {
                self.threads[index].is_watched = true;
            }
        }
        let mut yields = 0;
        while self.result.void.is_none()
            && (!self.ready.is_empty() || self.unblock_collectives() || self.unblock_barriers())
        {
            if self.result.steps >= self.budget || limits.are_spent() {
                let reason =
                    if self.result.steps >= self.budget { "it takes too many steps" } else { "the time ran out" };
                self.result.stall.get_or_insert_with(|| reason.into());
                break;
            }
            let Some(index) = self.ready.pop_front() else { continue };
            self.current = index;
            match self.take_turn() {
                Stop::Yield => {
                    self.ready.push_back(index);
                    self.result.steps += COST_OF_YIELD;
                    yields += 1;
                    if yields == PATIENCE {
                        self.watch.threads.iter().for_each(|ids| drop(self.spawn_group(Scope::Cluster, *ids)));
                    }
                }
                Stop::Become(status) => self.settle(index, status),
            }
        }
        self.result
    }

    fn settle(&mut self, index: usize, status: Status) {
        self.statuses[index] = status;
        if matches!(status, Status::Returned | Status::Trapped | Status::Stalled) {
            self.registers -= std::mem::take(&mut self.threads[index].registers).len();
        }
    }

    pub fn wake(&mut self, index: usize) {
        self.statuses[index] = Status::Ready;
        self.ready.push_back(index);
    }

    fn spawn(&mut self, ids: Ids) -> Option<usize> {
        if !self.indices.contains_key(&ids) && self.threads.len() < MOST_THREADS {
            self.indices.insert(ids, self.threads.len());
            self.ready.push_back(self.threads.len());
            self.statuses.push(Status::Ready);
            let actor = self.new_actor();
            self.threads.push(Thread { ids, actor, time: 1, ..Thread::default() });
        }
        self.indices.get(&ids).copied()
    }

    /// `None` if that is too many threads.
    pub fn spawn_group(&mut self, scope: Scope, ids: Ids) -> Option<Vec<usize>> {
        self.input.shape.group(scope, ids).nth(MOST_THREADS).is_none().then_some(())?;
        self.input.shape.group(scope, ids).map(|member| self.spawn(member)).collect()
    }

    pub fn new_actor(&mut self) -> usize {
        self.actors += 1;
        self.actors - 1
    }

    pub fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.current]
    }

    pub fn ids(&self) -> Ids {
        self.threads[self.current].ids
    }

    pub fn bits(&self, value: Value) -> u32 {
        self.program.kernel.type_of(value).bits()
    }

    pub fn get(&self, value: Value) -> Cell {
        self.threads[self.current].get(value)
    }

    pub fn set(&mut self, value: Value, cell: Cell) {
        let bits = cell.bits & mask(self.bits(value));
        self.thread().registers[value.index()] = Cell { bits, ..cell };
    }

    pub fn stall(&mut self, reason: impl FnOnce() -> String) -> Stop {
        self.result.stall.get_or_insert_with(reason);
        Stop::Become(Status::Stalled)
    }

    pub fn leave_out(&mut self, why: Void) -> Stop {
        self.result.void.get_or_insert(why);
        Stop::Become(Status::Stalled)
    }

    /// A value on which an address or the path depends.
    pub fn decisive(&mut self, value: Value, at: &Location) -> Step<Cell> {
        let cell = self.get(value);
        if cell.doubt == Doubt::Poison {
            return Err(self.leave_out(Void::Poison));
        }
        cell.known().map(|_| cell).ok_or_else(|| self.stall(|| format!("{at} depends on a value that is not modelled")))
    }

    fn take_turn(&mut self) -> Stop {
        if self.thread().registers.is_empty() {
            let count = self.program.kernel.values.len();
            if self.registers + count > MOST_REGISTERS {
                return self.stall(|| "it needs too many threads".into());
            }
            self.registers += count;
            self.thread().registers = vec![Cell::UNKNOWN; count];
        }
        let end = self.budget.min(self.result.steps + TURN);
        while self.result.steps < end {
            self.result.steps += 1;
            if let Err(stop) = self.step() {
                return stop;
            }
        }
        Stop::Yield
    }

    fn step(&mut self) -> Step {
        let pc = self.thread().pc;
        self.thread().pc += 1;
        match self.program.code[pc] {
            Code::Do(instruction, sites) => return self.execute(instruction, sites),
            Code::Branch { condition, bypass: Some(bypass), .. } if self.get(condition).doubt == Doubt::Unknown => {
                bypass.results.iter().for_each(|result| self.set(*result, Cell::UNKNOWN));
                self.thread().loops.truncate(bypass.depth);
                self.thread().pc = bypass.to;
            }
            Code::Branch { condition, otherwise, at, .. } => {
                if self.decisive(condition, at)?.bits == 0 {
                    self.thread().pc = otherwise;
                }
            }
            Code::Jump { to, depth, receivers, values } => {
                self.assign(receivers, values);
                let thread = self.thread();
                thread.loops.truncate(depth);
                if let Some((_, counter)) = thread.loops.last_mut().filter(|_| to <= pc) {
                    *counter += 1;
                }
                thread.pc = to;
            }
            Code::Enter(repeat) => {
                self.assign(&repeat.parameters, &repeat.initial);
                self.thread().loops.push((pc, 0));
            }
            Code::Element { index, count, is_first, start, end } => {
                let next = if is_first { 0 } else { self.get(index).bits + 1 };
                let goes_on = next < self.decisive(count, &self.program.kernel.interface.location)?.bits;
                self.set(index, Cell::of(next));
                (self.thread().element, self.thread().pc) = if goes_on { (Some(next), start) } else { (None, end) };
            }
            Code::Return => return Err(Stop::Become(Status::Returned)),
        }
        Ok(())
    }

    fn assign(&mut self, receivers: &[Value], values: &[Value]) {
        let cells: SmallVec<[Cell; 8]> = values.iter().map(|value| self.get(*value)).collect();
        receivers.iter().zip(cells).for_each(|(receiver, cell)| self.set(*receiver, cell));
    }

    fn execute(&mut self, instruction: &'a Instruction, sites: Sites) -> Step {
        let (results, at) = (&instruction.results[..], &instruction.location);
        match &instruction.action {
            Action::Compute(op, operands) => {
                let cell = self.compute(op, operands, results[0]);
                self.set(results[0], cell);
            }
            Action::Load(access) => self.load(access, results, sites.first(), at)?,
            Action::Store(access, values) => self.store(access, values, sites.first(), at)?,
            Action::Update(access, update, operands) => {
                self.update(access, *update, operands, results, sites.first(), at)?
            }
            Action::Transfer(transfer) => self.transfer(transfer, sites, at)?,
            Action::Commit(queue) => self.thread().streams.commit(*queue),
            Action::Wait(wait) => self.wait(*wait, at)?,
            Action::Barrier(barrier) => self.barrier(barrier, sites.first(), at)?,
            Action::Fence(atomicity, spaces) => self.fence(*atomicity, *spaces),
            Action::Signal(address, signal) => {
                self.touch_object(instruction.action.object_access(), sites, at)?;
                self.signal(*address, *signal, results, at)?;
            }
            Action::Collective(collective) => self.collective(collective, results[0], at)?,
            Action::Size(buffer, size) => {
                self.sizes[buffer.index()] =
                    self.sizes[buffer.index()].or(self.get(*size).known().map(|size| (size as i64).into()));
            }
            Action::Each { .. } => {}
            Action::Assume(condition) => {
                if self.decisive(*condition, at)?.bits == 0 {
                    return Err(self.leave_out(Void::BrokenPromise(at.clone())));
                }
            }
            Action::Assert(condition) => {
                let fails = self.decisive(*condition, at)?.bits == 0;
                if let Some(seen) = self.record(sites.first(), SiteKind::Assert, fails) {
                    seen.fails = fails;
                }
                if fails {
                    return Err(Stop::Become(Status::Trapped));
                }
            }
            Action::Unsupported(name) => return Err(self.stall(|| format!("{name} is not modelled"))),
        }
        Ok(())
    }

    /// Adds an event of the current thread, unless it is not wanted or there are enough like it.
    pub fn record(&mut self, site: Site, kind: SiteKind, is_notable: bool) -> Option<&mut Seen> {
        let thread = &mut self.threads[self.current];
        if !thread.is_watched || !self.watch.sites[site.index()] {
            return None;
        }
        let before = self.expected.len();
        self.expected.retain(|it| {
            let counters = thread.loops.iter().map(|(_, counter)| counter);
            !(it.ids == thread.ids && it.site == site && it.element == thread.element && counters.eq(&it.counters))
        });
        if self.expected.is_empty() && before > 0 && kind != SiteKind::Barrier {
            self.budget = self.budget.min(self.result.steps + AFTERMATH);
        }
        let count = thread.recorded.entry(site).or_default();
        if (*count >= self.watch.repeats || self.result.seen.len() >= MOST_EVENTS)
            && self.expected.len() == before
            && !is_notable
        {
            return None;
        }
        *count += 1;
        let turn = |&(start, counter): &(usize, u64)| {
            let parameters = self.program.loop_at(start).into_iter().flat_map(|repeat| &repeat.parameters);
            Turn {
                start,
                counter,
                values: parameters.map(|parameter| thread.registers[parameter.index()].known()).collect(),
            }
        };
        self.result.seen.push(Seen {
            site,
            kind,
            ids: thread.ids,
            loops: thread.loops.iter().map(turn).collect(),
            element: thread.element,
            phase: thread.phase,
            scope: None,
            touch: None,
            fails: false,
            absentee: None,
            is_asynchronous: false,
            step: self.result.steps,
            stamp: Stamp { actor: thread.actor, time: thread.time, clocks: thread.clocks.clone(), space: None },
        });
        self.result.seen.last_mut()
    }
}
