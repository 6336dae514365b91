//! Barrier objects (mbarriers), with the conditions under which each operation has one phase in every schedule.
//!
//! 1. No early signal: whoever arrives, expects bytes or issues a copy has heard that the phase before is over.
//! 2. A phase gets just the arrivals and bytes that it wants, and its arrivals have heard of each of its expectations.
//! 3. No early wait: whoever waits for a phase has heard that the one before it is over.
//!
//! By 1, a phase gets no signal in any schedule that it does not get here. By 2, it cannot end without all of them. By
//! 3, the parity cannot be mistaken for that of an older phase. So a wait that passes has heard of all those signals.
//!
//! 4. No late wait: the arrivals of a phase have heard of each wait for the phase before. Otherwise the parity may
//!    have turned twice when a thread looks, and it may wait for ever.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Doubt;
use super::accesses::Ending;
use super::knowledge::strike;
use super::state::{Activity, BarrierObject, MeetingKey, SharedPlace};
use super::steps::{Explorer, Stepped, Suspension};
use super::values::ThreadValue;
use crate::ir::{MbarrierOp, Queue, Site, Value};
use crate::term::Interval;

const MOST_ARRIVALS: i64 = (1 << 20) - 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Signal {
    /// The last phase with this parity has ended. At first it stands for the object's initialisation.
    PhaseEnd(SharedPlace, bool),
    /// This thread has added to what the phase needs.
    Expectation(SharedPlace, usize),
    /// This thread's wait has passed.
    Pass(SharedPlace, usize),
    RoundEnd(MeetingKey),
}

pub type Signals = IndexSet<Signal, FxBuildHasher>;

