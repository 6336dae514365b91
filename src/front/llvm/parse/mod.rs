//! Parses one item of a module with `grammar/llvm.pest`, and resolves its types on the way.

mod instruction;
mod number;
mod operand;

use std::ops::Range;

use pest::Parser as _;
use pest::iterators::Pairs;

use super::module::Module;
use super::scan::{Scanner, identifier, unquote};
use super::syntax::*;
use super::types::Type;
use crate::budget::checkpoint;
use crate::text::Fault;
use crate::text::parse::offset_of;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/llvm.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;
type Parsed<T> = Result<T, Fault>;

/// Reads one range of a module's text.
#[derive(Clone)]
pub struct Parser<'m> {
    module: &'m Module,
    range: Range<usize>,
    /// How many types are being read around this text.
    depth: usize,
}

/// The children of a rule, sorted by what they are.
#[derive(Default)]
struct Parts<'a> {
    attributes: Attributes,
    rest: Vec<Pair<'a>>,
}

impl<'a> Parts<'a> {
    fn all(&self, rule: Rule) -> impl Iterator<Item = Pair<'a>> {
        self.rest.iter().filter(move |pair| pair.as_rule() == rule).cloned()
    }

    fn first(&self, rule: Rule) -> Option<Pair<'a>> {
        self.all(rule).next()
    }
}

impl<'m> Parser<'m> {
    pub fn new(module: &'m Module, range: Range<usize>) -> Self {
        Self { module, range, depth: 0 }
    }

    pub fn header(&self) -> Parsed<Header> {
        let parts = self.parts(self.run(Rule::header, "function header")?)?;
        let mut parameters = Vec::new();
        let mut unnamed = 0_u64;
        for pair in self.required(parts.first(Rule::arguments))?.into_inner() {
            let pointee = self.pointee(pair.clone());
            let (ty, attributes, value) = self.typed(pair)?;
            let name = if let Some(Expression::Local(name)) = value { name } else { unnamed.to_string() };
            unnamed = name.parse().map_or(unnamed, |number: u32| u64::from(number) + 1);
            parameters.push(Parameter { name, ty, pointee, attributes });
        }
        Ok(Header {
            name: name(&self.required(parts.first(Rule::global))?),
            offset: self.range.start,
            result: self.ty(self.required(parts.first(Rule::ty))?)?,
            parameters,
            attributes: parts.attributes,
        })
    }

    pub fn global(&self) -> Parsed<Global> {
        let parts = self.parts(self.run(Rule::global_variable, "global")?)?;
        let mut operands = parts.all(Rule::operand);
        let (ty, _, value) = self.typed(self.required(operands.next())?)?;
        let initial = match operands.next() {
            Some(aliased) if parts.attributes.has("alias") => Some(self.operand(aliased)?),
            _ => value.map(|value| Operand { ty: ty.clone(), value }),
        };
        drop(operands);
        let space = parts.attributes.get("addrspace").and_then(|space| space.parse().ok()).unwrap_or(0);
        Ok(Global { ty, space, attributes: parts.attributes, initial })
    }

    pub fn node_item(&self) -> Parsed<Node> {
        self.node(self.required(self.run(Rule::metadata_item, "metadata")?.find(|it| it.as_rule() == Rule::node))?)
    }

    fn type_definition(&self) -> Parsed<Type> {
        self.ty(self.required(self.run(Rule::type_definition, "type")?.find(|pair| pair.as_rule() == Rule::ty))?)
    }

    fn attribute_group(&self) -> Parsed<Attributes> {
        let pairs = self.run(Rule::attribute_group, "attribute group")?;
        let is_nested = |pair: &Pair<'_>| pair.as_str().starts_with('#');
        Ok(self.parts(pairs.filter(|pair| !is_nested(pair)))?.attributes)
    }

