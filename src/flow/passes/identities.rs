//! Simpler forms of one pure operation, given how its operands were computed.
//!
//! No rule makes poison, or looks through an operation whose flags promise something, but for the sum or extension that
//! makes a pointer of an address. Nor does one hide a flaw
//! from `overflow` or `lanes`: a constant that wraps stays arithmetic, and so does `0 * x`.

use smallvec::smallvec;

use crate::flow::Graph;
use crate::ir::*;

/// How far to follow shifts and masks in search of the value that some bits came from.
const MAX_SLICE_DEPTH: u32 = 12;

pub enum Simpler {
    Value(Value),
    Compute(Op, Values),
}

impl Simpler {
    fn constant(bits: u64) -> Self {
        Self::Compute(Op::Constant(bits), Values::new())
    }
}

pub struct Definitions {
    types: Vec<Type>,
    computed: Vec<Option<(Op, Values)>>,
    address_bits: Vec<u32>,
}

/// Where a run of bits came from.
enum Slice {
    Zero,
    AllOf(Value),
}

/// Of an operation on constants, each with its width.
fn may_wrap_offset(op: &Op, operands: &[(u64, u32)]) -> bool {
    use BinaryOp::{Add, Mul, ShiftLeft, Sub};
    let (Op::Binary(how @ (Add | Sub | Mul | ShiftLeft), Flags::NONE), &[(a, 32), (b, _)]) = (op, operands) else {
        return false;
    };
    let wraps = |flags| evaluate(&Op::Binary(*how, flags), operands, 32).is_some_and(|it| it.poison);
    wraps(Flags { nsw: true, ..Flags::NONE }) || *how == Sub && a < b && b < 1 << 31
}

impl Definitions {
    pub fn new(graph: &Graph) -> Self {
        Self {
            types: graph.values.iter().map(|info| info.ty).collect(),
            computed: vec![None; graph.values.len()],
            address_bits: graph.interface.buffers.iter().map(|buffer| buffer.address_bits).collect(),
        }
    }

    pub fn define(&mut self, value: Value, op: &Op, operands: &Values) {
        self.computed[value.index()] = Some((op.clone(), operands.clone()));
    }

    fn of(&self, value: Value) -> Option<(&Op, &[Value])> {
        self.computed[value.index()].as_ref().map(|(op, operands)| (op, &operands[..]))
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        if let (Op::Constant(bits), _) = self.of(value)? { Some(*bits) } else { None }
    }

    pub fn is_leaf(&self, value: Value) -> bool {
        self.of(value).is_some_and(|(op, _)| op.is_leaf())
    }

    fn bits(&self, value: Value) -> u32 {
        self.types[value.index()].bits()
    }

    pub fn simplify(&self, op: &Op, operands: &[Value], result: Value) -> Option<Simpler> {
        let width = self.bits(result);
        let known: Option<Vec<_>> = operands.iter().map(|&it| Some((self.constant(it)?, self.bits(it)))).collect();
        if let Some((evaluated, known)) = known.and_then(|known| Some((evaluate(op, &known, width)?, known))) {
            return (!evaluated.poison && !may_wrap_offset(op, &known)).then(|| Simpler::constant(evaluated.bits));
        }
        match (op, operands) {
            (Op::Binary(op, _), &[a, b]) => self.binary(*op, a, b, width),
            (Op::Compare(how @ (Comparison::Equal | Comparison::NotEqual)), &[a, b]) => {
                self.equality(a, self.constant(b)?, *how == Comparison::Equal)
            }
            (Op::Select, &[condition, a, b]) => match (self.constant(condition), self.constant(a), self.constant(b)) {
                (Some(holds), ..) => Some(Simpler::Value(if holds == 1 { a } else { b })),
                (None, Some(1), Some(0)) if width == 1 => Some(Simpler::Value(condition)),
                _ => (a == b).then_some(Simpler::Value(a)),
            },
            (Op::Offset, &[pointer, bytes]) => (self.constant(bytes)? == 0).then_some(Simpler::Value(pointer)),
            (Op::PoisonUnless, &[value, holds]) => (self.constant(holds)? == 1).then_some(Simpler::Value(value)),
            (Op::ToInteger, &[pointer]) => self.operand_of(pointer, &Op::ToPointer).map(Simpler::Value),
            (Op::ToPointer, &[address]) => self.pointer_behind(address).map(Simpler::Value).or(self.offset(address)),
            (&Op::Cast(Cast::Truncate, Flags::NONE), &[wide]) => match self.slice(wide, 0, width, MAX_SLICE_DEPTH)? {
                Slice::Zero => Some(Simpler::constant(0)),
                Slice::AllOf(value) => Some(Simpler::Value(value)),
            },
            _ => None,
        }
    }

