//! What one iteration does to a loop's variables, and closed forms for many iterations.

use itertools::Itertools;

use crate::ir::Sign;
use crate::model::Loop;
use crate::solve::Knowledge;
use crate::summary::path::{Miss, Stretch};
use crate::summary::walk::Walker;
use crate::summary::word::{Word, range_of};
use crate::term::{Bounds, Interval, Rewriter, Role, Term, TermMap};

const LONGEST_PERIOD: usize = 8;
/// Following a recurrence further than this, step by step, is not going to end well.
const DEEPEST: u32 = 160;

pub struct Recurrence {
    pub counter: Term,
    pub variables: Vec<Variable>,
    /// The way to the next iteration.
    pub continues: Stretch,
}

pub struct Variable {
    /// Stands for its value at the start of an iteration.
    pub symbol: Term,
    /// Stands for that value's being no poison.
    pub flag: Term,
    pub initial: Word,
    pub next: Word,
    pub is_never_poison: bool,
}

impl Variable {
    fn stand_in(&self) -> Word {
        Word::of_symbol(self.initial.bits, |_| self.symbol.clone()).provided(&self.is_defined())
    }

    fn is_defined(&self) -> Term {
        (&self.flag - 1).non_negative()
    }

    /// Whether it stays poison once it is.
    pub fn is_strict(&self) -> bool {
        self.next.defined.conjuncts().contains(&self.is_defined())
    }

    /// What an iteration adds, modulo the width.
    pub fn step(&self) -> Term {
        (&self.next.term - &self.symbol).congruent(1 << self.initial.bits)
    }

    /// A sign in which the next value is exact, and is poison if this one is; and this one read so.
    pub fn promise(&self, bounds: &dyn Bounds) -> Option<(Sign, Term)> {
        let is_strict = self.is_never_poison || self.is_strict();
        let signs = [Sign::Signed, Sign::Unsigned].into_iter().filter(|sign| is_strict && self.next.is_exact(*sign));
        let readings = signs.map(|sign| (sign, self.stand_in().read(sign, bounds)));
        readings.into_iter().find(|(_, reading)| reading.parts().any(|(part, _)| self.next.term.coefficient(part) != 0))
    }

    /// The constant by which an iteration multiplies it.
    fn factor(&self) -> Option<i128> {
        let next = self.next.term.congruent(1 << self.initial.bits);
        Some(next.coefficient(&self.symbol)).filter(|factor| *factor > 1 && next == &self.symbol * *factor)
    }

    /// `initial` after `times` iterations, if an iteration divides by a power of two.
    fn halved(&self, times: &Term, bounds: &dyn Bounds) -> Option<Word> {
        let divide = |word: &Word, (sign, truncates): (Sign, bool), exponent: Term| match truncates {
            true => word.read(sign, bounds).truncated_div(&exponent.pow2(), bounds),
            false => word.read(sign, bounds).div_within(&exponent.pow2(), bounds),
        };
        let ways = [(Sign::Unsigned, false), (Sign::Signed, false), (Sign::Signed, true)];
        let is_it = |(shift, way): &(i128, _)| divide(&self.stand_in(), *way, (*shift).into()) == self.next.term;
        let is_possible = self.initial.bits > 1
            && self.next.term.coefficient(&self.symbol) == 0
            && self.next.term.contains(&self.symbol);
        let (shift, way) = (1..=5).cartesian_product(ways).filter(|_| is_possible).find(is_it)?;
        Some(Word::exactly(way.0, self.initial.bits, divide(&self.initial, way, times * shift)))
    }

    pub fn is_geometric(&self, bounds: &dyn Bounds) -> bool {
        self.factor().is_some() || self.halved(&1.into(), bounds).is_some()
    }
}

impl Recurrence {
    /// Whether a variable that is multiplied or divided decides when the loop ends.
    pub fn is_geometric(&self, bounds: &dyn Bounds) -> bool {
        self.variables
            .iter()
            .any(|variable| self.continues.test.contains(&variable.symbol) && variable.is_geometric(bounds))
    }

    /// The symbols that change from one iteration to the next.
    pub fn bound_symbols(&self) -> Vec<Term> {
        let stand_ins = self.variables.iter().flat_map(|variable| [variable.symbol.clone(), variable.flag.clone()]);
        stand_ins.chain([self.counter.clone()]).collect()
    }

