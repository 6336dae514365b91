//! Atomics that only one thread can win.
//!
//! Claim: in one era, at most one update of a place
//! - finds the value that it expected, if it is a compare-and-swap and no atomic stores that value;
//! - finds another value than it stores, if it is an exchange and all atomics store the same;
//! - finds all the bits of one mask clear, if it sets them and no atomic clears any.
//!
//! For the first such update leaves the place so that no later one can. The side conditions are those of a ticket.

use super::hindsight::LateFact;
use super::tickets::{AtomicCell, atomic_updates};
use crate::ir::{BinaryOp, Update, Value};
use crate::summary::values::{VARYING, Valuation, Word};
use crate::term::{BitOp, Interval, Quantity, Term};

pub(super) fn old_value(
    values: &mut Valuation,
    cell: &AtomicCell,
    update: Update,
    operands: &[Value],
    result: Value,
) -> Option<Word> {
    let word = values.arbitrary(result);
    let operand = values.word(*operands.first()?);
    let [old, given] = [&word, &operand].map(|word| word.canonical(values.bounds()));
    let updates = atomic_updates(values, cell.buffer, word.bits)?;
    let mut all_store = |is_equal: bool| {
        let fact = LateFact::AllStore { buffer: cell.buffer, value: given.clone(), is_equal };
        (!given.mentions(VARYING)).then(|| !values.late(fact, Interval::unsigned(1)).is_zero())
    };
    let wins = match update {
        Update::CompareExchange => all_store(false)?.and(&old.equals(&given)),
        Update::Exchange => all_store(true)?.and(&!old.equals(&given)),
        Update::Integer(BinaryOp::Or) if updates.iter().all(|(other, _)| *other == update) => {
            old.bitwise_within(BitOp::And, &given, values.bounds()).is_zero().and(&!given.is_zero())
        }
        _ => return None,
    };
    let is_winner = cell.is_owned(values, Quantity::Winner, &[Term::truth(update == Update::Exchange), given]);
    Some(word.with_fact(&wins.and(&operand.defined).implies(&is_winner)))
}
