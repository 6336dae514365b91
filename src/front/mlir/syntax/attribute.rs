//! Attributes: the constants that an operation carries.

use std::sync::Arc;

use super::token::{Bracket, Cursor, Token, unescape, unescape_text};
use super::{AffineMap, Type};

/// In a list of sizes or indices, stands for the next operand.
pub const DYNAMIC: i64 = i64::MIN;

#[derive(Clone, Debug, PartialEq)]
pub enum Attribute {
    Unit,
    /// Booleans too. A float that is written in hexadecimal is the integer that holds its bits.
    Integer(i64),
    Float(f64),
    /// A keyword, a string or a symbol.
    Word(Arc<str>),
    /// A string that is not UTF-8, or the raw form of `dense`.
    Bytes(Arc<[u8]>),
    Type(Type),
    /// `[...]`, `array<...>`, or `dense<[...]>`.
    List(Arc<[Attribute]>),
    /// A dictionary, or an attribute of some dialect: `#gpu.thread<x>`. A field without a key has an empty one.
    Record(Arc<str>, Arc<[(Arc<str>, Attribute)]>),
    Map(Arc<AffineMap>),
    /// `"file":line:column`.
    Place(Arc<str>, u32, u32),
    /// A place in a callee, and that of the call.
    CallSite(Arc<[Attribute; 2]>),
    /// A name that is not defined yet, as that of a location need not be.
    Alias(Arc<str>),
}

impl Attribute {
    pub fn integer(&self) -> Option<i64> {
        if let Self::Integer(integer) = self { Some(*integer) } else { None }
    }

    /// One integer counts as a list of one.
    pub fn integers(&self) -> Option<Vec<i64>> {
        self.leaves().into_iter().map(Self::integer).collect()
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// The elements of nested lists, in order.
    pub fn leaves(&self) -> Vec<&Self> {
        if let Self::List(items) = self { items.iter().flat_map(Self::leaves).collect() } else { vec![self] }
    }

    /// The case of an enumeration, however it is written: `x`, `"x"`, `<x>` or `#gpu<dim x>`.
    pub fn word(&self) -> Option<&str> {
        match self {
            Self::Word(word) => Some(word),
            Self::Record(_, fields) => fields.last()?.1.word(),
            _ => None,
        }
    }

    /// As [`Self::word`], for an enumeration that the generic form writes as an index into `cases`.
    pub fn case<'a>(&'a self, cases: &[&'a str]) -> Option<&'a str> {
        self.word().or_else(|| cases.get(usize::try_from(self.integer()?).ok()?).copied())
    }

    /// Whether a set of flags holds this one.
    pub fn mentions(&self, flag: &str) -> bool {
        match self {
            Self::Word(word) => word.split('|').any(|it| it.trim() == flag),
            Self::List(items) => items.iter().any(|item| item.mentions(flag)),
            Self::Record(_, fields) => fields.iter().any(|(_, field)| field.mentions(flag)),
            _ => false,
        }
    }

    pub fn record_name(&self) -> Option<&str> {
        if let Self::Record(name, _) = self { Some(name) } else { None }
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        let Self::Record(_, fields) = self else { return None };
        fields.iter().find(|(key, _)| &**key == name).map(|(_, value)| value)
    }

    pub fn ty(&self) -> Option<&Type> {
        if let Self::Type(ty) = self { Some(ty) } else { None }
    }

    pub fn map(&self) -> Option<&AffineMap> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }
}

impl Cursor<'_> {
    /// Reads an attribute and the type after it, if there is one.
    pub(super) fn typed_attribute(&mut self) -> Option<Attribute> {
        let attribute = self.attribute()?;
        self.attempt(|ahead| ahead.expect(":").and_then(|()| ahead.ty()));
        Some(attribute)
    }

    pub(super) fn attribute(&mut self) -> Option<Attribute> {
        let start = *self;
        Some(match self.advance()? {
            Token::Number(digits) => number(digits, false)?,
            Token::Punctuation("-") if let Token::Number(digits) = self.advance()? => number(digits, true)?,
            Token::String(text) => String::from_utf8(unescape(text))
                .map_or_else(|error| Attribute::Bytes(error.into_bytes().into()), |text| Attribute::Word(text.into())),
            Token::Symbol(name) => Attribute::Word(self.symbol(name)),
            Token::Hash(name) => match self.group(Bracket::Angle) {
                Some(body) => body.record(name),
                None => self.aliases.attributes.get(*name).cloned().unwrap_or_else(|| Attribute::Alias((*name).into())),
            },
            Token::Group(Bracket::Square, rest) => Cursor { rest, ..*self }.items(),
            Token::Group(Bracket::Curly, rest) => {
                Attribute::Record("".into(), Cursor { rest, ..*self }.entries()?.into())
            }
            Token::Group(Bracket::Angle, rest) => Cursor { rest, ..*self }.record(""),
            Token::Word(word) if let Some(found) = self.attempt(|ahead| ahead.builtin_attribute(word)) => found,
            token => {
                let after = std::mem::replace(self, start);
                if let Some(ty) = self.attempt(Cursor::ty) {
                    return Some(Attribute::Type(ty));
                }
                *self = after;
                let Token::Word(word) = token else { return None };
                self.group(Bracket::Angle).map_or_else(|| Attribute::Word((*word).into()), |body| body.record(word))
            }
        })
    }

