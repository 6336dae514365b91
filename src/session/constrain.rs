//! What `launch`, `arg`, `size`, `assume` and `allow` do to what is assumed of one kernel.

use super::configured::{Allowance, ConfiguredKernel};
use crate::analysis::parameters_read;
use crate::ir::{FloatOp, ParameterKind, mask};
use crate::query::syntax::{Constraint, Expression, Name};
use crate::query::typing::{self, NameScope};
use crate::query::{LAUNCH_NAMES, QueryError};
use crate::question::{Class, Expr};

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
            launch.conditions.push(scope.lenient().truth(condition)?);
            assumptions.assumed.push(condition.span.text());
        }
        Constraint::AllowSameValue => assumptions.allows_same_value = true,
        Constraint::AllowAliasing => launch.may_alias = true,
        Constraint::AllowExits => launch.allows_exits = true,
        Constraint::AllowRace(race) => {
            let [a, b] = race.pair.each_ref().map(|side| scope.binder(Class::Access, side));
            assumptions.allowances.push(Allowance { text: race.span.text(), pair: [a?, b?] });
        }
    }
    assumptions.last_stated = constraint.span().cloned().or(assumptions.last_stated);
    Ok(kernel.map(|kernel| kernel.with(|old| *old = assumptions)))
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
