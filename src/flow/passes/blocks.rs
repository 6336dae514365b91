//! Orders blocks, and removes those that only pass control on.

use std::mem::take;

use crate::flow::dominators::predecessors;
use crate::flow::{Block, BlockId, Exit, Graph, reverse_postorder};

/// Drops the blocks that cannot be reached, and puts the rest in reverse postorder.
pub fn sort_blocks(graph: &mut Graph) {
    // The side that is searched last comes out first, so the true side leads as it does in source.
    let order = reverse_postorder(graph.blocks.len(), |block| {
        graph.blocks[block].exit.edges().rev().map(|edge| edge.to.index())
    });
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
