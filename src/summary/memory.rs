//! What loads return.
//!
//! Memory that nothing writes is a function of the offset. So is other memory from any point of the program up
//! to the next barrier, apart from the thread's own stores: a store by another thread would be a race.

use std::sync::Arc;

use itertools::Itertools;

use super::address::Place;
use super::effects::Located;
use super::event::repeated;
use super::plan::{Plan, Region};
use super::symbols::initial_contents;
use super::walk::Walker;
use super::word::Word;
use super::{Loads, Meaning};
use crate::ir::{Access, BufferId, Scope, Space, Value, sign_extend};
use crate::model::Kernel;
use crate::term::{Bounds, Interval, Rewriter, Role, Symbol, Term};

const MOST_STORES: usize = 96;
/// The most stores that one load is compared with, and the most entries of a table that are spelt out.
const MOST_CASES: usize = 64;

/// For each buffer that is both written and consulted, its contents.
#[derive(Clone)]
pub struct Memory(Vec<(BufferId, Arc<Contents>)>);

#[derive(Clone, Default, PartialEq)]
struct Contents {
    /// Names the point of the program at which they were last unknown. 0 is the kernel's start.
    epoch: u64,
    counters: Vec<Term>,
    /// The thread's own stores since then, oldest first.
    stores: Vec<Stored>,
}

#[derive(Clone, PartialEq)]
struct Stored {
    condition: Term,
    offset: Term,
    size: Term,
    source: Source,
}

#[derive(Clone, PartialEq)]
pub enum Source {
    Unknown,
    Word(Word),
    /// One word for each value of this index, side by side.
    Elements(Term, Word),
    Fill(Word),
    /// From this offset on in a buffer that nothing writes.
    Copy(BufferId, Term),
}

impl Memory {
    pub fn new(kernel: &Kernel, plan: &Plan) -> Self {
        let buffers =
            kernel.interface.buffer_ids().filter(|id| plan.written[id.index()] && plan.consulted.includes(*id));
        Self(buffers.map(|buffer| (buffer, Arc::default())).collect())
    }

    fn of(&self, buffer: BufferId) -> Option<&Arc<Contents>> {
        self.0.iter().find(|(tracked, _)| *tracked == buffer).map(|(_, contents)| contents)
    }
}

