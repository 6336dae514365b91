//! If-conversion and jump threading: removes the branches that unoptimised code spends on `?:`, `&&` and `||`, so that
//! conditions read as they were written.
//!
//! No effect is moved or copied. A select drops the poison of the side that it does not choose, as the branch did.

use std::mem::take;

use smallvec::smallvec;

use crate::flow::{Block, DominatorTree, Edge, Exit, Graph, Step};
use crate::ir::*;

/// A longer side would make every thread's terms larger for the sake of few.
const MAX_SIDE: usize = 16;

/// Turns each branch whose sides only compute, and then meet, into selects. True if there was one.
pub fn select_instead(graph: &mut Graph) -> bool {
    let mut entries = vec![0; graph.blocks.len()];
    graph.blocks.iter().flat_map(|block| block.exit.edges()).for_each(|edge| entries[edge.to.index()] += 1);
    let mut changed = false;
    // Inner branches come later, so going backward takes a whole `else if` chain in one pass.
    for index in (0..graph.blocks.len()).rev() {
        let Exit::Branch(condition, if_true, if_false) = graph.blocks[index].exit.clone() else { continue };
        let sides = [if_true, if_false].map(|edge| Side::along(graph, &entries, index, edge));
        let join = sides[0].onward.to;
        // A loop's variables keep their own updates, in which closed forms are looked for.
        if join != sides[1].onward.to || join.index() <= index {
            continue;
        }
        let location = graph.blocks[index].location.clone();
        let mut steps = Vec::new();
        for block in sides.iter().flat_map(|side| &side.blocks) {
            steps.extend(take(&mut graph.blocks[*block]).steps);
        }
        let pairs = sides[0].onward.arguments.iter().zip(&sides[1].onward.arguments);
        let arguments = pairs.zip(graph.blocks[join.index()].parameters.clone()).map(|((&a, &b), parameter)| {
            let chosen = graph.copy_value(parameter);
            let action = Action::Compute(Op::Select, smallvec![condition, a, b]);
            steps.push(Step::Do(Instruction::new(smallvec![chosen], action, location.clone())));
            chosen
        });
        graph.blocks[index].exit = Exit::Jump(Edge { to: join, arguments: arguments.collect() });
        graph.blocks[index].steps.extend(steps);
        entries[join.index()] -= 1;
        changed = true;
    }
    changed
}

/// The blocks along an edge that only compute and have no other way in, and the edge that leaves them.
struct Side {
    blocks: Vec<usize>,
    onward: Edge,
}

impl Side {
    fn along(graph: &Graph, entries: &[usize], from: usize, edge: Edge) -> Self {
        let mut side = Self { blocks: Vec::new(), onward: edge };
        let mut length = 0;
        while let (index, Block { parameters, steps, exit: Exit::Jump(onward), .. }) =
            (side.onward.to.index(), &graph.blocks[side.onward.to.index()])
        {
            length += steps.len().max(1);
            let computes = |step: &Step| matches!(step, Step::Do(Instruction { action: Action::Compute(..), .. }));
            let is_own = index > from && entries[index] == 1 && parameters.is_empty();
            if !is_own || length > MAX_SIDE || !steps.iter().all(computes) {
                break;
            }
            side.blocks.push(index);
            side.onward = onward.clone();
        }
        side
    }
}

/// Where a block only branches on its one parameter, lets each edge that passes a constant skip it. True if one did.
pub fn thread_jumps(graph: &mut Graph) -> bool {
    let mut constants = vec![None; graph.values.len()];
    let mut reads = vec![0; graph.values.len()];
    graph.visit_instructions(&mut |instruction| {
        if let Action::Compute(Op::Constant(bits), _) = instruction.action {
            constants[instruction.results[0].index()] = Some(bits);
        }
    });
    graph.blocks.iter_mut().for_each(|block| block.visit_operands(&mut |value| reads[value.index()] += 1));
    let dominators = DominatorTree::of(graph);
    let mut changed = false;
    for index in 0..graph.blocks.len() {
        let Block { parameters, steps, exit: Exit::Branch(condition, if_true, if_false), .. } = &graph.blocks[index]
        else {
            continue;
        };
        let (entries, latches) = dominators.entries_and_latches(index);
        if parameters[..] != [*condition] || reads[condition.index()] > 1 || !steps.is_empty() || !latches.is_empty() {
            continue;
        }
        let onward = [if_false.clone(), if_true.clone()];
        for &from in entries {
            for edge in graph.blocks[from].exit.edges_to(index) {
                if let Some(holds) = constants[edge.arguments[0].index()] {
                    (*edge, changed) = (onward[holds as usize].clone(), true);
                }
            }
        }
    }
    changed
}
