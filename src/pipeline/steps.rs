//! Runs one thread until it waits, ends, or needs a test decided.

use std::collections::{BTreeSet, VecDeque};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::accesses::AccessTable;
use super::objects::Signals;
use super::plan::{BranchRegion, SlicePlan};
use super::state::{Activity, BlockState, ThreadControl};
use super::values::{Numeral, ThreadValue};
use super::{Doubt, Halt, Suspicion};
use crate::analysis::Analysis;
use crate::ir::*;
use crate::launch::{Geometry, SymbolicLaunch, ThreadIds};
use crate::replay::{Code, ExactFindings, Program};
use crate::solve::FactBase;
use crate::summary::Word;
use crate::term::{Bounds, Interval, Role, SymbolName, Term};

/// After this many iterations whose tests were all settled, a loop is searched for a period too.
const MOST_LAPS: u32 = 40;
/// Of tests that are taken both ways, one inside another.
const MOST_NESTING: usize = 80;
const MOST_SUSPICIONS: usize = 3;

pub struct Explorer<'a> {
    pub program: &'a Program<'a>,
    pub plan: &'a SlicePlan<'a>,
    pub analysis: &'a Analysis,
    pub launch: &'a SymbolicLaunch,
    /// Of one cluster.
    pub geometry: Geometry,
    pub ids: Vec<ThreadIds>,
    pub state: BlockState,
    /// What the launch and the state's facts say.
    pub bounds: FactBase,
    /// Sums that they make 0.
    pub zeros: Vec<Term>,
    pub ready: VecDeque<usize>,
    pub current: usize,
    /// The current thread's pure values, each with the version of its roots from which it was computed.
    pub computed: Vec<(u64, ThreadValue)>,
    /// That outside an `each`, and that inside one.
    pub versions: [u64; 2],
    /// Most threads do the same to the same terms.
    pub symbolic: FxHashMap<(Value, SmallVec<[ThreadValue; 3]>), Numeral>,
    /// The numbers and the terms of the launch that values are compared with.
    pub thresholds: BTreeSet<i128>,
    pub limits: IndexSet<Term>,
    pub accesses: AccessTable,
    pub signals: Signals,
    pub findings: ExactFindings,
    pub suspicions: Vec<Suspicion>,
    /// Since the state was taken from the agenda.
    pub has_moved: bool,
    pub steps: u64,
    pub most_steps: u64,
}

/// Why a thread does not go on.
pub enum Suspension {
    Becomes(Activity),
    /// The instruction has had no effect, and is to be tried again in each case.
    Undecided(Term),
    Halts(Halt),
}

pub type Stepped<T = ()> = Result<T, Suspension>;

