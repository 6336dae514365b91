//! Which thread touches which element, phase by phase, as a grid that `terminal` and `svg` draw.
//!
//! A row is one access in one phase. A column is an element, or in the view by bank, a bank.

mod svg;
mod terminal;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
pub use svg::svg;
pub use terminal::terminal;

use super::fault;
use crate::ir::Location;
use crate::ir::SiteKind;
use crate::session::{Event, Picture, bank_loads};
use crate::text::phrase::{counted, triple};

/// Of one access. A long copy is drawn only this far.
const MOST_BYTES: u64 = 1 << 14;

struct Grid {
    title: String,
    /// What the columns are.
    axis: &'static str,
    columns: Vec<i64>,
    rows: Vec<PictureRow>,
    /// What the number in a cell means.
    cells: &'static str,
    /// What a conflict is, if there is one.
    conflicts: Option<&'static str>,
    /// What did not fit.
    hidden: Vec<String>,
}

struct PictureRow {
    phase: u32,
    label: String,
    cells: BTreeMap<i64, PictureCell>,
}

struct PictureCell {
    text: String,
    detail: String,
    /// From 0 to 1: the thread's place in its block.
    shade: f64,
    is_conflict: bool,
}

impl Grid {
    /// If there are too many columns or rows, it keeps the first ones, and those of the first conflict.
    fn of(picture: &Picture, most_columns: usize, most_rows: usize) -> Self {
        let phases = picture.run.events.iter().into_group_map_by(|event| event.phase);
        let mut rows =
            phases.iter().sorted_by_key(|it| it.0).flat_map(|(_, events)| rows(picture, events)).collect_vec();
        let touched: BTreeSet<i64> = rows.iter().flat_map(|row| row.cells.keys().copied()).collect();
        let mut columns = if picture.by_bank { (0..32).collect_vec() } else { touched.into_iter().collect() };
        let conflict =
            |row: &PictureRow| row.cells.iter().find(|(_, cell)| cell.is_conflict).map(|(column, _)| *column);
        let first = rows.iter().enumerate().find_map(|(index, row)| Some((index, conflict(row)?)));
        let column = first.and_then(|(_, column)| columns.binary_search(&column).ok());
        let hidden = [
            (window(&mut columns, most_columns, column), "column"),
            (window(&mut rows, most_rows, first.map(|(row, _)| row)), "row"),
        ];
        let hidden = hidden.iter().filter(|it| it.0 > 0).map(|&(count, noun)| counted(count, noun)).collect();
        let title =
            format!("{} in block {}, with {}", picture.buffer, triple(picture.bid, 0), fault::flags(&picture.run));
        let (axis, cells, conflicts) = if picture.by_bank {
            ("bank", "a cell is the most words that a warp wants of the bank at once", "a bank conflict")
        } else {
            (
                "element",
                "a cell is the thread, or * for several",
                "bytes that two threads touch in one phase, one writing",
            )
        };
        Self { title, axis, columns, rows, cells, conflicts: first.map(|_| conflicts), hidden }
    }

    fn legend(&self, cells: &str, mark: &str) -> Vec<String> {
        let conflicts = self.conflicts.map(|conflicts| format!("{mark} marks {conflicts}"));
        let hidden = self.hidden.iter().map(|hidden| format!("not shown: {hidden}"));
        [cells.to_owned()].into_iter().chain(conflicts).chain(hidden).collect()
    }
}

/// Keeps `most` items in a row, the one at `wanted` among them. Says how many went.
fn window<T>(items: &mut Vec<T>, most: usize, wanted: Option<usize>) -> usize {
    let hidden = items.len().saturating_sub(most);
    items.drain(..wanted.filter(|&at| at >= most).map_or(0, |at| (at - most / 2).min(hidden)));
    items.truncate(most);
    hidden
}

