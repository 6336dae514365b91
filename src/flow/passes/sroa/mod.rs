//! Scalar replacement of aggregates: turns stack slots into variables, where every access is at a known offset and the
//! address goes nowhere else.
//!
//! [`plan`] finds those slots and cuts each into pieces that no access divides. [`promote`] makes each piece a variable.

mod mirror;
mod pieces;
mod rewrite;
mod uses;

use std::collections::BTreeMap;

pub use mirror::mirror;
pub use rewrite::promote;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::flow::Graph;
use crate::ir::{Buffer, BufferId, Interface, ParameterKind, Space, Type, Value};

/// A byte of a stack slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct SlotPlace {
    slot: BufferId,
    offset: u64,
}

impl SlotPlace {
    fn after(self, bytes: u64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// The places that an address may be: several, after a select or a join.
type Places = SmallVec<[SlotPlace; 1]>;

pub struct SplitPlan {
    /// The addresses of the slots to promote.
    addresses: FxHashMap<Value, Places>,
    /// Where each piece starts, and its type.
    pieces: BTreeMap<SlotPlace, Type>,
    constants: FxHashMap<Value, u64>,
}

/// `None` if no slot can be promoted.
pub fn plan(graph: &mut Graph) -> Option<SplitPlan> {
    let uses = uses::SlotUses::of(graph);
    let pieces = pieces::cut(&uses);
    (!uses.addresses.is_empty()).then_some(SplitPlan { addresses: uses.addresses, pieces, constants: uses.constants })
}

/// By buffer: its size, if it is a stack slot.
fn slot_sizes(interface: &Interface) -> Vec<Option<u64>> {
    let size = |it: &Buffer| it.size.filter(|_| it.space == Space::Private && it.contents.is_none());
    let mut sizes: Vec<_> = interface.buffers.iter().map(size).collect();
    for parameter in &interface.parameters {
        if let ParameterKind::Buffer(buffer) = parameter.kind {
            sizes[buffer.index()] = None;
        }
    }
    sizes
}
