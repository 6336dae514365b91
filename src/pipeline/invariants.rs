//! What holds of the numbers in all the states that have one fingerprint.
//!
//! Claim: in each state that was taken in, the numbers are those of the first plus a vector of the lattice, and each
//! measure lies in its interval. The lattice gets a vector for each monomial of a difference, as if that could be any
//! whole number. A lattice can grow only so often, and an interval that grows is widened, so the search ends.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::lattice::{Lattice, TooLarge};
use crate::term::{Anywhere, Bounds, Interval, Role, Serial, SymbolName, Term};

/// A distance from a limit up to this is kept as it is, since it tells how many iterations are still to come.
const SMALL: i128 = 16;

/// The numbers of a state, and what is known of them.
pub struct StateNumbers<'a> {
    pub numbers: Vec<Term>,
    pub bounds: &'a dyn Bounds,
}

/// A number of the state, or none, plus a term of the launch.
type Measure = (Option<usize>, Term);

pub struct Invariant {
    first: Vec<Term>,
    /// What held in the first state, until there is a second.
    pub first_facts: Option<Term>,
    lattice: Lattice,
    measures: Vec<(Measure, Interval)>,
}

fn measured((slot, offset): &Measure, numbers: &[Term]) -> Term {
    slot.map_or(offset.clone(), |slot| &numbers[slot] + offset)
}

fn widened(old: Interval, new: Interval, thresholds: &BTreeSet<i128>) -> Interval {
    let above = |bound: i128| match bound {
        ..0 if bound < -SMALL => -SMALL,
        ..=1 => bound,
        _ => thresholds.range(bound..).next().copied().unwrap_or(Interval::ALL.high),
    };
    let low = if new.low < old.low { (-above(-new.low)).max(Interval::ALL.low) } else { old.low };
    Interval::new(low, if new.high > old.high { above(new.high) } else { old.high })
}

impl Invariant {
    pub fn of(numbers: Vec<Term>, facts: &Term) -> Self {
        Self { first: numbers, first_facts: Some(facts.clone()), lattice: Lattice::default(), measures: Vec::new() }
    }

    /// With the second state in sight. `slots` are the numbers that are worth bounding.
    pub fn choose_measures(&mut self, first_bounds: &dyn Bounds, limits: &IndexSet<Term>, slots: &[usize]) {
        self.first_facts = None;
        let offsets = limits.iter().map(|limit| -limit).chain([0.into()]).collect_vec();
        let measures = slots.iter().copied().map(Some).chain([None]).cartesian_product(offsets);
        self.measures = measures.map(|it| (it.clone(), first_bounds.range(&measured(&it, &self.first)))).collect();
        // The first state's variables are not those of this invariant.
        let mut first = self.first.clone();
        for number in &mut first {
            *number = Term::sum(number.constant_term(), number.monomials().filter(|it| !it.0.mentions(Role::Carried)));
        }
        let whole = std::mem::replace(&mut self.first, first);
        if self.span(&whole).is_err() {
            self.lattice.basis =
                (0..whole.len()).map(|i| (0..whole.len()).map(|j| (i == j).into()).collect()).collect();
        }
    }

    fn span(&mut self, numbers: &[Term]) -> Result<bool, TooLarge> {
        let mut vectors = IndexMap::<Term, Vec<i128>>::new();
        for (slot, (number, first)) in numbers.iter().zip(&self.first).enumerate().filter(|(_, (a, b))| a != b) {
            let difference = number - first;
            let one = Term::from(1);
            for (part, times) in difference.monomials().chain([(&one, difference.constant_term())]) {
                vectors.entry(part.clone()).or_insert_with(|| vec![0; numbers.len()])[slot] = times;
            }
        }
        vectors.into_values().try_fold(false, |has_grown, vector| Ok(self.lattice.insert(vector)? | has_grown))
    }

    /// Says whether it had to grow.
    pub fn take_in(&mut self, sample: &StateNumbers, thresholds: &BTreeSet<i128>) -> Result<bool, TooLarge> {
        let mut has_grown = self.span(&sample.numbers)?;
        for (measure, interval) in &mut self.measures {
            let range = sample.bounds.range(&measured(measure, &sample.numbers));
            if !interval.covers(range) {
                (*interval, has_grown) = (widened(*interval, range, thresholds), true);
            }
        }
        Ok(has_grown)
    }

    /// Numbers and facts that stand for all its states.
    pub fn general_state(&self) -> (Vec<Term>, Term) {
        let variable = |index| Term::variable(SymbolName::Carried(Serial::new(index)), Interval::ALL);
        let variables = (0..self.lattice.basis.len()).map(variable).collect_vec();
        let number = |(slot, first): (usize, &Term)| {
            first + Term::sum(0, variables.iter().zip(self.lattice.basis.iter().map(|vector| vector[slot])))
        };
        let numbers = self.first.iter().enumerate().map(number).collect_vec();
        // A large distance from a limit only says what the types do, and would slow every later step.
        let facts = self.measures.iter().flat_map(|(measure, interval)| {
            let term = measured(measure, &numbers);
            let is_telling =
                |bound: &i128| measure.1.constant().is_some() || measure.0.is_none() || bound.abs() <= SMALL;
            let low = interval.lower_bound().filter(is_telling).map(Interval::at_least);
            let high = interval.upper_bound().filter(is_telling).map(Interval::at_most);
            low.into_iter().chain(high).map(move |side| term.lies_in(side, &Anywhere))
        });
        let facts = Term::all(facts);
        (numbers, facts)
    }
}
