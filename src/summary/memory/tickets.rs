//! What atomic additions return. Each draws a *ticket*: the counter's first value, plus what the draws before it added.
//!
//! Claim: the draws from one place in one era are totally ordered, so each has a number, its *turn*, that decides the
//! thread. No draw adds less than 0, read as unsigned, and together they add at most what `hindsight` counts. Whether
//! that wraps is left to the arithmetic.
//!
//! Side conditions: threads share the buffer, which overlaps no other. Every atomic write to it is an addition of one
//! width. A plain store that another thread makes in the era would race with a draw, which needs `Lemma::for_memory`.

use itertools::Itertools;

use super::hindsight::{AtomicWrite, LateFact};
use super::{Contents, FIRST_VERSION, MemoryState, StoredBytes, published};
use crate::analysis::constants;
use crate::ir::{Action, BinaryOp, BufferId, Instruction, Scope, Sign, Space, Update, Value};
use crate::model::walk_instructions;
use crate::summary::loops::ITERATIONS;
use crate::summary::values::{ResolvedAccess, Valuation, Word};
use crate::summary::{Lemma, Loads};
use crate::term::{Interval, Quantity, SymbolName, Term};

/// A place that atomics update, in one era.
pub(super) struct AtomicCell<'m> {
    pub buffer: BufferId,
    pub offset: Term,
    pub era: &'m Contents,
    /// Equal in two threads just if they mean the same cell.
    pub key: Vec<Term>,
}

impl AtomicCell<'_> {
    /// That the function of this name gives the thread's own ids, for the cell and these operands.
    pub fn is_owned(&self, values: &Valuation, name: fn(u8) -> Quantity, operands: &[Term]) -> Term {
        let operands = [&self.key, operands].concat();
        let ids = values.launch().group_key(Scope::Thread).into_iter().zip(0..);
        Term::all(
            ids.map(|(id, index)| Term::function(SymbolName::Function(name(index)), id.range(), &operands).equals(&id)),
        )
    }

    /// Other blocks may have drawn from a global counter before this one's era began.
    fn first_value(&self, values: &Valuation, bits: u32) -> Word {
        let is_steady =
            values.interface().buffer(self.buffer).space == Space::Shared || self.era.version == FIRST_VERSION;
        match is_steady && bits.is_multiple_of(8) {
            true => published::as_published(values, self.buffer, self.era, &self.offset, bits),
            false => Word::of_symbol(bits, |range| {
                Term::function(SymbolName::Function(Quantity::FirstTicket), range, &self.key)
            }),
        }
    }

    /// What all draws add, and the fact that bounds it.
    fn total(&self, values: &mut Valuation) -> (Term, Term) {
        let total = Term::function(SymbolName::Function(Quantity::ReservedInAll), AMOUNTS, &self.key);
        let most = values.late(LateFact::MostAdded { buffer: self.buffer, era: self.era.version }, AMOUNTS);
        (total.clone(), total.at_most(&most))
    }
}

/// No run makes so many draws that they add more.
pub(super) const AMOUNTS: Interval = Interval { low: 0, high: 1 << 100 };

impl MemoryState {
    /// `guard` holds of a thread that gets here. It is `None` while a recurrence is worked out.
    pub fn update(
        &mut self,
        values: &mut Valuation,
        instruction: &Instruction,
        resolved: &ResolvedAccess,
        guard: Option<Term>,
    ) {
        let Action::Update(access, update, operands) = &instruction.action else { return };
        if let Some(guard) = guard {
            self.note_atomic_write(values, *update, operands, resolved, &guard);
        }
        if let &[result] = &instruction.results[..]
            && values.needs(result)
        {
            let place = <&[_; 1]>::try_from(&resolved.places[..]).ok().filter(|[place]| place.rank.is_none());
            let place = place.filter(|_| access.atomic.is_some() && resolved.footprint.texel().is_none());
            let cell = place.and_then(|[place]| self.atomic_cell(values, place.buffer?, &place.offset));
            let lemma = cell.as_ref().map(|cell| lemma_for(values, cell.buffer));
            let old = cell.and_then(|cell| match (update, &operands[..]) {
                (Update::Integer(BinaryOp::Add), &[step]) => ticket(values, &cell, step),
                _ => super::winners::old_value(values, &cell, *update, operands, result),
            });
            let unknown = values.arbitrary(result);
            lemma.filter(|_| old.is_some()).into_iter().for_each(|lemma| values.use_lemma(lemma));
            let old = old.map(|old| Word::select(&resolved.active.test, &old, &unknown, values.bounds()));
            values.bind(result, old.unwrap_or(unknown));
        }
        self.overwrite(values, access, resolved, StoredBytes::Unknown);
    }

