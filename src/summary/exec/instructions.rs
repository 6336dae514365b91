//! Hands each instruction to the part that knows its meaning, and records its events.

use super::Executor;
use crate::analysis::{Effects, Fate};
use crate::ir::{Access, Action, Barrier, BufferId, Instruction, Location, Op, Sign, Site, SiteRole, Value};
use crate::summary::path::{BypassCondition, Bypasses, PathSegment};
use crate::summary::sync::{self, SyncResult, SyncStep};
use crate::summary::values::Word;
use crate::summary::{BarrierEvent, Detail, Reliance, SummaryEvent, UnsupportedOp};
use crate::term::{Bounds, Interval, SymbolName, Term};

impl Executor<'_, '_> {
    /// Says whether a thread can get past it.
    pub(super) fn instruction(&mut self, instruction: &Instruction) -> bool {
        let Instruction { results, action, location, sites, .. } = instruction;
        let is_needed = self.values.analysis().relevance.needs_any(results);
        if let Action::Load(access) | Action::Store(access, _) | Action::Update(access, ..) = action
            && self.sink.discards()
            && access.mask.is_none()
        {
            self.addresses.push((self.state.path.clone(), self.values.word(access.pointer).defined));
        }
        match action {
            Action::Compute(..) | Action::Collective(_) if !is_needed => {}
            Action::Load(_) if !is_needed && self.sink.discards() => {}
            Action::Compute(Op::Token, _) | Action::Commit(_) | Action::Wait(_) | Action::Fence(..) => {
                self.synchronise(instruction);
            }
            Action::Compute(op, operands) => {
                let word = self.values.compute(op, operands, results[0], &self.state.path);
                self.values.bind(results[0], word);
            }
            Action::Collective(collective) => {
                let word = self.values.collective(collective, results[0], &self.state.path, self.lockstep);
                self.values.bind(results[0], word);
            }
            Action::Load(access) => self.load(instruction, access),
            Action::Store(access, stored) => self.store(instruction, access, stored),
            Action::Update(access, update, operands) => self.update(instruction, access, *update, operands),
            Action::Transfer(transfer) => self.transfer(instruction, transfer),
            Action::Mbarrier(..) => self.mbarrier(instruction),
            Action::Barrier(barrier) => self.barrier(instruction, barrier),
            Action::Each { index, count, body } => self.each(instruction, *index, *count, body),
            Action::Size(buffer, bytes) if self.has_other_size(*buffer, *bytes) => {
                self.unsupported("a second size for one buffer", location);
            }
            Action::Size(buffer, bytes) => self.values.give_size(*buffer, *bytes),
            Action::Assume(condition) => {
                let word = self.values.word(*condition);
                self.values.rely_on(Reliance::Promise(location.clone()));
                self.sink.breach(self.state.path.guard().and(&!&word.term));
                return self.require(&word);
            }
            Action::Assert(condition) => {
                let word = self.values.word(*condition);
                self.record(sites[SiteRole::Main], word.use_condition(), || Detail::Assert { fails: !&word.term });
                return self.require(&word);
            }
            Action::Watch(watch) => self.watch(instruction, *watch),
            Action::Unsupported(name) => self.unsupported(name, location),
        }
        true
    }

    fn unsupported(&mut self, name: &str, location: &Location) {
        let guard = self.state.path.guard().clone();
        self.sink.unsupported(UnsupportedOp { name: name.to_owned(), location: location.clone(), guard });
    }

    /// A size holds on every path, so it must not depend on which of two is reached.
    fn has_other_size(&self, buffer: BufferId, bytes: Value) -> bool {
        let is_other =
            |it: &Instruction| matches!(it.action, Action::Size(sized, other) if sized == buffer && other != bytes);
        self.values.kernel().find_instruction(is_other).is_some()
    }

