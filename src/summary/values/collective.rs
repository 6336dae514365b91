//! Values that come from other threads. A shuffle is its operand as the source thread computes it.

use std::mem::discriminant;

use super::{DIVERGENT, Valuation, Word};
use crate::ir::{BinaryOp, Builtin, Collective, CollectiveKind, Combine, Scope, Sign, Value};
use crate::launch::bit;
use crate::summary::{Path, Reliance};
use crate::term::{Anywhere, Bounds, Interval, Quantity, Role, Substitution, SymbolName, Term};

/// Whether all the threads of a block that enter the enclosing loops go round them equally often.
#[derive(Clone, Copy, PartialEq)]
pub enum Lockstep {
    Together,
    MaybeApart,
    /// The trips of an enclosing loop are still being worked out.
    Undetermined,
}

/// Which threads get to a collective together.
struct Arrivals {
    lockstep: Lockstep,
    /// The tests on the path that two threads of a block may not agree on.
    divergent_tests: Term,
}

impl Arrivals {
    /// Whether all threads of a block get here if one does.
    fn is_whole_block(&self) -> bool {
        self.lockstep == Lockstep::Together && self.divergent_tests.is_true()
    }
}

impl Valuation<'_> {
    pub fn collective(&mut self, collective: &Collective, result: Value, path: &Path, lockstep: Lockstep) -> Word {
        let divergent_tests =
            Term::all(path.tests().map(|(_, test, _)| test.clone()).filter(|it| it.mentions(DIVERGENT)));
        let arrivals = Arrivals { lockstep, divergent_tests };
        if collective.scope == Scope::Warp {
            self.rely_on(Reliance::WarpSize);
        }
        if let Some(word) = self.without_exchange(collective, result, &arrivals) {
            return word;
        }
        if self.is_unmasked_on_nvidia(collective) {
            self.rely_on(Reliance::LockStep);
        } else if lockstep != Lockstep::Undetermined && self.may_meet_elsewhere(collective, &arrivals) {
            self.rely_on(Reliance::CollectivesMeet);
        }
        let source = match collective.kind {
            CollectiveKind::First => Some(Word::constant(32, 0)),
            CollectiveKind::Shuffle(source) => Some(self.word(source)),
            _ => None,
        };
        let shared = self.shared_result(collective, result, source.as_ref(), &arrivals);
        let Some(source) = source else { return shared };

        let operand = self.word(collective.operand);
        let index = source.read(Sign::Unsigned, &self.bounds);
        let (takes_part, mut in_source) = self.source_thread(collective, &index, &arrivals);
        // A havoc is the source thread's own, so no term of this thread can name it.
        let known = match operand.term.mentions(Role::Havoc) || operand.defined.mentions(Role::Havoc) {
            true => shared.clone(),
            false => Word { facts: Term::truth(true), ..operand }.mapped(&mut |term| in_source.apply(term)),
        };
        let otherwise = if collective.kind == CollectiveKind::First { shared } else { self.arbitrary(result) };
        Word::select(&takes_part, &known, &otherwise, &self.bounds).inherit_poison([&source])
    }

    /// The result, where nothing need be said of the other threads' operands.
    fn without_exchange(&self, collective: &Collective, result: Value, arrivals: &Arrivals) -> Option<Word> {
        let operand = self.word(collective.operand);
        // A loop variable whose recurrence is being worked out may differ between lanes too.
        let is_uniform = |term: &Term| !term.mentions(DIVERGENT | Role::Carried.into());
        Some(match collective.kind {
            CollectiveKind::Scan(_) | CollectiveKind::ScanBefore(..) => self.arbitrary(result),
            // `activemask`: the warp may be split anywhere, so it is any set of lanes with this one in it.
            CollectiveKind::Ballot if operand.term.is_true() && self.is_unmasked_on_nvidia(collective) => {
                let mask = self.arbitrary(result);
                let has_own_lane = bit(&mask.term, &self.launch.builtin(Builtin::Lane));
                mask.with_fact(&has_own_lane)
            }
            CollectiveKind::Ballot
                if operand.term.is_true() && collective.lanes.is_none() && arrivals.is_whole_block() =>
            {
                let size = self.launch.builtin(Builtin::WarpSize);
                let rest = self.launch.builtin(Builtin::Threads) - self.launch.builtin(Builtin::Warp) * &size;
                Word::new(self.kernel.type_of(result).bits(), size.min_within(&rest, &self.bounds).pow2() - 1)
            }
            CollectiveKind::First if is_uniform(&operand.term) && is_uniform(&operand.defined) => {
                Word { facts: Term::truth(true), ..operand }
            }
            _ => return None,
        })
    }

    fn is_unmasked_on_nvidia(&self, collective: &Collective) -> bool {
        collective.scope == Scope::Warp && collective.lanes.is_none() && self.interface().launch.nvidia
    }

    /// Whether a lane here may meet one at another site or in another iteration, as lanes with one mask do.
    fn may_meet_elsewhere(&self, collective: &Collective, arrivals: &Arrivals) -> bool {
        let masked = self.analysis.uses.masked_collectives.iter();
        let sites = masked.filter(|kind| discriminant(*kind) == discriminant(&collective.kind)).count();
        collective.lanes.is_some() && !arrivals.is_whole_block() && (sites > 1 || !self.counters.is_empty())
    }

    /// Claim: threads of one group that get here in one iteration, with one mask and one source, get one result.
    /// Side condition: they meet each other here, which the caller notes as a reliance where it is in doubt.
    fn shared_result(
        &mut self,
        collective: &Collective,
        result: Value,
        source: Option<&Word>,
        arrivals: &Arrivals,
    ) -> Word {
        let mut inputs = [&self.launch.group_key(collective.scope)[..], &self.counters].concat();
        inputs.extend(collective.lanes.map(|lanes| self.number(lanes)));
        inputs.extend(source.map(|source| source.canonical(&self.bounds)));
        let name = SymbolName::Function(Quantity::Fresh(self.serial()));
        Word::of_symbol(self.kernel.type_of(result).bits(), |widest| {
            let range = self.range_of_result(collective, arrivals).filter(|range| widest.covers(*range));
            Term::function(name, range.unwrap_or(widest), &inputs)
        })
    }

    /// Of a result that is made of the operands of several threads.
    fn range_of_result(&self, collective: &Collective, arrivals: &Arrivals) -> Option<Interval> {
        let operand = self.word(collective.operand);
        // Only the range that holds on every path says anything of another thread's operand.
        let range = operand.defined.is_true().then(|| operand.canonical(&Anywhere).range())?;
        let group = if collective.scope == Scope::Warp { Builtin::WarpSize } else { Builtin::Threads };
        let threads = self.bounds.range(&self.launch.builtin(group)).high;
        match collective.kind {
            // A shuffle's range counts only where its source is known to be at this site.
            CollectiveKind::Reduce(_) if self.may_meet_elsewhere(collective, arrivals) => None,
            CollectiveKind::Reduce(Combine::Integer(BinaryOp::Add)) => Some(range * Interval::new(1, threads)),
            CollectiveKind::Reduce(Combine::Integer(BinaryOp::Min(_) | BinaryOp::Max(_)))
            | CollectiveKind::First
            | CollectiveKind::Shuffle(_) => Some(range),
            _ => None,
        }
    }

    /// A condition under which the thread with this index in the group takes part, and its view of a term.
    fn source_thread(&self, collective: &Collective, index: &Term, arrivals: &Arrivals) -> (Term, Substitution) {
        let launch = self.launch;
        let is_warp = collective.scope == Scope::Warp;
        let warp_size = launch.builtin(Builtin::WarpSize);
        let flat = if is_warp { launch.builtin(Builtin::Warp) * &warp_size + index } else { index.clone() };
        let mut in_source = Substitution::of(launch.ids.tid.iter().cloned().zip(launch.thread_at(&flat)));
        let is_known = arrivals.lockstep == Lockstep::Together && !arrivals.divergent_tests.mentions(Role::Havoc);
        let exists = (launch.builtin(Builtin::Threads) - &flat - 1).non_negative_within(&self.bounds);
        let in_warp = if is_warp { index.below(&warp_size) } else { Term::truth(true) };
        let in_mask = collective.lanes.map_or(Term::truth(true), |lanes| launch.has_lane(&self.number(lanes), index));
        let gets_here = in_source.apply(&arrivals.divergent_tests);
        (Term::all([Term::truth(is_known), exists, in_warp, in_mask, gets_here]), in_source)
    }
}
