//! Queries that are ready to be run.

use std::sync::Arc;

use indexmap::IndexSet;

use super::configured::ConfiguredKernel;
use super::run::run_query;
use super::task::Task;
use super::{Options, Outcome, QueryOrigin, Session, Skipped};
use crate::budget::Pool;

/// Queries that have been checked for errors and not yet run. It keeps only the kernels that they are about.
pub struct Plan {
    /// The files and kernels that had to be left out.
    pub skipped: Vec<Skipped>,
    queries: Vec<PlannedQuery>,
    options: Arc<Options>,
    pool: Pool,
}

/// One query about one kernel.
pub(super) struct PlannedQuery {
    pub origin: Arc<QueryOrigin>,
    pub kernel: ConfiguredKernel,
    pub task: Task,
    /// The kernels that its statement missed.
    pub warnings: Vec<String>,
}

impl Plan {
    /// One with no queries, which runs those that are appended with this session's options.
    pub fn empty(session: &Session) -> Self {
        Self::new(session, Vec::new(), Vec::new())
    }

    pub(super) fn new(session: &Session, queries: Vec<PlannedQuery>, skipped: Vec<Skipped>) -> Self {
        Self { skipped, queries, options: session.options.clone(), pool: session.pool.clone() }
    }

    /// How many outcomes it will give.
    pub fn len(&self) -> usize {
        self.queries.len()
    }

    /// Whether it will give none.
    pub fn is_empty(&self) -> bool {
        self.queries.is_empty()
    }

    /// Adds the other's queries, and what it left out.
    pub fn append(&mut self, other: Self) {
        self.queries.extend(other.queries);
        self.skipped.extend(other.skipped);
    }

    /// Deals kernels out in turn, and keeps the queries about those of one shard. Shards count from 1.
    pub fn keep_shard(&mut self, shard: usize, shards: usize) {
        let mut kernels = IndexSet::new();
        self.queries.retain(|PlannedQuery { kernel, .. }| {
            let (turn, _) = kernels.insert_full((kernel.loaded.file.clone(), kernel.interface().symbol.clone()));
            turn.checked_rem(shards) == shard.checked_sub(1)
        });
    }

    /// Runs the queries side by side. `deliver` gets each outcome as soon as it has had those before it.
    pub fn run(self, deliver: impl FnMut(&mut Outcome) + Send) -> Vec<Outcome> {
        let Self { queries, options, pool, .. } = self;
        pool.run(|| pool.map_streaming(queries, |query| run_query(query, &options), deliver))
    }
}
