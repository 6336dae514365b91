//! Turns the grammar's pairs into the syntax tree.

use std::iter::Peekable;

use itertools::Itertools;
use pest::Parser as _;

use super::Parsed;
use super::syntax::*;
use super::token::{self, Grammar, Pair, Parts, Rule, start};
use crate::budget::checkpoint;
use crate::ir::words::{self, Infix};
use crate::ir::{Flags, Sign};
use crate::text::Fault;

/// Translation recurses over the tree. This leaves room for the deepest model that can be printed.
const MAX_DEPTH: usize = 4 * crate::ir::words::MAX_NESTING;

pub fn recognises(text: &str) -> bool {
    Grammar::parse(Rule::opening, text).is_ok()
}

pub fn kernels(text: &str) -> Parsed<Vec<Kernel>> {
    let file = Grammar::parse(Rule::file, text).map_err(|error| token::explain(&error, text))?;
    let kernels = file.flat_map(Pair::into_inner).filter(|pair| pair.as_rule() == Rule::kernel);
    kernels.map(|pair| Parser { text, header: Header::default(), depth: 0 }.kernel(pair)).collect()
}

struct Parser<'a> {
    text: &'a str,
    header: Header,
    depth: usize,
}

struct Operator {
    at: usize,
    meaning: Infix,
    flags: Flags,
    precedence: u8,
}

