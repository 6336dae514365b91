//! What all tables of meanings have in common: their rows, and how a name finds its row.

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// `L` is the type of the function that emits the meaning.
pub struct Row<L> {
    /// Separated by white space. A `*` stands for any text.
    names: &'static str,
    /// A few words for the manual.
    pub meaning: &'static str,
    pub lower: L,
}

pub const fn row<L>(names: &'static str, meaning: &'static str, lower: L) -> Row<L> {
    Row { names, meaning, lower }
}

impl<L> Row<L> {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<L> {
        self.names.split_ascii_whitespace()
    }

    /// Its names, each after `prefix`, and its meaning.
    pub fn listed(&self, prefix: &str) -> (String, String) {
        (self.names().map(|name| format!("{prefix}{name}")).join(", "), self.meaning.to_owned())
    }
}

/// An exact name wins over a pattern with a `*`, and an earlier pattern over a later one.
pub struct Names<T> {
    exact: FxHashMap<&'static str, T>,
    patterns: Vec<((&'static str, &'static str), T)>,
}

impl<T> Names<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        let matches = |(start, end): (&str, &str)| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
        let by_pattern = || self.patterns.iter().find(|(pattern, _)| matches(*pattern)).map(|(_, found)| found);
        self.exact.get(name).or_else(by_pattern)
    }
}

impl<T> FromIterator<(&'static str, T)> for Names<T> {
    fn from_iter<I: IntoIterator<Item = (&'static str, T)>>(entries: I) -> Self {
        let mut names = Self { exact: FxHashMap::default(), patterns: Vec::new() };
        for (name, entry) in entries {
            match name.split_once('*') {
                Some(pattern) => names.patterns.push((pattern, entry)),
                None => drop(names.exact.insert(name, entry)),
            }
        }
        names
    }
}
