//! Brings paths together again. A value that differs between them becomes a choice.

use itertools::Itertools;

use super::{Executor, Fork, Incoming, Jump, PathState};
use crate::analysis::Fate;
use crate::ir::Value;
use crate::summary::memory::MemoryState;
use crate::summary::path::{BypassCondition, Path, PathSegment, factor};
use crate::summary::sync::GhostState;
use crate::summary::values::{Valuation, Word};
use crate::term::{Bounds, Term};

impl Executor<'_, '_> {
    /// Goes on from all the arrivals at once, and gives `receivers` their values. False if there are none.
    ///
    /// The arrivals' tests exclude each other, since each is exact and a thread takes one way.
    pub(super) fn join(&mut self, fork: &Fork, mut arrivals: Vec<Incoming>, receivers: &[Value]) -> bool {
        if arrivals.is_empty() {
            return false;
        }
        let is_rejoined = self.jumps.len() == fork.jumps && self.halts == fork.halts;
        let is_alike = |other: &Incoming| other.state.has_same_knowledge(&arrivals[0].state);
        if is_rejoined && !self.values.analysis().relevance.needs_any(receivers) && arrivals[1..].iter().all(is_alike) {
            let fate = arrivals.iter().map(|arrival| arrival.state.fate).min().unwrap_or_default();
            self.state = PathState { path: fork.state.path.clone(), fate, ..arrivals.swap_remove(0).state };
            return true;
        }
        let ways = arrivals.iter().map(|arrival| arrival.state.path.since(&fork.state.path)).collect_vec();
        let (shared, tests) = factor(&ways.iter().map(|way| way.test.clone()).collect_vec());
        for (index, &receiver) in receivers.iter().enumerate() {
            if self.values.needs(receiver) {
                let given = |arrival: &Incoming| arrival.values.get(index).cloned().flatten();
                let words = arrivals.iter().map(|it| given(it).unwrap_or_else(|| self.values.arbitrary(receiver)));
                let words = words.collect_vec();
                let word = choose(self.values, &tests, &words);
                self.values.bind(receiver, word);
            }
        }
        let escapes = &self.jumps[fork.jumps..];
        let path = match &arrivals[..] {
            _ if is_rejoined => fork.state.path.clone(),
            [only] => only.state.path.clone(),
            _ => {
                let segment = PathSegment {
                    test: shared.and(&Term::any(tests.clone())),
                    fact: by_cases(&tests, ways.iter().map(|way| way.fact.clone())),
                    defined: by_cases(&tests, ways.iter().map(|way| way.defined.clone())),
                };
                fork.state.path.then(segment, BypassCondition::Along(ways_to(escapes)))
            }
        };
        if arrivals.len() == 1 {
            self.state = PathState { path, ..arrivals.remove(0).state };
            return true;
        }
        let states = arrivals.iter().map(|arrival| &arrival.state);
        let ghosts = states.clone().map(|state| &state.ghosts).collect_vec();
        self.state = PathState {
            path,
            ghosts: GhostState::join(&ways, &ghosts, |words| choose(self.values, &tests, &words)),
            memory: MemoryState::join(self.values, &tests, &states.clone().map(|state| &state.memory).collect_vec()),
            fate: states.map(|state| state.fate).min().unwrap_or_default(),
        };
        true
    }
}

pub(super) fn ways_to(jumps: &[Jump]) -> Vec<(Fate, Path)> {
    jumps.iter().map(|jump| (jump.arrival.state.fate, jump.arrival.state.path.clone())).collect()
}

/// That each condition holds where its test does, with what they share in plain sight.
fn by_cases(tests: &[Term], conditions: impl Iterator<Item = Term>) -> Term {
    let (shared, rests) = factor(&conditions.collect_vec());
    Term::all(tests.iter().zip(&rests).map(|(test, rest)| test.implies(rest)).chain([shared]))
}

/// The word whose test holds. Exactly one does.
fn choose(values: &mut Valuation, tests: &[Term], words: &[Word]) -> Word {
    let word = select_among(tests, words, values.bounds());
    values.abstract_if_large(word)
}

/// Splits on a test that every case makes, so that nested branches give nested choices of simple tests.
fn select_among(tests: &[Term], words: &[Word], bounds: &dyn Bounds) -> Word {
    if words.iter().all_equal() {
        return words[0].clone();
    }
    let (_, tests) = factor(tests);
    let has =
        |test: &Term, conjunct: &Term| conjunct.conjuncts().iter().all(|it| test.conjuncts().binary_search(it).is_ok());
    let is_made_by_all = |pivot: &&Term| {
        let denial = !*pivot;
        tests.iter().all(|test| has(test, pivot) != has(test, &denial))
    };
    let pivot = tests[0].conjuncts().iter().find(is_made_by_all);
    let is_first = |index: usize| pivot.map_or(index == 0, |pivot| has(&tests[index], pivot));
    let [a, b] = [true, false].map(|side| {
        let cases = (0..words.len()).filter(|index| is_first(*index) == side);
        let (tests, words): (Vec<_>, Vec<_>) = cases.map(|index| (tests[index].clone(), words[index].clone())).unzip();
        select_among(&tests, &words, bounds)
    });
    Word::select(pivot.unwrap_or(&tests[0]), &a, &b, bounds)
}
