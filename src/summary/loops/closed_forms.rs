//! Closed forms of loop variables, as in scalar evolution: arithmetic, geometric, delayed, periodic and modular ones.
//!
//! Claim, for each: the form is the variable's initial value at iteration 0, and putting it into the next value gives
//! the form one iteration on. That holds modulo the variable's width, or exactly where the step is promised not to wrap.

use itertools::Itertools;

use super::{LoopVariable, Recurrence};
use crate::ir::Sign;
use crate::summary::values::{Exactness, Word, range_of};
use crate::term::{Bounds, Interval, Role, SymbolName, Term};

const LONGEST_PERIOD: usize = 8;

impl LoopVariable {
    /// The constant by which an iteration multiplies it.
    fn factor(&self) -> Option<i128> {
        let next = self.next.term.congruent(1 << self.initial.bits);
        Some(next.coefficient(&self.symbol)).filter(|factor| *factor > 1 && next == &self.symbol * *factor)
    }

    /// `initial` after `times` iterations, if an iteration divides by a power of two.
    fn halved(&self, times: &Term, bounds: &dyn Bounds) -> Option<Word> {
        let divide = |word: &Word, (sign, truncates): (Sign, bool), exponent: Term| match truncates {
            true => word.read(sign, bounds).truncated_div(&exponent.pow2(), bounds),
            false => word.read(sign, bounds).div_within(&exponent.pow2(), bounds),
        };
        let ways = [(Sign::Unsigned, false), (Sign::Signed, false), (Sign::Signed, true)];
        let is_it = |(shift, way): &(i128, _)| divide(&self.stand_in(), *way, (*shift).into()) == self.next.term;
        let is_possible = self.initial.bits > 1
            && self.next.term.coefficient(&self.symbol) == 0
            && self.next.term.contains(&self.symbol);
        let (shift, way) = (1..=5).cartesian_product(ways).filter(|_| is_possible).find(is_it)?;
        Some(Word::exactly(way.0, self.initial.bits, divide(&self.initial, way, times * shift)))
    }

    pub(super) fn is_geometric(&self, bounds: &dyn Bounds) -> bool {
        self.factor().is_some() || self.halved(&1.into(), bounds).is_some()
    }
}

impl Recurrence {
    /// The value at iteration `counter`, from the variables that are solved already. It leaves poison to the caller.
    pub(super) fn closed_form(&self, index: usize, solved: &[Option<Word>], bounds: &dyn Bounds) -> Option<Word> {
        let variable = &self.variables[index];
        let counter = &self.counter;
        let initial = &variable.initial;
        let bits = variable.initial.bits;
        let mut known = self
            .with_values(solved.iter().enumerate().filter_map(|(index, word)| Some((index, word.as_ref()?))), bounds);
        if variable.next.term == variable.stand_in().term {
            return Some(Word { defined: Term::truth(true), ..initial.clone() });
        }
        let promised = |sign, term: Term| {
            let in_range = term.lies_in(range_of(sign, bits), bounds);
            Word::exactly(sign, bits, term).defined_if(&in_range)
        };
        let promise = variable.promise(bounds);
        if let Some((sign, reading)) = &promise {
            let step = known.apply(&(&variable.next.term - reading));
            if self.is_invariant(&step) {
                return Some(promised(*sign, initial.read(*sign, bounds) + counter * step));
            }
        }
        let step = known.apply(&variable.step());
        if self.is_invariant(&step) {
            return Some(Word::new(bits, &initial.term + counter * step));
        }
        if let Some(factor) = variable.factor().filter(|factor| factor.count_ones() == 1) {
            let power = (counter * i128::from(factor.trailing_zeros())).pow2();
            return Some(match promise.filter(|(_, reading)| reading * factor == variable.next.term) {
                Some((sign, _)) => promised(sign, initial.read(sign, bounds) * power),
                None => Word::new(bits, &initial.term * power),
            });
        }
        let next = variable.next.mapped(&mut |term| known.apply(term));
        if self.inputs(&next.term).is_empty() {
            return Some(self.delayed(initial, &next, bounds));
        }
        (variable.halved(counter, bounds).or_else(|| self.periodic(index, bounds)))
            .or_else(|| self.modular(variable, &next, bounds))
    }

