//! Triton's cache, which keeps each kernel in several forms, side by side.

use std::path::Path;

/// From the most source-like on.
const FORMS: [&str; 4] = ["ttir", "ttgir", "llir", "ptx"];

/// Whether an earlier form of the same kernel lies beside this file.
pub fn has_earlier_form(path: &Path) -> bool {
    let rank = FORMS.iter().position(|form| path.extension().is_some_and(|own| own == *form));
    FORMS[..rank.unwrap_or(0)].iter().any(|form| path.with_extension(form).is_file())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_first_form_of_each_kernel_counts() {
        let cache = tempfile::tempdir().unwrap();
        let names = ["add.ttir", "add.ttgir", "add.ptx", "add.mlir", "sum.llir", "sum.ptx", "other.ptx"];
        names.iter().for_each(|name| std::fs::write(cache.path().join(name), "").unwrap());
        let first: Vec<_> = names.into_iter().filter(|it| !super::has_earlier_form(&cache.path().join(it))).collect();
        assert_eq!(first, ["add.ttir", "add.mlir", "sum.llir", "other.ptx"]);
    }
}