    fn note_atomic_write(
        &self,
        values: &mut Valuation,
        update: Update,
        operands: &[Value],
        resolved: &ResolvedAccess,
        guard: &Term,
    ) {
        for place in &resolved.places {
            let tracked = place.buffer.map(|buffer| self.of(buffer));
            let Some(operand) = operands.last().filter(|_| tracked.is_none_or(|tracked| tracked.is_some())) else {
                continue;
            };
            let era = tracked.flatten().and_then(|tracked| tracked.era.as_ref());
            let operand = values.word(*operand);
            let guard = Term::all([guard.clone(), resolved.active.whole(), place.condition.clone()]);
            let write = AtomicWrite {
                buffer: place.buffer,
                era: era.map(|era| era.version),
                has_recurring_era: era.is_some_and(|era| era.counters.iter().any(|it| it.constant().is_none())),
                repeats: repeats(values, era.map_or(&[], |era| &era.counters)),
                guard: guard.and(&operand.defined.implies(&operand.facts)),
                update,
                operand,
            };
            values.hindsight.note_write(write);
        }
    }

    fn atomic_cell(&self, values: &Valuation, buffer: BufferId, offset: &Term) -> Option<AtomicCell<'_>> {
        let tracked = self.of(buffer).filter(|it| it.is_written_in_sight(values))?;
        let era = tracked.era.as_deref().filter(|_| values.precision().loads != Loads::Arbitrary)?;
        (!values.precision().hands_over || lemma_for(values, buffer) != Lemma::BarrierOrder).then_some(())?;
        let block = match values.interface().buffer(buffer).space {
            Space::Global => &[][..],
            Space::Shared => &values.launch().ids.bid,
            Space::Private | Space::Constant | Space::Image => return None,
        };
        let names = [buffer.index(), era.version.index()].map(|name| Term::from(name as i128));
        let key = [&names[..], std::slice::from_ref(offset), &era.counters, block].concat();
        Some(AtomicCell { buffer, offset: offset.clone(), era, key })
    }

    /// What a plain load finds in a shared counter that has been drawn from. A draw that it does not follow would race.
    pub(super) fn count(&self, values: &mut Valuation, buffer: BufferId, offset: &Term, bits: u32) -> Option<Word> {
        let cell = self.atomic_cell(values, buffer, offset)?;
        let is_drawn_from = *self.of(buffer)?.contents != *cell.era;
        (is_drawn_from && values.interface().buffer(buffer).space == Space::Shared).then_some(())?;
        steps_of_counter(values, buffer, bits)?;
        let (total, is_bounded) = cell.total(values);
        let contents = &self.of(buffer)?.contents;
        let version = Term::from(contents.version.index() as i128);
        let moment = [&cell.key, &contents.counters, std::slice::from_ref(&version)].concat();
        let is_own = !contents.stores.is_empty();
        let added = if is_own {
            values.havoc(AMOUNTS)
        } else {
            Term::function(SymbolName::Function(Quantity::ReservedSoFar), AMOUNTS, &moment)
        };
        let is_final = match repeats(values, &cell.era.counters).is_empty() && !is_own {
            true => values.late(
                LateFact::HasNoLaterDraw { buffer, writes: values.hindsight.writes_so_far() },
                Interval::unsigned(1),
            ),
            false => 0.into(),
        };
        let facts =
            Term::all([added.at_most(&total), is_bounded, (!is_final.is_zero()).implies(&total.at_most(&added))]);
        let first = cell.first_value(values, bits);
        Some(Word::new(bits, &first.term + added).inherit_poison([&first]).with_fact(&facts))
    }
}

