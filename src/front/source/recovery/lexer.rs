//! Cuts C++ that has not been preprocessed into tokens and directives, well enough to match its brackets.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Token<'a> {
    /// A word, one character of punctuation, `::`, or a literal. Empty if that is not UTF-8.
    pub text: &'a str,
    pub range: Range<usize>,
}

pub enum Piece<'a> {
    Token(Token<'a>),
    /// Without its `#`.
    Directive(Vec<Token<'a>>),
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|it: char| it.is_alphabetic() || it == '_') && !self.text.ends_with('"')
    }
}

pub fn pieces(text: &[u8]) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut at = 0;
    let mut starts_line = true;
    let mut is_in_directive = false;
    while at < text.len() {
        let rest = &text[at..];
        if let Some(length) = blank_length(rest) {
            at += length;
        } else if rest[0] == b'\n' {
            (at, starts_line, is_in_directive) = (at + 1, true, false);
        } else if rest[0] == b'#' && starts_line {
            pieces.push(Piece::Directive(Vec::new()));
            (at, starts_line, is_in_directive) = (at + 1, false, true);
        } else {
            let range = at..at + token_length(rest);
            (at, starts_line) = (range.end, false);
            let token = Token { text: str::from_utf8(&text[range.clone()]).unwrap_or_default(), range };
            match pieces.last_mut() {
                Some(Piece::Directive(tokens)) if is_in_directive => tokens.push(token),
                _ => pieces.push(Piece::Token(token)),
            }
        }
    }
    pieces
}

/// The tokens of one branch of each conditional: the branch that holds `offset`, or else the first.
///
/// Brackets match in each branch, and need not over all of them.
pub fn tokens_around(text: &[u8], offset: usize) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    // For each open conditional: where its tokens begin, and where those of the chosen branch end.
    let mut open: Vec<(usize, Option<usize>)> = Vec::new();
    for piece in pieces(text) {
        let directive = match piece {
            Piece::Token(token) => {
                tokens.push(token);
                continue;
            }
            Piece::Directive(directive) => directive,
        };
        let name = directive.first().map_or("", |token| token.text);
        if name.starts_with("if") {
            open.push((tokens.len(), None));
        } else if (name.starts_with("el") || name == "endif")
            && let Some((start, chosen_end)) = open.pop()
        {
            match chosen_end {
                Some(end) if tokens[end..].iter().any(|it| it.range.contains(&offset)) => {
                    drop(tokens.drain(start..end))
                }
                Some(end) => tokens.truncate(end),
                None => {}
            }
            open.extend((name != "endif").then_some((start, Some(tokens.len()))));
        }
    }
    tokens
}

/// Of the space, comment or spliced line end that the text begins with.
fn blank_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'\\', b'\n', ..] => Some(2),
        [b'\\', b'\r', b'\n', ..] => Some(3),
        [b'/', b'/', ..] => Some(find(text, b"\n").unwrap_or(text.len())),
        [b'/', b'*', rest @ ..] => Some(find(rest, b"*/").map_or(text.len(), |end| end + 4)),
        [byte, ..] => (byte.is_ascii_whitespace() && *byte != b'\n').then_some(1),
        [] => None,
    }
}

fn token_length(text: &[u8]) -> usize {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    match text {
        [b':', b':', ..] => 2,
        [b'"' | b'\'', ..] => quoted_length(text),
        [b'0'..=b'9', ..] => text.iter().take_while(|byte| is_letter(byte) || b".'".contains(byte)).count(),
        _ => match text.split_at(text.iter().take_while(|byte| is_letter(byte)).count()) {
            (prefix @ [.., b'R'], [b'"', rest @ ..]) if prefix.len() <= 3 => prefix.len() + 1 + raw_length(rest),
            (word, _) => word.len().max(1),
        },
    }
}

/// A quote that its line does not close, as in the text of an `#error`, stands alone.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at).filter(|&&byte| byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] {
            return at;
        }
    }
    1
}

/// Of `delimiter( ... )delimiter"`.
fn raw_length(text: &[u8]) -> usize {
    let closing = [b")", &text[..find(text, b"(").unwrap_or(0)], b"\""].concat();
    find(text, &closing).map_or(text.len(), |start| start + closing.len())
}

fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    text.windows(needle.len()).position(|window| window == needle)
}