impl Explorer<'_> {
    pub fn thread(&mut self) -> &mut ThreadControl {
        &mut self.state.control.threads[self.current]
    }

    pub fn switch_to(&mut self, thread: usize) {
        self.current = thread;
        self.versions = [self.versions[1] + 1; 2];
    }

    pub fn resume(&mut self, thread: usize, pc: usize) {
        let control = &mut self.state.control.threads[thread];
        (control.activity, control.pc) = (Activity::Running, pc);
        self.ready.push_back(thread);
    }

    pub fn set(&mut self, root: Value, datum: ThreadValue) {
        if let Some(slot) = self.plan.slots[root.index()] {
            self.state.roots[self.current][slot] = datum;
            self.switch_to(self.current);
        }
    }

    pub fn suspect(&mut self, other: Option<usize>) {
        if self.suspicions.len() < MOST_SUSPICIONS && self.suspicions.iter().all(|it| it.facts != self.state.facts) {
            let threads = other.into_iter().chain([self.current]).map(|thread| self.ids[thread]).collect();
            self.suspicions.push(Suspicion { facts: self.state.facts.clone(), threads });
        }
    }

    pub fn doubt(&mut self, doubt: Doubt) -> Suspension {
        self.suspect(None);
        let location = match self.program.code[self.state.control.threads[self.current].pc] {
            Code::Do(instruction) => &instruction.location,
            Code::Branch { at, .. } | Code::Element { at, .. } => at,
            _ => &self.program.kernel.interface.location,
        };
        Suspension::Halts(Halt::At(doubt, location.clone()))
    }

    /// Until no thread can go on.
    pub fn run(&mut self) -> Stepped {
        while let Some(thread) = self.ready.pop_front() {
            self.switch_to(thread);
            let mut has_moved = false;
            let suspension = loop {
                match self.step(0) {
                    Ok(()) => has_moved = true,
                    Err(suspension) => break suspension,
                }
            };
            has_moved |= matches!(suspension, Suspension::Becomes(_));
            self.has_moved |= has_moved;
            self.state.has_had_turn[thread] |= has_moved;
            match suspension {
                Suspension::Becomes(Activity::Running) => {}
                Suspension::Becomes(activity) => {
                    self.thread().activity = activity;
                    self.state.paused.extend((activity == Activity::Paused).then_some((thread, None)));
                }
                Suspension::Undecided(condition) => {
                    (self.thread().activity, self.state.laps[thread]) = (Activity::Paused, 0);
                    self.state.paused.push_back((thread, Some(condition)));
                }
                halt @ Suspension::Halts(_) => return Err(halt),
            }
        }
        Ok(())
    }

    /// `nesting` counts the tests around it that are taken both ways.
    fn step(&mut self, nesting: usize) -> Stepped {
        self.steps += 1;
        if self.steps > self.most_steps {
            return Err(Suspension::Halts(Halt::OutOfWork));
        }
        let plan = self.plan;
        let pc = self.thread().pc;
        self.thread().pc = match self.program.code[pc] {
            _ if let Some(region) = plan.regions[pc].as_ref().filter(|_| !plan.matters[pc]) => region.end,
            Code::Do(Instruction { action: Action::Collective(_), .. }) if nesting > 0 => pc + 1,
            Code::Do(instruction) if plan.matters[pc] => {
                self.execute(instruction)?;
                pc + 1
            }
            Code::Do(_) => plan.next[pc],
            Code::Branch { condition, otherwise, .. } => self.branch(condition, [otherwise, pc + 1], nesting)?,
            Code::Jump { to, receivers, values, .. } if to <= pc && nesting == 0 => {
                self.assign(receivers, values, false);
                self.state.laps[self.current] += 1;
                if self.state.laps[self.current] > MOST_LAPS && plan.synchronising_loops.contains(&to) {
                    self.thread().pc = to;
                    return Err(Suspension::Becomes(Activity::Paused));
                }
                to
            }
            Code::Jump { to, receivers, values, .. } => {
                self.assign(receivers, values, to > pc);
                to
            }
            Code::Enter { repeat, .. } => {
                self.assign(&repeat.parameters, &repeat.initial, false);
                pc + 1
            }
            Code::Element { index, count, is_first, start, end, .. } => {
                let next = if is_first { 0 } else { self.demand(index)? + 1 };
                let goes_on = next < self.demand(count)?;
                if let Some(slot) = plan.slots[index.index()] {
                    self.state.roots[self.current][slot] =
                        if goes_on { ThreadValue::of(next) } else { ThreadValue::default() };
                    self.versions[1] += 1;
                }
                if goes_on { start } else { end }
            }
            Code::Return if nesting > 0 && pc + 1 < self.program.code.len() => self.program.code.len() - 1,
            Code::Return => {
                self.thread().pc = self.program.code.len() - 1;
                self.leave_warp();
                return Err(Suspension::Becomes(Activity::Ended));
            }
        };
        Ok(())
    }

    fn branch(&mut self, condition: Value, sides: [usize; 2], nesting: usize) -> Stepped<usize> {
        let region = self.plan.regions[self.state.control.threads[self.current].pc].as_ref();
        let region = region.expect("each branch has a region");
        match self.get(condition).number {
            Numeral::Known(truth) => Ok(sides[truth as usize]),
            Numeral::Symbolic(term) => {
                let test = Word::new(1, term).term;
                let is_given =
                    |side: &Term| side.conjuncts().iter().all(|it| self.state.facts.conjuncts().contains(it));
                match [!&test, test.clone()].iter().position(is_given) {
                    Some(truth) => Ok(sides[truth]),
                    None if nesting == 0 && (region.synchronises || !region.assigned.is_empty()) => {
                        Err(Suspension::Undecided(test))
                    }
                    None => self.take_both(region, sides, nesting),
                }
            }
            Numeral::Unknown => self.take_both(region, sides, nesting),
        }
    }

    /// With no synchronisation on either side, that only adds accesses.
    fn take_both(&mut self, region: &BranchRegion, sides: [usize; 2], nesting: usize) -> Stepped<usize> {
        if region.synchronises || nesting >= MOST_NESTING {
            return Err(self.doubt(Doubt::UnknownValue));
        }
        // Lanes that may wait for each other in there are not followed.
        self.findings.may_deadlock |= region.has_masks;
        let roots = self.state.roots[self.current].clone();
        for side in sides.into_iter().filter(|_| region.touches_shared) {
            self.thread().pc = side;
            while self.thread().pc != region.end {
                if !region.contains(self.thread().pc) {
                    return Err(self.doubt(Doubt::UnknownValue));
                }
                match self.step(nesting + 1) {
                    // A thread that paused here would go on with this side alone.
                    Err(Suspension::Undecided(_)) => return Err(self.doubt(Doubt::UnknownValue)),
                    result => result?,
                }
            }
            self.state.roots[self.current].clone_from(&roots);
            self.switch_to(self.current);
        }
        region.assigned.iter().for_each(|slot| self.state.roots[self.current][*slot] = ThreadValue::default());
        self.switch_to(self.current);
        Ok(region.end)
    }

    fn assign(&mut self, receivers: &[Value], values: &[Value], is_forward: bool) {
        let plan = self.plan;
        let needed = receivers.iter().zip(values).filter(|(receiver, _)| plan.slots[receiver.index()].is_some());
        let data: SmallVec<[_; 4]> = needed.map(|(receiver, value)| (*receiver, self.get(*value))).collect();
        for (receiver, mut datum) in data {
            if let (Numeral::Symbolic(term), true) = (&datum.number, is_forward) {
                datum.number = Numeral::of_term(self.by_counters(term), self.bits(receiver), &self.bounds);
            }
            self.set(receiver, datum);
        }
    }

    /// A compiler leaves a loop with its limit in place of its counter. The test for the exit turns that back.
    pub fn by_counters(&self, term: &Term) -> Term {
        self.zeros.iter().fold(term.clone(), |term, zero| {
            let mut limits = zero.monomials().filter(|(part, scale)| scale.abs() == 1 && !part.mentions(Role::Carried));
            limits.next().map_or(term.clone(), |(limit, scale)| &term - zero * (scale * term.coefficient(limit)))
        })
    }

    fn execute(&mut self, Instruction { action, results, sites, .. }: &Instruction) -> Stepped {
        let size = |values: &[Value]| values.iter().map(|value| self.program.kernel.type_of(*value).bytes()).sum();
        match action {
            Action::Load(access) => {
                self.touch_now(access, Numeral::Known(size(results)), Direction::Read, sites[SiteRole::Main])?;
                self.load(access, results);
                return Ok(());
            }
            Action::Store(access, values) => {
                self.touch_now(access, Numeral::Known(size(values)), Direction::Write, sites[SiteRole::Main])?
            }
            Action::Update(access, _, operands) => {
                let bytes = size(if results.is_empty() { &operands[..1] } else { results });
                self.touch_now(access, Numeral::Known(bytes), Direction::ReadWrite, sites[SiteRole::Main])?;
            }
            Action::Transfer(transfer) => self.transfer(transfer, *sites)?,
            Action::Commit(queue) => self.commit(*queue),
            Action::Wait(wait) => self.wait(*wait)?,
            Action::Barrier(barrier) => self.barrier(barrier)?,
            Action::Mbarrier(address, signal) => {
                return self.operate(*address, *signal, results, sites[SiteRole::Mbarrier]);
            }
            Action::Collective(collective)
                if collective.lanes.is_some() || matches!(collective.kind, CollectiveKind::Shuffle(_)) =>
            {
                return self.collect(collective, results[0]);
            }
            Action::Collective(_) => {}
            _ => return Err(self.doubt(Doubt::Operation)),
        }
        results.iter().for_each(|result| self.set(*result, ThreadValue::default()));
        Ok(())
    }

    /// Memory that the launch does not write is a function of the offset, and all other memory is unknown.
    fn load(&mut self, access: &Access, results: &[Value]) {
        if results.iter().all(|result| self.plan.slots[result.index()].is_none()) {
            return;
        }
        let pointer = self.get(access.pointer);
        let is_steady = |buffer: &BufferId| {
            matches!(self.program.kernel.interface.buffer(*buffer).space, Space::Global | Space::Constant)
                && !self.analysis.is_written(*buffer)
                && !self.analysis.distances.may_leave(access.pointer, *buffer)
                && (access.mask, access.texel, access.atomic) == (None, None, None)
        };
        let mut place = pointer.base.map(|base| base.0).filter(is_steady).zip(pointer.number.term(64));
        for &result in results {
            let bits = self.bits(result);
            let ty = self.program.kernel.type_of(result);
            let contents = place.as_ref().filter(|_| ty != Type::Pointer && bits > 1).map(|(buffer, offset)| {
                let name = SymbolName::InitialContents { buffer: *buffer, bytes: ty.bytes() as u8 };
                Term::function(name, Interval::signed(bits), std::slice::from_ref(offset))
            });
            self.set(result, contents.map_or(Numeral::Unknown, Numeral::Symbolic).into());
            place = place.map(|(buffer, offset)| (buffer, offset + i128::from(ty.bytes())));
        }
    }

    /// The least and the greatest that a number can be, read as signed.
    pub fn range_of(&self, number: &Numeral, bits: u32) -> Option<(i64, i64)> {
        let range = match number {
            Numeral::Known(value) => return Some([sign_extend(value & mask(bits), bits); 2].into()),
            Numeral::Symbolic(term) => self.bounds.range(&term.wrap_within(bits, &self.bounds)),
            Numeral::Unknown => return None,
        };
        Some((range.low.try_into().ok()?, range.high.try_into().ok()?))
    }
}