    /// Of a variable that is stepped modulo a constant, and whose next value depends only on its residue.
    fn modular(&self, variable: &LoopVariable, next: &Word, bounds: &dyn Bounds) -> Option<Word> {
        let symbol = &variable.symbol;
        let modulus = next
            .term
            .monomials()
            .filter(|(part, _)| part.contains(symbol))
            .find_map(|(part, scale)| part.modulus()?.checked_mul(scale.abs()))?;
        let step = (&next.term - symbol).congruent(modulus);
        let turns = Term::variable(SymbolName::Multiple, Interval::signed(66));
        let is_residue =
            self.is_invariant(&step) && next.term.substitute(symbol, &(symbol + turns * modulus)) == next.term;
        let residue = variable.initial.canonical(bounds) + &self.counter * step;
        let next = Word::new(next.bits, next.term.substitute(symbol, &residue));
        (is_residue && self.inputs(&next.term).is_empty()).then(|| self.delayed(&variable.initial, &next, bounds))
    }

    /// Of a variable whose next value does not depend on its own.
    fn delayed(&self, initial: &Word, next: &Word, bounds: &dyn Bounds) -> Word {
        let at = |iteration: Term| next.bare().mapped(&mut |term| term.substitute(&self.counter, &iteration));
        let previous = at(&self.counter - 1);
        let before_first = at((-1).into());
        if before_first.term == initial.term {
            return Word { exact: Exactness::by(|sign| previous.exact[sign] && initial.exact[sign]), ..previous };
        }
        Word::select(&self.counter.is_zero(), &initial.bare(), &previous, bounds)
    }

    /// Of a variable that comes back to an earlier value: a toggle, a ring's index, or pointers that swap.
    fn periodic(&self, index: usize, bounds: &dyn Bounds) -> Option<Word> {
        let stand_in = &self.variables[index].symbol;
        // First alone, in case the other variables cancel out.
        [vec![index], self.ancestors(stand_in)].into_iter().dedup().find_map(|group| {
            // The states are bare words, which is wrong where a next value depends on whether one is poison.
            let members = || group.iter().map(|member| &self.variables[*member]);
            if members().any(|frozen| !frozen.is_never_poison && members().any(|it| frozen.decides_by_poison(&it.next)))
            {
                return None;
            }
            let mut states = vec![group.iter().map(|member| self.variables[*member].initial.bare()).collect_vec()];
            while states.len() <= LONGEST_PERIOD {
                let mut known = self.with_values(group.iter().copied().zip(states.last()?), bounds);
                let next = group
                    .iter()
                    .map(|member| self.variables[*member].next.bare().mapped(&mut |term| known.apply(term)))
                    .collect_vec();
                if !next.iter().all(|word| self.is_invariant(&word.term) && word.term.depth() < 16) {
                    return None;
                }
                let is_same = |(a, b): (&Word, &Word)| (&a.term - &b.term).congruent(1 << a.bits).is_false();
                if let Some(start) = states.iter().position(|state| state.iter().zip(&next).all(is_same)) {
                    return Some(self.cycle(&states.iter().map(|state| &state[0]).collect_vec(), start, bounds));
                }
                states.push(next);
            }
            None
        })
    }

    /// Takes the values in order, and goes back to `start` after the last.
    fn cycle(&self, values: &[&Word], start: usize, bounds: &dyn Bounds) -> Word {
        let (lead, ring) = values.split_at(start);
        let turn = (&self.counter - start as i128).modulo(&(ring.len() as i128).into());
        let pick = |index: &Term, words: &[&Word], last: Word| {
            let cases = words.iter().enumerate().rev();
            cases.fold(last, |later, (at, word)| {
                Word::select(&index.at_most(&(at as i128).into()), word, &later, bounds)
            })
        };
        let stride = ring.get(1).map_or(0.into(), |second| &second.term - &ring[0].term);
        let is_even = ring.iter().tuple_windows().all(|(a, b)| &b.term - &a.term == stride);
        let in_ring = match is_even && !stride.mentions(Role::Base) && ring[0].bits > 1 {
            true => Word::new(ring[0].bits, &ring[0].term + &turn * stride),
            false => pick(&turn, &ring[..ring.len() - 1], ring[ring.len() - 1].clone()),
        };
        pick(&self.counter, lead, in_ring)
    }
}
