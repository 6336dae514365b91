//! The order in which a function's blocks are translated, and which of them dominate which.

use itertools::Itertools;

use crate::flow::{DominatorTree, reverse_postorder};
use crate::front::llvm::syntax::Body;

pub struct Order {
    /// Each block's place in reverse postorder, which puts it after those that dominate it.
    pub ranks: Vec<usize>,
    /// Of the blocks by rank.
    pub dominators: DominatorTree,
}

impl Order {
    pub fn of(body: &Body) -> Self {
        let successors: Vec<Vec<usize>> = (body.blocks.iter())
            .map(|block| block.instructions.last().map(|last| last.operation.successors()).unwrap_or_default())
            .map(|labels| labels.into_iter().map(|label| body.labels[label]).collect())
            .collect();
        let blocks = reverse_postorder(successors.len(), |block| successors[block].iter().rev().copied());
        let mut ranks = vec![usize::MAX; successors.len()];
        blocks.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (rank, &block) in blocks.iter().enumerate() {
            successors[block].iter().unique().for_each(|&successor| predecessors[ranks[successor]].push(rank));
        }
        Self { ranks, dominators: DominatorTree::from_predecessors(predecessors) }
    }
}