    pub fn is_invariant(&self, term: &Term) -> bool {
        self.inputs(term).is_empty() && !term.contains(&self.counter)
    }

    /// The variables that occur in a term.
    pub fn inputs(&self, term: &Term) -> Vec<usize> {
        let symbols = term.symbols(Role::Carried);
        self.variables.iter().positions(|it| symbols.contains(&it.symbol) || symbols.contains(&it.flag)).collect()
    }

    /// The variables on which a term depends, over any number of iterations.
    pub fn ancestors(&self, term: &Term) -> Vec<usize> {
        let (mut found, mut done) = (self.inputs(term), 0);
        while let Some(&index) = found.get(done) {
            let more = self.inputs(&self.variables[index].next.term);
            found = found.into_iter().chain(more).unique().collect();
            done += 1;
        }
        found
    }

    /// Puts in the values of some variables.
    pub fn with<'a>(
        &self,
        words: impl IntoIterator<Item = (usize, &'a Word)>,
        bounds: &dyn Bounds,
    ) -> Rewriter<'static> {
        Rewriter::of(words.into_iter().flat_map(|(index, word)| {
            let variable = &self.variables[index];
            [(variable.symbol.clone(), word.canonical(bounds)), (variable.flag.clone(), word.defined.clone())]
        }))
    }

    /// The value at iteration `counter`, from the variables that are solved already. It leaves poison to the caller.
    pub fn closed_form(&self, index: usize, solved: &[Option<Word>], bounds: &dyn Bounds) -> Option<Word> {
        let (variable, counter) = (&self.variables[index], &self.counter);
        let (initial, bits) = (&variable.initial, variable.initial.bits);
        let mut known =
            self.with(solved.iter().enumerate().filter_map(|(index, word)| Some((index, word.as_ref()?))), bounds);
        if variable.next.term == variable.stand_in().term {
            return Some(Word { defined: Term::truth(true), ..initial.clone() });
        }
        let promised = |sign, term: Term| {
            let in_range = term.lies_in(range_of(sign, bits), bounds);
            Word::exactly(sign, bits, term).provided(&in_range)
        };
        let promise = variable.promise(bounds);
        if let Some((sign, reading)) = &promise {
            let step = known.apply(&(&variable.next.term - reading));
            if self.is_invariant(&step) {
                return Some(promised(*sign, initial.read(*sign, bounds) + counter * step));
            }
        }
        let step = known.apply(&variable.step());
        if self.is_invariant(&step) {
            return Some(Word::new(bits, &initial.term + counter * step));
        }
        if let Some(factor) = variable.factor().filter(|factor| factor.count_ones() == 1) {
            let power = (counter * i128::from(factor.trailing_zeros())).pow2();
            return Some(match promise.filter(|(_, reading)| reading * factor == variable.next.term) {
                Some((sign, _)) => promised(sign, initial.read(sign, bounds) * power),
                None => Word::new(bits, &initial.term * power),
            });
        }
        let next = variable.next.mapped(&mut |term| known.apply(term));
        if self.inputs(&next.term).is_empty() {
            return Some(self.delayed(initial, &next, bounds));
        }
        (variable.halved(counter, bounds).or_else(|| self.periodic(index, bounds)))
            .or_else(|| self.modular(variable, &next, bounds))
    }

    /// Of a variable that is stepped modulo a constant, of which alone its next value depends.
    fn modular(&self, variable: &Variable, next: &Word, bounds: &dyn Bounds) -> Option<Word> {
        let symbol = &variable.symbol;
        let modulus = next
            .term
            .parts()
            .filter(|(part, _)| part.contains(symbol))
            .find_map(|(part, scale)| part.modulus()?.checked_mul(scale.abs()))?;
        let step = (&next.term - symbol).congruent(modulus);
        let turns = Term::variable(Role::Probe, 1, Interval::signed(66));
        let is_residue =
            self.is_invariant(&step) && next.term.substitute(symbol, &(symbol + turns * modulus)) == next.term;
        let residue = variable.initial.canonical(bounds) + &self.counter * step;
        let next = Word::new(next.bits, next.term.substitute(symbol, &residue));
        (is_residue && self.inputs(&next.term).is_empty()).then(|| self.delayed(&variable.initial, &next, bounds))
    }

    /// Of a variable whose next value does not depend on its own.
    fn delayed(&self, initial: &Word, next: &Word, bounds: &dyn Bounds) -> Word {
        let at = |iteration: Term| bare(next).mapped(&mut |term| term.substitute(&self.counter, &iteration));
        let (previous, before_first) = (at(&self.counter - 1), at((-1).into()));
        if before_first.term == initial.term {
            return Word { exact: [0, 1].map(|sign| previous.exact[sign] && initial.exact[sign]), ..previous };
        }
        Word::select(&self.counter.is_zero(), &bare(initial), &previous, bounds)
    }

    /// Of a variable that comes back to an earlier value: a toggle, a ring's index, or pointers that swap.
    fn periodic(&self, index: usize, bounds: &dyn Bounds) -> Option<Word> {
        let stand_in = &self.variables[index].symbol;
        // First alone, in case the other variables cancel out.
        [vec![index], self.ancestors(stand_in)].into_iter().dedup().find_map(|group| {
            let mut states = vec![group.iter().map(|member| bare(&self.variables[*member].initial)).collect_vec()];
            while states.len() <= LONGEST_PERIOD {
                let mut known = self.with(group.iter().copied().zip(states.last()?), bounds);
                let next = group
                    .iter()
                    .map(|member| bare(&self.variables[*member].next).mapped(&mut |term| known.apply(term)))
                    .collect_vec();
                if !next.iter().all(|word| self.is_invariant(&word.term) && word.term.depth() < 16) {
                    return None;
                }
                let is_same = |(a, b): (&Word, &Word)| (&a.term - &b.term).congruent(1 << a.bits).is_false();
                if let Some(start) = states.iter().position(|state| state.iter().zip(&next).all(is_same)) {
                    return Some(self.cycle(&states.iter().map(|state| &state[0]).collect_vec(), start, bounds));
                }
                states.push(next);
            }
            None
        })
    }

    /// Takes the values in order, and goes back to `start` after the last.
    fn cycle(&self, values: &[&Word], start: usize, bounds: &dyn Bounds) -> Word {
        let (lead, ring) = values.split_at(start);
        let turn = (&self.counter - start as i128).modulo(&(ring.len() as i128).into());
        let pick = |index: &Term, words: &[&Word], last: Word| {
            let cases = words.iter().enumerate().rev();
            cases.fold(last, |later, (at, word)| {
                Word::select(&index.at_most(&(at as i128).into()), word, &later, bounds)
            })
        };
        let stride = ring.get(1).map_or(0.into(), |second| &second.term - &ring[0].term);
        let is_even = ring.iter().tuple_windows().all(|(a, b)| &b.term - &a.term == stride);
        let in_ring = match is_even && !stride.mentions(Role::Base) && ring[0].bits > 1 {
            true => Word::new(ring[0].bits, &ring[0].term + &turn * stride),
            false => pick(&turn, &ring[..ring.len() - 1], ring[ring.len() - 1].clone()),
        };
        pick(&self.counter, lead, in_ring)
    }
}

