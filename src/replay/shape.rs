//! The geometry of one launch: a thread's ids, and the groups that it is in.

use crate::ir::{Builtin, Scope};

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

impl Shape {
    pub fn threads_per_block(&self) -> u32 {
        self.block.iter().product()
    }

    pub fn threads(&self) -> u128 {
        self.grid.iter().chain(&self.block).map(|size| u128::from(*size)).product()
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
            Builtin::Threads => self.block.iter().product(),
            Builtin::Dimensions => {
                (1..3).rfind(|&axis| self.block[axis] > 1 || self.grid[axis] > 1).map_or(1, |axis| axis as u32 + 1)
            }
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
    pub(super) fn block_at(&self, rank: u32, ids: Ids) -> Option<[u32; 3]> {
        let (first, place) = (self.leader(Scope::Cluster, ids).bid, unflatten(rank, self.cluster));
        (place[2] < self.cluster[2]).then(|| [0, 1, 2].map(|axis| first[axis] + place[axis]))
    }
}

fn unflatten(flat: u32, sizes: [u32; 3]) -> [u32; 3] {
    [flat % sizes[0], flat / sizes[0] % sizes[1], flat / sizes[0] / sizes[1]]
}
