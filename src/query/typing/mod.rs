//! Checks the types of expressions, resolves their names against a kernel and expands definitions.
//!
//! What comes out is an [`Expr`]. Start at [`NameScope`].

mod builtins;
mod claims;
mod names;
mod operators;
mod source;
mod tables;
mod value;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

pub use builtins::{FIELDS, PRIMITIVES};
use itertools::Itertools;
use names::buffer;
pub use names::{known_names, parameter};
use value::Value;

use super::error::QueryError;
use super::library::{Definition, Library};
use super::syntax::{Expression, ExpressionKind, Name, Search, Selectors, Source, Span, SweepValues};
use crate::ir::{Axis, BufferId, ParameterId, ParameterKind};
use crate::model::Kernel;
use crate::question::{Binder, Class, Expr, Question};
use crate::text::phrase::nearest;

/// Definitions that use each other can double an expression at every step.
const MOST_NODES: usize = 20_000;
const MOST_SWEPT: usize = 1024;

/// The kernel that a statement is about.
#[derive(Clone, Copy)]
pub struct KernelContext<'a> {
    pub model: &'a Kernel,
    /// In bytes, as the user or the host has given them.
    pub sizes: &'a [(BufferId, Expr)],
    pub allows_same_value: bool,
}

/// The names that an expression can use.
#[derive(Clone)]
pub struct NameScope<'a> {
    library: &'a Library,
    /// Without one, any name may be a parameter.
    subject: Option<KernelContext<'a>>,
    binders: Vec<Binder>,
    locals: Vec<(String, Value)>,
    /// How many variables of `all` are bound around it.
    variables: usize,
    /// It is an assumption: `all` may occur, and as in C an integer may stand for "it is not 0".
    is_lenient: bool,
    /// It is a `prove` with no binder: `all`, `some`, `one` and `final` may occur.
    is_claim: bool,
    /// The names of the variables of claims and sums so far, in the order of their numbers.
    numbered: Rc<RefCell<Vec<String>>>,
    nodes: Rc<Cell<usize>>,
    names_used: Rc<RefCell<BTreeSet<String>>>,
}

type Typed<T> = Result<T, QueryError>;

impl<'a> NameScope<'a> {
    pub fn new(library: &'a Library, subject: Option<KernelContext<'a>>) -> Self {
        let (binders, locals, nodes, names_used, numbered) = Default::default();
        Self {
            library,
            subject,
            binders,
            locals,
            variables: 0,
            is_lenient: false,
            is_claim: false,
            numbered,
            nodes,
            names_used,
        }
    }

