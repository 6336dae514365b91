//! Executes a loop once, at an arbitrary iteration, or unrolls it where it is proved to be short.

use itertools::Itertools;

use super::join::ways_to;
use super::{Executor, Fork, Incoming, Jump, PathState};
use crate::ir::SyncKind;
use crate::model::Loop;
use crate::summary::loops::{ITERATIONS, LoopEntry, LoopHead, LoopVariable, Recurrence};
use crate::summary::path::{BypassCondition, Bypasses, Path, PathSegment, either};
use crate::summary::sink::Sink;
use crate::summary::sync::LoopBarriers;
use crate::summary::values::{DIVERGENT, Lockstep, Word};
use crate::summary::{LoopPolicy, LoopSummary, Unrolling};
use crate::term::{Role, Substitution, SymbolName, Term, TermKind};

const MOST_TRIPS: usize = 66;
/// Over all the loops of a kernel.
const MOST_UNROLLED: usize = 1500;

impl Executor<'_, '_> {
    pub(super) fn repeat(&mut self, repeat: &Loop) {
        let first = self.sink.recorded().events;
        self.unroll_or_iterate(repeat);
        self.values.hindsight.note_region(repeat.label, first..self.sink.recorded().events);
    }

    fn unroll_or_iterate(&mut self, repeat: &Loop) {
        for (parameter, initial) in repeat.parameters.iter().zip(&repeat.initial) {
            self.values.bind(*parameter, self.values.word(*initial));
        }
        let Some(recurrence) = self.loop_transfer_function(repeat) else { return self.unroll(repeat, 1) };
        let entry =
            LoopEntry { repeat, recurrence: &recurrence, known: self.values.premises().and(self.state.path.guard()) };
        let wants_unrolling = match self.policy.unrolling {
            Unrolling::Never => false,
            Unrolling::Geometric => recurrence.is_geometric(self.values.bounds()),
            Unrolling::Short => true,
        };
        let room = MOST_TRIPS.min(MOST_UNROLLED.saturating_sub(self.unrolled));
        match wants_unrolling.then(|| entry.most_trips(room, self.values, self.sink)).flatten() {
            Some(trips) => self.unroll(repeat, trips),
            None => {
                let head = LoopHead::find(&entry, self.policy.invariants, self.values, self.sink);
                self.iterate(repeat, &recurrence.variables, &head);
            }
        }
    }

    /// Gives each variable one of the words.
    fn set_variables(&mut self, variables: &[LoopVariable], words: impl IntoIterator<Item = Word>) {
        let mut words = words.into_iter();
        for (parameter, word) in variables.iter().map_while(|variable| variable.parameter).zip(&mut words) {
            self.values.bind(parameter, word);
        }
        self.state.ghosts.set_words(words);
    }

    /// Forgets what the earlier iterations may have written.
    fn forget_earlier_iterations(&mut self, repeat: &Loop, counter: &Term) {
        let effects = &self.values.analysis().effects[repeat.label];
        self.values.in_iteration(counter, |values| self.state.memory.forget_in(values, effects, repeat.label));
    }

    /// Executes the body, and gives the arrivals at the next iteration.
    fn iteration(&mut self, repeat: &Loop, counter: Term, fork: &Fork) -> Vec<Incoming> {
        self.values.enter_iteration(counter);
        self.body(&repeat.body);
        self.values.leave_iteration();
        self.take_jumps(fork, repeat.label)
    }

