//! The exact fallback: where the block is fixed, replay runs every thread on unknown data. What that finds settles some
//! of the obligations, and the prover goes on with the rest.

use std::sync::Arc;

use super::Engine;
use super::goal::Goal;
use super::refute::fixed_input;
use super::strategy::StepResult;
use crate::analysis::{Analysis, BufferSet, Criterion, PointsTo};
use crate::budget::{Budget, limits};
use crate::launch::Geometry;
use crate::replay::{self, ExactSetting, Program, RunEnding};
use crate::solve::Effort;
use crate::summary::Summary;
use crate::term::Term;

/// Over the threads of a launch that is run whole, which bounds its memory.
const MOST_THREADS: u128 = 4096;
const MOST_REGISTERS: u128 = 2 << 20;

pub(super) fn applies(engine: &Engine, goal: &Goal) -> bool {
    let Geometry { block, cluster, .. } = &engine.launch.geometry;
    let overlaps = &engine.launch.overlaps;
    block.iter().all(|size| size.constant().is_some())
        && !engine.has_huge_limit
        && !goal.has_findings()
        && cluster.iter().all(Term::is_true)
        && !(overlaps.are_free || !overlaps.roots.is_empty() || goal.question().is_about_misuse())
}

pub(super) fn run(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    let kernel = engine.kernel();
    let input = fixed_input(engine);
    let fits = |threads: u128| threads <= MOST_THREADS && threads * kernel.values.len() as u128 <= MOST_REGISTERS;
    if !fits(input.geometry.threads_per_block().into()) {
        return StepResult::Open;
    }
    let analysis = Analysis::new(kernel, PointsTo::of(kernel), Criterion::AddressesAndTests, &engine.launch.overlaps);
    let fixed_grid = engine.launch.geometry.grid.each_ref().map(|size| size.constant().is_some());
    let setting = ExactSetting {
        fixed_arguments: engine.launch.parameters.iter().map(|it| it.constant().is_some()).collect(),
        is_whole_launch: fixed_grid == [true; 3] && fits(input.geometry.threads()),
        fixed_grid,
        targets: targets(goal.usual().summary(), kernel.sites.len()),
        analysis: &analysis,
    };
    let summary = goal.usual().summary();
    let mut written = summary.events.iter().filter_map(|event| event.access().filter(|it| it.direction.writes()));
    if !written.all(|access| access.buffer.is_some_and(|buffer| analysis.is_written(buffer))) {
        return StepResult::Open;
    }
    let steps = budget.left().saturating_mul(limits::REPLAY_STEPS_PER_WORK).min(limits::EXACT_STEPS);
    match replay::run_exactly(&Program::new(kernel), &input, &setting, steps).map(Arc::new) {
        Ok(findings) if goal.learn(engine, findings.clone()) => goal
            .attempt(engine, goal.precision())
            .advance(engine, Effort::Algebra, Budget::of(limits::SECOND / 4))
            .or_open(),
        Err(RunEnding::OutOfSteps) if steps < limits::EXACT_STEPS => StepResult::OutOfWork,
        Ok(_) | Err(_) => StepResult::Open,
    }
}

fn targets(summary: &Summary, sites: usize) -> Vec<BufferSet> {
    let mut targets = vec![BufferSet::default(); sites];
    for (site, access) in summary.events.iter().filter_map(|event| Some((event.site, event.access()?))) {
        targets[site.index()].extend(&access.buffer.map_or_else(BufferSet::anywhere, |it| [it].into_iter().collect()));
    }
    targets
}
