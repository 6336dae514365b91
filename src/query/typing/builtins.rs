//! The fields of an event and the primitive functions, as tables. `queries/std.rad` is written over these.

use itertools::Itertools;

use super::{Expression, Name, NameScope, QueryError, Typed, Value, expect_arguments, operators};
use crate::ir::{Axis, Flaw, Parameter, ParameterId, ParameterKind};
use crate::query::syntax::ExpressionKind;
use crate::question::{Expr, Field, Operator, Relation, Table};
use crate::text::phrase::nearest;

pub struct BuiltinEntry<Meaning> {
    pub name: &'static str,
    pub help: &'static str,
    meaning: Meaning,
}

const fn row<Meaning>(name: &'static str, meaning: Meaning, help: &'static str) -> BuiltinEntry<Meaning> {
    BuiltinEntry { name, help, meaning }
}

#[derive(Clone, Copy)]
pub enum Reading {
    One(fn(Expr) -> Value, Field),
    Axes(fn(Axis) -> Field),
    List(fn(usize) -> Field, usize),
    Thread,
    ElementSize,
}

const fn number(field: Field) -> Reading {
    Reading::One(Value::Integer, field)
}

const fn flag(field: Field) -> Reading {
    Reading::One(Value::Truth, field)
}

const fn flawed(flaw: Flaw) -> Reading {
    flag(Field::Flawed(flaw))
}

pub const FIELDS: &[BuiltinEntry<Reading>] = &[
    row("thread", Reading::Thread, "the thread, to compare with another"),
    row("tid", Reading::Axes(Field::ThreadId), "its ids in its block: .x, .y, .z"),
    row("bid", Reading::Axes(Field::BlockId), "its block's ids: .x, .y, .z"),
    row("lane", number(Field::Lane), "its place in its warp"),
    row("warp", number(Field::Warp), "its warp's place in its block"),
    row("buffer", Reading::One(Value::Buffer, Field::Buffer), "the buffer, to compare with a name or another"),
    row(
        "space",
        Reading::One(Value::Space, Field::Space),
        "\"global\", \"shared\", \"constant\", \"private\" or \"image\"",
    ),
    row("offset", number(Field::Offset), "bytes from the start of the buffer"),
    row("address", number(Field::Address), "bytes from a start that two accesses to the same memory share"),
    row("size", number(Field::Size), "bytes touched"),
    row("index", number(Field::Index), "the offset in elements"),
    row("element_size", Reading::ElementSize, "bytes in an element of the buffer that the binder names"),
    row("value", number(Field::Value), "the first scalar loaded or stored, signed; a float is its bits"),
    row("texel", Reading::List(Field::Coordinate, 5), "[0] to [4]: x, y, z or layer, level and sample in an image"),
    row("line", number(Field::Line), "the source line"),
    row("site", number(Field::Site), "the number that `accesses` shows"),
    row("loops", Reading::List(Field::Counter, 64), "[0], [1], ...: the iteration of each loop, outermost first"),
    row("element", number(Field::Element), "which element of a tensor operation it is"),
    row(
        "scope",
        Reading::One(Value::Scope, Field::Scope),
        "\"thread\" < \"warp\" < \"block\" < \"cluster\" < \"device\"",
    ),
    row("extent", number(Field::Extent), "the buffer's size in bytes, where it is known"),
    row("alignment", number(Field::Alignment), "what its instruction needs the address to be a multiple of"),
    row("sized", flag(Field::Sized), "the buffer's size is known"),
    row("writes", flag(Field::Writes), "it writes"),
    row("atomic", flag(Field::Atomic), "it is atomic"),
    row("asynchronous", flag(Field::Asynchronous), "a copy makes it, at any time until that is waited for"),
    row("missed", flag(Field::Missed), "a thread that this barrier waits for does not reach it"),
    row("fails", flag(Field::Fails), "this assertion fails"),
    row("undefined", flawed(Flaw::Undefined), "it uses a signed overflow, a division by 0 or an oversized shift"),
    row("wrapped", flawed(Flaw::Wrapped), "its address has a narrow offset that wrapped before it was widened"),
    row("stray", flawed(Flaw::Stray), "it uses a value shuffled from a lane that took no part"),
    row("unwritten", flawed(Flaw::Unwritten), "it uses a value from shared or private memory that nothing wrote"),
    row("unnamed", flawed(Flaw::Unnamed), "its mask leaves out its own lane"),
    row("unmatched", flawed(Flaw::Unmatched), "its mask names a live lane that never comes"),
    row("stuck", flawed(Flaw::Stuck), "it waits for ever at an mbarrier or a named barrier"),
];

