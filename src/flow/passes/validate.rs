//! Checks the one rule of SSA that the builder cannot: malformed input may use a value before its definition.

use crate::flow::{DominatorTree, Graph, Step};
use crate::ir::{Action, Instruction, Value};

pub fn definitions_dominate_uses(graph: &mut Graph) -> bool {
    let mut check = Validator {
        dominators: DominatorTree::of(graph),
        homes: vec![None; graph.values.len()],
        block: 0,
        valid: true,
    };
    for (index, block) in graph.blocks.iter_mut().enumerate() {
        check.block = index;
        for step in &mut block.steps {
            match step {
                Step::Do(instruction) => check.instruction(instruction),
                Step::Get(value, _) => check.define(*value),
                Step::Set(_, value) => check.read(*value),
            }
        }
        block.exit.visit_operands(&mut |value| check.read(*value));
    }
    check.valid
}

struct Validator {
    dominators: DominatorTree,
    /// The block that defines each value seen so far.
    homes: Vec<Option<usize>>,
    block: usize,
    valid: bool,
}

impl Validator {
    fn instruction(&mut self, instruction: &mut Instruction) {
        if let Action::Each { index, count, body } = &mut instruction.action {
            self.read(*count);
            self.define(*index);
            body.iter_mut().for_each(|inner| self.instruction(inner));
            for local in body.iter().flat_map(|inner| &inner.results).chain([&*index]) {
                self.homes[local.index()] = None;
            }
        } else {
            instruction.action.visit_operands(&mut |value| self.read(*value));
        }
        instruction.results.iter().for_each(|&result| self.define(result));
    }

    fn define(&mut self, value: Value) {
        self.homes[value.index()] = Some(self.block);
    }

    fn read(&mut self, value: Value) {
        self.valid &= self.homes[value.index()].is_some_and(|home| self.dominators.dominates(home, self.block));
    }
}
