//! The instructions that touch memory. Each place that a pointer may name gets an event.

use super::Executor;
use crate::analysis::{BufferSet, Criterion, Effects};
use crate::ir::{
    Access, Action, Completion, Direction, Instruction, MbarrierOp, ObjectAccess, Scope, SiteRole, Space, Transfer,
    Update, Value, natural_alignment,
};
use crate::summary::memory::StoredBytes;
use crate::summary::path::PathSegment;
use crate::summary::values::{ResolvedAccess, Word};
use crate::summary::{Actor, Data, Detail, Loads, LostProvenance, MemoryAccess, Precision, Reliance};
use crate::term::{Interval, Term};

/// What an event says of an access, beside where it falls.
struct AccessManner {
    role: SiteRole,
    direction: Direction,
    actor: Actor,
    update: Option<(Update, Option<Term>)>,
    data: Data,
    is_defined: Term,
    /// What is known of the symbols in `data`.
    facts: Term,
}

impl AccessManner {
    fn new(role: SiteRole, direction: Direction) -> Self {
        Self {
            role,
            direction,
            actor: Actor::Thread,
            update: None,
            data: Data::Unknown,
            is_defined: Term::truth(true),
            facts: Term::truth(true),
        }
    }
}

impl Executor<'_, '_> {
    pub(super) fn load(&mut self, instruction: &Instruction, access: &Access) {
        let resolved = self.resolve(access, &instruction.results);
        self.state.memory.load(self.values, access, &resolved, &instruction.results);
        self.record_access(instruction, access, &resolved, self.moving(access, Direction::Read, &instruction.results));
        self.synchronise(instruction);
    }

    pub(super) fn store(&mut self, instruction: &Instruction, access: &Access, stored: &[Value]) {
        let resolved = self.resolve(access, stored);
        self.record_access(instruction, access, &resolved, self.moving(access, Direction::Write, stored));
        self.state.memory.store(self.values, access, &resolved, stored);
        self.synchronise(instruction);
    }

    pub(super) fn update(&mut self, instruction: &Instruction, access: &Access, update: Update, operands: &[Value]) {
        let results = &instruction.results[..];
        let resolved = self.resolve(access, if results.is_empty() { &operands[..1] } else { results });
        let guard = (!self.sink.discards()).then(|| self.state.path.guard().clone());
        let older = self.values.versions.unplaced();
        self.state.memory.update(self.values, instruction, &resolved, guard);
        // The versions that it has made come after its own write.
        let newer = self.values.versions.withdraw(older);
        let operand = operands.last().filter(|_| self.values.precision().hands_over && results.len() <= 1).map(|it| {
            let word = self.values.word(*it);
            let number = word.canonical(self.values.bounds());
            word.defined.select(&number, &self.values.havoc(Interval::signed(word.bits)))
        });
        let manner =
            AccessManner { update: Some((update, operand)), ..self.moving(access, Direction::ReadWrite, results) };
        self.record_access(instruction, access, &resolved, manner);
        self.values.versions.restore(newer);
        self.synchronise(instruction);
    }

    pub(super) fn mbarrier(&mut self, instruction: &Instruction) {
        let is_deferred = matches!(instruction.action, Action::Mbarrier(_, MbarrierOp::ArriveAfterCopies { .. }));
        self.record_mbarrier_access(instruction, if is_deferred { Actor::Stream(None) } else { Actor::Thread });
        self.state.memory.forget(self.values, &Effects::of(instruction, &self.values.analysis().points_to));
        self.synchronise(instruction);
    }

