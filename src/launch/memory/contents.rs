//! What a table holds, element by element: as a file gives it, or as a rule that a witness has made up.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use itertools::Itertools;

use crate::question::{Expr, Operator, Table};
use crate::term::Term;

/// The contents of a file, with what one pass over them shows.
#[derive(Debug)]
pub struct GivenContents {
    pub table: Table,
    bytes: Vec<u8>,
    digest: u128,
    /// What holds of them as a whole, for tables that are too large to spell out.
    pub(super) facts: Vec<Expr>,
    /// The indices at which such a fact ends or fails: extremes, a repeat, a fall.
    pub(super) notable: Vec<i128>,
}

/// A whole table's contents in one run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TableContents {
    Given(Arc<GivenContents>),
    /// In order of their starts. The first also reaches down without end.
    Pieces(Table, Vec<LinearPiece>),
}

/// From index `start` on, `value + slope * (index - start)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LinearPiece {
    pub start: i128,
    pub value: i128,
    pub slope: i128,
}

impl PartialEq for GivenContents {
    fn eq(&self, other: &Self) -> bool {
        (self.table, self.digest) == (other.table, other.digest)
    }
}

impl Eq for GivenContents {}

impl Hash for GivenContents {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl GivenContents {
    /// From whole elements, each with its lowest byte first.
    pub fn new(table: Table, bytes: Vec<u8>) -> Self {
        let digest = xxhash_rust::xxh3::xxh3_128(&bytes);
        let mut contents = Self { table, bytes, digest, facts: Vec::new(), notable: Vec::new() };
        contents.survey();
        contents
    }

    /// In elements.
    pub fn length(&self) -> i128 {
        self.bytes.len() as i128 / i128::from(self.table.bytes)
    }

    pub fn get(&self, index: i128) -> Option<i128> {
        let width = self.table.bytes as usize;
        let element = self.bytes.chunks_exact(width).nth(index.try_into().ok()?)?;
        let mut bits = [0; 8];
        bits[..width].copy_from_slice(element);
        Some(self.table.wrapped(u64::from_le_bytes(bits).into()))
    }

    fn survey(&mut self) {
        let table = self.table;
        let length = self.length();
        let values = (0..length).filter_map(|index| self.get(index)).collect_vec();
        let fall = values.windows(2).position(|pair| pair[0] > pair[1]);
        let mut ranked = values.clone();
        ranked.sort_unstable();
        let (Some(&least), Some(&greatest)) = (ranked.first(), ranked.last()) else { return };
        // The least value is often a mark for "none", which repeats and lies far below the others.
        let others = &ranked[ranked.partition_point(|value| *value == least)..];
        let second = others.first().copied().unwrap_or(least);
        let repeat = others.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0]);

        let at_most = |a: Expr, b: Expr| Expr::binary(Operator::LessEqual, a, b);
        self.facts.push(table.each(length.into(), |it| {
            let is_ordinary = at_most(second.into(), it.clone());
            let is_in_range = at_most(least.into(), it.clone()).and(at_most(it.clone(), greatest.into()));
            is_in_range.and(Expr::any([Expr::equal(it, least), is_ordinary]))
        }));
        self.facts.extend(fall.is_none().then(|| table.sorted(length.into())));
        let is_mark =
            |it: Expr| if others.len() + 1 < ranked.len() { Expr::equal(it, least) } else { Expr::Truth(false) };
        let differ = |a: Expr, b: Expr| Expr::any([is_mark(a.clone()), Expr::equal(a, b).negated()]);
        self.facts.extend(repeat.is_none().then(|| table.each_pair(length.into(), differ)));
        if fall.is_none()
            && let Some((narrowest, widest)) = values.windows(2).map(|pair| pair[1] - pair[0]).minmax().into_option()
        {
            let step = Expr::binary(
                Operator::Sub,
                table.at(Expr::binary(Operator::Add, Expr::Bound(0), 1)),
                table.at(Expr::Bound(0)),
            );
            let is_usual = at_most(narrowest.into(), step.clone()).and(at_most(step, widest.into()));
            self.facts.push(Expr::for_all(0, 0, (length - 1).into(), is_usual));
        }

        let telling = [least, second, greatest].into_iter().chain(repeat);
        let places = telling.flat_map(|value| values.iter().positions(move |it| *it == value).take(2));
        let step = |index: &usize| values[index + 1].abs_diff(values[*index]);
        let places = places.chain(fall).chain((0..values.len() - 1).max_by_key(step)).chain([1, values.len() - 1]);
        let around = places.flat_map(|index| [-1, 0, 1].map(|distance| index as i128 + distance));
        self.notable = around.filter(|index| (0..length).contains(index)).sorted().dedup().collect();
    }
}

impl TableContents {
    pub fn table(&self) -> Table {
        match self {
            Self::Given(contents) => contents.table,
            Self::Pieces(table, _) => *table,
        }
    }

    /// `None` outside a file's elements.
    pub fn get(&self, index: i128) -> Option<i128> {
        match self {
            Self::Given(contents) => contents.get(index),
            Self::Pieces(table, pieces) => {
                let piece = pieces[pieces.partition_point(|piece| piece.start <= index).saturating_sub(1)];
                Some(table.wrapped(piece.value.wrapping_add(piece.slope * index.wrapping_sub(piece.start))))
            }
        }
    }
}

/// What the pieces give at an index, before it is wrapped. There is at least one.
pub fn look_up(pieces: &[LinearPiece], index: &Term) -> Term {
    let (low, high) = pieces.split_at(pieces.len() / 2);
    let LinearPiece { start, value, slope } = high[0];
    if low.is_empty() {
        return (index - start) * slope + value;
    }
    (index - start).non_negative().select(&look_up(high, index), &look_up(low, index))
}

/// Pieces for values at rising indices, with each run of equal steps as one.
pub fn pieces_of(cells: impl IntoIterator<Item = (i128, i128)>) -> Vec<LinearPiece> {
    let mut pieces = Vec::<LinearPiece>::new();
    for (index, value) in cells {
        match pieces.last_mut() {
            Some(last) if index == last.start + 1 => last.slope = value - last.value,
            Some(last) if value == last.value + last.slope * (index - last.start) => {}
            _ => pieces.push(LinearPiece { start: index, value, slope: 0 }),
        }
    }
    pieces
}
