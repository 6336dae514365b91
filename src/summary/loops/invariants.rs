//! What holds at the head of a loop: closed forms, what the last test says, and invariants proved by induction.

use itertools::Itertools;

use super::ITERATIONS;
use super::recurrence::Recurrence;
use crate::ir::{BufferId, Sign};
use crate::model::Loop;
use crate::solve::{Context, Effort, Knowledge, Solver};
use crate::summary::address::base;
use crate::summary::walk::Walker;
use crate::summary::word::{Word, range_of};
use crate::summary::{Meaning, Unrolling};
use crate::term::{Bounds, Interval, Kind, Rewriter, Role, Term, TermMap, visit_all};

pub struct Head {
    /// The loop's counter, with a narrower range where one is known.
    pub counter: Term,
    pub words: Vec<Word>,
    pub facts: Term,
    /// The iteration in which the loop is left.
    pub trips: Term,
}

/// A guess at an invariant. If it is about a variable, it need not hold where that is poison.
struct Candidate {
    variable: Option<usize>,
    now: Term,
    initially: Term,
    /// In the next iteration. It may name the variables' stand-ins.
    afterwards: Term,
    /// If it holds, this is the variable's value.
    value: Option<(Sign, Term)>,
}

/// The work on one loop.
struct Analysis<'w, 'a> {
    walker: &'w mut Walker<'a>,
    repeat: &'w Loop,
    recurrence: &'w Recurrence,
    words: Vec<Word>,
    /// What is known of every iteration.
    facts: Vec<Term>,
    /// For variables with no closed form: what their symbols are in the next iteration.
    links: Vec<Term>,
    candidates: Vec<Candidate>,
    /// For variables that may be poison, the condition that stands for their not being so.
    untracked: Vec<(usize, Term)>,
}

impl Walker<'_> {
    pub fn head(&mut self, repeat: &Loop, recurrence: &Recurrence) -> Head {
        let (words, facts, links, candidates, untracked) = Default::default();
        let mut analysis = Analysis { walker: self, repeat, recurrence, words, facts, links, candidates, untracked };
        analysis.solve();
        let mut iterations = ITERATIONS;
        if !analysis.walker.is_dry {
            let mut history = analysis.history();
            if analysis.prove_candidates(&history) {
                history = analysis.history();
            }
            analysis.facts.push(history);
            iterations = analysis.iterations();
        }
        let trips = analysis.decided_by(&recurrence.continues.test, &[], iterations);
        analysis.walker.explain(&trips, || Meaning::Trips(repeat.location.clone()));
        let counter = Term::variable(Role::Counter, repeat.label.index() as u64, iterations);
        let mut narrower = Rewriter::of([(recurrence.counter.clone(), counter.clone())]);
        let words = analysis.words.iter().map(|word| word.mapped(&mut |term| narrower.apply(term))).collect();
        Head { facts: narrower.apply(&Term::all(analysis.facts)), words, trips, counter }
    }
}

impl Analysis<'_, '_> {
    fn counter(&self) -> &Term {
        &self.recurrence.counter
    }

    fn at(&self, iteration: &Term, term: &Term) -> Term {
        term.substitute(self.counter(), iteration)
    }

    /// What is known when the loop starts.
    fn entry(&self) -> Term {
        let sound = self.recurrence.variables.iter().filter(|variable| variable.is_never_poison);
        Term::all(
            sound.map(|it| &it.initial.facts).chain([&self.walker.premises, self.walker.state.path.guard()]).cloned(),
        )
    }

