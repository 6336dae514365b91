//! MLIR text in any dialect, and Triton's own IR. Start at [`read`].
//!
//! `syntax` reads the custom and the generic form into one tree, `kernels` finds the kernels in it, and `lower`
//! walks each of them. What an operation means is a row in the file of its dialect, under `dialect`.

mod cache;
mod dialect;
#[cfg(test)]
mod fuzz;
mod host;
mod kernels;
mod lower;
mod syntax;

use std::sync::Arc;

pub use cache::has_earlier_form;
pub use dialect::supported;
pub use host::read_host;

use super::Entry;
use crate::text::ReadError;

/// Whether some line starts as only MLIR's do: with a container or a function of some dialect.
pub fn recognises(text: &str) -> bool {
    let opens = |line: &str| {
        let line = line.trim_start().trim_start_matches('"');
        let (name, rest) = line.split_at(line.find([' ', '\t', '"', '{']).unwrap_or(line.len()));
        let is_qualified = name.split_once('.').is_some_and(|(dialect, mnemonic)| {
            dialect.bytes().all(|byte| byte.is_ascii_lowercase()) && matches!(mnemonic, "func" | "module")
        });
        let rest = rest.trim_start();
        // A line of C++ may start `parameters.func = kernel`.
        let is_operand = rest.starts_with(|it: char| it.is_ascii_punctuation() && !"{@\"".contains(it));
        is_qualified && !is_operand
            || name == "module" && ["{", "@", "attributes"].iter().any(|it| rest.starts_with(it))
    };
    text.lines().any(opens)
}

pub fn read(file: &str, text: String) -> Result<Vec<Entry>, ReadError> {
    // Space 7 is a cluster's shared memory to NVIDIA and a fat pointer to AMD, and a type alone does not say whose it is.
    let text = if text.contains("nvvm.") { text.replace("ptr<7>", "ptr<3>") } else { text };
    let file = Arc::new(syntax::parse(file, &text)?);
    let entry = |kernel: kernels::Kernel| {
        let file = file.clone();
        let name = kernel.name.clone();
        let symbol = kernel.symbol.clone();
        Entry::new(name, symbol, move || Ok(lower::translate(&file, &kernel)))
    };
    Ok(kernels::find(&file).into_iter().map(entry).collect())
}
