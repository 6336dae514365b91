//! Finds where statements end without parsing them, which keeps huge files cheap to open.

use std::ops::Range;

use crate::budget::checkpoint;
use crate::text::Fault;

/// Brackets, types and constants may nest this deep.
pub const MAX_NESTING: usize = 100;

/// Walks over text, skipping comments and strings.
pub struct Scanner<'a> {
    bytes: &'a [u8],
    pub position: usize,
}

/// A line, together with the lines that continue it.
pub struct Extent {
    pub range: Range<usize>,
    /// For a function, what is between its braces.
    pub body: Option<Range<usize>>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        Self { bytes: &text.as_bytes()[..range.end], position: range.start }
    }

    /// Moves to the next byte that is not white space. False at the end.
    pub fn skip_space(&mut self) -> bool {
        self.skip_while(|byte| byte.is_ascii_whitespace());
        self.position < self.bytes.len()
    }

    pub fn skip_line(&mut self) {
        self.skip_while(|byte| byte != b'\n');
    }

    /// Skips a comment, if one starts here.
    pub fn skip_comment(&mut self) -> bool {
        let rest = &self.bytes[self.position..];
        if rest.starts_with(b";") {
            self.skip_line();
        } else if rest.starts_with(b"/*") {
            self.position += rest[2..].windows(2).position(|pair| pair == b"*/").map_or(rest.len(), |at| at + 4);
        } else {
            return false;
        }
        true
    }

    fn skip_while(&mut self, skip: impl Fn(u8) -> bool) {
        let rest = &self.bytes[self.position..];
        self.position += rest.iter().position(|&byte| !skip(byte)).unwrap_or(rest.len());
    }

    /// Reads one statement, and tells `mention` of each name in it that starts with `@`, `!` or `#`.
    pub fn statement(&mut self, mention: &mut dyn FnMut(Range<usize>)) -> Result<Extent, Fault> {
        checkpoint();
        let start = self.position;
        let is_function = self.bytes[start..].starts_with(b"define") && !self.is_label();
        let mut depth = 0;
        let mut last = b' ';
        let mut named = false;
        let mut body_start = None;
        while let Some(&byte) = self.bytes.get(self.position) {
            let at = self.position;
            match byte {
                b'\n' if depth == 0 && !is_function && !matches!(last, b',' | b'=') && !self.is_continued() => break,
                b';' | b'/' if self.skip_comment() => continue,
                b'"' => self.skip_string()?,
                b'@' | b'!' | b'#' => {
                    self.skip_name()?;
                    named |= byte == b'@';
                    mention(at..self.position);
                }
                _ => self.position += 1,
            }
            match byte {
                b'(' | b'[' | b'{' | b'<' if depth == MAX_NESTING => {
                    return Err(Fault::new(at, format!("brackets nest deeper than the limit of {MAX_NESTING}")));
                }
                b'(' | b'[' | b'{' | b'<' => {
                    if is_function && named && depth == 0 && byte == b'{' && self.bytes[at - 1] != b'!' {
                        body_start = Some(at + 1);
                    }
                    depth += 1;
                }
                b')' | b']' | b'}' | b'>' => {
                    depth = depth.checked_sub(1).ok_or_else(|| Fault::new(at, "this bracket closes nothing"))?;
                    if let (0, Some(body)) = (depth, body_start) {
                        return Ok(Extent { range: start..body - 1, body: Some(body..at) });
                    }
                }
                _ => {}
            }
            last = if byte.is_ascii_whitespace() { last } else { byte };
        }
        match (is_function, depth) {
            (true, _) => Err(Fault::new(start, "the file ends inside this function, or a bracket in it is left open")),
            (false, 0) => Ok(Extent { range: start..self.position, body: None }),
            (false, _) => Err(Fault::new(start, "the text ends before a bracket that opens here is closed")),
        }
    }

    fn is_label(&self) -> bool {
        self.bytes[self.position..].iter().find(|&&byte| !is_name_byte(byte)) == Some(&b':')
    }

    /// Whether the next line cannot start a statement, like the destinations of an `invoke`.
    fn is_continued(&self) -> bool {
        const CONTINUATIONS: [&[u8]; 8] =
            [b"to ", b"unwind ", b"cleanup\n", b"cleanup,", b"catch ", b"filter ", b",", b"["];
        let rest = &self.bytes[self.position + 1..];
        let line = &rest[rest.iter().position(|byte| !b" \t".contains(byte)).unwrap_or(rest.len())..];
        CONTINUATIONS.iter().any(|start| line.starts_with(start))
    }

    fn skip_string(&mut self) -> Result<(), Fault> {
        let start = self.position;
        self.position += 1;
        self.skip_while(|byte| byte != b'"');
        if self.position == self.bytes.len() {
            return Err(Fault::new(start, "the text ends inside this string"));
        }
        self.position += 1;
        Ok(())
    }

    /// Skips a sigil and the name after it.
    pub fn skip_name(&mut self) -> Result<(), Fault> {
        self.position += 1;
        if self.bytes.get(self.position) == Some(&b'"') {
            return self.skip_string();
        }
        self.skip_while(is_name_byte);
        Ok(())
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-' | b'$' | b'\\')
}

/// The bytes that a string or name stands for, without its quotes.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut rest = text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(text).as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    loop {
        let (byte, length) = match *rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), 3)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The name after a sigil. `%"7"` is not `%7`, so a quoted number keeps its quotes.
pub fn identifier(text: &str) -> String {
    let name = unquote(text);
    if text.starts_with('"') && name.bytes().all(|byte| byte.is_ascii_digit()) { format!("\"{name}\"") } else { name }
}

pub fn unquote(text: &str) -> String {
    String::from_utf8(unescape(text)).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
