//! What atomic updates return. A counter that only goes up, and not all the way round, gives each thread its own value.
//!
//! Claim: the result is the counter's first value plus `turn * step`, where the turn decides the thread.
//!
//! Side conditions: threads share the buffer, which private memory is not. Every atomic write to it adds the same
//! positive constant, outside any loop, so that a thread makes at most one per site. The sum over all threads that can
//! reach the counter does not wrap. A counter in shared memory is reached by its block, or by its whole cluster if the
//! kernel has remote accesses. Any plain store to the buffer is in another version, which needs `Lemma::RaceFreedom`.
//!
//! Why: the adds are totally ordered, and each finds the counter larger than the one before did.

use super::{FIRST_VERSION, MemoryState, StoredBytes};
use crate::ir::{Access, Action, BinaryOp, BufferId, Builtin, Instruction, Op, Scope, Space, Update, Value};
use crate::model::{Statement, walk, walk_instructions};
use crate::summary::values::{ResolvedAccess, Valuation, Word};
use crate::summary::{Lemma, Loads};
use crate::term::{Bounds, Interval, Quantity, SymbolName, Term};

/// How a kernel writes a buffer that it uses as a counter.
struct CounterUse {
    atomic_sites: i128,
    /// Plain stores write it too.
    is_reset: bool,
}

impl MemoryState {
    pub fn update(&mut self, values: &mut Valuation, instruction: &Instruction, resolved: &ResolvedAccess) {
        if let (Action::Update(access, update, operands), &[result]) = (&instruction.action, &instruction.results[..])
            && let &[step] = &operands[..]
            && values.needs(result)
        {
            let is_counting = *update == Update::Integer(BinaryOp::Add) && access.atomic.is_some();
            let ticket = is_counting.then(|| self.ticket(values, resolved, step, result)).flatten();
            values.bind(result, ticket.unwrap_or_else(|| values.arbitrary(result)));
        }
        self.overwrite(values, resolved, &StoredBytes::Unknown);
    }

    fn ticket(&self, values: &mut Valuation, resolved: &ResolvedAccess, operand: Value, result: Value) -> Option<Word> {
        let [place] = &resolved.places[..] else { return None };
        let launch = values.launch();
        let buffer = place.buffer.filter(|buffer| !launch.overlaps.meets(values.interface(), *buffer, |_| true))?;
        if values.precision().loads == Loads::Arbitrary || resolved.footprint.texel().is_some() || place.rank.is_some()
        {
            return None;
        }
        let bits = values.kernel().type_of(result).bits();
        let step = values.word(operand).term.constant().filter(|step| *step > 0)?;
        let usage = counter_use(values, buffer, operand, step)?;
        let is_shared = match values.interface().buffer(buffer).space {
            Space::Global => false,
            Space::Shared => true,
            Space::Private | Space::Constant | Space::Image => return None,
        };
        let blocks = match (is_shared, values.analysis().uses.has_remote_accesses) {
            (false, _) => launch.blocks(),
            (true, true) => launch.geometry.blocks_per_cluster(),
            (true, false) => 1.into(),
        };
        let threads = launch.builtin(Builtin::Threads) * blocks;
        if !values.bounds().is_non_negative(&(-&threads * (usage.atomic_sites * step) + (1 << bits))) {
            return None;
        }
        let (version, counters) = match usage.is_reset {
            true => self.of(buffer).filter(|it| it.stores.is_empty()).map(|it| (it.version, &it.counters[..]))?,
            false => (FIRST_VERSION, &[][..]),
        };
        values.use_lemma(Lemma::RaceFreedom);

        let names = [buffer.index(), version.index()].map(|name| Term::from(name as i128));
        let block = if is_shared { &launch.ids.bid[..] } else { &[] };
        let counter = [&names[..], std::slice::from_ref(&place.offset), counters, block].concat();
        let most_draws = values.bounds().range(&threads).high.saturating_mul(usage.atomic_sites);
        let turn = values.havoc(Interval::new(0, ((1 << bits) / step).min(most_draws) - 1));
        let drawn = [&counter[..], std::slice::from_ref(&turn)].concat();
        let is_owner = Term::all(launch.group_key(Scope::Thread).into_iter().zip(0..).map(|(id, index)| {
            Term::function(SymbolName::Function(Quantity::TicketOwner(index)), id.range(), &drawn).equals(&id)
        }));
        let first = match !is_shared && !usage.is_reset && bits.is_multiple_of(8) {
            true => launch.initial_contents(buffer, (bits / 8).into(), &place.offset),
            false => Term::function(SymbolName::Function(Quantity::FirstTicket), Interval::signed(bits), &counter),
        };
        let ticket = Word::new(bits, &first + turn * step).with_fact(&is_owner.and(&launch.facts_about(&first)));
        Some(Word::select(&resolved.active.test, &ticket, &values.arbitrary(result), values.bounds()))
    }
}

/// `None` unless all the atomics that write the buffer add `step`, which `operand` holds, outside loops.
fn counter_use(values: &Valuation, buffer: BufferId, operand: Value, step: i128) -> Option<CounterUse> {
    let kernel = values.kernel();
    let writes = |instruction: &Instruction, is_wanted: fn(&Access) -> bool| {
        let reaches = |access: &Access| values.analysis().points_to.at(access.pointer).includes(buffer);
        instruction.action.accesses().iter().any(|(access, writes)| *writes && reaches(access) && is_wanted(access))
    };
    let writes_atomically = |instruction: &Instruction| writes(instruction, |access| access.atomic.is_some());
    let mut steps = vec![operand];
    let mut usage = CounterUse { atomic_sites: 0, is_reset: false };
    let mut is_counter = !values.analysis().uses.copied_into.includes(buffer);
    walk_instructions(&kernel.body, &mut |instruction| match &instruction.action {
        Action::Compute(Op::Constant(value), _) if i128::from(*value) == step => steps.push(instruction.results[0]),
        Action::Each { body, .. } => is_counter &= !body.iter().any(writes_atomically),
        Action::Update(_, Update::Integer(BinaryOp::Add), operands) if writes_atomically(instruction) => {
            is_counter &= steps.contains(&operands[0]) && kernel.type_of(operands[0]) == kernel.type_of(operand);
            usage.atomic_sites += 1;
        }
        _ => {
            is_counter &= !writes_atomically(instruction);
            usage.is_reset |= writes(instruction, |access| access.atomic.is_none());
        }
    });
    walk(&kernel.body, &mut |statement| {
        if let Statement::Loop(repeat) = statement {
            walk_instructions(&repeat.body, &mut |instruction| is_counter &= !writes_atomically(instruction));
        }
    });
    is_counter.then_some(usage)
}
