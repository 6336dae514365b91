//! Stochastic local search for a solution, with the critical moves of Cai, Li and Zhang's solver for integer arithmetic.
//!
//! Each step picks a comparison that keeps some condition from holding, and moves one of its variables to where it just
//! holds. Conditions that stay broken gain weight. It builds no terms, so it costs far less than the algebra spends in
//! failing to refute a formula that has a solution. Nothing is concluded when it fails.

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::conjunction::Conjunction;
use super::{Assignment, FactBase};
use crate::budget::{Budget, limits, spend};
use crate::term::{Bounds, Circuit, Interval, Role, Term, TermKind};

/// Variables times gates. The cones take that much time and memory to build, before any budget is looked at.
const MOST_DEPENDENCIES: usize = 1 << 24;
const STEPS_PER_START: u32 = 30;
/// For making one variable smaller.
const STEPS_PER_SHRINK: u32 = 6;
/// Where so many solutions of the simplified form fail the formula itself, the form has lost something.
const MOST_CHECKED: usize = 8;
/// Of the variables of a comparison, how many are tried in one step.
const MOST_TRIED: usize = 8;
/// How far a variable is moved to find the slope of a sum. A quotient changes only with the longer ones.
const PROBES: [i128; 3] = [1, 64, 1 << 16];
/// Connectives nested deeper than this are only true or false.
const DEEPEST: u32 = 4;
/// At each later start, most parameters get one of these. Where they are strides, making them alike is often enough.
const COMMON_VALUES: [i128; 6] = [1, 2, 4, 32, 256, 0];

/// A symbol, or one application of a function.
struct SearchVariable {
    gate: usize,
    range: Interval,
    /// Its value, unless an earlier application has the same operands.
    choice: i128,
    earlier_applications: Vec<usize>,
    /// The gates that depend on it, and the indices of such tests.
    cone: Vec<usize>,
    tests: Vec<usize>,
    /// The step from which it may move again.
    tabu_until: u32,
}

struct WeightedTest {
    gate: usize,
    weight: u64,
    /// 0 if it holds.
    penalty: u64,
}

pub struct LocalSearch<'a> {
    formula: &'a Term,
    simplified: &'a Conjunction,
    circuit: Circuit,
    variables: Vec<SearchVariable>,
    variable_at: Vec<Option<usize>>,
    /// For each gate, a bit for each variable that it depends on. Beyond 128, variables share their bits.
    supports: Vec<u128>,
    tests: Vec<WeightedTest>,
    rng: Rng,
    steps: u32,
    /// Those that have been evaluated and not yet paid for.
    gates_owed: u64,
}

fn bit_of(variable: usize) -> u128 {
    1 << (variable % 128)
}

impl<'a> LocalSearch<'a> {
    /// `simplified` is a form of the formula, and `facts` are its facts. `None` if it is too large to search.
    pub fn new(formula: &'a Term, simplified: &'a Conjunction, facts: &FactBase) -> Option<Self> {
        let mut circuit = Circuit::default();
        let test = |condition| WeightedTest { gate: circuit.add(condition), weight: 1, penalty: 0 };
        let tests = simplified.conditions().iter().map(test).collect_vec();
        let symbols = circuit.gates().filter(|gate| circuit.term(*gate).symbol().is_some()).count();
        if symbols * circuit.gates().len() > MOST_DEPENDENCIES {
            return None;
        }
        let mut variables = Vec::new();
        let mut variable_at = vec![None; circuit.gates().len()];
        let mut supports: Vec<u128> = Vec::new();
        let mut applications = FxHashMap::<_, Vec<usize>>::default();
        for gate in circuit.gates() {
            let mut support = circuit.operands(gate).iter().fold(0, |all, operand| all | supports[*operand]);
            if let Some(symbol) = circuit.term(gate).symbol() {
                let earlier = applications.entry(symbol).or_default();
                support |= bit_of(variables.len()) | earlier.last().map_or(0, |last| supports[*last]);
                variable_at[gate] = Some(variables.len());
                variables.push(SearchVariable {
                    gate,
                    range: facts.range(circuit.term(gate)),
                    choice: 0,
                    earlier_applications: earlier.clone(),
                    cone: Vec::new(),
                    tests: Vec::new(),
                    tabu_until: 0,
                });
                earlier.push(gate);
            }
            supports.push(support);
        }
        for (index, variable) in variables.iter_mut().enumerate() {
            let depends = |gate: usize| supports[gate] & bit_of(index) != 0;
            variable.cone = circuit.gates().filter(|gate| depends(*gate)).collect();
            variable.tests = tests.iter().positions(|test| depends(test.gate)).collect();
        }
        let rng = Rng::with_seed(0);
        Some(Self {
            formula,
            simplified,
            circuit,
            variables,
            variable_at,
            supports,
            tests,
            rng,
            steps: 0,
            gates_owed: 0,
        })
    }

