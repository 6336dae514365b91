//! Where the time went, by stage, for `--profile` and the benchmarks.

use std::sync::atomic::{AtomicU64, Ordering};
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
