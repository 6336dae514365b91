//! The strategy: a table of steps, cheapest first.
//!
//! A goal takes each step that applies, until one decides. A step that runs out of work goes on, or starts again,
//! with a larger budget after the others have had their turns. So a budget decides only what is tried first, and without a
//! timeout every step runs to its end.

use std::sync::Arc;

use super::goal::Goal;
use super::{Decision, Engine, cases, every_thread, pipelines, refute};
use crate::budget::Budget;
use crate::budget::limits::SECOND;
use crate::question::Relation;
use crate::solve::Effort;
use crate::summary::{Loads, LoopPolicy, Precision};
use crate::term::{Quantity, Role, Roles, SymbolName};

const STEPS: &[StrategyStep] = &[
    StrategyStep { name: "pipeline", applies: pipelines::can_explore, work: 8 * SECOND, run: pipelines::explore },
    StrategyStep { name: "delays", applies: pipelines::can_delay, work: 4 * SECOND, run: pipelines::delay },
    StrategyStep { name: "algebra", applies: always, work: SECOND / 4, run: algebra },
    StrategyStep { name: "every thread", applies: every_thread::applies, work: SECOND / 2, run: every_thread::run },
    StrategyStep { name: "short SMT", applies: always, work: SECOND / 2, run: short_smt },
    StrategyStep { name: "handovers", applies: may_hand_over, work: 2 * SECOND, run: handovers },
    StrategyStep { name: "other watches", applies: watches, work: SECOND, run: other_watches },
    StrategyStep { name: "room for counters", applies: cases::lacks_room, work: 2 * SECOND, run: cases::split_on_room },
    StrategyStep { name: "few cases", applies: cases::has_few_values, work: 4 * SECOND, run: cases::split_on_values },
    StrategyStep { name: "writers", applies: reads_others, work: SECOND, run: writers },
    StrategyStep { name: "initial memory", applies: guesses_values, work: SECOND, run: initial_memory },
    StrategyStep { name: "sample launches", applies: may_end_soon, work: SECOND, run: sample_launches },
    StrategyStep { name: "unrolling", applies: has_loops, work: SECOND, run: unrolling },
    StrategyStep { name: "case split", applies: cases::has_many_values, work: 3 * SECOND, run: cases::split_on_values },
    StrategyStep { name: "long SMT", applies: has_no_candidate, work: 8 * SECOND, run: long_smt },
];

/// A name that no step has does not compile.
const fn position(name: &str) -> usize {
    let mut index = 0;
    while !STEPS[index].name.eq_ignore_ascii_case(name) {
        index += 1;
    }
    index
}

pub(super) struct StrategyStep {
    /// As `--profile` prints it.
    pub name: &'static str,
    pub applies: fn(&Engine, &Goal) -> bool,
    /// The budget of its first turn.
    pub work: u64,
    pub run: fn(&Engine, &mut Goal, Budget) -> StepResult,
}

impl PartialEq for StrategyStep {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for StrategyStep {}

impl std::hash::Hash for StrategyStep {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

pub(super) enum StepResult {
    Decided(Decision),
    /// It has done all that it can.
    Open,
    OutOfWork,
}

impl StepResult {
    /// For work that a later step goes on with.
    pub fn or_open(self) -> Self {
        if let Self::OutOfWork = self { Self::Open } else { self }
    }
}

/// How far to go with a question.
#[derive(Clone, Copy)]
pub struct Strategy {
    pub(super) steps: &'static [StrategyStep],
    /// The lemmas are known to hold, so there is no use in a proof that does without them.
    pub(super) has_lemmas: bool,
    /// Counted from the goal's first turn, so a later call with more of them goes on where an earlier one stopped.
    pub(super) turns: usize,
    pub(super) budget: Budget,
}

impl Strategy {
    pub const ALGEBRA: Self = Self::prefix(position("algebra") + 1);
    pub const ONE_SUMMARY: Self = Self::prefix(position("handovers") + 1);
    pub const FULL: Self = Self::prefix(STEPS.len());

    const fn prefix(length: usize) -> Self {
        Self { steps: STEPS.split_at(length).0, has_lemmas: false, turns: usize::MAX, budget: Budget::UNLIMITED }
    }

    pub fn given_lemmas(self, has_lemmas: bool) -> Self {
        Self { has_lemmas, ..self }
    }