    /// Any solution. It starts from the least values, and then from those of tiny launches.
    pub fn run(&mut self, budget: Budget) -> Option<Assignment> {
        let solutions = (0..).take_while(|_| !budget.is_spent()).filter_map(|start| {
            self.restart(start);
            self.descend(STEPS_PER_START, budget).then(|| self.solution())
        });
        solutions.take(MOST_CHECKED).flatten().next()
    }

    /// After `run` has found one: a solution with values nearer to 0, sizes and parameters first.
    pub fn shrink(&mut self, budget: Budget) -> Option<Assignment> {
        let is_id = |it: &SearchVariable| {
            !matches!(self.circuit.term(it.gate).role(), Some(Role::BlockSize | Role::GridSize | Role::Parameter))
        };
        for index in (0..self.variables.len()).sorted_by_key(|index| is_id(&self.variables[*index])) {
            let least = self.variables[index].range.nearest_to_zero();
            let up_to = |end: i128| Interval::point(least).hull(Interval::point(end));
            let mut fails_at = None;
            while !budget.is_spent() {
                let value = self.variables[index].choice;
                let wanted = fails_at.map_or(least, |failure: i128| failure.midpoint(value));
                if wanted == value || Some(wanted) == fails_at {
                    break;
                }
                if !self.solve_within(index, up_to(wanted), budget) {
                    fails_at = Some(wanted);
                }
            }
            self.variables[index].range = up_to(self.variables[index].choice);
        }
        self.solution()
    }

    /// If it fails, all is as it was.
    fn solve_within(&mut self, index: usize, range: Interval, budget: Budget) -> bool {
        let before = self.variables.iter().map(|it| (it.choice, it.range)).collect_vec();
        self.variables[index].range = range;
        self.set(index, self.variables[index].choice.clamp(range.low, range.high));
        let is_solved = self.descend(STEPS_PER_SHRINK, budget);
        if !is_solved {
            self.variables.iter_mut().zip(before).for_each(|(it, old)| (it.choice, it.range) = old);
            self.evaluate_all();
        }
        is_solved
    }

    fn solution(&self) -> Option<Assignment> {
        let value = |it: &SearchVariable| (self.circuit.term(it.gate).clone(), self.circuit.values[it.gate]);
        let solution = Assignment::new(self.variables.iter().map(value).collect(), self.simplified.definitions());
        (solution.value(self.formula) != 0).then_some(solution)
    }

    fn restart(&mut self, start: usize) {
        let common = COMMON_VALUES[start.saturating_sub(1) % COMMON_VALUES.len()];
        for variable in &mut self.variables {
            let guess = match self.circuit.term(variable.gate).role() {
                _ if start == 0 => 0,
                Some(Role::BlockSize | Role::GridSize) => 2 << self.rng.u8(..=start.min(5) as u8),
                Some(Role::ThreadId | Role::BlockId | Role::Counter) => (self.rng.u8(..6) == 0).into(),
                Some(Role::Parameter) if self.rng.u8(..8) > 0 => common,
                _ => self.rng.i128(0..=2),
            };
            variable.choice = guess.max(variable.range.low).min(variable.range.high);
        }
        self.tests.iter_mut().for_each(|test| test.weight = 1);
        self.evaluate_all();
    }

    /// Says whether all conditions hold.
    fn descend(&mut self, steps: u32, budget: Budget) -> bool {
        for step in 0.. {
            spend(std::mem::take(&mut self.gates_owed) / limits::GATES_PER_WORK + 1);
            let broken = self.tests.iter().positions(|test| test.penalty > 0).collect_vec();
            let Some(&chosen) = self.rng.choice(&broken) else { return true };
            if step == steps || budget.is_spent() {
                break;
            }
            self.steps += 1;
            let best = self.best_move(self.tests[chosen].gate);
            if best.is_none_or(|(change, ..)| change >= 0) {
                broken.iter().for_each(|index| self.tests[*index].weight += 1);
            }
            if let Some((_, index, value)) = best {
                self.variables[index].tabu_until = self.steps + self.rng.u32(1..4);
                self.set(index, value);
            }
        }
        false
    }

    /// The change in cost, the variable and its value. Among equal moves it takes the smallest value.
    fn best_move(&mut self, test: usize) -> Option<(i64, usize, i128)> {
        let (sum, target) = self.culprit(test, true);
        let is_free = |index: &usize| {
            let variable = &self.variables[*index];
            self.supports[sum] & bit_of(*index) != 0
                && variable.range.single().is_none()
                && variable.tabu_until <= self.steps
        };
        let mut tried = (0..self.variables.len()).filter(is_free).collect_vec();
        self.rng.shuffle(&mut tried);
        let mut moves = Vec::new();
        for index in tried.into_iter().take(MOST_TRIED) {
            let old = self.variables[index].choice;
            for value in self.critical_values(index, sum, target) {
                self.evaluate_cone(index, value, usize::MAX);
                let tests = self.variables[index].tests.iter().map(|test| &self.tests[*test]);
                let change = |it: &WeightedTest| it.weight as i64 * (self.penalty(it.gate) as i64 - it.penalty as i64);
                moves.push((tests.map(change).sum::<i64>(), index, value));
            }
            self.evaluate_cone(index, old, usize::MAX);
        }
        moves.into_iter().min_by_key(|&(change, _, value)| (change, value < 0, value.unsigned_abs()))
    }

