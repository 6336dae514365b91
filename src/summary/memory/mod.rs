//! What a thread knows of memory: for each buffer, a version of its contents and the thread's own stores since.
//!
//! This file keeps that up to date. `loads` reads it, and `published` finds what other threads stored before a barrier.
//! `tickets` and `winners` have what atomics return, and `hindsight` what is known only once the whole kernel is seen.

mod hindsight;
mod loads;
mod published;
mod tickets;
mod versions;
mod winners;

use std::sync::Arc;

pub use hindsight::{Hindsight, LateFact};
use itertools::Itertools;
pub use loads::contents_symbol;
pub use versions::Versions;

use super::sync::{self, Forgets};
use super::values::{ResolvedAccess, Valuation, Word};
use crate::analysis::Effects;
use crate::ir::{Access, Barrier, BufferId, Label, Members, Part, Scope, Space, SyncKind, Type, Value};
use crate::term::{Role, Serial, Term};

const MOST_STORES: usize = 96;
/// The version of every buffer when the kernel starts.
const FIRST_VERSION: Serial = Serial::new(0);

/// For each buffer that is both written and consulted.
#[derive(Clone, PartialEq)]
pub struct MemoryState(Vec<TrackedBuffer>);

#[derive(Clone, PartialEq)]
struct TrackedBuffer {
    id: BufferId,
    contents: Arc<Contents>,
    /// The contents at the start of the *era*: the kernel's start or a barrier of the whole block, since which only
    /// atomics have written the buffer. `None` from a plain store until the next such barrier.
    era: Option<Arc<Contents>>,
}

#[derive(Clone)]
struct Contents {
    /// Names the point of the program at which they were last unknown.
    version: Serial,
    /// The iterations at that point.
    counters: Vec<Term>,
    /// If that point is a barrier: the threads that it waits for, and the contents as each of them got there.
    before_barrier: Option<(Scope, Arc<Contents>)>,
    /// Oldest first.
    stores: Vec<Stored>,
}

/// A version says what came before it.
impl PartialEq for Contents {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version && self.stores == other.stores
    }
}

impl Eq for Contents {}

#[derive(Clone, PartialEq)]
struct Stored {
    condition: Term,
    offset: Term,
    size: Term,
    bytes: StoredBytes,
    is_pointer: bool,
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
        Arc::new(Self { version: FIRST_VERSION, counters: Vec::new(), before_barrier: None, stores: Vec::new() })
    }

    fn unknown(values: &mut Valuation) -> Self {
        let counters = values.counters().to_vec();
        Self { version: values.new_version(), counters, before_barrier: None, stores: Vec::new() }
    }

    fn has_published_addresses(&self) -> bool {
        let is_address = |it: &Stored| matches!(&it.bytes, StoredBytes::Word(word) if word.term.mentions(Role::Base));
        let mut earlier = std::iter::successors(self.before_barrier.as_ref(), |(_, it)| it.before_barrier.as_ref());
        earlier.any(|(_, contents)| contents.stores.iter().any(is_address))
    }

    fn with_stores(&self, stores: Vec<Stored>) -> Arc<Self> {
        let before_barrier = self.before_barrier.clone();
        Arc::new(Self { version: self.version, counters: self.counters.clone(), before_barrier, stores })
    }
}

impl TrackedBuffer {
    fn forget(&mut self, values: &mut Valuation) {
        self.contents = Arc::new(Contents::unknown(values));
    }

    /// A buffer that only atomics write has one era.
    fn end_era(&mut self, values: &Valuation) {
        self.era.take_if(|_| values.analysis().effects.whole.overwrites.includes(self.id));
    }

    /// Whether all that can write it, and be ordered with this thread by a barrier of its block, is in its contents.
    fn is_written_in_sight(&self, values: &Valuation) -> bool {
        let is_aliased = values.launch().overlaps.meets(values.interface(), self.id, |_| true);
        !is_aliased && !values.analysis().uses.has_remote_accesses
    }
}

impl MemoryState {
    pub fn new(values: &Valuation) -> Self {
        let analysis = values.analysis();
        let is_tracked = |id: &BufferId| analysis.is_written(*id) && analysis.relevance.consulted.includes(*id);
        let at_start = |id| TrackedBuffer { id, contents: Contents::first(), era: Some(Contents::first()) };
        Self(values.interface().buffer_ids().filter(is_tracked).map(at_start).collect())
    }

    fn of(&self, buffer: BufferId) -> Option<&TrackedBuffer> {
        self.0.iter().find(|tracked| tracked.id == buffer)
    }

