//! Runs a whole launch to its end, which alone can show that something never happens, and keeps the memory that it leaves.

use std::cell::RefCell;

use super::machine::{Machine, ThreadStatus};
use super::memory::{Definedness, Memory};
use super::observer::{Interest, Upcoming};
use super::{MissingThread, Observer, Program, RunEnding, RunInput, Schedule, TraceEvent};
use crate::budget::{Stage, timed};
use crate::ir::{BufferId, Flaws, Scope, Site};
use crate::launch::ThreadIds;

const MOST_THREADS: u128 = 1 << 16;
const MOST_EVENTS: usize = 400_000;

/// One in which every thread has returned.
pub struct WholeRun<'a> {
    pub input: &'a RunInput,
    /// Each one at a site that was wanted, in the order of the run.
    pub events: Vec<TraceEvent>,
    memory: RefCell<Memory<'a>>,
}

struct Collector<'a> {
    is_wanted: &'a dyn Fn(Site) -> bool,
    events: Vec<TraceEvent>,
    is_full: bool,
}

/// It fails with why the run is not whole.
pub fn run_whole<'a>(
    program: &'a Program,
    input: &'a RunInput,
    is_wanted: &dyn Fn(Site) -> bool,
    steps: u64,
) -> Result<WholeRun<'a>, String> {
    if input.geometry.threads() > MOST_THREADS {
        return Err(format!("only a launch of at most {MOST_THREADS} threads is run to its end"));
    }
    let threads = input.geometry.group(Scope::Device, ThreadIds::default()).collect();
    let schedule = Schedule::of(threads, Flaws::NONE, steps);
    let mut collector = Collector { is_wanted, events: Vec::new(), is_full: false };
    let mut machine = Machine::new(program, input, &schedule, &mut collector);
    let ending = timed(Stage::Replay, || machine.run()).ending;
    let has_returned = machine.statuses.iter().all(|status| *status == ThreadStatus::Returned);
    let has_dropped_events = machine.has_dropped_events;
    let memory = RefCell::new(machine.memory.detached(&program.kernel.interface, input));
    match ending {
        RunEnding::Complete if collector.is_full => Err("it has too many events".to_owned()),
        RunEnding::Complete if has_dropped_events => Err("the place of one of its accesses is not known".to_owned()),
        RunEnding::Complete if has_returned => Ok(WholeRun { input, events: collector.events, memory }),
        ending => Err(ending.shortfall().unwrap_or_else(|| "some thread does not get to its end".to_owned())),
    }
}

impl WholeRun<'_> {
    /// Of a buffer in global memory. `None` if the run does not know them.
    pub fn final_bits(&self, buffer: BufferId, offset: i64, bytes: u64) -> Option<u64> {
        let (region, address) = self.input.locate(buffer, ThreadIds::default(), offset);
        let cell = self.memory.borrow_mut().read(region, address, bytes);
        // Poison may be any value, and so may be the one that wrapping gives.
        (cell.definedness != Definedness::Unknown).then_some(cell.bits)
    }
}

impl Observer for Collector<'_> {
    fn interest(&mut self, upcoming: &Upcoming) -> Interest {
        let is_wanted = (self.is_wanted)(upcoming.site);
        self.is_full |= is_wanted && self.events.len() == MOST_EVENTS;
        if is_wanted && !self.is_full { Interest::Wanted } else { Interest::None }
    }

    fn observe(&mut self, event: TraceEvent) {
        self.events.push(event);
    }

    fn missed(&mut self, event: usize, by: MissingThread) -> Interest {
        self.events[event].missing.get_or_insert(by);
        Interest::None
    }

    fn passed(&mut self, event: usize) {
        self.events[event].is_pending = false;
    }
}
