//! Self-composition: each event of a question gets its own copy of a thread's symbols.
//!
//! One summary then speaks of any two threads, or of one thread twice, which is the two-thread reduction of GPUVerify.

use std::cell::RefCell;

use indexmap::IndexSet;

use super::{ProgramPoint, Summary, SummaryEvent};
use crate::ir::Scope;
use crate::launch::SymbolicLaunch;
use crate::model::Kernel;
use crate::question::{Approximation, Classified, Expr};
use crate::solve::{self, Effort};
use crate::term::{Instance, Interval, Quantity, Roles, Substitution, SymbolName, Term, TermMap};

/// A summary whose events are being given to threads.
pub struct Instantiation<'a> {
    pub kernel: &'a Kernel,
    pub launch: &'a SymbolicLaunch,
    pub summary: &'a Summary,
    /// For each thread but the first, what renames the symbols, with the terms that it has renamed.
    renamers: RefCell<Vec<Substitution>>,
    /// The parts of questions that a free variable stands for.
    unevaluated: RefCell<IndexSet<Expr>>,
    impossible: RefCell<TermMap<bool>>,
}

/// An event as one of the threads executes it.
#[derive(Clone, Copy)]
pub struct EventInstance<'a> {
    pub event: &'a SummaryEvent,
    pub thread: u8,
    pub of: &'a Instantiation<'a>,
}

impl<'a> Instantiation<'a> {
    pub fn new(kernel: &'a Kernel, launch: &'a SymbolicLaunch, summary: &'a Summary) -> Self {
        Self {
            kernel,
            launch,
            summary,
            renamers: RefCell::default(),
            unevaluated: RefCell::default(),
            impossible: RefCell::default(),
        }
    }

    /// For a part of a question that cannot be evaluated. The same part gets the same variable.
    pub fn variable_for(&self, part: Expr, range: Interval) -> Term {
        let (index, _) = self.unevaluated.borrow_mut().insert_full(part);
        Term::variable(SymbolName::Havoc(Quantity::Unevaluated(index as u32)), range)
    }

    /// Whether a short effort shows that the formula holds in no launch.
    pub(super) fn is_impossible(&self, formula: &Term) -> bool {
        *self.impossible.borrow_mut().entry(formula.clone()).or_insert_with(|| {
            solve::is_unsat(&self.launch.with_memory_facts(&formula.and(&self.launch.facts)), Effort::ShortSmt)
        })
    }

    /// A term of the summary, as this thread has it.
    pub fn in_thread(&self, thread: u8, term: &Term) -> Term {
        let Some(index) = usize::from(thread).checked_sub(1) else { return term.clone() };
        let mut renamers = self.renamers.borrow_mut();
        for next in renamers.len()..=index {
            renamers.push(Substitution::renaming(Roles::PER_THREAD, Instance::Event(next as u8 + 1)));
        }
        renamers[index].apply(term)
    }
}

impl EventInstance<'_> {
    pub fn own(self, term: &Term) -> Term {
        self.of.in_thread(self.thread, term)
    }

    /// That each of this thread's terms equals the other thread's.
    pub fn agrees<'t>(
        self,
        own: impl IntoIterator<Item = &'t Term>,
        other: Self,
        theirs: impl IntoIterator<Item = &'t Term>,
    ) -> Term {
        Term::all(own.into_iter().zip(theirs).map(|(own, theirs)| self.own(own).equals(&other.own(theirs))))
    }

    pub fn together(self, scope: Scope, other: Self) -> Term {
        let key = self.of.launch.group_key(scope);
        self.agrees(&key, other, &key)
    }

    /// Where a block is one program, the elements of one store count as different threads.
    pub fn same_thread(self, other: Self, approximation: Approximation) -> Term {
        let stores_element =
            |it: Self| it.event.element.is_some() && it.event.direction().is_some_and(|it| it.writes());
        let together = self.together(Scope::Thread, other);
        if !(self.of.kernel.interface.launch.programs && stores_element(self) && stores_element(other)) {
            return together;
        }
        let same_element = match self.event.is_hull || other.event.is_hull {
            true => approximation.unknown(),
            false => self.agrees(&self.event.element, other, &other.event.element),
        };
        together.and(&self.same_instance(other, !approximation).implies(&same_element))
    }

    /// The same site, in the same iteration of every loop around it.
    pub fn same_instance(self, other: Self, approximation: Approximation) -> Term {
        if self.event.is_hull || other.event.is_hull {
            return approximation.unknown();
        }
        if self.event.site != other.event.site {
            return Term::truth(false);
        }
        self.agrees(&self.event.iterations, other, &other.event.iterations)
    }

    /// A condition under which this event comes before a point of the other thread, if the two ran in lock step.
    ///
    /// `iterations` stand for the point's counters.
    pub(super) fn precedes(self, other: Self, point: &ProgramPoint, iterations: &[Term]) -> Term {
        let Some(own) = &self.event.point else { return Term::truth(false) };
        let shared_loops = own.counters.iter().zip(&point.counters).take_while(|(own, theirs)| own == theirs).count();
        let pairs = own.counters.iter().zip(iterations).take(shared_loops);
        let pairs = pairs.map(|(own, theirs)| (self.own(own), other.own(theirs)));
        is_earlier(pairs, own.positions.end() < point.positions.start())
    }
}

/// Lexicographic order on pairs of iterations, outermost first. `by_position` decides within one iteration.
pub(super) fn is_earlier(iterations: impl DoubleEndedIterator<Item = (Term, Term)>, by_position: bool) -> Term {
    iterations.rev().fold(Term::truth(by_position), |in_same, (own, theirs)| {
        own.at_most(&theirs).and(&own.below(&theirs).or(&in_same))
    })
}
