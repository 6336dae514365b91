//! Turns instructions into events.

use itertools::Itertools;

use super::address::{Locator, Place};
use super::path::{Detours, Fate, Miss};
use super::phases::{Origin, peer_lane, split_barrier, tidy};
use super::plan::Region;
use super::targets::Targets;
use super::walk::Walker;
use super::word::Word;
use super::{Data, Detail, Event, Gap, Meaning, Meeting, Party, Reliance, Suspicion, Touch};
use crate::ir::{
    Access, Action, Barrier, BufferId, Builtin, Instruction, Members, Op, Part, Scope, Sign, Update, Value,
};
use crate::model::{Site, SiteKind};
use crate::term::{Bounds, Interval, Role, Term};

/// An access whose operands have been evaluated.
pub struct Located {
    pub places: Vec<Place>,
    pub texel: Option<[Term; 5]>,
    pub size: Term,
    /// It touches something.
    pub is_active: Term,
    /// What holds if it does.
    pub facts: Term,
}

impl Walker<'_> {
    /// Says whether a thread can get past it.
    pub fn instruction(&mut self, instruction: &Instruction) -> bool {
        let results = &instruction.results[..];
        self.location.clone_from(&instruction.location);
        let is_needed = results.iter().any(|result| self.plan.needs(*result));
        match &instruction.action {
            Action::Compute(..) | Action::Collective(_) if !is_needed => {}
            Action::Compute(op, operands) => {
                let operands = operands.iter().map(|operand| self.word(*operand)).collect_vec();
                let word =
                    if *op == Op::Token { self.token(results[0]) } else { self.compute(op, &operands, results[0]) };
                self.bind(results[0], word);
            }
            Action::Collective(collective) => {
                let word = self.collective(collective, results[0]);
                self.bind(results[0], word);
            }
            Action::Load(_) if self.is_dry && !is_needed => {}
            Action::Load(access) => {
                let located = self.locate(access, self.bytes_of(results));
                self.load(access, &located, results);
                self.record_values(self.plan.site(instruction), access, &located, [true, false], results);
            }
            Action::Store(access, values) => {
                let located = self.locate(access, self.bytes_of(values));
                self.record_values(self.plan.site(instruction), access, &located, [false, true], values);
                self.store(access, &located, values);
            }
            Action::Update(access, update, operands) => {
                let located =
                    self.locate(access, self.bytes_of(if results.is_empty() { &operands[..1] } else { results }));
                self.update(access, &located, *update, operands, results);
                let first = self.summary.events.len();
                self.record_access(self.plan.site(instruction), access, &located, [true, true], self.data(results));
                for event in &mut self.summary.events[first..] {
                    if let Detail::Access(touch) = &mut event.detail {
                        touch.may_only_read = *update == Update::CompareExchange;
                    }
                }
            }
            Action::Transfer(transfer) => self.transfer(self.plan.numbering.sites(instruction), transfer),
            Action::Commit(queue) => self.commit(*queue),
            Action::Wait(wait) => self.wait(*wait),
            Action::Barrier(barrier) => self.barrier(self.plan.site(instruction), barrier),
            Action::Fence(..) => {}
            Action::Signal(address, _) => {
                self.touch_object(instruction.action.object_access(), self.plan.numbering.sites(instruction));
                let targets = self.plan.pointers.at(*address).clone();
                self.forget(&Region::writing(targets));
            }
            Action::Each { index, count, body } => self.each(instruction, *index, *count, body),
            Action::Size(buffer, size) => {
                let size = self.word(*size).read(Sign::Signed, &self.knowledge);
                if !size.mentions(super::symbols::VARYING) {
                    self.summary.sizes.push((*buffer, size));
                }
            }
            Action::Assume(condition) => {
                let word = self.word(*condition);
                self.rely_on(Reliance::Promise(instruction.location.clone()));
                self.note_breach(&!&word.term);
                return self.require(&word);
            }
            Action::Assert(condition) => {
                let word = self.word(*condition);
                self.record(
                    self.plan.site(instruction),
                    SiteKind::Assert,
                    &word.used(),
                    Detail::Assert { fails: !&word.term },
                );
                return self.require(&word);
            }
            Action::Unsupported(_) if self.is_dry => {}
            Action::Unsupported(name) => {
                let (location, guard) = (instruction.location.clone(), self.state.path.guard().clone());
                self.summary.gaps.push(Gap { name: name.to_string(), location, guard });
            }
        }
        true
    }

    /// Notes that a thread which gets here has its run left out if the condition holds.
    pub fn note_breach(&mut self, condition: &Term) {
        let breach = self.state.path.guard().and(condition);
        if !self.is_dry && !breach.is_false() {
            self.summary.breaches.push(breach);
        }
    }

    fn require(&mut self, condition: &Word) -> bool {
        if !condition.term.is_true() {
            self.halts += 1;
            self.state.path = self.state.path.then(condition.term.clone(), condition.used(), Miss::Never);
        }
        !self.state.path.guard().is_false()
    }

    fn bytes_of(&self, values: &[Value]) -> Word {
        Word::constant(64, values.iter().map(|value| i128::from(self.kernel.type_of(*value).bytes())).sum())
    }

    fn data(&self, values: &[Value]) -> Data {
        let scalar =
            |value: &Value| (self.word(*value).canonical(&self.knowledge), self.kernel.type_of(*value).bytes());
        if self.options.values && !values.is_empty() {
            Data::Scalars(values.iter().map(scalar).collect())
        } else {
            Data::Unknown
        }
    }

    /// Records a load or a store of these values. What is stored may be poison, and then it is any value.
    fn record_values(
        &mut self,
        site: Site,
        access: &Access,
        located: &Located,
        directions: [bool; 2],
        values: &[Value],
    ) {
        let first = self.summary.events.len();
        self.record_access(site, access, located, directions, self.data(values));
        let Some(word) = values.first().filter(|_| self.options.values).map(|value| self.word(*value)) else { return };
        for event in &mut self.summary.events[first..] {
            if let Detail::Access(touch) = &mut event.detail {
                touch.is_defined = word.defined.clone();
            }
        }
    }

    pub fn locate(&self, access: &Access, size: Word) -> Located {
        let (pointer, mask) = (self.word(access.pointer), access.mask.map(|mask| self.word(mask)));
        let texel = access.texel.map(|texel| texel.map(|coordinate| self.word(coordinate)));
        let used = [&pointer, &size].into_iter().chain(&mask).chain(texel.iter().flatten()).map(Word::used);
        let size = if texel.is_some() { 1.into() } else { size.read(Sign::Unsigned, &self.knowledge) };
        let may_leave = |buffer| self.plan.distances.may_leave(access.pointer, buffer);
        let locator = Locator { interface: &self.kernel.interface, bounds: &self.knowledge, may_leave: &may_leave };
        Located {
            facts: Term::all(used),
            places: locator.places(&pointer.term),
            is_active: (&size - 1).non_negative().and(&mask.map_or(Term::truth(true), |mask| mask.term)),
            texel: texel.map(|texel| texel.map(|coordinate| coordinate.read(Sign::Signed, &self.knowledge))),
            size,
        }
    }

    pub fn record_access(
        &mut self,
        site: Site,
        access: &Access,
        located: &Located,
        [reads, writes]: [bool; 2],
        data: Data,
    ) {
        let kind = SiteKind::of_access(access, writes);
        let expected = self.plan.pointers.at(access.pointer);
        let avoids_null = self.avoids_null(located);
        self.note_use(&located.facts.and(&avoids_null), &located.is_active, &self.location.clone());
        self.require_non_null(avoids_null);
        if access.made_by == Scope::Warp {
            self.summary.reliances.extend([Reliance::WarpSize, Reliance::WarpAccessOrder]);
        }
        for place in &located.places {
            if place.buffer.is_none() {
                let lost = self.kernel.interface.buffer_ids().filter(|buffer| expected.names(*buffer));
                lost.for_each(|buffer| self.summary.is_lost[buffer.index()] = true);
            }
            self.has_failed |=
                writes && !self.is_dry && !place.buffer.map_or(expected.anywhere, |buffer| expected.includes(buffer));
            let touch = Touch {
                suspicion: if place.buffer.is_none() { self.suspicion(expected) } else { Suspicion::None },
                buffer: place.buffer,
                offset: place.offset.clone(),
                size: located.size.clone(),
                rank: place.rank.clone(),
                texel: located.texel.clone(),
                reads,
                writes,
                may_only_read: false,
                atomic: access.atomic.map(|atomicity| atomicity.scope),
                made_by: access.made_by,
                token: None,
                ending: None,
                data: data.clone(),
                is_defined: Term::truth(true),
            };
            let condition = Term::all([&located.is_active, &located.facts, &place.condition].map(Term::clone));
            self.record(site, kind, &condition, Detail::Access(touch));
        }
    }

    fn suspicion(&self, targets: &Targets) -> Suspicion {
        let suspects =
            self.kernel.interface.buffer_ids().filter(|id| targets.names(*id) || self.plan.escaped.includes(*id));
        let is_sized = |id: BufferId| self.size_of(id) != super::extent(id);
        suspects
            .map(|id| if is_sized(id) { Suspicion::SizedBuffer } else { Suspicion::Buffer })
            .max()
            .unwrap_or(Suspicion::None)
    }

    fn record(&mut self, site: Site, kind: SiteKind, condition: &Term, detail: Detail) {
        if self.is_dry {
            return;
        }
        let guard = self.state.path.guard().and(condition);
        let counters = self.counters[..self.counters.len() - usize::from(self.element.is_some())].to_vec();
        let (element, phases, awaited) = (self.element.clone(), self.state.phases.clone(), self.awaited());
        if !guard.is_false() {
            let (completed, moment) = (self.completed(), Some(self.moment()));
            let event = Event { site, kind, guard, counters, element, phases, awaited, completed, moment, detail };
            self.summary.events.push(event);
        }
    }

    fn barrier(&mut self, site: Site, barrier: &Barrier) {
        self.forget(&Region::synchronising());
        if self.is_dry {
            return;
        }
        if barrier.scope == Scope::Warp {
            self.rely_on(Reliance::WarpSize);
        }
        let (party, facts) = self.party(barrier);
        let split = split_barrier(barrier, if let Party::All(name) = &party { name.constant() } else { None });
        let counts = match &party {
            Party::All(_) => Term::truth(true),
            Party::Lanes(mask) => Term::all(
                [self.launch.builtin(Builtin::Lane), peer_lane()].map(|lane| self.launch.has_lane(mask, &lane)),
            ),
            Party::Counted => Term::truth(false),
        };
        let path = self.state.path.then(Term::truth(true), facts.clone(), Miss::Never);
        self.record(site, SiteKind::Barrier, &facts, Detail::Barrier(Meeting { scope: barrier.scope, path, party }));
        let origin = Origin::new(self.fresh_id(), &self.counters).only_if(&counts);
        let heard = self.summary.channels.iter().positions(|channel| channel.hears(barrier)).collect_vec();
        for &channel in &heard {
            let old = self.state.phases[channel].iter();
            self.state.phases[channel] = match barrier.part {
                Part::Whole => tidy(old.map(|old| old.only_if(&!&counts)).chain([origin.clone()])),
                Part::Arrive if counts.is_true() => tidy(
                    old.map(|old| Origin { arrivals: old.arrivals | split, ..old.clone() }).chain([origin.clone()]),
                ),
                Part::Wait if counts.is_true() => tidy(old.filter(|old| old.arrivals & split == 0).cloned()),
                _ => continue,
            };
        }
        if barrier.part != Part::Wait {
            self.pass(origin, heard);
        }
    }

    fn party(&self, barrier: &Barrier) -> (Party, Term) {
        let number = |value: Value| self.word(value).canonical(&self.knowledge);
        match barrier.members {
            Members::All => (Party::All(0.into()), Term::truth(true)),
            Members::Lanes(mask) => (Party::Lanes(number(mask)), self.word(mask).used()),
            Members::Named { id, count } => {
                let is_everyone = |count| number(count).equals(&self.launch.threads_per_block()).is_true();
                let is_whole = barrier.scope == Scope::Block && count.is_none_or(is_everyone);
                (if is_whole { Party::All(number(id)) } else { Party::Counted }, self.word(id).used())
            }
        }
    }

    fn each(&mut self, instruction: &Instruction, index: Value, count: Value, body: &[Instruction]) {
        let count = self.word(count);
        let total = count.read(Sign::Unsigned, &self.knowledge);
        let last = self.knowledge.range(&total).high.max(2) - 1;
        let element = Term::variable(Role::Counter, (1 << 32) + index.index() as u64, Interval::new(0, last));
        self.explain(&element, || Meaning::Element(instruction.location.clone()));
        self.bind(index, Word::new(32, element.clone()));

        let mut region = Region::default();
        region.add(instruction, &self.plan.pointers);
        let (path, memory, outer) =
            (self.state.path.clone(), self.state.memory.clone(), self.element.replace(element.clone()));
        self.counters.push(element.clone());
        if region.writes.meets(&region.reads) {
            self.forget(&region);
        }
        self.state.path = path.then(
            element.below(&total),
            count.used(),
            Miss::When(Detours::among([(Fate::Open, total.at_most(&element))])),
        );
        body.iter().all(|inner| self.instruction(inner));
        self.counters.pop();
        (self.state.path, self.element) = (path, outer);
        self.spread_stores(&memory, &element, &total);
    }
}
