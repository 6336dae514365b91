//! One activation of a function: its blocks, phis, branches and returns.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::order::Order;
use super::{Lanes, Outcome, Stop, Translator, lane_types, mistyped};
use crate::flow::{BlockId, Variable};
use crate::front::demangle;
use crate::front::llvm::debug::{Activation, Extent, Place};
use crate::front::llvm::syntax::{Block, Body, Header, Instruction, Metadata, Operand, Operation};
use crate::ir::{BinaryOp, Comparison, Location, Op, Type, Value};

/// A block takes about as much time and memory as this many instructions.
const BLOCK_COST: usize = 16;

/// What the instructions of the function being translated can see.
pub struct Frame<'m> {
    /// Each with the rank of the block that defines it.
    locals: FxHashMap<&'m str, (usize, Lanes)>,
    names: FxHashMap<&'m str, &'m str>,
    /// The stack slots that hold one scalar.
    scalar_slots: FxHashMap<&'m str, Type>,
    order: Option<Order>,
    rank: usize,
    location: Location,
    /// The call that led here, unless this is the kernel.
    caller: Option<Location>,
    /// The name of a helper that has no debug information to give it one.
    function: Option<Arc<str>>,
    kernel_has_debug_information: bool,
}

impl Frame<'_> {
    /// The call that led here, or else the present place.
    pub fn call_site(&self) -> &Location {
        self.caller.as_ref().unwrap_or(&self.location)
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Whether the present block may lie on a cycle. That takes an edge from it or a later block to it or an earlier one.
    fn may_repeat(&self) -> bool {
        let mut sources = self.order.iter().flat_map(|order| &order.dominators.predecessors[..=self.rank]).flatten();
        sources.any(|&source| source >= self.rank)
    }

    /// Before the kernel is entered.
    pub fn outside(location: Location) -> Self {
        let (locals, names, scalar_slots) = Default::default();
        Self {
            locals,
            names,
            scalar_slots,
            order: None,
            rank: 0,
            location,
            caller: None,
            function: None,
            kernel_has_debug_information: false,
        }
    }
}

/// The progress through one function's blocks.
struct Walk<'m> {
    body: &'m Body,
    /// By index in the body: the block in the graph, and the variables of each of its phis.
    reached: FxHashMap<usize, (BlockId, Vec<Vec<Variable>>)>,
    /// By rank, the blocks that are reached and not yet translated.
    pending: BTreeMap<usize, usize>,
    /// Where each return that was reached has left off, with its value.
    returns: Vec<(BlockId, Lanes)>,
}

impl<'m> Translator<'m> {
    /// Emits a function's body, and continues after it with its result.
    pub(super) fn function(&mut self, header: &'m Header, body: &'m Body, arguments: Vec<Lanes>) -> Outcome<Lanes> {
        self.spend(BLOCK_COST * body.blocks.len() + body.variables.len())?;
        let result_types = lane_types(&header.result)?;
        self.list_registers(&header.name);
        let names = header.parameters.iter().map(|parameter| parameter.name.as_str());
        let location = self.frame.location.clone();
        // Clang moves the body of an OpenCL kernel into a function of its own, which the source does not have.
        let is_own_body = header.name.strip_prefix("__clang_ocl_kern_imp_") == Some(&self.header.name);
        let frame = Frame {
            locals: names.zip(arguments.into_iter().map(|lanes| (0, lanes))).collect(),
            names: self.debug.local_names(body),
            scalar_slots: FxHashMap::default(),
            order: Some(Order::of(body)),
            rank: 0,
            caller: (self.frame.order.is_some() && !is_own_body).then(|| location.clone()),
            function: header.attributes.attachment("dbg").is_none().then(|| demangle(&header.name).into()),
            kernel_has_debug_information: self.header.attributes.attachment("dbg").is_some(),
            location,
        };
        let outer = std::mem::replace(&mut self.frame, frame);
        let returns = self.blocks(body);
        self.frame = outer;
        self.builder.locate(self.frame.location.clone());
        self.join(returns?, &result_types)
    }