    /// With the definitions that were in force somewhere else.
    pub fn with_library<'b>(self, library: &'b Library) -> NameScope<'b>
    where
        'a: 'b,
    {
        NameScope { library, ..self }
    }

    pub fn lenient(self) -> Self {
        Self { is_lenient: true, ..self }
    }

    /// The search's binders stay in scope.
    pub fn question(&mut self, search: &Search) -> Typed<Question> {
        for binder in &search.binders {
            if binder.class == Class::Misuse && search.binders.len() > 1 {
                return Err(QueryError::new(&binder.name.span, "a query about a misuse binds no other event"));
            }
            self.locals.push((binder.name.text.clone(), Value::Event(self.binders.len())));
            self.binders.push(self.binder(binder.class, &binder.selectors)?);
        }
        let condition = search.condition.as_ref().map_or(Ok(Expr::Truth(true)), |it| self.truth(it))?;
        Ok(Question { binders: self.binders.clone(), condition })
    }

    pub fn binder(&self, class: Class, selectors: &Selectors) -> Typed<Binder> {
        let binder = Binder::of(class);
        selectors.within.iter().for_each(|name| self.note_use(name));
        let Some(subject) = self.subject else { return Ok(binder) };
        // A definition's parameter may stand for the buffer.
        let passed =
            selectors.within.as_ref().and_then(|name| self.locals.iter().find(|(local, _)| *local == name.text));
        let Some((_, Value::Buffer(Expr::Integer(buffer)))) = passed else {
            return names::narrow(binder, selectors, subject.model);
        };
        let binder = Binder { buffers: Some(vec![BufferId::new(*buffer as usize)]), ..binder };
        names::narrow(binder, &Selectors { within: None, ..selectors.clone() }, subject.model)
    }

    /// Checks what can be checked of a definition before it has arguments.
    pub fn check_definition(mut self, parameters: &[Name], body: &Expression) -> Typed<()> {
        if let Some(twice) = parameters.iter().duplicates_by(|name| &name.text).next() {
            return Err(QueryError::new(&twice.span, format!("`{}` is a parameter twice", twice.text)));
        }
        self.locals = parameters.iter().map(|name| (name.text.clone(), Value::Any)).collect();
        self.value(body).map(drop)
    }

    pub fn truth(&self, expression: &Expression) -> Typed<Expr> {
        match self.value(expression)? {
            Value::Integer(value) if self.is_lenient => Ok(Expr::negated(Expr::equal(value, Expr::Integer(0)))),
            Value::Buffer(Expr::Integer(buffer)) if self.is_lenient => Ok(Expr::negated(self.is_null(buffer))),
            value => value.truth(&expression.span),
        }
    }

    pub fn is_null_literal(&self, expression: &Expression) -> bool {
        matches!(self.value(expression), Ok(Value::Null))
    }

    /// `None` without a subject.
    pub fn buffer(&self, name: &Name) -> Typed<Option<BufferId>> {
        self.note_use(name);
        self.subject.map(|subject| buffer(&subject.model.interface, name)).transpose()
    }

    /// `None` without a subject.
    pub fn parameter(&self, name: &Name) -> Typed<Option<ParameterId>> {
        self.note_use(name);
        self.subject.map(|subject| parameter(&subject.model.interface, name)).transpose()
    }

    /// The names that this scope and its clones have looked for in the kernel.
    pub fn names_used(&self) -> BTreeSet<String> {
        self.names_used.borrow().clone()
    }

    fn note_use(&self, name: &Name) {
        self.names_used.borrow_mut().insert(name.text.clone());
    }

    pub fn integer(&self, expression: &Expression) -> Typed<Expr> {
        self.value(expression)?.integer(&expression.span)
    }

    /// With each range spelt out.
    pub fn sweep_values(&self, items: &[SweepValues]) -> Typed<Vec<Expression>> {
        let mut values = Vec::new();
        for item in items {
            let (low, high, step) = match item {
                SweepValues::One(value) => {
                    values.push(value.clone());
                    continue;
                }
                SweepValues::Range(range) => &**range,
            };
            let stride = step.as_ref().map_or(Ok(1), |step| self.constant(step))?;
            let stride = usize::try_from(stride).ok().filter(|it| *it > 0);
            let stride = stride
                .ok_or_else(|| QueryError::new(&step.as_ref().unwrap_or(high).span, "a step must be positive"))?;
            let numbers =
                (self.constant(low)?..self.constant(high)?).step_by(stride).take(MOST_SWEPT + 1).collect_vec();
            if !(1..=MOST_SWEPT).contains(&numbers.len()) {
                return Err(QueryError::new(
                    &high.span,
                    format!("a range has from 1 to {MOST_SWEPT} values, and leaves out its end"),
                ));
            }
            let spelt = |number: i128| Span::whole(&Source::new(&*low.span.source.name, number.to_string()));
            values.extend(
                numbers
                    .into_iter()
                    .map(|number| Expression { kind: ExpressionKind::Integer(number), span: spelt(number) }),
            );
        }
        Ok(values)
    }

    pub fn constant(&self, expression: &Expression) -> Typed<i128> {
        constant(self.integer(expression)?, &expression.span)
    }

    /// A constant that may have a fraction.
    pub fn float(&self, expression: &Expression) -> Typed<f64> {
        match self.value(expression)? {
            Value::Float(value) => Ok(value),
            value => Ok(constant(value.integer(&expression.span)?, &expression.span)? as f64),
        }
    }

    /// One to three constants. The parts left out are `usual`, which is also the least that a part may be.
    pub fn triple(&self, expression: &Expression, usual: u32) -> Typed<[u32; 3]> {
        let span = &expression.span;
        let parts = match self.value(expression)? {
            Value::Tuple(parts) => parts,
            value => vec![value.integer(span)?],
        };
        let mut triple = [usual; 3];
        for (slot, part) in triple.iter_mut().zip(parts) {
            let part = u32::try_from(constant(part, span)?).ok().filter(|&part| (usual..1 << 31).contains(&part));
            *slot = part.ok_or_else(|| QueryError::new(span, format!("each part must be from {usual} to 2^31 - 1")))?;
        }
        Ok(triple)
    }

    fn value(&self, Expression { kind, span }: &Expression) -> Typed<Value> {
        self.spend(1, span)?;
        match kind {
            ExpressionKind::Integer(value) => Ok(Value::Integer(Expr::Integer(*value))),
            ExpressionKind::Float(value) => Ok(Value::Float(*value)),
            ExpressionKind::Text(text) => Ok(Value::Text(text.clone())),
            ExpressionKind::Path(path) => self.path(path, span),
            ExpressionKind::Subscript(list, index) => self.subscript(list, index),
            ExpressionKind::Call(name, arguments) => self.call(name, arguments),
            ExpressionKind::Tuple(parts) if parts.len() > 3 => Err(QueryError::new(span, "there are only x, y and z")),
            ExpressionKind::Tuple(parts) => parts.iter().map(|it| self.integer(it)).try_collect().map(Value::Tuple),
            ExpressionKind::Prefix(operator, operand) => self.prefix(*operator, operand),
            ExpressionKind::Infix(operator, left, right) => self.infix(operator, left, right),
            ExpressionKind::If(parts) => self.choice(parts),
            ExpressionKind::All(variable, parts) if self.is_claim => self.for_all(variable, parts),
            ExpressionKind::All(variable, parts) => self.universal(variable, parts, span),
            ExpressionKind::Sum(variable, parts) => self.total(variable, parts, span),
            ExpressionKind::Exists { is_unique, search } => self.existential(search, *is_unique, span),
            ExpressionKind::Final(buffer, index) => self.at_end(buffer, index, span),
        }
    }

    fn spend(&self, nodes: usize, span: &Span) -> Typed<()> {
        self.nodes.set(self.nodes.get() + nodes);
        if self.nodes.get() > MOST_NODES {
            return Err(QueryError::new(span, format!("this expands to more than {MOST_NODES} operations")));
        }
        Ok(())
    }

    fn path(&self, path: &[Name], span: &Span) -> Typed<Value> {
        let first = &path[0];
        let fields = &path[1..];
        let root = if let Some((_, local)) = self.locals.iter().find(|(name, _)| *name == first.text) {
            self.spend(local.nodes(), span)?;
            local.clone()
        } else if let Some(definition) = self.library.constants.get(&first.text) {
            self.expand(definition, Vec::new(), first)?
        } else {
            let whole = Name { text: path.iter().map(|it| &it.text).join("."), span: span.clone(), ..first.clone() };
            // A parameter may be called `grid`, but `grid.x` is the launch's.
            match (launch_value(first), self.of_kernel(&whole)) {
                (Some(value), of_kernel) if !fields.is_empty() || of_kernel.is_err() || self.subject.is_none() => value,
                (None, of_kernel)
                    if (of_kernel.is_err() || self.subject.is_none())
                        && let Some(value) = self.of_thread(first)? =>
                {
                    value
                }
                (_, of_kernel) => return of_kernel.inspect(|_| self.note_use(&whole)),
            }
        };
        fields.iter().try_fold(root, |value, field| self.field(value, field))
    }

    fn of_kernel(&self, name: &Name) -> Typed<Value> {
        let Some(interface) = self.subject.map(|subject| &subject.model.interface) else { return Ok(Value::Any) };
        let as_buffer = |id: BufferId| Value::Buffer(Expr::Integer(id.index() as i128));
        match parameter(interface, name) {
            Ok(id) => Ok(match interface.parameter(id).kind {
                ParameterKind::Buffer(buffer) => as_buffer(buffer),
                ParameterKind::Integer(_) => Value::Integer(Expr::Parameter(id)),
                ParameterKind::Float(bits) => Value::Bits(Expr::Parameter(id), bits),
            }),
            Err(error) => buffer(interface, name).map(as_buffer).map_err(|_| self.with_near_miss(error, name)),
        }
    }

    fn with_near_miss(&self, error: QueryError, name: &Name) -> QueryError {
        let first = name.text.split('.').next().unwrap_or_default();
        if FIELDS.iter().any(|field| field.name == first) {
            let event = self.locals.first().map_or("a", |(name, _)| name);
            return error.with_help(format!("`{first}` belongs to an event, as in `{event}.{}`", name.text));
        }
        let locals = self.locals.iter().map(|(name, _)| name).chain(self.library.constants.keys());
        match nearest(first, locals.map(String::as_str).chain(["block", "grid", "warp_size"])) {
            Some(near) => error.with_help(format!("did you mean `{near}`?")),
            None => error,
        }
    }

    fn call(&self, name: &Name, arguments: &[Expression]) -> Typed<Value> {
        let Some(definition) = self.library.functions.get(&name.text) else {
            return self.source_call(name, arguments).unwrap_or_else(|| self.primitive(name, arguments));
        };
        expect_arguments(name, definition.parameters.len(), arguments)?;
        self.expand(definition, arguments.iter().map(|argument| self.value(argument)).try_collect()?, name)
    }

    fn expand(&self, definition: &Definition<Expression>, arguments: Vec<Value>, name: &Name) -> Typed<Value> {
        let locals = definition.parameters.iter().map(|parameter| parameter.text.clone()).zip(arguments).collect();
        let inner = NameScope { library: &definition.scope, locals, ..self.clone() };
        // The definition was checked when it was made, so the fault lies with this use of it.
        inner.value(&definition.body).map_err(|error| {
            let cause = error.message.strip_prefix("in `").and_then(|rest| rest.split_once("`: "));
            let message = format!("in `{}`: {}", name.text, cause.map_or(&*error.message, |(_, cause)| cause));
            QueryError { span: name.span.clone(), message, ..error }
        })
    }
}

