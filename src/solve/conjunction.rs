//! Saturates a conjunction with the rules of the algebra, and splits it into cases.
//!
//! Claim: every step replaces the conjunction by a consequence of it, or replaces it by cases that cover it.
//! So a contradiction in every case shows the formula unsatisfiable. Running out of budget only ends the search.

use itertools::Itertools;

use super::rules::{Finding, Inference, Premises, RuleSet, Timing};
use super::{Contradiction, FactBase};
use crate::budget::Budget;
use crate::term::{Anywhere, Role, Term, TermKind, TermMap, TermSet};

const MOST_ROUNDS: usize = 24;

#[derive(Clone)]
pub struct Conjunction {
    conditions: Vec<Term>,
    /// The atoms that have been replaced, with their values.
    definitions: Vec<(Term, Term)>,
    /// Those of them that are no symbols, with no replaced atom left in a value.
    quotients: TermMap<Term>,
    /// Conditions that were added once, and need not be again.
    derived: TermSet,
    /// A rule found values for all its conditions, so no more work can end in a contradiction.
    is_satisfied: bool,
    enabled: RuleSet,
    used: RuleSet,
}

impl Conjunction {
    pub fn new(formula: &Term) -> Self {
        Self::with_rules(formula, RuleSet::ALL)
    }

    pub fn with_rules(formula: &Term, enabled: RuleSet) -> Self {
        Self {
            conditions: formula.conjuncts().to_vec(),
            definitions: Vec::new(),
            quotients: TermMap::default(),
            derived: TermSet::default(),
            is_satisfied: false,
            enabled,
            used: RuleSet::NONE,
        }
    }

    pub fn conditions(&self) -> &[Term] {
        &self.conditions
    }

    pub fn definitions(&self) -> &[(Term, Term)] {
        &self.definitions
    }

    /// The conditions, and an equation for each atom that they no longer mention.
    pub fn with_definitions(&self) -> Vec<Term> {
        let equations = self.definitions.iter().map(|(atom, value)| atom.equals(value));
        self.conditions.iter().cloned().chain(equations).collect()
    }

    /// The rules that have changed it or one of its cases.
    pub fn used_rules(&self) -> RuleSet {
        self.used
    }

    pub fn and(&self, condition: &Term) -> Self {
        let mut extended = Self { is_satisfied: false, ..self.clone() };
        extended.conditions.extend_from_slice(condition.conjuncts());
        extended
    }

    /// With cases nested at most `depth` deep. If it is not found unsatisfiable, it is left simplified.
    pub fn is_unsat(&mut self, depth: u32, budget: Budget) -> bool {
        self.saturate(budget).map_or(true, |facts| self.has_only_unsat_cases(&facts, depth, budget))
    }

    /// Once it is saturated, with these facts.
    pub fn has_only_unsat_cases(&mut self, facts: &FactBase, depth: u32, budget: Budget) -> bool {
        if depth == 0 || budget.is_spent() || self.is_satisfied {
            return false;
        }
        let Some(cases) = self.cases(facts) else { return false };
        cases.iter().all(|case| {
            let mut case = self.and(case);
            let is_unsat = case.is_unsat(depth - 1, budget);
            self.used = self.used | case.used;
            is_unsat
        })
    }

    /// Applies all the rules that need no cases, until they give nothing new.
    pub fn saturate(&mut self, budget: Budget) -> Result<FactBase, Contradiction> {
        let mut facts = self.simplify(budget)?;
        if self.derived.is_empty() && self.recombine_digits(&facts) {
            facts = self.simplify(budget)?;
        }
        let mut decided = RuleSet::NONE;
        for _ in (0..MOST_ROUNDS).take_while(|_| !budget.is_spent()) {
            let consequences = self.derive(&facts, &mut decided)?;
            if self.is_satisfied {
                return Ok(facts);
            }
            if consequences.is_empty() {
                break;
            }
            self.derived.extend(consequences.iter().cloned());
            self.conditions.extend(consequences);
            facts = self.simplify(budget)?;
        }
        if !budget.is_spent() {
            self.close(&facts)?;
        }
        Ok(facts)
    }

    /// Once strides have been replaced by the products that they equal, the digits of a number may add up to it again.
    /// It comes before any rule, since it would undo the division identity. Says whether anything changed.
    fn recombine_digits(&mut self, facts: &FactBase) -> bool {
        let is_stride =
            |(atom, value): &(Term, Term)| atom.role() == Some(Role::Parameter) && value.constant().is_none();
        if !self.definitions.iter().any(is_stride) {
            return false;
        }
        let mut done = TermMap::default();
        let recombined = self.conditions.iter().map(|condition| {
            let condition = condition.with_all_remainders(facts, &mut done);
            match (condition.kind(), condition.operands()) {
                (TermKind::NonNegative | TermKind::Zero, [sum]) => {
                    condition.rebuild(&[facts.unwrapped(sum)], &Anywhere)
                }
                _ => condition,
            }
        });
        let recombined = recombined.collect_vec();
        std::mem::replace(&mut self.conditions, recombined) != self.conditions
    }

