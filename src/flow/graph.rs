//! The graph itself: blocks of instructions, joined by edges that carry values.

use crate::ir::{Instruction, Interface, Location, Type, Value, ValueInfo, Values, index_type};

index_type! {
    /// An index into [`Graph::blocks`]. Block 0 is the entry, and no edge leads to it.
    BlockId
}

index_type! {
    /// A mutable register, which spares front ends from building SSA. Read before it is set, it is unknown.
    Variable
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub interface: Interface,
    pub values: Vec<ValueInfo>,
    pub variables: Vec<ValueInfo>,
    pub blocks: Vec<Block>,
    pub fence_rule: FenceRule,
}

impl Graph {
    pub fn type_of(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }
}

/// Which fences next to a barrier add their spaces to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FenceRule {
    /// A release before it and an acquire after it.
    #[default]
    BothSides,
    /// One that both releases and acquires is enough before it.
    Before,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Values,
    pub steps: Vec<Step>,
    pub exit: Exit,
    /// Of the exit.
    pub location: Location,
}

#[derive(Clone, Debug)]
pub enum Step {
    Do(Instruction),
    Get(Value, Variable),
    Set(Variable, Value),
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    Jump(Edge),
    Branch(Value, Edge, Edge),
    /// The thread ends.
    #[default]
    Return,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub to: BlockId,
    pub arguments: Values,
}