    pub(super) fn transfer(&mut self, instruction: &Instruction, transfer: &Transfer) {
        self.record_mbarrier_access(instruction, Actor::Stream(None));
        let [from, to] = [&transfer.from, &transfer.to].map(|span| {
            span.as_ref()
                .map(|span| (&span.access, self.values.resolve(&span.access, &self.values.word(span.length), 1)))
        });
        let bytes = match (&from, &to) {
            (None, _) => transfer.fill.map(|fill| StoredBytes::Fill(self.values.word(fill))),
            (Some((_, from)), Some((_, to))) => self.copied_unchanged(from, to),
            (Some(_), None) => None,
        };
        let data = match &bytes {
            Some(StoredBytes::Fill(byte)) => Data::Fill(byte.canonical(self.values.bounds())),
            Some(StoredBytes::Copy(buffer, offset)) => Data::Copy(*buffer, offset.clone()),
            _ => from
                .as_ref()
                .zip(to.as_ref())
                .and_then(|((_, from), (_, to))| self.snapshot(from, to))
                .unwrap_or(Data::Unknown),
        };
        let issued = self.synchronise(instruction);
        let is_immediate = transfer.completion == Completion::Now;
        let manner = |role, direction, end| AccessManner {
            actor: if is_immediate { Actor::Thread } else { Actor::Stream(end) },
            data: data.clone(),
            ..AccessManner::new(role, direction)
        };
        if let Some((access, resolved)) = &from {
            self.record_access(
                instruction,
                access,
                resolved,
                manner(SiteRole::Source, Direction::Read, issued.read_end),
            );
        }
        if let Some((access, resolved)) = &to {
            self.record_access(
                instruction,
                access,
                resolved,
                manner(SiteRole::Main, Direction::Write, issued.write_end),
            );
            let is_plain = is_immediate && access.made_by == Scope::Thread && access.atomic.is_none();
            self.state.memory.overwrite(
                self.values,
                access,
                resolved,
                bytes.filter(|_| is_plain).unwrap_or(StoredBytes::Unknown),
            );
        }
    }

    /// What a copy stores, if it takes all of that from a buffer which nothing writes.
    fn copied_unchanged(&self, from: &ResolvedAccess, to: &ResolvedAccess) -> Option<StoredBytes> {
        let [place] = &from.places[..] else { return None };
        let buffer = place.buffer.filter(|buffer| !self.values.analysis().is_written(*buffer))?;
        let is_global = matches!(self.values.interface().buffer(buffer).space, Space::Global | Space::Constant);
        (is_global && supplies_all(from, to)).then(|| StoredBytes::Copy(buffer, place.offset.clone()))
    }

    /// What a copy from any other buffer stores, where writers are traced.
    fn snapshot(&mut self, from: &ResolvedAccess, to: &ResolvedAccess) -> Option<Data> {
        let [place] = &from.places[..] else { return None };
        let is_traced =
            self.values.precision().loads == Loads::Traced && place.rank.is_none() && supplies_all(from, to);
        let buffer = place.buffer.filter(|_| is_traced)?;
        Some(Data::Snapshot { buffer, version: self.values.new_version(), offset: place.offset.clone() })
    }

    /// Of an access to these values, side by side.
    fn resolve(&self, access: &Access, moved: &[Value]) -> ResolvedAccess {
        let bytes = moved.iter().map(|value| i128::from(self.values.kernel().type_of(*value).bytes())).sum();
        self.values.resolve(
            access,
            &Word::constant(64, bytes),
            natural_alignment(self.values.kernel().type_of(moved[0])),
        )
    }

    /// An access that loads or stores these values. What is stored may be poison, and then it is any value.
    fn moving(&self, access: &Access, direction: Direction, moved: &[Value]) -> AccessManner {
        let plain = AccessManner::new(SiteRole::Main, direction);
        let Precision { slice, loads, hands_over, .. } = self.values.precision();
        let is_flag = access.atomic.is_some() && hands_over;
        let is_traced = (loads == Loads::Traced || is_flag) && moved.iter().all(|value| self.values.needs(*value));
        if moved.is_empty() || !(slice == Criterion::AllValues || is_traced) {
            return plain;
        }
        let scalars =
            moved.iter().map(|value| (self.values.number(*value), self.values.kernel().type_of(*value).bytes()));
        let words = moved.iter().map(|value| self.values.word(*value));
        AccessManner {
            data: Data::Scalars(scalars.collect()),
            facts: Term::all(words.clone().map(|word| word.defined.implies(&word.facts))),
            is_defined: Term::all(words.map(|word| word.defined)),
            ..plain
        }
    }

