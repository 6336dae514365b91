//! What could come next. The parser knows which keywords fit, and the session knows the names.

use itertools::Itertools;

use super::{COMMANDS, Session, help};
use crate::ir::Space;
use crate::query::syntax::{self, Expected};
use crate::query::{FIELDS, LAUNCH_NAMES, PRIMITIVES};
use crate::question::quote;

pub enum Suggestions {
    Path,
    /// They replace the text from this byte on.
    Words(usize, Vec<String>),
}

/// `typed` is what lies before the cursor.
pub fn complete(typed: &str, session: &Session) -> Suggestions {
    if typed.matches('"').count() % 2 == 1 {
        return Suggestions::Path;
    }
    let previous = |text: &str| text.split_whitespace().next_back().unwrap_or_default().to_owned();
    let before_token = typed.trim_end_matches(|c: char| !c.is_whitespace());
    let (before, words) = if previous(before_token) == "kernel" {
        (before_token, session.kernels().map(crate::LoadedKernel::name).map(|name| name.replace(' ', "")).collect())
    } else {
        let before = typed.trim_end_matches(|c: char| c.is_alphanumeric() || "_.".contains(c));
        (before, candidates(before, &typed[before.len()..], &previous(before), session))
    };
    let fitting = words.into_iter().filter(|word| word.starts_with(&typed[before.len()..]));
    Suggestions::Words(before.len(), fitting.sorted().dedup().collect())
}

fn candidates(before: &str, word: &str, previous: &str, session: &Session) -> Vec<String> {
    let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect_vec();
    let values = || session.value_names().map(|name| quote(name));
    let statement = before.rsplit(['\n', ';', '{']).next().unwrap_or_default().split_whitespace().next();
    if let Some((owner, _)) = word.rsplit_once('.') {
        let has_axes = ["tid", "bid", "block", "grid"].contains(&owner.rsplit('.').next().unwrap_or(owner));
        let fields = if has_axes { vec!["x", "y", "z"] } else { FIELDS.iter().map(|field| field.name).collect() };
        let members = values().filter(|name| name.starts_with(&format!("{owner}."))).collect_vec();
        return if members.is_empty() {
            fields.iter().map(|field| format!("{owner}.{field}")).collect()
        } else {
            members
        };
    }
    let Expected { mut keywords, name, value } = syntax::expected_after(before);
    match statement {
        None => keywords.extend(owned(&COMMANDS)),
        Some("help") => return help::topics(session),
        Some("check") => return session.property_names().map(str::to_owned).collect(),
        Some("launch") if name && !value => return owned(&LAUNCH_NAMES),
        _ => {}
    }
    if previous == "in" && name {
        keywords.extend(Space::ALL.map(|space| space.name().to_owned()));
    }
    if value {
        let functions = session.definitions().map(|(name, _)| name).chain(PRIMITIVES.iter().map(|it| it.name));
        keywords.extend(functions.chain(["block", "grid", "warp_size"]).map(str::to_owned));
    }
    if name || value {
        keywords.extend(values());
    }
    keywords
}
