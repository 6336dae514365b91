//! The exact guard of an event: a condition that holds if the event happens, and only then.
//!
//! Claim: a thread that runs to its end executes an event, in given iterations, exactly if the condition holds.
//!
//! Why: a thread that does not execute it parts from the event's path at some first segment. There it fails the test, or
//! has left a loop in an earlier iteration; each makes a conjunct false. A thread that does execute it passes every test,
//! and has left no loop early. A test that no thread gets round is left out, since one that fails it does not end.
//!
//! Side conditions: the ids and the counters are within their ranges, which [`super::Execution::exists`] says.

use super::Writers;
use crate::solve::Effort;
use crate::summary::path::Hurdle;
use crate::summary::{LoopSummary, Path};
use crate::term::{Role, Roles, Term};

const OPAQUE: Roles = Roles::of(&[Role::Havoc, Role::Function]);

impl Writers<'_> {
    /// Of the event with this index, in the summary's own symbols.
    pub fn exact_guard(&mut self, index: usize) -> Term {
        if let Some(guard) = self.traced.exact_guards.get(&index) {
            return guard.clone();
        }
        let summary = self.of.summary;
        let event = &summary.events[index];
        let mut tests = Vec::new();
        let mut loops = Vec::new();
        for (before, hurdle) in event.path.hurdles() {
            match hurdle {
                Hurdle::Test(test) => tests.push(test),
                Hurdle::Loop(visit) => loops.push((before, &summary.loops[&visit])),
            }
        }
        let tested = Term::all(tests);
        let guard =
            Term::all(loops.into_iter().map(|(before, repeat)| self.stays(before, repeat, &tested))).and(&tested);
        self.traced.exact_guards.insert(index, guard.clone());
        guard
    }

    /// A condition that, beside the tests, says that the loop has not been left before its present iteration.
    ///
    /// That is plainly so if the last iteration is no earlier. But nothing is known of that one except through facts, so
    /// the tests alone are better, or with what holds at the head, wherever they are proved to be enough.
    fn stays(&mut self, before: &Path, repeat: &LoopSummary, tested: &Term) -> Term {
        let in_last = repeat.head.and(&repeat.leaves.all).substitute(&repeat.counter, &repeat.last);
        let has_left = in_last.and(&repeat.last.below(&repeat.counter));
        let given = Term::all([self.of.launch.premises(), before.guard().clone(), tested.clone(), has_left.clone()]);
        let at_head = Term::all(repeat.head.conjuncts().iter().filter(|fact| !fact.mentions(OPAQUE)).cloned());
        let tries = [(Term::truth(true), Effort::Algebra), (at_head, Effort::ShortSmt)];
        let is_enough = |(more, effort): &(Term, Effort)| {
            self.proves("a loop whose tests hold has not been left", &given.and(more), *effort)
        };
        tries.into_iter().find(is_enough).map_or(!has_left, |(more, _)| more)
    }
}
