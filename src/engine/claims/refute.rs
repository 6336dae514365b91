//! Runs whole launches, and evaluates a claim on what they did. This, and nothing that a solver says, refutes it.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::budget::{Budget, limits, spend};
use crate::engine::refute::{
    BoundEvents, run_input, sample_inputs, small_solutions, vary_free_arguments, why_left_out,
};
use crate::engine::{Counterexample, Engine};
use crate::ir::{Site, SiteKind};
use crate::question::{Claim, ClaimedVariable, Classified, Demand, Existential, Expr, Operator, Table};
use crate::replay::{self, Fill, Program, RunInput, TraceEvent, WholeRun};
use crate::solve::Assignment;
use crate::term::Term;

/// Values differ from buffer to buffer only in noise, and from place to place most in a ramp.
const FILLS: [Fill; 5] = [Fill::Zero, Fill::Noise(1), Fill::Ramp, Fill::Constant(1), Fill::Constant(-1)];

/// A whole run that breaks a claim.
pub struct Breach {
    /// With the events that the claim speaks of, or the last stores to the elements that it does.
    pub run: Counterexample,
    /// The values of the variables.
    pub point: Vec<i128>,
    pub failure: Failure,
}

pub enum Failure {
    NoEvent,
    SeveralEvents,
    /// Each final element that the condition reads, with its index and what it holds. For a comparison of one of them
    /// with something else, the operator that it has on its right, and the other side's value.
    IsFalse {
        elements: Vec<(Table, i128, i128)>,
        expected: Option<(&'static str, i128)>,
    },
}

pub struct Refuter<'a> {
    engine: &'a Engine,
    claim: &'a Claim,
    program: Program<'a>,
    tried: FxHashSet<(RunInput, Vec<i128>)>,
    /// Some obligation has had a solution.
    pub has_candidate: bool,
    /// Why the first run that stopped short did so.
    pub shortfall: Option<String>,
}

/// A claim, on one run.
struct RunInspection<'a> {
    refuter: &'a Refuter<'a>,
    run: &'a WholeRun<'a>,
    budget: Budget,
}

impl<'a> Refuter<'a> {
    pub fn new(engine: &'a Engine, claim: &'a Claim) -> Self {
        let program = Program::new(engine.kernel());
        Self { engine, claim, program, tried: FxHashSet::default(), has_candidate: false, shortfall: None }
    }

    /// At small solutions of an obligation, and then at this one.
    pub fn near(
        &mut self,
        formula: &Term,
        solution: Option<Assignment>,
        variables: &[(usize, Term)],
    ) -> Option<Box<Breach>> {
        let launch = self.engine.launch();
        // The whole launch is run, so its size matters even where the formula does not speak of it.
        small_solutions(formula, solution.is_some()).chain(solution.map(|it| (formula.clone(), it))).find_map(
            |(formula, solution)| {
                self.has_candidate = true;
                let completed = launch.complete(&formula, solution).ok()?;
                let point = variables.iter().map(|(_, variable)| completed.solution.value(variable)).collect_vec();
                let mut input = run_input(self.engine, &completed)?;
                self.with_fills(input.clone(), &point).or_else(|| {
                    vary_free_arguments(self.engine, &formula, &mut input);
                    self.with_fills(input, &point)
                })
            },
        )
    }

    pub fn at_sample_launches(&mut self) -> Option<Box<Breach>> {
        sample_inputs(self.engine).find_map(|input| self.with_fills(input, &[]))
    }

    /// `hint` is a point to look at first.
    fn with_fills(&mut self, input: RunInput, hint: &[i128]) -> Option<Box<Breach>> {
        self.tried.insert((input.clone(), hint.to_vec())).then_some(())?;
        let budget = Budget::of(limits::WHOLE_RUNS);
        for fill in FILLS.into_iter().take_while(|_| !budget.is_spent()) {
            match self.inspect(&RunInput { fill, ..input.clone() }, hint) {
                Ok(None) => {}
                Ok(found) => return found,
                Err(shortfall) => _ = self.shortfall.get_or_insert(shortfall),
            }
        }
        None
    }

    pub fn inspect(&self, input: &RunInput, hint: &[i128]) -> Result<Option<Box<Breach>>, String> {
        let kernel = self.engine.kernel();
        let is_wanted = |site: Site| match &self.claim.demand {
            Demand::Happens(Existential { binder, .. }) => {
                binder.class.includes(kernel.site(site).kind) && binder.selects_site(site)
            }
            Demand::Holds(_) => matches!(kernel.site(site).kind, SiteKind::Store | SiteKind::Atomic),
        };
        let run = replay::run_whole(&self.program, input, &is_wanted, limits::LONG_CANDIDATE_STEPS)?;
        let inspection = RunInspection { refuter: self, run: &run, budget: Budget::of(limits::CLAIM_ON_RUN) };
        let hinted = (hint.len() == self.claim.variables.len()).then(|| inspection.at(hint)).flatten();
        let Some(found) = hinted.or_else(|| inspection.below(&mut Vec::new())) else { return Ok(None) };
        why_left_out(self.engine, &self.program, &found.run).map_or(Ok(Some(found)), |why| Err(why.to_string()))
    }
}

