//! What `launch`, `arg`, `size`, `assume`, `contents`, `alias` and `allow` do to what is assumed of one kernel.

use std::sync::Arc;

use itertools::Itertools;

use super::configured::{Allowance, Assumptions, ConfiguredKernel};
use super::contents::read_contents;
use crate::analysis::parameters_read;
use crate::ir::{Buffer, BufferId, FloatOp, Interface, ParameterKind, Space, mask};
use crate::launch::{Alias, GivenContents};
use crate::query::syntax::{Constraint, Expression, Name};
use crate::query::typing::{self, NameScope};
use crate::query::{LAUNCH_NAMES, QueryError};
use crate::question::{Class, Expr, Fact};

/// Without a kernel, it only checks what does not depend on the kernel.
pub fn constrain(
    kernel: Option<&ConfiguredKernel>,
    scope: NameScope,
    constraint: &Constraint,
) -> Result<Option<ConfiguredKernel>, QueryError> {
    let mut assumptions = kernel.map(ConfiguredKernel::assumptions).cloned().unwrap_or_default();
    let launch = &mut assumptions.launch;
    let interface = kernel.map(ConfiguredKernel::interface);
    match constraint {
        Constraint::Launch(name, value) => match name.text.as_str() {
            "block" => launch.block = Some(scope.triple(value, 1)?),
            "grid" => launch.grid = Some(scope.triple(value, 1)?),
            "cluster" => launch.cluster = Some(scope.triple(value, 1)?),
            "warp" => launch.warp_size = Some(warp_size(&scope, value)?),
            "max_block" => launch.max_block = Some(ranged(&scope, value, 1, i32::MAX.into())? as u32),
            other => {
                let error = QueryError::new(&name.span, format!("a launch has no `{other}`"));
                return Err(error.with_choices(other, "parts of a launch", &LAUNCH_NAMES));
            }
        },
        Constraint::Argument(name, value) => {
            let Some((interface, id)) = interface.zip(scope.parameter(name)?) else {
                return scope.check_definition(&[], value).map(|()| None);
            };
            let bits = match interface.parameter(id).kind {
                ParameterKind::Integer(_) if scope.is_null_literal(value) => 0,
                ParameterKind::Buffer(buffer) if scope.is_null_literal(value) => {
                    let never_null = || QueryError::new(&name.span, format!("`{}` cannot be null", name.text));
                    interface.nullable_parameter(buffer).map(|_| 1).ok_or_else(never_null)?
                }
                kind => bits(&scope, kind, name, value)?,
            };
            replace(&mut launch.arguments, id, bits);
        }
        Constraint::Size(name, _) if kernel.is_some_and(|kernel| may_be_unused_pointer(kernel, name)) => {}
        Constraint::Size(name, value) => {
            let buffer = scope.buffer(name)?;
            let bytes = scope.integer(value)?;
            let Some(buffer) = buffer else { return Ok(None) };
            if matches!(bytes, Expr::Integer(..0)) {
                return Err(QueryError::new(&value.span, "a size cannot be negative"));
            }
            replace(&mut launch.sizes, buffer, bytes);
        }
        Constraint::Assume(condition) => {
            let typed = scope.lenient().truth(condition)?;
            if Fact::prenex(&typed).is_none() {
                let error =
                    QueryError::new(&condition.span, "an `all` cannot be denied here, or be a premise or a number");
                return Err(error.with_help("state what holds of each element, with conditions inside the `all`"));
            }
            launch.conditions.push(typed);
            assumptions.assumed.push(condition.span.text());
        }
        Constraint::Contents(name, file) => {
            let Some(table) = scope.table(name)? else { return Ok(None) };
            let path = file.path();
            let bytes = read_contents(&path, table, &name.text)
                .map_err(|problem| QueryError::new(&file.span, format!("{} {problem}", path.display())))?;
            launch.contents.retain(|contents| contents.table != table);
            launch.contents.push(Arc::new(GivenContents::new(table, bytes)));
            replace(&mut assumptions.files, table.buffer, file.text.clone());
        }
        Constraint::Alias(name, start) => {
            let Some(alias) = alias(&scope, interface, name, start)? else { return Ok(None) };
            launch.aliases.retain(|old| old.buffer != alias.buffer);
            if launch.followed(alias.target).target == alias.buffer {
                return Err(QueryError::new(&start.span, format!("this would put `{}` inside itself", name.text)));
            }
            launch.aliases.push(alias);
        }
        Constraint::FromHost => unreachable!("it changes the list of kernels, so the planner sees to it"),
        Constraint::AllowSameValue => assumptions.allows_same_value = true,
        Constraint::AllowAliasing => launch.may_alias = true,
        Constraint::AllowExits => launch.allows_exits = true,
        Constraint::AllowRace(race) => {
            let [a, b] = race.pair.each_ref().map(|side| scope.binder(Class::Access, side));
            assumptions.allowances.push(Allowance { text: race.span.text(), pair: [a?, b?] });
        }
    }
    if let Some((interface, span)) = interface.zip(constraint.span()) {
        check_tables(&assumptions, interface).map_err(|problem| QueryError::new(span, problem))?;
    }
    assumptions.last_stated = constraint.span().cloned().or(assumptions.last_stated);
    Ok(kernel.map(|kernel| kernel.with(|old| *old = assumptions)))
}