    fn values(&self) -> Rewriter<'static> {
        self.recurrence.with(self.words.iter().enumerate(), &self.walker.knowledge)
    }

    /// Some function of all that decides how `term` evolves.
    fn decided_by(&mut self, term: &Term, extra: &[Term], range: Interval) -> Term {
        let variables = self.recurrence.ancestors(term).into_iter().map(|index| &self.recurrence.variables[index]);
        let terms = variables
            .flat_map(|it| [it.initial.term.clone(), it.next.term.clone()])
            .chain([term.clone()])
            .collect_vec();
        // A function cannot tell when a `freeze` meets poison.
        let is_frozen = self.recurrence.variables.iter().any(|it| terms.iter().any(|term| term.contains(&it.flag)));
        let unforeseen = is_frozen.then(|| self.walker.choice_each_time(&self.recurrence.counter, ITERATIONS));
        self.walker.decided_by(
            &[&terms[..], unforeseen.as_slice()].concat(),
            &self.recurrence.bound_symbols(),
            extra,
            range,
        )
    }

    /// Gives every variable a value.
    fn solve(&mut self) {
        let variables = &self.recurrence.variables;
        let mut solved: Vec<Option<Word>> = vec![None; variables.len()];
        while let Some(first) = solved.iter().position(Option::is_none) {
            let mut open = (first..variables.len()).filter(|index| solved[*index].is_none());
            let closed = open
                .clone()
                .find_map(|index| Some((index, self.recurrence.closed_form(index, &solved, &self.walker.knowledge)?)));
            let (index, word) = match closed {
                Some((index, word)) => {
                    self.guess_no_wrap(index, &word);
                    (index, word)
                }
                None => {
                    let is_cyclic =
                        |index: &usize| self.recurrence.ancestors(&variables[*index].next.term).contains(index);
                    let index = open.find(is_cyclic).unwrap_or(first);
                    (index, self.abstracted(index))
                }
            };
            solved[index] = Some(self.with_poison(index, word));
        }
        self.words = solved.into_iter().flatten().collect();
        if !self.walker.is_dry {
            self.guess_inner_wraps();
        }
    }

    /// Casts back and forth leave a wrap inside a closed form, where only induction can show it idle.
    fn guess_inner_wraps(&mut self) {
        let (mut wraps, counter) = (Vec::new(), self.counter().clone());
        let deciding = self.recurrence.ancestors(&self.recurrence.continues.test);
        visit_all(deciding.iter().map(|index| &self.words[*index].term), Role::Counter.into(), |term| {
            wraps.extend(
                term.modulus().filter(|modulus| *modulus >= 1 << 16 && term.contains(&counter)).map(|_| term.clone()),
            );
        });
        for wrap in wraps.into_iter().take(4) {
            let claim = wrap.operands()[0].lies_in(wrap.range(), &self.walker.knowledge);
            self.guess(None, [claim.clone(), self.at(&0.into(), &claim), self.at(&(&counter + 1), &claim)], None);
        }
    }

    /// What a closed form promises is a fact if the variable is never poison.
    fn with_poison(&mut self, index: usize, mut word: Word) -> Word {
        let variable = &self.recurrence.variables[index];
        if variable.is_never_poison {
            self.facts.push(std::mem::replace(&mut word.defined, Term::truth(true)));
            return word.knowing(&variable.initial.facts);
        }
        self.walker.counters.push(self.recurrence.counter.clone());
        let untracked = self.walker.maybe_defined();
        self.walker.counters.pop();
        if !self.walker.is_dry {
            self.untracked.push((index, untracked.clone()));
            self.guess(
                None,
                [
                    untracked.clone(),
                    variable.initial.facts.implies(&variable.initial.defined),
                    variable.next.facts.implies(&variable.next.defined),
                ],
                None,
            );
        }
        let from_start = if variable.is_strict() { variable.initial.defined.clone() } else { Term::truth(true) };
        word.provided(&untracked).provided(&from_start).knowing(&variable.initial.facts)
    }

    fn guess(&mut self, variable: Option<usize>, [now, initially, afterwards]: [Term; 3], value: Option<(Sign, Term)>) {
        if !now.is_true() && !initially.is_false() && self.candidates.iter().all(|old| old.now != now) {
            self.candidates.push(Candidate { variable, now, initially, afterwards, value });
        }
    }

    /// Where a variable takes no part in the loop's test, ranges alone tell whether it wraps.
    fn guess_no_wrap(&mut self, index: usize, word: &Word) {
        let (variable, counter) = (&self.recurrence.variables[index], self.counter().clone());
        if self.walker.is_dry || !self.recurrence.continues.test.contains(&variable.symbol) {
            return;
        }
        let over_time = |claim: Term| {
            [claim.clone(), claim.substitute(&counter, &0.into()), claim.substitute(&counter, &(&counter + 1))]
        };
        if variable.is_geometric(&self.walker.knowledge) {
            self.guess(None, over_time(counter.at_most(&i128::from(word.bits).into())), None);
        }
        let growth = &word.term - &variable.initial.term;
        for sign in [Sign::Signed, Sign::Unsigned].into_iter().filter(|_| word.exact == [false; 2]) {
            let value = variable.initial.read(sign, &self.walker.knowledge) + &growth;
            self.guess(
                Some(index),
                over_time(value.lies_in(range_of(sign, word.bits), &self.walker.knowledge)),
                Some((sign, value)),
            );
        }
    }

    /// Of a variable with no closed form.
    fn abstracted(&mut self, index: usize) -> Word {
        let (variable, counter) = (&self.recurrence.variables[index], self.counter().clone());
        let (bits, promise) = (variable.initial.bits, variable.promise(&self.walker.knowledge));
        let step = promise.as_ref().map_or_else(|| variable.step(), |(_, reading)| &variable.next.term - reading);
        let is_accumulating = bits > 1
            && !step
                .atoms()
                .any(|atom| *atom == variable.symbol || atom.modulus().is_some() && atom.contains(&variable.symbol));
        let buffers = self.buffers_of(index);
        let keeps_base = buffers.as_ref().is_none_or(|buffers| buffers.len() < 2) && !step.mentions(Role::Base);
        let unit = step.known_divisor().max(1);
        let steps = self.walker.knowledge.range(&step.shrunk(unit));
        if is_accumulating && keeps_base && Interval::signed(bits.min(60)).covers(steps) {
            // It is its first value plus the sum of the steps.
            let sum = self.decided_by(
                &variable.symbol,
                std::slice::from_ref(&counter),
                steps.hull(Interval::point(0)) * ITERATIONS,
            );
            self.name(index, &sum);
            self.facts.extend([(&counter * steps.low).at_most(&sum), sum.at_most(&(&counter * steps.high))]);
            let next = &sum + step.shrunk(unit);
            self.links.push(self.at(&(&counter + 1), &sum).equals(&next));
            let mut word = Word::new(bits, &variable.initial.term + &sum * unit);
            for sign in [Sign::Signed, Sign::Unsigned] {
                let start = variable.initial.read(sign, &self.walker.knowledge);
                let values = [&start + &sum * unit, start.clone(), &start + &next * unit];
                let in_range =
                    values.each_ref().map(|value| value.lies_in(range_of(sign, bits), &self.walker.knowledge));
                if promise.as_ref().is_some_and(|(promised, _)| *promised == sign) {
                    word = Word::exactly(sign, bits, values[0].clone()).provided(&in_range[0]);
                } else if promise.is_none() {
                    self.guess(Some(index), in_range, Some((sign, values[0].clone())));
                }
                if sign == Sign::Signed {
                    self.guess_bounds(
                        index,
                        &[
                            word.canonical(&self.walker.knowledge),
                            start,
                            variable.next.canonical(&self.walker.knowledge),
                        ],
                    );
                }
            }
            return word;
        }
        let symbol = self.decided_by(&variable.symbol, std::slice::from_ref(&counter), Word::symbol_range(bits));
        self.name(index, &symbol);
        if let Some(buffers) = buffers.filter(|buffers| !buffers.is_empty()) {
            let which = self.decided_by(
                &variable.symbol,
                std::slice::from_ref(&counter),
                Interval::new(0, buffers.len() as i128 - 1),
            );
            let bases = buffers.iter().map(|buffer| base(&self.walker.kernel.interface, *buffer));
            let chosen = bases
                .enumerate()
                .reduce(|(_, other), (at, base)| (at, which.equals(&(at as i128).into()).select(&base, &other)));
            return Word::new(bits, chosen.map_or(symbol.clone(), |(_, base)| base + &symbol));
        }
        let [initial, next] = [&variable.initial, &variable.next].map(|word| word.canonical(&self.walker.knowledge));
        self.facts.push(counter.is_zero().implies(&symbol.equals(&initial)).or(&!&variable.initial.defined));
        self.links.push(variable.next.defined.implies(&self.at(&(&counter + 1), &symbol).equals(&next)));
        self.guess_bounds(index, &[symbol.clone(), initial, next]);
        Word::of_symbol(bits, |_| symbol)
    }

    fn name(&mut self, index: usize, symbol: &Term) {
        if let Some(parameter) = self.walker.needed_parameters(self.repeat).get(index) {
            self.walker.explain(symbol, || Meaning::Variable(*parameter, self.repeat.location.clone()));
        }
    }

    /// The buffers that a variable can point into. `None` if it can also point elsewhere.
    fn buffers_of(&self, index: usize) -> Option<Vec<BufferId>> {
        let parameter = *self.walker.needed_parameters(self.repeat).get(index)?;
        self.walker.plan.pointers.at(parameter).buffers().map(<[_]>::to_vec)
    }

    /// Guesses that a variable stays on one side of 0, of a first value, or of what the loop compares it with.
    fn guess_bounds(&mut self, index: usize, values: &[Term; 3]) {
        if self.walker.is_dry {
            return;
        }
        let (recurrence, knowledge) = (self.recurrence, &self.walker.knowledge);
        let variable = &recurrence.variables[index];
        let related = recurrence.ancestors(&variable.symbol).into_iter().map(|other| &recurrence.variables[other]);
        let starts = related
            .filter(|other| other.initial.bits == variable.initial.bits)
            .map(|other| other.initial.canonical(knowledge));
        let tests = recurrence.continues.test.conjuncts().iter().filter(|test| test.kind() == Kind::NonNegative);
        let limits = tests.cartesian_product([&values[2], &variable.symbol]).flat_map(|(test, value)| {
            let sum = &test.operands()[0];
            [sum + value, value - sum].into_iter().filter(|limit| recurrence.is_invariant(limit))
        });
        let range = knowledge.range(&values[2]).hull(knowledge.range(&values[1]));
        let constants = [0, range.low, range.high].map(Term::from);
        for limit in constants.into_iter().chain(starts.take(4)).chain(limits.take(4)).collect_vec() {
            self.guess(Some(index), values.each_ref().map(|value| limit.at_most(value)), None);
            self.guess(Some(index), values.each_ref().map(|value| value.at_most(&limit)), None);
        }
    }

    /// What having got through the earlier iterations says.
    fn history(&mut self) -> Term {
        let (counter, mut values) = (self.counter().clone(), self.values());
        let entry = self.entry();
        let (known, raw) =
            (Term::all(self.facts.iter().chain([&entry]).cloned()), values.apply(&self.recurrence.continues.both()));
        let claim = |what: &str| format!("the test of the loop at {} {what}", self.repeat.location);
        let Some(Context { guard: continues, knowledge: onward, .. }) = Context::new(&known, &raw) else {
            self.walker.summary.lemmas.push((claim("never holds"), known.and(&raw)));
            return counter.is_zero();
        };
        let continues = continues.and(&counter.at_most(&onward.range(&counter).high.into()));
        self.walker.summary.lemmas.push((claim("is simplified rightly"), Term::all([known, raw, !&continues])));
        let links = self.links.iter().map(|link| values.apply(link));
        let before = self.at(&(&counter - 1), &continues.and(&Term::all(links.collect_vec())));
        let knowledge = Knowledge::new(entry.conjuncts()).unwrap_or_default();
        let mut done = TermMap::default();
        // A rotated loop makes its test before the first iteration too, so that no case needs splitting.
        let holds_at_first = |test: &Term| {
            let at_first = knowledge.simplify(&test.substitute(&counter, &0.into()), &mut done);
            let may_follow =
                at_first.constant().is_none() && !at_first.mentions(Role::Choice) && !entry.conjuncts().is_empty();
            let solver = Solver { limits: self.walker.limits, effort: Effort::Glance };
            at_first.is_true() || may_follow && solver.solve(&entry.and(&!at_first)).is_impossible()
        };
        let (always, later): (Vec<_>, Vec<_>) = before.conjuncts().iter().cloned().partition(holds_at_first);
        let broken = entry.and(&!self.at(&0.into(), &Term::all(always.clone())));
        self.walker.summary.lemmas.push((claim("holds before its first iteration"), broken));
        let bounds = continues.conjuncts().iter().filter_map(|test| first_stop(test, &counter, &knowledge));
        Term::all(always.into_iter().chain(bounds).chain([counter.is_zero().or(&Term::all(later))]))
    }

    /// With the bound in the counter's own range, every term built from it knows that it cannot overflow.
    fn iterations(&mut self) -> Interval {
        let known =
            Term::all(self.facts.iter().chain([&self.walker.premises, self.walker.state.path.guard()]).cloned());
        let last = Knowledge::new(known.conjuncts()).map_or(1, |knowledge| knowledge.range(self.counter()).high.max(1));
        let claim = format!("the loop at {} has at most {} iterations", self.repeat.location, last + 1);
        self.walker.summary.lemmas.push((claim, known.and(&Term::from(last).below(&self.recurrence.counter))));
        Interval::new(0, last)
    }

    /// Guesses at bounds are many and mostly wrong, so each gets less effort.
    fn is_impossible(&self, formula: &Term, candidate: &Candidate) -> bool {
        let is_bound = candidate.variable.is_some() && candidate.value.is_none();
        let effort = match (self.walker.options.unrolling == Unrolling::Short, is_bound) {
            (false, true) => Effort::Glance,
            (true, false) => Effort::Brief,
            _ => Effort::Algebra,
        };
        Solver { limits: self.walker.limits, effort }.solve(formula).is_impossible()
    }

    /// Keeps the greatest set of candidates that proves itself. Says whether a variable's value became simpler.
    fn prove_candidates(&mut self, history: &Term) -> bool {
        let (entry, variables) = (self.entry(), &self.recurrence.variables);
        let start = |candidate: &Candidate| {
            let initial = candidate.variable.map(|index| variables[index].initial.used());
            Term::all([entry.clone(), !&candidate.initially].into_iter().chain(initial))
        };
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.retain(|candidate| self.is_impossible(&start(candidate), candidate));
        let known = Term::all(self.facts.iter().chain([&entry, history]).cloned());
        let steps = loop {
            let (mut words, mut assumed) = (self.words.clone(), vec![known.clone()]);
            for candidate in &candidates {
                match candidate.variable.filter(|index| !variables[*index].is_never_poison) {
                    Some(index) => words[index].defined = words[index].defined.and(&candidate.now),
                    None => assumed.push(candidate.now.clone()),
                }
            }
            assumed.extend(self.never_poison(&candidates).map(|(index, _)| words[index].defined.clone()));
            let mut values = self.recurrence.with(words.iter().enumerate(), &self.walker.knowledge);
            let assumed = Term::all(assumed.into_iter().chain(words.iter().map(|word| word.facts.clone())));
            let (count, mut steps) = (candidates.len(), Vec::new());
            candidates.retain(|candidate| {
                let next = candidate.variable.map(|index| variables[index].next.used());
                let breaks =
                    Term::all([self.recurrence.continues.both(), !&candidate.afterwards].into_iter().chain(next));
                steps.push(assumed.and(&values.apply(&breaks)));
                self.is_impossible(&steps[steps.len() - 1], candidate)
            });
            if candidates.len() == count {
                break steps;
            }
        };
        let sound = self.never_poison(&candidates).collect_vec();
        let mut is_simpler = !sound.is_empty();
        for (candidate, step) in candidates.into_iter().zip(steps) {
            let claim = |when: &str| format!("an invariant of the loop at {} holds {when}", self.repeat.location);
            self.walker
                .summary
                .lemmas
                .extend([(claim("at first"), start(&candidate)), (claim("after each iteration"), step)]);
            is_simpler |= self.adopt(candidate);
        }
        for (index, flag) in sound {
            let defined = std::mem::replace(&mut self.words[index].defined, Term::truth(true));
            self.facts.retain(|fact| *fact != flag);
            self.facts.extend(defined.conjuncts().iter().filter(|fact| **fact != flag).cloned());
        }
        is_simpler
    }

    /// The variables that the candidates claim never to be poison, each with its flag.
    fn never_poison(&self, candidates: &[Candidate]) -> impl Iterator<Item = (usize, Term)> {
        self.untracked.iter().filter(|(_, flag)| candidates.iter().any(|candidate| candidate.now == *flag)).cloned()
    }

    fn adopt(&mut self, candidate: Candidate) -> bool {
        match candidate.variable.filter(|index| !self.recurrence.variables[*index].is_never_poison) {
            Some(index) => self.words[index].defined = self.words[index].defined.and(&candidate.now),
            None => self.facts.push(candidate.now),
        }
        let (Some(index), Some((sign, value))) = (candidate.variable, candidate.value) else { return false };
        let word = &mut self.words[index];
        if word.exact == [false; 2] || word.term == value {
            word.exact[sign as usize] = true;
            word.term = value;
        }
        true
    }
}

