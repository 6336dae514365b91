//! Where in the code each version of memory begins: just before the next event that is recorded.

use rustc_hash::FxHashMap;

use crate::summary::ProgramPoint;
use crate::term::{Serial, Term};

/// A version with the counters of the loops around its beginning.
type Unplaced = (Serial, Vec<Term>);

#[derive(Default)]
pub struct Versions {
    unplaced: Vec<Unplaced>,
    pub points: FxHashMap<Serial, ProgramPoint>,
}

impl Versions {
    pub fn begin(&mut self, version: Serial, counters: &[Term]) {
        self.unplaced.push((version, counters.to_vec()));
    }

    /// So many events precede those that have begun since the last call.
    pub fn place(&mut self, position: usize) {
        let point = |(version, counters)| (version, ProgramPoint { positions: position..=position, counters });
        self.points.extend(self.unplaced.drain(..).map(point));
    }

    pub fn unplaced(&self) -> usize {
        self.unplaced.len()
    }

    /// Takes away all but the first `kept` of those that have no place yet.
    pub fn withdraw(&mut self, kept: usize) -> Vec<Unplaced> {
        self.unplaced.split_off(kept)
    }

    pub fn restore(&mut self, withdrawn: Vec<Unplaced>) {
        self.unplaced.extend(withdrawn);
    }
}
