//! The path condition: the way by which a thread comes to a point, as a persistent list of segments.

use std::sync::Arc;

use crate::analysis::Fate;
use crate::term::{Quantity, Serial, SymbolName, Term};

#[derive(Clone)]
pub struct Path(Arc<PathNode>);

struct PathNode {
    before: Option<Path>,
    segment: PathSegment,
    bypass: BypassCondition,
    /// All that the segments up to here say.
    guard: Term,
}

/// What holds of a thread that gets through a stretch of a path. Only `test` may be negated.
#[derive(Clone)]
pub struct PathSegment {
    /// Exactly when a thread that got as far as the stretch gets through it.
    pub test: Term,
    /// What is known of the symbols. It may be weaker than the truth.
    pub fact: Term,
    /// The values that the stretch uses are no poison, since a run in which one is does not count.
    pub defined: Term,
}

/// How a thread can get as far as a segment and then go elsewhere. One that traps goes nowhere.
#[derive(Clone)]
pub(super) enum BypassCondition {
    Never,
    When(Bypasses),
    /// By one of these ways from the start of the segment. Nested branches have many, and only a barrier asks for them.
    Along(Vec<(Fate, Path)>),
    /// By leaving this visit to a loop at an earlier iteration.
    Earlier(Serial),
}

/// What decides whether a thread that does not trap gets through a segment.
pub(super) enum Hurdle {
    Test(Term),
    /// It must not have left this visit to a loop at an earlier iteration.
    Loop(Serial),
}

/// The conditions under which a thread goes elsewhere.
#[derive(Clone)]
pub(super) struct Bypasses {
    pub all: Term,
    /// Without those on which it ends before it reaches any barrier.
    pub staying: Term,
}

impl Bypasses {
    pub fn among(ways: impl IntoIterator<Item = (Fate, Term)>) -> Self {
        let ways: Vec<_> = ways.into_iter().filter(|(fate, _)| *fate != Fate::Traps).collect();
        let all = either(ways.iter().map(|(_, way)| way.clone()));
        let has_leavers = ways.iter().any(|(fate, _)| *fate == Fate::Leaves);
        let staying = ways.into_iter().filter(|(fate, _)| *fate == Fate::Open).map(|(_, way)| way);
        Self { staying: if has_leavers { either(staying) } else { all.clone() }, all }
    }

    /// Each of the paths extends `start`.
    pub fn along(ways: &[(Fate, Path)], start: &Path) -> Self {
        Self::among(ways.iter().map(|(fate, path)| (*fate, path.since(start).whole())))
    }
}

impl PathSegment {
    pub fn testing(test: Term) -> Self {
        Self { test, fact: Term::truth(true), defined: Term::truth(true) }
    }

    pub fn knowing(fact: Term) -> Self {
        Self { fact, ..Self::empty() }
    }

    pub fn empty() -> Self {
        Self::testing(Term::truth(true))
    }

    pub fn all<'a>(segments: impl IntoIterator<Item = &'a Self, IntoIter: Clone>) -> Self {
        let segments = segments.into_iter();
        let all = |part: fn(&Self) -> &Term| Term::all(segments.clone().map(|segment| part(segment).clone()));
        Self { test: all(|it| &it.test), fact: all(|it| &it.fact), defined: all(|it| &it.defined) }
    }

    pub fn with_test(&self, test: Term) -> Self {
        Self { test, ..self.clone() }
    }

    pub fn whole(&self) -> Term {
        self.test.and(&self.fact).and(&self.defined)
    }

    pub fn mapped(&self, map: &mut impl FnMut(&Term) -> Term) -> Self {
        Self { test: map(&self.test), fact: map(&self.fact), defined: map(&self.defined) }
    }
}

impl Path {
    pub fn start() -> Self {
        let segment = PathSegment::empty();
        Self(Arc::new(PathNode { before: None, segment, bypass: BypassCondition::Never, guard: Term::truth(true) }))
    }

