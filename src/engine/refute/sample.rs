//! Runs whole blocks at a small launch. That finds faults which summaries are too coarse to point at, and gives traces.

use itertools::Itertools;

use super::Counterexample;
use super::input::{run_input, set_free_floats};
use super::judge::Judge;
use super::promises::why_left_out;
use crate::budget::{Budget, limits};
use crate::engine::{Engine, Unknown, UnknownReason};
use crate::ir::{Flaws, LaunchWords, Parameter, ParameterKind, Scope};
use crate::launch::ThreadIds;
use crate::question::Question;
use crate::replay::{self, Fill, Program, RunInput, Schedule, Selection, Trace};
use crate::solve::{self, Effort};
use crate::summary::{Precision, SummaryEvent};
use crate::term::Term;

/// Of one site in one block.
const MOST_EVENTS: u32 = 1 << 13;
/// In steps: what it costs to judge one event.
const COST_OF_EVENT: u64 = 20;

const SMALL_ARGUMENTS: [i128; 3] = [128, 32, 8];

/// The sizes to aim for, where the assumptions leave them free.
struct SampleLaunch {
    block: i128,
    grid: i128,
    parameters: i128,
}

const SAMPLES: [SampleLaunch; 3] = [
    SampleLaunch { block: 4, grid: 2, parameters: 8 },
    SampleLaunch { block: 64, grid: 2, parameters: 128 },
    SampleLaunch { block: 8, grid: 1, parameters: 3 },
];

const RELAY: SampleLaunch = SampleLaunch { block: 4, grid: 8, parameters: 3 };

impl SampleLaunch {
    /// Grants one wish after another, as far as the assumptions allow. A launch that the host was seen to make comes first.
    fn input(&self, engine: &Engine) -> Option<RunInput> {
        self.input_where(engine, &Term::truth(true))
    }

    fn input_where(&self, engine: &Engine, facts: &Term) -> Option<RunInput> {
        let launch = engine.launch();
        let solve = |formula: &Term| solve::satisfy(formula, Effort::ShortSmt).solution();
        let sizes =
            launch.geometry.block.iter().chain(&launch.geometry.grid).zip([self.block, 2, 1, self.grid, self.grid, 1]);
        let argument = |parameter: &Parameter| {
            if matches!(parameter.kind, ParameterKind::Buffer(_)) { 0 } else { self.parameters }
        };
        let arguments = launch.parameters.iter().zip(engine.kernel.interface.parameters.iter().map(argument));
        let mut formula = launch.with_memory_facts(&launch.facts.and(facts));
        if let Some(words) = engine.host().and_then(|host| host.path.example(self.parameters)) {
            let sizes = launch.geometry.grid.iter().chain(&launch.geometry.block).zip(&words);
            let passed = launch
                .parameters
                .iter()
                .zip(&words[LaunchWords::PARAMETERS..])
                .zip(&engine.kernel.interface.parameters);
            let integers = passed.filter(|(_, it)| matches!(it.kind, ParameterKind::Integer(_))).map(|(pair, _)| pair);
            let made = formula.and(&Term::all(sizes.chain(integers).map(|(term, word)| term.equals(&(*word).into()))));
            formula = if solve(&made).is_some() { made } else { formula };
        }
        let mut solution = solve(&formula)?;
        for (symbol, wanted) in sizes.chain(arguments) {
            let wanted = Term::from(wanted.clamp(symbol.range().low, symbol.range().high));
            let wishes = [symbol.equals(&wanted), wanted.at_most(symbol)].into_iter().filter(|wish| !wish.is_true());
            if let Some(granted) =
                wishes.map(|wish| formula.and(&wish)).find_map(|it| solve(&it).map(|solution| (it, solution)))
            {
                (formula, solution) = granted;
            }
        }
        let mut input = run_input(engine, &launch.complete(&formula, solution).ok()?)?;
        set_free_floats(engine, &mut input);
        Some(input)
    }
}

/// With one cluster and arguments of this size, as far as the facts allow.
pub(super) fn input_where(engine: &Engine, facts: &Term, parameters: i128) -> Option<RunInput> {
    SampleLaunch { block: 128, grid: 1, parameters }.input_where(engine, facts)
}

pub fn sample_inputs(engine: &Engine) -> impl Iterator<Item = RunInput> {
    SAMPLES.iter().filter_map(|sample| sample.input(engine))
}