    /// A sum in a condition that lacks the wanted truth, and the value that would help it most.
    fn culprit(&mut self, gate: usize, wanted: bool) -> (usize, i128) {
        let operands = self.circuit.operands(gate);
        match self.circuit.term(gate).kind() {
            TermKind::Not => self.culprit(operands[0], !wanted),
            TermKind::All => {
                let wrong = operands.iter().filter(|operand| (self.circuit.values[**operand] != 0) != wanted);
                let chosen = self.rng.choice(wrong.copied().collect_vec());
                chosen.map_or((gate, wanted.into()), |operand| self.culprit(operand, wanted))
            }
            TermKind::NonNegative => (operands[0], if wanted { 0 } else { -1 }),
            TermKind::Zero if wanted => (operands[0], 0),
            TermKind::Zero => (operands[0], if self.rng.bool() { 1 } else { -1 }),
            _ => (gate, wanted.into()),
        }
    }

    /// Those on either side of where a secant meets the target, or else a neighbour. It leaves the cone stale.
    fn critical_values(&mut self, index: usize, sum: usize, target: i128) -> SmallVec<[i128; 3]> {
        let SearchVariable { choice: old, range, .. } = self.variables[index];
        let now = self.circuit.values[sum];
        let secant = PROBES.into_iter().find_map(|run| {
            self.evaluate_cone(index, old.saturating_add(run), sum);
            let rise = self.circuit.values[sum].checked_sub(now).filter(|rise| *rise != 0)?;
            let needed = target.checked_sub(now)?.checked_mul(run)?;
            let near = old.checked_add(needed.checked_div(rise)?)?;
            Some([near, near.saturating_add((needed % rise).signum() * rise.signum())])
        });
        let neighbour =
            [old.saturating_add(1), old.saturating_sub(1), old.saturating_mul(2), old / 2][self.rng.usize(..4)];
        let all = secant.into_iter().flatten().chain([neighbour]).map(|value| value.max(range.low).min(range.high));
        all.dedup().filter(|value| *value != old).collect()
    }

    fn set(&mut self, index: usize, value: i128) {
        self.evaluate_cone(index, value, usize::MAX);
        for position in 0..self.variables[index].tests.len() {
            let test = self.variables[index].tests[position];
            self.tests[test].penalty = self.penalty(self.tests[test].gate);
        }
    }

    fn evaluate_all(&mut self) {
        self.circuit.gates().for_each(|gate| self.circuit.values[gate] = self.value_of(gate));
        self.gates_owed += self.circuit.gates().len() as u64;
        (0..self.tests.len()).for_each(|test| self.tests[test].penalty = self.penalty(self.tests[test].gate));
    }

    /// With a new value of the variable, as far as the gate `last`.
    fn evaluate_cone(&mut self, index: usize, value: i128, last: usize) {
        self.variables[index].choice = value;
        for &gate in self.variables[index].cone.iter().take_while(|gate| **gate <= last) {
            self.circuit.values[gate] = self.value_of(gate);
            self.gates_owed += 1;
        }
    }

    /// What overflows is 0. A solution is checked before it is given.
    fn value_of(&self, gate: usize) -> i128 {
        let Some(index) = self.variable_at[gate] else { return self.circuit.compute(gate).unwrap_or(0) };
        let SearchVariable { choice, earlier_applications, .. } = &self.variables[index];
        let point = |gate: usize| self.circuit.operands(gate).iter().map(|operand| self.circuit.values[*operand]);
        let same = earlier_applications.iter().find(|earlier| point(**earlier).eq(point(gate)));
        same.map_or(*choice, |earlier| self.circuit.values[*earlier])
    }

    /// It grows with the number of bits by which a condition is missed.
    fn penalty(&self, gate: usize) -> u64 {
        self.distance(gate, true, DEEPEST)
    }

    fn distance(&self, gate: usize, wanted: bool, depth: u32) -> u64 {
        const OF_ANY_MISS: u64 = 8;
        if (self.circuit.values[gate] != 0) == wanted {
            return 0;
        }
        let operands = self.circuit.operands(gate);
        let of_operands = || operands.iter().map(|operand| self.distance(*operand, wanted, depth - 1));
        match self.circuit.term(gate).kind() {
            TermKind::Not => self.distance(operands[0], !wanted, depth),
            TermKind::All if depth > 0 && wanted => of_operands().sum(),
            TermKind::All if depth > 0 => of_operands().min().unwrap_or(OF_ANY_MISS),
            TermKind::NonNegative | TermKind::Zero => {
                OF_ANY_MISS + u64::from(128 - self.circuit.values[operands[0]].unsigned_abs().leading_zeros())
            }
            _ => OF_ANY_MISS,
        }
    }
}
