//! Steps through the text, and hands the grammar one item or statement at a time to keep memory small.

use pest::Parser;

use crate::budget::checkpoint;
use crate::text::Fault;
use crate::text::parse::{child, children, offset_of};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/ptx.pest"]
struct Grammar;

pub type Pair<'a> = pest::iterators::Pair<'a, Rule>;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    pub offset: usize,
    pub line: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, offset: usize, line: u32) -> Self {
        Self { text, offset, line }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn advance(&mut self, bytes: usize) {
        self.line += self.rest()[..bytes].matches('\n').count() as u32;
        self.offset += bytes;
    }

    pub fn error(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.offset, message)
    }

    /// Passes white space, comments and line markers. Returns whether any text is left.
    pub fn skip_blanks(&mut self) -> bool {
        loop {
            // NVRTC ends its output with a zero byte, which programs often save.
            let rest = self.rest().trim_start_matches(|c: char| c.is_whitespace() || c == '\0');
            self.advance(self.rest().len() - rest.len());
            let is_marker = ["#line", "# ", "@@DWARF"].iter().any(|marker| rest.starts_with(marker));
            match if is_marker { Some(line_length(rest)) } else { comment_length(rest) } {
                Some(length) => self.advance(length),
                None => return !rest.is_empty(),
            }
        }
    }

    /// Passes the brace that closes the block which the cursor is in. False if the text ends first.
    pub fn skip_block(&mut self) -> bool {
        let mut depth = 1_usize;
        while let Some(found) = self.rest().bytes().position(|byte| matches!(byte, b'{' | b'}' | b'/' | b'"')) {
            self.advance(found);
            let rest = self.rest();
            let quoted = || rest.strip_prefix('"')?.find(['"', '\n']).map(|length| length + 2);
            self.advance(comment_length(rest).or_else(quoted).unwrap_or(1));
            depth = depth + usize::from(rest.starts_with('{')) - usize::from(rest.starts_with('}'));
            if depth == 0 {
                return true;
            }
        }
        self.advance(self.rest().len());
        false
    }

    /// `what` names the rule in an error.
    pub fn parse(&mut self, rule: Rule, what: &str) -> Result<Pair<'a>, Fault> {
        checkpoint();
        let rest = self.rest();
        let parsed = Grammar::parse(rule, rest).map_err(|error| {
            let at = offset_of(&error);
            let message = if rest[at..].trim().is_empty() {
                format!("the text ends in the middle of {what}")
            } else {
                format!("this is not {what} of PTX")
            };
            Fault::new(self.offset + at, message)
        });
        let pair = parsed?.next().ok_or_else(|| self.error(format!("expected {what}")))?;
        self.advance(pair.as_span().end());
        Ok(pair)
    }
}

fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

fn comment_length(text: &str) -> Option<usize> {
    match text.strip_prefix("/*") {
        Some(inside) => Some(inside.find("*/").map_or(text.len(), |length| length + 4)),
        None => text.starts_with("//").then(|| line_length(text)),
    }
}

/// The text of the first child that matches `rule`, or nothing.
pub fn text_of<'a>(pair: &Pair<'a>, rule: Rule) -> &'a str {
    child(pair, rule).map_or("", |child| child.as_str())
}

/// The integers among the children. One that is too large for 32 bits becomes the largest.
pub fn numbers<'a>(pair: &Pair<'a>) -> impl Iterator<Item = u32> + use<'a> {
    children(pair, Rule::integer).map(|it| integer(it.as_str()).and_then(|it| it.try_into().ok()).unwrap_or(u32::MAX))
}

/// Reads a literal as C does.
pub fn integer(literal: &str) -> Option<u64> {
    let digits = literal.trim_end_matches('U');
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => u64::from_str_radix(&digits[2..], 2),
        [b'0', ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    }
    .ok()
}
