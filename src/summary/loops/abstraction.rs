//! Gives every variable of a loop a value at its head: a closed form, or else a symbol with what is known of it.

use super::houdini::Candidate;
use super::{ITERATIONS, LoopEntry, LoopVariable, Recurrence};
use crate::ir::{BufferId, Sign, Value};
use crate::summary::values::{Exactness, Valuation, Word, base, range_of};
use crate::term::{Bounds, Interval, Quantity, Role, Term};

#[derive(Default)]
pub(super) struct Abstraction {
    /// For each variable.
    pub words: Vec<Word>,
    /// Each variable with its form, in the order in which they were found.
    pub forms: Vec<(usize, Form)>,
    /// What is known of every iteration.
    pub facts: Vec<Term>,
    /// For variables with no closed form: what their symbols are in the next iteration.
    pub links: Vec<Term>,
    /// For variables that may be poison, the condition that stands for their not being so.
    pub poison_flags: Vec<(usize, Term)>,
}

pub(super) enum Form {
    Closed,
    /// Its first value plus the sum of its steps, which is this now and `next` an iteration on.
    Accumulator {
        growth: Term,
        next: Term,
    },
    /// The base of one of some buffers, plus any offset.
    Pointer,
    Opaque(Term),
}

struct Abstractor<'s, 'a> {
    entry: &'s LoopEntry<'s>,
    values: &'s mut Valuation<'a>,
    head: Abstraction,
}

impl Abstraction {
    /// A closed form may name those found before it. Where there is none, a variable on a cycle is abstracted first.
    pub fn of(entry: &LoopEntry, values: &mut Valuation) -> Self {
        let recurrence = entry.recurrence;
        let mut abstractor = Abstractor { entry, values, head: Self::default() };
        let mut solved: Vec<Option<Word>> = vec![None; recurrence.variables.len()];
        while let Some(first) = solved.iter().position(Option::is_none) {
            let mut open = (first..solved.len()).filter(|index| solved[*index].is_none());
            let bounds = abstractor.values.bounds();
            let closed = open.clone().find_map(|index| Some((index, recurrence.closed_form(index, &solved, bounds)?)));
            let (index, (word, form)) =
                closed.map(|(index, word)| (index, (word, Form::Closed))).unwrap_or_else(|| {
                    let is_cyclic =
                        |index: &usize| recurrence.ancestors(&recurrence.variables[*index].next.term).contains(index);
                    let index = open.find(is_cyclic).unwrap_or(first);
                    (index, abstractor.symbolic(&recurrence.variables[index]))
                });
            abstractor.head.forms.push((index, form));
            solved[index] = Some(abstractor.with_poison(index, word));
        }
        Self { words: solved.into_iter().flatten().collect(), ..abstractor.head }
    }

    /// The variables that these candidates claim never to be poison, each with its flag.
    pub fn never_poison<'c>(&'c self, candidates: &'c [Candidate]) -> impl Iterator<Item = &'c (usize, Term)> {
        self.poison_flags.iter().filter(|(_, flag)| candidates.iter().any(|candidate| candidate.claim.now == *flag))
    }

    /// Takes in candidates that have been proved. Says whether a variable's value became simpler.
    pub fn adopt(&mut self, recurrence: &Recurrence, invariants: Vec<Candidate>) -> bool {
        let never_poison: Vec<_> = self.never_poison(&invariants).cloned().collect();
        let is_simpler = !never_poison.is_empty() || invariants.iter().any(|it| it.exact_value.is_some());
        for invariant in invariants {
            invariant.assume(recurrence, &mut self.words, &mut self.facts);
            if let (Some(index), Some((sign, value))) = (invariant.variable, invariant.exact_value) {
                let word = &mut self.words[index];
                if word.exact == Exactness::NEITHER || word.exact[sign] || word.term == value {
                    word.exact[sign] = true;
                    word.term = value;
                }
            }
        }
        for (index, flag) in never_poison {
            let defined = std::mem::replace(&mut self.words[index].defined, Term::truth(true));
            self.facts.retain(|fact| *fact != flag);
            self.facts.extend(defined.conjuncts().iter().filter(|fact| **fact != flag).cloned());
        }
        is_simpler
    }
}

impl Abstractor<'_, '_> {
    /// What a form promises is a fact if the variable is never poison. Otherwise a new flag stands for that.
    fn with_poison(&mut self, index: usize, mut word: Word) -> Word {
        let variable = &self.entry.recurrence.variables[index];
        if variable.is_never_poison {
            self.head.facts.push(std::mem::replace(&mut word.defined, Term::truth(true)));
            return word.with_fact(&variable.initial.facts);
        }
        let flag = self.values.in_iteration(self.entry.counter(), Valuation::maybe_defined);
        self.head.poison_flags.push((index, flag.clone()));
        let from_start = if variable.is_strict() { variable.initial.defined.clone() } else { Term::truth(true) };
        // The facts of a word are void where it is poison, and a later value may be defined although the first is not.
        let facts = variable.initial.defined.implies(&variable.initial.facts);
        word.defined_if(&flag).defined_if(&from_start).with_fact(&facts)
    }

