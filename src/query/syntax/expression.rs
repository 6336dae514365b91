//! Builds expressions, by precedence climbing.

use std::iter::Peekable;

use itertools::Itertools;
use pest::iterators::Pairs;

use super::{Expression, ExpressionKind, Name, ParseNode, QueryError, Reader, Rule, Search, part};
use crate::text::parse::{child, children};

/// Loosest first. As in Rust, and unlike in C, `n & 1 == 0` compares `n & 1`.
const LEVELS: &[&[&str]] = &[
    &["=>"],
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

type Tokens<'a> = Peekable<Pairs<'a, Rule>>;

impl Reader<'_> {
    pub(super) fn expression(&self, node: ParseNode) -> Result<Expression, QueryError> {
        let first = self.climb(&mut node.clone().into_inner().peekable(), 0)?;
        Ok(match <[Expression; 2]>::try_from(self.expressions(&node)?) {
            Ok([then, otherwise]) => Expression {
                span: first.span.until(&otherwise.span),
                kind: ExpressionKind::If(Box::new([first, then, otherwise])),
            },
            Err(_) => first,
        })
    }

    /// The expressions directly inside the node.
    pub(super) fn expressions(&self, node: &ParseNode) -> Result<Vec<Expression>, QueryError> {
        children(node, Rule::expression).map(|inner| self.expression(inner)).collect()
    }

    fn climb(&self, tokens: &mut Tokens, loosest: usize) -> Result<Expression, QueryError> {
        let mut left = self.operand(tokens)?;
        while let Some((level, operator)) = tokens.peek().and_then(infix).filter(|&(level, _)| level >= loosest) {
            tokens.next();
            let right = self.climb(tokens, if operator == "=>" { level } else { level + 1 })?;
            let span = left.span.until(&right.span);
            left = Expression { kind: ExpressionKind::Infix(operator, Box::new(left), Box::new(right)), span };
        }
        Ok(left)
    }

    fn operand(&self, tokens: &mut Tokens) -> Result<Expression, QueryError> {
        let node = tokens.next().expect("the grammar puts an operand here");
        let mut span = self.span_of(&node);
        let text = node.as_str();
        let kind = match node.as_rule() {
            Rule::prefix => {
                let inner = self.operand(tokens)?;
                span = span.until(&inner.span);
                ExpressionKind::Prefix(text.chars().next().unwrap_or('!'), Box::new(inner))
            }
            Rule::integer => ExpressionKind::Integer(
                integer(text).ok_or_else(|| QueryError::new(&span, "this number is too large"))?,
            ),
            Rule::float => ExpressionKind::Float(text.trim_end_matches(['f', 'F']).parse().unwrap_or_default()),
            Rule::string => ExpressionKind::Text(self.name(&node).text),
            Rule::group => match <[Expression; 1]>::try_from(self.expressions(&node)?) {
                Ok([inner]) => return Ok(Expression { span, ..inner }),
                Err(parts) => ExpressionKind::Tuple(parts),
            },
            Rule::universal => return self.over_ranges(&node, ExpressionKind::All),
            Rule::total => return self.over_ranges(&node, ExpressionKind::Sum),
            Rule::existential => {
                let binders = vec![self.binder(&node, self.name(&part(&node, Rule::name)))?];
                let search = Box::new(Search { binders, condition: self.expressions(&node)?.pop() });
                ExpressionKind::Exists { is_unique: child(&node, Rule::ONE).is_some(), search }
            }
            Rule::at_end if let ExpressionKind::Subscript(buffer, index) = self.reference(&node)? => {
                ExpressionKind::Final(buffer, index)
            }
            _ => self.reference(&node)?,
        };
        Ok(Expression { kind, span })
    }

    /// One `all` or `sum` inside another, for each variable.
    fn over_ranges(
        &self,
        node: &ParseNode,
        bind: fn(Name, Box<[Expression; 3]>) -> ExpressionKind,
    ) -> Result<Expression, QueryError> {
        let mut whole = self.expression(part(node, Rule::expression))?;
        for range in children(node, Rule::range).collect_vec().into_iter().rev() {
            let (low, high) = self.expressions(&range)?.into_iter().collect_tuple().expect("a range has two ends");
            for name in children(&range, Rule::name).collect_vec().into_iter().rev() {
                let kind = bind(self.name(&name), Box::new([low.clone(), high.clone(), whole]));
                whole = Expression { kind, span: self.span_of(node) };
            }
        }
        Ok(whole)
    }

    fn reference(&self, node: &ParseNode) -> Result<ExpressionKind, QueryError> {
        let path = part(node, Rule::path);
        if let Some(arguments) = child(node, Rule::arguments) {
            return Ok(ExpressionKind::Call(self.name(&path), self.expressions(&arguments)?));
        }
        let span = self.span_of(&path);
        let kind = ExpressionKind::Path(path.into_inner().map(|name| self.name(&name)).collect());
        let Some(subscript) = child(node, Rule::subscript) else { return Ok(kind) };
        let index = self.expression(part(&subscript, Rule::expression))?;
        Ok(ExpressionKind::Subscript(Box::new(Expression { kind, span }), Box::new(index)))
    }
}

fn infix(node: &ParseNode) -> Option<(usize, &'static str)> {
    let text = (node.as_rule() == Rule::infix).then(|| node.as_str())?;
    LEVELS.iter().enumerate().find_map(|(level, operators)| Some((level, *operators.iter().find(|it| **it == text)?)))
}

/// Numbers go up to 2^64, which leaves the engine room to multiply them.
fn integer(text: &str) -> Option<i128> {
    let digits = text.to_ascii_lowercase().trim_end_matches(['u', 'l']).replace('_', "");
    let value = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| i128::from_str_radix(hex, 16));
    value.ok().filter(|&value| value <= 1 << 64)
}
