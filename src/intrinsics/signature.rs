//! What the names of types say about a kernel's parameters: those in a mangled name, and those that OpenCL lists.

use crate::ir::{ElementKind, Pointee};

/// The names of a type, without `unsigned`, and its size.
const NUMBERS: &[(&str, u64, ElementKind)] = &[
    ("char", 1, ElementKind::SIGNED),
    ("bool uchar", 1, ElementKind::UNSIGNED),
    ("short", 2, ElementKind::SIGNED),
    ("ushort", 2, ElementKind::UNSIGNED),
    ("int", 4, ElementKind::SIGNED),
    ("uint", 4, ElementKind::UNSIGNED),
    ("long longlong", 8, ElementKind::SIGNED),
    ("ulong ulonglong", 8, ElementKind::UNSIGNED),
    ("half __half _Float16", 2, ElementKind::Float),
    ("__nv_bfloat16 __hip_bfloat16", 2, ElementKind::Composite),
    ("__half2 __nv_bfloat162", 4, ElementKind::Composite),
    ("float", 4, ElementKind::Float),
    ("double", 8, ElementKind::Float),
];

/// How a language lays out its vectors.
#[derive(Clone, Copy, PartialEq)]
pub enum Vectors {
    /// Structs: three lanes have no padding, and none is aligned to more than 16 bytes.
    Cuda,
    /// Three lanes take the room of four, and each is aligned to its size.
    OpenCl,
}

/// The type of each parameter, as C++ writes it. `None` if the symbol is not mangled.
pub fn parameter_types(symbol: &str) -> Option<Vec<String>> {
    let demangled = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"))?.demangle().ok()?;
    let list = demangled.strip_suffix(')')?;
    let mut types = Vec::new();
    let mut depth = 0;
    let mut end = list.len();
    for (position, c) in list.char_indices().rev() {
        if depth == 0 && matches!(c, ',' | '(') {
            types.insert(0, list[position + 1..end].trim().to_owned());
            end = position;
        }
        match c {
            '(' if depth == 0 => return Some(types),
            ')' | '>' | '}' => depth += 1,
            '(' | '<' | '{' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Of the name of an integer type.
pub fn is_unsigned(ty: &str) -> bool {
    ty.split(' ').any(|word| ["unsigned", "uchar", "ushort", "uint", "ulong"].contains(&word))
}

/// What a type such as `float4 const*` points to, if that is a number, a vector or another pointer.
pub fn pointee(pointer: &str, vectors: Vectors) -> Option<Pointee> {
    let (target, _) = pointer.rsplit_once(['*', '&'])?;
    if target.contains('*') && !target.contains(['(', '<']) {
        return (vectors == Vectors::Cuda).then(|| Pointee::new(8, ElementKind::UNSIGNED, 8));
    }
    let (target, extended) = target.split_once("__attribute__((ext_vector_type(").unwrap_or((target, ""));
    let name: String =
        target.split(' ').filter(|it| !["const", "volatile", "signed", "unsigned"].contains(it)).collect();
    let number = |name: &str| NUMBERS.iter().find(|row| row.0.split(' ').any(|it| it == name));
    let stem = if number(&name).is_some() { &name } else { name.trim_end_matches(|c: char| c.is_ascii_digit()) };
    let &(_, bytes, kind) = number(stem)?;
    let digits = if extended.is_empty() { &name[stem.len()..] } else { extended.trim_end_matches([')', ' ']) };
    let lanes = if digits.is_empty() { 1 } else { u64::from(digits.parse::<u8>().ok()?) };
    let kind = match kind {
        ElementKind::Integer(_) if lanes > 1 => ElementKind::Composite,
        ElementKind::Integer(_) if is_unsigned(target) => ElementKind::UNSIGNED,
        other => other,
    };
    Some(match (vectors, lanes) {
        (Vectors::Cuda, 3) => Pointee::new(3 * bytes, kind, bytes),
        (Vectors::Cuda, 1 | 2 | 4) => Pointee::new(lanes * bytes, kind, (lanes * bytes).min(16)),
        (Vectors::OpenCl, 1..=4 | 8 | 16) => {
            let size = lanes.next_power_of_two() * bytes;
            Pointee::new(size, kind, size)
        }
        _ => return None,
    })
}
