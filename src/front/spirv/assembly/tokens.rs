//! Splits assembly text into tokens. Line ends mean nothing, except that they end a comment.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token<'a> {
    /// With its `%` or its quotes.
    pub text: &'a str,
    pub offset: usize,
    pub line: u32,
}

impl<'a> Token<'a> {
    pub fn id(self) -> Option<&'a str> {
        self.text.strip_prefix('%').filter(|name| !name.is_empty())
    }

    pub fn opcode(self) -> Option<&'a str> {
        opcode(self.text)
    }

    /// `None` also for a string that is never closed.
    pub fn string(self) -> Option<String> {
        let mut characters = self.text.strip_prefix('"')?.chars();
        let mut string = String::new();
        loop {
            match characters.next()? {
                '"' => return Some(string),
                '\\' => string.push(characters.next()?),
                other => string.push(other),
            }
        }
    }
}

/// The rest of a text that starts as opcodes do, which `OpenCL` does not.
pub fn opcode(text: &str) -> Option<&str> {
    text.strip_prefix("Op").filter(|name| name.starts_with(|c: char| c.is_ascii_uppercase()))
}

#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a str,
    offset: usize,
    line: u32,
}

impl<'a> Tokens<'a> {
    pub fn starting_at(text: &'a str, offset: usize) -> Self {
        let mut tokens = Self { text, offset: 0, line: 1 };
        tokens.take_bytes(offset);
        tokens
    }

    fn take_bytes(&mut self, length: usize) -> Token<'a> {
        let token = Token { text: &self.text[self.offset..][..length], offset: self.offset, line: self.line };
        self.offset += length;
        self.line += token.text.bytes().filter(|&byte| byte == b'\n').count() as u32;
        token
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let rest = &self.text[self.offset..];
            let until = |end: Option<usize>| end.unwrap_or(rest.len());
            let (length, counts) = match rest.chars().next()? {
                ';' => (until(rest.find('\n')), false),
                '"' => (until(string_length(rest)), true),
                '=' => (1, true),
                c if c.is_whitespace() => (until(rest.find(|c: char| !c.is_whitespace())), false),
                _ => (until(rest.find(|c: char| c.is_whitespace() || matches!(c, ';' | '=' | '"'))), true),
            };
            let token = self.take_bytes(length);
            if counts {
                return Some(token);
            }
        }
    }
}

fn string_length(text: &str) -> Option<usize> {
    let mut escaped = false;
    let closing = text.bytes().skip(1).position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    Some(closing? + 2)
}
