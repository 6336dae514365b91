//! The passes that bring a graph from what a front end emits to what `model` can arrange as a tree. Start at [`canonicalise`].

mod addresses;
mod blocks;
mod branches;
mod buffers;
mod caveats;
mod convergence;
mod dead;
mod descriptors;
mod fences;
mod fold;
mod identities;
mod images;
mod loops;
mod signs;
mod spaces;
mod sroa;
mod ssa;
mod strings;
mod tensor_maps;
mod validate;

pub use descriptors::DESCRIBED_BUFFER;
pub use tensor_maps::BOX_BYTES;

use super::Graph;
use crate::ir::Op;

/// Each round of a pass exposes work for the next. Stopping early costs precision only.
const MAX_ROUNDS: usize = 24;

/// Gives a reducible graph in SSA form, with its blocks in reverse postorder and no variables.
///
/// Each loop is entered by one jump, and what it defines is read outside only through block parameters.
pub fn canonicalise(mut graph: Graph) -> Graph {
    blocks::sort_blocks(&mut graph);
    if !validate::definitions_dominate_uses(&mut graph) {
        graph.give_up("a value that is used where it is not defined");
    }
    blocks::merge_blocks(&mut graph);
    ssa::replace_variables(&mut graph, &Op::never_set());
    simplify(&mut graph);
    // Promoting a slot that holds the address of another frees that one.
    for _ in 0..MAX_ROUNDS {
        if tensor_maps::declare_boxes(&mut graph, false) {
            simplify(&mut graph);
        }
        let plan = sroa::plan(&mut graph);
        if plan.is_none() && strings::are_pending(&mut graph) {
            graph = strings::expand(graph);
            blocks::sort_blocks(&mut graph);
            ssa::replace_variables(&mut graph, &Op::Any);
            simplify(&mut graph);
            continue;
        }
        let plan = plan.or_else(|| sroa::mirror(&mut graph).then(|| sroa::plan(&mut graph))?);
        let Some(plan) = plan else { break };
        graph = sroa::promote(graph, &plan);
        ssa::replace_variables(&mut graph, &Op::Unset);
        simplify(&mut graph);
    }
    if loops::cut_irreducible_edges(&mut graph) {
        simplify(&mut graph);
    }
    if tensor_maps::declare_boxes(&mut graph, true) | descriptors::rebase(&mut graph) {
        simplify(&mut graph);
    }
    if addresses::raise(&mut graph) {
        simplify(&mut graph);
    }
    if spaces::resolve_tests(&mut graph) {
        simplify(&mut graph);
    }
    for _ in 0..MAX_ROUNDS {
        if !branches::select_instead(&mut graph) && !branches::thread_jumps(&mut graph) {
            break;
        }
        blocks::sort_blocks(&mut graph);
        simplify(&mut graph);
    }
    blocks::skip_empty_blocks(&mut graph);
    images::resolve_handles(&mut graph);
    fences::drop_idle_waits(&mut graph);
    fences::fuse_into_barriers(&mut graph);
    fences::order_barrier_objects(&mut graph);
    fences::note_unfenced_copies(&mut graph);
    convergence::place_collectives(&mut graph);
    caveats::keep_relevant(&mut graph);
    caveats::note_program_order(&mut graph);
    buffers::drop_unused(&mut graph);
    buffers::infer_elements(&mut graph);
    if graph.conventions.hides_signs {
        signs::infer_unsigned(&mut graph);
    }
    dead::renumber_values(&mut graph);
    loops::to_lcssa(&mut graph);
    graph
}

fn simplify(graph: &mut Graph) {
    for _ in 0..MAX_ROUNDS {
        let changed_control = fold::fold(graph);
        blocks::sort_blocks(graph);
        blocks::merge_blocks(graph);
        if !changed_control {
            break;
        }
    }
    dead::remove_values(graph);
}
