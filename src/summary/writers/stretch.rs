//! The stores that come before a point in lock step, latest first, and for each the execution that may touch a place.

use std::cmp::Reverse;

use itertools::Itertools;
use num_integer::Integer;

use super::context::Context;
use super::inverse::{Inverse, deciding_symbols};
use super::{Execution, Writers};
use crate::ir::{BufferId, Space};
use crate::solve::{Effort, FactBase};
use crate::summary::{MemoryAccess, ProgramPoint, SummaryEvent};
use crate::term::{Bounds, Interval, Role, Substitution, SymbolName, Term};

/// Some executions of one store.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stretch {
    /// Its index in the summary.
    pub event: usize,
    /// How many of its counters are as at the point.
    pub shared: usize,
    /// How far the next one is behind.
    pub lag: Lag,
    pub space: Space,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lag {
    /// The store precedes the point in the code, so its further counters are of other loops.
    None,
    Several,
    One,
}

/// The one execution of a stretch that is likeliest to touch a place.
pub struct FoundWriter {
    pub stretch: Stretch,
    pub execution: Execution,
    /// Exactly if that execution takes place.
    pub happens: Term,
    /// How many bytes into the store the place starts.
    pub start: Term,
    pub size: Term,
}

/// So many bytes at an offset, as an execution of some point finds them.
pub struct SoughtPlace<'p> {
    pub at: &'p Execution,
    pub offset: &'p Term,
    pub bytes: i128,
}

impl Stretch {
    /// Of two stretches before one point, that with the greater one is later.
    pub fn rank(&self) -> (usize, Lag) {
        (self.shared, self.lag)
    }

    /// The index of its outermost counter that is not fixed.
    pub fn first_free(&self) -> usize {
        self.shared + usize::from(self.lag == Lag::One)
    }
}

impl FoundWriter {
    pub fn meets(&self, bytes: i128) -> Term {
        self.happens.and(&meets(&self.start, &self.size, bytes))
    }

    pub fn covers(&self, bytes: i128) -> Term {
        Term::all([self.happens.clone(), self.start.non_negative(), (&self.start + bytes).at_most(&self.size)])
    }
}

fn meets(start: &Term, size: &Term, bytes: i128) -> Term {
    (start + (bytes - 1)).non_negative().and(&start.below(size))
}

impl<'a> Writers<'a> {
    /// Of an event that is in a stretch.
    pub(super) fn store(&self, index: usize) -> (&'a SummaryEvent, &'a MemoryAccess, Execution) {
        let event = &self.of.summary.events[index];
        (event, event.access().expect("a stretch is of an access"), self.own_execution(index))
    }

    pub fn own_execution(&self, index: usize) -> Execution {
        Execution::own(self.of.launch, self.of.summary.events[index].point.as_ref().map_or(&[], |it| &it.counters))
    }

    /// Claim: each write to the buffer that precedes the point in lock step, and is in reach of the range, is in one.
    pub(super) fn stretches(&self, buffer: BufferId, point: &ProgramPoint, reach: Interval) -> Vec<Stretch> {
        let space = self.of.kernel.interface.buffer(buffer).space;
        let mut stretches = Vec::new();
        for (index, event) in self.of.summary.events.iter().enumerate() {
            let is_in_reach = |it: &&MemoryAccess| {
                let bytes = it.offset.range() + Interval::new(0, it.footprint.size().range().high - 1);
                it.direction.writes() && it.buffer == Some(buffer) && !bytes.meet(reach).is_empty()
            };
            let (Some(_), Some(own)) = (event.access().filter(is_in_reach), &event.point) else { continue };
            let common = own.counters.iter().zip(&point.counters).take_while(|(own, theirs)| own == theirs);
            let loops = common.positions(|(counter, _)| counter.constant().is_none()).collect_vec();
            let stretch = |shared, lag| Stretch { event: index, shared, lag, space };
            if own.positions.end() < point.positions.start() {
                stretches.push(stretch(loops.last().map_or(0, |last| last + 1), Lag::None));
            }
            stretches.extend(loops.into_iter().flat_map(|at| [Lag::One, Lag::Several].map(|lag| stretch(at, lag))));
        }
        stretches.sort_by_key(|stretch| Reverse((stretch.rank(), stretch.event)));
        stretches
    }

    /// Any execution of the stretch, in symbols that are sought, and the condition that it is one.
    fn pattern(&self, stretch: Stretch, at: &Execution) -> (Execution, Term) {
        let own = self.own_execution(stretch.event);
        let mut pattern = own.sought();
        match stretch.space {
            Space::Private => pattern.ids = at.ids.clone(),
            Space::Shared => pattern.ids.bid = at.ids.bid.clone(),
            Space::Global | Space::Constant | Space::Image => {}
        }
        pattern.counters[..stretch.shared].clone_from_slice(&at.counters[..stretch.shared]);
        if stretch.lag == Lag::One {
            pattern.counters[stretch.shared] = &at.counters[stretch.shared] - 1;
        }
        let is_in_stretch = self.is_in(stretch, &pattern, at);
        (pattern, is_in_stretch)
    }

    fn is_in(&self, stretch: Stretch, execution: &Execution, at: &Execution) -> Term {
        let lags = (stretch.lag == Lag::Several)
            .then(|| execution.counters[stretch.shared].below(&(&at.counters[stretch.shared] - 1)));
        Term::all(lags.into_iter().chain([execution.exists(&self.own_execution(stretch.event), self.of.launch)]))
    }