impl Walker<'_> {
    fn unknown_contents(&mut self) -> Arc<Contents> {
        Arc::new(Contents { epoch: self.fresh_id(), counters: self.counters.clone(), stores: Vec::new() })
    }

    fn forget_where(&mut self, is_affected: impl Fn(&Self, BufferId) -> bool) {
        for index in 0..self.state.memory.0.len() {
            if is_affected(self, self.state.memory.0[index].0) {
                self.state.memory.0[index].1 = self.unknown_contents();
            }
        }
    }

    fn may_overlap(&self, buffer: BufferId) -> bool {
        self.launch.aliases(&self.kernel.interface, buffer)
    }

    /// Forgets what running through the region may change.
    pub fn forget(&mut self, region: &Region) {
        let writes_alias =
            self.kernel.interface.buffer_ids().any(|id| self.may_overlap(id) && region.writes.includes(id));
        self.forget_where(|walker, buffer| {
            let is_visible = walker.kernel.interface.buffer(buffer).space != Space::Private;
            region.writes.includes(buffer)
                || region.has_barriers && is_visible
                || writes_alias && walker.may_overlap(buffer)
        });
    }

    /// The point from which the buffer's contents are tracked, with the iterations there.
    pub fn epoch(&self, buffer: BufferId) -> Option<(u64, &[Term])> {
        self.state.memory.of(buffer).map(|contents| (contents.epoch, &contents.counters[..]))
    }

    /// Whether the thread may have written the buffer since that point.
    pub fn has_stored(&self, buffer: BufferId) -> bool {
        self.state.memory.of(buffer).is_none_or(|contents| !contents.stores.is_empty())
    }

    pub fn merge_memory(&mut self, tests: &[Term], memories: &[&Memory]) -> Memory {
        let mut merged = memories[0].clone();
        for (index, (_, contents)) in merged.0.iter_mut().enumerate() {
            let all = memories.iter().map(|memory| &memory.0[index].1).collect_vec();
            if all.iter().all(|other| Arc::ptr_eq(other, contents)) {
                continue;
            }
            let is_shared =
                |(at, stored): &(usize, &Stored)| all.iter().all(|other| other.stores.get(*at) == Some(stored));
            let shared = contents.stores.iter().enumerate().take_while(is_shared).count();
            let own = all.iter().zip(tests).flat_map(|(other, test)| {
                other.stores[shared..]
                    .iter()
                    .map(|stored| Stored { condition: stored.condition.and(test), ..stored.clone() })
            });
            let stores = contents.stores[..shared].iter().cloned().chain(own).collect_vec();
            *contents = match all.iter().map(|other| other.epoch).all_equal() && stores.len() <= MOST_STORES {
                true => Arc::new(Contents { stores, ..Contents::clone(contents) }),
                false => self.unknown_contents(),
            };
        }
        merged
    }

    pub fn store(&mut self, access: &Access, located: &Located, values: &[Value]) {
        let mut start = 0;
        for value in values {
            let (size, is_plain) = (
                i128::from(self.kernel.type_of(*value).bytes()),
                access.atomic.is_none() && access.made_by == Scope::Thread,
            );
            let source =
                if is_plain && self.plan.needs(*value) { Source::Word(self.word(*value)) } else { Source::Unknown };
            self.overwrite(located, start, &size.into(), &source);
            start += size;
        }
    }

    /// Notes that `size` bytes, from `start` bytes into the access on, now come from `source`.
    pub fn overwrite(&mut self, located: &Located, start: i128, size: &Term, source: &Source) {
        for place in &located.places {
            let is_other = |walker: &Self, other: BufferId| match place.buffer {
                Some(buffer) if buffer == other => {
                    place.rank.is_some()
                        || walker.state.memory.of(other).is_some_and(|it| it.stores.len() >= MOST_STORES)
                }
                Some(buffer) => walker.may_overlap(buffer) && walker.may_overlap(other),
                None => true,
            };
            self.forget_where(is_other);
            let tracked = self.state.memory.0.iter_mut().find(|(buffer, _)| Some(*buffer) == place.buffer);
            if let Some((_, contents)) = tracked.filter(|_| place.rank.is_none()) {
                let (condition, offset) = (located.is_active.and(&place.condition), &place.offset + start);
                let stores = &mut Arc::make_mut(contents).stores;
                stores.retain(|old| !(condition.is_true() && old.offset == offset && old.size == *size));
                stores.push(Stored { condition, offset, size: size.clone(), source: source.clone() });
            }
        }
    }

    /// After an `each`: the store of one element stands for those of all.
    pub fn spread_stores(&mut self, before: &Memory, index: &Term, count: &Term) {
        for (at, (_, old)) in before.0.iter().enumerate() {
            let new = self.state.memory.0[at].1.clone();
            let spread = || {
                let (Stored { condition, offset, size, source: Source::Word(word) }, rest) = new.stores.split_last()?
                else {
                    return None;
                };
                let start = offset - index * size;
                let is_simple = new.epoch == old.epoch
                    && rest == old.stores
                    && !condition.contains(index)
                    && !start.contains(index);
                let source = Source::Elements(index.clone(), word.clone());
                let all = Stored { condition: condition.clone(), offset: start, size: count * size, source };
                is_simple.then(|| Arc::new(Contents { stores: [rest, &[all]].concat(), ..Contents::clone(old) }))
            };
            if !Arc::ptr_eq(old, &new) {
                self.state.memory.0[at].1 = spread().unwrap_or_else(|| self.unknown_contents());
            }
        }
    }

    pub fn load(&mut self, access: &Access, located: &Located, results: &[Value]) {
        let mut start = 0;
        for &result in results {
            if self.plan.needs(result) {
                let unknown = self.arbitrary(result);
                let mut word: Option<Word> = None;
                for place in &located.places {
                    let place = Place { offset: &place.offset + start, ..place.clone() };
                    let found = self.read(access, located, &place, &unknown).unwrap_or_else(|| unknown.clone());
                    word = Some(word.map_or(found.clone(), |other| {
                        Word::select(&place.condition, &found, &other, &self.knowledge)
                    }));
                }
                let word = word.unwrap_or_else(|| unknown.clone());
                let word = Word::select(&located.is_active, &word.knowing(&located.facts), &unknown, &self.knowledge);
                let word = self.tamed(word);
                self.bind(result, word);
            }
            start += i128::from(self.kernel.type_of(result).bytes());
        }
    }

    fn read(&mut self, access: &Access, located: &Located, place: &Place, unknown: &Word) -> Option<Word> {
        let (id, bits) = (place.buffer.filter(|_| place.rank.is_none())?, unknown.bits);
        let (space, bytes) = (self.kernel.interface.buffer(id).space, u64::from(bits.div_ceil(8)));
        let is_written = self.plan.written[id.index()];
        if located.texel.is_some() {
            return None;
        }
        if !is_written && matches!(space, Space::Global | Space::Constant) {
            return Some(Word::new(bits, self.unchanged(id, bytes, &place.offset)));
        }
        let is_hopeful = self.options.loads == Loads::Initial;
        let is_own = space == Space::Private;
        let is_steady = self.options.loads == Loads::RaceFree && access.atomic.is_none();
        if !(is_hopeful || is_own || is_steady) || self.plan.copied_into.includes(id) {
            return None;
        }
        self.summary.leans_on_races |= !is_own;
        let contents = self.state.memory.of(id).cloned().or_else(|| (!is_written).then(Arc::default))?;
        let older = if self.kernel.interface.buffer(id).zeroed && (is_hopeful || contents.epoch == 0) {
            0.into()
        } else if is_hopeful || contents.epoch == 0 && space == Space::Global {
            initial_contents(id, bytes, &place.offset)
        } else {
            let role = if is_own { Role::Choice } else { Role::Function };
            let name = (1 << 63) | (contents.epoch & 0xffff_ffff) << 28 | (id.index() as u64 & 0xff_ffff) << 4 | bytes;
            let block = if space == Space::Shared { &self.launch.bid[..] } else { &[] };
            let operands = [std::slice::from_ref(&place.offset), &contents.counters, block].concat();
            Term::apply(Symbol::new(role, name, Interval::signed(8 * bytes as u32)), &operands)
        };
        self.explain(&older, || Meaning::Contents(id));
        self.forward(&contents.stores, &place.offset, Word::new(bits, older), unknown)
    }

    /// What a load gives after these stores, if it would have given `older` before them.
    fn forward(&mut self, stores: &[Stored], offset: &Term, older: Word, unknown: &Word) -> Option<Word> {
        let bytes = i128::from(older.bits.div_ceil(8));
        let mut cases = Vec::new();
        for stored in stores.iter().rev() {
            let start = offset - &stored.offset;
            let meets =
                [&start + (bytes - 1), &stored.size - &start - 1].map(|gap| gap.non_negative_within(&self.knowledge));
            let meets = Term::all(meets).and(&stored.condition);
            if !meets.is_false() {
                let (fits, word) =
                    self.part_of(stored, &start, older.bits).unwrap_or_else(|| (Term::truth(false), unknown.clone()));
                cases.push((meets.clone(), Word::select(&fits, &word, unknown, &self.knowledge)));
            }
            if meets.is_true() {
                break;
            }
        }
        let word = |older: Word, (meets, newer): &(Term, Word)| Word::select(meets, newer, &older, &self.knowledge);
        (cases.len() <= MOST_CASES).then(|| cases.iter().rev().fold(older, word))
    }

    /// The `bits` bits that lie `start` bytes into a store which they meet, and when that is what they are.
    fn part_of(&mut self, stored: &Stored, start: &Term, bits: u32) -> Option<(Term, Word)> {
        let bytes = bits.div_ceil(8);
        let (size, width) = (Term::from(i128::from(bytes)), u64::from(bytes));
        let is_aligned = start.modulo(&size).is_zero();
        let is_inside = start
            .non_negative_within(&self.knowledge)
            .and(&(&stored.size - start - &size).non_negative_within(&self.knowledge));
        Some(match &stored.source {
            Source::Word(word) if word.bits == bits => (is_aligned, word.clone()),
            Source::Word(word) if word.bits % 8 == 0 => {
                let part = word.term.div(&(start * 8).pow2());
                (is_inside, Word::new(bits, part).after([word]))
            }
            Source::Elements(index, word) if word.bits == bits => {
                let mut rewriter = Rewriter::of([(index.clone(), start.div(&size))]);
                (is_aligned, word.mapped(&mut |term| rewriter.apply(term)))
            }
            Source::Fill(byte) => (is_inside, Word::new(bits, repeated(&byte.term, width)).after([byte])),
            Source::Copy(buffer, from) => (is_inside, Word::new(bits, self.unchanged(*buffer, width, &(from + start)))),
            _ => return None,
        })
    }

    /// What a buffer that nothing writes holds.
    fn unchanged(&self, buffer: BufferId, bytes: u64, offset: &Term) -> Term {
        let outside = initial_contents(buffer, bytes, offset);
        let Some(table) = &self.kernel.interface.buffer(buffer).contents else { return outside };
        let (step, first) = if offset.content() == 0 {
            (1, 0)
        } else {
            (offset.content(), offset.offset().rem_euclid(offset.content()))
        };
        let inside = Interval::new(0, table.len() as i128 - i128::from(bytes));
        let indices = (self.knowledge.range(offset).meet(inside) + Interval::point(-first)).unscaled(step);
        let entry = |index: i128| {
            let entry = table[(first + index * step) as usize..][..bytes as usize].iter().rev();
            i128::from(sign_extend(entry.fold(0, |value, byte| value << 8 | u64::from(*byte)), 8 * bytes as u32))
        };
        let entries = (indices.low..=indices.high).map(entry).collect_vec();
        let Some((&low, &high)) = entries.iter().minmax().into_option() else { return outside };
        let found = if entries.len() <= MOST_CASES {
            look_up(&((offset - first).div(&step.into()) - indices.low), &entries)
        } else {
            // Its id says that it is the same function of the offset, within narrower bounds.
            let symbol = outside.symbol().map(|symbol| Symbol { range: Interval::new(low, high), ..symbol });
            symbol.map_or(outside.clone(), |symbol| Term::apply(symbol, outside.operands()))
        };
        offset.lies_in(inside, &self.knowledge).select(&found, &outside)
    }
}

/// `entries[index]`, by halving.
fn look_up(index: &Term, entries: &[i128]) -> Term {
    let stride = entries.get(1).map_or(0, |second| second - entries[0]);
    if entries.iter().tuple_windows().all(|(a, b)| b - a == stride) {
        return index * stride + entries[0];
    }
    let (low, high) = entries.split_at(entries.len() / 2);
    let beyond = index - low.len() as i128;
    beyond.non_negative().select(&look_up(&beyond, high), &look_up(index, low))
}
