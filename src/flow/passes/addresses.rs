//! Turns arithmetic on integer addresses back into offsets from a pointer. PTX has no other kind.
//!
//! An integer that is one pointer's address plus a number is changed to hold that number alone, through sums, selects
//! and loops. Where the address itself is needed, it is computed from the two. Folding then removes the casts.

use std::mem::take;

use crate::budget::checkpoint;
use crate::flow::{Graph, Step};
use crate::ir::*;

/// Each pass carries facts once more around the loops.
const MAX_PASSES: usize = 16;

/// What an integer has to do with addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Basis {
    /// Not yet seen.
    Pending,
    Number,
    /// This pointer's address plus a number.
    Pointer(Value),
    /// Any other function of addresses.
    Mixed,
}

impl Basis {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Pending, known) | (known, Self::Pending) => known,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }
}

/// Returns whether anything changed.
pub fn raise(graph: &mut Graph) -> bool {
    let Some(bases) = Bases::of(graph) else { return false };
    let mut rewriter = AddressRewriter { addresses: (0..graph.values.len()).map(Value::new).collect(), bases, graph };
    (0..rewriter.graph.blocks.len()).for_each(|block| rewriter.block(block));
    true
}

struct Bases {
    of: Vec<Basis>,
    /// The pointers into buffers whose offsets wrap at 32 bits, so that 32 bits of their addresses are enough.
    is_short: Vec<bool>,
}

impl Bases {
    /// `None` if there is nothing to do, or the facts do not settle.
    fn of(graph: &Graph) -> Option<Self> {
        let mut bases =
            Self { of: vec![Basis::Pending; graph.values.len()], is_short: vec![false; graph.values.len()] };
        for _ in 0..MAX_PASSES {
            let before = bases.of.clone();
            for block in &graph.blocks {
                for step in &block.steps {
                    if let Step::Do(instruction) = step {
                        bases.instruction(graph, instruction);
                    }
                }
                for edge in block.exit.edges() {
                    for (parameter, argument) in graph.blocks[edge.to.index()].parameters.iter().zip(&edge.arguments) {
                        bases.of[parameter.index()] = bases.of[parameter.index()].join(bases.of[argument.index()]);
                    }
                }
            }
            if !bases.of.iter().any(|basis| matches!(basis, Basis::Pointer(_))) {
                return None;
            } else if bases.of == before {
                return Some(bases);
            }
        }
        None
    }

    fn instruction(&mut self, graph: &Graph, instruction: &Instruction) {
        match &instruction.action {
            Action::Compute(op, operands) => {
                let result = instruction.results[0];
                self.of[result.index()] = self.compute(op, operands, graph.type_of(result));
                self.is_short[result.index()] = match op {
                    Op::Buffer(buffer) => graph.interface.buffer(*buffer).address_bits == 32,
                    Op::Offset | Op::InBlock => self.is_short[operands[0].index()],
                    _ => false,
                };
            }
            Action::Each { index, body, .. } => {
                self.of[index.index()] = Basis::Number;
                body.iter().for_each(|inner| self.instruction(graph, inner));
            }
            effect => {
                let moves_addresses =
                    matches!(effect, Action::Collective(it) if self.of[it.operand.index()] != Basis::Number);
                let basis = if moves_addresses { Basis::Mixed } else { Basis::Number };
                instruction.results.iter().for_each(|result| self.of[result.index()] = basis);
            }
        }
    }

    fn compute(&self, op: &Op, operands: &[Value], ty: Type) -> Basis {
        use Basis::*;
        let bases: smallvec::SmallVec<[Basis; 3]> = operands.iter().map(|operand| self.of[operand.index()]).collect();
        match (op, &bases[..]) {
            (Op::ToInteger, _) => Pointer(operands[0]),
            _ if matches!(ty, Type::Pointer | Type::BOOL) || bases.iter().all(|&basis| basis == Number) => Number,
            (Op::Binary(BinaryOp::Add | BinaryOp::Sub, _), &[base @ Pointer(_), Number])
            | (Op::Binary(BinaryOp::Add, _), &[Number, base @ Pointer(_)]) => base,
            (Op::Binary(BinaryOp::Sub, _), [Pointer(a), Pointer(b)]) if a == b => Number,
            (Op::Select, &[_, a, b]) => a.join(b),
            (Op::Cast(..), &[Pointer(base)]) if self.is_short[base.index()] && matches!(ty, Type::I32 | Type::I64) => {
                Pointer(base)
            }
            _ => Mixed,
        }
    }

