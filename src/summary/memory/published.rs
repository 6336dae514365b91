//! What all threads see at a place to which one of them stored before a barrier. Loops and tickets need that while the
//! summary is being made, so it cannot be left to [`crate::summary::Writers`].
//!
//! Claim: if a thread that the barrier waits for stores to the place, and makes no later store there, the load sees
//! that. For any other store to it in the same interval would be a race. If no thread stores to it, the load sees what
//! was there before.
//!
//! Side conditions: `Lemma::RaceFreedom`, and with it convergence, by which each of those threads has the stores of the
//! summary with its own ids in them. The writer is only a guess, read off the store's address and condition. It is
//! checked in the term, so a wrong guess costs precision alone.

use num_integer::Integer;

use super::loads::{of_version, part_of};
use super::{Contents, Stored, StoredBytes};
use crate::ir::{BufferId, Builtin, Scope};
use crate::solve::{self, Effort};
use crate::summary::values::{Valuation, Word};
use crate::summary::{Execution, solve_for};
use crate::term::{Bounds, Interval, Role, SymbolName, Term};

/// The most stores that one load is traced to.
const MOST_CASES: usize = 6;
/// A deeper value has been through several barriers, and its term would multiply at each.
const DEEPEST: u32 = 20;

/// What the place holds in this version, before the thread's own stores.
pub(super) fn as_published(values: &Valuation, id: BufferId, contents: &Contents, offset: &Term, bits: u32) -> Word {
    let untraced = of_version(values, id, contents, offset, bits);
    let mut cases = Vec::new();
    let mut contents = contents;
    let oldest = 'trace: loop {
        let Some((scope, before)) = &contents.before_barrier else {
            break of_version(values, id, contents, offset, bits);
        };
        for stored in before.stores.iter().rev().filter(|stored| may_reach(values, stored, offset, bits)) {
            let Some(case) = by_writer(values, *scope, stored, offset, &untraced).filter(|_| cases.len() < MOST_CASES)
            else {
                break 'trace untraced;
            };
            let is_sure = case.0.is_true();
            cases.push(case);
            let unit = offset.known_divisor().gcd(&bits.div_ceil(8).into());
            if is_sure || *scope != Scope::Block || !has_one_writer(values, stored, unit, bits) {
                break 'trace untraced;
            }
        }
        contents = before;
    };
    cases.iter().rev().fold(oldest, |older, (is_written, word)| Word::select(is_written, word, &older, values.bounds()))
}

/// In any thread.
fn may_reach(values: &Valuation, stored: &Stored, offset: &Term, bits: u32) -> bool {
    let range = |term: &Term| values.bounds().range(term);
    let bytes = range(&stored.offset).hull(range(&(&stored.offset + &stored.size - 1)));
    !bytes.meet(range(offset) + Interval::new(0, i128::from(bits.div_ceil(8)) - 1)).is_empty()
}

/// That the guessed writer's store touches the place, and what it puts there.
fn by_writer(
    values: &Valuation,
    scope: Scope,
    stored: &Stored,
    offset: &Term,
    untraced: &Word,
) -> Option<(Term, Word)> {
    let StoredBytes::Word(word) = &stored.bytes else { return None };
    let parts = [&stored.condition, &stored.offset, &stored.size, &word.term, &word.defined, &word.facts];
    if word.term.depth() > DEEPEST || parts.iter().any(|part| part.mentions(Role::Carried)) {
        return None;
    }
    let launch = values.launch();
    let writer = guess_writer(values, stored, offset);
    let exists = writer.iter().zip(&launch.geometry.block).map(|(id, size)| {
        id.non_negative_within(values.bounds()).and(&(size - id - 1).non_negative_within(values.bounds()))
    });
    let mut in_writer = values.in_thread(writer.clone());
    let warp = launch.builtin(Builtin::Warp);
    let is_awaited = if scope == Scope::Warp { in_writer.apply(&warp).equals(&warp) } else { Term::truth(true) };
    let theirs = Stored {
        condition: Term::all(exists.chain([is_awaited, in_writer.apply(&stored.condition)])),
        offset: in_writer.apply(&stored.offset),
        size: in_writer.apply(&stored.size),
        bytes: StoredBytes::Word(word.mapped(&mut |term| in_writer.apply(term))),
        ..*stored
    };
    let (fits, word) = part_of(values, &theirs, &(offset - &theirs.offset), untraced.bits)?;
    let meets = theirs.meets(offset, untraced.bits.div_ceil(8).into(), values);
    Some((meets, Word::select(&fits, &word, untraced, values.bounds())))
}

/// Whether only the guessed writer can touch a place with this store, at any multiple of `unit`.
fn has_one_writer(values: &Valuation, stored: &Stored, unit: i128, bits: u32) -> bool {
    let bytes = i128::from(bits.div_ceil(8));
    let place = Term::variable(SymbolName::Multiple, Interval::signed(66)) * unit;
    let is_guessed = guess_writer(values, stored, &place).into_iter().zip(&values.launch().ids.tid);
    let is_missed = !Term::all(is_guessed.map(|(guess, id)| guess.equals(id)));
    let formula = Term::all([values.premises().clone(), stored.meets(&place, bytes, values), is_missed]);
    solve::is_unsat(&formula, Effort::Minimal)
}

/// The ids of a thread that may be the one to make this store at the offset.
fn guess_writer(values: &Valuation, stored: &Stored, offset: &Term) -> [Term; 3] {
    let own = Execution::own(values.launch(), &[]);
    let mut pattern = own.clone();
    pattern.ids.tid = own.sought().ids.tid;
    let mut view = pattern.view(&own);
    let slack = stored.size.constant().map_or(0, |size| size - 1);
    let difference = view.apply(&stored.offset) - offset;
    let guard = view.apply(&values.premises().and(&stored.condition));
    solve_for(&pattern, &guard, &[(difference, slack)], values.bounds()).ids.tid
}
