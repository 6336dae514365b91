//! What a set of conditions says about the values of terms: numeric ranges, and symbolic bounds.

use std::cell::{Cell, RefCell};

use num_integer::Integer;

use crate::term::{Anywhere, BitOp, Bounds, Fuel, Interval, Kind, Term, TermMap, TermSet};

const SWEEPS: usize = 4;
/// The longest chain of facts, and the most facts tried, in the proof of one bound.
const CHAIN: u32 = 6;
const TRIES: u32 = 16;

#[derive(Clone, Default)]
pub struct Knowledge {
    conditions: TermSet,
    /// Once it is spent, ranges alone decide a sign.
    fuel: Fuel,
    /// Of monomials, atoms, and the directions of sums.
    bounds: TermMap<Interval>,
    /// Sums that are not negative.
    facts: Vec<Term>,
    facts_by_atom: TermMap<Vec<usize>>,
    ranges: RefCell<TermMap<Interval>>,
    signs: RefCell<TermMap<bool>>,
}

/// Writes a sum as `scale * direction + offset`, so that parallel sums share their direction.
fn direction(sum: &Term) -> (Term, i128) {
    let scale = sum.content() * sum.parts().next().map_or(1, |(_, scale)| scale.signum());
    let is_own = scale == 1 && sum.offset() == 0;
    (if is_own { sum.clone() } else { sum.rescaled(0, |_, old| old / scale) }, scale)
}

/// A sum that is not negative is at least its remainder. That is how the rest of an unrolled loop stays in bounds.
fn least_residue(sum: &Term) -> i128 {
    let least = |modulus: i128| {
        let congruent = sum.congruent(modulus);
        let mut residue = congruent.clone();
        for (quotient, scale) in congruent.parts().filter(|(part, _)| part.kind() == Kind::Div) {
            let (value, divisor) = (&quotient.operands()[0], &quotient.operands()[1]);
            let times = divisor.constant().filter(|divisor| scale % divisor == 0).map(|divisor| scale / divisor)?;
            residue = residue - quotient * scale + (value - value.modulo(divisor)) * times;
        }
        let range = residue.congruent(modulus).range();
        range.divided_by(Interval::point(modulus)).single().map(|_| range.low.rem_euclid(modulus))
    };
    let moduli = sum.parts().filter(|(part, _)| part.kind() == Kind::Mod && sum.parts().len() > 1);
    moduli.filter_map(|(part, scale)| least(part.modulus()?.checked_mul(scale.abs())?)).max().unwrap_or(0)
}

impl Knowledge {
    /// `None` if the conditions are seen to contradict each other.
    pub fn new(conditions: &[Term]) -> Option<Self> {
        Self::on_fuel(conditions, Fuel::UNLIMITED)
    }

    pub fn on_fuel(conditions: &[Term], fuel: Fuel) -> Option<Self> {
        let mut knowledge = Self { conditions: conditions.iter().cloned().collect(), fuel, ..Self::default() };
        let mut excluded = Vec::new();
        for condition in conditions {
            match (condition.kind(), condition.operands()) {
                (Kind::NonNegative, [sum]) => knowledge.learn(sum - least_residue(sum))?,
                (Kind::Zero, [sum]) => [sum.clone(), -sum].into_iter().try_for_each(|sum| knowledge.learn(sum))?,
                (Kind::Not, [inner]) if inner.kind() == Kind::Zero => excluded.push(&inner.operands()[0]),
                _ => {}
            }
        }
        knowledge.propagate()?;
        let known = knowledge.facts.len();
        for sum in excluded {
            if let Some(positive) = [sum.clone(), -sum].into_iter().find(|sum| knowledge.is_non_negative(sum)) {
                knowledge.learn(positive - 1)?;
            }
        }
        if knowledge.facts.len() > known {
            knowledge.propagate()?;
        }
        knowledge.signs.get_mut().clear();
        Some(knowledge)
    }

    pub fn refuelled(self) -> Self {
        Self { fuel: Fuel::UNLIMITED, ..self }
    }

    /// Sums that are not negative: those of the conditions, and a few that follow.
    pub fn facts(&self) -> &[Term] {
        &self.facts
    }