fn bare(word: &Word) -> Word {
    Word { defined: Term::truth(true), facts: Term::truth(true), ..word.clone() }
}

impl Walker<'_> {
    /// `None` if no iteration is followed by another.
    pub fn recurrence(&mut self, repeat: &Loop, counter: &Term) -> Option<Recurrence> {
        let initial = self.variables(repeat);
        let mut variables = Vec::new();
        for initial in initial {
            let symbol = Term::variable(Role::Carried, self.fresh_id(), Word::symbol_range(initial.bits));
            let flag = Term::variable(Role::Carried, self.fresh_id(), Interval::unsigned(1));
            let is_never_poison = self.is_sound(&initial, &self.state.path.clone(), |_| false);
            variables.push(Variable { symbol, flag, next: initial.clone(), initial, is_never_poison });
        }
        loop {
            let presumed = variables.iter().filter(|it| it.is_never_poison).map(Variable::is_defined).collect_vec();
            self.presumed.extend(presumed.iter().map(|flag| (flag.clone(), false)));
            let continues = self.rehearse(repeat, counter, &mut variables);
            let relied_on = presumed.into_iter().filter(|flag| self.presumed.remove(flag) == Some(true)).collect_vec();
            if variables.iter().all(|it| it.is_never_poison || !relied_on.contains(&it.is_defined())) {
                return Some(Recurrence { counter: counter.clone(), variables, continues: continues? });
            }
        }
    }

    /// Whether the path rules poison out, given that `holds` picks out true conditions.
    fn is_sound(&self, word: &Word, path: &crate::summary::Path, holds: impl Fn(&Term) -> bool) -> bool {
        word.defined.conjuncts().iter().all(|promise| path.knows(promise) || holds(promise))
    }

    /// Walks one iteration from stand-ins, and leaves no trace but the variables' next values.
    fn rehearse(&mut self, repeat: &Loop, counter: &Term, variables: &mut [Variable]) -> Option<Stretch> {
        let (entry, mark, loops) = (self.state.clone(), self.mark(), self.summary.loops.len());
        let flags = (std::mem::replace(&mut self.is_dry, true), std::mem::replace(&mut self.is_in_step, false));
        self.set_variables(repeat, &variables.iter().map(Variable::stand_in).collect_vec());
        self.state.path = entry.path.then(Term::truth(true), Term::truth(true), Miss::Never);
        self.counters.push(counter.clone());
        self.forget(self.plan.region(repeat.label));
        self.counters.pop();
        let arrivals = self.iteration(repeat, counter.clone(), mark);

        let positions = repeat.parameters.iter().positions(|parameter| self.plan.needs(*parameter)).collect_vec();
        while let Some(index) = (0..positions.len()).find(|&index| {
            let holds = |promise: &Term| variables.iter().any(|it| it.is_never_poison && it.is_defined() == *promise);
            let is_sound = |arrival: &crate::summary::join::Arrival| {
                arrival.values[positions[index]]
                    .as_ref()
                    .is_none_or(|word| self.is_sound(word, &arrival.state.path, holds))
            };
            variables[index].is_never_poison && !arrivals.iter().all(is_sound)
        }) {
            variables[index].is_never_poison = false;
        }
        let continues =
            self.join(&entry, mark, arrivals, &repeat.parameters).then(|| self.state.path.since(&entry.path));
        variables.iter_mut().zip(self.variables(repeat)).for_each(|(variable, next)| variable.next = next);

        self.jumps.truncate(mark.jumps);
        self.summary.loops.truncate(loops);
        (self.state, self.halts, (self.is_dry, self.is_in_step)) = (entry, mark.halts, flags);
        self.set_variables(repeat, &variables.iter().map(|variable| variable.initial.clone()).collect_vec());
        continues
    }

    /// The most iterations that a thread starts, if following the variables shows that to be at most `limit`.
    pub fn trips(&mut self, repeat: &Loop, recurrence: &Recurrence, limit: usize) -> Option<usize> {
        let known = self.premises.and(self.state.path.guard());
        let knowledge = Knowledge::new(known.conjuncts()).unwrap_or_default();
        let (continues, group) = (recurrence.continues.both(), recurrence.ancestors(&recurrence.continues.test));
        let mut words = group.iter().map(|index| recurrence.variables[*index].initial.clone()).collect_vec();
        for trip in 0..limit {
            let mut now = recurrence.with(group.iter().copied().zip(&words), &knowledge);
            let goes_on = now.apply(&continues);
            if knowledge.simplify(&goes_on, &mut TermMap::default()).is_false() {
                let claim = format!("the loop at {} has at most {} iterations", repeat.location, trip + 1);
                self.summary.lemmas.push((claim, known.and(&goes_on)));
                return Some(trip + 1);
            }
            let next = |index: &usize| {
                let word = &recurrence.variables[*index].next;
                bare(word).provided(&word.defined).mapped(&mut |term| now.apply(term))
            };
            words = group.iter().map(next).collect();
            // Only this iteration's values of the other variables may be named in what is known of the next.
            if words.iter().any(|word| word.term.depth() > DEEPEST || !recurrence.is_invariant(&word.term)) {
                return None;
            }
            words
                .iter_mut()
                .filter(|word| !recurrence.is_invariant(&word.defined))
                .for_each(|word| word.defined = self.maybe_defined());
        }
        None
    }
}
