//! Translates statements, and the expressions that hold them: `if`, blocks and loops.

use itertools::Itertools;

use super::Parsed;
use super::syntax::*;
use super::translate::{Binding, Translator};
use crate::flow::{BlockId, Variable};
use crate::ir::words::Infix;
use crate::ir::{Action, Flags, Sign, Type, Value, Values};
use crate::text::Fault;

/// What becomes of an expression's values.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Dropped,
    /// With the type that a bare number is to have.
    Kept(Option<Type>),
}

/// The values of an expression, or `None` if control never gets past it.
pub type Outcome = Option<Values>;

/// A place where paths meet. The first to arrive fixes the types of its values.
#[derive(Clone)]
pub struct Join {
    block: BlockId,
    variables: Option<Vec<(Variable, Type)>>,
    usage: Use,
}

pub struct Target<'a> {
    label: Option<&'a str>,
    exit: Join,
    /// For a loop, where `continue` leads.
    again: Option<Join>,
}

impl Join {
    fn hints(&self) -> Vec<Type> {
        match (&self.variables, self.usage) {
            (Some(variables), _) => variables.iter().map(|&(_, ty)| ty).collect(),
            (None, Use::Kept(hint)) => hint.into_iter().collect(),
            (None, Use::Dropped) => Vec::new(),
        }
    }

    fn usage(&self) -> Use {
        if self.usage == Use::Dropped { Use::Dropped } else { Use::Kept(self.hints().first().copied()) }
    }
}

impl<'a> Translator<'a> {
    /// Its values are those of its last statement.
    pub fn body(&mut self, body: &'a Body, usage: Use) -> Parsed<Outcome> {
        let outer = self.names.clone();
        let mut outcome = Some(Values::new());
        for (position, statement) in body.statements.iter().enumerate() {
            self.mark(statement.mark.as_ref());
            let last =
                self.statement(statement, if position + 1 == body.statements.len() { usage } else { Use::Dropped });
            outcome = outcome.and(last?);
        }
        self.names = outer;
        Ok(outcome)
    }

    fn statement(&mut self, statement: &'a Statement, usage: Use) -> Parsed<Outcome> {
        let at = statement.at;
        self.locate(at);
        match &statement.kind {
            StatementKind::Evaluate(expression) => {
                let outcome = self.outcome(expression, usage)?;
                return Ok(outcome.map(|values| if usage == Use::Dropped { Values::new() } else { values }));
            }
            StatementKind::Break(label, values) => return self.jump(at, label, values, false).map(|()| None),
            StatementKind::Continue(label, values) => return self.jump(at, label, values, true).map(|()| None),
            StatementKind::Return => {
                self.forbid_in_each(at)?;
                self.builder.end_thread();
                return Ok(None);
            }
            StatementKind::Let(names, expression) => {
                let values = self.values(expression, &[])?;
                count_matches(expression.at, names.len(), values.len())?;
                names.iter().zip(values).for_each(|(name, value)| self.bind(name, value));
            }
            StatementKind::Var(name, expression) => {
                self.forbid_in_each(at)?;
                let value = self.value(expression, None)?;
                let (variable, ty) = self.variable(name, value);
                self.names.insert(name.key.clone(), Binding::Variable(variable, ty));
            }
            StatementKind::Assign(target, operator, value) => self.assign(target, *operator, value)?,
            StatementKind::Assume(condition) => self.demand(at, condition, Action::Assume)?,
            StatementKind::Assert(condition) => self.demand(at, condition, Action::Assert)?,
            StatementKind::Size(name, bytes) => {
                let bytes = self.wide_integer(bytes, Type::I64)?;
                self.emit(at, Action::Size(self.buffer(name)?, bytes), &[])?;
            }
            StatementKind::Each(index, count, body) => self.each(at, index, count, body)?,
        }
        Ok(Some(Values::new()))
    }

    fn demand(&mut self, at: usize, condition: &'a Expression, action: fn(Value) -> Action) -> Parsed<()> {
        let holds = self.typed(condition, Type::BOOL)?;
        self.emit(at, action(holds), &[]).map(drop)
    }

    fn variable(&mut self, name: &Name, initial: Value) -> (Variable, Type) {
        let ty = self.builder.type_of(initial);
        let variable = self.builder.variable(ty, name.key.source.as_deref());
        self.builder.set(variable, initial);
        (variable, ty)
    }

