//! Threads, their turns, and the steps that each takes.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::atomics::{Fences, Releases};
use super::barriers::{BarrierKey, BarrierStates};
use super::clock::{Clocks, Stamp};
use super::code::{Code, Program};
use super::collectives::Exchanges;
use super::copies::{SharedStreams, Streams};
use super::exact::{ExactRun, Speculation};
use super::mbarriers::Mbarriers;
use super::memory::{Cell, Definedness, Memory};
use super::observer::{Interest, Upcoming};
use super::{
    Delay, FlawOrigin, Handshakes, LoopFrame, Observer, Purpose, Run, RunEnding, RunInput, Schedule, TraceEvent,
    Undefined,
};
use crate::budget::{limits, spend};
use crate::ir::{Action, Instruction, Location, Scope, Site, SiteKind, SiteRole, Value, mask};
use crate::launch::ThreadIds;

const MOST_THREADS: usize = 8192;
/// Values, over all threads that have started and not ended.
const MOST_REGISTERS: usize = 12 << 20;
const TURN: u64 = 1 << 16;
/// In steps, so that threads which only spin use up the budget soon.
const COST_OF_YIELD: u64 = 50;
/// How long a run goes on after the expected events, to see that it does not use poison.
const AFTERMATH: u64 = 20_000;
/// After this many turns given up, threads are taken to be waiting for the rest of their blocks.
const PATIENCE: u32 = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum ThreadStatus {
    Ready,
    AtBarrier,
    AtCollective,
    /// It waits for a phase to end, or for its warpgroup's products. When it is woken it looks again.
    Polling,
    Returned,
    Trapped,
    /// It cannot be followed any further.
    Stalled,
}

#[derive(Default)]
pub struct Thread {
    pub ids: ThreadIds,
    pub actor: usize,
    pub pc: usize,
    registers: Vec<Cell>,
    /// Where each enclosing loop starts, and its iteration.
    pub loops: SmallVec<[(usize, u64); 4]>,
    element: Option<u64>,
    /// The step at which the enclosing `each` began.
    pub each_started_at: Option<u64>,
    pub speculation: Speculation,
    pub phase: u32,
    pub time: u32,
    pub clocks: Clocks,
    pub fences: Fences,
    pub streams: Streams,
    /// The barriers at which it has arrived and not yet waited, each with the round.
    pub arrivals: Vec<(BarrierKey, u64)>,
    pub handshakes: Handshakes,
    /// It has been outside a buffer.
    pub has_strayed: bool,
    is_observed: bool,
}

impl Thread {
    pub fn get(&self, value: Value) -> Cell {
        self.registers[value.index()]
    }
}

/// Why a thread's turn ends.
pub enum Stop {
    Yield,
    Become(ThreadStatus),
}

pub type StepOutcome<T = ()> = Result<T, Stop>;

pub struct Machine<'a> {
    pub program: &'a Program<'a>,
    pub input: &'a RunInput,
    pub schedule: &'a Schedule,
    pub observer: &'a mut dyn Observer,
    /// How many events it has been given.
    observed: usize,
    pub memory: Memory<'a>,
    pub threads: Vec<Thread>,
    pub statuses: Vec<ThreadStatus>,
    pub ready: VecDeque<usize>,
    indices: FxHashMap<ThreadIds, usize>,
    /// The one whose turn it is.
    pub current: usize,
    pub actors: usize,
    pub barriers: BarrierStates,
    pub exchanges: Exchanges<'a>,
    pub releases: Releases,
    pub shared_streams: SharedStreams,
    pub mbarriers: Mbarriers,
    pub sizes: Vec<Option<i128>>,
    registers: usize,
    pub steps: u64,
    budget: u64,
    /// Why the first thread that stopped short did so.
    pub stall: Option<String>,
    /// Some access had no event, so the run cannot show that something never happens.
    pub has_dropped_events: bool,
    undefined: Option<Undefined>,
    pub origins: Vec<FlawOrigin>,
    pub misuses: usize,
    is_spinning: bool,
    pub exact: Option<Box<ExactRun<'a>>>,
}

