//! Static analyses of a model. None follows a path or builds a term.
//!
//! `handovers` and `fates` say what must happen, and the others what may. `points_to` misses a buffer that a pointer
//! reaches by a distance, so each of its clients must check its answer or consult `distances`.
//!
//! [`Analysis`] holds those that the summary needs. `uses` has the simple scans that other stages need too.

mod axes;
mod distances;
mod effects;
mod fates;
mod handovers;
mod overlaps;
mod points_to;
mod proxies;
mod relevance;
mod routes;
mod split_barriers;
mod uses;

pub use axes::{Level, axes_read};
pub use distances::{Distances, NEAR_BITS};
pub use effects::{Effects, EffectsByLabel};
pub use fates::{Fate, Fates};
pub use handovers::Handovers;
pub use overlaps::Overlaps;
pub use points_to::{BufferSet, PointsTo, moves};
pub use relevance::{Criterion, Relevance};
pub use routes::{DecisiveUse, Routes};
pub use split_barriers::SplitBarriers;
pub use uses::*;

use crate::ir::{BufferId, Space};
use crate::model::Kernel;

pub struct Analysis {
    pub points_to: PointsTo,
    /// The buffers whose addresses go where `points_to` does not follow them.
    pub escaped: BufferSet,
    pub distances: Distances,
    pub effects: EffectsByLabel,
    pub fates: Fates,
    pub handovers: Handovers,
    pub relevance: Relevance,
    pub split_barriers: SplitBarriers,
    pub uses: Uses,
    /// For each buffer, whether the launch may change it.
    written: Vec<bool>,
}

impl Analysis {
    pub fn new(kernel: &Kernel, points_to: PointsTo, criterion: Criterion, overlaps: &Overlaps) -> Self {
        let effects = EffectsByLabel::of(kernel, &points_to);
        Self {
            escaped: points_to.escaped(kernel),
            distances: Distances::of(kernel),
            fates: Fates::of(kernel, &effects),
            relevance: Relevance::backward_slice(kernel, criterion, &points_to, &effects),
            handovers: Handovers::of(kernel, &points_to),
            split_barriers: SplitBarriers::of(kernel),
            uses: Uses::of(kernel, &points_to),
            written: written(kernel, &effects.whole.writes, overlaps),
            points_to,
            effects,
        }
    }

    pub fn is_written(&self, buffer: BufferId) -> bool {
        self.written[buffer.index()]
    }
}

fn written(Kernel { interface, .. }: &Kernel, writes: &BufferSet, overlaps: &Overlaps) -> Vec<bool> {
    let writes_alias = |buffer| overlaps.meets(interface, buffer, |other| writes.includes(other));
    // No pointer that can be written through leads into the module's own constant memory.
    let is_out_of_reach = |buffer| {
        writes.anywhere && interface.buffer(buffer).space == Space::Constant && !interface.is_parameter(buffer)
    };
    let is_written = |buffer| !is_out_of_reach(buffer) && (writes.includes(buffer) || writes_alias(buffer));
    interface.buffer_ids().map(is_written).collect()
}
