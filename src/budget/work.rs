//! The meter of work that each thread keeps, and budgets on it.
//!
//! The unit is the work of building one term. Z3's resources and replay's steps are converted by the rates in
//! [`super::limits`].

use std::cell::Cell;

use super::cancel::unwind_if_cancelled;

/// Reading the clock is dear, so cancellation is looked for only this often.
const WORK_BETWEEN_LOOKS: u64 = 4096;
/// What a parser or a pass is charged for one statement or block.
const WORK_OF_CHECKPOINT: u64 = 64;

thread_local! {
    static METER: Cell<u64> = const { Cell::new(0) };
}

/// An allowance of work, from the moment at which it is made. It holds only on the thread that made it.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The reading of the meter at which it is spent.
    end: u64,
}

impl Budget {
    pub const UNLIMITED: Self = Self { end: u64::MAX };

    pub fn of(work: u64) -> Self {
        Self { end: METER.get().saturating_add(work) }
    }

    /// What is left of this budget, but no more than `work`.
    pub fn at_most(self, work: u64) -> Self {
        Self { end: self.end.min(Self::of(work).end) }
    }

    pub fn left(self) -> u64 {
        self.end.saturating_sub(METER.get())
    }

    pub fn is_spent(self) -> bool {
        METER.get() > self.end
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::UNLIMITED
    }
}

/// Counts work that is being done. Inside [`super::Cancellation::watch`], a cancelled thread unwinds from here.
pub fn spend(work: u64) {
    let before = METER.get();
    charge(work);
    if before / WORK_BETWEEN_LOOKS != (before + work) / WORK_BETWEEN_LOOKS {
        unwind_if_cancelled();
    }
}

/// Counts work that was done on another thread. It never unwinds.
pub fn charge(work: u64) {
    METER.set(METER.get() + work);
}

/// Lets a parser or a pass, which builds no terms, be cancelled. It is called once for each statement or block.
pub fn checkpoint() {
    spend(WORK_OF_CHECKPOINT);
}

/// Runs `task` and leaves the meter as it was: for work that another thread may have done already.
pub fn exempt<R>(task: impl FnOnce() -> R) -> R {
    let before = METER.get();
    let result = task();
    METER.set(before);
    result
}

/// The result of `task`, and the work that it took.
pub fn measure<R>(task: impl FnOnce() -> R) -> (R, u64) {
    let before = METER.get();
    let result = task();
    (result, METER.get() - before)
}
