//! From an obligation that may fail to a run in which it does. Small and ordinary inputs are tried first.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::LARGE;
use crate::engine::digest::Digest;
use crate::engine::obligations::Obligation;
use crate::engine::obligations::formula::Copies;
use crate::engine::{Engine, Question};
use crate::ir::{BufferId, Parameter, ParameterKind, Space};
use crate::model::SiteKind;
use crate::replay::{self, Expected, Fill, Ids, Input, Program, Region, Seen, Touch, Watch};
use crate::solve::{Effort, Model, Outcome, Solver};
use crate::summary::{self, Meaning};
use crate::term::{Anywhere, Interval, Role, Roles, Symbol, Term};
use crate::time::Limits;

/// Of a run whose events are in early iterations, and of any run.
const USUAL_STEPS: u64 = 5_000_000;
const STEPS: u64 = 40_000_000;
/// More contents are tried only while the runs stay this short.
const STEPS_OF_RETRIES: u64 = 3_000_000;
const FILLS: [Fill; 6] =
    [Fill::Zero, Fill::Constant(1), Fill::Ramp, Fill::Noise(1), Fill::Constant(-1), Fill::Noise(2)];

/// Bounds on a witness, counted from the least value that each thing can have.
struct Scale {
    /// Of parameters and loaded values. `None` allows negative ones.
    values: Option<i128>,
    block: i128,
    grid: i128,
    iterations: i128,
}

const ANY: i128 = 1 << 70;
const ORDINARY: Scale = Scale { values: Some(ANY), block: ANY, grid: ANY, iterations: 1 << 12 };
const SMALL_SCALES: [Scale; 2] = [
    Scale { values: Some(64), block: 63, grid: 3, iterations: 4 },
    Scale { values: Some(1 << 12), block: ANY, grid: 64, iterations: 1 << 7 },
];
const LARGE_SCALES: [Scale; 3] = [
    Scale { values: Some(ANY), block: ANY, grid: ANY, iterations: 1 << 6 },
    Scale { values: None, block: ANY, grid: ANY, iterations: 1 << 6 },
    Scale { values: None, block: ANY, grid: ANY, iterations: 1 << 19 },
];

/// Events, one for each binder, and the input on which they happened.
#[derive(Clone)]
pub struct Sighting {
    pub input: Input,
    pub events: Vec<Seen>,
}

pub struct Hunt<'a> {
    engine: &'a Engine,
    digest: &'a Digest,
    question: &'a Question,
    pub limits: &'a Limits,
    copies: Copies,
    program: Option<Program<'a>>,
    replayed: FxHashSet<(Input, Watch)>,
    /// The first candidate that replay did not confirm, and why the run stopped short if it did.
    pub unconfirmed: Option<(Sighting, Option<String>)>,
}

impl Scale {
    fn bounds(&self, formula: &Term, digest: &Digest) -> Term {
        let is_trips = |it: Symbol| matches!(digest.summary.meanings.get(&(it.role, it.id)), Some(Meaning::Trips(_)));
        Term::all(formula.symbols(Roles::ALL).into_iter().filter_map(|symbol| {
            let room = match symbol.role()? {
                Role::Parameter | Role::Load | Role::Extent => self.values?,
                Role::BlockSize => self.block,
                Role::GridSize | Role::BlockId => self.grid,
                Role::Counter => self.iterations,
                _ if symbol.symbol().is_some_and(is_trips) => self.iterations,
                _ => return None,
            };
            let least = symbol.range().nearest_to_zero();
            Some(symbol.lies_in(Interval::new(least, least + room), &Anywhere))
        }))
    }
}

impl<'a> Hunt<'a> {
    pub fn new(engine: &'a Engine, digest: &'a Digest, question: &'a Question, limits: &'a Limits) -> Self {
        let (copies, program, replayed, unconfirmed) = Default::default();
        Self { engine, digest, question, limits, copies, program, replayed, unconfirmed }
    }

    fn at_scale(&mut self, obligation: &Obligation, scale: &Scale, effort: Effort) -> Option<Sighting> {
        let formula = obligation.formula.and(&scale.bounds(&obligation.formula, self.digest));
        let Outcome::Possible(model) = (Solver { limits: self.limits, effort }).satisfy(&formula) else { return None };
        self.replay(obligation, &model)
    }

