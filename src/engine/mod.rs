//! One question to one decision.
//!
//! `prove` reduces a question to formulas that must be unsatisfiable, and `refute` replays their solutions. An
//! `attempt` does both over one summary. `strategy` is the table of attempts and other steps that a `goal` goes
//! through, and `lemmas` sees to it that no proof leans on something unproved. Start at [`Engine::decide`].
//!
//! `claims` decides what a launch must do, from the same parts.

mod assumptions;
mod attempt;
mod cases;
mod claims;
mod decision;
mod every_thread;
mod goal;
mod lemmas;
mod pipelines;
mod placement;
mod prove;
mod refute;
mod strategy;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub use assumptions::{Coverage, describe_assumptions, vacuities};
pub use claims::{Breach, Failure, Settlement};
pub use decision::{Decision, Proof, Unknown, UnknownReason};
pub use lemmas::LemmaQuestions;
pub use refute::{Counterexample, trace};
use rustc_hash::FxHashMap;
pub use strategy::Strategy;

use self::goal::{Goal, GoalKey};
use crate::budget::{Pool, exempt};
use crate::host::HostLaunch;
use crate::launch::{self, AssumedLaunch, NoLaunch, SymbolicLaunch};
use crate::model::Kernel;
use crate::question::Expr;
pub use crate::solve::version as solver_version;
use crate::summary::{self, LemmaSet, Loads, Precision, Summary};

/// Answers questions about one kernel under one set of assumptions, and keeps what it has worked out.
///
/// What it keeps saves time, and never changes a decision.
pub struct Engine {
    kernel: Arc<Kernel>,
    assumed: AssumedLaunch,
    launch: SymbolicLaunch,
    lemmas: Arc<LemmaQuestions>,
    /// The place that the launches come from, where a witness's must be seen to come from it.
    host: Option<Arc<HostLaunch>>,
    /// Its witnesses only steer a search, so they need no replay of the host.
    is_trial: bool,
    pool: Pool,
    ownership: Ownership,
    /// A loop's limit is within a step of the greatest integer, so there is no use in running or unrolling it.
    has_huge_limit: bool,
    summaries: Mutex<FxHashMap<Precision, Arc<Summary>>>,
    /// A goal is taken out while it is worked on, so no lock is held meanwhile.
    goals: Mutex<FxHashMap<GoalKey, Goal>>,
    exploration: Mutex<Option<pipelines::KeptExploration>>,
    /// For questions about alignment, unless this one serves.
    allocated: OnceLock<Option<Box<Engine>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Ownership {
    /// Which query pays for a summary would depend on timing, so none does.
    Shared,
    /// It serves one search, whose budget pays for its summaries.
    Private,
}

impl Engine {
    pub fn new(
        kernel: Arc<Kernel>,
        assumed: AssumedLaunch,
        lemmas: LemmaQuestions,
        pool: Pool,
    ) -> Result<Self, NoLaunch> {
        let kernel = placement::with_aliases(kernel, &assumed);
        let assumed = assumed.with_empty_boxes(&kernel.interface);
        Ok(Self {
            launch: launch::resolve(&kernel, &assumed, summary::preconditions)?,
            kernel,
            assumed,
            lemmas: Arc::new(lemmas),
            host: None,
            is_trial: false,
            pool,
            ownership: Ownership::Shared,
            has_huge_limit: false,
            summaries: Mutex::default(),
            goals: Mutex::default(),
            exploration: Mutex::default(),
            allocated: OnceLock::new(),
        })
    }

    pub fn launched_by(self, host: Option<Arc<HostLaunch>>) -> Self {
        Self { host, ..self }
    }

    pub fn host(&self) -> Option<&HostLaunch> {
        self.host.as_deref()
    }

    /// For the launches of which the condition holds too. `None` if there are none.
    pub fn assuming(&self, condition: Expr) -> Option<Self> {
        self.with_conditions(|conditions| conditions.push(condition))
    }

    /// As [`Self::assuming`], for a caller that shows none of its witnesses.
    pub fn trying(&self, condition: Expr) -> Option<Self> {
        Some(Self { is_trial: true, ..self.assuming(condition)? })
    }

    /// For these launches and more, so that its proofs hold of them too. It leaves out the conditions that fail the test.
    pub fn keeping(&self, test: impl Fn(&Expr) -> bool) -> Option<Self> {
        Some(Self { is_trial: true, ..self.with_conditions(|conditions| conditions.retain(test))? })
    }

    fn with_conditions(&self, change: impl FnOnce(&mut Vec<Expr>)) -> Option<Self> {
        let mut assumed = self.assumed.clone();
        change(&mut assumed.conditions);
        let launch = launch::narrow(&self.kernel, &assumed, summary::preconditions, &self.launch).ok()?;
        Some(Self { launch, assumed, ownership: Ownership::Private, ..self.with_kernel(self.kernel.clone()) })
    }

    /// For the same launches of a variant of the kernel, with the same parameters, buffers and sites.
    pub fn with_kernel(&self, kernel: Arc<Kernel>) -> Self {
        Self {
            kernel,
            assumed: self.assumed.clone(),
            launch: self.launch.clone(),
            lemmas: self.lemmas.clone(),
            host: self.host.clone(),
            is_trial: self.is_trial,
            pool: self.pool.clone(),
            ownership: self.ownership,
            has_huge_limit: self.has_huge_limit,
            summaries: Mutex::default(),
            goals: Mutex::default(),
            exploration: Mutex::default(),
            allocated: OnceLock::new(),
        }
    }

    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    pub fn launch(&self) -> &SymbolicLaunch {
        &self.launch
    }

    pub fn summary(&self, precision: Precision) -> Arc<Summary> {
        self.kept_summary(precision).unwrap_or_else(|| {
            let make = || Arc::new(summary::summarise(&self.kernel, &self.launch, precision));
            let summary = if self.ownership == Ownership::Shared { exempt(make) } else { make() };
            lock(&self.summaries).insert(precision, summary.clone());
            summary
        })
    }

    /// A summary that was free to use race freedom and did not is also the one that is not free to.
    fn kept_summary(&self, precision: Precision) -> Option<Arc<Summary>> {
        let summaries = lock(&self.summaries);
        let unaided = summaries.get(&Precision { loads: Loads::RaceFree, ..precision });
        let unaided = unaided.filter(|summary| precision.loads == Loads::Arbitrary && summary.lemmas == LemmaSet::NONE);
        summaries.get(&precision).or(unaided).cloned()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
