//! From an obligation that may fail to a run in which it does. Small and ordinary inputs are tried first.

use std::cell::OnceCell;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Counterexample;
use super::input::{keep_telling_cells, overlap_buffers, run_input, vary_free_arguments};
use super::judge::Judge;
use super::promises::why_left_out;
use super::shrink::smallest;
use crate::budget::{Budget, limits};
use crate::engine::prove::Obligation;
use crate::engine::{Engine, Ownership};
use crate::ir::{ParameterKind, SiteKind};
use crate::launch::ThreadIds;
use crate::question::Question;
use crate::replay::{
    self, ExpectedEvent, Fill, Program, Region, RunEnding, RunInput, Schedule, Selection, TraceAccess, TraceEvent,
};
use crate::solve::{self, Assignment, Effort};
use crate::summary::{Detail, Instantiation, MisuseEvent, SummaryEvent};
use crate::term::{Anywhere, Instance, Interval, Quantity, Role, Roles, Substitution, SymbolName, Term};

const FILLS: [Fill; 6] =
    [Fill::Zero, Fill::Constant(1), Fill::Ramp, Fill::Noise(1), Fill::Constant(-1), Fill::Noise(2)];
/// Of one site in one thread, how many events beside the expected one are judged.
const REPEATS: u32 = 24;
const LEAST_STEPS_PER_ITERATION: u64 = 6;

/// Bounds on a witness, counted from the least value that each thing can have.
struct SizeBound {
    /// Of parameters and loaded values. `None` allows negative ones.
    values: Option<i128>,
    block: i128,
    grid: i128,
    iterations: i128,
}

const ANY: i128 = 1 << 70;
const ORDINARY: SizeBound = SizeBound { values: Some(ANY), block: ANY, grid: ANY, iterations: 1 << 12 };
const SMALL: [SizeBound; 2] = [
    SizeBound { values: Some(64), block: 63, grid: 3, iterations: 4 },
    SizeBound { values: Some(1 << 12), block: ANY, grid: 64, iterations: 1 << 7 },
];
const LARGE: [SizeBound; 3] = [
    SizeBound { values: Some(ANY), block: ANY, grid: ANY, iterations: 1 << 6 },
    SizeBound { values: None, block: ANY, grid: ANY, iterations: 1 << 6 },
    SizeBound { values: None, block: ANY, grid: ANY, iterations: 1 << 19 },
];

/// The order in which a candidate's threads run. Only atomics can tell them apart. Each but the first turns it round.
#[derive(Clone, Copy, PartialEq)]
enum ThreadOrder {
    AsGiven,
    Reversed,
    Interleaved,
}

pub struct WitnessSearch<'a> {
    engine: &'a Engine,
    threads: &'a Instantiation<'a>,
    question: &'a Question,
    program: OnceCell<Program<'a>>,
}

/// What has been replayed for one question.
#[derive(Clone, Default)]
pub struct Replayed {
    candidates: FxHashSet<(RunInput, Vec<ExpectedEvent>)>,
    /// The first that was not confirmed.
    pub unconfirmed: Option<Unconfirmed>,
}

#[derive(Clone)]
pub struct Unconfirmed {
    /// The events as the solution has them.
    pub candidate: Arc<Counterexample>,
    /// Why its run stopped short, if it did.
    pub shortfall: Option<String>,
}

impl SizeBound {
    fn on(&self, formula: &Term) -> Term {
        Term::all(formula.symbols(Roles::ALL).into_iter().filter_map(|symbol| {
            let name = symbol.name()?;
            let room = match name.role() {
                Role::Parameter | Role::InitialContents | Role::Extent | Role::Quantified => self.values?,
                Role::BlockSize => self.block,
                Role::GridSize | Role::BlockId => self.grid,
                Role::Counter => self.iterations,
                _ if matches!(name.quantity(), Some(Quantity::LastIteration(..))) => self.iterations,
                _ => return None,
            };
            let least = symbol.range().nearest_to_zero();
            Some(symbol.lies_in(Interval::new(least, least + room), &Anywhere))
        }))
    }
}