    fn blocks(&mut self, body: &'m Body) -> Outcome<Vec<(BlockId, Lanes)>> {
        let mut walk = Walk { body, reached: FxHashMap::default(), pending: BTreeMap::new(), returns: Vec::new() };
        let entry = self.edge(&mut walk, None, &body.blocks[0].label)?;
        self.builder.jump(entry);
        let extents = self.loop_extents(body);
        let outer_loops = self.builder.loops().len();
        while let Some((rank, index)) = walk.pending.pop_first() {
            let block = &body.blocks[index];
            let (id, phis) = walk.reached[&index].clone();
            self.frame.rank = rank;
            self.builder.switch_to(id);
            if extents.iter().any(|(header, _)| *header == index) {
                self.builder.name_loop(id);
            }
            let mut phis = phis.into_iter();
            let mut bindings = block.bindings.iter().peekable();
            for (position, instruction) in block.instructions.iter().enumerate() {
                while let Some((_, variable)) = bindings.next_if(|(at, _)| *at == position) {
                    self.declare(&body.variables[*variable]);
                }
                self.locate(instruction);
                self.spell(instruction);
                if matches!(instruction.operation, Operation::Call(_)) {
                    let place = instruction.attributes.attachment("dbg");
                    let around = extents.iter().filter(|(_, extent)| self.debug.is_within(place, extent));
                    self.builder.loops().extend(around.filter_map(|(header, _)| Some(walk.reached.get(header)?.0)));
                }
                let outcome = match phis.next() {
                    Some(variables) => Ok(self.builder.get_all(&variables)),
                    None if instruction.operation.is_terminator() => {
                        self.terminator(&mut walk, block, instruction).map(|()| Lanes::new())
                    }
                    None => self.instruction(instruction),
                };
                self.builder.loops().truncate(outer_loops);
                let outcome = outcome.and_then(|lanes| match instruction.operation.is_terminator() {
                    true => Ok(()),
                    false => self.define(instruction, lanes),
                });
                if !self.settle(outcome, instruction.offset)? {
                    break;
                }
            }
        }
        Ok(walk.returns)
    }

    /// The header of each loop whose end the debug information tells, by its index in the body.
    fn loop_extents(&self, body: &'m Body) -> Vec<(usize, Extent<'m>)> {
        let Some(order) = &self.frame.order else { return Vec::new() };
        let extent = |(latch, block): (usize, &'m Block)| {
            let branch = block.instructions.last()?;
            let extent = self.debug.loop_extent(branch.attributes.attachment("llvm.loop"))?;
            let targets = branch.operation.successors().into_iter().map(|label| body.labels[label]);
            let backward = targets.filter(|&target| order.ranks[target] <= order.ranks[latch]);
            Some((backward.max_by_key(|&target| order.ranks[target])?, extent))
        };
        body.blocks.iter().enumerate().filter_map(extent).collect()
    }

    fn join(&mut self, mut returns: Vec<(BlockId, Lanes)>, types: &[Type]) -> Outcome<Lanes> {
        if returns.iter().any(|(_, lanes)| !self.builder.have_types(lanes, types)) {
            return Err(Stop::Invalid("the function returns a value of the wrong type".into()));
        }
        if let [(block, lanes)] = &mut returns[..] {
            self.builder.switch_to(*block);
            return Ok(std::mem::take(lanes));
        }
        let after = self.builder.block();
        let variables = self.builder.variables(types);
        for (block, lanes) in returns {
            self.builder.switch_to(block);
            self.builder.set_all(&variables, lanes);
            self.builder.jump(after);
        }
        self.builder.switch_to(after);
        Ok(self.builder.get_all(&variables))
    }

    /// Code from a header, or with no line of its own, is charged to the user's line that led to it.
    fn locate(&mut self, instruction: &'m Instruction) {
        let metadata = instruction.attributes.attachment("dbg");
        let place = self.debug.place(metadata);
        let is_in_source = place.is_some();
        let shown = match (place, &self.frame.caller) {
            (Some(Place { is_own: false, .. }), Some(caller)) if self.frame.kernel_has_debug_information => {
                caller.clone()
            }
            (Some(place), _) => place.location,
            (None, _) if self.frame.kernel_has_debug_information => return,
            (None, _) => self.module.source.location(instruction.offset),
        };
        let is_in_helper = self.frame.caller.is_some() || self.debug.is_inlined(metadata);
        // Reports name the host's places by their lines alone.
        let activations = match self.kernel.host.is_none() && is_in_helper {
            true if is_in_source => self.debug.activations(metadata),
            true => vec![(shown.clone(), self.frame.function.clone())],
            false => Vec::new(),
        };
        let enter = |call: Option<Location>, (place, function): Activation| match call {
            Some(call) => Some(place.called_from(function, &call)),
            None => Some(place),
        };
        let innermost = activations.into_iter().rev().fold(self.frame.caller.clone(), enter);
        self.frame.location = Location { stack: innermost.and_then(|place| place.stack), ..shown };
        self.builder.locate(self.frame.location.clone());
    }

