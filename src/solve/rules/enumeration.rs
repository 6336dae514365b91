//! Tries every value, where the variables that matter have few. Bit tricks on thread ids yield to nothing faster.
//!
//! Two threads are enumerated apart and hash-joined on an equation, so the cost is the sum of theirs, not the product.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Finding, Inference, Premises, Rule};
use crate::budget::{limits, spend};
use crate::solve::FactBase;
use crate::term::{Bounds, Circuit, Instance, Interval, Roles, Term, TermKind};

const MOST_POINTS: i128 = 20_000;
const MOST_PAIRS: u32 = 40_000;

/// Claim: if no values of some variables within their ranges satisfy the conditions that speak only of those, all the
/// conditions have no solution. Side condition: no evaluation overflows, and no point is skipped.
pub const RULE: Rule = Rule {
    name: "enumeration",
    inference: Inference::Decide(decide),
    #[cfg(test)]
    example: || {
        let [a, b] = super::tests::ids(255);
        let gray_code = |id: &Term| id.bitwise(crate::term::BitOp::Xor, &id.div(&2.into()));
        gray_code(&a).equals(&gray_code(&b)).and(&!a.equals(&b))
    },
};

pub enum Enumerated {
    Unsat,
    /// These satisfy the conditions that were looked at.
    Partial(Vec<(Term, i128)>),
    TooLarge,
}

fn decide(Premises { conditions, facts, .. }: &Premises) -> Finding {
    match enumerate(conditions, facts) {
        Enumerated::Unsat => Finding::Unsat,
        Enumerated::Partial(values) if hold_at(conditions, &values, facts) => Finding::Sat,
        _ => Finding::Nothing,
    }
}

/// With every other symbol as near to 0 as it can be.
fn hold_at(conditions: &[Term], values: &[(Term, i128)], facts: &FactBase) -> bool {
    let value = |symbol: &Term, _: &[i128]| {
        let given = values.iter().find(|(variable, _)| variable == symbol);
        given.map_or_else(|| facts.range(symbol).nearest_to_zero(), |(_, value)| *value)
    };
    conditions.iter().all(|condition| condition.evaluate(&value) == Some(1))
}

/// Whose a variable is.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Shared,
    First,
    Second,
}

/// Which threads' variables a term has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owners {
    Neither,
    First,
    Second,
    Both,
}

/// For each [`Owner`], the variables that are enumerated.
#[derive(Clone, Default)]
struct Variables([Vec<(Term, Interval)>; 3]);

fn instance(variable: &Term) -> Option<Instance> {
    variable.symbol().filter(|_| variable.mentions(Roles::PER_THREAD)).map(|symbol| symbol.instance)
}

impl Variables {
    fn of(&self, owner: Owner) -> &[(Term, Interval)] {
        &self.0[owner as usize]
    }

    fn owner_of(&self, variable: &Term) -> Option<Owner> {
        let has = |owner: &Owner| self.of(*owner).iter().any(|(own, _)| own == variable);
        [Owner::Shared, Owner::First, Owner::Second].into_iter().find(has)
    }

    /// With those of a term too, unless that makes too many points or a third thread.
    fn with(&self, term: &Term, facts: &FactBase) -> Option<Self> {
        let mut more = self.clone();
        for variable in term.symbols(Roles::ALL).into_iter().filter(|variable| self.owner_of(variable).is_none()) {
            let thread = instance(&variable);
            let takes = |owner: &Owner| more.of(*owner).first().is_none_or(|(first, _)| instance(first) == thread);
            let owner =
                if thread.is_none() { Owner::Shared } else { [Owner::First, Owner::Second].into_iter().find(takes)? };
            let range = variable.operands().is_empty().then(|| facts.range(&variable))?;
            more.0[owner as usize].push((variable, range));
        }
        let of_threads = more.count_points(Owner::First)?.checked_add(more.count_points(Owner::Second)?)?;
        (more.count_points(Owner::Shared)?.checked_mul(of_threads)? <= MOST_POINTS).then_some(more)
    }

    /// `None` if the term has other variables.
    fn owners(&self, term: &Term) -> Option<Owners> {
        let owners: Vec<_> = term.symbols(Roles::ALL).iter().map(|it| self.owner_of(it)).collect::<Option<_>>()?;
        Some(match (owners.contains(&Owner::First), owners.contains(&Owner::Second)) {
            (false, false) => Owners::Neither,
            (true, false) => Owners::First,
            (false, true) => Owners::Second,
            (true, true) => Owners::Both,
        })
    }

    fn count_points(&self, owner: Owner) -> Option<i128> {
        self.of(owner).iter().try_fold(1_i128, |all, (_, range)| all.checked_mul(range.width()?.checked_add(1)?))
    }

    fn points(&self, owner: Owner) -> impl Iterator<Item = Vec<i128>> {
        self.of(owner).iter().map(|(_, range)| range.low..=range.high).multi_cartesian_product()
    }
}

/// An evaluation overflowed, or there are too many pairs.
struct Abandoned;

/// Some conditions and a term, ready to be evaluated. The variables are the first gates.
struct Sieve {
    circuit: Circuit,
    /// The conditions, each after the last gate that it needs.
    tests: Vec<usize>,
    key: usize,
}

