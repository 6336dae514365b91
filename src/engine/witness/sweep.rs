//! Runs whole blocks at a small launch. That finds faults which summaries are too coarse to point at, and gives traces.

use itertools::Itertools;

use super::hunt::Sighting;
use crate::engine::{Doubt, Engine, Expr, Launch, Occurrence, Question, Relation};
use crate::ir::{Parameter, ParameterKind, Scope};
use crate::replay::{self, Fill, Ids, Input, Program, Run, Seen, Watch};
use crate::solve::{Effort, Outcome, Solver};
use crate::term::Term;
use crate::time::Limits;

const STEPS: u64 = 2_000_000;
/// Of one site in one block.
const EVENTS: u32 = 1 << 13;
const STEPS_OF_QUICK_TRACE: u64 = 5_000_000;
const SMALL_ARGUMENTS: [i128; 3] = [128, 32, 8];
const STEPS_OF_TRACE: u64 = 40_000_000;
/// In order of address, how many of the accesses that follow one are paired with it.
const NEIGHBOURS: usize = 48;

/// The sizes to aim for, where the setting leaves them free.
struct Taste {
    block: i128,
    grid: i128,
    parameters: i128,
}

const TASTES: [Taste; 3] = [
    Taste { block: 4, grid: 2, parameters: 8 },
    Taste { block: 64, grid: 2, parameters: 128 },
    Taste { block: 8, grid: 1, parameters: 3 },
];

impl Engine {
    fn input_to(&self, taste: &Taste, limits: &Limits) -> Option<Input> {
        let launch = &self.launch;
        let solve = |formula: &Term| match (Solver { limits, effort: Effort::Brief }).satisfy(formula) {
            Outcome::Possible(model) => Some(model),
            _ => None,
        };
        let sides = [taste.block, 2, 1, taste.grid, taste.grid, 1];
        let sizes = launch.block.iter().chain(&launch.grid).zip(sides);
        let is_pointer = |parameter: &Parameter| matches!(parameter.kind, ParameterKind::Buffer(_));
        let arguments =
            self.kernel.interface.parameters.iter().map(|it| if is_pointer(it) { 0 } else { taste.parameters });
        let (mut formula, mut model) = (launch.facts.clone(), solve(&launch.facts)?);
        for (symbol, wanted) in sizes.chain(launch.parameters.iter().zip(arguments)) {
            let wanted = Term::from(wanted.clamp(symbol.range().low, symbol.range().high));
            let wishes = [symbol.equals(&wanted), wanted.at_most(symbol)].into_iter().filter(|wish| !wish.is_true());
            if let Some(granted) =
                wishes.map(|wish| formula.and(&wish)).find_map(|formula| solve(&formula).map(|model| (formula, model)))
            {
                (formula, model) = granted;
            }
        }
        let mut input = self.input(&model)?;
        self.set_free_floats(&mut input);
        Some(input)
    }

    fn run_blocks(&self, input: &Input, bids: &[[u32; 3]], repeats: u32, steps: u64, limits: &Limits) -> Run {
        let exists = |bid: &&[u32; 3]| (0..3).all(|axis| bid[axis] < input.shape.grid[axis]);
        let threads = bids
            .iter()
            .filter(exists)
            .unique()
            .flat_map(|&bid| input.shape.group(Scope::Block, Ids { bid, tid: [0; 3] }));
        let watch = Watch {
            threads: threads.collect(),
            sites: vec![true; self.sites.len()],
            repeats,
            expected: Vec::new(),
            interleaves: false,
            steps,
        };
        replay::run(&Program::new(&self.kernel), input, &watch, limits)
    }