impl<'a> Machine<'a> {
    pub fn new(
        program: &'a Program,
        input: &'a RunInput,
        schedule: &'a Schedule,
        observer: &'a mut dyn Observer,
    ) -> Self {
        Self {
            program,
            input,
            schedule,
            observer,
            observed: 0,
            memory: Memory::new(&program.kernel.interface, input),
            threads: Vec::new(),
            statuses: Vec::new(),
            ready: VecDeque::new(),
            indices: FxHashMap::default(),
            current: 0,
            actors: 0,
            barriers: BarrierStates::default(),
            exchanges: Exchanges::default(),
            releases: Releases::default(),
            shared_streams: SharedStreams::default(),
            mbarriers: Mbarriers::default(),
            sizes: input.sizes.clone(),
            registers: 0,
            steps: 0,
            budget: schedule.steps,
            stall: None,
            has_dropped_events: false,
            undefined: None,
            origins: Vec::new(),
            misuses: 0,
            is_spinning: false,
            exact: None,
        }
    }

    pub fn run(&mut self) -> Run {
        for &ids in &self.schedule.threads {
            if let Some(index) = self.spawn(ids) {
                self.threads[index].is_observed = true;
            }
        }
        let mut yields = 0;
        while self.undefined.is_none()
            && (!self.ready.is_empty() || self.unblock_collectives() || self.unblock_polls() || self.unblock_barriers())
        {
            if self.steps >= self.budget {
                break;
            }
            let Some(index) = self.next_thread() else { continue };
            self.current = index;
            let before = self.steps;
            match self.take_turn() {
                Stop::Yield => {
                    self.ready.push_back(index);
                    self.steps += COST_OF_YIELD;
                    yields += 1;
                    self.is_spinning = yields >= PATIENCE;
                    if yields == PATIENCE {
                        self.schedule.threads.iter().for_each(|ids| drop(self.spawn_group(Scope::Cluster, *ids)));
                    }
                }
                Stop::Become(status) => self.settle(index, status),
            }
            spend((self.steps - before).div_ceil(limits::REPLAY_STEPS_PER_WORK));
        }
        self.report_stuck();
        Run { steps: self.steps, ending: self.ending() }
    }

    fn next_thread(&mut self) -> Option<usize> {
        let Delay::Warp(delayed) = self.schedule.delay else { return self.ready.pop_front() };
        let is_other = |index: &usize| self.input.geometry.leader(Scope::Warp, self.threads[*index].ids) != delayed;
        // Threads that only spin must not keep it waiting for ever.
        let next = self.ready.iter().position(is_other).filter(|_| !self.is_spinning).unwrap_or(0);
        self.ready.remove(next)
    }

    fn ending(&mut self) -> RunEnding {
        match (self.undefined.take(), self.stall.take()) {
            (Some(why), _) => RunEnding::LeftOut(why),
            (None, Some(reason)) => RunEnding::Stalled(reason),
            _ if self.statuses.contains(&ThreadStatus::Ready) => RunEnding::OutOfSteps,
            _ if self.statuses.iter().any(|it| matches!(it, ThreadStatus::AtBarrier | ThreadStatus::Polling)) => {
                RunEnding::Deadlocked
            }
            _ => RunEnding::Complete,
        }
    }

    fn settle(&mut self, index: usize, status: ThreadStatus) {
        self.statuses[index] = status;
        if matches!(status, ThreadStatus::Returned | ThreadStatus::Trapped | ThreadStatus::Stalled) {
            self.registers -= std::mem::take(&mut self.threads[index].registers).len();
        }
    }

    pub fn wake(&mut self, index: usize) {
        self.statuses[index] = ThreadStatus::Ready;
        self.ready.push_back(index);
    }

    fn spawn(&mut self, ids: ThreadIds) -> Option<usize> {
        if !self.indices.contains_key(&ids) && self.threads.len() < MOST_THREADS.max(self.schedule.threads.len()) {
            self.indices.insert(ids, self.threads.len());
            self.ready.push_back(self.threads.len());
            self.statuses.push(ThreadStatus::Ready);
            let actor = self.new_actor();
            self.threads.push(Thread { ids, actor, time: 1, ..Thread::default() });
        }
        self.indices.get(&ids).copied()
    }

    /// `None` if that is too many threads.
    pub fn spawn_group(&mut self, scope: Scope, ids: ThreadIds) -> Option<Vec<usize>> {
        self.input.geometry.group(scope, ids).nth(MOST_THREADS).is_none().then_some(())?;
        self.input.geometry.group(scope, ids).map(|member| self.spawn(member)).collect()
    }

    /// `None` if it has not been started.
    pub fn status_of(&self, ids: ThreadIds) -> Option<ThreadStatus> {
        self.indices.get(&ids).map(|index| self.statuses[*index])
    }

    pub fn new_actor(&mut self) -> usize {
        self.actors += 1;
        self.actors - 1
    }

