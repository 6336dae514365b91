//! Finds the buffer that a matrix descriptor points into, and makes the address in the descriptor an offset into it.
//!
//! A descriptor holds an address that has been masked, shifted and mixed with strides, and so has lost its buffer. The
//! pass subtracts the buffer's address at each operation with which an address stops being one.
//!
//! Claim: the product then reads the same bytes, if the buffer's address is a multiple of the swizzle's period. Nothing
//! else changes, since the pass gives up where anything but a product depends on what it would change.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::{Exit, Graph, Step};
use crate::ir::*;

/// The opaque operation that gives the start of a descriptor's buffer.
pub const DESCRIBED_BUFFER: &str = "the buffer of a matrix descriptor";

const SWIZZLE_PERIOD: u64 = 1024;
/// It counts in units of 16 bytes.
const START_FIELD: u64 = 0x3fff;
const STRIDES_END: u32 = 46;

#[derive(Default)]
struct DataFlow {
    ops: FxHashMap<Value, Op>,
    /// The operands of a computation or a shuffle, or the arguments of a block's parameter.
    sources: FxHashMap<Value, Values>,
    /// What an effect other than a product, or a branch, depends on.
    observed: Vec<Value>,
    descriptors: Vec<Value>,
}

/// Dynamic shared memory is seldom declared with the alignment that its products rely on.
fn alignment(buffer: &Buffer) -> u64 {
    buffer.alignment.max(if buffer.size.is_none() { SWIZZLE_PERIOD } else { 1 })
}

fn is_marker(op: &Op) -> bool {
    matches!(op, Op::Opaque(name) if &**name == DESCRIBED_BUFFER)
}

impl DataFlow {
    fn of(graph: &mut Graph) -> Self {
        let mut flow = Self::default();
        graph.visit_instructions(&mut |instruction| match &instruction.action {
            Action::Compute(op, operands) => {
                flow.descriptors.extend(is_marker(op).then_some(instruction.results[0]));
                flow.ops.insert(instruction.results[0], op.clone());
                flow.sources.insert(instruction.results[0], operands.clone());
            }
            Action::Collective(Collective { kind: CollectiveKind::Shuffle(_), operand, .. }) => {
                flow.sources.insert(instruction.results[0], Values::from_slice(&[*operand]));
            }
            Action::Transfer(transfer)
                if matches!(transfer.completion, Completion::Group(Queue::Matrix | Queue::Tensor)) => {}
            Action::Each { .. } => {}
            action => flow.observed.extend(action.operands()),
        });
        for block in &graph.blocks {
            if let Exit::Branch(condition, ..) = block.exit {
                flow.observed.push(condition);
            }
            for edge in block.exit.edges() {
                for (parameter, argument) in graph.blocks[edge.to.index()].parameters.iter().zip(&edge.arguments) {
                    flow.sources.entry(*parameter).or_default().push(*argument);
                }
            }
        }
        flow
    }

    fn slice(&self, from: &[Value]) -> FxHashSet<Value> {
        let mut found = FxHashSet::default();
        let mut pending = from.to_vec();
        while let Some(value) = pending.pop() {
            if found.insert(value) {
                pending.extend(self.sources.get(&value).into_iter().flatten());
            }
        }
        found
    }

    /// Whether the result is an address if an operand is. A mask that clears high bits begins a descriptor.
    fn keeps_address(&self, value: Value) -> bool {
        let is_low_mask = |it: &Value| matches!(self.ops.get(it), Some(Op::Constant(bits)) if bits >> 31 == 0);
        match self.ops.get(&value) {
            Some(Op::Binary(BinaryOp::And, _)) => !self.sources[&value].iter().any(is_low_mask),
            op => op.is_none_or(|op| op.provenance_flow() != ProvenanceFlow::Lost),
        }
    }

    /// Whether the start field gets all the bits of the address that it should, and no stride gets any.
    fn carries_address(
        &self,
        marker: Value,
        slice: &FxHashSet<Value>,
        addresses: &FxHashSet<Value>,
        graph: &Graph,
        buffer: BufferId,
    ) -> bool {
        // For each value, where those bits lie in it. All ones is a mixture that is not followed.
        let mut images: FxHashMap<Value, u64> = addresses.iter().map(|address| (*address, START_FIELD << 4)).collect();
        let others = slice.difference(addresses).copied().sorted().collect_vec();
        let constant = |value: &Value| if let Op::Constant(bits) = self.ops.get(value)? { Some(*bits) } else { None };
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for value in &others {
                let sources = self.sources.get(value).map_or(&[][..], |sources| sources);
                let mut given =
                    sources.iter().filter_map(|source| images.get(source).copied()).filter(|image| *image != 0);
                let Some(first) = given.clone().next() else { continue };
                let image = match (self.ops.get(value), sources.iter().find_map(constant)) {
                    _ if given.clone().contains(&u64::MAX) => u64::MAX,
                    (Some(Op::Binary(BinaryOp::And, _)), Some(kept)) => first & kept,
                    (Some(Op::Binary(BinaryOp::ShiftLeft, _)), Some(by @ ..64)) => first << by,
                    (Some(Op::Binary(BinaryOp::ShiftRight(_), _)), Some(by @ ..64)) => first >> by,
                    (Some(Op::Binary(BinaryOp::Or | BinaryOp::Add, _)), _) => {
                        given.fold(0, |all, it| if all & it == 0 { all | it } else { u64::MAX })
                    }
                    (Some(Op::Cast(..)), _) => first & mask(graph.type_of(*value).bits()),
                    (None | Some(Op::Select | Op::Freeze), _) if given.all_equal() => first,
                    _ if *value == marker => first,
                    _ => u64::MAX,
                };
                let image = images.get(value).map_or(image, |old| if old & !image == 0 { image } else { u64::MAX });
                has_changed |= images.insert(*value, image) != Some(image);
            }
        }
        // The bits that the buffer's alignment clears may be masked off.
        let cleared = alignment(graph.interface.buffer(buffer)).saturating_sub(1) >> 4;
        images.get(&marker).is_some_and(|image| (image | cleared) & mask(STRIDES_END) == START_FIELD)
    }

    fn addresses(&self, buffer: BufferId, among: &FxHashSet<Value>) -> FxHashSet<Value> {
        let mut found = FxHashSet::default();
        let is_address = |value: &Value, found: &FxHashSet<Value>| match (self.ops.get(value), self.sources.get(value))
        {
            (Some(Op::Buffer(own)), _) => *own == buffer,
            (Some(Op::Binary(BinaryOp::Sub, _)), Some(sides)) => {
                found.contains(&sides[0]) && !found.contains(&sides[1])
            }
            (_, sources) => self.keeps_address(*value) && sources.into_iter().flatten().any(|it| found.contains(it)),
        };
        let ordered = among.iter().copied().sorted().collect_vec();
        while ordered
            .iter()
            .fold(false, |has_grown, value| (is_address(value, &found) && found.insert(*value)) | has_grown)
        {}
        found
    }
}

