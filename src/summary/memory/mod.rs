//! What a thread knows of memory: for each buffer, a version of its contents and the thread's own stores since.
//!
//! This file keeps that up to date. `loads` reads it, and `tickets` has what atomic counters return.

mod loads;
mod tickets;

use std::sync::Arc;

use itertools::Itertools;

use super::sync::{self, Forgets};
use super::values::{ResolvedAccess, Valuation, Word};
use crate::analysis::Effects;
use crate::ir::{Access, BufferId, Scope, Space, Value};
use crate::term::{Serial, Term};

const MOST_STORES: usize = 96;
/// The version of every buffer when the kernel starts.
const FIRST_VERSION: Serial = Serial::new(0);

/// The contents of each buffer that is both written and consulted.
#[derive(Clone)]
pub struct MemoryState(Vec<(BufferId, Arc<Contents>)>);

#[derive(Clone, PartialEq)]
struct Contents {
    /// Names the point of the program at which they were last unknown.
    version: Serial,
    /// The iterations at that point.
    counters: Vec<Term>,
    /// Oldest first.
    stores: Vec<Stored>,
}

#[derive(Clone, PartialEq)]
struct Stored {
    condition: Term,
    offset: Term,
    size: Term,
    bytes: StoredBytes,
}

#[derive(Clone, PartialEq)]
pub enum StoredBytes {
    Unknown,
    Word(Word),
    /// One word for each value of this index, side by side.
    Elements(Term, Word),
    Fill(Word),
    /// From this offset on in a buffer that nothing writes.
    Copy(BufferId, Term),
}

impl Contents {
    fn first() -> Arc<Self> {
        Arc::new(Self { version: FIRST_VERSION, counters: Vec::new(), stores: Vec::new() })
    }

    fn unknown(values: &mut Valuation) -> Arc<Self> {
        Arc::new(Self { version: values.serial(), counters: values.counters().to_vec(), stores: Vec::new() })
    }

    fn with_stores(&self, stores: Vec<Stored>) -> Arc<Self> {
        Arc::new(Self { version: self.version, counters: self.counters.clone(), stores })
    }
}

impl MemoryState {
    pub fn new(values: &Valuation) -> Self {
        let analysis = values.analysis();
        let is_tracked = |id: &BufferId| analysis.is_written(*id) && analysis.relevance.consulted.includes(*id);
        Self(values.interface().buffer_ids().filter(is_tracked).map(|buffer| (buffer, Contents::first())).collect())
    }

    fn of(&self, buffer: BufferId) -> Option<&Arc<Contents>> {
        self.0.iter().find(|(tracked, _)| *tracked == buffer).map(|(_, contents)| contents)
    }

    fn forget_where(&mut self, values: &mut Valuation, is_affected: impl Fn(BufferId, &Contents) -> bool) {
        for (_, contents) in self.0.iter_mut().filter(|(buffer, contents)| is_affected(*buffer, contents)) {
            *contents = Contents::unknown(values);
        }
    }

    /// Forgets what code with these effects may change, itself or by letting the stores of others in.
    pub fn forget(&mut self, values: &mut Valuation, effects: &Effects) {
        let interface = values.interface();
        let launch = values.launch();
        let admits_others = sync::forgets(&effects.synchronisation) == Forgets::AllButPrivate;
        self.forget_where(values, |buffer, _| {
            effects.writes.includes(buffer)
                || admits_others && interface.buffer(buffer).space != Space::Private
                || launch.overlaps.meets(interface, buffer, |other| effects.writes.includes(other))
        });
    }

