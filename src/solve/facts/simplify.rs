//! Contextual simplification: rewrites terms by what the conditions say.

use super::FactBase;
use crate::budget::{Budget, limits};
use crate::solve::Contradiction;
use crate::term::{Anywhere, Bounds, Interval, Term, TermKind, TermMap};

const MOST_ROUNDS: u32 = 3;

/// A guard, simplified by what it says of itself, and ready to simplify the terms that it guards.
pub struct GuardContext {
    /// Given the premises, it follows from the original guard, and may be weaker.
    pub guard: Term,
    facts: FactBase,
    done: TermMap<Term>,
    with_remainders: TermMap<Term>,
    unwrapped: TermMap<Term>,
}

impl GuardContext {
    pub fn new(premises: &Term, guard: &Term) -> Result<Self, Contradiction> {
        let mut guard = guard.clone();
        let mut rounds = 0..MOST_ROUNDS;
        loop {
            let facts = FactBase::within(premises.and(&guard).conjuncts(), Budget::of(limits::GUARD_SIMPLIFICATION))?;
            let mut done = TermMap::default();
            let simpler = facts.simplify_conjuncts(guard.conjuncts(), premises, &mut done)?;
            if simpler == guard || rounds.next().is_none() {
                let guard = guard.with_all_remainders(&Anywhere, &mut TermMap::default());
                let facts = FactBase { budget: Budget::UNLIMITED, ..facts };
                return Ok(Self {
                    guard,
                    facts,
                    done,
                    with_remainders: TermMap::default(),
                    unwrapped: TermMap::default(),
                });
            }
            guard = simpler;
        }
    }

    /// A term that is equal to this one wherever the guard holds.
    pub fn simplify(&mut self, term: &Term) -> Term {
        let simpler = self.facts.simplify(term, &mut self.done);
        let simpler = simpler.with_all_remainders(&self.facts, &mut self.with_remainders);
        self.unwrapped.entry(simpler).or_insert_with_key(|it| self.facts.unwrapped(it)).clone()
    }

    pub fn range(&self, term: &Term) -> Interval {
        self.facts.range(term)
    }

    pub fn facts(&self) -> &FactBase {
        &self.facts
    }
}

impl FactBase {
    /// Rewrites a term to a simpler one that is equal wherever the conditions hold.
    pub fn simplify(&self, term: &Term, done: &mut TermMap<Term>) -> Term {
        if term.operands().is_empty() {
            return term.clone();
        }
        if let Some(result) = done.get(term) {
            return result.clone();
        }
        let known = |term: &Term| term.is_condition().then(|| self.lookup(term)).flatten().map(Term::truth);
        let result = known(term).unwrap_or_else(|| {
            let result = self.simplify_operands(term, self, done);
            known(&result).unwrap_or(result)
        });
        done.insert(term.clone(), result.clone());
        result
    }

    /// Simplifies some of the conditions themselves, where `premises` are the others.
    ///
    /// Claim: the result follows from the conditions, so an unsatisfiable one shows them unsatisfiable. What a
    /// condition says of its own subterms can simplify it away, so those that the rest do not imply are put back.
    pub(in crate::solve) fn simplify_conjuncts(
        &self,
        conditions: &[Term],
        premises: &Term,
        done: &mut TermMap<Term>,
    ) -> Result<Term, Contradiction> {
        let each: Vec<_> = conditions.iter().map(|condition| self.simplify_given(condition, done)).collect();
        let simpler = Term::all(each.iter().cloned());
        if simpler.is_false() {
            return Err(Contradiction);
        }
        if !each.iter().any(Term::is_true) {
            return Ok(simpler);
        }
        let rest = Self::within(premises.and(&simpler).conjuncts(), self.budget)?;
        let mut done = TermMap::default();
        let vanished = conditions.iter().zip(&each).filter(|(_, new)| new.is_true()).map(|(old, _)| old);
        let lost = vanished.filter(|old| !rest.simplify(old, &mut done).is_true());
        Ok(Term::all(lost.cloned().chain([simpler])))
    }

    /// A condition must not vanish just for being known.
    fn simplify_given(&self, condition: &Term, done: &mut TermMap<Term>) -> Term {
        match (condition.kind(), condition.operands()) {
            (TermKind::Not, [inner]) => {
                let inner = self.simplify_given(inner, done);
                if inner.kind() == TermKind::Zero && self.range(&inner.operands()[0]).single() == Some(0) {
                    return Term::truth(false);
                }
                !inner
            }
            (TermKind::Zero, [sum]) if sum.modulus().is_some() => {
                let sum = self.simplify(sum, done);
                let whole = sum.modulus().map(|modulus| (&sum.operands()[0], Interval::new(1 - modulus, modulus - 1)));
                whole.filter(|(value, range)| value.lies_in(*range, self).is_true()).map_or(&sum, |it| it.0).is_zero()
            }
            _ => self.simplify_operands(condition, &Anywhere, done),
        }
    }

    fn simplify_operands(&self, term: &Term, bounds: &dyn Bounds, done: &mut TermMap<Term>) -> Term {
        let mut operands: Vec<_> = term.operands().iter().map(|operand| self.simplify(operand, done)).collect();
        if let (TermKind::Div | TermKind::Mod, [_, divisor]) = (term.kind(), &mut operands[..])
            && divisor.constant().is_none()
            && let Some(value) = self.range(divisor).single()
        {
            *divisor = value.into();
        }
        let is_structural = matches!(
            term.kind(),
            TermKind::Sum(_) | TermKind::Product | TermKind::Symbol(_) | TermKind::Not | TermKind::All
        );
        if is_structural && operands == term.operands() { term.clone() } else { term.rebuild(&operands, bounds) }
    }
}
