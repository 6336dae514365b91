//! A run of every thread in which the data is unknown, so that what it finds is true of every input and schedule.
//!
//! Claim: if the run ends, then in every execution each thread makes only accesses that it made here, passes the same
//! barriers with the same partners, and fails only assertions that it may have failed here.
//!
//! Why: a value is known here only if it is the same in every execution. Ids, constants and fixed arguments are. So is
//! what a load finds in private memory, or in shared memory on which no two threads race, by induction on the first
//! race. Each other value is unknown, and a branch on one is taken both ways (`speculation`). Only barriers give order,
//! and the run stops short at one whose partners could depend on the schedule.

mod accesses;
mod detector;
mod speculation;
mod values;

pub use self::speculation::Speculation;

use self::detector::RaceDetector;
use super::machine::{Machine, StepOutcome, Stop};
use super::memory::Cell;
use super::{Blind, Program, RunEnding, RunInput, Schedule};
use crate::analysis::{Analysis, BufferSet};
use crate::budget::{Stage, timed};
use crate::ir::{Action, Barrier, BufferId, Completion, Flaws, Instruction, Scope, SiteRole};
use crate::launch::ThreadIds;
use crate::term::Interval;

/// What an exact run does not know of its input, and what it is told of the kernel.
pub struct ExactSetting<'a> {
    /// For each parameter, and for each axis of the grid, whether the input's value is the only one.
    pub fixed_arguments: Vec<bool>,
    pub fixed_grid: [bool; 3],
    /// Every block runs. Otherwise one stands for all, and does not know its id.
    pub is_whole_launch: bool,
    pub analysis: &'a Analysis,
    /// For each site, the buffers that it may touch.
    pub targets: Vec<BufferSet>,
}

/// What is true of every execution.
#[derive(Clone)]
pub struct ExactFindings {
    pub is_whole_launch: bool,
    /// For each buffer, whether two threads that ran may race on it.
    pub may_race: Vec<bool>,
    /// For each site: the offsets of its accesses, and whether its assertion may fail.
    pub offsets: Vec<Option<Interval>>,
    pub may_fail: Vec<bool>,
    /// For each site of a barrier, whether a thread may miss it.
    pub may_be_missed: Vec<bool>,
    pub may_deadlock: bool,
    /// The rest holds if the warps of a warpgroup leave each wait for their products together.
    pub joins_warpgroups: bool,
    /// Some threads may have ended before a barrier. The rest holds if all of a block then do.
    pub needs_convergence: bool,
    /// Threads met at different sites, or not all at once.
    pub has_irregular_barriers: bool,
}

pub(super) struct ExactRun<'a> {
    setting: &'a ExactSetting<'a>,
    pub findings: ExactFindings,
    detector: RaceDetector,
    /// For each buffer: whether its loads give what memory holds, and whether one has given a known value.
    is_trusted: Vec<bool>,
    was_believed: Vec<bool>,
}

/// It starts again without the memory on which it relied and found a race.
pub fn run_exactly(
    program: &Program,
    input: &RunInput,
    setting: &ExactSetting,
    steps: u64,
) -> Result<ExactFindings, RunEnding> {
    let scope = if setting.is_whole_launch { Scope::Device } else { Scope::Block };
    let threads = input.geometry.group(scope, ThreadIds::default()).collect();
    let schedule = Schedule::of(threads, Flaws::NONE, steps);
    let mut is_trusted = vec![true; program.kernel.interface.buffers.len()];
    loop {
        let mut blind = Blind;
        let mut machine = Machine::new(program, input, &schedule, &mut blind);
        machine.become_exact(ExactRun::new(program, setting, is_trusted.clone()));
        let ending = timed(Stage::Replay, || machine.run()).ending;
        let ExactRun { findings, was_believed, .. } = *machine.exact.take().expect("the run is exact");
        if was_believed.iter().zip(&findings.may_race).all(|(believed, may_race)| !(believed & may_race)) {
            return if ending == RunEnding::Complete { Ok(findings) } else { Err(ending) };
        }
        is_trusted.iter_mut().zip(findings.may_race).for_each(|(is_trusted, may_race)| *is_trusted &= !may_race);
    }
}

