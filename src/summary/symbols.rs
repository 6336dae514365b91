//! The symbols that stand for what a summary does not work out, and what each of them means.

use super::walk::Walker;
use super::word::Word;
use crate::ir::{BufferId, Location, Value};
use crate::term::{Interval, Kind, Role, Roles, Symbol, Term, TermSet};

/// Ids below this are the indices of the model's values.
pub const FIRST_FRESH_ID: u64 = 1 << 40;
/// A function of more terms than this is of no use to the solver.
const MOST_OPERANDS: usize = 12;

#[derive(Clone, Debug)]
pub enum Meaning {
    Iteration(Location),
    Element(Location),
    /// How often the loop went round.
    Trips(Location),
    Variable(Value, Location),
    /// An uninterpreted operation, by name.
    Operation(String),
    Contents(BufferId),
}

/// What a buffer holds when the launch begins.
pub fn initial_contents(buffer: BufferId, bytes: u64, offset: &Term) -> Term {
    let id = ((buffer.index() as u64) << 8) | bytes;
    Term::apply(Symbol::new(Role::Load, id, Interval::signed(8 * bytes as u32)), std::slice::from_ref(offset))
}

/// The size of a buffer for which none is given.
pub fn extent(buffer: BufferId) -> Term {
    Term::variable(Role::Extent, buffer.index() as u64, Interval::unsigned(56))
}

/// The buffer and the size in bytes, of a symbol for initial contents.
pub fn loaded_from(symbol: Symbol) -> Option<(BufferId, u64)> {
    (symbol.role == Role::Load).then(|| (BufferId::new((symbol.id >> 8) as usize), symbol.id & 0xff))
}

/// The value of the model for which a symbol stands, if it is one that is arbitrary.
pub fn chosen_value(symbol: Symbol) -> Option<Value> {
    (symbol.role == Role::Choice && symbol.id < FIRST_FRESH_ID).then(|| Value::new(symbol.id as usize))
}

/// What may differ between the threads of one block that are in the same iteration.
pub const DIVERGENT: Roles = Roles::of(&[Role::ThreadId, Role::Choice]);

/// What varies from one thread or iteration to another.
pub const VARYING: Roles =
    Roles::of(&[Role::BlockId, Role::ThreadId, Role::Counter, Role::Choice, Role::Carried, Role::Probe]);

impl Walker<'_> {
    pub fn fresh_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }

    /// Any value, anew for each thread and execution.
    pub fn arbitrary(&self, value: Value) -> Word {
        let bits = self.kernel.type_of(value).bits();
        Word::of_symbol(bits, |range| {
            Term::apply(Symbol::new(Role::Choice, value.index() as u64, range), &self.counters)
        })
    }

    pub fn choice(&mut self, range: Interval) -> Term {
        Term::apply(Symbol::new(Role::Choice, self.fresh_id(), range), &self.counters)
    }

    /// A choice that is made anew in each iteration of a loop that the walk is not in.
    pub fn choice_each_time(&mut self, counter: &Term, range: Interval) -> Term {
        Term::apply(
            Symbol::new(Role::Choice, self.fresh_id(), range),
            &[&self.counters[..], std::slice::from_ref(counter)].concat(),
        )
    }

    /// Some value that is decided by `terms` over all the values that the symbols in `bound` take.
    ///
    /// Two threads that agree on everything else in `terms` agree on it, which is how uniformity survives.
    pub fn decided_by(&mut self, terms: &[Term], bound: &[Term], extra: &[Term], range: Interval) -> Term {
        let mut operands = Vec::new();
        let mut seen = TermSet::default();
        let is_decided = terms.iter().all(|term| collect_inputs(term, bound, &mut seen, &mut operands));
        if is_decided && operands.len() <= MOST_OPERANDS {
            operands.extend_from_slice(extra);
            Term::apply(Symbol::new(Role::Function, self.fresh_id(), range), &operands)
        } else {
            Term::apply(Symbol::new(Role::Choice, self.fresh_id(), range), &[&self.counters[..], extra].concat())
        }
    }

    pub fn explain(&mut self, term: &Term, meaning: impl FnOnce() -> Meaning) {
        if let Some(symbol) = term.symbol() {
            self.summary.meanings.entry((symbol.role, symbol.id)).or_insert_with(meaning);
        }
    }
}

/// Lists the largest varying atoms that are free of `bound`. False if a choice is made for each of its values.
fn collect_inputs(term: &Term, bound: &[Term], seen: &mut TermSet, inputs: &mut Vec<Term>) -> bool {
    if !term.mentions(VARYING) || bound.contains(term) || !seen.insert(term.clone()) {
        return true;
    }
    let is_atom = !matches!(term.kind(), Kind::Sum(_) | Kind::Product);
    if is_atom && !bound.iter().any(|symbol| term.contains(symbol)) {
        inputs.push(term.clone());
        return true;
    }
    term.role() != Some(Role::Choice)
        && term.operands().iter().all(|operand| collect_inputs(operand, bound, seen, inputs))
}
