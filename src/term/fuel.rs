//! An allowance of work, counted in the terms that this thread builds. Unlike time, it is the same in every run.

use std::cell::Cell;

thread_local! {
    static BUILT: Cell<u64> = const { Cell::new(0) };
}

#[derive(Clone, Copy)]
pub struct Fuel(u64);

impl Fuel {
    pub const UNLIMITED: Self = Self(u64::MAX);

    pub fn new(terms: u64) -> Self {
        Self(BUILT.get() + terms)
    }

    pub fn is_spent(self) -> bool {
        BUILT.get() > self.0
    }

    /// Counts work that builds no terms.
    pub fn burn(terms: u64) {
        BUILT.set(BUILT.get() + terms);
    }
}

impl Default for Fuel {
    fn default() -> Self {
        Self::UNLIMITED
    }
}
