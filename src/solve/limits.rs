//! How long work may take, and where the time went.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub deadline: Option<Instant>,
    /// Set from another thread to stop the work.
    pub interrupted: Arc<AtomicBool>,
}

impl Limits {
    /// Leaves the rest of the time to other work.
    pub fn share(&self, fraction: f64) -> Self {
        let now = Instant::now();
        let deadline = self.deadline.map(|deadline| now + deadline.saturating_duration_since(now).mul_f64(fraction));
        Self { deadline, ..self.clone() }
    }

    pub fn are_spent(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed) || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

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

/// For each stage, its calls and its nanoseconds, over all threads.
static SPENT: [[AtomicU64; 2]; STAGES.len()] = [const { [const { AtomicU64::new(0) }; 2] }; STAGES.len()];

thread_local! {
    /// The time that the stages inside the current one took.
    static INNER: std::cell::Cell<Duration> = const { std::cell::Cell::new(Duration::ZERO) };
}

/// Books the time that `work` takes, less that of the stages inside it.
pub fn timed<T>(stage: Stage, work: impl FnOnce() -> T) -> T {
    let (start, outer) = (Instant::now(), INNER.take());
    let result = work();
    let elapsed = start.elapsed();
    let own = elapsed.saturating_sub(INNER.replace(outer + elapsed));
    SPENT[stage as usize][0].fetch_add(1, Ordering::Relaxed);
    SPENT[stage as usize][1].fetch_add(own.as_nanos() as u64, Ordering::Relaxed);
    result
}

/// Each stage's name, calls and time so far.
pub fn profile() -> impl Iterator<Item = (&'static str, u64, Duration)> {
    let read = |counter: &AtomicU64| counter.load(Ordering::Relaxed);
    STAGES
        .into_iter()
        .zip(&SPENT)
        .map(move |(name, [calls, time])| (name, read(calls), Duration::from_nanos(read(time))))
}
