//! Makes a model smaller for as long as the prover stays wrong about it. It works on text, one statement a line.

use super::trial::Case;

/// A smaller model draws other claims, so it takes more of them to meet the same fault.
const CLAIMS: usize = 12;

pub fn shrink(mut case: Case, mut fault: String) -> (Case, String) {
    case.claims = if fault.starts_with("`never") { CLAIMS } else { 0 };
    case.is_favoured = true;
    for smaller in [without_lines, without_brackets, without_lines] {
        let mut tried = 0;
        while let Some(model) = smaller(&case.model).into_iter().nth(tried) {
            let candidate = Case { model, ..case.clone() };
            match candidate.try_out() {
                Err(same) => (case, fault) = (candidate, same),
                Ok(_) => tried += 1,
            }
        }
    }
    (case, fault)
}

/// Each lacks a statement, or the head and the end of a body. Later lines go first, since they use earlier ones.
fn without_lines(model: &str) -> Vec<String> {
    let lines: Vec<_> = model.lines().collect();
    let opened = |line: &str| line.matches('{').count() as i32 - line.matches('}').count() as i32;
    let mut models = Vec::new();
    for first in (1..lines.len()).rev().filter(|first| !lines[*first].trim_start().starts_with('}')) {
        let mut depth = 0;
        let closes = |last: &usize| {
            depth += opened(lines[*last]);
            depth == 0
        };
        let Some(last) = (first..lines.len()).find(closes) else { continue };
        models.push([&lines[..first], &lines[last + 1..]].concat().join("\n"));
        if last > first {
            models.push([&lines[..first], &lines[first + 1..last], &lines[last + 1..]].concat().join("\n"));
        }
    }
    models
}

/// In each, what a pair of brackets holds is something plain.
fn without_brackets(model: &str) -> Vec<String> {
    let mut open = Vec::new();
    let mut insides = Vec::new();
    for (at, character) in model.char_indices().skip_while(|(_, character)| *character != '\n') {
        match character {
            '(' | '[' => open.push(at + 1),
            ')' | ']' => insides.extend(open.pop().map(|start| start..at)),
            _ => {}
        }
    }
    insides.sort_by_key(|inside| inside.start);
    let plain = itertools::iproduct!(insides, ["0", "n", "true", "tid.x"]);
    (plain.filter(|(inside, text)| text.len() < inside.len()))
        .map(|(inside, text)| [&model[..inside.start], text, &model[inside.end..]].concat())
        .collect()
}
