//! The first tier: simplifies a conjunction by what it says of itself, and splits it into cases.
//!
//! Every step keeps only what the conditions imply, so reaching `false` refutes them.

use itertools::Itertools;

use super::enumerate::{Enumerated, enumerate};
use super::{Knowledge, equations, linear, simplex};
use crate::term::{Anywhere, Bounds, Fuel, Interval, Kind, Role, Roles, Term, TermMap, TermSet};
use crate::time::Limits;

const ROUNDS: usize = 24;
/// The widest gap between two bounds that is treated as an equation with some slack.
const SLACK: i128 = 1 << 12;
/// The most values that a variable is split into.
const VALUES: i128 = 66;

#[derive(Clone, Default)]
pub struct Conjunction {
    conditions: Vec<Term>,
    /// The atoms that have been replaced, with their values.
    definitions: Vec<(Term, Term)>,
    /// Conditions that were added once, and need not be again.
    derived: TermSet,
    /// Enumeration found values for all its conditions, so no more work can refute it.
    is_satisfied: bool,
}

impl Conjunction {
    pub fn new(formula: &Term) -> Self {
        Self { conditions: formula.conjuncts().to_vec(), ..Self::default() }
    }

    pub fn conditions(&self) -> &[Term] {
        &self.conditions
    }

    pub fn definitions(&self) -> &[(Term, Term)] {
        &self.definitions
    }

    pub fn with(&self, condition: &Term) -> Self {
        let mut extended = Self { is_satisfied: false, ..self.clone() };
        extended.conditions.extend_from_slice(condition.conjuncts());
        extended
    }

    /// Whether it is unsatisfiable, with cases nested at most `depth` deep. If not, it is left simplified.
    pub fn refute(&mut self, depth: u32, fuel: Fuel, limits: &Limits) -> bool {
        let Some(knowledge) = self.settle(fuel) else { return true };
        let alternatives = (depth > 0 && !fuel.is_spent() && !self.is_satisfied && !limits.are_spent())
            .then(|| self.alternatives(&knowledge))
            .flatten();
        alternatives.is_some_and(|cases| cases.iter().all(|case| self.with(case).refute(depth - 1, fuel, limits)))
    }

    /// Applies all the rules that need no cases. `None` if they refute it.
    pub fn settle(&mut self, fuel: Fuel) -> Option<Knowledge> {
        let (mut knowledge, mut is_enumerated) = (self.simplify(fuel)?, false);
        for _ in (0..ROUNDS).take_while(|_| !fuel.is_spent()) {
            let mut news = self.consequences(&knowledge);
            if news.is_empty() {
                match (!std::mem::replace(&mut is_enumerated, true)).then(|| enumerate(&self.conditions, &knowledge)) {
                    Some(Enumerated::Impossible) => return None,
                    Some(Enumerated::Possible(values)) if self.holds_at(&values, &knowledge) => {
                        self.is_satisfied = true;
                        return Some(knowledge);
                    }
                    _ => {}
                }
                let meanings =
                    atoms(&self.conditions).into_iter().filter_map(|atom| equations::definition(&atom, &knowledge));
                news = self.unseen(meanings.collect(), &knowledge);
            }
            if news.is_empty() {
                break;
            }
            self.derived.extend(news.iter().cloned());
            self.conditions.extend(news);
            knowledge = self.simplify(fuel)?;
        }
        (fuel.is_spent() || !self.is_infeasible(&knowledge)).then_some(knowledge)
    }

    /// With every other symbol as near to 0 as it can be.
    fn holds_at(&self, values: &[(Term, i128)], knowledge: &Knowledge) -> bool {
        let value = |symbol: &Term, _: &[i128]| {
            let given = values.iter().find(|(variable, _)| variable == symbol);
            given.map_or_else(|| knowledge.range(symbol).nearest_to_zero(), |(_, value)| *value)
        };
        self.conditions.iter().all(|condition| condition.evaluate(&value) == Some(1))
    }

    /// Substitutes and rewrites until nothing changes.
    pub fn simplify(&mut self, fuel: Fuel) -> Option<Knowledge> {
        for _ in (0..ROUNDS).take_while(|_| !fuel.is_spent()) {
            self.replace_conditions(self.conditions.clone())?;
            let knowledge = Knowledge::on_fuel(&self.conditions, fuel)?;
            if self.substitute(&knowledge) {
                continue;
            }
            let simpler = knowledge.restate(&self.conditions, &Term::truth(true), &mut TermMap::default())?;
            if !self.replace_conditions(vec![simpler])? {
                return Some(knowledge);
            }
        }
        Knowledge::on_fuel(&self.conditions, fuel)
    }

    /// Says whether they differ from the old ones.
    fn replace_conditions(&mut self, conditions: Vec<Term>) -> Option<bool> {
        let all = Some(Term::all(conditions)).filter(|all| !all.is_false())?;
        let changed = all.conjuncts() != self.conditions;
        self.conditions = all.conjuncts().to_vec();
        Some(changed)
    }