fn run_blocks(
    program: &Program,
    input: &RunInput,
    bids: &[[u32; 3]],
    repeats: u32,
    watched: Flaws,
    steps: u64,
) -> Trace {
    let leaders =
        bids.iter().unique().map(|&bid| ThreadIds { bid, tid: [0; 3] }).filter(|it| input.geometry.contains(*it));
    let threads =
        leaders.flat_map(|leader| input.geometry.group(Scope::Block, leader)).take(limits::REPLAYED_THREADS).collect();
    let schedule = Schedule::of(threads, watched, steps);
    replay::record(program, input, &schedule, &Selection { repeats, expected: Vec::new() })
}

/// The launch and the blocks of an unconfirmed `candidate` are tried too.
pub fn at_sample_launches(
    engine: &Engine,
    question: &Question,
    candidate: Option<&Counterexample>,
    budget: Budget,
) -> Option<Counterexample> {
    let kernel = engine.kernel();
    let program = Program::new(kernel);
    let suspected = candidate.iter().flat_map(|candidate| &candidate.events).map(|event| event.ids.bid);
    let summary = engine.summary(Precision::USUAL);
    // A block may get to its fault only once others have drawn their tickets.
    let bystanders = (2..RELAY.grid as u32).map(|x| [x, 0, 0]).filter(|_| summary.has_handovers());
    let bids = suspected.chain([[0, 0, 0], [1, 0, 0], [0, 1, 0]]).chain(bystanders).collect_vec();
    let crowded = summary.has_handovers().then(|| RELAY.input(engine)).flatten();
    let inputs = sample_inputs(engine).chain(candidate.map(|it| it.input.clone())).chain(crowded);
    // Flags and counters mostly start at 0, whatever the data.
    let atomics = summary.events.iter().filter_map(SummaryEvent::access).filter(|access| access.atomic.is_some());
    let zeroed = atomics.filter_map(|access| Some(1 << (access.buffer?.index() % 64))).reduce(|all, one| all | one);
    let flagged = zeroed.map(Fill::LargeBesideZeros);
    for mut input in inputs.unique().take_while(|_| !budget.is_spent()) {
        let repeats =
            if question.is_about_misuse() { 0 } else { (MOST_EVENTS / input.geometry.threads_per_block()).max(16) };
        let mut steps = 0;
        for fill in [Fill::Zero, Fill::Noise(1)].into_iter().chain(flagged).chain([Fill::Ramp, Fill::Constant(1)]) {
            input.fill = fill;
            let trace = run_blocks(&program, &input, &bids, repeats, question.flaws(), limits::SAMPLE_STEPS);
            let found = Judge { kernel, question, input: &input, events: &trace.events }.anywhere();
            if let Some(counterexample) = found.filter(|found| why_left_out(engine, &program, found).is_none()) {
                return Some(counterexample);
            }
            steps += trace.steps + COST_OF_EVENT * trace.events.len() as u64;
            if steps >= 2 * limits::SAMPLE_STEPS || budget.is_spent() {
                break;
            }
        }
    }
    None
}

/// Runs one block at some launch, and gives every event, each thread's in order.
pub fn trace(engine: &Engine, bid: [u32; 3]) -> Result<Counterexample, Unknown> {
    let geometry = &engine.launch.geometry;
    let program = Program::new(engine.kernel());
    let grid = i128::from(bid.into_iter().max().unwrap_or(0)) + 1;
    let block = geometry.threads_per_block().constant().unwrap_or(32);
    let covering = (block * geometry.grid[0].constant().unwrap_or(grid)).min(1 << 12);
    // Arguments that give every thread work are best, but they may also be the trip counts of nested loops.
    let smaller = SMALL_ARGUMENTS.into_iter().filter(|size| *size < covering);
    let short_runs = [covering].into_iter().chain(smaller).map(|size| (size, limits::TRACE_STEPS));
    let mut tried = Vec::new();
    let mut shortfall = String::new();
    for (parameters, steps) in short_runs.chain([(covering.min(SMALL_ARGUMENTS[1]), limits::LONG_TRACE_STEPS)]) {
        let input = SampleLaunch { block, grid, parameters }.input(engine).ok_or(UnknownReason::NoSampleLaunch)?;
        let input = RunInput { fill: Fill::Ramp, ..input };
        if tried.contains(&(input.clone(), steps)) {
            continue;
        }
        let trace = run_blocks(&program, &input, &[bid], u32::MAX, Flaws::NONE, steps);
        let Some(reason) = trace.ending.shortfall() else {
            return Ok(Counterexample { input, events: trace.events, is_smallest: false });
        };
        shortfall = reason;
        tried.push((input, steps));
    }
    Err(UnknownReason::TraceStopped(shortfall).into())
}