#[derive(Clone, Copy)]
pub enum Primitive {
    Relation(Relation),
    Together,
    SameValueAllowed,
    Least,
    Greatest,
    Magnitude,
    Wrapped(i128),
    Zeroed,
    Elements,
    Flat,
}

pub const PRIMITIVES: &[BuiltinEntry<Primitive>] = &[
    row("together", Primitive::Together, "(a, b, \"block\"): the threads are in one group of this scope"),
    row("same_memory", Primitive::Relation(Relation::SameMemory), "(a, b): their addresses can be compared"),
    row("sequenced", Primitive::Relation(Relation::Ordered), "(a, b): one happens before the other, or they are one"),
    row(
        "same_instance",
        Primitive::Relation(Relation::SameInstance),
        "(a, b): one site, in one iteration of each loop",
    ),
    row("same_value", Primitive::Relation(Relation::SameValue), "(a, b): two stores agree wherever they overlap"),
    row("same_value_allowed", Primitive::SameValueAllowed, "(): `allow same value` is in force"),
    row("min", Primitive::Least, "(x, y): the lesser"),
    row("max", Primitive::Greatest, "(x, y): the greater"),
    row("abs", Primitive::Magnitude, "(x): the magnitude"),
    row("int8", Primitive::Wrapped(8), "(x): what a signed integer of 8 bits keeps of it"),
    row("int16", Primitive::Wrapped(16), "(x): likewise, of 16 bits"),
    row("int32", Primitive::Wrapped(32), "(x): likewise, of 32 bits"),
    row("int64", Primitive::Wrapped(64), "(x): likewise, of 64 bits"),
    row("zeroed", Primitive::Zeroed, "(buffer): the launch finds nothing but zeros in it"),
    row("elements", Primitive::Elements, "(array): how many elements it is declared with, or has by `size`"),
    row("flat", Primitive::Flat, "(array, i, j): the index of `array[i][j]`"),
];

