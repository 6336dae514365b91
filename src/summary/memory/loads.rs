//! What loads return, by store-to-load forwarding over uninterpreted contents.
//!
//! Claim: memory that nothing writes is a function of the offset. So is other memory within one version, apart from the
//! thread's own stores. For a store by another thread that this load could see would not be ordered with it, since the
//! version ends at every synchronisation that gives order (`sync::Mechanism::forgets`), and so it would be a race.
//!
//! Side conditions for the second: `Lemma::for_memory`, unless the memory is private; the load is not atomic, nor
//! made by a warp, whose accesses are ordered with no synchronisation; and no asynchronous copy writes the buffer, since
//! a thread's own copy lands at no known time.

use itertools::Itertools;

use super::{Contents, FIRST_VERSION, MemoryState, Stored, StoredBytes, published};
use crate::ir::{Access, BufferId, Interface, Scope, Space, Value, sign_extend};
use crate::launch::{SymbolicLaunch, look_up, pieces_of};
use crate::summary::event::repeated;
use crate::summary::values::{DIVERGENT, ResolvedAccess, ResolvedAddress, Valuation, Word};
use crate::summary::{Lemma, Loads};
use crate::term::{Bounds, Interval, Quantity, Serial, Substitution, Symbol, SymbolName, Term};

/// The most stores that one load is compared with, and the most entries of a table that are spelt out.
const MOST_CASES: usize = 64;

impl MemoryState {
    /// Binds the results that are needed.
    pub fn load(&self, values: &mut Valuation, access: &Access, resolved: &ResolvedAccess, results: &[Value]) {
        let mut start = 0;
        for &result in results {
            if values.needs(result) {
                let word = self.load_scalar(values, access, resolved, start, &values.arbitrary(result));
                let word = values.abstract_if_large(word);
                values.bind(result, word);
            }
            start += i128::from(values.kernel().type_of(result).bytes());
        }
    }

    /// Of the scalar that lies `start` bytes into the access. It is `unknown` where nothing better is known.
    fn load_scalar(
        &self,
        values: &mut Valuation,
        access: &Access,
        resolved: &ResolvedAccess,
        start: i128,
        unknown: &Word,
    ) -> Word {
        let mut word: Option<Word> = None;
        for place in resolved.places.iter().filter(|_| resolved.footprint.texel().is_none()) {
            let place = ResolvedAddress { offset: &place.offset + start, ..place.clone() };
            let here = self.read(values, access, &place, unknown).unwrap_or_else(|| unknown.clone());
            word =
                Some(word.map_or(here.clone(), |other| Word::select(&place.condition, &here, &other, values.bounds())));
        }
        let used = resolved.active.fact.and(&resolved.active.defined);
        let word = word.unwrap_or_else(|| unknown.clone()).with_fact(&used);
        Word::select(&resolved.active.test, &word, unknown, values.bounds())
    }

    fn read(&self, values: &mut Valuation, access: &Access, place: &ResolvedAddress, unknown: &Word) -> Option<Word> {
        let id = place.buffer.filter(|_| place.rank.is_none())?;
        let space = values.interface().buffer(id).space;
        let bytes = u64::from(unknown.bits.div_ceil(8));
        let is_written = values.analysis().is_written(id);
        if !is_written && matches!(space, Space::Global | Space::Constant) {
            return Some(with_facts(values, unknown.bits, unchanged(values, id, bytes, &place.offset)));
        }
        let is_steady = match values.precision().loads {
            _ if space == Space::Private => true,
            Loads::Arbitrary => false,
            _ if space != Space::Shared && values.precision().hands_over => false,
            Loads::RaceFree | Loads::Traced => access.atomic.is_none() && access.made_by != Scope::Warp,
            Loads::Initial => true,
        };
        let is_traced = values.precision().loads == Loads::Traced;
        let is_copied_into = values.analysis().uses.copied_into.includes(id);
        if !is_steady || is_copied_into && !is_traced {
            return None;
        }
        if space != Space::Private {
            values.use_lemma(Lemma::for_memory(space));
        }
        let here = is_traced.then(|| {
            let now = Contents::unknown(values);
            of_version(values, id, &now, &place.offset, unknown.bits)
        });
        if is_copied_into {
            return here;
        }
        if let Some(count) = self.count(values, id, &place.offset, unknown.bits) {
            return Some(count);
        }
        let contents = self.of(id).map(|it| it.contents.clone()).or_else(|| (!is_written).then(Contents::first))?;
        // An address is resolved while the summary is being made, so its writer cannot wait either.
        let is_urgent = !place.offset.mentions(DIVERGENT) || contents.has_published_addresses();
        let is_published = values.precision().loads == Loads::RaceFree && is_urgent;
        let older = match is_published {
            true => published::as_published(values, id, &contents, &place.offset, unknown.bits),
            false => of_version(values, id, &contents, &place.offset, unknown.bits),
        };
        forward(values, &contents.stores, &place.offset, older, here.as_ref().unwrap_or(unknown)).or(here)
    }
}

/// The invariants of loops may need what is assumed of a value, so it goes along with that.
fn with_facts(values: &Valuation, bits: u32, loaded: Term) -> Word {
    let facts = values.launch().facts_about(&loaded);
    Word::new(bits, loaded).with_fact(&facts)
}

/// What one version of a buffer holds, whoever wrote it.
pub(super) fn of_version(values: &Valuation, id: BufferId, contents: &Contents, offset: &Term, bits: u32) -> Word {
    with_facts(values, bits, before_stores(values, id, contents, bits.div_ceil(8).into(), offset))
}

