//! Runs through the model symbolically, one statement after another.

use indexmap::IndexSet;

use super::copies::{Flight, Passage};
use super::join::{Arrival, Jump, Target};
use super::memory::Memory;
use super::path::{Detours, Fate, Miss, Path};
use super::phases::{Origin, Origins, channels};
use super::plan::Plan;
use super::symbols::{DIVERGENT, FIRST_FRESH_ID};
use super::word::Word;
use super::{Departure, Launch, Moment, Options, Summary};
use crate::ir::{BufferId, Location, Op, Value};
use crate::model::{Kernel, Label, Statement};
use crate::solve::Knowledge;
use crate::term::{Rewriter, Term, TermMap};
use crate::time::Limits;

/// What depends on the way by which a point is reached.
#[derive(Clone)]
pub struct State {
    pub path: Path,
    pub phases: Vec<Origins>,
    /// Counts of asynchronous copies. Joins and loops treat them like the model's own values.
    pub tallies: Vec<Word>,
    pub memory: Memory,
    pub fate: Fate,
}

pub struct Walker<'a> {
    pub kernel: &'a Kernel,
    pub launch: &'a Launch,
    pub plan: &'a Plan,
    pub options: Options,
    pub limits: &'a Limits,
    /// What holds in every thread, everywhere.
    pub premises: Term,
    pub knowledge: Knowledge,
    pub summary: Summary,
    pub state: State,
    /// That of the instruction in hand.
    pub location: Location,
    words: Vec<Option<Word>>,
    /// Those that have not yet reached their target.
    pub jumps: Vec<Jump>,
    /// How many places have been seen at which a thread can end without returning.
    pub halts: usize,
    /// The iterations of the enclosing loops, and then the index of an enclosing `each`.
    pub counters: Vec<Term>,
    pub element: Option<Term>,
    /// It is only finding out what a loop does to its variables, and records nothing.
    pub is_dry: bool,
    /// All threads that enter the enclosing loops are known to go round them together.
    pub is_in_step: bool,
    /// Conditions that say a loop variable is no poison, each with whether a `freeze` relied on it.
    pub presumed: TermMap<bool>,
    pub operations: IndexSet<(Op, Vec<u32>)>,
    pub next_id: u64,
    pub unrolled: usize,
    pub flights: Vec<Flight>,
    pub passages: Vec<Passage>,
    /// How many tokens have been made since a copy last took one.
    pub spare_tokens: u32,
    /// A pointer went where the plan did not expect it, or the limits ran out.
    pub has_failed: bool,
}

impl<'a> Walker<'a> {
    pub fn new(kernel: &'a Kernel, launch: &'a Launch, plan: &'a Plan, options: Options, limits: &'a Limits) -> Self {
        let (premises, channels) = (launch.premises(), channels(kernel));
        let is_lost = kernel.interface.buffer_ids().map(|buffer| plan.escaped.includes(buffer)).collect();
        let state = State {
            path: Path::start(),
            phases: vec![Origin::start(); channels.len()],
            tallies: super::copies::tallies(plan),
            memory: Memory::new(kernel, plan),
            fate: Fate::Open,
        };
        Self {
            kernel,
            launch,
            plan,
            options,
            limits,
            knowledge: Knowledge::new(premises.conjuncts()).unwrap_or_default(),
            premises,
            summary: Summary { channels, is_lost, ..Summary::default() },
            state,
            location: kernel.interface.location.clone(),
            words: vec![None; kernel.values.len()],
            jumps: Vec::new(),
            halts: 0,
            counters: Vec::new(),
            element: None,
            is_dry: false,
            is_in_step: true,
            presumed: TermMap::default(),
            operations: IndexSet::new(),
            next_id: FIRST_FRESH_ID,
            unrolled: 0,
            flights: Vec::new(),
            passages: Vec::new(),
            spare_tokens: 0,
            has_failed: false,
        }
    }

    pub fn run(mut self) -> Option<Summary> {
        self.body(&self.kernel.body);
        self.land_flights();
        self.free_departures();
        (!self.has_failed).then_some(self.summary)
    }

    pub fn word(&self, value: Value) -> Word {
        self.words[value.index()].clone().unwrap_or_else(|| self.arbitrary(value))
    }

    pub fn bind(&mut self, value: Value, word: Word) {
        if self.plan.needs(value) {
            self.words[value.index()] = Some(word);
        }
    }