    /// The sums that are pinned to one value, each minus that value.
    pub fn pinned(&self) -> Vec<Term> {
        let mut pinned: Vec<_> = self.bounds.iter().filter_map(|(term, range)| Some(term - range.single()?)).collect();
        pinned.sort_unstable();
        pinned
    }

    /// Whether the condition or its negation is one of those given.
    pub fn lookup(&self, condition: &Term) -> Option<bool> {
        (self.conditions.contains(condition).then_some(true))
            .or_else(|| self.conditions.contains(&!condition).then_some(false))
    }

    fn learn(&mut self, sum: Term) -> Option<()> {
        if let Some(value) = sum.constant() {
            return (value >= 0).then_some(());
        }
        let (line, scale) = direction(&sum);
        self.narrow(&line, Interval::at_least(-sum.offset()).unscaled(scale))?;
        if sum.atoms().count() > 1 {
            for atom in sum.atoms() {
                let facts = self.facts_by_atom.entry(atom.clone()).or_default();
                if facts.last() != Some(&self.facts.len()) {
                    facts.push(self.facts.len());
                }
            }
        }
        self.facts.push(sum);
        Some(())
    }

    /// Says whether that was news.
    fn narrow(&mut self, term: &Term, to: Interval) -> Option<bool> {
        let old = self.bounds.get(term).copied().unwrap_or_else(|| term.range());
        let new = old.meet(to);
        if new != old {
            self.bounds.insert(term.clone(), new);
            self.ranges.get_mut().remove(term);
        }
        (!new.is_empty()).then_some(new != old)
    }

    fn propagate(&mut self) -> Option<()> {
        let facts = self.facts.clone();
        for _ in 0..SWEEPS {
            self.ranges.get_mut().clear();
            let mut changed = false;
            for fact in &facts {
                changed |= self.propagate_from(fact)?;
            }
            if !changed {
                return Some(());
            }
        }
        self.ranges.get_mut().clear();
        Some(())
    }

    /// Each part of a fact must make up for what the others can reach at most.
    fn propagate_from(&mut self, fact: &Term) -> Option<bool> {
        let ranges: Vec<_> = fact.parts().map(|(part, scale)| self.range(part) * Interval::point(scale)).collect();
        let mut changed = false;
        for (index, (part, scale)) in fact.parts().enumerate() {
            let others = ranges.iter().enumerate().filter(|(other, _)| *other != index);
            let rest = others.fold(Interval::point(fact.offset()), |sum, (_, range)| sum + *range);
            let needed = Interval::at_least(-rest.high);
            if needed.low > ranges[index].high {
                return None;
            }
            if needed.low > ranges[index].low || ranges.len() == 1 {
                changed |= self.narrow_deeply(part, needed.unscaled(scale))?;
            }
        }
        Some(changed)
    }

    fn narrow_deeply(&mut self, monomial: &Term, to: Interval) -> Option<bool> {
        let mut changed = self.narrow(monomial, to)?;
        let factors = monomial.factors();
        if factors.len() > 1 && factors.iter().all(|factor| self.range(factor).low >= 0) {
            for (index, factor) in factors.iter().enumerate() {
                let others = factors.iter().enumerate().filter(|(other, _)| *other != index);
                let rest = others.fold(Interval::point(1), |product, (_, other)| product * self.range(other));
                let high = if rest.low > 0 { to.divided_by(rest).high.max(0) } else { i128::MAX };
                changed |= self.narrow(factor, Interval::new((to.low > 0).into(), high))?;
            }
        }
        Some(changed)
    }

    /// Cancels the part that can be most negative against a fact, until ranges settle the rest.
    fn proves(&self, goal: &Term, chain: u32, tries: &Cell<u32>) -> bool {
        let range = self.range(goal);
        if range.low >= 0 || range.high < 0 || chain == 0 || tries.get() == 0 || self.fuel.is_spent() {
            return range.low >= 0;
        }
        tries.set(tries.get() - 1);
        let goal = goal.shrunk(goal.content().max(1));
        let lowest = |&(part, scale): &(&Term, i128)| (self.range(part) * Interval::point(scale)).low;
        let Some((worst, scale)) = goal.parts().min_by_key(lowest) else { return false };
        let mut rests = Vec::new();
        for atom in worst.factors() {
            let given = self.facts_by_atom.get(atom).into_iter().flatten().map(|&index| self.facts[index].clone());
            for fact in given.chain(self.intrinsic_facts(atom)) {
                rests.extend(self.cancel(&goal, worst, scale, &fact, atom));
            }
        }
        rests.extend(self.without_quotient(&goal, worst, scale));
        if rests.iter().any(|rest| self.range(rest).low >= 0) {
            return true;
        }
        rests.sort_by_cached_key(|rest| (rest.parts().len(), -self.range(rest).low));
        rests.dedup();
        rests.iter().any(|rest| self.proves(rest, chain - 1, tries)) || self.proves_by_cases(&goal, worst, chain, tries)
    }

