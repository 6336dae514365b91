//! Claims about what a whole run wrote. Those that it breaks must never be proved, and those that any run of its launch
//! makes true must never be refuted.

use fastrand::Rng;
use itertools::Itertools;

use super::runs;
use super::trial::{Case, Tally};
use crate::engine::{Engine, Settlement};
use crate::ir::{Flaw, Flaws, sign_extend};
use crate::question::Classified;
use crate::replay::{self, Fill, Program, RunInput, WholeRun};
use crate::session::testing::ConfiguredKernel;

/// What [`FILL`] puts into the buffers that a model reads.
const CONTENTS: &str = "assume all i in -64..256: data[i] == i + 4096 && out[i] == 0 && other[i] == 0";
const FILL: Fill = Fill::LargeBesideZeros(0b11);

pub fn compare(case: &Case, subject: &ConfiguredKernel) -> Result<Tally, String> {
    let rng = &mut Rng::with_seed(case.seed);
    let general = subject.engine().expect("the setting has a launch");
    let mut tally = Tally { models: 1, ..Tally::default() };
    let Some(input) = runs::launch(general, rng).map(|input| RunInput { fill: FILL, ..input }) else {
        return Ok(tally);
    };
    let program = Program::new(&general.kernel);
    let Ok(run) = replay::run_whole(&program, &input, &|_| true, 1 << 20) else { return Ok(tally) };

    let [n, m] = [4, 5].map(|index| input.arguments[index] as i32);
    let launch = format!(
        "block.x == {} && grid.x == {} && n == {n} && m == {m}",
        input.geometry.block[0], input.geometry.grid[0]
    );
    // Where the launch is a premise the summary is the general one, and where it is assumed the loops are short.
    let (assumed, premise) = if rng.bool() {
        (format!("; assume {launch}"), String::new())
    } else {
        (String::new(), format!("{launch} => "))
    };
    let settings = format!("{}; {CONTENTS}{assumed}", case.settings);
    let Some(subject) = (Case { settings, ..case.clone() }).subject() else { return Ok(tally) };
    let engine = subject.engine().expect("the run's launch is one of the setting");
    let is_determinate = is_determinate(general, &subject, &input);
    for (text, is_true) in (0..case.claims).flat_map(|_| claims(&run, rng)) {
        let text = format!("prove {premise}{text}");
        match (engine.settle(&subject.claim(&text)), is_true) {
            (Settlement::Proved(_), false) => return Err(format!("`{text}` is proved, and fails with {launch}")),
            (Settlement::Refuted(_), true) if is_determinate => {
                return Err(format!("`{text}` is refuted, and holds with {launch}"));
            }
            (Settlement::Proved(_), true) => tally.proofs += 1,
            (_, is_true) => tally.falsehoods += usize::from(!is_true),
        }
    }
    let uninit = subject.standard("uninit");
    if has_garbage(general, &input, Flaws::NONE.with(Flaw::Unwritten)) {
        tally.faulty = 1;
        if super::trial::is_proved(general, &uninit, super::trial::Way::Algebra, super::trial::budget(true)) {
            return Err(format!("`check uninit` is proved, and fails with {launch}"));
        }
    }
    Ok(tally)
}

fn has_garbage(engine: &Engine, input: &RunInput, watched: Flaws) -> bool {
    runs::of_all_threads(engine, input, watched).iter().any(|event| event.misuse.is_some())
}

/// Whether the launch and [`CONTENTS`] decide what is written.
fn is_determinate(engine: &Engine, subject: &ConfiguredKernel, input: &RunInput) -> bool {
    let run = runs::Sample { input: input.clone(), events: runs::of_all_threads(engine, input, Flaws::NONE) };
    !super::trial::breaks(engine, &subject.standard("race"), &run)
        && !has_garbage(engine, input, Flaws::NONE.with(Flaw::Unwritten).with(Flaw::Stray))
}

/// Some claims about one element or a few, each with whether the run makes it true.
fn claims(run: &WholeRun, rng: &mut Rng) -> Vec<(String, bool)> {
    let out = crate::ir::BufferId::new(0);
    let stores = run
        .events
        .iter()
        .filter(|event| event.buffer() == Some(out) && event.direction().is_some_and(|it| it.writes()));
    let counts = stores.filter_map(|event| Some(event.access.as_ref()?.offset / 4)).counts();
    let index =
        rng.choice(counts.keys().copied().sorted().collect_vec()).unwrap_or(0) + [0, 0, 0, 1, -1][rng.usize(..5)];
    let end = index + rng.i64(1..4);
    let count = |index: i64| counts.get(&index).copied().unwrap_or(0);
    let mut claims = vec![
        (
            format!("all i in {index}..{end}: some a: write in out where touches(a, i)"),
            (index..end).all(|it| count(it) > 0),
        ),
        (format!("one a: write in out where a.index == {index}"), count(index) == 1),
    ];
    if let Some(value) = run.final_bits(out, 4 * index, 4).map(|bits| sign_extend(bits, 32)) {
        claims.push((format!("final out[{index}] == {value}"), true));
        claims.push((format!("final out[{index}] != {value}"), false));
        claims.push((format!("all i in {index}..{end}: final out[i] != {value}"), false));
    }
    claims
}
