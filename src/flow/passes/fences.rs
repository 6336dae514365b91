//! Lets a barrier order the memory that the fences beside it cover, so that later stages need not look for them.

use crate::flow::{FenceRule, Graph, Step};
use crate::ir::*;

/// Claim: a barrier with a release fence before it and an acquire fence after it, and no access in between, orders what
/// both fences cover, since it takes the place of the flag by which two fences synchronise. A barrier's spaces count for
/// each thread alone, so a partner at a site with no fences gains nothing.
pub fn fuse_into_barriers(graph: &mut Graph) {
    let rule = graph.fence_rule;
    // A fence may also pair with an atomic of a thread that never comes to the barrier.
    let mut has_atomics = false;
    graph.visit_instructions(&mut |it| {
        has_atomics |= it.action.accesses().iter().any(|(access, _)| access.atomic.is_some())
    });
    for block in &mut graph.blocks {
        let mut actions: Vec<_> = block.instructions().map(|instruction| &mut instruction.action).collect();
        let released = covered(actions.iter().map(|action| &**action), Ordering::releases);
        let full = covered(actions.iter().map(|action| &**action), |it| it == Ordering::AcquireRelease);
        let acquired = covered(actions.iter().rev().map(|action| &**action), Ordering::acquires);
        let barriers = actions.iter_mut().filter_map(|it| if let Action::Barrier(it) = it { Some(it) } else { None });
        for (barrier, released, full, acquired) in itertools::izip!(barriers, released, full, acquired.iter().rev()) {
            let fenced = match (barrier.part, rule) {
                (Part::Arrive, _) => released,
                (Part::Wait, FenceRule::BothSides) => *acquired,
                (Part::Wait, FenceRule::Before(spaces)) => union(*acquired, intersection(spaces, Spaces::SHARED)),
                (Part::Whole, FenceRule::BothSides) => intersection(released, *acquired),
                (Part::Whole, FenceRule::Before(spaces)) => {
                    union(intersection(full, spaces), intersection(released, *acquired))
                }
            };
            barrier.spaces = union(barrier.spaces, fenced);
        }
        if !has_atomics {
            remove_redundant(&mut block.steps);
        }
        remove_repeated_meetings(&mut block.steps);
    }
}

/// A fence for barrier objects lets a relaxed cluster barrier order their initialisation, but no data. Barriers order
/// whole spaces, so that order is taken for granted.
pub fn order_barrier_objects(graph: &mut Graph) {
    let mut is_relaxed = false;
    graph.visit_instructions(&mut |instruction| {
        is_relaxed |=
            matches!(instruction.action, Action::Barrier(it) if it.scope == Scope::Cluster && !it.spaces.shared);
    });
    if !is_relaxed || !graph.conventions.fences_barrier_objects {
        return;
    }
    graph.interface.take_for_granted("`fence.mbarrier_init` puts each `mbarrier.init` before the object's uses");
    graph.visit_instructions(&mut |instruction| {
        if let Action::Mbarrier(_, MbarrierOp::Init { is_fenced, .. }) = &mut instruction.action {
            *is_fenced = true;
        }
    });
}

/// Removes the waits that fences came with, if there is no copy for them to end.
pub fn drop_idle_waits(graph: &mut Graph) {
    if !graph.conventions.fences_end_copies {
        return;
    }
    let mut has_copies = false;
    graph.visit_instructions(&mut |instruction| {
        has_copies |=
            matches!(&instruction.action, Action::Transfer(it) if it.completion == Completion::Group(Queue::Copy));
    });
    if has_copies {
        return graph.interface.take_for_granted("a release fence waits for loads to shared memory, as from LLVM 22");
    }
    let is_wait = |step: &Step| {
        matches!(step, Step::Do(Instruction { action: Action::Wait(Wait::Groups { queue: Queue::Copy, .. }), .. }))
    };
    graph.blocks.iter_mut().for_each(|block| block.steps.retain(|step| !is_wait(step)));
}

/// For each barrier in turn, the spaces that were fenced at its scope since memory was last touched.
fn covered<'a>(actions: impl Iterator<Item = &'a Action>, counts: impl Fn(Ordering) -> bool) -> Vec<Spaces> {
    let mut by_scope = [Spaces::NONE; Scope::ALL.len()];
    let mut found = Vec::new();
    for action in actions {
        match action {
            Action::Barrier(barrier) => found.push(by_scope[barrier.scope as usize]),
            Action::Fence(fence, spaces) if counts(fence.ordering) => {
                by_scope[..=fence.scope as usize].iter_mut().for_each(|known| *known = union(*known, *spaces));
            }
            Action::Fence(..) | Action::Compute(..) | Action::Collective(_) | Action::Assume(_) => {}
            // A wait only ends accesses sooner.
            Action::Commit(_) | Action::Wait(_) => {}
            _ => by_scope.fill(Spaces::NONE),
        }
    }
    found
}

/// Drops each fence that touches a barrier which already orders as much, for all the same threads.
fn remove_redundant(steps: &mut Vec<Step>) {
    for _forward_and_backward in 0..2 {
        let mut beside: Option<Barrier> = None;
        steps.retain(|step| {
            let Step::Do(instruction) = step else { return true };
            match instruction.action {
                Action::Fence(fence, spaces) => {
                    let whole = |it: Barrier| it == Barrier::whole(fence.scope, union(it.spaces, spaces));
                    return !beside.is_some_and(whole);
                }
                Action::Barrier(barrier) => beside = Some(barrier),
                Action::Compute(..) => {}
                _ => beside = None,
            }
            true
        });
        steps.reverse();
    }
}

/// Each tensor-core product demands its whole warp, and in a run of them the first demand is enough.
fn remove_repeated_meetings(steps: &mut Vec<Step>) {
    let meeting = Action::Barrier(Barrier::whole(Scope::Warp, Spaces::NONE));
    let mut has_met = false;
    steps.retain(|step| match step {
        Step::Do(Instruction { action, .. }) if *action == meeting => !std::mem::replace(&mut has_met, true),
        Step::Do(Instruction { action: Action::Compute(..), .. }) => true,
        _ => {
            has_met = false;
            true
        }
    });
}

fn union(a: Spaces, b: Spaces) -> Spaces {
    Spaces { shared: a.shared || b.shared, global: a.global || b.global, image: a.image || b.image }
}

fn intersection(a: Spaces, b: Spaces) -> Spaces {
    Spaces { shared: a.shared && b.shared, global: a.global && b.global, image: a.image && b.image }
}

/// Whether `cp.async` writes through the generic proxy is not settled, and libraries put no fence after it.
pub fn note_unfenced_copies(graph: &mut Graph) {
    let mut has_plain = false;
    let mut has_proxied = false;
    graph.visit_instructions(&mut |instruction| {
        if let Action::Transfer(transfer) = &instruction.action {
            has_plain |= transfer.completion == Completion::Group(Queue::Copy);
            has_proxied |= transfer.is_proxied;
        }
    });
    if has_plain && has_proxied {
        graph.interface.take_for_granted("what `cp.async` has written needs no `fence.proxy.async`");
    }
}
