//! One pass of constant folding, branch pruning and removal of block parameters that have one source.
//!
//! It also moves the operations without operands to the entry, so that none is carried through a loop.

use std::mem::take;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::identities::{Definitions, Simpler};
use crate::budget::checkpoint;
use crate::flow::{DominatorTree, Exit, Graph, Step};
use crate::ir::*;

/// Returns whether an edge or a parameter went, which may give another pass more to do.
pub fn fold(graph: &mut Graph) -> bool {
    let mut folder = Folder {
        dominators: DominatorTree::of(graph),
        reached: vec![false; graph.blocks.len()],
        replacements: (0..graph.values.len()).map(Value::new).collect(),
        definitions: Definitions::new(graph),
        leaves: FxHashMap::default(),
        hoisted: Vec::new(),
        changed_control: false,
        graph,
    };
    for block in 0..folder.graph.blocks.len() {
        folder.block(block);
    }
    folder.graph.blocks[0].steps.splice(0..0, folder.hoisted);
    folder.changed_control
}

struct Folder<'a> {
    graph: &'a mut Graph,
    dominators: DominatorTree,
    reached: Vec<bool>,
    replacements: Vec<Value>,
    definitions: Definitions,
    leaves: FxHashMap<(Op, Type, Option<Arc<str>>), Value>,
    hoisted: Vec<Step>,
    changed_control: bool,
}

impl Folder<'_> {
    fn block(&mut self, index: usize) {
        checkpoint();
        let sources = self.live_predecessors(index);
        // A later block can be the only way in to this one if the flow is irreducible.
        self.reached[index] = index == 0 || sources.iter().any(|&from| !self.dominators.dominates(index, from));
        if !self.reached[index] {
            return;
        }
        self.remove_trivial_parameters(index, &sources);
        let mut block = take(&mut self.graph.blocks[index]);
        let mut ended = false;
        block.steps.retain_mut(|step| {
            let Step::Do(instruction) = step else { return true };
            let keep = !ended && self.instruction(instruction);
            ended |= keep && self.ends_thread(&instruction.action);
            keep
        });
        block.exit.visit_operands(&mut |value| self.replace(value));
        let edges_before = block.exit.edges().count();
        block.exit = if ended { Exit::Return } else { self.prune(block.exit) };
        self.changed_control |= block.exit.edges().count() != edges_before;
        self.graph.blocks[index] = block;
    }

    fn live_predecessors(&self, block: usize) -> Vec<usize> {
        let still_leads_here = |from: usize| self.graph.blocks[from].exit.edges().any(|edge| edge.to.index() == block);
        let is_live = |&from: &usize| (from >= block || self.reached[from]) && still_leads_here(from);
        self.dominators.predecessors[block].iter().copied().filter(is_live).collect()
    }

    fn remove_trivial_parameters(&mut self, block: usize, sources: &[usize]) {
        // With a way in from a later block that this one does not dominate, sources are not yet folded.
        if sources.iter().any(|&from| from > block && !self.dominators.dominates(block, from)) {
            return;
        }
        let mut kept = Vec::new();
        for (position, parameter) in self.graph.blocks[block].parameters.clone().into_iter().enumerate() {
            let edges = sources.iter().flat_map(|&from| self.graph.blocks[from].exit.edges());
            let arguments = edges.filter(|edge| edge.to.index() == block).map(|edge| edge.arguments[position]);
            let others = arguments.map(|value| self.replacements[value.index()]).filter(|&value| value != parameter);
            let only = others.dedup().exactly_one().ok();
            only.inspect(|&only| self.substitute(parameter, only));
            kept.push(only.is_none());
        }
        if kept.contains(&false) {
            self.changed_control = true;
            super::dead::keep_parameters(self.graph, &self.dominators, block, &kept);
        }
    }

    fn prune(&self, exit: Exit) -> Exit {
        let Exit::Branch(condition, if_true, if_false) = exit else { return exit };
        match self.definitions.constant(condition) {
            Some(0) => Exit::Jump(if_false),
            None if if_true != if_false => match self.definitions.opposite(condition) {
                Some(opposite) => Exit::Branch(opposite, if_false, if_true),
                None => Exit::Branch(condition, if_true, if_false),
            },
            _ => Exit::Jump(if_true),
        }
    }

    fn ends_thread(&self, action: &Action) -> bool {
        matches!(action, Action::Assume(holds) | Action::Assert(holds) if self.definitions.constant(*holds) == Some(0))
    }

    /// Returns whether the instruction stays where it is.
    fn instruction(&mut self, instruction: &mut Instruction) -> bool {
        if let Action::Each { count, body, .. } = &mut instruction.action {
            self.replace(count);
            body.retain_mut(|inner| self.instruction(inner));
            return !body.is_empty();
        }
        instruction.action.visit_operands(&mut |value| self.replace(value));
        match &mut instruction.action {
            Action::Compute(op, operands) => {
                let result = instruction.results[0];
                match self.definitions.simplify(op, operands, result) {
                    Some(Simpler::Value(same)) => {
                        self.substitute(result, same);
                        return false;
                    }
                    Some(Simpler::Compute(new_op, new_operands)) => (*op, *operands) = (new_op, new_operands),
                    None => {}
                }
                self.definitions.define(result, op, operands);
                if !op.is_leaf() {
                    return true;
                }
                let op = op.clone();
                self.hoist(op, instruction);
                false
            }
            Action::Assume(holds) => self.definitions.constant(*holds) != Some(1),
            Action::Load(access) | Action::Update(access, ..) => self.drop_defaults(access, instruction.results[0]),
            Action::Store(access, values) => self.drop_defaults(access, values[0]),
            Action::Transfer(transfer) => {
                for span in transfer.from.iter_mut().chain(&mut transfer.to) {
                    span.access.alignment.take_if(|bytes| self.definitions.constant(*bytes) == Some(1));
                }
                true
            }
            _ => true,
        }
    }

    /// Of an access that starts with the scalar `first`, and stays.
    fn drop_defaults(&self, access: &mut Access, first: Value) -> bool {
        let natural = natural_alignment(self.graph.type_of(first));
        access.mask.take_if(|mask| self.definitions.constant(*mask) == Some(1));
        access.alignment.take_if(|bytes| self.definitions.constant(*bytes) == Some(natural));
        true
    }

    fn hoist(&mut self, op: Op, instruction: &Instruction) {
        let result = instruction.results[0];
        let info = &mut self.graph.values[result.index()];
        // Many variables share one constant or builtin, so the name of any would mislead.
        info.name = None;
        info.origin.take_if(|_| matches!(op, Op::Constant(_)));
        let first = *self.leaves.entry((op, info.ty, info.origin.clone())).or_insert(result);
        self.replacements[result.index()] = first;
        if first == result {
            self.hoisted.push(Step::Do(instruction.clone()));
        }
    }

    fn substitute(&mut self, old: Value, new: Value) {
        self.replacements[old.index()] = new;
        if self.graph.values[new.index()].name.is_none() && !self.definitions.is_leaf(new) {
            self.graph.values[new.index()].name = self.graph.values[old.index()].name.clone();
        }
    }

    fn replace(&self, value: &mut Value) {
        *value = self.replacements[value.index()];
    }
}
