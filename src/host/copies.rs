//! Which pointers may be one and the same, though the host has loaded them apart.
//!
//! Its memory is not followed, so a pointer that is stored and loaded again looks like a new one.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::sources;
use crate::analysis::PointsTo;
use crate::ir::{Action, HostLog, Op, Type, Value};
use crate::model::{Kernel, walk_instructions};

pub struct PointerCopies<'a> {
    function: &'a Kernel,
    loaded: FxHashSet<Value>,
    /// For each pointer that is an input, how many stores put something that was made of it into memory.
    stored: FxHashMap<Value, usize>,
}

impl<'a> PointerCopies<'a> {
    /// Of the model that still has its loads and stores.
    pub fn of(function: &'a Kernel) -> Self {
        let points_to = PointsTo::of(function);
        let prefix = HostLog::Launches("").buffer_name();
        let logs = [HostLog::Allocations, HostLog::Outputs, HostLog::Unfollowed].map(HostLog::buffer_name);
        let is_log = |id: &_| {
            let name = &function.interface.buffer(*id).name;
            logs.contains(name) || name.starts_with(&prefix)
        };
        let (mut loaded, mut inputs, mut values) = (FxHashSet::default(), FxHashSet::<Value>::default(), Vec::new());
        walk_instructions(&function.body, &mut |instruction| match &instruction.action {
            Action::Load(_) => loaded.extend(&instruction.results),
            Action::Compute(Op::Any, _) => inputs.extend(&instruction.results),
            Action::Store(access, stored)
                if !points_to.at(access.pointer).buffers().is_some_and(|it| it.iter().any(is_log)) =>
            {
                values.extend(stored.iter().copied().filter(|it| function.type_of(*it) == Type::Pointer));
            }
            _ => {}
        });
        let roots = values
            .into_iter()
            .flat_map(|value| sources(function, [value], |action| matches!(action, Action::Compute(..))));
        let roots =
            roots.filter(|it| function.type_of(*it) == Type::Pointer && (inputs.contains(it) || loaded.contains(it)));
        Self { function, stored: roots.counts().into_iter().collect(), loaded }
    }

    fn is_loaded(&self, root: Value) -> bool {
        self.loaded.contains(&root)
    }

    /// Of two different roots: one was loaded, perhaps from the other's place or from where the host had put a copy.
    pub fn may_coincide(&self, a: Value, b: Value) -> bool {
        let place = |root: Value| self.function.values.get(root.index()).and_then(|it| it.origin.as_ref());
        match (self.is_loaded(a), self.is_loaded(b)) {
            (false, false) => false,
            (true, false) => self.stored.contains_key(&b),
            (false, true) => self.stored.contains_key(&a),
            (true, true) => {
                place(a).zip(place(b)).is_none_or(|(a, b)| a == b)
                    || self.stored.iter().any(|(root, count)| *count > 1 || [a, b].contains(root))
            }
        }
    }
}
