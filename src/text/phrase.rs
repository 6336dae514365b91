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

/// The name that `wanted` is most likely a slip for.
pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let length = wanted.chars().count();
    let distance = |name: &str| strsim::damerau_levenshtein(&wanted.to_lowercase(), &name.to_lowercase());
    let close = |&(distance, _): &(usize, &str)| distance <= length.div_ceil(3) && distance < length;
    names.into_iter().map(|name| (distance(name), name)).filter(close).min_by_key(|it| it.0).map(|it| it.1)
}

/// "did you mean `n`? Its parameters are n, m"
pub fn choices(wanted: &str, what: &str, names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 30;
    let all = || names.iter().map(AsRef::as_ref);
    let list = match names.len() {
        0 => format!("there are no {what}"),
        count if count > SHOWN => format!("the {what} are {} and {} more", all().take(SHOWN).join(", "), count - SHOWN),
        _ => format!("the {what} are {}", all().join(", ")),
    };
    match nearest(wanted, all()) {
        Some(name) => format!("did you mean `{name}`? ({list})"),
        None => list,
    }
}
