//! What `launch`, `arg`, `size`, `assume` and `allow` do to what is assumed of one kernel.

use super::Mistake;
use super::subject::{Allowance, Subject};
use super::syntax::{Constraint, Expression, Name};
use super::typing::{self, Scope};
use super::witness::parameters_read;
use crate::engine::{Class, Expr};
use crate::ir::{FloatOp, ParameterKind, mask};

pub const LAUNCH_NAMES: [&str; 4] = ["block", "grid", "warp", "max_block"];

/// Without a subject, it only checks what does not depend on the kernel.
pub fn constrain(subject: Option<&Subject>, scope: Scope, constraint: &Constraint) -> Result<Option<Subject>, Mistake> {
    let mut terms = subject.map(Subject::terms).cloned().unwrap_or_default();
    let (setting, interface) = (&mut terms.setting, subject.map(Subject::interface));
    match constraint {
        Constraint::Launch(name, value) => match name.text.as_str() {
            "block" => setting.block = Some(scope.triple(value, 1)?),
            "grid" => setting.grid = Some(scope.triple(value, 1)?),
            "warp" => setting.warp_size = Some(warp_size(&scope, value)?),
            "max_block" => setting.max_block = Some(ranged(&scope, value, 1, i32::MAX.into())? as u32),
            other => {
                let mistake = Mistake::new(&name.span, format!("a launch has no `{other}`"));
                return Err(mistake.with_choices(other, "parts of a launch", &LAUNCH_NAMES));
            }
        },
        Constraint::Argument(name, value) => {
            let Some((interface, id)) = interface.zip(scope.parameter(name)?) else {
                return scope.check_definition(&[], value).map(|()| None);
            };
            let bits = match interface.parameter(id).kind {
                ParameterKind::Integer(_) if scope.is_null_literal(value) => 0,
                ParameterKind::Buffer(buffer) if scope.is_null_literal(value) => {
                    let never_null = || Mistake::new(&name.span, format!("`{}` cannot be null", name.text));
                    interface.nullable_parameter(buffer).map(|_| 1).ok_or_else(never_null)?
                }
                kind => bits(&scope, kind, name, value)?,
            };
            replace(&mut setting.arguments, id, bits);
        }
        Constraint::Size(name, _) if subject.is_some_and(|subject| may_be_unused_pointer(subject, name)) => {}
        Constraint::Size(name, value) => {
            let buffer = scope.buffer(name)?;
            let bytes = scope.integer(value)?;
            let Some(buffer) = buffer else { return Ok(None) };
            if matches!(bytes, Expr::Integer(..0)) {
                return Err(Mistake::new(&value.span, "a size cannot be negative"));
            }
            replace(&mut setting.sizes, buffer, bytes);
        }
        Constraint::Assume(condition) => {
            setting.assumptions.push(scope.lenient().truth(condition)?);
            terms.assumed.push(condition.span.text());
        }
        Constraint::AllowSameValue => terms.allows_same_value = true,
        Constraint::AllowAliasing => setting.may_alias = true,
        Constraint::AllowExits => setting.allows_exits = true,
        Constraint::AllowRace(race) => {
            let [a, b] = race.pair.each_ref().map(|side| scope.binder(Class::Access, side));
            terms.allowances.push(Allowance { text: race.span.text(), pair: [a?, b?] });
        }
    }
    terms.last_stated = constraint.span().cloned().or(terms.last_stated);
    Ok(subject.map(|subject| Subject::new(subject.kernel.clone(), terms)))
}

/// Where the input has no pointer type, only its use tells a pointer from a 64-bit integer.
fn may_be_unused_pointer(subject: &Subject, name: &Name) -> bool {
    typing::parameter(subject.interface(), name).is_ok_and(|id| {
        subject.interface().parameter(id).kind == ParameterKind::Integer(64)
            && !parameters_read(&subject.kernel.model).contains(&id)
    })
}

fn replace<K: PartialEq, V>(entries: &mut Vec<(K, V)>, key: K, value: V) {
    entries.retain(|entry| entry.0 != key);
    entries.push((key, value));
}

fn warp_size(scope: &Scope, value: &Expression) -> Result<u32, Mistake> {
    let size = Some(ranged(scope, value, 1, 128)? as u32).filter(|size| size.is_power_of_two());
    size.ok_or_else(|| Mistake::new(&value.span, "the size of a warp is a power of two"))
}

fn ranged(scope: &Scope, value: &Expression, least: i128, most: i128) -> Result<i128, Mistake> {
    let number = Some(scope.constant(value)?).filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| Mistake::new(&value.span, format!("this must be from {least} to {most}")))
}

/// An integer may be given as signed or as unsigned, since the IR does not say which it is.
fn bits(scope: &Scope, kind: ParameterKind, name: &Name, value: &Expression) -> Result<u64, Mistake> {
    match kind {
        ParameterKind::Integer(width) => match scope.truth(value) {
            Ok(Expr::Truth(truth)) => Ok(truth.into()),
            _ => Ok(ranged(scope, value, -1 << (width - 1), mask(width).into())? as u64 & mask(width)),
        },
        ParameterKind::Float(width) => FloatOp::encode(scope.float(value)?, width)
            .ok_or_else(|| Mistake::new(&name.span, format!("a float of {width} bits cannot be given a value"))),
        ParameterKind::Buffer(_) => Err(Mistake::absent(&name.span, format!("`{}` is a buffer", name.text))
            .with_help("only a scalar takes a value; a buffer takes a size, or `null`")),
    }
}
