//! Forwards the fields of a stack slot that must stay in memory only because it is read at a varying offset.
//!
//! A struct with a pointer and an array of strides is the usual case. The slot gets a twin that receives every write
//! and serves the reads at constant offsets. The twin can then be promoted, while the slot serves the other reads.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use crate::flow::{Graph, Step};
use crate::ir::*;

/// Returns whether any slot got a twin.
pub fn mirror(graph: &mut Graph) -> bool {
    let Survey { addresses, refused, exact_reads, varying_reads, .. } = Survey::of(graph);
    let mut twins = FxHashMap::default();
    for slot in graph.interface.buffer_ids() {
        if exact_reads.contains(&slot) && varying_reads.contains(&slot) && !refused.contains(&slot) {
            twins.insert(slot, BufferId::new(graph.interface.buffers.len()));
            graph.interface.buffers.push(graph.interface.buffer(slot).clone());
        }
    }
    let mut rewriter = MirrorRewriter { graph, addresses, twins, steps: Vec::new() };
    for block in (0..rewriter.graph.blocks.len()).filter(|_| !rewriter.twins.is_empty()).collect::<Vec<_>>() {
        std::mem::take(&mut rewriter.graph.blocks[block].steps).into_iter().for_each(|step| rewriter.step(step));
        rewriter.graph.blocks[block].steps = std::mem::take(&mut rewriter.steps);
    }
    !rewriter.twins.is_empty()
}

/// A slot, and the offset in it if that is constant.
type MirroredAddress = (BufferId, Option<u64>);

#[derive(Default)]
struct Survey {
    sizes: FxHashMap<BufferId, u64>,
    constants: FxHashMap<Value, u64>,
    addresses: FxHashMap<Value, MirroredAddress>,
    /// The slots that may be written in some way that a twin would miss.
    refused: FxHashSet<BufferId>,
    exact_reads: FxHashSet<BufferId>,
    varying_reads: FxHashSet<BufferId>,
}

impl Survey {
    fn of(graph: &mut Graph) -> Self {
        let sizes = super::slot_sizes(&graph.interface).into_iter().enumerate();
        let sizes = sizes.filter_map(|(slot, size)| Some((BufferId::new(slot), size?))).collect();
        let mut survey = Self { sizes, ..Self::default() };
        for block in &mut graph.blocks {
            block.instructions().for_each(|instruction| survey.instruction(instruction, &graph.values));
            block.exit.visit_operands(&mut |value| survey.refuse(*value));
        }
        survey
    }

    fn instruction(&mut self, instruction: &mut Instruction, values: &[ValueInfo]) {
        let results = &instruction.results;
        let bytes = |scalars: &[Value]| scalars.iter().map(|it| values[it.index()].ty.bytes()).sum::<u64>();
        match &instruction.action {
            &Action::Compute(Op::Constant(bits), _) => drop(self.constants.insert(results[0], bits)),
            Action::Compute(Op::Buffer(slot), _) if self.sizes.contains_key(slot) => {
                self.addresses.insert(results[0], (*slot, Some(0)));
            }
            Action::Compute(Op::Offset, operands) => {
                if let Some(&(slot, base)) = self.addresses.get(&operands[0]) {
                    let offset = base.zip(self.constants.get(&operands[1])).map(|(base, &by)| base.wrapping_add(by));
                    self.addresses.insert(results[0], (slot, offset));
                }
            }
            Action::Load(access) if is_ordinary(access) => match self.addresses.get_mut(&access.pointer) {
                Some((slot, None)) => drop(self.varying_reads.insert(*slot)),
                Some((slot, Some(_))) => {
                    self.exact_reads.insert(*slot);
                    self.demand_inside(access.pointer, bytes(results));
                }
                None => {}
            },
            Action::Store(access, stored) if is_ordinary(access) => {
                stored.iter().for_each(|&value| self.refuse(value));
                self.demand_inside(access.pointer, bytes(stored));
            }
            _ => instruction.action.visit_operands(&mut |value| self.refuse(*value)),
        }
    }

    fn demand_inside(&mut self, pointer: Value, bytes: u64) {
        if let Some(&(slot, offset)) = self.addresses.get(&pointer)
            && offset.and_then(|offset| offset.checked_add(bytes)).is_none_or(|end| end > self.sizes[&slot])
        {
            self.refuse(pointer);
        }
    }

    fn refuse(&mut self, value: Value) {
        self.refused.extend(self.addresses.get(&value).map(|(slot, _)| *slot));
    }
}

fn is_ordinary(access: &Access) -> bool {
    *access == Access { alignment: access.alignment, ..Access::plain(access.pointer) }
}

struct MirrorRewriter<'a> {
    graph: &'a mut Graph,
    addresses: FxHashMap<Value, MirroredAddress>,
    twins: FxHashMap<BufferId, BufferId>,
    steps: Vec<Step>,
}

impl MirrorRewriter<'_> {
    fn step(&mut self, mut step: Step) {
        if let Step::Do(instruction) = &mut step
            && let Action::Load(access) | Action::Store(access, _) = &instruction.action
            && let Some(&(slot, Some(offset))) = self.addresses.get(&access.pointer)
            && let Some(&twin) = self.twins.get(&slot)
        {
            let mut compute = |op, operands, ty| {
                let value = self.graph.add_value(ValueInfo { ty, name: None, origin: None });
                let action = Action::Compute(op, operands);
                let location = instruction.location.clone();
                self.steps.push(Step::Do(Instruction::new(smallvec![value], action, location)));
                value
            };
            let base = compute(Op::Buffer(twin), smallvec![], Type::Pointer);
            let offset = compute(Op::Constant(offset), smallvec![], Type::I64);
            let in_twin = Access::plain(compute(Op::Offset, smallvec![base, offset], Type::Pointer));
            match &instruction.action {
                Action::Store(_, values) => {
                    let action = Action::Store(in_twin, values.clone());
                    self.steps.push(Step::Do(Instruction { action, ..instruction.clone() }));
                }
                _ => instruction.action = Action::Load(in_twin),
            }
        }
        self.steps.push(step);
    }
}