    pub fn body(&self, header: &Header) -> Parsed<Body> {
        let numbers = header.parameters.iter().filter_map(|parameter| parameter.name.parse::<u32>().ok());
        let mut draft =
            BodyDraft { unnamed: numbers.max().map_or(0, |last| u64::from(last) + 1), ..Default::default() };
        let mut scanner = Scanner::new(self.module.text(), self.range.clone());
        while scanner.skip_space() {
            if !scanner.skip_comment() {
                Self::new(self.module, scanner.statement(&mut |_| {})?.range).statement(&mut draft)?;
            }
        }
        if draft.is_open() || draft.body.blocks.is_empty() {
            return Err(Fault::new(self.range.end, "the function ends in the middle of a block"));
        }
        if draft.body.labels.len() < draft.body.blocks.len() {
            return Err(Fault::new(self.range.start, "two blocks of this function have the same label"));
        }
        for instruction in draft.body.blocks.iter().filter_map(|block| block.instructions.last()) {
            let labels = instruction.operation.successors();
            if let Some(label) = labels.iter().find(|&&label| !draft.body.labels.contains_key(label)) {
                return Err(Fault::new(instruction.offset, format!("no block is labelled `{label}`")));
            }
        }
        Ok(draft.body)
    }

    fn statement(&self, draft: &mut BodyDraft) -> Parsed<()> {
        if self.module.text()[self.range.clone()].starts_with("uselistorder ") {
            return Ok(());
        }
        for pair in self.run(Rule::statement, "instruction")? {
            match pair.as_rule() {
                Rule::label if draft.is_open() => return Err(self.fault(&pair, "the block above has no terminator")),
                Rule::label => draft.start_block(Some(identifier(pair.as_str().trim_end_matches(':')))),
                Rule::record => draft.bind_variable(&self.node(pair)?.items().collect::<Vec<_>>()),
                Rule::instruction => draft.push(self.instruction(pair)?),
                _ => {}
            }
        }
        Ok(())
    }

    fn run(&self, rule: Rule, what: &str) -> Parsed<Pairs<'m, Rule>> {
        checkpoint();
        Grammar::parse(rule, &self.module.text()[self.range.clone()]).map_err(|error| {
            let offset = offset_of(&error);
            let problem = if offset == self.range.len() { "ends too early" } else { "cannot be parsed" };
            Fault::new(self.range.start + offset, format!("this LLVM {what} {problem}"))
        })
    }

    fn fault(&self, pair: &Pair<'_>, message: impl Into<String>) -> Fault {
        Fault::new(self.range.start + pair.as_span().start(), message)
    }

    fn required<T>(&self, part: Option<T>) -> Parsed<T> {
        part.ok_or_else(|| Fault::new(self.range.start, "an operand is missing here, or has the wrong form"))
    }

    fn parts<'a>(&self, pairs: impl Iterator<Item = Pair<'a>>) -> Parsed<Parts<'a>> {
        let mut parts = Parts::default();
        for pair in pairs {
            match pair.as_rule() {
                Rule::flag | Rule::attribute => self.attribute(pair, &mut parts.attributes)?,
                Rule::attachment => {
                    let mut inner = pair.into_inner();
                    let key = self.required(inner.next())?.as_str().to_owned();
                    parts.attributes.attachments.push((key, self.metadata(self.required(inner.next())?)?));
                }
                _ => parts.rest.push(pair),
            }
        }
        Ok(parts)
    }

    fn attribute(&self, pair: Pair<'_>, attributes: &mut Attributes) -> Parsed<()> {
        let mut inner = pair.into_inner();
        let key = self.required(inner.next())?;
        if key.as_rule() == Rule::group {
            let group = key.as_str()[1..].parse().ok().and_then(|number| self.module.outline.groups.get(&number));
            if let Some(group) = group {
                let group = group.get(|range| Self::new(self.module, range).attribute_group())?;
                attributes.words.extend(group.words.iter().cloned());
            }
            return Ok(());
        }
        let value = match inner.next() {
            Some(ty) if ty.as_rule() == Rule::ty => {
                attributes.pointee = Some(self.ty(ty)?);
                String::new()
            }
            Some(text) if text.as_rule() == Rule::parenthesised => unquote(&text.as_str()[1..text.as_str().len() - 1]),
            other => other.map(|text| unquote(text.as_str())).unwrap_or_default(),
        };
        attributes.words.push((unquote(key.as_str()), value));
        Ok(())
    }

    fn node(&self, pair: Pair<'_>) -> Parsed<Node> {
        let mut node = Node { kind: String::new(), fields: Vec::new() };
        for part in pair.into_inner() {
            if part.as_rule() == Rule::word {
                node.kind = part.as_str().to_owned();
                continue;
            }
            let mut inner = part.into_inner();
            let value = self.metadata(self.required(inner.next_back())?)?;
            let key = inner.next().map(|key| key.as_str().trim_end_matches(':').to_owned());
            node.fields.push((key.unwrap_or_default(), value));
        }
        Ok(node)
    }

    fn metadata(&self, pair: Pair<'_>) -> Parsed<Metadata> {
        Ok(match pair.as_rule() {
            Rule::reference => Metadata::Reference(self.required(pair.as_str()[1..].parse().ok())?),
            Rule::node => Metadata::Node(self.node(pair)?),
            Rule::operand => Metadata::Value(self.operand(pair)?),
            _ => Metadata::Text(unquote(pair.as_str())),
        })
    }
}

