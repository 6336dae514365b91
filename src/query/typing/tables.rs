//! Elements of buffers, places in them, and `all`.

use super::{Expression, ExpressionKind, Name, NameScope, QueryError, Span, Typed, Value};
use crate::ir::BufferId;
use crate::question::{Expr, Operator, Table};

const MOST_VARIABLES: usize = 8;

impl NameScope<'_> {
    /// `None` without a subject.
    pub fn table(&self, name: &Name) -> Typed<Option<Table>> {
        self.buffer(name)?.map(|buffer| self.table_of(buffer, &name.span)).transpose()
    }

    fn table_of(&self, buffer: BufferId, span: &Span) -> Typed<Table> {
        let interface = &self.subject.expect("only a kernel has buffers").model.interface;
        let unfit = |why| QueryError::new(span, format!("`{}` {why}", interface.buffer(buffer).name));
        Table::of(interface, buffer).map_err(unfit)
    }

    /// The table that a value names. `None` for one that passes for every type.
    pub(super) fn as_table(&self, value: Value, span: &Span) -> Typed<Option<Table>> {
        match value {
            Value::Any => Ok(None),
            Value::Buffer(Expr::Integer(buffer)) => self.table_of(BufferId::new(buffer as usize), span).map(Some),
            other => Err(other.is_not("a buffer", span)),
        }
    }

    /// Of `buffer + bytes`: the buffer, unless there is no subject, and the bytes.
    pub fn place(&self, start: &Expression) -> Typed<(Option<BufferId>, Expr)> {
        if let ExpressionKind::Infix(sign @ ("+" | "-"), from, bytes) = &start.kind {
            let (buffer, offset) = self.place(from)?;
            let operator = if *sign == "+" { Operator::Add } else { Operator::Sub };
            return Ok((buffer, Expr::binary(operator, offset, self.integer(bytes)?)));
        }
        match self.value(start)? {
            Value::Any => Ok((None, 0.into())),
            Value::Buffer(Expr::Integer(buffer)) => Ok((Some(BufferId::new(buffer as usize)), 0.into())),
            other => Err(other.is_not("a buffer", &start.span).with_help("write the buffer first, as in `x + 64`")),
        }
    }

    pub(super) fn element(&self, table: Table, index: Expr, span: &Span) -> Typed<Value> {
        if table.holds_floats && (self.is_lenient || !self.is_claim && self.binders.is_empty()) {
            let name = self.subject.map_or("", |it| &it.model.interface.buffer(table.buffer).name);
            let error = QueryError::new(span, format!("`{name}` holds floats, and a fact speaks only of integers"));
            return Err(error.with_help(format!("only `zeroed({name})` and `contents` can be stated of floats")));
        }
        Ok(Value::element(table, table.at(index)))
    }

    pub(super) fn universal(&self, variable: &Name, [low, high, body]: &[Expression; 3], span: &Span) -> Typed<Value> {
        self.expect_assumption(span)?;
        if self.variables == MOST_VARIABLES {
            return Err(QueryError::new(span, format!("a fact has at most {MOST_VARIABLES} variables")));
        }
        let mut inner = NameScope { variables: self.variables + 1, ..self.clone() };
        inner.locals.insert(0, (variable.text.clone(), Value::Integer(Expr::Bound(self.variables))));
        Ok(Value::Truth(Expr::for_all(self.variables, self.integer(low)?, self.integer(high)?, inner.truth(body)?)))
    }

    pub(super) fn expect_assumption(&self, span: &Span) -> Typed<()> {
        if self.is_lenient || self.subject.is_none() {
            return Ok(());
        }
        Err(QueryError::new(span, "a fact about a whole table cannot be part of a query about events")
            .with_help("state it with `assume` first, or claim it with a `prove` that binds no event"))
    }
}
