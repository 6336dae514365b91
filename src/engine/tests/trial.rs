//! One model in one setting: whatever its runs show, the prover must not prove impossible.

use std::path::Path;

use fastrand::Rng;

use super::facts::TableFact;
use super::{claims, runs, schedules, writes};
use crate::analysis::Criterion;
use crate::budget::limits::SECOND;
use crate::budget::{Budget, contain};
use crate::engine::prove::Obligations;
use crate::engine::refute::Judge;
use crate::engine::{Decision, Engine, Strategy};
use crate::ir::{Flaw, Flaws};
use crate::question::{Field, Question};
use crate::session::testing::ConfiguredKernel;
use crate::summary::{Instantiation, LemmaSet, Loads, LoopPolicy, Precision, Watched};
use crate::{front, model};

const PROPERTIES: [&str; 4] = ["race", "divergence", "bounds", "assert"];
const OPTIONAL_PROPERTIES: [&str; 4] = ["overflow", "alignment", "lanes", "uninit"];
const RUNS: usize = 4;
/// The work for all the questions about one model, so that a few hard ones do not take all the time. Cutting a proof
/// off only makes the test weaker.
const PATIENCE: u64 = SECOND / 4;
/// A long run gains more from further models than from waiting on one.
const PATIENCE_OF_LONG_RUN: u64 = SECOND / 32;
const MORE_PATIENCE: u64 = 25;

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
    /// It gets a larger budget, whatever its seed.
    pub is_favoured: bool,
    pub topic: Topic,
}

/// What the prover is asked of a model.
#[derive(Clone, Copy)]
pub enum Topic {
    Faults,
    Writes,
    Pipeline,
    Relay,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub models: usize,
    pub unreadable: usize,
    /// Models that start with an `assume` which no launch satisfies.
    pub without_launch: usize,
    /// Models in which a run broke a property.
    pub faulty: usize,
    /// Models whose budget ran out before their last question.
    pub cut_short: usize,
    /// Properties and claims that a run contradicted, and that the prover had the budget to try.
    pub falsehoods: usize,
    /// Properties that no run broke and that were proved. Only some models are asked for these.
    pub proofs: usize,
    /// For each optional property, the models in which a run broke it.
    pub broken: [usize; OPTIONAL_PROPERTIES.len()],
    /// The most work that one model took, and its seed.
    pub hardest: (u64, u64),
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
            broken: std::array::from_fn(|index| self.broken[index] + other.broken[index]),
            hardest: self.hardest.max(other.hardest),
        }
    }
}

pub fn budget(is_favoured: bool) -> Budget {
    let usual = if super::variable("RADDLE_TEST_SCALE").is_some() { PATIENCE_OF_LONG_RUN } else { PATIENCE };
    Budget::of(usual * if is_favoured { MORE_PATIENCE } else { 1 })
}

/// Whether algebra leaves no obligation open. Unlike the engine, it spends nothing on a witness.
fn is_cleared(engine: &Engine, question: &Question, precision: Precision, budget: Budget) -> bool {
    let slice = if question.needs_values() { Criterion::AllValues } else { precision.slice };
    let summary = engine.summary(Precision { slice, ..precision });
    let granted = if precision.loads == Loads::Arbitrary { LemmaSet::NONE } else { LemmaSet::ALL };
    let mut obligations = Obligations::new(&engine.kernel, &summary, question, granted);
    let threads = Instantiation::new(&engine.kernel, &engine.launch, &summary);
    summary.unsupported.is_empty()
        && granted.covers(summary.lemmas)
        && obligations.next_open(&threads, &engine.pool, budget).is_none()
        && obligations.is_exhausted()
}

pub fn is_proved(engine: &Engine, question: &Question, way: Way, budget: Budget) -> bool {
    let proves = |strategy: Strategy| matches!(engine.decide(question, strategy.within(budget)), Decision::Proved(_));
    let watched = Watched::usual(question.flaws());
    match way {
        Way::Algebra | Way::Unrolled if question.flaws().contains(Flaw::Unwritten) => proves(Strategy::ONE_SUMMARY),
        Way::Algebra if question.reads(Field::Value) => proves(Strategy::ALGEBRA),
        Way::Algebra | Way::Unrolled if question.is_about_misuse() => {
            [watched, watched.elsewhere()].into_iter().any(|watched| {
                let loops = if matches!(way, Way::Unrolled) { LoopPolicy::THOROUGH } else { LoopPolicy::USUAL };
                is_cleared(
                    engine,
                    question,
                    Precision { loads: Loads::Arbitrary, loops, watched, ..Precision::USUAL },
                    budget,
                )
            })
        }
        Way::Algebra => is_cleared(engine, question, Precision::USUAL, budget) && proves(Strategy::ALGEBRA),
        Way::Unrolled => {
            let precision = Precision { loads: Loads::Arbitrary, loops: LoopPolicy::THOROUGH, ..Precision::USUAL };
            is_cleared(engine, question, precision, budget)
        }
        Way::Thorough => proves(Strategy::FULL),
    }
}

