//! The state of all threads: a part that is exact and finite, and numbers that may be symbolic.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3;

use super::knowledge::Unheard;
use super::values::{Numeral, ThreadValue};
use crate::ir::{BufferId, Queue, Scope};
use crate::term::Term;

#[derive(Clone)]
pub struct BlockState {
    pub control: Control,
    /// For each thread, the values of the plan's roots.
    pub roots: Vec<Vec<ThreadValue>>,
    /// Of the launch, and of the variables in `roots`.
    pub facts: Term,
    /// The threads that need a condition decided or have run for long, those that stopped first at the front.
    pub paused: VecDeque<(usize, Option<Term>)>,
    /// For each thread, the iterations since it last met a test that was open.
    pub laps: Vec<u32>,
    /// For each thread, whether it has moved since the last state that was kept.
    pub has_had_turn: Vec<bool>,
}

#[derive(Clone, Hash)]
pub struct Control {
    pub threads: Vec<ThreadControl>,
    pub objects: BTreeMap<SharedPlace, BarrierObject>,
    pub meetings: BTreeMap<MeetingKey, MeetingState>,
    /// Every event so far.
    pub past: Unheard,
}

#[derive(Clone, Default, Hash)]
pub struct ThreadControl {
    /// Of the instruction that it is about to execute, or at which it waits.
    pub pc: usize,
    pub activity: Activity,
    pub unheard: Unheard,
    /// At the first half of a split barrier, whose second is still to come.
    pub has_arrived: bool,
    /// For each queue, the accesses of its committed groups and then of the open one.
    pub groups: [Vec<Vec<usize>>; Queue::ALL.len()],
}

#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub enum Activity {
    #[default]
    Running,
    Paused,
    /// For the phase with this parity to end.
    Polling(SharedPlace, bool),
    Meeting(MeetingKey),
    Collecting,
    Ended,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SharedPlace {
    /// Of its block in the cluster.
    pub rank: u32,
    pub buffer: BufferId,
    pub offset: i64,
}

#[derive(Clone, Hash)]
pub struct BarrierObject {
    pub count: i64,
    pub pending: i64,
    pub bytes: i64,
    /// Of the current phase.
    pub parity: bool,
    pub gathered: Unheard,
    pub finished: Unheard,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MeetingKey {
    pub scope: Scope,
    /// The first thread of its group.
    pub leader: usize,
    /// A barrier's number, or a warp's mask.
    pub name: u64,
}

#[derive(Clone, Hash)]
pub struct MeetingState {
    pub count: Option<usize>,
    /// The instruction at which all must arrive, if any must.
    pub site: Option<usize>,
    /// In order.
    pub arrived: Vec<usize>,
    pub gathered: Unheard,
    pub finished: Unheard,
}

impl Control {
    pub fn holders(&mut self) -> impl Iterator<Item = &mut Unheard> {
        let threads = self.threads.iter_mut().map(|thread| &mut thread.unheard);
        let objects = self.objects.values_mut().flat_map(|it| [&mut it.gathered, &mut it.finished]);
        let meetings = self.meetings.values_mut().flat_map(|it| [&mut it.gathered, &mut it.finished]);
        threads.chain(objects).chain(meetings).chain([&mut self.past])
    }
}

impl BlockState {
    /// Equal for states that differ only in their numbers and facts.
    pub fn fingerprint(&self) -> u128 {
        let mut hasher = Xxh3::new();
        self.control.hash(&mut hasher);
        for datum in self.roots.iter().flatten() {
            datum.base.hash(&mut hasher);
            hasher.write_u8((datum.number == Numeral::Unknown).into());
        }
        hasher.digest128()
    }
}