    pub(super) fn then(&self, segment: PathSegment, bypass: BypassCondition) -> Self {
        let guard = self.guard().and(&segment.whole());
        Self(Arc::new(PathNode { before: Some(self.clone()), segment, bypass, guard }))
    }

    /// With a segment that no thread can get round.
    pub(super) fn through(&self, segment: PathSegment) -> Self {
        self.then(segment, BypassCondition::Never)
    }

    pub fn guard(&self) -> &Term {
        &self.0.guard
    }

    /// Whether the condition is literally on it.
    pub(super) fn knows(&self, condition: &Term) -> bool {
        condition.conjuncts().iter().all(|it| self.guard().conjuncts().binary_search(it).is_ok())
    }

    /// From the last segment to the first.
    fn prefixes(&self) -> impl Iterator<Item = &Path> + Clone {
        std::iter::successors(Some(self), |path| path.0.before.as_ref())
    }

    /// For each segment: the path before it, its test, and how it can be bypassed.
    pub(super) fn tests(&self) -> impl Iterator<Item = (&Path, &Term, &BypassCondition)> {
        self.prefixes().filter_map(|Path(node)| Some((node.before.as_ref()?, &node.segment.test, &node.bypass)))
    }

    /// Of an event's path, from the last to the first. Each has the path before it.
    pub(super) fn hurdles(&self) -> impl Iterator<Item = (&Path, Hurdle)> {
        self.tests().enumerate().filter_map(|(depth, (before, test, bypass))| {
            let hurdle = match bypass {
                // The last segment is the event's own, such as its mask.
                BypassCondition::Never => Hurdle::Test((depth == 0).then(|| test.clone())?),
                BypassCondition::When(bypasses) => Hurdle::Test(gets_through(test, bypasses)),
                BypassCondition::Along(ways) => Hurdle::Test(gets_through(test, &Bypasses::along(ways, before))),
                BypassCondition::Earlier(visit) => Hurdle::Loop(*visit),
            };
            Some((before, hurdle))
        })
    }

    /// The tests on it, without what is merely known.
    pub fn tested(&self) -> Term {
        Term::all(self.tests().map(|(_, test, _)| test.clone()))
    }

    /// What it adds to a path that it extends.
    pub(super) fn since(&self, prefix: &Path) -> PathSegment {
        PathSegment::all(self.prefixes().take_while(|path| !Arc::ptr_eq(&path.0, &prefix.0)).map(|it| &it.0.segment))
    }
}

/// A test that speaks of the end of a loop is hard to show true, so there it is said that the thread goes no other way.
fn gets_through(test: &Term, bypasses: &Bypasses) -> Term {
    let is_last = |part: &Term| matches!(part.name().and_then(SymbolName::quantity), Some(Quantity::LastIteration(..)));
    if bypasses.all.is_false() || test.has_part(is_last) { !&bypasses.all } else { test.clone() }
}

/// The conjuncts that all the conditions share, and what is left of each.
pub fn factor(conditions: &[Term]) -> (Term, Vec<Term>) {
    let shared = common_part(conditions);
    let rest = |condition: &Term| match shared.conjuncts() {
        [] => condition.clone(),
        shared => Term::all(condition.conjuncts().iter().filter(|it| shared.binary_search(it).is_err()).cloned()),
    };
    let rests = conditions.iter().map(rest).collect();
    (shared, rests)
}

/// The conjuncts that all the conditions share.
pub fn common_part(conditions: &[Term]) -> Term {
    let is_shared = |conjunct: &&Term| conditions.iter().all(|it| it.conjuncts().binary_search(conjunct).is_ok());
    let shortest = conditions.iter().map(Term::conjuncts).min_by_key(|conjuncts| conjuncts.len());
    Term::all(shortest.into_iter().flatten().filter(is_shared).cloned())
}

/// A disjunction, with what its cases share in plain sight.
pub(super) fn either(cases: impl IntoIterator<Item = Term>) -> Term {
    let cases: Vec<_> = cases.into_iter().filter(|case| !case.is_false()).collect();
    let (shared, rests) = factor(&cases);
    shared.and(&Term::any(rests))
}
