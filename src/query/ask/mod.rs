//! Puts planned queries to the engine, and words its answers. Start at [`ask`].

mod advice;
mod banks;
mod check;
mod search;
mod show;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use banks::bank_loads;
use indexmap::IndexSet;
use itertools::Itertools;

use super::subject::Subject;
use super::task::Task;
use super::{Answer, Doubt, Obligation, Origin, Outcome, Proof, Reply, Verdict, Witness, parallel};
use crate::engine::{self, Engine, Expr, Extremum, Question};
use crate::model;
use crate::time::Limits;

/// One query about one kernel.
pub struct Step {
    pub(super) origin: Arc<Origin>,
    pub(super) subject: Subject,
    pub(super) task: Task,
    /// The kernels that its statement missed.
    pub(super) warnings: Vec<String>,
}

/// How much effort each step gets.
#[derive(Clone)]
pub struct Control {
    pub timeout: Option<Duration>,
    pub interrupted: Arc<AtomicBool>,
    /// The most faults that are reported for one property.
    pub most_faults: usize,
    pub seeks_conditions: bool,
    pub keeps_proofs: bool,
}

impl Default for Control {
    fn default() -> Self {
        Self { timeout: None, interrupted: Arc::default(), most_faults: 4, seeks_conditions: true, keeps_proofs: false }
    }
}

/// Runs the steps side by side. `deliver` gets each outcome as soon as it has had those before it.
pub fn ask(steps: Vec<Step>, control: &Control, deliver: impl FnMut(&mut Outcome) + Send) -> Vec<Outcome> {
    parallel::map_streaming(steps, |step| step.ask(control), deliver)
}

/// Deals kernels out in turn, and keeps the steps about those of one shard. Shards count from 1.
pub fn keep_shard(steps: &mut Vec<Step>, shard: usize, shards: usize) {
    let mut kernels = IndexSet::new();
    steps.retain(|Step { subject, .. }| {
        let (turn, _) = kernels.insert_full((subject.kernel.file.clone(), subject.interface().symbol.clone()));
        turn % shards + 1 == shard
    });
}

impl Step {
    fn ask(self, control: &Control) -> Outcome {
        let Self { origin, subject, task, warnings } = self;
        let limits = Limits { deadline: parallel::deadline(control.timeout), interrupted: control.interrupted.clone() };
        let warnings = [&subject.kernel.provenance.warnings[..], &subject.terms().warnings, &warnings].concat();
        let mut asker = Asker { subject: subject.clone(), limits, control, warnings, obligations: Vec::new() };
        let verdict = task.is_claim().then_some(Verdict::Unknown);
        let reply = parallel::contain(|| asker.reply(task)).map_err(Doubt::from).flatten();
        let assumptions = asker.assumptions();
        let has_proof = control.keeps_proofs && verdict.is_some();
        let interface = subject.interface();
        Outcome {
            kernel: interface.name.clone(),
            symbol: interface.symbol.clone(),
            file: subject.kernel.file.clone(),
            location: interface.location.clone(),
            reply: reply.unwrap_or_else(|doubt| Reply::Answer(Answer { verdict, ..Answer::unknown(doubt) })),
            proof: has_proof
                .then(|| Proof { model: model::print(&subject.kernel.model), obligations: asker.obligations }),
            warnings: asker.warnings.into_iter().unique().collect(),
            origin,
            assumptions,
        }
    }
}

/// The state of one step.
struct Asker<'a> {
    subject: Subject,
    limits: Limits,
    control: &'a Control,
    warnings: Vec<String>,
    obligations: Vec<Obligation>,
}

type Asked<T> = Result<T, Doubt>;

