//! A flow-insensitive points-to analysis: which buffers each value may point into, whatever the path.
//!
//! It tells what a loop writes before the loop is walked. The summary checks it against each write that it records.

use smallvec::SmallVec;

use crate::ir::{Action, BufferId, Instruction, Interface, Label, Op, ProvenanceFlow, Space, Value};
use crate::model::{Kernel, Statement, walk, walk_instructions};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BufferSet {
    buffers: SmallVec<[BufferId; 2]>,
    /// It may come from no buffer's address, and so point anywhere.
    pub anywhere: bool,
}

impl BufferSet {
    pub fn anywhere() -> Self {
        Self { buffers: SmallVec::new(), anywhere: true }
    }

    pub fn includes(&self, buffer: BufferId) -> bool {
        self.anywhere || self.buffers.contains(&buffer)
    }

    /// Whether it may have been computed from this buffer's address.
    pub fn names(&self, buffer: BufferId) -> bool {
        self.buffers.contains(&buffer)
    }

    /// Only the buffers that it [names](Self::names).
    pub fn named(&self) -> Self {
        Self { anywhere: false, ..self.clone() }
    }

    /// `None` if it can point anywhere.
    pub fn buffers(&self) -> Option<&[BufferId]> {
        (!self.anywhere).then_some(&self.buffers)
    }

    pub fn may_be_in(&self, interface: &Interface, space: Space) -> bool {
        self.anywhere || self.buffers.iter().any(|buffer| interface.buffer(*buffer).space == space)
    }

    /// Says whether it grew.
    pub fn extend(&mut self, other: &Self) -> bool {
        let before = (self.buffers.len(), self.anywhere);
        for buffer in &other.buffers {
            if !self.buffers.contains(buffer) {
                self.buffers.push(*buffer);
            }
        }
        self.anywhere |= other.anywhere;
        before != (self.buffers.len(), self.anywhere)
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.anywhere && *other != Self::default() || self.buffers.iter().any(|buffer| other.includes(*buffer))
    }
}

impl FromIterator<BufferId> for BufferSet {
    fn from_iter<I: IntoIterator<Item = BufferId>>(distinct: I) -> Self {
        Self { buffers: distinct.into_iter().collect(), anywhere: false }
    }
}

/// Each result of a block and parameter of a loop, with each value that it can receive.
pub fn moves(kernel: &Kernel) -> Vec<(&Value, &Value)> {
    let mut receivers = rustc_hash::FxHashMap::<Label, &[Value]>::default();
    let mut moves = Vec::new();
    walk(&kernel.body, &mut |statement| match statement {
        Statement::Block { label, results, .. } => {
            receivers.insert(*label, results);
        }
        Statement::Loop(repeat) => {
            receivers.insert(repeat.label, &repeat.parameters);
            moves.extend(repeat.parameters.iter().zip(&repeat.initial));
        }
        Statement::Break(label, values) | Statement::Continue(label, values) => {
            moves.extend(receivers.get(label).into_iter().flat_map(|to| to.iter().zip(values)));
        }
        _ => {}
    });
    moves
}

pub struct PointsTo(Vec<BufferSet>);

impl PointsTo {
    pub fn anywhere(kernel: &Kernel) -> Self {
        Self(vec![BufferSet::anywhere(); kernel.values.len()])
    }

    pub fn of(kernel: &Kernel) -> Self {
        let mut pointers = Self(vec![BufferSet::default(); kernel.values.len()]);
        let moves = moves(kernel);
        let mut grew = true;
        while std::mem::take(&mut grew) {
            walk_instructions(&kernel.body, &mut |instruction| grew |= pointers.update(instruction));
            for (to, from) in &moves {
                let from = pointers.at(**from).clone();
                grew |= pointers.0[to.index()].extend(&from);
            }
        }
        pointers
    }

    pub fn at(&self, value: Value) -> &BufferSet {
        &self.0[value.index()]
    }

    /// The buffers whose addresses go where this does not follow them, such as into memory.
    pub fn escaped(&self, kernel: &Kernel) -> BufferSet {
        let mut escaped = BufferSet {
            anywhere: self.0.iter().all(|targets| *targets == BufferSet::anywhere()),
            ..BufferSet::default()
        };
        walk_instructions(&kernel.body, &mut |instruction| {
            let given: &[Value] = match &instruction.action {
                Action::Compute(Op::Compare(_), _) => &[],
                Action::Compute(_, values) | Action::Store(_, values) | Action::Update(_, _, values) => values,
                Action::Collective(collective) => std::slice::from_ref(&collective.operand),
                _ => &[],
            };
            let is_followed = |buffer: &&BufferId| {
                instruction.results.first().is_some_and(|result| self.at(*result).buffers.contains(buffer))
            };
            let buffers = given.iter().flat_map(|value| &self.at(*value).buffers).filter(|buffer| !is_followed(buffer));
            escaped.extend(&BufferSet { buffers: buffers.copied().collect(), anywhere: false });
        });
        escaped
    }

    fn update(&mut self, instruction: &Instruction) -> bool {
        let union = |values: &[Value]| {
            let mut all = BufferSet::default();
            for value in values {
                all.extend(self.at(*value));
            }
            all
        };
        let targets = match &instruction.action {
            Action::Compute(Op::Buffer(buffer), _) => {
                BufferSet { buffers: [*buffer].into_iter().collect(), anywhere: false }
            }
            Action::Compute(op, operands) => match op.provenance_flow() {
                ProvenanceFlow::Lost => BufferSet::anywhere(),
                ProvenanceFlow::FromFirst => union(&operands[..1]),
                ProvenanceFlow::FromChosen => union(&operands[1..]),
                ProvenanceFlow::FromEither => {
                    BufferSet { anywhere: operands.iter().all(|value| self.at(*value).anywhere), ..union(operands) }
                }
            },
            Action::Each { index, .. } => return self.0[index.index()].extend(&BufferSet::anywhere()),
            _ => BufferSet::anywhere(),
        };
        instruction.results.iter().fold(false, |grew, result| self.0[result.index()].extend(&targets) | grew)
    }
}
