//! Arranges a canonical flow graph as a tree, without copying any instruction.
//!
//! A block with one way in is placed at the edge that leads to it. Any other *follows* its dominator: it comes after a
//! `Block` statement that holds all the edges to it. A block outside a loop follows the whole loop.

use std::mem::take;

use super::number::number;
use super::{Body, Branch, Kernel, Loop, Statement};
use crate::budget::checkpoint;
use crate::flow::{self, DominatorTree, Edge, Exit, Graph, Loops, Step};
use crate::ir::words::MAX_NESTING;
use crate::ir::{Action, Instruction, Label, Location, Value, Values};

/// Deeper than this, the shorter side of a branch breaks out, so that a chain of branches stays flat.
const MAX_NESTING_BY_CHOICE: usize = 24;
/// A guess, for telling which side of a branch is the shorter.
const STEPS_PER_BLOCK: usize = 8;

/// Canonicalises a flow graph and gives it structure.
pub fn lower(graph: Graph) -> Kernel {
    let graph = flow::canonicalise(graph);
    let mut builder = TreeBuilder::new(graph);
    let mut body = Body::new();
    builder.sequence(0, None, &mut body);
    body.pop_if(|last| *last == Statement::Return);
    let sites = number(&mut body);
    Kernel { interface: builder.graph.interface, values: builder.graph.values, body, sites }
}

struct TreeBuilder {
    graph: Graph,
    dominators: DominatorTree,
    loops: Loops,
    /// For each block, those that follow its exit and those that follow its loop, in order.
    after_exit: Vec<Vec<usize>>,
    after_loop: Vec<Vec<usize>>,
    follows: Vec<bool>,
    /// Whether some `Break` leads to the block.
    broken_to: Vec<bool>,
    depth: usize,
}

/// What the blocks that follow something come after.
#[derive(Clone, Copy)]
enum Head {
    Exit(usize),
    Loop(usize),
}

impl TreeBuilder {
    fn new(graph: Graph) -> Self {
        let dominators = DominatorTree::of(&graph);
        let loops = Loops::of(&graph, &dominators);
        let count = graph.blocks.len();
        let mut after_exit = vec![Vec::new(); count];
        let mut after_loop = vec![Vec::new(); count];
        let mut follows = vec![false; count];
        for block in (1..count).filter(|&block| !loops.is_header(block)) {
            let dominator = dominators.dominator[block];
            let edges = graph.blocks[dominator].exit.edges().filter(|edge| edge.to.index() == block).count();
            let joins =
                dominators.predecessors[block].len() > 1 || edges > 1 || !graph.blocks[block].parameters.is_empty();
            match loops.left_before(&dominators, block) {
                Some(header) => after_loop[header].push(block),
                None if joins => after_exit[dominator].push(block),
                None => continue,
            }
            follows[block] = true;
        }
        Self { graph, dominators, loops, after_exit, after_loop, follows, broken_to: vec![false; count], depth: 0 }
    }

    /// Emits a block and all that it dominates. Running off the end of `body` leads to the block `next`.
    fn sequence(&mut self, first: usize, next: Option<usize>, body: &mut Body) {
        let mut pending = Some(first);
        while let Some(block) = pending {
            pending = if self.loops.is_header(block) {
                let followers = take(&mut self.after_loop[block]);
                self.followed(Head::Loop(block), &followers, next, body)
            } else {
                self.block(block, next, body)
            };
        }
    }

    /// Like the others that return a block, it leaves that one for the caller to append, to spare the stack.
    fn block(&mut self, block: usize, next: Option<usize>, body: &mut Body) -> Option<usize> {
        checkpoint();
        for step in take(&mut self.graph.blocks[block].steps) {
            if let Step::Do(instruction) = step {
                body.push(Statement::Do(instruction));
            }
        }
        let followers = take(&mut self.after_exit[block]);
        self.followed(Head::Exit(block), &followers, next, body)
    }

    fn followed(&mut self, head: Head, followers: &[usize], next: Option<usize>, body: &mut Body) -> Option<usize> {
        let Some((&last, earlier)) = followers.split_last() else {
            return match head {
                Head::Exit(block) => self.exit(block, next, body),
                Head::Loop(header) => {
                    body.push(self.repeat(header));
                    None
                }
            };
        };
        let inner = self.nested(Some(last), |this, inner| this.followed(head, earlier, Some(last), inner));
        let results = self.graph.blocks[last].parameters.clone();
        if self.broken_to[last] || !results.is_empty() {
            body.push(Statement::Block { label: Label::new(last), results, body: inner });
        } else {
            body.extend(inner);
        }
        Some(last)
    }

