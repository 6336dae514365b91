//! The greatest value of an expression: witnesses push it up, and proofs push its bound down.

use itertools::Itertools;

use crate::engine::decide::{Decision, Depth};
use crate::engine::witness::confirm::Tuple;
use crate::engine::witness::hunt::Sighting;
use crate::engine::{Engine, Expr, Extremum, Operator, Question};
use crate::time::Limits;

/// An objective that reaches this is taken to have no bound.
const HUGE: i128 = 1 << 80;

struct Climb<'a> {
    engine: &'a Engine,
    question: &'a Question,
    objective: &'a Expr,
    limits: &'a Limits,
    seen: Option<(i128, Sighting)>,
    bound: Option<i128>,
}

impl Climb<'_> {
    fn note(&mut self, sighting: &Sighting) {
        let value =
            Tuple { engine: self.engine, input: &sighting.input, events: &sighting.events.iter().collect_vec() }
                .value(self.objective);
        if let Some(value) = value.filter(|value| self.seen.as_ref().is_none_or(|(best, _)| value > best)) {
            self.seen = Some((value, sighting.clone()));
        }
    }

    /// Whether the objective can be at least `target`. `None` if that is not settled.
    fn reaches(&mut self, target: i128) -> Option<bool> {
        let question =
            self.question.and(Expr::binary(Operator::LessEqual, Expr::Integer(target), self.objective.clone()));
        match &*self.engine.settle(&question, Depth::Plain, 1, self.limits) {
            Decision::Found(sightings) => sightings.first().map(|sighting| self.note(sighting)).map(|()| true),
            Decision::Proved(_) => {
                self.bound = Some(self.bound.map_or(target, |bound| target.min(bound + 1)) - 1);
                Some(false)
            }
            Decision::Unknown(_) => None,
        }
    }

    /// Finds the least target above `low` of which `is_beyond` holds, by strides that grow and then by halving.
    fn search(&mut self, mut low: i128, mut high: Option<i128>, is_beyond: fn(Option<bool>) -> bool) {
        let mut stride = 1;
        while !self.limits.are_spent() && low < HUGE && high.is_none_or(|high| high - low > 1) {
            let target = high.map_or(low + stride, |high| low + (high - low) / 2);
            stride = (stride * 32).min(HUGE);
            if is_beyond(self.reaches(target)) {
                high = Some(target);
            } else {
                low = self.seen.as_ref().map_or(target, |(best, _)| target.max(*best));
            }
        }
    }
}

impl Engine {
    /// The greatest value of `objective` over the events that satisfy the question. Negate it for the least.
    pub fn maximise(&self, question: &Question, objective: &Expr, limits: &Limits) -> Extremum {
        let mut climb = Climb { engine: self, question, objective, limits, seen: None, bound: None };
        let first = self.settle(question, Depth::Thorough, 1, limits);
        match &*first {
            Decision::Found(sightings) => sightings.iter().for_each(|sighting| climb.note(sighting)),
            Decision::Proved(_) => return Extremum::Empty,
            Decision::Unknown(_) => {}
        }
        let best = |climb: &Climb| climb.seen.as_ref().map(|(best, _)| *best);
        climb.search(best(&climb).unwrap_or(-HUGE), None, |reaches| reaches == Some(false));
        if let Some(low) = best(&climb)
            .filter(|low| climb.bound.is_none_or(|bound| climb.reaches(bound) != Some(true) && *low < bound))
        {
            climb.search(low, climb.bound, |reaches| reaches != Some(true));
        }
        match (&*first, climb.seen, climb.bound) {
            (Decision::Unknown(doubt), None, None) => Extremum::Unknown(doubt.clone()),
            (_, seen, bound) => Extremum::Between {
                seen: seen.map(|(value, sighting)| (value, self.witness(&sighting, question))),
                bound,
            },
        }
    }
}
