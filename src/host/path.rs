//! Replays the host, to see that it can make the launch of a witness.
//!
//! The facts about a site allow more than the host does. So a solver finds inputs that should lead to the launch, and
//! only a run of the host on them counts.

use std::sync::Arc;

use itertools::Itertools;

use super::inputs::Dependences;
use super::model_value;
use super::site::LaunchSite;
use crate::budget::limits;
use crate::ir::{Action, Flaws, FloatOp, LaunchWords, Op, ParameterId, ParameterKind, Type};
use crate::launch::{Geometry, ThreadIds};
use crate::model::Kernel;
use crate::model::walk_instructions;
use crate::replay::{self, Fill, Program, RunEnding, RunInput, Schedule, Selection, TraceEvent};
use crate::solve::{self, Assignment, Effort};
use crate::term::{Role, Term};

/// Of the launches that one site makes in one run, how many are looked at.
const MOST_LAUNCHES: u32 = 1 << 14;
/// Between the pointers that a run is given.
const SPACING: i128 = 1 << 44;

/// Floats are opaque to the solver, so these are tried for the inputs that the host tests as floats.
const FLOATS: [f64; 3] = [1.0, 0.5, 1e6];

pub struct HostPath {
    model: Arc<Kernel>,
    site: LaunchSite,
    /// Each term that a parameter stands for.
    names: Vec<(Term, ParameterId)>,
}

impl HostPath {
    pub(super) fn new(model: Arc<Kernel>, site: LaunchSite, names: Vec<(Term, ParameterId)>) -> Self {
        Self { model, site, names }
    }

    /// Why the host was not seen to bring these events about, if it was not.
    pub fn doubt(&self, kernel: &Kernel, input: &RunInput, events: &[TraceEvent]) -> Option<String> {
        if self.site.has_lost_pointer && input.overlapping.len() > 1 {
            return Some("it is not known which of the host's pointers overlap".to_owned());
        }
        let formula = self.site.guard.and(&self.agrees_with(kernel, input));
        let solution = solve::satisfy(&formula.and(&self.are_roots_apart(&formula)), Effort::ShortSmt).solution();
        let Some(solution) = solution.or_else(|| solve::satisfy(&formula, Effort::ShortSmt).solution()) else {
            return Some("no inputs of the host were found that lead to its launch".to_owned());
        };
        // A kernel's buffer starts at its pointer, and the allocation may start before that.
        let mut accesses = events.iter().filter_map(|event| event.access.as_ref()).filter(|_| events.len() == 1);
        let lead = |buffer| {
            self.site.placements.iter().find(|it| Some(it.buffer) == buffer).map(|it| solution.value(&it.offset))
        };
        if accesses.any(|it| lead(it.buffer).is_some_and(|lead| (-lead..0).contains(&it.offset.into()))) {
            return Some("the access lies before its pointer, but within the host's allocation".to_owned());
        }
        let is_expected = |(index, (value, word)): (usize, (&Option<i128>, &Term))| {
            let parameter = index.checked_sub(LaunchWords::PARAMETERS).map(ParameterId::new);
            // An address of one of the host's own variables, or a float that is only data, is not the solver's to choose.
            word.mentions(Role::Base)
                || parameter.is_some_and(|id| is_idle_float(kernel, id))
                || *value == Some(solution.value(word))
        };
        let mut ending = RunEnding::Complete;
        let is_made = [None].into_iter().chain(FLOATS.map(Some)).any(|floats| {
            let launches;
            (launches, ending) = self.run(&solution, floats);
            launches.iter().any(|launch| launch.iter().zip(&self.site.words).enumerate().all(is_expected))
        });
        (!is_made).then(|| match ending.shortfall() {
            Some(cause) => format!("the host's path to its launch was not replayed: {cause}"),
            None => "a replay of the host did not make its launch".to_owned(),
        })
    }

    /// The words of a launch that the host really makes. Its inputs are `near` and the next few numbers, if they may be.
    pub fn example(&self, near: i128) -> Option<Vec<i128>> {
        let inputs = self.names.iter().map(|(term, _)| term).filter(|term| self.is_input(term));
        let mut formula = self.site.guard.and(&self.are_roots_apart(&self.site.guard));
        for (input, wanted) in inputs.zip(near..) {
            let wish = formula.and(&input.equals(&wanted.into()));
            formula = if solve::is_unsat(&wish, Effort::Algebra) { formula } else { wish };
        }
        let (launches, _) = self.run(&solve::satisfy(&formula, Effort::ShortSmt).solution()?, Some(FLOATS[0]));
        Some(launches.first()?.iter().map(|word| word.unwrap_or(0)).collect())
    }

