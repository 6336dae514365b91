//! Values that come from other threads. A shuffle is its operand as the source thread computes it.

use std::mem::discriminant;

use itertools::Itertools;

use super::{DIVERGENT, Valuation, Word};
use crate::ir::{BinaryOp, Builtin, Collective, CollectiveKind, Combine, Flaw, Scope, Sign, Value};
use crate::launch::bit;
use crate::summary::{Loads, Path, Reliance};
use crate::term::{
    Anywhere, Bounds, Interval, Quantity, Role, Roles, Substitution, SymbolName, Term, TermKind, visit_all,
};

const MOST_TABULATED: i128 = 1024;
const DEEPEST_HAVOC: u32 = 10;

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
    fn at(path: &Path, lockstep: Lockstep) -> Self {
        let tests = path.tests().map(|(_, test, _)| test.clone());
        Self { lockstep, divergent_tests: Term::all(tests.filter(|it| it.mentions(DIVERGENT))) }
    }

    /// Whether the tests, with another thread's ids, say if that one gets here.
    fn are_known(&self) -> bool {
        self.lockstep == Lockstep::Together && !self.divergent_tests.mentions(Role::Havoc)
    }

    /// Whether all threads of a block get here if one does.
    fn is_whole_block(&self) -> bool {
        self.lockstep == Lockstep::Together && self.divergent_tests.is_true()
    }
}

/// The lanes in a mask, as conditions on [`peer`].
#[derive(Clone)]
pub struct LaneSet {
    pub surely: Term,
    pub possibly: Term,
    /// A lane that is in the mask has the same mask if it agrees on this.
    pub name: Term,
}

/// The index of some other thread in the group.
pub fn peer() -> Term {
    Term::variable(SymbolName::PeerLane, Interval::unsigned(32))
}

/// A condition on one thread id alone, as the runs of ids at which it holds.
fn tabulated(condition: &Term) -> Option<Term> {
    let id =
        condition.symbols(Roles::ALL).into_iter().exactly_one().ok().filter(|it| it.role() == Some(Role::ThreadId))?;
    let ids = Some(id.range()).filter(|ids| ids.high <= MOST_TABULATED)?;
    let holding = (ids.low..=ids.high).filter(|value| condition.evaluate(&|_, _| *value).is_some_and(|it| it != 0));
    let runs = holding.map(|value| Interval::new(value, value)).coalesce(|run, next| match run.high + 1 == next.low {
        true => Ok(Interval::new(run.low, next.high)),
        false => Err((run, next)),
    });
    Some(Term::any(runs.map(|run| id.lies_in(run, &Anywhere))))
}