    fn nested(&mut self, next: Option<usize>, start: impl FnOnce(&mut Self, &mut Body) -> Option<usize>) -> Body {
        let mut body = Body::new();
        if self.depth == MAX_NESTING {
            let action = Action::Unsupported(format!("control flow nested more than {MAX_NESTING} deep").into());
            let location = self.graph.interface.location.clone();
            return vec![Statement::Do(Instruction::new(Values::new(), action, location)), Statement::Return];
        }
        self.depth += 1;
        if let Some(rest) = start(self, &mut body) {
            self.sequence(rest, next, &mut body);
        }
        self.depth -= 1;
        body
    }

    fn repeat(&mut self, header: usize) -> Statement {
        let (entries, latches) = self.dominators.entries_and_latches(header);
        let blocks = &self.graph.blocks;
        let initial = blocks[entries[0]].exit.edges().flat_map(|edge| edge.arguments.clone()).collect();
        // Compilers give the jump back the line of the loop's own statement.
        let location = blocks[latches[latches.len() - 1]].location.clone();
        let parameters = blocks[header].parameters.clone();
        let body = self.nested(None, |this, body| this.block(header, None, body));
        Statement::Loop(Loop { label: Label::new(header), parameters, initial, body, location })
    }

    fn exit(&mut self, block: usize, next: Option<usize>, body: &mut Body) -> Option<usize> {
        match self.graph.blocks[block].exit.clone() {
            Exit::Jump(edge) => self.edge(block, edge, next, body),
            Exit::Branch(condition, if_true, if_false) => {
                self.branch(block, condition, [if_true, if_false], next, body)
            }
            Exit::Return => {
                body.push(Statement::Return);
                None
            }
        }
    }

    fn edge(&mut self, from: usize, edge: Edge, next: Option<usize>, body: &mut Body) -> Option<usize> {
        let to = edge.to.index();
        if to <= from {
            body.push(Statement::Continue(Label::new(to), edge.arguments));
        } else if !self.follows[to] {
            return Some(to);
        } else if next != Some(to) || !edge.arguments.is_empty() {
            self.broken_to[to] = true;
            body.push(Statement::Break(Label::new(to), edge.arguments));
        }
        None
    }

    /// Gives `if`/`else` where both sides meet again at `next`. Otherwise one side leaves, and the other goes on after.
    fn branch(
        &mut self,
        from: usize,
        condition: Value,
        edges: [Edge; 2],
        next: Option<usize>,
        body: &mut Body,
    ) -> Option<usize> {
        let location = self.graph.blocks[from].location.clone();
        let is_shallow = self.depth < MAX_NESTING_BY_CHOICE;
        let rejoins =
            edges.each_ref().map(|edge| is_shallow && next.is_some_and(|next| self.leads_to(from, edge, next)));
        if rejoins == [true; 2] {
            let [then, otherwise] = edges.map(|edge| self.nested(next, |this, side| this.edge(from, edge, next, side)));
            push_if(body, condition, then, otherwise, location);
            return None;
        }
        let [true_cost, false_cost] = [0, 1].map(|side| (rejoins[side], self.length(from, &edges[side])));
        let true_leaves = true_cost <= false_cost;
        let [if_true, if_false] = edges;
        let (leaving, staying) = if true_leaves { (if_true, if_false) } else { (if_false, if_true) };
        let side = self.nested(None, |this, side| this.edge(from, leaving, None, side));
        let (then, otherwise) = if true_leaves { (side, Body::new()) } else { (Body::new(), side) };
        push_if(body, condition, then, otherwise, location);
        self.edge(from, staying, next, body)
    }

    fn is_placed_at(&self, from: usize, edge: &Edge) -> bool {
        edge.to.index() > from && !self.follows[edge.to.index()]
    }

    fn leads_to(&self, from: usize, edge: &Edge, next: usize) -> bool {
        let to = edge.to.index();
        let reaches =
            || self.dominators.predecessors[next].iter().rev().any(|&source| self.dominators.dominates(to, source));
        to == next || self.is_placed_at(from, edge) && reaches()
    }

    /// Roughly how much is written for an edge. A `break` counts for less than a `continue`.
    fn length(&self, from: usize, edge: &Edge) -> usize {
        let to = edge.to.index();
        if !self.is_placed_at(from, edge) {
            usize::from(to <= from)
        } else if self.dominators.dominated[to] == 1 && self.graph.blocks[to].steps.is_empty() {
            self.graph.blocks[to].exit.edges().filter(|onward| onward.to.index() <= to).count()
        } else if self.dominators.dominated[to] == 1 {
            1 + self.graph.blocks[to].steps.len().min(STEPS_PER_BLOCK)
        } else {
            1 + self.dominators.dominated[to] * STEPS_PER_BLOCK
        }
    }
}

fn push_if(body: &mut Body, condition: Value, then: Body, otherwise: Body, location: Location) {
    if !then.is_empty() || !otherwise.is_empty() {
        body.push(Statement::If { id: Branch::new(0), condition, then, otherwise, location });
    }
}