impl RunInspection<'_> {
    fn value(&self, expr: &Expr, point: &[i128], events: &[&TraceEvent]) -> Option<i128> {
        spend(expr.nodes() as u64 / 4 + 1);
        let variables =
            self.refuter.claim.variables.iter().map(|it| it.number).zip(point.iter().copied()).collect_vec();
        let kernel = self.refuter.engine.kernel();
        let ending = &|table: Table, offset| self.run.final_bits(table.buffer, offset, table.bytes);
        BoundEvents { kernel, input: self.run.input, events, variables: &variables, ending }.value(expr)
    }

    /// Tries the points that begin with these values. A claim mostly fails at an end of its range, so those come first.
    fn below(&self, point: &mut Vec<i128>) -> Option<Box<Breach>> {
        let Some(ClaimedVariable { range: [low, high], .. }) = self.refuter.claim.variables.get(point.len()) else {
            return self.at(point);
        };
        let low = self.value(low, point, &[])?;
        let high = self.value(high, point, &[])?;
        let from_ends =
            (0..high.saturating_sub(low)).map(|step| if step % 2 == 0 { low + step / 2 } else { high - 1 - step / 2 });
        from_ends.take_while(|_| !self.budget.is_spent()).find_map(|value| {
            point.push(value);
            let found = self.below(point);
            point.pop();
            found
        })
    }

    fn at(&self, point: &[i128]) -> Option<Box<Breach>> {
        let claim = self.refuter.claim;
        (self.value(&claim.applies(), point, &[])? == 1).then_some(())?;
        let (failure, events) = match &claim.demand {
            Demand::Holds(condition) => {
                (self.value(condition, point, &[])? == 0).then(|| self.falsehood(condition, point))?
            }
            Demand::Happens(existential) => self.miscount(existential, point)?,
        };
        let run = Counterexample { input: self.run.input.clone(), events, is_smallest: false };
        Some(Box::new(Breach { run, point: point.to_vec(), failure }))
    }

    fn miscount(&self, existential: &Existential, point: &[i128]) -> Option<(Failure, Vec<TraceEvent>)> {
        let kernel = self.refuter.engine.kernel();
        let question = existential.question();
        let mut found = Vec::new();
        let mut is_sure = true;
        for event in self.run.events.iter().filter(|event| question.may_bind(0, *event, kernel)) {
            let is_in_buffer =
                event.access.is_none() || existential.binder.selects_buffer(event.buffer(), &kernel.interface);
            match self.value(&existential.condition, point, &[event]) {
                Some(0) => {}
                Some(_) if is_in_buffer && !existential.is_unique => return None,
                Some(_) if is_in_buffer => found.push(event.clone()),
                _ => is_sure = false,
            }
            if found.len() == 2 {
                return Some((Failure::SeveralEvents, found));
            }
        }
        (is_sure && found.is_empty()).then_some((Failure::NoEvent, found))
    }

    fn falsehood(&self, condition: &Expr, point: &[i128]) -> (Failure, Vec<TraceEvent>) {
        let value = |expr: &Expr| self.value(expr, point, &[]);
        let part = condition.conjuncts().into_iter().find(|part| value(part) == Some(0)).unwrap_or(condition);
        let elements = part.final_reads().into_iter().filter_map(|(table, index)| {
            Some((table, value(index)?, value(&Expr::Final(table, Box::new(index.clone())))?))
        });
        let elements = elements.unique().collect_vec();
        let last_store = |&(table, index, _): &(Table, i128, i128)| {
            let start = index * i128::from(table.bytes);
            let end = (index + 1) * i128::from(table.bytes);
            self.run.events.iter().rfind(|event| {
                event.access.as_ref().is_some_and(|it| {
                    let offset = i128::from(it.offset);
                    it.buffer == Some(table.buffer)
                        && it.direction.writes()
                        && offset < end
                        && start < offset + i128::from(it.size)
                })
            })
        };
        let stores = elements.iter().filter_map(last_store).take(2).cloned().collect();
        let expected = expectation(part).and_then(|(operator, other)| Some((operator, value(other)?)));
        (Failure::IsFalse { elements, expected }, stores)
    }
}

/// Of a comparison with a final element on just one side: its operator, as that side has it, and the other side.
fn expectation(comparison: &Expr) -> Option<(&'static str, &Expr)> {
    let Expr::Binary(operator, left, right) = comparison else { return None };
    let [forward, backward] = match operator {
        Operator::Equal => ["==", "=="],
        Operator::Less => ["<", ">"],
        Operator::LessEqual => ["<=", ">="],
        _ => return None,
    };
    let sides = [(forward, left, right), (backward, right, left)];
    let (operator, _, other) =
        sides.into_iter().find(|(_, own, other)| matches!(***own, Expr::Final(..)) && !other.reads_final())?;
    Some((operator, other))
}
