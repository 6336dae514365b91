//! Blocks, branches and variables. A block returns unless it is given another exit.

use std::sync::Arc;

use super::Builder;
use crate::flow::{Block, BlockId, Edge, Exit, Step, Variable};
use crate::ir::*;

pub struct OpenEach {
    pub index: Value,
    count: Value,
    outer: BlockId,
    scratch: BlockId,
}

impl Builder {
    pub fn block(&mut self) -> BlockId {
        self.graph.add_block(Block::default())
    }

    pub fn switch_to(&mut self, block: BlockId) {
        self.current = block;
    }

    /// Says that a loop starts at this block, and that [`Self::loops`] will tell which code is in it.
    pub fn name_loop(&mut self, header: BlockId) {
        self.graph.blocks[header.index()].name = Some(header);
    }

    /// The named loops around what is emitted next. They hold the code before a `break` too, which no cycle does.
    pub fn loops(&mut self) -> &mut Vec<BlockId> {
        &mut self.loops
    }

    pub fn jump(&mut self, to: BlockId) {
        self.exit(Exit::Jump(Edge { to, arguments: Values::new() }));
    }

    pub fn branch(&mut self, condition: Value, if_true: BlockId, if_false: BlockId) {
        let condition = self.expect(condition, Type::BOOL);
        let edge = |to| Edge { to, arguments: Values::new() };
        self.exit(Exit::Branch(condition, edge(if_true), edge(if_false)));
    }

    pub fn end_thread(&mut self) {
        self.exit(Exit::Return);
    }

    /// Ends the current block, and leaves out the executions that get here.
    pub fn unreachable(&mut self) {
        let never = self.constant(Type::BOOL, 0);
        self.assume(never);
        self.end_thread();
    }

    /// Emits code that runs only where `condition` holds.
    pub fn when(&mut self, condition: Value, emit: impl FnOnce(&mut Self)) {
        let inside = self.block();
        let after = self.block();
        self.branch(condition, inside, after);
        self.switch_to(inside);
        emit(self);
        self.jump(after);
        self.switch_to(after);
    }

    /// Emits an [`Action::Each`]. The body must be straight-line code that uses no variable.
    pub fn each(&mut self, count: Value, emit: impl FnOnce(&mut Self, Value)) {
        let open = self.open_each(count);
        emit(self, open.index);
        self.close_each(open);
    }

    /// The first half of [`Self::each`], for a caller that owns the builder.
    pub fn open_each(&mut self, count: Value) -> OpenEach {
        let count = self.expect(count, Type::I32);
        let index = self.value(Type::I32);
        let outer = self.current;
        let scratch = self.block();
        self.switch_to(scratch);
        OpenEach { index, count, outer, scratch }
    }

    pub fn close_each(&mut self, OpenEach { index, count, outer, scratch }: OpenEach) {
        let stayed = std::mem::replace(&mut self.current, outer) == scratch;
        let steps = std::mem::take(&mut self.graph.blocks[scratch.index()].steps);
        let body =
            steps.into_iter().map(|step| if let Step::Do(instruction) = step { Some(instruction) } else { None });
        match body.collect::<Option<Vec<_>>>() {
            Some(body) if stayed => self.effect(Action::Each { index, count, body }),
            _ => self.unsupported("control flow inside an element-wise operation"),
        }
    }

    /// Ends the current block. Whatever is emitted before the next `switch_to` is unreachable.
    fn exit(&mut self, exit: Exit) {
        let block = &mut self.graph.blocks[self.current.index()];
        (block.exit, block.location) = (exit, self.location.clone());
        self.current = self.block();
    }

    pub fn variable(&mut self, ty: Type, name: Option<&str>) -> Variable {
        self.graph.variables.push(ValueInfo { ty, name: name.map(Arc::from), origin: None });
        Variable::new(self.graph.variables.len() - 1)
    }

    /// Says which part of a stack slot the variable is, or what the IR calls it.
    pub fn note_origin(&mut self, variable: Variable, origin: Option<&str>) {
        self.graph.variables[variable.index()].origin = origin.map(Arc::from);
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        let value = self.value(self.graph.variables[variable.index()].ty);
        self.push(Step::Get(value, variable));
        value
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        let value = self.expect(value, self.graph.variables[variable.index()].ty);
        self.push(Step::Set(variable, value));
    }

    /// One without a name for each type.
    pub fn variables(&mut self, types: &[Type]) -> Vec<Variable> {
        types.iter().map(|&ty| self.variable(ty, None)).collect()
    }

    pub fn get_all(&mut self, variables: &[Variable]) -> Vec<Value> {
        variables.iter().map(|&variable| self.get(variable)).collect()
    }

    pub fn set_all(&mut self, variables: &[Variable], values: impl IntoIterator<Item = Value>) {
        variables.iter().zip(values).for_each(|(&variable, value)| self.set(variable, value));
    }
}
