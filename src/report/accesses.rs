//! The table of a kernel's accesses, with what its names stand for.

use itertools::Itertools;

use super::table::{self, Row};
use super::{Style, Tone};
use crate::ir::Location;
use crate::session::{AccessListing, ListedAccess};

/// Longer lines are broken even in a file, where they could not be read.
pub const WIDEST_LINE: usize = 160;

const HEAD: [&str; 10] = ["site", "line", "kind", "space", "bytes", "address", "when", "value", "pointer", "ids"];
/// The columns from here on have the IR's names.
const IR_COLUMNS: usize = 7;

pub fn lines(listing: &AccessListing, style: Style, width: usize) -> Vec<String> {
    let AccessListing { accesses, is_from_source, .. } = listing;
    let mut lines =
        if accesses.is_empty() { vec!["no accesses".to_owned()] } else { fitted(&rows(listing), style, width) };
    let legend = accesses.iter().flat_map(|access| &access.legend).unique().cloned();
    let reads = accesses.iter().filter(|_| !is_from_source).flat_map(|access| &access.ids);
    let reads = reads.flat_map(|(id, reads)| reads.iter().map(move |read| (id, read))).unique().into_group_map();
    let reads = reads.into_iter().sorted().map(|(id, reads)| format!("{id}: read by {}", reads.iter().join(", ")));
    lines.extend(legend.chain(reads).map(|line| style.line(Tone::Plain, &line)));
    for (function, registers) in &listing.registers.iter().chunk_by(|register| &register.function) {
        lines.push(style.line(Tone::Faint, &format!("argumentInfo of {function}:")));
        let cells = registers.map(|it| [&*it.name, &it.holder, it.meaning].map(|cell| (Tone::Plain, cell.to_owned())));
        lines.extend(table::lines(&cells.map(Vec::from).collect_vec(), style).iter().map(|line| format!("  {line}")));
    }
    lines
}

/// Where there is no room for the IR's names beside the rows, they go under them.
fn fitted(rows: &[Row], style: Style, width: usize) -> Vec<String> {
    if table::lines(rows, Style::default()).iter().all(|line| line.chars().count() <= width) {
        return table::lines(rows, style);
    }
    let formulas = rows.iter().map(|row| row[..IR_COLUMNS].to_vec()).collect_vec();
    let names = |row: &Row| {
        let cells = rows[0].iter().zip(row).skip(IR_COLUMNS).filter(|(_, (_, cell))| !cell.is_empty());
        let text = cells.map(|((_, head), (_, cell))| format!("{head} {cell}")).join("; ");
        (!text.is_empty()).then(|| format!("      {}", style.line(Tone::Faint, &text)))
    };
    let under = [None].into_iter().chain(rows[1..].iter().map(names));
    table::lines(&formulas, style)
        .into_iter()
        .zip(under)
        .flat_map(|(line, names)| [line].into_iter().chain(names))
        .collect()
}

fn rows(AccessListing { accesses, is_from_source, .. }: &AccessListing) -> Vec<Row> {
    let is_one_file = accesses.iter().map(|access| &access.location.file).all_equal();
    let cells = |access: &ListedAccess| {
        let ListedAccess { site, kind, location, buffer, address, size, guard, value, pointer, ids, .. } = access;
        // A read goes by its result, where it has one.
        let mut reads = ids.iter().flat_map(|(_, reads)| reads).filter_map(|read| read.split(" = ").next()).unique();
        [
            site.to_string(),
            line(location, is_one_file),
            kind.name().to_owned(),
            buffer.as_ref().map_or("any", |(_, space)| space.name()).to_owned(),
            size.clone(),
            address.clone(),
            if guard == "true" { "always" } else { guard }.to_owned(),
            value.clone().unwrap_or_default(),
            pointer.clone().unwrap_or_default(),
            reads.join(", "),
        ]
    };
    let body = accesses.iter().map(cells).collect_vec();
    let is_shown =
        |&column: &usize| column < IR_COLUMNS || !is_from_source && body.iter().any(|it| !it[column].is_empty());
    let shown = (0..HEAD.len()).filter(is_shown).collect_vec();
    let row = |tone, cells: &[String]| shown.iter().map(|&column| (tone, cells[column].clone())).collect();
    [row(Tone::Faint, &HEAD.map(str::to_owned))].into_iter().chain(body.iter().map(|it| row(Tone::Plain, it))).collect()
}

/// `4`, or `1 from 4` in a helper that the kernel calls at line 4.
fn line(location: &Location, is_one_file: bool) -> String {
    let own = if is_one_file { location.line.to_string() } else { location.to_string() };
    match location.frames().last().map(|kernel| &kernel.place) {
        Some(call) if call.file != location.file => format!("{own} from {call}"),
        Some(call) if call.line != location.line => format!("{own} from {}", call.line),
        _ => own,
    }
}
