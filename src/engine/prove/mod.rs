//! Reduces a question to obligations, and proves by algebra those that it can, without trying every tuple of events.
//!
//! Like accesses form a group, which a `hull` stands for. A tuple of groups is tried as a whole, and split in two only
//! if that fails: branch and bound, with the hull as the bound.
//!
//! Claim: once it is exhausted, every tuple of events that the binders range over lies in the groups of an obligation
//! that was closed or handed out. The first tuples partition all of them, and a split keeps that so.

mod encode;
mod hull;
mod memory;
mod shortcut;

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::encode::{Encoded, encode};
pub use self::encode::{Encoder, with_background};
use self::hull::Hull;
pub use self::shortcut::Shortcut;
use crate::budget::{Budget, Pool};
use crate::ir::Space;
use crate::model::Kernel;
use crate::question::{Binder, Class, Classified, Expr, Question, Relation};
use crate::replay::ExactFindings;
use crate::solve::{self, Effort};
use crate::summary::{
    BarrierId, EventInstance, Instantiation, LemmaSet, PartialProof, Summary, SummaryEvent, Traced, Writers,
};
use crate::term::{Term, TermMap};

/// How many tuples are solved side by side. It is fixed, so that results do not depend on the number of threads.
const BATCH: usize = 4;
/// Hulls that stand for this many tuples are worth a try, however loose they are.
const MANY_TUPLES: usize = 256;

/// That some events, one for each binder, do not satisfy the question.
#[derive(Clone)]
pub struct Obligation {
    /// Each event's index in the summary, and the thread that executes it.
    pub instances: Vec<(usize, u8)>,
    /// It must be shown unsatisfiable.
    pub formula: Term,
    /// Some of its conjuncts, which are likely to be enough for that.
    pub relevant: Term,
}

/// Indices of events.
type EventGroup = Arc<[usize]>;

/// What keeps the events of a group together when it is split: for shared memory their interval between barriers,
/// and then an offset that differs only by a constant.
type Likeness = (Option<BarrierId>, usize);

#[derive(Clone)]
pub struct Obligations {
    question: Question,
    granted: LemmaSet,
    used: LemmaSet,

    traced: Traced,
    /// Those of a claim that the question is part of.
    variables: Vec<(usize, Term)>,
    shortcut: Option<Shortcut>,
    /// Only accesses to one memory can be a witness.
    needs_overlap: bool,
    likenesses: Vec<Likeness>,
    /// The tuples of whole groups that are still to be tried.
    fresh: std::iter::Peekable<itertools::MultiProduct<std::vec::IntoIter<EventGroup>>>,
    /// Halves of tuples that failed. They come first.
    halves: Vec<Vec<EventGroup>>,
    open: Vec<Obligation>,
    closed: Vec<Obligation>,
    hulls: FxHashMap<EventGroup, Arc<Hull>>,
    /// For each formula tried, whether it is unsatisfiable.
    tried: FxHashMap<(Term, Effort), bool>,
    /// What a tuple of single events gets.
    effort: Effort,
}

/// A tuple of groups, ready to be solved.
struct EncodedTuple {
    groups: Vec<EventGroup>,
    threads: Vec<u8>,
    /// The group to split, unless all are single events.
    largest: Option<usize>,
    /// Solving it is likely to cost less than splitting it.
    is_promising: bool,
    formulas: Vec<Encoded>,
}

impl Obligation {
    pub fn events<'s>(&self, summary: &'s Summary) -> impl Iterator<Item = &'s SummaryEvent> {
        self.instances.iter().map(|(index, _)| &summary.events[*index])
    }
}

