//! The routes by which a flawed value can reach a use, found backward from the uses.
//!
//! This defines what each flaw passes through and where it counts. Replay follows the routes with real values, and the
//! summary's instrumentation with shadows.

use smallvec::{SmallVec, smallvec};

use super::points_to::moves;
use super::{BufferSet, Overlaps, PointsTo};
use crate::ir::*;
use crate::model::{Kernel, Statement, walk, walk_instructions};

const SIGNS: [Sign; 2] = [Sign::Signed, Sign::Unsigned];

/// How many operations a compiler may spend on one quotient.
const QUOTIENT_DEPTH: u32 = 7;

pub struct Routes<'k> {
    kernel: &'k Kernel,
    flaw: Flaw,
    points_to: PointsTo,
    definitions: Vec<Option<&'k Action>>,
    /// For each value and sign, whether it is on a route. Only a narrow offset is read with a sign; the rest use the first.
    demands: Vec<[bool; 2]>,
    /// For each sign, the memory that a route leads through.
    memory: [BufferSet; 2],
}

/// A value that an instruction uses, unless the mask is false.
pub struct DecisiveUse {
    pub value: Value,
    pub mask: Option<Value>,
}

impl<'k> Routes<'k> {
    /// Of a flaw that values have.
    pub fn of(kernel: &'k Kernel, flaw: Flaw, overlaps: &Overlaps) -> Self {
        let count = kernel.values.len();
        let mut routes = Self {
            kernel,
            flaw,
            points_to: PointsTo::of(kernel),
            definitions: vec![None; count],
            demands: vec![[false; 2]; count],
            memory: Default::default(),
        };
        let mut instructions = Vec::new();
        walk_instructions(&kernel.body, &mut |instruction| {
            instruction.results.iter().for_each(|it| routes.definitions[it.index()] = Some(&instruction.action));
            if let Action::Each { index, .. } = instruction.action {
                routes.definitions[index.index()] = Some(&instruction.action);
            }
            routes.usages(&instruction.action).iter().for_each(|it| _ = routes.demand(it.value, Sign::Signed));
            instructions.push(instruction);
        });
        walk(&kernel.body, &mut |statement| match statement {
            Statement::If { condition, .. } if routes.counts_branches() => _ = routes.demand(*condition, Sign::Signed),
            _ => {}
        });
        let interface = &kernel.interface;
        if flaw.is_garbage() {
            let is_visible = |id: &BufferId| !matches!(interface.buffer(*id).space, Space::Shared | Space::Private);
            routes.memory[0] = interface.buffer_ids().filter(is_visible).collect();
        }
        let moves = moves(kernel);
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for sign in SIGNS {
                instructions.iter().rev().for_each(|instruction| grew |= routes.step_back(instruction, sign));
                for (to, from) in moves.iter().rev() {
                    grew |= routes.is_read_as(**to, sign) && routes.demand(**from, sign);
                }
                let memory = &routes.memory[sign as usize];
                let shares = |id: &BufferId| overlaps.meets(interface, *id, |other| memory.names(other));
                let aliases = interface.buffer_ids().filter(shares).collect();
                grew |= routes.memory[sign as usize].extend(&aliases);
            }
        }
        routes
    }

    pub fn is_on_route(&self, value: Value) -> bool {
        self.demands[value.index()] != [false; 2]
    }

    /// Whether a route reads the value with this sign.
    pub fn is_read_as(&self, value: Value, sign: Sign) -> bool {
        self.demands[value.index()][sign as usize]
    }

    /// Whether it is an integer on a route that is narrower than a pointer, so that it has a wide twin.
    pub fn is_narrow_offset(&self, value: Value) -> bool {
        self.flaw == Flaw::Wrapped && self.is_on_route(value) && self.kernel.type_of(value).bits() < 64
    }

    /// Whether what is stored through this pointer is on a route.
    pub fn leads_through(&self, pointer: Value) -> bool {
        SIGNS.into_iter().any(|sign| self.holds_route(pointer, sign))
    }

    pub fn counts_branches(&self) -> bool {
        self.flaw != Flaw::Wrapped
    }

    /// The values whose flaw is a misuse as soon as the action has them.
    pub fn usages(&self, action: &Action) -> SmallVec<[DecisiveUse; 4]> {
        let accesses = action.accesses();
        let mut usages = SmallVec::new();
        for (access, _) in &accesses {
            let address = access.texel.into_iter().flatten().chain([access.pointer]);
            let address = address.filter(|value| self.counts_branches() || self.is_wide_address(*value));
            usages
                .extend(access.mask.filter(|_| self.counts_branches()).map(|value| DecisiveUse { value, mask: None }));
            usages.extend(address.map(|value| DecisiveUse { value, mask: access.mask }));
        }
        let decisive: Values = match action {
            _ if !self.counts_branches() => Values::new(),
            Action::Transfer(transfer) => {
                let end = match transfer.completion {
                    Completion::Token(end) | Completion::Mbarrier(end) => Some(end),
                    Completion::Now | Completion::Group(_) => None,
                };
                transfer.from.iter().chain(&transfer.to).map(|span| span.length).chain(end).collect()
            }
            Action::Collective(collective) => collective.lanes.into_iter().collect(),
            Action::Each { count, .. } => smallvec![*count],
            Action::Wait(_) | Action::Barrier(_) | Action::Mbarrier(..) | Action::Assert(_) => action.operands(),
            Action::Compute(..)
            | Action::Load(_)
            | Action::Store(..)
            | Action::Update(..)
            | Action::Commit(_)
            | Action::Fence(..)
            | Action::Size(..)
            | Action::Assume(_)
            | Action::Unsupported(_)
            | Action::Watch(_) => Values::new(),
        };
        usages.extend(decisive.into_iter().map(|value| DecisiveUse { value, mask: None }));
        usages
    }

    /// The values that the instruction puts where a route goes on: in memory, or in the hands of other threads.
    pub fn handed_over(&self, instruction: &Instruction) -> Values {
        let mut values: Values = SIGNS.into_iter().flat_map(|sign| self.handed_over_as(instruction, sign)).collect();
        values.dedup();
        values
    }

    /// The operands of a pure operation that pass the flaw on to its result. A select passes on one of its sides.
    pub fn carriers<'o>(&self, op: &Op, operands: &'o [Value], result: Value) -> &'o [Value] {
        use BinaryOp::*;
        let is_wide = self.kernel.type_of(result).bits() == 64;
        match (self.flaw, op) {
            (Flaw::Undefined, Op::Freeze) => &[],
            // C does its arithmetic in 32 bits at least, so any narrower result is a truncation.
            (Flaw::Wrapped, _) if operands.iter().all(|it| self.kernel.type_of(*it).bits() < 32) => &[],
            (Flaw::Wrapped, Op::Binary(Add | Sub, _)) if self.is_remainder(operands) => &[],
            (Flaw::Wrapped, Op::Binary(Add | Sub | Mul | Or | Xor, _) | Op::Offset) => operands,
            // Rounding down keeps the upper bits, where any other mask would clear them.
            (Flaw::Wrapped, Op::Binary(And, _)) if operands.iter().any(|it| self.keeps_upper_bits(*it)) => operands,
            (Flaw::Wrapped, Op::Binary(Div(_), _)) if is_wide => &operands[..1],
            (Flaw::Wrapped, Op::Select) => &operands[1..],
            (Flaw::Wrapped, Op::Binary(ShiftLeft, _) | Op::Cast(Cast::Extend(_), _) | Op::Freeze)
            | (Flaw::Wrapped, Op::ToInteger | Op::ToPointer | Op::InBlock | Op::PoisonUnless) => &operands[..1],
            (Flaw::Wrapped, _) => &[],
            _ => operands,
        }
    }

    /// The sign with which a narrow offset is read: by what made it, or else by what widens it.
    pub fn sign_of(&self, value: Value) -> Sign {
        let demanded = if self.is_read_as(value, Sign::Signed) { Sign::Signed } else { Sign::Unsigned };
        self.own_sign(value).unwrap_or(demanded)
    }

    /// Whether a narrow offset's wide twin is just the offset, widened.
    pub fn is_leaf(&self, value: Value) -> bool {
        match self.definitions[value.index()] {
            Some(Action::Compute(Op::Cast(..), _)) => true,
            Some(Action::Compute(op, operands)) => self.carriers(op, operands, value).is_empty(),
            Some(_) => true,
            // A block or a loop receives it.
            None => false,
        }
    }

    pub fn constant(&self, value: Value) -> Option<i64> {
        let Action::Compute(Op::Constant(bits), _) = self.definitions[value.index()]? else { return None };
        Some(sign_extend(*bits, self.kernel.type_of(value).bits()))
    }

    fn own_sign(&self, value: Value) -> Option<Sign> {
        use BinaryOp::{Div, Max, Min, MulHigh, Rem, ShiftRight};
        let interface = &self.kernel.interface;
        match self.definitions[value.index()]? {
            Action::Compute(Op::Parameter(id), _) if interface.parameter(*id).is_unsigned => Some(Sign::Unsigned),
            Action::Compute(Op::Constant(_) | Op::Parameter(_), _) => Some(Sign::Signed),
            Action::Compute(Op::Binary(Div(sign) | Rem(sign) | ShiftRight(sign), _), _)
            | Action::Compute(Op::Binary(Min(sign) | Max(sign) | MulHigh(sign), _), _)
            | Action::Compute(Op::Cast(Cast::Extend(sign), _) | Op::Float(FloatOp::ToInteger(sign)), _) => Some(*sign),
            Action::Load(access) | Action::Update(access, ..) => {
                let &[buffer] = self.points_to.at(access.pointer).buffers()? else { return None };
                let buffer = interface.buffer(buffer);
                let element = buffer.element.filter(|it| it.bytes == self.kernel.type_of(value).bytes())?;
                let ElementKind::Integer(sign) = element.kind else { return None };
                (!buffer.is_guessed).then_some(sign)
            }
            _ => None,
        }
    }

    /// A wide mask need keep only the bits that a narrow offset can have.
    fn keeps_upper_bits(&self, mask: Value) -> bool {
        self.constant(mask).is_some_and(|bits| !(0..1 << 31).contains(&bits))
    }

    /// Compilers spell `a % m` as `a - a / m * m`, and a quotient by a constant as a product and a shift.
    fn is_remainder(&self, operands: &[Value]) -> bool {
        let is_multiple_of_quotient = |product: Value, dividend: Value| match self.definitions[product.index()] {
            Some(Action::Compute(Op::Binary(BinaryOp::Mul | BinaryOp::ShiftLeft, _), factors)) => {
                factors.iter().any(|factor| self.is_quotient_of(*factor, dividend, false, QUOTIENT_DEPTH))
            }
            _ => false,
        };
        is_multiple_of_quotient(operands[1], operands[0]) || is_multiple_of_quotient(operands[0], operands[1])
    }

    fn is_quotient_of(&self, value: Value, dividend: Value, is_divided: bool, depth: u32) -> bool {
        use BinaryOp::{Add, Div, Mul, MulHigh, ShiftRight, Sub};
        let Some(Action::Compute(op, operands)) =
            self.definitions[value.index()].filter(|_| value != dividend && depth > 0)
        else {
            return value == dividend && is_divided;
        };
        let divides = matches!(op, Op::Binary(Div(_) | MulHigh(_) | ShiftRight(_), _));
        (divides || matches!(op, Op::Binary(Add | Sub | Mul, _) | Op::Cast(..)))
            && operands.iter().any(|operand| self.is_quotient_of(*operand, dividend, is_divided || divides, depth - 1))
    }

    /// Offsets into memory with short addresses are as wide as its pointers.
    pub fn is_wide_address(&self, value: Value) -> bool {
        let is_short = |buffer: &BufferId| self.kernel.interface.buffer(*buffer).address_bits < 64;
        self.kernel.type_of(value) == Type::Pointer
            && self.points_to.at(value).buffers().is_none_or(|buffers| !buffers.iter().all(is_short))
    }

    fn holds_route(&self, pointer: Value, sign: Sign) -> bool {
        let targets = self.points_to.at(pointer);
        // A pointer of unknown origin may point into global memory that is no buffer of the kernel.
        self.memory[sign as usize].meets(targets) || self.flaw.is_garbage() && targets.anywhere
    }

    fn handed_over_as(&self, Instruction { action, results, .. }: &Instruction, sign: Sign) -> Values {
        match action {
            Action::Store(access, values) | Action::Update(access, _, values) => {
                if self.holds_route(access.pointer, sign) { values.clone() } else { Values::new() }
            }
            Action::Transfer(transfer) => {
                let is_on_route = transfer.to.iter().any(|to| self.holds_route(to.access.pointer, sign));
                transfer.fill.into_iter().filter(|_| is_on_route).collect()
            }
            Action::Collective(collective) if self.is_read_as(results[0], sign) => match collective.kind {
                _ if self.flaw != Flaw::Wrapped => action.operands(),
                CollectiveKind::Shuffle(_) | CollectiveKind::First => smallvec![collective.operand],
                _ => Values::new(),
            },
            _ => Values::new(),
        }
    }

    /// Says whether a route grew.
    fn step_back(&mut self, instruction: &Instruction, sign: Sign) -> bool {
        let mut grew = false;
        let wanted = instruction.results.iter().copied().find(|result| self.is_read_as(*result, sign));
        let read = match (&instruction.action, wanted) {
            (Action::Compute(op, operands), Some(result)) => {
                let sign = match op {
                    Op::Cast(Cast::Extend(own), _) if self.flaw == Flaw::Wrapped => *own,
                    _ => sign,
                };
                self.carriers(op, operands, result).iter().for_each(|operand| grew |= self.demand(*operand, sign));
                None
            }
            (Action::Load(access) | Action::Update(access, ..), Some(result)) => {
                Some((access.pointer, self.own_sign(result).filter(|_| self.flaw == Flaw::Wrapped).unwrap_or(sign)))
            }
            (Action::Transfer(transfer), _) => (transfer.from.as_ref().zip(transfer.to.as_ref()))
                .filter(|(_, to)| self.holds_route(to.access.pointer, sign))
                .map(|(from, _)| (from.access.pointer, sign)),
            _ => None,
        };
        if let Some((pointer, sign)) = read {
            grew |= self.memory[sign as usize].extend(self.points_to.at(pointer));
        }
        self.handed_over_as(instruction, sign).into_iter().for_each(|value| grew |= self.demand(value, sign));
        grew
    }

    /// Says whether that is news.
    fn demand(&mut self, value: Value, sign: Sign) -> bool {
        !std::mem::replace(&mut self.demands[value.index()][sign as usize], true)
    }
}
