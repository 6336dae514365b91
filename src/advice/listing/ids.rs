//! Finds which reads of ids flow into a value.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::budget::checkpoint;
use crate::ir::{Action, Builtin, Op, Value};
use crate::model::{Kernel, Statement, walk, walk_instructions};

pub struct IdReads<'a> {
    kernel: &'a Kernel,
    /// Each read, with all the values that it reaches.
    reads: Vec<(Builtin, Value, FxHashSet<Value>)>,
}

impl<'a> IdReads<'a> {
    pub fn of(kernel: &'a Kernel) -> Self {
        let users = users(kernel);
        let mut reads = Vec::new();
        walk_instructions(&kernel.body, &mut |instruction| {
            use Builtin::{BlockId, Lane, ThreadId, Warp};
            let Action::Compute(Op::Builtin(id @ (ThreadId(_) | BlockId(_) | Lane | Warp)), _) = instruction.action
            else {
                return;
            };
            checkpoint();
            let mut reached = FxHashSet::default();
            let mut pending = instruction.results.to_vec();
            while let Some(value) = pending.pop() {
                if reached.insert(value) {
                    pending.extend(&users[value.index()]);
                }
            }
            reads.push((id, instruction.results[0], reached));
        });
        reads.sort_by_key(|(id, ..)| *id);
        Self { kernel, reads }
    }

    /// Each id that reaches one of the values, with how the input spells the reads that do.
    pub fn behind(&self, values: &[Value]) -> Vec<(String, Vec<String>)> {
        let feeding = self.reads.iter().filter(|(.., reached)| values.iter().any(|value| reached.contains(value)));
        let origin = |read: &Value| Some(self.kernel.values[read.index()].origin.as_ref()?.to_string());
        let by_id = feeding.chunk_by(|(id, ..)| *id);
        by_id
            .into_iter()
            .map(|(id, reads)| (id.to_string(), reads.filter_map(|it| origin(&it.1)).unique().collect()))
            .collect()
    }
}

/// For each value, those that are computed from it, loaded through it or given it by a jump.
fn users(kernel: &Kernel) -> Vec<Vec<Value>> {
    let mut users = vec![Vec::new(); kernel.values.len()];
    walk_instructions(&kernel.body, &mut |instruction| {
        if !instruction.results.is_empty() {
            instruction.action.operands().iter().for_each(|it| users[it.index()].extend(&instruction.results));
        }
    });
    let mut receivers = rustc_hash::FxHashMap::default();
    walk(&kernel.body, &mut |statement| {
        let (label, given) = match statement {
            Statement::Block { label, results, .. } => {
                receivers.insert(*label, results);
                return;
            }
            Statement::Loop(repeat) => {
                receivers.insert(repeat.label, &repeat.parameters);
                (&repeat.label, &repeat.initial)
            }
            Statement::Break(label, values) | Statement::Continue(label, values) => (label, values),
            _ => return,
        };
        let taken = receivers.get(label).copied().into_iter().flatten();
        given.iter().zip(taken).for_each(|(from, to)| users[from.index()].push(*to));
    });
    users
}
