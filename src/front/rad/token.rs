//! The grammar, its errors in plain words, and its smallest parts: names, numbers, strings and marks.

use itertools::Itertools;
use pest::error::{Error, ErrorVariant};

use super::Parsed;
use super::syntax::{Key, Magnitude, Mark, Name, Number};
use crate::text::Fault;
use crate::text::parse::offset_of;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/model.pest"]
pub struct Grammar;

pub type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// The children of a pair, without punctuation.
pub struct Parts<'a>(std::iter::Peekable<std::vec::IntoIter<Pair<'a>>>);

impl<'a> Parts<'a> {
    pub fn of(pair: Pair<'a>) -> Self {
        Self(
            pair.into_inner().filter(|part| punctuation(part.as_rule()).is_none()).collect_vec().into_iter().peekable(),
        )
    }

    pub fn required(&mut self) -> Pair<'a> {
        self.0.next().expect("the grammar demands this part")
    }

    pub fn optional(&mut self, rule: Rule) -> Option<Pair<'a>> {
        self.0.next_if(|part| part.as_rule() == rule)
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = Pair<'a>;

    fn next(&mut self) -> Option<Pair<'a>> {
        self.0.next()
    }
}

fn punctuation(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::open_round => "`(`",
        Rule::close_round => "`)`",
        Rule::open_square => "`[`",
        Rule::close_square => "`]`",
        Rule::open_curly => "`{`",
        Rule::close_curly => "`}`",
        Rule::colon => "`:`",
        Rule::semicolon => "`;`",
        Rule::equals => "`=`",
        _ => return None,
    })
}

fn describe(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::file | Rule::kernel | Rule::EOI => "`kernel`",
        Rule::name | Rule::names | Rule::parameter | Rule::word | Rule::update | Rule::updates => "a name",
        Rule::expression | Rule::chain | Rule::argument | Rule::brackets => "a value",
        Rule::scalar | Rule::shape => "a type such as `i32`",
        Rule::space => "a space such as `global`",
        Rule::path => "a scope such as `block`",
        Rule::statement => "a statement",
        Rule::operator | Rule::symbols => "an operator",
        Rule::digits | Rule::length | Rule::decimal => "a number",
        Rule::string => "a string",
        Rule::assign => "`=`",
        Rule::body => "`{`",
        Rule::parameters => "`(`",
        _ => return punctuation(rule),
    })
}

pub fn explain(error: &Error<Rule>, text: &str) -> Fault {
    let at = offset_of(error);
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
        return Fault::new(at, "this is nested too deeply");
    };
    let rest = text[at..].trim_start_matches([' ', '\t']);
    let found = match rest.chars().next() {
        None => "the end of the file".into(),
        Some('\n') => "the end of the line".into(),
        Some(first) if !first.is_alphanumeric() => format!("`{}`", first.escape_debug()),
        Some(_) => format!("`{}`", rest.chars().take_while(|&it| it.is_alphanumeric() || it == '_').take(40).join("")),
    };
    let expected = positives.iter().filter_map(|&rule| describe(rule)).unique().join(" or ");
    match expected.is_empty() {
        true => Fault::new(at, format!("{found} was not expected")),
        false => Fault::new(at, format!("expected {expected}, but found {found}")),
    }
}

pub fn start(pair: &Pair<'_>) -> usize {
    pair.as_span().start()
}

pub fn name(pair: Pair<'_>) -> Parsed<Name> {
    let at = start(&pair);
    let mut key = Key { source: None, copy: 1 };
    for part in pair.into_inner() {
        match part.as_rule() {
            Rule::digits => key.copy = digits(&part)?,
            Rule::quoted => key.source = Some(unquote(&part)?),
            _ => key.source = Some(part.as_str().into()),
        }
    }
    Ok(Name { at, key })
}

/// The only escape is `\u{...}`.
pub fn unquote(pair: &Pair<'_>) -> Parsed<String> {
    let quoted = pair.as_str();
    let mut pieces = quoted[1..quoted.len() - 1].split("\\u{");
    let mut text = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let escape = piece.split_once('}').and_then(|(code, rest)| Some((u32::from_str_radix(code, 16).ok()?, rest)));
        let escape = escape.and_then(|(code, rest)| Some((char::from_u32(code)?, rest)));
        let (character, rest) = escape.ok_or_else(|| Fault::new(start(pair), "an escape here names no character"))?;
        text.push(character);
        text += rest;
    }
    Ok(text)
}

fn too_large(at: usize) -> Fault {
    Fault::new(at, "this number is too large")
}

fn digits<T: std::str::FromStr>(pair: &Pair<'_>) -> Parsed<T> {
    pair.as_str().parse().map_err(|_| too_large(start(pair)))
}

/// The width in a type such as `i32`, which an element of a buffer may have too.
pub fn any_width(pair: &Pair<'_>) -> Parsed<u128> {
    pair.as_str()[1..].parse().map_err(|_| too_large(start(pair)))
}

pub fn width(pair: &Pair<'_>) -> Parsed<u32> {
    match any_width(pair)? {
        bits @ 1..=64 => Ok(bits as u32),
        _ => Err(Fault::new(start(pair), "a value has 1 to 64 bits")),
    }
}

pub fn number(pair: Pair<'_>) -> Parsed<Number> {
    let at = start(&pair);
    let sign = if pair.as_str().starts_with('-') { -1 } else { 1 };
    let mut parts = Parts::of(pair);
    let text = parts.required().as_str();
    let suffix = parts.next();
    let is_float = text.contains(['.', 'e', 'E']) || suffix.as_ref().is_some_and(|it| it.as_str().starts_with('f'));
    let value = match text.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok().map(|it| Magnitude::Integer(sign * it as i128)),
        None if is_float => text.parse().ok().map(|it: f64| Magnitude::Float(sign as f64 * it)),
        None => text.parse().ok().map(|it: u64| Magnitude::Integer(sign * it as i128)),
    };
    Ok(Number { value: value.ok_or_else(|| too_large(at))?, bits: suffix.as_ref().map(width).transpose()? })
}

/// A number that counts something.
pub fn count<T: TryFrom<i128>>(pair: Pair<'_>) -> Parsed<T> {
    let at = start(&pair);
    match number(pair)?.value {
        Magnitude::Integer(value @ 0..) => T::try_from(value).map_err(|_| too_large(at)),
        _ => Err(Fault::new(at, "expected a whole number that is not negative")),
    }
}

pub fn mark(pair: Pair<'_>) -> Parsed<Mark> {
    let mut parts = Parts::of(pair);
    let quoted = parts.optional(Rule::string).as_ref().map(unquote).transpose()?;
    let file = quoted.or_else(|| Some(parts.optional(Rule::file_name)?.as_str().into()));
    let line = digits(&parts.required())?;
    Ok(Mark { file, line, column: parts.next().as_ref().map_or(Ok(0), digits)? })
}