    pub(in crate::engine) fn sweep(
        &self,
        question: &Question,
        near: Option<&Sighting>,
        limits: &Limits,
    ) -> Option<Sighting> {
        let bids = near
            .iter()
            .flat_map(|it| &it.events)
            .map(|event| event.ids.bid)
            .chain([[0, 0, 0], [1, 0, 0], [0, 1, 0]])
            .collect_vec();
        let inputs =
            TASTES.iter().filter_map(|taste| self.input_to(taste, limits)).chain(near.map(|it| it.input.clone()));
        inputs.unique().find_map(|input| {
            let (repeats, mut steps) = ((EVENTS / input.shape.threads_per_block()).max(16), 0);
            for fill in [Fill::Zero, Fill::Noise(1), Fill::Ramp] {
                let input = Input { fill, ..input.clone() };
                let run = self.run_blocks(&input, &bids, repeats, STEPS, limits);
                if let Some(events) = self.confirm_any(question, &input, &run)
                    && self.breach(&input, &events, limits).is_none()
                {
                    return Some(Sighting { input, events });
                }
                steps += run.steps + 20 * run.seen.len() as u64;
                (steps < 2 * STEPS && !limits.are_spent()).then_some(())?;
            }
            None
        })
    }

    pub(in crate::engine) fn confirm_any(&self, question: &Question, input: &Input, run: &Run) -> Option<Vec<Seen>> {
        let is_about_overlap = |conjunct: &&Expr| matches!(conjunct, Expr::Relation(Relation::SameMemory, ..));
        if question.binders.len() != 2 || !question.condition.conjuncts().iter().any(is_about_overlap) {
            let choices = (0..question.binders.len()).map(|binder| self.bound_by(question, binder, run).collect_vec());
            return self.confirm(question, input, choices.multi_cartesian_product());
        }
        let place = |seen: &Seen| seen.touch.as_ref().map(|touch| (touch.region, touch.address));
        let seconds = self.bound_by(question, 1, run).sorted_by_key(|seen| (place(seen), seen.phase)).collect_vec();
        let mut firsts = self.bound_by(question, 0, run);
        firsts.find_map(|first| {
            let middle = seconds.partition_point(|seen| (place(seen), seen.phase) < (place(first), first.phase));
            let meets = |other: &&&Seen| {
                let pair = first.touch.as_ref().zip(other.touch.as_ref());
                pair.is_some_and(|(a, b)| {
                    a.region == b.region
                        && a.address.abs_diff(b.address) < if a.address < b.address { a.size } else { b.size }
                })
            };
            let near = seconds[middle..].iter().take(NEIGHBOURS).chain(seconds[..middle].iter().rev().take(NEIGHBOURS));
            self.confirm(question, input, near.filter(meets).map(|second| vec![first, second]))
        })
    }

    /// Runs the blocks `bids` at one launch of the setting, and gives every event, each thread's in order.
    pub fn trace(&self, bids: &[[u32; 3]], limits: &Limits) -> Result<(Launch, Vec<Occurrence>), Doubt> {
        let doubt = |reason: String| Doubt::new(reason, "fix the launch and the arguments");
        let grid = bids.iter().flatten().max().map_or(1, |last| i128::from(*last) + 1);
        let block = self.launch.threads_per_block().constant().unwrap_or(32);
        let threads = block * self.launch.grid[0].constant().unwrap_or(grid);
        let covering = threads.min(1 << 12);
        // Arguments that give every thread work are best, but they may also be the trip counts of nested loops.
        let smaller = SMALL_ARGUMENTS.into_iter().filter(|size| *size < covering);
        let attempts = [covering].into_iter().chain(smaller).map(|size| (size, STEPS_OF_QUICK_TRACE));
        let mut tried = Vec::new();
        let mut stall = None;
        for (parameters, steps) in attempts.chain([(covering.min(SMALL_ARGUMENTS[1]), STEPS_OF_TRACE)]) {
            let input = self.input_to(&Taste { block, grid, parameters }, limits);
            let input =
                Input { fill: Fill::Ramp, ..input.ok_or_else(|| doubt("no launch of the setting was found".into()))? };
            if tried.contains(&(input.clone(), steps)) {
                continue;
            }
            let run = self.run_blocks(&input, bids, u32::MAX, steps, limits);
            stall = run.void.map(|void| void.to_string()).or(run.stall);
            if stall.is_none() {
                return Ok((self.concrete_launch(&input), self.occurrences(&run.seen)));
            }
            tried.push((input, steps));
        }
        Err(doubt(format!("the run stopped short: {}", stall.unwrap_or_default())))
    }
}
