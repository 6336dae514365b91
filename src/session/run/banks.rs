//! How many ways the banks of shared memory conflict, at worst.
//!
//! A replayed block gives a count that does occur. For the bound: lanes that conflict are at least `closest` and at
//! most `widest` apart, so at most `widest / closest + 1` of them conflict with each other. The same goes for words.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Answer, Asked, QueryRunner};
use crate::engine::Counterexample;
use crate::ir::Space;
use crate::question::{Binder, Classified, Expr, Field, Operator, Question};
use crate::replay::TraceEvent;
use crate::session::{AnswerKind, Event, Witness};

/// As `bank` and `turn` in `queries/std.rad` have them.
const BANKS: i64 = 32;
const WORD_BYTES: i64 = 4;

impl QueryRunner<'_> {
    pub(super) fn banks(&self, binder: Binder) -> Asked<Answer> {
        let difference = |field| Expr::binary(Operator::Sub, Expr::Field(1, field), Expr::Field(0, field));
        let conflict = Question { binders: vec![binder.clone(); 2], ..self.kernel.bank_conflict() };
        let positive = Expr::less(Expr::Integer(0), difference(Field::Lane));
        let upwards = Question { condition: conflict.condition.clone().and(positive), ..conflict.clone() };
        let Some(widest) = self.maximise(&upwards, difference(Field::Lane))? else {
            let answer = Answer::new(AnswerKind::Exact, "no two lanes ever want different words of one bank");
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
        let (kind, sentence) = match (seen, bound) {
            (Some(seen), Some(bound)) if seen == bound => {
                (AnswerKind::Exact, format!("banks conflict {seen} ways at worst"))
            }
            (Some(seen), Some(bound)) => {
                (AnswerKind::Bounded, format!("banks conflict {seen} ways, and at most {bound}"))
            }
            (Some(seen), None) => (AnswerKind::Bounded, format!("banks conflict at least {seen} ways")),
            (None, Some(bound)) => {
                (AnswerKind::Bounded, format!("banks conflict at most {bound} ways, but no run was found"))
            }
            (None, None) => (AnswerKind::UNKNOWN, "neither a conflict nor a bound was found".to_owned()),
        };
        Ok(Answer {
            value: seen,
            bound,
            ..Answer::new(kind, sentence).shown_by(self.witnesses(widest.seen.iter().map(|it| &it.1)))
        })
    }

    fn ways_in_run(&self, Counterexample { input, events, .. }: &Counterexample, binder: &Binder) -> usize {
        let interface = self.kernel.interface();
        let pinned = self.about(self.kernel.with(|assumptions| {
            assumptions.launch.block = Some(input.geometry.block);
            assumptions.launch.grid = Some(input.geometry.grid);
            assumptions.launch.arguments = interface.parameter_ids().zip(input.arguments.iter().copied()).collect();
        }));
        let is_picked =
            |event: &TraceEvent| binder.selects_site(event.site) && binder.selects_buffer(event.buffer(), interface);
        let Ok(run) = pinned.run(events[0].ids.bid, is_picked) else { return 0 };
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
        let rank = run.rank(event);
        let word = memory.offset / WORD_BYTES;
        let turn = u64::from(rank % warp_size) * memory.size.max(WORD_BYTES as u64) / (BANKS * WORD_BYTES) as u64;
        let instance = (event.site, event.element, event.loops.iter().map(|it| it.counter).collect_vec());
        turns.entry((word.rem_euclid(BANKS), buffer, instance, rank / warp_size, turn)).or_default().insert(word);
    }
    turns.into_iter().map(|((bank, ..), words)| (bank, words.len())).into_grouping_map().max().into_iter().collect()
}
