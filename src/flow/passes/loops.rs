//! Brings the loops of a graph into the form that a tree can hold: reducible, with preheaders, in loop-closed SSA.

use std::iter::successors;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::blocks::sort_blocks;
use crate::flow::{Block, BlockId, DominatorTree, Edge, Exit, Graph, Loops};
use crate::ir::{Value, Values};

/// Makes each edge that closes a cycle with two ways in lead to an unsupported instruction. True if there was one.
pub fn cut_irreducible_edges(graph: &mut Graph) -> bool {
    let dominators = DominatorTree::of(graph);
    let count = graph.blocks.len();
    for to in 0..count {
        for &from in dominators.entries_and_latches(to).1.iter().filter(|&&from| !dominators.dominates(to, from)) {
            let location = graph.blocks[from].location.clone();
            let stop = graph.add_block(Block::unsupported("irreducible control flow", location));
            graph.blocks[from].exit.edges_to(to).for_each(|edge| *edge = Edge { to: stop, arguments: Values::new() });
        }
    }
    let cut = graph.blocks.len() > count;
    sort_blocks(graph);
    cut
}

/// Gives each loop one jump that enters it, and passes each value that outlives it to a block parameter.
pub fn to_lcssa(graph: &mut Graph) {
    add_preheaders(graph);
    let dominators = DominatorTree::of(graph);
    let loops = Loops::of(graph, &dominators);
    let mut homes = vec![0; graph.values.len()];
    let mut last_exits = Vec::new();
    for (index, block) in graph.blocks.iter_mut().enumerate() {
        block.parameters.iter().for_each(|parameter| homes[parameter.index()] = index);
        block.instructions().flat_map(|it| &it.results).for_each(|result| homes[result.index()] = index);
        let inherited = last_exits.get(dominators.dominator[index]).copied().flatten();
        last_exits.push(loops.left_before(&dominators, index).map(|header| (index, header)).or(inherited));
    }
    let mut closer = Closer { graph, loops, homes, last_exits, carried: FxHashMap::default(), unfed: Vec::new() };
    for index in 0..closer.graph.blocks.len() {
        let mut block = std::mem::take(&mut closer.graph.blocks[index]);
        block.visit_operands(&mut |value| *value = closer.seen_from(*value, index));
        closer.graph.blocks[index] = block;
    }
    while let Some((exit, value, parameter)) = closer.unfed.pop() {
        closer.graph.blocks[exit].parameters.push(parameter);
        for &from in &dominators.predecessors[exit] {
            let argument = closer.seen_from(value, from);
            closer.graph.blocks[from].exit.edges_to(exit).for_each(|edge| edge.arguments.push(argument));
        }
    }
}

struct Closer<'a> {
    graph: &'a mut Graph,
    loops: Loops,
    /// The block that defines each value.
    homes: Vec<usize>,
    /// For each block, the nearest dominator that follows a loop, and that loop.
    last_exits: Vec<Option<(usize, usize)>>,
    /// The parameter of an exit that stands for a value.
    carried: FxHashMap<(usize, Value), Value>,
    /// Exit, value and parameter, where the edges do not pass it yet.
    unfed: Vec<(usize, Value, Value)>,
}

impl Closer<'_> {
    fn seen_from(&mut self, value: Value, block: usize) -> Value {
        let home = self.homes[value.index()];
        if self.loops.around(home).next().is_none_or(|header| self.loops.contains(header, block)) {
            return value;
        }
        let mut exits = successors(self.last_exits[block], |&(_, header)| self.last_exits[header]);
        let Some((exit, _)) = exits.find(|&(_, header)| self.loops.contains(header, home)) else { return value };
        *self.carried.entry((exit, value)).or_insert_with(|| {
            let parameter = self.graph.copy_value(value);
            self.unfed.push((exit, value, parameter));
            parameter
        })
    }
}

fn add_preheaders(graph: &mut Graph) {
    let dominators = DominatorTree::of(graph);
    for header in 0..graph.blocks.len() {
        let (entries, latches) = dominators.entries_and_latches(header);
        if latches.is_empty() {
            continue;
        }
        let edges = entries.iter().flat_map(|&from| graph.blocks[from].exit.edges());
        let incoming: Vec<_> = edges.filter(|edge| edge.to.index() == header).cloned().collect();
        let mut preheader = Block { location: graph.blocks[header].location.clone(), ..Block::default() };
        let mut initial = Values::new();
        let mut varying = Vec::new();
        for (position, parameter) in graph.blocks[header].parameters.clone().into_iter().enumerate() {
            let same = incoming.iter().map(|edge| edge.arguments[position]).all_equal_value().ok();
            let value = same.unwrap_or_else(|| graph.copy_value(parameter));
            initial.push(value);
            if same.is_none() {
                varying.push(position);
                preheader.parameters.push(value);
            }
        }
        preheader.exit = Exit::Jump(Edge { to: BlockId::new(header), arguments: initial });
        let to = graph.add_block(preheader);
        for &from in entries {
            for edge in graph.blocks[from].exit.edges_to(header) {
                *edge = Edge { to, arguments: varying.iter().map(|&position| edge.arguments[position]).collect() };
            }
        }
    }
    sort_blocks(graph);
}