    /// By algebra alone, and with no search for a witness.
    pub(super) fn only_proving(self) -> Self {
        const STEP: StrategyStep =
            StrategyStep { run: proof_by_algebra, name: "algebra alone", ..STEPS[position("algebra")] };
        Self { steps: &[STEP], ..self }
    }

    pub fn for_turns(self, turns: usize) -> Self {
        Self { turns, ..self }
    }

    pub fn within(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// With no step that `other` lacks.
    pub(super) fn no_longer_than(self, other: Self) -> Self {
        Self { steps: &self.steps[..self.steps.len().min(other.steps.len())], ..self }
    }
}

fn always(_: &Engine, _: &Goal) -> bool {
    true
}

fn may_hand_over(_: &Engine, goal: &Goal) -> bool {
    goal.has_unresolved() && goal.question().relates(Relation::Ordered) && goal.usual().summary().has_handovers()
}

fn watches(_: &Engine, goal: &Goal) -> bool {
    goal.has_unresolved() && goal.question().is_about_misuse()
}

fn guesses_values(_: &Engine, goal: &Goal) -> bool {
    goal.usual().unresolved().any(|formula| formula.mentions(Roles::of(&[Role::Havoc, Role::Function])))
}

fn reads_others(_: &Engine, goal: &Goal) -> bool {
    let is_contents = |name: SymbolName| matches!(name.quantity(), Some(Quantity::Contents { .. }));
    goal.precision().loads == Loads::RaceFree
        && goal.usual().unresolved().any(|formula| formula.has_part(|part| part.name().is_some_and(is_contents)))
}

fn may_end_soon(engine: &Engine, _: &Goal) -> bool {
    !engine.has_huge_limit
}

fn has_loops(engine: &Engine, goal: &Goal) -> bool {
    may_end_soon(engine, goal) && goal.has_unresolved() && goal.usual().summary().has_loops()
}

/// A formula that has a solution cannot be proved by trying harder.
fn has_no_candidate(_: &Engine, goal: &Goal) -> bool {
    goal.has_unresolved() && goal.usual().candidate().is_none()
}

fn algebra(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    goal.attempt(engine, goal.precision()).advance(engine, Effort::Algebra, budget)
}

fn proof_by_algebra(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    goal.attempt(engine, goal.precision()).prove_by_algebra(engine, budget)
}

fn short_smt(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    goal.attempt(engine, goal.precision()).advance(engine, Effort::ShortSmt, budget)
}

fn long_smt(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    goal.attempt(engine, goal.precision()).advance(engine, Effort::LongSmt, budget)
}

fn handovers(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    let precision = Precision { hands_over: true, ..goal.precision() };
    goal.attempt(engine, precision).advance(engine, Effort::ShortSmt, budget)
}

fn other_watches(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    let precision = Precision { watched: goal.precision().watched.elsewhere(), ..goal.precision() };
    goal.attempt(engine, precision).advance(engine, Effort::ShortSmt, budget)
}

fn writers(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    let precision = Precision { loads: Loads::Traced, ..goal.precision() };
    goal.attempt(engine, precision).advance(engine, Effort::ShortSmt, budget)
}

/// Supposes that each load reads what the launch began with. That gives candidates which replay can set up, but it
/// may be false, so only a counterexample counts.
fn initial_memory(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    let precision = Precision { loads: Loads::Initial, ..goal.precision() };
    match goal.attempt(engine, precision).advance(engine, Effort::ShortSmt, budget) {
        StepResult::Decided(Decision::Proved(_) | Decision::Unknown(_)) => StepResult::Open,
        result => result,
    }
}

fn sample_launches(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    match refute::at_sample_launches(engine, goal.question(), goal.usual().candidate(), budget) {
        Some(counterexample) => StepResult::Decided(Decision::Refuted(Arc::new(counterexample))),
        None if budget.is_spent() => StepResult::OutOfWork,
        None => StepResult::Open,
    }
}

fn unrolling(engine: &Engine, goal: &mut Goal, budget: Budget) -> StepResult {
    let precision = Precision { loops: LoopPolicy::THOROUGH, ..goal.precision() };
    goal.attempt(engine, precision).advance(engine, Effort::ShortSmt, budget)
}
