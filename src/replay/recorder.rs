//! The observer that keeps a bounded list of events.

use rustc_hash::FxHashMap;

use super::observer::{Interest, Upcoming};
use super::{MissingThread, Observer, Program, RunEnding, RunInput, Schedule, TraceEvent, run};
use crate::ir::Site;
use crate::launch::ThreadIds;

const MOST_EVENTS: usize = 400_000;

/// The events to keep.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selection {
    /// How many to keep of one site in one thread, beside the expected ones and faults.
    pub repeats: u32,
    /// If there are any, only their sites are recorded, and the run ends soon after all of them.
    pub expected: Vec<ExpectedEvent>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ExpectedEvent {
    pub ids: ThreadIds,
    pub site: Site,
    pub counters: Vec<u64>,
    pub element: Option<u64>,
}

pub struct Trace {
    /// Empty if the run is left out.
    pub events: Vec<TraceEvent>,
    pub ending: RunEnding,
    pub steps: u64,
}

struct Recorder<'a> {
    selection: &'a Selection,
    awaited: Vec<&'a ExpectedEvent>,
    counts: FxHashMap<(ThreadIds, Site), u32>,
    events: Vec<TraceEvent>,
}

pub fn record(program: &Program, input: &RunInput, schedule: &Schedule, selection: &Selection) -> Trace {
    let awaited = selection.expected.iter().collect();
    let mut recorder = Recorder { selection, awaited, counts: FxHashMap::default(), events: Vec::new() };
    let run = run(program, input, schedule, &mut recorder);
    let events = if matches!(run.ending, RunEnding::LeftOut(_)) { Vec::new() } else { recorder.events };
    Trace { events, ending: run.ending, steps: run.steps }
}

impl ExpectedEvent {
    fn is(&self, upcoming: &Upcoming) -> bool {
        (self.ids, self.site, self.element) == (upcoming.ids, upcoming.site, upcoming.element)
            && upcoming.loops.iter().map(|(_, counter)| counter).eq(&self.counters)
    }
}

impl Observer for Recorder<'_> {
    fn interest(&mut self, upcoming: &Upcoming) -> Interest {
        let expected = &self.selection.expected;
        if !expected.is_empty() && expected.iter().all(|event| event.site != upcoming.site) {
            return Interest::None;
        }
        let is_awaited = self.awaited.extract_if(.., |event| event.is(upcoming)).count() > 0;
        let count = self.counts.entry((upcoming.ids, upcoming.site)).or_default();
        let has_room = *count < self.selection.repeats && self.events.len() < MOST_EVENTS;
        if !(has_room || is_awaited || upcoming.is_fault) {
            return Interest::None;
        }
        *count += 1;
        if is_awaited && self.awaited.is_empty() { Interest::Last } else { Interest::Wanted }
    }

    fn observe(&mut self, event: TraceEvent) {
        self.events.push(event);
    }

    fn passed(&mut self, event: usize) {
        self.events[event].is_pending = false;
    }

    fn missed(&mut self, event: usize, by: MissingThread) -> Interest {
        self.events[event].missing.get_or_insert(by);
        if self.selection.expected.len() == 1 { Interest::Last } else { Interest::Wanted }
    }
}
