//! Words the flaws of `overflow`, `lanes`, `uninit` and `deadlock`: what arose, what it was used for, and what would help.

use crate::ir::{BinaryOp, Cast, Flaw, Op};
use crate::session::{Awaited, Cause, Event, FlawCause, LaneAbsence, Purpose, Witness};
use crate::text::phrase::triple;

pub fn headline(cause: &Cause) -> String {
    match (cause.flaw, &cause.detail) {
        (Flaw::Wrapped, FlawCause::Arithmetic { bits, .. }) => format!("a {bits}-bit offset wraps"),
        (_, FlawCause::Arithmetic { op, operands, bits }) => undefined(op, operands, *bits).to_owned(),
        (Flaw::Unwritten, _) => format!("{} is used before it is written", subject(cause)),
        (Flaw::Stuck, _) => "threads wait for ever".to_owned(),
        (Flaw::Unnamed, _) => "a mask leaves out its own lane".to_owned(),
        (Flaw::Unmatched, _) => "a mask names a lane that never comes".to_owned(),
        _ => "a value from an absent lane is used".to_owned(),
    }
}

fn subject(cause: &Cause) -> &str {
    cause.subject.as_deref().unwrap_or("a variable")
}

fn undefined(op: &Op, operands: &[i128], bits: u32) -> &'static str {
    match (op, operands) {
        (Op::Binary(BinaryOp::Div(_) | BinaryOp::Rem(_), _), [_, 0]) => "division by 0",
        (Op::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight(_), _), [_, by]) if !(0..bits.into()).contains(by) => {
            "oversized shift"
        }
        (Op::Binary(_, flags), _) if flags.exact => "inexact result",
        (Op::Binary(_, flags), _) if flags.nuw && !flags.nsw => "unsigned overflow",
        (Op::Cast(..), _) => "lossy conversion",
        _ => "signed overflow",
    }
}

/// `32768 * 65536 does not fit in 32 bits`. A mask has no cause apart from its use.
pub fn cause(witness: &Witness, event: &Event, cause: &Cause) -> Option<String> {
    let what = match &cause.detail {
        FlawCause::Mask(_) | FlawCause::Wait { .. } => return None,
        FlawCause::Read { .. } => format!("this reads {}, which nothing has written", subject(cause)),
        FlawCause::Unset(_) => format!("{} starts with no value", subject(cause)),
        FlawCause::Shuffle { source, absence } => format!("this reads lane {source}, which {}", absent(*absence)),
        FlawCause::Arithmetic { op, operands, bits } => arithmetic(cause.flaw, op, operands, *bits),
    };
    let author = Event { tid: cause.tid, bid: cause.bid, ..event.clone() };
    let is_own = (cause.tid, cause.bid) == (event.tid, event.bid) && witness.events.len() == 1;
    Some(if is_own { what } else { format!("in {}, {what}", witness.actor(&author)) })
}

fn absent(absence: LaneAbsence) -> &'static str {
    match absence {
        LaneAbsence::Nonexistent => "does not exist",
        LaneAbsence::NotInMask => "is not in the mask",
        LaneAbsence::Ended => "has ended",
        LaneAbsence::Elsewhere => "is elsewhere",
    }
}

fn arithmetic(flaw: Flaw, op: &Op, operands: &[i128], bits: u32) -> String {
    let (Op::Binary(how, _), &[a, b]) = (op, operands) else {
        let verb = if matches!(op, Op::Cast(Cast::Truncate, _)) { "narrowed" } else { "widened" };
        return format!("{} changes when it is {verb} to {bits} bits", operands.first().unwrap_or(&0));
    };
    let symbol = match how {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul | BinaryOp::MulHigh(_) => "*",
        BinaryOp::Div(_) => "/",
        BinaryOp::Rem(_) => "%",
        BinaryOp::ShiftLeft => "<<",
        BinaryOp::ShiftRight(_) => ">>",
        BinaryOp::And => "&",
        BinaryOp::Xor => "^",
        BinaryOp::Or | BinaryOp::Min(_) | BinaryOp::Max(_) => "|",
    };
    match undefined(op, operands, bits) {
        _ if flaw == Flaw::Wrapped => format!("{a} {symbol} {b} wraps in {bits} bits"),
        "division by 0" | "inexact result" => format!("{a} {symbol} {b} is undefined"),
        "oversized shift" => format!("{a} {symbol} {b} is undefined in {bits} bits"),
        _ => format!("{a} {symbol} {b} overflows {bits} bits"),
    }
}

/// What the thread of a misuse does.
pub fn action(purpose: Purpose, cause: &Cause) -> String {
    match (purpose, &cause.detail) {
        (_, FlawCause::Wait { awaited, .. }) => format!("waits for {}", wanting(awaited, cause.subject.as_deref())),
        (_, FlawCause::Mask(mask)) if cause.flaw == Flaw::Unnamed => format!("is not in its mask, {mask:#x}"),
        (_, FlawCause::Mask(mask)) => format!("waits for the lanes of {mask:#x}"),
        (Purpose::Address | Purpose::ShortAddress, _) => "uses the result in an address".to_owned(),
        (Purpose::Output, _) => "stores the result in global memory".to_owned(),
        (Purpose::Condition | Purpose::Mask, _) => "branches on the result".to_owned(),
    }
}

/// `phase 2 of full[0], which has 1 of 1 arrivals and lacks 512 bytes`
fn wanting(awaited: &Awaited, object: Option<&str>) -> String {
    match *awaited {
        Awaited::Round { id, arrivals, count } => format!("barrier {id}, which has {arrivals} of {count} threads"),
        Awaited::Phase { phase, arrivals, count, missing_bytes, .. } => {
            let bytes = if missing_bytes > 0 { format!(" and lacks {missing_bytes} bytes") } else { String::new() };
            format!(
                "phase {phase} of {}, which has {arrivals} of {count} arrivals{bytes}",
                object.unwrap_or("its barrier")
            )
        }
    }
}

/// What the other stuck threads wait for.
pub fn others(cause: &Cause) -> impl Iterator<Item = String> {
    let others = if let FlawCause::Wait { others, .. } = &cause.detail { &others[..] } else { &[] };
    others.iter().map(|(tid, at, awaited)| {
        let thread = triple(*tid, 0);
        format!("thread {thread} waits at {at} for {}", wanting(awaited, None))
    })
}

pub fn help(cause: &Cause) -> &'static str {
    match (cause.flaw, &cause.detail) {
        (Flaw::Undefined, FlawCause::Arithmetic { op, operands, bits }) => match undefined(op, operands, *bits) {
            "division by 0" => "test the divisor first, or assume that it is not 0",
            "oversized shift" => "keep the count below the width, or shift a wider type",
            _ => "widen an operand before the operation, or bound the sizes",
        },
        (Flaw::Wrapped | Flaw::Undefined, _) => "widen an operand before the operation, and not the result after it",
        (Flaw::Stuck, _) => {
            "check the barrier's count and bytes, the parity of the first lap, and that no waiter can be lapped"
        }
        (Flaw::Unnamed, _) => "every lane that makes the call must have its own bit in the mask",
        (Flaw::Unmatched, _) => "take the mask from a ballot before the branch, or let every lane make the call",
        (Flaw::Unwritten, _) => "write it on every path first, or keep what is read from it out of the result",
        (Flaw::Stray, _) => {
            "keep all lanes of the warp until the shuffle, or drop what comes from those that are absent"
        }
    }
}
