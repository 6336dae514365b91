//! Which pointers may be one and the same, though the host has loaded them apart.
//!
//! Its memory is not followed, so a pointer that is stored and loaded again looks like a new one.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::Dependences;
use crate::analysis::PointsTo;
use crate::ir::{Action, BufferId, HostLog, Instruction, Op, Space, Type, Value};
use crate::model::{Kernel, Statement, walk};

pub struct PointerCopies<'a> {
    function: &'a Kernel,
    /// Each with the position of its load.
    loaded: FxHashMap<Value, usize>,
    stores: Vec<StoredPointer>,
}

/// A write that may put a pointer into memory.
struct StoredPointer {
    /// The allocation that it is made of. `None` for any other, which may be anything that the host can load.
    allocation: Option<Value>,
    is_on_stack: bool,
    /// No load before this position can follow it.
    since: usize,
}

impl<'a> PointerCopies<'a> {
    /// Of the model that still has its loads and stores.
    pub fn of(function: &'a Kernel) -> Self {
        let points_to = PointsTo::of(function);
        let mut loaded = FxHashMap::default();
        let mut inputs = FxHashSet::<Value>::default();
        let mut writes = Vec::new();
        let mut allocated = Vec::new();
        let mut numbers = FxHashSet::default();
        let is_private = |id: &BufferId| function.interface.buffer(*id).space == Space::Private;
        let mut position = 0;
        let mut outermost_loop = 0..0;
        walk(&function.body, &mut |statement| {
            position += 1;
            if let (Statement::Loop(repeat), false) = (statement, outermost_loop.contains(&position)) {
                outermost_loop = position..position + 1;
                walk(&repeat.body, &mut |_| outermost_loop.end += 1);
            }
            let Statement::Do(Instruction { action, results, .. }) = statement else { return };
            let since = if outermost_loop.contains(&position) { outermost_loop.start } else { position };
            let stored = match action {
                Action::Store(_, values) => Some(values),
                Action::Compute(Op::Constant(_), _) => return numbers.extend(results.iter().copied()),
                Action::Compute(op, _) => {
                    return inputs.extend(results.iter().filter(|_| matches!(op, Op::Any | Op::Unset)));
                }
                Action::Transfer(copy) if copy.from.is_none() => return,
                _ => None,
            };
            loaded.extend(results.iter().map(|result| (*result, position)));
            for (access, _) in action.accesses().into_iter().filter(|(_, writes)| *writes) {
                let buffers = points_to.at(access.pointer).buffers().unwrap_or_default();
                let buffers = buffers.iter().map(|id| function.interface.buffer(*id)).collect_vec();
                match buffers.iter().find(|it| HostLog::is_name(&it.name)) {
                    Some(log) if log.name == HostLog::Allocations.buffer_name() => {
                        allocated.extend(stored.map(|it| it[1]))
                    }
                    Some(_) => {}
                    None => writes.push((
                        stored.cloned(),
                        !buffers.is_empty() && buffers.iter().all(|it| it.space == Space::Private),
                        since,
                    )),
                }
            }
        });
        let dependences = Dependences::of(
            function,
            |action| matches!(action, Action::Compute(op, _) if !matches!(op, Op::Compare(_))),
        );
        let allocations = dependences.sources(allocated);
        let is_root =
            |it: &Value| function.type_of(*it) == Type::Pointer && (inputs.contains(it) || loaded.contains_key(it));
        let mut stores = Vec::new();
        for (values, is_on_stack, since) in writes {
            let wide = values.iter().flatten().copied().filter(|it| function.type_of(*it).bytes() == 8).collect_vec();
            let may_be_address = |value: &Value| {
                let sources = dependences.sources([*value]);
                let is_local =
                    points_to.at(*value).buffers().is_some_and(|all| !all.is_empty() && all.iter().all(is_private));
                let is_allocated = sources.iter().any(|it| is_root(it) && allocations.contains(it));
                // An integer of a pointer's size may be one, but hardly among the locals that an optimiser has left in memory.
                let is_wide_enough = function.type_of(*value) == Type::Pointer || !is_on_stack;
                loaded.contains_key(value) || is_wide_enough && !(is_local || is_allocated || numbers.contains(value))
            };
            let is_copy = values.is_none() || wide.iter().any(may_be_address);
            let roots = dependences.sources(wide).into_iter().filter(is_root);
            let made_of = roots.map(|root| allocations.contains(&root).then_some(root)).chain(is_copy.then_some(None));
            stores.extend(made_of.map(|allocation| StoredPointer { allocation, is_on_stack, since }));
        }
        Self { function, stores, loaded }
    }

    /// Of two different roots: one was loaded, perhaps from the other's place or from where the host had put a copy.
    pub fn may_coincide(&self, a: Value, b: Value) -> bool {
        let place = |root: Value| self.function.values.get(root.index()).and_then(|it| it.origin.as_ref());
        // A field or a variable that has a name does not lie on the stack.
        let copies_for = |load: Value| {
            let reaches = move |it: &&StoredPointer| {
                self.loaded.get(&load).is_some_and(|at| it.since < *at) && !(it.is_on_stack && place(load).is_some())
            };
            self.stores.iter().filter(reaches).map(|it| it.allocation)
        };
        let may_be = |load: Value, other: Value| copies_for(load).any(|it| it.is_none_or(|it| it == other));
        let are_loaded = self.loaded.contains_key(&a) && self.loaded.contains_key(&b);
        let is_shared = |allocation| copies_for(a).contains(&allocation) && copies_for(b).contains(&allocation);
        may_be(a, b)
            || may_be(b, a)
            || are_loaded && place(a).zip(place(b)).is_none_or(|(a, b)| a == b)
            || self.stores.iter().map(|it| it.allocation).duplicates().any(is_shared)
    }
}