impl Sieve {
    fn new(variables: &Variables, tests: &[&Term], key: &Term) -> Self {
        let mut circuit = Circuit::default();
        variables.0.iter().flatten().for_each(|(variable, _)| _ = circuit.add(variable));
        let tests = tests.iter().map(|test| circuit.add(test)).sorted().collect();
        Self { key: circuit.add(key), tests, circuit }
    }

    /// The key's value if all tests pass.
    fn run(&mut self, point: [&[i128]; 3]) -> Result<Option<i128>, Abandoned> {
        let circuit = &mut self.circuit;
        let mut next = 0;
        for value in point.into_iter().flatten() {
            circuit.values[next] = *value;
            next += 1;
        }
        let mut tests = self.tests.iter().peekable();
        for gate in circuit.gates().skip(next) {
            circuit.values[gate] = circuit.compute(gate).ok_or(Abandoned)?;
            if tests.next_if_eq(&&gate).is_some() && circuit.values[gate] == 0 {
                return Ok(None);
            }
        }
        spend(circuit.gates().len() as u64 / limits::GATES_PER_WORK + 1);
        Ok(Some(circuit.values[self.key]))
    }
}

/// Whether it is anything but linear. Linear conditions are for the other rules.
fn is_awkward(term: &Term) -> bool {
    // The parts of a term are shared, so each is looked at once.
    let mut seen = FxHashSet::default();
    let mut pending = vec![term];
    while let Some(part) = pending.pop() {
        match part.kind() {
            TermKind::Sum(_) | TermKind::NonNegative | TermKind::Zero | TermKind::Not | TermKind::All => {
                pending.extend(part.operands().iter().filter(|operand| seen.insert(*operand)));
            }
            TermKind::Symbol(_) => {}
            _ => return true,
        }
    }
    false
}

/// Looks only at the conditions whose variables have few values.
pub fn enumerate(conditions: &[Term], facts: &FactBase) -> Enumerated {
    let equations = facts.equalities();
    let mut seeds = equations
        .iter()
        .chain(conditions.iter().sorted_by_key(|it| it.depth()))
        .filter(|term| term.depth() < 24 && is_awkward(term));
    let Some(variables) = seeds.find_map(|seed| Variables::default().with(seed, facts)) else {
        return Enumerated::TooLarge;
    };
    let is_related =
        |variables: &Variables, term: &Term| term.symbols(Roles::ALL).iter().any(|it| variables.owner_of(it).is_some());
    let grow = |variables: Variables, term: &Term| {
        is_related(&variables, term).then(|| variables.with(term, facts)).flatten().unwrap_or(variables)
    };
    let variables =
        equations.iter().chain(conditions.iter().filter(|it| it.kind() == TermKind::Not)).fold(variables, grow);
    search(&variables, conditions, &equations).unwrap_or(Enumerated::TooLarge)
}

fn search(variables: &Variables, conditions: &[Term], equations: &[Term]) -> Result<Enumerated, Abandoned> {
    let by_owners = conditions.iter().filter_map(|it| Some((variables.owners(it)?, it))).into_group_map();
    let tests = |all: &[Owners]| all.iter().filter_map(|owners| by_owners.get(owners)).flatten().copied().collect_vec();
    let (first_key, second_key) = join_keys(variables, equations);
    let mut first = Sieve::new(variables, &tests(&[Owners::Neither, Owners::First]), &first_key);
    let mut second = Sieve::new(variables, &tests(&[Owners::Second]), &second_key);
    let mut both = Sieve::new(variables, &tests(&[Owners::Both]), &0.into());
    let no_first = vec![0; variables.of(Owner::First).len()];
    let no_second = vec![0; variables.of(Owner::Second).len()];
    let mut pairs = 0;
    for shared in variables.points(Owner::Shared) {
        let mut firsts = FxHashMap::<i128, Vec<Vec<i128>>>::default();
        for point in variables.points(Owner::First) {
            if let Some(key) = first.run([&shared, &point, &no_second])? {
                firsts.entry(key).or_default().push(point);
            }
        }
        if firsts.is_empty() {
            continue;
        }
        for point in variables.points(Owner::Second) {
            let key = second.run([&shared, &no_first, &point])?;
            for partner in key.and_then(|key| firsts.get(&key)).into_iter().flatten() {
                pairs += 1;
                if pairs == MOST_PAIRS {
                    return Err(Abandoned);
                }
                if both.run([&shared, partner, &point])?.is_some() {
                    let values = [&shared, partner, &point].into_iter().flatten().copied();
                    let all = variables.0.iter().flatten().map(|(variable, _)| variable.clone());
                    return Ok(Enumerated::Partial(all.zip(values).collect()));
                }
            }
        }
    }
    Ok(Enumerated::Unsat)
}

/// A term for each thread, such that the two are equal in every solution.
fn join_keys(variables: &Variables, equations: &[Term]) -> (Term, Term) {
    let is_mixed = |term: &Term| variables.owners(term) == Some(Owners::Both);
    let separable = equations.iter().filter(|sum| is_mixed(sum) && !sum.monomials().any(|(it, _)| is_mixed(it)));
    let Some(sum) = separable.max_by_key(|sum| sum.monomials().len()) else { return (0.into(), 0.into()) };
    let second = sum.rescaled(0, |it, scale| if variables.owners(it) == Some(Owners::Second) { -scale } else { 0 });
    (sum + &second, second)
}
