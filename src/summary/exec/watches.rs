//! The watches of an instrumented model. Each gives an event that says how it can fail.

use super::Executor;
use crate::ir::{Access, Builtin, Collective, Instruction, Scope, Sign, SiteRole, Value, Watch};
use crate::solve::{self, Effort};
use crate::summary::path::PathSegment;
use crate::summary::values::{Lockstep, Word, peer};
use crate::summary::writers::written_symbol;
use crate::summary::{Detail, Execution, Lemma, Meeting, MisuseEvent, Reliance};
use crate::term::Term;

impl Executor<'_, '_> {
    pub(super) fn watch(&mut self, instruction: &Instruction, watch: Watch) {
        // A lane whose path leads to a collective still never comes if a barrier with a count leaves it without partners.
        let awaits_lanes = matches!(watch, Watch::Relay(_) | Watch::Meets(_) | Watch::Source { .. });
        if awaits_lanes && self.values.analysis().uses.has_counted_barriers {
            self.values.use_lemma(Lemma::Convergence);
        }
        let event = match watch {
            Watch::Holds(shadow) => return self.watch_shadow(instruction, shadow),
            Watch::Relay(shuffle) => return self.relay(instruction, &shuffle),
            Watch::Written { pointer, bytes } => return self.written(instruction, pointer, bytes),
            Watch::Names(mask) => self.leaves_out_caller(mask),
            Watch::Meets(mask) => self.names_absent_lane(mask),
            Watch::Source { scope, index, lanes } => self.lacks_source(scope, index, lanes),
        };
        self.values.rely_on(Reliance::WarpSize);
        let operands = instruction.action.operands();
        let used =
            PathSegment::all(&operands.iter().map(|it| self.values.word(*it).use_condition()).collect::<Vec<_>>());
        self.record(instruction.sites[SiteRole::Main], used, || Detail::Misuse(event));
    }

    /// Only the first misuse of a run need be found, so what follows may take the shadow to be true.
    ///
    /// Side condition: its failing is recorded. While a loop's trips are worked out nothing is, and the shadow of a shuffle or
    /// of memory is not known then, so taking it to be true could end the loop.
    fn watch_shadow(&mut self, instruction: &Instruction, shadow: Value) {
        if self.lockstep == Lockstep::Undetermined && self.values.has_blind_shadows() {
            return;
        }
        let word = self.values.word(shadow);
        let holds = Term::all(word.term.conjuncts().iter().filter(|it| !self.state.path.knows(it)).cloned());
        if !holds.is_true() {
            let event = MisuseEvent { fails: !&holds, meeting: None };
            let known = PathSegment::knowing(word.facts.clone());
            self.record(instruction.sites[SiteRole::Main], known, || Detail::Misuse(event));
            self.halts += 1;
            self.state.path = self.state.path.through(PathSegment::knowing(holds.and(&word.facts)));
        }
    }

    /// A shadow would double with each shuffle of a reduction, so one that is true in every thread here is dropped.
    fn relay(&mut self, instruction: &Instruction, shuffle: &Collective) {
        let mut shadow = self.values.word(shuffle.operand).term;
        let fails = Term::all([self.values.premises().clone(), self.state.path.guard().clone(), !&shadow]);
        if !shadow.is_true() && solve::is_unsat(&fails, Effort::ShortSmt) {
            self.sink.proved(format!("no flawed value is shuffled at {}", instruction.location), fails);
            shadow = Term::truth(true);
        }
        let relayed = self.values.relay(shuffle, &shadow, &self.state.path, self.lockstep);
        self.values.bind(instruction.results[0], relayed);
    }

    /// The shadow is a symbol, which [`crate::summary::Writers`] defines from the event that marks this point.
    fn written(&mut self, instruction: &Instruction, pointer: Value, bytes: Value) {
        let result = instruction.results[0];
        if self.sink.discards() {
            return self.values.bind(result, self.values.arbitrary(result));
        }
        let resolved = self.values.resolve(&Access::plain(pointer), &self.values.word(bytes), 1);
        let position = self.sink.recorded().events;
        let at = Execution::own(self.values.launch(), self.values.counters());
        let is_written = resolved.places.iter().map(|place| {
            let is_written = match place.buffer {
                Some(buffer) if !self.values.interface().buffer(buffer).starts_unwritten() => Term::truth(true),
                Some(buffer) if place.rank.is_none() => {
                    written_symbol(buffer, position, &at, &place.offset, &resolved.footprint.size())
                }
                _ => Term::truth(false),
            };
            place.condition.implies(&is_written)
        });
        self.values.bind(result, Word::new(1, Term::all(is_written)));
        let mark = MisuseEvent { fails: Term::truth(false), meeting: None };
        self.record(instruction.sites[SiteRole::Main], PathSegment::empty(), || Detail::Misuse(mark));
    }

    fn leaves_out_caller(&self, mask: Value) -> MisuseEvent {
        let lane = self.values.launch().builtin(Builtin::Lane);
        MisuseEvent { fails: !self.values.members(mask).surely.substitute(&peer(), &lane), meeting: None }
    }

    fn names_absent_lane(&self, mask: Value) -> MisuseEvent {
        let members = self.values.members(mask);
        let meeting =
            Meeting { scope: Scope::Warp, name: members.name, awaited: members.possibly, excuses_exits: true };
        MisuseEvent { fails: Term::truth(false), meeting: Some(meeting) }
    }

    fn lacks_source(&self, scope: Scope, index: Value, lanes: Option<Value>) -> MisuseEvent {
        let index = self.values.word(index).read(Sign::Unsigned, self.values.bounds());
        let members = lanes.map(|mask| self.values.members(mask));
        let is_named = members.as_ref().map_or(Term::truth(true), |it| it.surely.substitute(&peer(), &index));
        let name = members.map_or(0.into(), |members| members.name);
        let meeting = Meeting { scope, name, awaited: peer().equals(&index), excuses_exits: false };
        MisuseEvent { fails: !self.values.exists(scope, &index).and(&is_named), meeting: Some(meeting) }
    }
}
