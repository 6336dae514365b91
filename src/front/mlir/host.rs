//! Finds the functions from which a file launches its outlined kernels.

use std::sync::Arc;

use super::kernels::{self, Kernel};
use super::lower::{self, launched_by, place_of};
use super::syntax::{self, File};
use crate::front::host::{HostFunction, HostModule, scoped_name};
use crate::text::ReadError;

pub fn read_host(name: &str, text: &str, entries: &[String]) -> Result<HostModule, ReadError> {
    let file = Arc::new(syntax::parse(name, text)?);
    let functions = kernels::functions(&file);
    if let Some(entry) = entries.iter().find(|entry| functions.iter().all(|it| it.symbol != **entry)) {
        return Err(ReadError::new(name, format!("the host's code defines no function called `{entry}`")));
    }
    let starts_at_main = entries.is_empty() && functions.iter().any(|it| it.symbol == "main");
    let is_start = |function: &Kernel| match entries {
        [] if is_taken(&file, &function.symbol) => true,
        [] if starts_at_main => function.symbol == "main",
        [] => !kernels::is_private(function.site(&file).kernel()),
        _ => entries.contains(&function.symbol),
    };
    let starts = functions.into_iter().filter(is_start).map(|function| {
        let launched = launched_by(&file, function.site(&file).kernel());
        let kernels = launched.into_iter().map(|it| place_of(&file, it)).collect();
        let name = function.name.clone();
        let file = file.clone();
        HostFunction { name, kernels, translate: Box::new(move || Ok(lower::translate_launcher(&file, &function))) }
    });
    let inline = kernels::find(&file).into_iter().filter(|it| !kernels::is_function(it.site(&file).kernel()));
    let inline = inline.map(|it| scoped_name(&it.symbol, &lower::location(&file, &it)));
    Ok(HostModule {
        functions: starts.collect(),
        starts_at_main,
        inline: inline.collect(),
        has_scopes: true,
        ..HostModule::default()
    })
}

/// Whether anything but a call or the function itself names it.
fn is_taken(file: &File, function: &str) -> bool {
    let mut is_taken = false;
    for top in &file.operations {
        top.walk(&mut |operation| {
            let mut names = operation.attributes.iter().filter(|(key, _)| !["callee", "sym_name"].contains(&&**key));
            // An operation whose syntax is guessed at may hide the name.
            is_taken |= operation.is_among("func.constant llvm.mlir.addressof") && operation.is_guessed;
            is_taken |= names.any(|(_, value)| value.word() == Some(function));
        });
    }
    is_taken
}
