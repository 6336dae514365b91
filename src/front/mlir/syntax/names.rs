//! Looks things up by the name of an operation.

use rustc_hash::FxHashMap;

/// A key that ends in `*` is a prefix, which an exact key overrules.
pub struct Names<T> {
    exact: FxHashMap<String, T>,
    prefixes: Vec<(String, T)>,
}

impl<T> Names<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        let by_prefix = || self.prefixes.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, found)| found);
        self.exact.get(name).or_else(by_prefix)
    }
}

impl<T> FromIterator<(String, T)> for Names<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(rows: I) -> Self {
        let mut names = Self { exact: FxHashMap::default(), prefixes: Vec::new() };
        for (name, row) in rows {
            match name.strip_suffix('*') {
                Some(prefix) => names.prefixes.push((prefix.to_owned(), row)),
                None => drop(names.exact.insert(name, row)),
            }
        }
        names
    }
}
