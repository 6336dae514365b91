//! Finds the lines of source that events point to, and the part of each line to underline.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::escape;
use super::fault::Mark;
use crate::ir::SiteKind;
use crate::text::{decode, read_file};

/// Lines of IR can be very long.
const LONGEST_LINE: usize = 160;

/// Debug information names files as the compiler saw them, so they are also sought beside the input.
pub fn locate(file: &str, input: &str) -> Option<PathBuf> {
    let file = Path::new(file);
    let beside = Path::new(input).parent()?;
    let candidates = [Some(file.to_owned()), Some(beside.join(file)), file.file_name().map(|name| beside.join(name))];
    candidates.into_iter().flatten().find(|path| path.is_file() && path != "-")
}

/// The marks' lines at their own numbers, with all others blank, and a range in that text for each mark.
pub fn of(marks: &[Mark], input: &str) -> Option<(String, Vec<Range<usize>>)> {
    let file = &marks.first()?.location.file;
    if marks.iter().any(|mark| mark.location.file != *file) {
        return None;
    }
    let source = Some(decode(&read_file(&locate(file, input)?).ok()?)).filter(|text| !text.contains('\0'))?;
    let last = marks.iter().map(|mark| mark.location.line).max()?;
    let mut text = String::new();
    let mut ranges = vec![None; marks.len()];
    for (line, number) in source.lines().zip(1..=last) {
        for (mark, range) in marks.iter().zip(&mut ranges).filter(|(mark, _)| mark.location.line == number) {
            let line = escape::line(&line[..line.floor_char_boundary(LONGEST_LINE)].replace('\t', " "));
            text.truncate(text.rfind('\n').map_or(0, |newline| newline + 1));
            *range = underline(&line, mark).map(|part| text.len() + part.start..text.len() + part.end);
            text += &line;
        }
        text.push('\n');
    }
    Some((text, ranges.into_iter().collect::<Option<_>>()?))
}

/// Compilers put a load at its subscript or its start, and a store at the `=` after it.
fn underline(line: &str, Mark { location, event, .. }: &Mark) -> Option<Range<usize>> {
    let code = line.len() - line.trim_start().len()..line.trim_end().len();
    if code.is_empty() {
        return None;
    }
    let column = (location.column as usize).checked_sub(1).filter(|&at| code.contains(&at));
    let Some(column) = column.filter(|&at| line.is_char_boundary(at)) else { return Some(code) };
    let Some(event) = event else { return Some(column..end_of_operand(line, column)) };
    let mentions: Vec<_> = event.address().iter().flat_map(|(buffer, _)| mentions(line, buffer)).collect();
    let is_plain_load = event.kind == SiteKind::Load && line[column..].starts_with(is_letter);
    let around = mentions.iter().rfind(|range| range.contains(&column));
    let before = mentions.iter().rfind(|range| range.end <= column).filter(|_| !is_plain_load);
    Some(around.or(before).cloned().unwrap_or_else(|| column..end_of_operand(line, column)))
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn mentions(line: &str, name: &str) -> Vec<Range<usize>> {
    let is_whole = |&at: &usize| !line[..at].ends_with(is_letter) && line[at + name.len()..].starts_with('[');
    line.match_indices(name).map(|(at, _)| at).filter(is_whole).map(|at| at..end_of_operand(line, at)).collect()
}

/// Past the name at `start`, and any brackets that follow it.
fn end_of_operand(line: &str, start: usize) -> usize {
    let mut depth = 0;
    let ends = |&(at, c): &(usize, char)| {
        let was_inside = depth > 0;
        depth += i32::from("[(".contains(c)) - i32::from("])".contains(c));
        at > 0 && !was_inside && depth <= 0 && !is_letter(c) && c != '.'
    };
    line[start..].char_indices().find(ends).map_or(line.len(), |(at, _)| start + at)
}
