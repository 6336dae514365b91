//! Runs the grammar statement by statement, and nests the statements into regions.

use std::sync::Arc;

use pest::Parser as _;
use pest::iterators::{Pair, Pairs};
use rustc_hash::FxHashMap;

use super::token::{Aliases, Bracket, Cursor, Token};
use super::{Attribute, Block, Definition, File, Name, Operation, Region, Type, custom, scope};
use crate::budget::checkpoint;
use crate::text::{Fault, ReadError};

/// Of brackets of all kinds. A region in generic form takes two levels.
const MAX_NESTING: usize = 100;
const MAX_RESULTS: usize = 4096;
/// How many brackets an alias may stand for, those of the aliases in it included. A larger one stays opaque.
const MAX_ALIAS_WEIGHT: usize = 256;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/mlir.pest"]
struct Grammar;

pub fn parse(file: &str, text: &str) -> Result<File, ReadError> {
    let mut parser = Parser { text, line: 1, ..Parser::default() };
    let read = check_nesting(text).and_then(|()| parser.region(0));
    let read = read.and_then(|mut top| scope::resolve(&mut top).map(|()| top));
    let top = read.map_err(|fault| ReadError::at(file, text, fault))?;
    let operations = top.blocks.into_iter().flat_map(|block| block.operations).collect();
    let cuts = text.match_indices("\n// -----").map(|(offset, _)| offset).collect();
    Ok(File { name: file.into(), operations, locations: parser.locations, cuts })
}

#[derive(Default)]
struct Parser<'t> {
    text: &'t str,
    /// Where the next statement starts.
    at: usize,
    aliases: Aliases,
    alias_weights: FxHashMap<&'t str, usize>,
    locations: FxHashMap<Arc<str>, Attribute>,
    /// `line` is the line of this offset, and starts at `line_start`.
    counted: usize,
    line: u32,
    line_start: usize,
}

impl<'t> Parser<'t> {
    /// Reads up to the closing brace, or at depth 0 to the end of the file.
    fn region(&mut self, depth: usize) -> Result<Region, Fault> {
        let mut region = Region::default();
        loop {
            let start = self.at;
            let Some(statement) = self.run(Rule::statement)?.next() else { return Ok(region) };
            let offset = start + statement.as_span().start();
            match statement.as_rule() {
                Rule::generic | Rule::custom => {
                    let operation = self.operation(statement, offset, depth)?;
                    match region.blocks.last_mut() {
                        Some(block) => block.operations.push(operation),
                        None => region.blocks.push(Block { operations: vec![operation], ..Block::default() }),
                    }
                }
                Rule::block_label => region.blocks.push(self.block_label(statement, offset)?),
                Rule::alias => self.alias(&tokens(statement.into_inner())),
                Rule::resources => {}
                Rule::region_end if depth == 0 => return Err(Fault::new(offset, "this `}` closes nothing")),
                Rule::EOI if depth > 0 => {
                    return Err(Fault::new(offset, "unexpected end of file: a region is not closed"));
                }
                _ => return Ok(region),
            }
        }
    }

