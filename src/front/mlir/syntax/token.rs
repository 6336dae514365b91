//! Tokens in balanced brackets, and a cursor over them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Attribute, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Round,
    Square,
    Curly,
    Angle,
}

/// Names come without their sigil, and strings without their quotes.
#[derive(Clone, Debug, PartialEq)]
pub enum Token<'t> {
    Word(&'t str),
    Punctuation(&'t str),
    Number(&'t str),
    /// `4`, `?`, `*` or `[4]`, in front of an `x`.
    Dimension(&'t str),
    String(&'t str),
    Value(&'t str),
    Label(&'t str),
    Symbol(&'t str),
    Hash(&'t str),
    Bang(&'t str),
    Group(Bracket, Vec<Token<'t>>),
    /// The operation's region with this index.
    Region(usize),
}

#[derive(Default)]
pub struct Aliases {
    pub attributes: FxHashMap<Arc<str>, Attribute>,
    pub types: FxHashMap<Arc<str>, Type>,
}

/// A method that finds something else than it asks for gives `None` or `false`. The simple ones then stay put.
#[derive(Clone, Copy)]
pub struct Cursor<'c> {
    pub rest: &'c [Token<'c>],
    pub aliases: &'c Aliases,
}

impl<'c> Cursor<'c> {
    pub fn peek(&self) -> Option<&'c Token<'c>> {
        self.rest.first()
    }

    pub fn advance(&mut self) -> Option<&'c Token<'c>> {
        self.rest.split_off_first()
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    /// Runs `read`, and goes back if it fails.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = read(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    fn take<T>(&mut self, pick: impl FnOnce(&'c Token<'c>) -> Option<T>) -> Option<T> {
        self.attempt(|ahead| pick(ahead.advance()?))
    }

    /// Takes a word or a piece of punctuation.
    pub fn eat(&mut self, text: &str) -> bool {
        self.expect(text).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.take(|token| matches!(token, Token::Word(it) | Token::Punctuation(it) if *it == text).then_some(()))
    }

    pub fn word(&mut self) -> Option<&'c str> {
        self.take(|token| if let Token::Word(word) = token { Some(*word) } else { None })
    }

    pub fn value(&mut self) -> Option<&'c str> {
        self.take(|token| if let Token::Value(name) = token { Some(*name) } else { None })
    }

    pub fn label(&mut self) -> Option<Arc<str>> {
        self.take(|token| if let Token::Label(label) = token { Some((*label).into()) } else { None })
    }

    pub fn dimension(&mut self) -> Option<&'c str> {
        self.take(|token| if let Token::Dimension(size) = token { Some(*size) } else { None })
    }

    pub fn group(&mut self, bracket: Bracket) -> Option<Self> {
        let aliases = self.aliases;
        self.take(|token| match token {
            Token::Group(found, rest) if *found == bracket => Some(Self { rest, aliases }),
            _ => None,
        })
    }

    /// Reads items as long as commas join them. It leaves a comma that something else follows.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Vec<T> {
        let mut items = Vec::from_iter(self.attempt(&mut item));
        while let Some(next) =
            self.attempt(|ahead| if !items.is_empty() && ahead.eat(",") { item(ahead) } else { None })
        {
            items.push(next);
        }
        items
    }

    /// Reads a list that fills the rest.
    pub fn whole_list<T>(mut self, item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let items = self.list(item);
        self.is_done().then_some(items)
    }
}

/// The bytes that a string stands for.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    let digit = |byte: u8| char::from(byte).to_digit(16);
    loop {
        let (byte, length) = match *rest {
            [] => return bytes,
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', other, ..] => (other, 2),
            [other, ..] => (other, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

pub fn unescape_text(text: &str) -> Arc<str> {
    if text.contains('\\') { String::from_utf8_lossy(&unescape(text)).into() } else { text.into() }
}
