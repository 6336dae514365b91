//! The types and meanings of operators.

use super::{Expression, NameScope, QueryError, Span, Typed, Value};
use crate::ir::{self, Space};
use crate::question::{ARITHMETIC, Expr, Operator, Relation};

impl NameScope<'_> {
    pub(super) fn prefix(&self, operator: char, operand: &Expression) -> Typed<Value> {
        if operator == '!' {
            return Ok(Value::Truth(Expr::negated(self.truth(operand)?)));
        }
        Ok(match self.value(operand)? {
            Value::Float(value) if operator == '-' => Value::Float(-value),
            value => {
                let from = Expr::Integer(if operator == '~' { -1 } else { 0 });
                Value::Integer(Expr::binary(Operator::Sub, from, value.integer(&operand.span)?))
            }
        })
    }

    pub(super) fn infix(&self, operator: &str, left: &Expression, right: &Expression) -> Typed<Value> {
        if let Some(&(_, operator)) = ARITHMETIC.iter().find(|(symbol, _)| *symbol == operator) {
            return Ok(Value::Integer(Expr::binary(operator, self.integer(left)?, self.integer(right)?)));
        }
        Ok(Value::Truth(match operator {
            "&&" => Expr::all([self.truth(left)?, self.truth(right)?]),
            "||" => Expr::any([self.truth(left)?, self.truth(right)?]),
            "=>" => Expr::any([Expr::negated(self.truth(left)?), self.truth(right)?]),
            "==" => self.equal(left, right)?,
            "!=" => Expr::negated(self.equal(left, right)?),
            "<" => self.compare(Operator::Less, left, right)?,
            "<=" => self.compare(Operator::LessEqual, left, right)?,
            ">" => self.compare(Operator::Less, right, left)?,
            _ => self.compare(Operator::LessEqual, right, left)?,
        }))
    }

    pub(super) fn choice(&self, [condition, then, otherwise]: &[Expression; 3]) -> Typed<Value> {
        let test = self.truth(condition)?;
        self.spend(Expr::nodes(&test), &condition.span)?;
        Ok(match (self.value(then)?, self.value(otherwise)?) {
            (Value::Any, _) | (Value::Float(_), Value::Any) => Value::Any,
            (Value::Truth(then), _) => Value::Truth(Expr::choose_truth(test, then, self.truth(otherwise)?)),
            (a, b) if let Some(width) = a.float_width().or(b.float_width()) => {
                Value::Bits(Expr::choose(test, a.bits(width, &then.span)?, b.bits(width, &otherwise.span)?), width)
            }
            (a, b) => Value::Integer(Expr::choose(test, a.integer(&then.span)?, b.integer(&otherwise.span)?)),
        })
    }

    /// Text beside a scope or a space names one.
    fn operands(&self, left: &Expression, right: &Expression) -> Typed<(Value, Value)> {
        let named = |value: Value, other: &Value, span: &Span| {
            Ok(match (&value, other) {
                (Value::Text(name), Value::Scope(_)) => Value::Scope(Expr::Integer(scope(name, span)? as i128)),
                (Value::Text(name), Value::Space(_)) => Value::Space(Expr::Integer(space(name, span)? as i128)),
                _ => value,
            })
        };
        let a = self.value(left)?;
        let b = self.value(right)?;
        let a = named(a, &b, &left.span)?;
        let b = named(b, &a, &right.span)?;
        Ok((a, b))
    }

    fn compare(&self, operator: Operator, left: &Expression, right: &Expression) -> Typed<Expr> {
        Ok(match self.operands(left, right)? {
            (Value::Scope(a), Value::Scope(b)) => Expr::binary(operator, a, b),
            (Value::Any, _) | (_, Value::Any) => Expr::Truth(true),
            (a, b) => Expr::binary(operator, a.integer(&left.span)?, b.integer(&right.span)?),
        })
    }

    pub(super) fn is_null(&self, buffer: i128) -> Expr {
        let pointer =
            self.subject.and_then(|it| it.model.interface.nullable_parameter(ir::BufferId::new(buffer as usize)));
        pointer.map_or(Expr::Truth(false), |pointer| Expr::equal(Expr::Parameter(pointer), Expr::Integer(1)))
    }

    fn equal(&self, left: &Expression, right: &Expression) -> Typed<Expr> {
        Ok(match self.operands(left, right)? {
            (Value::Null | Value::Integer(Expr::Integer(0)), Value::Buffer(Expr::Integer(buffer)))
            | (Value::Buffer(Expr::Integer(buffer)), Value::Null | Value::Integer(Expr::Integer(0))) => {
                self.is_null(buffer)
            }
            // Where the input has no pointer type, a pointer that is only tested is an integer.
            (Value::Null, Value::Integer(pointer)) | (Value::Integer(pointer), Value::Null) => {
                Expr::equal(pointer, Expr::Integer(0))
            }
            (Value::Integer(a), Value::Integer(b))
            | (Value::Buffer(a), Value::Buffer(b))
            | (Value::Space(a), Value::Space(b))
            | (Value::Scope(a), Value::Scope(b)) => Expr::equal(a, b),
            (Value::Truth(a), Value::Truth(b)) => {
                self.spend(Expr::nodes(&a) + Expr::nodes(&b), &left.span)?;
                Expr::choose_truth(a, b.clone(), Expr::negated(b))
            }
            (Value::Thread(a), Value::Thread(b)) if a == b => Expr::Truth(true),
            (Value::Thread(a), Value::Thread(b)) => Expr::Relation(Relation::Together(ir::Scope::Thread), a, b),
            (Value::Tuple(a), Value::Tuple(b)) if a.len() == b.len() => {
                Expr::all(a.into_iter().zip(b).map(|(a, b)| Expr::equal(a, b)))
            }
            (Value::Tuple(_), Value::Tuple(_)) => {
                return Err(QueryError::new(&right.span, "these tuples differ in length").with_help("give x, y and z"));
            }
            (Value::Any, _) | (_, Value::Any) => Expr::Truth(true),
            (a, b) if let Some(width) = a.float_width().or(b.float_width()).filter(|_| !self.is_lenient) => {
                Expr::equal(a.bits(width, &left.span)?, b.bits(width, &right.span)?)
            }
            (a, b) => {
                return Err(QueryError::new(&left.span, format!("{} cannot be compared with {}", a.kind(), b.kind())));
            }
        })
    }
}

pub(super) fn scope(name: &str, span: &Span) -> Typed<ir::Scope> {
    one_of(ir::Scope::ALL.map(|it| (it.name(), it)), "scope", name, span)
}

fn space(name: &str, span: &Span) -> Typed<Space> {
    one_of(Space::ALL.map(|it| (it.name(), it)), "space", name, span)
}

fn one_of<T: Copy>(known: [(&str, T); 5], what: &str, name: &str, span: &Span) -> Typed<T> {
    known.iter().find(|it| it.0 == name).map(|it| it.1).ok_or_else(|| {
        QueryError::new(span, format!("`{name}` is no {what}")).with_choices(
            name,
            &format!("{what}s"),
            &known.map(|it| it.0),
        )
    })
}
