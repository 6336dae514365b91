//! The one way in which front ends and target tables make a [`Graph`].
//!
//! It checks operand types, so ill-typed input costs its kernel a verdict and never causes a panic.

mod arithmetic;
mod bits;
mod control;
mod effects;
mod host;
mod spelling;
mod typing;

pub use host::Configuration;
use rustc_hash::FxHashMap;
pub use spelling::Spelling;

use super::{Block, BlockId, Conventions, FenceRule, Graph, Step, Subject};
use crate::budget::checkpoint;
use crate::ir::*;

/// Names the length of the marker that [`Builder::print`] leaves.
pub(super) const FORMAT: &str = "printf arguments";

/// Starts the name of the marker that [`Builder::image_extent`] leaves.
pub(super) const EXTENT: &str = "image extent ";

/// How often one function may be on the call stack. Deeper calls are unsupported, if they are reached.
const MAX_RECURSION: usize = 12;
const MAX_CALL_DEPTH: usize = 64;
/// Once a kernel has this many values, no further call is inlined.
const MAX_VALUES: usize = 2_000_000;

pub struct Builder {
    graph: Graph,
    current: BlockId,
    location: Location,
    constants: FxHashMap<Value, u64>,
    /// The block and step that gave each result.
    homes: FxHashMap<Value, (BlockId, usize)>,
    calls: Vec<String>,
    /// Where each of those was made.
    call_sites: Vec<Location>,
    spelling: Spelling,
    /// The headers of the loops that the input puts the current code in, outermost first.
    loops: Vec<BlockId>,
}

impl Builder {
    pub fn new(interface: Interface) -> Self {
        let values = Vec::new();
        let variables = Vec::new();
        let blocks = vec![Block::default()];
        let graph = Graph {
            interface,
            values,
            variables,
            blocks,
            fence_rule: FenceRule::default(),
            conventions: Conventions::default(),
            caveats: Vec::new(),
            enclosing: FxHashMap::default(),
        };
        let mut builder = Self::resume(graph);
        // The entry block is kept for `at_entry`.
        let body = builder.block();
        builder.jump(body);
        builder.switch_to(body);
        builder
    }

    /// Goes on with a graph that a pass is rewriting.
    pub(super) fn resume(graph: Graph) -> Self {
        let location = graph.interface.location.clone();
        let (constants, homes, calls, call_sites, spelling, loops) = Default::default();
        Self { graph, current: BlockId::new(0), location, constants, homes, calls, call_sites, spelling, loops }
    }

    pub fn finish(self) -> Graph {
        self.graph
    }

    pub fn interface(&mut self) -> &mut Interface {
        &mut self.graph.interface
    }

    pub fn set_fence_rule(&mut self, rule: FenceRule) {
        self.graph.fence_rule = rule;
    }

    pub fn conventions(&mut self) -> &mut Conventions {
        &mut self.graph.conventions
    }

    /// Has reports print the assumption, unless its subject turns out to be of no use to the kernel.
    pub fn caveat(&mut self, subject: Subject, assumption: &'static str) {
        self.graph.caveats.push((subject, assumption));
    }

    /// Sets the location of what is emitted next.
    pub fn locate(&mut self, location: Location) {
        self.location = location;
    }

    /// Like [`Self::locate`], but adds the calls that are being inlined.
    pub fn locate_in_call(&mut self, location: Location) {
        self.location = match self.calls.last().zip(self.call_sites.last()) {
            Some((callee, call)) => location.called_from(Some(callee.as_str().into()), call),
            None => location,
        };
    }

    pub fn add_buffer(&mut self, buffer: Buffer) -> BufferId {
        self.graph.interface.buffers.push(buffer);
        BufferId::new(self.graph.interface.buffers.len() - 1)
    }

    /// Declares a parameter and reads it.
    pub fn add_parameter(&mut self, parameter: Parameter) -> Value {
        let id = ParameterId::new(self.graph.interface.parameters.len());
        let kind = parameter.kind;
        self.graph.interface.parameters.push(parameter);
        self.at_entry(|b| match kind {
            ParameterKind::Buffer(buffer) => b.buffer(buffer),
            ParameterKind::Integer(bits) | ParameterKind::Float(bits) => {
                b.compute(Op::Parameter(id), &[], Type::Int(bits))
            }
        })
    }

    /// A new stack slot, whose name may be empty. Lowering turns it into plain values if all its offsets are constant.
    pub fn stack_slot(&mut self, name: &str, bytes: u64) -> Value {
        // No declaration limits its alignment, so it suits any access.
        let buffer = self.add_buffer(Buffer { size: Some(bytes), alignment: 16, ..Buffer::new(name, Space::Private) });
        self.at_entry(|b| b.buffer(buffer))
    }

