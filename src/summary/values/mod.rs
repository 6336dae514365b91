//! The symbolic store: a [`Word`] for each value of the model, and the symbols for what is not worked out.
//!
//! Values are in SSA form, so the store is the same on every path.

mod address;
pub mod arithmetic;
mod ballots;
mod collective;
mod float_ranges;
mod floats;
mod null;
mod operations;
mod word;

use std::collections::BTreeSet;

pub use address::{ResolvedAccess, ResolvedAddress, alias_facts, base, placed_base};
use collective::LaneSet;
pub use collective::{Lockstep, peer};
use indexmap::IndexSet;
pub use null::null_facts;
pub use word::{Exactness, Word, range_of};

use super::memory::{Hindsight, LateFact, Versions};
use super::{Lemma, LemmaSet, Loads, Precision, Reliance, Summary};
use crate::analysis::Analysis;
use crate::ir::{BufferId, Interface, Op, Sign, SyncKind, Value};
use crate::launch::{SymbolicLaunch, ThreadIds};
use crate::model::Kernel;
use crate::solve::FactBase;
use crate::term::{
    Interval, Quantity, Role, Roles, Serial, Substitution, SymbolName, Term, TermKind, TermMap, TermSet,
};

/// A function of more terms than this is of no use to the solver.
const MOST_OPERANDS: usize = 12;

/// What may differ between the threads of one block that are in the same iteration.
pub const DIVERGENT: Roles = Roles::of(&[Role::ThreadId, Role::Havoc]);

/// What varies from one thread or iteration to another.
pub const VARYING: Roles =
    Roles::of(&[Role::BlockId, Role::ThreadId, Role::Counter, Role::Havoc, Role::Carried, Role::Universal]);

/// The size of a buffer for which none is given.
pub fn extent(buffer: BufferId) -> Term {
    Term::variable(SymbolName::Extent(buffer), Interval::unsigned(56))
}

pub struct Valuation<'a> {
    kernel: &'a Kernel,
    launch: &'a SymbolicLaunch,
    analysis: &'a Analysis,
    precision: Precision,
    /// What holds in every thread, everywhere.
    premises: Term,
    bounds: FactBase,
    /// `None` for a value that is not needed, or not yet defined.
    words: Vec<Option<Word>>,
    sizes: Vec<Option<Term>>,
    /// Those of the enclosing loops, and then the element of an enclosing `each`.
    counters: Vec<Term>,
    serials: usize,
    /// Each operation that is not interpreted, with the widths of its operands.
    operations: IndexSet<(Op, Vec<u32>)>,
    /// Conditions that say a loop variable is no poison, each with whether a `freeze` relied on it.
    presumed: TermMap<bool>,
    /// The lanes that are in the result of each ballot.
    ballots: TermMap<LaneSet>,
    /// The thread's own bit of each ballot, as a condition.
    votes: TermMap<Term>,
    pub hindsight: Hindsight,
    pub versions: Versions,
    reliances: BTreeSet<Reliance>,
    lemmas: LemmaSet,
}

impl<'a> Valuation<'a> {
    pub fn new(kernel: &'a Kernel, launch: &'a SymbolicLaunch, analysis: &'a Analysis, precision: Precision) -> Self {
        let premises = launch.premises();
        Self {
            kernel,
            launch,
            analysis,
            precision,
            bounds: FactBase::of(&premises),
            premises,
            words: vec![None; kernel.values.len()],
            sizes: launch.sizes.clone(),
            counters: Vec::new(),
            serials: 0,
            operations: IndexSet::new(),
            presumed: TermMap::default(),
            ballots: TermMap::default(),
            votes: TermMap::default(),
            hindsight: Hindsight::default(),
            versions: Versions::default(),
            reliances: BTreeSet::new(),
            lemmas: LemmaSet::NONE,
        }
    }

