//! Runs the model on concrete values, and watches for the events that a candidate names.
//!
//! Threads start only when they are asked for or a barrier needs them, and memory is sparse, so the cost does
//! not depend on the size of the launch. What a run shows is a prefix of a real execution: a thread that needs
//! something unknown just stops. Start at [`run`].

mod access;
mod atomics;
mod barriers;
mod clock;
mod code;
mod collectives;
mod copies;
mod machine;
mod memory;
mod seen;

pub use code::Program;
pub use memory::Fill;
pub use seen::*;

use crate::ir::{BufferId, Builtin, Scope, Value};
use crate::model::Site;
use crate::time::{Limits, Stage, timed};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ids {
    pub bid: [u32; 3],
    pub tid: [u32; 3],
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub block: [u32; 3],
    pub grid: [u32; 3],
    pub cluster: [u32; 3],
    pub warp_size: u32,
}

/// One launch with all its inputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub shape: Shape,
    /// The bits of each parameter.
    pub arguments: Vec<u64>,
    /// For each buffer: its address, and its size where that is known.
    pub bases: Vec<u64>,
    pub sizes: Vec<Option<i128>>,
    /// What a kernel that asks is told of each size that is not known.
    pub extents: Vec<u64>,
    /// The buffers that may share bytes with each other and with pointers of unknown origin.
    pub overlapping: Vec<BufferId>,
    pub presets: Vec<Preset>,
    pub fill: Fill,
    /// What a thread gets for a value that may be anything. The others are 0.
    pub choices: Vec<(Ids, Value, u64)>,
}

/// Part of a buffer's first contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Preset {
    pub buffer: BufferId,
    pub offset: i64,
    pub bytes: u64,
    pub bits: u64,
}

/// What to run and to record.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Watch {
    /// They run in this order, and only their events are recorded.
    pub threads: Vec<Ids>,
    /// For each site, whether to record it.
    pub sites: Vec<bool>,
    /// How many events to keep of one site in one thread, beside the expected ones.
    pub repeats: u32,
    /// The run ends soon after all of these.
    pub expected: Vec<Expected>,
    /// Whether threads take turns at every atomic read, and not just when they seem to spin.
    pub interleaves: bool,
    pub steps: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expected {
    pub ids: Ids,
    pub site: Site,
    pub counters: Vec<u64>,
    pub element: Option<u64>,
}

#[derive(Default)]
pub struct Run {
    pub seen: Vec<Seen>,
    /// A thread used poison in an address or a branch, so the execution does not count.
    pub is_void: bool,
    /// Why the first thread that stopped short did so.
    pub stall: Option<String>,
    pub steps: u64,
}

pub fn run(program: &Program, input: &Input, watch: &Watch, limits: &Limits) -> Run {
    timed(Stage::Replay, || machine::Machine::new(program, input, watch).run(limits))
}

impl Shape {
    pub fn threads_per_block(&self) -> u32 {
        self.block.iter().product()
    }

    pub fn flat_id(&self, ids: Ids) -> u32 {
        (ids.tid[2] * self.block[1] + ids.tid[1]) * self.block[0] + ids.tid[0]
    }

    pub fn builtin(&self, builtin: Builtin, ids: Ids) -> u32 {
        match builtin {
            Builtin::ThreadId(axis) => ids.tid[axis as usize],
            Builtin::BlockId(axis) => ids.bid[axis as usize],
            Builtin::BlockSize(axis) => self.block[axis as usize],
            Builtin::GridSize(axis) => self.grid[axis as usize],
            Builtin::ClusterSize(axis) => self.cluster[axis as usize],
            Builtin::Lane => self.flat_id(ids) % self.warp_size,
            Builtin::Warp => self.flat_id(ids) / self.warp_size,
            Builtin::WarpSize => self.warp_size,
        }
    }

    /// The first thread of the group of this scope that a thread is in.
    pub fn leader(&self, scope: Scope, ids: Ids) -> Ids {
        match scope {
            Scope::Thread => ids,
            Scope::Warp => Ids { tid: unflatten(self.builtin(Builtin::Warp, ids) * self.warp_size, self.block), ..ids },
            Scope::Block => Ids { tid: [0; 3], ..ids },
            Scope::Cluster => {
                Ids { tid: [0; 3], bid: [0, 1, 2].map(|axis| ids.bid[axis] - ids.bid[axis] % self.cluster[axis]) }
            }
            Scope::Device => Ids::default(),
        }
    }

    pub fn together(&self, scope: Scope, a: Ids, b: Ids) -> bool {
        self.leader(scope, a) == self.leader(scope, b)
    }

    /// The threads of that group, in order.
    pub fn group(&self, scope: Scope, ids: Ids) -> impl Iterator<Item = Ids> + use<> {
        let (leader, block, threads) = (self.leader(scope, ids), self.block, self.threads_per_block());
        let first = self.flat_id(leader);
        let end = [first + 1, threads.min(first + self.warp_size), threads, threads, threads][scope as usize];
        let blocks = [[1; 3], [1; 3], [1; 3], self.cluster, self.grid][scope as usize];
        itertools::iproduct!(0..blocks[2], 0..blocks[1], 0..blocks[0], first..end).map(move |(z, y, x, flat)| Ids {
            bid: [leader.bid[0] + x, leader.bid[1] + y, leader.bid[2] + z],
            tid: unflatten(flat, block),
        })
    }

    /// The block with this rank in a thread's cluster.
    fn block_at(&self, rank: u32, ids: Ids) -> Option<[u32; 3]> {
        let (first, place) = (self.leader(Scope::Cluster, ids).bid, unflatten(rank, self.cluster));
        (place[2] < self.cluster[2]).then(|| [0, 1, 2].map(|axis| first[axis] + place[axis]))
    }
}

fn unflatten(flat: u32, sizes: [u32; 3]) -> [u32; 3] {
    [flat % sizes[0], flat / sizes[0] % sizes[1], flat / sizes[0] / sizes[1]]
}
