//! The order in which a function's blocks are translated, and which of them dominate which.

use crate::front::llvm::syntax::Body;

pub struct Order {
    /// Each block's place in reverse postorder, which puts it after those that dominate it.
    pub ranks: Vec<usize>,
    /// By rank: the interval that a block and those it dominates take up in a walk of the dominator tree.
    intervals: Vec<(usize, usize)>,
}

impl Order {
    pub fn of(body: &Body) -> Self {
        let successors: Vec<Vec<usize>> = (body.blocks.iter())
            .map(|block| block.instructions.last().map(|last| last.operation.successors()).unwrap_or_default())
            .map(|labels| labels.into_iter().map(|label| body.labels[label]).collect())
            .collect();
        let blocks = reverse_postorder(&successors);
        let mut ranks = vec![usize::MAX; successors.len()];
        blocks.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (rank, &block) in blocks.iter().enumerate() {
            successors[block].iter().for_each(|&successor| predecessors[ranks[successor]].push(rank));
        }
        Self { ranks, intervals: intervals(&immediate_dominators(&predecessors)) }
    }

    /// Both are ranks.
    pub fn dominates(&self, above: usize, below: usize) -> bool {
        let (start, end) = self.intervals[above];
        (start..end).contains(&self.intervals[below].0)
    }
}

fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; successors.len()]);
    let mut stack = vec![(0, successors[0].iter().rev())];
    seen[0] = true;
    while let Some((block, pending)) = stack.last_mut() {
        match pending.next() {
            Some(&next) if !std::mem::replace(&mut seen[next], true) => {
                stack.push((next, successors[next].iter().rev()))
            }
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The iteration of Cooper, Harvey and Kennedy, over ranks.
fn immediate_dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    let mut parents = vec![usize::MAX; predecessors.len()];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (rank, predecessors) in predecessors.iter().enumerate().skip(1) {
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    (a, b) = (a.min(b), parents[a.max(b)]);
                }
                a
            };
            let parent = predecessors.iter().rev().copied().filter(|&it| parents[it] != usize::MAX).reduce(common);
            let parent = parent.unwrap_or(0);
            changed |= std::mem::replace(&mut parents[rank], parent) != parent;
        }
    }
    parents
}

fn intervals(parents: &[usize]) -> Vec<(usize, usize)> {
    let mut sizes = vec![1; parents.len()];
    (1..parents.len()).rev().for_each(|rank| sizes[parents[rank]] += sizes[rank]);
    // Each end grows to its final value as the block's children take their places.
    let mut intervals = vec![(0, 1); parents.len()];
    for rank in 1..parents.len() {
        let start = intervals[parents[rank]].1;
        intervals[parents[rank]].1 += sizes[rank];
        intervals[rank] = (start, start + 1);
    }
    intervals
}