    /// Without Z3, unless what it finds is so large that it would be taken for an overflow.
    pub fn glance(&mut self, obligation: &Obligation, effort: Effort) -> Option<Sighting> {
        let sighting = self.at_scale(obligation, &ORDINARY, Effort::Algebra)?;
        let Input { shape, arguments, .. } = &sighting.input;
        let is_integer = |(parameter, _): &(&Parameter, _)| matches!(parameter.kind, ParameterKind::Integer(_));
        let integers = self.engine.kernel.interface.parameters.iter().zip(arguments).filter(is_integer);
        let is_large =
            integers.map(|(_, bits)| u128::from(*bits)).chain([shape.threads()]).any(|it| it > LARGE as u128);
        let mut small = SMALL_SCALES.iter().filter(|_| is_large);
        small.find_map(|scale| self.at_scale(obligation, scale, effort.min(Effort::Brief))).or(Some(sighting))
    }

    pub fn pursue(&mut self, obligation: &Obligation, any: Option<Model>) -> Option<Sighting> {
        let mut scales = SMALL_SCALES.iter().chain(LARGE_SCALES.iter().filter(|_| any.is_some()));
        let small = scales.find_map(|scale| self.at_scale(obligation, scale, Effort::Brief));
        small.or_else(|| self.replay(obligation, &any?))
    }

    fn replay(&mut self, obligation: &Obligation, model: &Model) -> Option<Sighting> {
        let (engine, events) = (self.engine, &self.digest.summary.events);
        let value = |copy: u8, term: &Term| model.value(&self.copies.of(copy, term));
        let ids = |copy: u8| {
            let [bid, tid] =
                [&engine.launch.bid, &engine.launch.tid].map(|ids| ids.each_ref().map(|id| value(copy, id) as u32));
            Ids { bid, tid }
        };
        let expect = |&(index, copy): &(usize, u8)| Expected {
            ids: ids(copy),
            site: events[index].site,
            counters: events[index].counters.iter().map(|counter| value(copy, counter) as u64).collect(),
            element: events[index].element.as_ref().map(|element| value(copy, element) as u64),
        };
        let expected = obligation.events.iter().map(expect).collect_vec();
        let mut input = engine.input(model)?;
        let exists = |ids: Ids| {
            (0..3).all(|axis| ids.tid[axis] < input.shape.block[axis] && ids.bid[axis] < input.shape.grid[axis])
        };
        expected.iter().all(|it| exists(it.ids)).then_some(())?;
        self.overlap(obligation, model, &mut input);
        let choices = model
            .entries()
            .filter_map(|(symbol, _, bits)| Some((ids(symbol.instance), summary::chosen_value(symbol)?, bits as u64)));
        input.choices = choices.collect();

        let supposed = Sighting { input: input.clone(), events: self.supposed(obligation, model, &expected) };
        let mut sites = vec![false; engine.sites.len()];
        expected.iter().for_each(|it| sites[it.site.index()] = true);
        let iterations = expected.iter().flat_map(|it| &it.counters).fold(0, |most, counter| most.max(*counter));
        let steps = iterations.saturating_mul(engine.kernel.values.len() as u64 * 8).clamp(USUAL_STEPS, STEPS);
        let threads = expected.iter().map(|it| it.ids).unique().collect();
        let mut watch = Watch { threads, sites, repeats: 24, expected, interleaves: false, steps };
        let is_hopeless = iterations > STEPS / 4;
        if !self.replayed.insert((input.clone(), watch.clone())) || is_hopeless {
            self.unconfirmed.get_or_insert((supposed, Some("it takes too many steps".into())));
            return None;
        }
        let orders = if engine.sites.iter().any(|(kind, _)| *kind == SiteKind::Atomic) { 3 } else { 1 };
        let (mut steps, mut stall) = (0, None);
        for (attempt, (fill, order)) in FILLS.into_iter().cartesian_product(0..orders).enumerate() {
            (input.fill, watch.interleaves) = (fill, order == 2);
            if order > 0 {
                watch.threads.reverse();
            }
            if attempt == orders {
                self.vary_free_arguments(obligation, &mut input);
            }
            let run = replay::run(
                self.program.get_or_insert_with(|| Program::new(&engine.kernel)),
                &input,
                &watch,
                self.limits,
            );
            let mut void = run.void.clone();
            if let Some(events) = engine.confirm_expected(self.question, &input, &run, &watch.expected) {
                void = engine.breach(&input, &events, self.limits);
                if void.is_none() {
                    return Some(Sighting { input, events });
                }
            }
            stall = stall.or(void.map(|void| void.to_string())).or(run.stall);
            steps += run.steps;
            if steps > STEPS_OF_RETRIES || self.limits.are_spent() {
                break;
            }
            watch.steps = STEPS_OF_RETRIES;
        }
        self.unconfirmed.get_or_insert((supposed, stall));
        None
    }

