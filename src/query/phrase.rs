//! Small pieces of prose that answers, errors and reports share.

use itertools::Itertools;

/// `1 kernel`, `2 kernels`
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Without the trailing parts that equal `usual`, but never empty.
pub fn significant<T: PartialEq>(parts: &[T], usual: T) -> &[T] {
    &parts[..parts.iter().rposition(|part| *part != usual).map_or(1, |last| last + 1)]
}

/// `4`, `(4, 2)` or `(4, 2, 3)`
pub fn triple(parts: [u32; 3], usual: u32) -> String {
    match significant(&parts, usual) {
        [only] => only.to_string(),
        parts => format!("({})", parts.iter().join(", ")),
    }
}
