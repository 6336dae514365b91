//! Prints conditions and sizes over parameters and the launch, in a form that `--assume` reads back.

use super::{Expr, Operator, Table};
use crate::ir::{Interface, Parameter, ParameterKind};

pub const ARITHMETIC: [(&str, Operator); 10] = [
    ("+", Operator::Add),
    ("-", Operator::Sub),
    ("*", Operator::Mul),
    ("/", Operator::Div),
    ("%", Operator::Rem),
    ("<<", Operator::ShiftLeft),
    (">>", Operator::ShiftRight),
    ("&", Operator::BitAnd),
    ("|", Operator::BitOr),
    ("^", Operator::BitXor),
];

const COMPARISON: u8 = 3;
const OPERAND: u8 = 10;

pub fn print(expr: &Expr, interface: &Interface) -> String {
    ExprPrinter(interface).at_least(0, expr)
}

/// A name as a query must spell it.
pub fn quote(name: &str) -> String {
    let is_word = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_plain = name.split('.').all(is_word) && !name.starts_with(|c: char| c.is_ascii_digit());
    let is_taken = matches!(name.split('.').next(), Some("block" | "grid" | "blockDim" | "gridDim" | "warp_size"));
    if is_plain && !is_taken { name.to_owned() } else { format!("`{name}`") }
}

struct ExprPrinter<'a>(&'a Interface);

