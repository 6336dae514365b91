//! Puts a planned query to the engine, and words its answers. Start at [`run_query`].

mod advice;
mod banks;
mod check;
mod claims;
mod decide;
mod search;
mod show;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

pub use banks::bank_loads;
use itertools::Itertools;

use super::configured::ConfiguredKernel;
use super::plan::PlannedQuery;
use super::task::Task;
use super::{Answer, Explanation, Options, Outcome, Reply, Verdict, Witness, WrittenObligation, WrittenProof};
use crate::budget::{Cancellation, contain};
use crate::engine::{Counterexample, Engine, Unknown, describe_assumptions};
use crate::model;
use crate::question::Field;
use crate::summary::{Precision, Reliance, Summary};

pub(super) fn run_query(PlannedQuery { origin, kernel, task, warnings }: PlannedQuery, options: &Options) -> Outcome {
    let mut runner = QueryRunner::new(kernel.clone(), options, Cancellation::new(options.timeout, &options.interrupt));
    runner.warnings = [kernel.loaded.warnings(), &kernel.assumptions().warnings, &warnings].concat();
    let verdict = task.is_claim().then_some(Verdict::Unknown);
    let not_run = if let Task::Check(properties) = &task { properties.not_run.clone() } else { Vec::new() };
    let reply = contain(|| runner.reply(task)).map_err(Explanation::from).flatten();
    let has_proof = options.keeps_proofs && verdict.is_some();
    let interface = kernel.interface();
    Outcome {
        kernel: interface.name.clone(),
        symbol: interface.symbol.clone(),
        file: kernel.loaded.file.clone(),
        location: interface.location.clone(),
        assumptions: runner.assumptions(),
        reply: reply.unwrap_or_else(|explanation| Reply::Answer(Answer { verdict, ..Answer::unknown(explanation) })),
        proof: has_proof
            .then(|| WrittenProof { model: model::print(&kernel.loaded.model), obligations: runner.obligations }),
        warnings: runner.warnings.into_iter().unique().collect(),
        not_run,
        origin,
    }
}

/// The state of one query about one kernel.
struct QueryRunner<'a> {
    kernel: ConfiguredKernel,
    options: &'a Options,
    cancellation: Cancellation,
    warnings: Vec<String>,
    /// What the proofs so far take for granted.
    reliances: RefCell<BTreeSet<Reliance>>,
    obligations: Vec<WrittenObligation>,
    /// Overflow has been ruled out, or is all that was asked about.
    omits_overflow_assumption: bool,
}

type Asked<T> = Result<T, Explanation>;

impl<'a> QueryRunner<'a> {
    fn new(kernel: ConfiguredKernel, options: &'a Options, cancellation: Cancellation) -> Self {
        Self {
            kernel,
            options,
            cancellation,
            warnings: Vec::new(),
            reliances: RefCell::default(),
            obligations: Vec::new(),
            omits_overflow_assumption: false,
        }
    }

    /// The same query, about a variant of its kernel or its assumptions.
    fn about(&self, kernel: ConfiguredKernel) -> Self {
        Self::new(kernel, self.options, self.cancellation.clone())
    }

    fn reply(&mut self, task: Task) -> Asked<Reply> {
        let has_pointers = self.kernel.interface().buffer_ids().any(|id| self.kernel.interface().is_parameter(id));
        if has_pointers && task.questions().iter().any(|question| question.reads(Field::Alignment)) {
            self.reliances.get_mut().insert(Reliance::Allocated);
        }
        let answer = match task {
            Task::Check(properties) => return Ok(Reply::Checks(self.check(properties.wanted))),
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
            Task::Claims(claims) => self.claims(&claims),
            Task::Feeds(loads) => self.feeds(&loads),
            Task::WhenSafe(properties) => self.when_safe(properties.wanted),
            Task::DeleteBarrier(sites) => self.can_delete(&sites),
            Task::NeedBarrier(sites) => self.is_needed(&sites),
            Task::NeedlessBarriers => self.needless_barriers(),
            Task::MissingBarrier => self.missing_barrier(),
            Task::HowLarge(buffer) => self.how_large(buffer),
            Task::SharedMemory => self.declared_shared_memory(),
            Task::Banks(binder) => self.banks(binder),
        };
        answer.map(Reply::Answer)
    }

    fn model(&self) -> Asked<&model::Kernel> {
        self.kernel.loaded.failure.clone().map_or(Ok(&self.kernel.loaded.model), |failure| Err(failure.into()))
    }

    fn engine(&self) -> Asked<&Engine> {
        self.model()?;
        Ok(contain(|| self.kernel.engine())?.map_err(ToString::to_string)?)
    }

    /// Whatever may take long goes through here, where it can be cancelled.
    fn with_engine<R>(&self, work: impl FnOnce(&Engine) -> R) -> Asked<R> {
        let engine = self.engine()?;
        let result = contain(|| self.cancellation.check().and_then(|()| self.cancellation.watch(|| work(engine))))?;
        result.map_err(|cancelled| {
            let help = (!self.options.interrupt.is_raised()).then(|| "raise --timeout, or fix the launch".to_owned());
            Explanation { help, ..cancelled.to_string().into() }
        })
    }

    /// What qualifies a verdict must be said even when the verdict took all the time, or an interrupt has come since.
    /// So only making the summary can be cancelled.
    fn qualify<R>(&self, describe: impl FnOnce(&Engine, &Summary) -> R) -> Option<R> {
        let engine = self.engine().ok()?;
        let summary: Arc<Summary> =
            contain(|| self.cancellation.watch(|| engine.summary(Precision::USUAL))).ok()?.ok()?;
        contain(|| describe(engine, &summary)).ok()
    }

    /// Witnesses and advice rest on the usual summary's reliances, whatever has been proved.
    fn assumptions(&self) -> Vec<String> {
        let mut reliances =
            &self.qualify(|_, summary| summary.reliances.clone()).unwrap_or_default() | &*self.reliances.borrow();
        reliances.retain(|it| {
            !(self.omits_overflow_assumption && matches!(it, Reliance::NoOverflow | Reliance::NoPartialOperation))
        });
        let defaults = self.engine().map(|engine| describe_assumptions(engine, &reliances)).unwrap_or_default();
        itertools::chain!(self.kernel.stated(), self.kernel.loaded.assumptions(), defaults).unique().collect()
    }

    fn witnesses<'c>(&self, found: impl IntoIterator<Item = &'c Arc<Counterexample>>) -> Vec<Witness> {
        let Ok(engine) = self.engine() else { return Vec::new() };
        found.into_iter().map(|counterexample| Witness::of(engine, counterexample)).collect()
    }

    fn explain(&self, Unknown { reason, location, candidate }: Unknown) -> Explanation {
        let candidate = self.witnesses(&candidate).pop().map(Box::new);
        Explanation { reason: reason.to_string(), location, help: Some(reason.help()), candidate }
    }
}
