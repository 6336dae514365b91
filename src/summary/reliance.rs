//! What a summary takes for granted, noted where the walk leans on it, so that a report can say so.

use super::walk::Walker;
use super::word::Word;
use crate::ir::{BinaryOp, Builtin, Location, Op, Sign};
use crate::term::Term;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reliance {
    /// No result that a flag such as `nsw` makes poison reaches an address or a branch.
    NoOverflow,
    /// Nor does that of a division by 0 or an oversized shift.
    NoPartialOperation,
    /// Nor does a value that breaks what the input says of it, such as its range.
    StatedRanges,
    NoNullAccess,
    /// An `Assume`, or an `unreachable`.
    Promise(Location),
    Alignment,
    WarpSize,
    /// Lanes that reach a collective with a mask, at one site and in one iteration, meet each other there.
    CollectivesMeet,
    /// The same of a collective with no mask, on a device that schedules lanes apart.
    LockStep,
    /// A warp makes its collective accesses one after another.
    WarpAccessOrder,
}

impl Walker<'_> {
    pub fn rely_on(&mut self, reliance: Reliance) {
        self.summary.reliances.insert(reliance);
    }

    /// Notes what the `result` of an operation on `operands` rests on, if it can reach an address or a branch.
    pub fn note_reliance(&mut self, op: &Op, operands: &[Word], result: &Word) {
        let is_inherited = |promise: &Term| operands.iter().any(|it| it.defined.conjuncts().contains(promise));
        let promises = !result.defined.is_true() && !result.defined.conjuncts().iter().all(is_inherited);
        match op {
            Op::Builtin(Builtin::Lane | Builtin::Warp | Builtin::WarpSize) => self.rely_on(Reliance::WarpSize),
            Op::ToInteger => self.rely_on(Reliance::Alignment),
            Op::Binary(op, flags) if promises => {
                let is_partial =
                    matches!(op, BinaryOp::Div(_) | BinaryOp::Rem(_) | BinaryOp::ShiftLeft | BinaryOp::ShiftRight(_));
                let has_flags = flags.nsw || flags.nuw || flags.exact;
                if is_partial && (operands[1].term.constant().is_none() || !has_flags) {
                    self.rely_on(Reliance::NoPartialOperation);
                }
                if has_flags || *op == BinaryOp::Div(Sign::Signed) {
                    self.rely_on(Reliance::NoOverflow);
                }
            }
            Op::Cast(..) if promises => self.rely_on(Reliance::NoOverflow),
            Op::PoisonUnless if promises => self.rely_on(Reliance::StatedRanges),
            _ => {}
        }
    }

    /// Notes a use that is undefined for every thread that makes it, since nothing is then proved of it.
    pub fn note_use(&mut self, is_defined: &Term, when: &Term, location: &Location) {
        let guard = self.state.path.guard().and(when);
        if !self.is_dry && !guard.is_false() && is_defined.and(when).is_false() {
            self.summary.undefined.push((location.clone(), guard));
        }
    }
}
