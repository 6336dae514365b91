//! One model in one setting: whatever its runs show, the prover must not prove impossible.

use std::path::Path;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::{claims, runs};
use crate::engine::decide::{Decision, Depth};
use crate::engine::{Engine, Limits, Question};
use crate::query::testing::{Subject, contain};
use crate::{front, model};

const PROPERTIES: [&str; 4] = ["race", "divergence", "bounds", "assert"];
/// For each [`Depth`], in milliseconds. A proof that is cut off only makes the test weaker.
const PATIENCE: [u64; 3] = [5000, 1000, 1000];
const RUNS: usize = 4;

#[derive(Clone)]
pub struct Case {
    pub model: String,
    /// In the query language.
    pub settings: String,
    /// Decides the inputs, the claims and how hard the prover tries.
    pub seed: u64,
    /// How many claims to draw from each run.
    pub claims: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub models: usize,
    pub unreadable: usize,
    /// Models in which a run broke a property.
    pub faulty: usize,
    /// Properties and claims that a run contradicted, and that the prover was asked to prove.
    pub falsehoods: usize,
    /// Properties that no run broke and that were proved. Only some models are asked for these.
    pub proofs: usize,
}

impl Tally {
    pub fn plus(self, other: Self) -> Self {
        Self {
            models: self.models + other.models,
            unreadable: self.unreadable + other.unreadable,
            faulty: self.faulty + other.faulty,
            falsehoods: self.falsehoods + other.falsehoods,
            proofs: self.proofs + other.proofs,
        }
    }
}

pub fn is_proved(engine: &Engine, question: &Question, depth: Depth) -> bool {
    let deadline = Some(Instant::now() + Duration::from_millis(PATIENCE[depth as usize]));
    matches!(*engine.settle(question, depth, 1, &Limits { deadline, ..Limits::default() }), Decision::Proved(_))
}

impl Case {
    pub fn subject(&self) -> Option<Subject> {
        let entries = front::read(Path::new("test.rad"), self.model.as_bytes(), &Default::default()).ok()?;
        let subject = Subject::under(model::lower((entries[0].translate)().ok()?), &self.settings)?;
        subject.engine().is_ok().then_some(subject)
    }

    /// The error describes a false proof or a panic.
    pub fn try_out(&self) -> Result<Tally, String> {
        let unreadable = Tally { unreadable: 1, ..Tally::default() };
        contain(|| self.subject().map_or(Ok(unreadable), |subject| self.compare(&subject)))?
    }

    fn compare(&self, subject: &Subject) -> Result<Tally, String> {
        let (rng, engine) = (&mut Rng::with_seed(self.seed), subject.engine().expect("the setting has a launch"));
        let depth = match rng.u8(..64) {
            0 => Depth::Thorough,
            1..4 => Depth::Plain,
            _ => Depth::Shallow,
        };
        let wants_proofs = rng.u8(..8) == 0;
        let runs: Vec<_> = (0..RUNS).filter_map(|_| runs::sample(engine, &mut rng.fork())).collect();
        let mut tally = Tally { models: 1, ..Tally::default() };
        let refuse = |claim: &str, question: &Question, run: &runs::Sample| match is_proved(engine, question, depth) {
            true => Err(format!("`{claim}` is proved at depth {depth:?}, and fails with {run}")),
            false => Ok(1),
        };
        for name in PROPERTIES {
            let question = subject.standard(name);
            match runs.iter().find(|it| engine.confirm_any(&question, &it.input, &it.run).is_some()) {
                Some(run) => {
                    tally.faulty = 1;
                    tally.falsehoods += refuse(&format!("check {name}"), &question, run)?;
                }
                None => tally.proofs += usize::from(wants_proofs && is_proved(engine, &question, depth)),
            }
        }
        for run in &runs {
            let rng = &mut rng.fork();
            for claim in (0..self.claims).filter_map(|_| claims::broken_by(engine, run, rng)) {
                tally.falsehoods += refuse(&claim, &subject.question(&claim), run)?;
            }
        }
        Ok(tally)
    }
}