    /// `None` if no iteration is followed by another.
    ///
    /// A variable that starts as no poison is presumed to stay so. If that turns out wrong after a `freeze` has relied
    /// on it, the body is executed again without that presumption.
    fn loop_transfer_function(&mut self, repeat: &Loop) -> Option<Recurrence> {
        let counter = Term::variable(SymbolName::Iteration(repeat.label), ITERATIONS);
        let parameters = repeat.parameters.iter().copied().filter(|parameter| self.values.needs(*parameter));
        let initial = parameters.map(|parameter| (Some(parameter), self.values.word(parameter)));
        let initial = initial.chain(self.state.ghosts.words().map(|word| (None, word.clone()))).collect_vec();
        let mut variables = Vec::new();
        for (parameter, word) in initial {
            let is_defined = self.state.path.knows(&word.defined);
            variables.push(LoopVariable::new(parameter, word, is_defined, self.values));
        }
        let older_versions = self.values.versions.unplaced();
        let continues = loop {
            let presumed = variables.iter().filter(|it| it.is_never_poison).map(LoopVariable::is_defined).collect_vec();
            self.values.presume(&presumed);
            let state = PathState { ghosts: self.state.ghosts.only_counters(), ..self.state.clone() };
            let mut nowhere = Sink::DISCARDING;
            let trial = Executor::from_state(
                self.values,
                &mut nowhere,
                LoopPolicy::CLOSED_FORMS,
                state,
                Lockstep::Undetermined,
            );
            let continues = trial.step_stand_ins(repeat, &counter, &mut variables);
            // A trial records no events, so its versions of memory have no place among them.
            self.values.versions.withdraw(older_versions);
            let relied_on = self.values.stop_presuming(presumed);
            if variables.iter().all(|it| it.is_never_poison || !relied_on.contains(&it.is_defined())) {
                break continues;
            }
        };
        self.set_variables(&variables, variables.iter().map(|variable| variable.initial.clone()));
        let (continues, addresses_are_defined) = continues?;
        Some(Recurrence { counter, variables, continues, addresses_are_defined })
    }

    /// Executes one iteration from stand-ins, to find the variables' next values, the way to the next iteration, and
    /// what the accesses on that way say of poison.
    fn step_stand_ins(
        mut self,
        repeat: &Loop,
        counter: &Term,
        variables: &mut [LoopVariable],
    ) -> Option<(PathSegment, Term)> {
        let fork = self.fork();
        self.set_variables(variables, variables.iter().map(LoopVariable::stand_in));
        self.forget_earlier_iterations(repeat, counter);
        let arrivals = self.iteration(repeat, counter.clone(), &fork);
        while let Some(index) = variables.iter().position(|it| may_become_poison(it, repeat, variables, &arrivals)) {
            variables[index].is_never_poison = false;
        }
        if !self.join(&fork, arrivals, &repeat.parameters) {
            return None;
        }
        let mut counters = self.state.ghosts.words();
        for variable in variables {
            let next = variable.parameter.map(|parameter| self.values.word(parameter));
            variable.next = next.or_else(|| counters.next().cloned())?;
        }
        let made =
            self.addresses.iter().filter(|(path, defined)| !defined.is_true() && self.state.path.knows(path.guard()));
        let defined = Term::all(made.map(|(_, defined)| defined.clone()));
        let has_other_counters =
            defined.symbols(Role::Counter).iter().any(|it| it != counter && !self.values.counters().contains(it));
        Some((self.state.path.since(&fork.state.path), if has_other_counters { Term::truth(true) } else { defined }))
    }

    /// No thread starts more than `trips` iterations.
    fn unroll(&mut self, repeat: &Loop, trips: usize) {
        self.unrolled += trips;
        for trip in 0..trips {
            let fork = self.fork();
            let arrivals = self.iteration(repeat, (trip as i128).into(), &fork);
            if !self.join(&fork, arrivals, &repeat.parameters) {
                break;
            }
        }
    }

    fn iterate(&mut self, repeat: &Loop, variables: &[LoopVariable], head: &LoopHead) {
        let fork = self.fork();
        let recorded = self.sink.recorded();
        let visit = self.values.serial();
        let has_barriers = self.values.analysis().effects[repeat.label].synchronises_by(SyncKind::Barrier);
        let inside = fork.state.path.then(PathSegment::knowing(head.facts.clone()), BypassCondition::Earlier(visit));
        self.state.path = inside.clone();
        self.set_variables(variables, head.words.iter().cloned());
        if has_barriers {
            self.state.ghosts.enter_loop(visit);
        }
        self.forget_earlier_iterations(repeat, &head.counter);

        let outer = self.lockstep;
        if outer == Lockstep::Together && head.last.mentions(DIVERGENT) {
            self.lockstep = Lockstep::MaybeApart;
        }
        let arrivals = self.iteration(repeat, head.counter.clone(), &fork);
        self.lockstep = outer;

        let ways = arrivals.iter().map(|arrival| arrival.state.path.since(&inside)).collect_vec();
        let mut exits = self.jumps.split_off(fork.jumps);
        self.sink.looped(visit, || LoopSummary {
            counter: head.counter.clone(),
            head: head.facts.clone(),
            last: head.last.clone(),
            continues: either(ways.iter().map(PathSegment::whole)),
            leaves: Bypasses::along(&ways_to(&exits), &inside),
        });
        if has_barriers {
            let earlier = self.values.in_iteration(&head.counter, |values| values.havoc(ITERATIONS));
            let ends = arrivals.iter().map(|arrival| &arrival.state.ghosts).collect_vec();
            let barriers = LoopBarriers::new(visit, &fork.state.ghosts, &ways, &ends, &head.counter, &earlier);
            self.sink.resolve_since(recorded, &barriers);
            exits.iter_mut().for_each(|exit| barriers.resolve_state(&mut exit.arrival.state.ghosts));
        }
        self.state = fork.state;
        self.state.memory.forget_in(self.values, &self.values.analysis().effects[repeat.label], repeat.label);
        self.leave(&exits, &inside, head);
    }

