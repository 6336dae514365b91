//! Breaks lines at words, for a terminal that would otherwise break them anywhere.

use std::io::IsTerminal;
use std::os::fd::AsFd;

use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

/// With fewer columns, there would be a word to a line.
const NARROWEST: usize = 20;

/// `COLUMNS`, or else the width of the terminal. Other streams have none, so that their lines can be searched.
pub fn width_of(stream: &(impl IsTerminal + AsFd)) -> Option<usize> {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.trim().parse().ok()).filter(|it| *it > 0);
    asked.or_else(|| Some(terminal_size::terminal_size_of(stream)?.0.0.into()))
}

/// No word is split, and lines of source stay as they are, since marks point into them.
pub fn wrap(text: &str, width: Option<usize>) -> String {
    let Some(width) = width.map(|width| width.max(NARROWEST)) else { return text.to_owned() };
    let mut wrapped = String::new();
    for line in text.lines() {
        match hanging_indent(line, width).filter(|_| display_width(line) > width) {
            Some(indent) => {
                let options = Options::new(width)
                    .subsequent_indent(&indent)
                    .break_words(false)
                    .word_separator(WordSeparator::AsciiSpace)
                    .word_splitter(WordSplitter::NoHyphenation)
                    .wrap_algorithm(WrapAlgorithm::FirstFit);
                let words = line.trim_start();
                wrapped += &textwrap::fill(words, options.initial_indent(&line[..line.len() - words.len()]));
            }
            None => wrapped += line,
        }
        wrapped.push('\n');
    }
    wrapped
}

/// What the rest of a line begins with: it goes on under its last column that leaves room.
fn hanging_indent(line: &str, width: usize) -> Option<String> {
    let gutter = line.split_whitespace().take(2).collect::<Vec<_>>();
    if matches!(gutter[..], [number, "│"] if number.contains(|c: char| c.is_ascii_digit())) {
        return None;
    }
    let margin = line.len() - line.trim_start().len();
    let starts =
        line.match_indices("  ").map(|(at, _)| at + 2).filter(|&at| at > margin && !line[at..].starts_with(' '));
    let columns = starts.map(|at| display_width(&line[..at])).filter(|column| *column <= width / 2);
    Some(" ".repeat(columns.last().unwrap_or(margin + 2).min(width / 2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_goes_on_under_its_last_column() {
        let row = "  race  unknown  the solver gave up on a well-known formula\n";
        assert_eq!(
            wrap(row, Some(40)),
            "  race  unknown  the solver gave up on a\n                 well-known formula\n"
        );
        assert_eq!(wrap(row, None), row);
    }

    #[test]
    fn source_and_long_words_stay_whole() {
        let text = format!("  12 │ out[i] = first + second + third + fourth;\n{}\n", "x".repeat(50));
        assert_eq!(wrap(&text, Some(30)), text);
    }
}
