//! Picks kernels by name.

use itertools::Itertools;

use crate::text::phrase::choices;

pub struct Pattern<'a> {
    text: &'a str,
    /// As it was written, and without the types of its constants.
    globs: [Option<glob::Pattern>; 2],
}

/// A better fit hides every worse one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Once the types of constants are left out, as well as namespaces or template arguments.
    Untyped,
    /// Without the kernel's namespaces or template arguments.
    Loose,
    Exact,
}

impl<'a> Pattern<'a> {
    pub fn new(text: &'a str) -> Self {
        let glob = |text: String| {
            let pieces = text.replace(' ', "").chars().dedup_by(|a, b| (*a, *b) == ('*', '*')).collect::<String>();
            glob::Pattern::new(&pieces.split('*').map(glob::Pattern::escape).join("*")).ok()
        };
        Self { text, globs: [text.to_owned(), untyped(text)].map(glob) }
    }

    pub fn fit(&self, name: &str, symbol: &str) -> Option<Fit> {
        let matches = |glob: &Option<glob::Pattern>, name: &str| {
            glob.as_ref().is_some_and(|glob| glob.matches(&name.replace(' ', "")))
        };
        let [written, plain] = &self.globs;
        if symbol == self.text || matches(written, name) {
            return Some(Fit::Exact);
        }
        if shortened(name).into_iter().any(|name| matches(written, name)) {
            return Some(Fit::Loose);
        }
        let name = untyped(name);
        shortened(&name).into_iter().chain([&*name]).any(|name| matches(plain, name)).then_some(Fit::Untyped)
    }

    /// What would help where it fits none of these names.
    pub fn help<'n>(&self, names: impl Iterator<Item = &'n str>) -> String {
        choices(self.text, "kernels", &names.unique().collect_vec())
    }
}

impl std::fmt::Display for Pattern<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.text)
    }
}

/// The indices of the kernels, given by name and symbol, that a pattern picks. If there are none, what would help.
pub fn select(pattern: &str, kernels: &[(&str, &str)]) -> Result<Vec<usize>, String> {
    // A query file can name each of thousands of kernels in turn.
    let named = kernels.iter().positions(|(name, symbol)| [*name, *symbol].contains(&pattern)).collect_vec();
    if !named.is_empty() && !pattern.contains('*') {
        return Ok(named);
    }
    let pattern = Pattern::new(pattern);
    let fits = kernels.iter().map(|(name, symbol)| pattern.fit(name, symbol)).collect_vec();
    match fits.iter().max() {
        Some(best @ Some(_)) => Ok(fits.iter().positions(|fit| fit == best).collect()),
        _ => Err(pattern.help(kernels.iter().map(|(name, _)| *name))),
    }
}

/// Without template arguments, without namespaces, and without both.
fn shortened(name: &str) -> [&str; 3] {
    let plain = name.split('<').next().unwrap_or(name);
    let local = plain.rfind("::").map_or(0, |at| at + 2);
    [plain, &name[local..], &plain[local..]]
}

/// Spells `(unsigned int)256`, `256u` and `(bool)1` as a programmer would: `256` and `true`.
fn untyped(name: &str) -> String {
    let name = name.replace("(bool)1", "true").replace("(bool)0", "false");
    let mut plain = String::new();
    let mut rest = &*name;
    while let Some(letter) = rest.chars().next() {
        let starts_argument = plain.trim_end().ends_with(['<', ',']);
        let after_cast = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).map(|(_, after)| after);
        let digits = rest.len() - rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == '-').len();
        rest = match after_cast.filter(|after| after.starts_with(|it: char| it.is_ascii_digit() || it == '-')) {
            Some(after) if starts_argument => after,
            _ if starts_argument && digits > 0 => {
                plain += &rest[..digits];
                rest[digits..].trim_start_matches(['u', 'U', 'l', 'L'])
            }
            _ => {
                plain.push(letter);
                &rest[letter.len_utf8()..]
            }
        };
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::select;

    #[test]
    fn patterns_pick_exact_names_before_instances() {
        let kernels = [("scale", "a"), ("scale_rows", "b"), ("ops::scan<float, 1>", "c"), ("ops::scan<int, 2>", "d")];
        let picks = |pattern| select(pattern, &kernels).unwrap_or_default();
        assert_eq!(picks("scale"), [0]);
        assert_eq!(picks("scale*"), [0, 1]);
        assert_eq!(picks("scan"), [2, 3]);
        assert_eq!(picks("scan<int,*>"), [3]);
        assert_eq!(picks("c"), [2]);
        assert!(picks("sca").is_empty());
    }

    #[test]
    fn constants_match_without_their_types() {
        let names = ["k<(unsigned int)256>", "k<(unsigned int)2560>", "n::j<float, (mode)2, (long)-1>", "k<256>"];
        let kernels = names.map(|name| (name, ""));
        let picks = |pattern, count| select(pattern, &kernels[..count]).unwrap_or_default();
        assert_eq!(picks("k<256>", 3), [0]);
        assert_eq!(picks("k<256u>", 3), [0]);
        assert_eq!(picks("j<float, 2, -1>", 3), [2]);
        assert_eq!(picks("k<256>", 4), [3]);
        assert!(picks("k<25>", 4).is_empty());
    }
}