/// Solutions with few threads, each with the formula that it solves. Where one is known, arguments may be large.
pub fn small_solutions(formula: &Term, has_solution: bool) -> impl Iterator<Item = (Term, Assignment)> {
    const FEW_THREADS: SizeBound = SizeBound { values: None, block: ANY, grid: 15, iterations: 1 << 12 };
    SMALL.iter().chain(has_solution.then_some(&FEW_THREADS)).filter_map(|bound| {
        let bounded = formula.and(&bound.on(formula));
        solve::satisfy(&bounded, Effort::ShortSmt).solution().map(|solution| (bounded, solution))
    })
}

impl<'a> WitnessSearch<'a> {
    pub fn new(engine: &'a Engine, threads: &'a Instantiation<'a>, question: &'a Question) -> Self {
        Self { engine, threads, question, program: OnceCell::new() }
    }

    /// Without Z3, unless what it finds is so large that it would be taken for an overflow.
    pub fn try_cheaply(&self, obligation: &Obligation, replayed: &mut Replayed) -> Option<Counterexample> {
        let found = self.within(&ORDINARY, obligation, Effort::Algebra, replayed)?;
        if self.question.is_about_overflow() {
            return Some(self.shrunk(obligation, found));
        }
        let parameters = self.engine.kernel.interface.parameters.iter().zip(&found.input.arguments);
        let integers = parameters.filter(|(parameter, _)| matches!(parameter.kind, ParameterKind::Integer(_)));
        let mut magnitudes = integers.map(|(_, bits)| u128::from(*bits)).chain([found.input.geometry.threads()]);
        if magnitudes.all(|magnitude| magnitude <= Counterexample::LARGE as u128) {
            return Some(found);
        }
        SMALL.iter().find_map(|bound| self.within(bound, obligation, Effort::ShortSmt, replayed)).or(Some(found))
    }

    /// `solution` is one of any size, if Z3 has found one.
    pub fn try_with_smt(
        &self,
        obligation: &Obligation,
        solution: Option<Assignment>,
        replayed: &mut Replayed,
    ) -> Option<Counterexample> {
        let mut bounds = SMALL.iter().chain(LARGE.iter().filter(|_| solution.is_some()));
        let bounded = bounds.find_map(|bound| self.within(bound, obligation, Effort::ShortSmt, replayed));
        let found = bounded.or_else(|| self.try_solution(obligation, &obligation.formula, solution?, replayed))?;
        Some(if self.question.is_about_overflow() { self.shrunk(obligation, found) } else { found })
    }

    /// One with the smallest sizes, if that replays too. Its loops run no longer than they must.
    fn shrunk(&self, obligation: &Obligation, found: Counterexample) -> Counterexample {
        if self.engine.ownership == Ownership::Private {
            return found;
        }
        let iterations = found.events.iter().flat_map(|event| &event.loops).map(|frame| frame.counter.into()).max();
        let iterations = iterations.unwrap_or(0).max(ORDINARY.iterations);
        let is_negative = |id| found.input.argument(self.engine.kernel(), id) < 0;
        let values = (!self.engine.kernel.interface.parameter_ids().any(is_negative)).then_some(ANY);
        let wanted = SizeBound { values, block: ANY, grid: ANY, iterations }.on(&obligation.formula);
        let smaller = smallest(&obligation.formula, &wanted, Budget::of(limits::SMALLEST_OVERFLOW)).and_then(
            |(solution, is_smallest)| {
                // It may be the very one that has been replayed.
                Some(Counterexample {
                    is_smallest,
                    ..self.try_solution(
                        obligation,
                        &obligation.formula.and(&wanted),
                        solution,
                        &mut Replayed::default(),
                    )?
                })
            },
        );
        smaller.unwrap_or(found)
    }

    fn within(
        &self,
        bound: &SizeBound,
        obligation: &Obligation,
        effort: Effort,
        replayed: &mut Replayed,
    ) -> Option<Counterexample> {
        let formula =
            Term::all([obligation.formula.clone(), bound.on(&obligation.formula), self.avoids_null(obligation)]);
        self.try_solution(obligation, &formula, solve::satisfy(&formula, effort).solution()?, replayed)
    }

