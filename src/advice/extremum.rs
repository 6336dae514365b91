//! The greatest value of an expression, by galloping search: witnesses push it up, and proofs push its bound down.

use std::sync::Arc;

use crate::engine::{Counterexample, Decision, Engine, Strategy, Unknown};
use crate::question::{Expr, Operator, Question};

/// An objective that reaches this is taken to have no bound.
const HUGE: i128 = 1 << 80;

/// It is exact when `seen` and `bound` meet.
#[derive(Default)]
pub struct Greatest {
    /// The greatest value that replay saw.
    pub seen: Option<(i128, Arc<Counterexample>)>,
    /// No run goes beyond it.
    pub bound: Option<i128>,
}

/// Whether the objective can be at least some target.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Seen,
    Impossible,
    Undecided,
}

struct Climb<'a> {
    engine: &'a Engine,
    question: &'a Question,
    objective: &'a Expr,
    found: &'a mut Greatest,
}

/// Narrows `found` step by step, so that it keeps what was shown if the search is cancelled. Negate `objective` for
/// the least value. The result says whether any events may satisfy the question.
pub fn maximise(engine: &Engine, question: &Question, objective: &Expr, found: &mut Greatest) -> Result<bool, Unknown> {
    let mut climb = Climb { engine, question, objective, found };
    let unknown = match engine.decide(question, Strategy::FULL) {
        Decision::Proved(_) => return Ok(false),
        Decision::Refuted(counterexample) => {
            climb.note(counterexample);
            None
        }
        Decision::Unknown(unknown) | Decision::Pending(unknown) => Some(unknown),
    };
    climb.search(climb.best().unwrap_or(-HUGE), None, |reach| reach == Reach::Impossible);
    let bound = climb.found.bound;
    if let Some(best) = climb.best()
        && bound.is_none_or(|bound| best < bound && climb.reaches(bound) != Reach::Seen)
    {
        climb.search(best, climb.found.bound, |reach| reach != Reach::Seen);
    }
    unknown.filter(|_| found.is_empty()).map_or(Ok(true), Err)
}

impl Greatest {
    pub fn is_empty(&self) -> bool {
        self.seen.is_none() && self.bound.is_none()
    }
}

impl Climb<'_> {
    fn best(&self) -> Option<i128> {
        self.found.seen.as_ref().map(|(best, _)| *best)
    }

    fn note(&mut self, counterexample: Arc<Counterexample>) {
        let value = counterexample.value(self.engine.kernel(), self.objective);
        if let Some(value) = value.filter(|value| Some(*value) > self.best()) {
            self.found.seen = Some((value, counterexample));
        }
    }

    fn reaches(&mut self, target: i128) -> Reach {
        let question = self.question.and(Expr::binary(Operator::LessEqual, target, self.objective.clone()));
        match self.engine.decide(&question, Strategy::ONE_SUMMARY) {
            Decision::Refuted(counterexample) => {
                self.note(counterexample);
                Reach::Seen
            }
            Decision::Proved(_) => {
                self.found.bound = Some(self.found.bound.map_or(target - 1, |bound| bound.min(target - 1)));
                Reach::Impossible
            }
            Decision::Unknown(_) | Decision::Pending(_) => Reach::Undecided,
        }
    }

    /// Finds the least target above `low` of which `is_beyond` holds, by strides that grow and then by halving.
    fn search(&mut self, mut low: i128, mut high: Option<i128>, is_beyond: fn(Reach) -> bool) {
        let mut stride = 1;
        while low < HUGE && high.is_none_or(|high| high - low > 1) {
            let target = high.map_or(low + stride, |high| low + (high - low) / 2);
            stride = (stride * 32).min(HUGE);
            if is_beyond(self.reaches(target)) {
                high = Some(target);
            } else {
                low = self.best().map_or(target, |best| target.max(best));
            }
        }
    }
}