/// `None` without a kernel.
fn alias(
    scope: &NameScope,
    interface: Option<&Interface>,
    name: &Name,
    start: &Expression,
) -> Result<Option<Alias>, QueryError> {
    let (target, offset) = scope.place(start)?;
    let Some(((interface, buffer), target)) = interface.zip(scope.buffer(name)?).zip(target) else { return Ok(None) };
    for (id, span) in [(buffer, &name.span), (target, &start.span)] {
        let Buffer { name, space, contents, .. } = interface.buffer(id);
        if !matches!(space, Space::Global | Space::Constant) || contents.is_some() {
            return Err(QueryError::new(span, format!("`{name}` is no memory that the host can point to")));
        }
    }
    if !offset.table_reads().is_empty() {
        return Err(QueryError::new(&start.span, "the offset of an alias cannot depend on memory"));
    }
    Ok(Some(Alias { buffer, target, offset }))
}

/// What no single statement shows, in whichever order they come.
fn check_tables(Assumptions { launch, files, .. }: &Assumptions, interface: &Interface) -> Result<(), String> {
    let name = |buffer: BufferId| &interface.buffer(buffer).name;
    let tables = launch.tables().into_iter().map(|table| launch.followed(table.buffer));
    if let Some((a, b)) = tables.tuple_combinations().find(|(a, b)| a.target == b.target) {
        let [a, b] = [a.buffer, b.buffer].map(name);
        return Err(format!("`{a}` and `{b}` are one piece of memory, so state its facts of just one of them"));
    }
    for contents in &launch.contents {
        let buffer = contents.table.buffer;
        let stated = launch.sizes.iter().find(|(sized, _)| *sized == buffer).map(|(_, bytes)| bytes.clone());
        let size = stated.or(interface.buffer(buffer).size.map(|bytes| i128::from(bytes).into()));
        let given = contents.length() * i128::from(contents.table.bytes);
        if let (Some(Expr::Integer(size)), Some((_, file))) = (size, files.iter().find(|(it, _)| *it == buffer))
            && size > given
        {
            return Err(format!("{file} is too short: it gives {given} bytes, and `{}` has {size}", name(buffer)));
        }
    }
    Ok(())
}

/// Where the input has no pointer type, only its use tells a pointer from a 64-bit integer.
fn may_be_unused_pointer(kernel: &ConfiguredKernel, name: &Name) -> bool {
    typing::parameter(kernel.interface(), name).is_ok_and(|id| {
        kernel.interface().parameter(id).kind == ParameterKind::Integer(64)
            && !parameters_read(&kernel.loaded.model).contains(&id)
    })
}

fn replace<K: PartialEq, V>(entries: &mut Vec<(K, V)>, key: K, value: V) {
    entries.retain(|entry| entry.0 != key);
    entries.push((key, value));
}

fn warp_size(scope: &NameScope, value: &Expression) -> Result<u32, QueryError> {
    let size = Some(ranged(scope, value, 1, 128)? as u32).filter(|size| size.is_power_of_two());
    size.ok_or_else(|| QueryError::new(&value.span, "the size of a warp is a power of two"))
}

fn ranged(scope: &NameScope, value: &Expression, least: i128, most: i128) -> Result<i128, QueryError> {
    let number = Some(scope.constant(value)?).filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| QueryError::new(&value.span, format!("this must be from {least} to {most}")))
}

/// An integer may be given as signed or as unsigned, since the IR does not say which it is.
fn bits(scope: &NameScope, kind: ParameterKind, name: &Name, value: &Expression) -> Result<u64, QueryError> {
    match kind {
        ParameterKind::Integer(width) => match scope.truth(value) {
            Ok(Expr::Truth(truth)) => Ok(truth.into()),
            _ => Ok(ranged(scope, value, -1 << (width - 1), mask(width).into())? as u64 & mask(width)),
        },
        ParameterKind::Float(width) => FloatOp::encode(scope.float(value)?, width)
            .ok_or_else(|| QueryError::new(&name.span, format!("a float of {width} bits cannot be given a value"))),
        ParameterKind::Buffer(_) => Err(QueryError::absent(&name.span, format!("`{}` is a buffer", name.text))
            .with_help("only a scalar takes a value; a buffer takes a size, or `null`")),
    }
}
