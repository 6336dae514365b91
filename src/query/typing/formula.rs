//! Builds the engine's expressions, working out what is constant.

use crate::engine::{Expr, Operator};

pub fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
    match (operator, &left, &right) {
        (_, Expr::Integer(a), Expr::Integer(b)) if let Some(value) = fold(operator, *a, *b) => value,
        (Operator::And, Expr::Truth(true), _) | (Operator::Or, Expr::Truth(false), _) => right,
        (Operator::And, _, Expr::Truth(true)) | (Operator::Or, _, Expr::Truth(false)) => left,
        (Operator::And | Operator::Or, Expr::Truth(_), _) => left,
        (Operator::And | Operator::Or, _, Expr::Truth(_)) => right,
        _ => Expr::binary(operator, left, right),
    }
}

/// `None` leaves the operation to the engine.
fn fold(operator: Operator, a: i128, b: i128) -> Option<Expr> {
    let shift = b.clamp(0, 64) as u32;
    let bits = |combine: fn(i64, i64) -> i64| Some(combine(a as i64, b as i64).into());
    let value = match operator {
        Operator::Add => a.checked_add(b),
        Operator::Sub => a.checked_sub(b),
        Operator::Mul => a.checked_mul(b),
        Operator::Div => a.checked_div(b),
        Operator::Rem => a.checked_rem(b),
        Operator::ShiftLeft => a.checked_mul(1 << shift),
        Operator::ShiftRight => Some(a >> shift),
        Operator::BitAnd => bits(|a, b| a & b),
        Operator::BitOr => bits(|a, b| a | b),
        Operator::BitXor => bits(|a, b| a ^ b),
        Operator::Equal => return Some(Expr::Truth(a == b)),
        Operator::Less => return Some(Expr::Truth(a < b)),
        Operator::LessEqual => return Some(Expr::Truth(a <= b)),
        Operator::And | Operator::Or => None,
    };
    value.map(Expr::Integer)
}

pub fn not(condition: Expr) -> Expr {
    match condition {
        Expr::Truth(value) => Expr::Truth(!value),
        other => other.negated(),
    }
}

pub fn equal(left: Expr, right: Expr) -> Expr {
    binary(Operator::Equal, left, right)
}

pub fn less(left: Expr, right: Expr) -> Expr {
    binary(Operator::Less, left, right)
}

pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    conditions.into_iter().fold(Expr::Truth(true), |all, next| binary(Operator::And, all, next))
}

pub fn any(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    conditions.into_iter().fold(Expr::Truth(false), |any, next| binary(Operator::Or, any, next))
}

/// Between two integers.
pub fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    match condition {
        Expr::Truth(true) => then,
        Expr::Truth(false) => otherwise,
        _ => Expr::If(Box::new(condition), Box::new(then), Box::new(otherwise)),
    }
}

/// Between two conditions.
pub fn choose_truth(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    any([all([condition.clone(), then]), all([not(condition), otherwise])])
}

fn operands(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::Not(inner) => vec![inner],
        Expr::Binary(_, left, right) => vec![left, right],
        Expr::If(condition, then, otherwise) => vec![condition, then, otherwise],
        _ => Vec::new(),
    }
}

pub fn nodes(expr: &Expr) -> usize {
    1 + operands(expr).into_iter().map(nodes).sum::<usize>()
}
