//! How long work may take, and the flag that stops it sooner.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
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

    /// With no more than this much time from now.
    pub fn within(&self, time: Duration) -> Self {
        let soon = Instant::now() + time;
        Self { deadline: Some(self.deadline.map_or(soon, |deadline| deadline.min(soon))), ..self.clone() }
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    pub fn are_spent(&self) -> bool {
        self.is_interrupted() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