    fn run(&mut self, rule: Rule) -> Result<Pairs<'t, Rule>, Fault> {
        checkpoint();
        let rest = &self.text[self.at..];
        let Some(pair) = Grammar::parse(rule, rest).ok().and_then(|mut pairs| pairs.next()) else {
            let message = match rest.trim_start().chars().next() {
                None => "unexpected end of file inside an operation",
                Some('(' | '[' | '<' | '{' | '"') => "syntax error: this is not closed, or holds something unexpected",
                Some(_) => "syntax error: expected an operation",
            };
            return Err(Fault::new(self.text.len() - rest.trim_start().len(), message));
        };
        self.at += pair.as_span().end();
        Ok(pair.into_inner())
    }

    fn cursor<'c>(&'c self, rest: &'c [Token<'c>]) -> Cursor<'c> {
        Cursor { rest, aliases: &self.aliases }
    }

    fn alias(&mut self, tokens: &[Token<'t>]) {
        let [name, body @ ..] = tokens else { return };
        let (Token::Hash(text) | Token::Bang(text)) = *name else { return };
        if let [Token::Word("loc"), Token::Group(_, inner)] = body {
            self.locations.insert(text.into(), self.cursor(inner).location());
            return;
        }
        let weight = self.weight(body);
        let body = if weight <= MAX_ALIAS_WEIGHT { body } else { &[] };
        self.alias_weights.insert(text, if body.is_empty() { 0 } else { weight });
        if matches!(name, Token::Bang(_)) {
            let ty = self.cursor(body).ty().unwrap_or_else(|| Type::Opaque(text.into()));
            self.aliases.types.insert(text.into(), ty);
        } else {
            let attribute = self.cursor(body).attribute().unwrap_or_else(|| Attribute::Alias(text.into()));
            self.aliases.attributes.insert(text.into(), attribute);
        }
    }

    fn weight(&self, tokens: &[Token<'t>]) -> usize {
        let weight = |token: &Token<'t>| match token {
            Token::Group(_, inner) => 1 + self.weight(inner),
            Token::Hash(name) | Token::Bang(name) => self.alias_weights.get(name).copied().unwrap_or(0),
            _ => 0,
        };
        tokens.iter().map(weight).sum()
    }

    fn block_label(&self, statement: Pair<'t, Rule>, offset: usize) -> Result<Block, Fault> {
        let tokens = tokens(statement.into_inner());
        let mut cursor = self.cursor(&tokens);
        let label = if let Some(Token::Label(label)) = cursor.advance() { Some((*label).into()) } else { None };
        let arguments = cursor.group(Bracket::Round).map_or(Some(Vec::new()), |list| list.whole_list(Cursor::argument));
        let arguments = arguments.ok_or_else(|| Fault::new(offset, "syntax error in the arguments of this block"))?;
        Ok(Block { label, arguments: arguments.into_iter().map(|it| it.0).collect(), operations: Vec::new() })
    }

    fn operation(&mut self, statement: Pair<'t, Rule>, offset: usize, depth: usize) -> Result<Operation, Fault> {
        let is_generic = statement.as_rule() == Rule::generic;
        let mut operation = self.placed_at(offset);
        let mut parts = statement.into_inner();
        if let Some(list) = parts.peek().filter(|part| part.as_rule() == Rule::results) {
            operation.results =
                results(list).ok_or_else(|| Fault::new(offset, "this operation has too many results"))?;
            parts.next();
        }
        operation.name = full_name(parts.next().map_or("", |name| name.as_str().trim_matches('"')));
        let mut all = Vec::new();
        let mut regions = Vec::new();
        loop {
            let last = parts.clone().next_back().map(|part| part.as_rule());
            all.extend(tokens(parts));
            if !matches!(last, Some(Rule::region_start | Rule::first_region | Rule::next_region)) {
                break;
            }
            all.push(Token::Region(regions.len()));
            regions.push(self.region(depth + 1)?);
            parts = self.run(if is_generic { Rule::generic_rest } else { Rule::custom_rest })?;
        }
        let mut cursor = self.cursor(&all);
        if let [rest @ .., Token::Word("loc"), Token::Group(Bracket::Round, inner)] = cursor.rest {
            (operation.location, cursor.rest) = (Some(self.cursor(inner).location()), rest);
        }
        if is_generic {
            operation.regions = regions;
            generic(&mut operation, cursor)
                .ok_or_else(|| Fault::new(offset, "syntax error in this generic operation"))?;
        } else {
            custom::read(&mut operation, cursor, regions);
        }
        Ok(operation)
    }

    /// Offsets must come in order.
    fn placed_at(&mut self, offset: usize) -> Operation {
        for (newline, _) in self.text[self.counted..offset].match_indices('\n') {
            (self.line, self.line_start) = (self.line + 1, self.counted + newline + 1);
        }
        self.counted = offset;
        Operation { offset, line: self.line, column: (offset - self.line_start + 1) as u32, ..Operation::default() }
    }
}

