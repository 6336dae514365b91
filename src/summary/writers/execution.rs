//! One execution of an event: which thread, in which iterations.

use itertools::Itertools;

use crate::launch::{SymbolicLaunch, ThreadIds};
use crate::term::{Anywhere, Instance, Role, Roles, Substitution, Symbol, SymbolName, Term};

#[derive(Clone, PartialEq)]
pub struct Execution {
    pub ids: ThreadIds<Term>,
    /// One for each counter of the event's point.
    pub counters: Vec<Term>,
}

impl Execution {
    /// The one that a summary's own terms speak of.
    pub fn own(launch: &SymbolicLaunch, counters: &[Term]) -> Self {
        Self { ids: launch.ids.clone(), counters: counters.to_vec() }
    }

    /// With a symbol that is sought in the place of each of its own.
    pub fn sought(&self) -> Self {
        let numbered =
            self.terms().zip(0..).map(|(term, index)| Term::variable(SymbolName::Sought(index), term.range()));
        Self::of_terms(&numbered.collect_vec())
    }

    pub fn of_terms(terms: &[Term]) -> Self {
        let [bid, tid] = [0, 3].map(|start| std::array::from_fn(|axis| terms[start + axis].clone()));
        Self { ids: ThreadIds { bid, tid }, counters: terms[6..].to_vec() }
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> + Clone {
        self.ids.bid.iter().chain(&self.ids.tid).chain(&self.counters)
    }

    pub fn mapped(&self, map: &mut impl FnMut(&Term) -> Term) -> Self {
        Self::of_terms(&self.terms().map(map).collect_vec())
    }

    pub fn equals(&self, other: &Self) -> Term {
        Term::all(self.terms().zip(other.terms()).map(|(own, theirs)| own.equals(theirs)))
    }

    /// That the launch has its thread, and that it keeps to the ranges of `own`, for which it stands.
    pub fn exists(&self, own: &Self, launch: &SymbolicLaunch) -> Term {
        let sizes = launch.geometry.grid.iter().chain(&launch.geometry.block);
        let in_launch = self.terms().zip(sizes).flat_map(|(id, size)| [id.non_negative(), id.below(size)]);
        let counters = self.counters.iter().zip(&own.counters);
        Term::all(in_launch.chain(counters.map(|(value, counter)| value.lies_in(counter.range(), &Anywhere))))
    }

    /// Gives a term about `own` as this execution has it.
    pub fn view(&self, own: &Self) -> Substitution {
        views(&[(Instance::FIRST, own, self)])
    }
}

/// Gives the symbols of each instance, which are those of its own execution, the values of another.
///
/// A havoc becomes a function of the thread's ids, unless those are the very ids of some instance.
pub fn views(all: &[(Instance, &Execution, &Execution)]) -> Substitution {
    let all = all.iter().map(|(instance, own, other)| (*instance, (*own).clone(), (*other).clone())).collect_vec();
    Substitution::new(Roles::PER_THREAD, move |term| {
        let symbol = term.symbol()?;
        let (_, own, other) = all.iter().find(|(instance, ..)| *instance == symbol.instance)?;
        let SymbolName::Havoc(quantity) = symbol.name else {
            let position = own.terms().position(|it| it.name() == Some(symbol.name))?;
            return other.terms().nth(position).cloned();
        };
        Some(match instance_with(&other.ids, &own.ids) {
            Some(instance) => Term::apply(Symbol { instance, ..symbol }, term.operands()),
            None => {
                let operands = [term.operands(), &other.ids.bid, &other.ids.tid].concat();
                Term::function(SymbolName::OfThread(quantity), symbol.range, &operands)
            }
        })
    })
}

/// The ids of the thread of an instance.
pub fn ids_of(instance: Instance, own: &ThreadIds<Term>) -> ThreadIds<Term> {
    own.map(|id| id.symbol().map_or_else(|| id.clone(), |symbol| Term::apply(Symbol { instance, ..symbol }, &[])))
}

fn instance_with(ids: &ThreadIds<Term>, own: &ThreadIds<Term>) -> Option<Instance> {
    let is_id = |symbol: &Symbol| matches!(symbol.name.role(), Role::BlockId | Role::ThreadId);
    let first = ids.bid.iter().chain(&ids.tid).filter_map(Term::symbol).find(is_id);
    let instance = first.map_or(Instance::FIRST, |symbol| symbol.instance);
    (ids_of(instance, own) == *ids).then_some(instance)
}