    /// A null pointer would bring a buffer near a small address, but no run that goes through one counts.
    fn avoids_null(&self, obligation: &Obligation) -> Term {
        let events = || obligation.events(self.threads.summary).filter_map(SummaryEvent::access);
        let has_wild_pointer = events().any(|access| access.buffer.is_none());
        let buffers = events().filter_map(|access| access.buffer).filter(|_| has_wild_pointer);
        Term::all(buffers.map(|buffer| !self.engine.launch.is_null(&self.engine.kernel.interface, buffer)))
    }

    /// `formula` is the obligation's, perhaps with bounds, and `solution` is one of it.
    fn try_solution(
        &self,
        obligation: &Obligation,
        formula: &Term,
        solution: Assignment,
        replayed: &mut Replayed,
    ) -> Option<Counterexample> {
        let completed = self.engine.launch.complete(formula, solution).ok()?;
        let solution = &completed.solution;
        let summary = self.threads.summary;
        let supposed =
            obligation.instances.iter().map(|&(index, thread)| self.suppose(&summary.events[index], thread, solution));
        let (expected, events): (Vec<_>, Vec<_>) = supposed.unzip();
        let mut input = run_input(self.engine, &completed)?;
        if !expected.iter().all(|event| input.geometry.contains(event.ids)) {
            return None;
        }
        let accesses = obligation.events(summary).filter_map(SummaryEvent::access).collect_vec();
        overlap_buffers(self.engine, &accesses, solution, &mut input);
        keep_telling_cells(&self.telling_terms(obligation), solution, &mut input);
        let choices = solution.entries().filter_map(|(symbol, _, bits)| match (symbol.name, symbol.instance) {
            (SymbolName::Havoc(Quantity::Value(value)), Instance::Event(thread)) => {
                Some((self.ids(thread, solution), value, bits as u64))
            }
            (SymbolName::Havoc(Quantity::Value(value)), Instance::Missing(thread)) => {
                let mut renaming = Substitution::renaming(Role::ThreadId.into(), Instance::Missing(thread));
                let tid = self.engine.launch.ids.tid.each_ref().map(|id| solution.value(&renaming.apply(id)) as u32);
                Some((ThreadIds { tid, ..self.ids(thread, solution) }, value, bits as u64))
            }
            _ => None,
        });
        input.choices = choices.collect();
        if !replayed.candidates.insert((input.clone(), expected.clone())) {
            return None;
        }
        let result = self.replay(&obligation.formula, input.clone(), expected);
        let keep = |shortfall| {
            replayed.unconfirmed.get_or_insert_with(|| Unconfirmed {
                candidate: Arc::new(Counterexample { input, events, is_smallest: false }),
                shortfall,
            });
        };
        result.map_err(keep).ok()
    }

    /// What the events are, and then how their threads get to them.
    fn telling_terms(&self, obligation: &Obligation) -> Vec<Term> {
        let own = |event: &SummaryEvent| match &event.detail {
            Detail::Access(access) => access.offset.clone(),
            Detail::Assert { fails } | Detail::Misuse(MisuseEvent { fails, .. }) => fails.clone(),
            Detail::Barrier(_) => 0.into(),
        };
        let parts: [fn(&SummaryEvent) -> Term; 2] = [own, |event| event.path.tested()];
        let terms = parts.into_iter().cartesian_product(&obligation.instances);
        terms
            .map(|(part, &(index, thread))| self.threads.in_thread(thread, &part(&self.threads.summary.events[index])))
            .collect()
    }

    fn ids(&self, thread: u8, solution: &Assignment) -> ThreadIds {
        self.engine.launch.ids.map(|id| solution.value(&self.threads.in_thread(thread, id)) as u32)
    }