    fn substitute(&mut self, knowledge: &Knowledge) -> bool {
        let mut batch: Vec<(Term, Term)> = Vec::new();
        for (atom, value) in knowledge.pinned().iter().filter_map(equations::solved) {
            let clashes = |(old, old_value): &(Term, Term)| {
                atom.contains(old) || value.contains(old) || old.contains(&atom) || old_value.contains(&atom)
            };
            let meaning =
                if atom.role().is_some() { Some(Term::truth(true)) } else { equations::definition(&atom, knowledge) };
            let is_new = self.definitions.iter().all(|(old, _)| *old != atom) || atom.role().is_some();
            if let Some(meaning) = meaning.filter(|_| is_new && !batch.iter().any(clashes)) {
                self.conditions.extend([meaning, value.lies_in(atom.range(), &Anywhere)]);
                batch.push((atom, value));
            }
        }
        if !batch.is_empty() {
            let mut done = batch.iter().cloned().collect();
            self.conditions = self.conditions.iter().map(|condition| replace(condition, &mut done)).collect();
            // An application that was replaced must go on being so when its operands change.
            for (atom, value) in &self.definitions {
                if atom.role().is_some() && !atom.operands().is_empty() {
                    let moved = replace(atom, &mut done);
                    self.conditions.extend((moved != *atom).then(|| moved.equals(&replace(value, &mut done))));
                }
            }
        }
        let changed = !batch.is_empty();
        self.definitions.extend(batch);
        changed
    }

    fn unseen(&self, conditions: Vec<Term>, knowledge: &Knowledge) -> Vec<Term> {
        let is_news = |it: &Term| !it.is_true() && !self.derived.contains(it) && knowledge.lookup(it) != Some(true);
        conditions.into_iter().filter(is_news).unique().collect()
    }

    fn consequences(&self, knowledge: &Knowledge) -> Vec<Term> {
        let equations = knowledge.pinned();
        let mut news = Vec::new();
        for sum in &equations {
            news.extend(equations::consequences(sum, Interval::point(0), knowledge));
        }
        for sum in knowledge.facts().iter().filter(|sum| sum.parts().len() > 2) {
            let range = knowledge.range(sum);
            let is_wide =
                sum.range_from(|part| knowledge.range(part)).width().is_none_or(|width| width / 4 > range.high);
            if (1..SLACK).contains(&range.high) && range.low < range.high && is_wide {
                news.extend(equations::consequences(sum, -range, knowledge));
            }
        }
        for quotient in atoms(&self.conditions).iter().filter(|atom| atom.kind() == Kind::Div) {
            news.extend(
                knowledge.facts().iter().filter_map(|fact| equations::quotient_bound(quotient, fact, knowledge)),
            );
        }
        let news = self.unseen(news, knowledge);
        if !news.is_empty() || equations.len() > 24 {
            return news;
        }
        let combinations = equations.iter().tuple_combinations().filter_map(|(a, b)| equations::combined(a, b));
        self.unseen(combinations.map(|sum| sum.is_zero()).collect(), knowledge)
    }

    fn is_infeasible(&self, knowledge: &Knowledge) -> bool {
        let atoms = knowledge.facts().iter().flat_map(Term::atoms).unique();
        let intrinsic = atoms.filter(|atom| atom.kind() != Kind::Div).flat_map(|atom| knowledge.intrinsic_facts(atom));
        let mut naturals = knowledge.facts().iter().cloned().chain(intrinsic).collect_vec();
        let zeros = knowledge.pinned();
        if linear::is_infeasible(&zeros, &naturals, knowledge) {
            return true;
        }
        let products = products(&naturals, knowledge);
        let is_nonlinear = !products.is_empty();
        naturals.extend(products);
        is_nonlinear && simplex::is_infeasible(&naturals, knowledge)
    }

    /// Conditions of which one must hold, picked so that assuming each is likely to help.
    pub fn alternatives(&self, knowledge: &Knowledge) -> Option<Vec<Term>> {
        let atoms = atoms(&self.conditions);
        let exponents =
            atoms.iter().filter(|atom| atom.kind() == Kind::Pow2).flat_map(|atom| atom.operands()[0].atoms());
        let width = |atom: &Term| knowledge.range(atom).width().filter(|width| (1..VALUES).contains(width));
        let is_variable = |atom: &&Term| atom.role().is_some() && atom.operands().is_empty();
        if let Some(atom) =
            exponents.filter(is_variable).filter(|atom| width(atom).is_some()).min_by_key(|atom| width(atom))
        {
            let range = knowledge.range(atom);
            return Some((range.low..=range.high).map(|value| atom.equals(&value.into())).collect());
        }
        let equations = knowledge.pinned();
        let in_equations = self::atoms(&equations);
        let tests = |atoms: &[Term]| atoms.iter().find_map(test_inside).map(|test| vec![test.clone(), !test]);
        let clauses = self.conditions.iter().filter_map(cases_of);
        let key: TermSet = equations.iter().flat_map(|sum| sum.symbols(Roles::PER_THREAD)).collect();
        let rank = |cases: &Vec<Term>| {
            let symbols = cases.iter().flat_map(|case| case.symbols(Roles::PER_THREAD)).collect_vec();
            let compares_threads = !symbols.iter().filter_map(Term::symbol).map(|symbol| symbol.instance).all_equal();
            let foreign = symbols.iter().filter(|symbol| !key.contains(*symbol)).count();
            (!compares_threads, foreign == symbols.len(), cases.len(), foreign)
        };
        tests(&in_equations).or_else(|| clauses.min_by_key(rank)).or_else(|| tests(&atoms))
    }
}

