//! Lines up columns of text.

use super::{Style, Tone};

/// A wider cell pushes the rest of its own row along, and no other.
const WIDEST_COLUMN: usize = 56;

pub type Row = Vec<(Tone, String)>;

pub fn lines(rows: &[Row], style: Style) -> Vec<String> {
    let width = |column: usize| {
        let widths = rows.iter().filter_map(|row| Some(row.get(column)?.1.chars().count()));
        widths.filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Row| {
        let cells = row.iter().zip(&widths).filter(|((_, text), width)| **width > 0 || !text.is_empty());
        let padded = cells.map(|((tone, text), width)| {
            let painted = if text.is_empty() { String::new() } else { style.line(*tone, text) };
            painted + &" ".repeat(width.saturating_sub(text.chars().count()) + 2)
        });
        padded.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
