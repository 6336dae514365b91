//! What a mangled C++ name says about a kernel's parameters.

use super::survey::Role;

/// The role of each parameter, where its type is a pointer or a number. `None` if the symbol is not mangled.
pub fn roles(symbol: &str) -> Option<Vec<Option<Role>>> {
    let demangled = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"))?.demangle().ok()?;
    let list = demangled.strip_suffix(')')?;
    let (mut roles, mut depth, mut end) = (Vec::new(), 0, list.len());
    for (position, c) in list.char_indices().rev() {
        if depth == 0 && matches!(c, ',' | '(') {
            roles.insert(0, role(list[position + 1..end].trim()));
            end = position;
        }
        match c {
            '(' if depth == 0 => return Some(roles),
            ')' | '>' | '}' => depth += 1,
            '(' | '<' | '{' => depth -= 1,
            _ => {}
        }
    }
    None
}

fn role(ty: &str) -> Option<Role> {
    match ty.trim_end_matches(" restrict").trim_end_matches(" const").trim_start_matches("unsigned ") {
        "float" | "double" => Some(Role::Float),
        "int" | "long" | "long long" => Some(Role::Integer),
        other => other.ends_with(['*', '&']).then_some(Role::Pointer),
    }
}
