//! Runs one cluster under schedules that hold back one role or the copies, at trip counts that fill a ring.

use itertools::Itertools;

use super::Counterexample;
use super::judge::Judge;
use super::promises::why_left_out;
use super::sample::input_where;
use crate::budget::{Budget, limits};
use crate::engine::Engine;
use crate::ir::{Builtin, Scope};
use crate::launch::ThreadIds;
use crate::pipeline::Suspicion;
use crate::question::Question;
use crate::replay::{self, Delay, Program, RunInput, Schedule, Selection};
use crate::term::Term;

/// Of the arguments. One that is odd leaves a lap unfinished.
const SIZES: [i128; 3] = [3, 11, 2];
const REPEATS: u32 = 1 << 10;

const MOST_DELAYED_WARPS: usize = 12;

/// The suspects and the ends of each warp are observed, since the lanes of a role do the same.
fn observed(input: &RunInput, suspects: &[ThreadIds]) -> Vec<ThreadIds> {
    let geometry = &input.geometry;
    let is_end = |ids: &ThreadIds| [0, geometry.warp_size - 1].contains(&geometry.builtin(Builtin::Lane, ids));
    geometry
        .group(Scope::Cluster, ThreadIds::default())
        .take(limits::REPLAYED_THREADS)
        .filter(|ids| is_end(ids) || suspects.contains(ids))
        .collect()
}

pub fn under_delays(
    engine: &Engine,
    question: &Question,
    suspicions: &[Suspicion],
    budget: Budget,
) -> Option<Counterexample> {
    let kernel = engine.kernel();
    let program = Program::new(kernel);
    let suspects = suspicions.iter().flat_map(|it| it.threads.iter().copied()).collect_vec();
    let anywhere = Term::truth(true);
    let wishes = suspicions.iter().map(|it| (&it.facts, 1)).chain(SIZES.map(|size| (&anywhere, size)));
    let selection = Selection { repeats: if question.is_about_misuse() { 0 } else { REPEATS }, expected: Vec::new() };
    for input in wishes.filter_map(|(facts, size)| input_where(engine, facts, size)).unique() {
        let threads = observed(&input, &suspects);
        let warps = suspects.iter().chain(&threads).map(|ids| input.geometry.leader(Scope::Warp, *ids)).unique();
        let delays = warps.take(MOST_DELAYED_WARPS).map(Delay::Warp).collect_vec();
        for delay in [Delay::Nothing, Delay::Copies].into_iter().chain(delays) {
            if budget.is_spent() {
                return None;
            }
            let schedule = Schedule { delay, ..Schedule::of(threads.clone(), question.flaws(), limits::SAMPLE_STEPS) };
            let trace = replay::record(&program, &input, &schedule, &selection);
            let found = Judge { kernel, question, input: &input, events: &trace.events }.anywhere();
            if let Some(counterexample) = found.filter(|found| why_left_out(engine, &program, found).is_none()) {
                return Some(counterexample);
            }
        }
    }
    None
}
