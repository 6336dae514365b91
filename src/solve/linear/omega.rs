//! Pugh's Omega test, with its real shadow only: it can show a system infeasible, and never feasible.
//!
//! Claim: each row that is derived holds of every integer solution. Equations are eliminated exactly. Inequalities go
//! by Fourier-Motzkin elimination, and each is tightened by the divisor of its coefficients. Dropping a row only adds
//! solutions, so that is what overflow and growth lead to.

use indexmap::{IndexMap, IndexSet};
use num_integer::Integer;
use rustc_hash::FxBuildHasher;

use crate::budget::spend;
use crate::solve::Contradiction;
use crate::term::{Bounds, Term};

const MOST_VARIABLES: usize = 80;
const MOST_NEW_ROWS: usize = 400;

/// The coefficients, and then the constant.
type LinearConstraint = Vec<i128>;

/// Whether no integers make all of `zeros` 0 and none of `naturals` negative.
pub fn is_infeasible(zeros: &[Term], naturals: &[Term], bounds: &dyn Bounds) -> bool {
    let sums = zeros.iter().chain(naturals).filter(|sum| sum.monomials().len() > 1);
    let monomials = sums.flat_map(|sum| sum.monomials().map(|(part, _)| part));
    let mut columns: IndexSet<&Term, FxBuildHasher> = monomials.collect();
    columns.truncate(MOST_VARIABLES);
    let row = |sum: &Term| {
        let mut row = vec![0; columns.len() + 1];
        row[columns.len()] = sum.constant_term();
        sum.monomials().try_for_each(|(part, scale)| columns.get_index_of(part).map(|column| row[column] = scale))?;
        Some(row)
    };
    let mut inequalities: Vec<LinearConstraint> = naturals.iter().filter_map(row).collect();
    for (column, monomial) in columns.iter().enumerate() {
        let range = bounds.range(monomial);
        for (sign, bound) in [(1, range.lower_bound()), (-1, range.upper_bound())] {
            let Some(bound) = bound else { continue };
            let mut row = vec![0; columns.len() + 1];
            (row[column], row[columns.len()]) = (sign, -sign * bound);
            inequalities.push(row);
        }
    }
    let equations = zeros.iter().filter_map(row).collect();
    eliminate_equations(equations, inequalities).and_then(eliminate_variables).is_err()
}

fn combine(a: &LinearConstraint, times_a: i128, b: &LinearConstraint, times_b: i128) -> Option<LinearConstraint> {
    let entry = |(a, b): (&i128, &i128)| match (a, b) {
        (0, 0) => Some(0),
        _ => a.checked_mul(times_a)?.checked_add(b.checked_mul(times_b)?).filter(|sum| *sum != i128::MIN),
    };
    a.iter().zip(b).map(entry).collect()
}

fn content(coefficients: &[i128]) -> i128 {
    coefficients.iter().fold(0, |divisor, scale| if divisor == 1 || *scale == 0 { divisor } else { divisor.gcd(scale) })
}

fn eliminate_equations(
    mut equations: Vec<LinearConstraint>,
    mut inequalities: Vec<LinearConstraint>,
) -> Result<Vec<LinearConstraint>, Contradiction> {
    while let Some(mut equation) = equations.pop() {
        let last = equation.len() - 1;
        let divisor = content(&equation[..last]);
        if equation[last] != 0 && (divisor == 0 || equation[last] % divisor != 0) {
            return Err(Contradiction);
        }
        let pivots = (0..last).filter(|&column| equation[column] != 0);
        let Some(pivot) = pivots.min_by_key(|&column| equation[column].abs()) else { continue };
        let unit = divisor * equation[pivot].signum();
        equation.iter_mut().for_each(|entry| *entry /= unit);
        // With a unit pivot this substitutes for it. Otherwise it changes variables as Euclid's algorithm would.
        let mut step: LinearConstraint = equation.iter().map(|entry| entry.div_euclid(equation[pivot])).collect();
        if equation[pivot] != 1 {
            step[pivot] = 0;
            equations.push(equation);
        }
        for rows in [&mut equations, &mut inequalities] {
            rows.retain_mut(|row| {
                row[pivot] == 0 || combine(row, 1, &step, -row[pivot]).map(|new| *row = new).is_some()
            });
        }
    }
    Ok(inequalities)
}

fn eliminate_variables(mut fresh: Vec<LinearConstraint>) -> Result<(), Contradiction> {
    let mut rows = IndexMap::<LinearConstraint, i128, FxBuildHasher>::default();
    loop {
        for mut row in fresh.drain(..) {
            let constant = row.pop().unwrap_or(0);
            let divisor = content(&row);
            if divisor == 0 && constant < 0 {
                return Err(Contradiction);
            }
            if divisor == 0 {
                continue;
            }
            if divisor > 1 {
                row.iter_mut().for_each(|entry| *entry /= divisor);
            }
            let tightest = rows.entry(row).or_insert(i128::MAX);
            *tightest = constant.div_euclid(divisor).min(*tightest);
        }
        let Some(column) = cheapest_column(&rows) else { return Ok(()) };
        let mut lower = Vec::new();
        let mut upper = Vec::new();
        rows.retain(|row, constant| {
            if row[column] != 0 {
                if row[column] > 0 { &mut lower } else { &mut upper }.push([&row[..], &[*constant]].concat());
            }
            row[column] == 0
        });
        spend((rows.len() + lower.len() * upper.len()).min(MOST_NEW_ROWS) as u64 / 2);
        let pairs = lower.iter().flat_map(|low| upper.iter().map(move |high| (low, high)));
        fresh
            .extend(pairs.take(MOST_NEW_ROWS).filter_map(|(low, high)| combine(low, -high[column], high, low[column])));
        if rows.len() > 2 * MOST_NEW_ROWS {
            return Ok(());
        }
    }
}

/// Eliminating a variable loses no integer reasoning where one side has only unit coefficients.
fn cheapest_column(rows: &IndexMap<LinearConstraint, i128, FxBuildHasher>) -> Option<usize> {
    let mut tallies = vec![[(0, 0_i128); 2]; rows.first()?.0.len()];
    for row in rows.keys() {
        for (entry, tally) in row.iter().zip(&mut tallies).filter(|(entry, _)| **entry != 0) {
            let (count, largest) = &mut tally[usize::from(*entry > 0)];
            (*count, *largest) = (*count + 1, entry.abs().max(*largest));
        }
    }
    let used = tallies.iter().enumerate().filter(|(_, [below, above])| below.0 + above.0 > 0);
    used.min_by_key(|(_, [below, above])| (below.1.min(above.1).max(1), below.0 * above.0)).map(|(column, _)| column)
}
