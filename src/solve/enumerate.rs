//! Tries every value, where the variables that matter have few. Bit tricks on thread ids yield to nothing faster.
//!
//! Two threads are enumerated apart and joined on an equation, so the cost is the sum of theirs, not the product.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Knowledge;
use crate::term::{Bounds, Fuel, Interval, Kind, Roles, Term};

const MOST_POINTS: i128 = 20_000;
const MOST_PAIRS: u32 = 40_000;

pub enum Enumerated {
    Impossible,
    /// These satisfy the conditions that were looked at.
    Possible(Vec<(Term, i128)>),
    Undecided,
}

/// The variables that both threads share, and those of each.
#[derive(Clone, Default)]
struct Variables([Vec<(Term, Interval)>; 3]);

fn instance(variable: &Term) -> Option<u8> {
    variable.symbol().filter(|_| variable.mentions(Roles::PER_THREAD)).map(|symbol| symbol.instance)
}

impl Variables {
    fn side_of(&self, variable: &Term) -> Option<usize> {
        self.0.iter().position(|side| side.iter().any(|(own, _)| own == variable))
    }

    /// With those of a term too, unless that makes too many points.
    fn with(&self, term: &Term, knowledge: &Knowledge) -> Option<Self> {
        let mut more = self.clone();
        for variable in term.symbols(Roles::ALL).into_iter().filter(|variable| self.side_of(variable).is_none()) {
            let takes =
                |side: &usize| more.0[*side].first().is_none_or(|(first, _)| instance(first) == instance(&variable));
            let side = if instance(&variable).is_none() { 0 } else { [1, 2].into_iter().find(takes)? };
            let range = Some(knowledge.range(&variable)).filter(|_| variable.operands().is_empty())?;
            more.0[side].push((variable, range));
        }
        let points = |side: &[(Term, Interval)]| {
            side.iter().try_fold(1_i128, |all, (_, range)| all.checked_mul(range.width()?.checked_add(1)?))
        };
        let each = points(&more.0[1])?.checked_add(points(&more.0[2])?)?;
        (points(&more.0[0])?.checked_mul(each)? <= MOST_POINTS).then_some(more)
    }

    /// For each thread, whether the term speaks of it. `None` if it has other variables.
    fn sides(&self, term: &Term) -> Option<[bool; 2]> {
        let sides =
            term.symbols(Roles::ALL).iter().map(|variable| self.side_of(variable)).collect::<Option<Vec<_>>>()?;
        Some([1, 2].map(|side| sides.contains(&side)))
    }

    fn points(&self, side: usize) -> impl Iterator<Item = Vec<i128>> {
        self.0[side].iter().map(|(_, range)| range.low..=range.high).multi_cartesian_product()
    }
}

/// Terms as straight-line code. The variables come first.
struct Circuit {
    terms: IndexSet<Term, FxBuildHasher>,
    operands: Vec<Vec<usize>>,
    /// The conditions, each after the last term that it needs.
    tests: Vec<usize>,
    key: usize,
    values: Vec<i128>,
}

impl Circuit {
    fn new(variables: &Variables, tests: &[&Term], key: &Term) -> Self {
        let terms: IndexSet<_, _> = variables.0.iter().flatten().map(|(variable, _)| variable.clone()).collect();
        let mut circuit =
            Self { operands: vec![Vec::new(); terms.len()], terms, tests: Vec::new(), key: 0, values: Vec::new() };
        circuit.tests = tests.iter().map(|test| circuit.add(test)).sorted().collect();
        circuit.key = circuit.add(key);
        circuit.values = vec![0; circuit.terms.len()];
        circuit
    }

    fn add(&mut self, term: &Term) -> usize {
        self.terms.get_index_of(term).unwrap_or_else(|| {
            let operands = term.operands().iter().map(|operand| self.add(operand)).collect();
            self.operands.push(operands);
            self.terms.insert_full(term.clone()).0
        })
    }