    fn pointer(&self, value: Value) -> Option<Value> {
        if let Basis::Pointer(pointer) = self.of[value.index()] { Some(pointer) } else { None }
    }

    /// Whether the operation gives the same result for two offsets from one pointer as for their addresses.
    fn cancels(&self, op: &Op, operands: &[Value]) -> bool {
        matches!(op, Op::Binary(BinaryOp::Sub, _) | Op::Compare(Comparison::Equal | Comparison::NotEqual))
            && self.pointer(operands[0]).is_some_and(|pointer| self.pointer(operands[1]) == Some(pointer))
    }
}

struct AddressRewriter<'a> {
    graph: &'a mut Graph,
    bases: Bases,
    /// For each old value, the one that holds what it used to.
    addresses: Vec<Value>,
}

impl AddressRewriter<'_> {
    fn block(&mut self, index: usize) {
        checkpoint();
        let mut rewritten = Vec::new();
        let block = &mut self.graph.blocks[index];
        let parameters = block.parameters.clone();
        let location = block.location.clone();
        let steps = take(&mut block.steps);
        parameters.into_iter().for_each(|parameter| self.restore(parameter, &location, &mut rewritten));
        for step in steps {
            if let Step::Do(instruction) = step {
                self.instruction(instruction, &mut rewritten);
            }
        }
        let mut exit = take(&mut self.graph.blocks[index].exit);
        for edge in exit.edges_mut() {
            for (&parameter, argument) in self.graph.blocks[edge.to.index()].parameters.iter().zip(&mut edge.arguments)
            {
                if self.bases.pointer(parameter).is_none() {
                    *argument = self.addresses[argument.index()];
                }
            }
        }
        let block = &mut self.graph.blocks[index];
        (block.steps, block.exit) = (rewritten.into_iter().map(Step::Do).collect(), exit);
    }

    fn instruction(&mut self, mut instruction: Instruction, rewritten: &mut Vec<Instruction>) {
        let result = instruction.results.first().copied();
        let location = instruction.location.clone();
        let is_offset = result.is_some_and(|result| self.bases.pointer(result).is_some());
        match &mut instruction.action {
            Action::Compute(op, operands) if is_offset || self.bases.cancels(op, operands) => match op {
                Op::ToInteger => instruction.action = Action::Compute(Op::Constant(0), Values::new()),
                // What the flags promised of addresses need not hold for offsets, which may be negative.
                Op::Binary(_, flags) | Op::Cast(Cast::Truncate, flags) => *flags = Flags::NONE,
                Op::Cast(Cast::Extend(_), _) => *op = Op::Cast(Cast::Extend(Sign::Signed), Flags::NONE),
                _ => {}
            },
            Action::Each { count, body, .. } => {
                *count = self.addresses[count.index()];
                take(body).into_iter().for_each(|inner| self.instruction(inner, body));
            }
            action => action.visit_operands(&mut |value| *value = self.addresses[value.index()]),
        }
        rewritten.push(instruction);
        result.into_iter().for_each(|result| self.restore(result, &location, rewritten));
    }

    /// Computes the address that `offset` used to hold, if it held one.
    fn restore(&mut self, offset: Value, location: &Location, rewritten: &mut Vec<Instruction>) {
        let Some(base) = self.bases.pointer(offset) else { return };
        let is_narrow = self.graph.type_of(offset) == Type::I32;
        let name = self.graph.values[offset.index()].name.take();
        let mut emit = |op, operands: &[Value], ty| {
            let name = name.clone().filter(|_| ty == Type::Pointer);
            let result = self.graph.add_value(ValueInfo { ty, name, origin: None });
            let results = Values::from_slice(&[result]);
            let action = Action::Compute(op, operands.into());
            rewritten.push(Instruction::new(results, action, location.clone()));
            result
        };
        let widen = Op::Cast(Cast::Extend(Sign::Signed), Flags::NONE);
        let bytes = if is_narrow { emit(widen, &[offset], Type::I64) } else { offset };
        let pointer = emit(Op::Offset, &[base, bytes], Type::Pointer);
        let address = emit(Op::ToInteger, &[pointer], Type::I64);
        self.addresses[offset.index()] =
            if is_narrow { emit(Op::Cast(Cast::Truncate, Flags::NONE), &[address], Type::I32) } else { address };
    }
}
