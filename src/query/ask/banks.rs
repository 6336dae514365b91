//! How many ways the banks of shared memory conflict, at worst.
//!
//! A replayed block gives a count that does occur. For the bound: lanes that conflict are at least `closest` and at
//! most `widest` apart, so at most `widest / closest + 1` of them conflict with each other. The same goes for words.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Answer, Asked, Asker};
use crate::engine::{self, Binder, Expr, Field, Operator, Question};
use crate::ir::Space;
use crate::query::{Event, Gist, Witness, typing};

/// As `bank` and `turn` in `queries/std.rad` have them.
const BANKS: i64 = 32;
const WORD_BYTES: i64 = 4;

impl Asker<'_> {
    pub(super) fn banks(&self, binder: Binder) -> Asked<Answer> {
        let difference = |field| Expr::binary(Operator::Sub, Expr::Field(1, field), Expr::Field(0, field));
        let conflict = Question { binders: vec![binder.clone(); 2], ..self.subject.bank_conflict() };
        let positive = typing::less(Expr::Integer(0), difference(Field::Lane));
        let upwards = Question { condition: conflict.condition.clone().and(positive), ..conflict.clone() };
        let Some(widest) = self.maximise(&upwards, difference(Field::Lane))? else {
            let answer = Answer::new(Gist::Exact, "no two lanes ever want different words of one bank");
            return Ok(Answer { value: Some(1), bound: Some(1), ..answer });
        };
        let bound_of = |question, objective| self.maximise(question, objective).ok()??.bound;
        let closest = bound_of(&upwards, Expr::binary(Operator::Sub, Expr::Integer(0), difference(Field::Lane)));
        let by_lanes = widest.bound.map(|widest| widest / closest.map_or(1, |negated| (-negated).max(1)) + 1);
        let seen = widest.seen.as_ref().map(|(_, witness)| self.ways_in_run(witness, &binder).max(2) as i128);
        let row = i128::from(BANKS * WORD_BYTES);
        let by_words =
            || Some((bound_of(&conflict, difference(Field::Offset))? + i128::from(WORD_BYTES) - 1) / row + 1);
        let bound = if by_lanes == seen { by_lanes } else { by_lanes.into_iter().chain(by_words()).min() };
        let (gist, sentence) = match (seen, bound) {
            (Some(seen), Some(bound)) if seen == bound => (Gist::Exact, format!("banks conflict {seen} ways at worst")),
            (Some(seen), Some(bound)) => (Gist::Bounded, format!("banks conflict {seen} ways, and at most {bound}")),
            (Some(seen), None) => (Gist::Bounded, format!("banks conflict at least {seen} ways")),
            (None, Some(bound)) => {
                (Gist::Bounded, format!("banks conflict at most {bound} ways, but no run was found"))
            }
            (None, None) => (Gist::Unknown, "neither a conflict nor a bound was found".to_owned()),
        };
        Ok(Answer {
            value: seen,
            bound,
            ..Answer::new(gist, sentence).shown_by(self.named(widest.seen.map(|it| it.1)))
        })
    }

    fn ways_in_run(&self, witness: &engine::Witness, binder: &Binder) -> usize {
        let launch = witness.launch.clone();
        let pinned = self.about(self.subject.with(|terms| {
            let setting = &mut terms.setting;
            (setting.block, setting.grid, setting.arguments) =
                (Some(launch.block), Some(launch.grid), launch.arguments);
            setting.arguments.extend(launch.nulls.into_iter().map(|pointer| (pointer, 1)));
        }));
        let picked = |event: &engine::Occurrence| {
            let buffer = event.memory.as_ref().and_then(|memory| memory.buffer);
            event.memory.is_some() && pinned.picks(binder, event.site, buffer)
        };
        let Ok(run) = pinned.run(witness.events[0].bid, picked) else { return 0 };
        bank_loads(&run, &run.events, self.warp_size()).into_values().max().unwrap_or(0)
    }
}

/// For each bank, the most different words that one turn of one warp wants of it.
pub fn bank_loads<'a>(
    run: &Witness,
    events: impl IntoIterator<Item = &'a Event>,
    warp_size: u32,
) -> BTreeMap<i64, usize> {
    let mut turns: BTreeMap<_, BTreeSet<i64>> = BTreeMap::new();
    for event in events {
        let Some(memory) = &event.memory else { continue };
        let Some((buffer, Space::Shared)) = &memory.buffer else { continue };
        let (rank, word) = (run.rank(event), memory.touched.offset / WORD_BYTES);
        let turn =
            u64::from(rank % warp_size) * memory.touched.size.max(WORD_BYTES as u64) / (BANKS * WORD_BYTES) as u64;
        let instance = (event.site, event.element, event.loops.iter().map(|it| it.counter).collect_vec());
        turns.entry((word.rem_euclid(BANKS), buffer, instance, rank / warp_size, turn)).or_default().insert(word);
    }
    turns.into_iter().map(|((bank, ..), words)| (bank, words.len())).into_grouping_map().max().into_iter().collect()
}