    /// Says whether a thread can run off its end.
    pub fn body(&mut self, body: &[Statement]) -> bool {
        body.iter().all(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> bool {
        match statement {
            Statement::Do(instruction) => return self.instruction(instruction),
            Statement::If { condition, then, otherwise, location } => {
                return self.branch(*condition, [then, otherwise], self.plan.fates(statement), location);
            }
            Statement::Block { label, results, body } => return self.block(*label, results, body),
            Statement::Loop(repeat) => self.repeat(repeat),
            Statement::Break(label, values) | Statement::Continue(label, values) => {
                let values = values.iter().map(|value| self.words[value.index()].clone()).collect();
                self.jump(Target::Label(*label), values);
            }
            Statement::Return => self.jump(Target::End, Vec::new()),
        }
        false
    }

    fn jump(&mut self, target: Target, values: Vec<Option<Word>>) {
        self.jumps.push(Jump { target, arrival: Arrival { state: self.state.clone(), values } });
    }

    fn branch(&mut self, condition: Value, sides: [&[Statement]; 2], fates: [Fate; 2], location: &Location) -> bool {
        let (word, entry, mark) = (self.word(condition), self.state.clone(), self.mark());
        let (test, fact) = (self.decided(&word.term), word.used());
        self.note_use(&fact, &Term::truth(true), location);
        let moment = self.moment();
        let mut arrivals = Vec::new();
        for (side, test) in [test.clone(), !test].into_iter().enumerate() {
            let miss = match fates[1 - side] {
                Fate::Traps => Miss::Never,
                fate => Miss::When(Detours::among([(fate, fact.and(&!&test))])),
            };
            let path = entry.path.then(test, fact.clone(), miss);
            if !path.guard().is_false() {
                self.state = State { path, fate: entry.fate.max(fates[side]), ..entry.clone() };
                if fates[side] == Fate::Leaves {
                    self.depart(moment.clone());
                }
                if self.body(sides[side]) {
                    arrivals.push(Arrival { state: self.state.clone(), values: Vec::new() });
                }
            }
        }
        self.join(&entry, mark, arrivals, &[])
    }

    pub fn moment(&self) -> Moment {
        let position = self.summary.events.len();
        Moment { positions: position..=position, counters: self.counters.clone() }
    }

    /// Notes that the thread makes for its end here, unless its whole block does or no barrier would go on without it.
    fn depart(&mut self, moment: Moment) {
        let guard = self.state.path.guard();
        let is_alone = !self.is_in_step || guard.mentions(DIVERGENT);
        if !self.is_dry && is_alone && self.summary.channels.iter().any(|it| self.launch.excuses_exits(it.scope)) {
            let (guard, phases) = (guard.clone(), self.state.phases.clone());
            self.summary.departures.push(Departure { iterations: moment.counters.clone(), moment, guard, phases });
        }
    }

    /// Gives each departure iterations of its own, so that it can be said of a thread beside any event of that thread.
    fn free_departures(&mut self) {
        for Departure { moment, guard, phases, .. } in std::mem::take(&mut self.summary.departures) {
            let symbolic = moment.counters.iter().filter(|counter| counter.constant().is_none());
            let pairs: Vec<_> = symbolic.map(|counter| (counter.clone(), self.choice(counter.range()))).collect();
            let mut rewriter = Rewriter::of(pairs);
            let mut free = |term: &Term| rewriter.apply(term);
            self.summary.departures.push(Departure {
                iterations: moment.counters.iter().map(&mut free).collect(),
                guard: free(&guard),
                phases: phases.iter().map(|origins| origins.iter().map(|it| it.mapped(&mut free)).collect()).collect(),
                moment,
            });
        }
    }

    /// A test that the path has already passed or failed is a constant.
    fn decided(&self, test: &Term) -> Term {
        let known = [true, false]
            .into_iter()
            .find(|outcome| self.state.path.knows(&if *outcome { test.clone() } else { !test }));
        known.filter(|_| test.constant().is_none()).map_or_else(|| test.clone(), Term::truth)
    }

    fn block(&mut self, label: Label, results: &[Value], body: &[Statement]) -> bool {
        let region = self.plan.region(label);
        if self.plan.is_detour(label, results) && (!region.has_effects || self.is_dry && !region.has_copies) {
            self.forget(region);
            return true;
        }
        let (entry, mark) = (self.state.clone(), self.mark());
        let ran_off = self.body(body).then(|| Arrival { state: self.state.clone(), values: Vec::new() });
        let mut arrivals = self.arrivals(mark, label);
        arrivals.extend(ran_off);
        self.join(&entry, mark, arrivals, results)
    }

    pub fn size_of(&self, buffer: BufferId) -> Term {
        let own = self.summary.sizes.iter().find(|(sized, _)| *sized == buffer).map(|(_, size)| size);
        let given = self.launch.sizes[buffer.index()].as_ref().or(own).cloned();
        given.unwrap_or_else(|| super::extent(buffer))
    }
}
