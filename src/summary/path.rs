//! The way by which a thread comes to a point: the tests that it passed, and what is known on the way.

use std::sync::Arc;

use crate::term::Term;

#[derive(Clone)]
pub struct Path(Arc<Step>);

struct Step {
    before: Option<Path>,
    /// Exactly when a thread that got as far as this step goes on.
    test: Term,
    /// True for a thread that goes on. It may be weaker than the truth, so it is never negated.
    fact: Term,
    miss: Miss,
    /// All tests and facts up to here.
    guard: Term,
}

/// How a thread can get as far as a step and then go elsewhere. One that traps goes nowhere.
#[derive(Clone)]
pub enum Miss {
    Never,
    When(Detours),
    /// By leaving the loop with this index in the summary at an earlier iteration.
    Earlier(usize),
}

/// The conditions under which a thread goes elsewhere.
#[derive(Clone)]
pub struct Detours {
    pub all: Term,
    /// Without those on which it ends before it reaches any barrier.
    pub staying: Term,
}

/// What is sure to become of a thread. Where paths join, the least of their fates is.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    #[default]
    Open,
    /// It reaches no further barrier, and the summary has a [`super::Departure`] for that.
    Leaves,
    /// It traps before any barrier, or its run is left out.
    Traps,
}

impl Detours {
    pub fn among(ways: impl IntoIterator<Item = (Fate, Term)>) -> Self {
        let ways: Vec<_> = ways.into_iter().filter(|(fate, _)| *fate != Fate::Traps).collect();
        let all = either(ways.iter().map(|(_, way)| way.clone()));
        let has_leavers = ways.iter().any(|(fate, _)| *fate == Fate::Leaves);
        let staying = ways.into_iter().filter(|(fate, _)| *fate == Fate::Open).map(|(_, way)| way);
        Self { staying: if has_leavers { either(staying) } else { all.clone() }, all }
    }
}

/// A stretch of a path.
pub struct Stretch {
    pub test: Term,
    pub fact: Term,
}

impl Stretch {
    pub fn both(&self) -> Term {
        self.test.and(&self.fact)
    }
}

impl Path {
    pub(super) fn start() -> Self {
        let truth = || Term::truth(true);
        Self(Arc::new(Step { before: None, test: truth(), fact: truth(), miss: Miss::Never, guard: truth() }))
    }

    pub(super) fn then(&self, test: Term, fact: Term, miss: Miss) -> Self {
        let guard = Term::all([self.0.guard.clone(), test.clone(), fact.clone()]);
        Self(Arc::new(Step { before: Some(self.clone()), test, fact, miss, guard }))
    }

    pub fn guard(&self) -> &Term {
        &self.0.guard
    }

    /// Whether the condition is literally on it.
    pub(super) fn knows(&self, condition: &Term) -> bool {
        condition.conjuncts().iter().all(|it| self.guard().conjuncts().binary_search(it).is_ok())
    }

    /// From the last step to the first.
    fn prefixes(&self) -> impl Iterator<Item = &Path> {
        std::iter::successors(Some(self), |path| path.0.before.as_ref())
    }

    /// For each step: the guard before it, its test, and how it can be missed.
    pub fn steps(&self) -> impl Iterator<Item = (&Term, &Term, &Miss)> {
        self.prefixes().filter_map(|path| Some((path.0.before.as_ref()?.guard(), &path.0.test, &path.0.miss)))
    }

    /// What it adds to a path that it extends.
    pub(super) fn since(&self, prefix: &Path) -> Stretch {
        let steps = || self.prefixes().take_while(|path| !Arc::ptr_eq(&path.0, &prefix.0));
        Stretch {
            test: Term::all(steps().map(|path| path.0.test.clone())),
            fact: Term::all(steps().map(|path| path.0.fact.clone())),
        }
    }
}

/// The conjuncts that all the conditions share, and what is left of each.
pub fn factor(conditions: &[Term]) -> (Term, Vec<Term>) {
    let is_shared = |conjunct: &Term| conditions.iter().all(|it| it.conjuncts().binary_search(conjunct).is_ok());
    let part = |condition: &Term, shared: bool| {
        Term::all(condition.conjuncts().iter().filter(|it| is_shared(it) == shared).cloned())
    };
    let shared = conditions.first().map_or_else(|| Term::truth(true), |first| part(first, true));
    (shared, conditions.iter().map(|condition| part(condition, false)).collect())
}

/// A disjunction, with what its cases share in plain sight.
pub fn either(cases: impl IntoIterator<Item = Term>) -> Term {
    let cases: Vec<_> = cases.into_iter().filter(|case| !case.is_false()).collect();
    let (shared, rests) = factor(&cases);
    shared.and(&Term::any(rests))
}