impl Explorer<'_> {
    /// Nobody has heard of it yet.
    pub fn raise(&mut self, signal: Signal) -> usize {
        let (id, _) = self.signals.insert_full(signal);
        self.steps += self.ids.len() as u64 / 16;
        self.state.control.holders().for_each(|holder| holder.signals.grow_and_insert(id));
        id
    }

    fn raise_own(&mut self, signal: Signal) {
        let id = self.raise(signal);
        self.thread().unheard.signals.remove(id);
    }

    pub fn require(&mut self, signal: Signal, otherwise: Doubt) -> Stepped {
        let is_unheard =
            self.signals.get_index_of(&signal).is_some_and(|id| self.thread().unheard.signals.contains(id));
        if is_unheard { Err(self.doubt(otherwise)) } else { Ok(()) }
    }

    fn parity(&mut self, place: SharedPlace) -> Stepped<bool> {
        let parity = self.state.control.objects.get(&place).map(|object| object.parity);
        parity.ok_or_else(|| self.doubt(Doubt::Uninitialised))
    }

    /// The object, for a signal to its current phase.
    fn signalled(&mut self, place: SharedPlace) -> Stepped<&mut BarrierObject> {
        let parity = self.parity(place)?;
        self.require(Signal::PhaseEnd(place, !parity), Doubt::EarlySignal)?;
        Ok(self.state.control.objects.get_mut(&place).expect("it has a parity"))
    }

    pub fn operate(&mut self, address: Value, operation: MbarrierOp, results: &[Value], site: Site) -> Stepped {
        let place = self.object_at(address)?;
        let operand = match operation {
            MbarrierOp::Init { count, .. } | MbarrierOp::Arrive { count, .. } => self.demand(count)? as i64,
            MbarrierOp::Expect { bytes: value } | MbarrierOp::Test { parity: value } => self.demand(value)? as i64,
            MbarrierOp::ArriveAfterCopies { counted, .. } => counted.into(),
            MbarrierOp::Invalidate => 0,
        };
        let ending =
            if let MbarrierOp::ArriveAfterCopies { .. } = operation { Ending::Object(place) } else { Ending::Now };
        let access = self.touch_object(place, &operation.access(address), ending, site)?;
        if let MbarrierOp::Test { .. } = operation {
            return self.poll(place, operand & 1 == 1);
        }
        let own = self.thread().unheard.clone();
        match operation {
            MbarrierOp::Init { is_fenced: true, .. } if self.state.control.objects.contains_key(&place) => {
                return Err(self.doubt(Doubt::Uninitialised));
            }
            MbarrierOp::Init { .. } if (1..=MOST_ARRIVALS).contains(&operand) => {
                let past = &self.state.control.past;
                let gathered = past.clone();
                let finished = past.clone();
                let object =
                    BarrierObject { count: operand, pending: operand, bytes: 0, parity: false, gathered, finished };
                self.state.control.objects.insert(place, object);
                [false, true].into_iter().for_each(|parity| self.raise_own(Signal::PhaseEnd(place, parity)));
                return Ok(());
            }
            MbarrierOp::Init { .. } => return Err(self.doubt(Doubt::Surplus)),
            MbarrierOp::Test { .. } => unreachable!("a test has been answered above"),
            MbarrierOp::Invalidate => {
                self.state.control.objects.remove(&place);
                return Ok(());
            }
            MbarrierOp::Expect { .. } => {
                self.signalled(place)?.bytes += operand;
                self.raise_own(Signal::Expectation(place, self.current));
            }
            MbarrierOp::Arrive { releases, drops, .. } => {
                let object = self.signalled(place)?;
                object.gathered.hear(&own, releases);
                strike(&mut object.gathered.accesses, access);
                object.pending -= operand;
                object.count -= if drops { operand } else { 0 };
                let token = ThreadValue::of(object.parity.into());
                results.iter().for_each(|result| self.set(*result, token.clone()));
            }
            MbarrierOp::ArriveAfterCopies { queue, counted } => {
                let copies = self.thread().groups[queue as usize].concat();
                let object = self.signalled(place)?;
                copies.into_iter().chain([access]).for_each(|id| strike(&mut object.gathered.accesses, id));
                object.pending -= operand;
                if counted {
                    object.gathered.hear(&own, queue == Queue::Tensor);
                } else {
                    self.raise_own(Signal::Expectation(place, self.current));
                }
            }
        }
        self.end_phase_if_due(place)
    }

    /// A copy lands at once, and tells of its own accesses alone. It does come after all that its issuer has heard of,
    /// but a phase need not wait for it unless the arrivals have heard of the expectations.
    pub fn land(&mut self, place: SharedPlace, accesses: &[usize], bytes: i64) -> Stepped {
        let mut own = self.thread().unheard.clone();
        let expectations = self.signals.iter().positions(|it| matches!(it, Signal::Expectation(at, _) if *at == place));
        expectations.for_each(|id| own.signals.grow_and_insert(id));
        let object = self.signalled(place)?;
        object.gathered.hear(&own, false);
        accesses.iter().for_each(|id| strike(&mut object.gathered.accesses, *id));
        object.bytes -= bytes;
        self.end_phase_if_due(place)
    }

    fn end_phase_if_due(&mut self, place: SharedPlace) -> Stepped {
        let BarrierObject { pending, bytes, parity, ref gathered, .. } = self.state.control.objects[&place];
        if pending < 0 || pending == 0 && bytes < 0 {
            return Err(self.doubt(Doubt::Surplus));
        } else if pending > 0 {
            return Ok(());
        }
        let unheard: Vec<_> = gathered.signals.ones().map(|id| self.signals[id]).collect();
        for signal in unheard {
            match signal {
                Signal::Expectation(object, _) if object == place => return Err(self.doubt(Doubt::LateExpectation)),
                Signal::Pass(object, thread) if object == place && bytes == 0 && !self.findings.may_deadlock => {
                    self.findings.may_deadlock = true;
                    self.suspect(Some(thread));
                }
                _ => {}
            }
        }
        if bytes > 0 {
            return Ok(());
        }
        let end = self.raise(Signal::PhaseEnd(place, parity));
        let object = self.state.control.objects.get_mut(&place).expect("it was just read");
        object.gathered.signals.remove(end);
        (object.finished, object.pending, object.parity) = (object.gathered.clone(), object.count, !parity);
        // The waiters look again before any other thread moves, so none of them is late in this schedule.
        for thread in (0..self.ids.len()).rev() {
            if self.state.control.threads[thread].activity == Activity::Polling(place, parity) {
                self.state.control.threads[thread].activity = Activity::Running;
                self.ready.push_front(thread);
            }
        }
        Ok(())
    }

    fn poll(&mut self, place: SharedPlace, parity: bool) -> Stepped {
        let program = self.program;
        let pc = self.thread().pc;
        let Some(poll) = program.poll_at(pc) else { return Err(self.doubt(Doubt::Probe)) };

        poll.sites.iter().for_each(|site| self.note_offsets(*site, Interval::point(place.offset.into())));
        if self.parity(place)? == parity {
            return Err(Suspension::Becomes(Activity::Polling(place, parity)));
        }
        self.require(Signal::PhaseEnd(place, !parity), Doubt::EarlyWait)?;
        let control = &mut self.state.control;
        control.threads[self.current].unheard.hear(&control.objects[&place].finished, true);
        self.raise_own(Signal::Pass(place, self.current));
        poll.assigned.iter().for_each(|root| self.set(*root, ThreadValue::default()));
        self.resume(self.current, poll.exit);
        Err(Suspension::Becomes(Activity::Running))
    }

    /// Of a thread whose wait never passes here: it cannot have passed on an older phase in another schedule.
    pub fn confirm_stuck(&mut self, place: SharedPlace, parity: bool) -> Stepped {
        self.parity(place)?;
        self.require(Signal::PhaseEnd(place, !parity), Doubt::EarlyWait)
    }
}
