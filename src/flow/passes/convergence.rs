//! Decides which lanes meet at a collective that no cycle holds, but that a loop may: one before a `break`.
//!
//! Lanes that leave a loop in different iterations are apart before the `break`, and together after the loop. The graph
//! is the same for both, so only the input can tell.

use std::mem::take;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::sort_blocks;
use crate::flow::loops::{enclosing, named_headers};
use crate::flow::{Block, DominatorTree, Edge, Exit, Graph, Loops, Step};
use crate::ir::*;

pub fn place_collectives(graph: &mut Graph) {
    let mut implicit = FxHashSet::default();
    let meets_by_mask = graph.conventions.meets_by_mask;
    graph.visit_instructions(&mut |instruction| {
        if has_implicit_members(&instruction.action) && !meets_by_mask {
            implicit.insert(instruction.results[0]);
        }
    });
    graph.enclosing.retain(|result, _| implicit.contains(result));
    if !implicit.is_empty() {
        forget_ambiguous(graph);
        split_after_last_members(graph);
    }
}

fn has_implicit_members(action: &Action) -> bool {
    matches!(action, Action::Collective(Collective { scope: Scope::Warp, lanes: None, .. }))
}

/// Ends a block after the last collective that a loop holds, since what follows may come after that loop.
fn split_after_last_members(graph: &mut Graph) {
    let dominators = DominatorTree::of(graph);
    let natural = Loops::natural(&dominators);
    let headers = named_headers(graph, &dominators);
    for index in 0..graph.blocks.len() {
        let mut ends = FxHashMap::default();
        for (position, step) in graph.blocks[index].steps.iter().enumerate() {
            let left = enclosing(graph, &headers, step).into_iter().filter(|&it| !natural.contains(it, index));
            ends.extend(left.map(|header| (header, position + 1)));
        }
        for end in ends.into_values().sorted().dedup().collect_vec().into_iter().rev() {
            let block = &mut graph.blocks[index];
            let steps = block.steps.split_off(end);
            let rest =
                Block { steps, exit: take(&mut block.exit), location: block.location.clone(), ..Block::default() };
            let to = graph.add_block(rest);
            graph.blocks[index].exit = Exit::Jump(Edge { to, arguments: Values::new() });
        }
    }
    sort_blocks(graph);
}

/// Where the input does not tell the end of a loop, makes unknown the collectives that look as if they were in it.
fn forget_ambiguous(graph: &mut Graph) {
    let dominators = DominatorTree::of(graph);
    let loops = Loops::natural(&dominators);
    let mut exits = FxHashMap::<usize, Vec<(usize, usize)>>::default();
    for (from, block) in graph.blocks.iter().enumerate() {
        for to in block.exit.edges().map(|edge| edge.to.index()) {
            let left = loops.around(from).take_while(|&header| !loops.contains(header, to));
            left.filter(|&it| graph.blocks[it].name.is_none())
                .for_each(|it| exits.entry(it).or_default().push((from, to)));
        }
    }
    let mut doubtful = Vec::new();
    for (header, exits) in exits {
        let has_other_ways = !exits.iter().map(|(_, to)| to).all_equal();
        for &(from, to) in &exits {
            // A loop's own test is at its top or its bottom, so any other exit is a `break`.
            let is_own_test = from == header || dominators.entries_and_latches(header).1.contains(&from);
            let is_break = has_other_ways && !is_own_test && dominators.predecessors[to] == [from];
            doubtful.extend((is_break || peels_lanes(&graph.blocks[from])).then_some(to));
        }
    }
    for (index, block) in graph.blocks.iter_mut().enumerate() {
        let is_doubtful = doubtful.iter().any(|&start| dominators.dominates(start, index));
        for instruction in block.instructions().filter(|it| is_doubtful && has_implicit_members(&it.action)) {
            let unknown = Op::Unknown("a collective that may lie in a loop or after it".into());
            instruction.action = Action::Compute(unknown, Values::new());
        }
    }
}

/// Whether the block compares a lane's value with the first lane's, as a loop does that serves one value at a time.
fn peels_lanes(block: &Block) -> bool {
    let mut pairs = Vec::new();
    block.steps.iter().any(|step| match step {
        Step::Do(Instruction { action: Action::Collective(collective), results, .. }) => {
            pairs.extend([[results[0], collective.operand], [collective.operand, results[0]]]);
            false
        }
        Step::Do(Instruction {
            action: Action::Compute(Op::Compare(Comparison::Equal | Comparison::NotEqual), sides),
            ..
        }) => pairs.iter().any(|pair| pair[..] == sides[..]),
        _ => false,
    })
}
