//! Follows flawed values from where they arise to where a thread uses them, as a sanitizer does.
//!
//! Wrapped offsets are followed in every run, so that any access can say that it needed one.

use std::num::NonZeroU32;
use std::sync::Arc;

use smallvec::SmallVec;

use super::access::Address;
use super::machine::{Machine, StepOutcome, Stop, ThreadStatus};
use super::memory::{Cell, Definedness};
use super::{Awaited, MissingThread, TraceEvent};
use crate::ir::*;
use crate::launch::ThreadIds;

/// A hash may wrap in every iteration. Past this many origins, no new flaw is noticed.
const MOST_ORIGINS: usize = 1 << 20;
const MOST_MISUSES: usize = 64;

/// The mark that a flawed value carries.
#[derive(Clone, Copy, PartialEq)]
pub struct Taint(NonZeroU32);

/// Where a flaw arose.
#[derive(Clone)]
pub struct FlawOrigin {
    pub flaw: Flaw,
    pub location: Location,
    pub ids: ThreadIds,
    pub cause: FlawCause,
}

#[derive(Clone, Debug)]
pub enum FlawCause {
    /// With its operands as numbers, and the width of its result.
    Arithmetic {
        op: Op,
        operands: SmallVec<[i128; 2]>,
        bits: u32,
    },
    Shuffle {
        source: u64,
        absence: LaneAbsence,
    },
    Mask(u64),
    /// A read of so many bytes.
    Read {
        buffer: BufferId,
        offset: i64,
        bytes: u64,
    },
    /// A variable, by name if the input has one.
    Unset(Option<Arc<str>>),
    /// With a thread of each other role that is stuck too, and where that waits.
    Wait {
        awaited: Awaited,
        others: Vec<([u32; 3], Location, Awaited)>,
    },
}

/// Why a lane takes no part in a shuffle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaneAbsence {
    Nonexistent,
    NotInMask,
    Ended,
    Elsewhere,
}

/// A thread's use of something flawed.
#[derive(Clone)]
pub struct Misuse {
    pub origin: FlawOrigin,
    pub purpose: Purpose,
}

/// What a thread uses a value for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Address,
    /// In memory whose pointers are no wider than offsets.
    ShortAddress,
    Condition,
    /// It goes into global memory.
    Output,
    Mask,
}