impl Obligations {
    pub fn new(kernel: &Kernel, summary: &Summary, question: &Question, granted: LemmaSet) -> Self {
        // A watch may fail elsewhere than the misuse happens, and in another thread. So all of them must hold.
        let any_misuse = Question::any_event(Binder::of(Class::Misuse));
        let question = if question.is_about_misuse() { &any_misuse } else { question };
        let events = &summary.events;
        let likenesses = likenesses(kernel, events);
        let groups_of = |binder: usize| {
            let mut groups = IndexMap::<_, Vec<usize>>::new();
            for index in events.iter().positions(|event| question.may_bind(binder, event, kernel)) {
                groups.entry(hull::key(&events[index]).ok_or(index)).or_default().push(index);
            }
            // Barrier objects have the last sites. Their obligations are hard, and must not delay those about data.
            let in_order = groups.into_values().sorted_by_key(|group| events[group[0]].site);
            in_order.map(|group| group.into_iter().sorted_by_key(|index| likenesses[*index]).collect()).collect_vec()
        };
        let is_same_memory = |it: &&Expr| matches!(it, Expr::Relation(Relation::SameMemory, a, b) if a + b == 1);
        Self {
            fresh: (0..question.binders.len()).map(groups_of).multi_cartesian_product().peekable(),
            question: question.clone(),
            granted,
            used: LemmaSet::NONE,

            traced: Traced::default(),
            variables: Vec::new(),
            shortcut: None,
            needs_overlap: question.condition.conjuncts().iter().any(is_same_memory),
            likenesses,
            halves: Vec::new(),
            open: Vec::new(),
            closed: Vec::new(),
            hulls: FxHashMap::default(),
            tried: FxHashMap::default(),
            effort: Effort::Algebra,
        }
    }

    pub fn with(self, shortcut: Option<Shortcut>) -> Self {
        Self { used: shortcut.as_ref().map_or(LemmaSet::NONE, Shortcut::lemmas), shortcut, ..self }
    }

    pub fn over(self, variables: &[(usize, Term)]) -> Self {
        Self { variables: variables.to_vec(), ..self }
    }

    pub fn findings(&self) -> Option<&ExactFindings> {
        self.shortcut.as_ref().map(|shortcut| &*shortcut.findings)
    }

    /// The next obligation about single events that algebra leaves open. `None` also if the budget is spent.
    pub fn next_open(&mut self, threads: &Instantiation, pool: &Pool, budget: Budget) -> Option<Obligation> {
        while self.open.is_empty() && !self.is_exhausted() && !budget.is_spent() {
            self.solve_batch(threads, pool);
        }
        self.open.pop()
    }

    /// From now on it hands out what it does not close at once, since no proof is wanted any more.
    pub fn hurry(&mut self) {
        self.effort = Effort::Minimal;
    }

    pub fn is_exhausted(&mut self) -> bool {
        self.open.is_empty() && self.halves.is_empty() && self.fresh.peek().is_none()
    }

    pub fn closed(&self) -> &[Obligation] {
        &self.closed
    }

    /// What the formulas rest on.
    pub fn groundwork(&self) -> PartialProof {
        PartialProof { lemmas: self.used | self.traced.proof.lemmas, ..self.traced.proof.clone() }
    }

    fn solve_batch(&mut self, threads: &Instantiation, pool: &Pool) {
        let mut batch = Vec::new();
        while batch.len() < BATCH
            && let Some(groups) = self.halves.pop().or_else(|| self.fresh.next())
        {
            if !self.are_apart(threads, &groups) {
                batch.extend(Some(self.encode(threads, groups)).filter(|tuple| !tuple.formulas.is_empty()));
            }
        }
        let promising = batch.iter().filter(|tuple| tuple.is_promising);
        let formulas = promising.flat_map(|tuple| tuple.formulas.iter().map(|it| (it, tuple.largest.is_none())));
        let cores = formulas.clone().filter(|(formula, is_single)| !is_single || formula.core != formula.relevant);
        self.try_all(pool, cores.map(|(formula, _)| (formula.core.clone(), Effort::Minimal)).collect());
        let wholes = formulas.filter(|(formula, is_single)| *is_single && !self.is_unsat(formula));
        self.try_all(pool, wholes.map(|(formula, _)| (formula.relevant.clone(), self.effort)).collect());
        batch.into_iter().rev().for_each(|tuple| self.close_or_split(tuple));
    }

    /// Most pairs of a kernel with many buffers are, and this spares encoding them.
    fn are_apart(&self, of: &Instantiation, groups: &[EventGroup]) -> bool {
        let buffer = |binder: usize| of.summary.events[groups[binder][0]].buffer();
        let buffers = self.needs_overlap.then(|| buffer(0).zip(buffer(1))).flatten();
        buffers.is_some_and(|(a, b)| a != b && !of.launch.overlaps.may_share(&of.kernel.interface, a, b))
    }