    pub fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.current]
    }

    pub fn ids(&self) -> ThreadIds {
        self.threads[self.current].ids
    }

    pub fn bits(&self, value: Value) -> u32 {
        self.program.kernel.type_of(value).bits()
    }

    pub fn get(&self, value: Value) -> Cell {
        self.threads[self.current].get(value)
    }

    pub fn set(&mut self, value: Value, cell: Cell) {
        let cell = Cell { bits: cell.bits & mask(self.bits(value)), ..cell };
        let is_leaf = self.program.offsets.is_narrow_offset(value) && self.program.offsets.is_leaf(value);
        self.threads[self.current].registers[value.index()] = if is_leaf { self.widened(value, cell) } else { cell };
    }

    pub fn stall(&mut self, reason: impl FnOnce() -> String) -> Stop {
        self.stall.get_or_insert_with(reason);
        Stop::Become(ThreadStatus::Stalled)
    }

    pub fn leave_out(&mut self, why: Undefined) -> Stop {
        self.undefined.get_or_insert(why);
        Stop::Become(ThreadStatus::Stalled)
    }

    /// A value on which the path depends, or anything else about an event but its pointer.
    pub fn decisive(&mut self, value: Value, at: &Location) -> StepOutcome<Cell> {
        self.check_use(self.get(value), Purpose::Condition, at)?;
        self.usable(value, at)
    }

    /// The value, if the thread can go on with it.
    pub fn usable(&mut self, value: Value, at: &Location) -> StepOutcome<Cell> {
        let cell = self.get(value);
        if cell.definedness == Definedness::Poison {
            return Err(self.leave_out(Undefined::Poison));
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
        let end = self.budget.min(self.steps + TURN);
        while self.steps < end {
            self.steps += 1;
            if let Err(stop) = self.step() {
                return stop;
            }
        }
        Stop::Yield
    }

    fn step(&mut self) -> StepOutcome {
        let pc = self.thread().pc;
        if self.thread().speculation.meets_at(pc) {
            self.resume();
        }
        self.thread().pc += 1;
        let is_speculating = self.thread().speculation.is_active();
        match self.program.code[pc] {
            Code::Do(instruction) if self.exact.is_some() => return self.execute_exactly(instruction),
            Code::Do(instruction) => return self.execute(instruction),
            Code::Branch { condition, bypass: Some(bypass), at, .. }
                if self.get(condition).definedness == Definedness::Unknown =>
            {
                self.check_use(self.get(condition), Purpose::Condition, at)?;
                bypass.results.iter().for_each(|result| self.set(*result, Cell::UNKNOWN));
                self.thread().loops.truncate(bypass.depth);
                self.thread().pc = bypass.to;
            }
            Code::Branch { condition, otherwise, .. } if self.exact.is_some() => {
                let truth = self.get(condition).known();
                if truth != Some(1) {
                    let depth = self.thread().loops.len();
                    self.defer(pc, otherwise, depth, &[], &[]);
                }
                if truth == Some(0) {
                    self.resume();
                }
            }
            Code::Jump { to, depth, receivers, values } if is_speculating => {
                self.defer(pc, to, depth, receivers, values);
                self.resume();
            }
            Code::Return if is_speculating => {
                self.defer(pc, self.program.code.len() - 1, 0, &[], &[]);
                self.resume();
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
            Code::Enter { repeat, .. } => {
                self.assign(&repeat.parameters, &repeat.initial);
                self.thread().loops.push((pc, 0));
                self.thread().speculation.enter_loop(pc + 1);
            }
            Code::Element { index, count, is_first, start, end, at } => {
                let next = if is_first { 0 } else { self.get(index).bits + 1 };
                let goes_on = next < self.decisive(count, at)?.bits;
                self.set(index, Cell::of(next));
                let started_at = if is_first { Some(self.steps) } else { self.thread().each_started_at };
                self.thread().each_started_at = started_at.filter(|_| goes_on);
                (self.thread().element, self.thread().pc) = if goes_on { (Some(next), start) } else { (None, end) };
            }
            Code::Return => return Err(Stop::Become(ThreadStatus::Returned)),
        }
        Ok(())
    }

    fn assign(&mut self, receivers: &[Value], values: &[Value]) {
        let cells: SmallVec<[Cell; 8]> = values.iter().map(|value| self.get(*value)).collect();
        receivers.iter().zip(cells).for_each(|(receiver, cell)| self.set(*receiver, cell));
    }

    fn execute(&mut self, instruction: &'a Instruction) -> StepOutcome {
        let sites = instruction.sites;
        let results = &instruction.results[..];
        let at = &instruction.location;
        match &instruction.action {
            Action::Compute(op, operands) => {
                let cell = self.compute(op, operands, results[0]);
                let cell = Cell { bits: cell.bits & mask(self.bits(results[0])), ..cell };
                let cell = self.taint_result(op, operands, results[0], cell, at);
                self.set(results[0], cell);
            }
            Action::Load(access) => self.load(access, results, sites[SiteRole::Main], at)?,
            Action::Store(access, values) => self.store(access, values, sites[SiteRole::Main], at)?,
            Action::Update(access, update, operands) => {
                self.update(access, *update, operands, results, sites[SiteRole::Main], at)?
            }
            Action::Transfer(transfer) => self.transfer(transfer, sites, at)?,
            Action::Commit(queue) => self.commit(*queue),
            Action::Wait(wait) => self.wait(*wait, at)?,
            Action::Barrier(barrier) => self.barrier(barrier, sites[SiteRole::Main], at)?,
            Action::Fence(atomicity, spaces) => self.fence(*atomicity, *spaces),
            Action::Mbarrier(address, signal) => {
                let object = self.object_access(*address, *signal);
                if let Some(event) = self.access_mbarrier(object, sites, at)? {
                    self.emit(event);
                }
                self.operate_mbarrier(*address, *signal, results, at)?;
            }
            Action::Collective(collective) => self.collective(collective, results[0], at)?,
            Action::Size(buffer, size) => {
                self.sizes[buffer.index()] =
                    self.sizes[buffer.index()].or(self.get(*size).known().map(|size| (size as i64).into()));
            }
            Action::Each { .. } | Action::Watch(_) => {}
            Action::Assume(condition) => {
                if self.usable(*condition, at)?.bits == 0 {
                    return Err(self.leave_out(Undefined::BrokenPromise(at.clone())));
                }
            }
            Action::Assert(condition) => {
                let fails = self.decisive(*condition, at)?.bits == 0;
                if let Some(event) = self.event(sites[SiteRole::Main], fails) {
                    self.emit(TraceEvent { fails, ..event });
                }
                if fails {
                    return Err(Stop::Become(ThreadStatus::Trapped));
                }
            }
            Action::Unsupported(name) => return Err(self.stall(|| format!("{name} is not modelled"))),
        }
        Ok(())
    }

    /// An event of the current thread, for the caller to fill in and [`Self::emit`]. `None` if it is not wanted.
    pub fn event(&mut self, site: Site, is_fault: bool) -> Option<TraceEvent> {
        let thread = Some(&self.threads[self.current]).filter(|thread| thread.is_observed)?;
        let upcoming = Upcoming { ids: thread.ids, site, loops: &thread.loops, element: thread.element, is_fault };
        match self.observer.interest(&upcoming) {
            Interest::None => return None,
            // Whether a barrier is missed shows only when no thread can go on.
            Interest::Last if self.program.kernel.site(site).kind != SiteKind::Barrier => self.wind_down(),
            Interest::Last | Interest::Wanted => {}
        }
        Some(self.bare_event(site))
    }

    /// Lets the run end soon.
    pub fn wind_down(&mut self) {
        self.budget = self.budget.min(self.steps + AFTERMATH);
    }

    pub fn end_now(&mut self) {
        self.budget = 0;
    }

    pub fn bare_event(&self, site: Site) -> TraceEvent {
        let thread = &self.threads[self.current];
        let frame = |&(start, counter): &(usize, u64)| {
            let parameters = self.program.loop_at(start).into_iter().flat_map(|repeat| &repeat.parameters);
            LoopFrame {
                start: Some(start),
                counter,
                values: parameters.map(|parameter| thread.registers[parameter.index()].known()).collect(),
            }
        };
        TraceEvent {
            site,
            ids: thread.ids,
            loops: thread.loops.iter().map(frame).collect(),
            element: thread.element,
            phase: thread.phase,
            scope: None,
            access: None,
            fails: false,
            missing: None,
            is_pending: false,
            misuse: None,
            is_asynchronous: false,
            handshakes: thread.handshakes.clone(),
            step: self.steps,
            stamp: Stamp {
                actor: thread.actor,
                time: thread.time,
                clocks: thread.clocks.clone(),
                space: None,
                proxy: Default::default(),
            },
        }
    }

    /// Gives its index among the events observed.
    pub fn emit(&mut self, event: TraceEvent) -> usize {
        spend(limits::WORK_PER_EVENT);
        self.observer.observe(event);
        self.observed += 1;
        self.observed - 1
    }
}
