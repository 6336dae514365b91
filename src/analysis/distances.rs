//! Which values may hold the distance between two buffers: a taint analysis that ignores the path.
//!
//! Adding `b - a` to a pointer into `a` moves it into `b`. Where the summary has the offset as a term, it sees that for
//! itself. This is for offsets that it does not have, because they went through memory, a loop or a long computation.

use rustc_hash::FxHashMap;

use super::points_to::{BufferSet, PointsTo, moves};
use crate::ir::{Action, BinaryOp, BufferId, Instruction, Op, Type, Value};
use crate::model::{Kernel, walk_instructions};

/// A number with no more bits than this cannot lead from one buffer to another.
pub const NEAR_BITS: u32 = 24;

/// For each value, the buffers whose addresses went into it other than as its one base.
#[derive(Default)]
pub struct Distances(Vec<BufferSet>);

struct TaintAnalysis<'a> {
    kernel: &'a Kernel,
    pointers: PointsTo,
    constants: FxHashMap<Value, u64>,
    tainted: Vec<BufferSet>,
    /// Where distances were stored.
    tainted_memory: BufferSet,
    /// Between which buffers those are.
    stored_taint: BufferSet,
}

impl Distances {
    pub fn of(kernel: &Kernel) -> Self {
        if kernel.find_instruction(|it| matches!(it.action, Action::Compute(Op::ToInteger, _))).is_none() {
            return Self::default();
        }
        let tainted = vec![BufferSet::default(); kernel.values.len()];
        let mut analysis = TaintAnalysis {
            kernel,
            pointers: PointsTo::of(kernel),
            constants: super::constants(kernel),
            tainted,
            tainted_memory: BufferSet::default(),
            stored_taint: BufferSet::default(),
        };
        let moves = moves(kernel);
        let mut grew = true;
        while std::mem::take(&mut grew) {
            walk_instructions(&kernel.body, &mut |instruction| grew |= analysis.update(instruction));
            for (to, from) in &moves {
                let from = analysis.tainted[from.index()].clone();
                grew |= analysis.tainted[to.index()].extend(&from);
            }
        }
        Self(analysis.tainted)
    }

    /// Whether a pointer that was computed from this buffer's address may have been moved out of it by a distance.
    pub fn may_leave(&self, pointer: Value, buffer: BufferId) -> bool {
        self.0
            .get(pointer.index())
            .is_some_and(|taint| taint.buffers().is_none_or(|all| all.iter().any(|it| *it != buffer)))
    }
}

impl TaintAnalysis<'_> {
    /// Says whether anything grew.
    fn update(&mut self, instruction: &Instruction) -> bool {
        let mut taint = BufferSet::default();
        let mut grew = false;
        match &instruction.action {
            Action::Compute(op, operands) => taint = self.computed(op, operands),
            Action::Collective(collective) => taint = self.tainted[collective.operand.index()].clone(),
            action => {
                if action
                    .accesses()
                    .iter()
                    .any(|(access, _)| self.tainted_memory.meets(self.pointers.at(access.pointer)))
                {
                    taint = self.stored_taint.clone();
                }
                let mut stored =
                    if matches!(action, Action::Transfer(_)) { taint.clone() } else { BufferSet::default() };
                if let Action::Store(_, values) | Action::Update(_, _, values) = action {
                    values.iter().for_each(|value| _ = stored.extend(&self.tainted[value.index()]));
                }
                for (access, _) in action.accesses().into_iter().filter(|it| it.1 && stored != BufferSet::default()) {
                    grew |= self.tainted_memory.extend(self.pointers.at(access.pointer))
                        | self.stored_taint.extend(&stored);
                }
            }
        }
        let is_wide = |result: &&Value| self.kernel.type_of(**result).bits() > NEAR_BITS;
        instruction.results.iter().filter(is_wide).fold(grew, |grew, it| self.tainted[it.index()].extend(&taint) | grew)
    }

    fn computed(&self, op: &Op, operands: &[Value]) -> BufferSet {
        let named = |value: &Value| self.pointers.at(*value).named();
        let is_small = |value: &Value| self.constants.get(value).is_some_and(|bits| *bits < 1 << NEAR_BITS);
        let has_address = |value: &Value| named(value) != BufferSet::default();
        let mixes = match (op, operands) {
            (Op::Binary(BinaryOp::And, _), _) if operands.iter().any(is_small) => return BufferSet::default(),
            (Op::Binary(BinaryOp::Rem(_), _), [_, divisor]) if is_small(divisor) => return BufferSet::default(),
            (Op::Binary(BinaryOp::Sub, _), [a, b]) if has_address(b) => {
                let is_loaded =
                    !has_address(a) && !self.constants.contains_key(a) && self.kernel.type_of(*a) == Type::I64;
                if is_loaded {
                    return BufferSet::anywhere();
                }
                named(a) != named(b) || named(a).buffers().is_some_and(|buffers| buffers.len() > 1)
            }
            (Op::Binary(BinaryOp::Add | BinaryOp::And | BinaryOp::Or, _) | Op::Offset, _) => {
                operands.iter().all(has_address)
            }
            (Op::Binary(op, _), _) => *op != BinaryOp::Sub,
            _ => matches!(op, Op::Unary(_) | Op::Opaque(_) | Op::Float(_)),
        };
        let mut taint = BufferSet::default();
        for operand in operands {
            taint.extend(&self.tainted[operand.index()]);
            if mixes {
                taint.extend(&named(operand));
            }
        }
        taint
    }
}
