//! Holds the generator to the whole language: the prover is tested only on what the random models do.

use std::collections::BTreeSet;

use super::generate;
use crate::ir::{Action, Ordering, Scope};
use crate::model::{print, walk_instructions};

/// One number for each kind of effect. A new kind does not compile until it has one, and then fails until it is made.
fn kind(action: &Action) -> Option<u8> {
    Some(match action {
        Action::Compute(..) | Action::Unsupported(_) | Action::Watch(_) => return None,
        Action::Load(access) if access.atomic.is_some_and(|it| it.ordering == Ordering::Acquire) => 0,
        Action::Load(_) => 1,
        Action::Store(access, _) if access.atomic.is_some_and(|it| it.ordering == Ordering::Release) => 2,
        Action::Store(..) => 3,
        Action::Update(..) => 4,
        Action::Transfer(_) => 5,
        Action::Commit(_) => 6,
        Action::Wait(_) => 7,
        Action::Barrier(barrier) if barrier.scope == Scope::Warp => 8,
        Action::Barrier(barrier) if barrier.scope == Scope::Cluster => 9,
        Action::Barrier(_) => 10,
        Action::Fence(..) => 11,
        Action::Mbarrier(..) => 12,
        Action::Collective(_) => 13,
        Action::Each { .. } => 14,
        Action::Size(..) => 15,
        Action::Assume(_) => 16,
        Action::Assert(_) => 17,
    })
}

const KINDS: u8 = 18;

#[test]
fn the_random_models_hold_every_kind_of_effect() {
    let mut kinds = BTreeSet::new();
    let mut text = String::new();
    for subject in (0..200).filter_map(|seed| generate::case(seed).read()) {
        walk_instructions(&subject.context().model.body, &mut |instruction| kinds.extend(kind(&instruction.action)));
        text += &print(subject.context().model);
    }
    assert_eq!(kinds, (0..KINDS).collect());
    for form in ["null", "in_block(", ".arrive(id", ".wait(id", "count = ", "first(", "lanes = ", "align = "] {
        assert!(text.contains(form), "no model has `{form}`");
    }
}
