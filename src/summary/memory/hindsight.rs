//! What a load or an atomic needs to know of all the kernel's writes, those that come after it too.
//!
//! The executor passes each place once. So it goes on with a symbol or a presumption, and this settles those at the end.
//! A symbol that is not settled may be anything, which is sound.

use std::ops::Range;

use itertools::Itertools;

use super::tickets::AMOUNTS;
use crate::ir::{BufferId, Builtin, Label, Sign, Space, Update};
use crate::solve::{self, Effort, FactBase, GuardContext};
use crate::summary::values::{DIVERGENT, VARYING, Valuation, Word};
use crate::summary::{ProofStep, Summary, SummaryEvent};
use crate::term::{Bounds, Role, Serial, Substitution, Term, TermKind};

#[derive(Default)]
pub struct Hindsight {
    /// Whether loops are presumed to leave alone the pointers in private memory.
    pub keeps_pointers: bool,
    kept: Vec<KeptPointer>,
    /// The events of each visit to a loop or a block.
    regions: Vec<(Label, Range<usize>)>,
    writes: Vec<AtomicWrite>,
    facts: Vec<(LateFact, Term)>,
}

#[derive(PartialEq)]
struct KeptPointer {
    region: Label,
    buffer: BufferId,
    offset: Term,
    size: Term,
}

pub struct AtomicWrite {
    /// `None` if it may be any.
    pub buffer: Option<BufferId>,
    pub era: Option<Serial>,
    /// That begins anew in each iteration of some loop.
    pub has_recurring_era: bool,
    /// The counters of the loops that repeat it within its era.
    pub repeats: Vec<Term>,
    pub guard: Term,
    pub update: Update,
    /// What it adds or stores.
    pub operand: Word,
}

#[derive(PartialEq)]
pub enum LateFact {
    /// A bound on what the draws of one era add to a counter.
    MostAdded { buffer: BufferId, era: Serial },
    /// 1 if no atomic after so many writes the buffer.
    HasNoLaterDraw { buffer: BufferId, writes: usize },
    /// 1 if every atomic that writes the buffer stores this value; or, if not `is_equal`, another.
    AllStore { buffer: BufferId, value: Term, is_equal: bool },
}

impl Hindsight {
    pub fn presume_kept(&mut self, region: Label, buffer: BufferId, offset: &Term, size: &Term) {
        let kept = KeptPointer { region, buffer, offset: offset.clone(), size: size.clone() };
        if !self.kept.contains(&kept) {
            self.kept.push(kept);
        }
    }

    pub fn note_region(&mut self, region: Label, events: Range<usize>) {
        self.regions.extend((!events.is_empty()).then_some((region, events)));
    }

    pub fn note_write(&mut self, write: AtomicWrite) {
        self.writes.push(write);
    }

    pub fn writes_so_far(&self) -> usize {
        self.writes.len()
    }

    pub fn symbol_for(&mut self, fact: LateFact, new: Term) -> Term {
        let known = self.facts.iter().position(|(other, _)| *other == fact);
        known.map(|index| self.facts[index].1.clone()).unwrap_or_else(|| self.facts.push_mut((fact, new)).1.clone())
    }

    /// Claim: the presumption holds if no write of the region can touch the pointer. For the events are right up to the
    /// first write that does, and so one of them would cover it.
    pub fn were_pointers_kept(&self, summary: &mut Summary, premises: &Term) -> bool {
        let visits =
            self.kept.iter().cartesian_product(&self.regions).filter(|(kept, (region, _))| kept.region == *region);
        let events =
            visits.flat_map(|(kept, (_, events))| summary.events[events.clone()].iter().map(move |it| (kept, it)));
        let overwrites = events.filter_map(|(kept, event)| {
            let access =
                event.access().filter(|it| it.direction.writes() && it.buffer.is_none_or(|it| it == kept.buffer))?;
            let meets = [
                access.offset.below(&(&kept.offset + &kept.size)),
                kept.offset.below(&(&access.offset + access.footprint.size())),
            ];
            let meets = meets.into_iter().filter(|_| access.buffer.is_some());
            Some(Term::all(meets.chain([event.guard.clone(), premises.clone()])))
        });
        let overwrites = overwrites.unique().collect_vec();
        let claim = "a loop leaves alone a pointer in private memory";
        summary.steps.extend(overwrites.iter().map(|it| ProofStep { claim: claim.to_owned(), formula: it.clone() }));
        overwrites.iter().all(|formula| solve::is_unsat(formula, Effort::Algebra))
    }

    /// Puts the value of each late fact into the events. One may rest on those that were asked for before it.
    pub fn settle(&self, events: &mut [SummaryEvent], values: &Valuation) {
        let mut settled = Vec::new();
        for (fact, symbol) in &self.facts {
            let value = self.value_of(fact, values, &mut Substitution::of(settled.clone()));
            settled.extend(value.map(|value| (symbol.clone(), value)));
        }
        if !settled.is_empty() {
            let mut known = Substitution::of(settled);
            events.iter_mut().for_each(|event| *event = event.mapped(&mut |term| known.apply(term)));
        }
    }

