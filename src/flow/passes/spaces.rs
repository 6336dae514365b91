//! Answers tests of a pointer's space, where the pointer plainly points into one buffer. Libraries pick a copy
//! instruction by them.

use rustc_hash::FxHashMap;

use crate::flow::Graph;
use crate::ir::*;

/// The opaque operations, each with the space that it asks for.
const TESTS: [(&str, Space); 7] = [
    ("isspacep.shared.cluster", Space::Shared),
    ("isspacep.shared::cluster", Space::Shared),
    ("isspacep.global", Space::Global),
    ("isspacep.shared", Space::Shared),
    ("isspacep.local", Space::Private),
    ("is.shared", Space::Shared),
    ("is.private", Space::Private),
];

/// True if it answered any.
pub fn resolve_tests(graph: &mut Graph) -> bool {
    let mut spaces = FxHashMap::default();
    let mut changed = false;
    let declared: Vec<_> = graph.interface.buffers.iter().map(|buffer| buffer.space).collect();
    // The blocks are in reverse postorder, so an operand comes before its use.
    graph.visit_instructions(&mut |instruction| {
        let Action::Compute(op, operands) = &instruction.action else { return };
        let of_operand = operands.first().and_then(|pointer| spaces.get(pointer)).copied();
        match (op, of_operand) {
            // Constants may lie in global memory.
            (Op::Buffer(buffer), _) if TESTS.iter().any(|(_, space)| *space == declared[buffer.index()]) => {
                spaces.insert(instruction.results[0], declared[buffer.index()]);
            }
            (Op::Offset | Op::ToInteger, Some(space)) => drop(spaces.insert(instruction.results[0], space)),
            (Op::Opaque(name), Some(space))
                if let Some((_, asked)) = TESTS.iter().find(|(test, _)| *test == &**name) =>
            {
                instruction.action = Action::Compute(Op::Constant((*asked == space).into()), Values::new());
                changed = true;
            }
            _ => {}
        }
    });
    changed
}
