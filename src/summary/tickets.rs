//! What atomic updates return. A counter that only goes up, and not all the way round, gives each thread its own value.

use super::Loads;
use super::effects::Located;
use super::memory::Source;
use super::walk::Walker;
use super::word::Word;
use crate::ir::{Access, Action, BinaryOp, BufferId, Instruction, Op, Scope, Space, Update, Value};
use crate::model::{Statement, walk, walk_instructions};
use crate::term::{Bounds, Interval, Role, Symbol, Term};

impl Walker<'_> {
    pub fn update(
        &mut self,
        access: &Access,
        located: &Located,
        update: Update,
        operands: &[Value],
        results: &[Value],
    ) {
        if let (&[result], &[step]) = (results, operands)
            && self.plan.needs(result)
        {
            let is_counting = update == Update::Integer(BinaryOp::Add) && access.atomic.is_some();
            let ticket = is_counting.then(|| self.ticket(located, step, result)).flatten();
            let word = ticket.unwrap_or_else(|| self.arbitrary(result));
            self.bind(result, word);
        }
        self.overwrite(located, 0, &located.size, &Source::Unknown);
    }

    /// The counter's first value plus a multiple of the step, where the multiple decides the thread.
    ///
    /// Claim: if every atomic write to the counter adds one constant step, each thread makes at most `sites` of them,
    /// and the sum over all the threads that can reach the counter does not wrap, then no two get the same result. A
    /// counter in shared memory is reached by its block, or by its whole cluster if the kernel has remote accesses.
    fn ticket(&mut self, located: &Located, step: Value, result: Value) -> Option<Word> {
        let ([place], bits) = (&located.places[..], self.kernel.type_of(result).bits()) else { return None };
        let is_usable = self.options.loads != Loads::Arbitrary && located.texel.is_none() && place.rank.is_none();
        let buffer =
            place.buffer.filter(|buffer| is_usable && !self.launch.aliases(&self.kernel.interface, *buffer))?;
        let (operand, step) = (step, self.word(step).term.constant().filter(|step| *step > 0)?);
        let (sites, is_reset) = self.counting_sites(buffer, (operand, step), bits)?;
        let is_shared = self.kernel.interface.buffer(buffer).space == Space::Shared;
        let blocks = match (is_shared, self.plan.has_remote_accesses) {
            (false, _) => self.launch.blocks(),
            (true, true) => &self.launch.cluster[0] * &self.launch.cluster[1] * &self.launch.cluster[2],
            (true, false) => 1.into(),
        };
        let threads = self.launch.threads_per_block() * blocks;
        if !self.knowledge.is_non_negative(&(-&threads * (sites * step) + (1 << bits))) {
            return None;
        }
        (!is_reset || !self.has_stored(buffer)).then_some(())?;
        self.summary.leans_on_races = true;

        // Without a race, another thread's plain store to the counter is in another phase.
        let (epoch, counters) = self.epoch(buffer).filter(|_| is_reset).unwrap_or((0, &[]));
        let block = if is_shared { self.launch.group(Scope::Block) } else { Vec::new() };
        let counter =
            [&[(buffer.index() as i128).into(), i128::from(epoch).into(), place.offset.clone()], counters, &block]
                .concat();
        let function = |name: u64, range: Interval, operands: &[Term]| {
            Term::apply(Symbol::new(Role::Function, (1 << 62) + name, range), operands)
        };
        let turn = self.choice(Interval::new(
            0,
            ((1 << bits) / step).min(self.knowledge.range(&threads).high.saturating_mul(sites)) - 1,
        ));
        let drawn = [&counter[..], std::slice::from_ref(&turn)].concat();
        let owners = self
            .launch
            .group(Scope::Thread)
            .into_iter()
            .zip(1..)
            .map(|(id, name)| function(name, id.range(), &drawn).equals(&id));
        let first = function(0, Interval::signed(bits), &counter);
        let ticket = Word::new(bits, first + turn * step).knowing(&Term::all(owners));
        Some(Word::select(&located.is_active, &ticket, &self.arbitrary(result), &self.knowledge))
    }

    /// How many atomics write the buffer, if all add `step` outside loops; and whether plain stores write it too.
    fn counting_sites(&self, buffer: BufferId, (operand, step): (Value, i128), bits: u32) -> Option<(i128, bool)> {
        let writes = |instruction: &Instruction, atomically: bool| {
            let reaches = |access: &Access| {
                self.plan.pointers.at(access.pointer).includes(buffer) && access.atomic.is_some() == atomically
            };
            instruction.action.accesses().iter().any(|(access, writes)| *writes && reaches(access))
        };
        let (mut steps, mut sites, mut is_reset, mut is_counter) = (vec![operand], 0, false, true);
        walk_instructions(&self.kernel.body, &mut |instruction| match &instruction.action {
            Action::Compute(Op::Constant(value), _) if i128::from(*value) == step => steps.push(instruction.results[0]),
            Action::Each { body, .. } => is_counter &= !body.iter().any(|inner| writes(inner, true)),
            Action::Update(_, Update::Integer(BinaryOp::Add), operands) if writes(instruction, true) => {
                is_counter &= steps.contains(&operands[0]) && self.kernel.type_of(operands[0]).bits() == bits;
                sites += 1;
            }
            _ => {
                is_counter &= !writes(instruction, true);
                is_reset |= writes(instruction, false);
            }
        });
        walk(&self.kernel.body, &mut |statement| {
            if let Statement::Loop(repeat) = statement {
                walk_instructions(&repeat.body, &mut |instruction| is_counter &= !writes(instruction, true));
            }
        });
        (is_counter && !self.plan.copied_into.includes(buffer)).then_some((sites, is_reset))
    }
}