    /// From the memory on each way into a join, where exactly one of the tests holds.
    pub fn join(values: &mut Valuation, tests: &[Term], ways: &[&Self]) -> Self {
        let mut joined = ways[0].clone();
        for (index, (_, contents)) in joined.0.iter_mut().enumerate() {
            let all = ways.iter().map(|memory| &memory.0[index].1).collect_vec();
            if all.iter().all(|other| Arc::ptr_eq(other, contents)) {
                continue;
            }
            let is_shared = |(at, stored): &(usize, &Stored)| all.iter().all(|it| it.stores.get(*at) == Some(stored));
            let shared = contents.stores.iter().enumerate().take_while(is_shared).count();
            let own = all.iter().zip(tests).flat_map(|(other, test)| {
                other.stores[shared..].iter().map(|it| Stored { condition: it.condition.and(test), ..it.clone() })
            });
            let stores = contents.stores[..shared].iter().cloned().chain(own).collect_vec();
            let is_kept = all.iter().map(|other| other.version).all_equal() && stores.len() <= MOST_STORES;
            *contents = if is_kept { contents.with_stores(stores) } else { Contents::unknown(values) };
        }
        joined
    }

    pub fn store(&mut self, values: &mut Valuation, access: &Access, resolved: &ResolvedAccess, stored: &[Value]) {
        let is_plain = access.atomic.is_none() && access.made_by == Scope::Thread;
        let mut start = 0;
        for &value in stored {
            let size = i128::from(values.kernel().type_of(value).bytes());
            let is_known = is_plain && values.needs(value);
            let bytes = if is_known { StoredBytes::Word(values.word(value)) } else { StoredBytes::Unknown };
            self.write(values, resolved, start, &size.into(), &bytes);
            start += size;
        }
    }

    /// Notes that the whole of an access now holds these bytes.
    pub fn overwrite(&mut self, values: &mut Valuation, resolved: &ResolvedAccess, bytes: &StoredBytes) {
        self.write(values, resolved, 0, &resolved.footprint.size(), bytes);
    }

    /// Notes that `size` bytes, from `start` bytes into the access on, are now these.
    fn write(
        &mut self,
        values: &mut Valuation,
        resolved: &ResolvedAccess,
        start: i128,
        size: &Term,
        bytes: &StoredBytes,
    ) {
        let interface = values.interface();
        let launch = values.launch();
        for place in &resolved.places {
            self.forget_where(values, |other, contents| match place.buffer {
                Some(buffer) if buffer == other => place.rank.is_some() || contents.stores.len() >= MOST_STORES,
                Some(buffer) => launch.overlaps.may_share(interface, buffer, other),
                None => true,
            });
            let tracked = self.0.iter_mut().find(|(buffer, _)| Some(*buffer) == place.buffer);
            if let Some((_, contents)) = tracked.filter(|_| place.rank.is_none()) {
                let condition = resolved.active.test.and(&place.condition);
                let offset = &place.offset + start;
                let stores = &mut Arc::make_mut(contents).stores;
                stores.retain(|old| !(condition.is_true() && old.offset == offset && old.size == *size));
                stores.push(Stored { condition, offset, size: size.clone(), bytes: bytes.clone() });
            }
        }
    }

    /// After an `each` of `count` elements, which started from `before`: the store of one element stands for all.
    pub fn spread_stores(&mut self, values: &mut Valuation, before: &Self, element: &Term, count: &Term) {
        for ((_, new), (_, old)) in self.0.iter_mut().zip(&before.0) {
            if !Arc::ptr_eq(old, new) {
                *new = spread(old, new, element, count).unwrap_or_else(|| Contents::unknown(values));
            }
        }
    }
}

/// `None` unless `new` adds just one store to `old`, and those of all elements lie side by side.
fn spread(old: &Contents, new: &Contents, element: &Term, count: &Term) -> Option<Arc<Contents>> {
    let (Stored { condition, offset, size, bytes: StoredBytes::Word(word) }, rest) = new.stores.split_last()? else {
        return None;
    };
    let start = offset - element * size;
    let is_dense = !condition.contains(element) && !start.contains(element);
    let bytes = StoredBytes::Elements(element.clone(), word.clone());
    let all = Stored { condition: condition.clone(), offset: start, size: count * size, bytes };
    (is_dense && new.version == old.version && rest == old.stores).then(|| old.with_stores([rest, &[all]].concat()))
}
