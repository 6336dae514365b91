//! Lanes, warps, blocks and clusters, defined once for terms and for numbers.

use smallvec::SmallVec;

use crate::ir::{Builtin, Scope};
use crate::term::Term;

/// Numbers that are not negative. A divisor is positive.
pub trait Natural: Clone {
    fn of(value: u32) -> Self;
    /// `self * times + plus`
    fn mul_add(&self, times: &Self, plus: &Self) -> Self;
    fn quotient(&self, divisor: &Self) -> Self;
    fn remainder(&self, divisor: &Self) -> Self;
    /// `then` if both are 1.
    fn if_both_one(&self, other: &Self, then: Self, otherwise: Self) -> Self;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadIds<N = u32> {
    pub bid: [N; 3],
    pub tid: [N; 3],
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Geometry<N = u32> {
    pub block: [N; 3],
    pub grid: [N; 3],
    pub cluster: [N; 3],
    pub warp_size: u32,
}

impl<N> ThreadIds<N> {
    pub fn map<M>(&self, map: impl Fn(&N) -> M) -> ThreadIds<M> {
        ThreadIds { bid: self.bid.each_ref().map(&map), tid: self.tid.each_ref().map(&map) }
    }
}

impl<N: Natural> Geometry<N> {
    pub fn threads_per_block(&self) -> N {
        volume(&self.block)
    }

    pub fn blocks_per_cluster(&self) -> N {
        volume(&self.cluster)
    }

    /// The thread's place in its block, with `x` running fastest.
    pub fn flat_id(&self, ids: &ThreadIds<N>) -> N {
        flatten(&ids.tid, &self.block)
    }

    /// The block's place in its cluster.
    pub fn rank(&self, ids: &ThreadIds<N>) -> N {
        flatten(&std::array::from_fn(|axis| ids.bid[axis].remainder(&self.cluster[axis])), &self.cluster)
    }

    pub fn builtin(&self, builtin: Builtin, ids: &ThreadIds<N>) -> N {
        match builtin {
            Builtin::ThreadId(axis) => ids.tid[axis as usize].clone(),
            Builtin::BlockId(axis) => ids.bid[axis as usize].clone(),
            Builtin::BlockSize(axis) => self.block[axis as usize].clone(),
            Builtin::GridSize(axis) => self.grid[axis as usize].clone(),
            Builtin::ClusterSize(axis) => self.cluster[axis as usize].clone(),
            Builtin::Lane => self.flat_id(ids).remainder(&N::of(self.warp_size)),
            Builtin::Warp => self.flat_id(ids).quotient(&N::of(self.warp_size)),
            Builtin::WarpSize => N::of(self.warp_size),
            Builtin::Threads => self.threads_per_block(),
            Builtin::Dimensions => (1..3).fold(N::of(1), |fewer, axis| {
                self.block[axis].if_both_one(&self.grid[axis], fewer, N::of(axis as u32 + 1))
            }),
        }
    }

    /// Numbers that are equal in two threads exactly when those are in one group of this scope.
    pub fn group_key(&self, scope: Scope, ids: &ThreadIds<N>) -> SmallVec<[N; 6]> {
        let block = ids.bid.iter().cloned();
        match scope {
            Scope::Thread => block.chain(ids.tid.iter().cloned()).collect(),
            Scope::Warp => block.chain([self.builtin(Builtin::Warp, ids)]).collect(),
            Scope::Block => block.collect(),
            Scope::Cluster => block.zip(&self.cluster).map(|(id, size)| id.quotient(size)).collect(),
            Scope::Device => SmallVec::new(),
        }
    }
}

fn volume<N: Natural>([x, y, z]: &[N; 3]) -> N {
    x.mul_add(y, &N::of(0)).mul_add(z, &N::of(0))
}

fn flatten<N: Natural>(ids: &[N; 3], sizes: &[N; 3]) -> N {
    ids[2].mul_add(&sizes[1], &ids[1]).mul_add(&sizes[0], &ids[0])
}

/// What only a concrete launch can do: list its threads.
impl Geometry {
    pub fn threads(&self) -> u128 {
        self.grid.iter().chain(&self.block).map(|size| u128::from(*size)).product()
    }

    pub fn contains(&self, ids: ThreadIds) -> bool {
        (0..3).all(|axis| ids.tid[axis] < self.block[axis] && ids.bid[axis] < self.grid[axis])
    }

    pub fn together(&self, scope: Scope, a: ThreadIds, b: ThreadIds) -> bool {
        self.group_key(scope, &a) == self.group_key(scope, &b)
    }

    /// The first thread of the group of this scope that a thread is in.
    pub fn leader(&self, scope: Scope, ids: ThreadIds) -> ThreadIds {
        match scope {
            Scope::Thread => ids,
            Scope::Warp => {
                ThreadIds { tid: unflatten(self.builtin(Builtin::Warp, &ids) * self.warp_size, self.block), ..ids }
            }
            Scope::Block => ThreadIds { tid: [0; 3], ..ids },
            Scope::Cluster => {
                ThreadIds { tid: [0; 3], bid: [0, 1, 2].map(|axis| ids.bid[axis] - ids.bid[axis] % self.cluster[axis]) }
            }
            Scope::Device => ThreadIds::default(),
        }
    }

    /// The threads of that group, in order.
    pub fn group(&self, scope: Scope, ids: ThreadIds) -> impl Iterator<Item = ThreadIds> + use<> {
        let leader = self.leader(scope, ids);
        let block = self.block;
        let threads = self.threads_per_block();
        let first = self.flat_id(&leader);
        let (end, blocks) = match scope {
            Scope::Thread => (first + 1, [1; 3]),
            Scope::Warp => (threads.min(first + self.warp_size), [1; 3]),
            Scope::Block => (threads, [1; 3]),
            Scope::Cluster => (threads, self.cluster),
            Scope::Device => (threads, self.grid),
        };
        itertools::iproduct!(0..blocks[2], 0..blocks[1], 0..blocks[0], first..end).map(move |(z, y, x, flat)| {
            ThreadIds { bid: [leader.bid[0] + x, leader.bid[1] + y, leader.bid[2] + z], tid: unflatten(flat, block) }
        })
    }

    /// The block with this rank in a thread's cluster.
    pub fn block_at(&self, rank: u32, ids: ThreadIds) -> Option<[u32; 3]> {
        let first = self.leader(Scope::Cluster, ids).bid;
        let place = unflatten(rank, self.cluster);
        (place[2] < self.cluster[2]).then(|| [0, 1, 2].map(|axis| first[axis] + place[axis]))
    }
}

fn unflatten(flat: u32, sizes: [u32; 3]) -> [u32; 3] {
    [flat % sizes[0], flat / sizes[0] % sizes[1], flat / sizes[0] / sizes[1]]
}

impl Natural for u32 {
    fn of(value: u32) -> Self {
        value
    }

    fn mul_add(&self, times: &Self, plus: &Self) -> Self {
        self * times + plus
    }

    fn quotient(&self, divisor: &Self) -> Self {
        self / divisor
    }

    fn remainder(&self, divisor: &Self) -> Self {
        self % divisor
    }

    fn if_both_one(&self, other: &Self, then: Self, otherwise: Self) -> Self {
        if (*self, *other) == (1, 1) { then } else { otherwise }
    }
}

impl Natural for Term {
    fn of(value: u32) -> Self {
        i128::from(value).into()
    }

    fn mul_add(&self, times: &Self, plus: &Self) -> Self {
        self * times + plus
    }

    fn quotient(&self, divisor: &Self) -> Self {
        self.div(divisor)
    }

    fn remainder(&self, divisor: &Self) -> Self {
        self.modulo(divisor)
    }

    fn if_both_one(&self, other: &Self, then: Self, otherwise: Self) -> Self {
        self.equals(&1.into()).and(&other.equals(&1.into())).select(&then, &otherwise)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn a_group_lists_just_the_threads_that_are_together() {
        let geometry = Geometry { block: [3, 2, 2], grid: [4, 2, 1], cluster: [2, 1, 1], warp_size: 8 };
        let all = geometry.group(Scope::Device, ThreadIds::default()).collect_vec();
        assert_eq!(all.len(), 96);
        for (scope, &ids) in Scope::ALL.into_iter().cartesian_product(&all) {
            let together = all.iter().copied().filter(|other| geometry.together(scope, ids, *other));
            assert_eq!(geometry.group(scope, ids).collect_vec(), together.collect_vec());
        }
    }
}
