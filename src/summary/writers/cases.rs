//! Puts the writers' data in the place of the contents in a formula, and splits it into cases where that helps.
//!
//! A value that is moved has few writers, and a case for each keeps the arithmetic of their addresses apart. One that is
//! reduced has a whole tree of them. That tree has one shape for each thread of a block, so there the threads are the cases.

use itertools::Itertools;

use super::contents::{Alternative, ContentsRead};
use super::context::Context;
use super::{Execution, Writers};
use crate::budget::Budget;
use crate::budget::limits::WRITER_TRACING;
use crate::ir::Space;
use crate::solve::Effort;
use crate::term::{Interval, Quantity, Role, Roles, Serial, SymbolName, Term, TermKind, visit_all};

/// How often one formula is split by writers.
const MOST_SPLITS: usize = 4;
/// In one formula, how many readings are traced whose place varies with the thread.
const MOST_READINGS: usize = 24;
/// Stores that feed each other, in a row.
const DEEPEST: usize = 96;
const MOST_NESTED_READS: usize = 2;
const MOST_CASES: i128 = 4096;
const MOST_THREADS: i128 = 1024;
/// So many elements in one condition make it a reduction.
const MANY_ELEMENTS: usize = 8;

/// The state of tracing in one context.
pub(super) struct WriterTracer<'a> {
    context: Context<'a>,
    /// The versions whose writers are being traced.
    stack: Vec<Serial>,
    readings: usize,
    nested_reads: usize,
    /// The solver has failed to show some stored value defined, and is not asked again.
    meets_poison: bool,
}

/// What traces the fixed places of shared memory, once for all blocks.
pub(super) enum SharedTracer<'a> {
    Unmade,
    InUse,
    Ready(Box<WriterTracer<'a>>),
}

impl<'a> WriterTracer<'a> {
    fn new(context: Context<'a>) -> Self {
        Self { context, stack: Vec::new(), readings: 0, nested_reads: 0, meets_poison: false }
    }
}

impl<'a> Writers<'a> {
    /// Claim: wherever the formula holds, in a run that keeps to the side conditions, so does one of the cases.
    pub fn cases(&mut self, formula: &Term) -> Vec<Term> {
        self.budget = Budget::of(WRITER_TRACING);
        let mut cases = Vec::new();
        self.split(formula, 0, MOST_CASES, &mut cases);
        cases
    }

    /// Whether [`Self::cases`] has anything to put into it.
    pub fn bears_on(&self, formula: &Term) -> bool {
        let is_written =
            |part: &Term| matches!(part.name().and_then(SymbolName::quantity), Some(Quantity::Written { .. }));
        formula.symbols(Roles::DATA).iter().any(|symbol| is_written(symbol) || self.reading(symbol).is_some())
    }

    /// `room` is how many cases by thread it may still become.
    fn split(&mut self, formula: &Term, depth: usize, room: i128, cases: &mut Vec<Term>) {
        if self.budget.is_spent() {
            return cases.push(formula.clone());
        }
        let is_plain = |test: &&Term| {
            let elements = test.symbols(Role::InitialContents).len();
            !self.bears_on(test) && elements <= if test.kind() == TermKind::Not { 0 } else { 2 }
        };
        let (plain, open): (Vec<_>, Vec<_>) = formula.conjuncts().iter().partition(is_plain);
        let [plain, open] = [plain, open].map(|tests| Term::all(tests.into_iter().cloned()));
        let Some(context) = Context::new(self.of.launch, plain.clone()) else {
            return self.note("no such case arises", plain);
        };
        let readings = open.symbols(Roles::DATA).into_iter().filter_map(|it| self.reading(&it)).collect_vec();
        if let ([reading] | [reading, _], true) = (&readings[..], depth < MOST_SPLITS) {
            return self
                .split_by_writer(formula, reading, &context)
                .iter()
                .for_each(|it| self.split(it, depth + 1, room, cases));
        }
        let mut tracer = WriterTracer::new(context);
        let traced = self.trace(&open, &mut tracer);
        let is_reduction = room == MOST_CASES && traced.symbols(Role::InitialContents).len() >= MANY_ELEMENTS;
        let by_thread = (tracer.readings > MOST_READINGS || is_reduction)
            .then(|| self.split_by_thread(formula, &open, &readings, room));
        match by_thread.flatten() {
            Some(all) => all.iter().for_each(|it| self.split(it, MOST_SPLITS, room / all.len() as i128, cases)),
            None => cases.extend(Some(plain.and(&traced)).filter(|case| !case.is_false())),
        }
    }