/// `(operands) [successors] <{properties}> regions {attributes} : (types) -> types`
fn generic(operation: &mut Operation, mut cursor: Cursor<'_>) -> Option<()> {
    operation.operands = cursor.group(Bracket::Round)?.whole_list(|it| it.value().map(Name::new))?;
    if let Some(labels) = cursor.group(Bracket::Square) {
        operation.successors = labels.whole_list(Cursor::label)?;
    }
    let properties = cursor.group(Bracket::Angle).and_then(|mut it| it.group(Bracket::Curly));
    cursor.rest = cursor.rest.get(operation.regions.len()..)?;
    for dictionary in properties.into_iter().chain(cursor.group(Bracket::Curly)) {
        operation.attributes.extend(dictionary.entries()?);
    }
    if let Some(sizes) = operation.any_attribute(&["operandSegmentSizes", "operand_segment_sizes"]) {
        operation.segments = sizes
            .integers()?
            .into_iter()
            .map(|size| u32::try_from(size).ok().map(|size| size as usize))
            .collect::<Option<_>>()?;
    }
    cursor.expect(":")?;
    cursor.group(Bracket::Round)?;
    cursor.expect("->")?;
    // A type that is not understood costs its value, and not the file.
    let types = cursor.attempt(Cursor::result_types).or_else(|| cursor.advance().map(|_| Vec::new()))?;
    operation.results.iter_mut().zip(types).for_each(|(result, ty)| result.ty = Some(ty));
    cursor.is_done().then_some(())
}

pub(super) fn full_name(name: &str) -> Arc<str> {
    match name {
        "module" | "unrealized_conversion_cast" => format!("builtin.{name}").into(),
        "return" | "call" | "call_indirect" | "constant" => format!("func.{name}").into(),
        _ if let Some(mnemonic) = name.strip_prefix("triton_gpu.") => format!("ttg.{mnemonic}").into(),
        _ if let Some(mnemonic) = name.strip_prefix("triton_nvidia_gpu.") => format!("ttng.{mnemonic}").into(),
        _ => name.into(),
    }
}

fn results(list: Pair<'_, Rule>) -> Option<Vec<Definition>> {
    let mut definitions = Vec::new();
    for result in list.into_inner() {
        let mut parts = result.into_inner();
        let name = &parts.next()?.as_str()[1..];
        let count = parts.next().map_or(Ok(1), |count| count.as_str().parse()).ok().filter(|&it| it <= MAX_RESULTS)?;
        let names =
            (0..count).map(|index| if index == 0 { Name::new(name) } else { Name::new(&format!("{name}#{index}")) });
        definitions.extend(names.map(|name| Definition { name, ty: None }));
    }
    Some(definitions)
}

fn tokens(pairs: Pairs<'_, Rule>) -> Vec<Token<'_>> {
    pairs.filter_map(token).collect()
}

fn token(pair: Pair<'_, Rule>) -> Option<Token<'_>> {
    let text = pair.as_str();
    Some(match pair.as_rule() {
        Rule::word => Token::Word(text),
        Rule::punctuation | Rule::comma => Token::Punctuation(text),
        Rule::number => Token::Number(text),
        Rule::dimension => Token::Dimension(text),
        Rule::string => Token::String(&text[1..text.len() - 1]),
        Rule::value => Token::Value(&text[1..]),
        Rule::label => Token::Label(&text[1..]),
        Rule::symbol => Token::Symbol(text[1..].trim_matches('"')),
        Rule::hash => Token::Hash(&text[1..]),
        Rule::bang => Token::Bang(&text[1..]),
        Rule::round => Token::Group(Bracket::Round, tokens(pair.into_inner())),
        Rule::square => Token::Group(Bracket::Square, tokens(pair.into_inner())),
        Rule::curly => Token::Group(Bracket::Curly, tokens(pair.into_inner())),
        Rule::angle | Rule::elements => Token::Group(Bracket::Angle, tokens(pair.into_inner())),
        _ => return None,
    })
}

/// The grammar and all that follows it recurse into brackets, so their depth is checked first.
fn check_nesting(text: &str) -> Result<(), Fault> {
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut closers = Vec::new();
    while at < bytes.len() {
        match bytes[at..] {
            [b'/', b'/', ..] => at += bytes[at..].iter().take_while(|&&byte| byte != b'\n').count(),
            [b'"', ..] => {
                at += 1;
                while let Some(&byte) = bytes.get(at).filter(|byte| !b"\"\n".contains(byte)) {
                    at += 1 + usize::from(byte == b'\\');
                }
            }
            [b'-', b'>', ..] | [b'<', b'=', ..] => at += 1,
            [b'(', ..] => closers.push(b')'),
            [b'[', ..] => closers.push(b']'),
            [b'{', ..] => closers.push(b'}'),
            [b'<', ..] => closers.push(b'>'),
            _ => drop(closers.pop_if(|closer| *closer == bytes[at])),
        }
        if closers.len() > MAX_NESTING {
            return Err(Fault::new(at, format!("nesting is deeper than the limit of {MAX_NESTING} levels")));
        }
        at += 1;
    }
    Ok(())
}
