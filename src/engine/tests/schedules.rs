//! For protocols between threads: whatever goes wrong in a run, in any order and under any delay, must not be proved impossible.

use fastrand::Rng;
use itertools::Itertools;

use super::runs;
use super::trial::{Case, Tally, Topic, breaks};
use crate::budget::Budget;
use crate::budget::limits::SECOND;
use crate::engine::{Decision, Engine, Strategy};
use crate::ir::Scope;
use crate::launch::ThreadIds;
use crate::question::Question;
use crate::replay::{self, Delay, Fill, Program, Schedule, Selection};
use crate::session::testing::ConfiguredKernel;

const RUNS: usize = 60;

/// The choices of a writer who is right but for a slip now and then.
pub struct Slips {
    pub rng: Rng,
    /// One in so many choices is a wrong one.
    care: u32,
}

impl Slips {
    pub fn new(mut rng: Rng) -> Self {
        Self { care: rng.choice([5, 10, 30]).unwrap(), rng }
    }

    /// The first is right.
    pub fn choose(&mut self, choices: &[&str]) -> String {
        let index = if self.rng.u32(..self.care) == 0 { self.rng.usize(..choices.len()) } else { 0 };
        choices[index].to_owned()
    }
}

/// The model's third and fourth parameters are trip counts.
fn faulty_run(case: &Case, engine: &Engine, question: &Question, rng: &mut Rng) -> Option<runs::Sample> {
    let program = Program::new(&engine.kernel);
    let mut input = runs::launch(engine, rng)?;
    let is_relay = matches!(case.topic, Topic::Relay);
    (0..RUNS).find_map(|_| {
        [input.arguments[2], input.arguments[3]] = [rng.u64(..if is_relay { 4 } else { 14 }), rng.u64(1..4)];
        if is_relay && !case.settings.contains("zeroed") {
            input.fill = Fill::Constant(rng.i8(-1..4));
        }
        let mut threads = input.geometry.group(Scope::Device, ThreadIds::default()).collect_vec();
        rng.shuffle(&mut threads);
        let delay = [Delay::Nothing, Delay::Copies, Delay::Warp(input.geometry.leader(Scope::Warp, threads[0]))]
            [rng.usize(..3)];
        let steps = if is_relay { 1 << 13 } else { 1 << 18 };
        let schedule =
            Schedule { delay, interleaves: is_relay && rng.bool(), ..Schedule::of(threads, question.flaws(), steps) };
        let repeats = if question.is_about_misuse() { 0 } else { 64 };
        let events = replay::record(&program, &input, &schedule, &Selection { repeats, expected: Vec::new() }).events;
        Some(runs::Sample { input: input.clone(), events }).filter(|run| breaks(engine, question, run))
    })
}

pub fn compare(case: &Case, subject: &ConfiguredKernel) -> Result<Tally, String> {
    let engine = subject.engine().expect("the setting has a launch");
    let rng = &mut Rng::with_seed(case.seed);
    let mut tally = Tally { models: 1, ..Tally::default() };
    let (names, strategy) = match case.topic {
        Topic::Relay => (&["race", "bounds"][..], Strategy::ONE_SUMMARY),
        _ => (&["race", "deadlock", "divergence"][..], Strategy::ALGEBRA),
    };
    for &name in names {
        let question = subject.standard(name);
        let is_proved =
            matches!(engine.decide(&question, strategy.within(Budget::of(4 * SECOND))), Decision::Proved(_));
        match faulty_run(case, engine, &question, rng) {
            Some(run) if is_proved => return Err(format!("`check {name}` is proved, and fails with {run}")),
            Some(_) => (tally.faulty, tally.falsehoods) = (1, tally.falsehoods + 1),
            None => tally.proofs += usize::from(is_proved && matches!(name, "race" | "deadlock")),
        }
    }
    Ok(tally)
}