    /// Emits straight-line code that runs before everything else, so that its values are usable anywhere.
    pub fn at_entry<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let resume = self.switch_to_entry();
        let result = emit(self);
        self.switch_to(resume);
        result
    }

    /// The first half of [`Self::at_entry`], for a caller that owns the builder. Gives the block to switch back to.
    pub fn switch_to_entry(&mut self) -> BlockId {
        std::mem::replace(&mut self.current, BlockId::new(0))
    }

    /// Starts inlining `callee`, to be ended by [`Self::leave_call`]. The error names the limit that forbids it.
    pub fn enter_call(&mut self, callee: &str) -> Result<(), String> {
        if self.calls.iter().filter(|caller| *caller == callee).count() >= MAX_RECURSION {
            Err(format!("recursion of `{callee}` deeper than {MAX_RECURSION}"))
        } else if self.calls.len() >= MAX_CALL_DEPTH || self.graph.values.len() > MAX_VALUES {
            Err(format!("a call to `{callee}` past the inlining limit"))
        } else {
            self.calls.push(callee.to_owned());
            self.call_sites.push(self.location.clone());
            Ok(())
        }
    }

    /// The functions being inlined, outermost first.
    pub fn calls(&self) -> &[String] {
        &self.calls
    }

    pub fn leave_call(&mut self) {
        self.calls.pop();
        self.call_sites.pop();
    }

    /// Whether the types fit. If not, [`Self::emit`] makes the action unsupported.
    pub fn accepts(&self, action: &Action, results: &[Type]) -> bool {
        typing::is_well_typed(action, results, &|value| self.type_of(value))
    }

    pub fn emit(&mut self, action: Action, results: &[Type]) -> Values {
        checkpoint();
        let action = if self.accepts(&action, results) {
            action
        } else {
            Action::Unsupported("an operation on operands of the wrong type".into())
        };
        let results: Values = results.iter().map(|&ty| self.value(ty)).collect();
        if matches!(action, Action::Collective(_)) && !self.loops.is_empty() {
            self.graph.enclosing.insert(results[0], self.loops.clone());
        }
        let home = (self.current, self.graph.blocks[self.current.index()].steps.len());
        self.homes.extend(results.iter().map(|&result| (result, home)));
        let names = self.names_for(&action);
        self.push(Step::Do(Instruction { names, ..Instruction::new(results.clone(), action, self.location.clone()) }));
        results
    }

    pub fn compute(&mut self, op: Op, operands: &[Value], ty: Type) -> Value {
        let known: Option<Vec<_>> =
            operands.iter().map(|&it| Some((self.constant_of(it)?, self.type_of(it).bits()))).collect();
        let result = self.emit(Action::Compute(op.clone(), operands.into()), &[ty])[0];
        if let Some(folded) =
            known.and_then(|known| evaluate(&op, &known, self.type_of(result).bits())).filter(|it| !it.poison)
        {
            self.constants.insert(result, folded.bits);
        }
        result
    }

    /// A width that the model cannot hold is clamped here, and reported by [`Self::emit`].
    fn value(&mut self, ty: Type) -> Value {
        let ty = if let Type::Int(bits) = ty { Type::Int(bits.clamp(1, 64)) } else { ty };
        self.graph.add_value(ValueInfo { ty, name: None, origin: None })
    }

    fn expect(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            value
        } else {
            self.emit(Action::Unsupported("a value of the wrong type".into()), &[ty])[0]
        }
    }

    pub(super) fn push(&mut self, step: Step) {
        self.graph.blocks[self.current.index()].steps.push(step);
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.graph.type_of(value)
    }

    pub fn have_types(&self, values: &[Value], types: &[Type]) -> bool {
        values.iter().map(|&value| self.type_of(value)).eq(types.iter().copied())
    }

    /// The value's bits, if it was computed from constants alone.
    pub fn constant_of(&self, value: Value) -> Option<u64> {
        self.constants.get(&value).copied()
    }

    /// The operation that gave this value, and its operands, unless it came from a variable or a finished `each`.
    pub fn computation(&self, value: Value) -> Option<(&Op, &[Value])> {
        let (block, step) = self.homes.get(&value)?;
        match self.graph.blocks[block.index()].steps.get(*step)? {
            Step::Do(Instruction { action: Action::Compute(op, operands), .. }) => Some((op, operands)),
            _ => None,
        }
    }

    pub fn value_count(&self) -> usize {
        self.graph.values.len()
    }

    pub fn info(&mut self, value: Value) -> &mut ValueInfo {
        &mut self.graph.values[value.index()]
    }
}