impl Machine<'_> {
    pub fn origin(&self, taint: Taint) -> &FlawOrigin {
        &self.origins[taint.0.get() as usize - 1]
    }

    /// The origin of a cell's flaw, unless that is a wrap which later arithmetic may still undo.
    pub fn flaw_of(&self, cell: Cell) -> Option<&FlawOrigin> {
        cell.taint.filter(|_| !cell.is_pending).map(|taint| self.origin(taint))
    }

    /// `None` if the flaw is not followed.
    pub fn arise(&mut self, flaw: Flaw, at: &Location, cause: FlawCause) -> Option<Taint> {
        let is_followed = flaw == Flaw::Wrapped || self.schedule.watched.contains(flaw);
        (is_followed && self.origins.len() < MOST_ORIGINS).then_some(())?;
        self.origins.push(FlawOrigin { flaw, location: at.clone(), ids: self.ids(), cause });
        NonZeroU32::new(self.origins.len() as u32).map(Taint)
    }

    /// So many bytes, from `start` bytes into a place on. They are flawed as far as nothing has written them.
    pub fn read_memory(&mut self, place: Address, start: i64, bytes: u64, at: &Location) -> Cell {
        let address = place.address.wrapping_add(start);
        let cell = self.memory.read(place.region, address, bytes);
        let is_watched = |buffer: &BufferId| {
            self.schedule.watched.contains(Flaw::Unwritten)
                && self.program.kernel.interface.buffer(*buffer).starts_unwritten()
        };
        let Some(buffer) = place.buffer.filter(is_watched) else { return cell };
        match self.memory.unwritten_bits(place.region, address, bytes) {
            0 => cell,
            unwritten => {
                let taint = self.arise(
                    Flaw::Unwritten,
                    at,
                    FlawCause::Read { buffer, offset: place.offset.wrapping_add(start), bytes },
                );
                Cell { taint, sound: sound_bits(cell) & !unwritten, ..cell }
            }
        }
    }

    /// Of a narrow offset that no arithmetic made.
    pub fn widened(&self, value: Value, cell: Cell) -> Cell {
        let sign = self.program.offsets.sign_of(value);
        Cell { wide: read(sign, cell.bits, self.bits(value)) as u64, ..cell }
    }

    /// Gives the result of a pure operation its flaw, and its wide twin.
    pub fn taint_result(&mut self, op: &Op, operands: &[Value], result: Value, cell: Cell, at: &Location) -> Cell {
        if op.is_unwritten() {
            let ValueInfo { name, origin, .. } = &self.program.kernel.values[result.index()];
            let cause = FlawCause::Unset(origin.clone().or_else(|| name.clone()));
            return Cell { taint: self.arise(Flaw::Unwritten, at, cause), ..cell };
        }
        let offsets = &self.program.offsets;
        let is_narrow = offsets.is_narrow_offset(result) && !offsets.is_leaf(result);
        let watches_undefined = self.schedule.watched.contains(Flaw::Undefined);
        if !is_narrow && !watches_undefined && operands.iter().all(|operand| self.get(*operand).taint.is_none()) {
            return cell;
        }
        let mut cell = Cell { taint: self.inherited(op, operands, result), is_pending: false, sound: 0, ..cell };
        if self.flaw_of(cell).is_some_and(|origin| origin.flaw == Flaw::Unwritten) {
            cell.sound = self.sound_bits_of(op, operands);
            cell.taint.take_if(|_| !cell.sound & mask(self.bits(result)) == 0);
        }
        if cell.taint.is_none() && watches_undefined && self.is_undefined(op, operands, cell) {
            let sign = match op {
                Op::Binary(BinaryOp::Div(sign) | BinaryOp::Rem(sign), _) => *sign,
                Op::Binary(_, flags) if flags.nuw && !flags.nsw => Sign::Unsigned,
                _ => Sign::Signed,
            };
            let operands = operands.iter().map(|it| read(sign, self.get(*it).bits, self.bits(*it))).collect();
            let cause = FlawCause::Arithmetic { op: op.clone(), operands, bits: self.bits(result) };
            cell.taint = self.arise(Flaw::Undefined, at, cause);
        }
        match (is_narrow, op) {
            (false, _) => cell,
            (true, Op::Freeze) if self.get(operands[0]).definedness == Definedness::Poison => {
                self.widened(result, cell)
            }
            (true, _) => self.with_twin(op, operands, result, cell, at),
        }
    }

    /// Compilers pack and unpack structs and bit-fields with these operations, so garbage in one part must stay there.
    fn sound_bits_of(&self, op: &Op, operands: &[Value]) -> u64 {
        let cell = |index: usize| self.get(operands[index]);
        let sound = |index: usize| sound_bits(cell(index));
        let clean = |index: usize| cell(index).known().filter(|_| cell(index).taint.is_none());
        let width = mask(self.bits(operands[0]));
        match op {
            Op::Binary(BinaryOp::And, _) => sound(0) & sound(1) | (0..2).filter_map(clean).fold(0, |all, it| all | !it),
            Op::Binary(BinaryOp::Or, _) => sound(0) & sound(1) | (0..2).filter_map(clean).fold(0, |all, it| all | it),
            Op::Binary(BinaryOp::ShiftLeft, _) if let Some(by @ ..64) = clean(1) => !(!sound(0) << by),
            Op::Binary(BinaryOp::ShiftRight(Sign::Unsigned), _) if let Some(by @ ..64) = clean(1) => {
                !((!sound(0) & width) >> by)
            }
            Op::Cast(Cast::Truncate | Cast::Extend(Sign::Unsigned), _) | Op::Freeze => sound(0) | !width,
            Op::Select if let Some(test) = clean(0) => sound(if test == 0 { 2 } else { 1 }),
            _ => 0,
        }
    }

    fn is_undefined(&self, op: &Op, operands: &[Value], result: Cell) -> bool {
        let known = |index: usize| self.get(operands[index]).known();
        match op {
            Op::Binary(BinaryOp::Div(_) | BinaryOp::Rem(_), _) if known(1) == Some(0) => true,
            Op::Binary(BinaryOp::Div(Sign::Signed) | BinaryOp::Rem(Sign::Signed), _)
                if known(1) == Some(mask(self.bits(operands[1]))) =>
            {
                known(0) == Some(1 << (self.bits(operands[0]) - 1))
            }
            Op::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight(_), _)
                if known(1).is_some_and(|by| by >= self.bits(operands[0]).into()) =>
            {
                true
            }
            Op::Binary(..) | Op::Cast(..) => {
                result.definedness == Definedness::Poison && (0..operands.len()).all(|index| known(index).is_some())
            }
            _ => false,
        }
    }

    /// The gravest flaw that the operands pass on.
    fn inherited(&self, op: &Op, operands: &[Value], result: Value) -> Option<Taint> {
        let offsets = &self.program.offsets;
        let passing = self.chosen_operands(op, operands).into_iter().filter_map(|operand| {
            let cell = match op {
                Op::Cast(Cast::Extend(sign), _) => self.judged(operand, *sign),
                _ => self.get(operand),
            };
            let flaw = self.flaw_of(cell)?.flaw;
            let passes = match flaw {
                Flaw::Wrapped => {
                    offsets.is_on_route(result) && offsets.carriers(op, operands, result).contains(&operand)
                }
                Flaw::Undefined => *op != Op::Freeze,
                _ => !self.is_decided(op, operands, result),
            };
            cell.taint.filter(|_| passes).map(|taint| (flaw, taint))
        });
        passing.min_by_key(|(flaw, _)| *flaw).map(|(_, taint)| taint)
    }

    /// Whether a sound operand settles a conjunction or a disjunction, as the left side of `&&` does.
    fn is_decided(&self, op: &Op, operands: &[Value], result: Value) -> bool {
        let Op::Binary(how @ (BinaryOp::And | BinaryOp::Or), _) = op else { return false };
        let decides = |cell: Cell| cell.taint.is_none() && cell.known() == Some((*how == BinaryOp::Or).into());
        self.bits(result) == 1 && operands.iter().any(|operand| decides(self.get(*operand)))
    }

    /// Without the side that a select drops.
    fn chosen_operands(&self, op: &Op, operands: &[Value]) -> Values {
        let (Op::Select, &[test, a, b]) = (op, operands) else { return operands.into() };
        std::iter::once(test).chain(self.get(test).known().map(|holds| if holds == 0 { b } else { a })).collect()
    }

    fn with_twin(&mut self, op: &Op, operands: &[Value], result: Value, cell: Cell, at: &Location) -> Cell {
        let offsets = &self.program.offsets;
        let carriers = offsets.carriers(op, operands, result);
        let mut inputs = self.chosen_operands(op, operands);
        inputs.retain(|operand| *op != Op::Select || *operand != operands[0]);
        let wide = |operand: &Value| {
            if carriers.contains(operand) { self.get(*operand).wide } else { self.get(*operand).bits }
        };
        let twins: SmallVec<[_; 2]> = inputs.iter().map(|operand| (wide(operand), 64)).collect();
        let twin = match op {
            Op::Binary(how, _) => evaluate(&Op::Binary(*how, Flags::NONE), &twins, 64).map(|it| it.bits),
            _ => twins.first().map(|(bits, _)| *bits),
        };
        let cell = Cell { wide: twin.unwrap_or_default(), ..cell };
        let bits = self.bits(result);
        let misfits = |sign| offsets.is_read_as(result, sign) && read(sign, cell.bits, bits) as u64 != cell.wide;
        let is_doubtful = cell.definedness == Definedness::Unknown || twin.is_none();
        if cell.taint.is_some() || is_doubtful || !(misfits(Sign::Signed) || misfits(Sign::Unsigned)) {
            return cell;
        }
        let pending = inputs.iter().map(|operand| self.get(*operand)).find(|it| it.is_pending).and_then(|it| it.taint);
        let taint = pending.or_else(|| {
            let operands = twins.iter().map(|(twin, _)| (*twin as i64).into()).collect();
            let cause = FlawCause::Arithmetic { op: op.clone(), operands, bits };
            matches!(op, Op::Binary(..)).then(|| self.arise(Flaw::Wrapped, at, cause))?
        });
        Cell { taint, is_pending: taint.is_some(), ..cell }
    }

    /// The value as it is widened with this sign: a wrap that has not been undone is now a flaw.
    fn judged(&self, value: Value, sign: Sign) -> Cell {
        let cell = self.get(value);
        let is_undone = cell.is_pending && read(sign, cell.bits, self.bits(value)) as u64 == cell.wide;
        Cell { taint: cell.taint.filter(|_| !is_undone), is_pending: false, ..cell }
    }

    /// The value as memory or another thread gets it. A wrapped offset stays one only where a route goes on.
    pub fn handed_over(&self, value: Value, goes_on: impl Fn() -> bool) -> Cell {
        if self.get(value).taint.is_none() {
            return self.get(value);
        }
        let cell = self.judged(value, self.program.offsets.sign_of(value));
        let is_kept = goes_on() || self.flaw_of(cell).is_some_and(|origin| origin.flaw != Flaw::Wrapped);
        Cell { taint: cell.taint.filter(|_| is_kept), ..cell }
    }

    /// Notes the use of a cell, if its flaw is watched and counts for that purpose. Nothing follows an undefined result.
    pub fn check_use(&mut self, cell: Cell, purpose: Purpose, at: &Location) -> StepOutcome {
        let Some(origin) = self.flaw_of(cell).filter(|origin| self.schedule.watched.contains(origin.flaw)).cloned()
        else {
            return Ok(());
        };
        let flaw = origin.flaw;
        if purpose == Purpose::Address || flaw.is_garbage() || flaw == Flaw::Undefined && purpose != Purpose::Output {
            self.misuse(Misuse { origin, purpose }, at, None);
            return if flaw == Flaw::Undefined { Err(Stop::Become(ThreadStatus::Stalled)) } else { Ok(()) };
        }
        Ok(())
    }

    /// Notes that the current thread's mask has this flaw, if that is watched.
    pub fn misuse_mask(&mut self, flaw: Flaw, mask: u64, at: &Location, missing: Option<MissingThread>) {
        if self.schedule.watched.contains(flaw) {
            let origin = FlawOrigin { flaw, location: at.clone(), ids: self.ids(), cause: FlawCause::Mask(mask) };
            self.misuse(Misuse { origin, purpose: Purpose::Mask }, at, missing);
        }
    }

    /// A flaw can pass from thread to thread, so the misuses of every thread are observed.
    pub fn misuse(&mut self, misuse: Misuse, at: &Location, missing: Option<MissingThread>) {
        self.misuses += 1;
        if self.misuses <= MOST_MISUSES {
            let event = self.bare_event(self.program.kernel.misuse_site(at));
            self.emit(TraceEvent { misuse: Some(Box::new(misuse)), missing, ..event });
            self.wind_down();
        }
    }
}

fn sound_bits(cell: Cell) -> u64 {
    if cell.taint.is_none() { u64::MAX } else { cell.sound }
}
