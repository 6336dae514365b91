//! Where a session's time went, and what decided its questions: for `--profile` and the benchmarks.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Read,
    Summary,
    Algebra,
    Integers,
    BitVectors,
    Replay,
}

const STAGES: [&str; 6] = ["read", "summary", "algebra", "z3 integers", "z3 bit-vectors", "replay"];

/// Something that is counted, with its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counter {
    /// A step of the strategy proved a question.
    ProvedBy(&'static str),
    RefutedBy(&'static str),
    /// A rule of the algebra had a part in showing a formula unsatisfiable.
    Rule(&'static str),
    /// A search found a solution of a formula.
    Search(&'static str),
}

/// The time that each stage took over all threads, and which steps and rules decided. It displays as a table.
#[derive(Clone, Debug, Default)]
pub struct Statistics(Arc<Mutex<Totals>>);

#[derive(Debug, Default)]
struct Totals {
    stages: [StageTotal; STAGES.len()],
    counts: BTreeMap<Counter, u64>,
}

#[derive(Clone, Copy, Debug, Default)]
struct StageTotal {
    calls: u64,
    time: Duration,
    work: u64,
}

thread_local! {
    /// Those of the session that this thread works for, if it keeps any.
    static CURRENT: RefCell<Option<Statistics>> = const { RefCell::new(None) };
    /// The time and the work of the stages inside the current one.
    static INNER: Cell<(Duration, u64)> = const { Cell::new((Duration::ZERO, 0)) };
}

impl Statistics {
    /// Has this thread report to `statistics` from now on.
    pub(super) fn install(statistics: Option<Self>) {
        CURRENT.set(statistics);
    }

    fn totals(&self) -> MutexGuard<'_, Totals> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Books the time and the work of `task`, less those of the stages inside it.
pub fn timed<T>(stage: Stage, task: impl FnOnce() -> T) -> T {
    let start = CURRENT.with_borrow(Option::is_some).then(|| (Instant::now(), INNER.take()));
    let (result, work) = super::measure(task);
    if let Some((start, outer)) = start {
        book(stage, start.elapsed(), work, outer);
    }
    result
}

fn book(stage: Stage, time: Duration, work: u64, (outer_time, outer_work): (Duration, u64)) {
    let (inner_time, inner_work) = INNER.replace((outer_time + time, outer_work + work));
    update(|totals| {
        let total = &mut totals.stages[stage as usize];
        total.calls += 1;
        total.time += time.saturating_sub(inner_time);
        total.work += work.saturating_sub(inner_work);
    });
}

pub fn count(counter: Counter) {
    update(|totals| *totals.counts.entry(counter).or_default() += 1);
}

fn update(change: impl FnOnce(&mut Totals)) {
    CURRENT.with_borrow(|statistics| statistics.as_ref().map(|statistics| change(&mut statistics.totals())));
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let totals = self.totals();
        for (name, StageTotal { calls, time, work }) in STAGES.iter().zip(totals.stages) {
            writeln!(f, "{name:16}{calls:8} calls{:12.3} ms{work:14} work", time.as_secs_f64() * 1e3)?;
        }
        for (counter, times) in &totals.counts {
            let label = match counter {
                Counter::ProvedBy(step) => format!("proved by step: {step}"),
                Counter::RefutedBy(step) => format!("refuted by step: {step}"),
                Counter::Rule(rule) => format!("unsatisfiable with rule: {rule}"),
                Counter::Search(search) => format!("solved by search: {search}"),
            };
            writeln!(f, "{label:54}{times:8}")?;
        }
        Ok(())
    }
}