/// From a test `a != b` that every iteration passes: the counter has not passed the iteration in which they meet.
fn first_stop(test: &Term, counter: &Term, bounds: &dyn Bounds) -> Option<Term> {
    let (Kind::Not, [equation]) = (test.kind(), test.operands()) else { return None };
    let (Kind::Zero, [difference]) = (equation.kind(), equation.operands()) else { return None };
    let wraps = difference.parts().filter(|(part, _)| part.contains(counter));
    let modulus = wraps.filter_map(|(part, scale)| part.modulus()?.checked_mul(scale.abs())).min();
    let (step, start) = modulus.map_or(difference.clone(), |modulus| difference.congruent(modulus)).split_by(counter);
    if step.contains(counter) || start.contains(counter) || step.is_false() {
        return None;
    }
    let (step, distance) = if bounds.range(&step).high <= 0 { (-step, start) } else { (step, -start) };
    let distance = match modulus {
        Some(modulus) if Interval::new(1 - modulus, modulus - 1).covers(bounds.range(difference)) => {
            distance.modulo_within(&modulus.into(), bounds)
        }
        Some(_) => return None,
        None => distance,
    };
    let meets = [
        (&step - 1).non_negative_within(bounds),
        distance.non_negative_within(bounds),
        distance.modulo_within(&step, bounds).zero_within(bounds),
    ];
    Some(Term::all(meets).implies(&(counter * step).at_most(&distance)))
}
