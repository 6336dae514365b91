//! Houdini (Flanagan and Leino): keeps the greatest set of candidate invariants that is inductive.
//!
//! Claim: each one that is kept holds at the head of every iteration. For it holds at the first, and it holds after an
//! iteration at whose start all that are kept do. One about a variable is claimed only where that is no poison.

use itertools::Itertools;

use super::abstraction::Abstraction;
use super::{LoopEntry, Recurrence};
use crate::ir::Sign;
use crate::solve::{self, Effort};
use crate::summary::Invariants;
use crate::summary::sink::Sink;
use crate::summary::values::Word;
use crate::term::{Bounds, Term};

pub(super) struct Candidate {
    /// The variable that it is about, if it need not hold where that is poison.
    pub variable: Option<usize>,
    pub claim: Trajectory,
    /// If it holds, this is the variable's value, read with this sign.
    pub exact_value: Option<(Sign, Term)>,
}

/// One quantity at three times.
pub(super) struct Trajectory {
    pub now: Term,
    pub initially: Term,
    /// In the next iteration. It may name the variables' stand-ins.
    pub afterwards: Term,
}

impl Trajectory {
    pub fn map(&self, function: impl Fn(&Term) -> Term) -> Self {
        Self { now: function(&self.now), initially: function(&self.initially), afterwards: function(&self.afterwards) }
    }
}

impl Candidate {
    /// Adds it to what is known: as a fact, or as part of its variable's being no poison.
    pub fn assume(&self, recurrence: &Recurrence, words: &mut [Word], facts: &mut Vec<Term>) {
        match self.variable.filter(|index| !recurrence.variables[*index].is_never_poison) {
            Some(index) => words[index].defined = words[index].defined.and(&self.claim.now),
            None => facts.push(self.claim.now.clone()),
        }
    }

    /// Guesses at bounds are many and mostly wrong, so each gets less effort.
    fn effort(&self, invariants: Invariants) -> Effort {
        let is_bound = self.variable.is_some() && self.exact_value.is_none();
        match (invariants, is_bound) {
            (Invariants::Thorough, false) => Effort::ShortSmt,
            (Invariants::Thorough, true) | (_, false) => Effort::Algebra,
            (_, true) => Effort::Minimal,
        }
    }
}

/// `history` is what is known of the earlier iterations.
pub(super) fn prove(
    entry: &LoopEntry,
    head: &Abstraction,
    history: &Term,
    mut candidates: Vec<Candidate>,
    effort: Invariants,
    bounds: &dyn Bounds,
    sink: &mut Sink,
) -> Vec<Candidate> {
    let assumptions = entry.assumptions();
    let fails_at_first = |candidate: &Candidate| {
        let initial = candidate.variable.map(|index| entry.recurrence.variables[index].initial.use_condition().whole());
        Term::all([assumptions.clone(), !&candidate.claim.initially].into_iter().chain(initial))
    };
    candidates.retain(|candidate| solve::is_unsat(&fails_at_first(candidate), candidate.effort(effort)));
    let known = Term::all(head.facts.iter().chain([&assumptions, history]).cloned());
    let steps = loop {
        let steps = fail_after_step(entry.recurrence, head, &known, &candidates, bounds);
        let mut each = steps.iter();
        candidates.retain(|it| each.next().is_some_and(|step| solve::is_unsat(step, it.effort(effort))));
        if candidates.len() == steps.len() {
            break steps;
        }
    };
    let claim = |when: &str| format!("an invariant of the loop at {} holds {when}", entry.repeat.location);
    for (candidate, step) in candidates.iter().zip(steps) {
        sink.proved(claim("at first"), fails_at_first(candidate));
        sink.proved(claim("after each iteration"), step);
    }
    candidates
}

/// For each candidate: that all hold at the start of an iteration, and it does not at the start of the next.
fn fail_after_step(
    recurrence: &Recurrence,
    head: &Abstraction,
    known: &Term,
    candidates: &[Candidate],
    bounds: &dyn Bounds,
) -> Vec<Term> {
    let mut words = head.words.clone();
    let mut assumed = vec![known.clone()];
    candidates.iter().for_each(|candidate| candidate.assume(recurrence, &mut words, &mut assumed));
    assumed.extend(head.never_poison(candidates).map(|(index, _)| words[*index].defined.clone()));
    assumed.extend(words.iter().map(|word| word.facts.clone()));
    let assumed = Term::all(assumed);
    let continues = recurrence.continues.whole();
    let mut at_head = recurrence.with_values(words.iter().enumerate(), bounds);
    let fails = |candidate: &Candidate| {
        let next = candidate.variable.map(|index| recurrence.variables[index].next.use_condition().whole());
        // An index that is scaled without overflow is far from wrapping.
        let scaled = candidate.exact_value.as_ref().map(|_| recurrence.addresses_are_defined.clone());
        let fails = itertools::chain!([continues.clone(), !&candidate.claim.afterwards], next, scaled);
        assumed.and(&at_head.apply(&Term::all(fails)))
    };
    candidates.iter().map(fails).collect_vec()
}
