//! Reads what clang writes to standard error: where it looks for headers, and its errors.

use std::path::PathBuf;

use itertools::Itertools;

/// As `#line` directives have it. Columns count bytes, from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

/// One error, with its notes.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// An error of the driver has none.
    pub position: Option<Position>,
    pub message: String,
    /// Where the templates that it is in were instantiated, innermost first, each with the note that says so.
    pub instantiations: Vec<(Position, String)>,
    /// All of it, as clang printed it.
    pub text: String,
}

const END_OF_SEARCH_PATH: &str = "End of search list.\n";

impl Diagnostic {
    /// The header that was not found.
    pub fn missing_header(&self) -> Option<&str> {
        self.message.strip_prefix('\'')?.split_once("' file not found").map(|(name, _)| name)
    }

    /// The names that stand in quotes in the message.
    pub fn quoted(&self) -> impl Iterator<Item = &str> {
        self.message.split('\'').skip(1).step_by(2)
    }
}

/// What `-v` lists, with the directories that do not exist yet.
pub fn search_path(output: &str) -> Vec<PathBuf> {
    let lines = output.split_once(END_OF_SEARCH_PATH).map_or("", |(preamble, _)| preamble).lines();
    let missing =
        lines.clone().filter_map(|it| it.strip_prefix("ignoring nonexistent directory \"")?.strip_suffix('"'));
    let listed = lines.skip_while(|line| !line.starts_with("#include")).filter_map(|line| line.strip_prefix(' '));
    listed.chain(missing).map(PathBuf::from).collect()
}

pub fn errors(output: &str) -> Vec<Diagnostic> {
    let output = output.split_once(END_OF_SEARCH_PATH).map_or(output, |(_, rest)| rest);
    let mut errors: Vec<Diagnostic> = Vec::new();
    let mut includers = String::new();
    for line in output.lines().filter(|line| !line.contains(" generated") || line.starts_with(' ')) {
        if line.starts_with("In file included from") {
            includers += &format!("{line}\n");
            continue;
        }
        if let Some((position, message)) = labelled(line, "fatal error: ").or_else(|| labelled(line, "error: ")) {
            errors.push(Diagnostic { position, message, instantiations: Vec::new(), text: String::new() });
        }
        let Some(error) = errors.last_mut() else { continue };
        error.text += &format!("{}{line}\n", std::mem::take(&mut includers));
        if let Some((Some(position), note)) = labelled(line, "note: ")
            && note.contains("instantiation of")
        {
            error.instantiations.push((position, note));
        }
    }
    errors.retain(|error| !error.message.starts_with("too many errors"));
    errors
}

/// Of `file:line:column: label: message`. A line of quoted source begins with a space.
fn labelled(line: &str, label: &str) -> Option<(Option<Position>, String)> {
    let (place, message) = line.split_once(label).filter(|_| !line.starts_with(' '))?;
    let position = || {
        let (column, line, file) = place.strip_suffix(": ")?.rsplitn(3, ':').collect_tuple()?;
        Some(Position { file: file.to_owned(), line: line.parse().ok()?, column: column.parse().ok()? })
    };
    let is_label = place.is_empty() || place.ends_with(": ") && !place.contains(": note: ");
    is_label.then(|| (position(), message.to_owned()))
}