    fn split_by_writer(&mut self, formula: &Term, reading: &ContentsRead, context: &Context) -> Vec<Term> {
        let simpler = self.reading(&context.simplify(&reading.symbol)).unwrap_or_else(|| reading.clone());
        let mut otherwise = Term::truth(true);
        let mut cases = Vec::new();
        for Alternative { condition, defined, value } in self.alternatives(&simpler, context) {
            let value = defined.select(&value, &simpler.untraced());
            cases.push(Term::all([formula.replace(&reading.symbol, &value), condition.clone(), otherwise.clone()]));
            otherwise = otherwise.and(&!condition);
        }
        cases.retain(|case| !case.is_false());
        cases
    }

    /// One case for each value of what most likely stands for a thread's place in its block.
    fn split_by_thread(&self, formula: &Term, open: &Term, readings: &[ContentsRead], room: i128) -> Option<Vec<Term>> {
        let has_fixed_block = self.of.launch.geometry.block.iter().all(|size| size.constant().is_some());
        let mut digits = Vec::new();
        visit_all([open], Roles::of(&[Role::ThreadId, Role::Quantified]), |term| {
            let is_digit = match term.role() {
                Some(role) => role == Role::Quantified || role == Role::ThreadId && has_fixed_block,
                None => term.kind() == TermKind::Mod && term.modulus().is_some() && dividend_variable(term).is_some(),
            };
            digits.extend(
                (is_digit && term.range().width().is_some_and(|it| it < room.min(MOST_THREADS))).then_some(term),
            );
        });
        let is_in_place =
            |digit: &Term| readings.iter().any(|it| it.space != Space::Global && it.offset().contains(digit));
        let digit = digits.into_iter().max_by_key(|digit| {
            let width = digit.range().high - digit.range().low;
            (
                is_in_place(digit),
                digit.role() != Some(Role::Quantified),
                if digit.role() == Some(Role::Quantified) { -width } else { width },
            )
        })?;
        let case = |value: i128| {
            let (variable, value) = match (dividend_variable(digit), digit.modulus()) {
                (Some((variable, rest)), Some(modulus)) => {
                    let range = digit.operands()[0].range().divided_by(Interval::point(modulus));
                    let quotient = Term::variable(SymbolName::Quantified(u8::MAX - room.ilog2() as u8), range);
                    (variable, quotient * modulus + value - rest)
                }
                _ => (digit.clone(), value.into()),
            };
            let is_in_range = value.lies_in(variable.range(), &crate::term::Anywhere);
            Term::all([formula.substitute(&variable, &value), variable.equals(&value), is_in_range])
        };
        Some((digit.range().low..=digit.range().high).map(case).collect())
    }

    /// A term that is equal to this one wherever the context's conditions hold.
    fn trace(&mut self, term: &Term, tracer: &mut WriterTracer<'a>) -> Term {
        if self.budget.is_spent() {
            return term.clone();
        }
        if !term.mentions(Roles::DATA) {
            return tracer.context.simplify(term);
        }
        if let Some(done) = tracer.context.done.get(term) {
            return done.clone();
        }
        let traced = match (term.kind(), term.operands()) {
            (TermKind::If, [test, a, b]) if let Some(holds) = self.trace(test, tracer).constant() => {
                self.trace(if holds == 1 { a } else { b }, tracer)
            }
            (_, operands) => {
                let operands = operands.iter().map(|operand| self.trace(operand, tracer)).collect_vec();
                if self.budget.is_spent() {
                    return term.clone();
                }
                let rebuilt = tracer.context.rebuild(term, &operands);
                match (tracer.context.done.get(&rebuilt), term.symbol()) {
                    (Some(done), _) => done.clone(),
                    (None, Some(_)) => {
                        let defined = self.define(&rebuilt, tracer).unwrap_or_else(|| rebuilt.clone());
                        tracer.context.done.entry(rebuilt).or_insert(defined).clone()
                    }
                    (None, None) => rebuilt,
                }
            }
        };
        tracer.context.done.insert(term.clone(), traced.clone());
        traced
    }

