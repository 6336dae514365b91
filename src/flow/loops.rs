//! Finds the loops of a graph.

use std::iter::successors;

use rustc_hash::FxHashMap;

use super::{BlockId, DominatorTree, Graph, Step};

/// The nest of loops in a reducible graph. A loop is named by its header.
///
/// It is the natural loop, and the blocks on the way to each collective that the input puts in it.
pub struct Loops {
    innermost: Vec<Option<usize>>,
    /// For a header, the loop around its own.
    outer: Vec<Option<usize>>,
}

impl Loops {
    pub fn of(graph: &Graph, dominators: &DominatorTree) -> Self {
        let mut members = vec![Vec::new(); graph.blocks.len()];
        let headers = named_headers(graph, dominators);
        for (index, block) in graph.blocks.iter().enumerate().filter(|_| !graph.enclosing.is_empty()) {
            let around = block.steps.iter().flat_map(|step| enclosing(graph, &headers, step));
            around.filter(|&header| dominators.dominates(header, index)).for_each(|header| members[header].push(index));
        }
        Self::with(dominators, &members)
    }

    pub(super) fn natural(dominators: &DominatorTree) -> Self {
        Self::with(dominators, &[])
    }

    /// `members` has the blocks that each header's loop holds, although they may not lead back to it.
    fn with(dominators: &DominatorTree, members: &[Vec<usize>]) -> Self {
        let count = dominators.dominator.len();
        let mut loops = Self { innermost: vec![None; count], outer: vec![None; count] };
        for header in (0..count).rev() {
            let mut pending = dominators.entries_and_latches(header).1.to_vec();
            if !pending.is_empty() {
                loops.innermost[header] = Some(header);
                pending.extend(members.get(header).into_iter().flatten());
            }
            while let Some(block) = pending.pop() {
                let found = match loops.around(block).last() {
                    Some(inner) if inner == header => continue,
                    Some(inner) => {
                        loops.outer[inner] = Some(header);
                        inner
                    }
                    None => {
                        loops.innermost[block] = Some(header);
                        block
                    }
                };
                pending.extend(dominators.entries_and_latches(found).0);
            }
        }
        loops
    }

    /// The loops that hold a block, from the inside out.
    pub(super) fn around(&self, block: usize) -> impl Iterator<Item = usize> {
        successors(self.innermost[block], |&header| self.outer[header])
    }

    pub fn is_header(&self, block: usize) -> bool {
        self.innermost[block] == Some(block)
    }

    pub(super) fn contains(&self, header: usize, block: usize) -> bool {
        self.around(block).find(|&found| found <= header) == Some(header)
    }

    /// The outermost loop that is left on the way from a block's dominator to it.
    pub fn left_before(&self, dominators: &DominatorTree, block: usize) -> Option<usize> {
        self.around(dominators.dominator[block]).take_while(|&header| !self.contains(header, block)).last()
    }
}

/// The header of each named loop that still repeats.
pub(super) fn named_headers(graph: &Graph, dominators: &DominatorTree) -> FxHashMap<BlockId, usize> {
    let repeating =
        graph.blocks.iter().enumerate().filter(|(index, _)| !dominators.entries_and_latches(*index).1.is_empty());
    repeating.filter_map(|(index, block)| Some((block.name?, index))).collect()
}

/// The headers of the loops that the input puts a step in, if it is a collective.
pub(super) fn enclosing(graph: &Graph, headers: &FxHashMap<BlockId, usize>, step: &Step) -> Vec<usize> {
    let Step::Do(instruction) = step else { return Vec::new() };
    let names = instruction.results.first().and_then(|result| graph.enclosing.get(result));
    names.into_iter().flatten().filter_map(|name| headers.get(name).copied()).collect()
}
