//! Walks a loop once, at an arbitrary iteration, or unrolls it where it is proved to be short.
//!
//! `recurrence` finds what one iteration does to the variables, and `invariants` what holds at the start of each.

mod invariants;
mod recurrence;

use itertools::Itertools;

use self::invariants::Head;
use super::join::{Arrival, Jump, Mark};
use super::path::{Detours, Fate, Miss, Path, either};
use super::phases::{self, Origin, Origins};
use super::symbols::DIVERGENT;
use super::walk::{State, Walker};
use super::word::Word;
use super::{Meaning, Repetition, Unrolling};
use crate::ir::Value;
use crate::model::Loop;
use crate::term::{Interval, Kind, Rewriter, Role, Term};

/// No run makes this many iterations of a loop.
pub const ITERATIONS: Interval = Interval { low: 0, high: 1 << 62 };
const MOST_TRIPS: usize = 66;
/// Over all the loops of a kernel.
const MOST_UNROLLED: usize = 1500;

impl Walker<'_> {
    pub fn repeat(&mut self, repeat: &Loop) {
        self.has_failed |= self.limits.are_spent();
        if self.has_failed {
            return;
        }
        for (parameter, initial) in repeat.parameters.iter().zip(&repeat.initial) {
            self.bind(*parameter, self.word(*initial));
        }
        let counter = Term::variable(Role::Counter, repeat.label.index() as u64, ITERATIONS);
        self.explain(&counter, || Meaning::Iteration(repeat.location.clone()));
        let Some(recurrence) = self.recurrence(repeat, &counter) else { return self.unroll(repeat, 1) };
        let wants_unrolling = match self.options.unrolling {
            Unrolling::Never => false,
            Unrolling::Geometric => recurrence.is_geometric(&self.knowledge),
            Unrolling::Short => true,
        };
        let room = MOST_TRIPS.min(MOST_UNROLLED.saturating_sub(self.unrolled));
        match (wants_unrolling && !self.is_dry).then(|| self.trips(repeat, &recurrence, room)).flatten() {
            Some(trips) => self.unroll(repeat, trips),
            None => {
                let head = self.head(repeat, &recurrence);
                self.iterate(repeat, &head.counter, &head);
            }
        }
    }

    pub fn needed_parameters(&self, repeat: &Loop) -> Vec<Value> {
        repeat.parameters.iter().copied().filter(|parameter| self.plan.needs(*parameter)).collect()
    }

    /// The needed parameters of the loop, and then the tallies.
    pub fn variables(&self, repeat: &Loop) -> Vec<Word> {
        let parameters = self.needed_parameters(repeat).into_iter().map(|parameter| self.word(parameter));
        parameters.chain(self.state.tallies.iter().cloned()).collect()
    }

    pub fn set_variables(&mut self, repeat: &Loop, words: &[Word]) {
        let parameters = self.needed_parameters(repeat);
        self.state.tallies = words[parameters.len()..].to_vec();
        parameters.into_iter().zip(words).for_each(|(parameter, word)| self.bind(parameter, word.clone()));
    }

    /// Walks the body, and gives the arrivals at the next iteration.
    pub fn iteration(&mut self, repeat: &Loop, counter: Term, mark: Mark) -> Vec<Arrival> {
        self.counters.push(counter);
        self.body(&repeat.body);
        self.counters.pop();
        self.arrivals(mark, repeat.label)
    }

    /// No thread starts more than `trips` iterations.
    fn unroll(&mut self, repeat: &Loop, trips: usize) {
        self.unrolled += trips;
        for trip in 0..trips {
            let (entry, mark) = (self.state.clone(), self.mark());
            let arrivals = self.iteration(repeat, (trip as i128).into(), mark);
            if !self.join(&entry, mark, arrivals, &repeat.parameters) {
                break;
            }
        }
    }

    fn iterate(&mut self, repeat: &Loop, counter: &Term, head: &Head) {
        let (entry, mark, region) = (self.state.clone(), self.mark(), self.plan.region(repeat.label));
        let (first_event, index, stand_in) = (self.summary.events.len(), self.summary.loops.len(), self.fresh_id());
        let first_departure = self.summary.departures.len();
        let tracks_phases = region.has_barriers && !self.is_dry;
        let truth = Term::truth(true);
        self.summary.has_loops = true;
        self.summary.loops.push(Repetition {
            counter: counter.clone(),
            head: head.facts.clone(),
            trips: head.trips.clone(),
            continues: truth.clone(),
            leaves: Detours::among([(Fate::Open, truth.clone())]),
        });

        let inside = entry.path.then(truth, head.facts.clone(), Miss::Earlier(index));
        self.state.path = inside.clone();
        self.set_variables(repeat, &head.words);
        if tracks_phases {
            self.state.phases.fill([Origin::new(stand_in, &[])].into());
        }
        self.counters.push(counter.clone());
        self.forget(region);
        self.counters.pop();
        let was_in_step = self.is_in_step;
        self.is_in_step &= !head.trips.mentions(DIVERGENT);
        let arrivals = self.iteration(repeat, counter.clone(), mark);
        self.is_in_step = was_in_step;

        let ways = arrivals.iter().map(|arrival| arrival.state.path.since(&inside).both()).collect_vec();
        self.summary.loops[index].leaves = Self::detours(&self.jumps[mark.jumps..], &inside);
        self.summary.loops[index].continues = either(ways.clone());
        if tracks_phases {
            let earlier = self.choice_each_time(counter, ITERATIONS);
            for (channel, before) in entry.phases.iter().enumerate() {
                let ends = ways
                    .iter()
                    .zip(&arrivals)
                    .flat_map(|(way, arrival)| arrival.state.phases[channel].iter().map(|it| it.only_if(way)));
                let actual = phases::at_head(before, &phases::tidy(ends), stand_in, counter, &earlier);
                let events = self.summary.events[first_event..].iter_mut().map(|event| &mut event.phases);
                let exits = self.jumps[mark.jumps..].iter_mut().map(|jump| &mut jump.arrival.state.phases);
                let departures = self.summary.departures[first_departure..].iter_mut().map(|it| &mut it.phases);
                for all in events.chain(exits).chain(departures) {
                    all[channel] = phases::resolve(&all[channel], stand_in, &actual);
                }
            }
        }
        self.leave(repeat, &entry, &inside, mark, counter, head);
    }

    /// Rewrites the jumps out of the loop, so that they speak of its last iteration.
    fn leave(&mut self, repeat: &Loop, entry: &State, inside: &Path, mark: Mark, counter: &Term, head: &Head) {
        let mut rewriter = Rewriter::of([(counter.clone(), head.trips.clone())]);
        let mut at_last = |term: &Term| rewriter.apply(term);
        let (exits, facts) = (self.jumps.split_off(mark.jumps), at_last(&head.facts));
        let stretches = exits.iter().map(|exit| exit.arrival.state.path.since(inside)).collect_vec();
        let ways = stretches.iter().map(|stretch| at_last(&stretch.both())).collect_vec();
        let ended = entry.path.then(Term::truth(true), facts.clone(), Miss::Never);
        self.state = entry.clone();
        self.forget(self.plan.region(repeat.label));
        for (index, Jump { target, arrival: Arrival { state, values } }) in exits.iter().enumerate() {
            let others = (0..exits.len()).filter(|other| *other != index);
            let miss = Miss::When(Detours::among(others.map(|it| (exits[it].arrival.state.fate, ways[it].clone()))));
            let path = ended.then(at_last(&stretches[index].test), at_last(&stretches[index].fact), miss);
            // A join may drop this path, so whatever speaks of the last iteration takes its facts along.
            let known = facts.and(&ways[index]);
            let mut solved = Rewriter::of([(
                counter.clone(),
                last_iteration(&stretches[index].test, counter).unwrap_or_else(|| head.trips.clone()),
            )]);
            let known_of_values = solved.apply(&head.facts.and(&stretches[index].both()));
            let mut word = |word: &Word| match word.mapped(&mut |term| solved.apply(term)) {
                same if same == *word => same,
                changed => changed.knowing(&known_of_values),
            };
            let values = values.iter().map(|value| value.as_ref().map(&mut word)).collect();
            let tallies = state.tallies.iter().map(&mut word).collect();
            let origins = |(now, before): (&Origins, &Origins)| match now == before {
                true => now.clone(),
                false => phases::tidy(now.iter().map(|origin| origin.mapped(&mut at_last).only_if(&known))),
            };
            let phases = state.phases.iter().zip(&entry.phases).map(origins).collect();
            let state = State { path, phases, tallies, memory: self.state.memory.clone(), fate: state.fate };
            self.jumps.push(Jump { target: *target, arrival: Arrival { state, values } });
        }
    }
}

/// The counter's value where a test holds, if the test is an equation for it.
fn last_iteration(test: &Term, counter: &Term) -> Option<Term> {
    test.conjuncts().iter().filter(|conjunct| conjunct.kind() == Kind::Zero).find_map(|equation| {
        let sum = &equation.operands()[0];
        let scale = Some(sum.coefficient(counter)).filter(|scale| scale.abs() == 1)?;
        Some(counter - sum * scale).filter(|last| !last.contains(counter))
    })
}
