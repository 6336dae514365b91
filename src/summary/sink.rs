//! Where the executor's findings go: into a summary, or nowhere while it is finding out what a loop does.

use super::sync::{self, BarrierCrossing, Departure, LoopBarriers};
use super::values::Valuation;
use super::{LoopSummary, ProofStep, Summary, SummaryEvent, UnsupportedOp};
use crate::ir::{BufferId, Location};
use crate::term::{Serial, Term};

pub struct Sink(Option<Recording>);

struct Recording {
    summary: Summary,
    crossings: Vec<BarrierCrossing>,
    has_misplaced_write: bool,
}

/// A write went to a buffer that the points-to analysis did not expect, so what was kept across loops may be stale.
#[derive(Debug)]
pub struct Misplaced;

/// How much had been recorded at some time.
#[derive(Clone, Copy, Default)]
pub struct Recorded {
    pub events: usize,
    departures: usize,
}

impl Sink {
    pub const DISCARDING: Self = Self(None);

    pub fn recording(values: &Valuation) -> Self {
        let is_lost = values.interface().buffer_ids().map(|id| values.analysis().escaped.includes(id)).collect();
        let exposed_sites = values.analysis().uses.exposed_sites.clone();
        let handovers = values.analysis().handovers.clone();
        let summary = Summary {
            is_lost,
            exposed_sites,
            handovers,
            hands_over: values.precision().hands_over,
            domains: sync::domains(values.kernel()),
            ..Summary::default()
        };
        Self(Some(Recording { summary, crossings: Vec::new(), has_misplaced_write: false }))
    }

    /// Whether work that only leads to events can be skipped.
    pub fn discards(&self) -> bool {
        self.0.is_none()
    }

    pub fn recorded(&self) -> Recorded {
        let count = |Recording { summary, .. }: &Recording| Recorded {
            events: summary.events.len(),
            departures: summary.departures.len(),
        };
        self.0.as_ref().map(count).unwrap_or_default()
    }

    fn update(&mut self, change: impl FnOnce(&mut Summary)) {
        if let Some(recording) = &mut self.0 {
            change(&mut recording.summary);
        }
    }

    pub fn event(&mut self, event: impl FnOnce() -> SummaryEvent) {
        self.update(|summary| summary.events.extend(Some(event()).filter(|event| !event.guard.is_false())));
    }

    pub fn unsupported(&mut self, operation: UnsupportedOp) {
        self.update(|summary| summary.unsupported.push(operation));
    }

    /// Notes that a thread has its run left out if the condition holds.
    pub fn breach(&mut self, condition: Term) {
        self.update(|summary| summary.breaches.extend((!condition.is_false()).then_some(condition)));
    }

    /// Notes a use that is undefined for every thread that makes it, since nothing is then proved of it.
    pub fn undefined(&mut self, location: &Location, guard: Term) {
        self.update(|summary| summary.undefined.extend((!guard.is_false()).then(|| (location.clone(), guard))));
    }

    pub fn room(&mut self, condition: Term) {
        self.update(|summary| summary.rooms.push(condition));
    }

    pub fn lost_provenance(&mut self, buffer: BufferId) {
        self.update(|summary| summary.is_lost[buffer.index()] = true);
    }

    pub fn misplaced_write(&mut self) {
        self.0.iter_mut().for_each(|recording| recording.has_misplaced_write = true);
    }

    pub fn proved(&mut self, claim: String, formula: Term) {
        self.update(|summary| summary.steps.push(ProofStep { claim, formula }));
    }

    pub fn crossing(&mut self, crossing: impl FnOnce() -> BarrierCrossing) {
        if let Some(recording) = &mut self.0 {
            recording.crossings.push(crossing());
        }
    }

    pub fn departure(&mut self, departure: Departure) {
        self.update(|summary| summary.departures.push(departure));
    }

    pub fn looped(&mut self, visit: Serial, describe: impl FnOnce() -> LoopSummary) {
        self.update(|summary| drop(summary.loops.insert(visit, describe())));
    }

    /// Tells what was recorded inside a loop which barriers may precede the loop's head.
    pub fn resolve_since(&mut self, start: Recorded, barriers: &LoopBarriers) {
        self.update(|summary| {
            let of_events = summary.events[start.events..].iter_mut().map(|event| &mut event.ghosts);
            let of_departures = summary.departures[start.departures..].iter_mut().map(|it| &mut it.ghosts);
            of_events.chain(of_departures).for_each(|ghosts| barriers.resolve(&mut ghosts.last_barriers));
        });
    }

    pub fn finish(self, mut values: Valuation) -> Result<Summary, Misplaced> {
        let Recording { mut summary, crossings, has_misplaced_write } = self.0.expect("the sink records");
        if has_misplaced_write || !values.hindsight.were_pointers_kept(&mut summary, values.premises()) {
            return Err(Misplaced);
        }
        values.hindsight.settle(&mut summary.events, &values);
        sync::extend_async_lifetimes(&mut summary.events, &crossings, &mut values);
        summary.departures.iter_mut().for_each(|departure| departure.free_iterations(&mut values));
        values.complete(&mut summary);
        Ok(summary)
    }
}
