//! Draws a picture as SVG. Hovering over a cell names its threads.

use super::{Cell, Grid, Picture};
use crate::report::escape::xml;

const MOST_COLUMNS: usize = 1024;
const MOST_ROWS: usize = 200;

// In pixels.
const LETTER: usize = 7;
const ROW: usize = 22;
const GAP: usize = 10;
const MARGIN: usize = 14;

pub fn svg(picture: &Picture) -> String {
    let Grid { title, axis, columns, rows, legend } = Grid::of(picture, MOST_COLUMNS, MOST_ROWS);
    let text = |x: usize, y: usize, class: &str, text: &str| {
        format!("<text x=\"{x}\" y=\"{}\" class=\"{class}\">{}</text>\n", y + ROW * 2 / 3, xml(text))
    };
    let digits = columns.iter().map(|column| column.to_string().len()).max().unwrap_or(0).max(3);
    let step = digits * LETTER + 8;
    let labels = MARGIN + 10 * LETTER;
    let left = labels + (rows.iter().map(|row| row.label.len()).max().unwrap_or(0).max(axis.len()) + 2) * LETTER;
    let places = || columns.iter().zip((left..).step_by(step));
    let mut y = MARGIN + ROW + GAP;
    let mut body = text(MARGIN, MARGIN, "title", &title) + &text(labels, y, "faint", axis);
    body.extend(places().map(|(column, x)| text(x + step / 2, y, "faint middle", &column.to_string())));
    y += ROW;
    for phase in rows.chunk_by(|a, b| a.phase == b.phase) {
        body += &text(MARGIN, y, "faint", &format!("phase {}", phase[0].phase));
        for row in phase {
            body += &text(labels, y, "label", &row.label);
            for (column, x) in places() {
                let cell = row.cells.get(column);
                let rectangle = format!("<rect x=\"{x}\" y=\"{y}\" width=\"{}\" height=\"{}\"", step - 1, ROW - 1);
                body += &format!("<g>{rectangle} fill=\"{}\"/>", cell.map_or_else(|| "#f3f3f3".to_owned(), fill));
                if let Some(Cell { text: content, detail, is_conflict, .. }) = cell {
                    let (class, mark) = if *is_conflict { ("conflict middle", "!") } else { ("middle", "") };
                    body += &format!("<title>{}</title>", xml(detail));
                    body += &text(x + step / 2, y, class, &format!("{content}{mark}"));
                }
                body += "</g>";
            }
            y += ROW;
        }
        y += GAP;
    }
    body.extend(legend.iter().zip((y..).step_by(ROW)).map(|(line, y)| text(MARGIN, y, "faint", line)));
    let prose = legend.iter().chain([&title]).map(|line| line.chars().count() * LETTER + MARGIN).max().unwrap_or(0);
    let (width, height) = (prose.max(left + columns.len() * step) + MARGIN, y + legend.len() * ROW + MARGIN);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"monospace\" font-size=\"11\">\n\
         <style>.title{{font-weight:bold}} .faint{{fill:#666}} .middle{{text-anchor:middle}} \
         .conflict{{fill:#fff;font-weight:bold}}</style>\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}

/// Threads run from blue to yellow, which keeps red for conflicts.
fn fill(cell: &Cell) -> String {
    let blend = |from: f64, to: f64| (from + (to - from) * cell.shade) as u8;
    let [red, green, blue] =
        if cell.is_conflict { [200, 40, 40] } else { [blend(150.0, 250.0), blend(200.0, 230.0), blend(250.0, 130.0)] };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