    /// A nested one reads `outer::inner`.
    fn symbol(&mut self, outermost: &str) -> Arc<str> {
        let mut name = unescape_text(outermost);
        while let [Token::Punctuation("::"), Token::Symbol(inner), rest @ ..] = self.rest {
            (name, self.rest) = (format!("{name}::{}", unescape_text(inner)).into(), rest);
        }
        name
    }

    fn builtin_attribute(&mut self, word: &str) -> Option<Attribute> {
        match word {
            "true" | "false" => Some(Attribute::Integer((word == "true").into())),
            "unit" => Some(Attribute::Unit),
            "loc" => Some(self.group(Bracket::Round)?.location()),
            "affine_map" | "affine_set" => Some(Attribute::Map(self.group(Bracket::Angle)?.affine_map()?.into())),
            "dense" => match self.group(Bracket::Angle)? {
                Cursor { rest: [Token::String(text)], .. } => hexadecimal(text).map(Attribute::Bytes),
                mut body => body.attribute(),
            },
            "array" => {
                let mut body = self.group(Bracket::Angle)?;
                body.word()?;
                body.eat(":");
                Some(body.items())
            }
            _ => None,
        }
    }

    /// Anything but a plain list becomes a record, so that no item is silently missing.
    fn items(mut self) -> Attribute {
        let items = self.list(Cursor::typed_attribute);
        if self.is_done() { Attribute::List(items.into()) } else { Attribute::Record("".into(), [].into()) }
    }

    /// The inside of a dictionary.
    pub(super) fn entries(mut self) -> Option<Vec<(Arc<str>, Attribute)>> {
        let mut entries = Vec::new();
        while let Some(token) = self.advance() {
            let (Token::Word(key) | Token::String(key)) = token else { return None };
            let value = if self.eat("=") { self.attribute() } else { Some(Attribute::Unit) };
            entries.push(((*key).into(), value.unwrap_or_else(|| Attribute::Record("".into(), [].into()))));
            // What is left is its type, or the rest of a dialect's own syntax.
            while self.advance().is_some_and(|token| *token != Token::Punctuation(",")) {}
        }
        Some(entries)
    }

    /// A dialect may put anything between its brackets. This keeps what looks like an attribute.
    fn record(mut self, name: &str) -> Attribute {
        let mut fields = Vec::new();
        while !self.is_done() {
            let key = self.attempt(|ahead| ahead.word().filter(|_| ahead.eat("=") || ahead.eat(":")));
            let value = self.attempt(|ahead| Some(Attribute::Map(ahead.affine_map()?.into())));
            match value.or_else(|| self.attempt(Cursor::attribute)) {
                Some(value) => fields.push((key.unwrap_or_default().into(), value)),
                None => drop(self.advance()),
            }
        }
        Attribute::Record(name.into(), fields.into())
    }

    /// The inside of `loc(...)`, as the places that it names.
    pub(super) fn location(mut self) -> Attribute {
        use Token::{Number, Punctuation, String};
        if let [String(file), Punctuation(":"), Number(line), rest @ ..] = self.rest {
            let column = if let [Punctuation(":"), Number(column), ..] = rest { column } else { "0" };
            return Attribute::Place(unescape_text(file), line.parse().unwrap_or(0), column.parse().unwrap_or(0));
        }
        let is_call = matches!(self.rest, [Token::Word("callsite"), ..]);
        let mut places = Vec::new();
        while let Some(token) = self.advance() {
            match token {
                Token::Hash(name) => places.push(Attribute::Alias((*name).into())),
                Token::Group(Bracket::Round | Bracket::Square, inner) => {
                    let parts = inner.split(|token| matches!(token, Punctuation(",") | Token::Word("at")));
                    places.extend(parts.map(|rest| Cursor { rest, ..self }.location()));
                }
                _ => {}
            }
        }
        match <[_; 2]>::try_from(places) {
            Ok(pair) if is_call => Attribute::CallSite(Arc::new(pair)),
            Ok(pair) => Attribute::List(pair.into()),
            Err(places) => Attribute::List(places.into()),
        }
    }
}

/// Integers keep their low 64 bits.
fn number(digits: &str, negative: bool) -> Option<Attribute> {
    if digits.contains('.') {
        return digits.parse().ok().map(|size: f64| Attribute::Float(if negative { -size } else { size }));
    }
    let size = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u128::from_str_radix(hex, 16)).ok()?;
    Some(Attribute::Integer(if negative { (size as i64).wrapping_neg() } else { size as i64 }))
}

fn hexadecimal(text: &str) -> Option<Arc<[u8]>> {
    let digits = text.strip_prefix("0x")?;
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}