    /// Hands over what it has gathered.
    pub fn complete(mut self, summary: &mut Summary) {
        let synchronisation = &self.analysis.effects.whole.synchronisation;
        summary.is_in_lock_step =
            !synchronisation.contains(&SyncKind::Mbarrier) && !self.analysis.uses.has_counted_barriers;
        if self.precision.loads == Loads::Traced && summary.is_in_lock_step {
            summary.last_version = Some(self.new_version());
            self.versions.place(summary.events.len());
            summary.versions = self.versions.points;
        }
        summary.sizes = self.sizes;
        summary.operations = self.operations.into_iter().map(|(op, _)| op).collect();
        summary.reliances = self.reliances;
        summary.lemmas = self.lemmas;
    }

    pub fn kernel(&self) -> &'a Kernel {
        self.kernel
    }

    pub fn interface(&self) -> &'a Interface {
        &self.kernel.interface
    }

    pub fn launch(&self) -> &'a SymbolicLaunch {
        self.launch
    }

    pub fn analysis(&self) -> &'a Analysis {
        self.analysis
    }

    pub fn precision(&self) -> Precision {
        self.precision
    }

    pub fn premises(&self) -> &Term {
        &self.premises
    }

    /// What the premises say. They hold on every path, and so does whatever is simplified by them.
    pub fn bounds(&self) -> &FactBase {
        &self.bounds
    }

    pub fn rely_on(&mut self, reliance: Reliance) {
        self.reliances.insert(reliance);
    }

    pub fn use_lemma(&mut self, lemma: Lemma) {
        self.lemmas = self.lemmas | lemma.with_prerequisites();
    }

    pub fn needs(&self, value: Value) -> bool {
        self.analysis.relevance.needs(value)
    }

    pub fn word(&self, value: Value) -> Word {
        self.tracked(value).unwrap_or_else(|| self.arbitrary(value))
    }

    pub fn tracked(&self, value: Value) -> Option<Word> {
        self.words[value.index()].clone()
    }

    /// The value, read as signed. A truth value is 0 or 1.
    pub fn number(&self, value: Value) -> Term {
        self.word(value).canonical(&self.bounds)
    }

    pub fn bind(&mut self, value: Value, word: Word) {
        if self.needs(value) {
            self.words[value.index()] = Some(word);
        }
    }

    /// In bytes, where it is known.
    pub fn size_of(&self, buffer: BufferId) -> Option<&Term> {
        self.sizes[buffer.index()].as_ref()
    }

    /// It holds on every path, unless the user has given one.
    pub fn give_size(&mut self, buffer: BufferId, bytes: Value) {
        let size = self.word(bytes).read(Sign::Signed, &self.bounds);
        if !size.mentions(VARYING) {
            self.sizes[buffer.index()].get_or_insert(size);
        }
    }

    pub fn counters(&self) -> &[Term] {
        &self.counters
    }

    /// From now until [`Self::leave_iteration`], each havoc is made anew for each value of the counter.
    pub fn enter_iteration(&mut self, counter: Term) {
        self.counters.push(counter);
    }

    pub fn leave_iteration(&mut self) {
        self.counters.pop();
    }

    pub fn in_iteration<R>(&mut self, counter: &Term, task: impl FnOnce(&mut Self) -> R) -> R {
        self.enter_iteration(counter.clone());
        let result = task(self);
        self.leave_iteration();
        result
    }

    pub fn serial(&mut self) -> Serial {
        self.serials += 1;
        Serial::new(self.serials)
    }

    /// A version of memory that begins here.
    pub fn new_version(&mut self) -> Serial {
        let version = self.serial();
        if self.precision.loads == Loads::Traced {
            self.versions.begin(version, &self.counters);
        }
        version
    }

    /// Any value, anew for each thread and execution.
    pub fn arbitrary(&self, value: Value) -> Word {
        let name = SymbolName::Havoc(Quantity::Value(value));
        Word::of_symbol(self.kernel.type_of(value).bits(), |range| Term::function(name, range, &self.counters))
    }

    pub fn havoc(&mut self, range: Interval) -> Term {
        Term::function(SymbolName::Havoc(Quantity::Fresh(self.serial())), range, &self.counters)
    }

    /// Stands for a number that is known only once all of the kernel has been seen.
    pub fn late(&mut self, fact: LateFact, range: Interval) -> Term {
        let symbol = Term::variable(SymbolName::Function(Quantity::Hindsight(self.serial())), range);
        self.hindsight.symbol_for(fact, symbol)
    }

    /// Gives a term as the thread of this block with these ids has it, in the same iterations. No stand-in for a loop
    /// variable may be in the term.
    pub fn in_thread(&self, tid: [Term; 3]) -> Substitution {
        let ThreadIds { tid: own, bid } = self.launch.ids.clone();
        Substitution::new(DIVERGENT, move |symbol| match symbol.name()? {
            SymbolName::Havoc(quantity) => {
                let operands = [symbol.operands(), &bid, &tid].concat();
                Some(Term::function(SymbolName::OfThread(quantity), symbol.range(), &operands))
            }
            _ => own.iter().position(|id| id == symbol).map(|axis| tid[axis].clone()),
        })
    }

    /// Puts a havoc in the place of each counter, so that a term speaks of some other iteration.
    pub fn other_iterations(&mut self, counters: &[Term]) -> Substitution {
        let symbolic = counters.iter().filter(|counter| counter.constant().is_none());
        Substitution::of(symbolic.map(|counter| (counter.clone(), self.havoc(counter.range()))).collect::<Vec<_>>())
    }

    /// A symbol for some value that `terms` decide, over all the values that the symbols in `bound` take.
    ///
    /// Claim: it is a function of `extra` and of whatever else varies in `terms`, so two threads that agree on those
    /// agree on it. That is how uniformity survives a loop. Side condition: no havoc in `terms` is made anew for each
    /// value of a bound symbol; otherwise the result is a havoc too.
    pub fn uninterpreted_function_of(
        &mut self,
        terms: &[Term],
        bound: &[Term],
        extra: &[Term],
        range: Interval,
        quantity: impl FnOnce(Serial) -> Quantity,
    ) -> Term {
        let quantity = quantity(self.serial());
        let mut inputs = Vec::new();
        let mut seen = TermSet::default();
        let is_decided = terms.iter().all(|term| collect_inputs(term, bound, &mut seen, &mut inputs));
        if is_decided && inputs.len() <= MOST_OPERANDS {
            Term::function(SymbolName::Function(quantity), range, &[&inputs, extra].concat())
        } else {
            Term::function(SymbolName::Havoc(quantity), range, &[&self.counters, extra].concat())
        }
    }

    /// Lets `freeze` take these conditions, each of which says that a loop variable is no poison, to be true.
    pub fn presume(&mut self, conditions: &[Term]) {
        self.presumed.extend(conditions.iter().map(|condition| (condition.clone(), false)));
    }

    /// Ends that, and gives those that a `freeze` relied on.
    pub fn stop_presuming(&mut self, conditions: Vec<Term>) -> Vec<Term> {
        conditions.into_iter().filter(|condition| self.presumed.remove(condition) == Some(true)).collect()
    }
}

/// Lists the largest varying atoms that are free of `bound`. False if a havoc is made for each of its values.
fn collect_inputs(term: &Term, bound: &[Term], seen: &mut TermSet, inputs: &mut Vec<Term>) -> bool {
    if !term.mentions(VARYING) || bound.contains(term) || !seen.insert(term.clone()) {
        return true;
    }
    let is_atom = !matches!(term.kind(), TermKind::Sum(_) | TermKind::Product);
    if is_atom && !bound.iter().any(|symbol| term.contains(symbol)) {
        inputs.push(term.clone());
        return true;
    }
    term.role() != Some(Role::Havoc)
        && term.operands().iter().all(|operand| collect_inputs(operand, bound, seen, inputs))
}