/// Of a local or global.
fn name(pair: &Pair<'_>) -> String {
    identifier(&pair.as_str()[1..])
}

#[derive(Default)]
struct BodyDraft {
    body: Body,
    /// The number that the next value or block without a name gets.
    unnamed: u64,
}

impl BodyDraft {
    fn is_open(&self) -> bool {
        let is_closed = |block: &Block| block.instructions.last().is_some_and(|last| last.operation.is_terminator());
        self.body.blocks.last().is_some_and(|block| !is_closed(block))
    }

    fn claim(&mut self, name: Option<String>) -> String {
        let name = name.unwrap_or_else(|| self.unnamed.to_string());
        self.unnamed = name.parse().map_or(self.unnamed, |number: u32| u64::from(number) + 1);
        name
    }

    fn start_block(&mut self, label: Option<String>) {
        let label = self.claim(label);
        self.body.labels.insert(label.clone(), self.body.blocks.len());
        self.body.blocks.push(Block { label, instructions: Vec::new(), bindings: Vec::new() });
    }

    fn push(&mut self, mut instruction: Instruction) {
        if !self.is_open() {
            self.start_block(None);
        }
        let gives_value = match &instruction.operation {
            Operation::Call(Call { callee: Callee::Pointer(callee), arguments, .. })
                if callee.symbol().is_some_and(|name| name.starts_with("llvm.dbg.")) =>
            {
                let arguments = arguments.iter().filter_map(|argument| match &argument.value {
                    Expression::Metadata(metadata) => Some(&**metadata),
                    _ => None,
                });
                return self.bind_variable(&arguments.collect::<Vec<_>>());
            }
            Operation::Call(call) => call.result.lanes > 0,
            Operation::Store(..) | Operation::Fence(_) => false,
            other => !other.is_terminator(),
        };
        if gives_value || instruction.result.is_some() {
            instruction.result = Some(self.claim(instruction.result));
        }
        if let Some(block) = self.body.blocks.last_mut() {
            block.instructions.push(instruction);
        }
    }

    /// Takes the operands of a debug record or intrinsic. Only a local that is the whole variable gets its name.
    fn bind_variable(&mut self, operands: &[&Metadata]) {
        const NEUTRAL: [&str; 4] = ["DW_OP_constu", "DW_OP_swap", "DW_OP_xderef", "DW_OP_deref"];
        let is_neutral =
            |item: &Metadata| item.integer().is_some() || item.text().is_some_and(|op| NEUTRAL.contains(&op));
        if let [Metadata::Value(Operand { value: Expression::Local(local), .. }), variable, Metadata::Node(how), ..] =
            operands
            && how.items().all(is_neutral)
        {
            if let Some(block) = self.body.blocks.last_mut() {
                block.bindings.push((block.instructions.len(), self.body.variables.len()));
            }
            self.body.variables.push((local.clone(), (*variable).clone()));
        }
    }
}