fn launch_value(name: &Name) -> Option<Value> {
    match name.text.as_str() {
        _ if name.is_quoted => None,
        "block" | "blockDim" | "gl_WorkGroupSize" | "ntid" => {
            Some(Value::Tuple(Axis::ALL.map(Expr::BlockSize).to_vec()))
        }
        "grid" | "gridDim" | "gl_NumWorkGroups" | "num_workgroups" | "nctaid" => {
            Some(Value::Tuple(Axis::ALL.map(Expr::GridSize).to_vec()))
        }
        "warp_size" | "warpSize" | "gl_SubgroupSize" => Some(Value::Integer(Expr::WarpSize)),
        "null" | "nullptr" | "NULL" => Some(Value::Null),
        "true" | "false" => Some(Value::Truth(Expr::Truth(name.text == "true"))),
        _ => None,
    }
}

fn constant(value: Expr, span: &Span) -> Typed<i128> {
    match value {
        Expr::Integer(value) => Ok(value),
        _ => Err(QueryError::new(span, "this must be a constant").with_help("relate it to other values with `assume`")),
    }
}

fn expect_arguments(name: &Name, count: usize, arguments: &[Expression]) -> Typed<()> {
    if arguments.len() == count {
        return Ok(());
    }
    let takes = crate::text::phrase::counted(count, "argument");
    Err(QueryError::new(&name.span, format!("`{}` takes {takes}, not {}", name.text, arguments.len())))
}
