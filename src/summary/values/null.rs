//! Null pointer parameters.
//!
//! The base of a parameter's buffer may be 0, and the launch has a flag that says whether it is. Comparisons are put in
//! terms of the flags, which assumptions can name and paths can decide. [`null_facts`] ties the two together wherever a
//! base is left in a formula. A run that accesses memory through a null pointer is left out.

use itertools::Itertools;

use super::{ResolvedAccess, Valuation, base};
use crate::ir::{BufferId, Interface};
use crate::launch::SymbolicLaunch;
use crate::term::{Interval, Role, Symbol, SymbolName, Term};

/// Each doubles the cases of a comparison.
const MOST_POINTERS: usize = 4;

/// That each base in the formula is 0 exactly if its parameter is null.
pub fn null_facts(formula: &Term, launch: &SymbolicLaunch, interface: &Interface) -> Term {
    let fact = |(buffer, _)| {
        let is_zero = base(interface, buffer).is_zero();
        launch.is_null(interface, buffer).select(&is_zero, &!&is_zero)
    };
    Term::all(nullable_bases(formula).map(fact))
}

fn nullable_bases(term: &Term) -> impl Iterator<Item = (BufferId, Term)> {
    let bases = term.symbols(Role::Base).into_iter().filter(|base| base.range().contains(0));
    bases.filter_map(|base| if let SymbolName::Base(buffer) = base.name()? { Some((buffer, base)) } else { None })
}

/// The same condition by cases on the flags, if which pointers are null is all that it asks of their bases.
fn by_flags(condition: &Term, bases: &[(BufferId, Term)], is_null: &impl Fn(BufferId) -> Term) -> Option<Term> {
    let Some(((buffer, base), rest)) = bases.split_first() else {
        return (!condition.mentions(Role::Base)).then(|| condition.clone());
    };
    let positive = Symbol { range: Interval::new(1, base.range().high), ..base.symbol()? };
    let [null, other] = [0.into(), Term::apply(positive, &[])]
        .map(|value| by_flags(&condition.substitute(base, &value), rest, is_null));
    Some(is_null(*buffer).select(&null?, &other?))
}

impl Valuation<'_> {
    /// Of the result of a comparison.
    pub(super) fn with_null_flags(&self, condition: Term) -> Term {
        let bases = nullable_bases(&condition).collect_vec();
        let is_null = |buffer| self.launch.is_null(&self.kernel.interface, buffer);
        let is_worth_it = (1..=MOST_POINTERS).contains(&bases.len());
        is_worth_it.then(|| by_flags(&condition, &bases, &is_null)).flatten().unwrap_or(condition)
    }

    /// That an access does not go through a null pointer. It is left unsaid of pointers that nothing tests.
    pub fn avoids_null(&self, access: &ResolvedAccess) -> Term {
        let breaches = access.places.iter().filter_map(|place| {
            let is_null = self.launch.is_null(self.interface(), place.buffer.filter(|it| self.is_tested(*it))?);
            Some(Term::all([access.active.test.clone(), place.condition.clone(), is_null]))
        });
        !Term::any(breaches)
    }

    /// Whether the kernel or the launch's facts may ask if the buffer's pointer is null.
    fn is_tested(&self, buffer: BufferId) -> bool {
        self.interface().nullable_parameter(buffer).is_some_and(|parameter| {
            let flag = &self.launch.parameters[parameter.index()];
            self.analysis.uses.compared.names(buffer) || flag.is_true() || self.launch.facts.contains(flag)
        })
    }
}