    /// Substitutes and rewrites until nothing changes.
    pub fn simplify(&mut self, budget: Budget) -> Result<FactBase, Contradiction> {
        for _ in (0..MOST_ROUNDS).take_while(|_| !budget.is_spent()) {
            let mut all = Term::all(self.conditions.iter().cloned());
            // A rule or a rewrite may have brought back a quotient that was replaced.
            if !self.quotients.is_empty() {
                all = replace(&all, &mut self.quotients.clone());
            }
            self.conditions = conjuncts_of(&all)?;
            let facts = FactBase::within(&self.conditions, budget)?;
            let replacements = self.replacements(&facts);
            if !replacements.is_empty() {
                self.substitute(replacements);
                continue;
            }
            let simpler = facts.simplify_conjuncts(&self.conditions, &Term::truth(true), &mut TermMap::default())?;
            let simpler = conjuncts_of(&simpler)?;
            if simpler == self.conditions {
                return Ok(facts);
            }
            self.conditions = simpler;
        }
        FactBase::within(&self.conditions, budget)
    }

    /// Atoms with the values that equations give them, such that all can be replaced at once.
    ///
    /// What the atom's own meaning and range say of its value becomes a condition, since that would be lost.
    fn replacements(&mut self, facts: &FactBase) -> Vec<(Term, Term)> {
        let mut batch: Vec<(Term, Term)> = Vec::new();
        for (only, rule) in self.enabled.rules() {
            let Inference::Substitute(solve) = rule.inference else { continue };
            for solved in facts.equalities().iter().filter_map(|equation| solve(equation, facts)) {
                let atom = solved.atom;
                let value = solved.value;
                let clashes = |(old, old_value): &(Term, Term)| {
                    atom.contains(old) || value.contains(old) || old.contains(&atom) || old_value.contains(&atom)
                };
                let is_new = atom.role().is_some() || self.definitions.iter().all(|(old, _)| *old != atom);
                if is_new && !batch.iter().any(clashes) {
                    self.conditions.extend([solved.meaning, value.lies_in(atom.range(), &Anywhere)]);
                    self.used = self.used | only;
                    batch.push((atom, value));
                }
            }
        }
        batch
    }

    fn substitute(&mut self, replacements: Vec<(Term, Term)>) {
        let mut done = replacements.iter().cloned().collect();
        self.conditions = self.conditions.iter().map(|condition| replace(condition, &mut done)).collect();
        // An application that was replaced must go on being so when its operands change.
        for (atom, value) in &self.definitions {
            if atom.role().is_some() && !atom.operands().is_empty() {
                let moved = replace(atom, &mut done);
                self.conditions.extend((moved != *atom).then(|| moved.equals(&replace(value, &mut done))));
            }
        }
        let new = replacements.iter().filter(|(atom, _)| atom.role().is_none()).cloned();
        for (atom, value) in std::mem::take(&mut self.quotients).into_iter().chain(new) {
            // An atom is known by its new operands from now on.
            let operands = atom.operands().iter().map(|operand| replace(operand, &mut done)).collect_vec();
            let moved = atom.rebuild(&operands, &Anywhere);
            let value = replace(&value, &mut done);
            if moved.kind() == atom.kind() && !value.contains(&moved) {
                self.quotients.insert(moved, value);
            }
        }
        self.definitions.extend(replacements);
    }

    /// One round. `decided` holds the decision procedures that have had their turn.
    fn derive(&mut self, facts: &FactBase, decided: &mut RuleSet) -> Result<Vec<Term>, Contradiction> {
        let premises = Premises::new(&self.conditions, facts);
        let mut consequences = Vec::new();
        for (only, rule) in self.enabled.rules() {
            match rule.inference {
                Inference::Derive(timing, derive) if timing == Timing::EveryRound || consequences.is_empty() => {
                    for condition in derive(&premises) {
                        let is_known = condition.is_true() || facts.lookup(&condition) == Some(true);
                        if !is_known && !self.derived.contains(&condition) {
                            consequences.push(condition);
                            self.used = self.used | only;
                        }
                    }
                }
                Inference::Decide(decide) if consequences.is_empty() && !decided.meets(only) => {
                    *decided = *decided | only;
                    match decide(&premises) {
                        Finding::Unsat => {
                            self.used = self.used | only;
                            return Err(Contradiction);
                        }
                        Finding::Sat => {
                            self.is_satisfied = true;
                            break;
                        }
                        Finding::Nothing => {}
                    }
                }
                _ => {}
            }
        }
        Ok(consequences.into_iter().unique().collect())
    }

    fn close(&mut self, facts: &FactBase) -> Result<(), Contradiction> {
        let premises = Premises::new(&self.conditions, facts);
        for (only, rule) in self.enabled.rules() {
            if matches!(rule.inference, Inference::Close(is_unsat) if is_unsat(&premises)) {
                self.used = self.used | only;
                return Err(Contradiction);
            }
        }
        Ok(())
    }

    fn cases(&mut self, facts: &FactBase) -> Option<Vec<Term>> {
        let premises = Premises::new(&self.conditions, facts);
        let (only, cases) = self.enabled.rules().find_map(|(only, rule)| match rule.inference {
            Inference::Split(split) => Some((only, split(&premises)?)),
            _ => None,
        })?;
        self.used = self.used | only;
        Some(cases)
    }
}

fn conjuncts_of(formula: &Term) -> Result<Vec<Term>, Contradiction> {
    if formula.is_false() { Err(Contradiction) } else { Ok(formula.conjuncts().to_vec()) }
}

/// Rewrites the subterms that `done` maps, and records the rest there.
fn replace(term: &Term, done: &mut TermMap<Term>) -> Term {
    if let Some(result) = done.get(term) {
        return result.clone();
    }
    if term.operands().is_empty() {
        return term.clone();
    }
    let operands = term.operands().iter().map(|operand| replace(operand, done)).collect_vec();
    let result = if operands == term.operands() { term.clone() } else { term.rebuild(&operands, &Anywhere) };
    done.insert(term.clone(), result.clone());
    result
}