    /// Any execution of the stretch, with a condition that holds if it takes place, and its offset and size.
    fn any_execution(&self, stretch: Stretch, at: &Execution) -> (Execution, Term, [Term; 2]) {
        let (event, access, own) = self.store(stretch.event);
        let (pattern, is_in_stretch) = self.pattern(stretch, at);
        let mut view = pattern.view(&own);
        let guard = view.apply(&event.guard).and(&is_in_stretch);
        (pattern, guard, [&access.offset, &access.footprint.size()].map(|term| view.apply(term)))
    }

    /// Holds, for some values of what is sought, if an execution of the stretch other than `except` touches the place.
    pub(super) fn may_touch(&self, stretch: Stretch, place: &SoughtPlace, except: Option<&Execution>) -> Term {
        let (pattern, guard, [offset, size]) = self.any_execution(stretch, place.at);
        let is_other = except.map_or(Term::truth(true), |it| !pattern.equals(it));
        Term::all([guard, meets(&(place.offset - offset), &size, place.bytes), is_other])
    }

    fn guess(&self, stretch: Stretch, place: &SoughtPlace, bounds: &dyn Bounds) -> Execution {
        let (pattern, guard, [offset, size]) = self.any_execution(stretch, place.at);
        let slack = size.constant().map_or(0, |size| size - 1);
        solve_for(&pattern, &guard.and(&self.of.launch.facts), &[(offset - place.offset, slack)], bounds)
    }

    /// With whether it is proved that no other execution of the stretch touches the place.
    pub(super) fn locate(&mut self, stretch: Stretch, place: &SoughtPlace, context: &Context) -> (FoundWriter, bool) {
        let unit = place.offset.known_divisor().gcd(&place.bytes);
        let (execution, is_only) = match self.inverse_of(stretch, unit, place.bytes) {
            Some(inverse) => {
                let mut own = self.own_execution(stretch.event);
                own.counters.truncate(stretch.shared + usize::from(stretch.lag != Lag::None));
                let values = own.terms().cloned().zip(place.at.terms().cloned());
                let mut here = Substitution::of(values.chain([(any_place(), place.offset.divide_coefficients(unit))]));
                (inverse.mapped(&mut |term| context.simplify(&here.apply(term))), true)
            }
            None => (self.guess(stretch, place, context).mapped(&mut |term| context.simplify(term)), false),
        };
        let (_, access, own) = self.store(stretch.event);
        let mut view = execution.view(&own);
        let happens = context.simplify(&self.is_in(stretch, &execution, place.at));
        let happens =
            if happens.is_false() { happens } else { happens.and(&view.apply(&self.exact_guard(stretch.event))) };
        let start = context.simplify(&(place.offset - view.apply(&access.offset)));
        (FoundWriter { stretch, happens, start, size: view.apply(&access.footprint.size()), execution }, is_only)
    }

    /// The execution that touches [`any_place`], in units of `unit`, where it is proved that no other ever does.
    fn inverse_of(&mut self, stretch: Stretch, unit: i128, bytes: i128) -> Option<Execution> {
        if let Some(known) = self.traced.inverses.get(&(stretch, unit, bytes)) {
            return known.clone();
        }
        let at = self.own_execution(stretch.event);
        let premises = self.of.launch.premises();
        let inverse = self.guess(
            stretch,
            &SoughtPlace { at: &at, offset: &(any_place() * unit), bytes },
            &FactBase::of(&premises),
        );

        // The place is spelt from the store's own offset, so that most of the inverse cancels as it is simplified.
        let (pattern, guard, [offset, size]) = self.any_execution(stretch, &at);
        let is_aligned = offset.known_divisor() % unit == 0;
        let distances = Interval::new(1 - bytes, size.range().high - 1 + if is_aligned { 0 } else { unit });
        let place = offset.div(&unit.into()) + Term::variable(SymbolName::Place, distances.unscaled(unit));
        let given = Term::all([premises, guard, meets(&(&place * unit - offset), &size, bytes)]);
        let is_other = !pattern.equals(&inverse.mapped(&mut |term| term.substitute(&any_place(), &place)));
        let is_other =
            Context::new(self.of.launch, given.clone()).map_or(is_other.clone(), |it| it.simplify(&is_other));
        let is_only =
            self.proves("only one execution of a store touches a place", &given.and(&is_other), Effort::ShortSmt);
        self.traced.inverses.entry((stretch, unit, bytes)).or_insert(is_only.then_some(inverse)).clone()
    }
}

fn any_place() -> Term {
    Term::variable(SymbolName::Place, Interval::signed(66))
}

/// Guesses values for what is sought in `pattern`. Each difference is to be 0, or short of it by no more than its slack.
pub fn solve_for(pattern: &Execution, guard: &Term, differences: &[(Term, i128)], bounds: &dyn Bounds) -> Execution {
    let facts = FactBase::of(guard);
    let sought = pattern.terms().filter(|term| term.role() == Some(Role::Sought)).cloned().collect_vec();
    let solve = |known: Vec<(Term, Term)>| {
        let mut inverse = Inverse::new(guard, &facts, bounds);
        known.into_iter().for_each(|(symbol, value)| inverse.assign(&symbol, value));
        differences.iter().for_each(|(difference, slack)| inverse.equate(difference, *slack));
        sought.iter().cloned().zip(inverse.solve(&sought)).collect_vec()
    };
    let mut values = solve(Vec::new());
    let deciding = differences.iter().flat_map(|(difference, _)| deciding_symbols(difference)).collect_vec();
    if !deciding.is_empty() {
        values.retain(|(symbol, _)| deciding.contains(symbol));
        values = solve(values);
    }
    let mut solved = Substitution::of(values);
    pattern.mapped(&mut |term| solved.apply(term))
}
