//! The launches and inputs in question, as terms: sizes, parameters, and one thread's ids.

use smallvec::SmallVec;

use super::definitions::ParameterDefinition;
use super::memory::{KnownMemory, variable};
use super::{Geometry, ThreadIds};
use crate::analysis::Overlaps;
use crate::ir::{BufferId, Builtin, Interface, ParameterId, Scope};
use crate::question::{Approximation, Environment, Expr, Field, Relation, Table, Vocabulary, evaluate};
use crate::term::{SymbolName, Term};

#[derive(Clone)]
pub struct SymbolicLaunch {
    pub geometry: Geometry<Term>,
    pub ids: ThreadIds<Term>,
    /// Read as signed, but a truth value as 0 or 1. For a pointer it is 1 if that is null, and otherwise 0.
    pub parameters: Vec<Term>,
    pub(super) definitions: Vec<ParameterDefinition>,
    /// For each buffer, the size in bytes that the input or the user gives.
    pub sizes: Vec<Option<Term>>,
    /// What holds of the sizes, the parameters and single elements of memory.
    pub facts: Term,
    pub(super) memory: KnownMemory,
    pub overlaps: Overlaps,
    pub is_from_host: bool,
    /// A block barrier does not wait for threads that have ended.
    pub allows_exits: bool,
    /// Some thread of each of these launches breaks a promise of the kernel, so that no run counts.
    pub breaks_promise: bool,
    /// No memory was found that satisfies the facts, though they were not seen to contradict each other.
    pub may_lack_memory: bool,
}

impl SymbolicLaunch {
    /// Each id of the thread, with the size that it stays below.
    pub fn ids_with_sizes(&self) -> impl Iterator<Item = (&Term, &Term)> + Clone {
        self.ids.tid.iter().zip(&self.geometry.block).chain(self.ids.bid.iter().zip(&self.geometry.grid))
    }

    /// What holds of a thread's ids.
    pub fn id_facts(&self) -> Term {
        Term::all(self.ids_with_sizes().map(|(id, size)| id.below(size)))
    }

    /// What holds in every thread, everywhere.
    pub fn premises(&self) -> Term {
        self.facts.and(&self.id_facts())
    }

    pub fn builtin(&self, builtin: Builtin) -> Term {
        self.geometry.builtin(builtin, &self.ids)
    }

    pub fn group_key(&self, scope: Scope) -> SmallVec<[Term; 6]> {
        self.geometry.group_key(scope, &self.ids)
    }

    pub fn blocks(&self) -> Term {
        let [x, y, z] = &self.geometry.grid;
        x * y * z
    }

    /// Of an expression with no binder.
    pub fn evaluate(&self, expr: &Expr) -> Term {
        evaluate(expr, Approximation::Over, self)
    }

    /// Whether barriers of this scope go on without the threads that have ended.
    pub fn excuses_exits(&self, scope: Scope) -> bool {
        scope == Scope::Warp || scope == Scope::Block && self.allows_exits
    }

    /// The condition under which the host passes null for the buffer.
    pub fn is_null(&self, interface: &Interface, buffer: BufferId) -> Term {
        let flag = interface.nullable_parameter(buffer).map(|id| &self.parameters[id.index()]);
        flag.map_or(Term::truth(false), |flag| (flag - 1).non_negative())
    }

    /// The ids of the thread with this flat id.
    pub fn thread_at(&self, flat: &Term) -> [Term; 3] {
        let [x, y, z] = &self.geometry.block;
        match (y.is_true(), z.is_true()) {
            (true, true) => [flat.clone(), 0.into(), 0.into()],
            (false, true) => [flat.modulo(x), flat.div(x), 0.into()],
            _ => [flat.modulo(x), flat.div(x).modulo(y), flat.div(&(x * y))],
        }
    }

    /// Whether the mask has this lane's bit.
    pub fn has_lane(&self, mask: &Term, lane: &Term) -> Term {
        bit(&mask.wrap(self.geometry.warp_size.clamp(1, 64)), lane)
    }
}

impl Environment for SymbolicLaunch {
    type Number = Term;

    fn parameter(&self, id: ParameterId) -> Term {
        self.parameters[id.index()].clone()
    }

    fn uniform(&self, builtin: Builtin) -> Term {
        self.builtin(builtin)
    }

    fn element(&self, table: Table, index: &Term) -> Term {
        self.read_element(table, index)
    }

    fn bound(&self, number: usize) -> Term {
        variable(number)
    }

    fn field(&self, _: usize, _: Field, _: Approximation) -> Term {
        unreachable!("no binder is in scope where a launch is described")
    }

    fn relation(&self, _: Relation, _: usize, _: usize, _: Approximation) -> Term {
        unreachable!("no binder is in scope where a launch is described")
    }
}

/// Names the sizes and the parameters.
pub struct LaunchVocabulary;

impl Vocabulary for LaunchVocabulary {
    fn name(&mut self, term: &Term) -> Option<Expr> {
        as_expression(term)
    }

    fn is_non_negative(&self, term: &Term) -> bool {
        term.range().low >= 0
    }
}

/// Of a symbol that the user can make assumptions about.
pub fn as_expression(symbol: &Term) -> Option<Expr> {
    match symbol.name()? {
        SymbolName::BlockSize(axis) => Some(Expr::BlockSize(axis)),
        SymbolName::GridSize(axis) => Some(Expr::GridSize(axis)),
        SymbolName::Parameter(id) => Some(Expr::Parameter(id)),
        _ => None,
    }
}

/// Whether bit `index` of `value` is set.
pub fn bit(value: &Term, index: &Term) -> Term {
    let Some(mask) = value.constant() else { return !value.div(&index.pow2()).modulo(&2.into()).is_zero() };
    // A constant mask is a few runs of bits, and a run is a pair of comparisons.
    let edges = (1..66).filter(|edge| (mask >> edge) & 1 != (mask >> (edge - 1)) & 1);
    edges.fold(Term::truth(mask & 1 == 1), |below, edge| {
        (index - edge).non_negative().select(&Term::truth((mask >> edge) & 1 == 1), &below)
    })
}
