//! Values that come from other threads. A shuffle is its operand as the source thread computes it.

use std::mem::discriminant;

use super::Reliance;
use super::launch::bit;
use super::symbols::DIVERGENT;
use super::walk::Walker;
use super::word::Word;
use crate::ir::{BinaryOp, Builtin, Collective, CollectiveKind, Combine, Scope, Sign, Value};
use crate::term::{Anywhere, Bounds, Interval, Rewriter, Role, Symbol, Term};

impl Walker<'_> {
    pub fn collective(&mut self, collective: &Collective, result: Value) -> Word {
        let operand = self.word(collective.operand);
        let lanes = collective.lanes.map(|lanes| self.word(lanes).canonical(&self.knowledge));
        let mut inputs = [self.launch.group(collective.scope), self.counters.clone()].concat();
        inputs.extend(lanes.clone());
        let is_of_warp = collective.scope == Scope::Warp;
        let is_unmasked_on_nvidia = is_of_warp && lanes.is_none() && self.kernel.interface.launch.nvidia;
        self.summary.reliances.extend(is_of_warp.then_some(Reliance::WarpSize));
        // A loop variable whose recurrence is being worked out may differ between lanes too.
        let is_uniform = |term: &Term| !term.mentions(DIVERGENT | Role::Carried.into());
        let source = match collective.kind {
            CollectiveKind::Scan(_) | CollectiveKind::ScanBefore(..) => return self.arbitrary(result),
            // `activemask`: the warp may be split anywhere, so it is any set of lanes with this one in it.
            CollectiveKind::Ballot if is_unmasked_on_nvidia && operand.term.is_true() => {
                let mask = self.arbitrary(result);
                let has_own_lane = bit(&mask.term, &self.launch.builtin(Builtin::Lane));
                return mask.knowing(&has_own_lane);
            }
            CollectiveKind::First if is_uniform(&operand.term) && is_uniform(&operand.defined) => {
                return Word { facts: Term::truth(true), ..operand };
            }
            CollectiveKind::Ballot if operand.term.is_true() && lanes.is_none() && self.is_converged() => {
                let size = Term::from(self.launch.warp_size);
                let rest = self.launch.threads_per_block() - self.launch.builtin(Builtin::Warp) * &size;
                return Word::new(
                    self.kernel.type_of(result).bits(),
                    size.min_within(&rest, &self.knowledge).pow2() - 1,
                );
            }
            CollectiveKind::First => Some(Word::constant(32, 0)),
            CollectiveKind::Shuffle(source) => Some(self.word(source)),
            CollectiveKind::Ballot | CollectiveKind::Reduce(_) => None,
        };
        inputs.extend(source.as_ref().map(|source| source.canonical(&self.knowledge)));
        if is_unmasked_on_nvidia {
            self.rely_on(Reliance::LockStep);
        } else if !self.is_dry && self.may_meet_elsewhere(collective) {
            self.rely_on(Reliance::CollectivesMeet);
        }
        let id = self.fresh_id();
        let shared = Word::of_symbol(self.kernel.type_of(result).bits(), |range| {
            Term::apply(
                Symbol::new(
                    Role::Function,
                    id,
                    self.reduced(collective, &operand).filter(|it| range.covers(*it)).unwrap_or(range),
                ),
                &inputs,
            )
        });
        let Some(source) = source else { return shared };

        let index = source.read(Sign::Unsigned, &self.knowledge);
        let (takes_part, mut in_source) = self.source_thread(collective.scope, &index, lanes.as_ref());
        let is_chosen = [&operand.term, &operand.defined].iter().any(|term| term.mentions(Role::Choice));
        let known = match is_chosen {
            true => shared.clone(),
            false => Word { facts: Term::truth(true), ..operand }.mapped(&mut |term| in_source.apply(term)),
        };
        let otherwise = if collective.kind == CollectiveKind::First { shared } else { self.arbitrary(result) };
        Word::select(&takes_part, &known, &otherwise, &self.knowledge).after([&source])
    }

    /// Whether all threads of a block get here if one does.
    fn is_converged(&self) -> bool {
        self.is_in_step && self.divergent_tests().is_true()
    }

    /// Whether a lane here may meet one at another site or in another iteration, as lanes with one mask do.
    fn may_meet_elsewhere(&self, collective: &Collective) -> bool {
        let sites =
            self.plan.masked.iter().filter(|kind| discriminant(*kind) == discriminant(&collective.kind)).count();
        collective.lanes.is_some() && !self.is_converged() && (sites > 1 || !self.counters.is_empty())
    }

    /// The tests on the path that two threads of a block may not agree on.
    fn divergent_tests(&self) -> Term {
        Term::all(self.state.path.steps().map(|(_, test, _)| test.clone()).filter(|test| test.mentions(DIVERGENT)))
    }

    /// The range of a result that is made of the operands of several threads.
    fn reduced(&self, collective: &Collective, operand: &Word) -> Option<Interval> {
        // Only the range that holds on every path says anything of another thread's operand.
        let range = operand.defined.is_true().then(|| operand.canonical(&Anywhere).range())?;
        let threads = if collective.scope == Scope::Warp {
            self.launch.warp_size
        } else {
            self.knowledge.range(&self.launch.threads_per_block()).high
        };
        match collective.kind {
            // A shuffle's range counts only where its source is known to be at this site.
            CollectiveKind::Reduce(_) if self.may_meet_elsewhere(collective) => None,
            CollectiveKind::Reduce(Combine::Integer(BinaryOp::Add)) => Some(range * Interval::new(1, threads)),
            CollectiveKind::Reduce(Combine::Integer(BinaryOp::Min(_) | BinaryOp::Max(_)))
            | CollectiveKind::First
            | CollectiveKind::Shuffle(_) => Some(range),
            _ => None,
        }
    }

    /// A condition under which the thread with this index in the group takes part, and its view of a term.
    fn source_thread(&self, scope: Scope, index: &Term, lanes: Option<&Term>) -> (Term, Rewriter<'static>) {
        let (launch, is_warp) = (self.launch, scope == Scope::Warp);
        let flat = if is_warp { launch.builtin(Builtin::Warp) * launch.warp_size + index } else { index.clone() };
        let mut in_source = Rewriter::of(launch.tid.iter().cloned().zip(launch.thread_at(&flat)));
        let tests = self.divergent_tests();
        let is_known = self.is_in_step && !tests.mentions(Role::Choice);
        let exists = (launch.threads_per_block() - &flat - 1).non_negative_within(&self.knowledge);
        let in_warp = if is_warp { index.below(&launch.warp_size.into()) } else { Term::truth(true) };
        let in_mask = lanes.map_or(Term::truth(true), |lanes| launch.has_lane(lanes, index));
        (Term::all([Term::truth(is_known), exists, in_warp, in_mask, in_source.apply(&tests)]), in_source)
    }
}