    /// A scalar starts unset each time that its declaration is reached. An optimiser may move the marks of those.
    fn declare(&mut self, (local, variable): &'m (String, Metadata)) {
        let is_parameter = self.module.node(Some(variable)).is_none_or(|it| it.integer("arg").is_some());
        if let (Some(&ty), Ok(&[slot])) = (self.frame.scalar_slots.get(&**local), self.local(local).as_deref())
            && !is_parameter
            && self.header.attributes.has("optnone")
        {
            let unset = self.builder.compute(Op::Unset, &[], ty);
            self.builder.store(slot, unset);
        }
    }

    pub(super) fn local(&self, name: &str) -> Outcome<Lanes> {
        let frame = &self.frame;
        match frame.locals.get(name).zip(frame.order.as_ref()) {
            Some(((rank, lanes), order)) if order.dominators.dominates(*rank, frame.rank) => Ok(lanes.clone()),
            _ => Err(Stop::Invalid(format!("`%{name}` is not defined before this use"))),
        }
    }

    /// What the source calls the instruction's result, or the variable that it allocates.
    pub(super) fn source_name(&self, instruction: &Instruction) -> Option<&'m str> {
        self.frame.names.get(instruction.result.as_deref()?).copied()
    }

    fn define(&mut self, instruction: &'m Instruction, lanes: Lanes) -> Outcome<()> {
        let Some(local) = instruction.result.as_deref() else { return Ok(()) };
        if let (Some(name), &[value]) = (self.source_name(instruction), &lanes[..])
            && !matches!(instruction.operation, Operation::Allocate(..))
        {
            self.builder.info(value).name.get_or_insert_with(|| name.into());
        }
        if let (false, &[value]) = (self.frame.kernel_has_debug_information, &lanes[..]) {
            self.note_name(instruction, value);
        }
        match self.frame.locals.insert(local, (self.frame.rank, lanes)) {
            None => Ok(()),
            Some(_) => Err(Stop::Invalid(format!("`%{local}` is defined twice"))),
        }
    }

    fn instruction(&mut self, instruction: &'m Instruction) -> Outcome<Lanes> {
        self.spend(1)?;
        match &instruction.operation {
            Operation::Compute(computation) => self.compute(computation),
            Operation::Allocate(..) if self.host().is_none() && self.frame.may_repeat() => {
                Err(Stop::Unsupported("an `alloca` in a loop".into()))
            }
            Operation::Allocate(ty, count) => {
                if let (Some(local), None, 1) = (&instruction.result, count, ty.lanes)
                    && let &[scalar] = &lane_types(ty)?[..]
                    && scalar.bytes() == ty.stride()
                {
                    self.frame.scalar_slots.insert(local, scalar);
                }
                self.allocate(instruction, ty, count.as_ref())
            }
            Operation::Load(ty, pointer, atomic) => {
                let lanes = self.load(instruction, ty, pointer, atomic.as_ref())?;
                self.as_input(pointer, lanes)
            }
            Operation::Unsupported { opcode, .. } if opcode == "landingpad" && self.host().is_some() => {
                Ok(self.inputs("exception", &[Type::Pointer, Type::I32]))
            }
            Operation::Store([value, pointer], atomic) => self.store(instruction, value, pointer, atomic.as_ref()),
            Operation::Update(update, operands, atomic) => self.update(instruction, *update, operands, atomic),
            Operation::Fence(atomic) => self.fence(instruction, atomic),
            Operation::Call(call) => self.call(instruction, call),
            Operation::Unsupported { opcode, .. } => Err(Stop::Unsupported(format!("the instruction `{opcode}`"))),
            _ => Err(Stop::Invalid("a phi must come before the other instructions of its block".into())),
        }
    }

    fn terminator(&mut self, walk: &mut Walk<'m>, from: &'m Block, at: &'m Instruction) -> Outcome<()> {
        match &at.operation {
            Operation::Invoke(call, [normal, unwind]) if self.host().is_some() => {
                if self.may_launch_from(walk.body, unwind) {
                    let handler = self.edge(walk, Some(from), unwind)?;
                    self.may_throw(call, handler)?;
                }
                let lanes = self.call(at, call)?;
                self.define(at, lanes)?;
                let to = self.edge(walk, Some(from), normal)?;
                self.builder.jump(to);
            }
            Operation::Invoke(..) => return Err(Stop::Unsupported("the instruction `invoke`".into())),
            // The caller's handler has been given its turn before the call.
            Operation::Unsupported { opcode, .. } if opcode == "resume" && self.host().is_some() => {
                self.builder.end_thread();
            }
            Operation::Jump(label) => {
                let to = self.edge(walk, Some(from), label)?;
                self.builder.jump(to);
            }
            Operation::Switch { on, cases, default } => self.switch(walk, from, on, cases, default)?,
            Operation::Return(value) => {
                let lanes = self.operands(value)?.concat();
                let rest = self.builder.block();
                self.builder.jump(rest);
                walk.returns.push((rest, lanes));
            }
            Operation::Unsupported { opcode, .. } => {
                return Err(Stop::Unsupported(format!("the instruction `{opcode}`")));
            }
            _ => {
                self.builder.unreachable();
            }
        }
        Ok(())
    }

    /// A chain of branches, one for each destination. Those that a constant rules out are left out.
    fn switch(
        &mut self,
        walk: &mut Walk<'m>,
        from: &'m Block,
        on: &'m Operand,
        cases: &'m [(Operand, String)],
        default: &'m str,
    ) -> Outcome<()> {
        let on = self.scalar(on)?;
        let mut tests = indexmap::IndexMap::<&str, Value>::new();
        for (value, label) in cases.iter().filter(|(_, label)| label != default) {
            let value = self.scalar(value)?;
            let is_true = self.builder.type_of(on) == Type::BOOL && self.builder.constant_of(value) == Some(1);
            let test = if is_true { on } else { self.builder.compare(Comparison::Equal, on, value) };
            let either = |earlier: &mut Value| *earlier = self.builder.binary(BinaryOp::Or, *earlier, test);
            tests.entry(label).and_modify(either).or_insert(test);
        }
        let taken = tests.iter().find(|(_, test)| self.builder.constant_of(**test) == Some(1)).map(|(label, _)| *label);
        tests.retain(|_, test| taken.is_none() && self.builder.constant_of(*test).is_none());
        let last = self.edge(walk, Some(from), taken.unwrap_or(default))?;
        let targets = tests.keys().map(|label| self.edge(walk, Some(from), label)).collect::<Outcome<Vec<_>>>()?;
        for (index, (&test, target)) in tests.values().zip(targets).enumerate() {
            if index + 1 == tests.len() {
                self.builder.branch(test, target, last);
                return Ok(());
            }
            let next = self.builder.block();
            self.builder.branch(test, target, next);
            self.builder.switch_to(next);
        }
        self.builder.jump(last);
        Ok(())
    }

    /// Gives the phis at `label` their values. A block reads them only on entry, so any other way out is unaffected.
    fn edge(&mut self, walk: &mut Walk<'m>, from: Option<&Block>, label: &str) -> Outcome<BlockId> {
        let index = walk.body.labels[label];
        let phis = walk.body.blocks[index].instructions.iter().map_while(|instruction| match &instruction.operation {
            Operation::Phi(ty, incoming) => Some((instruction, ty, incoming)),
            _ => None,
        });
        if let Entry::Vacant(unreached) = walk.reached.entry(index) {
            let mut variables = Vec::new();
            for (instruction, ty, _) in phis.clone() {
                let name = self.source_name(instruction).filter(|_| ty.lanes == 1);
                let lanes: Vec<_> = lane_types(ty)?.into_iter().map(|ty| self.builder.variable(ty, name)).collect();
                if let (false, &[variable]) = (self.frame.kernel_has_debug_information, &lanes[..]) {
                    let name = self.kernel_value_name(instruction);
                    self.builder.note_origin(variable, name.as_deref());
                }
                variables.push(lanes);
            }
            unreached.insert((self.builder.block(), variables));
            walk.pending.extend(self.frame.order.as_ref().map(|order| (order.ranks[index], index)));
        }
        let (id, variables) = &walk.reached[&index];
        for ((_, _, incoming), variables) in phis.zip(variables) {
            let value = incoming.iter().find(|(_, label)| from.is_some_and(|from| from.label == *label));
            let missing = || Stop::Invalid(format!("a phi in block `{label}` has no value for this edge"));
            let lanes = self.operand(&value.ok_or_else(missing)?.0)?;
            if lanes.len() != variables.len() {
                return Err(mistyped());
            }
            self.builder.set_all(variables, lanes);
        }
        Ok(*id)
    }
}
