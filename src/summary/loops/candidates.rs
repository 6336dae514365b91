//! Guesses at a loop's invariants. A wrong guess costs only the time that it takes to reject it.

use itertools::Itertools;

use super::abstraction::{Abstraction, Form};
use super::houdini::{Candidate, Trajectory};
use super::{LoopEntry, LoopVariable};
use crate::ir::Sign;
use crate::summary::values::{Exactness, Word, range_of};
use crate::term::{Bounds, Role, Roles, Term, TermKind, visit_all};

/// Of each source of limits, and of wraps inside closed forms.
const MOST_OF_A_KIND: usize = 4;
const MOST_TESTED: usize = 9;
/// A smaller modulus is meant by the kernel, and is no cast.
const LEAST_WRAP: i128 = 1 << 16;

struct Guesser<'a> {
    entry: &'a LoopEntry<'a>,
    bounds: &'a dyn Bounds,
    candidates: Vec<Candidate>,
}

pub(super) fn guess(entry: &LoopEntry, head: &Abstraction, bounds: &dyn Bounds) -> Vec<Candidate> {
    let mut guesser = Guesser { entry, bounds, candidates: Vec::new() };
    for (index, form) in &head.forms {
        let variable = &entry.recurrence.variables[*index];
        match form {
            Form::Closed => guesser.closed_form_does_not_wrap(*index, &head.words[*index]),
            Form::Accumulator { growth, next } => guesser.about_accumulator(*index, growth, next),
            Form::Opaque(symbol) => guesser.bounded(*index, symbol.clone()),
            Form::Pointer => {}
        }
        if matches!(form, Form::Accumulator { .. } | Form::Opaque(_)) {
            guesser.keeps_its_distance(*index, head);
        }
        if let Some((_, flag)) = head.poison_flags.iter().find(|(flagged, _)| flagged == index) {
            guesser.never_poison(variable, flag);
        }
    }
    guesser.inner_wraps_are_idle(&head.words);
    guesser.candidates
}

/// For each counter that may still wrap: that its limit leaves room for one more step, if that is up to the launch.
pub(super) fn rooms(entry: &LoopEntry, head: &Abstraction, bounds: &dyn Bounds) -> Vec<Term> {
    let recurrence = entry.recurrence;
    let may_wrap =
        |(index, form): &&(usize, Form)| matches!(form, Form::Closed) && head.words[*index].exact == Exactness::NEITHER;
    let variables = head.forms.iter().filter(may_wrap).map(|(index, _)| &recurrence.variables[*index]);
    let tests = recurrence.continues.test.conjuncts().iter().filter(|test| test.kind() == TermKind::NonNegative);
    let rooms =
        itertools::iproduct!(variables, tests, [Sign::Signed, Sign::Unsigned]).filter_map(|(variable, test, sign)| {
            let limits =
                [variable.stand_in(), variable.next.clone()].map(|it| &test.operands()[0] + it.read(sign, bounds));
            let reach = limits.into_iter().find(|limit| recurrence.is_invariant(limit))? + variable.step();
            let room = (-reach + range_of(sign, variable.initial.bits).high).non_negative_within(bounds);
            let is_of_launch = room.mentions_only(Roles::of(&[Role::Parameter, Role::BlockSize, Role::GridSize]));
            (is_of_launch && room.constant().is_none()).then_some(room)
        });
    rooms.collect()
}