    /// `None` for a symbol that stays.
    fn define(&mut self, symbol: &Term, tracer: &mut WriterTracer<'a>) -> Option<Term> {
        // A store in a loop may happen only because a read of an earlier iteration found its bytes written.
        if tracer.nested_reads < MOST_NESTED_READS
            && let Some(is_written) = self.define_written(symbol, &tracer.context)
        {
            tracer.nested_reads += 1;
            let traced = self.trace(&is_written, tracer);
            tracer.nested_reads -= 1;
            return Some(traced);
        }
        let reading = self.reading(symbol)?;
        let is_fixed = reading.at.counters.iter().chain([reading.offset()]).all(|term| term.constant().is_some());
        if is_fixed
            && reading.space == Space::Shared
            && let Some(contents) = self.in_any_block(&reading)
        {
            return Some(self.trace(&contents, tracer));
        }
        // A store in a loop may feed itself.
        let is_circular =
            reading.point.counters.iter().any(|it| it.constant().is_none()) && tracer.stack.contains(&reading.version);
        tracer.readings += usize::from(reading.offset().constant().is_none() && reading.space != Space::Global);
        if is_circular || tracer.stack.len() > DEEPEST || tracer.readings > MOST_READINGS {
            return Some(reading.untraced());
        }
        tracer.stack.push(reading.version);
        let mut choices = Vec::new();
        for Alternative { condition, defined, value } in self.alternatives(&reading, &tracer.context) {
            let condition = self.trace(&condition, tracer);
            if !condition.is_false() {
                let value = self.trace(&value, tracer);
                let defined = self.is_defined(&defined, &condition, tracer);
                if choices.push_mut((condition, defined.select(&value, &reading.untraced()))).0.is_true() {
                    break;
                }
            }
        }
        tracer.stack.pop();
        let (_, oldest) = choices.pop()?;
        Some(
            choices
                .into_iter()
                .rev()
                .fold(oldest, |older, (condition, value)| tracer.context.select(&condition, &value, &older)),
        )
    }

    fn is_defined(&mut self, defined: &Term, condition: &Term, tracer: &mut WriterTracer<'a>) -> Term {
        let defined = self.trace(defined, tracer);
        let is_poison = Term::all([tracer.context.conditions.clone(), condition.clone(), !&defined]);
        let is_shown = !tracer.meets_poison && self.proves("a stored value is defined", &is_poison, Effort::Algebra);
        tracer.meets_poison = !is_shown;
        if is_shown { Term::truth(true) } else { defined }
    }

    /// Traces a fixed place of shared memory once for all blocks and cases. `None` while that is being done.
    ///
    /// Nothing reads the memory of a block that the launch does not have, so the block may be taken to exist.
    fn in_any_block(&mut self, reading: &ContentsRead) -> Option<Term> {
        let launch = self.of.launch;
        let mut tracer = match std::mem::replace(&mut self.any_block, SharedTracer::InUse) {
            SharedTracer::Unmade => WriterTracer::new(Context::new(launch, launch.premises())?),
            SharedTracer::InUse => return None,
            SharedTracer::Ready(tracer) => *tracer,
        };
        let own = Execution::own(launch, &[]);
        let operands = &reading.symbol.operands()[..=reading.at.counters.len()];
        let contents =
            self.trace(&Term::apply(reading.symbol.symbol()?, &[operands, &own.ids.bid].concat()), &mut tracer);
        self.any_block = SharedTracer::Ready(Box::new(WriterTracer { readings: 0, ..tracer }));
        let mut block = own.clone();
        block.ids.bid.clone_from(&reading.at.ids.bid);
        Some(block.view(&own).apply(&contents))
    }
}

/// Of a remainder of `variable + rest`, where a claim speaks of each value of the variable.
fn dividend_variable(remainder: &Term) -> Option<(Term, Term)> {
    let dividend = remainder.operands().first()?;
    let is_variable = |(part, scale): &(&Term, i128)| *scale == 1 && part.role() == Some(Role::Quantified);
    let (variable, _) = dividend.monomials().find(is_variable)?;
    Some((variable.clone(), dividend - variable)).filter(|(variable, rest)| !rest.contains(variable))
}