    /// Rewrites the jumps out of a loop, so that they speak of its last iteration. The state is that before the loop.
    fn leave(&mut self, exits: &[Jump], inside: &Path, head: &LoopHead) {
        let mut in_last = Substitution::of([(head.counter.clone(), head.last.clone())]);
        let mut at_last = |term: &Term| in_last.apply(term);
        let facts = at_last(&head.facts);
        let ended = self.state.path.through(PathSegment::knowing(facts.clone()));
        let segments = exits.iter().map(|exit| exit.arrival.state.path.since(inside)).collect_vec();
        let ways = segments.iter().map(|segment| at_last(&segment.whole())).collect_vec();
        for (index, Jump { target, arrival }) in exits.iter().enumerate() {
            let others = (0..exits.len()).filter(|other| *other != index);
            let bypasses = Bypasses::among(others.map(|other| (exits[other].arrival.state.fate, ways[other].clone())));
            let path = ended.then(segments[index].mapped(&mut at_last), BypassCondition::When(bypasses));

            // A join may drop this path, so whatever speaks of the last iteration takes its facts along.
            let last = solve_for_counter(&segments[index].test, &head.counter).unwrap_or_else(|| head.last.clone());
            let mut solved = Substitution::of([(head.counter.clone(), last)]);
            let known_of_values = solved.apply(&head.facts.and(&segments[index].whole()));
            let mut final_value = |word: &Word| match word.mapped(&mut |term| solved.apply(term)) {
                same if same == *word => same,
                changed => changed.with_fact(&known_of_values),
            };
            let values = arrival.values.iter().map(|value| value.as_ref().map(&mut final_value)).collect();
            let mut ghosts = arrival.state.ghosts.clone();
            ghosts.set_words(arrival.state.ghosts.words().map(&mut final_value));
            ghosts.leave_loop(&self.state.ghosts, &facts.and(&ways[index]), &mut at_last);
            let state = PathState { path, ghosts, memory: self.state.memory.clone(), fate: arrival.state.fate };
            self.jumps.push(Jump { target: *target, arrival: Incoming { state, values } });
        }
    }
}

/// Whether a variable that is taken never to be poison may be so in the next iteration, if the others are not now.
fn may_become_poison(variable: &LoopVariable, repeat: &Loop, all: &[LoopVariable], arrivals: &[Incoming]) -> bool {
    let is_presumed = |condition: &Term| all.iter().any(|it| it.is_never_poison && it.is_defined() == *condition);
    let position = repeat.parameters.iter().position(|parameter| Some(*parameter) == variable.parameter);
    let may_be_poison = |Incoming { state, values }: &Incoming| {
        let word = position.and_then(|position| values[position].as_ref());
        word.is_some_and(|word| !word.defined.conjuncts().iter().all(|it| state.path.knows(it) || is_presumed(it)))
    };
    variable.is_never_poison && arrivals.iter().any(may_be_poison)
}

/// The counter's value where a test holds, if the test is an equation for it.
fn solve_for_counter(test: &Term, counter: &Term) -> Option<Term> {
    test.conjuncts().iter().filter(|conjunct| conjunct.kind() == TermKind::Zero).find_map(|equation| {
        let sum = &equation.operands()[0];
        let scale = Some(sum.coefficient(counter)).filter(|scale| scale.abs() == 1)?;
        Some(counter - sum * scale).filter(|last| !last.contains(counter))
    })
}