/// Where no plain store writes the buffer, it does not matter what orders the draws.
fn lemma_for(values: &Valuation, buffer: BufferId) -> Lemma {
    match values.analysis().effects.whole.overwrites.includes(buffer) {
        true => Lemma::for_memory(values.interface().buffer(buffer).space),
        false => Lemma::RaceFreedom,
    }
}

/// The counters of the loops that a thread may go round within an era that began in these iterations.
fn repeats(values: &Valuation, of_era: &[Term]) -> Vec<Term> {
    values
        .counters()
        .iter()
        .filter(|counter| counter.constant().is_none() && !of_era.contains(counter))
        .cloned()
        .collect()
}

fn ticket(values: &mut Valuation, cell: &AtomicCell, step: Value) -> Option<Word> {
    let step = values.word(step);
    let constant = common_constant(values, &steps_of_counter(values, cell.buffer, step.bits)?);
    let turn = values.havoc(ITERATIONS);
    let reserved = |turn: Term| match constant {
        Some(step) => turn * step,
        None => Term::function(SymbolName::Function(Quantity::Reserved), AMOUNTS, &[&cell.key[..], &[turn]].concat()),
    };
    let start = reserved(turn.clone());
    let end = reserved(&turn + 1);
    let adds_step = end.equals(&(&start + step.read(Sign::Unsigned, values.bounds())));
    let (total, is_bounded) = cell.total(values);
    let is_owned = cell.is_owned(values, Quantity::TicketOwner, &[turn]);
    let facts =
        Term::all([is_owned, step.defined.implies(&adds_step.and(&step.facts)), end.at_most(&total), is_bounded]);
    let first = cell.first_value(values, step.bits);
    Some(Word::new(step.bits, &first.term + start).inherit_poison([&first]).with_fact(&facts))
}

/// What each atomic adds to the buffer. `None` unless some atomic writes it, and each adds to a number of so many bits.
fn steps_of_counter(values: &Valuation, buffer: BufferId, bits: u32) -> Option<Vec<Value>> {
    let updates = atomic_updates(values, buffer, bits).filter(|updates| !updates.is_empty())?;
    updates.into_iter().map(|(update, step)| (update == Update::Integer(BinaryOp::Add)).then_some(step)).collect()
}

/// The one constant that all the steps are, if there is one.
fn common_constant(values: &Valuation, steps: &[Value]) -> Option<i128> {
    let constants = constants(values.kernel());
    steps.iter().map(|step| constants.get(step).copied().map(i128::from)).all_equal_value().ok()?
}

/// Each atomic write that may reach the buffer, with its last operand. `None` unless all are updates of so many bits.
pub(super) fn atomic_updates(values: &Valuation, buffer: BufferId, bits: u32) -> Option<Vec<(Update, Value)>> {
    let kernel = values.kernel();
    let analysis = values.analysis();
    let mut updates = Vec::new();
    let mut are_all = !analysis.uses.copied_into.includes(buffer);
    walk_instructions(&kernel.body, &mut |Instruction { action, results, .. }| {
        let object = action.object_access();
        let accesses = action.accesses().into_iter().chain(object.iter().map(|object| (&object.access, true)));
        let mut atomic_writes = accesses.filter(|(access, writes)| *writes && access.atomic.is_some());
        if atomic_writes.any(|(access, _)| analysis.points_to.at(access.pointer).includes(buffer)) {
            match action {
                Action::Update(_, update, operands) if results.len() <= 1 => {
                    are_all &= !operands.is_empty() && operands.iter().all(|it| kernel.type_of(*it).bits() == bits);
                    updates.extend(operands.last().map(|operand| (*update, *operand)));
                }
                _ => are_all = false,
            }
        }
    });
    are_all.then_some(updates)
}
