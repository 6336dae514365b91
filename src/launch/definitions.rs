//! Finds the parameters that the assumptions define, so that the kernel can read the definition in their place.
//!
//! A term can then see that a multiplier divides, and the kernel's strides are the very ones that are assumed of its host.
//!
//! Claim: wherever the facts hold, each definition is congruent to its parameter, and the facts that are added hold.

use itertools::Itertools;

use super::SymbolicLaunch;
use crate::ir::{Interface, ParameterId, ParameterKind};
use crate::solve::{self, Effort, FactBase};
use crate::term::{Multiplier, Role, Roles, Term, TermKind, TermMap, margins};

#[derive(Clone)]
pub struct ParameterDefinition {
    parameter: ParameterId,
    pub term: Term,
    /// The term is the parameter's value read as signed, and not only congruent to it.
    pub is_exact: bool,
}

impl SymbolicLaunch {
    pub(super) fn define_parameters(&mut self, interface: &Interface) {
        let equations = self.facts.conjuncts().iter().filter(|it| it.kind() == TermKind::Zero).cloned().collect_vec();
        if !self.is_from_host && !equations.iter().any(|it| it.has_part(|part| part.kind() == TermKind::Pow2)) {
            return;
        }
        let known = FactBase::of(&self.facts);
        let mut done = TermMap::default();
        let sums = equations.iter().map(|it| known.simplify(&it.operands()[0], &mut done)).collect_vec();
        let solved = interface.parameter_ids().cartesian_product(&sums).filter_map(|(id, sum)| {
            let ParameterKind::Integer(bits @ 32..) = interface.parameter(id).kind else { return None };
            let parameter = &self.parameters[id.index()];
            let sum = sum.congruent(1 << bits);
            let sign = Some(sum.coefficient(parameter)).filter(|it| it.abs() == 1)?;
            Some((id, bits, (parameter - sum * sign).congruent(1 << bits))).filter(|it| !it.2.contains(parameter))
        });
        let solved = solved.collect_vec();
        let mut divisors = Vec::new();
        for (id, bits, definition) in &solved {
            if let Some(multiplier) = definition.as_multiplier(*bits) {
                self.facts = self.facts.and(&self.proved_margins(&multiplier));
                self.definitions.push(ParameterDefinition {
                    parameter: *id,
                    term: definition.clone(),
                    is_exact: false,
                });
                divisors.push(multiplier.divisor);
            }
        }
        for (id, _, definition) in &solved {
            let difference = &self.parameters[id.index()] - definition;
            let is_exact = sums.contains(&difference) || sums.contains(&-difference);
            let is_passed = self.is_from_host && interface.parameter(*id).position.is_some();
            let is_wanted = divisors.contains(&definition) || is_passed && is_exact && is_plain(definition);
            if is_wanted && self.is_apart(*id, definition) {
                self.definitions.push(ParameterDefinition { parameter: *id, term: definition.clone(), is_exact });
            }
        }
    }

    /// Whether a new definition leaves each parameter one spelling.
    fn is_apart(&self, id: ParameterId, definition: &Term) -> bool {
        self.definitions.iter().all(|ParameterDefinition { parameter, term, .. }| {
            let [new, old] = [id, *parameter].map(|it| &self.parameters[it.index()]);
            *parameter != id && !term.contains(new) && !definition.contains(old)
        })
    }

    /// A host finds the shift with a loop or by counting zeros, and neither says this outright.
    fn proved_margins(&self, Multiplier { divisor, power }: &Multiplier) -> Term {
        let own = (*divisor + power).symbols(Roles::ALL);
        let is_about_them = |fact: &&Term| fact.symbols(Roles::ALL).iter().all(|symbol| own.contains(symbol));
        let facts = Term::all(self.facts.conjuncts().iter().filter(is_about_them).cloned());
        let ways = [true, false].into_iter().map(|is_added| margins(divisor, power, is_added));
        let mut ways = ways.map(|margins| Term::all(margins.iter().map(Term::non_negative)));
        ways.find(|suits| solve::is_unsat(&facts.and(&!suits), Effort::ShortSmt)).unwrap_or(Term::truth(true))
    }

    pub fn definition(&self, id: ParameterId) -> Option<&ParameterDefinition> {
        self.definitions.iter().find(|it| it.parameter == id)
    }
}

/// It is as easy to reason about as a parameter is: a product of parameters and of their quotients.
fn is_plain(definition: &Term) -> bool {
    let is_intricate =
        |kind| !matches!(kind, TermKind::Symbol(_) | TermKind::Sum(_) | TermKind::Product | TermKind::Div);
    definition.monomials().exactly_one().is_ok_and(|(part, _)| part == definition)
        && definition.mentions_only(Role::Parameter.into())
        && !definition.has_part(|part| is_intricate(part.kind()))
}