    fn assign(&mut self, target: &'a Expression, operator: Option<Infix>, value: &'a Expression) -> Parsed<()> {
        let at = target.at;
        let combined = |this: &mut Self, old: Option<Value>, ty: Type| match old.zip(operator) {
            Some((old, operator)) => this.apply(value.at, operator, Flags::NONE, old, value),
            None => this.typed(value, ty),
        };
        match &*target.kind {
            Kind::Element(name, index) => {
                let pointer = self.address(name, index)?;
                let ty = self.element_type(name)?;
                self.locate(at);
                let old = operator.map(|_| self.builder.load(pointer, ty));
                let new = combined(self, old, ty)?;
                self.locate(at);
                self.builder.store(pointer, new);
            }
            Kind::Name(name) => {
                let Binding::Variable(variable, ty) = self.look_up(name)? else {
                    return Err(Fault::new(at, format!("`{}` cannot be changed", name.key))
                        .with_help("only what `var` declares can"));
                };
                self.forbid_in_each(at)?;
                let old = self.builder.get(variable);
                let new = combined(self, Some(old), ty)?;
                self.builder.set(variable, self.expect(value.at, new, ty)?);
            }
            _ => return Err(Fault::new(at, "only an element or a `var` can be assigned to")),
        }
        Ok(())
    }

    fn each(&mut self, at: usize, index: &'a Name, count: &'a Expression, body: &'a Body) -> Parsed<()> {
        self.mark(body.mark.as_ref());
        let count = self.typed(count, Type::I32)?;
        let location = self.locate(at);
        let outer = (self.names.clone(), self.in_each);
        // Nothing in the body can change a variable, so each is read once before it.
        for (key, binding) in outer.0.iter().filter(|_| !outer.1).sorted_by_key(|(_, it)| it.variable()) {
            if let Some(variable) = binding.variable() {
                self.names.insert(key.clone(), Binding::Value(self.builder.get(variable)));
            }
        }
        let open = self.builder.open_each(count);
        self.bind(index, open.index);
        self.in_each = true;
        self.body(body, Use::Dropped)?;
        (self.names, self.in_each) = outer;
        self.builder.locate(location);
        self.builder.close_each(open);
        Ok(())
    }

    fn forbid_in_each(&self, at: usize) -> Parsed<()> {
        match self.in_each {
            true => Err(Fault::new(at, "`each` holds no control flow and no `var`")
                .with_help("guard an access with `mask = condition`")),
            false => Ok(()),
        }
    }

    /// Converts an index or a number of bytes, which is signed.
    pub fn wide_integer(&mut self, expression: &'a Expression, hint: Type) -> Parsed<Value> {
        let value = self.value(expression, Some(hint))?;
        match self.builder.type_of(value) {
            Type::Pointer => self.expect(expression.at, value, Type::I64),
            Type::Int(_) => Ok(self.builder.convert(value, Sign::Signed, Type::I64)),
        }
    }
}

impl Binding {
    fn variable(&self) -> Option<Variable> {
        if let Self::Variable(variable, _) = self { Some(*variable) } else { None }
    }
}

/// Control flow.
impl<'a> Translator<'a> {
    fn join(&mut self, usage: Use) -> Join {
        Join { block: self.builder.block(), variables: None, usage }
    }

    fn arrive(&mut self, at: usize, join: &mut Join, outcome: Outcome) -> Parsed<()> {
        let Some(values) = outcome else { return Ok(()) };
        let variables = join.variables.get_or_insert_with(|| {
            let types = values.iter().map(|&value| self.builder.type_of(value)).collect_vec();
            types.into_iter().map(|ty| (self.builder.variable(ty, None), ty)).collect()
        });
        count_matches(at, variables.len(), values.len())?;
        for (&(variable, ty), value) in variables.iter().zip(values) {
            self.builder.set(variable, self.expect(at, value, ty)?);
        }
        self.builder.jump(join.block);
        Ok(())
    }

    fn go_on_at(&mut self, join: &Join) -> Outcome {
        self.builder.switch_to(join.block);
        Some(join.variables.as_ref()?.iter().map(|&(variable, _)| self.builder.get(variable)).collect())
    }

    /// Runs one of two sides, each of which gives its values and the place to blame for them.
    pub fn either(
        &mut self,
        at: usize,
        condition: Value,
        usage: Use,
        mut side: impl FnMut(&mut Self, bool, Use) -> Parsed<(usize, Outcome)>,
    ) -> Parsed<Outcome> {
        self.forbid_in_each(at)?;
        let then = self.builder.block();
        let otherwise = self.builder.block();
        let mut after = self.join(usage);
        self.locate(at);
        self.builder.branch(condition, then, otherwise);
        for (block, holds) in [(then, true), (otherwise, false)] {
            self.builder.switch_to(block);
            let (end, outcome) = side(self, holds, after.usage())?;
            self.arrive(end, &mut after, outcome)?;
        }
        Ok(self.go_on_at(&after))
    }

