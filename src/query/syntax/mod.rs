//! Query text to statements. Start at [`parse`].

mod expression;
mod failure;
mod split;
mod statement;
mod tree;
mod wordings;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use failure::{Expected, expected_after, with_nearest_question};
use pest::Parser;
use pest::iterators::Pair;
use split::Piece;
pub use split::{abandons, is_incomplete};
pub use tree::*;
pub use wordings::{KnownNames, Meaning, WORDINGS, understand};

use super::error::QueryError;
use crate::text::decode;
use crate::text::parse::child;

/// The words that begin a statement.
pub const STARTERS: &[&str] = &[
    "accesses",
    "alias",
    "allow",
    "arg",
    "assume",
    "assumptions",
    "can",
    "check",
    "contents",
    "def",
    "draw",
    "exists",
    "find",
    "for",
    "how",
    "import",
    "kernel",
    "kernels",
    "launch",
    "launches",
    "let",
    "max",
    "min",
    "model",
    "never",
    "open",
    "parameters",
    "property",
    "prove",
    "size",
    "test",
    "trace",
    "when",
    "where",
    "which",
    "who",
];

/// These bound the recursion of everything that walks a statement.
const MOST_TOKENS: usize = 4000;
const DEEPEST_BLOCK: usize = 16;
/// A text with more is hardly a query file.
pub const MOST_MISTAKES: usize = 1000;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/query.pest"]
struct Grammar;

/// A query file, a line of the REPL or the value of a flag.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    /// What the paths in it are relative to.
    pub directory: PathBuf,
    pub text: String,
}

impl Source {
    /// Text whose paths are relative to the working directory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), directory: PathBuf::new(), text: text.into() })
    }

    pub(crate) fn is_flag(&self) -> bool {
        self.name.starts_with("--")
    }

    /// Text whose paths are relative to the file that it was read from.
    pub fn of_file(path: &Path, bytes: &[u8]) -> Arc<Self> {
        let directory = path.parent().map(Path::to_owned).unwrap_or_default();
        Arc::new(Self { name: path.display().to_string(), directory, text: decode(bytes) })
    }
}

#[derive(Clone, Debug)]
pub struct Span {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Span {
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        Self { source: source.clone(), range }
    }

    pub fn whole(source: &Arc<Source>) -> Self {
        Self::new(source, 0..source.text.len())
    }

    pub fn line(&self) -> usize {
        self.source.text[..self.range.start].matches('\n').count() + 1
    }

    pub fn raw(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// On one line, without comments.
    pub fn text(&self) -> String {
        split::flatten(self.raw())
    }

    fn until(&self, other: &Self) -> Self {
        Self::new(&self.source, self.range.start..other.range.end)
    }
}

/// Gives the statements that parse, and a mistake for each that does not.
pub fn parse(source: &Arc<Source>) -> (Vec<QueryStatement>, Vec<QueryError>) {
    let mut blocks = Blocks::default();
    let mut at = 0;
    while let Some(piece) = split::next(&source.text, at).filter(|_| blocks.errors.len() < MOST_MISTAKES) {
        at = match piece {
            Piece::Close(position) => blocks.close(&Span::new(source, position..position + 1)),
            Piece::QueryStatement(range) => blocks.add(Span::new(source, range)),
        };
    }
    while let Some(head) = blocks.open.last().map(|block| block.span.clone()) {
        blocks.errors.push(QueryError::new(&head, "the input ends before this block's `}`"));
        blocks.close(&head);
    }
    (blocks.statements, blocks.errors)
}

pub fn parse_expression(span: &Span) -> Result<Expression, QueryError> {
    let reader = Reader { span, blame: None };
    reader.expression(reader.read(Rule::lone_expression, span.raw())?.remove(0))
}

/// The statements that a question in words stands for. Every place in them is that of the question.
pub fn parse_meaning(question: &Span, meaning: &Meaning) -> Result<Vec<QueryStatement>, QueryError> {
    Reader { span: question, blame: Some(question) }.statements_of(meaning)
}

/// Puts statements into the blocks around them.
#[derive(Default)]
struct Blocks {
    statements: Vec<QueryStatement>,
    open: Vec<OpenBlock>,
    errors: Vec<QueryError>,
}

struct OpenBlock {
    span: Span,
    /// Absent if it did not parse.
    head: Option<QueryStatement>,
    before: Vec<QueryStatement>,
}

impl Blocks {
    /// Says where to go on.
    fn add(&mut self, mut span: Span) -> usize {
        let parse = |span: &Span| Reader { span, blame: None }.statement();
        let mut parsed = parse(&span);
        // An unclosed bracket must not hide the errors of the statements that it swallowed.
        if let (Err(_), Some(length)) = (&parsed, split::before_next_statement(span.raw())) {
            span.range.end = span.range.start + length;
            parsed = parse(&span);
        }
        let end = span.range.end;
        let opens = span.raw().ends_with('{');
        if opens && self.open.len() == DEEPEST_BLOCK {
            parsed = Err(QueryError::new(&span, format!("blocks nest at most {DEEPEST_BLOCK} deep")));
        }
        let head = parsed.map_err(|error| self.errors.push(error)).ok();
        if opens {
            self.open.push(OpenBlock { span, head, before: std::mem::take(&mut self.statements) });
        } else {
            self.statements.extend(head);
        }
        end
    }

    fn close(&mut self, brace: &Span) -> usize {
        match self.open.pop() {
            Some(OpenBlock { head, before, .. }) => {
                let body = Some(std::mem::replace(&mut self.statements, before));
                self.statements.extend(head.map(|head| QueryStatement { body, ..head }));
            }
            None => self.errors.push(QueryError::new(brace, "this `}` closes no block")),
        }
        brace.range.end
    }
}

/// Builds the tree of one statement or expression from pest's pairs.
struct Reader<'a> {
    span: &'a Span,
    /// While reading what a question stands for, every place is that of the question.
    blame: Option<&'a Span>,
}

type ParseNode<'a> = Pair<'a, Rule>;

impl Reader<'_> {
    fn read<'t>(&self, rule: Rule, text: &'t str) -> Result<Vec<ParseNode<'t>>, QueryError> {
        let pairs = Grammar::parse(rule, text).map_err(|error| failure::explain(self, text, &error))?;
        if pairs.clone().flatten().count() > MOST_TOKENS {
            return Err(QueryError::new(self.span, format!("a statement has at most {MOST_TOKENS} parts")));
        }
        Ok(pairs.collect())
    }

    fn place(&self, range: Range<usize>) -> Span {
        let start = self.span.range.start;
        self.blame.cloned().unwrap_or_else(|| Span::new(&self.span.source, start + range.start..start + range.end))
    }

    fn span_of(&self, node: &ParseNode) -> Span {
        let start = node.as_span().start();
        self.place(start..start + node.as_str().trim_end().len())
    }

    fn name(&self, node: &ParseNode) -> Name {
        let text = match node.as_str().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inner) => inner.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\"),
            None => node.as_str().replace('`', ""),
        };
        Name { text, is_quoted: node.as_str().starts_with(['`', '"']), span: self.span_of(node) }
    }
}

fn part<'a>(node: &ParseNode<'a>, rule: Rule) -> ParseNode<'a> {
    child(node, rule).expect("the grammar demands this part")
}

/// A string literal that stands for `text`.
pub fn string_literal(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
