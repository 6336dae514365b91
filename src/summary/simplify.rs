//! Simplifies each event once, by its own guard, so that every question starts from the simpler terms.

use super::{ProofStep, Summary, SummaryEvent};
use crate::model::Kernel;
use crate::solve::GuardContext;
use crate::term::{Roles, Term, TermMap};

/// Neighbouring events share their guards, so a few contexts are enough.
const MOST_CONTEXTS: usize = 64;

/// A longer guard is that of a chain of branches, and working through it for each event takes quadratic time.
const MOST_CONJUNCTS: usize = 24;

/// The guard in two parts. The second is the tests on data, if they are many and the address does not need them.
fn without_many_data_tests(event: &SummaryEvent) -> (Term, Term) {
    let conjuncts = event.guard.conjuncts();
    let is_on_data = |term: &Term| term.mentions(Roles::DATA);
    let is_idle = event.access().is_some_and(|access| !is_on_data(&access.offset));
    if !is_idle || conjuncts.iter().filter(|it| is_on_data(it)).count() <= MOST_CONJUNCTS {
        return (event.guard.clone(), Term::truth(true));
    }
    let (on_data, rest): (Vec<_>, Vec<_>) = conjuncts.iter().cloned().partition(is_on_data);
    (Term::all(rest), Term::all(on_data))
}

pub(super) fn events(summary: &mut Summary, kernel: &Kernel, premises: &Term) {
    let mut contexts = TermMap::default();
    for event in std::mem::take(&mut summary.events) {
        if contexts.len() > MOST_CONTEXTS {
            contexts.clear();
        }
        let at = &kernel.site(event.site).location;
        let (guard, aside) = without_many_data_tests(&event);
        let context = contexts.entry(guard).or_insert_with_key(|guard| GuardContext::new(premises, guard));
        let Ok(context) = context else {
            let claim = format!("no thread gets to one copy of {at}");
            summary.steps.push(ProofStep { claim, formula: premises.and(&event.guard) });
            continue;
        };
        let unguarded = SummaryEvent { guard: Term::truth(true), ..event.clone() };
        let simpler =
            SummaryEvent { guard: context.guard.and(&aside), ..unguarded.mapped(&mut |term| context.simplify(term)) };
        if let (Some(old), Some(new)) = (event.access(), simpler.access())
            && old.offset != new.offset
        {
            let formula = Term::all([premises.clone(), event.guard.clone(), !old.offset.equals(&new.offset)]);
            summary.steps.push(ProofStep { claim: format!("the address at {at} is simplified rightly"), formula });
        }
        summary.events.push(simpler);
    }
}
