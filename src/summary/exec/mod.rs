//! The symbolic executor: it runs through the model once, and merges paths wherever they meet.
//!
//! This folder owns control flow alone. What values, memory and ghost state become is up to their own folders.

mod accesses;
mod instructions;
mod join;
mod loops;
mod watches;

use super::LoopPolicy;
use super::ProgramPoint;
use super::memory::MemoryState;
use super::path::{BypassCondition, Bypasses, Path};
use super::sink::Sink;
use super::sync::{Departure, GhostState};
use super::values::{DIVERGENT, Lockstep, Valuation, Word};
use crate::analysis::Fate;
use crate::ir::{Label, Location, Value};
use crate::model::Statement;
use crate::term::Term;

pub struct Executor<'s, 'a> {
    values: &'s mut Valuation<'a>,
    sink: &'s mut Sink,
    policy: LoopPolicy,
    state: PathState,
    /// Those that have not yet reached their target.
    jumps: Vec<Jump>,
    /// How many places have been met at which a thread can end without returning.
    halts: usize,
    /// That of the enclosing `each`.
    element: Option<Term>,
    lockstep: Lockstep,
    /// How many iterations have been unrolled, over all loops.
    unrolled: usize,
    /// While a recurrence is worked out: each way to an access, with the condition that its address is no poison.
    addresses: Vec<(Path, Term)>,
}

/// What depends on the way by which a point is reached.
#[derive(Clone)]
struct PathState {
    path: Path,
    ghosts: GhostState,
    memory: MemoryState,
    fate: Fate,
}

impl PathState {
    fn has_same_knowledge(&self, other: &Self) -> bool {
        self.ghosts == other.ghosts && self.memory == other.memory
    }
}

struct Jump {
    /// `None` for a return.
    target: Option<Label>,
    arrival: Incoming,
}

/// One way into a join.
struct Incoming {
    state: PathState,
    /// `None` for one that is not needed.
    values: Vec<Option<Word>>,
}

/// Where the executor stood when it entered a statement.
struct Fork {
    state: PathState,
    jumps: usize,
    halts: usize,
}

impl<'s, 'a> Executor<'s, 'a> {
    pub fn new(values: &'s mut Valuation<'a>, sink: &'s mut Sink, policy: LoopPolicy) -> Self {
        let ghosts = GhostState::new(values);
        let state = PathState { path: Path::start(), ghosts, memory: MemoryState::new(values), fate: Fate::Open };
        Self::from_state(values, sink, policy, state, Lockstep::Together)
    }

    fn from_state(
        values: &'s mut Valuation<'a>,
        sink: &'s mut Sink,
        policy: LoopPolicy,
        state: PathState,
        lockstep: Lockstep,
    ) -> Self {
        let jumps = Vec::new();
        let addresses = Vec::new();
        Self { values, sink, policy, state, lockstep, jumps, halts: 0, element: None, unrolled: 0, addresses }
    }

    /// Gives what holds of a thread that runs off the end.
    pub fn run(mut self, body: &[Statement]) -> Term {
        if self.body(body) { self.state.path.guard().clone() } else { Term::truth(false) }
    }

    /// Says whether a thread can run off its end, as do the functions for each statement.
    fn body(&mut self, body: &[Statement]) -> bool {
        body.iter().all(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> bool {
        match statement {
            Statement::Do(instruction) => return self.instruction(instruction),
            Statement::If { id, condition, then, otherwise, location } => {
                let fates = self.values.analysis().fates.of_sides(*id);
                return self.branch(*condition, [then, otherwise], fates, location);
            }
            Statement::Block { label, results, body } => return self.block(*label, results, body),
            Statement::Loop(repeat) => self.repeat(repeat),
            Statement::Break(label, values) | Statement::Continue(label, values) => self.jump(Some(*label), values),
            Statement::Return => self.jump(None, &[]),
        }
        false
    }

    fn jump(&mut self, target: Option<Label>, values: &[Value]) {
        self.jumps.push(Jump { target, arrival: self.incoming(values) });
    }

    fn incoming(&self, values: &[Value]) -> Incoming {
        Incoming { state: self.state.clone(), values: values.iter().map(|value| self.values.tracked(*value)).collect() }
    }

    fn fork(&self) -> Fork {
        Fork { state: self.state.clone(), jumps: self.jumps.len(), halts: self.halts }
    }

    fn branch(&mut self, condition: Value, sides: [&[Statement]; 2], fates: [Fate; 2], location: &Location) -> bool {
        let word = self.values.word(condition);
        let used = word.use_condition();
        if used.whole().is_false() {
            self.sink.undefined(location, self.state.path.guard().clone());
        }
        let fork = self.fork();
        let point = self.point();
        let test = self.decided(&word.term);
        let mut arrivals = Vec::new();
        for (side, test) in [test.clone(), !test].into_iter().enumerate() {
            let bypass = match fates[1 - side] {
                Fate::Traps => BypassCondition::Never,
                fate => BypassCondition::When(Bypasses::among([(fate, used.with_test(!&test).whole())])),
            };
            let path = fork.state.path.then(used.with_test(test), bypass);
            if path.guard().is_false() {
                continue;
            }
            self.state = PathState { path, fate: fork.state.fate.max(fates[side]), ..fork.state.clone() };
            if fates[side] == Fate::Leaves {
                self.depart(point.clone());
            }
            if self.body(sides[side]) {
                arrivals.push(self.incoming(&[]));
            }
        }
        self.join(&fork, arrivals, &[])
    }

    /// A test that the path has already passed or failed is a constant.
    fn decided(&self, test: &Term) -> Term {
        match test.constant() {
            None if self.state.path.knows(test) => Term::truth(true),
            None if self.state.path.knows(&!test) => Term::truth(false),
            _ => test.clone(),
        }
    }

    fn point(&self) -> ProgramPoint {
        let position = self.sink.recorded().events;
        ProgramPoint { positions: position..=position, counters: self.values.counters().to_vec() }
    }

    /// Notes that the thread makes for its end here, unless its whole block does.
    fn depart(&mut self, point: ProgramPoint) {
        let guard = self.state.path.guard();
        if (self.lockstep != Lockstep::Together || guard.mentions(DIVERGENT))
            && let Some(departure) = Departure::new(point, guard, &self.state.ghosts, self.values.launch())
        {
            self.sink.departure(departure);
        }
    }

    fn block(&mut self, label: Label, results: &[Value], body: &[Statement]) -> bool {
        let analysis = self.values.analysis();
        let effects = &analysis.effects[label];
        let leaves_no_trace = !effects.has_any || self.sink.discards() && !GhostState::counts(&effects.synchronisation);
        if leaves_no_trace && effects.has_one_exit() && !analysis.relevance.needs_any(results) {
            self.state.memory.forget_in(self.values, effects, label);
            return true;
        }
        let fork = self.fork();
        let first = self.sink.recorded().events;
        let ran_off = self.body(body).then(|| self.incoming(&[]));
        self.values.hindsight.note_region(label, first..self.sink.recorded().events);
        let mut arrivals = self.take_jumps(&fork, label);
        arrivals.extend(ran_off);
        self.join(&fork, arrivals, results)
    }

    /// The jumps to `label` that were made since the fork.
    fn take_jumps(&mut self, fork: &Fork, label: Label) -> Vec<Incoming> {
        self.jumps.extract_if(fork.jumps.., |jump| jump.target == Some(label)).map(|jump| jump.arrival).collect()
    }
}
