//! Removes the pure values that no effect or branch depends on. Every access stays, used or not.

use crate::flow::{DominatorTree, Exit, Graph, Step};
use crate::ir::*;

pub fn remove_values(graph: &mut Graph) {
    let live = live_values(graph);
    for block in &mut graph.blocks {
        block.steps.retain_mut(|step| match step {
            Step::Do(instruction) => sweep(instruction, &live),
            _ => true,
        });
    }
    let dominators = DominatorTree::of(graph);
    for block in 0..graph.blocks.len() {
        let kept: Vec<_> = graph.blocks[block].parameters.iter().map(|parameter| live[parameter.index()]).collect();
        keep_parameters(graph, &dominators, block, &kept);
    }
}

fn live_values(graph: &mut Graph) -> Vec<bool> {
    let mut sources = vec![Values::new(); graph.values.len()];
    let mut needed = Vec::new();
    graph.visit_instructions(&mut |instruction| match &mut instruction.action {
        Action::Compute(_, operands) => sources[instruction.results[0].index()] = operands.clone(),
        Action::Each { count, .. } => needed.push(*count),
        effect => effect.visit_operands(&mut |value| needed.push(*value)),
    });
    for block in &graph.blocks {
        if let Exit::Branch(condition, ..) = block.exit {
            needed.push(condition);
        }
        for edge in block.exit.edges() {
            for (parameter, &argument) in graph.blocks[edge.to.index()].parameters.iter().zip(&edge.arguments) {
                sources[parameter.index()].push(argument);
            }
        }
    }
    let mut live = vec![false; graph.values.len()];
    while let Some(value) = needed.pop() {
        if !std::mem::replace(&mut live[value.index()], true) {
            needed.extend(&sources[value.index()]);
        }
    }
    live
}

/// Returns whether the instruction stays.
fn sweep(instruction: &mut Instruction, live: &[bool]) -> bool {
    match &mut instruction.action {
        Action::Compute(..) => live[instruction.results[0].index()],
        Action::Each { body, .. } => {
            body.retain_mut(|inner| sweep(inner, live));
            true
        }
        _ => true,
    }
}

/// Drops the other parameters of a block, and the arguments for them.
pub fn keep_parameters(graph: &mut Graph, dominators: &DominatorTree, block: usize, kept: &[bool]) {
    let filter = |values: &mut Values| {
        let mut kept = kept.iter();
        values.retain(|_| kept.next() == Some(&true));
    };
    filter(&mut graph.blocks[block].parameters);
    for &from in &dominators.predecessors[block] {
        graph.blocks[from].exit.edges_to(block).for_each(|edge| filter(&mut edge.arguments));
    }
}

/// Closes the gaps that removed values left, since later stages keep a table of all values for each thread.
pub fn renumber_values(graph: &mut Graph) {
    let old = std::mem::take(&mut graph.values);
    let mut numbers = vec![None; old.len()];
    let mut values = Vec::new();
    let mut renumber = |value: &mut Value| {
        *value = *numbers[value.index()].get_or_insert_with(|| {
            values.push(old[value.index()].clone());
            Value::new(values.len() - 1)
        });
    };
    graph.visit_instructions(&mut |instruction| {
        instruction.results.iter_mut().for_each(&mut renumber);
        if let Action::Each { index, .. } = &mut instruction.action {
            renumber(index);
        }
    });
    for block in &mut graph.blocks {
        block.parameters.iter_mut().for_each(&mut renumber);
        block.visit_operands(&mut renumber);
    }
    let enclosing = std::mem::take(&mut graph.enclosing).into_iter();
    graph.enclosing = enclosing.filter_map(|(result, loops)| Some((numbers[result.index()]?, loops))).collect();
    graph.values = values;
}
