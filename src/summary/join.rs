//! Brings paths together again. A value that differs between them becomes a choice.

use itertools::Itertools;

use super::path::{Detours, Miss, Path, factor};
use super::phases;
use super::walk::{State, Walker};
use super::word::Word;
use crate::ir::Value;
use crate::model::Label;
use crate::term::Term;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Label(Label),
    End,
}

pub struct Jump {
    pub target: Target,
    pub arrival: Arrival,
}

pub struct Arrival {
    pub state: State,
    /// `None` for one that is not needed.
    pub values: Vec<Option<Word>>,
}

/// Where the walk stood when it entered a statement.
#[derive(Clone, Copy)]
pub struct Mark {
    pub jumps: usize,
    pub halts: usize,
}

impl Walker<'_> {
    pub fn mark(&self) -> Mark {
        Mark { jumps: self.jumps.len(), halts: self.halts }
    }

    /// Takes the jumps to `label` that were made since `mark`.
    pub fn arrivals(&mut self, mark: Mark, label: Label) -> Vec<Arrival> {
        self.jumps
            .extract_if(mark.jumps.., |jump| jump.target == Target::Label(label))
            .map(|jump| jump.arrival)
            .collect()
    }

    /// Goes on from all the arrivals at once, and gives `receivers` their values. False if there are none.
    pub fn join(&mut self, entry: &State, mark: Mark, mut arrivals: Vec<Arrival>, receivers: &[Value]) -> bool {
        if arrivals.is_empty() {
            return false;
        }
        let stretches = arrivals.iter().map(|arrival| arrival.state.path.since(&entry.path)).collect_vec();
        let (shared, tests) = factor(&stretches.iter().map(|stretch| stretch.test.clone()).collect_vec());
        for (index, &receiver) in receivers.iter().enumerate().filter(|(_, receiver)| self.plan.needs(**receiver)) {
            let given = |arrival: &Arrival| arrival.values.get(index).cloned().flatten();
            let words =
                arrivals.iter().map(|arrival| given(arrival).unwrap_or_else(|| self.arbitrary(receiver))).collect();
            let word = self.choose(&tests, words);
            self.bind(receiver, word);
        }
        let escapes = &self.jumps[mark.jumps..];
        let path = if escapes.is_empty() && self.halts == mark.halts {
            entry.path.clone()
        } else if let [only] = &arrivals[..] {
            only.state.path.clone()
        } else {
            let miss = Self::detours(escapes, &entry.path);
            let (fact, rests) = factor(&stretches.iter().map(|stretch| stretch.fact.clone()).collect_vec());
            let facts = tests.iter().zip(&rests).map(|(test, fact)| test.implies(fact)).chain([fact]);
            entry.path.then(shared.and(&Term::any(tests.clone())), Term::all(facts), Miss::When(miss))
        };
        let fate = arrivals.iter().map(|arrival| arrival.state.fate).min().unwrap_or_default();
        if arrivals.len() == 1 {
            self.state = State { path, fate, ..arrivals.remove(0).state };
            return true;
        }
        let states = arrivals.iter().map(|arrival| &arrival.state).collect_vec();
        let tallies = (0..entry.tallies.len())
            .map(|index| self.choose(&tests, states.iter().map(|state| state.tallies[index].clone()).collect()))
            .collect();
        let ways = stretches.iter().map(|stretch| stretch.both()).collect_vec();
        let phases = (0..entry.phases.len())
            .map(|channel| phases::merge(ways.iter().zip(states.iter().map(|state| &state.phases[channel]))))
            .collect();
        let memory = self.merge_memory(&tests, &states.iter().map(|state| &state.memory).collect_vec());
        self.state = State { path, phases, tallies, memory, fate };
        true
    }

    /// The ways from `start` to these jumps.
    pub fn detours(jumps: &[Jump], start: &Path) -> Detours {
        let states = jumps.iter().map(|jump| &jump.arrival.state);
        Detours::among(states.map(|state| (state.fate, state.path.since(start).both())))
    }

    /// The word whose test holds. Exactly one does.
    fn choose(&mut self, tests: &[Term], words: Vec<Word>) -> Word {
        let word = select_among(tests, &words, self);
        self.tamed(word)
    }
}

/// Splits on a test that every case makes, so that nested branches give nested choices of simple tests.
fn select_among(tests: &[Term], words: &[Word], walker: &Walker) -> Word {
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
        select_among(&tests, &words, walker)
    });
    Word::select(pivot.unwrap_or(&tests[0]), &a, &b, &walker.knowledge)
}