/// Each fact times a factor that is not negative, where that gives only monomials which are there already.
fn products(facts: &[Term], knowledge: &Knowledge) -> Vec<Term> {
    let monomials = facts.iter().flat_map(|fact| fact.parts().map(|(part, _)| part)).unique().collect_vec();
    let compound = monomials.iter().filter(|monomial| monomial.factors().len() > 1).collect_vec();
    let own_bounds = compound.iter().flat_map(|monomial| monomial.factors()).unique().flat_map(|atom| {
        let range = knowledge.range(atom);
        [
            range.lower_bound().map(|low| atom - low),
            range.upper_bound().filter(|high| *high < 1 << 24).map(|high| -atom + high),
        ]
    });
    let mut products = Vec::new();
    for fact in facts.iter().cloned().chain(own_bounds.flatten()).collect_vec() {
        let factors =
            fact.parts().cartesian_product(&compound).filter_map(|((part, _), monomial)| monomial.without(part));
        for factor in factors.filter(|factor| factor.constant().is_none()).unique() {
            let range = knowledge.range(&factor);
            let Some(excess) = range.lower_bound().filter(|low| *low >= 0).map(|low| &factor - low.min(1)) else {
                continue;
            };
            let product = &fact * excess;
            let is_new = |(part, _): &(&Term, i128)| part.factors().len() > 1 && !monomials.contains(part);
            if product.parts().filter(is_new).count() <= usize::from(fact.parts().len() == 2) {
                products.push(product);
            }
        }
    }
    products
}

/// The ways in which a disjunction or a disequation can hold.
fn cases_of(condition: &Term) -> Option<Vec<Term>> {
    let (Kind::Not, [inner]) = (condition.kind(), condition.operands()) else { return None };
    if let (Kind::Zero, [sum]) = (inner.kind(), inner.operands()) {
        return (sum.range().low < 0 && sum.range().high > 0)
            .then(|| vec![(sum - 1).non_negative(), !sum.non_negative()]);
    }
    let denied = inner.operands().iter().sorted_by_key(|it| (!it.mentions(Role::BlockId), it.depth())).collect_vec();
    let case = |index: usize| Term::all(denied[..index].iter().copied().cloned().chain([!denied[index]]));
    (inner.kind() == Kind::All).then(|| (0..denied.len()).map(case).collect())
}

/// The condition on which an atom switches.
fn test_inside(atom: &Term) -> Option<Term> {
    let test = match (atom.kind(), atom.operands()) {
        (Kind::If, [condition, ..]) => condition.clone(),
        (Kind::Min, [a, b]) => a.at_most(b),
        (Kind::Sum(_) | Kind::Product, operands) => operands.iter().find(|operand| operand.is_condition())?.clone(),
        _ => return None,
    };
    test.constant().is_none().then_some(test)
}

/// The arithmetic subterms of the comparisons among `conditions`, outside any function's operands.
fn atoms(conditions: &[Term]) -> Vec<Term> {
    fn descend(term: &Term, seen: &mut TermSet, found: &mut Vec<Term>) {
        if !term.operands().is_empty() && term.role().is_none() && term.kind() != Kind::All && seen.insert(term.clone())
        {
            let skipped = usize::from(term.kind() == Kind::If);
            term.operands()[skipped..].iter().for_each(|operand| descend(operand, seen, found));
            found.push(term.clone());
        }
    }
    let (mut seen, mut found) = (TermSet::default(), Vec::new());
    conditions.iter().for_each(|condition| descend(condition, &mut seen, &mut found));
    found
}

/// Rewrites the subterms that `done` maps, and records the rest there.
fn replace(term: &Term, done: &mut TermMap<Term>) -> Term {
    if let Some(result) = done.get(term) {
        return result.clone();
    }
    if term.operands().is_empty() {
        return term.clone();
    }
    let operands = term.operands().iter().map(|operand| replace(operand, done)).collect_vec();
    let result = if operands == term.operands() { term.clone() } else { term.rebuild(&operands, &Anywhere) };
    done.insert(term.clone(), result.clone());
    result
}
