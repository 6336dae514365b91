//! Adds to a kernel's assumptions those that can matter for the code that is left of it.

use rustc_hash::FxHashSet;

use super::buffers::Origins;
use crate::flow::{DominatorTree, Graph, Loops, Step, Subject};
use crate::ir::*;

pub fn keep_relevant(graph: &mut Graph) {
    if graph.caveats.is_empty() {
        return;
    }
    let mut present = FxHashSet::default();
    graph.visit_instructions(&mut |instruction| {
        present.extend(instruction.results.iter().copied().map(Subject::Value));
        if let Action::Compute(Op::Buffer(buffer), _) = instruction.action {
            present.insert(Subject::Buffer(buffer));
        }
    });
    for (_, assumption) in std::mem::take(&mut graph.caveats).into_iter().filter(|it| present.contains(&it.0)) {
        graph.interface.take_for_granted(assumption);
    }
}

/// An access to memory that the threads of a program share.
struct Touch {
    buffer: Option<BufferId>,
    writes: bool,
    is_atomic: bool,
    outermost_loop: Option<usize>,
}

/// A program's elements are spread over threads, so on a device its later accesses need not wait for its stores.
pub fn note_program_order(graph: &mut Graph) {
    if !graph.interface.launch.programs {
        return;
    }
    let origins = Origins::of(graph);
    let loops = Loops::natural(&DominatorTree::of(graph));
    let mut touches = Vec::new();
    for (index, block) in graph.blocks.iter().enumerate() {
        let instructions = block.steps.iter().flat_map(|step| match step {
            Step::Do(Instruction { action: Action::Each { body, .. }, .. }) => &body[..],
            Step::Do(instruction) => std::slice::from_ref(instruction),
            _ => &[],
        });
        for (access, writes) in instructions.flat_map(|instruction| instruction.action.accesses()) {
            let buffer = origins.buffer(access.pointer);
            if buffer.is_none_or(|buffer| graph.interface.buffer(buffer).space != Space::Private) {
                let outermost_loop = loops.around(index).last();
                touches.push(Touch { buffer, writes, is_atomic: access.atomic.is_some(), outermost_loop });
            }
        }
    }
    let follows_store = |(position, store): (usize, &Touch)| {
        touches.iter().enumerate().any(|(other, touch)| {
            let repeats =
                other != position && store.outermost_loop.is_some() && store.outermost_loop == touch.outermost_loop;
            let may_overlap = store.buffer.zip(touch.buffer).is_none_or(|(a, b)| a == b);
            (other > position || repeats) && may_overlap && !(store.is_atomic && touch.is_atomic)
        })
    };
    if touches.iter().enumerate().filter(|(_, touch)| touch.writes).any(follows_store) {
        graph.interface.take_for_granted("within a program, a store is ordered before later loads and stores");
    }
}