/// True if the kernel has a descriptor.
pub fn rebase(graph: &mut Graph) -> bool {
    let flow = DataFlow::of(graph);
    if flow.descriptors.is_empty() {
        return false;
    }
    let observed = flow.slice(&flow.observed);
    let mut buffers = FxHashMap::default();
    let mut cuts = FxHashMap::default();
    for &marker in &flow.descriptors {
        let slice = flow.slice(&[marker]);
        let named =
            slice.iter().filter_map(|it| if let Op::Buffer(buffer) = flow.ops.get(it)? { Some(*buffer) } else { None });
        let Ok(buffer) = named.filter(|it| graph.interface.buffer(*it).space == Space::Shared).unique().exactly_one()
        else {
            continue;
        };
        let addresses = flow.addresses(buffer, &slice);
        let ends = slice.iter().filter(|it| **it != marker && !flow.keeps_address(**it));
        let ends = ends.filter_map(|it| {
            Some((
                *it,
                (buffer, flow.sources[it].iter().copied().filter(|it| addresses.contains(it)).exactly_one().ok()?),
            ))
        });
        // Low bits that the buffer's alignment fixes are the same in the offset.
        let is_idle = |end: &Value| {
            let is_low = |it: &Value| matches!(flow.ops.get(it), Some(Op::Constant(bits)) if *bits < SWIZZLE_PERIOD);
            matches!(flow.ops[end], Op::Binary(BinaryOp::And, _)) && flow.sources[end].iter().any(is_low)
        };
        let ends = ends.filter(|(end, _)| !is_idle(end)).collect_vec();
        if !ends.is_empty()
            && flow.carries_address(marker, &slice, &addresses, graph, buffer)
            && ends
                .iter()
                .all(|(end, (_, address))| !observed.contains(end) && graph.type_of(*address) != Type::Pointer)
        {
            buffers.insert(marker, buffer);
            cuts.extend(ends);
        }
    }
    for &buffer in buffers.values() {
        graph.interface.take_for_granted(
            "a buffer that a matrix product reads through a swizzle starts at a multiple of 1024 bytes",
        );
        let buffer = &mut graph.interface.buffers[buffer.index()];
        buffer.align_to(alignment(buffer));
    }
    for block in 0..graph.blocks.len() {
        let mut steps = Vec::new();
        for mut step in std::mem::take(&mut graph.blocks[block].steps) {
            if let Step::Do(Instruction { action: Action::Compute(op, operands), results, location, .. }) = &mut step {
                if let Some(buffer) = buffers.get(&results[0]) {
                    (*op, *operands) = (Op::Buffer(*buffer), Values::new());
                } else if is_marker(op) {
                    let action = Action::Unsupported("a matrix descriptor whose buffer is not known".into());
                    steps.push(Step::Do(Instruction::new(Values::new(), action, location.clone())));
                } else if let Some(&(buffer, address)) = cuts.get(&results[0]) {
                    let offset = offset_of(graph, &mut steps, (buffer, address), location);
                    operands.iter_mut().filter(|it| **it == address).for_each(|it| *it = offset);
                }
            }
            steps.push(step);
        }
        graph.blocks[block].steps = steps;
    }
    true
}

fn offset_of(graph: &mut Graph, steps: &mut Vec<Step>, (buffer, address): (BufferId, Value), at: &Location) -> Value {
    let ty = graph.type_of(address);
    let mut compute = |op: Op, operands: &[Value], ty: Type| {
        let result = graph.add_value(ValueInfo { ty, name: None, origin: None });
        steps.push(Step::Do(Instruction::new(
            Values::from_slice(&[result]),
            Action::Compute(op, operands.into()),
            at.clone(),
        )));
        result
    };
    let start = compute(Op::Buffer(buffer), &[], Type::Pointer);
    let mut start = compute(Op::ToInteger, &[start], Type::I64);
    if ty != Type::I64 {
        start = compute(Op::Cast(Cast::Truncate, Flags::NONE), &[start], ty);
    }
    compute(Op::Binary(BinaryOp::Sub, Flags::NONE), &[address, start], ty)
}