    pub fn conditional(
        &mut self,
        at: usize,
        condition: &'a Expression,
        [then, otherwise]: [Option<&'a Body>; 2],
        usage: Use,
    ) -> Parsed<Outcome> {
        self.mark(then.and_then(|then| then.mark.as_ref()));
        let condition = self.typed(condition, Type::BOOL)?;
        self.either(at, condition, usage, |this, holds, usage| match if holds { then } else { otherwise } {
            Some(body) => Ok((body.end, this.body(body, usage)?)),
            None => Ok((at, Some(Values::new()))),
        })
    }

    pub fn block(&mut self, at: usize, label: &'a str, body: &'a Body, usage: Use) -> Parsed<Outcome> {
        self.forbid_in_each(at)?;
        self.mark(body.mark.as_ref());
        let exit = self.join(usage);
        let (mut target, outcome) = self.inside(Target { label: Some(label), exit, again: None }, body, usage)?;
        self.arrive(body.end, &mut target.exit, outcome)?;
        Ok(self.go_on_at(&target.exit))
    }

    fn inside(&mut self, target: Target<'a>, body: &'a Body, usage: Use) -> Parsed<(Target<'a>, Outcome)> {
        self.targets.push(target);
        let outcome = self.body(body, usage)?;
        Ok((self.targets.pop().expect("it was pushed above"), outcome))
    }

    pub fn repeat(&mut self, at: usize, repeat: &'a Loop, usage: Use) -> Parsed<Outcome> {
        self.forbid_in_each(at)?;
        self.mark(repeat.body.mark.as_ref());
        let location = self.locate(at);
        let outer = self.names.clone();
        let initial: Values = repeat.start.iter().map(|(_, value)| self.value(value, None)).try_collect()?;
        let variables = repeat.start.iter().zip(initial).map(|((name, _), it)| self.variable(name, it)).collect();
        let header = Join { variables: Some(variables), ..self.join(Use::Kept(None)) };
        self.builder.jump(header.block);
        self.builder.name_loop(header.block);
        self.builder.loops().push(header.block);
        let current = self.go_on_at(&header).unwrap_or_default();
        repeat.start.iter().zip(current).for_each(|((name, _), value)| self.bind(name, value));

        let mut exit = self.join(usage);
        if let Some(test) = &repeat.test {
            let holds = self.typed(test, Type::BOOL)?;
            let inside = self.builder.block();
            exit.variables = Some(Vec::new());
            self.locate(at);
            self.builder.branch(holds, inside, exit.block);
            self.builder.switch_to(inside);
        }
        // Every iteration ends in one block, which holds the step and gives the jump back the loop's line.
        let latch = Join { variables: header.variables.clone(), ..self.join(Use::Kept(None)) };
        let target = Target { label: repeat.label.as_deref(), exit, again: Some(latch.clone()) };
        let (target, outcome) = self.inside(target, &repeat.body, Use::Dropped)?;
        if outcome.is_some() {
            self.builder.jump(latch.block);
        }
        self.builder.switch_to(latch.block);
        self.marked = self.marked.take().and(Some(location.clone()));
        self.step(repeat, header.variables.as_deref().unwrap_or_default())?;
        self.builder.locate(location);
        self.builder.jump(header.block);
        self.builder.loops().pop();
        self.names = outer;
        Ok(self.go_on_at(&target.exit))
    }

    /// All the steps of a `for` read the old values.
    fn step(&mut self, repeat: &'a Loop, variables: &[(Variable, Type)]) -> Parsed<()> {
        for (name, value) in &repeat.step {
            let position = repeat.start.iter().position(|(own, _)| own.key == name.key);
            let unknown = || Fault::new(name.at, format!("`{}` is no variable of this loop", name.key));
            let (variable, ty) = variables[position.ok_or_else(unknown)?];
            let value = self.typed(value, ty)?;
            self.builder.set(variable, value);
        }
        Ok(())
    }

    fn jump(&mut self, at: usize, label: &Option<String>, values: &'a Option<Expression>, again: bool) -> Parsed<()> {
        self.forbid_in_each(at)?;
        let is_meant =
            |it: &Target<'_>| if label.is_some() { it.label == label.as_deref() } else { it.again.is_some() };
        let position = self.targets.iter().rposition(is_meant).ok_or_else(|| match label {
            Some(label) => Fault::new(at, format!("nothing around this is labelled `{label}`")),
            None => Fault::new(at, "this is in no loop"),
        })?;
        let target = &self.targets[position];
        let join = if again { target.again.as_ref() } else { Some(&target.exit) };
        let mut join = join.ok_or_else(|| Fault::new(at, "only a loop can be continued"))?.clone();
        match values {
            None if again => self.builder.jump(join.block),
            None => self.arrive(at, &mut join, Some(Values::new()))?,
            Some(values) => {
                let values = self.values(values, &join.hints())?;
                // A jump inside the values may have been the first to arrive.
                join.variables = join.variables.or_else(|| self.targets[position].exit.variables.clone());
                self.arrive(at, &mut join, Some(values))?;
            }
        }
        if !again {
            self.targets[position].exit = join;
        }
        Ok(())
    }
}

pub fn count_matches(at: usize, wanted: usize, found: usize) -> Parsed<()> {
    let values = if wanted == 1 { "value" } else { "values" };
    match wanted == found {
        true => Ok(()),
        false => Err(Fault::new(at, format!("expected {wanted} {values} here, but found {found}"))),
    }
}