    fn symbolic(&mut self, variable: &LoopVariable) -> (Word, Form) {
        let points_to = &self.values.analysis().points_to;
        let buffers = variable.parameter.and_then(|parameter| points_to.at(parameter).buffers()).unwrap_or_default();
        let accumulator = (buffers.len() < 2).then(|| self.accumulator(variable)).flatten();
        accumulator
            .unwrap_or_else(|| if buffers.is_empty() { self.opaque(variable) } else { self.pointer(variable, buffers) })
    }

    /// A symbol that evolves as the variable does.
    fn symbol(&mut self, variable: &LoopVariable, parameter: Option<Value>, range: Interval) -> Term {
        let quantity = |serial| parameter.map_or(Quantity::Fresh(serial), |it| Quantity::LoopVariable(it, serial));
        let counter = std::slice::from_ref(self.entry.counter());
        self.entry.recurrence.function_of_history(self.values, &variable.symbol, counter, range, quantity)
    }

    /// Claim: a variable to which each iteration adds between `low` and `high` is its first value plus a sum that lies
    /// between `counter*low` and `counter*high`. Side condition: the step moves no pointer to another buffer.
    fn accumulator(&mut self, variable: &LoopVariable) -> Option<(Word, Form)> {
        let counter = self.entry.counter();
        let bits = variable.initial.bits;
        let promise = variable.promise(self.values.bounds());
        let step = promise.as_ref().map_or_else(|| variable.step(), |(_, reading)| &variable.next.term - reading);
        let is_own_value =
            |atom: &Term| *atom == variable.symbol || atom.modulus().is_some() && atom.contains(&variable.symbol);
        let unit = step.known_divisor().max(1);
        let steps = self.values.bounds().range(&step.divide_coefficients(unit));
        if bits == 1
            || step.atoms().any(is_own_value)
            || step.mentions(Role::Base)
            || !Interval::signed(bits.min(60)).covers(steps)
        {
            return None;
        }
        let sum = self.symbol(variable, variable.parameter, steps.hull(Interval::point(0)) * ITERATIONS);
        let next = &sum + step.divide_coefficients(unit);
        self.head.facts.extend([(counter * steps.low).at_most(&sum), sum.at_most(&(counter * steps.high))]);
        self.head.links.push(self.entry.at(&(counter + 1), &sum).equals(&next));
        let growth = &sum * unit;
        let word = match promise {
            Some((sign, _)) => promised(sign, variable, &growth, self.values.bounds()),
            None => Word::new(bits, &variable.initial.term + &growth),
        };
        Some((word, Form::Accumulator { growth, next: next * unit }))
    }

    fn pointer(&mut self, variable: &LoopVariable, buffers: &[BufferId]) -> (Word, Form) {
        let bits = variable.initial.bits;
        let offset = self.symbol(variable, variable.parameter, Word::symbol_range(bits));
        let which = self.symbol(variable, None, Interval::new(0, buffers.len() as i128 - 1));
        let interface = self.values.interface();
        let chosen = buffers.iter().zip(0..).skip(1).fold(base(interface, buffers[0]), |other, (buffer, index)| {
            which.equals(&index.into()).select(&base(interface, *buffer), &other)
        });
        (Word::new(bits, chosen + offset), Form::Pointer)
    }

    fn opaque(&mut self, variable: &LoopVariable) -> (Word, Form) {
        let counter = self.entry.counter();
        let bits = variable.initial.bits;
        let symbol = self.symbol(variable, variable.parameter, Word::symbol_range(bits));
        let [initial, next] = [&variable.initial, &variable.next].map(|word| word.canonical(self.values.bounds()));
        self.head.facts.push(counter.is_zero().implies(&symbol.equals(&initial)).or(&!&variable.initial.defined));
        self.head.links.push(variable.next.defined.implies(&self.entry.at(&(counter + 1), &symbol).equals(&next)));
        (Word::of_symbol(bits, |_| symbol.clone()), Form::Opaque(symbol))
    }
}

/// A variable that has grown by steps which are poison if they wrap in this sign.
fn promised(sign: Sign, variable: &LoopVariable, growth: &Term, bounds: &dyn Bounds) -> Word {
    let bits = variable.initial.bits;
    let value = variable.initial.read(sign, bounds) + growth;
    let in_range = value.lies_in(range_of(sign, bits), bounds);
    Word::exactly(sign, bits, value).defined_if(&in_range)
}