impl Asker<'_> {
    fn reply(&mut self, task: Task) -> Asked<Reply> {
        let answer = match task {
            Task::Check(properties) => return Ok(Reply::Checks(self.check(properties))),
            Task::Trace { tid, bid } => return self.trace(tid, bid).map(Reply::Trace),
            Task::Draw { buffer, by_bank, bid, file } => {
                return self.draw(buffer, by_bank, bid, file).map(Reply::Picture);
            }
            Task::Accesses(binder) => return self.accesses(&binder).map(Reply::Accesses),
            Task::Assumptions => return Ok(Reply::Listing(self.list_assumptions())),
            Task::Model => return Ok(Reply::Listing(model::print(self.model()?))),
            Task::Show(text) => return Ok(Reply::Listing(text)),
            Task::Find(question, most) => self.search(&question, most),
            Task::Exists(question) => self.exists(&question),
            Task::Never { faults, premises, is_proof } => self.never(&faults, premises, is_proof),
            Task::Extreme { question, objective, greatest, text } => {
                self.extreme(&question, objective, greatest, &text)
            }
            Task::WhenSafe(properties) => self.when_safe(properties),
            Task::DeleteBarrier(sites) => self.delete_barrier(&sites),
            Task::HowLarge(buffer) => self.how_large(buffer),
            Task::Banks(binder) => self.banks(binder),
        };
        answer.map(Reply::Answer)
    }

    fn assumptions(&self) -> Vec<String> {
        let defaults = self.afterwards(Engine::assumptions);
        itertools::chain!(self.subject.stated(), self.subject.kernel.assumptions(), defaults).collect()
    }

    /// What qualifies a verdict must be said even when the verdict took all the time, or an interrupt has come since.
    fn afterwards<R: Default>(&self, describe: impl FnOnce(&Engine, &Limits) -> R) -> R {
        let engine = self.model().ok().and_then(|_| parallel::contain(|| self.subject.engine().ok()).ok()?);
        engine.and_then(|engine| parallel::contain(|| describe(engine, &self.limits)).ok()).unwrap_or_default()
    }

    fn model(&self) -> Asked<&model::Kernel> {
        self.subject.kernel.failure.clone().map_or(Ok(&self.subject.kernel.model), |failure| Err(failure.into()))
    }

    /// The same step, about a variant of its kernel or setting.
    fn about(&self, subject: Subject) -> Self {
        Self {
            subject,
            limits: self.limits.clone(),
            control: self.control,
            warnings: Vec::new(),
            obligations: Vec::new(),
        }
    }

    /// The one door to the engine.
    fn engine<R: Send + 'static>(&self, work: impl FnOnce(&Engine, &Limits) -> R + Send + 'static) -> Asked<R> {
        self.model()?;
        let (subject, limits) = (self.subject.clone(), self.limits.clone());
        let work = move || subject.engine().map(|engine| work(engine, &limits)).map_err(ToString::to_string);
        Ok(parallel::supervise(&self.limits, work)??)
    }

    /// No witnesses means that there are provably none.
    fn find(&self, question: &Question, most: usize) -> Asked<Vec<engine::Witness>> {
        let question = question.clone();
        match self.engine(move |engine, limits| engine.find(&question, most, limits))? {
            engine::Answer::Found(witnesses) => Ok(witnesses),
            engine::Answer::None => Ok(Vec::new()),
            engine::Answer::Unknown(doubt) => Err(self.doubt(doubt)),
        }
    }

    fn is_empty(&self, question: &Question) -> bool {
        self.find(question, 1).is_ok_and(|witnesses| witnesses.is_empty())
    }

    /// `None` if no events satisfy the question.
    fn maximise(&self, question: &Question, objective: Expr) -> Asked<Option<Greatest>> {
        let question = question.clone();
        match self.engine(move |engine, limits| engine.maximise(&question, &objective, limits))? {
            Extremum::Empty => Ok(None),
            Extremum::Between { seen, bound } => Ok(Some(Greatest { seen, bound })),
            Extremum::Unknown(doubt) => Err(self.doubt(doubt)),
        }
    }

    fn keep_proof(&mut self, property: &str, question: &Question) {
        if !self.control.keeps_proofs {
            return;
        }
        // Writing a proof down gets as long as finding it did.
        let limits = Limits { deadline: parallel::deadline(self.control.timeout), ..self.limits.clone() };
        let (writer, question) = (Self { limits, ..self.about(self.subject.clone()) }, question.clone());
        match writer.engine(move |engine, limits| engine.obligations(&question, limits)) {
            Ok(obligations) => {
                let named = |(shows, script)| Obligation { property: property.to_owned(), shows, script };
                self.obligations.extend(obligations.into_iter().map(named));
            }
            Err(doubt) => self.warnings.push(format!("the proof of {property} was not written: {}", doubt.reason)),
        }
    }

    fn named(&self, witnesses: impl IntoIterator<Item = engine::Witness>) -> Vec<Witness> {
        witnesses.into_iter().map(|witness| Witness::of(&self.subject.kernel.model, witness)).collect()
    }

    fn doubt(&self, engine::Doubt { reason, location, help, candidate }: engine::Doubt) -> Doubt {
        Doubt { reason, location, help, candidate: self.named(candidate.map(|it| *it)).pop().map(Box::new) }
    }
}

/// The greatest value that replay saw, and the one that no run passes.
struct Greatest {
    seen: Option<(i128, engine::Witness)>,
    bound: Option<i128>,
}
