//! What the findings of an exact run say of an obligation.

use std::sync::Arc;

use crate::ir::Scope;
use crate::question::Classified;
use crate::replay::ExactFindings;
use crate::summary::{EventInstance, Lemma, LemmaSet};
use crate::term::{Anywhere, Term};

#[derive(Clone)]
pub struct Shortcut {
    pub findings: Arc<ExactFindings>,
    /// Every witness of the question is a race.
    pub is_about_races: bool,
}

impl Shortcut {
    pub fn lemmas(&self) -> LemmaSet {
        if self.findings.needs_convergence { Lemma::Convergence.with_prerequisites() } else { LemmaSet::NONE }
    }

    pub fn may_be_missed(&self, barrier: EventInstance) -> bool {
        self.findings.may_be_missed[barrier.event.site.index()]
    }

    pub fn may_fail(&self, assertion: EventInstance) -> bool {
        self.findings.may_fail[assertion.event.site.index()]
    }

    /// A condition that holds of any such events that are a witness.
    pub fn condition(&self, instances: &[EventInstance]) -> Term {
        let ExactFindings { offsets, may_race, is_whole_launch, .. } = &*self.findings;
        match *instances {
            [only] if !only.event.is_hull => {
                only.event.access().filter(|it| it.buffer.is_some()).map_or(Term::truth(true), |access| {
                    let seen = offsets[only.event.site.index()];
                    seen.map_or(Term::truth(false), |range| only.own(&access.offset).lies_in(range, &Anywhere))
                })
            }
            [a, b] if self.is_about_races && a.event.buffer() == b.event.buffer() => match a.event.buffer() {
                Some(buffer) if !may_race[buffer.index()] && *is_whole_launch => Term::truth(false),
                Some(buffer) if !may_race[buffer.index()] => !a.together(Scope::Block, b),
                _ => Term::truth(true),
            },
            _ => Term::truth(true),
        }
    }
}
