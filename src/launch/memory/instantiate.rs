//! Instances of the facts for the elements that a formula reads, by matching their indices (E-matching).
//!
//! Claim: each instance holds in every launch. A fact's claim holds for all values of its variables, so which ones are
//! put in is a matter of precision alone.

use itertools::Itertools;

use super::{ElementTerm, SymbolicFact, look_up, pieces_of, read_as};
use crate::launch::SymbolicLaunch;
use crate::term::{Anywhere, Interval, Role, Substitution, Term};

/// Of one fact in one formula.
const MOST_INSTANCES: usize = 400;
/// A given table is spelt out for an index that reaches no more elements.
const MOST_SPELT: i128 = 256;
/// An instance can read further elements, as one about `t[i + 1]` or `u[t[i]]` does.
const ROUNDS: usize = 2;

impl SymbolicLaunch {
    /// The formula, and what is known of the elements in it.
    pub fn with_memory_facts(&self, formula: &Term) -> Term {
        self.instantiating(self.all_facts(), formula)
    }

    pub(super) fn instantiating<'f>(&self, facts: impl IntoIterator<Item = &'f SymbolicFact>, formula: &Term) -> Term {
        if !self.has_tables() || !formula.mentions(Role::InitialContents) {
            return formula.clone();
        }
        let (single, several): (Vec<_>, Vec<_>) = facts.into_iter().partition(|fact| fact.variables.len() <= 1);
        let own = self.elements_in([formula]);
        let mut elements = own.clone();
        let mut instances = Vec::new();
        for _ in 0..ROUNDS {
            // A fact that relates neighbours would reach a new one in every round.
            let triggers =
                |fact: &SymbolicFact| if self.elements_in([&fact.claim]).len() > 1 { &own } else { &elements };
            instances = single.iter().flat_map(|fact| self.instances(fact, triggers(fact))).collect();
            elements = self.elements_in(std::iter::once(formula).chain(&instances));
        }
        instances.extend(several.iter().flat_map(|fact| self.instances(fact, &elements)));
        instances.extend(elements.iter().filter_map(|element| self.spelt_out(element)));
        formula.and(&Term::all(instances))
    }

    /// What is known of a loaded value by itself, and beside the elements that the assumptions name.
    pub fn facts_about(&self, value: &Term) -> Term {
        let Some(loaded) = self.has_tables().then(|| self.elements_in([value]).pop()).flatten() else {
            return Term::truth(true);
        };
        let known = [self.elements_in([&self.facts]), vec![loaded.clone()]].concat();
        let is_about_it = |instance: &Term| {
            let elements = self.elements_in([instance]);
            let is_known = |it: &ElementTerm| known.contains(it) || loaded.term.contains(&it.term);
            elements.contains(&loaded) && elements.iter().all(is_known)
        };
        Term::all(self.all_facts().flat_map(|fact| self.instances(fact, &known)).filter(is_about_it))
    }

    fn all_facts(&self) -> impl Iterator<Item = &SymbolicFact> {
        self.memory.stated.iter().chain(&self.memory.derived).chain(&self.memory.surveyed)
    }

    fn instances(&self, fact: &SymbolicFact, elements: &[ElementTerm]) -> Vec<Term> {
        let mut choices = vec![Vec::new(); fact.variables.len()];
        for (element, pattern) in elements.iter().cartesian_product(&self.elements_in([&fact.claim])) {
            let matched = (element.table == pattern.table).then(|| fact.matched(pattern.offset(), element.offset()));
            matched.flatten().into_iter().flatten().for_each(|(variable, value)| choices[variable].push(value));
        }
        let points = choices.iter().map(|values| values.iter().unique()).multi_cartesian_product();
        points.take(MOST_INSTANCES).map(|point| fact.at(point.into_iter().cloned())).collect()
    }

    fn spelt_out(&self, element: &ElementTerm) -> Option<Term> {
        let contents = self.given(element.table.buffer)?;
        let index = element.index();
        let reach = index.range().meet(Interval::new(0, contents.length() - 1));
        if reach.is_empty() || reach.high - reach.low >= MOST_SPELT {
            return None;
        }
        let pieces = pieces_of((reach.low..=reach.high).filter_map(|index| Some((index, contents.get(index)?))));
        let is_whole = element.offset().equals(&(&index * i128::from(element.table.bytes)));
        let value = read_as(element.table, &element.term);
        Some(index.lies_in(reach, &Anywhere).and(&is_whole).implies(&value.equals(&look_up(&pieces, &index))))
    }
}

impl SymbolicFact {
    pub(super) fn at(&self, point: impl IntoIterator<Item = Term>) -> Term {
        let point = point.into_iter().collect_vec();
        let fits = Term::all(point.iter().zip(&self.variables).map(|(value, it)| value.lies_in(it.range(), &Anywhere)));
        fits.implies(&Substitution::of(self.variables.iter().cloned().zip(point)).apply(&self.claim))
    }

    /// Values of the variables in `pattern` that make it `offset`. Outer variables are the higher digits.
    fn matched(&self, pattern: &Term, offset: &Term) -> Option<Vec<(usize, Term)>> {
        let mut rest = pattern.clone();
        let mut steps = Vec::new();
        for (number, variable) in self.variables.iter().enumerate().filter(|(_, it)| pattern.contains(it)) {
            let (step, others) = rest.split_by(variable);
            rest = others;
            steps.push((number, step));
        }
        if steps.iter().map(|(_, step)| step).chain([&rest]).any(|term| term.mentions(Role::Universal)) {
            return None;
        }
        steps.sort_by_key(|(_, step)| step.constant().map_or(i128::MIN, |step| -step.abs()));
        let mut rest = offset - rest;
        let mut values = Vec::new();
        for (number, step) in steps {
            let sign = if step.range().high < 0 { -1 } else { 1 };
            let step = step * sign;
            values.push((number, rest.div(&step) * sign));
            rest = rest.modulo(&step);
        }
        rest.constant().is_none_or(|left_over| left_over == 0).then_some(values)
    }
}