    fn record_mbarrier_access(&mut self, instruction: &Instruction, actor: Actor) {
        let Some(ObjectAccess { access, direction }) = instruction.action.object_access() else { return };
        let resolved =
            self.values.resolve(&access, &Word::constant(64, ObjectAccess::BYTES.into()), ObjectAccess::BYTES);
        self.record_access(
            instruction,
            &access,
            &resolved,
            AccessManner { actor, ..AccessManner::new(SiteRole::Mbarrier, direction) },
        );
    }

    fn record_access(
        &mut self,
        instruction: &Instruction,
        access: &Access,
        resolved: &ResolvedAccess,
        manner: AccessManner,
    ) {
        let avoids_null = self.values.avoids_null(resolved);
        if resolved.active.whole().and(&avoids_null).is_false() {
            self.sink.undefined(&instruction.location, self.state.path.guard().and(&resolved.active.test));
        }
        self.require_non_null(avoids_null);
        if access.made_by == Scope::Warp {
            self.values.rely_on(Reliance::WarpSize);
            self.values.rely_on(Reliance::WarpAccessOrder);
        }
        let expected = self.values.analysis().points_to.at(access.pointer);
        for place in &resolved.places {
            if manner.direction.writes() && !place.buffer.map_or(expected.anywhere, |buffer| expected.includes(buffer))
            {
                self.sink.misplaced_write();
            }
            let lost = if place.buffer.is_none() { self.lose_provenance(expected) } else { LostProvenance::None };
            let mut when = resolved.active.with_test(resolved.active.test.and(&place.condition));
            when.fact = when.fact.and(&manner.facts);
            self.record(instruction.sites[manner.role], when, || {
                Detail::Access(MemoryAccess {
                    buffer: place.buffer,
                    lost,
                    offset: place.offset.clone(),
                    rank: place.rank.clone(),
                    footprint: resolved.footprint.clone(),
                    alignment: resolved.alignment.clone(),
                    actor: manner.actor.clone(),
                    direction: manner.direction,
                    update: manner.update.clone(),
                    atomic: access.atomic.map(|atomicity| atomicity.scope),
                    made_by: access.made_by,
                    data: manner.data.clone(),
                    is_defined: manner.is_defined.clone(),
                })
            });
        }
    }

    /// Leaves out the runs in which an access goes through a null pointer.
    fn require_non_null(&mut self, avoids_null: Term) {
        if !avoids_null.is_true() && !self.state.path.knows(&avoids_null) {
            self.values.rely_on(Reliance::NoNullAccess);
            self.sink.breach(self.state.path.guard().and(&!&avoids_null));
            self.state.path = self.state.path.through(PathSegment::knowing(avoids_null));
        }
    }

    /// Notes that a pointer which may come from these buffers has no known one.
    fn lose_provenance(&mut self, expected: &BufferSet) -> LostProvenance {
        let mut lost = LostProvenance::None;
        for buffer in self.values.interface().buffer_ids() {
            if expected.names(buffer) {
                self.sink.lost_provenance(buffer);
            }
            if expected.names(buffer) || self.values.analysis().escaped.includes(buffer) {
                let is_sized = self.values.size_of(buffer).is_some();
                lost = lost.max(if is_sized { LostProvenance::SizedBuffer } else { LostProvenance::Buffer });
            }
        }
        lost
    }
}

fn supplies_all(from: &ResolvedAccess, to: &ResolvedAccess) -> bool {
    from.footprint.size() == to.footprint.size() && from.active.test == to.active.test
}
