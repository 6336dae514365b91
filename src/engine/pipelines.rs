//! The steps for kernels that synchronise by barrier objects, counted barriers or the async proxy.

use std::sync::Arc;

use super::goal::Goal;
use super::refute::{self, fixed_input};
use super::strategy::StepResult;
use super::{Decision, Engine, Unknown, UnknownReason, lock};
use crate::budget::{Budget, Stage, exempt, limits, spend, timed};
use crate::ir::{Action, Barrier, Flaw, Members, Space};
use crate::model::Kernel;
use crate::pipeline::{self, Exploration, Halt};
use crate::question::{Field, Question};
use crate::replay::ExactFindings;
use crate::solve::Effort;

const MOST_THREADS: u32 = 4096;

/// An exploration, and the steps that it was allowed.
pub(super) type KeptExploration = (Arc<Exploration>, u64);

/// Whether a thread can wait in a way that `deadlock` is about.
fn can_deadlock(kernel: &Kernel) -> bool {
    let waits = |it: &Action| {
        matches!(it, Action::Mbarrier(..) | Action::Barrier(Barrier { members: Members::Named { .. }, .. }))
    };
    kernel.find_instruction(|it| waits(&it.action)).is_some()
}

fn is_pipeline(kernel: &Kernel) -> bool {
    let is_telling = |action: &Action| match action {
        Action::Barrier(Barrier { members: Members::Named { count, .. }, .. }) => count.is_some(),
        Action::Transfer(transfer) => transfer.is_proxied,
        _ => matches!(action, Action::Mbarrier(..)),
    };
    kernel.find_instruction(|it| is_telling(&it.action)).is_some()
}

pub(super) fn asks_for_deadlock(engine: &Engine, question: &Question) -> bool {
    question.flaws().contains(Flaw::Stuck) && can_deadlock(engine.kernel())
}

fn has_fixed_shape(engine: &Engine) -> bool {
    let geometry = &engine.launch.geometry;
    let threads = geometry.threads_per_block() * geometry.blocks_per_cluster();
    threads.constant().is_some_and(|threads| threads <= MOST_THREADS.into())
}

pub(super) fn can_explore(engine: &Engine, goal: &Goal) -> bool {
    let question = goal.question();
    let is_served = engine.asks_for_race(question) || question.reads(Field::Missed) || question.reads(Field::Extent);
    has_fixed_shape(engine) && (asks_for_deadlock(engine, question) || is_served && is_pipeline(engine.kernel()))
}

pub(super) fn can_delay(engine: &Engine, goal: &Goal) -> bool {
    let is_open = |it: &ExactFindings| {
        engine
            .kernel
            .interface
            .buffer_ids()
            .any(|id| it.may_race[id.index()] && engine.kernel.interface.buffer(id).space == Space::Shared)
    };
    let findings = engine.explored();
    let findings = findings.as_ref().and_then(|it| it.findings.as_ref().ok());
    match asks_for_deadlock(engine, goal.question()) {
        true => findings.is_none_or(|it| it.may_deadlock),
        false => engine.asks_for_race(goal.question()) && is_pipeline(engine.kernel()) && findings.is_none_or(is_open),
    }
}

pub(super) fn is_unexplored(engine: &Engine) -> bool {
    has_fixed_shape(engine) && engine.explored().is_none()
}

impl Engine {
    fn explored(&self) -> Option<Arc<Exploration>> {
        lock(&self.exploration).as_ref().map(|(exploration, _)| exploration.clone())
    }

    /// Each question that asks pays the same, whichever of them did the work.
    fn explore(&self, most_steps: u64) -> Option<Arc<Exploration>> {
        let kept = lock(&self.exploration).clone();
        let (exploration, steps) = kept.unwrap_or_else(|| {
            let geometry = fixed_input(self).geometry;
            let (exploration, steps) = exempt(|| {
                timed(Stage::Replay, || pipeline::explore(&self.kernel, &self.launch, &geometry, most_steps))
            });
            (Arc::new(exploration), steps)
        });
        spend(steps.min(most_steps) / limits::REPLAY_STEPS_PER_WORK);
        let is_whole = steps <= most_steps && !matches!(exploration.findings, Err(Halt::OutOfWork));
        (is_whole || most_steps >= limits::EXPLORATION_STEPS)
            .then(|| lock(&self.exploration).insert((exploration, steps)).0.clone())
    }
}

pub(super) fn explore(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    let steps = budget.left().saturating_mul(limits::REPLAY_STEPS_PER_WORK).min(limits::EXPLORATION_STEPS);
    let Some(exploration) = engine.explore(steps) else { return StepResult::OutOfWork };
    let Ok(findings) = &exploration.findings else { return StepResult::Open };
    // A summary forgets nothing at a barrier object, so race freedom that rests on one must not serve it as a lemma.
    let has_irregular_barriers = findings.has_irregular_barriers || engine.asks_for_race(goal.question());
    goal.adopt(engine, Arc::new(ExactFindings { has_irregular_barriers, ..findings.clone() }));
    if can_delay(engine, goal) {
        return StepResult::Open;
    }
    goal.attempt(engine, goal.precision()).advance(engine, Effort::Algebra, Budget::of(limits::SECOND / 4)).or_open()
}

pub(super) fn delay(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    let suspicions = engine.explored().map(|it| it.suspicions.clone()).unwrap_or_default();
    match refute::under_delays(engine, goal.question(), &suspicions, budget) {
        Some(counterexample) => StepResult::Decided(Decision::Refuted(Arc::new(counterexample))),
        None if budget.is_spent() => StepResult::OutOfWork,
        None => StepResult::Open,
    }
}

/// Why the exploration gave nothing, of a question that needs it.
pub(super) fn obstacle(engine: &Engine, question: &Question) -> Option<Unknown> {
    let is_deadlock = asks_for_deadlock(engine, question);
    if !(is_deadlock || engine.asks_for_race(question) && is_pipeline(engine.kernel())) {
        return None;
    } else if !has_fixed_shape(engine) {
        return Some(UnknownReason::FreeBlock.into());
    }
    match engine.explored().as_ref().map(|it| &it.findings) {
        Some(Err(Halt::At(doubt, at))) => Some(Unknown::at(UnknownReason::Pipeline(*doubt), at)),
        Some(Err(Halt::OutOfWork)) | None => Some(UnknownReason::NoPeriod.into()),
        Some(Ok(findings)) => (is_deadlock && findings.may_deadlock).then(|| UnknownReason::MayDeadlock.into()),
    }
}

/// No obligation stands for a thread that is stuck, so a proof needs this besides.
pub(super) fn rule_out_deadlock(engine: &Engine, question: &Question) -> Result<(), Unknown> {
    obstacle(engine, question).filter(|_| asks_for_deadlock(engine, question)).map_or(Ok(()), Err)
}
