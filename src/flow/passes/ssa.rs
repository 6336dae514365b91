//! Pruned SSA by iterated dominance frontiers (Cytron et al.): replaces variables by values, with a block parameter only
//! where a live variable's definitions meet.

use std::mem::take;

use crate::budget::checkpoint;
use crate::flow::{DominatorTree, Graph, Step, Variable};
use crate::ir::*;

/// `unset` gives the value of a variable that is read before it is set.
pub fn replace_variables(graph: &mut Graph, unset: &Op) {
    let dominators = DominatorTree::of(graph);
    let joined = place_parameters(graph, &dominators);
    for (block, variables) in joined.iter().enumerate() {
        for variable in variables {
            let parameter = graph.add_value(graph.variables[variable.index()].clone());
            graph.blocks[block].parameters.push(parameter);
        }
    }
    let replacements = (0..graph.values.len()).map(Value::new).collect();
    let current = vec![None; graph.variables.len()];
    let mut renamer = Renamer { graph, unset, replacements, current, undo: Vec::new(), initial: Vec::new() };
    let mut path: Vec<(usize, usize)> = Vec::new();
    for block in dominators.preorder() {
        while let Some((_, mark)) = path.pop_if(|(open, _)| *open != dominators.dominator[block]) {
            renamer.undo.drain(mark..).rev().for_each(|(variable, old)| renamer.current[variable.index()] = old);
        }
        path.push((block, renamer.undo.len()));
        renamer.block(block, &joined);
    }
    let initial = renamer.initial;
    graph.blocks[0].steps.splice(0..0, initial);
    graph.variables.clear();
}

#[derive(Clone, Default)]
struct Usage {
    set_in: Vec<usize>,
    /// The blocks that read it before they set it.
    needed_in: Vec<usize>,
}

fn usages(graph: &Graph) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); graph.variables.len()];
    for (index, block) in graph.blocks.iter().enumerate() {
        for step in &block.steps {
            let (Step::Get(_, variable) | Step::Set(variable, _)) = step else { continue };
            let Usage { set_in, needed_in } = &mut usages[variable.index()];
            if set_in.last() != Some(&index) {
                if matches!(step, Step::Set(..)) { set_in } else { needed_in }.push(index);
            }
        }
    }
    usages
}

/// The variables that each block takes as parameters.
fn place_parameters(graph: &Graph, dominators: &DominatorTree) -> Vec<Vec<Variable>> {
    let count = graph.blocks.len();
    let frontiers = dominators.frontiers();
    let mut joined = vec![Vec::new(); count];
    // Each mark holds the last variable for which it was true, so none is ever cleared.
    let mut sets = vec![None; count];
    let mut live = vec![None; count];
    for (index, Usage { mut set_in, mut needed_in }) in usages(graph).into_iter().enumerate() {
        let variable = Variable::new(index);
        if matches!(set_in[..], [only] if needed_in.iter().all(|&block| block != only && dominators.dominates(only, block)))
        {
            continue;
        }
        set_in.iter().for_each(|&block| sets[block] = Some(variable));
        while let Some(block) = needed_in.pop() {
            if live[block].replace(variable) != Some(variable) {
                needed_in.extend(dominators.predecessors[block].iter().filter(|&&from| sets[from] != Some(variable)));
            }
        }
        while let Some(block) = set_in.pop() {
            for &join in &frontiers[block] {
                if live[join] == Some(variable) && joined[join].last() != Some(&variable) {
                    joined[join].push(variable);
                    set_in.push(join);
                }
            }
        }
    }
    joined
}

struct Renamer<'a> {
    graph: &'a mut Graph,
    unset: &'a Op,
    replacements: Vec<Value>,
    current: Vec<Option<Value>>,
    /// What to restore in `current` on the way back up the dominator tree.
    undo: Vec<(Variable, Option<Value>)>,
    /// The instructions that give unset variables their values.
    initial: Vec<Step>,
}

impl Renamer<'_> {
    fn block(&mut self, index: usize, joined: &[Vec<Variable>]) {
        checkpoint();
        let mut block = take(&mut self.graph.blocks[index]);
        for (&variable, &parameter) in joined[index].iter().rev().zip(block.parameters.iter().rev()) {
            self.set(variable, parameter);
        }
        block.steps.retain_mut(|step| {
            match step {
                Step::Do(instruction) => instruction.action.visit_operands(&mut |value| self.replace(value)),
                Step::Get(value, variable) => {
                    let held = self.get(*variable);
                    self.replacements[value.index()] = held;
                    self.offer_name(held, self.graph.values[value.index()].name.clone());
                }
                Step::Set(variable, value) => {
                    self.replace(value);
                    self.set(*variable, *value);
                }
            }
            matches!(step, Step::Do(_))
        });
        block.exit.visit_operands(&mut |value| self.replace(value));
        for edge in block.exit.edges_mut() {
            edge.arguments.extend(joined[edge.to.index()].iter().map(|&variable| self.get(variable)));
        }
        self.graph.blocks[index] = block;
    }

    fn replace(&self, value: &mut Value) {
        *value = self.replacements[value.index()];
    }

    fn set(&mut self, variable: Variable, value: Value) {
        self.undo.push((variable, self.current[variable.index()].replace(value)));
        self.offer_name(value, self.graph.variables[variable.index()].name.clone());
    }

    fn offer_name(&mut self, value: Value, name: Option<std::sync::Arc<str>>) {
        let known = &mut self.graph.values[value.index()].name;
        *known = known.take().or(name);
    }

    fn get(&mut self, variable: Variable) -> Value {
        *self.current[variable.index()].get_or_insert_with(|| {
            let value = self.graph.add_value(self.graph.variables[variable.index()].clone());
            let action = Action::Compute(self.unset.clone(), Values::new());
            let location = self.graph.interface.location.clone();
            self.initial.push(Step::Do(Instruction::new([value].into_iter().collect(), action, location)));
            value
        })
    }
}