impl ExprPrinter<'_> {
    /// In brackets, if it binds less tightly than `level`.
    fn at_least(&self, level: u8, expr: &Expr) -> String {
        let (own, text) = self.with_level(expr);
        if own < level { format!("({text})") } else { text }
    }

    fn with_level(&self, expr: &Expr) -> (u8, String) {
        if let Some((pointer, is_null)) = self.as_null_test(expr) {
            return (COMPARISON, format!("{pointer} {} null", if is_null { "==" } else { "!=" }));
        }
        let operand = match expr {
            Expr::Integer(value) if *value >= 1 << 40 && value.count_ones() == 1 && *value <= 1 << 64 => {
                format!("(1 << {})", value.ilog2())
            }
            Expr::Integer(value) => value.to_string(),
            Expr::Truth(value) => value.to_string(),
            Expr::Parameter(id) => quote(&self.0.parameter(*id).name),
            Expr::BlockSize(axis) => format!("block.{}", axis.name()),
            Expr::GridSize(axis) => format!("grid.{}", axis.name()),
            Expr::WarpSize => "warp_size".to_owned(),
            Expr::Element(table, index) => format!("{}[{}]", self.name(*table), self.at_least(0, index)),
            Expr::Bound(variable) => self.variable(*variable),
            Expr::All(_, parts) if let Some(call) = self.as_call(expr, &parts[1]) => call,
            Expr::All(variable, parts) => {
                let [low, high] = [0, 1].map(|part| self.at_least(COMPARISON + 1, &parts[part]));
                let body = self.at_least(0, &parts[2]);
                return (0, format!("all {} in {low}..{high}: {body}", self.variable(*variable)));
            }
            Expr::Field(..) | Expr::Relation(..) | Expr::Final(..) | Expr::Sum(..) | Expr::Exists(_) => {
                format!("{expr:?}")
            }
            Expr::Not(inner) => match &**inner {
                Expr::Binary(Operator::Equal, a, b) => return self.comparison(["!=", "!="], a, b),
                Expr::Binary(Operator::Less, a, b) => return self.comparison([">=", "<="], a, b),
                Expr::Binary(Operator::LessEqual, a, b) => return self.comparison([">", "<"], a, b),
                _ => format!("!{}", self.at_least(OPERAND, inner)),
            },
            Expr::Binary(Operator::Wrap, value, bits) => {
                format!("int{}({})", self.at_least(0, bits), self.at_least(0, value))
            }
            Expr::Binary(operator, a, b) => return self.binary(*operator, a, b),
            Expr::If(test, a, b) if let Some(name) = as_extreme(test, a, b) => {
                format!("{name}({}, {})", self.at_least(0, b), self.at_least(0, a))
            }
            Expr::If(condition, then, otherwise) => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|part| self.at_least(1, part));
                return (0, format!("{condition} ? {then} : {otherwise}"));
            }
        };
        (OPERAND, operand)
    }

    fn name(&self, table: Table) -> String {
        quote(&self.0.buffer(table.buffer).name)
    }

    /// One that hides nothing of the kernel's.
    fn variable(&self, variable: usize) -> String {
        let is_taken = |name: &String| {
            self.0.parameters.iter().any(|it| it.name == *name) || self.0.buffers.iter().any(|it| it.name == *name)
        };
        let names = ["i", "j", "k"].map(String::from).into_iter().chain((1..).map(|number| format!("i{number}")));
        names.filter(|name| !is_taken(name)).nth(variable).unwrap_or_default()
    }

    /// An `all` up to `length` that has a name.
    fn as_call(&self, all: &Expr, length: &Expr) -> Option<String> {
        let table = all.table_reads().last()?.table;
        let name = self.name(table);
        let named = [("distinct", table.distinct(length.clone())), ("sorted", table.sorted(length.clone()))];
        let call = named
            .iter()
            .find(|(_, form)| form == all)
            .map(|(it, _)| format!("{it}({name}, {})", self.at_least(0, length)));
        call.or_else(|| (*all == table.zeroed()).then(|| format!("zeroed({name})")))
    }

    /// The engine has 1 for a pointer parameter that is null, and 0 for any other.
    fn as_null_test(&self, expr: &Expr) -> Option<(String, bool)> {
        match expr {
            Expr::Not(test) => self.as_null_test(test).map(|(pointer, is_null)| (pointer, !is_null)),
            Expr::Binary(Operator::Equal, a, b) => {
                let ((Expr::Parameter(id), Expr::Integer(flag)) | (Expr::Integer(flag), Expr::Parameter(id))) =
                    (&**a, &**b)
                else {
                    return None;
                };
                let Parameter { name, kind: ParameterKind::Buffer(_), .. } = self.0.parameter(*id) else { return None };
                Some((quote(name), *flag == 1))
            }
            _ => None,
        }
    }

    fn binary(&self, operator: Operator, a: &Expr, b: &Expr) -> (u8, String) {
        let level = match operator {
            Operator::Equal => return self.comparison(["==", "=="], a, b),
            Operator::Less => return self.comparison(["<", ">"], a, b),
            Operator::LessEqual => return self.comparison(["<=", ">="], a, b),
            Operator::Or => return (1, format!("{} || {}", self.at_least(1, a), self.at_least(1, b))),
            Operator::And if matches!(b, Expr::All(..)) && self.with_level(b).0 == 0 => {
                return (0, format!("{} && {}", self.at_least(2, a), self.at_least(0, b)));
            }
            Operator::And => return (2, format!("{} && {}", self.at_least(2, a), self.at_least(2, b))),
            Operator::Add | Operator::Sub => 8,
            Operator::Mul | Operator::Div | Operator::Rem => 9,
            _ => OPERAND,
        };
        let symbol = ARITHMETIC.iter().find(|it| it.1 == operator).map_or("", |it| it.0);
        let text = format!("{} {symbol} {}", self.at_least(level, a), self.at_least(OPERAND.min(level + 1), b));
        // Operations on bits are always bracketed, so that readers who expect C's precedence are not misled.
        (if level == OPERAND { COMPARISON } else { level }, text)
    }

    /// A constant goes on the right.
    fn comparison(&self, [symbol, mirrored]: [&str; 2], a: &Expr, b: &Expr) -> (u8, String) {
        let (symbol, a, b) = if matches!(a, Expr::Integer(_)) { (mirrored, b, a) } else { (symbol, a, b) };
        (COMPARISON, format!("{} {symbol} {}", self.at_least(COMPARISON + 1, a), self.at_least(COMPARISON + 1, b)))
    }
}

/// The function that a choice between two numbers is, if it takes the lesser or the greater.
fn as_extreme(test: &Expr, then: &Expr, otherwise: &Expr) -> Option<&'static str> {
    let Expr::Binary(Operator::Less, lesser, greater) = test else { return None };
    let sides = [&**lesser, &**greater];
    [("min", [then, otherwise]), ("max", [otherwise, then])].into_iter().find(|it| it.1 == sides).map(|it| it.0)
}