    fn binary(&self, op: BinaryOp, a: Value, b: Value, width: u32) -> Option<Simpler> {
        use BinaryOp::*;
        let commutes = matches!(op, Add | Mul | And | Or | Xor);
        let (a, b) = if commutes && self.constant(a).is_some() { (b, a) } else { (a, b) };
        let ones = mask(width);
        let hides_nothing = width == 1 || self.is_leaf(a);
        match (op, self.constant(b)?) {
            (Add | Sub | Or | Xor | ShiftLeft | ShiftRight(_), 0) | (Mul | Div(_), 1) => Some(Simpler::Value(a)),
            (Mul | And, 0) if hides_nothing => Some(Simpler::Value(b)),
            (And, bits) if bits == ones => Some(Simpler::Value(a)),
            (Or, bits) if bits == ones && hides_nothing => Some(Simpler::Value(b)),
            (Xor, bits) => match self.of(a)? {
                (Op::Binary(Xor, _), &[inner, same]) if self.constant(same) == Some(bits) => {
                    Some(Simpler::Value(inner))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Sees through a truth value that was widened, as C does with each one.
    fn equality(&self, value: Value, constant: u64, equal: bool) -> Option<Simpler> {
        let (condition, if_true, if_false) = match self.of(value)? {
            (&Op::Cast(Cast::Extend(Sign::Unsigned), Flags::NONE), &[narrow]) if self.bits(narrow) == 1 => {
                (narrow, 1, 0)
            }
            (Op::Select, &[condition, a, b]) => (condition, self.constant(a)?, self.constant(b)?),
            _ => return None,
        };
        match ((if_true == constant) == equal, (if_false == constant) == equal) {
            (true, false) => Some(Simpler::Value(condition)),
            (false, true) => match self.of(condition)? {
                (Op::Compare(how), &[a, b]) => Some(Simpler::Compute(Op::Compare(how.negated()), smallvec![a, b])),
                _ => None,
            },
            (always, _) => Some(Simpler::constant(always.into())),
        }
    }

    fn operand_of(&self, value: Value, wanted: &Op) -> Option<Value> {
        self.of(value).filter(|(op, _)| *op == wanted).map(|(_, operands)| operands[0])
    }

    /// The pointer that an address was made from, also by way of the 32 bits that hold a narrow one.
    fn pointer_behind(&self, address: Value) -> Option<Value> {
        let (Op::Cast(Cast::Extend(_), _), &[narrow]) = self.of(address)? else {
            return self.operand_of(address, &Op::ToInteger);
        };
        let wide = self.operand_of(narrow, &Op::Cast(Cast::Truncate, Flags::NONE))?;
        let pointer = self.operand_of(wide, &Op::ToInteger)?;
        let chain = std::iter::successors(Some(pointer), |&it| self.operand_of(it, &Op::Offset));
        let buffer = chain.take(MAX_SLICE_DEPTH as usize).find_map(|it| match self.of(it)? {
            (Op::Buffer(buffer), _) => Some(*buffer),
            _ => None,
        })?;
        (self.address_bits[buffer.index()] <= self.bits(narrow)).then_some(pointer)
    }

    /// Reads `address` as a pointer plus a number that cannot be an address itself.
    fn offset(&self, address: Value) -> Option<Simpler> {
        let (Op::Binary(BinaryOp::Add, _), &[a, b]) = self.of(address)? else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(base, bytes)| {
            let pointer = self.operand_of(base, &Op::ToInteger)?;
            let is_number =
                matches!(self.of(bytes)?.0, Op::Constant(_) | Op::Binary(BinaryOp::Mul | BinaryOp::ShiftLeft, _));
            is_number.then(|| Simpler::Compute(Op::Offset, smallvec![pointer, bytes]))
        })
    }

    /// The condition that this one negates.
    pub fn opposite(&self, condition: Value) -> Option<Value> {
        let (Op::Binary(BinaryOp::Xor, _), &[inner, flip]) = self.of(condition)? else { return None };
        (self.constant(flip)? == 1).then_some(inner)
    }

    /// Finds `width` bits of `value`, from bit `low` up. It undoes the packing of small values into one.
    fn slice(&self, value: Value, low: u32, width: u32, depth: u32) -> Option<Slice> {
        if low == 0 && width == self.bits(value) {
            return Some(Slice::AllOf(value));
        }
        let depth = depth.checked_sub(1).filter(|_| low + width <= self.bits(value))?;
        let amount = |by: Value| self.constant(by).filter(|&by| by < self.bits(value).into()).map(|by| by as u32);
        match self.of(value)? {
            (Op::Constant(bits), _) => ((bits >> low) & mask(width) == 0).then_some(Slice::Zero),
            (&Op::Cast(Cast::Extend(Sign::Unsigned), Flags::NONE), &[a]) if low >= self.bits(a) => Some(Slice::Zero),
            (&Op::Cast(_, Flags::NONE), &[a]) => self.slice(a, low, width, depth),
            (&Op::Binary(BinaryOp::ShiftLeft, Flags::NONE), &[a, by]) => match amount(by)? {
                by if low + width <= by => Some(Slice::Zero),
                by => self.slice(a, low.checked_sub(by)?, width, depth),
            },
            (&Op::Binary(BinaryOp::ShiftRight(_), Flags::NONE), &[a, by]) => {
                self.slice(a, low + amount(by)?, width, depth)
            }
            (&Op::Binary(BinaryOp::Or, Flags::NONE), &[a, b]) => {
                match (self.slice(a, low, width, depth)?, self.slice(b, low, width, depth)?) {
                    (Slice::Zero, other) | (other, Slice::Zero) => Some(other),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