    fn is_input(&self, term: &Term) -> bool {
        term.name().and_then(model_value).is_some_and(|it| self.model.values[it.index()].origin.is_some())
    }

    fn agrees_with(&self, kernel: &Kernel, input: &RunInput) -> Term {
        let sizes = input.geometry.grid.into_iter().chain(input.geometry.block);
        let sizes = sizes.zip(&self.site.words).map(|(size, word)| word.equals(&i128::from(size).into()));
        let argument = |id| Term::from(input.argument(kernel, id));
        let passed = kernel.interface.parameter_ids().zip(&self.site.words[LaunchWords::PARAMETERS..]);
        let passed = passed.filter_map(|(id, word)| match kernel.interface.parameter(id).kind {
            ParameterKind::Integer(_) => Some(word.equals(&argument(id))),
            ParameterKind::Buffer(_) => Some(word.is_zero().equals(&argument(id))),
            ParameterKind::Float(_) => (!is_idle_float(kernel, id)).then(|| word.equals(&argument(id))),
        });
        Term::all(sizes.chain(passed).chain(self.names.iter().map(|(term, id)| term.equals(&argument(*id)))))
    }

    fn are_roots_apart(&self, formula: &Term) -> Term {
        let is_pointer = |symbol: &Term| {
            symbol.name().and_then(model_value).is_some_and(|it| self.model.type_of(it) == Type::Pointer)
        };
        let pointers = formula.symbols(Role::Havoc).into_iter().filter(is_pointer);
        Term::all(
            pointers.zip(1..).map(|(pointer, rank)| pointer.is_zero().or(&pointer.equals(&(rank * SPACING).into()))),
        )
    }

    /// The words of each launch that the site makes, where the run knows them.
    fn run(&self, solution: &Assignment, floats: Option<f64>) -> (Vec<Vec<Option<i128>>>, RunEnding) {
        let tested = self.site.guard.symbols(Role::Function).into_iter().flat_map(|it| it.symbols(Role::Havoc));
        let tested = tested.filter(|input| !self.site.words.iter().any(|word| word.contains(input)));
        let guessed = tested.filter_map(|input| {
            let value = model_value(input.name()?)?;
            Some((value, FloatOp::encode(floats?, self.model.type_of(value).bits())?))
        });
        let solved = solution.entries().filter_map(|(symbol, _, bits)| Some((model_value(symbol.name)?, bits as u64)));
        let choices = guessed
            .chain(solved)
            .unique_by(|(value, _)| *value)
            .map(|(value, bits)| (ThreadIds::default(), value, bits));
        let buffers = self.model.interface.buffers.len();
        let input = RunInput {
            geometry: Geometry { block: [1; 3], grid: [1; 3], cluster: [1; 3], warp_size: 1 },
            arguments: Vec::new(),
            bases: (1..=buffers as u64).map(|rank| rank << 32).collect(),
            sizes: vec![None; buffers],
            extents: vec![0; buffers],
            overlapping: Vec::new(),
            roots: Vec::new(),
            tables: Vec::new(),
            presets: Vec::new(),
            fill: Fill::Zero,
            choices: choices.collect(),
            allows_exits: false,
        };
        let threads = vec![ThreadIds::default()];
        let schedule = Schedule::of(threads, Flaws::NONE, limits::HOST_STEPS);
        let selection = Selection { repeats: MOST_LAUNCHES, expected: Vec::new() };
        let trace = replay::record(&Program::new(&self.model), &input, &schedule, &selection);
        let stores = trace.events.iter().filter(|event| self.site.stores.contains(&event.site));
        let words = stores.map(|event| event.access.as_ref()?.value.map(i128::from)).collect_vec();
        (words.chunks_exact(self.site.stores.len()).map(<[_]>::to_vec).collect(), trace.ending)
    }
}

/// Whether the parameter is a float that cannot decide an address or a branch.
fn is_idle_float(kernel: &Kernel, id: ParameterId) -> bool {
    if !matches!(kernel.interface.parameter(id).kind, ParameterKind::Float(_)) {
        return false;
    }
    let mut tested = Vec::new();
    let mut reads = Vec::new();
    walk_instructions(&kernel.body, &mut |instruction| match &instruction.action {
        Action::Compute(Op::Float(FloatOp::Compare(_) | FloatOp::ToInteger(_)), operands) => tested.extend(operands),
        Action::Compute(Op::Parameter(read), _) if *read == id => reads.push(instruction.results[0]),
        _ => {}
    });
    let sources = Dependences::of(kernel, |_| true).sources(tested);
    !reads.iter().any(|value| sources.contains(value))
}