fn rows(picture: &Picture, phase: &[&Event]) -> Vec<PictureRow> {
    let contested = if picture.by_bank { BTreeSet::new() } else { contested_bytes(phase) };
    let sites = phase.iter().copied().into_group_map_by(|event| event.site).into_iter().sorted_by_key(|it| it.0);
    let label = |event: &Event| {
        let Location { line, column, .. } = event.location;
        let is_twin =
            |other: &&Event| (other.location.line, other.kind) == (line, event.kind) && other.location.column != column;
        let column = if phase.iter().any(is_twin) { format!(":{column}") } else { String::new() };
        format!("line {line}{column} {}", event.kind())
    };
    let row = |(_, events): (usize, Vec<&Event>)| PictureRow {
        phase: events[0].phase,
        label: label(events[0]),
        cells: if picture.by_bank { bank_cells(picture, &events) } else { element_cells(picture, &events, &contested) },
    };
    sites.map(row).collect()
}

fn bytes(event: &Event) -> impl Iterator<Item = i64> {
    let (start, size) = event.memory.as_ref().map_or((0, 0), |it| (it.offset, it.size.min(MOST_BYTES)));
    start..start.saturating_add(size as i64)
}

fn contested_bytes(phase: &[&Event]) -> BTreeSet<i64> {
    let by_byte = phase.iter().flat_map(|&event| bytes(event).map(move |byte| (byte, event))).into_group_map();
    let writes = |event: &Event| event.memory.as_ref().is_some_and(|it| it.writes);
    let clash = |a: &Event, b: &Event| a.tid != b.tid && (a.kind, b.kind) != (SiteKind::Atomic, SiteKind::Atomic);
    let is_contested = |events: &[&Event]| {
        // Two writers of each kind stand for all: one of them differs from any third thread.
        let writers =
            |kind| events.iter().filter(move |it| it.kind == kind && writes(it)).unique_by(|it| it.tid).take(2);
        writers(SiteKind::Store).chain(writers(SiteKind::Atomic)).any(|a| events.iter().any(|b| clash(a, b)))
    };
    by_byte.into_iter().filter(|(_, events)| is_contested(events)).map(|(byte, _)| byte).collect()
}

fn element_cells(picture: &Picture, events: &[&Event], contested: &BTreeSet<i64>) -> BTreeMap<i64, PictureCell> {
    let unit = events[0].memory.as_ref().map_or(1, |memory| memory.element_bytes) as i64;
    let mut elements: BTreeMap<i64, (BTreeSet<u32>, bool)> = BTreeMap::new();
    for (event, byte) in events.iter().flat_map(|&event| bytes(event).map(move |byte| (event, byte))) {
        let (threads, is_conflict) = elements.entry(byte.div_euclid(unit)).or_default();
        threads.insert(picture.run.rank(event));
        *is_conflict |= contested.contains(&byte);
    }
    let cell = |element, threads: BTreeSet<u32>, is_conflict| PictureCell {
        text: threads.iter().exactly_one().map_or_else(|_| "*".to_owned(), u32::to_string),
        detail: format!("{}[{element}]: thread {}", picture.buffer, threads.iter().take(32).join(", ")),
        shade: f64::from(*threads.first().unwrap_or(&0)) / f64::from(picture.run.block.iter().product::<u32>()),
        is_conflict,
    };
    elements
        .into_iter()
        .map(|(element, (threads, is_conflict))| (element, cell(element, threads, is_conflict)))
        .collect()
}

fn bank_cells(picture: &Picture, events: &[&Event]) -> BTreeMap<i64, PictureCell> {
    let cell = |bank, words: usize| {
        let detail = format!("bank {bank}: {}", counted(words, "word"));
        PictureCell { text: words.to_string(), detail, shade: 0.0, is_conflict: words > 1 }
    };
    let loads = bank_loads(&picture.run, events.iter().copied(), picture.warp_size);
    loads.into_iter().map(|(bank, words)| (bank, cell(bank, words))).collect()
}