    /// The key's value if all tests pass. The outer `None` is an overflow.
    fn run(&mut self, point: [&[i128]; 3]) -> Option<Option<i128>> {
        let mut next = 0;
        for value in point.into_iter().flatten() {
            self.values[next] = *value;
            next += 1;
        }
        let (mut tests, mut operands) = (self.tests.iter().peekable(), smallvec::SmallVec::<[i128; 8]>::new());
        for index in next..self.terms.len() {
            operands.clear();
            operands.extend(self.operands[index].iter().map(|operand| self.values[*operand]));
            self.values[index] = self.terms[index].value_from(&operands)?;
            if tests.next_if_eq(&&index).is_some() && self.values[index] == 0 {
                return Some(None);
            }
        }
        Fuel::burn(self.terms.len() as u64 / 16);
        Some(Some(self.values[self.key]))
    }
}

fn is_awkward(term: &Term) -> bool {
    match term.kind() {
        Kind::Sum(_) | Kind::NonNegative | Kind::Zero | Kind::Not | Kind::All => term.operands().iter().any(is_awkward),
        kind => !matches!(kind, Kind::Symbol(_)),
    }
}

/// Looks only at the conditions whose variables have few values.
pub fn enumerate(conditions: &[Term], knowledge: &Knowledge) -> Enumerated {
    let equations = knowledge.pinned();
    let mut seeds = equations
        .iter()
        .chain(conditions.iter().sorted_by_key(|it| it.depth()))
        .filter(|term| term.depth() < 24 && is_awkward(term));
    let Some(variables) = seeds.find_map(|seed| Variables::default().with(seed, knowledge)) else {
        return Enumerated::Undecided;
    };
    let is_related =
        |variables: &Variables, term: &Term| term.symbols(Roles::ALL).iter().any(|it| variables.side_of(it).is_some());
    let grow = |variables: Variables, term: &Term| {
        is_related(&variables, term).then(|| variables.with(term, knowledge)).flatten().unwrap_or(variables)
    };
    let variables = equations.iter().chain(conditions.iter().filter(|it| it.kind() == Kind::Not)).fold(variables, grow);
    search(&variables, conditions, &equations).unwrap_or(Enumerated::Undecided)
}

fn search(variables: &Variables, conditions: &[Term], equations: &[Term]) -> Option<Enumerated> {
    let tests =
        conditions.iter().filter_map(|condition| Some((variables.sides(condition)?, condition))).into_group_map();
    let tests =
        |sides: &[[bool; 2]]| sides.iter().filter_map(|sides| tests.get(sides)).flatten().copied().collect_vec();
    let is_separable = |sum: &&Term| {
        variables.sides(sum) == Some([true; 2]) && sum.parts().all(|(part, _)| variables.sides(part) != Some([true; 2]))
    };
    let join =
        equations.iter().filter(is_separable).max_by_key(|sum| sum.parts().len()).cloned().unwrap_or_else(|| 0.into());
    let second_key =
        join.rescaled(0, |part, scale| if variables.sides(part) == Some([false, true]) { -scale } else { 0 });
    let mut first = Circuit::new(variables, &tests(&[[false, false], [true, false]]), &(&join + &second_key));
    let mut second = Circuit::new(variables, &tests(&[[false, true]]), &second_key);
    let mut both = Circuit::new(variables, &tests(&[[true, true]]), &0.into());
    let ([no_first, no_second], mut pairs) = ([1, 2].map(|side| vec![0; variables.0[side].len()]), 0);
    for shared in variables.points(0) {
        let mut firsts = FxHashMap::<i128, Vec<Vec<i128>>>::default();
        for point in variables.points(1) {
            if let Some(key) = first.run([&shared, &point, &no_second])? {
                firsts.entry(key).or_default().push(point);
            }
        }
        for point in variables.points(2).take(if firsts.is_empty() { 0 } else { usize::MAX }) {
            for partner in
                second.run([&shared, &no_first, &point])?.and_then(|key| firsts.get(&key)).into_iter().flatten()
            {
                pairs += 1;
                (pairs < MOST_PAIRS).then_some(())?;
                if both.run([&shared, partner, &point])?.is_some() {
                    let values = [&shared, partner, &point].into_iter().flatten().copied();
                    return Some(Enumerated::Possible(
                        variables.0.iter().flatten().map(|(it, _)| it.clone()).zip(values).collect(),
                    ));
                }
            }
        }
    }
    Some(Enumerated::Impossible)
}
