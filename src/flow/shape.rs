//! The order of blocks, their predecessors and their dominators. Blocks are named by their index here.

use std::mem::take;

use super::{Block, BlockId, Exit, Graph};

/// Facts about a graph whose blocks are all reachable and in reverse postorder.
pub struct Shape {
    /// In ascending order, without repeats.
    pub predecessors: Vec<Vec<usize>>,
    /// The immediate dominator. The entry is its own.
    pub dominator: Vec<usize>,
    /// How many blocks each one dominates, itself included.
    pub dominated: Vec<usize>,
    /// The position in a preorder walk of the dominator tree.
    rank: Vec<usize>,
}

impl Shape {
    pub fn of(graph: &Graph) -> Self {
        let predecessors = predecessors(graph);
        let dominator = dominators(&predecessors);
        let count = dominator.len();
        let mut dominated = vec![1; count];
        for block in (1..count).rev() {
            dominated[dominator[block]] += dominated[block];
        }
        let (mut rank, mut next_rank) = (vec![0; count], vec![1; count]);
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

fn predecessors(graph: &Graph) -> Vec<Vec<usize>> {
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

/// Drops the blocks that cannot be reached, and puts the rest in reverse postorder.
pub fn sort_blocks(graph: &mut Graph) {
    let mut seen = vec![false; graph.blocks.len()];
    let (mut path, mut order) = (vec![0], Vec::new());
    while let Some(&block) = path.last() {
        seen[block] = true;
        // The side that is searched last comes out first, so the true side leads as it does in source.
        match graph.blocks[block].exit.edges().rev().find(|edge| !seen[edge.to.index()]) {
            Some(edge) => path.push(edge.to.index()),
            None => order.extend(path.pop()),
        }
    }
    order.reverse();
    let mut position = vec![0; graph.blocks.len()];
    order.iter().enumerate().for_each(|(new, &old)| position[old] = new);
    graph.blocks = order.iter().map(|&old| take(&mut graph.blocks[old])).collect();
    for edge in graph.blocks.iter_mut().flat_map(|block| block.exit.edges_mut()) {
        edge.to = BlockId::new(position[edge.to.index()]);
    }
}

/// Leads each edge past the empty blocks that only jump forward, so that all the `break`s of a loop share one exit.
pub fn skip_empty_blocks(graph: &mut Graph) {
    let predecessors = predecessors(graph);
    for block in (1..graph.blocks.len()).rev() {
        if let Block { parameters, steps, exit: Exit::Jump(onward), .. } = &graph.blocks[block]
            && parameters.is_empty()
            && steps.is_empty()
            && onward.to.index() > block
            && predecessors[block].iter().all(|&from| from < block)
        {
            let onward = onward.clone();
            for &from in &predecessors[block] {
                graph.blocks[from].exit.edges_to(block).for_each(|edge| *edge = onward.clone());
            }
        }
    }
    sort_blocks(graph);
}

/// Appends each block to the one that jumps to it, where that is the only way in.
pub fn merge_blocks(graph: &mut Graph) {
    let predecessors = predecessors(graph);
    for block in 0..graph.blocks.len() {
        while let Exit::Jump(edge) = &graph.blocks[block].exit
            && edge.arguments.is_empty()
            && predecessors[edge.to.index()].len() == 1
        {
            let next = edge.to.index();
            let next = take(&mut graph.blocks[next]);
            let merged = &mut graph.blocks[block];
            merged.steps.extend(next.steps);
            (merged.exit, merged.location) = (next.exit, next.location);
        }
    }
    sort_blocks(graph);
}