    /// The events as the model has them.
    fn supposed(&self, obligation: &Obligation, model: &Model, expected: &[Expected]) -> Vec<Seen> {
        let suppose = |(&(index, copy), expected): (&(usize, u8), &Expected)| {
            let (event, value) =
                (&self.digest.summary.events[index], |term: &Term| model.value(&self.copies.of(copy, term)) as i64);
            let touch = event.touch().map(|touch| Touch {
                buffer: touch.buffer,
                offset: value(&touch.offset),
                region: Region::Common,
                address: 0,
                size: value(&touch.size) as u64,
                reads: touch.reads,
                writes: touch.writes,
                made_by: touch.made_by,
                texel: touch.texel.as_ref().map(|texel| texel.each_ref().map(value)),
                value: None,
                bytes: Default::default(),
                extent: touch.buffer.and_then(|buffer| Some(model.value(self.digest.sizes[buffer.index()].as_ref()?))),
            });
            Seen::supposed(expected, event.kind, touch)
        };
        obligation.events.iter().zip(expected).map(suppose).collect()
    }

    /// Where the events are in different buffers, those lie where the model puts them.
    fn overlap(&self, obligation: &Obligation, model: &Model, input: &mut Input) {
        let (interface, launch) = (&self.engine.kernel.interface, &self.engine.launch);
        let touches = obligation.events.iter().filter_map(|(index, _)| self.digest.summary.events[*index].touch());
        let is_derived = touches.clone().any(|touch| touch.buffer.is_none() && touch.offset.mentions(Role::Base));
        let buffers = touches.map(|touch| touch.buffer).unique().collect_vec();
        let aliasing =
            buffers.iter().flatten().copied().filter(|buffer| launch.aliases(interface, *buffer)).collect_vec();
        let is_open = |id: &BufferId| interface.buffer(*id).space == Space::Global && !interface.buffer(*id).restrict;
        let global = buffers.iter().flatten().copied().filter(is_open);
        // Two variables never overlap, and a pointer that is made of the kernel's own addresses finds its way unaided.
        let are_aliased = aliasing.len() > 1 && aliasing.iter().filter(|it| !interface.is_parameter(**it)).count() < 2;
        input.overlapping = match (are_aliased, buffers.contains(&None) && !is_derived) {
            (true, _) => aliasing,
            (false, true) => global.take(1).collect(),
            (false, false) => Vec::new(),
        };
        for buffer in &input.overlapping {
            let address = model.value(&summary::base(interface, *buffer)) as u64;
            input.bases[buffer.index()] = address.max(interface.buffer(*buffer).alignment);
        }
    }

    /// A parameter that the formula leaves free is 0 at first, which may keep a run from getting anywhere.
    fn vary_free_arguments(&self, obligation: &Obligation, input: &mut Input) {
        let used = obligation.formula.symbols(Role::Parameter);
        for (index, parameter) in self.engine.launch.parameters.iter().enumerate() {
            let is_sizing = self.engine.launch.sizes.iter().flatten().any(|size| size.contains(parameter));
            let is_pointer = matches!(self.engine.kernel.interface.parameters[index].kind, ParameterKind::Buffer(_));
            if !used.contains(parameter)
                && !is_pointer
                && !self.engine.launch.facts.contains(parameter)
                && !is_sizing
                && parameter.range().contains(1)
                && parameter.constant().is_none()
            {
                input.arguments[index] = 1;
            }
        }
        self.engine.set_free_floats(input);
    }
}
