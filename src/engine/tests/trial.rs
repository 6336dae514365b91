//! One model in one setting: whatever its runs show, the prover must not prove impossible.

use std::path::Path;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::{claims, runs};
use crate::engine::decide::{Decision, Depth};
use crate::engine::digest::USUAL;
use crate::engine::obligations::Search;
use crate::engine::{Engine, Question};
use crate::query::testing::{Subject, contain};
use crate::summary::{Loads, Options, Unrolling};
use crate::time::Limits;
use crate::{front, model};

const PROPERTIES: [&str; 4] = ["race", "divergence", "bounds", "assert"];
const RUNS: usize = 4;
/// For all the questions about one model, so that a few hard ones do not take all the time. Cutting a proof off only
/// makes the test weaker.
const PATIENCE: Duration = Duration::from_millis(400);
/// A long run gains more from further models than from waiting on one.
const PATIENCE_OF_LONG_RUN: Duration = Duration::from_millis(12);
const MORE_PATIENCE: u32 = 25;

/// How the prover is asked. The later ways cost far more, so few models get them.
#[derive(Clone, Copy, Debug)]
pub enum Way {
    Algebra,
    /// With the summary that the engine falls back on, which it would seldom need for something false.
    Unrolled,
    Thorough,
}

#[derive(Clone)]
pub struct Case {
    pub model: String,
    /// In the query language.
    pub settings: String,
    /// Decides the inputs, the claims and how hard the prover tries.
    pub seed: u64,
    /// How many claims to draw from each run.
    pub claims: usize,
    /// It gets more time, whatever its seed.
    pub is_favoured: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub models: usize,
    pub unreadable: usize,
    /// Models that start with an `assume` which no launch satisfies.
    pub without_launch: usize,
    /// Models in which a run broke a property.
    pub faulty: usize,
    /// Models whose time ran out before their last question.
    pub cut_short: usize,
    /// Properties and claims that a run contradicted, and that the prover had the time to try.
    pub falsehoods: usize,
    /// Properties that no run broke and that were proved. Only some models are asked for these.
    pub proofs: usize,
}

impl Tally {
    pub fn plus(self, other: Self) -> Self {
        Self {
            models: self.models + other.models,
            unreadable: self.unreadable + other.unreadable,
            without_launch: self.without_launch + other.without_launch,
            faulty: self.faulty + other.faulty,
            cut_short: self.cut_short + other.cut_short,
            falsehoods: self.falsehoods + other.falsehoods,
            proofs: self.proofs + other.proofs,
        }
    }
}

pub fn limits(is_favoured: bool) -> Limits {
    let is_long_run = super::variable("RADDLE_TEST_SCALE").is_some() && !cfg!(debug_assertions);
    let usual = if is_long_run { PATIENCE_OF_LONG_RUN } else { PATIENCE };
    let patience = usual * if is_favoured { MORE_PATIENCE } else { 1 };
    Limits { deadline: Some(Instant::now() + patience), ..Limits::default() }
}

/// Whether algebra leaves no obligation open. Unlike the engine, it spends nothing on a witness.
fn is_cleared(engine: &Engine, question: &Question, options: Options, limits: &Limits) -> bool {
    let values = question.needs_values();
    engine.digest(Options { values, ..options }, limits).is_some_and(|digest| {
        let mut open = Search::new(engine, &digest, question, options.loads == Loads::RaceFree, limits);
        digest.summary.gaps.is_empty() && open.next().is_none() && !limits.are_spent()
    })
}

pub fn is_proved(engine: &Engine, question: &Question, way: Way, limits: &Limits) -> bool {
    let settles = |depth| matches!(*engine.settle(question, depth, 1, limits), Decision::Proved(_));
    match way {
        Way::Algebra => is_cleared(engine, question, USUAL, limits) && settles(Depth::Shallow),
        Way::Unrolled => {
            let options = Options { loads: Loads::Arbitrary, unrolling: Unrolling::Short, ..USUAL };
            is_cleared(engine, question, options, limits)
        }
        Way::Thorough => settles(Depth::Thorough),
    }
}

impl Case {
    /// `None` if the model cannot be read.
    pub fn read(&self) -> Option<Subject> {
        let entries =
            front::read(Path::new("test.rad"), self.model.as_bytes(), &Default::default(), &Default::default()).ok()?;
        Subject::under(model::lower((entries[0].translate)().ok()?), &self.settings)
    }

    /// `None` also if its own assumptions leave no launch.
    pub fn subject(&self) -> Option<Subject> {
        self.read().filter(|subject| subject.engine().is_ok())
    }

    /// The error describes a false proof or a panic.
    pub fn try_out(&self) -> Result<Tally, String> {
        contain(|| match self.read() {
            None => Ok(Tally { unreadable: 1, ..Tally::default() }),
            Some(subject) if subject.engine().is_err() => Ok(Tally { without_launch: 1, ..Tally::default() }),
            Some(subject) => self.compare(&subject),
        })?
    }

    fn compare(&self, subject: &Subject) -> Result<Tally, String> {
        let (rng, engine) = (&mut Rng::with_seed(self.seed), subject.engine().expect("the setting has a launch"));
        let (way, is_favoured) = match rng.u8(..) {
            0 => (Way::Thorough, true),
            1 | 2 => (Way::Unrolled, true),
            3..8 => (Way::Algebra, true),
            _ => (Way::Algebra, self.is_favoured),
        };
        let wants_proofs = rng.u8(..16) == 0;
        let runs: Vec<_> = (0..RUNS).filter_map(|_| runs::sample(engine, &mut rng.fork())).collect();
        let mut tally = Tally { models: 1, ..Tally::default() };
        let limits = &limits(is_favoured);
        let refuse =
            |claim: &str, question: &Question, run: &runs::Sample| match is_proved(engine, question, way, limits) {
                true => Err(format!("`{claim}` is proved the {way:?} way, and fails with {run}")),
                false => Ok(usize::from(!limits.are_spent())),
            };
        for name in PROPERTIES {
            let question = subject.standard(name);
            match runs.iter().find(|it| engine.confirm_any(&question, &it.input, &it.run).is_some()) {
                Some(run) => {
                    tally.faulty = 1;
                    tally.falsehoods += refuse(&format!("check {name}"), &question, run)?;
                }
                None => tally.proofs += usize::from(wants_proofs && is_proved(engine, &question, way, limits)),
            }
        }
        for run in &runs {
            let rng = &mut rng.fork();
            for claim in
                (0..self.claims).take_while(|_| !limits.are_spent()).filter_map(|_| claims::broken_by(engine, run, rng))
            {
                tally.falsehoods += refuse(&claim, &subject.question(&claim), run)?;
            }
        }
        Ok(Tally { cut_short: limits.are_spent().into(), ..tally })
    }
}
