//! Runs every thread of a small launch, in a random order and on random inputs.

use std::fmt;

use fastrand::Rng;

use super::facts::TableFact;
use crate::engine::Engine;
use crate::engine::refute::run_input;
use crate::ir::{Action, Flaw, Flaws, Op, ParameterKind, Scope, mask};
use crate::launch::{AssumedLaunch, Completed, ThreadIds};
use crate::model::{Kernel, walk_instructions};
use crate::replay::{self, Fill, Program, RunEnding, RunInput, Schedule, Selection, TraceEvent};
use crate::solve::Assignment;
use crate::term::Term;

const STEPS_PER_THREAD: u64 = 600;
const MOST_THREADS: usize = 1024;
const EDGES: [i64; 12] = [-1, -2, -128, 127, 128, 255, 256, 65535, 1 << 30, (1 << 31) - 2, (1 << 31) - 1, -1 << 31];

pub struct Sample {
    pub input: RunInput,
    pub events: Vec<TraceEvent>,
}

/// `None` if the launch that was drawn is not one of the setting, or the run is one that proofs leave out.
pub fn sample(engine: &Engine, fact: Option<&TableFact>, watched: Flaws, rng: &mut Rng) -> Option<Sample> {
    let kernel = &engine.kernel;
    let interface = &engine.kernel.interface;
    let mut input = launch(engine, rng)?;
    let mut threads: Vec<_> = input.geometry.group(Scope::Device, ThreadIds::default()).take(MOST_THREADS).collect();
    rng.shuffle(&mut threads);
    input.fill = match rng.u8(..8) {
        0 => Fill::Zero,
        1 => Fill::Ramp,
        2 => Fill::Constant(rng.i8(-2..4)),
        _ => Fill::Noise(rng.u8(..)),
    };
    fact.map_or(Some(()), |fact| fact.make_true(engine, &mut input, rng))?;
    if engine.assumed.may_alias {
        input.overlapping = interface.buffer_ids().filter(|buffer| interface.may_overlap(*buffer)).collect();
        input.overlapping.iter().for_each(|buffer| input.bases[buffer.index()] = 4096 + 16 * rng.u64(..3));
    }
    walk_instructions(&kernel.body, &mut |instruction| {
        if let Action::Compute(Op::Any | Op::Unset | Op::Freeze, _) = instruction.action {
            input.choices.extend(threads.iter().take(16).map(|ids| (*ids, instruction.results[0], rng.u64(..6))));
        }
    });
    let steps = STEPS_PER_THREAD * threads.len() as u64;
    let schedule = Schedule { interleaves: rng.bool(), ..Schedule::of(threads, watched, steps) };
    let trace =
        replay::record(&Program::new(kernel), &input, &schedule, &Selection { repeats: 40, expected: Vec::new() });
    // A thread that has not had its turn may yet break a promise.
    let has_promise = kernel.find_instruction(|it| matches!(it.action, Action::Assume(_))).is_some();
    let may_be_left_out =
        matches!(trace.ending, RunEnding::LeftOut(_)) || has_promise && trace.ending == RunEnding::OutOfSteps;
    let counts = !may_be_left_out && !breaks_lock_step(kernel, &input, schedule);
    counts.then_some(Sample { input, events: trace.events })
}

/// A small one of the engine's, if the sizes that were drawn are such.
pub fn launch(engine: &Engine, rng: &mut Rng) -> Option<RunInput> {
    let concrete =
        Engine::new(engine.kernel.clone(), narrowed(engine, rng), (*engine.lemmas).clone(), engine.pool.clone())
            .ok()?;
    run_input(&concrete, &Completed { solution: Assignment::default(), tables: Vec::new() })
}

/// The events of a run in which the threads take their turns in order.
pub fn of_all_threads(engine: &Engine, input: &RunInput, watched: Flaws) -> Vec<TraceEvent> {
    let threads = input.geometry.group(Scope::Device, ThreadIds::default()).collect();
    let schedule = Schedule::of(threads, watched, 1 << 20);
    replay::record(&Program::new(&engine.kernel), input, &schedule, &Selection { repeats: 400, expected: Vec::new() })
        .events
}

/// Proofs take lanes to reach a collective with no mask together. One that waits in vain at a masked one does not.
fn breaks_lock_step(kernel: &Kernel, input: &RunInput, schedule: Schedule) -> bool {
    let has = |is_masked| {
        kernel
            .find_instruction(|it| matches!(it.action, Action::Collective(it) if it.lanes.is_some() == is_masked))
            .is_some()
    };
    let unmatched = Flaws::NONE.with(Flaw::Unmatched);
    let waits_in_vain = |schedule| {
        let trace =
            replay::record(&Program::new(kernel), input, &schedule, &Selection { repeats: 0, expected: Vec::new() });
        trace.events.iter().any(|event| event.misuse.is_some())
    };
    !schedule.watched.meets(unmatched)
        && has(true)
        && has(false)
        && waits_in_vain(Schedule { watched: unmatched, ..schedule })
}

/// The engine's setting, with a value for all that it leaves open.
fn narrowed(engine: &Engine, rng: &mut Rng) -> AssumedLaunch {
    let launch = &engine.launch;
    let interface = &engine.kernel.interface;
    let near = |term: &Term, wish: i64| i128::from(wish).clamp(term.range().low, term.range().high);
    let mut sizes = |terms: &[Term; 3], most: [i64; 3]| {
        Some([0, 1, 2].map(|axis| near(&terms[axis], rng.i64(1..=most[axis])) as u32))
    };
    let block = sizes(&launch.geometry.block, [8, 2, 1]);
    let grid = sizes(&launch.geometry.grid, [2, 2, 1]);
    let arguments = interface.parameter_ids().filter_map(|id| {
        let bits = match interface.parameter(id).kind {
            ParameterKind::Integer(bits) | ParameterKind::Float(bits) => bits,
            // Any other pointer is used without a test, which leaves its null runs out.
            ParameterKind::Buffer(_) => {
                return (interface.parameter(id).name == "optional" && rng.bool()).then_some((id, 1));
            }
        };
        let wish = if rng.u8(..8) == 0 { EDGES[rng.usize(..EDGES.len())] } else { rng.i64(0..10) };
        Some((id, near(&launch.parameters[id.index()], wish) as u64 & mask(bits)))
    });
    AssumedLaunch { block, grid, arguments: arguments.collect(), ..engine.assumed.clone() }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RunInput { geometry, arguments, fill, .. } = &self.input;
        write!(f, "block {:?}, grid {:?}, arguments {arguments:?} and memory {fill:?}", geometry.block, geometry.grid)
    }
}
