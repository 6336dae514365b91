//! Words the chain of calls that leads to a place in a helper.

use indexmap::IndexMap;
use itertools::Itertools;

use super::fault;
use crate::ir::{CallFrame, Location};
use crate::session::Witness;

/// A sentence for each chain in the witness: `thread 0 is in put at k.cu:1, called from k.cu:4`.
pub fn sentences(witness: &Witness) -> Vec<String> {
    let mut subjects = IndexMap::<String, Vec<String>>::new();
    for mark in fault::marks(witness).iter().filter(|mark| mark.location.stack.is_some()) {
        let subject = mark.event.map_or_else(|| "the cause".to_owned(), |event| witness.actor(event));
        subjects.entry(chain(mark.location)).or_default().push(subject);
    }
    let sentence = |(chain, subjects): (String, Vec<String>)| {
        let verb = if subjects.iter().all_equal() { "is" } else { "are" };
        format!("{} {verb} {chain}", subjects.iter().unique().join(" and "))
    };
    subjects.into_iter().map(sentence).collect()
}

/// `in put at k.cu:1, called from outer at k.cu:2, called from k.cu:4`
fn chain(location: &Location) -> String {
    let mut frames = location.frames();
    let Some(innermost) = frames.next() else { return String::new() };
    let word = if innermost.function.is_some() { "in" } else { "at" };
    format!("{word} {}{}", spelt(innermost), frames.map(|frame| format!(", called from {}", spelt(frame))).join(""))
}

/// What follows `k.cu:1` to say how it was reached: `, called from k.cu:4`.
pub fn callers(location: &Location) -> String {
    let is_shown = |frame: &&CallFrame| (&frame.place.file, frame.place.line) == (&location.file, location.line);
    let outer = location.frames().skip_while(|frame| !is_shown(frame)).skip(1);
    outer.map(|frame| format!(", called from {}", frame.place)).join("")
}

fn spelt(CallFrame { place, function, .. }: &CallFrame) -> String {
    function.as_ref().map_or_else(|| place.to_string(), |function| format!("{function} at {place}"))
}
