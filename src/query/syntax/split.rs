//! Finds where each statement ends, so that one that does not parse hides no other.
//!
//! A newline ends a statement, except inside brackets, after an operator, and before `&&` and the like.

use std::ops::Range;

use itertools::Itertools;

use super::STARTERS;

const JOINING_WORDS: [&str; 2] = ["where", "because"];

pub enum Piece {
    /// It ends in `{` if it opens a block.
    QueryStatement(Range<usize>),
    Close(usize),
}

/// The next piece at or after byte `from`.
pub fn next(text: &str, from: usize) -> Option<Piece> {
    let mut code = code(text, from).skip_while(|&(_, c)| c.is_whitespace() || c == ';').peekable();
    let &(start, first) = code.peek()?;
    if first == '}' {
        return Some(Piece::Close(start));
    }
    let mut end = start;
    let mut depth = 0;
    for (at, c) in code {
        match c {
            '{' => return Some(Piece::QueryStatement(start..at + 1)),
            '}' | ';' => break,
            '\n' if depth <= 0 && !awaits_more(&text[start..end]) && !joins_previous(&text[at + 1..]) => break,
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            _ => {}
        }
        if !c.is_whitespace() {
            end = at + c.len_utf8();
        }
    }
    Some(Piece::QueryStatement(start..end))
}

/// From the start of the statement that is still being written, if there is one.
pub fn last_statement(text: &str) -> &str {
    let pieces = std::iter::successors(next(text, 0), |piece| match piece {
        Piece::QueryStatement(range) => next(text, range.end),
        Piece::Close(at) => next(text, at + 1),
    });
    match pieces.last() {
        Some(Piece::QueryStatement(range)) if !code(text, range.start).any(|(_, c)| "{;".contains(c)) => {
            &text[range.start..]
        }
        _ => "",
    }
}

/// Whether another line must follow.
pub fn is_incomplete(text: &str) -> bool {
    let balance = |open: &str, close: &str| -> i32 {
        code(text, 0).map(|(_, c)| i32::from(open.contains(c)) - i32::from(close.contains(c))).sum()
    };
    let unfinished = awaits_more(&flatten(last_statement(text)));
    let documents = text.lines().next_back().is_some_and(|line| line.trim_start().starts_with("///"));
    unfinished || documents || balance("([", ")]") > 0 || balance("{", "}") > 0
}

/// Whether `line` looks like a statement of its own, so that the unfinished one before it is an error.
pub fn abandons(unfinished: &str, line: &str) -> bool {
    let is_in_block = code(unfinished, 0).any(|(_, c)| c == '{');
    let word = first_word(line);
    let is_operand = line.trim_start()[word.len()..].trim_start().starts_with(|c| "(.)+-*/%<>=!&|,".contains(c));
    next(unfinished, 0).is_some()
        && !is_in_block
        && !line.starts_with([' ', '\t'])
        && STARTERS.contains(&word)
        && !is_operand
}

/// The length of what comes before the first later line that looks like a statement of its own.
pub fn before_next_statement(text: &str) -> Option<usize> {
    let (at, _) = text.match_indices('\n').find(|(at, _)| STARTERS.contains(&first_word(&text[at + 1..])))?;
    code(&text[..at], 0).filter(|(_, c)| !c.is_whitespace()).last().map(|(at, c)| at + c.len_utf8())
}

/// The text on one line, without comments.
pub fn flatten(text: &str) -> String {
    let line = |line: &str| line[..code(line, 0).last().map_or(0, |(at, c)| at + c.len_utf8())].trim().to_owned();
    text.lines().map(line).filter(|line| !line.is_empty()).join(" ")
}

fn first_word(text: &str) -> &str {
    text.trim_start_matches([' ', '\t']).split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

fn awaits_more(statement: &str) -> bool {
    // A pattern such as `scan<*>` ends in what is elsewhere an operator.
    let ends_in_pattern = ["open", "kernel"].contains(&first_word(statement));
    let last_word = statement.rsplit(char::is_whitespace).next().unwrap_or_default();
    !ends_in_pattern && (statement.ends_with(|c| "+-*/%&|^<>=!~,:".contains(c)) || JOINING_WORDS.contains(&last_word))
}

fn joins_previous(rest: &str) -> bool {
    let rest = rest.trim_start_matches([' ', '\t']);
    ["&&", "||", "=>"].iter().any(|operator| rest.starts_with(operator)) || JOINING_WORDS.contains(&first_word(rest))
}

/// The characters outside comments. Of quoted text, only the quotes.
fn code(text: &str, from: usize) -> impl Iterator<Item = (usize, char)> {
    let mut resume = from;
    let mut closing = None;
    text[from..].char_indices().map(move |(at, c)| (from + at, c)).filter(move |&(at, c)| {
        if at < resume || closing.take() == Some(at) {
            return at >= resume;
        }
        let rest = &text[at + c.len_utf8()..];
        if c == '/' && rest.starts_with('/') {
            resume = at + 1 + rest.find('\n').unwrap_or(rest.len());
            return false;
        }
        if let ('"' | '`', Some(length)) = (c, quoted_length(rest, c)) {
            resume = at + 1 + length;
            closing = Some(resume);
        }
        true
    })
}

fn quoted_length(rest: &str, quote: char) -> Option<usize> {
    if !matches!(quote, '"' | '`') {
        return None;
    }
    let mut escaped = false;
    let mut line = rest.char_indices().take_while(|&(_, c)| c != '\n');
    let closes = |&(_, c): &(usize, char)| {
        let closes = c == quote && !escaped;
        escaped = quote == '"' && c == '\\' && !escaped;
        closes
    };
    line.find(closes).map(|(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn open_brackets_and_operators_await_another_line() {
        for text in ["assume n >", "assume (n > 1 // )", "kernel a {", "find a: load where", "check\nlet x ="] {
            assert!(is_incomplete(text), "{text}");
        }
        for text in ["", "kernel scan<*>", "open \"(\"", "who writes `a{`[1]?", "kernel a { check }", "check // +"] {
            assert!(!is_incomplete(text), "{text}");
        }
    }

    #[test]
    fn flattening_keeps_slashes_in_strings() {
        assert_eq!(flatten("test \"a//\\\"b\": // why\n  check"), "test \"a//\\\"b\": check");
    }
}
