//! Operands, with their constant expressions worked out.

use std::sync::LazyLock;

use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::cursor::{Pair, Rule, integer};

/// A longer expression is not evaluated, which bounds the recursion.
const MAX_TOKENS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// A register, variable, function or label, perhaps with a component: `%tid.x`.
    Name(String),
    /// `!name`.
    Not(String),
    /// `name + number`.
    Sum(String, u64),
    /// `name[index]`.
    Element(String, Box<Operand>),
    Integer(u64),
    /// The bits of a float, and their number.
    Float(u64, u32),
    /// `[address]`, or `[image, coordinates]`.
    Address(Vec<Operand>),
    /// `{a, b}`, `a|b`, or one of the lists of a call.
    List(Vec<Operand>),
    /// An expression that is none of these.
    Other,
}

static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let infix = |rule| Op::infix(rule, Assoc::Left);
    PrattParser::new()
        .op(infix(Rule::or))
        .op(infix(Rule::xor))
        .op(infix(Rule::and))
        .op(infix(Rule::left) | infix(Rule::right))
        .op(infix(Rule::add) | infix(Rule::subtract))
        .op(infix(Rule::multiply) | infix(Rule::divide))
        .op(Op::prefix(Rule::negate) | Op::prefix(Rule::not) | Op::prefix(Rule::invert))
        .op(Op::postfix(Rule::subscript))
});

impl Operand {
    pub(super) fn parse(pair: Pair<'_>) -> Self {
        let text = pair.as_str();
        match pair.as_rule() {
            Rule::name | Rule::reference => Self::Name(text.to_owned()),
            Rule::integer => integer(text).map_or(Self::Other, Self::Integer),
            Rule::decimal => text.parse().map_or(Self::Other, |value: f64| Self::Float(value.to_bits(), 64)),
            Rule::hex_float => u64::from_str_radix(&text[2..], 16)
                .map_or(Self::Other, |bits| Self::Float(bits, 4 * (text.len() as u32 - 2))),
            Rule::address => Self::Address(pair.into_inner().map(Self::parse).collect()),
            Rule::vector | Rule::returned | Rule::passed => Self::List(pair.into_inner().map(Self::parse).collect()),
            Rule::pair => Self::List(pair.into_inner().flat_map(|it| Self::parse(it).items().to_vec()).collect()),
            Rule::expression | Rule::subscript => Self::evaluate(pair),
            _ => Self::Other,
        }
    }

    fn evaluate(pair: Pair<'_>) -> Self {
        let tokens = pair.into_inner();
        if tokens.clone().flatten().nth(MAX_TOKENS).is_some() {
            return Self::Other;
        }
        let subscript = |array, index| match array {
            Self::Name(name) => Self::Element(name, Box::new(Self::parse(index))),
            _ => Self::Other,
        };
        PRECEDENCE
            .map_primary(Self::parse)
            .map_prefix(|operator, operand| operand.after(operator.as_rule()))
            .map_infix(|a, operator, b| a.combine(operator.as_rule(), b))
            .map_postfix(subscript)
            .parse(tokens)
    }

    fn after(self, operator: Rule) -> Self {
        match (operator, self) {
            (Rule::not, Self::Name(name)) => Self::Not(name),
            (Rule::not, Self::Integer(value)) => Self::Integer((value == 0).into()),
            (Rule::invert, Self::Integer(value)) => Self::Integer(!value),
            (Rule::negate, Self::Integer(value)) => Self::Integer(value.wrapping_neg()),
            (Rule::negate, Self::Float(bits, width)) => Self::Float(bits ^ (1 << (width - 1)), width),
            _ => Self::Other,
        }
    }

    fn combine(self, operator: Rule, other: Self) -> Self {
        let Self::Integer(b) = other else { return Self::Other };
        let moved = |a: u64| if operator == Rule::add { a.wrapping_add(b) } else { a.wrapping_sub(b) };
        match (self, operator) {
            (Self::Name(name), Rule::add | Rule::subtract) => Self::Sum(name, moved(0)),
            (Self::Sum(name, a), Rule::add | Rule::subtract) => Self::Sum(name, moved(a)),
            (Self::Integer(a), Rule::add | Rule::subtract) => Self::Integer(moved(a)),
            (Self::Integer(a), Rule::multiply) => Self::Integer(a.wrapping_mul(b)),
            (Self::Integer(a), Rule::and) => Self::Integer(a & b),
            (Self::Integer(a), Rule::or) => Self::Integer(a | b),
            (Self::Integer(a), Rule::xor) => Self::Integer(a ^ b),
            (Self::Integer(a), Rule::left) if b < 64 => Self::Integer(a << b),
            // For negative numbers these depend on which literals were unsigned.
            (Self::Integer(a), Rule::right) if b < 64 && a.cast_signed() >= 0 => Self::Integer(a >> b),
            (Self::Integer(a), Rule::divide) if b.cast_signed() > 0 && a.cast_signed() >= 0 => Self::Integer(a / b),
            _ => Self::Other,
        }
    }

    /// The members of a list, or else the operand alone.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    pub fn name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }

    pub fn integer(&self) -> Option<u64> {
        if let Self::Integer(value) = self { Some(*value) } else { None }
    }
}