impl Guesser<'_> {
    fn add(&mut self, variable: Option<usize>, claim: Trajectory, exact_value: Option<(Sign, Term)>) {
        let is_new = self.candidates.iter().all(|old| old.claim.now != claim.now);
        if is_new && !claim.now.is_true() && !claim.initially.is_false() {
            self.candidates.push(Candidate { variable, claim, exact_value });
        }
    }

    /// Of a term in which only the counter changes.
    fn over_time(&self, now: Term) -> Trajectory {
        let initially = self.entry.at(&0.into(), &now);
        let afterwards = self.entry.at(&(self.entry.counter() + 1), &now);
        Trajectory { now, initially, afterwards }
    }

    fn never_poison(&mut self, LoopVariable { initial, next, .. }: &LoopVariable, flag: &Term) {
        let initially = initial.facts.implies(&initial.defined);
        let afterwards = next.facts.implies(&next.defined);
        self.add(None, Trajectory { now: flag.clone(), initially, afterwards }, None);
    }

    /// Only a variable that takes part in the loop's test can be kept from wrapping by it.
    fn closed_form_does_not_wrap(&mut self, index: usize, word: &Word) {
        let variable = &self.entry.recurrence.variables[index];
        if !self.entry.recurrence.continues.test.contains(&variable.symbol) {
            return;
        }
        if variable.is_geometric(self.bounds) {
            self.add(None, self.over_time(self.entry.counter().at_most(&i128::from(word.bits).into())), None);
        }
        let growth = &word.term - &variable.initial.term;
        for sign in [Sign::Signed, Sign::Unsigned].into_iter().filter(|_| word.exact == Exactness::NEITHER) {
            let value = variable.initial.read(sign, self.bounds) + &growth;
            let in_range = self.over_time(value.lies_in(range_of(sign, word.bits), self.bounds));
            self.add(Some(index), in_range, Some((sign, value)));
        }
    }

    fn about_accumulator(&mut self, index: usize, growth: &Term, next: &Term) {
        let variable = &self.entry.recurrence.variables[index];
        let initial = &variable.initial;
        let promised = variable.promise(self.bounds).map(|(sign, _)| sign);
        for sign in [Sign::Signed, Sign::Unsigned].into_iter().filter(|_| promised.is_none()) {
            let start = initial.read(sign, self.bounds);
            let value = Trajectory { now: &start + growth, afterwards: &start + next, initially: start };
            let in_range = value.map(|value| value.lies_in(range_of(sign, initial.bits), self.bounds));
            self.add(Some(index), in_range, Some((sign, value.now)));
        }
        let now = match promised {
            Some(Sign::Signed) => initial.read(Sign::Signed, self.bounds) + growth,
            _ => Word::new(initial.bits, &initial.term + growth).canonical(self.bounds),
        };
        self.bounded(index, now);
    }

    /// That a variable, which is `now`, stays on one side of 0, of a first value, or of what the loop compares it with.
    fn bounded(&mut self, index: usize, now: Term) {
        let recurrence = self.entry.recurrence;
        let variable = &recurrence.variables[index];
        let [initially, afterwards] = [&variable.initial, &variable.next].map(|word| word.canonical(self.bounds));
        let range = self.bounds.range(&afterwards).hull(self.bounds.range(&initially));
        let constants = [0, range.low, range.high].map(Term::from);
        let related =
            recurrence.ancestors(&variable.symbol).into_iter().map(|other| &recurrence.variables[other].initial);
        let starts =
            related.filter(|other| other.bits == variable.initial.bits).map(|other| other.canonical(self.bounds));
        let tests = recurrence.continues.test.conjuncts().iter().filter(|test| test.kind() == TermKind::NonNegative);
        let compared = tests.cartesian_product([&afterwards, &variable.symbol]).flat_map(|(test, value)| {
            let sum = &test.operands()[0];
            [sum + value, value - sum].into_iter().filter(|limit| recurrence.is_invariant(limit))
        });
        let tested = self.tested_against(variable).into_iter().take(MOST_TESTED);
        let limits = itertools::chain!(constants, starts.take(MOST_OF_A_KIND), compared.take(MOST_OF_A_KIND), tested)
            .collect_vec();
        let value = Trajectory { now, initially, afterwards };
        for limit in limits {
            self.add(Some(index), value.map(|value| limit.at_most(value)), None);
            self.add(Some(index), value.map(|value| value.at_most(&limit)), None);
        }
    }

    /// That a variable stays as far from a counter that it is compared with as it starts: the tail of a queue from its head.
    fn keeps_its_distance(&mut self, index: usize, head: &Abstraction) {
        let recurrence = self.entry.recurrence;
        let own = &recurrence.variables[index];
        let closed = head.forms.iter().filter(|(_, form)| matches!(form, Form::Closed)).map(|(other, _)| *other);
        for other in closed.filter(|other| own.next.term.contains(&recurrence.variables[*other].symbol)) {
            let theirs = &recurrence.variables[other];
            let distance = (&own.initial.term - &theirs.initial.term).constant();
            let Some(distance) = distance.filter(|_| theirs.initial.bits == own.initial.bits) else { continue };
            let expected =
                |theirs: &Word| Word::new(theirs.bits, &theirs.term + distance).read(Sign::Signed, self.bounds);
            let value = expected(&head.words[other]);
            let claim = Trajectory {
                now: head.words[index].read(Sign::Signed, self.bounds).equals(&value),
                initially: Term::truth(true),
                afterwards: own.next.read(Sign::Signed, self.bounds).equals(&expected(&theirs.next)),
            };
            self.add(Some(index), claim, Some((Sign::Signed, value)));
        }
    }

    /// The numbers at which a test in the body, or on a variable that this one copies, changes its outcome: the end of
    /// a ring, the height of a stack, the last index of a search.
    fn tested_against(&self, variable: &LoopVariable) -> Vec<Term> {
        let recurrence = self.entry.recurrence;
        let mut is_copied = vec![&variable.symbol];
        let mut sums = Vec::new();
        visit_all([&variable.next.term], Role::Carried.into(), |part| match (part.kind(), part.operands()) {
            (TermKind::If, [_, sides @ ..]) => is_copied.extend(sides.iter().flat_map(Term::atoms)),
            (TermKind::Min, [a, b]) => sums.push(a - b),
            _ => {}
        });
        visit_all([&variable.next.term, &recurrence.continues.test], Role::Carried.into(), |part| {
            if let (TermKind::NonNegative | TermKind::Zero, [sum]) = (part.kind(), part.operands()) {
                sums.push(sum.congruent(1 << variable.initial.bits));
            }
        });
        let symbols = recurrence.variables.iter().map(|it| &it.symbol).filter(|symbol| is_copied.contains(symbol));
        let limits = symbols.cartesian_product(&sums).filter_map(|(symbol, sum)| {
            let scale = Some(sum.coefficient(symbol)).filter(|scale| scale.abs() == 1)?;
            let limit = (symbol - sum * scale).wrap_within(variable.initial.bits, self.bounds);
            recurrence.is_invariant(&limit).then_some(limit)
        });
        limits.unique().flat_map(|limit| [limit.clone(), &limit - 1, limit + 1]).unique().collect()
    }

    /// A cast to a narrower type and back leaves a wrap inside a closed form. Only induction can show that its
    /// operand is always in range.
    fn inner_wraps_are_idle(&mut self, words: &[Word]) {
        let recurrence = self.entry.recurrence;
        let deciding = recurrence.ancestors(&recurrence.continues.test);
        let mut wraps = Vec::new();
        visit_all(deciding.iter().map(|index| &words[*index].term), Role::Counter.into(), |term| {
            if term.modulus().is_some_and(|modulus| modulus >= LEAST_WRAP) && term.contains(&recurrence.counter) {
                wraps.push(term);
            }
        });
        for wrap in wraps.into_iter().take(MOST_OF_A_KIND) {
            self.add(None, self.over_time(wrap.operands()[0].lies_in(wrap.range(), self.bounds)), None);
        }
    }
}
