//! Stops work that has no way to say that it ran out of time, such as a parser or a pass over a graph.
//!
//! Such work calls [`checkpoint`] once for each statement or block. Past the limits, that unwinds to [`watch`].

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use super::Limits;

/// How long after its deadline work may take to stop by itself, with a better reason than [`Stopped`].
const GRACE: Duration = Duration::from_secs(1);

/// Reading the clock costs about as much as the work between two checkpoints.
const CHECKPOINTS_PER_LOOK: u32 = 64;

thread_local! {
    /// The limits on this thread's work, and how many checkpoints it has passed.
    static WATCHED: RefCell<Option<(Limits, u32)>> = const { RefCell::new(None) };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    #[error("interrupted")]
    Interrupted,
    #[error("the time ran out")]
    OutOfTime,
}

impl Limits {
    /// Fails once work should have stopped by itself.
    pub fn enforce(&self) -> Result<(), Stopped> {
        match self.deadline {
            _ if self.is_interrupted() => Err(Stopped::Interrupted),
            Some(deadline) if Instant::now().saturating_duration_since(deadline) > GRACE => Err(Stopped::OutOfTime),
            _ => Ok(()),
        }
    }
}

/// Runs `work` on this thread, up to its first checkpoint past the limits.
pub fn watch<R>(limits: &Limits, work: impl FnOnce() -> R) -> Result<R, Stopped> {
    let outer = WATCHED.replace(Some((limits.clone(), 0)));
    let result = catch_unwind(AssertUnwindSafe(work));
    WATCHED.set(outer);
    result.map_err(|payload| *payload.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}

pub fn checkpoint() {
    let verdict = WATCHED.with_borrow_mut(|watched| {
        let (limits, passed) = watched.as_mut()?;
        *passed = passed.wrapping_add(1);
        passed.is_multiple_of(CHECKPOINTS_PER_LOOK).then(|| limits.enforce())
    });
    if let Some(Err(stopped)) = verdict {
        // Unlike a panic, this does not run the hook that reports a bug.
        resume_unwind(Box::new(stopped));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use super::*;

    #[test]
    fn endless_work_stops_at_a_checkpoint_and_later_work_does_not() {
        let limits = Limits::default();
        limits.interrupted.store(true, Ordering::Relaxed);
        assert_eq!(watch(&limits, || (0..u64::MAX).for_each(|_| checkpoint())), Err(Stopped::Interrupted));
        assert_eq!((0..1000).inspect(|_| checkpoint()).sum::<u32>(), 499_500);
    }
}