    /// Forgets what code with these effects may change, itself or by letting the stores of others in.
    ///
    /// A barrier of the whole block lets in nothing if the thread has no stores, since no other thread then has any.
    pub fn forget(&mut self, values: &mut Valuation, effects: &Effects) {
        let interface = values.interface();
        let admits_others = sync::forgets(&effects.synchronisation) == Forgets::AllButPrivate;
        for buffer in &mut self.0 {
            let is_quiet =
                !effects.has_other_barriers && buffer.contents.stores.is_empty() && buffer.is_written_in_sight(values);
            if effects.writes.includes(buffer.id)
                || admits_others && !is_quiet && interface.buffer(buffer.id).space != Space::Private
                || values.launch().overlaps.meets(interface, buffer.id, |other| effects.writes.includes(other))
            {
                buffer.forget(values);
            }
            if effects.overwrites.includes(buffer.id) || effects.has_other_barriers {
                buffer.end_era(values);
            }
        }
    }

    /// The same for a loop or a block, but it presumes that the pointers in private memory stay as they are.
    pub fn forget_in(&mut self, values: &mut Valuation, effects: &Effects, region: Label) {
        let before = self.clone();
        self.forget(values, effects);
        for (new, old) in self.0.iter_mut().zip(before.0) {
            let is_private = values.interface().buffer(old.id).space == Space::Private;
            if is_private && values.hindsight.keeps_pointers && new.contents.version != old.contents.version {
                let pointers = intact_pointers(&old.contents.stores, values);
                pointers.iter().for_each(|it| values.hindsight.presume_kept(region, old.id, &it.offset, &it.size));
                new.contents = new.contents.with_stores(pointers);
            }
        }
    }

    /// `is_whole_block` says that every thread of the block gets to it, if one does.
    ///
    /// Claim: a buffer with no stores since its version began keeps that version. `stores` lists those of all ways to
    /// here, each under its condition, so it is empty in all threads or in none. Side conditions: the barriers converge,
    /// and the buffer `is_written_in_sight`.
    pub fn pass_barrier(&mut self, values: &mut Valuation, barrier: &Barrier, is_whole_block: bool) {
        let has_all_lanes = match barrier.members {
            Members::Lanes(mask) => values.has_all_lanes(mask),
            members => members == Members::All,
        };
        let is_for_whole_warp =
            barrier.scope == Scope::Warp && barrier.part == Part::Whole && has_all_lanes && is_whole_block;
        if !barrier.is_for_whole_block() && !is_for_whole_warp {
            return self.forget(values, &Effects::synchronising(SyncKind::Barrier));
        }
        for buffer in &mut self.0 {
            let space = values.interface().buffer(buffer.id).space;
            let is_in_sight = buffer.is_written_in_sight(values);
            let is_fenced = is_in_sight && barrier.spaces.covers(space) && !values.launch().allows_exits;
            if space == Space::Private {
                continue;
            }
            if !(is_in_sight && buffer.contents.stores.is_empty()) {
                let before_barrier = is_fenced.then(|| (barrier.scope, buffer.contents.clone()));
                buffer.contents = Arc::new(Contents { before_barrier, ..Contents::unknown(values) });
            }
            if is_fenced && barrier.scope == Scope::Block {
                buffer.era.get_or_insert_with(|| buffer.contents.clone());
            }
        }
    }

    /// From the memory on each way into a join, where exactly one of the tests holds.
    pub fn join(values: &mut Valuation, tests: &[Term], ways: &[&Self]) -> Self {
        let mut joined = ways[0].clone();
        for (index, TrackedBuffer { contents, era, .. }) in joined.0.iter_mut().enumerate() {
            era.take_if(|_| !ways.iter().map(|memory| &memory.0[index].era).all_equal());
            let all = ways.iter().map(|memory| &memory.0[index].contents).collect_vec();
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
            *contents = if is_kept {
                contents.with_stores(stores)
            } else {
                let mut of_each = all.iter().map(|other| intact_pointers(&other.stores, values));
                let first = of_each.next().unwrap_or_default();
                let everywhere =
                    of_each.fold(first, |all, own| all.into_iter().filter(|it| own.contains(it)).collect());
                Contents::unknown(values).with_stores(everywhere)
            };
        }
        joined
    }

