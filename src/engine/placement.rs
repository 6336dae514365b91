//! Where buffers start. A question about alignment takes that from allocators, and others only from the input.

use std::sync::Arc;

use super::Engine;
use crate::ir::{BufferId, Interface, Space};
use crate::launch::AssumedLaunch;
use crate::model::Kernel;
use crate::question::{Field, Question};

/// What the allocators of all vendors give.
pub const ALLOCATION_ALIGNMENT: u64 = 256;
/// What nvcc declares for every `extern __shared__` array, whatever its type.
const DYNAMIC_SHARED_ALIGNMENT: u64 = 16;
/// Of the start of a block's shared memory, on which kernels for tensor cores rely.
const SHARED_WINDOW_ALIGNMENT: u64 = 128;

/// On NVIDIA's devices, dynamic shared memory comes after the arrays of fixed size.
pub(super) fn dynamic_shared_alignment(interface: &Interface) -> Option<u64> {
    let shared = interface.buffers.iter().filter(|buffer| buffer.space == Space::Shared && interface.launch.nvidia);
    let (fixed, dynamic): (Vec<_>, Vec<_>) = shared.partition(|buffer| buffer.size.is_some());
    (!dynamic.is_empty()).then_some(if fixed.is_empty() { SHARED_WINDOW_ALIGNMENT } else { DYNAMIC_SHARED_ALIGNMENT })
}

/// What the user says of an alias overrides what the input declares: that it is aligned, or overlaps nothing.
pub(super) fn with_aliases(mut kernel: Arc<Kernel>, assumed: &AssumedLaunch) -> Arc<Kernel> {
    for alias in assumed.placements() {
        let buffers = &mut Arc::make_mut(&mut kernel).interface.buffers;
        buffers[alias.buffer.index()].alignment = 1;
        buffers[alias.buffer.index()].restrict = false;
        buffers[alias.target.index()].restrict = false;
    }
    kernel
}

impl Engine {
    pub(super) fn suited_to(&self, question: &Question) -> &Self {
        let allocated = || self.allocated_kernel().map(|kernel| Box::new(self.with_kernel(Arc::new(kernel))));
        let variant = question.reads(Field::Alignment).then(|| self.allocated.get_or_init(allocated).as_deref());
        variant.flatten().unwrap_or(self)
    }

    /// `None` if it is the kernel itself.
    fn allocated_kernel(&self) -> Option<Kernel> {
        let interface = &self.kernel.interface;
        let start = |id: BufferId| match interface.buffer(id) {
            _ if self.launch.overlaps.root(id) != id => 1,
            _ if interface.is_parameter(id) => ALLOCATION_ALIGNMENT,
            buffer if buffer.space == Space::Shared && buffer.size.is_none() => {
                dynamic_shared_alignment(interface).unwrap_or(1)
            }
            _ => 1,
        };
        let mut allocated = interface.clone();
        allocated.buffers.iter_mut().zip(interface.buffer_ids()).for_each(|(buffer, id)| buffer.align_to(start(id)));
        (allocated != *interface).then(|| Kernel { interface: allocated, ..Kernel::clone(&self.kernel) })
    }
}
