//! Reads the custom form of an operation by the formats of `formats.rs`, which describes their notation.

use std::sync::Arc;

use super::token::{Bracket, Cursor, Token};
use super::*;

/// Fills in `operation` from the tokens after its name. Where no format fits, it guesses.
pub fn read(operation: &mut Operation, cursor: Cursor<'_>, regions: Vec<Region>) {
    let fitting = formats::of(&operation.name).find_map(|steps| {
        let mut draft = Draft::default();
        draft.fill(steps, cursor).map(|()| draft)
    });
    operation.is_guessed = fitting.is_none();
    fitting.unwrap_or_else(|| Draft::guess(cursor)).finish(operation, regions);
}

#[derive(Clone, Default)]
struct Draft<'c> {
    /// Each with the number of its group.
    operands: Vec<(usize, &'c str)>,
    /// Of the first region, each with its rank in their order.
    arguments: Vec<(usize, Definition)>,
    attributes: Vec<(Arc<str>, Attribute)>,
    /// Attributes that are lists, an item at a time.
    items: Vec<(&'static str, Attribute)>,
    result_types: Vec<Type>,
    successors: Vec<Arc<str>>,
    bodies: Vec<Body<'c>>,
    /// The arguments of each region after the first.
    partitions: Vec<Vec<Definition>>,
}

#[derive(Clone, Copy)]
enum Body<'c> {
    Parsed(usize),
    /// Braces that looked like a dictionary: empty, or around the name of one operation.
    Bare(Option<&'c str>),
}

/// Attributions come after the other arguments.
const LAST: usize = usize::MAX;

impl<'c> Draft<'c> {
    /// Matches all that is left of `cursor`.
    fn fill(&mut self, steps: &[&'static str], mut cursor: Cursor<'c>) -> Option<()> {
        self.steps(steps, &mut cursor)?;
        self.dictionaries(&mut cursor, false);
        cursor.is_done().then_some(())
    }

    fn steps(&mut self, mut steps: &[&'static str], cursor: &mut Cursor<'c>) -> Option<()> {
        while let Some(&step) = steps.split_off_first() {
            if !matches!(step, "{" | "(" | "[") {
                self.dictionaries(cursor, step.starts_with("region"));
                self.step(step, cursor)?;
                continue;
            }
            let inner = steps.split_off(..closing(steps)?)?;
            match *steps.split_off_first()? {
                "}" => drop(self.optionally(inner, cursor)),
                "}*" => while !cursor.is_done() && self.optionally(inner, cursor) {},
                close => {
                    self.dictionaries(cursor, false);
                    self.fill(inner, cursor.group(if close == ")" { Bracket::Round } else { Bracket::Square })?)?;
                }
            }
        }
        Some(())
    }

    fn optionally(&mut self, steps: &[&'static str], cursor: &mut Cursor<'c>) -> bool {
        let mut more = Self::default();
        let fits = cursor.attempt(|ahead| more.steps(steps, ahead)).is_some();
        if fits {
            self.operands.extend(more.operands);
            self.arguments.extend(more.arguments);
            self.attributes.extend(more.attributes);
            self.items.extend(more.items);
            self.result_types.extend(more.result_types);
            self.successors.extend(more.successors);
            self.bodies.extend(more.bodies);
            self.partitions.extend(more.partitions);
        }
        fits
    }

    /// Any operation may have a dictionary anywhere. In front of a region only the keyword tells them apart.
    fn dictionaries(&mut self, cursor: &mut Cursor<'c>, needs_keyword: bool) {
        while let Some(entries) = cursor.attempt(|ahead| {
            (ahead.eat("attributes") || !needs_keyword).then(|| ahead.group(Bracket::Curly)?.entries())?
        }) {
            self.attributes.extend(entries);
        }
    }

    fn step(&mut self, step: &'static str, cursor: &mut Cursor<'c>) -> Option<()> {
        let (kind, name) = step.split_once(':').filter(|_| step != ":").unwrap_or((step, ""));
        let (kind, is_list) = kind.strip_suffix('*').filter(|_| step != "*").map_or((kind, false), |kind| (kind, true));
        let digits = kind.find(|c: char| c.is_ascii_digit()).unwrap_or(kind.len());
        let group = kind[digits..].parse().unwrap_or(0);
        match &kind[..digits] {
            "%" => self.operands.extend(one_or_list(cursor, is_list, Cursor::value)?.into_iter().map(|it| (group, it))),
            "#" => one_or_list(cursor, is_list, Cursor::value)?.into_iter().for_each(|it| self.argument(group, it)),
            "$" if is_list => self.items.extend(cursor.list(Cursor::typed_item).into_iter().map(|it| (name, it))),
            "$" => self.set(name, cursor.attribute()?),
            "+" if !name.is_empty() => self.items.push((name, cursor.attribute()?)),
            "@" => self.set(name, matches!(cursor.peek()?, Token::Symbol(_)).then(|| cursor.attribute())??),
            "^" => self.successor(group, cursor)?,
            "_" => drop(types(cursor, is_list)?),
            "result" if !name.is_empty() && matches!(cursor.peek()?, Token::Group(..)) => {
                self.result_types.push(cursor.named(name));
            }
            "result" => self.result_types.extend(types(cursor, is_list)?),
            "element" => self.result_types.extend(cursor.ty()?.memref().map(|memref| memref.element.clone())),
            "type" => self.set(name, Attribute::Type(cursor.ty()?)),
            "function" if let Type::Function(function) = cursor.ty()? => {
                self.result_types.extend(function.results.clone())
            }
            "flags" => self.flags(cursor),
            "mixed" => self.mixed(group, name, cursor),
            "affine" => {
                let (map, values) = cursor.affine_indices();
                self.apply(group, name, map, values);
            }
            "bound" => self.bound(group, name, cursor)?,
            "assignments" => self.assignments(group, cursor),
            "map" => self.set(name, Attribute::Map(cursor.affine_map()?.into())),
            "partition" => {
                let arguments =
                    cursor.word().and_then(|_| cursor.group(Bracket::Round))?.whole_list(Cursor::argument)?;
                self.partitions.push(arguments.into_iter().map(|(argument, _)| argument).collect());
            }
            "signature" => self.signature(cursor)?,
            "attributions" => {
                let list = cursor.list(Cursor::argument);
                self.set(name, Attribute::Integer(list.len() as i64));
                self.arguments.extend(list.into_iter().map(|(argument, _)| (LAST, argument)));
            }
            "region" => {
                let at = if name == "first" { 0 } else { self.bodies.len() };
                self.bodies.insert(at, body(cursor)?);
            }
            "..." => {
                while cursor.peek().is_some_and(|token| !holds_code(token)) {
                    cursor.advance();
                    self.dictionaries(cursor, false);
                }
            }
            _ => {
                cursor.expect(kind.strip_prefix('\'').unwrap_or(kind))?;
                if !name.is_empty() {
                    self.set(name, Attribute::Unit);
                }
            }
        }
        Some(())
    }

    fn set(&mut self, name: &str, attribute: Attribute) {
        self.attributes.push((name.into(), attribute));
    }

    fn argument(&mut self, rank: usize, name: &str) {
        self.arguments.push((rank, Definition::named(name)));
    }

    /// `^bb1(%a, %b : i32, f32)`
    fn successor(&mut self, group: usize, cursor: &mut Cursor<'c>) -> Option<()> {
        self.successors.push(cursor.label()?);
        if let Some(mut list) = cursor.group(Bracket::Round) {
            self.operands.extend(list.list(Cursor::value).into_iter().map(|value| (group, value)));
            (list.is_done() || list.eat(":")).then_some(())?;
        }
        Some(())
    }

    /// `exact`, `inbounds|nuw`, `overflow<nsw>`, `syncscope("agent")`, `cache = ca`: attributes named by their word.
    fn flags(&mut self, cursor: &mut Cursor<'c>) {
        while let Some(word) = cursor.word() {
            let value = cursor.attempt(|ahead| match ahead.peek()? {
                Token::Group(Bracket::Angle, _) => ahead.attribute(),
                Token::Group(Bracket::Round, _) => ahead.group(Bracket::Round)?.attribute(),
                _ => ahead.expect("=").and_then(|()| ahead.attribute()),
            });
            self.set(word, value.unwrap_or(Attribute::Unit));
            if let [Token::Punctuation("|" | ","), Token::Word(_), ..] = cursor.rest {
                cursor.advance();
            }
        }
    }

    /// `%i, 4, %j`
    fn mixed(&mut self, group: usize, name: &str, cursor: &mut Cursor<'c>) {
        let list = cursor.list(|cursor| match cursor.value() {
            Some(value) => {
                self.operands.push((group, value));
                Some(Attribute::Integer(DYNAMIC))
            }
            None => cursor.attribute(),
        });
        self.set(name, Attribute::List(list.into()));
    }

    fn apply(&mut self, group: usize, name: &str, map: AffineMap, values: Vec<&'c str>) {
        self.operands.extend(values.into_iter().map(|value| (group, value)));
        self.set(name, Attribute::Map(map.into()));
    }

    /// `8`, `%n` or `#map(%i)[%n]`
    fn bound(&mut self, group: usize, name: &str, cursor: &mut Cursor<'c>) -> Option<()> {
        let (map, values) = match cursor.value() {
            Some(value) => (AffineMap::single(1, AffineTerm::Input(0)), vec![value]),
            None => match cursor.attribute()? {
                Attribute::Integer(constant) => (AffineMap::single(0, AffineTerm::Constant(constant)), Vec::new()),
                map => {
                    let lists = [Bracket::Round, Bracket::Square].into_iter().filter_map(|it| cursor.group(it));
                    let lists = lists.map(|list| list.whole_list(Cursor::value));
                    (map.map()?.clone(), lists.collect::<Option<Vec<_>>>()?.concat())
                }
            },
        };
        self.apply(group, name, map, values);
        Some(())
    }

    /// `%argument = %initial, ...`
    fn assignments(&mut self, group: usize, cursor: &mut Cursor<'c>) {
        for (argument, (), initial) in cursor.list(|it| Some((it.value()?, it.expect("=")?, it.value()?))) {
            self.argument(LAST, argument);
            self.operands.push((group, initial));
        }
    }

    /// `(%a: i32 {attributes}, ...) -> f32`. A declaration has no names, and needs no types here.
    fn signature(&mut self, cursor: &mut Cursor<'c>) -> Option<()> {
        let mut list = cursor.group(Bracket::Round)?;
        let (arguments, attributes): (Vec<_>, Vec<_>) = list.list(Cursor::argument).into_iter().unzip();
        (!list.rest.iter().any(holds_code)).then_some(())?;
        let inputs = arguments.iter().filter_map(|argument| argument.ty.clone()).collect();
        let results = if cursor.eat("->") { cursor.result_types()? } else { Vec::new() };
        self.set("function_type", Attribute::Type(Type::Function(Function { inputs, results }.into())));
        self.set("arg_attrs", Attribute::List(attributes.into()));
        self.arguments.extend(arguments.into_iter().map(|argument| (0, argument)));
        Some(())
    }

    /// Takes every value for an operand, and the last types for those of the results.
    fn guess(mut cursor: Cursor<'c>) -> Self {
        let mut draft = Self::default();
        draft.gather(cursor.rest);
        let mut types = Vec::new();
        while !cursor.is_done() {
            draft.dictionaries(&mut cursor, false);
            match cursor.advance() {
                Some(Token::Symbol(name)) => draft.set("sym_name", Attribute::Word((*name).into())),
                Some(Token::Punctuation(":" | "->") | Token::Word("to" | "into")) => {
                    types = self::types(&mut cursor, true).unwrap_or_default();
                }
                _ => {}
            }
        }
        Self { result_types: types, ..draft }
    }

    fn gather(&mut self, tokens: &'c [Token<'c>]) {
        for token in tokens {
            match token {
                Token::Value(name) => self.operands.push((0, name)),
                Token::Label(label) => self.successors.push((*label).into()),
                Token::Region(index) => self.bodies.push(Body::Parsed(*index)),
                Token::Group(_, inner) => self.gather(inner),
                _ => {}
            }
        }
    }

    fn finish(mut self, operation: &mut Operation, mut parsed: Vec<Region>) {
        self.operands.sort_by_key(|&(group, _)| group);
        operation.segments = vec![0; self.operands.last().map_or(0, |&(group, _)| group + 1)];
        self.operands.iter().for_each(|&(group, _)| operation.segments[group] += 1);
        operation.operands = self.operands.iter().map(|(_, name)| Name::new(name)).collect();
        operation.successors = self.successors;
        operation.attributes = self.attributes;
        for list in self.items.chunk_by(|a, b| a.0 == b.0) {
            let items = list.iter().map(|(_, item)| item.clone()).collect();
            operation.attributes.push((list[0].0.into(), Attribute::List(items)));
        }
        // Where operands and results share one list of types, the results come last.
        let types = self.result_types.split_off(self.result_types.len().saturating_sub(operation.results.len()));
        operation.results.iter_mut().zip(types).for_each(|(result, ty)| result.ty = Some(ty));
        for body in self.bodies {
            let region = match body {
                Body::Parsed(index) => std::mem::take(&mut parsed[index]),
                Body::Bare(name) => bare_region(operation, name),
            };
            operation.regions.push(region);
        }
        self.arguments.sort_by_key(|&(rank, _)| rank);
        let first = self.arguments.into_iter().map(|(_, argument)| argument).collect();
        for (region, arguments) in operation.regions.iter_mut().zip([first].into_iter().chain(self.partitions)) {
            region.blocks.iter_mut().take(1).for_each(|entry| entry.arguments.extend_from_slice(&arguments));
        }
    }
}

impl Cursor<'_> {
    /// `%name: type {attributes} loc(...)`
    pub(super) fn argument(&mut self) -> Option<(Definition, Attribute)> {
        let name = Name::new(self.value()?);
        self.expect(":")?;
        let definition = Definition { name, ty: Some(self.ty()?) };
        let has_attributes = matches!(self.peek(), Some(Token::Group(Bracket::Curly, _)));
        let attributes = if has_attributes { self.attribute()? } else { Attribute::Unit };
        self.attempt(|ahead| ahead.expect("loc").and_then(|()| ahead.group(Bracket::Round)));
        Some((definition, attributes))
    }

    /// An item of a list, which in brackets may have a type: `[0 : i32, 1 : i32]`.
    fn typed_item(&mut self) -> Option<Attribute> {
        matches!(self.peek()?, Token::Number(_) | Token::Punctuation("-")).then(|| self.typed_attribute())?
    }
}

/// The index of the step that closes a bracket that is already open.
fn closing(steps: &[&str]) -> Option<usize> {
    let mut depth = 1;
    steps.iter().position(|&step| {
        depth += i32::from(matches!(step, "{" | "(" | "[")) - i32::from(matches!(step, "}" | "}*" | ")" | "]"));
        depth == 0
    })
}

fn one_or_list<'c, T>(
    cursor: &mut Cursor<'c>,
    is_list: bool,
    item: fn(&mut Cursor<'c>) -> Option<T>,
) -> Option<Vec<T>> {
    if is_list { Some(cursor.list(item)) } else { Some(vec![item(cursor)?]) }
}

/// A list of types may be in parentheses.
fn types(cursor: &mut Cursor<'_>, is_list: bool) -> Option<Vec<Type>> {
    match cursor.peek() {
        Some(Token::Group(Bracket::Round, _)) if is_list => cursor.result_types(),
        _ => one_or_list(cursor, is_list, Cursor::ty),
    }
}

fn holds_code(token: &Token<'_>) -> bool {
    match token {
        Token::Group(_, inner) => inner.iter().any(holds_code),
        other => matches!(other, Token::Value(_) | Token::Label(_) | Token::Region(_)),
    }
}

fn body<'c>(cursor: &mut Cursor<'c>) -> Option<Body<'c>> {
    match cursor.advance()? {
        Token::Region(index) => Some(Body::Parsed(*index)),
        Token::Group(Bracket::Curly, inner) => match inner[..] {
            [] => Some(Body::Bare(None)),
            [Token::Word(name)] => Some(Body::Bare(Some(name))),
            _ => None,
        },
        _ => None,
    }
}

fn bare_region(parent: &Operation, name: Option<&str>) -> Region {
    let offset = parent.offset;
    let line = parent.line;
    let column = parent.column;
    let operation = |name| Operation { name: parser::full_name(name), offset, line, column, ..Operation::default() };
    Region { blocks: vec![Block { operations: name.map(operation).into_iter().collect(), ..Block::default() }] }
}
