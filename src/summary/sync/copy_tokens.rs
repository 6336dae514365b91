//! Asynchronous copies that end at a wait for their token, as OpenCL's `async_work_group_copy` does.
//!
//! Tokens are numbered from 1 as copies take them, and only a wait for the oldest that is outstanding counts.
//!
//! Claim: a copy with token `t` is over, for each of the threads that made it, wherever `issued - outstanding >= t`.
//! Side conditions: no two tokens get one number, which holds if each is taken as soon as it is made or else dropped
//! (`Uses::takes_tokens_at_once`). And those threads agree on the numbers, which holds if they converge, since a front
//! end puts a barrier before each such copy.

use super::ghost::is_over;
use super::{EndCondition, Forgets, GhostCounter, Mechanism, SyncResult, SyncStep};
use crate::ir::{Action, Completion, Instruction, Op, Sign, SyncKind, Wait};
use crate::summary::values::Word;
use crate::summary::{EventInstance, Lemma};
use crate::term::Term;

pub(super) const MECHANISM: Mechanism = Mechanism {
    kind: SyncKind::CopyToken,
    counters: &[ISSUED, OUTSTANDING],
    execute,
    // A wait lets in only the copies, and no load from a buffer that copies write is followed.
    forgets: Forgets::Nothing,
    orders,
    lemmas: Lemma::Convergence.with_prerequisites(),
};

const ISSUED: GhostCounter = GhostCounter("tokens issued");
/// How many of the newest tokens may not have been waited for. In a pipeline's loop it is constant or periodic.
const OUTSTANDING: GhostCounter = GhostCounter("tokens outstanding");
const AWAITED: &[(GhostCounter, i128)] = &[(ISSUED, 1), (OUTSTANDING, -1)];

/// Beyond any number of tokens.
const NEVER: i128 = 1 << 100;

fn execute(SyncStep { values, ghosts, .. }: &mut SyncStep, instruction: &Instruction) -> SyncResult {
    let issued = ghosts.get(ISSUED, values.bounds());
    let outstanding = ghosts.get(OUTSTANDING, values.bounds());
    let awaited = &issued - &outstanding;
    let one_if = |condition: Term| condition.select(&1.into(), &0.into());
    match &instruction.action {
        Action::Compute(Op::Token, _) => {
            let bits = values.kernel().type_of(instruction.results[0]).bits();
            SyncResult { value: Some(Word::exactly(Sign::Signed, bits, issued + 1)), ..SyncResult::default() }
        }
        Action::Wait(Wait::Token(token)) => {
            let ends_oldest = values.number(*token).equals(&(awaited + 1)).and(&(&outstanding - 1).non_negative());
            ghosts.set(OUTSTANDING, outstanding - one_if(ends_oldest), OUTSTANDING);
            SyncResult::default()
        }
        Action::Transfer(transfer) if let Completion::Token(token) = transfer.completion => {
            let token = values.number(token);
            let is_new = one_if(token.equals(&(&issued + 1)));
            ghosts.set(ISSUED, issued + &is_new, ISSUED);
            ghosts.set(OUTSTANDING, outstanding + is_new, OUTSTANDING);
            // A token that has been waited for already would make the copy look finished.
            let beyond = awaited.below(&token).select(&token, &NEVER.into()) - 1;
            let end = values.analysis().uses.takes_tokens_at_once.then_some(EndCondition { gauge: AWAITED, beyond });
            SyncResult { value: None, read_end: end.clone(), write_end: end }
        }
        _ => SyncResult::default(),
    }
}

fn orders(a: EventInstance, b: EventInstance) -> Term {
    Term::any([(a, b), (b, a)].into_iter().filter_map(|(copy, later)| {
        let is_over = is_over(copy, later, MECHANISM.counters)?;
        Some(a.together(copy.event.access()?.made_by, b).and(&is_over))
    }))
}