impl NameScope<'_> {
    pub(super) fn field(&self, value: Value, name: &Name) -> Typed<Value> {
        let axis = Axis::named(&name.text).map(|axis| axis as usize);
        let reading = FIELDS.iter().find(|field| field.name == name.text).map(|field| field.meaning);
        let kind = value.kind();
        let missing = || QueryError::new(&name.span, format!("{kind} has no field `{}`", name.text));
        match (value, axis, reading) {
            (Value::Any, Some(_), _) | (Value::Any, _, Some(_)) => Ok(Value::Any),
            (Value::Tuple(mut parts), Some(axis), _) if axis < parts.len() => Ok(Value::Integer(parts.remove(axis))),
            (Value::Event(binder), _, Some(reading)) => self.read(binder, reading, name),
            (Value::Event(_) | Value::Any, ..) => {
                Err(missing().with_choices(&name.text, "fields", &FIELDS.iter().map(|it| it.name).collect_vec()))
            }
            _ => Err(missing()),
        }
    }

    fn read(&self, binder: usize, reading: Reading, name: &Name) -> Typed<Value> {
        Ok(match reading {
            Reading::One(make, field) => make(Expr::Field(binder, field)),
            Reading::Axes(field) => Value::Tuple(Axis::ALL.map(|axis| Expr::Field(binder, field(axis))).to_vec()),
            Reading::List(field, count) => Value::List(binder, field, count),
            Reading::Thread => Value::Thread(binder),
            Reading::ElementSize => match (self.subject, self.binders[binder].buffers.as_deref()) {
                (None, _) => Value::Any,
                (Some(subject), Some(&[buffer])) => {
                    Value::Integer(Expr::Integer(subject.model.interface.buffer(buffer).element_bytes().into()))
                }
                _ => return Err(QueryError::new(&name.span, "`element_size` needs a binder with `in BUFFER`")),
            },
        })
    }

    pub(super) fn subscript(&self, list: &Expression, index: &Expression) -> Typed<Value> {
        if let Some(id) = self.array_field(list, index) {
            return Ok(Value::Integer(Expr::Parameter(id)));
        }
        match self.value(list)? {
            Value::Any => self.integer(index).map(|_| Value::Any),
            buffer @ Value::Buffer(_) => match self.as_table(buffer, &list.span)? {
                Some(table) => self.element(table, self.integer(index)?, &list.span),
                None => Ok(Value::Any),
            },
            Value::List(binder, field, count) => match usize::try_from(self.constant(index)?) {
                Ok(index) if index < count => Ok(Value::Integer(Expr::Field(binder, field(index)))),
                _ => Err(QueryError::new(&index.span, format!("the index must be from 0 to {}", count - 1))),
            },
            other => Err(other.is_not("a buffer, `loops` or `texel`", &list.span)),
        }
    }

    /// `shape.size[1]` is the parameter `shape.size.1`.
    fn array_field(&self, list: &Expression, index: &Expression) -> Option<ParameterId> {
        let ExpressionKind::Path(path) = &list.kind else { return None };
        let text = format!("{}.{}", path.iter().map(|it| &it.text).join("."), self.constant(index).ok()?);
        let interface = &self.subject?.model.interface;
        let is_field = |it: &Parameter| it.name == text && matches!(it.kind, ParameterKind::Integer(_));
        interface.parameter_ids().find(|id| is_field(interface.parameter(*id)))
    }

    pub(super) fn primitive(&self, name: &Name, arguments: &[Expression]) -> Typed<Value> {
        let primitive = PRIMITIVES.iter().find(|it| it.name == name.text).ok_or_else(|| self.no_function(name))?;
        let count = match primitive.meaning {
            Primitive::SameValueAllowed => 0,
            Primitive::Flat => arguments.len(),
            Primitive::Magnitude | Primitive::Wrapped(_) | Primitive::Zeroed | Primitive::Elements => 1,
            Primitive::Relation(_) | Primitive::Least | Primitive::Greatest => 2,
            Primitive::Together => 3,
        };
        expect_arguments(name, count, arguments)?;
        let event = |index: usize| self.value(&arguments[index])?.event(&arguments[index].span);
        let related = |relation| Ok(Value::Truth(Expr::Relation(relation, event(0)?, event(1)?)));
        let integer = |index: usize| self.integer(&arguments[index]);
        match primitive.meaning {
            Primitive::Relation(relation) => related(relation),
            Primitive::Elements => self.elements(&arguments[0]),
            Primitive::Flat => self.flat(name, arguments),
            Primitive::Together => related(Relation::Together(self.named_scope(&arguments[2])?)),
            Primitive::SameValueAllowed => {
                Ok(Value::Truth(Expr::Truth(self.subject.is_some_and(|it| it.allows_same_value))))
            }
            Primitive::Zeroed => {
                self.expect_assumption(&name.span)?;
                let table = self.as_table(self.value(&arguments[0])?, &arguments[0].span)?;
                Ok(Value::Truth(table.map_or(Expr::Truth(true), Table::zeroed)))
            }
            Primitive::Wrapped(bits) => Ok(Value::Integer(Expr::binary(Operator::Wrap, integer(0)?, bits))),
            Primitive::Least => self.extreme(false, integer(0)?, integer(1)?, name),
            Primitive::Greatest => self.extreme(true, integer(0)?, integer(1)?, name),
            Primitive::Magnitude => {
                self.extreme(true, integer(0)?, Expr::binary(Operator::Sub, Expr::Integer(0), integer(0)?), name)
            }
        }
    }

    fn extreme(&self, greatest: bool, a: Expr, b: Expr, name: &Name) -> Typed<Value> {
        self.spend(Expr::nodes(&a) + Expr::nodes(&b), &name.span)?;
        let b_wins = if greatest { Expr::less(a.clone(), b.clone()) } else { Expr::less(b.clone(), a.clone()) };
        Ok(Value::Integer(Expr::choose(b_wins, b, a)))
    }

    fn named_scope(&self, argument: &Expression) -> Typed<crate::ir::Scope> {
        match self.value(argument)? {
            Value::Text(name) => operators::scope(&name, &argument.span),
            Value::Any => Ok(crate::ir::Scope::Block),
            other => Err(other.is_not("a scope in quotes, such as \"block\"", &argument.span)),
        }
    }

    fn no_function(&self, name: &Name) -> QueryError {
        let known = self.library.functions.keys().map(String::as_str).chain(PRIMITIVES.iter().map(|it| it.name));
        let error = QueryError::new(&name.span, format!("there is no function called `{}`", name.text));
        match nearest(&name.text, known) {
            _ if name.text == "sizeof" => error.with_help("write the number of bytes, such as 4 for a float"),
            Some(near) => error.with_help(format!("did you mean `{near}`?")),
            None => error.with_help("define it with `def` before it is used"),
        }
    }
}
