//! What the readers of pest's parse trees have in common.

use pest::RuleType;
use pest::error::{Error, InputLocation};
use pest::iterators::Pair;

/// The children of `pair` that match `rule`.
pub fn children<'a, R: RuleType>(pair: &Pair<'a, R>, rule: R) -> impl Iterator<Item = Pair<'a, R>> + use<'a, R> {
    pair.clone().into_inner().filter(move |child| child.as_rule() == rule)
}

pub fn child<'a, R: RuleType>(pair: &Pair<'a, R>, rule: R) -> Option<Pair<'a, R>> {
    children(pair, rule).next()
}

/// The byte at which a parse failed.
pub fn offset_of<R>(error: &Error<R>) -> usize {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    offset
}
