//! The order of blocks, their predecessors and their dominators. Blocks are named by their index here.

use std::mem::take;

use super::Graph;

/// Facts about a graph whose blocks are all reachable and in reverse postorder.
pub struct DominatorTree {
    /// In ascending order, without repeats.
    pub predecessors: Vec<Vec<usize>>,
    /// The immediate dominator. The entry is its own.
    pub dominator: Vec<usize>,
    /// How many blocks each one dominates, itself included.
    pub dominated: Vec<usize>,
    /// The position in a preorder walk of the dominator tree.
    rank: Vec<usize>,
}

impl DominatorTree {
    pub fn of(graph: &Graph) -> Self {
        Self::from_predecessors(predecessors(graph))
    }

    /// For blocks that are not those of a [`Graph`] yet.
    pub fn from_predecessors(predecessors: Vec<Vec<usize>>) -> Self {
        let dominator = dominators(&predecessors);
        let count = dominator.len();
        let mut dominated = vec![1; count];
        for block in (1..count).rev() {
            dominated[dominator[block]] += dominated[block];
        }
        let mut rank = vec![0; count];
        let mut next_rank = vec![1; count];
        for block in 1..count {
            rank[block] = next_rank[dominator[block]];
            next_rank[dominator[block]] += dominated[block];
            next_rank[block] = rank[block] + 1;
        }
        Self { predecessors, dominator, dominated, rank }
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        (self.rank[above]..self.rank[above] + self.dominated[above]).contains(&self.rank[below])
    }

    /// The predecessors that come earlier, and the others.
    pub fn entries_and_latches(&self, block: usize) -> (&[usize], &[usize]) {
        let predecessors = &self.predecessors[block];
        predecessors.split_at(predecessors.partition_point(|&from| from < block))
    }

    /// The blocks in a preorder walk of the dominator tree.
    pub(super) fn preorder(&self) -> Vec<usize> {
        let mut order = vec![0; self.rank.len()];
        self.rank.iter().enumerate().for_each(|(block, &rank)| order[rank] = block);
        order
    }

    /// For each block, the joins where its dominance ends.
    pub(super) fn frontiers(&self) -> Vec<Vec<usize>> {
        let mut frontiers = vec![Vec::new(); self.rank.len()];
        for (join, predecessors) in self.predecessors.iter().enumerate() {
            for &from in predecessors {
                let mut block = from;
                while block != self.dominator[join] && frontiers[block].last() != Some(&join) {
                    frontiers[block].push(join);
                    block = self.dominator[block];
                }
            }
        }
        frontiers
    }
}

/// The blocks that block 0 leads to, each after those that dominate it.
pub fn reverse_postorder<I: Iterator<Item = usize>>(count: usize, successors: impl Fn(usize) -> I) -> Vec<usize> {
    let mut order = Vec::new();
    let mut seen = vec![false; count];
    let mut path = vec![(0, successors(0))];
    while let Some((block, pending)) = path.last_mut() {
        seen[*block] = true;
        match pending.find(|&next| !seen[next]) {
            Some(next) => path.push((next, successors(next))),
            None => order.extend(path.pop().map(|(block, _)| block)),
        }
    }
    order.reverse();
    order
}

pub(super) fn predecessors(graph: &Graph) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); graph.blocks.len()];
    for (from, block) in graph.blocks.iter().enumerate() {
        for edge in block.exit.edges() {
            let known = &mut predecessors[edge.to.index()];
            if known.last() != Some(&from) {
                known.push(from);
            }
        }
    }
    predecessors
}

/// The iteration of Cooper, Harvey and Kennedy.
fn dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    const UNSEEN: usize = usize::MAX;
    let mut dominator = vec![UNSEEN; predecessors.len()];
    dominator[0] = 0;
    let mut changed = true;
    while take(&mut changed) {
        for block in 1..predecessors.len() {
            let meet = |mut a: usize, mut b: usize| {
                while a != b {
                    (a, b) = (a.min(b), dominator[a.max(b)]);
                }
                a
            };
            // Latest first, so that a long chain of early exits is climbed once.
            let seen = predecessors[block].iter().rev().copied().filter(|&from| dominator[from] != UNSEEN);
            let found = seen.reduce(meet).unwrap_or(0);
            changed |= std::mem::replace(&mut dominator[block], found) != found;
        }
    }
    dominator
}
