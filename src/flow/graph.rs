//! The graph itself: blocks of instructions, joined by edges that carry values.

use rustc_hash::FxHashMap;

use crate::ir::{
    Action, BufferId, Instruction, Interface, Location, Spaces, Type, Value, ValueInfo, Values, index_type,
};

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
    pub conventions: Conventions,
    /// Assumptions that are printed only if their subject is still there once the graph is canonical.
    pub caveats: Vec<(Subject, &'static str)>,
    /// By its result, the loops that the input puts a collective in. Each is named by its header's [`Block::name`].
    pub enclosing: FxHashMap<Value, Vec<BlockId>>,
}

/// What the meaning of some operations depends on, in the language or on the device.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    /// As in `gfx90a`. Empty if the input names none.
    pub processor: String,
    /// It is a shader for a graphics interface, and no OpenCL kernel.
    pub is_shader: bool,
    /// So a mangled name such as that of `barrier(int)` is the user's own, and no OpenCL builtin.
    pub is_cuda_or_hip: bool,
    /// Lanes meet at a collective because its mask names them, in whichever iteration they are.
    pub meets_by_mask: bool,
    /// The input does not say which parameters are unsigned.
    pub hides_signs: bool,
    /// It has a fence that orders the initialisation of barrier objects, and nothing else.
    pub fences_barrier_objects: bool,
    /// It has a fence that waits for the copies in [`crate::ir::Queue::Copy`].
    pub fences_end_copies: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Value(Value),
    Buffer(BufferId),
}

impl Graph {
    pub fn type_of(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    pub(super) fn add_value(&mut self, info: ValueInfo) -> Value {
        self.values.push(info);
        Value::new(self.values.len() - 1)
    }

    /// A new value with the type and name of `like`.
    pub(super) fn copy_value(&mut self, like: Value) -> Value {
        self.add_value(self.values[like.index()].clone())
    }

    pub(super) fn add_block(&mut self, block: Block) -> BlockId {
        self.blocks.push(block);
        BlockId::new(self.blocks.len() - 1)
    }

    /// Replaces all the code by one instruction that is not understood.
    pub(super) fn give_up(&mut self, why: &str) {
        self.blocks = vec![Block::unsupported(why, self.interface.location.clone())];
    }

    /// Visits every instruction in block order, those inside an `Each` after it.
    pub(super) fn visit_instructions(&mut self, visit: &mut impl FnMut(&mut Instruction)) {
        for instruction in self.blocks.iter_mut().flat_map(Block::instructions) {
            visit_nested(instruction, visit);
        }
    }
}

fn visit_nested(instruction: &mut Instruction, visit: &mut impl FnMut(&mut Instruction)) {
    visit(instruction);
    if let Action::Each { body, .. } = &mut instruction.action {
        body.iter_mut().for_each(|inner| visit_nested(inner, visit));
    }
}

/// Which fences next to a barrier add their spaces to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FenceRule {
    /// A release before it and an acquire after it.
    #[default]
    BothSides,
    /// For these spaces, one that both releases and acquires is enough before it.
    Before(Spaces),
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Values,
    pub steps: Vec<Step>,
    pub exit: Exit,
    /// Of the exit.
    pub location: Location,
    /// Of the header of a loop whose end the input tells: the number that the block had when it was made.
    pub name: Option<BlockId>,
}

impl Block {
    pub(super) fn unsupported(what: &str, location: Location) -> Self {
        let action = Action::Unsupported(what.into());
        let steps = vec![Step::Do(Instruction::new(Values::new(), action, location.clone()))];
        Self { steps, location, ..Self::default() }
    }

    pub(super) fn instructions(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.steps.iter_mut().filter_map(|step| if let Step::Do(instruction) = step { Some(instruction) } else { None })
    }

    /// Lets `visit` replace each value that the steps and the exit read.
    pub(super) fn visit_operands(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        for step in &mut self.steps {
            match step {
                Step::Do(instruction) => instruction.action.visit_operands(visit),
                Step::Set(_, value) => visit(value),
                Step::Get(..) => {}
            }
        }
        self.exit.visit_operands(visit);
    }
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

impl Exit {
    pub fn edges(&self) -> impl DoubleEndedIterator<Item = &Edge> {
        let edges = match self {
            Self::Jump(edge) => [Some(edge), None],
            Self::Branch(_, if_true, if_false) => [Some(if_true), Some(if_false)],
            Self::Return => [None, None],
        };
        edges.into_iter().flatten()
    }

    pub(super) fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        let edges = match self {
            Self::Jump(edge) => [Some(edge), None],
            Self::Branch(_, if_true, if_false) => [Some(if_true), Some(if_false)],
            Self::Return => [None, None],
        };
        edges.into_iter().flatten()
    }

    pub(super) fn edges_to(&mut self, block: usize) -> impl Iterator<Item = &mut Edge> {
        self.edges_mut().filter(move |edge| edge.to.index() == block)
    }

    pub(super) fn visit_operands(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        if let Self::Branch(condition, ..) = self {
            visit(condition);
        }
        self.edges_mut().flat_map(|edge| &mut edge.arguments).for_each(visit);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub to: BlockId,
    pub arguments: Values,
}
