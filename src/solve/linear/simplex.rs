//! The general simplex of Dutertre and de Moura, for systems on which eliminating variables would blow up.
//!
//! It works in floating point, and nothing rests on its accuracy: it only picks the few inequalities that seem to
//! conflict, and exact elimination has the last word on those.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::omega;
use crate::budget::spend;
use crate::term::{Bounds, Term};

const MOST_ROWS: usize = 240;
const MOST_PIVOTS: usize = 200;
const TINY: f64 = 1e-11;

/// Whether no integers keep all the sums from being negative.
pub fn is_infeasible(naturals: &[Term], bounds: &dyn Bounds) -> bool {
    let sums = naturals.iter().filter(|sum| sum.monomials().len() > 1).unique().take(MOST_ROWS).collect_vec();
    let monomials: IndexSet<&Term, FxBuildHasher> =
        sums.iter().flat_map(|sum| sum.monomials().map(|(part, _)| part)).collect();
    let end = |bound: Option<i128>, otherwise: f64| bound.map_or(otherwise, |bound| bound as f64);
    let ranges = monomials.iter().map(|monomial| bounds.range(monomial));
    let ranges =
        ranges.map(|range| (end(range.lower_bound(), f64::NEG_INFINITY), end(range.upper_bound(), f64::INFINITY)));
    let mut tableau = Tableau {
        rows: sums
            .iter()
            .map(|sum| monomials.iter().map(|monomial| sum.coefficient(monomial) as f64).collect())
            .collect(),
        basic: (monomials.len()..monomials.len() + sums.len()).collect(),
        free: (0..monomials.len()).collect(),
        values: ranges.clone().map(|(low, high)| 0.0_f64.max(low).min(high)).collect(),
        ranges: ranges.chain(sums.iter().map(|sum| (-(sum.constant_term() as f64), f64::INFINITY))).collect(),
    };
    tableau.conflict().is_some_and(|variables| {
        let involved =
            variables.into_iter().filter_map(|variable| Some(sums[variable.checked_sub(monomials.len())?].clone()));
        omega::is_infeasible(&[], &involved.collect_vec(), bounds)
    })
}

/// The variables are the monomials and then the sums. Each row gives a basic variable from the free ones.
struct Tableau {
    rows: Vec<Vec<f64>>,
    basic: Vec<usize>,
    free: Vec<usize>,
    /// Of the free variables.
    values: Vec<f64>,
    ranges: Vec<(f64, f64)>,
}

impl Tableau {
    /// Variables whose ranges seem to contradict each other.
    fn conflict(&mut self) -> Option<Vec<usize>> {
        for _ in 0..MOST_PIVOTS {
            spend((self.rows.len() * self.free.len() / 100) as u64);
            // Bland's rule: taking the least variable each time keeps the search from cycling.
            let (row, target, rise) =
                (0..self.rows.len()).filter_map(|row| self.violation(row)).min_by_key(|it| self.basic[it.0])?;
            let involved = (0..self.free.len()).filter(|column| self.rows[row][*column] != 0.0);
            let can_help = |column: &usize| {
                let (low, high) = self.ranges[self.free[*column]];
                if (self.rows[row][*column] > 0.0) == rise {
                    self.values[*column] < high
                } else {
                    self.values[*column] > low
                }
            };
            let Some(column) = involved.clone().filter(can_help).min_by_key(|column| self.free[*column]) else {
                return Some(involved.map(|column| self.free[column]).chain([self.basic[row]]).collect());
            };
            self.pivot(row, column);
            self.values[column] = target;
        }
        None
    }

    /// The row, the bound that its variable breaks, and whether that must rise.
    fn violation(&self, row: usize) -> Option<(usize, f64, bool)> {
        let products = self.rows[row].iter().zip(&self.values).map(|(scale, value)| scale * value);
        let (value, size) = products.fold((0.0, 0.0), |(sum, size), product| (sum + product, size + product.abs()));
        let (low, high) = self.ranges[self.basic[row]];
        let slack = 1e-7 + size * 1e-14;
        (value < low - slack).then_some((row, low, true)).or((value > high + slack).then_some((row, high, false)))
    }

    fn pivot(&mut self, row: usize, column: usize) {
        let mut solved = std::mem::take(&mut self.rows[row]);
        let scale = std::mem::replace(&mut solved[column], -1.0);
        solved.iter_mut().for_each(|entry| *entry /= -scale);
        for other in self.rows.iter_mut().filter(|other| !other.is_empty() && other[column] != 0.0) {
            let times = std::mem::take(&mut other[column]);
            for (entry, added) in other.iter_mut().zip(solved.iter().map(|entry| entry * times)) {
                *entry = if (*entry + added).abs() < TINY * added.abs() { 0.0 } else { *entry + added };
            }
        }
        self.rows[row] = solved;
        std::mem::swap(&mut self.basic[row], &mut self.free[column]);
    }
}
