//! Finds the tuples of events that algebra cannot rule out, without trying every tuple.
//!
//! Like accesses form a group. A tuple of groups is tried as a whole, and split only if that fails.

pub mod formula;
mod hull;
mod ordering;

use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::formula::{Condition, Copies, Formula, Party};
use self::hull::{Hull, hull, key};
use crate::engine::digest::Digest;
use crate::engine::{Engine, Expr, Field, Question, Traits};
use crate::ir::Space;
use crate::solve::{Effort, Solver};
use crate::summary::Event;
use crate::term::{Term, TermMap};
use crate::time::Limits;

/// That some events, one for each binder, do not satisfy the question.
#[derive(Clone)]
pub struct Obligation {
    /// Each event's index in the summary, and its copy of the symbols.
    pub events: Vec<(usize, u8)>,
    /// It must be shown unsatisfiable.
    pub formula: Term,
}

/// Indices of events.
type Group = Rc<[usize]>;

const BATCH: usize = 4;

struct Task {
    tuple: Vec<Group>,
    copies: Vec<u8>,
    /// The group to split, unless all are single events.
    largest: Option<usize>,
    /// Solving it is likely to cost less than splitting it.
    is_promising: bool,
    formulas: Vec<Condition>,
}

pub struct Search<'a> {
    engine: &'a Engine,
    digest: &'a Digest,
    question: &'a Question,
    trusts_barriers: bool,
    limits: &'a Limits,
    copies: Copies,
    /// For each event, its phase if it is in shared memory, and the first one whose offset differs by a constant.
    shapes: Vec<[u64; 2]>,
    tuples: Box<dyn Iterator<Item = Vec<Group>>>,
    split: Vec<Vec<Group>>,
    open: Vec<Obligation>,
    hulls: FxHashMap<Group, Rc<Hull>>,
    /// For each formula tried, whether it was refuted.
    tried: FxHashMap<(Term, Effort), bool>,
    pub closed: Vec<Obligation>,
}

impl<'a> Search<'a> {
    pub fn new(
        engine: &'a Engine,
        digest: &'a Digest,
        question: &'a Question,
        trusts_barriers: bool,
        limits: &'a Limits,
    ) -> Self {
        let events = &digest.summary.events;
        let mut firsts = TermMap::default();
        let shape = |(index, event): (usize, &Event)| {
            let Some(touch) = event.touch() else { return [0, 0] };
            let is_shared =
                touch.buffer.is_some_and(|buffer| engine.kernel.interface.buffer(buffer).space == Space::Shared);
            let origins = event
                .phases
                .iter()
                .filter(|_| is_shared)
                .filter_map(|origins| origins.iter().map(|it| it.barrier).max());
            [origins.min().unwrap_or(0), *firsts.entry(&touch.offset - touch.offset.offset()).or_insert(index as u64)]
        };
        let shapes = events.iter().enumerate().map(shape).collect_vec();
        let groups = question.binders.iter().map(|binder| {
            let mut groups = IndexMap::<_, Vec<usize>>::new();
            for (index, event) in events.iter().enumerate() {
                let (reads, writes, buffer) =
                    event.touch().map_or((false, false, None), |it| (it.reads, it.writes, it.buffer));
                let traits = Traits { site: event.site, kind: event.kind, reads, writes, buffer };
                if binder.takes(&traits, &engine.kernel.interface, question.binders.len() == 1) {
                    groups.entry(key(event).ok_or(index)).or_default().push(index);
                }
            }
            // Barrier objects have the last sites. Their obligations are hard, and must not delay those about data.
            groups
                .into_values()
                .sorted_by_key(|group| events[group[0]].site)
                .map(|group| group.into_iter().sorted_by_key(|index| shapes[*index]).collect::<Group>())
                .collect_vec()
        });
        let tuples = Box::new(groups.collect_vec().into_iter().multi_cartesian_product());
        let (copies, split, open, hulls, tried, closed) = Default::default();
        Self {
            engine,
            digest,
            question,
            trusts_barriers,
            limits,
            copies,
            shapes,
            tuples,
            split,
            open,
            hulls,
            tried,
            closed,
        }
    }

    fn formulas(&mut self, tuple: &[Group], copies: &[u8]) -> Vec<Condition> {
        let events = &self.digest.summary.events;
        let mut hull_of = |group: &Group| {
            let new = || Rc::new(hull(&group.iter().map(|index| &events[*index]).collect_vec()));
            (group.len() > 1).then(|| self.hulls.entry(group.clone()).or_insert_with(new).clone())
        };
        let hulls = tuple.iter().map(&mut hull_of).collect_vec();
        let party = |index: usize| Party {
            event: hulls[index].as_ref().map_or(&events[tuple[index][0]], |hull| &hull.event),
            is_single: hulls[index].is_none(),
            copy: copies[index],
        };
        let parties = (0..tuple.len()).map(party).collect_vec();
        let formula = Formula {
            engine: self.engine,
            digest: self.digest,
            copies: &self.copies,
            parties: &parties,
            trusts_barriers: self.trusts_barriers,
            way: None,
        };
        match parties[..] {
            [barrier] if self.question.condition.conjuncts().contains(&&Expr::Field(0, Field::Missed)) => formula
                .ways_to_miss(barrier)
                .iter()
                .map(|way| Formula { way: Some(way), ..formula }.of(self.question))
                .collect(),
            _ => vec![formula.of(self.question)],
        }
    }

