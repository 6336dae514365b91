//! Ghost state: what the summary keeps for each thread, beside the kernel's own values, to tell how far it has got.

use itertools::Itertools;

use super::barriers::{self, LastBarriers, SyncDomain};
use super::mechanisms;
use crate::ir::{Sign, SyncKind};
use crate::summary::EventInstance;
use crate::summary::path::PathSegment;
use crate::summary::values::{Valuation, Word};
use crate::term::{Bounds, Serial, Term};

/// Its name tells it from those of all other mechanisms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GhostCounter(pub &'static str);

/// An asynchronous access is over for a thread once a weighted sum of that thread's counters is beyond a number.
#[derive(Clone)]
pub struct EndCondition {
    pub gauge: &'static [(GhostCounter, i128)],
    pub beyond: Term,
}

/// On one path.
#[derive(Clone, PartialEq)]
pub struct GhostState {
    counters: Vec<(GhostCounter, Word)>,
    pub(super) last_barriers: Vec<(SyncDomain, LastBarriers)>,
}

/// At one event.
#[derive(Clone)]
pub struct GhostSnapshot {
    pub counters: Vec<(GhostCounter, Term)>,
    pub last_barriers: Vec<(SyncDomain, LastBarriers)>,
}

impl GhostState {
    /// With the counters of the mechanisms that the kernel uses.
    pub fn new(values: &Valuation) -> Self {
        let used = mechanisms(&values.analysis().effects.whole.synchronisation);
        Self {
            counters: used.flat_map(|it| it.counters).map(|counter| (*counter, Word::constant(64, 0))).collect(),
            last_barriers: barriers::domains(values.kernel())
                .into_iter()
                .map(|it| (it, barriers::none_yet()))
                .collect(),
        }
    }

    /// Whether code that synchronises in these ways can change a counter.
    pub fn counts(kinds: &[SyncKind]) -> bool {
        mechanisms(kinds).any(|mechanism| !mechanism.counters.is_empty())
    }

    /// No loop variable depends on the last barriers, so finding a recurrence need not follow them.
    pub fn only_counters(&self) -> Self {
        Self { counters: self.counters.clone(), last_barriers: Vec::new() }
    }

    fn position(&self, counter: GhostCounter) -> usize {
        self.counters.iter().position(|(name, _)| *name == counter).expect("a mechanism lists its counters")
    }

    pub(super) fn get(&self, counter: GhostCounter, bounds: &dyn Bounds) -> Term {
        self.counters[self.position(counter)].1.read(Sign::Signed, bounds)
    }

    /// `value` was worked out from the counter `from`. No run is long enough for a counter to wrap.
    pub(super) fn set(&mut self, counter: GhostCounter, value: Term, from: GhostCounter) {
        let word = Word::exactly(Sign::Signed, 64, value).inherit_poison([&self.counters[self.position(from)].1]);
        let position = self.position(counter);
        self.counters[position].1 = word;
    }

    /// The counters, as variables of a loop.
    pub fn words(&self) -> impl Iterator<Item = &Word> {
        self.counters.iter().map(|(_, word)| word)
    }

    pub fn set_words(&mut self, words: impl IntoIterator<Item = Word>) {
        self.counters.iter_mut().zip_eq(words).for_each(|((_, old), new)| *old = new);
    }

    pub fn snapshot(&self, bounds: &dyn Bounds) -> GhostSnapshot {
        GhostSnapshot {
            counters: self.counters.iter().map(|(name, word)| (*name, word.read(Sign::Signed, bounds))).collect(),
            last_barriers: self.last_barriers.clone(),
        }
    }

    /// From the state on each way into a join. `choose` joins the words of one counter.
    pub fn join(ways: &[PathSegment], states: &[&Self], mut choose: impl FnMut(Vec<Word>) -> Word) -> Self {
        let mut joined = states[0].clone();
        for (index, (_, word)) in joined.counters.iter_mut().enumerate() {
            *word = choose(states.iter().map(|state| state.counters[index].1.clone()).collect());
        }
        for (index, (_, last)) in joined.last_barriers.iter_mut().enumerate() {
            *last = barriers::join(ways, &states.iter().map(|state| &state.last_barriers[index].1).collect_vec());
        }
        joined
    }

    /// Puts a stand-in for the last barriers, until [`super::LoopBarriers`] knows them.
    pub fn enter_loop(&mut self, visit: Serial) {
        self.last_barriers.iter_mut().for_each(|(_, last)| *last = barriers::at_head_of(visit));
    }

    /// Has the last barriers speak of a loop's last iteration, in which `known` holds. `entry` is the state before it.
    pub fn leave_loop(&mut self, entry: &Self, known: &Term, at_last: &mut impl FnMut(&Term) -> Term) {
        for ((_, last), (_, before)) in self.last_barriers.iter_mut().zip(&entry.last_barriers) {
            if last != before {
                *last = barriers::merged(last.iter().map(|barrier| barrier.mapped(at_last).only_if(known)));
            }
        }
    }
}

impl GhostSnapshot {
    pub fn mapped(&self, map: &mut impl FnMut(&Term) -> Term) -> Self {
        let counters = self.counters.iter().map(|(name, value)| (*name, map(value))).collect();
        let last_barriers =
            self.last_barriers.iter().map(|(domain, last)| (*domain, last.iter().map(|it| it.mapped(map)).collect()));
        Self { counters, last_barriers: last_barriers.collect() }
    }

    /// What an [`EndCondition`] compares.
    pub(super) fn reading(&self, gauge: &[(GhostCounter, i128)]) -> Term {
        let weight = |name: &GhostCounter| gauge.iter().find(|(counter, _)| counter == name).map(|(_, weight)| *weight);
        Term::sum(0, self.counters.iter().filter_map(|(name, value)| Some((value, weight(name)?))))
    }
}

/// That the thread of `later` has by then got beyond the end of `copy`. `None` unless these counters tell that end.
pub(super) fn is_over(copy: EventInstance, later: EventInstance, counters: &[GhostCounter]) -> Option<Term> {
    let end = copy.event.end().filter(|end| end.gauge.iter().all(|(counter, _)| counters.contains(counter)))?;
    Some(copy.own(&end.beyond).below(&later.own(&later.event.ghosts.reading(end.gauge))))
}