    fn writes_to(&self, buffer: BufferId) -> impl Iterator<Item = &AtomicWrite> + Clone {
        self.writes.iter().filter(move |write| write.buffer.is_none_or(|own| own == buffer))
    }

    fn value_of(&self, fact: &LateFact, values: &Valuation, known: &mut Substitution) -> Option<Term> {
        match *fact {
            LateFact::MostAdded { buffer, era } => {
                let is_shared = values.interface().buffer(buffer).space == Space::Shared;
                // No draw is recorded for an era that began while a recurrence was worked out.
                self.writes_to(buffer).find(|write| write.era == Some(era))?;
                // Blocks are not in step, so the draws of all eras from a global counter may mingle.
                let mingles = |write: &&AtomicWrite| write.era.is_none_or(|own| own == era || !is_shared);
                let amounts = self.writes_to(buffer).filter(mingles).map(|write| {
                    (write.era == Some(era) && (is_shared || !write.has_recurring_era)).then_some(())?;
                    write.most_added(values, is_shared, known)
                });
                let total = amounts.collect::<Option<Vec<_>>>()?.into_iter().fold(Term::from(0), |sum, it| sum + it);
                AMOUNTS.covers(total.range()).then_some(total)
            }
            LateFact::HasNoLaterDraw { buffer, writes } => Some(Term::truth(
                self.writes[writes..].iter().all(|write| write.buffer.is_some_and(|own| own != buffer)),
            )),
            LateFact::AllStore { buffer, ref value, is_equal } => {
                Some(Term::truth(self.writes_to(buffer).all(|write| {
                    let is_same = write.operand.canonical(values.bounds()).equals(value);
                    let breaks = if is_equal { !is_same } else { is_same };
                    let formula = Term::all([
                        values.premises().clone(),
                        write.guard.clone(),
                        write.operand.defined.clone(),
                        breaks,
                    ]);
                    matches!(write.update, Update::Exchange | Update::CompareExchange)
                        && solve::is_unsat(&formula, Effort::Algebra)
                })))
            }
        }
    }
}

impl AtomicWrite {
    /// Over all threads that can reach the counter: the most times that it happens, times the most that it adds.
    fn most_added(&self, values: &Valuation, is_shared: bool, known: &mut Substitution) -> Option<Term> {
        let Ok(mut context) = GuardContext::new(values.premises(), &known.apply(&self.guard)) else {
            return Some(0.into());
        };
        let step = context.simplify(&known.apply(&self.operand.read(Sign::Unsigned, values.bounds())));
        let step = context.range(&step).upper_bound()?;
        let facts = FactBase::of(&values.premises().and(&context.guard));
        let bounds = [self.by_product(values, is_shared, &facts), self.by_rank(values, is_shared, &context.guard)];
        Some(bounds.into_iter().flatten().reduce(|a, b| a.minimum(&b))? * step)
    }

    /// The threads that may get here, times the iterations.
    fn by_product(&self, values: &Valuation, is_shared: bool, facts: &FactBase) -> Option<Term> {
        let launch = values.launch();
        let counts = launch.ids_with_sizes().map(|(id, size)| match facts.range(id) {
            range if range.single().is_some() => 1.into(),
            range => size.minimum(&(range.high - range.low + 1).into()),
        });
        let counts = counts.collect_vec();
        let (in_block, in_grid) = counts.split_at(3);
        let mut threads = in_block.iter().fold(Term::from(1), |product, count| product * count);
        if facts.range(&launch.builtin(Builtin::Lane)).single().is_some() {
            let warp = launch.builtin(Builtin::WarpSize);
            threads = threads.minimum(&(launch.builtin(Builtin::Threads) + &warp - 1).div(&warp));
        }
        let trips = self.repeats.iter().try_fold(1_i128, |all, it| all.checked_mul(facts.range(it).high + 1))?;
        let all = in_grid.iter().filter(|_| !is_shared).fold(threads, |product, count| product * count);
        (trips < 1 << 32).then(|| all * trips)
    }

    /// Numbering the threads, round after round, gives each occurrence a rank of its own. So a test that keeps the rank
    /// below a limit, as a grid-stride loop has, bounds how many there are.
    fn by_rank(&self, values: &Valuation, is_shared: bool, guard: &Term) -> Option<Term> {
        let launch = values.launch();
        let mut digits = launch.ids_with_sizes().take(if is_shared { 3 } else { 6 }).collect_vec();
        let round = self.repeats.iter().at_most_one().ok()?.cloned().unwrap_or_else(|| 0.into());
        digits.reverse();
        let rank = digits.into_iter().fold(round, |outer, (id, size)| outer * size + id);
        let varying = if is_shared { DIVERGENT | Role::Counter.into() } else { VARYING };
        let tests = guard.conjuncts().iter().filter(|test| test.kind() == TermKind::NonNegative);
        let limits = tests.map(|test| &test.operands()[0] + &rank + 1).filter(|limit| !limit.mentions(varying));
        limits.map(|limit| limit.maximum(&0.into())).reduce(|a, b| a.minimum(&b))
    }
}
