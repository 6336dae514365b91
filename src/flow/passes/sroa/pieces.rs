//! Cuts stack slots into pieces of at most 8 bytes, so that each access and each copy covers whole pieces.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::SlotPlace;
use super::uses::SlotUses;
use crate::ir::{BufferId, Type};

/// The start and type of each piece that some access touches.
pub fn cut(uses: &SlotUses) -> BTreeMap<SlotPlace, Type> {
    let mut copies = Copies::default();
    for &(a, b, bytes) in uses.copies.iter().sorted().dedup() {
        copies.0.entry(a.slot).or_default().push((a.offset, b, bytes));
        copies.0.entry(b.slot).or_default().push((b.offset, a, bytes));
    }
    let scalars = uses.scalars.iter().map(|&(place, ty)| (place, ty.bytes()));
    let extents: BTreeSet<_> = scalars.chain(uses.ranges.iter().copied()).collect();

    let mut cuts = BTreeSet::new();
    copies.spread(&mut cuts, extents.iter().flat_map(|&(start, bytes)| [start, start.after(bytes)]).collect());
    let mut pointers = BTreeSet::new();
    copies.spread(&mut pointers, uses.scalars.iter().filter(|it| it.1 == Type::Pointer).map(|it| it.0).collect());
    // What only copies touch may still be too long for one value.
    for &(start, bytes) in &extents {
        let gaps = cuts.range(start..=start.after(bytes)).tuple_windows();
        let extra = gaps.flat_map(|(&a, b)| (8..b.offset - a.offset).step_by(8).map(move |at| a.after(at))).collect();
        copies.spread(&mut cuts, extra);
    }

    let pieces = extents.iter().flat_map(|&(start, bytes)| cuts.range(start..=start.after(bytes)).tuple_windows());
    let typed = pieces.map(|(&start, end)| match end.offset - start.offset {
        8 if pointers.contains(&start) => (start, Type::Pointer),
        bytes => (start, Type::Int(bytes as u32 * 8)),
    });
    typed.collect()
}

/// For each slot: where a copy starts in it, where that is in the other slot, and the length.
#[derive(Default)]
struct Copies(FxHashMap<BufferId, Vec<(u64, SlotPlace, u64)>>);

impl Copies {
    /// Marks places, and those that they are copied to or from.
    fn spread(&self, marked: &mut BTreeSet<SlotPlace>, mut pending: Vec<SlotPlace>) {
        while let Some(place) = pending.pop() {
            if marked.insert(place) {
                let copies = self.0.get(&place.slot).into_iter().flatten();
                let covering = copies.filter(|(start, _, bytes)| (*start..start + bytes).contains(&place.offset));
                pending.extend(covering.map(|(start, other, _)| other.after(place.offset - start)));
            }
        }
    }
}
