//! Draws a picture as text.

use itertools::Itertools;

use super::{Grid, Picture, PictureRow};
use crate::report::{Style, Tone};

const MOST_COLUMNS: usize = 32;
const MOST_ROWS: usize = 60;

pub fn terminal(picture: &Picture, style: Style) -> Vec<String> {
    let grid = Grid::of(picture, MOST_COLUMNS, MOST_ROWS);
    let Grid { title, axis, columns, rows, .. } = &grid;
    let mut lines = vec![style.line(Tone::Plain, title)];
    if let Some(file) = &picture.file {
        lines.push(style.line(Tone::Plain, &format!("written to {}", file.display())));
        return lines;
    }
    if rows.is_empty() {
        lines.push("no thread of the block touches it".to_owned());
        return lines;
    }
    let cells = rows.iter().flat_map(|row| columns.iter().filter_map(|column| row.cells.get(column)));
    let width =
        cells.map(|cell| cell.text.len()).chain(columns.iter().map(|it| it.to_string().len())).max().unwrap_or(1);
    let label = |row: &PictureRow| format!("phase {}  {}", row.phase, row.label);
    let margin = rows.iter().map(|row| label(row).len()).max().unwrap_or(0);
    let head = columns.iter().map(|column| format!("{column:>width$}")).join(" ");
    lines.push(style.paint(Tone::Faint, &format!("{axis:>margin$}  {head}")));
    for row in rows {
        let cell = |column| match row.cells.get(column) {
            Some(cell) if cell.is_conflict => style.paint(Tone::Bad, &format!("{:>width$}!", cell.text)),
            Some(cell) => format!("{:>width$} ", cell.text),
            None => format!("{:>width$} ", "·"),
        };
        lines.push(format!("{:margin$}  {}", label(row), columns.iter().map(cell).join("")));
    }
    lines.extend(grid.legend(grid.cells, "!").iter().map(|line| style.paint(Tone::Faint, line)));
    lines
}