    /// Ends the threads in which the condition fails.
    fn require(&mut self, condition: &Word) -> bool {
        if !condition.term.is_true() {
            self.halts += 1;
            self.state.path = self.state.path.through(condition.use_condition().with_test(condition.term.clone()));
        }
        !self.state.path.guard().is_false()
    }

    /// Records an event of the threads that get here and through `when`.
    pub(super) fn record(&mut self, site: Site, when: PathSegment, detail: impl FnOnce() -> Detail) {
        let point = self.point();
        if !self.sink.discards() {
            self.values.versions.place(*point.positions.start());
        }
        let lock = self.lock_at(site);
        self.sink.event(|| {
            let path = self.state.path.through(when);
            SummaryEvent {
                site,
                guard: path.guard().clone(),
                path,
                iterations: point.counters[..point.counters.len() - usize::from(self.element.is_some())].to_vec(),
                element: self.element.clone(),
                ghosts: self.state.ghosts.snapshot(self.values.bounds()),
                lock,
                is_doomed: self.state.fate == Fate::Traps,
                point: Some(point),
                is_hull: false,
                detail: detail(),
            }
        });
    }

    fn lock_at(&self, site: Site) -> Option<(BufferId, Term)> {
        let pointer = *self.values.analysis().handovers.locks.get(&site)?;
        let resolved = self.values.resolve(&Access::plain(pointer), &Word::constant(64, 1), 1);
        let [place] = &resolved.places[..] else { return None };
        Some((place.buffer?, place.offset.clone()))
    }

    /// Tells the instruction's mechanism of it, if it has one, and forgets what that demands.
    pub(super) fn synchronise(&mut self, instruction: &Instruction) -> SyncResult {
        let Some(kind) = instruction.action.synchronisation() else { return SyncResult::default() };
        match &instruction.action {
            Action::Barrier(barrier) => {
                let is_whole_block = self.values.is_reached_by_all(&self.state.path, self.lockstep);
                self.state.memory.pass_barrier(self.values, barrier, is_whole_block);
            }
            _ => self.state.memory.forget(self.values, &Effects::synchronising(kind)),
        }
        let mut step =
            SyncStep { values: self.values, ghosts: &mut self.state.ghosts, path: &self.state.path, sink: self.sink };
        let result = sync::execute(&mut step, instruction);
        if let Some(word) = &result.value {
            self.values.bind(instruction.results[0], word.clone());
        }
        result
    }

    fn barrier(&mut self, instruction: &Instruction, barrier: &Barrier) {
        let (participants, used) = sync::participants(barrier, self.values);
        let event = BarrierEvent { scope: barrier.scope, participants };
        self.record(instruction.sites[SiteRole::Main], used, || Detail::Barrier(event));
        self.synchronise(instruction);
    }

    /// The body is executed once, for an arbitrary element.
    fn each(&mut self, instruction: &Instruction, index: Value, count: Value, body: &[Instruction]) {
        let count = self.values.word(count);
        let total = count.read(Sign::Unsigned, self.values.bounds());
        let last = self.values.bounds().range(&total).high.max(2) - 1;
        let element = Term::variable(SymbolName::Element(index), Interval::new(0, last));
        self.values.bind(index, Word::new(32, element.clone()));

        let before = self.state.clone();
        let outer = self.element.replace(element.clone());
        self.values.enter_iteration(element.clone());
        let effects = Effects::of(instruction, &self.values.analysis().points_to);
        if effects.writes.meets(&effects.reads) {
            self.state.memory.forget(self.values, &effects);
        }
        let bypass = BypassCondition::When(Bypasses::among([(Fate::Open, total.at_most(&element))]));
        self.state.path = before.path.then(count.use_condition().with_test(element.below(&total)), bypass);
        body.iter().all(|inner| self.instruction(inner));
        self.values.leave_iteration();
        self.element = outer;
        self.state.path = before.path;
        self.state.memory.spread_stores(self.values, &before.memory, &element, &total);
    }
}