    /// What is left to prove once a multiple of `fact` is taken from `goal`, so that `worst` drops out.
    fn cancel(&self, goal: &Term, worst: &Term, scale: i128, fact: &Term, atom: &Term) -> Option<Term> {
        fact.parts().filter(|(part, _)| part.factors().contains(atom)).find_map(|(part, fact_scale)| {
            let cofactor = worst.without(part)?;
            let sign = scale.signum() * fact_scale.signum();
            if (self.range(&cofactor) * Interval::point(sign)).low < 0 {
                return None;
            }
            let common = scale.gcd(&fact_scale);
            let (times_goal, times_fact) = (fact_scale.abs() / common, sign * scale.abs() / common);
            // For integers, `t*goal + t - 1 >= 0` already gives `goal >= 0`.
            Some(Term::sum(times_goal - 1, [(goal, times_goal), (&(fact * cofactor), -times_fact)]))
        })
    }

    /// `a/m <= rest` where `a < m*(rest + 1)`, and `a/m >= rest` where `a >= m*rest`.
    fn without_quotient(&self, goal: &Term, worst: &Term, scale: i128) -> Option<Term> {
        let (Kind::Div, [value, divisor]) = (worst.kind(), worst.operands()) else { return None };
        if self.range(divisor).low < 1 || divisor.constant().is_some() {
            return None;
        }
        let rest = goal - worst * scale;
        match scale {
            1 => Some(value + rest * divisor),
            -1 => Some((rest + 1) * divisor - value - 1),
            _ => None,
        }
    }

    fn proves_by_cases(&self, goal: &Term, worst: &Term, chain: u32, tries: &Cell<u32>) -> bool {
        worst.factors().iter().find(|atom| matches!(atom.kind(), Kind::If | Kind::Min)).is_some_and(|atom| {
            let (times, rest) = goal.split_by(atom);
            let cases = &atom.operands()[atom.operands().len() - 2..];
            cases.iter().all(|case| self.proves(&(&times * case + &rest), chain - 1, tries))
        })
    }

    /// Sums that the meaning of an atom keeps from being negative.
    pub fn intrinsic_facts(&self, atom: &Term) -> Vec<Term> {
        let at_most = |bound: &Term, holds: bool| holds.then(|| bound - atom);
        let natural = |term: &Term| self.range(term).low >= 0;
        let facts = match (atom.kind(), atom.operands()) {
            (Kind::Div, [value, divisor]) if self.range(divisor).low >= 1 => {
                let remainder = value - atom * divisor;
                let shrinks = at_most(value, natural(value) && divisor.constant().is_none());
                vec![Some(divisor - &remainder - 1), Some(remainder), shrinks]
            }
            (Kind::Mod, [value, divisor]) if self.range(divisor).low >= 1 => {
                vec![at_most(&(divisor - 1), divisor.constant().is_none()), at_most(value, natural(value))]
            }
            (Kind::Wrap(_), [value]) => vec![at_most(value, self.range(value).low >= atom.range().low)],
            (Kind::Min, [a, b]) => vec![at_most(a, true), at_most(b, true)],
            (Kind::Bits(BitOp::And), [a, b]) => vec![at_most(a, natural(a)), at_most(b, natural(b))],
            (Kind::Bits(_), [a, b]) => vec![at_most(&(a + b), natural(a) && natural(b))],
            _ => Vec::new(),
        };
        facts.into_iter().flatten().collect()
    }

