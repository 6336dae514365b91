//! From files to the models of their kernels.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::error::Error;
use super::parallel;
use super::syntax::{self, Source};
use crate::front::{self, Compile, Entry};
use crate::ir::Interface;
use crate::model;
use crate::text::phrase::choices;
use crate::text::{ReadError, decode, read_file};
use crate::time::{Limits, Stage, timed};

/// A file to read kernels from.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// `-` is standard input.
    pub path: PathBuf,
    pub compile: Compile,
    /// It turned up in a directory or a build, so it need not hold a kernel.
    pub is_incidental: bool,
}

/// The model of one kernel.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub file: Arc<str>,
    pub model: Arc<model::Kernel>,
    /// Why there is no model but an empty one.
    pub failure: Option<String>,
}

/// The kernels that match the pattern, of which there is at least one. No other kernel is translated.
pub fn load(inputs: &[Input], pattern: Option<&str>, timeout: Option<Duration>) -> Result<Vec<Kernel>, Error> {
    let found = Error::gather(parallel::map(inputs.iter().collect(), |input| {
        let file: Arc<str> = if input.path == *"-" { "<stdin>".into() } else { input.path.to_string_lossy().into() };
        let entries = parallel::contain(|| timed(Stage::Read, || entries(input, &file)))
            .map_err(|panic| Error::about(&file, panic))??;
        Ok(entries.into_iter().map(|entry| (file.clone(), entry)).collect_vec())
    }))?;
    let mut found = found.into_iter().flatten().collect_vec();
    let files = if let [only] = inputs { only.path.display().to_string() } else { format!("{} files", inputs.len()) };
    if let Some(pattern) = pattern {
        let names = found.iter().map(|(_, entry)| (&*entry.name, &*entry.symbol)).collect_vec();
        let chosen = select(pattern, &names)
            .map_err(|help| ReadError::new(&files, format!("there is no kernel called `{pattern}`")).with_help(help))?;
        found = found.into_iter().enumerate().filter(|it| chosen.binary_search(&it.0).is_ok()).map(|it| it.1).collect();
    }
    if found.is_empty() {
        return Err(Error::about(files, "no kernel was found"));
    }
    Error::gather(parallel::map(found, |(file, entry)| translate(file, entry, timeout)))
}

fn entries(input: &Input, file: &str) -> Result<Vec<Entry>, Error> {
    let bytes = read_file(&input.path)?;
    if input.path.extension().is_some_and(|extension| extension == "rad") && holds_queries(&bytes) {
        let error = Error::about(file, "this holds queries, not kernels; use `raddle run`");
        return if input.is_incidental { Ok(Vec::new()) } else { Err(error) };
    }
    let read = if input.is_incidental { front::find } else { front::read };
    Ok(read(if input.path == *"-" { Path::new(file) } else { &input.path }, &bytes, &input.compile)?)
}

fn holds_queries(bytes: &[u8]) -> bool {
    let text = decode(bytes);
    !front::is_model(&text) && !syntax::parse(&Source::new("", text)).0.is_empty()
}

fn translate(file: Arc<str>, entry: Entry, timeout: Option<Duration>) -> Result<Kernel, Error> {
    let Entry { name, symbol, translate } = entry;
    let limits = Limits { deadline: parallel::deadline(timeout), ..Limits::default() };
    match parallel::supervise(&limits, move || timed(Stage::Read, || translate().map(model::lower))) {
        Ok(model) => Ok(Kernel { file, model: Arc::new(model?), failure: None }),
        Err(failure) => {
            let interface = Interface { name, symbol, ..Default::default() };
            let model = Arc::new(model::Kernel { interface, values: Vec::new(), body: Vec::new() });
            Ok(Kernel { file, model, failure: Some(failure) })
        }
    }
}

/// The indices of the kernels, given by name and symbol, that a pattern picks. If there are none, what would help.
///
/// A name without its template arguments or namespaces serves only where no kernel has exactly that name.
pub fn select(pattern: &str, kernels: &[(&str, &str)]) -> Result<Vec<usize>, String> {
    let tight = |text: &str| text.replace(' ', "");
    let pieces = tight(pattern).split('*').map(glob::Pattern::escape).join("*");
    let glob = glob::Pattern::new(&pieces);
    let matches = |name: &str| name == pattern || glob.as_ref().is_ok_and(|glob| glob.matches(&tight(name)));
    let exactly = |&(name, symbol): &(&str, &str)| matches(name) || symbol == pattern;
    let loosely = |&(name, _): &(&str, &str)| {
        let plain = name.split('<').next().unwrap_or(name);
        let local = plain.rfind("::").map_or(0, |at| at + 2);
        [plain, &plain[local..], &name[local..]].into_iter().any(matches)
    };
    let mut chosen = kernels.iter().positions(exactly).collect_vec();
    if chosen.is_empty() {
        chosen = kernels.iter().positions(loosely).collect();
    }
    if chosen.is_empty() {
        return Err(choices(pattern, "kernels", &kernels.iter().map(|it| it.0).unique().collect_vec()));
    }
    Ok(chosen)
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
}