    /// The event as the solution has it: what to wait for, and what to show if it does not come.
    fn suppose(&self, event: &SummaryEvent, thread: u8, solution: &Assignment) -> (ExpectedEvent, TraceEvent) {
        let value = |term: &Term| solution.value(&self.threads.in_thread(thread, term)) as i64;
        let expected = ExpectedEvent {
            ids: self.ids(thread, solution),
            site: event.site,
            counters: event.iterations.iter().map(|iteration| value(iteration) as u64).collect(),
            element: event.element.as_ref().map(|element| value(element) as u64),
        };
        let sizes = &self.threads.summary.sizes;
        let access = event.access().map(|access| TraceAccess {
            buffer: access.buffer,
            offset: value(&access.offset),
            region: Region::Common,
            swizzle: None,
            address: 0,
            size: value(&access.footprint.size()) as u64,
            direction: access.direction,
            made_by: access.made_by,
            texel: access.footprint.texel().map(|texel| texel.each_ref().map(value)),
            value: None,
            bytes: Default::default(),
            alignment: value(&access.alignment) as u64,
            wrap: None,
            extent: access.buffer.and_then(|buffer| Some(solution.value(sizes[buffer.index()].as_ref()?))),
        });
        let supposed = TraceEvent::supposed(&expected, access);
        (expected, supposed)
    }

    /// Tries other contents of memory and other orders for as long as the runs are short. It fails with the reason
    /// for which the first run that stopped short did so.
    fn replay(
        &self,
        formula: &Term,
        mut input: RunInput,
        expected: Vec<ExpectedEvent>,
    ) -> Result<Counterexample, Option<String>> {
        let kernel = self.engine.kernel();
        let iterations = expected.iter().flat_map(|event| &event.counters).copied().max().unwrap_or(0);
        // A search that this engine serves learns as much from a candidate as from a witness.
        let is_private = self.engine.ownership == Ownership::Private;
        let most_steps = if is_private { limits::TRIAL_STEPS } else { limits::LONG_CANDIDATE_STEPS };
        if iterations > most_steps / LEAST_STEPS_PER_ITERATION {
            return Err(RunEnding::OutOfSteps.shortfall());
        }
        let program = self.program.get_or_init(|| Program::new(kernel));
        let steps = (iterations * kernel.values.len() as u64 * 8).max(limits::CANDIDATE_STEPS).min(most_steps);
        let threads = expected.iter().map(|it| it.ids).unique().collect();
        let mut schedule = Schedule::of(threads, self.question.flaws(), steps);
        // A misuse may come long after the watch that failed.
        let selection = match self.question.is_about_misuse() {
            true => Selection { repeats: 0, expected: Vec::new() },
            false => Selection { repeats: REPEATS, expected },
        };
        let has_atomics = kernel.sites.iter().any(|site| site.kind == SiteKind::Atomic);
        let orders = [ThreadOrder::AsGiven, ThreadOrder::Reversed, ThreadOrder::Interleaved, ThreadOrder::Interleaved];
        let orders = &orders[..if has_atomics { orders.len() } else { 1 }];
        let mut steps_taken = 0;
        let mut shortfall = None;
        for (fill, &order) in FILLS.into_iter().cartesian_product(orders) {
            input.fill = fill;
            schedule.interleaves = order == ThreadOrder::Interleaved;
            if order != ThreadOrder::AsGiven {
                schedule.threads.reverse();
            } else if fill == FILLS[1] {
                vary_free_arguments(self.engine, formula, &mut input);
            }
            let mut trace = replay::record(program, &input, &schedule, &selection);
            let judge = Judge { kernel, question: self.question, input: &input, events: &trace.events };
            if let Some(counterexample) = judge.near(&selection.expected) {
                let Some(why) = why_left_out(self.engine, program, &counterexample) else { return Ok(counterexample) };
                trace.ending = RunEnding::LeftOut(why);
            }
            shortfall = shortfall.or_else(|| trace.ending.shortfall());
            steps_taken += trace.steps;
            if steps_taken > limits::RETRY_STEPS {
                break;
            }
            schedule.steps = limits::RETRY_STEPS;
        }
        Err(shortfall)
    }
}