    fn prepare(&mut self, tuple: Vec<Group>) -> Task {
        // Numbering the copies by event makes a symmetric question give one formula for both orders.
        let rank = |index: usize| (tuple[index][0], tuple[index].len(), index);
        let copies = (0..tuple.len())
            .map(|own| (0..tuple.len()).filter(|other| rank(*other) < rank(own)).count() as u8)
            .collect_vec();
        let largest = (0..tuple.len())
            .filter(|index| tuple[*index].len() > 1)
            .max_by_key(|index| (tuple[*index].len(), copies[*index]));
        let formulas = self.formulas(&tuple, &copies).into_iter().filter(|formula| !formula.whole.is_false()).collect();
        let is_loose = tuple.iter().any(|group| self.hulls.get(group).is_some_and(|hull| hull.is_loose));
        let is_promising = !is_loose && tuple.iter().map(|group| group.len()).fold(1, usize::saturating_mul) != 2;
        Task { tuple, copies, largest, is_promising, formulas }
    }

    /// Says whether there was anything left. The batch has the same tuples however many threads solve them.
    fn examine_batch(&mut self) -> bool {
        let mut tasks = Vec::new();
        while tasks.len() < BATCH && !self.limits.are_spent() {
            let Some(tuple) = self.split.pop().or_else(|| self.tuples.next()) else { break };
            tasks.extend(Some(self.prepare(tuple)).filter(|task| !task.formulas.is_empty()));
        }
        let promising = tasks.iter().filter(|task| task.is_promising);
        let all = promising.flat_map(|task| task.formulas.iter().map(|formula| (formula, task.largest.is_none())));
        let cores = all.clone().filter(|(formula, is_single)| !is_single || formula.core != formula.whole);
        self.try_all(cores.map(|(formula, _)| (formula.core.clone(), Effort::Glance)).collect());
        let wholes = all.filter(|(formula, is_single)| *is_single && !self.is_refuted(formula));
        self.try_all(wholes.map(|(formula, _)| (formula.whole.clone(), Effort::Algebra)).collect());
        let is_busy = !tasks.is_empty();
        tasks.into_iter().rev().for_each(|task| self.conclude(task));
        is_busy
    }

    fn try_all(&mut self, problems: Vec<(Term, Effort)>) {
        let problems = problems.into_iter().filter(|problem| !self.tried.contains_key(problem)).unique().collect_vec();
        let limits = self.limits;
        let refutes =
            |(formula, effort): &(Term, Effort)| Solver { limits, effort: *effort }.solve(formula).is_impossible();
        let outcomes: Vec<_> = if problems.len() > 2 {
            problems.par_iter().map(refutes).collect()
        } else {
            problems.iter().map(refutes).collect()
        };
        self.tried.extend(problems.into_iter().zip(outcomes));
    }

    fn is_refuted(&self, Condition { whole, core }: &Condition) -> bool {
        [(core.clone(), Effort::Glance), (whole.clone(), Effort::Algebra)]
            .iter()
            .any(|problem| self.tried.get(problem) == Some(&true))
    }

    fn conclude(&mut self, Task { tuple, copies, largest, formulas, .. }: Task) {
        let events = tuple.iter().map(|group| group[0]).zip(copies).collect_vec();
        let obligation = |formula: Condition| Obligation { events: events.clone(), formula: formula.whole };
        let (closed, open): (Vec<_>, Vec<_>) = formulas.into_iter().partition(|formula| self.is_refuted(formula));
        self.closed.extend(closed.into_iter().map(obligation));
        match largest.filter(|_| !open.is_empty()) {
            None => self.open.extend(open.into_iter().map(obligation)),
            Some(index) => {
                for half in self.halves(&tuple[index]).into_iter().rev() {
                    self.split.push(
                        tuple
                            .iter()
                            .enumerate()
                            .map(|(at, group)| if at == index { half.clone() } else { group.clone() })
                            .collect(),
                    );
                }
            }
        }
    }

    /// Keeps accesses of one phase, and then of one shape, together for as long as it can.
    fn halves(&self, group: &Group) -> [Group; 2] {
        let likeness = |at: usize| {
            self.shapes[group[at]].iter().zip(&self.shapes[group[at - 1]]).take_while(|(a, b)| a == b).count()
        };
        let (first, second) = group
            .split_at((1..group.len()).min_by_key(|at| (likeness(*at), at.abs_diff(group.len() / 2))).unwrap_or(1));
        [first.into(), second.into()]
    }
}

/// It ends early if the limits run out.
impl Iterator for Search<'_> {
    type Item = Obligation;

    fn next(&mut self) -> Option<Obligation> {
        while self.open.is_empty() && self.examine_batch() {}
        self.open.pop()
    }
}
