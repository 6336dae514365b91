//! One dialect-free control-flow graph per kernel, and the passes that tidy it.
//!
//! Front ends make it with a [`Builder`], inlining calls as they go. [`tidy`] runs the passes.

mod addresses;
mod arithmetic;
mod branches;
mod buffers;
mod builder;
mod dead;
mod fences;
mod fold;
mod graph;
mod identities;
mod images;
mod loops;
mod shape;
mod slots;
mod ssa;
mod typing;
mod validate;

pub use builder::Builder;
pub use graph::*;
pub use loops::Loops;
pub use shape::Shape;

use crate::ir::Op;

/// Each round of a pass exposes work for the next. Stopping early costs precision only.
const MAX_ROUNDS: usize = 24;

/// Gives a reducible graph in SSA form, with its blocks in reverse postorder and no variables.
///
/// Each loop is entered by one jump, and what it defines is read outside only through block parameters.
pub fn tidy(mut graph: Graph) -> Graph {
    shape::sort_blocks(&mut graph);
    if !validate::definitions_dominate_uses(&mut graph) {
        graph.give_up("a value that is used where it is not defined");
    }
    shape::merge_blocks(&mut graph);
    ssa::replace_variables(&mut graph, &Op::Unknown("a register that was never set".into()));
    simplify(&mut graph);
    // Promoting a slot that holds the address of another frees that one.
    for _ in 0..MAX_ROUNDS {
        let plan = slots::plan(&mut graph).or_else(|| slots::mirror(&mut graph).then(|| slots::plan(&mut graph))?);
        let Some(plan) = plan else { break };
        graph = slots::promote(graph, &plan);
        ssa::replace_variables(&mut graph, &Op::Any);
        simplify(&mut graph);
    }
    if loops::cut_irreducible_edges(&mut graph) {
        simplify(&mut graph);
    }
    if addresses::raise(&mut graph) {
        simplify(&mut graph);
    }
    for _ in 0..MAX_ROUNDS {
        if !branches::select_instead(&mut graph) && !branches::thread_jumps(&mut graph) {
            break;
        }
        shape::sort_blocks(&mut graph);
        simplify(&mut graph);
    }
    shape::skip_empty_blocks(&mut graph);
    images::resolve_handles(&mut graph);
    fences::fuse_into_barriers(&mut graph);
    buffers::drop_unused(&mut graph);
    buffers::infer_elements(&mut graph);
    dead::renumber_values(&mut graph);
    loops::close(&mut graph);
    graph
}

fn simplify(graph: &mut Graph) {
    for _ in 0..MAX_ROUNDS {
        let changed_control = fold::fold(graph);
        shape::sort_blocks(graph);
        shape::merge_blocks(graph);
        if !changed_control {
            break;
        }
    }
    dead::remove_values(graph);
}
