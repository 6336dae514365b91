//! Cancellation by unwinding, as in salsa and rust-analyzer.
//!
//! Work that is past its deadline, or has been interrupted, unwinds from its next [`super::spend`] to the
//! [`Cancellation::watch`] around it. So no stage has a result that means "the time ran out", and nothing that
//! depends on the clock can get into a cache.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

thread_local! {
    static WATCHING: RefCell<Option<Cancellation>> = const { RefCell::new(None) };
}

/// A flag with which one thread stops the work of others. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Stops the work that is under way, and all later work until [`Self::clear`].
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Lets work run again.
    pub fn clear(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    /// Whether it has been raised, and not cleared since.
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// When work is to be abandoned. By default it never is.
#[derive(Clone, Debug, Default)]
pub struct Cancellation {
    deadline: Option<Instant>,
    interrupt: Interrupt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cancelled {
    #[error("interrupted")]
    Interrupted,
    #[error("the time ran out")]
    OutOfTime,
}

impl Cancellation {
    /// The timeout counts from now.
    pub fn new(timeout: Option<Duration>, interrupt: &Interrupt) -> Self {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Self { deadline, interrupt: interrupt.clone() }
    }

    /// The one that watches this thread.
    pub fn current() -> Self {
        WATCHING.with_borrow(Clone::clone).unwrap_or_default()
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.interrupt.is_raised() {
            return Err(Cancelled::Interrupted);
        }
        match self.deadline {
            Some(deadline) if Instant::now() >= deadline => Err(Cancelled::OutOfTime),
            _ => Ok(()),
        }
    }

    /// Runs `task` on this thread, until it ends or is cancelled.
    pub fn watch<R>(&self, task: impl FnOnce() -> R) -> Result<R, Cancelled> {
        let outer = WATCHING.replace(Some(self.clone()));
        let result = catch_unwind(AssertUnwindSafe(task));
        WATCHING.set(outer);
        result.map_err(|payload| *payload.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// Runs a task that cannot unwind, such as Z3 or a compiler. Once it is cancelled, another thread calls `stop`.
    pub fn supervise<R>(&self, task: impl FnOnce() -> R, stop: impl Fn() + Send) -> R {
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(POLL_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                    if self.check().is_err() {
                        stop();
                    }
                }
            });
            let result = task();
            drop(running);
            result
        })
    }
}

impl Cancelled {
    /// Goes on to the enclosing [`Cancellation::watch`]. Unlike a panic, it does not run the hook that reports a bug.
    pub fn unwind(self) -> ! {
        resume_unwind(Box::new(self))
    }
}

pub(super) fn unwind_if_cancelled() {
    if let Some(Err(cancelled)) = WATCHING.with_borrow(|watching| watching.as_ref().map(Cancellation::check)) {
        cancelled.unwind();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::checkpoint;

    #[test]
    fn endless_work_stops_at_a_checkpoint_and_later_work_does_not() {
        let interrupt = Interrupt::default();
        interrupt.raise();
        let endless = || (0..u64::MAX).for_each(|_| checkpoint());
        assert_eq!(Cancellation::new(None, &interrupt).watch(endless), Err(Cancelled::Interrupted));
        assert_eq!((0..1000).inspect(|_| checkpoint()).sum::<u32>(), 499_500);
    }
}