impl Parser<'_> {
    fn kernel(mut self, pair: Pair<'_>) -> Parsed<Kernel> {
        let mut parts = Parts::of(pair);
        let Name { at, key } = token::name(parts.required())?;
        self.header.name = key.source.unwrap_or_default();
        self.header.symbol = self.header.name.clone();
        Parts::of(parts.required()).try_for_each(|parameter| self.header.parameter(parameter))?;
        let body = self.body(parts.required())?;
        Ok(Kernel { at, header: self.header, body })
    }

    fn deeper<T>(&mut self, levels: usize, at: usize, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += levels;
        if self.depth > MAX_DEPTH {
            return Err(Fault::new(at, "this is nested too deeply").with_help("name its parts with `let`"));
        }
        let result = parse(self);
        self.depth -= levels;
        result
    }

    fn body(&mut self, pair: Pair<'_>) -> Parsed<Body> {
        let end = pair.as_span().end() - 1;
        let mut parts = Parts::of(pair);
        let mark = parts.optional(Rule::location).map(token::mark).transpose()?;
        let mut statements = Vec::new();
        for statement in parts {
            let at = start(&statement);
            let mut parts = Parts::of(statement);
            let main = parts.required();
            let mark = parts.next().map(token::mark).transpose()?;
            match main.as_rule() {
                Rule::buffer | Rule::launch | Rule::symbol | Rule::assumption if self.depth == 0 => {
                    self.header.declaration(main)?
                }
                Rule::buffer | Rule::launch | Rule::symbol | Rule::assumption => {
                    return Err(Fault::new(at, "a declaration belongs at the top level of its kernel"));
                }
                _ => statements.push(Statement { at, mark, kind: self.deeper(1, at, |it| it.statement(main))? }),
            }
        }
        Ok(Body { mark, statements, end })
    }

    fn statement(&mut self, pair: Pair<'_>) -> Parsed<StatementKind> {
        checkpoint();
        let rule = pair.as_rule();
        let at = start(&pair);
        let mut parts = Parts::of(pair);
        let Some(first) = parts.next() else { return Ok(StatementKind::Return) };
        Ok(match rule {
            Rule::binding => {
                StatementKind::Let(Parts::of(first).map(token::name).try_collect()?, self.next(&mut parts)?)
            }
            Rule::variable => StatementKind::Var(token::name(first)?, self.next(&mut parts)?),
            Rule::size => StatementKind::Size(token::name(first)?, self.next(&mut parts)?),
            Rule::each => {
                StatementKind::Each(token::name(first)?, self.next(&mut parts)?, self.body(parts.required())?)
            }
            Rule::jump => {
                let label = parts.optional(Rule::label).map(|label| label.as_str().into());
                let jump = if first.as_str() == "break" { StatementKind::Break } else { StatementKind::Continue };
                jump(label, parts.next().map(|values| self.expression(values)).transpose()?)
            }
            Rule::condition if first.as_str() == "assume" => StatementKind::Assume(self.next(&mut parts)?),
            Rule::condition => StatementKind::Assert(self.next(&mut parts)?),
            Rule::meeting => {
                let path = format!("{}.{}", first.as_str(), parts.required().as_str());
                StatementKind::Evaluate(Expression::new(at, self.call(&path, parts.next())?))
            }
            _ => match (self.expression(first)?, parts.next()) {
                (value, None) => StatementKind::Evaluate(value),
                (target, Some(assign)) => StatementKind::Assign(target, compound(&assign), self.next(&mut parts)?),
            },
        })
    }

    fn next(&mut self, parts: &mut Parts<'_>) -> Parsed<Expression> {
        self.expression(parts.required())
    }

    fn expression(&mut self, pair: Pair<'_>) -> Parsed<Expression> {
        let at = start(&pair);
        let mut parts = Parts::of(pair);
        let chain = Parts::of(parts.required()).collect_vec();
        self.deeper(chain.len().div_ceil(2), at, |this| {
            let first = this.chain(chain)?;
            let Some(then) = parts.next() else { return Ok(first) };
            Ok(Expression::new(at, Kind::Select(first, this.expression(then)?, this.next(&mut parts)?)))
        })
    }

    fn chain(&mut self, chain: Vec<Pair<'_>>) -> Parsed<Expression> {
        let mut chain = chain.into_iter();
        let first = self.operand(chain.next().expect("a chain starts with an operand"))?;
        let rest = chain.tuples().map(|(operator, operand)| Ok((self.operator(operator)?, self.operand(operand)?)));
        Ok(climb(first, &mut rest.collect::<Parsed<Vec<_>>>()?.into_iter().peekable(), 0))
    }

    fn operator(&self, pair: Pair<'_>) -> Parsed<Operator> {
        let at = start(&pair);
        let mut parts = Parts::of(pair);
        let symbol = parts.required().as_str();
        let &(_, meaning, precedence) =
            words::INFIX.iter().find(|row| row.0 == symbol).expect("the grammar lists them");
        let mut operator = Operator { at, meaning, flags: Flags::NONE, precedence };
        for word in parts.flat_map(|suffix| suffix.as_str().split('.')) {
            let fits = match word {
                "s" | "u" => meaning.with_sign(Sign::Unsigned) != meaning,
                _ => matches!(meaning, Infix::Binary(_)),
            };
            if !fits || !self.text[..at].ends_with([' ', '\t']) {
                return Err(Fault::new(at, format!("`{symbol}{word}` is no operator here")).with_help(format!(
                    "if `{word}` is a name, put a space before it; else put one before `{symbol}`"
                )));
            }
            match word {
                "u" => operator.meaning = meaning.with_sign(Sign::Unsigned),
                "nsw" => operator.flags.nsw = true,
                "nuw" => operator.flags.nuw = true,
                "exact" => operator.flags.exact = true,
                _ => {}
            }
        }
        Ok(operator)
    }

    fn operand(&mut self, pair: Pair<'_>) -> Parsed<Expression> {
        let at = start(&pair);
        let text = pair.as_str();
        let mut parts = Parts::of(pair.clone());
        let kind = match pair.as_rule() {
            Rule::number => Kind::Number(token::number(pair)?),
            Rule::string => Kind::Text(token::unquote(&pair)?),
            Rule::name => Kind::Name(token::name(pair)?),
            Rule::constant => text.parse().map_or(Kind::Null, Kind::Bool),
            Rule::builtin => Kind::Builtin(text.into()),
            Rule::not => Kind::Not(self.deeper(1, at, |this| this.operand(parts.required()))?),
            Rule::negative => Kind::Negate(self.deeper(1, at, |this| this.operand(parts.required()))?),
            Rule::address => Kind::Address(token::name(parts.required())?, self.next(&mut parts)?),
            Rule::element => Kind::Element(token::name(parts.required())?, self.next(&mut parts)?),
            Rule::call => self.call(parts.required().as_str(), parts.next())?,
            Rule::brackets => match parts.map(|part| self.expression(part)).collect::<Parsed<Vec<_>>>()? {
                mut only if only.len() == 1 => return Ok(only.remove(0)),
                several => Kind::Tuple(several),
            },
            Rule::conditional => self.conditional(parts)?,
            Rule::labelled => match (parts.required().as_str().into(), parts.required()) {
                (label, body) if body.as_rule() == Rule::body => Kind::Block(label, self.body(body)?),
                (label, repetition) => self.repetition(Some(label), Parts::of(repetition))?,
            },
            _ => self.repetition(None, parts)?,
        };
        Ok(Expression::new(at, kind))
    }

    fn call(&mut self, path: &str, arguments: Option<Pair<'_>>) -> Parsed<Kind> {
        let mut words = path.split('.').map(str::to_owned);
        let name = words.next().unwrap_or_default();
        let mut call = Call { name, words: words.collect(), operands: Vec::new(), options: Vec::new() };
        for mut parts in arguments.into_iter().flat_map(Parts::of).map(Parts::of) {
            match (parts.optional(Rule::word), self.next(&mut parts)?) {
                (Some(option), value) => call.options.push((option.as_str().into(), value)),
                (None, operand) => call.operands.push(operand),
            }
        }
        Ok(Kind::Call(call))
    }

    fn conditional(&mut self, mut parts: Parts<'_>) -> Parsed<Kind> {
        let condition = self.next(&mut parts)?;
        let then = self.body(parts.required())?;
        let otherwise = parts.next().map(|rest| {
            if rest.as_rule() == Rule::body {
                return self.body(rest);
            }
            let at = start(&rest);
            let kind = StatementKind::Evaluate(self.deeper(1, at, |this| this.operand(rest))?);
            Ok(Body { mark: None, statements: vec![Statement { at, mark: None, kind }], end: at })
        });
        Ok(Kind::If(condition, then, otherwise.transpose()?))
    }

    fn repetition(&mut self, label: Option<String>, mut parts: Parts<'_>) -> Parsed<Kind> {
        let start = self.updates(parts.optional(Rule::updates))?;
        let test = parts.optional(Rule::expression).map(|test| self.expression(test)).transpose()?;
        let step = self.updates(parts.optional(Rule::updates))?;
        Ok(Kind::Loop(Loop { label, start, test, step, body: self.body(parts.required())? }))
    }

    fn updates(&mut self, list: Option<Pair<'_>>) -> Parsed<Vec<(Name, Expression)>> {
        let updates = list.into_iter().flat_map(Parts::of).map(Parts::of).map(|mut parts| {
            let name = token::name(parts.required())?;
            let assign = parts.required();
            let mut value = self.next(&mut parts)?;
            if let Some(operator) = compound(&assign) {
                let old = Expression::new(name.at, Kind::Name(name.clone()));
                value = Expression::new(start(&assign), Kind::Infix(operator, Flags::NONE, old, value));
            }
            Ok((name, value))
        });
        updates.collect()
    }
}

/// The operator of `+=` and its like.
fn compound(assign: &Pair<'_>) -> Option<Infix> {
    let symbol = assign.as_str().trim_end_matches('=');
    words::INFIX.iter().find(|row| row.0 == symbol).map(|row| row.1)
}

/// Takes the operators that bind at least as tightly as `floor`.
fn climb(
    mut left: Expression,
    rest: &mut Peekable<impl Iterator<Item = (Operator, Expression)>>,
    floor: u8,
) -> Expression {
    while let Some((operator, right)) = rest.next_if(|(operator, _)| operator.precedence >= floor) {
        let right = climb(right, rest, operator.precedence + 1);
        left = Expression::new(operator.at, Kind::Infix(operator.meaning, operator.flags, left, right));
    }
    left
}
