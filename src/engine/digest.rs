//! A summary made ready for questions: each event is simplified once, by its own guard.

use std::sync::Arc;

use super::Engine;
use crate::solve::Context;
use crate::summary::{self, Event, Loads, Meaning, Options, Summary, Unrolling};
use crate::term::{Role, Roles, Term, TermMap};
use crate::time::{Limits, Stage, timed};

pub const USUAL: Options = Options { loads: Loads::RaceFree, unrolling: Unrolling::Geometric, values: false };

pub struct Digest {
    pub summary: Summary,
    /// For each buffer, its size in bytes where that is known.
    pub sizes: Vec<Option<Term>>,
}

impl Engine {
    /// `None` if the limits ran out.
    pub(super) fn digest(&self, options: Options, limits: &Limits) -> Option<Arc<Digest>> {
        let is_alike = |digest: &Arc<Digest>| options.loads != Loads::Initial && !digest.summary.leans_on_races;
        let alike = || self.digests.get(&Options { loads: Loads::RaceFree, ..options }).filter(is_alike);
        self.digests.get(&options).or_else(alike).or_else(|| {
            let mut summary = summary::summarise(&self.kernel, &self.launch, options, limits)?;
            timed(Stage::Summary, || self.simplify(&mut summary, limits))?;
            let mut sizes = self.launch.sizes.clone();
            for (buffer, size) in &summary.sizes {
                sizes[buffer.index()].get_or_insert_with(|| size.clone());
            }
            Some(self.digests.keep(options, Arc::new(Digest { summary, sizes })))
        })
    }

    fn simplify(&self, summary: &mut Summary, limits: &Limits) -> Option<()> {
        let premises = self.launch.premises();
        let mut contexts = TermMap::<Option<Context>>::default();
        for event in std::mem::take(&mut summary.events) {
            (!limits.are_spent()).then_some(())?;
            if contexts.len() > 64 {
                contexts.clear();
            }
            let Some(context) =
                contexts.entry(event.guard.clone()).or_insert_with(|| Context::new(&premises, &event.guard))
            else {
                summary.lemmas.push((
                    format!("no thread gets to one copy of {}", self.sites[event.site.index()].1),
                    premises.and(&event.guard),
                ));
                continue;
            };
            let simpler = Event {
                guard: context.guard.clone(),
                ..event.mapped(&mut |term| context.knowledge.simplify(term, &mut context.done))
            };
            if let Some((old, new)) = event.touch().zip(simpler.touch()).filter(|(old, new)| old.offset != new.offset) {
                let claim = format!("the address at {} is simplified rightly", self.sites[event.site.index()].1);
                summary
                    .lemmas
                    .push((claim, Term::all([premises.clone(), event.guard.clone(), !old.offset.equals(&new.offset)])));
            }
            summary.events.push(simpler);
        }
        Some(())
    }
}

impl Digest {
    /// Whether the term speaks of a value that was loaded from memory which the launch writes.
    pub fn depends_on_memory(&self, term: &Term) -> bool {
        let symbols =
            term.symbols(Roles::of(&[Role::Choice, Role::Function])).into_iter().filter_map(|term| term.symbol());
        symbols.into_iter().any(|symbol| {
            summary::chosen_value(symbol).is_some()
                || matches!(self.summary.meanings.get(&(symbol.role, symbol.id)), Some(Meaning::Contents(_)))
        })
    }
}