pub fn breaks(engine: &Engine, question: &Question, run: &runs::Sample) -> bool {
    Judge { kernel: &engine.kernel, question, input: &run.input, events: &run.events }.anywhere().is_some()
}

impl Case {
    /// `None` if the model cannot be read.
    pub fn read(&self) -> Option<ConfiguredKernel> {
        let entries =
            front::read(Path::new("test.rad"), self.model.as_bytes(), &Default::default(), &Default::default()).ok()?;
        ConfiguredKernel::under(model::lower((entries[0].translate)().ok()?), &self.settings)
    }

    /// `None` also if its own assumptions leave no launch.
    pub fn subject(&self) -> Option<ConfiguredKernel> {
        self.read().filter(|subject| subject.engine().is_ok())
    }

    /// The error describes a false proof or a panic.
    pub fn try_out(&self) -> Result<Tally, String> {
        contain(|| match self.read() {
            None => Ok(Tally { unreadable: 1, ..Tally::default() }),
            Some(subject) if subject.engine().is_err() => Ok(Tally { without_launch: 1, ..Tally::default() }),
            Some(subject) => match self.topic {
                Topic::Faults => self.compare(&subject),
                Topic::Writes => writes::compare(self, &subject),
                Topic::Pipeline | Topic::Relay => schedules::compare(self, &subject),
            },
        })?
    }

    fn compare(&self, subject: &ConfiguredKernel) -> Result<Tally, String> {
        let rng = &mut Rng::with_seed(self.seed);
        let engine = subject.engine().expect("the setting has a launch");
        let (way, is_favoured) = match rng.u8(..) {
            0 => (Way::Thorough, true),
            1 | 2 => (Way::Unrolled, true),
            3..8 => (Way::Algebra, true),
            _ => (Way::Algebra, self.is_favoured),
        };
        let wants_proofs = rng.u8(..16) == 0;
        let sample = |engine: &Engine, watched: Flaws, rng: &mut Rng| -> Vec<_> {
            (0..RUNS).filter_map(|_| runs::sample(engine, TableFact::of(self), watched, &mut rng.fork())).collect()
        };
        let runs = sample(engine, Flaws::NONE, rng);
        let mut tally = Tally { models: 1, ..Tally::default() };
        let budget = budget(is_favoured);
        let refuse = |claim: &str, question: &Question, run: &runs::Sample, budget: Budget| match is_proved(
            engine.suited_to(question),
            question,
            way,
            budget,
        ) {
            true => Err(format!("`{claim}` is proved the {way:?} way, and fails with {run}")),
            false => Ok(usize::from(!budget.is_spent())),
        };
        for name in PROPERTIES {
            let question = subject.standard(name);
            match runs.iter().find(|run| breaks(engine, &question, run)) {
                Some(run) => {
                    tally.faulty = 1;
                    tally.falsehoods += refuse(&format!("check {name}"), &question, run, budget)?;
                }
                None => tally.proofs += usize::from(wants_proofs && is_proved(engine, &question, way, budget)),
            }
        }
        for run in &runs {
            let rng = &mut rng.fork();
            for claim in
                (0..self.claims).take_while(|_| !budget.is_spent()).filter_map(|_| claims::broken_by(engine, run, rng))
            {
                tally.falsehoods += refuse(&claim, &subject.question(&claim), run, budget)?;
            }
        }
        for (name, broken) in OPTIONAL_PROPERTIES.into_iter().zip(&mut tally.broken) {
            let question = subject.standard(name);
            let engine = engine.suited_to(&question);
            // Runs place overlapping buffers where no allocator would.
            let runs = if name == "alignment" && engine.assumed.may_alias {
                Vec::new()
            } else {
                sample(engine, question.flaws(), rng)
            };
            if let Some(run) = runs.iter().find(|run| breaks(engine, &question, run)) {
                *broken = 1;
                tally.falsehoods += refuse(&format!("check {name}"), &question, run, self::budget(is_favoured))?;
            }
        }
        Ok(Tally { cut_short: budget.is_spent().into(), ..tally })
    }
}
