//! What one iteration does to a loop's variables: its transfer function.

use itertools::Itertools;

use super::{ITERATIONS, LoopEntry};
use crate::ir::{Sign, Value};
use crate::solve::FactBase;
use crate::summary::path::PathSegment;
use crate::summary::sink::Sink;
use crate::summary::values::{Valuation, Word};
use crate::term::{Bounds, Interval, Quantity, Role, Serial, Substitution, SymbolName, Term, TermMap};

/// Following a recurrence further than this, step by step, is not going to end well.
const DEEPEST: u32 = 160;

pub struct Recurrence {
    pub counter: Term,
    pub variables: Vec<LoopVariable>,
    /// The way to the next iteration.
    pub continues: PathSegment,
    /// It holds of an iteration that goes on, since a run with poison in an address does not count.
    pub addresses_are_defined: Term,
}

/// A needed parameter of the loop, or a ghost counter.
pub struct LoopVariable {
    /// `None` for a ghost counter.
    pub parameter: Option<Value>,
    /// Stands for its value at the start of an iteration.
    pub(super) symbol: Term,
    /// Stands for that value's being no poison.
    flag: Term,
    pub initial: Word,
    pub next: Word,
    pub is_never_poison: bool,
}

impl LoopVariable {
    /// Its next value is yet to be found.
    pub fn new(parameter: Option<Value>, initial: Word, is_never_poison: bool, values: &mut Valuation) -> Self {
        let symbol = Term::variable(SymbolName::Carried(values.serial()), Word::symbol_range(initial.bits));
        let flag = Term::variable(SymbolName::Carried(values.serial()), Interval::unsigned(1));
        Self { parameter, symbol, flag, next: initial.clone(), initial, is_never_poison }
    }

    pub fn stand_in(&self) -> Word {
        Word::of_symbol(self.initial.bits, |_| self.symbol.clone()).defined_if(&self.is_defined())
    }

    pub fn is_defined(&self) -> Term {
        (&self.flag - 1).non_negative()
    }

    /// Whether the word's bits depend on this variable's being poison, as after a `freeze`.
    pub(super) fn decides_by_poison(&self, word: &Word) -> bool {
        word.term.contains(&self.flag)
    }

    /// Whether it stays poison once it is.
    pub(super) fn is_strict(&self) -> bool {
        self.next.defined.conjuncts().contains(&self.is_defined())
    }

    /// What an iteration adds, modulo the width.
    pub(super) fn step(&self) -> Term {
        (&self.next.term - &self.symbol).congruent(1 << self.initial.bits)
    }

    /// A sign in which the next value is exact, and is poison if this one is; and this one read so.
    pub(super) fn promise(&self, bounds: &dyn Bounds) -> Option<(Sign, Term)> {
        let is_strict = self.is_never_poison || self.is_strict();
        let signs = [Sign::Signed, Sign::Unsigned].into_iter().filter(|sign| is_strict && self.next.is_exact(*sign));
        let readings = signs.map(|sign| (sign, self.stand_in().read(sign, bounds)));
        readings
            .into_iter()
            .find(|(_, reading)| reading.monomials().any(|(part, _)| self.next.term.coefficient(part) != 0))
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
    fn bound_symbols(&self) -> Vec<Term> {
        let stand_ins = self.variables.iter().flat_map(|variable| [variable.symbol.clone(), variable.flag.clone()]);
        stand_ins.chain([self.counter.clone()]).collect()
    }

    pub(super) fn is_invariant(&self, term: &Term) -> bool {
        self.inputs(term).is_empty() && !term.contains(&self.counter)
    }

    /// The variables that occur in a term.
    pub(super) fn inputs(&self, term: &Term) -> Vec<usize> {
        let symbols = term.symbols(Role::Carried);
        self.variables.iter().positions(|it| symbols.contains(&it.symbol) || symbols.contains(&it.flag)).collect()
    }

    /// The variables on which a term depends, over any number of iterations.
    pub(super) fn ancestors(&self, term: &Term) -> Vec<usize> {
        let mut found = self.inputs(term);
        let mut done = 0;
        while let Some(&index) = found.get(done) {
            let more = self.inputs(&self.variables[index].next.term);
            found = found.into_iter().chain(more).unique().collect();
            done += 1;
        }
        found
    }

    /// Puts in the values of some variables.
    pub(super) fn with_values<'a>(
        &self,
        words: impl IntoIterator<Item = (usize, &'a Word)>,
        bounds: &dyn Bounds,
    ) -> Substitution {
        Substitution::of(words.into_iter().flat_map(|(index, word)| {
            let variable = &self.variables[index];
            [(variable.symbol.clone(), word.canonical(bounds)), (variable.flag.clone(), word.defined.clone())]
        }))
    }

    /// A symbol that is some function of `extra`, and of all that decides how `term` evolves.
    pub(super) fn function_of_history(
        &self,
        values: &mut Valuation,
        term: &Term,
        extra: &[Term],
        range: Interval,
        quantity: impl FnOnce(Serial) -> Quantity,
    ) -> Term {
        let ancestors = self.ancestors(term).into_iter().map(|index| &self.variables[index]);
        let mut terms = ancestors.flat_map(|it| [it.initial.term.clone(), it.next.term.clone()]).collect_vec();
        terms.push(term.clone());
        // A function cannot tell when a `freeze` meets poison.
        if self.variables.iter().any(|variable| terms.iter().any(|term| term.contains(&variable.flag))) {
            terms.push(values.in_iteration(&self.counter, |values| values.havoc(ITERATIONS)));
        }
        values.uninterpreted_function_of(&terms, &self.bound_symbols(), extra, range, quantity)
    }
}

impl LoopEntry<'_> {
    /// The most iterations that a thread starts, if following the variables shows that to be at most `limit`.
    pub fn most_trips(&self, limit: usize, values: &mut Valuation, sink: &mut Sink) -> Option<usize> {
        let recurrence = self.recurrence;
        let facts = FactBase::of(&self.known);
        let continues = recurrence.continues.whole();
        let deciding = recurrence.ancestors(&recurrence.continues.test);
        let mut words = deciding.iter().map(|index| recurrence.variables[*index].initial.clone()).collect_vec();
        for trips in 1..=limit {
            let mut now = recurrence.with_values(deciding.iter().copied().zip(&words), &facts);
            let goes_on = now.apply(&continues);
            if facts.simplify(&goes_on, &mut TermMap::default()).is_false() {
                let claim = format!("the loop at {} has at most {trips} iterations", self.repeat.location);
                sink.proved(claim, self.known.and(&goes_on));
                return Some(trips);
            }
            let next = |index: &usize| {
                let word = &recurrence.variables[*index].next;
                word.bare().defined_if(&word.defined).mapped(&mut |term| now.apply(term))
            };
            words = deciding.iter().map(next).collect();
            // Only this iteration's values of the other variables may be named in what is known of the next.
            if words.iter().any(|word| word.term.depth() > DEEPEST || !recurrence.is_invariant(&word.term)) {
                return None;
            }
            for word in words.iter_mut().filter(|word| !recurrence.is_invariant(&word.defined)) {
                word.defined = values.maybe_defined();
            }
        }
        None
    }
}