    fn encode(&mut self, of: &Instantiation, groups: Vec<EventGroup>) -> EncodedTuple {
        let events = &of.summary.events;
        // Numbering the threads by event makes a symmetric question give one formula for both orders.
        let rank = |index: usize| (groups[index][0], groups[index].len(), index);
        let binders = 0..groups.len();
        let threads =
            binders.clone().map(|own| binders.clone().filter(|it| rank(*it) < rank(own)).count() as u8).collect_vec();
        let hulls = groups.iter().map(|group| self.hull(events, group)).collect_vec();
        let instance = |binder: usize| {
            let event = hulls[binder].as_ref().map_or(&events[groups[binder][0]], |hull| &hull.event);
            EventInstance { event, thread: threads[binder], of }
        };
        let instances = binders.clone().map(instance).collect_vec();
        let mut writers = Writers::new(of, self.granted, &mut self.traced);
        let (mut formulas, used) = encode(
            &self.question,
            Encoder::new(of, &instances, self.granted, &self.variables),
            self.shortcut.as_ref(),
            &mut writers,
        );
        self.used = self.used | used;

        formulas.retain(|formula| !formula.whole.is_false());
        let largest = binders.filter(|it| groups[*it].len() > 1).max_by_key(|it| (groups[*it].len(), threads[*it]));
        let tuples = groups.iter().map(|group| group.len()).fold(1, usize::saturating_mul);
        let is_promising = tuples >= MANY_TUPLES || tuples != 2 && !hulls.iter().flatten().any(|hull| hull.is_loose);
        EncodedTuple { groups, threads, largest, is_promising, formulas }
    }

    /// `None` for a single event.
    fn hull(&mut self, events: &[SummaryEvent], group: &EventGroup) -> Option<Arc<Hull>> {
        let make = || Arc::new(Hull::of(&group.iter().map(|index| &events[*index]).collect_vec()));
        (group.len() > 1).then(|| self.hulls.entry(group.clone()).or_insert_with(make).clone())
    }

    fn try_all(&mut self, pool: &Pool, problems: Vec<(Term, Effort)>) {
        let problems = problems.into_iter().filter(|problem| !self.tried.contains_key(problem)).unique().collect_vec();
        let results = pool.fork_join(&problems, |(formula, effort)| solve::is_unsat(formula, *effort));
        self.tried.extend(problems.into_iter().zip(results));
    }

    fn is_unsat(&self, Encoded { relevant, core, .. }: &Encoded) -> bool {
        let problems = [(core.clone(), Effort::Minimal), (relevant.clone(), self.effort)];
        problems.iter().any(|problem| self.tried.get(problem) == Some(&true))
    }

    fn close_or_split(&mut self, EncodedTuple { groups, threads, largest, formulas, .. }: EncodedTuple) {
        let instances = groups.iter().map(|group| group[0]).zip(threads).collect_vec();
        let obligation =
            |Encoded { whole, relevant, .. }| Obligation { instances: instances.clone(), formula: whole, relevant };
        let (closed, open): (Vec<_>, Vec<_>) = formulas.into_iter().partition(|formula| self.is_unsat(formula));
        self.closed.extend(closed.into_iter().map(obligation));
        let Some(binder) = largest.filter(|_| !open.is_empty()) else {
            return self.open.extend(open.into_iter().map(obligation));
        };
        for half in self.bisect(&groups[binder]).into_iter().rev() {
            self.halves.push_mut(groups.clone())[binder] = half;
        }
    }

    /// Cuts where the neighbours are least alike, and of such places nearest to the middle.
    fn bisect(&self, group: &EventGroup) -> [EventGroup; 2] {
        let likeness_across = |at: usize| {
            let before = self.likenesses[group[at - 1]];
            let after = self.likenesses[group[at]];
            (before.0 == after.0, before == after)
        };
        let cut = (1..group.len()).min_by_key(|at| (likeness_across(*at), at.abs_diff(group.len() / 2)));
        let (first, second) = group.split_at(cut.unwrap_or(1));
        [first.into(), second.into()]
    }
}

fn likenesses(kernel: &Kernel, events: &[SummaryEvent]) -> Vec<Likeness> {
    let mut first_with_shape = TermMap::default();
    let likeness = |(index, event): (usize, &SummaryEvent)| {
        let Some(access) = event.access() else { return (None, 0) };
        let is_shared = access.buffer.is_some_and(|buffer| kernel.interface.buffer(buffer).space == Space::Shared);
        let latest = event.ghosts.last_barriers.iter().filter_map(|(_, last)| last.iter().map(|it| it.id).max());
        let shape = &access.offset - access.offset.constant_term();
        (latest.min().filter(|_| is_shared), *first_with_shape.entry(shape).or_insert(index))
    };
    events.iter().enumerate().map(likeness).collect()
}