    pub fn store(&mut self, values: &mut Valuation, access: &Access, resolved: &ResolvedAccess, stored: &[Value]) {
        let is_plain = access.atomic.is_none() && access.made_by == Scope::Thread;
        let mut start = 0;
        for &value in stored {
            let ty = values.kernel().type_of(value);
            let size = i128::from(ty.bytes());
            let is_known = is_plain && values.needs(value);
            let bytes = if is_known { StoredBytes::Word(values.word(value)) } else { StoredBytes::Unknown };
            let part = Stored::whole(start.into(), size.into(), bytes);
            self.write(values, access, resolved, &Stored { is_pointer: is_known && ty == Type::Pointer, ..part });
            start += size;
        }
    }

    /// Notes that the whole of an access now holds these bytes.
    pub fn overwrite(
        &mut self,
        values: &mut Valuation,
        access: &Access,
        resolved: &ResolvedAccess,
        bytes: StoredBytes,
    ) {
        self.write(values, access, resolved, &Stored::whole(0.into(), resolved.footprint.size(), bytes));
    }

    /// The offset of `part` counts from the start of the access.
    fn write(&mut self, values: &mut Valuation, access: &Access, resolved: &ResolvedAccess, part: &Stored) {
        let interface = values.interface();
        let launch = values.launch();
        for (place, index) in resolved.places.iter().cartesian_product(0..self.0.len()) {
            let buffer = &mut self.0[index];
            let is_own = place.buffer == Some(buffer.id) && place.rank.is_none();
            let may_share = |other| other == buffer.id || launch.overlaps.may_share(interface, other, buffer.id);
            if !place.buffer.is_none_or(may_share) {
                continue;
            }
            if access.atomic.is_none() {
                buffer.era = None;
            }
            if !is_own || buffer.contents.stores.len() >= MOST_STORES {
                buffer.forget(values);
            }
            if is_own {
                let condition = resolved.active.test.and(&place.condition);
                let offset = &place.offset + &part.offset;
                let stores = &mut Arc::make_mut(&mut buffer.contents).stores;
                stores.retain(|old| !(condition.is_true() && old.offset == offset && old.size == part.size));
                stores.push(Stored { condition, offset, ..part.clone() });
            }
        }
    }

    /// After an `each` of `count` elements, which started from `before`: the store of one element stands for all.
    pub fn spread_stores(&mut self, values: &mut Valuation, before: &Self, element: &Term, count: &Term) {
        for (new, old) in self.0.iter_mut().map(|it| &mut it.contents).zip(before.0.iter().map(|it| &it.contents)) {
            if !Arc::ptr_eq(old, new) {
                *new = spread(old, new, element, count).unwrap_or_else(|| Arc::new(Contents::unknown(values)));
            }
        }
    }
}

impl Stored {
    fn whole(offset: Term, size: Term, bytes: StoredBytes) -> Self {
        Self { condition: Term::truth(true), offset, size, bytes, is_pointer: false }
    }

    /// That it touches one of so many bytes at the offset.
    fn meets(&self, offset: &Term, bytes: i128, values: &Valuation) -> Term {
        let start = offset - &self.offset;
        let gaps = [&start + (bytes - 1), &self.size - &start - 1];
        Term::all(gaps.map(|gap| gap.non_negative_within(values.bounds()))).and(&self.condition)
    }
}

/// The pointers that are sure to be at a fixed place.
fn intact_pointers(stores: &[Stored], values: &Valuation) -> Vec<Stored> {
    let is_intact = |(at, stored): &(usize, &Stored)| {
        let is_fixed = stored.is_pointer && stored.condition.is_true() && stored.offset.constant().is_some();
        let bytes = Type::Pointer.bytes().into();
        is_fixed && stores[at + 1..].iter().all(|later| later.meets(&stored.offset, bytes, values).is_false())
    };
    stores.iter().enumerate().filter(is_intact).map(|(_, stored)| stored.clone()).collect()
}

/// `None` unless `new` adds just one store to `old`, and those of all elements lie side by side.
fn spread(old: &Contents, new: &Contents, element: &Term, count: &Term) -> Option<Arc<Contents>> {
    let (Stored { condition, offset, size, bytes: StoredBytes::Word(word), .. }, rest) = new.stores.split_last()?
    else {
        return None;
    };
    let start = offset - element * size;
    let is_dense = !condition.contains(element) && !start.contains(element);
    let bytes = StoredBytes::Elements(element.clone(), word.clone());
    let all = Stored { condition: condition.clone(), ..Stored::whole(start, count * size, bytes) };
    (is_dense && new.version == old.version && rest == old.stores).then(|| old.with_stores([rest, &[all]].concat()))
}
