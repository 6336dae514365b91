//! What a mangled C++ name says about a kernel's parameters.

use super::survey::Role;
use crate::intrinsics::signature::{self, Vectors, parameter_types};
use crate::ir::Pointee;

/// The role of each parameter, where its type is a pointer or a number. `None` if the symbol is not mangled.
pub fn roles(symbol: &str) -> Option<Vec<Option<Role>>> {
    Some(parameter_types(symbol)?.iter().map(|ty| role(ty)).collect())
}

/// What the parameter at `position`, of `count`, points to.
pub fn pointee(symbol: &str, position: usize, count: usize) -> Option<Pointee> {
    signature::pointee(&declared(symbol, position, count)?, Vectors::Cuda)
}

pub fn is_unsigned(symbol: &str, position: usize, count: usize) -> bool {
    declared(symbol, position, count).is_some_and(|ty| signature::is_unsigned(&ty))
}

fn declared(symbol: &str, position: usize, count: usize) -> Option<String> {
    Some(parameter_types(symbol).filter(|types| types.len() == count)?.swap_remove(position))
}

fn role(ty: &str) -> Option<Role> {
    match ty.trim_end_matches(" restrict").trim_end_matches(" const").trim_start_matches("unsigned ") {
        "float" | "double" => Some(Role::Float),
        "int" | "long" | "long long" => Some(Role::Integer),
        other => other.ends_with(['*', '&']).then_some(Role::Pointer),
    }
}