impl<'a> ExactRun<'a> {
    fn new(program: &Program, setting: &'a ExactSetting, is_trusted: Vec<bool>) -> Self {
        let sites = program.kernel.sites.len();
        let findings = ExactFindings {
            is_whole_launch: setting.is_whole_launch,
            may_race: vec![false; is_trusted.len()],
            offsets: vec![None; sites],
            may_fail: vec![false; sites],
            may_be_missed: vec![false; sites],
            may_deadlock: false,
            joins_warpgroups: false,
            needs_convergence: false,
            has_irregular_barriers: false,
        };
        Self {
            setting,
            findings,
            detector: RaceDetector::default(),
            was_believed: vec![false; is_trusted.len()],
            is_trusted,
        }
    }

    fn give_up_on(&mut self, buffer: BufferId) {
        self.findings.may_race[buffer.index()] = true;
    }
}

impl<'a> Machine<'a> {
    fn become_exact(&mut self, run: ExactRun<'a>) {
        self.exact = Some(Box::new(run));
        self.memory.starts_unknown = true;
    }

    pub(super) fn exact(&mut self) -> &mut ExactRun<'a> {
        self.exact.as_mut().expect("the run is exact")
    }

    /// Ends the run, with no findings.
    pub(super) fn abandon(&mut self, reason: &str) -> Stop {
        self.end_now();
        self.stall(|| reason.to_owned())
    }

    pub(super) fn execute_exactly(&mut self, instruction: &'a Instruction) -> StepOutcome {
        let Instruction { results, action, sites, location, .. } = instruction;
        match action {
            Action::Compute(op, operands) => {
                if self.exact().setting.analysis.relevance.needs(results[0]) {
                    let cell = self.compute_exactly(op, operands, results[0]);
                    self.set(results[0], cell);
                }
            }
            Action::Load(access) => self.load_exactly(access, results, sites[SiteRole::Main])?,
            Action::Store(access, values) => self.store_exactly(access, values, sites[SiteRole::Main])?,
            Action::Update(access, _, operands) => {
                let shape = if results.is_empty() { &operands[..1] } else { results };
                self.overwrite_exactly(access, Some(self.total_bytes(shape)), sites[SiteRole::Main])?;
                results.iter().for_each(|result| self.set(*result, Cell::UNKNOWN));
            }
            Action::Transfer(transfer) if transfer.completion == Completion::Now => {
                self.copy_exactly(transfer, *sites)?
            }
            Action::Collective(_) => self.set(results[0], Cell::UNKNOWN),
            Action::Barrier(barrier) => {
                self.commit_to(barrier)?;
                self.barrier(barrier, sites[SiteRole::Main], location)?;
            }
            Action::Assert(condition) => {
                let may_fail = self.get(*condition).known() != Some(1);
                self.exact().findings.may_fail[sites[SiteRole::Main].index()] |= may_fail;
            }
            // Going on where a thread would not only adds events.
            Action::Assume(_) | Action::Fence(..) | Action::Commit(_) | Action::Wait(_) => {}
            Action::Size(..) | Action::Each { .. } | Action::Watch(_) => {}
            Action::Transfer(_) | Action::Mbarrier(..) | Action::Unsupported(_) => {
                return Err(self.abandon("an operation is not modelled"));
            }
        }
        Ok(())
    }

    /// A thread must be sure to get to a barrier, unless its only other way is out and its whole block would take that.
    fn commit_to(&mut self, barrier: &Barrier) -> StepOutcome {
        if barrier.scope > Scope::Block {
            return Err(self.abandon("a barrier is wider than a block"));
        }
        if self.thread().speculation.is_active() {
            if !barrier.is_for_whole_block() || self.input.allows_exits || !self.drop_exits() {
                return Err(self.abandon("a barrier depends on data"));
            }
            // A run that takes all threads to meet cannot show that they do.
            let findings = &mut self.exact().findings;
            if !std::mem::replace(&mut findings.needs_convergence, true) {
                findings.may_deadlock = true;
                findings.may_be_missed.fill(true);
            }
        }
        Ok(())
    }
}