impl Valuation<'_> {
    pub fn members(&self, mask: Value) -> LaneSet {
        let name = self.number(mask);
        self.ballots.get(&name).cloned().unwrap_or_else(|| {
            let has_peer = self.shifted_mask(&name).unwrap_or_else(|| self.launch.has_lane(&name, &peer()));
            LaneSet { surely: has_peer.clone(), possibly: has_peer, name }
        })
    }

    /// The lanes of a mask that is made of constants and one power of two, by cases on the exponent.
    fn shifted_mask(&self, mask: &Term) -> Option<Term> {
        let mut powers = Vec::new();
        visit_all([mask], Roles::ALL, |part| powers.extend((part.kind() == TermKind::Pow2).then_some(part)));
        let power = powers.last().filter(|_| !self.precision.watched.flaws.is_empty())?;
        let exponents = self.bounds.range(&power.operands()[0]);
        let cases = (exponents.low.clamp(0, 64)..=exponents.high.clamp(0, 64)).map(|exponent| {
            let mask = mask.replace(power, &(1 << exponent).into());
            let covered = Interval::new(
                if exponent == 0 { exponents.low } else { exponent },
                if exponent == 64 { exponents.high } else { exponent },
            );
            mask.constant()
                .map(|_| power.operands()[0].lies_in(covered, &Anywhere).and(&self.launch.has_lane(&mask, &peer())))
        });
        cases.collect::<Option<Vec<_>>>().map(Term::any)
    }

    pub fn has_all_lanes(&self, mask: Value) -> bool {
        let all = Interval::unsigned(self.launch.geometry.warp_size.min(64)).high;
        self.number(mask).constant().is_some_and(|mask| mask & all == all)
    }

    /// Whether all threads of a block get here if one does.
    pub fn is_reached_by_all(&self, path: &Path, lockstep: Lockstep) -> bool {
        Arrivals::at(path, lockstep).is_whole_block()
    }

    /// That the group has a thread with this index.
    pub fn exists(&self, scope: Scope, index: &Term) -> Term {
        let in_warp = (scope == Scope::Warp).then(|| index.below(&self.launch.builtin(Builtin::WarpSize)));
        let others = self.launch.builtin(Builtin::Threads) - self.flat_id(scope, index) - 1;
        Term::all(in_warp.into_iter().chain([others.non_negative_within(&self.bounds)]))
    }

    fn flat_id(&self, scope: Scope, index: &Term) -> Term {
        let [warp, size] = [Builtin::Warp, Builtin::WarpSize].map(|builtin| self.launch.builtin(builtin));
        if scope == Scope::Warp { warp * size + index } else { index.clone() }
    }

    /// Claim: a ballot has the bit of each lane that takes part and votes for it, and no other. Side conditions: it is
    /// known which lanes get here, their votes are functions of their ids, and no lane joins in from elsewhere.
    ///
    /// Where the warp may be split, a lane knows only its own bit, and that the others got here with it.
    fn note_ballot(&mut self, collective: &Collective, result: &Word, arrivals: &Arrivals) {
        let vote = self.word(collective.operand).term;
        let is_vague = collective.lanes.map(|mask| self.members(mask)).is_some_and(|it| it.surely != it.possibly);
        if is_vague
            || !arrivals.are_known()
            || vote.mentions(Role::Havoc)
            || self.may_meet_elsewhere(collective, arrivals)
        {
            return;
        }
        let (takes_part, mut in_peer) = self.source_thread(collective, &peer(), arrivals);
        let possibly = takes_part.and(&in_peer.apply(&vote));
        let mask = result.canonical(&self.bounds);
        let lanes = match self.is_unmasked_on_nvidia(collective) {
            true => LaneSet {
                surely: vote.and(&peer().equals(&self.launch.builtin(Builtin::Lane))),
                possibly,
                name: 0.into(),
            },
            false => LaneSet { surely: possibly.clone(), possibly, name: mask.clone() },
        };
        if mask.symbol().is_some() && collective.scope == Scope::Warp && self.launch.geometry.warp_size <= result.bits {
            self.ballots.insert(mask, lanes);
        }
    }

    pub fn collective(&mut self, collective: &Collective, result: Value, path: &Path, lockstep: Lockstep) -> Word {
        let arrivals = Arrivals::at(path, lockstep);
        if collective.scope == Scope::Warp {
            self.rely_on(Reliance::WarpSize);
        }
        let word = self.without_exchange(collective, result, &arrivals);
        let word = word.unwrap_or_else(|| self.exchange(collective, result, &arrivals));
        if collective.kind == CollectiveKind::Ballot && !self.precision.watched.flaws.is_empty() {
            self.note_ballot(collective, &word, &arrivals);
        }
        if collective.kind == CollectiveKind::Ballot && collective.scope == Scope::Warp {
            self.note_vote(collective, &word, path);
        }
        match self.share_of_own_operand(collective, &word, &arrivals) {
            Some(share) => word.with_fact(&self.takes_part(collective, path).implies(&share)),
            None => word,
        }
    }

    /// That this thread's operand goes into the result. A value may outlive its path, so the path is part of that.
    pub(super) fn takes_part(&self, collective: &Collective, path: &Path) -> Term {
        let lane = self.launch.builtin(Builtin::Lane);
        let is_named = collective.lanes.map(|mask| self.members(mask).surely.substitute(&peer(), &lane));
        Term::all(is_named.into_iter().chain([self.word(collective.operand).defined, path.tested()]))
    }

    /// Claim, for a thread that takes part: a vote, a minimum or a maximum lies on one side of its operand, as does a sum
    /// of natural numbers that cannot wrap. A ballot has a one if it voted, and a zero if it did not.
    fn share_of_own_operand(&self, collective: &Collective, result: &Word, arrivals: &Arrivals) -> Option<Term> {
        let own = self.word(collective.operand);
        let at_most = |a: &Word, b: &Word, sign| a.read(sign, &self.bounds).at_most(&b.read(sign, &self.bounds));
        let is_small = |range: Interval| range.low >= 0 && Interval::signed(result.bits).covers(range);
        match collective.kind {
            CollectiveKind::Reduce(Combine::Integer(op)) => match op {
                BinaryOp::And => Some(at_most(result, &own, Sign::Unsigned)),
                BinaryOp::Or => Some(at_most(&own, result, Sign::Unsigned)),
                BinaryOp::Min(sign) => Some(at_most(result, &own, sign)),
                BinaryOp::Max(sign) => Some(at_most(&own, result, sign)),
                BinaryOp::Add if self.range_of_result(collective, arrivals).is_some_and(is_small) => {
                    Some(at_most(&own, result, Sign::Signed))
                }
                _ => None,
            },
            CollectiveKind::Ballot
                if collective.scope == Scope::Warp && self.launch.geometry.warp_size <= result.bits =>
            {
                let votes = result.read(Sign::Signed, &self.bounds);
                Some(!votes.equals(&(&own.term - 1)))
            }
            _ => None,
        }
    }

    /// Whether it has shadows that say nothing while a loop's trips are worked out.
    pub fn has_blind_shadows(&self) -> bool {
        let watched = self.precision.watched;
        watched.flaws.contains(Flaw::Unwritten)
            || watched.flaws.contains(Flaw::Stray) && !watched.at_origin.contains(Flaw::Stray)
    }

    /// Claim: the result is true only if the source takes part, and its own shadow is true.
    pub fn relay(&mut self, shuffle: &Collective, shadow: &Term, path: &Path, lockstep: Lockstep) -> Word {
        let CollectiveKind::Shuffle(index) = shuffle.kind else { unreachable!("only shuffles have sources") };
        let arrivals = Arrivals::at(path, lockstep);
        self.rely_on(Reliance::WarpSize);
        self.rely_on_meeting(shuffle, &arrivals);
        let index = self.word(index);
        let (takes_part, mut in_source) =
            self.source_thread(shuffle, &index.read(Sign::Unsigned, &self.bounds), &arrivals);
        let is_known = Term::truth(!shadow.mentions(Role::Havoc));
        let relayed = Term::all([is_known, index.defined, takes_part, in_source.apply(shadow)]);
        Word::new(1, tabulated(&relayed).unwrap_or(relayed))
    }

    fn rely_on_meeting(&mut self, collective: &Collective, arrivals: &Arrivals) {
        if self.is_unmasked_on_nvidia(collective) {
            self.rely_on(Reliance::LockStep);
        } else if arrivals.lockstep != Lockstep::Undetermined && self.may_meet_elsewhere(collective, arrivals) {
            self.rely_on(Reliance::CollectivesMeet);
        }
    }

    fn exchange(&mut self, collective: &Collective, result: Value, arrivals: &Arrivals) -> Word {
        self.rely_on_meeting(collective, arrivals);
        let source = match collective.kind {
            CollectiveKind::First => Some(Word::constant(32, 0)),
            CollectiveKind::Shuffle(source) => Some(self.word(source)),
            _ => None,
        };
        let shared = self.shared_result(collective, result, source.as_ref(), arrivals);
        let Some(source) = source else { return shared };

        let operand = self.word(collective.operand);
        let index = source.read(Sign::Unsigned, &self.bounds);
        let (takes_part, mut in_source) = self.source_thread(collective, &index, arrivals);
        let has_havoc = operand.term.mentions(Role::Havoc) || operand.defined.mentions(Role::Havoc);
        let has_stand_ins =
            [&operand.term, &operand.defined, &operand.facts].iter().any(|it| it.mentions(Role::Carried));
        let known = match has_havoc {
            true if !has_stand_ins && self.precision.loads == Loads::Traced => {
                operand.mapped(&mut |term| in_source.apply(term))
            }
            // Each shuffle of a reduction would double the term, and only a ticket has facts to pass on.
            true if has_stand_ins || operand.facts.is_true() || operand.term.depth() > DEEPEST_HAVOC => shared.clone(),
            true => operand.mapped(&mut |term| in_source.apply(term)),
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
                if operand.term.is_true()
                    && collective.scope == Scope::Warp
                    && collective.lanes.is_none()
                    && arrivals.is_whole_block() =>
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
        let ids = launch.thread_at(&self.flat_id(collective.scope, index));
        let mut in_source = self.in_thread(ids);
        let in_mask =
            collective.lanes.map_or(Term::truth(true), |it| self.members(it).surely.substitute(&peer(), index));
        let gets_here = in_source.apply(&arrivals.divergent_tests);
        (
            Term::all([Term::truth(arrivals.are_known()), self.exists(collective.scope, index), in_mask, gets_here]),
            in_source,
        )
    }
}
