//! Which pointers may be one and the same, though the host has loaded them apart.
//!
//! Its memory is not followed, so a pointer that is stored and loaded again looks like a new one.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::inputs::Dependences;
use crate::analysis::PointsTo;
use crate::ir::{Action, HostLog, Op, Space, Type, Value};
use crate::model::{Kernel, walk_instructions};

pub struct PointerCopies<'a> {
    function: &'a Kernel,
    loaded: FxHashSet<Value>,
    stores: Vec<StoredPointer>,
}

/// A store of something that was made of a pointer which is an input.
struct StoredPointer {
    root: Value,
    is_on_stack: bool,
}

impl<'a> PointerCopies<'a> {
    /// Of the model that still has its loads and stores.
    pub fn of(function: &'a Kernel) -> Self {
        let points_to = PointsTo::of(function);
        let is_log = |id: &_| HostLog::is_name(&function.interface.buffer(*id).name);
        let is_slot = |id: &_| function.interface.buffer(*id).space == Space::Private;
        let (mut loaded, mut inputs, mut values) = (FxHashSet::default(), FxHashSet::<Value>::default(), Vec::new());
        walk_instructions(&function.body, &mut |instruction| match &instruction.action {
            Action::Load(_) => loaded.extend(&instruction.results),
            Action::Compute(Op::Any, _) => inputs.extend(&instruction.results),
            Action::Store(access, stored) => {
                let buffers = points_to.at(access.pointer).buffers();
                let is_on_stack = buffers.is_some_and(|it| it.iter().all(is_slot));
                // An optimiser copies a pointer as an integer of its size, too.
                let wide = stored.iter().filter(|it| function.type_of(**it).bytes() == 8);
                let kept = wide.filter(|_| !buffers.is_some_and(|it| it.iter().any(is_log)));
                values.extend(kept.map(|value| (*value, is_on_stack)));
            }
            _ => {}
        });
        let dependences = Dependences::of(
            function,
            |action| matches!(action, Action::Compute(op, _) if !matches!(op, Op::Compare(_))),
        );
        let is_root =
            |it: &Value| function.type_of(*it) == Type::Pointer && (inputs.contains(it) || loaded.contains(it));
        let stores = values.into_iter().flat_map(|(value, is_on_stack)| {
            dependences
                .sources([value])
                .into_iter()
                .filter(is_root)
                .map(move |root| StoredPointer { root, is_on_stack })
        });
        Self { function, stores: stores.collect(), loaded }
    }

    /// Of two different roots: one was loaded, perhaps from the other's place or from where the host had put a copy.
    pub fn may_coincide(&self, a: Value, b: Value) -> bool {
        let place = |root: Value| self.function.values.get(root.index()).and_then(|it| it.origin.as_ref());
        // A field or a variable that has a name does not lie on the stack.
        let copies_for = |load: Value| {
            let reaches =
                move |it: &&StoredPointer| self.loaded.contains(&load) && !(it.is_on_stack && place(load).is_some());
            self.stores.iter().filter(reaches).map(|it| it.root)
        };
        let are_loaded = self.loaded.contains(&a) && self.loaded.contains(&b);
        let is_shared = |root| copies_for(a).contains(&root) && copies_for(b).contains(&root);
        copies_for(a).contains(&b)
            || copies_for(b).contains(&a)
            || are_loaded && place(a).zip(place(b)).is_none_or(|(a, b)| a == b)
            || self.stores.iter().map(|it| it.root).duplicates().any(is_shared)
    }
}
