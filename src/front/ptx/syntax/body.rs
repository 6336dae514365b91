//! The statements of a function, or of one piece of inline assembly.

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Pair, Rule, numbers, text_of};
use super::{Declaration, Operand, Scalar};
use crate::text::Fault;
use crate::text::parse::{child, children};

const MAX_NESTING: usize = 200;

#[derive(Debug, Default)]
pub struct Body {
    /// Each with its line.
    pub statements: Vec<(u32, Statement)>,
    /// The labels of each block in braces. The body itself comes first.
    pub labels: Vec<Vec<String>>,
    /// The lists of labels that `brx` picks from.
    pub jump_tables: FxHashMap<String, Vec<String>>,
}

#[derive(Debug)]
pub enum Statement {
    /// With its index in [`Body::labels`].
    Open(usize),
    Close,
    Label(String),
    Declare(Declaration),
    /// Where the following code came from, and where that was inlined.
    Locate(Position, Option<Position>),
    Instruction(Instruction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// The operands of a call are always its results, its callee and its arguments.
#[derive(Debug)]
pub struct Instruction {
    pub guard: Option<Operand>,
    pub opcode: String,
    pub operands: Vec<Operand>,
}

impl Body {
    /// Inline assembly may leave a block open for a later piece to close, so the braces need not match.
    pub fn parse(text: &str, offset: usize, line: u32) -> Result<Self, Fault> {
        let mut cursor = Cursor::new(text, offset, line);
        let mut body = Self { labels: vec![Vec::new()], ..Self::default() };
        let mut open = Vec::new();
        while cursor.skip_blanks() {
            let start = cursor;
            let pair = cursor.parse(Rule::statement, "a statement")?;
            let statement = match pair.as_rule() {
                Rule::instruction | Rule::call => Statement::Instruction(Instruction::parse(pair)),
                Rule::open if open.len() == MAX_NESTING => {
                    return Err(start.error(format!("blocks are nested more than {MAX_NESTING} deep")));
                }
                Rule::open => {
                    open.push(body.labels.len());
                    body.labels.push(Vec::new());
                    Statement::Open(body.labels.len() - 1)
                }
                Rule::close if open.pop().is_some() => Statement::Close,
                Rule::label => {
                    let name = text_of(&pair, Rule::name).to_owned();
                    body.labels[open.last().copied().unwrap_or(0)].push(name.clone());
                    Statement::Label(name)
                }
                Rule::location => {
                    let mut positions = children(&pair, Rule::position).map(|it| Position::parse(&it));
                    let Some(position) = positions.next() else { continue };
                    Statement::Locate(position, positions.next())
                }
                Rule::declaration => {
                    let declarations = Declaration::parse(&pair).map_err(|message| start.error(message))?;
                    body.statements.extend(declarations.into_iter().map(|it| (start.line, Statement::Declare(it))));
                    continue;
                }
                Rule::targets => {
                    let mut names = pair.into_inner().map(|name| name.as_str().to_owned());
                    let name = names.next().unwrap_or_default();
                    let labels: Vec<_> = names.collect();
                    // A name that two blocks give to different lists gets none, so its `brx` is not understood.
                    let known = body.jump_tables.entry(name).or_insert_with(|| labels.clone());
                    if *known != labels {
                        known.clear();
                    }
                    continue;
                }
                _ => continue,
            };
            body.statements.push((start.line, statement));
        }
        Ok(body)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.statements.iter().filter_map(|(_, it)| if let Statement::Instruction(it) = it { Some(it) } else { None })
    }
}

impl Position {
    fn parse(pair: &Pair<'_>) -> Self {
        let mut numbers = numbers(pair);
        let [file, line, column] = std::array::from_fn(|_| numbers.next().unwrap_or(0));
        Self { file, line, column }
    }
}

impl Instruction {
    fn parse(pair: Pair<'_>) -> Self {
        let mut instruction = Self { guard: None, opcode: String::new(), operands: Vec::new() };
        let is_call = pair.as_rule() == Rule::call;
        if is_call {
            let list = |rule| child(&pair, rule).map_or(Operand::List(Vec::new()), Operand::parse);
            let callee = Operand::Name(text_of(&pair, Rule::name).to_owned());
            instruction.operands = vec![list(Rule::returned), callee, list(Rule::passed)];
        }
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::guard => {
                    let guard = if child(&part, Rule::not).is_some() { Operand::Not } else { Operand::Name };
                    instruction.guard = Some(guard(text_of(&part, Rule::name).to_owned()));
                }
                Rule::opcode | Rule::call_opcode => instruction.opcode = part.as_str().split_whitespace().collect(),
                _ if is_call => {}
                _ => instruction.operands.push(Operand::parse(part)),
            }
        }
        instruction
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.opcode.split('.')
    }

    /// The first word of the opcode.
    pub fn stem(&self) -> &str {
        self.words().next().unwrap_or_default()
    }

    pub fn has(&self, word: &str) -> bool {
        self.words().any(|it| it == word)
    }

    /// What the first of the opcode's words that is in `table` stands for.
    pub fn choose<T: Copy>(&self, table: &[(&str, T)]) -> Option<T> {
        self.words().find_map(|word| table.iter().find(|row| row.0 == word)).map(|row| row.1)
    }

    /// The types that the opcode names. Of two, the first is the destination's.
    pub fn types(&self) -> impl Iterator<Item = Scalar> {
        self.words().filter_map(Scalar::named)
    }

    /// The last of them.
    pub fn scalar(&self) -> Option<Scalar> {
        self.types().last()
    }

    /// The type of each element that it moves, and their number.
    pub fn elements(&self) -> Option<(Scalar, usize)> {
        Some(self.scalar()?.in_lanes(self.words().find_map(Scalar::lanes_named).unwrap_or(1)))
    }

    /// The operands, if there are exactly `N`.
    pub fn exactly<const N: usize>(&self) -> Option<&[Operand; N]> {
        self.operands.as_slice().try_into().ok()
    }
}
