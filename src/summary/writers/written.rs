//! Whether a thread finds some bytes written.
//!
//! Claim: they are, if for each of them some store happens that covers it, precedes the reader in lock step, and is
//! ordered with it. Any such store will do, so none needs to be the last or the only one.

use itertools::Itertools;

use super::context::Context;
use super::execution::views;
use super::stretch::{FoundWriter, SoughtPlace};
use super::{Execution, Writers};
use crate::ir::{BufferId, Direction, Space};
use crate::question::Approximation;
use crate::summary::{EventInstance, ordered};
use crate::term::{Bounds, Instance, Interval, Quantity, Role, Substitution, SymbolName, Term};

/// A longer range is not taken apart, but represented by the first of its bytes that is unwritten.
const MOST_PIECES: i128 = 8;

/// It is true only if the bytes are written when the thread gets to the event that has this position and these counters.
pub fn written_symbol(buffer: BufferId, position: usize, at: &Execution, offset: &Term, size: &Term) -> Term {
    let operands = [offset, size].into_iter().chain(at.terms()).cloned().collect_vec();
    let name = SymbolName::Function(Quantity::Written { buffer, position: position as u32 });
    (Term::function(name, Interval::unsigned(1), &operands) - 1).non_negative()
}

impl Writers<'_> {
    /// What a symbol of [`written_symbol`] stands for. `None` for any other term.
    pub(super) fn define_written(&mut self, term: &Term, context: &Context) -> Option<Term> {
        let Quantity::Written { buffer, position } = term.name()?.quantity()? else { return None };
        let [offset, size, at @ ..] = term.operands() else { return None };
        let is_reader = |point: &crate::summary::ProgramPoint| point.positions.contains(&(position as usize));
        let reader = self.of.summary.events.iter().position(|event| event.point.as_ref().is_some_and(is_reader))?;
        let at = &Execution::of_terms(at);
        let pieces = size
            .constant()
            .map(|size| (size, self.grain(buffer, size)))
            .filter(|(size, grain)| size / grain <= MOST_PIECES);
        Some(match pieces {
            Some((size, bytes)) => Term::all((0..size / bytes).map(|piece| {
                self.is_covered(buffer, reader, &SoughtPlace { at, offset: &(offset + piece * bytes), bytes }, context)
            })),
            None => {
                let name = SymbolName::Function(Quantity::FirstUnwritten(position));
                let byte = Term::function(name, Interval::new(0, size.range().high.max(1) - 1), term.operands());
                let place = SoughtPlace { at, offset: &(offset + &byte), bytes: 1 };
                byte.below(size).implies(&self.is_covered(buffer, reader, &place, context))
            }
        })
    }

    fn is_covered(&mut self, buffer: BufferId, reader: usize, place: &SoughtPlace, context: &Context) -> Term {
        let Some(point) = &self.of.summary.events[reader].point else { return Term::truth(false) };
        let reach = context.range(place.offset) + Interval::new(0, place.bytes - 1);
        let mut ways = Vec::new();
        for stretch in self.stretches(buffer, point, reach) {
            let (_, access, _) = self.store(stretch.event);
            if access.direction != Direction::Write || access.rank.is_some() {
                continue;
            }
            let (writer, _) = self.locate(stretch, place, context);
            let covers = context.simplify(&writer.covers(place.bytes));
            if !covers.is_false() {
                let is_own = stretch.space == Space::Private;
                let is_ordered = if is_own { Term::truth(true) } else { self.is_ordered(&writer, reader, place.at) };
                if ways.push_mut(covers.and(&context.simplify(&is_ordered))).is_true() {
                    break;
                }
            }
        }
        Term::any(ways)
    }

    fn is_ordered(&mut self, writer: &FoundWriter, reader: usize, at: &Execution) -> Term {
        let events = &self.of.summary.events;
        let [load, store] = [(reader, 0), (writer.stretch.event, 1)].map(|(index, thread)| EventInstance {
            event: &events[index],
            thread,
            of: self.of,
        });
        let (is_ordered, used) = ordered(store, load, Approximation::Under, self.granted);
        self.traced.proof.lemmas = self.traced.proof.lemmas | used;
        let [own, theirs] = [reader, writer.stretch.event].map(|index| self.own_execution(index));

        // What picks a barrier that a copy outlasts may differ between two executions of one thread.
        let counters = theirs.counters.iter().map(|counter| store.own(counter)).collect_vec();
        let mut per_execution = Substitution::new(Role::Havoc, move |havoc| {
            let symbol = havoc.symbol().filter(|it| it.instance == Instance::Event(1))?;
            let is_fresh = matches!(symbol.name.quantity(), Some(Quantity::Fresh(_)));
            is_fresh.then(|| Term::apply(symbol, &[havoc.operands(), &counters].concat()))
        });
        let mut view = views(&[(Instance::FIRST, &own, at), (Instance::Event(1), &theirs, &writer.execution)]);
        view.apply(&per_execution.apply(&is_ordered))
    }
}
