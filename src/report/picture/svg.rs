//! Draws a picture as SVG. Hovering over a cell names its threads.

use super::{Grid, Picture, PictureCell, PictureRow};
use crate::report::escape::xml;

const MOST_COLUMNS: usize = 1024;
const MOST_ROWS: usize = 200;
/// With more columns the numbers would not fit a screen, so colour alone tells the threads apart.
const MOST_NUMBERED: usize = 64;

// In pixels.
const LETTER: usize = 7;
const ROW: usize = 22;
const GAP: usize = 10;
const MARGIN: usize = 14;
const LABELS: usize = MARGIN + 10 * LETTER;
const SCREEN: usize = 1280;

/// Where the columns lie.
struct SvgLayout<'a> {
    columns: &'a [i64],
    left: usize,
    step: usize,
    /// The width that a number needs.
    number: usize,
}

impl<'a> SvgLayout<'a> {
    fn of(grid: &'a Grid) -> Self {
        let Grid { columns, rows, axis, .. } = grid;
        let number = columns.iter().map(|column| column.to_string().len()).fold(3, usize::max) * LETTER + 8;
        let step = if columns.len() <= MOST_NUMBERED { number } else { (SCREEN / columns.len()).max(2) };
        let left = LABELS + (rows.iter().map(|row| row.label.len()).fold(axis.len(), usize::max) + 2) * LETTER;
        Self { columns, left, step, number }
    }

    fn is_numbered(&self) -> bool {
        self.step == self.number
    }

    fn places(&self) -> impl Iterator<Item = (&i64, usize)> {
        self.columns.iter().zip((self.left..).step_by(self.step))
    }

    fn right(&self) -> usize {
        self.left + self.columns.len() * self.step
    }

    fn heads(&self, y: usize) -> String {
        let heads = self.places().step_by(self.number.div_ceil(self.step).next_power_of_two());
        heads.map(|(column, x)| text(x + self.step / 2, y, "faint middle", &column.to_string())).collect()
    }

    fn row(&self, row: &PictureRow, y: usize) -> String {
        let rectangle = |x: usize, width: usize, fill: &str| {
            format!("<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{}\" fill=\"{fill}\"/>", ROW - 1)
        };
        let mut body =
            text(LABELS, y, "label", &row.label) + &rectangle(self.left, self.right() - self.left, "#f3f3f3");
        for (cell, x) in self.places().filter_map(|(column, x)| Some((row.cells.get(column)?, x))) {
            let shape = rectangle(x, self.step - usize::from(self.is_numbered()), &fill(cell));
            body += &format!("<g>{shape}<title>{}</title>", xml(&cell.detail));
            if self.is_numbered() {
                let (class, mark) = if cell.is_conflict { ("conflict middle", "!") } else { ("middle", "") };
                body += &text(x + self.step / 2, y, class, &format!("{}{mark}", cell.text));
            }
            body += "</g>";
        }
        body
    }
}

pub fn svg(picture: &Picture) -> String {
    let grid = Grid::of(picture, MOST_COLUMNS, MOST_ROWS);
    let layout = SvgLayout::of(&grid);
    let mut y = MARGIN + ROW + GAP;
    let mut body = text(MARGIN, MARGIN, "title", &grid.title) + &text(LABELS, y, "faint", grid.axis) + &layout.heads(y);
    y += ROW;
    for phase in grid.rows.chunk_by(|a, b| a.phase == b.phase) {
        body += &text(MARGIN, y, "faint", &format!("phase {}", phase[0].phase));
        for row in phase {
            body += &layout.row(row, y);
            y += ROW;
        }
        y += GAP;
    }
    let legend = if layout.is_numbered() {
        grid.legend(grid.cells, "!")
    } else {
        grid.legend("threads run from blue to yellow; point at a cell for its thread", "red")
    };
    body.extend(legend.iter().zip((y..).step_by(ROW)).map(|(line, y)| text(MARGIN, y, "faint", line)));
    let prose = legend.iter().chain([&grid.title]).map(|line| line.chars().count() * LETTER + MARGIN);
    let width = prose.fold(layout.right(), usize::max) + MARGIN;
    let height = y + legend.len() * ROW + MARGIN;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"monospace\" font-size=\"11\">\n\
         <style>.title{{font-weight:bold}} .faint{{fill:#666}} .middle{{text-anchor:middle}} \
         .conflict{{fill:#fff;font-weight:bold}}</style>\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}

fn text(x: usize, y: usize, class: &str, text: &str) -> String {
    format!("<text x=\"{x}\" y=\"{}\" class=\"{class}\">{}</text>\n", y + ROW * 2 / 3, xml(text))
}

/// Threads run from blue to yellow, which keeps red for conflicts.
fn fill(cell: &PictureCell) -> String {
    let blend = |from: f64, to: f64| (from + (to - from) * cell.shade) as u8;
    let [red, green, blue] =
        if cell.is_conflict { [200, 40, 40] } else { [blend(150.0, 250.0), blend(200.0, 230.0), blend(250.0, 130.0)] };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
