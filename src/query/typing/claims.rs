//! What a launch must do: `all`, `some`, `one` and `final` in a claim, and `sum` in any query.

use super::{Expression, Name, NameScope, QueryError, Search, Span, Typed, Value};
use crate::question::{Claim, Class, Existential, Expr};

/// Above the numbers of a fact's variables.
const FIRST_NUMBER: usize = 1 << 16;
const MOST_VARIABLES: usize = 16;

const NESTINGS: &str = "a claim is some `all`s, each perhaps followed by `CONDITION =>`, \
                        and then one `some`, one `one`, or a condition that may use `final`";

impl NameScope<'_> {
    /// Those whose conjunction the expression is.
    pub fn claims(self, expression: &Expression) -> Typed<Vec<Claim>> {
        let scope = Self { is_claim: true, ..self };
        let condition = scope.truth(expression)?;
        let name_of = |number: usize| scope.numbered.borrow()[number - FIRST_NUMBER].clone();
        let claims = Claim::all_of(&condition, &name_of).ok_or_else(|| {
            QueryError::new(&expression.span, "quantifiers do not nest in this way").with_help(NESTINGS)
        })?;
        if claims.iter().any(|claim| claim.variables.len() > MOST_VARIABLES) {
            return Err(QueryError::new(&expression.span, format!("a claim has at most {MOST_VARIABLES} variables")));
        }
        Ok(claims)
    }

    /// The variable's number, and the scope of what it ranges over.
    fn binding(&self, variable: &Name) -> (usize, Self) {
        let number = FIRST_NUMBER + self.numbered.borrow().len();
        self.numbered.borrow_mut().push(variable.text.clone());
        let mut inner = self.clone();
        inner.locals.insert(0, (variable.text.clone(), Value::Integer(Expr::Bound(number))));
        (number, inner)
    }

    pub(super) fn for_all(&self, variable: &Name, [low, high, body]: &[Expression; 3]) -> Typed<Value> {
        let (number, inner) = self.binding(variable);
        Ok(Value::Truth(Expr::for_all(number, self.integer(low)?, self.integer(high)?, inner.truth(body)?)))
    }

    pub(super) fn total(&self, variable: &Name, [low, high, term]: &[Expression; 3], span: &Span) -> Typed<Value> {
        if self.is_lenient || !self.is_claim && self.binders.is_empty() && self.subject.is_some() {
            return Err(
                QueryError::new(span, "only a query can have a `sum`").with_help("bound each element with `all`")
            );
        }
        let (number, inner) = self.binding(variable);
        let term = match inner.value(term)? {
            condition @ Value::Truth(_) => {
                let help = "a sum reaches as far right as it can, so put it in brackets";
                return Err(condition.is_not("an integer", &term.span).with_help(help));
            }
            value => value.integer(&term.span)?,
        };
        Ok(Value::Integer(Expr::Sum(number, Box::new([self.integer(low)?, self.integer(high)?, term]))))
    }

    pub(super) fn existential(&self, search: &Search, is_unique: bool, span: &Span) -> Typed<Value> {
        self.expect_claim(if is_unique { "one" } else { "some" }, span)?;
        let declared = &search.binders[0];
        if !self.binders.is_empty() && self.subject.is_some() {
            return Err(QueryError::new(span, "one event cannot be asked for inside another").with_help(NESTINGS));
        }
        if declared.class == Class::Misuse {
            return Err(QueryError::new(&declared.name.span, "a misuse cannot be asked for").with_help("use `exists`"));
        }
        let binder = self.binder(declared.class, &declared.selectors)?;
        let mut inner = Self { binders: vec![binder.clone()], ..self.clone() };
        inner.locals.insert(0, (declared.name.text.clone(), Value::Event(0)));
        let condition = search.condition.as_ref().map_or(Ok(Expr::Truth(true)), |it| inner.truth(it))?;
        Ok(Value::Truth(Expr::Exists(Box::new(Existential { binder, is_unique, condition }))))
    }

    pub(super) fn at_end(&self, buffer: &Expression, index: &Expression, span: &Span) -> Typed<Value> {
        self.expect_claim("final", span)?;
        let index = self.integer(index)?;
        Ok(match self.as_table(self.value(buffer)?, &buffer.span)? {
            Some(table) => Value::element(table, Expr::Final(table, Box::new(index))),
            None => Value::Any,
        })
    }

    fn expect_claim(&self, word: &str, span: &Span) -> Typed<()> {
        if self.is_claim || self.subject.is_none() {
            return Ok(());
        }
        let error = QueryError::new(span, format!("`{word}` can only be in a `prove` that binds no event of its own"));
        Err(error.with_help("as in `prove all i in 0..n: final out[i] == 0` or `prove some a: store in out`"))
    }
}
