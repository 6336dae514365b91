//! Lets a `__shared__` variable have a type with a constructor, as `cuda::barrier` has.
//!
//! nvcc warns of it and runs no constructor, while clang refuses it. The declaration is rewritten to one of raw storage
//! under the same name, and a macro makes the name mean the object in that storage until the end of its scope. Where
//! the macro meets another thing of that name, the result does not compile.

use std::ops::Range;

use itertools::Itertools;

use super::syntax::{Kind, Syntax};
use crate::front::source::diagnostics::Diagnostic;

pub fn is_constructed(error: &Diagnostic) -> bool {
    error.message == "initialization is not supported for __shared__ variables"
}

/// For the variable whose name is the token `at`: the tokens to replace, each stretch with its new text.
///
/// `None` if the declaration has an initialiser, which nvcc refuses too.
pub fn rewrite(syntax: &Syntax<'_>, at: usize) -> Option<Vec<(Range<usize>, String)>> {
    let construct = syntax.context(at).constructs.pop()?;
    let tokens = construct.tokens;
    let outermost = syntax.outermost(tokens.clone()).collect_vec();
    let is_plain = outermost.iter().all(|&index| !["=", "{", "extern"].contains(&syntax.text(index)));
    if !is_plain || !outermost.iter().any(|&index| syntax.text(index) == "__shared__") {
        return None;
    }
    let names = declared_names(syntax, tokens.clone());
    if !names.contains(&at) {
        return None;
    }
    let is_storage = |index: usize| ["__shared__", "__device__", "static"].contains(&syntax.text(index));
    let members = syntax.spelling(tokens.clone().filter(|&index| !is_storage(index)));
    let layout = format!("__raddle_layout_{}", syntax.text(names[0]));
    let names = names.into_iter().map(|index| syntax.text(index)).collect_vec();
    let variables = names.iter().map(|name| {
        let variable = format!("alignas({layout}) __shared__ __raddle_storage<decltype({layout}::{name})> {name};");
        format!("{variable}\n#define {name} {name}.__raddle_object\n")
    });
    let mut edits = vec![(tokens, format!("struct {layout} {{ {members} }};\n{}", variables.format("")))];
    if construct.kind == Kind::Statement {
        let end = syntax.end_of_scope(at)?;
        edits.push((end..end + 1, names.iter().map(|name| format!("#undef {name}\n")).join("") + "}"));
    }
    Some(edits)
}

/// The words that a `,`, a `;` or a `[` follows, outside template arguments.
fn declared_names(syntax: &Syntax<'_>, tokens: Range<usize>) -> Vec<usize> {
    let mut names = Vec::new();
    let mut after_arguments = 0;
    for index in syntax.outermost(tokens) {
        if index >= after_arguments && syntax.text(index) == "<" {
            after_arguments = syntax.after_angles(index).unwrap_or(index);
        }
        let is_name = syntax.tokens[index].is_word() && [",", ";", "["].contains(&syntax.text(index + 1));
        names.extend((index >= after_arguments && is_name).then_some(index));
    }
    names
}