fn before_stores(values: &Valuation, id: BufferId, contents: &Contents, bytes: u64, offset: &Term) -> Term {
    let buffer = values.interface().buffer(id);
    let is_hopeful = values.precision().loads == Loads::Initial;
    let is_first = contents.version == FIRST_VERSION;
    if buffer.zeroed && (is_hopeful || is_first) {
        return 0.into();
    }
    if is_hopeful || is_first && buffer.space == Space::Global {
        return values.launch().initial_contents(id, bytes, offset);
    }
    contents_symbol(values.launch(), values.interface(), (id, contents.version), &contents.counters, bytes, offset)
}

/// So many bytes of a version of a buffer, in the iterations in which it began.
pub fn contents_symbol(
    launch: &SymbolicLaunch,
    interface: &Interface,
    (buffer, version): (BufferId, Serial),
    counters: &[Term],
    bytes: u64,
    offset: &Term,
) -> Term {
    let quantity = Quantity::Contents { buffer, version, bytes: bytes as u8 };
    let space = interface.buffer(buffer).space;
    let name = if space == Space::Private { SymbolName::Havoc(quantity) } else { SymbolName::Function(quantity) };
    let block = if space == Space::Shared { &launch.ids.bid[..] } else { &[] };
    let operands = [std::slice::from_ref(offset), counters, block].concat();
    Term::function(name, Interval::signed(8 * bytes as u32), &operands)
}

/// What a load gives after these stores, if it would have given `older` before them.
fn forward(values: &Valuation, stores: &[Stored], offset: &Term, older: Word, unknown: &Word) -> Option<Word> {
    let bytes = i128::from(older.bits.div_ceil(8));
    let mut cases = Vec::new();
    for stored in stores.iter().rev() {
        let start = offset - &stored.offset;
        let meets = stored.meets(offset, bytes, values);
        if !meets.is_false() {
            let (fits, word) =
                part_of(values, stored, &start, older.bits).unwrap_or_else(|| (Term::truth(false), unknown.clone()));
            cases.push((meets.clone(), Word::select(&fits, &word, unknown, values.bounds())));
        }
        if meets.is_true() {
            break;
        }
    }
    let word = |older: Word, (meets, newer): &(Term, Word)| Word::select(meets, newer, &older, values.bounds());
    (cases.len() <= MOST_CASES).then(|| cases.iter().rev().fold(older, word))
}

/// The `bits` bits that lie `start` bytes into a store which they meet, and when that is what they are.
pub(super) fn part_of(values: &Valuation, stored: &Stored, start: &Term, bits: u32) -> Option<(Term, Word)> {
    let bytes = bits.div_ceil(8);
    let size = Term::from(i128::from(bytes));
    let width = u64::from(bytes);
    let is_aligned = start.modulo(&size).is_zero();
    let is_inside = start
        .non_negative_within(values.bounds())
        .and(&(&stored.size - start - &size).non_negative_within(values.bounds()));
    Some(match &stored.bytes {
        StoredBytes::Word(word) if word.bits == bits => (is_aligned, word.clone()),
        StoredBytes::Word(word) if word.bits % 8 == 0 => {
            let part = word.term.div(&(start * 8).pow2());
            (is_inside, Word::new(bits, part).inherit_poison([word]))
        }
        StoredBytes::Elements(index, word) if word.bits == bits => {
            let mut rewriter = Substitution::of([(index.clone(), start.div(&size))]);
            (is_aligned, word.mapped(&mut |term| rewriter.apply(term)))
        }
        StoredBytes::Fill(byte) => (is_inside, Word::new(bits, repeated(&byte.term, width)).inherit_poison([byte])),
        StoredBytes::Copy(buffer, from) => {
            (is_inside, Word::new(bits, unchanged(values, *buffer, width, &(from + start))))
        }
        _ => return None,
    })
}

/// What a buffer that nothing writes holds.
fn unchanged(values: &Valuation, buffer: BufferId, bytes: u64, offset: &Term) -> Term {
    let outside = values.launch().initial_contents(buffer, bytes, offset);
    let Some(table) = &values.interface().buffer(buffer).contents else { return outside };
    let (step, first) = if offset.content() == 0 {
        (1, 0)
    } else {
        (offset.content(), offset.constant_term().rem_euclid(offset.content()))
    };
    let inside = Interval::new(0, table.len() as i128 - i128::from(bytes));
    let indices = (values.bounds().range(offset).meet(inside) + Interval::point(-first)).unscaled(step);
    let entry = |index: i128| {
        let entry = table[(first + index * step) as usize..][..bytes as usize].iter().rev();
        i128::from(sign_extend(entry.fold(0, |value, byte| value << 8 | u64::from(*byte)), 8 * bytes as u32))
    };
    let entries = (indices.low..=indices.high).map(entry).collect_vec();
    let Some((&low, &high)) = entries.iter().minmax().into_option() else { return outside };
    let found = if entries.len() <= MOST_CASES {
        look_up(&pieces_of((indices.low..).zip(entries)), &(offset - first).div(&step.into()))
    } else {
        // Its name says that it is the same function of the offset, within narrower bounds.
        let symbol = outside.symbol().map(|symbol| Symbol { range: Interval::new(low, high), ..symbol });
        symbol.map_or(outside.clone(), |symbol| Term::apply(symbol, outside.operands()))
    };
    offset.lies_in(inside, values.bounds()).select(&found, &outside)
}
