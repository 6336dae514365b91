//! Which buffers may share bytes, by what the user has said.

use crate::ir::{BufferId, Interface};

#[derive(Clone, Debug, Default)]
pub struct Overlaps {
    /// Pointer parameters may overlap in any way.
    pub are_free: bool,
    /// Each buffer that is known to lie at some offset from another, with that other. No buffer is on both sides.
    pub roots: Vec<(BufferId, BufferId)>,
}

impl Overlaps {
    /// The buffer whose memory this one names.
    pub fn root(&self, buffer: BufferId) -> BufferId {
        self.roots.iter().find(|(alias, _)| *alias == buffer).map_or(buffer, |(_, root)| *root)
    }

    /// Whether the buffer may lie anywhere among the others that do.
    pub fn is_free(&self, interface: &Interface, buffer: BufferId) -> bool {
        self.are_free && interface.may_overlap(buffer)
    }

    /// Of two different buffers.
    pub fn may_share(&self, interface: &Interface, a: BufferId, b: BufferId) -> bool {
        a != b && (self.root(a) == self.root(b) || self.is_free(interface, a) && self.is_free(interface, b))
    }

    /// Whether the buffer may share bytes with another that passes the test.
    pub fn meets(&self, interface: &Interface, buffer: BufferId, test: impl Fn(BufferId) -> bool) -> bool {
        (self.are_free || !self.roots.is_empty())
            && interface.buffer_ids().any(|other| self.may_share(interface, buffer, other) && test(other))
    }
}
