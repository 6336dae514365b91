//! Happens-before, as the set of past events that a thread or a barrier has not heard of.
//!
//! An event is named by its author and its place, and not by its time, so the sets repeat when a ring does.
//!
//! Claim: whoever has heard of the last event with a name has heard of all with that name. For one thread makes them
//! in program order, and one queue or barrier ends them in that order.

use std::hash::{Hash, Hasher};

use fixedbitset::FixedBitSet;

use crate::ir::{Barrier, Scope};

#[derive(Clone, Default)]
pub struct Unheard {
    /// Accesses that are not ordered before the holder's next.
    pub accesses: FixedBitSet,
    /// Writes that no proxy fence has followed, as far as the holder has heard.
    pub unfenced: FixedBitSet,
    /// The reads of matrix products, which are not in `accesses`. A warp makes them as one, so its lanes need only meet.
    pub products: FixedBitSet,
    /// Steps of synchronisation that need not have happened yet. A relaxed operation tells of these too.
    pub signals: FixedBitSet,
}

impl Unheard {
    pub fn hear(&mut self, other: &Self, orders_memory: bool) {
        self.signals.intersect_with(&other.signals);
        if orders_memory {
            self.accesses.intersect_with(&other.accesses);
            self.unfenced.intersect_with(&other.unfenced);
            self.products.intersect_with(&other.products);
        }
    }

    pub fn hear_at(&mut self, barrier: &Barrier, other: &Self) {
        self.hear(other, barrier.spaces.shared);
        if barrier.scope == Scope::Warp {
            self.products.intersect_with(&other.products);
        }
    }

    pub fn fence_proxies(&mut self) {
        self.unfenced.intersect_with(&self.accesses);
    }
}

/// Equal sets hash alike, however much room they have.
impl Hash for Unheard {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for set in [&self.accesses, &self.unfenced, &self.products, &self.signals] {
            let words = set.as_slice();
            words[..words.iter().rposition(|word| *word != 0).map_or(0, |last| last + 1)].hash(state);
        }
    }
}

pub fn strike(set: &mut FixedBitSet, event: usize) {
    if event < set.len() {
        set.remove(event);
    }
}
