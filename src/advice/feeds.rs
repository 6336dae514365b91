//! Which stores a load can take its value from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::engine::{Engine, Proof, Strategy};
use crate::ir::{BufferId, Site};
use crate::question::{Binder, Classified, Question};
use crate::summary::{Instantiation, LemmaSet, Precision, Traced, Writers};

/// No other store reaches a load.
#[derive(Default)]
pub struct Sources {
    pub stores: BTreeSet<Site>,
    /// The load may come before any store to its bytes.
    pub may_be_first: bool,
}

/// For each buffer that the loads read. The proof is of the order of the stores; without one, that is left out of account.
pub fn sources(engine: &Engine, loads: &Binder) -> (BTreeMap<Option<BufferId>, Sources>, Option<Arc<Proof>>) {
    let summary = engine.summary(Precision::USUAL);
    let of = Instantiation::new(engine.kernel(), engine.launch(), &summary);
    let question = Question::any_event(loads.clone());
    let loads = || summary.events.iter().enumerate().filter(|(_, event)| question.may_bind(0, *event, engine.kernel()));
    let mut traced = Traced::default();
    let mut writers = Writers::new(&of, LemmaSet::ALL, &mut traced);
    let ordered: Option<Vec<_>> = loads().map(|(index, _)| writers.feeders(index)).collect();
    let proof =
        ordered.as_ref().and_then(|_| engine.with_lemmas(&Proof::over(&summary, traced.proof), Strategy::FULL).ok());
    let mut ordered = ordered.filter(|_| proof.is_some()).into_iter().flatten();

    let mut found = BTreeMap::<_, Sources>::new();
    for (_, load) in loads() {
        let sources = found.entry(load.buffer()).or_default();
        let Some(feeders) = ordered.next() else {
            let may_share = |other: Option<BufferId>| {
                load.buffer()
                    .zip(other)
                    .is_none_or(|(a, b)| a == b || engine.launch().overlaps.may_share(&engine.kernel().interface, a, b))
            };
            let writes = summary
                .events
                .iter()
                .filter(|it| it.direction().is_some_and(|it| it.writes()) && may_share(it.buffer()));
            sources.stores.extend(writes.map(|write| write.site));
            sources.may_be_first = true;
            continue;
        };
        sources.stores.extend(feeders.stores.iter().map(|store| summary.events[*store].site));
        sources.may_be_first |= feeders.may_be_first;
    }
    (found, proof)
}
