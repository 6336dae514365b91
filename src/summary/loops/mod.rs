//! What holds at the head of a loop, in an arbitrary iteration.
//!
//! The executor runs the body once on stand-ins, which gives a [`Recurrence`]. `closed_forms` solves it where it can,
//! and `abstraction` puts symbols for the rest. `candidates` guesses invariants, and `houdini` keeps those that are
//! inductive. `history` adds what having got through the earlier iterations says. Start at [`LoopHead::find`].

mod abstraction;
mod candidates;
mod closed_forms;
mod history;
mod houdini;
mod recurrence;

pub use recurrence::{LoopVariable, Recurrence};

use self::abstraction::Abstraction;
use super::Invariants;
use super::sink::Sink;
use super::values::{Valuation, Word};
use crate::model::Loop;
use crate::term::{Interval, Quantity, Substitution, SymbolName, Term};

/// No run makes this many iterations of a loop.
pub const ITERATIONS: Interval = Interval { low: 0, high: 1 << 62 };

pub struct LoopHead {
    /// The loop's counter, with a narrower range where one is known.
    pub counter: Term,
    /// The value of each variable of the recurrence.
    pub words: Vec<Word>,
    pub facts: Term,
    /// The iteration in which the loop is left.
    pub last: Term,
}

/// A loop that is being reasoned about.
pub struct LoopEntry<'a> {
    pub repeat: &'a Loop,
    pub recurrence: &'a Recurrence,
    /// The premises and the path condition at its start.
    pub known: Term,
}

impl LoopEntry<'_> {
    fn counter(&self) -> &Term {
        &self.recurrence.counter
    }

    /// A term about one iteration, said of another.
    fn at(&self, iteration: &Term, term: &Term) -> Term {
        term.substitute(self.counter(), iteration)
    }

    /// What is known at its start, the facts of its variables included.
    fn assumptions(&self) -> Term {
        let defined = self.recurrence.variables.iter().filter(|variable| variable.is_never_poison);
        Term::all(defined.map(|variable| &variable.initial.facts).chain([&self.known]).cloned())
    }
}

impl LoopHead {
    pub fn find(entry: &LoopEntry, effort: Invariants, values: &mut Valuation, sink: &mut Sink) -> Self {
        let mut head = Abstraction::of(entry, values);
        let mut iterations = ITERATIONS;
        if effort != Invariants::Skipped {
            let candidates = candidates::guess(entry, &head, values.bounds());
            let mut history = history::of_earlier_iterations(entry, &head, values.bounds(), sink);
            let invariants = houdini::prove(entry, &head, &history, candidates, effort, values.bounds(), sink);
            if head.adopt(entry.recurrence, invariants) {
                history = history::of_earlier_iterations(entry, &head, values.bounds(), sink);
            }
            head.facts.push(history);
            candidates::rooms(entry, &head, values.bounds()).into_iter().for_each(|room| sink.room(room));
            iterations = history::range_of_counter(entry, &head, sink);
        }
        let label = entry.repeat.label;
        let last =
            entry.recurrence.function_of_history(values, &entry.recurrence.continues.test, &[], iterations, |it| {
                Quantity::LastIteration(label, it)
            });
        let counter = Term::variable(SymbolName::Iteration(label), iterations);
        let mut narrower = Substitution::of([(entry.counter().clone(), counter.clone())]);
        let words = head.words.iter().map(|word| word.mapped(&mut |term| narrower.apply(term))).collect();
        Self { facts: narrower.apply(&Term::all(head.facts)), words, last, counter }
    }
}