    /// Rewrites a term to a simpler one that is equal wherever the conditions hold.
    pub fn simplify(&self, term: &Term, done: &mut TermMap<Term>) -> Term {
        if term.operands().is_empty() {
            return term.clone();
        }
        if let Some(result) = done.get(term) {
            return result.clone();
        }
        let known = |term: &Term| term.is_condition().then(|| self.lookup(term)).flatten().map(Term::truth);
        let result = known(term).unwrap_or_else(|| {
            let result = self.simplify_operands(term, self, done);
            known(&result).unwrap_or(result)
        });
        done.insert(term.clone(), result.clone());
        result
    }

    /// Simplifies some of the conditions themselves. `None` if they are seen to contradict each other.
    ///
    /// What a condition says of its own subterms can simplify it away, so those that the rest do not imply stay.
    pub fn restate(&self, conditions: &[Term], premises: &Term, done: &mut TermMap<Term>) -> Option<Term> {
        let simpler: Vec<_> = conditions.iter().map(|condition| self.simplify_given(condition, done)).collect();
        let vanished: Vec<_> =
            conditions.iter().zip(&simpler).filter(|(_, new)| new.is_true()).map(|(old, _)| old).collect();
        let simpler = Some(Term::all(simpler.iter().cloned())).filter(|all| !all.is_false())?;
        if vanished.is_empty() {
            return Some(simpler);
        }
        let (rest, mut done) = (Self::on_fuel(premises.and(&simpler).conjuncts(), self.fuel)?, TermMap::default());
        let lost = vanished.into_iter().filter(|old| !rest.simplify(old, &mut done).is_true());
        Some(Term::all(lost.cloned().chain([simpler])))
    }

    /// A condition must not vanish just for being known.
    fn simplify_given(&self, condition: &Term, done: &mut TermMap<Term>) -> Term {
        match (condition.kind(), condition.operands()) {
            (Kind::Not, [inner]) => {
                let inner = self.simplify_given(inner, done);
                if inner.kind() == Kind::Zero && self.range(&inner.operands()[0]).single() == Some(0) {
                    return Term::truth(false);
                }
                !inner
            }
            (Kind::Zero, [sum]) if sum.modulus().is_some() => {
                let sum = self.simplify(sum, done);
                let whole = sum.modulus().map(|modulus| (&sum.operands()[0], Interval::new(1 - modulus, modulus - 1)));
                whole.filter(|(value, range)| value.lies_in(*range, self).is_true()).map_or(&sum, |it| it.0).is_zero()
            }
            _ => self.simplify_operands(condition, &Anywhere, done),
        }
    }

    fn simplify_operands(&self, term: &Term, bounds: &dyn Bounds, done: &mut TermMap<Term>) -> Term {
        let operands: Vec<_> = term.operands().iter().map(|operand| self.simplify(operand, done)).collect();
        let is_structural =
            matches!(term.kind(), Kind::Sum(_) | Kind::Product | Kind::Symbol(_) | Kind::Not | Kind::All);
        if is_structural && operands == term.operands() { term.clone() } else { term.rebuild(&operands, bounds) }
    }
}

impl Bounds for Knowledge {
    fn range(&self, term: &Term) -> Interval {
        let learnt = |term: &Term| self.bounds.get(term).copied();
        if term.operands().is_empty() {
            return learnt(term).unwrap_or_else(|| term.range());
        }
        if let Some(range) = self.ranges.borrow().get(term) {
            return *range;
        }
        Fuel::burn(1);
        let given = match term.kind() {
            Kind::Symbol(_) => return learnt(term).unwrap_or_else(|| term.range()),
            Kind::Sum(offset) if term.parts().len() > 1 => {
                let (line, scale) = direction(term);
                learnt(&line).map(|range| range * Interval::point(scale) + Interval::point(offset))
            }
            _ => learnt(term),
        };
        let range = term.range_from(|operand| self.range(operand));
        // An empty range means that the conditions cannot hold, and then any range is right.
        let range = given.map(|given| range.meet(given)).filter(|range| !range.is_empty()).unwrap_or(range);
        self.ranges.borrow_mut().insert(term.clone(), range);
        range
    }

    fn is_non_negative(&self, term: &Term) -> bool {
        if let Some(known) = self.signs.borrow().get(term) {
            return *known;
        }
        let proved = self.proves(term, CHAIN, &Cell::new(TRIES));
        self.signs.borrow_mut().insert(term.clone(), proved);
        proved
    }
}
