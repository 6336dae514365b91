//! Which barriers order which memory. Each domain has a last barrier of its own.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::ir::{Action, Barrier, Scope, Space};
use crate::model::{Kernel, walk_instructions};
use crate::question::Classified;
use crate::summary::EventInstance;

/// Some spaces that all the kernel's barriers treat alike, within groups of one scope.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SyncDomain {
    pub(super) scope: Scope,
    /// A bit for each [`Space`].
    spaces: u8,
}

impl SyncDomain {
    fn has(self, space: Space) -> bool {
        self.spaces & 1 << space as u8 != 0
    }

    pub(super) fn is_ordered_by(self, barrier: &Barrier) -> bool {
        barrier.scope >= self.scope && Space::ALL.into_iter().all(|it| !self.has(it) || barrier.spaces.covers(it))
    }

    /// Whether it has all the memory in which the two events may meet.
    pub(super) fn covers(self, a: EventInstance, b: EventInstance) -> bool {
        let spaces = [a, b].map(|it| it.event.buffer().map(|buffer| a.of.kernel.interface.buffer(buffer).space));
        if spaces == [None; 2] && [a, b].iter().any(|it| it.event.access().is_some()) {
            return self.has(Space::Global) && self.has(Space::Shared);
        }
        spaces.into_iter().flatten().all(|space| self.has(space))
    }
}

pub fn domains(kernel: &Kernel) -> Vec<SyncDomain> {
    let mut kinds = Vec::new();
    walk_instructions(&kernel.body, &mut |instruction| {
        if let Action::Barrier(barrier) = &instruction.action {
            kinds.push((barrier.scope, barrier.spaces));
        }
    });
    let kinds = kinds.into_iter().unique().collect_vec();
    let mut domains = IndexMap::<_, u8>::new();
    for (scope, space) in Scope::ALL[1..].iter().copied().cartesian_product(Space::ALL) {
        let ordering = kinds.iter().filter(|(wider, spaces)| *wider >= scope && spaces.covers(space)).collect_vec();
        if ordering.iter().any(|(own, _)| *own == scope) {
            *domains.entry((scope, ordering)).or_default() |= 1 << space as u8;
        }
    }
    domains.into_iter().map(|((scope, _), spaces)| SyncDomain { scope, spaces }).collect()
}
