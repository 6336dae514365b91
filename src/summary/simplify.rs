//! Simplifies each event once, by its own guard, so that every question starts from the simpler terms.

use super::{ProofStep, Summary, SummaryEvent};
use crate::model::Kernel;
use crate::solve::GuardContext;
use crate::term::{Term, TermMap};

/// Neighbouring events share their guards, so a few contexts are enough.
const MOST_CONTEXTS: usize = 64;

pub(super) fn events(summary: &mut Summary, kernel: &Kernel, premises: &Term) {
    let mut contexts = TermMap::default();
    for event in std::mem::take(&mut summary.events) {
        if contexts.len() > MOST_CONTEXTS {
            contexts.clear();
        }
        let at = &kernel.site(event.site).location;
        let context = contexts.entry(event.guard.clone()).or_insert_with(|| GuardContext::new(premises, &event.guard));
        let Ok(context) = context else {
            let claim = format!("no thread gets to one copy of {at}");
            summary.steps.push(ProofStep { claim, formula: premises.and(&event.guard) });
            continue;
        };
        let simpler = SummaryEvent { guard: context.guard.clone(), ..event.mapped(&mut |term| context.simplify(term)) };
        if let (Some(old), Some(new)) = (event.access(), simpler.access())
            && old.offset != new.offset
        {
            let formula = Term::all([premises.clone(), event.guard.clone(), !old.offset.equals(&new.offset)]);
            summary.steps.push(ProofStep { claim: format!("the address at {at} is simplified rightly"), formula });
        }
        summary.events.push(simpler);
    }
}
